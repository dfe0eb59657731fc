"""Ground from a stereo or depth camera."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from terracut import _core
from terracut._core import Segmentation
from terracut.arrays import RawFrame, packed
from terracut.commands import warn
from terracut.errors import InputError
from terracut.options import PathLike

__all__ = ["Segmentation", "Segmenter"]


def picture(image: ArrayLike) -> NDArray[Any]:
    array = np.asarray(image)
    if array.dtype.kind != "u" or array.itemsize > 2:
        raise InputError(f"an image must be uint8 or uint16, not {array.dtype}")
    return packed(array, "an image", np.uint16, np.uint8)


def measurements(values: ArrayLike | None, name: str) -> NDArray[Any] | None:
    if values is None:
        return None
    array = np.asarray(values)
    if array.dtype.kind in "iu" and array.dtype not in (np.uint8, np.uint16):
        array = array.clip(0, min(65535, np.iinfo(array.dtype).max)).astype(np.uint16)
    return packed(array, name, np.float32, np.uint16, np.uint8)


def user_features(features: ArrayLike | None) -> NDArray[Any] | None:
    return None if features is None else packed(features, "features", np.float32)


def sweep(points: ArrayLike | None) -> NDArray[np.float32] | None:
    if points is None:
        return None
    array = np.asarray(points)
    if array.ndim != 2 or array.shape[1] < 3:
        raise InputError(f"lidar must have the shape (points, 3), not {array.shape}")
    return packed(array[:, :3], "lidar", np.float32)


class Segmenter:
    """Labels the frames of one camera, and learns from their range as it goes.

    The keywords are the options of `terracut run`. Images are RGB, RGBA or grey,
    or with `bgr` in OpenCV's order. `body_mask` is a PNG or an array.
    """

    def __init__(
        self,
        *,
        preset: str | None = None,
        seed: int = 0,
        model: PathLike | None = None,
        freeze: bool = False,
        calib: PathLike | Sequence[PathLike] | None = None,
        intrinsics: Sequence[float] | None = None,
        baseline: float | None = None,
        rectified: bool = False,
        aligned: bool = False,
        lidar_pose: Sequence[float] | None = None,
        max_range: float | None = None,
        depth_scale: float | None = None,
        step: float = 0.03,
        slope: float = 20.0,
        clearance: float = 1.5,
        camera_height: float | None = None,
        camera_pitch: float | None = None,
        upside_down: bool = False,
        body_mask: PathLike | NDArray[Any] | None = None,
        map_resolution: float | None = None,
        map_confidence: float = 0.7,
        slack_penalty: float | None = None,
        threads: int = 0,
        config: PathLike | None = None,
        bgr: bool = False,
    ) -> None:
        options = {name: value for name, value in locals().items() if name not in ("self", "bgr")}
        body = (
            np.ascontiguousarray(options.pop("body_mask") != 0, np.uint8) if isinstance(body_mask, np.ndarray) else None
        )
        self._native = _core.Segmenter(options, body, None)
        self._threads = threads
        self._encoding = "bgr8" if bgr else "rgb8"

    def process(
        self,
        left: ArrayLike,
        right: ArrayLike | None = None,
        *,
        depth: ArrayLike | None = None,
        disparity: ArrayLike | None = None,
        lidar: ArrayLike | None = None,
        features: ArrayLike | None = None,
        pose: ArrayLike | None = None,
        time: float | None = None,
    ) -> Segmentation:
        """Labels a frame, and learns from it. With no range, it goes by appearance alone.

        `depth` is integer millimetres or float metres. `disparity` is integer 256ths of a pixel or float pixels.
        `lidar` is a sweep's x, y and z in metres, as (points, 3), in the lidar's own frame.
        `pose` is the left camera's (x right, y down, z ahead) in a world with z up: a 4x4 matrix, or x, y, z and a
        quaternion's x, y, z and w. With poses, maps remember. `time` is in seconds.
        `features` are your own, as (rows, columns, channels) at any resolution. Give them with every frame, or none.
        """
        frame = RawFrame(
            (picture(left), self._encoding),
            None if right is None else (picture(right), self._encoding),
            measurements(depth, "depth"),
            measurements(disparity, "disparity"),
            sweep(lidar),
            user_features(features),
            time,
            None if pose is None else packed(pose, "pose", np.float64),
        )
        result = self._native.process(frame)
        self._pass_on_warnings()
        if result.pose_complaint:
            warn(result.pose_complaint)
        return result

    def predict(self, image: ArrayLike, *, features: ArrayLike | None = None) -> Segmentation:
        """Labels an image by appearance alone, as `terracut classify` does, and changes nothing."""
        return self._native.classify(RawFrame((picture(image), self._encoding), features=user_features(features)))

    @property
    def learning(self) -> bool:
        return self._native.learning

    @learning.setter
    def learning(self, value: bool) -> None:
        self._native.learning = value

    def save(self, path: PathLike) -> None:
        self._native.save(path)
        self._pass_on_warnings()

    @classmethod
    def load(cls, path: PathLike, **options: Any) -> Segmenter:
        """A model file holds what was learned, and none of the options."""
        return cls(model=path, **options)

    def _pass_on_warnings(self) -> None:
        for text in self._native.take_warnings():
            warn(text)

    def __getstate__(self) -> dict[str, Any]:
        """A pickle holds the contents of the model, the calibration and the body mask, and not their paths."""
        keywords = {**self._native.keywords(), "freeze": not self.learning, "threads": self._threads}
        return {**vars(self), "_native": (keywords, self._native.body(), self._native.contents())}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._native = _core.Segmenter(*state["_native"])
