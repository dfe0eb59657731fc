"""Spreads the files of `classify` over a Dask cluster whose workers see the same files."""

from collections.abc import Callable, Sequence
from queue import Empty, SimpleQueue
from typing import Any

from distributed import Client

from terracut import _core
from terracut.errors import Error

RETRIES = 3


def classify_task(task: bytes) -> bytes:
    return _core.classify_task(task)


def dispatch(
    scheduler: str, tasks: Sequence[bytes], done: Callable[[int, bytes], None], stop_wanted: Callable[[], bool]
) -> None:
    try:
        client = Client(scheduler, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise Error(f"no Dask scheduler answers at {scheduler}: {error}") from None
    with client:
        finished: SimpleQueue[Any] = SimpleQueue()
        waiting = {
            future: index for index, future in enumerate(client.map(classify_task, tasks, retries=RETRIES, pure=False))
        }
        for future in waiting:
            future.add_done_callback(finished.put)
        while waiting and not stop_wanted():
            try:
                future = finished.get(timeout=0.1)
            except Empty:
                continue
            try:
                outcome = future.result()
            except Exception as error:
                outcome = _core.failed_outcome(f"the cluster could not do it: {type(error).__name__}: {error}")
            done(waiting.pop(future), outcome)
