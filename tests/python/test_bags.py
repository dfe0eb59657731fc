import io
import struct

import numpy as np
import pytest
import terracut
from PIL import Image
from rosbags import rosbag1, rosbag2
from rosbags.highlevel import AnyReader
from rosbags.typesys import Stores, get_typestore
from support import SHARED, contents, copy_frames, needs_shared, pixels
from terracut._core import Pairer
from test_camera import floor_and_wall


class Bag:
    def __init__(self, path):
        self.old = path.suffix == ".bag"
        self.store = get_typestore(Stores.ROS1_NOETIC if self.old else Stores.ROS2_HUMBLE)
        plugin = rosbag2.StoragePlugin.MCAP if path.suffix == ".m" else rosbag2.StoragePlugin.SQLITE3
        self.writer = rosbag1.Writer(path) if self.old else rosbag2.Writer(path, version=8, storage_plugin=plugin)
        self.writer.open()
        self.connections = {}

    def add(self, topic, milliseconds, kind, frame="optical", **fields):
        types, time_ns, kind = self.store.types, 10**9 + 10**6 * milliseconds, f"sensor_msgs/msg/{kind}"
        stamp = types["builtin_interfaces/msg/Time"](*divmod(time_ns, 10**9))
        message = types[kind](types["std_msgs/msg/Header"](*[0] * self.old, stamp, frame), **fields)
        if topic not in self.connections:
            self.connections[topic] = self.writer.add_connection(topic, kind, typestore=self.store)
        self.writer.write(
            self.connections[topic],
            time_ns,
            (self.store.serialize_ros1 if self.old else self.store.serialize_cdr)(message, kind),
        )

    def raw(self, topic, milliseconds, image, encoding, frame="optical"):
        rows = np.pad(image.reshape(len(image), -1).view("u1"), ((0, 0), (0, 4)))
        fields = {
            "encoding": encoding,
            "is_bigendian": image.dtype.byteorder == ">",
            "step": rows.shape[1],
            "data": rows.ravel(),
        }
        self.add(topic, milliseconds, "Image", frame, height=image.shape[0], width=image.shape[1], **fields)

    def png(self, topic, milliseconds, image, description, prefix=b""):
        Image.fromarray(image).save(file := io.BytesIO(), "png", compress_level=1)
        self.add(
            topic,
            milliseconds,
            "CompressedImage",
            format=description,
            data=np.frombuffer(prefix + file.getvalue(), "u1"),
        )

    def info(self, topic, size, focal, centre, shift=0, binning=0, roi=(0, 0, 0, 0), k1=0):
        lens = np.array([[focal, 0, centre[0]], [0, focal, centre[1]], [0, 0, 1.0]])
        matrices = {
            "d": np.array([k1, 0, 0, 0, 0.0]),
            "k": lens.ravel(),
            "r": np.eye(3).ravel(),
            "p": np.c_[lens, [shift, 0, 0]].ravel(),
        }
        region = self.store.types["sensor_msgs/msg/RegionOfInterest"](*roi, False)
        fields = {name.upper() if self.old else name: value for name, value in matrices.items()}
        self.add(
            topic,
            0,
            "CameraInfo",
            width=size[0],
            height=size[1],
            distortion_model="plumb_bob",
            binning_x=binning,
            binning_y=binning,
            roi=region,
            **fields,
        )


