#!/usr/bin/env python3
"""The ground filter and the built-in classes, beside PDAL and Patchwork++. Arguments name sections."""

import os
import shutil
import sys
import time
from collections.abc import Callable
from functools import partial
from importlib import import_module
from pathlib import Path
from statistics import median

import laspy
import numpy as np
import terracut as package
from common import (
    DATA,
    PROGRAM,
    ROOT,
    Command,
    cost_of,
    output_of,
    print_header,
    print_row,
    race,
    run_sections,
    score,
    terracut,
)
from inputs import survey
from plyfile import PlyData
from scans import erase_labels

TERRAIN = DATA / "terrain"


def smrf_command(source: Path, out: Path) -> Command:
    pdal = os.environ.get("PDAL") or shutil.which("pdal", path=f"{ROOT / '.deps/pdal/bin'}:{os.environ['PATH']}")
    if not pdal:
        sys.exit("PDAL is missing: 'micromamba create -p .deps/pdal -c conda-forge pdal' installs it")
    script = 'mkdir -p "$2"; for file in "$1"/*.laz; do "$0" translate "$file" "$2/${file##*/}" smrf; done'
    return ["bash", "-ec", script, pdal, source, out]


def accuracy(work: Path) -> None:
    for name in ("test", "isprs"):
        erase_labels(TERRAIN / name, work / name)
        terracut("ground", work / name, "--out", work / "ours" / name)
        output_of(smrf_command(work / name, work / "smrf" / name))
        ours, theirs = (score("terrain", TERRAIN / name, work / filter / name) for filter in ("ours", "smrf"))
        keys = ("rmse", "ground_found", "total_error")
        print_header(name, *keys, *(f"SMRF {key}" for key in keys))
        for tile in [*(ours["tiles"] if name == "test" else ()), "all"]:
            print_row([tile, *(each["tiles"].get(tile, each)[key] for each in (ours, theirs) for key in keys)])


def noise(work: Path) -> None:
    """The truth is changed too, so that both have the same points."""
    random = np.random.default_rng(0)
    print_header("terrain/test", "rmse")
    for name in ("as it is", "one stray in 1000", "one -9999 in 1000"):
        truth = work / name / "truth"
        truth.mkdir(parents=True)
        for path in sorted((TERRAIN / "test").iterdir()):
            las = laspy.read(path)
            count = len(las.points)
            las.points = las.points[np.r_[:count, random.choice(count, 0 if name == "as it is" else count // 1000)]]
            z, added = np.array(las.z), len(las.points) - count
            strays = np.where(random.random(added) < 0.7, z.min() - random.uniform(3, 30, added), z.max() + 40)
            z[count:] = -9999 if "9999" in name else strays
            las.change_scaling(scales=np.maximum(las.header.scales, [0, 0, 0.001]))
            las.z, las.classification[count:] = z, 1
            las.write(truth / path.name)
        erase_labels(truth, work / name / "blank")
        terracut("ground", work / name / "blank", "--out", work / name / "out")
        print_row([name, f"{score('terrain', truth, work / name / 'out')['rmse']:.4f}"])


def milliseconds(call: Callable[[], object]) -> float:
    times = []
    for _ in range(9):
        start = time.process_time()
        call()
        times.append(1e3 * (time.process_time() - start))
    return median(times)


def sweeps(work: Path) -> None:
    pypatchworkpp = import_module("pypatchworkpp")

    for part in ("train", "test"):
        erase_labels(DATA / "street" / part, work / "in" / part)
    terracut("ground", work / "in", "--out", work / "out")
    times = []
    for path in sorted((DATA / "street").rglob("*.ply")):
        vertices = PlyData.read(path)["vertex"]
        points = np.c_[vertices["x"], vertices["y"], vertices["z"], 0 * vertices["x"]]
        peer = pypatchworkpp.patchworkpp(pypatchworkpp.Parameters())
        ours = milliseconds(partial(package.find_ground, points, threads=1))
        times.append((ours, milliseconds(partial(peer.estimateGround, points))))
    print_header("street", "IoU of ground", "IoU on its test sweeps", "ms from Python", "Patchwork++ ms")
    scores = [score("sweeps", DATA / "street" / part, work / "out" / part)["ground_iou"] for part in (".", "test")]
    print_row(["7 sweeps", *scores, *(f"{value:.1f}" for value in np.mean(times, 0))])


def speed(work: Path) -> None:
    erase_labels(TERRAIN / "test", work / "in")
    ours: Command = [PROGRAM, "ground", work / "in", "--out", work / "out", "--threads", "2"]
    costs = race([ours, smrf_command(work / "in", work / "out")], 5, work / "out")
    print_header("terrain/test, files in to files out", "s", "MB")
    for name, cost in zip(("terracut ground", "pdal translate smrf"), costs, strict=True):
        print_row([name, f"{cost.seconds:.2f}", round(cost.megabytes)])


def large(work: Path) -> None:
    points = survey(work / "a.laz", 1e8)
    print_header(f"{points:,} points of LAZ", "s", "MB")
    commands: dict[str, Command] = {
        "ground --write cloud,dtm": ["ground", work / "a.laz", "--out", work / "out", "--write", "cloud,dtm"],
        "eval, with the terrain error": ["eval", "--truth", work / "a.laz", "--result", work / "out" / "a.laz"],
    }
    for name, arguments in commands.items():
        cost = cost_of([PROGRAM, *arguments])
        print_row([name, round(cost.seconds), round(cost.megabytes)])


def classes(work: Path) -> None:
    for name, folder in (("terrain", TERRAIN / "test"), ("aerial", DATA / "aerial" / "test")):
        erase_labels(folder, work / name)
        terracut("classify", work / name, "--out", work / "out" / name)
    print_header("built-in classes", "figure")
    aerial = score("clouds", DATA / "aerial" / "test", work / "out" / "aerial")["iou"]
    print_row(["aerial/test, building IoU", aerial["6"]])
    print_row(["aerial/test, high vegetation IoU", aerial["5"]])
    said = {
        path.stem: np.array(laspy.read(path).classification) == 6 for path in (work / "out" / "terrain").glob("*.laz")
    }
    built = np.array(laspy.read(TERRAIN / "test" / "delft.laz").classification) == 6
    print_row(["delft, building IoU", float(np.sum(built & said["delft"]) / np.sum(built | said["delft"]))])
    for forest in ("westport", "chablais", "boreal"):
        print_row([f"{forest}, called building", f"{said[forest].mean():.2%}"])


if __name__ == "__main__":
    run_sections(accuracy, noise, sweeps, speed, large, classes)
