"""The node, built by colcon and run in a process of its own, with real publishers and subscribers on loopback.

No wheel of tf2_ros exists, so a stand-in publishes each transform on a plain topic, and knows of none.
"""

import array
import os
import signal
import subprocess
import sys
import time
from collections import defaultdict

import numpy as np
import pytest
import terracut
from support import ROOT, pixels
from test_camera import floor_and_wall

PROFILE = """<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
<transport_descriptors><transport_descriptor><transport_id>loopback</transport_id><type>UDPv4</type>
<sendBufferSize>4000000</sendBufferSize><receiveBufferSize>4000000</receiveBufferSize>
<interfaceWhiteList><address>127.0.0.1</address></interfaceWhiteList></transport_descriptor></transport_descriptors>
<participant profile_name="only" is_default_profile="true"><rtps>
<userTransports><transport_id>loopback</transport_id></userTransports><useBuiltinTransports>false</useBuiltinTransports>
<builtin><metatrafficUnicastLocatorList><locator/></metatrafficUnicastLocatorList>
<initialPeersList><locator><udpv4><address>127.0.0.1</address></udpv4></locator></initialPeersList></builtin>
</rtps></participant></profiles>"""
TF_STAND_IN = """from geometry_msgs.msg import TransformStamped
class TransformBroadcaster:
    def __init__(self, node):
        self.sendTransform = node.create_publisher(TransformStamped, "/transforms", 10).publish
class TransformException(Exception): pass
class TransformListener:
    def __init__(self, buffer, node): pass
class Buffer:
    def can_transform(self, *_): return False
    def lookup_transform(self, *_): raise TransformException
"""


class Robot:
    def __init__(self, rclpy):
        from diagnostic_msgs.msg import DiagnosticArray
        from geometry_msgs.msg import TransformStamped
        from nav_msgs.msg import OccupancyGrid, Odometry
        from rosgraph_msgs.msg import Clock
        from sensor_msgs.msg import CameraInfo, Image, PointCloud2

        self.rclpy, self.node, self.seconds = rclpy, rclpy.create_node("robot"), 100
        self.heard = defaultdict(list)
        kinds = {
            "mask": Image,
            "confidence": Image,
            "overlay": Image,
            "ground": PointCloud2,
            "obstacles": PointCloud2,
            "map": OccupancyGrid,
            "inferred_cost": OccupancyGrid,
        }
        topics = {
            **{f"/terracut/{name}": kind for name, kind in kinds.items()},
            "/diagnostics": DiagnosticArray,
            "/transforms": TransformStamped,
        }
        for topic, kind in topics.items():
            self.node.create_subscription(kind, topic, self.heard[topic.rsplit("/", 1)[1]].append, 10)
        sent = {
            "image": Image,
            "depth": Image,
            "camera_info": CameraInfo,
            "clock": Clock,
            "right": Image,
            "right_camera_info": CameraInfo,
            "odom": Odometry,
        }
        self.publishers = {topic: self.node.create_publisher(kind, topic, 10) for topic, kind in sent.items()}

    def send(self, topic, **fields):
        message = self.publishers[topic].msg_type(**fields)
        if topic == "clock":
            message.clock.sec = self.seconds
        else:
            message.header.stamp.sec, message.header.frame_id = self.seconds, "odom" if topic == "odom" else "optical"
        self.publishers[topic].publish(message)

    def show(self, image, depth):
        self.seconds += 1
        self.send("clock")
        self.send(
            "camera_info",
            width=320,
            height=240,
            distortion_model="plumb_bob",
            k=[200.0, 0.0, 160.0, 0.0, 200.0, 80.0, 0.0, 0.0, 1.0],
        )
        for topic, values, encoding in (("image", image, "mono8"), ("depth", (1000 * depth).astype("u2"), "16UC1")):
            self.send(
                topic,
                height=240,
                width=320,
                encoding=encoding,
                step=values.strides[0],
                data=array.array("B", values.tobytes()),
            )

    def until(self, holds, act=lambda: None):
        for _ in range(100):
            act()
            for _ in range(30):
                self.rclpy.spin_once(self.node, timeout_sec=0.02)
                if holds():
                    return
        pytest.fail(f"the node last said {self.status()}")

    def status(self):
        return self.heard["diagnostics"][-1].status[0].message if self.heard["diagnostics"] else ""

    def latest(self, *topics):
        """What each topic said of the newest frame, once all have."""
        found = [
            self.heard[topic][-1]
            for topic in topics
            if self.heard[topic] and self.heard[topic][-1].header.stamp.sec == self.seconds
        ]
        return found if len(found) == len(topics) else None

    def call(self, name, **fields):
        from std_srvs.srv import SetBool, Trigger

        kind = SetBool if fields else Trigger
        client = self.node.create_client(kind, f"/terracut/{name}")
        assert client.wait_for_service(30)
        time.sleep(0.3)  # The server finds the client a moment later, and would lose its reply.
        answer = client.call_async(kind.Request(**fields))
        self.until(answer.done)
        return answer.result()


