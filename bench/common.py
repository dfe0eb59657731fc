"""What the benchmarks share: where things are, running terracut, and printing tables."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / "build"
SHARED = Path(os.environ.get("TERRACUT_SHARED", ROOT.parent / "shared"))
DATA = SHARED / "data"

PROGRAM = BUILD / "terracut"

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
    return json.loads(output_of([PROGRAM, *arguments, "--json", "--quiet"]))


def score(kind: str, truth: Path, result: Path) -> Any:
    """Scores by the reference scorer, which shares no code with terracut."""
    return json.loads(output_of([sys.executable, SHARED / "score.py", kind, truth, result]))


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def cost_of(command: Command) -> Cost:
    """From start to exit. GNU time gives the peak memory, since a child of Python starts with Python's."""
    with tempfile.NamedTemporaryFile("r") as report:
        start = time.perf_counter()
        output_of(["/usr/bin/time", "-f", "%M", "-o", report.name, *command])
        return Cost(time.perf_counter() - start, int(report.read()) * 1024 / 1e6)


def race(commands: Sequence[Command], repeats: int, scratch: Path) -> list[Cost]:
    """Medians, with the commands taking turns. Each finds `scratch` empty, so that none can resume."""
    costs: list[list[Cost]] = [[] for _ in commands]
    for _ in range(repeats):
        for command, own in zip(commands, costs, strict=True):
            shutil.rmtree(scratch, ignore_errors=True)
            own.append(cost_of(command))
    return [Cost(*map(median, zip(*own, strict=True))) for own in costs]


def rows_from(program: str, *arguments: str | Path) -> list[list[str]]:
    return [line.split("\t") for line in output_of([BUILD / "bench" / program, *arguments]).splitlines()]


def numbers_from(program: str, *arguments: str | Path) -> list[float]:
    return [float(value) for value in rows_from(program, *arguments)[0]]


def run_sections(*sections: Callable[[Path], None]) -> None:
    """Those that the arguments name, or all. Each gets an empty folder."""
    require_data()
    by_name = {section.__name__: section for section in sections}
    if unknown := set(sys.argv[1:]) - set(by_name):
        sys.exit(f"there is no section {', '.join(unknown)}: choose from {', '.join(by_name)}")
    for name in sys.argv[1:] or by_name:
        with tempfile.TemporaryDirectory() as folder:
            by_name[name](Path(folder))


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
