"""ROS 1 and ROS 2 bags, through rosbags, with no ROS installed."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, TypeVar

from rosbags.highlevel import AnyReader
from rosbags.interfaces import Qos, QosDurability, QosHistory, QosLiveliness, QosReliability, QosTime
from rosbags.rosbag2 import StoragePlugin, Writer
from rosbags.typesys import Stores, get_typestore

from terracut import _core, messages
from terracut.arrays import RawFrame
from terracut.errors import Error, InputError, OutputError
from terracut.options import PathLike
from terracut.topics import camera_info_of, choose_streams
from terracut.transforms import TransformTree, numbers_of

Result = TypeVar("Result")
IMAGE_TYPES = ("sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage")
# How far one topic may run ahead of the other in a bag, in messages.
MOST_WAITING = 100
GROUND_FRAME = "terracut_ground"


def open_bag(path: Path) -> AnyReader:
    """A ROS 2 bag's files are whole without its metadata.yaml, which a killed recorder leaves missing or blank."""
    types = get_typestore(Stores.ROS2_HUMBLE)
    try:
        bag = AnyReader([path], default_typestore=types)
        bag.open()
    except Exception:
        parts = [part for part in path.iterdir() if part.suffix in (".mcap", ".db3")] if path.is_dir() else []
        if not parts:
            raise
        if len(parts) > 1:
            raise InputError("its metadata.yaml is missing or bad: rebuild that with 'ros2 bag reindex'") from None
        bag = AnyReader(parts, default_typestore=types)
        bag.open()
    return bag


class BagReader:
    """Gives a bag's frames to the library, which reads the attributes and calls `next`."""

    def __init__(self, path: PathLike, given: dict[str, str], tolerance_s: float, poses: str) -> None:
        self.path = Path(path)
        self.tolerance_s, self.pairer = tolerance_s, _core.Pairer(tolerance_s, MOST_WAITING)
        self.headers: list[tuple[int, str]] = []
        # The library calls from any thread, and SQLite must stay on one.
        self.thread = ThreadPoolExecutor(1)
        self.on_own_thread(lambda: self.open(given, poses))
        self.pairs = self.read_pairs()

    def on_own_thread(self, work: Callable[[], Result]) -> Result:
        try:
            return self.thread.submit(work).result()
        except Error as error:
            raise InputError(f"{self.path}: {error}") from None
        except Exception as error:
            raise InputError(
                f"{self.path}: the bag is damaged or cut short ({error or type(error).__name__})"
            ) from None

    def open(self, given: dict[str, str], poses: str) -> None:
        self.bag = open_bag(self.path)
        topics = {name: topic for name, topic in self.bag.topics.items() if topic.msgcount > 0}
        firsts = {name: self.first_of(name) for name in self.topics_of(*IMAGE_TYPES)}
        encodings = {name: getattr(first, "encoding", None) or first.format for name, first in firsts.items()}
        image, partner, role = choose_streams(encodings, self.topics_of("sensor_msgs/msg/PointCloud2"), given)
        self.topics, self.size = (image, partner), min(topics[image].msgcount, topics[partner].msgcount)

        infos = self.topics_of("sensor_msgs/msg/CameraInfo")
        own = camera_info_of(image, infos, "" if role == "lidar" else partner)
        other = None if role == "lidar" else camera_info_of(partner, infos, image)
        header, partner_frame = firsts[image].header, self.first_of(partner).header.frame_id
        self.read_transforms(poses, header.frame_id)
        self.camera = messages.RosCamera(
            role,
            image,
            header.frame_id,
            partner_frame,
            self.first_of(own) if own else None,
            self.first_of(other) if own and other and other != own else None,
            self.tree.fixed_between(header.frame_id, partner_frame),
        )

    def topics_of(self, *kinds: str) -> list[str]:
        return [name for name, topic in self.bag.topics.items() if topic.msgtype in kinds and topic.msgcount > 0]

    def messages_of(self, topic: str) -> Iterator[Any]:
        for connection, _, data in self.bag.messages(self.bag.topics[topic].connections):
            yield self.bag.deserialize(data, connection.msgtype)

    def read_transforms(self, poses: str, camera_frame: str) -> None:
        """Sets the tree, and the frame of the world. `poses` is a frame, an Odometry topic, none or empty."""
        self.tree = TransformTree()
        odometry = next(
            (name for name in self.topics_of("nav_msgs/msg/Odometry") if name.lstrip("/") == poses.lstrip("/")), ""
        )
        for message in self.messages_of(odometry) if odometry else ():
            place, poses = message.pose.pose, message.header.frame_id
            time_ns = messages.nanoseconds(message.header.stamp)
            self.tree.add(poses, message.child_frame_id, time_ns, numbers_of(place.position, place.orientation))
        from_odometry = set(self.tree.tracks)
        for topic in self.topics_of("tf2_msgs/msg/TFMessage", "tf/msg/tfMessage"):
            for each in (each for message in self.messages_of(topic) for each in message.transforms):
                if each.child_frame_id.lstrip("/") not in from_odometry:
                    numbers = numbers_of(each.transform.translation, each.transform.rotation)
                    time_ns = messages.nanoseconds(each.header.stamp)
                    self.tree.add(each.header.frame_id, each.child_frame_id, time_ns, numbers, topic.endswith("static"))
        above = self.tree.ancestry(camera_frame)[1:]
        if poses not in ("", "none") and poses.lstrip("/") not in above:
            raise InputError(f"TF does not lead from {camera_frame} to {poses}, so --poses cannot be used")
        usual = next((frame for frame in above if "odom" in frame), "")
        self.world = "" if poses == "none" else poses.lstrip("/") or usual

    def first_of(self, topic: str) -> Any:
        return next(self.messages_of(topic))

    def read_pairs(self) -> Iterator[tuple[Any, Any]]:
        for connection, received_ns, data in self.bag.messages(
            [each for each in self.bag.connections if each.topic in self.topics]
        ):
            message: Any = self.bag.deserialize(data, connection.msgtype)
            time_ns = messages.nanoseconds(message.header.stamp) or received_ns
            self.pairer.add(self.topics.index(connection.topic), time_ns, (time_ns, message))
            yield from self.pairer.pairs(patient=True)
        yield from self.pairer.pairs(patient=False)
        if self.pairer.paired == 0:
            raise InputError(
                f"no image of {self.topics[0]} has one of {self.topics[1]}"
                f" within {self.tolerance_s:g} s: give a larger --pair-within"
            )

    def next(self) -> RawFrame | str | None:
        """A frame, or why it is bad, or None at the end."""
        pair = self.on_own_thread(lambda: next(self.pairs, None))
        if pair is None:
            return None
        (time_ns, image), (_, partner) = pair
        self.headers.append((time_ns, image.header.frame_id or "camera"))
        try:
            pose = self.tree.lookup(self.world, image.header.frame_id, time_ns) if self.world else None
            return messages.raw_frame(image, partner, self.camera.partner, time_ns, pose)
        except InputError as error:
            return str(error)

    def dropped(self) -> int:
        return self.pairer.dropped + self.pairer.waiting

    def close(self) -> None:
        self.on_own_thread(self.bag.close)
        self.thread.shutdown()