@pytest.mark.parametrize("name", ["a.bag", "a.s", "a.m"])
def test_a_stereo_bag_gives_the_masks_of_its_folder(recording, tmp_path, name):
    bag = Bag(tmp_path / name)
    for side, shift in (("left", 0), ("right", -126)):
        bag.info(f"/stereo/{side}/camera_info", (640, 360), 420, (319.5, 179.5), shift)
    for frame in range(4):
        bag.raw("/stereo/left/image_raw", 33 * frame, pixels(recording / "left" / f"{frame:06}.png"), "rgb8")
        if frame != 2:
            bag.png(
                "/stereo/right/image_raw",
                33 * frame + 15,
                pixels(recording / "right" / f"{frame:06}.png"),
                "rgb8; png compressed bgr8",
            )
    bag.writer.close()
    source = tmp_path / name if name != "a.m" else next((tmp_path / name).glob("*.mcap"))
    with pytest.warns(UserWarning, match="dropped 1 image"):
        terracut.run(source, tmp_path / "out", max_range=12, write=["mask", "bag"])
    terracut.run(copy_frames(recording, tmp_path / "folder", (0, 1, 3)), tmp_path / "expected", max_range=12)
    masks = contents(tmp_path / "out" / "mask")
    assert [masks[f"{index:06}.png"] for index in range(3)] == [
        data for _, data in sorted(contents(tmp_path / "expected" / "mask").items())
    ]
    assert terracut.info(source)["baseline_m"] == pytest.approx(0.3)

    with AnyReader([tmp_path / "out" / "results.mcap"]) as results:
        last = {
            connection.topic: results.deserialize(data, connection.msgtype)
            for connection, _, data in results.messages()
        }
    assert last["/terracut/mask"].header.stamp.nanosec == 99_000_000
    assert np.array_equal(last["/terracut/mask"].data, pixels(tmp_path / "out" / "mask" / "000002.png").ravel())
    assert last["/tf"].transforms[0].child_frame_id == last["/terracut/map"].header.frame_id
    assert sorted(path.name for path in (tmp_path / "out").glob("[!.]*")) == ["mask", "report.html", "results.mcap"]


DEPTHS = {
    "big-endian": lambda bag, depth: bag.raw("/depth/image", 0, (1000 * depth).astype(">u2"), "16UC1"),
    "floats": lambda bag, depth: bag.raw("/depth/image", 0, depth.astype("f4"), "32FC1"),
    "compressed": lambda bag, depth: bag.png(
        "/depth/image/compressedDepth", 0, (1000 * depth).astype("u2"), "16UC1; compressedDepth", bytes(12)
    ),
    "inverse": lambda bag, depth: bag.png(
        "/depth/image/compressedDepth",
        0,
        np.where(depth > 0, 10100 / (depth + 1e-9) - 1009, 0).round().astype("u2"),
        "32FC1; compressedDepth png",
        struct.pack("<iff", 0, 10100, -1009),
    ),
}


@pytest.mark.parametrize("kind", DEPTHS)
def test_depth_in_each_encoding(tmp_path, kind):
    image, depth, _ = floor_and_wall(np.random.default_rng(0))
    bag = Bag(tmp_path / "a.bag")
    bag.info("/color/camera_info", (320, 240), 200, (160, 80))
    bag.raw("/color/image", 0, image, "bayer_rggb8")
    DEPTHS[kind](bag, depth)
    bag.writer.close()
    assert terracut.run(tmp_path / "a.bag", tmp_path)["camera_height_m"] == pytest.approx(1, rel=0.01)


def test_choices_unaligned_depth_and_damage_are_named(tmp_path):
    image, depth, _ = floor_and_wall(np.random.default_rng(0))
    bag = Bag(tmp_path / "a.bag")
    for camera, focal in (("front", 200), ("rear", 200), ("depth", 250)):
        bag.info(f"/{camera}/camera_info", (320, 240), focal, (160, 80))
        bag.raw(
            f"/{camera}/image", 0, *((depth.astype("f4"), "32FC1") if camera == "depth" else (image, "mono8")), camera
        )
    bag.writer.close()
    (tmp_path / "cut.bag").write_bytes((tmp_path / "a.bag").read_bytes()[:9000])
    for name, options, cause in (
        ("a.bag", {}, "rgb /rear/image depth /depth/image"),
        ("a.bag", {"rgb": "front/image"}, "not aligned"),
        ("a.bag", {"left": "/x"}, "no image topic /x"),
        ("cut.bag", {}, "cut.bag: the bag is damaged"),
    ):
        with pytest.raises(terracut.InputError, match=cause):
            terracut.run(tmp_path / name, tmp_path, **options)


def test_pairs_are_the_nearest_whatever_the_order_of_arrival():
    rng = np.random.default_rng(0)
    for delay in range(-15, 16, 5):
        kept = [set(np.flatnonzero(rng.random(50) > 0.2)) for _ in range(2)]
        pairer, pairs = Pairer(0.02, 100), []
        arrivals = sorted(
            (40 * frame + rng.integers(30) + 100 * side, side, frame) for side in range(2) for frame in kept[side]
        )
        for _, side, frame in arrivals:
            pairer.add(side, 10**6 * (40 * frame + side * delay), frame)
            pairs += pairer.pairs(patient=True)
        assert [*pairs, *pairer.pairs(patient=False)] == [(frame, frame) for frame in sorted(kept[0] & kept[1])]


