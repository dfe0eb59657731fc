#!/usr/bin/env python3
"""Accuracy of every preset on the four scan sets."""

import tempfile
from pathlib import Path

import laspy
from common import DATA, print_header, print_row, require_data, score, terracut
from plyfile import PlyData

SETS = ("campus", "street", "aerial", "bodies")


def erase_labels(folder: Path, out: Path) -> None:
    out.mkdir(parents=True)
    for path in folder.iterdir():
        if path.suffix == ".ply":
            ply = PlyData.read(path, mmap=False)
            ply["vertex"]["label"][:] = 0
            ply.write(out / path.name)
        else:
            las = laspy.read(path)
            las.classification[:] = 0
            las.write(out / path.name)


def scores(name: str, result: Path) -> str:
    found = score("clouds", DATA / name / "test", result)
    return f"{found['accuracy']:.3f} / {found['miou']:.3f}"


def accuracy(work: Path) -> None:
    print_header("accuracy / mean IoU", *SETS)
    for preset, inference in (("baseline", "cut"), ("classic", "cut"), ("default", "none"), ("default", "cut")):
        row = [preset + (" without edges" if inference == "none" else "")]
        for name in SETS:
            model = work / f"{name}.{preset}"
            if not model.exists():
                terracut("train", DATA / name / "train", "--out", model, "--preset", preset)
            terracut("classify", work / name, "--model", model, "--out", work / "result", "--inference", inference)
            row.append(scores(name, work / "result"))
        print_row(row)


def main() -> None:
    require_data()
    with tempfile.TemporaryDirectory() as folder:
        for name in SETS:
            erase_labels(DATA / name / "test", Path(folder) / name)
        accuracy(Path(folder))


if __name__ == "__main__":
    main()
