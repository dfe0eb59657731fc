import csv

import laspy
import numpy as np
import pytest
import rasterio
from clouds import UTM, assert_same_but_labels, geo_keys, las_labels, write_las
from support import columns_of, refusal, terracut, vertices, write_ply

EAST, NORTH = 500_000, 6_500_000


def hillside(x, y):
    return 100 + 0.15 * x + 2 * np.sin(y / 15)


def survey(width=96, depth=64, density=5, seed=0):
    """A hillside with a flat-roofed hall and a tree on every 48 m. The label is the truth."""
    rng = np.random.default_rng(seed)
    x, y = rng.uniform(0, [[width], [depth]], (2, int(width * depth * density)))
    z = hillside(x, y) + rng.normal(0, 0.02, len(x))
    hall = (abs(x % 48 - 24) < 10) & (abs(y % 48 - 20) < 8)
    tree = (np.hypot(x % 48 - 6, y % 48 - 40) < 4) & (rng.random(len(x)) < 0.7)
    z[hall] = hillside(x // 48 * 48 + 24, y // 48 * 48 + 20)[hall] + 8
    z[tree] += rng.uniform(4, 12, tree.sum())
    return {"x": x, "y": y, "z": z, "label": np.select([hall, tree], [6, 5], 2).astype("u1")}


def blank(columns):
    return columns | {"label": np.zeros_like(columns["label"])}


def raster(path):
    """Its values, with NaN for no data, and the coordinates of their cells."""
    with rasterio.open(path) as source:
        rows, columns = np.indices(source.shape) + 0.5
        place = source.transform
        return source.read(1, masked=True).filled(np.nan), place.c + place.a * columns, place.f + place.e * rows


def summary(out):
    return list(csv.DictReader((out / "summary.csv").read_text().splitlines()))


def test_the_cloud_changes_only_in_its_classes_which_do_not_affect_the_ground(tmp_path):
    truth = survey()
    before = np.random.default_rng(1).choice([0, 1, 2, 6, 7, 18], len(truth["x"])).astype("u1")
    write_las(tmp_path / "in" / "blank.laz", blank(truth), 6)
    write_las(tmp_path / "in" / "used.laz", truth | {"label": before}, 6)
    terracut("ground", tmp_path / "in", "--out", tmp_path / "out")
    assert_same_but_labels(tmp_path / "in" / "used.laz", tmp_path / "out" / "used.laz")
    fresh, used = (las_labels(tmp_path / "out" / name) for name in ("blank.laz", "used.laz"))
    assert np.mean(fresh == np.where(truth["label"] == 2, 2, 1)) > 0.995
    assert not np.any(fresh[truth["label"] != 2] == 2)
    expected = np.where(fresh == 2, 2, np.where(before > 2, before, 1))
    expected[1] = before[1]  # It is withheld.
    assert np.array_equal(used, expected)


def test_rasters_and_heights_are_right_and_georeferenced(tmp_path):
    truth = survey()
    source = write_las(tmp_path / "a.las", blank(truth), 1, UTM)
    out = tmp_path / "out"
    terracut("ground", source, "--out", out, "--write", "dtm,dsm,chm,height", "--resolution", 0.5)
    with rasterio.open(out / "dtm" / "a.tif") as dtm:
        assert (dtm.crs.to_epsg(), dtm.nodata, dtm.dtypes, dtm.units) == (32631, -9999, ("float32",), ("metre",))
        assert tuple(dtm.bounds) == (EAST, NORTH, EAST + 96, NORTH + 64)
        assert dtm.block_shapes == [(256, 256)]
        assert dtm.compression
    (dtm, x, y), (dsm, _, _), (chm, _, _) = (raster(out / kind / "a.tif") for kind in ("dtm", "dsm", "chm"))
    error = dtm - hillside(x - EAST, y - NORTH)
    assert np.median(abs(error)) < 0.02
    assert abs(error).max() < 0.5
    assert np.allclose(chm, dsm - dtm, atol=1e-3)
    assert chm.min() >= 0
    roof = (abs(x - EAST - 24) < 9) & (abs(y - NORTH - 20) < 7)
    assert np.allclose(dsm[roof], hillside(24, 20) + 8, atol=0.01)
    heights = laspy.read(out / "a.las")["height_above_ground"]
    assert np.percentile(abs(heights - (truth["z"] - hillside(truth["x"], truth["y"]))), 99) < 0.4


def test_a_roof_wider_than_any_opening_is_not_ground(tmp_path):
    rng = np.random.default_rng(0)
    x, y = rng.uniform(0, 300, (2, 45_000))
    roof = np.maximum(abs(x - 150), abs(y - 150)) < 100
    write_ply(tmp_path / "a.ply", {"x": x, "y": y, "z": 10 * roof + rng.normal(50, 0.03, len(x))})
    terracut("ground", tmp_path / "a.ply", "--out", tmp_path / "out")
    assert np.mean((vertices(tmp_path / "out" / "a.ply")["label"] == 2) == ~roof) > 0.999


def test_feet_stay_feet(tmp_path):
    truth, foot = survey(), 1200 / 3937
    feet = blank(truth) | {axis: truth[axis] / foot for axis in "xyz"}
    source = write_las(tmp_path / "a.las", feet, 1, geo_keys({1024: 1, 3072: 2263, 4099: 9003}))
    terracut("ground", source, "--out", tmp_path / "out", "--write", "dtm,height")
    dtm, x, y = raster(tmp_path / "out" / "dtm" / "a.tif")
    assert x[0, 1] - x[0, 0] == pytest.approx(2)
    assert np.median(abs(dtm * foot - hillside((x - EAST) * foot, (y - NORTH) * foot))) < 0.02
    heights = np.array(laspy.read(tmp_path / "out" / "a.las")["height_above_ground"])
    assert np.median(heights[truth["label"] == 6]) * foot == pytest.approx(8, abs=0.3)


def test_the_terrain_stops_near_the_edge_of_the_data(tmp_path):
    truth = survey(96, 96)
    inside = truth["x"] + truth["y"] < 100
    source = write_ply(tmp_path / "a.ply", {axis: truth[axis][inside] for axis in "xyz"})
    terracut("ground", source, "--out", tmp_path / "out", "--write", "dtm")
    dtm, x, y = raster(tmp_path / "out" / "dtm" / "a.tif")
    assert np.isfinite(dtm[x + y < 100]).all()
    assert np.isnan(dtm[x + y > 112]).all()
    assert not (tmp_path / "out" / "a.ply").exists()


def test_noise_is_found_and_leaves_the_terrain_alone(tmp_path):
    truth = survey()
    rng = np.random.default_rng(2)
    kind = rng.choice(4, len(truth["x"]), p=[0.989, 0.0007, 0.0003, 0.01])
    z = np.choose(kind, [truth["z"], hillside(truth["x"], truth["y"]) - rng.uniform(4, 30, len(kind)), 220, -9999])
    write_ply(tmp_path / "a.ply", blank(truth) | {"z": z})
    terracut("ground", tmp_path / "a.ply", "--out", tmp_path / "out", "--write", "cloud,dtm,dsm")
    found = vertices(tmp_path / "out" / "a.ply")["label"]
    assert np.array_equal(np.where(found > 2, found, 0), np.choose(kind, [0, 7, 18, 7]))
    dtm, x, y = raster(tmp_path / "out" / "dtm" / "a.tif")
    assert abs(dtm - hillside(x, y)).max() < 0.5
    assert raster(tmp_path / "out" / "dsm" / "a.tif")[0].max() < 135


def test_tiles_threads_and_neighbours_leave_no_seams(tmp_path):
    columns = blank(survey(480, 48, density=2))
    whole = write_las(tmp_path / "a.laz", columns, 6, UTM)
    options = ("--write", "cloud,dtm", "--resolution", 1)
    for name, more in {"whole": (), "one": ("--threads", 1), "tiled": ("--tile-size", 128)}.items():
        terracut("ground", whole, "--out", tmp_path / name, *options, *more)
    labels, dtm = las_labels(tmp_path / "whole" / "a.laz"), raster(tmp_path / "whole" / "dtm" / "a.tif")[0]
    for name in ("a.laz", "dtm/a.tif"):
        assert (tmp_path / "one" / name).read_bytes() == (tmp_path / "whole" / name).read_bytes()
    assert np.mean(las_labels(tmp_path / "tiled" / "a.laz") == labels) > 0.9999
    assert np.mean(abs(raster(tmp_path / "tiled" / "dtm" / "a.tif")[0] - dtm) < 1e-3) > 0.999

    west = columns["x"] < 216  # Through a hall.
    for name, part in (("west", west), ("east", ~west)):
        write_las(tmp_path / "in" / f"{name}.laz", {key: values[part] for key, values in columns.items()}, 6, UTM)
    out = tmp_path / "out"
    for statuses in (["done", "done"], ["done", "skipped"]):
        files = terracut("ground", tmp_path / "in", "--out", out, *options)["files"]
        assert sorted(file["status"] for file in files) == statuses
        joined = np.hstack([raster(out / "dtm" / f"{name}.tif")[0] for name in ("west", "east")])
        assert np.mean(abs(joined - dtm) < 1e-3) > 0.999
        (out / "dtm" / "east.tif").unlink()


def test_the_summary_ranks_the_worst_terrain_first_and_a_bad_file_stops_nothing(tmp_path):
    good = survey()
    holed = np.hypot(good["x"] - 48, good["y"] - 45) > 13
    write_ply(tmp_path / "in" / "a.ply", good)
    write_ply(tmp_path / "in" / "<b>.ply", {key: values[holed] for key, values in good.items()})
    (tmp_path / "in" / "c.ply").write_text("ply\nnonsense")
    terracut("ground", tmp_path / "in", "--out", tmp_path / "out", status=1)
    rows = summary(tmp_path / "out")
    assert [(row["file"], row["status"]) for row in rows] == [
        ("c.ply", "failed"),
        ("<b>.ply", "done"),
        ("a.ply", "done"),
    ]
    page = (tmp_path / "out" / "report" / "<b>.ply.html").read_text()
    assert "<b>" not in page
    assert page.count("<img") >= 4


@pytest.mark.parametrize(
    "points", [[[0, 0, 0]], [[5, 5, 1]] * 9, [[x, 0, 0] for x in range(9)], [[0, 0, 0], [1e7, 1e7, 1e30]]]
)
def test_degenerate_clouds_get_an_answer(tmp_path, points):
    write_ply(tmp_path / "a.ply", dict(zip("xyz", np.array(points, float).T, strict=True)))
    assert terracut("ground", tmp_path / "a.ply", "--out", tmp_path / "out", "--write", "height")["points"] == len(
        points
    )


def test_bad_requests_are_refused(tmp_path):
    source = write_ply(tmp_path / "a.ply", survey(20, 20))
    assert "input" in refusal("ground", source, "--out", tmp_path)
    write_ply(tmp_path / "far.ply", {"x": np.array([0, 1e7]), "y": np.array([0, 1e7]), "z": np.zeros(2)})
    failures = terracut("ground", tmp_path / "far.ply", "--out", tmp_path / "out", "--write", "dtm", status=1)[
        "failures"
    ]
    assert "far.ply" in failures[0]
    assert "--resolution" in failures[0]


def test_eval_gives_the_terrain_error_against_ground_and_check_points(tmp_path):
    truth = survey()
    write_las(tmp_path / "truth.las", truth, 6)
    write_las(tmp_path / "same.las", truth, 6)
    write_las(tmp_path / "high.las", truth | {"z": truth["z"] + 0.25}, 6)
    write_las(tmp_path / "roofed.las", truth | {"label": np.where(truth["label"] == 6, 2, truth["label"])}, 6)

    def terrain(name):
        return terracut("eval", "--truth", tmp_path / "truth.las", "--result", tmp_path / name)["terrain"]

    assert terrain("same.las")["rmse_m"] == 0
    assert terrain("high.las")["mean_m"] == pytest.approx(0.25, abs=1e-3)
    assert terrain("roofed.las")["largest_m"] > 8

    rows = [f"{EAST + x},{NORTH + y},{hillside(x, y) - 0.5}" for x, y in ((5, 5), (50, 30), (90, 60), (500, 500))]
    (tmp_path / "checks.csv").write_text("\n".join(["x,y,z", *rows]))
    checks = terracut("eval", "--check-points", tmp_path / "checks.csv", "--result", tmp_path / "same.las")[
        "check_points"
    ]
    assert checks["errors_m"][:3] == pytest.approx([0.5] * 3, abs=0.06)
    assert checks["outside"] == 1


def test_the_demo_finds_its_terrain(demo):
    assert demo[1]["terrain"]["rmse_m"] < 0.25
    truth, found = (columns_of(demo[0] / "demo-terrain" / name)["label"] for name in ("truth.ply", "result/survey.ply"))
    assert np.mean(found[truth == 2] == 2) > 0.95
    assert np.mean(found[truth == 6] == 2) < 0.03  # The feet of walls are on the ground.
