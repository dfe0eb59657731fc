#!/usr/bin/env python3
"""The default camera model: how far it sees, and how good its maps are. Arguments name sections."""

import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from common import DATA, link, print_header, print_row, run_sections, score, terracut
from PIL import Image

DRIVES = DATA / "drives"
TRUTH = DATA / "drives-truth"
OTHERS = ("04", "08", "09", "right")
NEAR_RANGE = ("--max-range", "15")
FAR_GROUND = 3
SURE = 0.95 * 255


def pixels(path: Path) -> np.ndarray:
    return np.array(Image.open(path))


def run_all(recordings: Path, out: Path, *options: str) -> Path:
    for recording in recordings.iterdir():
        terracut("run", recording, "--out", out / recording.name, "--write", "mask,confidence", *options)
    return out


def score_drives(out: Path, names: tuple[str, ...] = (), kind: str = "drives", truth: Path = TRUTH) -> Any:
    with tempfile.TemporaryDirectory() as subset:
        for name in names:
            if (truth / name).exists():
                link(truth / name, Path(subset) / name)
        return score(kind, Path(subset) if names else truth, out)


def options_for(run: str, recording: Path) -> list[str | Path]:
    extras = DATA / "drives-extras" / recording.name
    choices: dict[str, list[str | Path]] = {
        "drives, stereo to 15 m": [*NEAR_RANGE, "--poses", extras / "poses.txt"],
        "drives, 16-beam lidar": [
            "--rgb",
            "image_2",
            "--lidar",
            extras / "velodyne",
            "--calib",
            extras / "calib.txt",
            "--poses",
            extras / "poses.txt",
        ],
        "garden, stereo": ["--body-mask", recording / "body.png"],
        "garden, depth to 3 m": ["--body-mask", recording / "body.png", "--rgb", "left", "--depth", "near-depth"],
    }
    return choices[run]


def sure_pixels(out: Path, truths: Path) -> list[float]:
    """Of the far pixels given 0.95 or more: the share that is right, and their share of all."""
    right, sure = [], []
    for path in sorted(truths.glob("*/*.png")):
        truth, drive = pixels(path), out / path.parent.name
        distant = truth >= FAR_GROUND
        right.append(pixels(drive / "mask" / path.name)[distant] == truth[distant] - 2)
        sure.append(pixels(drive / "confidence" / path.name)[distant] >= SURE)
    return [float(np.concatenate(right)[np.concatenate(sure)].mean()), float(np.concatenate(sure).mean())]


def far(work: Path) -> None:
    masks: list[list[Any]] = []
    maps: list[list[Any]] = []
    for run in ("drives, stereo to 15 m", "drives, 16-beam lidar", "garden, stereo", "garden, depth to 3 m"):
        name, out = run.split(",")[0], work / run
        for recording in (DATA / name).iterdir():
            terracut(
                "run",
                recording,
                "--out",
                out / recording.name,
                "--write",
                "mask,confidence,map",
                *options_for(run, recording),
            )
        for title, names in ((run, ()), ("the same, on 04, 08 and 09, or on right", OTHERS)):
            found = score_drives(out, names, "drives", DATA / f"{name}-truth")
            figures = [
                found[key] for key in ("near", "far", "near_false_ground", "far_false_ground", "ahead_false_ground")
            ]
            masks.append([title, *figures, *(["", ""] if names else sure_pixels(out, DATA / f"{name}-truth"))])
        found = score_drives(out, (), "maps", DATA / f"{name}-map-truth")
        maps += [
            [f"{run}: {band}", *(found[f"{band}_{key}"] for key in ("free_found", "marked", "false_free", "phantom"))]
            for band in ("near", "far")
        ]
    print_header("masks", "near", "far", "false ground, near", "far", "far ahead", "sure: right", "sure: share")
    for row in masks:
        print_row(row)
    print_header("maps", "free found", "marked", "false free", "phantom")
    for row in maps:
        print_row(row)


def presets(work: Path) -> None:
    print_header("drives, stereo to 15 m", "near", "far", "false ground, near", "far")
    for name in ("baseline", "classic"):
        found = score_drives(run_all(DRIVES, work / "out", *NEAR_RANGE, "--preset", name))
        print_row([name, *(found[key] for key in ("near", "far", "near_false_ground", "far_false_ground"))])


def frozen(work: Path) -> None:
    terracut("run", DRIVES / "00", "--out", work, "--save", work / "model", *NEAR_RANGE)
    print_header("frozen after drive 00", "far ground found", "false ground, far")
    for drive in sorted(DRIVES.iterdir())[1:]:
        terracut("run", drive, "--out", work / "out" / drive.name, "--model", work / "model", "--freeze", *NEAR_RANGE)
        found = score_drives(work / "out", (drive.name,))
        print_row([f"drive {drive.name}", found["far_ground"], found["far_false_ground"]])


def trails(work: Path) -> None:
    print_header("trails", "accuracy", "mean IoU")
    train, test = DATA / "trails" / "train", DATA / "trails" / "test"
    for preset in ("baseline", "classic", "default"):
        terracut("train", train / "images", "--labels", train / "labels", "--out", work / "model", "--preset", preset)
        terracut("classify", test / "images", "--model", work / "model", "--out", work / "trails")
        found = score("images", test / "labels", work / "trails")
        print_row([preset, found["accuracy"], found["miou"]])


if __name__ == "__main__":
    run_sections(far, presets, frozen, trails)
