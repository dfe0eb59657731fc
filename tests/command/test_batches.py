import csv
import os
import resource
import shutil
import signal
import subprocess
import time

import laspy
import numpy as np
import pytest
from clouds import UTM, classify, geo_keys, las_labels, write_las
from support import PROGRAM, columns_of, contents, refusal, terracut, vertices, write_ply


def summary(out):
    return {row["file"]: row for row in csv.DictReader((out / "summary.csv").read_text().splitlines())}


def statuses(out):
    return [row["status"] for row in summary(out).values()]


def town(scans, copies):
    """The demo's town, repeated along x, in a random order."""
    columns = columns_of(scans / "truth.ply")
    columns = {
        name: np.concatenate([values + 48 * copy * (name == "x") for copy in range(copies)])
        for name, values in columns.items()
    }
    order = np.random.default_rng(0).permutation(len(columns["x"]))
    return {name: values[order] for name, values in columns.items()}


def part(columns, chosen):
    return {name: values[chosen] for name, values in columns.items()}


def confidence_of(path):
    return np.array(laspy.read(path)["confidence"])


def test_tiles_and_neighbouring_files_give_the_labels_of_the_whole(scans, tmp_path):
    columns = town(scans, 3)
    options = ("--confidence",)
    classify(scans, write_las(tmp_path / "a.laz", columns, 6, UTM), tmp_path / "whole", *options)
    whole = confidence_of(tmp_path / "whole" / "a.laz")
    classify(scans, tmp_path / "a.laz", tmp_path / "tiled", "--tile-points", 60_000, *options)
    assert np.mean(las_labels(tmp_path / "tiled" / "a.laz") == las_labels(tmp_path / "whole" / "a.laz")) > 0.999
    assert np.mean(abs(confidence_of(tmp_path / "tiled" / "a.laz") - whole) < 1e-3) > 0.99

    west = columns["x"] < 66
    for records, joined in ((UTM, True), (geo_keys({1024: 1, 3072: 32632}), False), ((), False)):
        shutil.rmtree(tmp_path / "out", ignore_errors=True)
        write_las(tmp_path / "in" / "west.las", part(columns, west), 6, UTM)
        write_las(tmp_path / "in" / "east.las", part(columns, ~west), 6, records)
        files = classify(scans, tmp_path / "in", tmp_path / "out", *options)["files"]
        assert [file["neighbours"] for file in files] == [joined, joined]
        assert (np.mean(abs(confidence_of(tmp_path / "out" / "east.las") - whole[~west]) < 1e-3) > 0.97) == joined


def test_clusters_far_apart_do_not_disturb_each_other(scans, tmp_path):
    near = {
        name: values.astype("f8") if name != "label" else values
        for name, values in columns_of(scans / "truth.ply").items()
    }
    both = {
        name: np.concatenate([values, values + 1e6 * (name in "xy")]).astype(values.dtype)
        for name, values in near.items()
    }
    classify(scans, write_ply(tmp_path / "a.ply", both), tmp_path / "out")
    assert np.mean(vertices(tmp_path / "out" / "a.ply")["label"] == both["label"]) > 0.97


