import pytest
from support import call, contents, copy_frames, refusal, terracut


def test_options_that_do_not_apply_are_usage_errors(recording, scans, tmp_path):
    run = ("run", recording, "--out", tmp_path)
    for command, option in (
        ((*run, "--preset", "classic"), ("--step", 0.3)),
        ((*run, "--preset", "baseline"), ("--slack-penalty", 3)),
        (run, ("--pair-within", 1)),
        (("train", scans / "labelled.ply", "--out", tmp_path / "m"), ("--body-mask", "missing.png")),
        (("train", recording, "--out", tmp_path / "m"), ("--merge", "3:5")),
        (("train", recording / "left", "--labels", recording, "--out", tmp_path / "m"), ("--units", "ft")),
    ):
        assert option[0] in refusal(*command, *option, status=2)


def test_baseline_replaces_a_bad_one(recording, tmp_path):
    source = copy_frames(recording, tmp_path / "in", [0])
    (source / "calib.txt").write_text((source / "calib.txt").read_text().replace("-126", "0"))
    assert "baseline is zero" in refusal("run", source, "--out", tmp_path)
    found = terracut("run", source, "--out", tmp_path, "--baseline", 0.3)["camera_height_m"]
    assert found == pytest.approx(1.3, abs=0.05)


def test_a_hint_names_no_option_that_was_given(recording, tmp_path):
    run = ("run", copy_frames(recording, tmp_path / "in", [0]), "--out", tmp_path)
    said = call(*run, "--camera-height", 9).stderr
    assert ("--camera-pitch" in said, "--camera-height" in said) == (True, False)
    assert "--camera-pitch" not in call(*run, "--camera-pitch", 60).stderr


def test_a_file_of_options_equals_them_and_yields_to_the_command_line(recording, tmp_path):
    source, config = copy_frames(recording, tmp_path / "in", [0]), tmp_path / "robot.yaml"
    config.write_text("\ufeff# Ours\r\nMax_Range: 9\r\nwrite: [teacher]\rstep: 0.5\r\n")
    terracut("run", source, "--out", tmp_path / "a", "--config", config, "--step", 0.03)
    terracut("run", source, "--out", tmp_path / "b", "--max-range", 9, "--write", "teacher")
    assert contents(tmp_path / "a" / "teacher") == contents(tmp_path / "b" / "teacher")
    for text, cause in (("stepp: 1", "'stepp'"), ("step: high", "a number"), ("step = 1", "lines such as")):
        config.write_text(text)
        error = refusal("run", source, "--out", tmp_path / "a", "--config", config)
        assert (cause in error, "robot.yaml" in error) == (True, True)
