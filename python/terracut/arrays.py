"""Brings arrays to the types that the library takes, and copies none that has such a type already."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from terracut.errors import ArgumentError

Picture = tuple[NDArray[Any], str]
"""Pixels, and their encoding as ROS names it."""


class RawFrame(NamedTuple):
    """A frame as the library takes it. Its arrays are contiguous."""

    left: Picture
    right: Picture | None = None
    depth: NDArray[Any] | None = None
    disparity: NDArray[Any] | None = None
    lidar: NDArray[np.float32] | None = None
    features: NDArray[np.float32] | None = None
    time: float | None = None
    pose: NDArray[np.float64] | None = None


def numbers(values: ArrayLike, name: str, *kinds: type) -> NDArray[Any]:
    """Any type but `kinds` becomes the first of them."""
    array = np.asarray(values)
    if array.dtype.kind not in "buif":
        raise ArgumentError(f"{name} must be numbers, not {array.dtype}")
    usable = array.dtype in kinds and array.flags.aligned and not any(step % array.itemsize for step in array.strides)
    return array if usable else array.astype(kinds[0])


def packed(values: ArrayLike, name: str, *kinds: type) -> NDArray[Any]:
    return np.ascontiguousarray(numbers(values, name, *kinds))


def whole(values: ArrayLike, name: str) -> NDArray[np.int32]:
    """NaN becomes -1."""
    array = np.nan_to_num(numbers(values, name, np.float64, np.int32), nan=-1)
    if array.dtype != np.int32 and (np.any(array != np.floor(array)) or np.any(abs(array) >= 2**31)):
        raise ArgumentError(f"{name} must be whole numbers of 32 bits")
    return np.ascontiguousarray(array, np.int32)


def rows(values: NDArray[Any], name: str, width: int) -> NDArray[Any]:
    if values.size > 0 and values.shape[1:] != (width,):
        raise ArgumentError(f"{name} must have the shape (n, {width}), not {values.shape}")
    return values.reshape(-1, width)


def broadcast(values: NDArray[Any], name: str, shape: tuple[int, ...]) -> NDArray[Any]:
    try:
        return np.broadcast_to(values, shape)
    except ValueError:
        raise ArgumentError(f"{name} must have the shape {shape}, not {values.shape}") from None