def test_a_batch_resumes_and_redoes_just_what_changed(scans, tmp_path):
    columns = part(town(scans, 6), slice(18_000))
    for index, name in ((0, "a.las"), (1, "b.las"), (5, "deep/c.las")):
        write_las(tmp_path / "in" / name, part(columns, columns["x"] // 48 == index), 1, UTM)
    out = tmp_path / "out"

    def again(*options):
        classify(scans, tmp_path / "in", out, *options)
        return statuses(out)

    assert again() == ["done"] * 3
    first = summary(out)
    row, labels = first["deep/c.las"], np.delete(las_labels(out / "deep" / "c.las"), 1)
    assert [int(row[f"class_{code}"]) for code in range(1, 5)] == list(np.bincount(labels, minlength=5)[1:])
    assert 0.3 < float(row["mean_confidence"]) <= 1
    assert again("--threads", 1) == ["skipped"] * 3
    assert summary(out)["deep/c.las"] == {**row, "status": "skipped"}
    os.utime(tmp_path / "in" / "a.las")
    assert again() == ["done", "done", "skipped"]
    (out / "a.las").unlink()
    assert again() == ["done", "skipped", "skipped"]
    assert again("--keep", 2) == ["done"] * 3
    terracut("train", tmp_path / "in", "--out", tmp_path / "m", "--preset", "baseline")
    assert terracut("classify", tmp_path / "in", "--model", tmp_path / "m", "--out", out, "--keep", 2)["skipped"] == 0


def test_linked_folders_are_searched_but_not_in_circles(scans, tmp_path):
    for name in ("in/own/a.ply", "elsewhere/b.ply"):
        write_ply(tmp_path / name, columns_of(scans / "truth.ply", 99))
    for link, target in (
        ("in/far", "elsewhere"),
        ("in/again", "in/own"),
        ("in/up", ""),
        ("elsewhere/self", "elsewhere"),
    ):
        (tmp_path / link).symlink_to(tmp_path / target)
    classify(scans, tmp_path / "in", tmp_path / "out")
    assert list(summary(tmp_path / "out")) == ["far/b.ply", "own/a.ply"]


def test_the_summary_counts_kept_points(scans, tmp_path):
    columns = {**columns_of(scans / "truth.ply", 99), "label": np.repeat([9, 0, 0], 33).astype("u1")}
    classify(scans, write_ply(tmp_path / "a.ply", columns), tmp_path / "out", "--keep", 9)
    counts = {
        name: int(count) for name, count in summary(tmp_path / "out")["a.ply"].items() if name.startswith("class_")
    }
    assert (counts["class_9"], sum(counts.values())) == (33, 99)


def test_names_stay_text_in_the_summary(scans, tmp_path):
    names = ["=cmd|' calc'!A0.ply", 'a,"b".ply', "地面.PLY"]
    for name in names:
        write_ply(tmp_path / "in" / name, columns_of(scans / "truth.ply", 99))
    (tmp_path / "in" / "@bad.ply").write_text("ply")
    classify(scans, tmp_path / "in", tmp_path / "out", status=1)
    rows = summary(tmp_path / "out")
    assert set(rows) == {"'" + names[0], "'@bad.ply", *names[1:]}
    assert rows["'@bad.ply"]["status"] == "failed"


@pytest.mark.parametrize("name", ["a.ply", "summary.csv"])
def test_a_users_own_file_in_the_output_folder_is_not_replaced(scans, tmp_path, name):
    source = write_ply(tmp_path / "in" / "a.ply", columns_of(scans / "truth.ply", 99))
    (tmp_path / name).write_text("mine")
    assert "not replaced" in refusal("classify", source, "--model", scans / "town.model", "--out", tmp_path)
    assert (tmp_path / name).read_text() == "mine"


def test_corrections_and_other_files_results_are_not_replaced(scans, tmp_path):
    one, two = (write_ply(tmp_path / name / "a.ply", columns_of(scans / "truth.ply", 99)) for name in "12")
    out = one.parent / "out"
    classify(scans, one.parent, out)
    assert "another file" in classify(scans, two, out, status=1)["error"]
    assert len(classify(scans, one.parent, one.parent / "more")["files"]) == 1
    corrected = write_ply(out / "a.ply", columns_of(one, 50)).read_bytes()
    assert classify(scans, one, out)["skipped"] == 1
    assert "was changed" in classify(scans, one, out, "--confidence", status=1)["error"]
    assert (out / "a.ply").read_bytes() == corrected


def test_training_takes_excerpts_of_a_large_survey(scans, tmp_path):
    columns = town(scans, 36)
    columns["label"][np.flatnonzero((columns["label"] == 4) & (columns["x"] > 48))] = 0
    result = terracut("train", write_ply(tmp_path / "a.ply", columns), "--out", tmp_path / "m", "--preset", "baseline")
    assert result["held_out"]["split"] == "excerpts"
    assert result["classes"] == [1, 2, 3, 4]
    assert sum(result["counts"].values()) == len(columns["x"])
    assert result["held_out"]["accuracy"] > 0.9


@pytest.mark.parametrize("name", ["a.las", "a.laz", "a.ply"])
def test_a_full_disk_leaves_the_old_result(scans, tmp_path, name):
    columns = columns_of(scans / "truth.ply")
    source = write_ply(tmp_path / name, columns) if name == "a.ply" else write_las(tmp_path / name, columns, 1)
    classify(scans, source, tmp_path / "out")
    before = contents(tmp_path / "out")
    command = [PROGRAM, "classify", source, "--model", scans / "town.model", "--out", tmp_path / "out", "--confidence"]
    done = subprocess.run(
        command,
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000)),
    )
    assert (done.returncode, "cannot write" in done.stderr) == (1, True)
    assert set(contents(tmp_path / "out")) == set(before)
    assert contents(tmp_path / "out")[name] == before[name]


def test_ctrl_c_leaves_only_right_results(scans, tmp_path):
    for index in range(12):
        write_ply(tmp_path / "in" / f"{index}.ply", columns_of(scans / "unlabelled.ply"))
    process = subprocess.Popen(
        [PROGRAM, "classify", tmp_path / "in", "--model", scans / "town.model", "--out", tmp_path / "out"]
    )
    while not (tmp_path / "out" / "0.ply").exists() and process.poll() is None:
        time.sleep(0.002)
    process.send_signal(signal.SIGINT)
    assert process.wait() == 1
    assert "waiting" in statuses(tmp_path / "out")
    assert {path.read_bytes() for path in (tmp_path / "out").glob("*.ply")} == {
        (scans / "result" / "unlabelled.ply").read_bytes()
    }
