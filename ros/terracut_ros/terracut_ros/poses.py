"""Where the camera is, from TF or from Odometry."""

from __future__ import annotations

import threading
import time
from typing import Any

import numpy as np
from nav_msgs.msg import Odometry
from rclpy.duration import Duration
from rclpy.qos import qos_profile_sensor_data
from rclpy.time import Time
from terracut import messages
from terracut.transforms import Matrix, Track, matrix_of, numbers_of

# A pose often arrives a little after the image that it is for.
WAIT_S = 0.05
ODOMETRY_KEPT = 500


class Poses:
    def __init__(self, node: Any, odom_frame: str, odometry_topic: str) -> None:
        self.world, self.base, self.lock = odom_frame, "", threading.Lock()
        self.track = Track(odom_frame) if odometry_topic else None
        if odometry_topic:
            node.create_subscription(Odometry, odometry_topic, self.on_odometry, qos_profile_sensor_data)
        try:
            import tf2_ros

            self.buffer, self.failure = tf2_ros.Buffer(), tf2_ros.TransformException
            self.listener = tf2_ros.TransformListener(self.buffer, node)
        except ImportError:
            self.buffer = None

    def on_odometry(self, message: Any) -> None:
        assert self.track
        with self.lock:
            self.world, self.base, place = message.header.frame_id, message.child_frame_id, message.pose.pose
            time_ns = messages.nanoseconds(message.header.stamp)
            if self.track.times and time_ns < self.track.times[0]:
                self.track = Track(self.world)  # Time has started again.
            self.track.add(time_ns, numbers_of(place.position, place.orientation))
            self.track.keep_last(ODOMETRY_KEPT)

    def between(self, target: str, source: str, time_ns: int = 0) -> Matrix | None:
        """What takes points in `source` to `target`. A time of 0 is the latest."""
        if target == source:
            return np.eye(4)
        if self.buffer is None or not target or not source:
            return None
        try:
            # Waiting is of use only if the two frames are joined at all.
            wait_s = WAIT_S if self.buffer.can_transform(target, source, Time()) else 0.0
            found = self.buffer.lookup_transform(target, source, Time(nanoseconds=time_ns), Duration(seconds=wait_s))
        except self.failure:
            return None
        return matrix_of(numbers_of(found.transform.translation, found.transform.rotation))

    def of(self, frame: str, time_ns: int) -> Matrix | None:
        if self.track is None:
            return self.between(self.world, frame, time_ns) if self.world else None
        if self.track.times and self.track.times[-1] < time_ns:
            time.sleep(WAIT_S)
        with self.lock:
            world_from_base = self.track.at(time_ns)
        base_from_camera = self.between(self.base, frame)
        return None if world_from_base is None or base_from_camera is None else world_from_base @ base_from_camera
