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
from terracut.options import PathLike, as_arguments, as_paths

if TYPE_CHECKING:
    from terracut.bags import BagReader, BagWriter

Paths = PathLike | Iterable[PathLike]
OnProgress = Callable[[str, int, int], None] | None


class Extensions:
    """What the library calls back for. Their modules are slow to import, and most commands need none."""

    def __init__(self) -> None:
        self.reader: BagReader | None = None

    def open_bag(self, path: PathLike, topics: dict[str, str], tolerance_s: float) -> BagReader:
        from terracut.bags import BagReader

        self.reader = BagReader(path, topics, tolerance_s)
        return self.reader

    def open_bag_writer(self, path: PathLike) -> BagWriter:
        from terracut.bags import BagWriter

        return BagWriter(path, self.reader)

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


def call(command: str, paths: Paths, progress: OnProgress, options: dict[str, Any]) -> dict[str, Any]:
    plain = [b"./" + path if path.startswith(b"-") else path for path in as_paths(paths)]
    result: dict[str, Any] = json.loads(
        _core.call([command.encode(), *plain, *as_arguments(options)], Extensions(), warn, progress)
    )
    return result


def demo(out: PathLike | None = None, *, progress: OnProgress = None, **options: Any) -> dict[str, Any]:
    """Runs everything on made-up scenes."""
    return call("demo", (), progress, {"out": out, **options})


def run(recording: PathLike, out: PathLike, *, progress: OnProgress = None, **options: Any) -> dict[str, Any]:
    """Labels a folder, video or bag, learning from its depth on the way."""
    return call("run", recording, progress, {"out": out, **options})


def train(inputs: Paths, out: PathLike, *, progress: OnProgress = None, **options: Any) -> dict[str, Any]:
    """Learns a model from clouds, images or recordings."""
    return call("train", inputs, progress, {"out": out, **options})


def classify(
    inputs: Paths, model: PathLike, out: PathLike, *, scheduler: Any = None, progress: OnProgress = None, **options: Any
) -> dict[str, Any]:
    """Labels clouds or images. `scheduler` is a Dask cluster, its client, or its address."""
    address = getattr(
        getattr(scheduler, "scheduler", None), "address", getattr(scheduler, "scheduler_address", scheduler)
    )
    return call("classify", inputs, progress, {"model": model, "out": out, "scheduler": address, **options})


def evaluate(truth: PathLike, result: PathLike, *, progress: OnProgress = None, **options: Any) -> dict[str, Any]:
    """Scores a result against the truth."""
    return call("eval", (), progress, {"truth": truth, "result": result, **options})


def info(path: Paths, **options: Any) -> dict[str, Any]:
    """Describes a model, cloud, image, calibration or recording."""
    return call("info", path, None, options)
