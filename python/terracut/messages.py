"""ROS messages in and out, for bags and for the node. rosbags' and rclpy's classes both serve, by their fields."""

from __future__ import annotations

import json
from collections import deque
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from terracut import _core
from terracut.errors import InputError

Fields = dict[str, Any]

# The type and the number of channels of each encoding that is not one byte for each pixel.
LAYOUTS = {
    **dict.fromkeys(("rgb8", "bgr8", "8UC3"), ("u1", 3)),
    **dict.fromkeys(("rgba8", "bgra8", "8UC4"), ("u1", 4)),
    **dict.fromkeys(("yuv422", "uyvy", "yuv422_yuy2", "yuyv"), ("u1", 2)),
    **dict.fromkeys(("mono16", "16UC1"), ("u2", 1)),
    **dict.fromkeys(("rgb16", "bgr16"), ("u2", 3)),
    "32FC1": ("f4", 1),
}
TOPICS = {
    "mask": "sensor_msgs/msg/Image",
    "confidence": "sensor_msgs/msg/Image",
    "ground": "sensor_msgs/msg/PointCloud2",
    "obstacles": "sensor_msgs/msg/PointCloud2",
    "map": "nav_msgs/msg/OccupancyGrid",
    "inferred_cost": "nav_msgs/msg/OccupancyGrid",
}


def nanoseconds(stamp: Any) -> int:
    return int(stamp.sec) * 10**9 + int(stamp.nanosec)


