"""What the node says: results, the ground's frame, and diagnostics."""

from __future__ import annotations

import array
from typing import Any

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from geometry_msgs.msg import TransformStamped
from nav_msgs.msg import OccupancyGrid
from rclpy.qos import DurabilityPolicy, QoSProfile
from sensor_msgs.msg import Image, PointCloud2, PointField
from terracut import _core, messages

KINDS = {kind.__name__: kind for kind in (Image, OccupancyGrid, PointCloud2)}


def fill(message: Any, fields: messages.Fields) -> Any:
    for name, value in fields.items():
        if isinstance(value, dict):
            fill(getattr(message, name), value)
        elif isinstance(value, np.ndarray):
            setattr(
                message, name, array.array(value.dtype.char, value.tobytes())
            )  # rclpy checks any other sequence item by item.
        else:
            setattr(message, name, [fill(PointField(), item) for item in value] if isinstance(value, list) else value)
    return message


class Publishers:
    def __init__(self, node: Any, ground_frame: str) -> None:
        self.node, self.ground_frame = node, ground_frame
        # Reliable publishers serve both kinds of subscriber. Nav2's static layer wants its grid latched.
        latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        self.kinds = {topic: KINDS[kind.rsplit("/", 1)[1]] for topic, kind in messages.TOPICS.items()}
        self.topics = {
            topic: node.create_publisher(kind, f"~/{topic}", latched if kind is OccupancyGrid else 1)
            for topic, kind in self.kinds.items()
        }
        self.diagnostics = node.create_publisher(DiagnosticArray, "/diagnostics", 10)
        try:
            from tf2_ros import TransformBroadcaster

            self.broadcaster = TransformBroadcaster(node)
        except ImportError:
            node.get_logger().warning(
                "tf2_ros is not installed, so grids are placed in the camera's frame, which Nav2 cannot use"
            )
            self.ground_frame = ""

    def is_wanted(self, topic: str) -> bool:
        return bool(self.topics[topic].get_subscription_count())

    def place_ground(self, costmap: _core.Costmap, time_ns: int, camera_frame: str) -> None:
        if self.ground_frame and camera_frame:
            fields = messages.transform_fields(costmap.camera_from_ground, time_ns, camera_frame, self.ground_frame)
            self.broadcaster.sendTransform(fill(TransformStamped(), fields))

    def publish(self, topics: dict[str, messages.Fields]) -> None:
        for topic, fields in topics.items():
            # Grids are latched for subscribers that come later.
            if self.kinds[topic] is OccupancyGrid or self.is_wanted(topic):
                self.topics[topic].publish(fill(self.kinds[topic](), fields))

    def report(self, trouble: str, values: dict[str, object]) -> None:
        status = DiagnosticStatus(
            level=DiagnosticStatus.ERROR if trouble else DiagnosticStatus.OK,
            name=self.node.get_name(),
            hardware_id="camera",
            message=trouble or "sees the ground",
            values=[KeyValue(key=key, value=str(value)) for key, value in values.items()],
        )
        self.diagnostics.publish(
            fill(
                DiagnosticArray(status=[status]),
                {"header": messages.header(self.node.get_clock().now().nanoseconds, "")},
            )
        )
