#!/usr/bin/env python3
"""terracut beside each peer, taking turns. Arguments name sections. A whole run also draws docs/speed.svg."""

import math
import os
import sys
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median

import maxflow
import numpy as np
import terracut
from common import (
    BUILD,
    DATA,
    PROGRAM,
    ROOT,
    Command,
    numbers_from,
    print_header,
    print_row,
    race,
    rows_from,
    run_sections,
)
from common import terracut as command
from inputs import DRIVE, replayed, resized_drive
from matplotlib.figure import Figure
from PIL import Image
from scans import SETS, erase_labels, scores

HEADLINES: dict[str, float] = {}


def cuts(work: Path) -> None:
    print_header("grid cut", "graphs", "ours, ms", "BK, ms", "ratio, geometric mean", "lowest")
    rows = {name: list(map(float, values)) for name, *values in rows_from("grid_cuts", DATA, work)}
    for name, (count, ours, theirs, ratio, lowest) in rows.items():
        print_row([name, int(count), ours, theirs, f"{ratio:.1f}", f"{lowest:.1f}"])
    counts, _, _, ratios, lowests = np.array([row for name, row in rows.items() if not name.startswith("hard")]).T
    mean = math.exp(np.average(np.log(ratios), weights=counts))
    print_row(["all but the hard ones", int(sum(counts)), "", "", f"{mean:.1f}", f"{min(lowests):.1f}"])
    HEADLINES["grid cut, beside BK"] = mean


def expansion(work: Path) -> None:
    print_header("K-class inference", "ours, ms", "expansion on BK, ms", "ratio", "our energy above its lowest")
    for name in SETS[:3]:
        command("train", DATA / name / "train", "--out", work / name)
        ours, theirs, energy, lowest = numbers_from("expansion", work / name, *(DATA / name / "test").iterdir())
        print_row([name, round(ours), round(theirs), f"{theirs / ours:.1f}", f"{energy / lowest - 1:.3%}"])
        HEADLINES[f"inference on {name}, beside BK"] = theirs / ours


def frames(work: Path) -> None:
    count = 100
    recording = replayed(DRIVE, work / "long", count)
    print_header("frames a second", "threads", "terracut", "SGBM, full size", "ratio", "SGBM, half size", "ratio")
    for threads in ("1", "2"):
        kinds = ("mask,map", "mask,overlay")
        run: Command = [PROGRAM, "run", recording, "--out", work / "out", "--threads", threads]
        commands: list[Command] = [[*run, "--write", each] for each in kinds]
        commands += [[BUILD / "bench" / "sgbm_peer", recording, threads, shrink] for shrink in ("1", "2")]
        *ours, full, half = (count / cost.seconds for cost in race(commands, 3, work / "out"))
        for each, rate in zip(kinds, ours, strict=True):
            figures = (f"{rate:.1f}", f"{full:.1f}", f"{rate / full:.2f}", f"{half:.1f}", f"{rate / half:.2f}")
            print_row([f"run --write {each}", threads, *figures])
    HEADLINES["run, beside SGBM alone"] = ours[0] / full


def scans(work: Path) -> None:
    """CGAL takes so long that each is run once, on two threads."""
    print_header("whole command", "ours, s", "CGAL, s", "ratio", "ours, MB", "CGAL, MB", "CGAL's accuracy / mean IoU")
    cgal, model, forest, out = BUILD / "bench" / "cgal_peer", work / "model", work / "forest", work / "out"
    for name in SETS[:3]:
        labelled, erased = DATA / name / "train", work / name
        erase_labels(DATA / name / "test", erased)
        races: dict[str, tuple[Command, Command]] = {
            "train": (["train", labelled, "--out", model], [cgal, "train", labelled, forest]),
            "classify": (["classify", erased, "--model", model, "--out", out], [cgal, "classify", erased, forest, out]),
        }
        for job, (arguments, peer) in races.items():
            os.environ["THREADS"] = "2"
            mine, theirs = race([[PROGRAM, *arguments, "--threads", "2"], peer], 1, out)
            ratio = HEADLINES[f"{job} {name}, beside CGAL"] = theirs.seconds / mine.seconds
            times = (f"{mine.seconds:.2f}", f"{theirs.seconds:.1f}", f"{ratio:.1f}")
            quality = scores(name, out) if job == "classify" else ""
            print_row([f"{job} {name}", *times, round(mine.megabytes), round(theirs.megabytes), quality])