@needs_shared
@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("ros1/spot_raw.bag", "several cameras"),
        ("ros1/spot_compressed.bag", "several cameras"),
        ("ros1/spot_compressedDepth.bag", "no stereo pair"),
        ("ros2/images", "topics are /image"),
        ("ros2/images/images.bag_0.db3", "topics are /image"),
        ("ros2/talker.mcap", "no image topics"),
        ("ros2/test_bag_mcap.mcap", "no stereo pair"),
    ],
)
def test_bags_from_real_tools_list_what_they_have(tmp_path, name, cause):
    with pytest.raises(terracut.InputError, match=cause):
        terracut.run(SHARED / "samples" / "bags" / name, tmp_path)


def tf(bag, topic, milliseconds, parent, child, position, rotation=(0, 0, 0, 1)):
    types, kind = bag.store.types, "tf2_msgs/msg/TFMessage"
    time_ns = 10**9 + 10**6 * milliseconds
    header = types["std_msgs/msg/Header"](types["builtin_interfaces/msg/Time"](*divmod(time_ns, 10**9)), parent)
    place = types["geometry_msgs/msg/Transform"](
        types["geometry_msgs/msg/Vector3"](*position), types["geometry_msgs/msg/Quaternion"](*rotation)
    )
    if topic not in bag.connections:
        bag.connections[topic] = bag.writer.add_connection(topic, kind, typestore=bag.store)
    message = types[kind]([types["geometry_msgs/msg/TransformStamped"](header, child, place)])
    bag.writer.write(bag.connections[topic], time_ns, bag.store.serialize_cdr(message, kind))


@pytest.mark.parametrize("known", ["lens and place", "lens", "place"])
def test_unaligned_depth_is_registered_or_refused(tmp_path, known):
    """The depth camera has a wider lens, and is 0.2 m below the colour camera."""
    bag = Bag(tmp_path / "a.s")
    bag.info("/color/camera_info", (320, 240), 200, (160, 80))
    bag.raw("/color/image", 0, floor_and_wall(np.random.default_rng(0))[0], "mono8", "colour")
    depth = 0.8 * 120 / np.maximum(np.mgrid[:240, :320][0] - 100, 1e-3)
    bag.raw("/depth/image", 0, np.where(depth < 6, depth, 0).astype("f4"), "32FC1", "depth")
    if "lens" in known:
        bag.info("/depth/camera_info", (320, 240), 120, (160, 100))
    if "place" in known:
        tf(bag, "/tf_static", 0, "colour", "depth", (0, 0.2, 0))
    bag.writer.close()
    if known == "lens and place":
        assert terracut.run(tmp_path / "a.s", tmp_path)["camera_height_m"] == pytest.approx(1, rel=0.02)
    else:
        with pytest.raises(terracut.InputError, match="not aligned"):
            terracut.run(tmp_path / "a.s", tmp_path)


@pytest.mark.parametrize(("topic", "rectified"), [("image_rect_color", True), ("colour_corrected", False)])
def test_binning_roi_and_rectified_topics(tmp_path, topic, rectified):
    image, depth, _ = floor_and_wall(np.random.default_rng(0))
    bag = Bag(tmp_path / "a.s")
    bag.info("/cam/camera_info", (800, 600), 400, (420, 200), binning=2, roi=(100, 40, 480, 640), k1=0.1)
    bag.raw(f"/cam/{topic}", 0, image.astype("u2") * 257, "bayer_rggb16")
    bag.raw("/depth/image", 0, depth.astype("f4"), "32FC1")
    bag.writer.close()
    (tmp_path / "a.s" / "metadata.yaml").unlink()
    info = terracut.info(tmp_path / "a.s")
    assert [info[key] for key in ("focal_px", "cx_px", "cy_px", "width", "height")] == [200, 160, 80, 320, 240]
    assert ("distortion" not in info) == rectified


def test_the_baseline_may_be_on_the_left_camera(recording, tmp_path):
    bag = Bag(tmp_path / "a.s")
    for side, shift in (("left", -126), ("right", 0)):
        bag.info(f"/{side}/camera_info", (640, 360), 420, (319.5, 179.5), shift)
        bag.raw(f"/{side}/image_rect", 0, pixels(recording / side / "000000.png"), "rgb8")
    bag.writer.close()
    assert terracut.info(tmp_path / "a.s")["baseline_m"] == pytest.approx(0.3)
