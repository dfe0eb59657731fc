"""ROS messages in and out, for bags and for the node. rosbags' and rclpy's classes both serve, by their fields."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from terracut import _core
from terracut.arrays import Picture, RawFrame
from terracut.errors import InputError
from terracut.transforms import Matrix, matrix_of

Fields = dict[str, Any]

# The type and the number of channels of each encoding.
LAYOUTS = {
    **dict.fromkeys(("rgb8", "bgr8", "8UC3"), ("u1", 3)),
    **dict.fromkeys(("rgba8", "bgra8", "8UC4"), ("u1", 4)),
    **dict.fromkeys(("yuv422", "uyvy", "yuv422_yuy2", "yuyv"), ("u1", 2)),
    **dict.fromkeys(
        ("mono16", "16UC1", *(f"bayer_{order}16" for order in ("rggb", "bggr", "gbrg", "grbg"))), ("u2", 1)
    ),
    **dict.fromkeys(("rgb16", "bgr16", "16UC3"), ("u2", 3)),
    **dict.fromkeys(("rgba16", "bgra16", "16UC4"), ("u2", 4)),
    **dict.fromkeys(("mono8", "8UC1", *(f"bayer_{order}8" for order in ("rggb", "bggr", "gbrg", "grbg"))), ("u1", 1)),
    "32FC1": ("f4", 1),
}
FLOAT_FIELDS = {7: "f4", 8: "f8"}
TOPICS = {
    "mask": "sensor_msgs/msg/Image",
    "confidence": "sensor_msgs/msg/Image",
    "overlay": "sensor_msgs/msg/Image",
    "height": "sensor_msgs/msg/Image",
    "ground": "sensor_msgs/msg/PointCloud2",
    "obstacles": "sensor_msgs/msg/PointCloud2",
    "map": "nav_msgs/msg/OccupancyGrid",
    "inferred_cost": "nav_msgs/msg/OccupancyGrid",
}


class RosCamera(NamedTuple):
    """What ROS says of a camera, beside its images."""

    partner: str
    image_topic: str
    image_frame_id: str
    partner_frame_id: str
    image_info: Any
    partner_info: Any
    image_from_partner: Matrix | None


def nanoseconds(stamp: Any) -> int:
    return int(stamp.sec) * 10**9 + int(stamp.nanosec)


def header(time_ns: int, frame: str) -> Fields:
    return {"stamp": {"sec": time_ns // 10**9, "nanosec": time_ns % 10**9}, "frame_id": frame}


def decode_compressed(message: Any) -> Picture:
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


def decode(message: Any) -> Picture:
    """An Image or a CompressedImage, as its pixels and their encoding."""
    if hasattr(message, "format"):
        return decode_compressed(message)
    if message.encoding not in LAYOUTS:
        raise InputError(f"the image encoding '{message.encoding}' is not supported: record rgb8, bgr8 or mono8")
    name, channels = LAYOUTS[message.encoding]
    kind = np.dtype(name).newbyteorder(">" if message.is_bigendian else "<")
    data, row_bytes = np.frombuffer(message.data, np.uint8), message.width * channels * kind.itemsize
    if message.step < row_bytes or len(data) < message.height * message.step or len(data) == 0:
        raise InputError(
            f"the image says that it is {message.width}x{message.height} {message.encoding}"
            f", but holds {len(data)} bytes"
        )
    pixels = np.ascontiguousarray(data[: message.height * message.step].reshape(message.height, -1)[:, :row_bytes])
    return np.require(pixels.view(kind).reshape(message.height, message.width, channels), name, "A"), message.encoding


def decode_sweep(message: Any) -> NDArray[np.float32]:
    """The x, y and z of a PointCloud2."""
    fields = {field.name: field for field in message.fields}
    if any(axis not in fields or fields[axis].datatype not in FLOAT_FIELDS for axis in "xyz"):
        raise InputError("the point cloud has no float fields x, y and z")
    order, shape = ">" if message.is_bigendian else "<", (message.height, message.width)
    strides = (message.row_step, message.point_step)
    if 0 in shape:
        return np.zeros((0, 3), np.float32)
    try:
        axes: list[NDArray[Any]] = [
            np.ndarray(shape, order + FLOAT_FIELDS[fields[axis].datatype], message.data, fields[axis].offset, strides)
            for axis in "xyz"
        ]
    except (TypeError, ValueError):
        raise InputError(f"the point cloud says that it has {shape[0] * shape[1]} points, but holds fewer") from None
    return np.stack(axes, -1).reshape(-1, 3).astype(np.float32)


def raw_frame(image: Any, partner: Any, role: str, time_ns: int, pose: Matrix | None) -> RawFrame:
    """`role` is that of the partner: right, depth or lidar."""
    frame = RawFrame(decode(image), time=time_ns / 1e9, pose=pose)
    if role == "lidar":
        return frame._replace(lidar=decode_sweep(partner))
    return frame._replace(right=decode(partner)) if role == "right" else frame._replace(depth=decode(partner)[0])


def image_fields(pixels: NDArray[Any], time_ns: int, frame: str) -> Fields:
    """For grey, RGB or floats."""
    return {
        "header": header(time_ns, frame),
        "height": pixels.shape[0],
        "width": pixels.shape[1],
        "encoding": "32FC1" if pixels.dtype == np.float32 else "rgb8" if pixels.ndim == 3 else "mono8",
        "is_bigendian": 0,
        "step": pixels[0].nbytes,
        "data": pixels.ravel().view(np.uint8),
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


def pose_fields(numbers: NDArray[Any]) -> tuple[Fields, Fields]:
    values = list(map(float, numbers))
    return dict(zip("xyz", values[:3], strict=True)), dict(zip("xyzw", values[3:], strict=True))


def transform_fields(numbers: NDArray[Any], time_ns: int, parent: str, child: str) -> Fields:
    translation, rotation = pose_fields(numbers)
    return {
        "header": header(time_ns, parent),
        "child_frame_id": child,
        "transform": {"translation": translation, "rotation": rotation},
    }


class FrameIds(NamedTuple):
    camera: str
    ground: str
    """Empty places grids in the camera's frame, unless they are in the world."""
    world: str


