import pytest
from clouds import classify
from support import columns_of, terracut, vertices, write_ply


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    out = tmp_path_factory.mktemp("demo")
    return out, terracut("demo", "--out", out)


@pytest.fixture(scope="session")
def recording(demo):
    return demo[0] / "demo-camera" / "recording"


@pytest.fixture(scope="session")
def scans(demo):
    return demo[0] / "demo-scans"


@pytest.fixture(scope="session")
def corner(scans, tmp_path_factory):
    """Some points, to the millimetre, and the labels that they get from a plain PLY."""
    folder = tmp_path_factory.mktemp("corner")
    columns = columns_of(scans / "truth.ply", 6000)
    points = {axis: columns[axis].astype("f8").round(3) for axis in "xyz"}
    classify(scans, write_ply(folder / "a.ply", points), folder / "out")
    return points, vertices(folder / "out" / "a.ply")["label"]