def qos_for(kind: str) -> Qos:
    """What the node offers: reliable, and latched for grids, since Nav2 and RViz would not take them otherwise."""
    durability = QosDurability.TRANSIENT_LOCAL if kind.endswith("OccupancyGrid") else QosDurability.VOLATILE
    never = QosTime(0, 0)
    return Qos(
        QosHistory.KEEP_LAST,
        10,
        QosReliability.RELIABLE,
        durability,
        never,
        never,
        QosLiveliness.AUTOMATIC,
        never,
        False,
    )


class BagWriter:
    """Writes what the node would publish, as one MCAP file that appears whole or not at all."""

    def __init__(self, path: PathLike, source: BagReader | None) -> None:
        self.path, self.source, self.frames = Path(path), source, 0
        self.types = get_typestore(Stores.ROS2_HUMBLE)
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self.draft = tempfile.TemporaryDirectory(".draft", ".terracut-", self.path.parent)
        self.bag = Writer(Path(self.draft.name) / "bag", version=9, storage_plugin=StoragePlugin.MCAP)
        self.bag.open()
        kinds = {
            "/tf": "tf2_msgs/msg/TFMessage",
            **{f"/terracut/{name}": kind for name, kind in messages.TOPICS.items()},
        }
        self.connections = {
            topic: self.bag.add_connection(topic, kind, typestore=self.types, offered_qos_profiles=[qos_for(kind)])
            for topic, kind in kinds.items()
        }

    def build(self, kind: str, fields: messages.Fields) -> Any:
        values = {}
        for name, (_, detail) in self.types.fielddefs[kind][1]:
            value: Any = fields[name]
            inner: Any = detail
            if isinstance(value, list):
                value = [self.build(inner[0][1], item) for item in value]
            values[name] = self.build(inner, value) if isinstance(value, dict) else value
        return self.types.types[kind](**values)

    def add(self, name: str, result: _core.Segmentation) -> None:
        """Frames that have no times are a tenth of a second apart."""
        self.frames += 1
        time_ns, frame = self.source.headers[int(name)] if self.source else (self.frames * 10**8, "camera")
        costmap = result.costmap()
        ids = messages.FrameIds(frame, GROUND_FRAME, (self.source and self.source.world) or "odom")
        images = {"mask": result.mask, "confidence": result.confidence, "overlay": result.overlay()}
        topics = {
            **{topic: messages.image_fields(pixels, time_ns, frame) for topic, pixels in images.items()},
            **messages.map_topics(costmap, time_ns, ids),
            **(messages.cloud_topics(costmap, time_ns, frame) if messages.can_drive(result, costmap) else {}),
        }
        links = [messages.transform_fields(costmap.camera_from_ground, time_ns, frame, GROUND_FRAME)]
        # A bag's own TF gives the camera a parent already.
        if costmap.in_world and not (self.source and self.source.world):
            links.append(messages.transform_fields(costmap.world_from_camera, time_ns, ids.world, frame))
        transforms = {"transforms": links}
        for topic, fields in {
            "/tf": transforms,
            **{f"/terracut/{key}": value for key, value in topics.items()},
        }.items():
            connection = self.connections[topic]
            self.bag.write(
                connection,
                time_ns,
                self.types.serialize_cdr(self.build(connection.msgtype, fields), connection.msgtype),
            )

    def finish(self) -> None:
        try:
            self.bag.close()
            os.replace(next(Path(self.draft.name).glob("bag/*.mcap")), self.path)
        except OSError as error:
            raise OutputError(f"cannot write {self.path}: {error.strerror}") from None

    def close(self) -> None:
        self.draft.cleanup()