def map_topics(costmap: _core.Costmap, time_ns: int, ids: FrameIds) -> dict[str, Fields]:
    """The grids, and the heights of their cells."""
    frame = ids.world if costmap.in_world else ids.ground
    corner = np.array([*costmap.origin, 0, 0, 0, 0, 1])
    if not frame:
        place = costmap.camera_from_ground
        corner = np.array([*(matrix_of(place) @ [*corner[:3], 1])[:3], *place[3:]])
    position, orientation = pose_fields(corner)
    stamped = header(time_ns, frame or ids.camera)
    layout = {
        "map_load_time": stamped["stamp"],
        "resolution": costmap.resolution,
        "width": costmap.costs.shape[1],
        "height": costmap.costs.shape[0],
        "origin": {"position": position, "orientation": orientation},
    }
    grids = {"map": costmap.costs, "inferred_cost": costmap.inferred_costs}
    return {
        **{topic: {"header": stamped, "info": layout, "data": cells.ravel()} for topic, cells in grids.items()},
        "height": image_fields(costmap.heights, time_ns, frame or ids.camera),
    }


def cloud_topics(costmap: _core.Costmap, time_ns: int, frame: str) -> dict[str, Fields]:
    clouds = {"ground": costmap.ground, "obstacles": costmap.obstacles}
    return {topic: {"header": header(time_ns, frame), **cloud_fields(points)} for topic, points in clouds.items()}


def can_drive(result: _core.Segmentation, costmap: _core.Costmap) -> bool:
    """Whether it sees ground, or sees something else and remembers the ground. Otherwise the clouds must stop."""
    return result.camera_height is not None or (costmap.in_world and result.has_range)