@pytest.fixture
def robot(tmp_path, monkeypatch, request):
    (tmp_path / "loopback.xml").write_text(PROFILE)
    (tmp_path / "tf2_ros.py").write_text(TF_STAND_IN)
    settings = {
        "FASTDDS_DEFAULT_PROFILES_FILE": tmp_path / "loopback.xml",
        "ROS_AUTOMATIC_DISCOVERY_RANGE": "SYSTEM_DEFAULT",
        "ROS_DOMAIN_ID": 1 + os.getpid() % 100,
        "ROS_LOG_DIR": tmp_path,
    }
    for name, value in settings.items():
        monkeypatch.setenv(name, str(value))
    subprocess.run([sys.executable, "-m", "colcon", "build", "--base-paths", ROOT / "ros"], cwd=tmp_path, check=True)
    installed = tmp_path / "install" / "terracut_ros"
    assert (installed / "share" / "terracut_ros" / "launch" / "terracut.launch.py").exists()
    paths = [tmp_path, *installed.glob("lib/python*/site-packages"), os.environ.get("PYTHONPATH", "")]
    parameters = ["-p", "use_sim_time:=true", "-p", f"model_file:={tmp_path / 'ground.model'}", "-p", "step:=0.05"]
    parameters += [word for setting in getattr(request, "param", ()) for word in ("-p", setting)]
    process = subprocess.Popen(
        [installed / "lib" / "terracut_ros" / "node", "--ros-args", *parameters],
        env={**os.environ, "PYTHONPATH": os.pathsep.join(map(str, paths))},
    )
    import rclpy

    rclpy.init()
    try:
        yield Robot(rclpy), process
    finally:
        process.kill()
        process.wait()
        rclpy.shutdown()


def points_in(cloud):
    return np.frombuffer(cloud.data, "f4").reshape(-1, 3)


def test_the_node_publishes_what_it_sees_and_unknown_when_it_is_blind(robot, tmp_path):
    robot, process = robot
    image, depth, truth = floor_and_wall(np.random.default_rng(0))
    image = image - 80 * (truth == 2).astype("u1")
    robot.until(lambda: robot.status() == "no frames")
    assert "nothing has been learned" in robot.call("save").message

    topics = ("mask", "confidence", "ground", "obstacles", "map", "inferred_cost", "transforms")
    robot.until(lambda: robot.latest(*topics), lambda: robot.show(image, depth))
    mask, confidence, ground, obstacles, grid, cost, transform = robot.latest(*topics)
    assert np.mean(np.reshape(mask.data, (240, 320)) == truth) > 0.95
    assert {message.header.frame_id for message in (mask, confidence, ground, obstacles, transform)} == {"optical"}
    assert grid.header.frame_id == cost.header.frame_id == transform.child_frame_id
    assert transform.transform.translation.y == pytest.approx(1, abs=0.02)
    rotation = transform.transform.rotation
    assert [rotation.x, rotation.y, rotation.z, rotation.w] == pytest.approx([0.5, -0.5, 0.5, 0.5], abs=0.01)
    assert np.allclose(points_in(ground)[:, 1], 1, atol=0.05)
    assert points_in(ground)[:, 2].max() < 4.1
    assert np.allclose(points_in(obstacles)[:, 2], 3.5, atol=0.2)
    assert points_in(obstacles)[:, 0].max() < -0.9

    def at(message, x, y):
        return np.reshape(message.data, (600, 600))[int((y - message.info.origin.position.y) / 0.05), int(x / 0.05)]

    assert [(at(grid, *place), at(cost, *place)) for place in ((2, 0), (5, -1), (5, 3), (0.5, 0))] == [
        (0, -1),
        (20, 20),
        (-1, -1),
        (-1, -1),
    ]
    assert max(at(grid, x, 2) for x in (3.45, 3.5, 3.55)) == 100

    robot.until(
        lambda: robot.latest("mask", "map") and "no ground" in robot.status(), lambda: robot.show(0 * image, 0 * depth)
    )
    assert [set(message.data) for message in robot.latest("mask", "map")] == [{0}, {-1}]
    assert not robot.latest("ground")
    robot.seconds += 5
    robot.until(lambda: robot.status() == "no frames" and robot.latest("map"), lambda: robot.send("clock"))
    assert set(robot.latest("map")[0].data) == {-1}

    assert robot.call("pause", data=True).success
    assert robot.call("save").success
    saved = terracut.info(tmp_path / "ground.model")["frames"]
    assert robot.call("reset").success
    assert not robot.call("save").success
    assert robot.call("load").success
    robot.until(lambda: robot.latest("ground"), lambda: robot.show(image, depth))
    process.send_signal(signal.SIGINT)
    assert process.wait(30) == 0
    assert terracut.info(tmp_path / "ground.model")["frames"] > saved


