"""Rigid transforms from ROS messages, and the tree that a bag's TF messages make."""

from __future__ import annotations

import bisect
from typing import Any

import numpy as np
from numpy.typing import NDArray

Matrix = NDArray[np.float64]
# Between samples further apart than this, the robot may have gone anywhere.
LONGEST_GAP_NS = 500_000_000
# A sample this near to a time stands for it.
SAME_MOMENT_NS = 20_000_000


def numbers_of(position: Any, rotation: Any) -> Matrix:
    return np.array([position.x, position.y, position.z, rotation.x, rotation.y, rotation.z, rotation.w], float)


def matrix_of(numbers: Matrix) -> Matrix:
    """From x, y and z, and a quaternion's x, y, z and w."""
    x, y, z, w = numbers[3:] / max(float(np.linalg.norm(numbers[3:])), 1e-9)
    cross = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])
    matrix = np.eye(4)
    matrix[:3, :3] += 2 * w * cross + 2 * cross @ cross
    matrix[:3, 3] = numbers[:3]
    return matrix


class Track:
    """One frame's place in its parent over time."""

    def __init__(self, parent: str, fixed: bool = False) -> None:
        self.parent, self.fixed = parent, fixed
        self.times: list[int] = []
        self.places: list[Matrix] = []

    def add(self, time_ns: int, numbers: Matrix) -> None:
        at = bisect.bisect(self.times, time_ns)
        self.times.insert(at, time_ns)
        self.places.insert(at, numbers)

    def keep_last(self, count: int) -> None:
        del self.times[:-count], self.places[:-count]

    def at(self, time_ns: int) -> Matrix | None:
        if self.fixed:
            return matrix_of(self.places[-1])
        after = bisect.bisect_right(self.times, time_ns)
        if 0 < after < len(self.times) and (gap := self.times[after] - self.times[after - 1]) <= LONGEST_GAP_NS:
            first, second = self.places[after - 1], self.places[after].copy()
            second[3:] *= 1 if first[3:] @ second[3:] >= 0 else -1
            return matrix_of(first + (second - first) * (time_ns - self.times[after - 1]) / gap)
        near = bisect.bisect_left(self.times, time_ns - SAME_MOMENT_NS)
        found = near < len(self.times) and self.times[near] <= time_ns + SAME_MOMENT_NS
        return matrix_of(self.places[near]) if found else None


class TransformTree:
    def __init__(self) -> None:
        self.tracks: dict[str, Track] = {}

    def add(self, parent: str, child: str, time_ns: int, numbers: Matrix, fixed: bool = False) -> None:
        track = self.tracks.setdefault(child.lstrip("/"), Track(parent.lstrip("/"), fixed))
        if track.parent == parent.lstrip("/"):
            track.add(time_ns, numbers)

    def ancestry(self, frame: str) -> list[str]:
        """The frame, its parent and so on."""
        frames = [frame.lstrip("/")]
        while frames[-1] in self.tracks and self.tracks[frames[-1]].parent not in frames:
            frames.append(self.tracks[frames[-1]].parent)
        return frames

    def lookup(self, target: str, source: str, time_ns: int) -> Matrix | None:
        """The transform that takes points in `source` to `target`, if it is known at that time."""
        lines = self.ancestry(target), self.ancestry(source)
        shared = next((frame for frame in lines[0] if frame in lines[1]), None)
        if shared is None:
            return None
        ends = [np.eye(4), np.eye(4)]
        for side, line in enumerate(lines):
            for frame in line[: line.index(shared)]:
                if (step := self.tracks[frame].at(time_ns)) is None:
                    return None
                ends[side] = step @ ends[side]
        return np.asarray(np.linalg.inv(ends[0]) @ ends[1], np.float64)

    def fixed_between(self, target: str, source: str) -> Matrix | None:
        """The same for two sensors on one rig, whose transforms may be published over and over."""
        moving = [
            track
            for frame in (*self.ancestry(source), *self.ancestry(target))
            if (track := self.tracks.get(frame)) and not track.fixed
        ]
        return self.lookup(target, source, moving[0].times[len(moving[0].times) // 2] if moving else 0)
