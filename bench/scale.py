#!/usr/bin/env python3
"""How time and memory go with the length, size and kind of input. Arguments name sections."""

import time
from pathlib import Path

import laspy
import numpy as np
import terracut as package
from common import DATA, PROGRAM, Command, cost_of, numbers_from, print_header, print_row, race, run_sections, terracut
from distributed import LocalCluster
from inputs import AERIAL, DRIVE, replayed, resized_drive, survey
from plyfile import PlyData, PlyElement


def steady(work: Path) -> None:
    print_header("ms on one thread", "median", "99th percentile")
    depth = resized_drive(work / "depth", 848, 480, depth=True)
    for name, source in (("1241x376 stereo", DRIVE), ("848x480 depth", depth)):
        delays = numbers_from("calls", "frames", replayed(source, work / name, 300, poses=True))
        print_row([f"frame in to map out, {name}, with poses", *(f"{value:.1f}" for value in delays)])
    usual, slowest, early, late = numbers_from("calls", "steady", replayed(depth, work / "long", 2000), work / "out")
    print_row(["each of 2,000 frames of that depth, with its files", f"{usual:.1f}", f"{slowest:.1f}"])
    print(f"\nMemory is {early:.0f} MB at frame 200, and {late:.0f} MB at frame 2,000.")


def aerial_model(work: Path) -> Path:
    terracut("train", AERIAL / "train", "--out", work / "model")
    return work / "model"


def large(work: Path) -> None:
    model = aerial_model(work)
    print_header("LAZ", "points", "s", "µs a point", "MB")

    def report(name: str, points: int, *arguments: str | Path) -> None:
        seconds, megabytes = cost_of([PROGRAM, *arguments])
        print_row([name, f"{points:,}", f"{seconds:.1f}", f"{1e6 * seconds / points:.2f}", round(megabytes)])

    for name, size, apart_m in (
        ("classify, four clusters 100 km apart", 2e5, 1e5),
        ("classify", 1e7, 50),
        ("classify", 1e8, 50),
    ):
        points = survey(work / "a.laz", size, apart_m=apart_m)
        report(name, points, "classify", work / "a.laz", "--model", model, "--out", work / "out")
    report("train", points, "train", work / "a.laz", "--out", work / "large.model")


def tiles(work: Path) -> None:
    print_header("labels that tiles leave as they are", "points", "share")
    model = aerial_model(work)
    terracut("train", DATA / "campus" / "train", "--out", work / "campus")
    survey(work / "a.laz", 3.5e6)
    cases = [
        ("aerial, default tiles", work / "a.laz", model, 1_600_000),
        *(
            (f"campus {file.stem}, tiles of 30,000", file, work / "campus", 30_000)
            for file in sorted((DATA / "campus" / "test").iterdir())[:2]
        ),
    ]
    for name, file, trained, size in cases:
        tiled, whole = (package.Classifier.load(trained, tile_points=each).predict(file) for each in (size, 10**8))
        print_row([name, f"{len(whole):,}", f"{np.mean(tiled == whole):.3%}"])


def neighbours(work: Path) -> None:
    model = aerial_model(work)
    points = sum(survey(work / "many" / f"{x}-{y}.laz", 1, (x, y)) for x, y in np.ndindex(12, 12))
    survey(work / "one" / "a.laz", points)
    print_header(f"classify, {points:,} points", "s", "MB")
    for name, folder in (("as one file", "one"), ("as 144 adjoining files", "many")):
        cost = cost_of([PROGRAM, "classify", work / folder, "--model", model, "--out", work / "out" / folder])
        print_row([name, f"{cost.seconds:.1f}", round(cost.megabytes)])


def cluster(work: Path) -> None:
    model = aerial_model(work)
    points = sum(survey(work / "in" / f"{x}-{y}.laz", 9e5, (x, y)) for x, y in np.ndindex(3, 3))
    print_header(f"nine adjoining files, {points:,} points", "s", "core-seconds for a million points")
    with LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as local:
        for name, scheduler in (("one process, two threads", None), ("two Dask workers", local)):
            start = time.perf_counter()
            package.classify(work / "in", model, work / name, scheduler=scheduler, threads=2)
            seconds = time.perf_counter() - start
            print_row([name, f"{seconds:.1f}", f"{2e6 * seconds / points:.1f}"])


