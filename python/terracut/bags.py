"""ROS 1 and ROS 2 bags, through rosbags, with no ROS installed."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, TypeVar

from rosbags.highlevel import AnyReader
from rosbags.rosbag2 import StoragePlugin, Writer
from rosbags.typesys import Stores, get_typestore

from terracut import _core, messages
from terracut.errors import Error, InputError, OutputError
from terracut.options import PathLike
from terracut.topics import camera_info_of, choose_streams

Result = TypeVar("Result")
IMAGE_TYPES = ("sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage")
GROUND_FRAME = "terracut_ground"


class BagReader:
    """Gives a bag's frames to the library, which reads the attributes and calls `next`."""

    def __init__(self, path: PathLike, given: dict[str, str], tolerance_s: float) -> None:
        self.path = Path(path)
        self.pairer = messages.Pairer(tolerance_s, most_waiting=100)
        self.headers: list[tuple[int, str]] = []
        # The library calls from any thread, and SQLite must stay on one.
        self.thread = ThreadPoolExecutor(1)
        self.on_own_thread(lambda: self.open(given))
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

    def open(self, given: dict[str, str]) -> None:
        self.bag = AnyReader([self.path], default_typestore=get_typestore(Stores.ROS2_HUMBLE))
        self.bag.open()
        topics = {name: topic for name, topic in self.bag.topics.items() if topic.msgcount > 0}
        firsts = {name: self.first_of(name) for name, topic in topics.items() if topic.msgtype in IMAGE_TYPES}
        encodings = {name: getattr(first, "encoding", None) or first.format for name, first in firsts.items()}
        image, partner, self.stereo = choose_streams(encodings, given)
        self.topics, self.size = (image, partner), min(topics[image].msgcount, topics[partner].msgcount)
        self.rectified = "rect" in image

        infos = [name for name, topic in topics.items() if topic.msgtype == "sensor_msgs/msg/CameraInfo"]
        own, other = camera_info_of(image, infos, partner), camera_info_of(partner, infos, image)
        texts = [
            messages.calibration_text(self.first_of(name)) if name else None
            for name in (own, other if other != own else None)
        ]
        if not self.stereo:
            messages.check_aligned(texts[0], texts[1], (firsts[image].header.frame_id, firsts[partner].header.frame_id))
        self.camera_infos = [text for text in texts[: 1 + self.stereo] if text and texts[0]]

    def first_of(self, topic: str) -> Any:
        connection, _, data = next(self.bag.messages(self.bag.topics[topic].connections))
        return self.bag.deserialize(data, connection.msgtype)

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
                f" within {self.pairer.tolerance_ns / 1e9:g} s: give a larger --pair-within"
            )

    def next(self) -> tuple[_core.Picture, _core.Picture] | str | None:
        """A frame's two images, or why it is bad, or None at the end."""
        pair = self.on_own_thread(lambda: next(self.pairs, None))
        if pair is None:
            return None
        (time_ns, image), (_, partner) = pair
        self.headers.append((time_ns, image.header.frame_id or "camera"))
        try:
            return messages.decode(image), messages.decode(partner)
        except InputError as error:
            return str(error)

    def dropped(self) -> int:
        return self.pairer.received - 2 * self.pairer.paired

    def close(self) -> None:
        self.on_own_thread(self.bag.close)
        self.thread.shutdown()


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
            topic: self.bag.add_connection(topic, kind, typestore=self.types) for topic, kind in kinds.items()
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
        plan = result.plan()
        topics = {
            **messages.image_topics(result.mask, result.confidence, time_ns, frame),
            **messages.plan_fields(plan, time_ns, frame, GROUND_FRAME),
        }
        transforms = {"transforms": [messages.transform_fields(plan, time_ns, frame, GROUND_FRAME)]}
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
