"""The ground of a cloud, with no labels."""

from __future__ import annotations

import os
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from terracut import _core
from terracut.clouds import Cloud, Points, as_cloud, parts_of

GROUND, LOW_NOISE, HIGH_NOISE = 2, 7, 18


@dataclass
class Rasters:
    """In metres, with north up and NaN for no data."""

    dtm: NDArray[np.float32]
    dsm: NDArray[np.float32]
    west: float
    north: float
    resolution: float


@dataclass
class Ground:
    labels: NDArray[np.uint8]
    """2 for ground, 7 and 18 for low and high noise, 1 for the rest, and 0 for a point that is left out."""
    heights: NDArray[np.float32] | None
    """Above the ground, in metres."""
    rasters: Rasters | None

    @property
    def mask(self) -> NDArray[np.bool_]:
        """True for ground."""
        return np.equal(self.labels, GROUND)


def find_ground(
    points: Points,
    *,
    heights: bool = False,
    rasters: bool = False,
    kind: str = "auto",
    resolution: float | None = None,
    units: str | None = None,
    threads: int = 0,
) -> Ground:
    """Points are a Cloud, a file's path, or an array that starts with x, y and z.

    `heights` and `rasters` say what else to make. The other keywords are the options of `terracut ground`.
    """
    cloud = as_cloud(points, units)
    left_out = cloud.left_out
    if isinstance(points, str | os.PathLike) and left_out is not None and cloud.labels is not None:
        # As in the command, a file's old classes have no say.
        left_out = np.asarray(left_out) & ~np.isin(np.asarray(cloud.labels), (LOW_NOISE, 12, HIGH_NOISE))
    keywords = {"kind": kind, "resolution": resolution, "units": units, "threads": threads}
    labels, above, grids = _core.find_ground(
        parts_of(Cloud(cloud.positions, left_out=left_out)), heights, rasters, keywords
    )
    return Ground(labels, above if heights else None, Rasters(*grids) if grids else None)
