"""Subscribes to a camera, and labels its newest frame whenever the one before is done."""

from __future__ import annotations

import contextlib
import inspect
import os
import threading
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import rclpy
import terracut
from rcl_interfaces.msg import ParameterDescriptor, SetParametersResult
from rclpy.executors import ExternalShutdownException
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import CameraInfo, CompressedImage, Image, PointCloud2
from std_srvs.srv import SetBool, Trigger
from terracut import _core, messages

from terracut_ros.poses import Poses
from terracut_ros.publishers import Publishers

DEFAULTS = {
    "image": "image",
    "camera_info": "camera_info",
    "depth": "depth",
    "depth_camera_info": "",
    "right": "",
    "right_camera_info": "right_camera_info",
    "lidar": "",
    "odom_frame": "odom",
    "odometry": "",
    "clear_at_start": 0.0,
    "ground_frame": "terracut_ground",
    "model_file": "",
    "pair_within": 0.02,
    "timeout": 0.5,
}
OPTIONS = [name for name in inspect.signature(terracut.Segmenter).parameters if name not in ("bgr", "model")]


# These can change while the node runs.
LIVE_OPTIONS = (
    "step",
    "slope",
    "clearance",
    "camera_height",
    "camera_pitch",
    "max_range",
    "map_resolution",
    "map_confidence",
    "slack_penalty",
)
INFERRED_GROUND = 20


