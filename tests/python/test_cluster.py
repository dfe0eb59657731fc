import os
import signal
import subprocess
import sys

import laspy
import numpy as np
import pytest
import terracut
from clouds import UTM, write_las
from distributed import LocalCluster
from support import columns_of


@pytest.fixture
def cluster():
    with LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as local:
        yield local


def test_a_cluster_gives_one_processes_labels_though_a_worker_is_killed(scans, tmp_path, cluster):
    columns = columns_of(scans / "truth.ply")
    for index in range(10):
        write_las(tmp_path / "in" / f"{index}.las", {**columns, "x": columns["x"] + 48 * index}, 1, UTM)
    (tmp_path / "in" / "bad.las").write_text("LASF")
    victims = [cluster.workers[0].pid]

    def kill_one(_unit, done, total):
        if victims and done < total - 4:
            os.kill(victims.pop(), signal.SIGKILL)

    arguments = (tmp_path / "in", scans / "town.model")
    with pytest.warns(UserWarning, match="bad.las"):
        alone = terracut.classify(*arguments, tmp_path / "alone", confidence=True)
    with pytest.warns(UserWarning, match="bad.las"):
        spread = terracut.classify(
            *arguments, tmp_path / "spread", confidence=True, scheduler=cluster, progress=kill_one
        )
    assert not victims
    assert spread["failures"] == alone["failures"]
    assert max(file["neighbours"] for file in spread["files"]) == 6
    # One process takes adjoining files as one cloud, so the ground filter sees further than a worker's does.
    for index in range(10):
        one, other = (laspy.read(tmp_path / folder / f"{index}.las") for folder in ("spread", "alone"))
        assert np.array_equal(one.classification, other.classification)
        assert np.mean(abs(one["confidence"] - other["confidence"]) < 1e-3) > 0.999
    assert (tmp_path / "spread" / "summary.csv").read_bytes() == (tmp_path / "alone" / "summary.csv").read_bytes()

    (tmp_path / "in" / "bad.las").unlink()
    before = (tmp_path / "spread" / "3.las").read_bytes()
    (tmp_path / "spread" / "3.las").unlink()
    again = [
        "classify",
        "in",
        "--model",
        scans / "town.model",
        "--out",
        "spread",
        "--confidence",
        "--scheduler",
        cluster.scheduler_address,
    ]
    assert "Skipped 9 files" in subprocess.check_output(
        [sys.executable, "-m", "terracut", *again], cwd=tmp_path, text=True
    )
    assert (tmp_path / "spread" / "3.las").read_bytes() == before
