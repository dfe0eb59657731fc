import laspy
import numpy as np
import pytest
import rasterio
import terracut
from support import columns_of


@pytest.fixture(scope="module")
def points(demo):
    columns = columns_of(demo[0] / "demo-terrain" / "survey.ply")
    return np.c_[columns["x"], columns["y"], columns["z"]]


def test_arrays_give_what_the_command_does(demo, points):
    found = terracut.find_ground(points, heights=True, rasters=True)
    result = demo[0] / "demo-terrain" / "result"
    assert np.array_equal(found.labels, columns_of(result / "survey.ply")["label"])
    assert np.percentile(abs(found.heights[found.mask]), 95) < 0.15
    with rasterio.open(result / "dtm" / "survey.tif") as dtm:
        assert np.array_equal(dtm.read(1, masked=True).filled(np.nan), found.rasters.dtm, equal_nan=True)
        assert (dtm.bounds.left, dtm.bounds.top) == (found.rasters.west, found.rasters.north)


def test_a_sweep_is_known_by_its_shape():
    bearing, dip = (grid.ravel() for grid in np.meshgrid(np.linspace(0, 6.28, 900), np.linspace(0.06, 0.4, 32)))
    reach = np.minimum(1.7 / dip, np.where(abs(bearing - 1) < 0.2, 6, 99))
    sweep = np.c_[reach * np.cos(bearing), reach * np.sin(bearing), -reach * dip]
    sweep[0] = np.nan
    found = terracut.find_ground(sweep, heights=True)
    assert found.labels[0] == 0
    assert np.array_equal(found.labels, terracut.find_ground(sweep, kind="sweep").labels)
    assert np.allclose(found.heights[1:], sweep[1:, 2] + 1.7, atol=0.05)
    assert not found.mask[sweep[:, 2] > -1.4].any()
    assert found.mask[sweep[:, 2] < -1.69].mean() > 0.98


@pytest.mark.parametrize("extension", ["las", "ply"])
def test_a_written_cloud_reads_back(points, tmp_path, extension):
    path, places = tmp_path / f"a.{extension}", points[:5000] + np.array([5e5, 6e6, 0])
    labels, extra = np.arange(5000) % 6, np.linspace(0, 1, 5000, dtype="f4")
    wkt = rasterio.CRS.from_epsg(32631).to_wkt() if extension == "las" else None
    terracut.write_cloud(path, places, labels, {"extra": extra}, wkt=wkt)
    back = terracut.read_cloud(path, features=["extra"])
    assert np.allclose(back.positions, places, atol=1e-3, rtol=0)
    assert np.array_equal(back.labels, labels)
    assert np.array_equal(back.attributes["extra"], extra)
    with pytest.raises(terracut.OutputError, match="overwrite"):
        terracut.write_cloud(path, places)
    if wkt:
        assert np.array_equal(laspy.read(path)["extra"], extra)
        terracut.ground(path, tmp_path / "out", write=["dtm"])
        with rasterio.open(tmp_path / "out" / "dtm" / "a.tif") as dtm:
            assert dtm.crs.to_epsg() == 32631
