"""Recordings and clouds of other sizes, made from the benchmark data."""

from pathlib import Path

import cv2
import laspy
import numpy as np
from common import DATA, link, terracut

DRIVE = DATA / "drives" / "00"
AERIAL = DATA / "aerial"
THERE_AND_BACK = [*range(10), *range(8, 0, -1)]


def replayed(source: Path, out: Path, frames: int, poses: bool = False) -> Path:
    """The ten frames of drive 00, played back and forth."""
    link(source / "calib.txt", out / "calib.txt")
    order = [THERE_AND_BACK[frame % len(THERE_AND_BACK)] for frame in range(frames)]
    if poses:
        np.savetxt(out / "poses.txt", np.loadtxt(DATA / "drives-extras" / DRIVE.name / "poses.txt")[order])
    for folder in (path for path in source.iterdir() if path.is_dir()):
        files = sorted(folder.iterdir())
        for frame, index in enumerate(order):
            link(files[index], out / folder.name / f"{frame:06}{files[index].suffix}")
    return out


def resized_drive(out: Path, width: int, height: int, depth: bool = False) -> Path:
    """The middle of drive 00 at another size, as stereo or as colour with depth."""
    rig, scale = terracut("info", DRIVE), height / 376
    start = (round(1241 * scale) - width) // 2
    matcher = cv2.StereoSGBM.create(0, 128, 5, 200, 800, 1, 31, 10, 200, 1, cv2.STEREO_SGBM_MODE_SGBM_3WAY)
    for file in sorted((DRIVE / "image_2").iterdir()):
        left, right = (np.asarray(cv2.imread(str(DRIVE / side / file.name))) for side in ("image_2", "image_3"))
        images = {"left": left, "right": right}
        if depth:
            millimetres = 16_000 * rig["focal_px"] * rig["baseline_m"] / np.maximum(matcher.compute(left, right), 1)
            images = {"rgb": left, "depth": np.where(millimetres < 15_000, millimetres, 0).astype("u2")}
        for name, image in images.items():
            (out / name).mkdir(parents=True, exist_ok=True)
            sized = cv2.resize(
                image, None, fx=scale, fy=scale, interpolation=cv2.INTER_NEAREST if name == "depth" else cv2.INTER_AREA
            )
            cv2.imwrite(
                str(out / name / (file.stem + (".png" if name == "depth" else ".jpg"))),
                sized[:height, start : start + width],
            )
    focal, cx, cy = scale * rig["focal_px"], scale * rig["cx_px"] - start, scale * rig["cy_px"]
    lines = (
        f"P{camera}: {focal} 0 {cx} {shift} 0 {focal} {cy} 0 0 0 1 0\n"
        for camera, shift in ((2, 0), (3, -focal * rig["baseline_m"]))
    )
    (out / "calib.txt").write_text("".join(lines))
    return out


def survey(path: Path, points: float, corner: tuple[int, int] = (0, 0), apart_m: float = 50) -> int:
    """A square of copies of a 50 m aerial tile, mirrored so that they join. Returns how many points it has."""
    tile = laspy.read(sorted((AERIAL / "test").iterdir())[0])
    side = max(1, round((points / len(tile.points)) ** 0.5))
    steps = [(tile[axis].min(), tile[axis].max(), tile[axis].copy()) for axis in "XY"]
    path.parent.mkdir(parents=True, exist_ok=True)
    with laspy.open(path, "w", header=tile.header) as writer:
        for place in np.ndindex(side, side):
            for axis, index, start, scale, (low, high, values) in zip(
                "XY", place, corner, tile.header.scales, steps, strict=False
            ):
                at = index + start * side
                tile[axis] = (low + high - values if at % 2 else values) + round(at * apart_m / scale)
            writer.write_points(tile.points)
    return side * side * len(tile.points)