def write_csv(path: Path, table: np.ndarray) -> None:
    np.savetxt(path, table, "%.3f,%.3f,%.3f,%d", header="x,y,z,label", comments="")


def cloud_files(work: Path, table: np.ndarray) -> None:
    """The same points, with x, y, z and a label, in each format."""
    records = np.rec.fromarrays(list(table.T), dtype=[("x", "f4"), ("y", "f4"), ("z", "f4"), ("label", "u1")])
    PlyData([PlyElement.describe(records, "vertex")]).write(work / "a.ply")
    write_csv(work / "a.csv", table)
    rows = (work / "a.csv").read_text().split("\n", 1)[1].replace(",", " ")
    (work / "text.ply").write_text(
        str(PlyData([PlyElement.describe(records, "vertex")], text=True).header) + "\n" + rows
    )
    header = f"FIELDS x y z label\nSIZE 4 4 4 1\nTYPE F F F U\nPOINTS {len(table)}\nDATA binary\n"
    (work / "a.pcd").write_bytes(header.encode() + records.tobytes())
    table.astype("f4").tofile(work / "a.bin")
    las = laspy.create(point_format=6)
    las.x, las.y, las.z, las.classification = *table[:, :3].T, table[:, 3].astype("u1")
    for name in ("a.las", "a.laz"):
        las.write(work / name)


def time_command(work: Path, name: str, *arguments: str | Path) -> None:
    seconds, megabytes = race([[PROGRAM, *arguments]], 1 if arguments[0] == "train" else 3, work / "out")[0]
    print_row([name, f"{seconds:.2f}", round(megabytes)])


def wide_frames(work: Path) -> None:
    print_header("whole command, two threads", "s", "MB")
    time_command(work, "--version", "--version")
    for width, height in ((320, 240), (1280, 720), (3840, 2160)):
        run: Command = ["run", resized_drive(work / str(width), width, height), "--out", work / "out", "--write"]
        name = f"run, 10 frames of {width}x{height}"
        for kinds in ("mask", "overlay", "map,cloud", "video") if width > 320 else ("mask",):
            time_command(work, f"{name}, {kinds}", *run, kinds)
        if width == 1280:
            time_command(work, f"{name}, mask, classic", *run, "mask", "--preset", "classic")


def wide_clouds(work: Path) -> None:
    survey(work / "survey.las", 1e6)
    las = laspy.read(work / "survey.las")
    table = np.c_[las.xyz - las.header.mins, las.classification]
    cloud_files(work, table)
    points, labels = table[:100_000, :3], table[:100_000, 3]

    def classify(name: str, file: str, *options: str) -> None:
        time_command(work, name, "classify", work / file, "--model", work / "model", "--out", work / "out", *options)

    def train_and_classify(name: str, codes: np.ndarray, *options: str) -> None:
        write_csv(work / "labelled.csv", np.c_[points, codes])
        name = f"train on 0.1 million points, {len(np.unique(codes))} classes{name}"
        time_command(work, name, "train", work / "labelled.csv", "--out", work / "model", *options)
        classify("classify 0.9 million with that, as binary PLY", "a.ply")

    print_header("whole command, two threads", "s", "MB")
    train_and_classify(", classic", labels, "--preset", "classic")
    train_and_classify("", 1 + (labels == 2))
    train_and_classify("", 1 + np.argsort(np.lexsort((points[:, 2], labels))) * 30 // len(labels))
    train_and_classify("", labels)
    for file in ("text.ply", "a.csv", "a.pcd", "a.bin", "a.las", "a.laz"):
        classify(f"the same as {file}", file)
    for name, units in (("10,000 times as dense", "cm"), ("a million times as sparse", "km")):
        classify(f"the same, {name}", "a.ply", "--units", units)
    for file in ("a.ply", "a.csv", "a.laz"):
        time_command(work, f"info {file}", "info", work / file)
    laz = work / "a.laz"
    time_command(work, "eval a.laz, with its report", "eval", "--truth", laz, "--result", laz, "--out", work / "out")


if __name__ == "__main__":
    run_sections(steady, large, tiles, neighbours, cluster, wide_frames, wide_clouds)