class Camera:
    """Callbacks only store what comes, and a thread does the work. So frames are dropped, and never queue."""

    def __init__(self, node: Any) -> None:
        self.node = node
        any_type = ParameterDescriptor(dynamic_typing=True, read_only=True)
        live = ParameterDescriptor(dynamic_typing=True)
        self.settings = {name: node.declare_parameter(name, value, any_type).value for name, value in DEFAULTS.items()}
        self.options = {
            name: node.declare_parameter(name, None, live if name in LIVE_OPTIONS else any_type).value
            for name in OPTIONS
        }
        self.role = next((role for role in ("lidar", "right") if self.settings[role]), "depth")
        self.model_file = self.settings["model_file"]
        self.poses = Poses(node, self.settings["odom_frame"], self.settings["odometry"])
        self.publishers = Publishers(node, self.settings["ground_frame"])
        self.pairer = _core.Pairer(self.settings["pair_within"], 10)
        self.infos: list[Any] = [None, None]
        self.newest: tuple[Any, Any] | None = None
        self.changed, self.working = threading.Condition(), threading.Lock()
        self.frames, self.running = 0, True
        self.costmap: _core.Costmap | None = None
        self.start_xy: Any = None
        self.last_image: tuple[str, tuple[int, ...]] = ("", ())
        self.last_seen_ns = 0.0
        self.start(self.model_file if os.path.exists(self.model_file) else None)
        self.connect()
        node.add_on_set_parameters_callback(self.on_parameters)
        self.thread = threading.Thread(target=self.work)
        self.thread.start()

    def connect(self) -> None:
        images = (self.settings["image"], self.settings[self.role])
        infos = (
            self.settings["camera_info"],
            self.settings.get(f"{self.role}_camera_info"),
        )
        for side, (image, info) in enumerate(zip(images, infos, strict=True)):
            kind = CompressedImage if image.endswith(("/compressed", "/compressedDepth")) else Image
            kind = PointCloud2 if side == 1 and self.role == "lidar" else kind
            self.node.create_subscription(kind, image, partial(self.on_image, side), qos_profile_sensor_data)
            if info:
                self.node.create_subscription(CameraInfo, info, partial(self.on_info, side), qos_profile_sensor_data)
        actions: dict[str, Callable[[Any], None]] = {
            "save": lambda _: self.segmenter.save(self.named_file()),
            "load": lambda _: self.start(self.named_file()),
            "reset": lambda _: self.start(None),
            "pause": lambda request: setattr(self.segmenter, "learning", not request.data),
        }
        for name, action in actions.items():
            self.node.create_service(SetBool if name == "pause" else Trigger, f"~/{name}", partial(self.serve, action))

    def named_file(self) -> str:
        if not self.model_file:
            raise terracut.ArgumentError("the parameter model_file is not set")
        return str(self.model_file)

    def start(self, model: str | None) -> None:
        self.segmenter = _core.Segmenter({**self.options, "model": model}, None, None)
        # A reset must not replace a saved model by itself.
        self.saves_itself = bool(self.model_file) and (model is not None or not os.path.exists(self.model_file))
        if self.saves_itself:
            self.segmenter.autosave(self.model_file)

    def serve(self, action: Callable[[Any], None], request: Any, response: Any) -> Any:
        try:
            with self.working:
                action(request)
            response.success = True
        except terracut.Error as error:
            response.message = str(error)
        return response

    def on_info(self, side: int, info: Any) -> None:
        self.infos[side] = info

    def on_image(self, side: int, image: Any) -> None:
        self.pairer.add(side, messages.nanoseconds(image.header.stamp), image)
        with self.changed:
            for pair in self.pairer.pairs(patient=False):
                self.newest = pair
                self.changed.notify()

    def work(self) -> None:
        while self.running:
            with self.changed:
                self.changed.wait_for(lambda: self.newest, self.settings["timeout"])
                pair, self.newest = self.newest, None
            try:
                self.label(*pair) if pair else self.watch()
            except Exception:
                if self.node.context.ok():
                    self.node.context.try_shutdown()  # A node that looked alive would hide that it says nothing.
                    raise

    def watch(self) -> None:
        """By the node's clock, so that a simulation may be slow or paused."""
        now_ns = self.node.get_clock().now().nanoseconds
        if self.frames == 0 or abs(now_ns - self.last_seen_ns) >= self.settings["timeout"] * 1e9:
            self.say_unknown("no frames", now_ns)

    def segment(self, image: Any, partner: Any) -> _core.Segmentation:
        time_ns, frames = messages.nanoseconds(image.header.stamp), (image.header.frame_id, partner.header.frame_id)
        topic = self.node.resolve_topic_name(self.settings["image"])
        place = None if self.role == "right" else self.poses.between(*frames)
        if not self.segmenter.describe(
            messages.RosCamera(self.role, topic, *frames, self.infos[0], self.infos[1], place)
        ):
            raise terracut.InputError("no camera_info with a calibration has come")
        pose = self.poses.of(frames[0], time_ns)
        return self.segmenter.process(messages.raw_frame(image, partner, self.role, time_ns, pose))

    def label(self, image: Any, partner: Any) -> None:
        time_ns, frame = messages.nanoseconds(image.header.stamp), image.header.frame_id
        self.frames += 1
        self.last_seen_ns, self.last_image = self.node.get_clock().now().nanoseconds, (frame, self.last_image[1])
        try:
            with self.working:
                result = self.segment(image, partner)
            self.last_image, costmap = (frame, result.mask.shape), result.costmap()
        except terracut.Error as error:
            return self.say_unknown(str(error), time_ns)
        # A map with no memory would lose the hazards in the blind zone. The last one stands, and the clouds stop.
        if self.costmap and self.costmap.in_world and not costmap.in_world:
            self.publish({"mask": result.mask, "confidence": result.confidence}, None, {}, time_ns)
            return self.report(result.pose_complaint or "there is no pose for this frame")
        self.costmap = costmap
        self.assume_start_is_clear(self.costmap)
        images = {"mask": result.mask, "confidence": result.confidence}
        if self.publishers.is_wanted("overlay"):
            images["overlay"] = result.overlay()
        can_drive = messages.can_drive(result, self.costmap)
        clouds = messages.cloud_topics(self.costmap, time_ns, frame) if can_drive else {}
        self.publish(images, self.costmap, clouds, time_ns)
        self.report(
            result.pose_complaint
            if can_drive
            else "no ground in view: the lens may be covered, or something may be close"
        )
        for text in self.segmenter.take_warnings():
            self.node.get_logger().warning(text)

    def assume_start_is_clear(self, costmap: _core.Costmap) -> None:
        """The camera cannot see the ground around the robot's first place, which a planner must cross."""
        if not costmap.in_world or not self.settings["clear_at_start"]:
            return
        if self.start_xy is None:
            self.start_xy = costmap.world_from_camera[:2]
        rows, columns = np.ogrid[: costmap.costs.shape[0], : costmap.costs.shape[1]]
        x, y = (self.start_xy - costmap.origin) / costmap.resolution - 0.5
        near = (np.hypot(columns - x, rows - y) * costmap.resolution < self.settings["clear_at_start"]) & (
            costmap.costs < 0
        )
        costmap.costs[near] = costmap.inferred_costs[near] = INFERRED_GROUND

    def publish(
        self, images: dict[str, Any], costmap: _core.Costmap | None, clouds: dict[str, messages.Fields], time_ns: int
    ) -> None:
        frame = self.last_image[0]
        topics = {topic: messages.image_fields(pixels, time_ns, frame) for topic, pixels in images.items()}
        if costmap:
            self.publishers.place_ground(costmap, time_ns, frame)
            topics |= messages.map_topics(
                costmap, time_ns, messages.FrameIds(frame, self.publishers.ground_frame, self.poses.world)
            )
        self.publishers.publish(topics | clouds)

    def say_unknown(self, trouble: str, time_ns: int) -> None:
        blank = np.zeros(self.last_image[1], np.uint8)
        if self.costmap:
            self.costmap.costs[:] = self.costmap.inferred_costs[:] = -1
            self.costmap.heights[:] = np.nan
        self.publish({"mask": blank, "confidence": blank} if blank.ndim else {}, self.costmap, {}, time_ns)
        self.report(trouble)

    def on_parameters(self, parameters: list[Any]) -> Any:
        changes = {parameter.name: parameter.value for parameter in parameters}
        options = {name: value for name, value in changes.items() if name in LIVE_OPTIONS}
        try:
            with self.working:
                self.segmenter.reconfigure(options)
        except terracut.Error as error:
            return SetParametersResult(successful=False, reason=str(error))
        self.options |= options
        return SetParametersResult(successful=True)

    def report(self, trouble: str) -> None:
        if trouble:
            self.node.get_logger().warning(trouble, throttle_duration_sec=5)
        dropped = self.pairer.paired - self.frames
        self.publishers.report(
            trouble,
            {
                "frames": self.frames,
                "dropped": dropped,
                "unpaired": self.pairer.dropped,
                "learning": self.segmenter.learning,
                "remembering": bool(self.costmap and self.costmap.in_world),
            },
        )

    def save(self) -> None:
        try:
            if self.saves_itself and self.segmenter.learning:
                self.segmenter.save(self.model_file)
        except terracut.Error as error:
            self.node.get_logger().warning(str(error))

    def stop(self) -> None:
        self.running = False
        self.thread.join()
        self.save()


def main() -> None:
    rclpy.init()
    camera = Camera(rclpy.create_node("terracut"))
    try:
        with contextlib.suppress(KeyboardInterrupt, ExternalShutdownException):
            rclpy.spin(camera.node)
    finally:
        camera.stop()
        rclpy.try_shutdown()
