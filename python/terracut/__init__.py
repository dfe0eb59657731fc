"""Tells ground from everything else, in camera images and in 3D scans."""

from importlib import import_module
from typing import TYPE_CHECKING

from terracut._core import __version__
from terracut.commands import classify, demo, evaluate, ground, info, run, train
from terracut.errors import ArgumentError, Error, InputError, MissingLibraryError, OutputError
from terracut.proj import use_pyproj

if TYPE_CHECKING:
    from terracut.camera import Segmentation, Segmenter
    from terracut.cloud_writer import write_cloud
    from terracut.clouds import Classifier, Cloud, read_cloud
    from terracut.network import MarkovNetwork, Scene, best_labels, grid_cut, grid_edges, minimum_cut
    from terracut.terrain import Ground, find_ground

use_pyproj()

__all__ = [
    "ArgumentError",
    "Classifier",
    "Cloud",
    "Error",
    "Ground",
    "InputError",
    "MarkovNetwork",
    "MissingLibraryError",
    "OutputError",
    "Scene",
    "Segmentation",
    "Segmenter",
    "__version__",
    "best_labels",
    "classify",
    "demo",
    "evaluate",
    "find_ground",
    "grid_cut",
    "grid_edges",
    "ground",
    "info",
    "minimum_cut",
    "read_cloud",
    "run",
    "train",
    "write_cloud",
]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        """What needs NumPy is imported on first use, since the command would take several times as long to start."""
        for module in ("clouds", "terrain", "cloud_writer", "camera", "network") if name in __all__ else ():
            if value := getattr(import_module(f"terracut.{module}"), name, None):
                return globals().setdefault(name, value)
        raise AttributeError(f"module 'terracut' has no attribute '{name}'")

    def __dir__() -> list[str]:
        return __all__