def header(time_ns: int, frame: str) -> Fields:
    return {"stamp": {"sec": time_ns // 10**9, "nanosec": time_ns % 10**9}, "frame_id": frame}


def decode_compressed(message: Any) -> _core.Picture:
    data = bytes(message.data)
    if "compressedDepth" not in message.format:
        return _core.decode_image(data), "rgb8" if message.format.strip().endswith("compressed rgb8") else "bgr8"
    if "rvl" in message.format:
        raise InputError("depth that is compressed as RVL is not supported: record it raw, or as PNG")
    # 12 bytes come first: a format, and two numbers that give floats back from their quantised inverses.
    image = _core.decode_image(data[12:])
    if not message.format.startswith("32FC1"):
        return image, "16UC1"
    scale, offset = np.frombuffer(data, "<f4", 2, 4)
    return np.divide(scale, image - offset, out=np.zeros(image.shape, np.float32), where=image > 0), "32FC1"


def decode(message: Any) -> _core.Picture:
    """An Image or a CompressedImage, as its pixels and their encoding."""
    if hasattr(message, "format"):
        return decode_compressed(message)
    name, channels = LAYOUTS.get(message.encoding, ("u1", 1))
    kind = np.dtype(name).newbyteorder(">" if message.is_bigendian else "<")
    data, row_bytes = np.frombuffer(message.data, np.uint8), message.width * channels * kind.itemsize
    if message.step < row_bytes or len(data) < message.height * message.step or len(data) == 0:
        raise InputError(
            f"the image says that it is {message.width}x{message.height} {message.encoding}"
            f", but holds {len(data)} bytes"
        )
    pixels = np.ascontiguousarray(data[: message.height * message.step].reshape(message.height, -1)[:, :row_bytes])
    return np.require(pixels.view(kind).reshape(message.height, message.width, channels), name, "A"), message.encoding


def calibration_text(info: Any) -> str | None:
    """A CameraInfo as the library reads it, or None for a camera that was never calibrated."""
    fields = {
        name: np.asarray(getattr(info, name if hasattr(info, name) else name.upper())).tolist() for name in "kdrp"
    }
    if fields["k"][0] == 0:
        return None
    return json.dumps({**fields, "width": info.width, "height": info.height, "distortion_model": info.distortion_model})


def check_aligned(colour: str | None, depth: str | None, frames: tuple[str, str]) -> None:
    """Takes the calibration and the frame of each. Depth from another lens may well have the colour image's size."""
    if colour and depth and frames[0] != frames[1]:
        mine, theirs = (json.loads(text) for text in (colour, depth))
        if not any(
            np.allclose(lens, theirs["k"], atol=0.5)
            for lens in (mine["k"], np.reshape(mine["p"], (3, 4))[:, :3].ravel())
        ):
            raise InputError(
                f"depth is in {frames[1]} and colour in {frames[0]}, with other lenses, so they are not aligned: "
                "use depth that is registered to the colour camera"
            )


class Pairer:
    """Pairs each item of one stream with the nearest in time of another, using each once."""

    def __init__(self, tolerance_s: float, most_waiting: int) -> None:
        self.tolerance_ns = tolerance_s * 1e9
        self.queues: tuple[deque[tuple[int, Any]], ...] = (deque(maxlen=most_waiting), deque(maxlen=most_waiting))
        self.received = self.paired = 0

    def add(self, side: int, time_ns: int, item: Any) -> None:
        queue = self.queues[side]
        if queue and time_ns < queue[-1][0] - 10**9:
            for each in self.queues:
                each.clear()  # Time has jumped back, as when a bag starts again.
        queue.append((time_ns, item))
        self.received += 1

    def pairs(self, patient: bool) -> Iterator[tuple[Any, Any]]:
        """When `patient`, it keeps a pair back while a nearer item may still come."""
        while all(self.queues):
            earlier, later = sorted(self.queues, key=lambda queue: queue[0][0])
            gap = later[0][0] - earlier[0][0]
            if gap > self.tolerance_ns or (len(earlier) > 1 and abs(earlier[1][0] - later[0][0]) < gap):
                earlier.popleft()
            elif patient and gap > 0 and len(earlier) == 1:
                return
            else:
                self.paired += 1
                yield self.queues[0].popleft()[1], self.queues[1].popleft()[1]

    @property
    def dropped(self) -> int:
        return self.received - 2 * self.paired - sum(map(len, self.queues))


def image_fields(pixels: NDArray[np.uint8]) -> Fields:
    height, width = pixels.shape
    return {
        "height": height,
        "width": width,
        "encoding": "mono8",
        "is_bigendian": 0,
        "step": width,
        "data": pixels.ravel(),
    }


def cloud_fields(points: NDArray[np.float32]) -> Fields:
    fields = [{"name": name, "offset": 4 * axis, "datatype": 7, "count": 1} for axis, name in enumerate("xyz")]
    return {
        "height": 1,
        "width": len(points),
        "fields": fields,
        "is_bigendian": False,
        "point_step": 12,
        "row_step": points.nbytes,
        "data": points.ravel().view(np.uint8),
        "is_dense": True,
    }


def pose_fields(position: NDArray[Any], quaternion: NDArray[Any]) -> tuple[Fields, Fields]:
    return dict(zip("xyz", map(float, position), strict=True)), dict(zip("xyzw", map(float, quaternion), strict=True))


def plan_fields(plan: _core.Costmap, time_ns: int, camera_frame: str, ground_frame: str) -> dict[str, Fields]:
    """By topic. Without a `ground_frame`, the grids are placed in the camera's. Lost ground gives no clouds."""
    corner, turn = np.array([0, plan.lowest_y, 0]), np.array([0, 0, 0, 1])
    if not ground_frame:
        corner, turn = plan.camera_from_ground[:3, :3] @ corner + plan.camera_from_ground[:3, 3], plan.quaternion
    position, orientation = pose_fields(corner, turn)
    stamped = header(time_ns, ground_frame or camera_frame)
    height, width = plan.occupancy.shape
    layout = {
        "map_load_time": stamped["stamp"],
        "resolution": plan.resolution,
        "width": width,
        "height": height,
        "origin": {"position": position, "orientation": orientation},
    }
    grids = {"map": plan.occupancy, "inferred_cost": plan.inferred_cost}
    clouds = {"ground": plan.ground, "obstacles": plan.obstacles} if plan.found_ground else {}
    return {
        **{topic: {"header": stamped, "info": layout, "data": cells.ravel()} for topic, cells in grids.items()},
        **{
            topic: {"header": header(time_ns, camera_frame), **cloud_fields(points)} for topic, points in clouds.items()
        },
    }


def image_topics(mask: NDArray[np.uint8], confidence: NDArray[np.uint8], time_ns: int, frame: str) -> dict[str, Fields]:
    return {
        topic: {"header": header(time_ns, frame), **image_fields(pixels)}
        for topic, pixels in (("mask", mask), ("confidence", confidence))
    }


def transform_fields(plan: _core.Costmap, time_ns: int, camera_frame: str, ground_frame: str) -> Fields:
    """A TransformStamped, with the ground as a child of the camera."""
    translation, rotation = pose_fields(plan.camera_from_ground[:3, 3], plan.quaternion)
    return {
        "header": header(time_ns, camera_frame),
        "child_frame_id": ground_frame,
        "transform": {"translation": translation, "rotation": rotation},
    }
