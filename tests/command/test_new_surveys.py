"""Classes on surveys that are unlike the training data, or that have few labels or none."""

import json

import numpy as np
import pytest
from clouds import classify, las_labels, write_las
from support import call, columns_of, refusal, terracut, vertices, write_ply


def iou(truth, found, code):
    return np.sum((truth == code) & (found == code)) / np.sum((truth == code) | (found == code))


def test_built_in_classes_need_no_model(demo, tmp_path):
    folder = demo[0] / "demo-terrain"
    truth = vertices(folder / "truth.ply")["label"]
    terracut("classify", folder / "survey.ply", "--out", tmp_path / "a")
    found = vertices(tmp_path / "a" / "survey.ply")["label"]
    assert np.array_equal(found == 2, vertices(folder / "result" / "survey.ply")["label"] == 2)
    assert iou(truth, found, 5) > 0.85
    assert iou(truth, found, 6) > 0.65

    terracut("classify", folder / "survey.ply", "--out", tmp_path / "b", "--vegetation-bands", "0,500", "--forbid", 6)
    assert {2, 4} <= set(vertices(tmp_path / "b" / "survey.ply")["label"]) <= {1, 2, 3, 4, 7, 18}
    assert "forbidden" in refusal("classify", folder / "survey.ply", "--out", tmp_path / "c", "--forbid", 99, status=2)


def test_a_model_survives_a_hillside_and_stray_points(scans, tmp_path):
    columns = columns_of(scans / "truth.ply")
    stray = np.random.default_rng(0).random(len(columns["x"])) < 0.001
    columns["z"] += 0.45 * columns["x"] - 20 * stray
    classify(scans, write_ply(tmp_path / "a.ply", columns), tmp_path / "out")
    found = vertices(tmp_path / "out" / "a.ply")["label"]
    assert min(iou(columns["label"][~stray], found[~stray], code) for code in (1, 2, 3, 4)) > 0.85


@pytest.fixture(scope="module")
def patches(scans):
    """The demo's town with ASPRS codes, and which of its points lie in a few patches."""
    columns = columns_of(scans / "truth.ply")
    codes = columns["label"] = np.array([0, 2, 6, 5, 8], "u1")[columns["label"]]
    places, rng = np.c_[columns["x"], columns["y"], columns["z"]], np.random.default_rng(0)
    chosen = np.zeros(len(codes), bool)
    for code in (2, 5, 6, 8):
        for centre in rng.choice(np.flatnonzero(codes == code), 5):
            chosen |= (np.linalg.norm(places - places[centre], axis=1) < 1.2) & (codes == code)
    return columns, chosen


@pytest.mark.parametrize("way", ["among code 1", "cut out"])
def test_a_few_patches_are_enough(patches, tmp_path, way):
    columns, chosen = patches
    if way == "cut out":
        whole = write_las(tmp_path / "a.las", columns | {"label": 0 * columns["label"]}, 6)
        write_las(tmp_path / "pieces" / "b.las", {key: values[chosen] for key, values in columns.items()}, 6)
        done = call("train", whole, "--labels", tmp_path / "pieces", "--out", tmp_path / "m")
        assert "--labels" in call("train", tmp_path / "pieces", "--out", tmp_path / "n", "--preset", "baseline").stderr
    else:
        whole = write_las(tmp_path / "a.las", columns | {"label": np.where(chosen, columns["label"], 1)}, 6)
        done = call("train", whole, "--out", tmp_path / "m")
        assert "code 1 is taken as unlabelled" in done.stderr
    assert "no held-out score" in done.stdout
    terracut("classify", whole, "--model", tmp_path / "m", "--out", tmp_path / "out", "--suggest", 3, "--confidence")
    assert np.mean(las_labels(tmp_path / "out" / "a.las") == columns["label"]) > 0.9

    areas = json.loads((tmp_path / "out" / "suggested" / "a.geojson").read_text())["features"]
    points = vertices(tmp_path / "out" / "suggested" / "a.ply")
    places = np.c_[points["x"], points["y"]]
    rings = [np.array(area["geometry"]["coordinates"][0]) for area in areas]
    inside = np.array([((places >= ring.min(0)) & (places <= ring.max(0))).all(1) for ring in rings])
    assert len(areas) == 3
    assert inside.any(0).all()
    assert inside.any(1).all()


def test_code_1_is_a_class_where_it_means_not_ground(patches, tmp_path):
    columns = patches[0]
    thinned = np.random.default_rng(0).random(len(columns["x"])) < 0.2
    codes = np.where(thinned & np.isin(columns["label"], (2, 6)), columns["label"], 1)
    codes[0] = 7
    source = write_las(tmp_path / "a.las", columns | {"label": codes}, 6)
    done = call("train", source, "--out", tmp_path / "m", "--preset", "baseline", "--merge", "7:2")
    assert terracut("info", tmp_path / "m")["classes"] == [1, 2, 6]
    assert "--merge has no effect on code 7" in done.stderr


def test_pieces_from_elsewhere_are_refused(scans, tmp_path):
    columns = columns_of(scans / "truth.ply", 500)
    write_ply(tmp_path / "pieces" / "a.ply", columns | {"z": columns["z"] + 3})
    assert "at no point" in refusal(
        "train", scans / "unlabelled.ply", "--labels", tmp_path / "pieces", "--out", tmp_path / "m"
    )
