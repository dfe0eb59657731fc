import os
import pickle
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import terracut
from sklearn.base import clone
from support import call, columns_of, vertices, write_ply


def arrays(path, count=None):
    columns = columns_of(path, count)
    return np.stack([columns[axis] for axis in "xyz"], 1), columns["label"]


def test_fit_and_predict_equal_the_commands(scans, tmp_path):
    classifier = terracut.Classifier().fit(*arrays(scans / "labelled.ply"))
    classifier.save(tmp_path / "m")
    assert (tmp_path / "m").read_bytes() == (scans / "town.model").read_bytes()
    points, truth = arrays(scans / "truth.ply")
    expected = vertices(scans / "result" / "unlabelled.ply")["label"]
    for given in (
        points,
        np.asfortranarray(points.astype(">f8")),
        scans / "truth.ply",
        terracut.read_cloud(scans / "truth.ply"),
    ):
        assert np.array_equal(classifier.predict(given), expected)
    assert np.array_equal(pickle.loads(pickle.dumps(classifier)).predict(points), expected)
    assert classifier.score(points, truth) == np.mean(expected == truth)
    chances = classifier.predict_proba(points)
    assert np.allclose(chances.sum(1), 1, atol=1e-5)
    assert np.mean(classifier.classes_[chances.argmax(1)] == expected) > 0.999
    in_feet = terracut.Classifier.load(tmp_path / "m", units="ft", tile_points=10_000)
    assert np.mean(in_feet.predict(points.astype("f8") / 0.3048) == expected) > 0.999


def test_own_features_join_ours_and_the_command_finds_them(scans, tmp_path):
    points, _ = arrays(scans / "truth.ply", 3000)
    stripes = (points[:, 0] % 2 < 1).astype(int)
    table = np.c_[points, stripes, np.zeros(3000)]
    with pytest.warns(UserWarning, match="unlabelled=-1"), pytest.raises(terracut.InputError, match="two classes"):
        terracut.Classifier().fit(table, stripes)
    classifier = clone(terracut.Classifier(unlabelled=-1).set_params(seed=3)).fit(
        [table[:1500], table[1500:]], [stripes[:1500], stripes[1500:]]
    )
    assert classifier.score(table, stripes) > 0.97
    classifier.save(tmp_path / "m")
    source = write_ply(
        tmp_path / "a.ply", {**dict(zip("xyz", points.T, strict=True)), "feature_0": stripes.astype("f4")}
    )
    terracut.classify(source, tmp_path / "m", tmp_path / "out")
    assert np.array_equal(vertices(tmp_path / "out" / "a.ply")["label"], classifier.predict(table))
    assert (
        "feature_0"
        in terracut.train(tmp_path / "out", tmp_path / "again", features=["feature_0"], unlabelled=-1)["features"]
    )
    with pytest.raises(terracut.InputError, match="feature_0"):
        classifier.predict(points)


def test_mistakes_raise(scans):
    points, labels = arrays(scans / "truth.ply", 500)
    for mistake in (
        lambda: terracut.Classifier().predict(points),
        lambda: terracut.Classifier().fit(points[:, :2], labels),
        lambda: terracut.Classifier().fit(points, labels[1:]),
        lambda: terracut.Classifier().fit(points, labels + 0.5),
        lambda: terracut.Classifier(kernel="cubic").fit(points, labels),
        lambda: terracut.Classifier().fit(terracut.Cloud(points, labels=labels, faces=[[0, 1, 500]])),
        lambda: terracut.run("anything", "out", no_such_option=1),
    ):
        with pytest.raises(terracut.ArgumentError):
            mistake()
    with pytest.raises(terracut.InputError, match="no such file"):
        terracut.info(os.fsdecode(b"\xff"))


def test_commands_report_progress_and_warn_of_bad_files(scans, tmp_path):
    (tmp_path / "bad.ply").write_text("ply")
    seen = []
    with pytest.warns(UserWarning, match="bad.ply"):
        result = terracut.classify(
            [scans / "truth.ply", tmp_path / "bad.ply"],
            scans / "town.model",
            tmp_path / "out",
            keep=[1, 2],
            confidence=True,
            progress=lambda *news: seen.append(news),
        )
    assert (len(result["failures"]), seen[-1]) == (1, ("files", 2, 2))
    assert terracut.evaluate(scans / "truth.ply", tmp_path / "out" / "truth.ply")["accuracy"] > 0.99


def test_ctrl_c_raises_keyboard_interrupt(scans, tmp_path):
    script = "import sys, terracut; terracut.train(sys.argv[1], sys.argv[2], progress=lambda *_: print(flush=True))"
    process = subprocess.Popen(
        [sys.executable, "-c", script, scans / "labelled.ply", tmp_path / "m"],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
    )
    process.stdout.readline()
    process.send_signal(signal.SIGINT)
    assert b"KeyboardInterrupt" in process.communicate()[1]
    assert not (tmp_path / "m").exists()


def test_the_plain_program_says_what_needs_the_package(scans, tmp_path):
    (tmp_path / "a.mcap").touch()
    for arguments in (
        ("run", tmp_path / "a.mcap"),
        ("classify", scans, "--model", scans / "town.model", "--scheduler", "tcp://127.0.0.1:1"),
    ):
        assert "pip install" in call(*arguments, "--out", tmp_path).stderr


def test_the_stub_names_all_that_the_module_has():
    stub = (Path(terracut.__file__).parent / "_core.pyi").read_text()
    owners = (terracut._core, terracut._core.Costmap, terracut._core.Segmentation, terracut._core.Segmenter)
    assert [name for owner in owners for name in dir(owner) if name[0] != "_" and f" {name}" not in stub] == []
