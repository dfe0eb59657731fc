import numpy as np
import pytest
from clouds import FOOT, assert_same_but_labels, classify, geo_keys, las_labels, wkt, write_las
from support import columns_of, refusal, terracut, write_ply

METRIC = 'PROJCS["a",GEOGCS["b",UNIT["degree",0.0174]],UNIT["metre",1]]'


OREGON = (
    'PROJCS["x",GEOGCS["NAD83",DATUM["North_American_Datum_1983",SPHEROID["GRS 1980",6378137,298.257222101]],'
    'PRIMEM["Greenwich",0],UNIT["degree",0.0174532925199433]],PROJECTION["Lambert_Conformal_Conic_2SP"],'
    'PARAMETER["standard_parallel_1",43],PARAMETER["standard_parallel_2",45.5],PARAMETER["latitude_of_origin",41.75],'
    'PARAMETER["central_meridian",-120.5],PARAMETER["false_easting",1312335.958],UNIT["foot",0.3048]]'
)


@pytest.mark.parametrize(
    ("records", "options", "across", "up"),
    [
        (geo_keys({1024: 1, 3072: 26995, 3076: 9003}), (), FOOT, FOOT),
        (geo_keys({1024: 1, 3072: 2994}), (), FOOT, FOOT),
        (geo_keys({1024: 1, 3072: 32767, 3076: 32767, 3077: FOOT}), (), FOOT, FOOT),
        (geo_keys({1024: 1, 3072: 26915, 4096: 6360}), (), 1, FOOT),
        (wkt(f'COMPD_CS["c",{METRIC},VERT_CS["d",UNIT["US survey foot",1.0]]]'), (), 1, FOOT),
        (wkt('PROJCRS["a",BASEGEOGCRS["b"],AXIS["x",east,LENGTHUNIT["foot",0.3048]]]'), (), FOOT, FOOT),
        (geo_keys({1024: 1, 3072: 8035}), (), FOOT, FOOT),
        (geo_keys({1024: 1, 3072: 2314}), (), 0.3047972654, 0.3047972654),
        (geo_keys({1024: 1, 3072: 29999, 3076: 9002}), (), FOOT, FOOT),
        (geo_keys({1024: 1, 3072: 26915, 4096: 5103}), (), 1, 1),
        (wkt(OREGON), (), FOOT, FOOT),
        (geo_keys({1024: 3, 2048: 4978}), ("--units", "m"), 1, 1),
        (wkt(METRIC), ("--units", "ft,m"), FOOT, 1),
    ],
)
def test_a_model_in_metres_labels_a_file_in_feet(scans, corner, tmp_path, records, options, across, up):
    points, labels = corner
    scaled = {"x": points["x"] / across, "y": points["y"] / across, "z": points["z"] / up, "label": 0 * labels}
    source = write_las(tmp_path / "a.las", scaled, 6, records)
    assert classify(scans, source, tmp_path / "out", *options)["files"][0]["warnings"] == []
    assert np.mean(las_labels(tmp_path / "out" / "a.las") == labels) > 0.99
    assert_same_but_labels(source, tmp_path / "out" / "a.las")


@pytest.mark.parametrize(
    "records", [geo_keys({1024: 1, 3072: 29999}), geo_keys({3072: 32631, 4096: 29999}), wkt('PROJCS["a",GEOG')]
)
def test_an_unknown_system_is_not_taken_for_metres(scans, corner, tmp_path, records):
    source = write_las(tmp_path / "a.las", {**corner[0], "label": corner[1]}, 6, records)
    assert "--units" in classify(scans, source, tmp_path / "out", status=1)["failures"][0]
    classify(scans, source, tmp_path / "out", "--units", "m")


def test_earth_centred_coordinates_are_refused(scans, corner, tmp_path):
    x, y, z = corner[0].values()
    write_ply(tmp_path / "in" / "a.ply", {"x": z + 4.1e6, "y": x + 1e6, "z": y + 4.77e6})
    # On the equator, only the stated system tells.
    on_equator = {"x": x, "y": z - 142_000, "z": y, "label": corner[1]}
    write_las(tmp_path / "in" / "b.las", on_equator, 1, geo_keys({1024: 3, 2048: 4978}))
    failures = classify(scans, tmp_path / "in", tmp_path / "out", status=1)["failures"]
    assert ["earth-centred" in failure for failure in failures] == [True, True]


def test_degrees_must_be_reprojected(scans, corner, tmp_path):
    points, labels = corner
    write_las(tmp_path / "in" / "a.las", {**points, "label": labels}, 1, geo_keys({1024: 2, 2048: 4326}))
    write_ply(tmp_path / "in" / "b.ply", {"x": points["x"] / 1e5 + 5, "y": points["y"] / 1e5 + 52, "z": points["z"]})
    failures = classify(scans, tmp_path / "in", tmp_path / "out", status=1)["failures"]
    assert ["reproject" in failure for failure in failures] == [True, True]
    assert "reproject" in refusal("train", tmp_path / "in" / "a.las", "--out", tmp_path / "m")


def test_info_warns_of_an_unknown_system_and_of_another_up(scans, tmp_path):
    columns = columns_of(scans / "truth.ply")
    info = terracut("info", write_las(tmp_path / "a.las", columns, 1, geo_keys({3072: 29999})))
    assert "EPSG:29999" in info["warning"]
    assert "horizontal_unit_m" not in info
    turned = write_ply(tmp_path / "a.ply", {"x": columns["x"], "y": columns["z"], "z": columns["y"]})
    assert "along y" in terracut("info", turned)["warning"]
