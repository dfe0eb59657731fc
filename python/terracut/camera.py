"""Ground from a stereo or depth camera."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from terracut import _core
from terracut._core import Segmentation
from terracut.arrays import packed
from terracut.errors import InputError
from terracut.options import PathLike, as_arguments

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


class Segmenter:
    """Labels the frames of one camera, and learns from their range as it goes.

    The keywords are the options of `terracut run`, and None takes the command's default. Images are RGB, RGBA or grey,
    or with `bgr` in OpenCV's order. `body_mask` is a PNG or an array.
    """

    def __init__(
        self,
        *,
        preset: str | None = None,
        seed: int | None = None,
        model: PathLike | None = None,
        freeze: bool = False,
        calib: PathLike | Sequence[PathLike] | None = None,
        intrinsics: Sequence[float] | None = None,
        baseline: float | None = None,
        rectified: bool = False,
        max_range: float | None = None,
        depth_scale: float | None = None,
        step: float | None = None,
        slope: float | None = None,
        clearance: float | None = None,
        camera_height: float | None = None,
        camera_pitch: float | None = None,
        body_mask: PathLike | NDArray[Any] | None = None,
        map_resolution: float | None = None,
        map_confidence: float | None = None,
        slack_penalty: float | None = None,
        threads: int | None = None,
        bgr: bool = False,
    ) -> None:
        options = {name: value for name, value in locals().items() if name not in ("self", "bgr")}
        body = (
            np.ascontiguousarray(options.pop("body_mask") != 0, np.uint8) if isinstance(body_mask, np.ndarray) else None
        )
        self._native = _core.Segmenter(as_arguments(options), body, None)
        # A pickle holds the model itself.
        self._arguments, self._body = as_arguments({**options, "model": None, "freeze": False}), body
        self._encoding = "bgr8" if bgr else "rgb8"

    def process(
        self,
        left: ArrayLike,
        right: ArrayLike | None = None,
        *,
        depth: ArrayLike | None = None,
        disparity: ArrayLike | None = None,
        features: ArrayLike | None = None,
    ) -> Segmentation:
        """Labels a frame, and learns from it. With no range, it goes by appearance alone.

        `depth` is integer millimetres or float metres. `disparity` is integer 256ths of a pixel or float pixels.
        `features` are your own, as (rows, columns, channels) at any resolution. Give them with every frame, or none.
        """
        return self._native.process(
            (picture(left), self._encoding),
            None if right is None else (picture(right), self._encoding),
            measurements(depth, "depth"),
            measurements(disparity, "disparity"),
            user_features(features),
        )

    def predict(self, image: ArrayLike, *, features: ArrayLike | None = None) -> Segmentation:
        """Labels an image by appearance alone, as `terracut classify` does, and changes nothing."""
        return self._native.classify((picture(image), self._encoding), user_features(features))

    @property
    def learning(self) -> bool:
        return self._native.learning

    @learning.setter
    def learning(self, value: bool) -> None:
        self._native.learning = value

    def save(self, path: PathLike) -> None:
        self._native.save(path)

    @classmethod
    def load(cls, path: PathLike, **options: Any) -> Segmenter:
        """A model file holds what was learned, and none of the options."""
        return cls(model=path, **options)

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_native": (self._native.to_bytes(), self.learning)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        model, learning = state["_native"]
        self._native = _core.Segmenter(self._arguments, self._body, model)
        self.learning = learning
