#!/usr/bin/env python3
"""The default camera model: how far it sees, and what each part adds. Arguments name sections."""

import tempfile
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from common import DATA, SHARED, link, print_header, print_row, run_sections, score, terracut
from PIL import Image

DRIVES = DATA / "drives"
TRUTH = DATA / "drives-truth"
UNTUNED = ("04", "08", "09")
NEAR_RANGE = ("--max-range", "15")
FAR_GROUND = 3


def pixels(path: Path) -> np.ndarray:
    return np.array(Image.open(path))


def run_all(recordings: Path, out: Path, *options: str) -> Path:
    for recording in recordings.iterdir():
        terracut("run", recording, "--out", out / recording.name, "--write", "mask,confidence", *options)
    return out


def score_drives(out: Path, names: tuple[str, ...] = ()) -> Any:
    with tempfile.TemporaryDirectory() as subset:
        for name in names:
            link(TRUTH / name, Path(subset) / name)
        return score("drives", Path(subset) if names else TRUTH, out)


def print_scores(name: str, found: Any) -> None:
    print_row([name, *(found[key] for key in ("near", "far", "near_false_ground", "far_false_ground"))])


def print_score_header(title: str) -> None:
    print_header(title, "near", "far", "false ground, near", "false ground, far")


def as_depth_recordings(out: Path) -> Path:
    """The same frames as a depth camera would give them: full-size SGBM, in millimetres, cut off at 15 m."""
    matcher = cv2.StereoSGBM.create(0, 128, 5, 200, 800, 1, 31, 10, 200, 1, cv2.STEREO_SGBM_MODE_SGBM_3WAY)
    for drive in DRIVES.iterdir():
        rig = terracut("info", drive)
        link(drive / "image_2", out / drive.name / "rgb")
        link(drive / "calib.txt", out / drive.name / "calib.txt")
        (out / drive.name / "depth").mkdir()
        for left in (drive / "image_2").iterdir():
            pair = (np.array(Image.open(drive / side / left.name).convert("L")) for side in ("image_2", "image_3"))
            padded = [np.pad(image, ((0, 0), (128, 0)), mode="edge") for image in pair]
            disparity = matcher.compute(padded[0], padded[1])[:, 128:] / 16
            depth = rig["focal_px"] * rig["baseline_m"] / np.maximum(disparity, 1e-3)
            depth[(depth > 15) | (disparity > np.arange(depth.shape[1]))] = 0
            Image.fromarray((1000 * depth).astype("u2")).save(out / drive.name / "depth" / f"{left.stem}.png")
    return out


def at_half_size(work: Path) -> Path:
    """Runs on halved images, and doubles the masks again for scoring."""
    for drive in DRIVES.iterdir():
        small, rig = work / "half" / drive.name, terracut("info", drive)
        for image in drive.glob("image_?/*.jpg"):
            (small / image.parent.name).mkdir(parents=True, exist_ok=True)
            Image.open(image).reduce(2).save(small / image.parent.name / f"{image.stem}.png", compress_level=1)
        lens = [rig["focal_px"] / 2, rig["fy_px"] / 2, rig["cx_px"] / 2 - 0.25, rig["cy_px"] / 2 - 0.25]
        calibration = ("--intrinsics", ",".join(map(str, lens)), "--baseline", str(rig["baseline_m"]))
        terracut("run", small, "--out", small, "--write", "mask", "--max-range", "8", *calibration)
        for mask in (small / "mask").iterdir():
            Image.fromarray(pixels(mask).repeat(2, 0).repeat(2, 1)[: rig["height"], : rig["width"]]).save(mask)
    return work / "half"


def far(work: Path) -> None:
    print_score_header("drives")
    out = run_all(DRIVES, work / "near-range", *NEAR_RANGE)
    print_scores("stereo to 15 m", score_drives(out))
    print_scores("the same, on drives 04, 08 and 09 alone", score_drives(out, UNTUNED))
    print_scores("depth images to 15 m", score_drives(run_all(as_depth_recordings(work / "depth"), work / "out")))
    print_scores("stereo at its full range", score_drives(run_all(DRIVES, work / "out")))
    print_scores("half size, stereo to 8 m", score_drives(at_half_size(work)))

    wrong, confidence = [], []
    for path in sorted(TRUTH.glob("*/*.png")):
        truth, drive = pixels(path), out / path.parent.name
        distant = truth >= FAR_GROUND
        wrong.append(pixels(drive / "mask" / path.name)[distant] != truth[distant] - 2)
        confidence.append(pixels(drive / "confidence" / path.name)[distant])
    errors = np.concatenate(wrong)[np.argsort(np.concatenate(confidence), kind="stable")]
    doubted, rest = (float(part.mean()) for part in np.split(errors, [len(errors) // 5]))
    print_header("share of far pixels that are wrong", "least confident fifth", "the rest", "ratio")
    print_row(["stereo to 15 m", doubted, rest, f"{doubted / rest:.1f}"])


def presets(work: Path) -> None:
    print_score_header("drives, stereo to 15 m")
    for name in ("baseline", "classic", "default"):
        print_scores(name, score_drives(run_all(DRIVES, work / "out", *NEAR_RANGE, "--preset", name)))


def memory(work: Path) -> None:
    def frozen_score(model: Path, name: str) -> float:
        terracut("run", DRIVES / name, "--out", work / "out" / name, "--model", model, "--freeze", *NEAR_RANGE)
        return float(score_drives(work / "out", (name,))["far"])

    for name in ("00", "09"):
        terracut("run", DRIVES / name, "--out", work, "--save", work / name, *NEAR_RANGE)
    terracut("run", DRIVES / "09", "--out", work, "--model", work / "00", "--save", work / "both", *NEAR_RANGE)
    print_header("far score, frozen", "learned that drive alone", "learned 00 and then 09")
    for name in ("00", "09"):
        print_row([f"drive {name}", frozen_score(work / name, name), frozen_score(work / "both", name)])


def trails(work: Path) -> None:
    print_header("trails", "accuracy", "mean IoU")
    train, test = DATA / "trails" / "train", DATA / "trails" / "test"
    for preset in ("baseline", "classic", "default"):
        terracut("train", train / "images", "--labels", train / "labels", "--out", work / "model", "--preset", preset)
        terracut("classify", test / "images", "--model", work / "model", "--out", work / "trails")
        found = score("images", test / "labels", work / "trails")
        print_row([preset, found["accuracy"], found["miou"]])


def pavements(work: Path) -> None:
    """Each frame is a new scene, so each starts from an empty model."""
    source = SHARED / "samples" / "camera-samples" / "gmrpd"
    print_header("gmrpd", "drivable pixels called ground", "small objects' pixels called ground")
    counts = np.zeros((3, 3))
    for image in sorted((source / "rgb").iterdir()):
        frame = work / image.stem
        link(image, frame / "rgb" / image.name)
        link(source / "depth_u16" / image.name, frame / "depth" / image.name)
        terracut("run", frame, "--out", frame, "--write", "mask")
        np.add.at(counts, (pixels(source / "label" / image.name), pixels(frame / "mask" / image.name)), 1)
    print_row(["all four frames", *(float(row[1] / row.sum()) for row in counts[1:])])


if __name__ == "__main__":
    run_sections(far, presets, memory, trails, pavements)
