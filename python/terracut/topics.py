"""Which of a bag's topics are the camera's."""

import os
from collections.abc import Collection, Mapping
from typing import NamedTuple

from terracut.errors import InputError

SIDES = (("left", "right"), ("Left", "Right"), ("infra1", "infra2"), ("cam0", "cam1"), ("fisheye1", "fisheye2"))


class Streams(NamedTuple):
    image: str
    partner: str
    stereo: bool

    def as_options(self) -> str:
        return ("--left {} --right {}" if self.stereo else "--rgb {} --depth {}").format(self.image, self.partner)


def choose_streams(encodings: Mapping[str, str], given: Mapping[str, str]) -> Streams:
    """Takes the encoding of each image topic, and the topics that the user named as left, right, rgb or depth."""
    named = {role: name if name in encodings else "/" + name.lstrip("/") for role, name in given.items() if name}
    listed = "Its image topics are " + ", ".join(sorted(encodings)) if encodings else "It has no image topics"
    if missing := [name for name in named.values() if name not in encodings]:
        raise InputError(f"it has no image topic {missing[0]}. {listed}")
    if (first := named.get("rgb", named.get("left"))) and (second := named.get("depth", named.get("right"))):
        return Streams(first, second, "depth" not in named)

    depths = [
        topic
        for topic, encoding in encodings.items()
        if encoding.startswith(("16UC1", "32FC1")) or ("depth" in topic and encoding.startswith("mono16"))
    ]
    pictures = [topic for topic in encodings if topic not in depths]
    choices = [
        Streams(topic, topic.replace(*side), True)
        for topic in pictures
        for side in SIDES
        if side[0] in topic and topic.replace(*side) in pictures
    ]
    rights = {choice.partner for choice in choices}
    aligned = [topic for topic in depths if "aligned" in topic or "registered" in topic]
    depths = [named["depth"]] if "depth" in named else aligned or depths
    choices += [Streams(topic, depth, False) for topic in pictures if topic not in rights for depth in depths]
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