def milliseconds(work: Callable[..., object], *arguments: object) -> float:
    start = time.perf_counter()
    work(*arguments)
    return 1000 * (time.perf_counter() - start)


def by_pymaxflow(source: np.ndarray, sink: np.ndarray, right: np.ndarray, down: np.ndarray) -> np.ndarray:
    graph = maxflow.Graph[float](source.size, 2 * source.size)
    nodes = graph.add_grid_nodes(source.shape)
    for weights, structure in ((right, [[0, 0, 0], [0, 0, 1], [0, 0, 0]]), (down, [[0, 0, 0], [0, 0, 0], [0, 1, 0]])):
        graph.add_grid_edges(nodes, weights, np.array(structure), symmetric=True)
    graph.add_grid_tedges(nodes, source, sink)
    graph.maxflow()
    return ~np.asarray(graph.get_grid_segments(nodes))


def numpy_cuts(_work: Path) -> None:
    """Bright against dark in photographs, with edges that follow contrast."""
    print_header("grid cut from NumPy", "ours, ms", "PyMaxflow, ms", "ratio")
    for size in ((160, 120), (640, 480), (1920, 1080)):
        ours, theirs = [], []
        for file in sorted((DATA / "trails" / "test" / "images").iterdir())[::8]:
            grey = np.asarray(Image.open(file).convert("L").resize(size)) / 255
            right, down = (0.5 * np.exp(-100 * (grey - np.roll(grey, -1, axis)) ** 2) for axis in (1, 0))
            problem = (grey, 1 - grey, right, down)
            if np.mean(terracut.grid_cut(*problem) != by_pymaxflow(*problem)) > 1e-3:
                sys.exit("the two cuts differ")
            ours.append(milliseconds(terracut.grid_cut, *problem))
            theirs.append(milliseconds(by_pymaxflow, *problem))
        ratio = math.exp(np.mean(np.log(np.divide(theirs, ours))))
        if size == (640, 480):
            HEADLINES["grid cut from NumPy, beside PyMaxflow"] = ratio
        print_row([f"{size[0]}x{size[1]}", f"{median(ours):.2f}", f"{median(theirs):.2f}", f"{ratio:.1f}"])


def python(work: Path) -> None:
    recording = replayed(resized_drive(work / "small", 640, 480), work / "long", 60)
    sides = [
        [np.asarray(Image.open(file)) for file in sorted((recording / side).iterdir())] for side in ("left", "right")
    ]

    def one_frame() -> float:
        segmenter = terracut.Segmenter(calib=recording / "calib.txt", threads=1)
        return median(
            milliseconds(lambda pair: segmenter.process(*pair).map(), pair) for pair in zip(*sides, strict=True)
        )

    print_header("ms on one thread", "Python", "C++", "extra")
    turns = [(one_frame(), numbers_from("calls", "frames", recording)[0]) for _ in range(5)]
    wrapped, plain = map(median, zip(*turns, strict=True))
    print_row(["a 640x480 stereo frame", f"{wrapped:.1f}", f"{plain:.1f}", f"{wrapped / plain - 1:.1%}"])


def draw_headlines() -> None:
    figure = Figure((7, 0.3 * len(HEADLINES) + 0.8), layout="constrained")
    axes = figure.subplots()
    axes.bar_label(axes.barh(list(HEADLINES), list(HEADLINES.values()), color="#4a8f5c"), fmt="%.1f", padding=3)
    axes.axvline(1, color="black", linewidth=0.8)
    axes.set(xscale="log", xlim=(0.5, 100), xlabel="times as fast as the peer")
    axes.set_xticks([1, 2, 5, 10, 20, 50], ["1", "2", "5", "10", "20", "50"])
    axes.spines[["top", "right"]].set_visible(False)
    axes.invert_yaxis()
    figure.savefig(ROOT / "docs" / "speed.svg", metadata={"Creator": None, "Date": None, "Format": None, "Type": None})


if __name__ == "__main__":
    run_sections(cuts, numpy_cuts, expansion, frames, scans, python)
    if len(sys.argv) == 1:
        draw_headlines()
