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
from rcl_interfaces.msg import ParameterDescriptor
from rclpy.executors import ExternalShutdownException
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import CameraInfo, CompressedImage, Image
from std_srvs.srv import SetBool, Trigger
from terracut import _core, messages

from terracut_ros.publishers import Publishers

DEFAULTS = {
    "image": "image",
    "camera_info": "camera_info",
    "depth": "depth",
    "depth_camera_info": "",
    "right": "",
    "right_camera_info": "right_camera_info",
    "ground_frame": "terracut_ground",
    "model_file": "",
    "pair_within": 0.02,
    "timeout": 0.5,
}
OPTIONS = [name for name in inspect.signature(terracut.Segmenter).parameters if name not in ("bgr", "model")]


class Camera:
    """Callbacks only store what comes, and a thread does the work. So frames are dropped, and never queue."""

    def __init__(self, node: Any) -> None:
        self.node = node
        any_type = ParameterDescriptor(dynamic_typing=True, read_only=True)
        self.settings = {name: node.declare_parameter(name, value, any_type).value for name, value in DEFAULTS.items()}
        self.options = {name: node.declare_parameter(name, None, any_type).value for name in OPTIONS}
        self.stereo, self.model_file = bool(self.settings["right"]), self.settings["model_file"]
        self.publishers = Publishers(node, self.settings["ground_frame"])
        self.pairer = _core.Pairer(self.settings["pair_within"], 10)
        self.infos: list[Any] = [None, None]
        self.newest: tuple[Any, Any] | None = None
        self.changed, self.working = threading.Condition(), threading.Lock()
        self.frames, self.running, self.plan = 0, True, _core.Costmap()
        self.last_image: tuple[str, tuple[int, ...]] = ("", ())
        self.last_seen_ns = 0.0
        self.start(self.model_file if os.path.exists(self.model_file) else None)
        self.connect()
        self.thread = threading.Thread(target=self.work)
        self.thread.start()

    def connect(self) -> None:
        images = (self.settings["image"], self.settings["right" if self.stereo else "depth"])
        infos = (
            self.settings["camera_info"],
            self.settings["right_camera_info" if self.stereo else "depth_camera_info"],
        )
        for side, (image, info) in enumerate(zip(images, infos, strict=True)):
            kind = CompressedImage if image.endswith(("/compressed", "/compressedDepth")) else Image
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
        role, frames = "right" if self.stereo else "depth", (image.header.frame_id, partner.header.frame_id)
        topic = self.node.resolve_topic_name(self.settings["image"])
        if not self.segmenter.describe(messages.RosCamera(role, topic, *frames, self.infos[0], self.infos[1], None)):
            raise terracut.InputError("no camera_info with a calibration has come")
        return self.segmenter.process(
            messages.raw_frame(image, partner, role, messages.nanoseconds(image.header.stamp), None)
        )

    def label(self, image: Any, partner: Any) -> None:
        time_ns, frame = messages.nanoseconds(image.header.stamp), image.header.frame_id
        self.frames += 1
        self.last_seen_ns, self.last_image = self.node.get_clock().now().nanoseconds, (frame, self.last_image[1])
        try:
            with self.working:
                result = self.segment(image, partner)
            self.last_image, plan = (frame, result.mask.shape), result.costmap()
        except terracut.Error as error:
            return self.say_unknown(str(error), time_ns)
        if not plan.found_ground:
            return self.say_unknown("no ground in view: the lens may be covered, or something may be close", time_ns)
        self.plan = plan
        self.publishers.publish(
            messages.image_topics(result.mask, result.confidence, time_ns, frame), plan, time_ns, frame
        )
        self.report("")
        for text in self.segmenter.take_warnings():
            self.node.get_logger().warning(text)

    def say_unknown(self, trouble: str, time_ns: int) -> None:
        frame, shape = self.last_image
        blank = np.zeros(shape, np.uint8)
        self.publishers.publish(
            messages.image_topics(blank, blank, time_ns, frame) if shape else {}, self.plan.unknown(), time_ns, frame
        )
        self.node.get_logger().warning(trouble, throttle_duration_sec=5)
        self.report(trouble)

    def report(self, trouble: str) -> None:
        dropped = self.pairer.paired - self.frames
        self.publishers.report(
            trouble,
            {
                "frames": self.frames,
                "dropped": dropped,
                "unpaired": self.pairer.dropped,
                "learning": self.segmenter.learning,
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
