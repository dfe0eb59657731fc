import pytest
from support import terracut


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