@pytest.mark.parametrize("robot", [("right:=right", "odometry:=odom", "clear_at_start:=1.0")], indirect=True)
def test_with_stereo_and_odometry_the_map_remembers_and_parameters_change(robot, recording):
    from geometry_msgs.msg import Point, Pose, PoseWithCovariance, Quaternion
    from rcl_interfaces.srv import SetParameters
    from rclpy.parameter import Parameter

    robot, _ = robot

    def show(frame):
        robot.seconds += 1
        robot.send("clock")
        # The demo's camera looks 5 degrees down, along x.
        turn = Quaternion(x=-0.52133, y=0.52133, z=-0.47771, w=0.47771)
        place = Pose(position=Point(x=100 + 0.8 * frame, y=50.0, z=1.3), orientation=turn)
        robot.send("odom", child_frame_id="optical", pose=PoseWithCovariance(pose=place))
        for side, info, topic, shift in (
            ("left", "camera_info", "image", 0),
            ("right", "right_camera_info", "right", -126),
        ):
            lens = np.array([[420, 0, 319.5, shift], [0, 420, 179.5, 0], [0, 0, 1, 0.0]])
            robot.send(info, width=640, height=360, k=lens[:, :3].ravel(), p=lens.ravel())
            grey = pixels(recording / side / f"{frame:06}.png")[..., 1]
            robot.send(topic, height=360, width=640, encoding="mono8", step=640, data=array.array("B", grey.tobytes()))

    def cost_at(x, y):
        grid = robot.latest("map")[0]
        origin, size = grid.info.origin.position, grid.info.resolution
        return np.reshape(grid.data, (600, 600))[int((y - origin.y) / size), int((x - origin.x) / size)]

    for frame in range(4):
        robot.until(
            lambda: robot.latest("map", "overlay", "ground") and robot.latest("map")[0].header.frame_id == "odom",
            lambda frame=frame: show(frame),
        )
    assert robot.latest("overlay")[0].encoding == "rgb8"
    # Assumed at the start, never seen, remembered in the blind zone, and in view.
    assert [cost_at(x, 50) for x in (100.3, 101.5, 103.5, 107)] == [20, -1, 0, 0]

    client = robot.node.create_client(SetParameters, "/terracut/set_parameters")
    assert client.wait_for_service(30)
    time.sleep(0.3)
    changes = [
        Parameter(name, value=value).to_parameter_msg() for name, value in (("slope", -1.0), ("map_resolution", 0.2))
    ]
    answer = client.call_async(SetParameters.Request(parameters=changes))
    robot.until(answer.done)
    refused, taken = answer.result().results
    assert (refused.successful, refused.reason.split()[0], taken.successful) == (False, "slope", True)
    robot.until(lambda: robot.latest("map") and robot.latest("map")[0].info.resolution > 0.15, lambda: show(3))
