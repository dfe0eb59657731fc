"""Each command as a function. Keywords are its options, such as max_range=15 or write=["mask", "map"].

Each returns what --json would print. Bad frames and files are under "failures", and are warned of too.
`progress` is called with a unit, how many are done, and how many there are.
"""

from __future__ import annotations

import json
import warnings
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any

from terracut import _core
from terracut.options import PathLike, shows_options_of

if TYPE_CHECKING:
    from terracut.bags import BagReader, BagWriter
    from terracut.viewer import Viewer

Paths = PathLike | Iterable[PathLike]
OnProgress = Callable[[str, int, int], None] | None


class Extensions:
    """What the library calls back for. Their modules are slow to import, and most commands need none."""

    def __init__(self) -> None:
        self.reader: BagReader | None = None

    def open_bag(self, path: PathLike, topics: dict[str, str], tolerance_s: float, poses: str) -> BagReader:
        from terracut.bags import BagReader

        self.reader = BagReader(path, topics, tolerance_s, poses)
        return self.reader

    def open_bag_writer(self, path: PathLike) -> BagWriter:
        from terracut.bags import BagWriter

        return BagWriter(path, self.reader)

    def open_viewer(self) -> Viewer:
        from terracut.viewer import Viewer

        return Viewer()

    def dispatch(
        self,
        scheduler: str,
        tasks: Sequence[bytes],
        done: Callable[[int, bytes], None],
        stop_wanted: Callable[[], bool],
    ) -> None:
        from terracut.cluster import dispatch

        dispatch(scheduler, tasks, done, stop_wanted)


def warn(text: str) -> None:
    warnings.warn(text, stacklevel=3)


def call(command: str, progress: OnProgress, keywords: dict[str, Any]) -> dict[str, Any]:
    for flag in ("quiet", "json"):
        keywords.pop(flag, None)  # A call is always both.
    result: dict[str, Any] = json.loads(_core.call(command, keywords, Extensions(), warn, progress))
    return result


def address_of(scheduler: Any) -> Any:
    return getattr(getattr(scheduler, "scheduler", None), "address", getattr(scheduler, "scheduler_address", scheduler))


@shows_options_of("demo")
def demo(out: PathLike | None = None, *, progress: OnProgress = None, **options: Any) -> dict[str, Any]:
    """Runs everything on made-up scenes."""
    return call("demo", progress, {"out": out, **options})


@shows_options_of("run")
def run(recording: PathLike, out: PathLike, *, progress: OnProgress = None, **options: Any) -> dict[str, Any]:
    """Labels a folder, video or bag, learning from its depth on the way."""
    return call("run", progress, {"recording": recording, "out": out, **options})


@shows_options_of("ground")
def ground(
    inputs: Paths, out: PathLike, *, scheduler: Any = None, progress: OnProgress = None, **options: Any
) -> dict[str, Any]:
    """Finds the ground in clouds, and makes terrain models. `scheduler` is as for classify."""
    return call("ground", progress, {"inputs": inputs, "out": out, "scheduler": address_of(scheduler), **options})


@shows_options_of("train")
def train(inputs: Paths, out: PathLike, *, progress: OnProgress = None, **options: Any) -> dict[str, Any]:
    """Learns a model from clouds, images or recordings."""
    return call("train", progress, {"inputs": inputs, "out": out, **options})


@shows_options_of("classify")
def classify(
    inputs: Paths,
    model: PathLike | None = None,
    out: PathLike | None = None,
    *,
    scheduler: Any = None,
    progress: OnProgress = None,
    **options: Any,
) -> dict[str, Any]:
    """Labels clouds or images, with the built-in classes if there is no model.

    `out` is required. `scheduler` is a Dask cluster, its client, or its address.
    """
    address = address_of(scheduler)
    return call("classify", progress, {"inputs": inputs, "model": model, "out": out, "scheduler": address, **options})


@shows_options_of("eval")
def evaluate(
    truth: PathLike | None, result: PathLike, *, progress: OnProgress = None, **options: Any
) -> dict[str, Any]:
    """Scores a result against the truth, which may be None if there are check_points."""
    return call("eval", progress, {"truth": truth, "result": result, **options})


@shows_options_of("info")
def info(path: Paths, **options: Any) -> dict[str, Any]:
    """Describes a model, cloud, image, calibration or recording."""
    return call("info", None, {"path": path, **options})
