"""What the benchmarks share: where things are, running terracut, and printing tables."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Iterable, Sequence
from pathlib import Path
from statistics import median
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / "build"
SHARED = Path(os.environ.get("TERRACUT_SHARED", ROOT.parent / "shared"))
DATA = SHARED / "data"

Command = Sequence[str | Path]


def require_data() -> None:
    if not DATA.is_dir():
        print(f"Skipped: there is no benchmark data in {DATA}. TERRACUT_SHARED names another folder.")
        sys.exit(0)


def output_of(command: Command) -> str:
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        sys.exit(f"{' '.join(map(str, command))} failed:\n{done.stderr}")
    return done.stdout


def terracut(*arguments: str | Path) -> Any:
    return json.loads(output_of([BUILD / "terracut", *arguments, "--json", "--quiet"]))


def score(kind: str, truth: Path, result: Path) -> Any:
    """Scores by the reference scorer, which shares no code with terracut."""
    return json.loads(output_of([sys.executable, SHARED / "score.py", kind, truth, result]))


def race(commands: Sequence[Command], repeats: int) -> list[float]:
    """Median seconds from start to exit, with the commands taking turns."""
    seconds: list[list[float]] = [[] for _ in commands]
    for _ in range(repeats):
        for command, times in zip(commands, seconds, strict=True):
            start = time.perf_counter()
            output_of(command)
            times.append(time.perf_counter() - start)
    return [median(times) for times in seconds]


def link(target: Path, name: Path) -> None:
    name.parent.mkdir(parents=True, exist_ok=True)
    name.symlink_to(target.resolve())


def print_row(cells: Iterable[object]) -> None:
    print(
        "| " + " | ".join(f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in cells) + " |", flush=True
    )


def print_header(*names: str) -> None:
    print()
    print_row(names)
    print("|" + "---|" * len(names))
