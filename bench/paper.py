#!/usr/bin/env python3
"""The experiments of Vernaza, Taskar and Lee (2008): Table I, the online curve, Table II, and the teacher's quality."""

import random
import sys
import tempfile
from pathlib import Path

import numpy as np
from common import BUILD, DATA, link, output_of, print_header, print_row, require_data, score, terracut
from PIL import Image

RECORDINGS = {"clip": ("left", "right"), "roads": ("image_2", "image_3")}
GROUND = 1


def teach(recording: Path, out: Path) -> Path:
    terracut("run", recording, "--out", out, "--preset", "classic", "--write", "teacher")
    return out / "teacher"


def table_one(work: Path, presets: list[str]) -> None:
    """Trains on the teacher's labels for every tenth frame, and scores against the teacher."""
    print_header("accuracy", *presets)
    for name, (left, _) in RECORDINGS.items():
        folder = work / name
        teacher = teach(DATA / name, folder)
        for index, image in enumerate(sorted((DATA / name / left).iterdir())):
            part = folder / ("training" if index % 10 == 0 else "held-out")
            link(image, part / "images" / image.name)
            link(teacher / f"{image.stem}.png", part / "labels" / f"{image.stem}.png")
        for preset in presets:
            model = folder / f"{preset}.model"
            training = folder / "training"
            terracut("train", training / "images", "--labels", training / "labels", "--out", model, "--preset", preset)
            terracut("classify", DATA / name / left, "--model", model, "--out", folder / preset)
        for rows in ("training", "held-out"):
            scores = [score("images", folder / rows / "labels", folder / preset)["accuracy"] for preset in presets]
            print_row([f"{name}, {rows}", *scores])


def online_curve(work: Path) -> None:
    """Accuracy on each frame before learning from it, as a mean for each pass over the shuffled frames."""
    print_header("epoch", *map(str, range(1, 12)))
    for name, sides in RECORDINGS.items():
        frames = sorted(image.name for image in (DATA / name / sides[0]).iterdir())
        random.Random(0).shuffle(frames)
        shuffled = work / f"{name}-shuffled"
        for index, frame in enumerate(frames):
            for side, folder in zip(("left", "right"), sides, strict=True):
                link(DATA / name / folder / frame, shuffled / side / f"{index:03}.jpg")
        result = terracut(
            "run", shuffled, "--out", shuffled, "--preset", "classic", "--epochs", "11", "--write", "mask"
        )
        print_row([name, *result["accuracy_by_epoch"]])


def codes_under(truth: Path, taught: Path, code: int) -> np.ndarray:
    codes: np.ndarray = np.array(Image.open(taught / truth.name))[np.array(Image.open(truth)) == code]
    return codes


def teacher_quality(work: Path) -> None:
    roads = [codes_under(truth, work / "roads" / "teacher", 1) for truth in (DATA / "roads-truth").iterdir()]
    good = sum(np.mean(road > 0) >= 0.25 and np.mean(road[road > 0] == GROUND) >= 0.9 for road in roads)
    print_header("teacher", "result")
    print_row(
        ["roads: frames with a quarter of the road labelled, and 90% of that as ground", f"{good} of {len(roads)}"]
    )
    taught = {drive.name: teach(drive, work / drive.name) for drive in (DATA / "drives").iterdir()}
    for code, kind in ((1, "ground"), (2, "obstacle")):
        codes = [codes_under(truth, taught[truth.parent.name], code) for truth in DATA.glob("drives-truth/*/*.png")]
        print_row([f"drives: near {kind} points labelled ground", float(np.mean(np.concatenate(codes) == GROUND))])


def main() -> None:
    require_data()
    with tempfile.TemporaryDirectory() as folder:
        table_one(Path(folder), sys.argv[1:] or ["baseline", "classic", "default"])
        online_curve(Path(folder))
        print("\n" + output_of([BUILD / "bench" / "table_two", DATA / "clip"]), end="")
        teacher_quality(Path(folder))


if __name__ == "__main__":
    main()
