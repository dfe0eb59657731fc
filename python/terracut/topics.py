"""Which of a bag's topics are the camera's."""

import os
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from terracut.errors import InputError

SIDES = (("left", "right"), ("Left", "Right"), ("infra1", "infra2"), ("cam0", "cam1"), ("fisheye1", "fisheye2"))


class Streams(NamedTuple):
    image: str
    partner: str
    role: str
    """That of the partner: right, depth or lidar."""

    @property
    def stereo(self) -> bool:
        return self.role == "right"

    def as_options(self) -> str:
        return f"--{'left' if self.stereo else 'rgb'} {self.image} --{self.role} {self.partner}"


def choose_with_lidar(pictures: Sequence[str], clouds: Collection[str], image: str | None, lidar: str) -> Streams:
    lidar = lidar if lidar in clouds else "/" + lidar.lstrip("/")
    if lidar not in clouds:
        raise InputError(f"it has no PointCloud2 topic {lidar}. It has {', '.join(sorted(clouds)) or 'none'}")
    if not image and len(pictures) != 1:
        raise InputError(f"name the camera with --rgb. Its image topics are {', '.join(sorted(pictures)) or 'none'}")
    return Streams(image or pictures[0], lidar, "lidar")


def choose_streams(encodings: Mapping[str, str], clouds: Collection[str], given: Mapping[str, str]) -> Streams:
    """Takes the encoding of each image topic, the point cloud topics, and the topics that the user named."""
    named = {
        role: name if name in encodings else "/" + name.lstrip("/")
        for role, name in given.items()
        if name and role != "lidar"
    }
    listed = "Its image topics are " + ", ".join(sorted(encodings)) if encodings else "It has no image topics"
    if missing := [name for name in named.values() if name not in encodings]:
        raise InputError(f"it has no image topic {missing[0]}. {listed}")
    if (first := named.get("rgb", named.get("left"))) and (second := named.get("depth", named.get("right"))):
        return Streams(first, second, "depth" if "depth" in named else "right")

    depths = [
        topic
        for topic, encoding in encodings.items()
        if encoding.startswith(("16UC1", "32FC1")) or ("depth" in topic.lower() and encoding.startswith("mono16"))
    ]
    pictures = [topic for topic in encodings if topic not in depths]
    if given["lidar"]:
        return choose_with_lidar(pictures, clouds, named.get("rgb", named.get("left")), given["lidar"])
    choices = [
        Streams(topic, topic.replace(*side), "right")
        for topic in pictures
        for side in SIDES
        if side[0] in topic and topic.replace(*side) in pictures
    ]
    rights = {choice.partner for choice in choices}
    aligned = [topic for topic in depths if "aligned" in topic or "registered" in topic]
    depths = [named["depth"]] if "depth" in named else aligned or depths
    choices += [Streams(topic, depth, "depth") for topic in pictures if topic not in rights for depth in depths]
    choices = [
        choice
        for choice in choices
        if set(named.values()) <= set(choice[:2])
        and (choice.stereo or "right" not in named)
        and not (choice.stereo and "rgb" in named)
    ]
    if len(choices) == 1:
        return choices[0]
    if not choices:
        raise InputError(
            "it has no stereo pair, and no colour with depth: "
            f"name them with --left and --right, or --rgb and --depth. {listed}"
        )
    raise InputError(
        "it has several cameras. Choose one:\n" + "\n".join(f"  {choice.as_options()}" for choice in sorted(choices))
    )


def camera_info_of(image: str, infos: Collection[str], other_image: str) -> str | None:
    """The one that shares the most of its name with the image, and no more with the other image."""

    def shared(topic: str, info: str) -> int:
        return len(os.path.commonprefix([topic, info]))

    own = [
        info
        for info in infos
        if shared(image, info) >= shared(other_image, info) and (len(infos) == 1 or shared(image, info) > 1)
    ]
    return max(own, key=lambda info: (shared(image, info), -len(info)), default=None)
