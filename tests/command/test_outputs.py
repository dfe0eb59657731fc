"""A file is replaced only if terracut wrote that very content, from the same input."""

import fcntl
import shutil
import subprocess

import pytest
from support import PROGRAM, call, columns_of, contents, copy_frames, refusal, terracut, write_ply


def test_an_edit_survives_a_failed_rerun(scans, tmp_path):
    source = write_ply(tmp_path / "a.ply", columns_of(scans / "unlabelled.ply", 999))
    command = ("classify", source, "--model", scans / "town.model", "--out", tmp_path / "out")
    terracut(*command)
    terracut(*command, "--keep", 2, status=1)
    edited = write_ply(tmp_path / "out" / "a.ply", columns_of(source, 50)).read_bytes()
    assert "was changed" in refusal(*command, "--confidence")
    assert (tmp_path / "out" / "a.ply").read_bytes() == edited


def test_the_result_of_another_cloud_at_the_same_path_is_set_aside(scans, tmp_path):
    command = ("classify", tmp_path / "card", "--model", scans / "town.model", "--out", tmp_path / "out")
    results = []
    for count in (999, 500):
        write_ply(tmp_path / "card" / "deep" / "a.ply", columns_of(scans / "unlabelled.ply", count))
        terracut(*command)
        results.append((tmp_path / "out" / "deep" / "a.ply").read_bytes())
    assert (tmp_path / "out" / "earlier-1" / "deep" / "a.ply").read_bytes() == results[0] != results[1]


@pytest.mark.parametrize("name", ["map/000001.pgm", "map/000001.yaml", "mask/000001.png", "report.html"])
def test_an_edited_result_stops_a_run_before_it_writes(recording, tmp_path, name):
    command = ("run", copy_frames(recording, tmp_path / "in", [0, 1]), "--out", tmp_path, "--write", "mask,map")
    terracut(*command)
    (tmp_path / name).write_bytes((tmp_path / name).read_bytes()[:-1] + b"!")
    before = contents(tmp_path / "map"), contents(tmp_path / "mask")
    assert f"{name} was changed" in refusal(*command, "--max-range", 8)
    assert (contents(tmp_path / "map"), contents(tmp_path / "mask")) == before


@pytest.mark.parametrize("second_name", ["000000.png", "000007.png"])
def test_another_recording_at_the_same_path_neither_replaces_nor_mixes(recording, tmp_path, second_name):
    card, out = copy_frames(recording, tmp_path / "card", [0, 1]), tmp_path / "out"
    terracut("run", card, "--out", out, "--write", "mask,map")
    first = contents(out / "mask")
    shutil.rmtree(card)
    copy_frames(recording, card, [9])
    for side in ("left", "right"):
        (card / side / "000009.png").rename(card / side / second_name)
    terracut("run", card, "--out", out, "--write", "mask")
    assert (list(contents(out / "mask")), contents(out / "earlier-1" / "mask")) == ([second_name], first)
    assert not (out / "map").exists()


@pytest.mark.parametrize("name", ["eval.html", "errors/000000.png"])
def test_eval_keeps_a_users_own_report_and_pictures(demo, tmp_path, name):
    (tmp_path / "errors").mkdir()
    (tmp_path / name).write_text("mine")
    camera = demo[0] / "demo-camera"
    assert "not replaced" in refusal("eval", "--truth", camera / "truth", "--result", camera, "--out", tmp_path)
    assert (tmp_path / name).read_text() == "mine"


def test_demo_keeps_a_users_own_files(tmp_path):
    mine = tmp_path / "demo-camera" / "recording" / "calib.txt"
    mine.parent.mkdir(parents=True)
    mine.write_text("mine")
    assert "not replaced" in refusal("demo", "--out", tmp_path)
    assert mine.read_text() == "mine"


def test_a_model_is_replaced_only_by_its_own_continuation(recording, tmp_path):
    source, model = copy_frames(recording, tmp_path / "in", [0]), tmp_path / "a.model"
    run = ("run", source, "--out", tmp_path / "out", "--write", "mask", "--preset", "baseline", "--save", model)
    terracut(*run)
    terracut(*run)
    terracut(*run, "--model", model)
    assert [path.name for path in tmp_path.glob("*.model")] == ["a.model"]
    continued = model.read_bytes()
    assert "a.earlier-1.model" in call(*run).stderr
    assert (tmp_path / "a.earlier-1.model").read_bytes() == continued

    model.unlink()
    terracut("train", source / "left", "--labels", recording.parent / "truth", "--out", model, "--preset", "baseline")
    labelled = model.read_bytes()
    assert "trained on labels" in refusal(*run)
    assert model.read_bytes() == labelled


def test_a_training_with_bad_inputs_leaves_the_earlier_model(scans, tmp_path):
    write_ply(tmp_path / "in" / "a.ply", columns_of(scans / "truth.ply"))
    (tmp_path / "in" / "b.ply").write_text("ply")
    model = shutil.copy(scans / "town.model", tmp_path / "a.model")
    result = terracut("train", tmp_path / "in", "--out", model, "--preset", "baseline", status=1)
    assert result["model"] == str(tmp_path / "a.partial.model")
    assert model.read_bytes() == (scans / "town.model").read_bytes()


def test_commands_that_write_to_one_folder_take_turns(scans, tmp_path):
    source, out = write_ply(tmp_path / "a.ply", columns_of(scans / "unlabelled.ply", 999)), tmp_path / "out"
    out.mkdir()
    with (out / ".terracut-lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        command = [PROGRAM, "classify", source, "--model", scans / "town.model", "--out", out]
        process = subprocess.Popen(command, stderr=subprocess.PIPE, text=True)
        assert "waiting" in process.stderr.readline()
        (out / "a.ply").write_text("the other command's")
    assert "not replaced" in process.communicate()[1]
    assert (out / "a.ply").read_text() == "the other command's"
