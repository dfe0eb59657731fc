import shutil
import signal
import subprocess
import time

import numpy as np
import pytest
import yaml
from PIL import Image
from support import PROGRAM, call, contents, copy_frames, pixels, refusal, terracut, vertices

PRESETS = ["default", "classic", "baseline"]


def test_demo_learns_both_scenes(demo):
    out, result = demo
    assert result["camera"]["accuracy"] > 0.97
    assert result["scans"]["miou"] > 0.9
    report = (out / "demo-camera" / "report.html").read_text()
    assert all(part in report for part in ("data:image/jpeg;base64", "<polyline", "Time per stage"))


@pytest.mark.parametrize("preset", PRESETS)
def test_resumed_run_on_one_thread_equals_unbroken_run_on_two(recording, tmp_path, preset):
    def run(name, frames, out, *options):
        source = copy_frames(recording, tmp_path / name, frames)
        terracut(
            "run",
            source,
            "--out",
            tmp_path / out,
            "--write",
            "mask,confidence",
            "--save",
            tmp_path / f"{name}.m",
            *options,
        )

    run("whole", range(5), "a", "--preset", preset, "--seed", 3, "--threads", 2)
    run("start", range(2), "b", "--preset", preset, "--seed", 3, "--threads", 1)
    run("rest", range(2, 5), "b", "--model", tmp_path / "start.m", "--threads", 1)
    for kind in ("mask", "confidence"):
        assert contents(tmp_path / "a" / kind) == contents(tmp_path / "b" / kind)
    assert (tmp_path / "whole.m").read_bytes() == (tmp_path / "rest.m").read_bytes()


def test_frozen_model_does_not_learn(recording, tmp_path):
    source, model = copy_frames(recording, tmp_path / "in", range(3)), tmp_path / "m"
    options = ("run", source, "--out", tmp_path, "--epochs", 2, "--preset", "classic")
    first, second = terracut(*options, "--save", model)["accuracy_by_epoch"]
    assert second > first + 0.001
    first, second = terracut(*options, "--model", model, "--freeze")["accuracy_by_epoch"]
    assert second == pytest.approx(first, abs=0.0002)
    assert "--model" in refusal(*options, "--freeze", status=2)


@pytest.mark.parametrize("preset", PRESETS)
@pytest.mark.parametrize("labelled", [False, True])
def test_train_then_classify_images(recording, tmp_path, preset, labelled):
    source, truth = copy_frames(recording, tmp_path / "in", [0, 8]), recording.parent / "truth"
    inputs = [source / "left", "--labels", truth] if labelled else [source]
    terracut("train", *inputs, "--out", tmp_path / "m", "--preset", preset)
    info = terracut("info", tmp_path / "m")
    assert (info["preset"], info["classes"], info["format_version"]) == (preset, [1, 2], 2)
    terracut("classify", recording / "left" / "000004.png", "--model", tmp_path / "m", "--out", tmp_path / "out")
    assert np.mean(pixels(tmp_path / "out" / "000004.png") == pixels(truth / "000004.png")) > 0.93


def test_images_keep_any_number_of_classes_and_their_codes(tmp_path):
    rng = np.random.default_rng(0)
    colours = {7: (200, 60, 60), 40: (60, 200, 60), 255: (60, 60, 200)}
    for name in ("images", "labels"):
        (tmp_path / name).mkdir()
    codes = np.kron(rng.choice(list(colours), (4, 6)), np.ones((16, 16))).astype("u1")
    image = sum((codes == code)[..., None] * colour for code, colour in colours.items()) + rng.normal(
        0, 15, (64, 96, 3)
    )
    Image.fromarray(image.clip(0, 255).astype("u1")).save(tmp_path / "images" / "a.TIF")
    partial = Image.fromarray(np.where(np.arange(96) < 64, codes, 0).astype("u1"))
    partial.putpalette(rng.integers(0, 256, 768).tolist())
    partial.save(tmp_path / "labels" / "a.png")
    terracut("train", tmp_path / "images", "--labels", tmp_path / "labels", "--out", tmp_path / "m")
    terracut("classify", tmp_path / "images", "--model", tmp_path / "m", "--out", tmp_path / "out")
    assert np.mean(pixels(tmp_path / "out" / "a.png") == codes) > 0.95


def test_bad_frames_are_reported_and_unknown_and_the_rest_go_on(recording, tmp_path):
    source = copy_frames(recording, tmp_path / "in", range(5))
    (source / "left" / "000000.png").write_bytes(b"")
    cut = source / "right" / "000002.png"
    cut.write_bytes(cut.read_bytes()[:5000])
    (source / "right" / "000003.png").unlink()
    (source / "left" / "notes.txt").write_text("stray")
    result = terracut("run", source, "--out", tmp_path, "--write", "mask,map", status=1)
    assert len(result["failures"]) == 3
    assert str(cut) in result["failures"][1]
    for frame in range(5):
        mask = pixels(tmp_path / "mask" / f"{frame:06}.png")
        assert mask.shape == (360, 640)
        assert mask.any() == (frame in (1, 4))
        assert (pixels(tmp_path / "map" / f"{frame:06}.pgm") == 254).any() == (frame in (1, 4))


def test_frames_sort_naturally_pair_by_number_and_stay_text_in_the_report(recording, tmp_path):
    source = copy_frames(recording, tmp_path / "in", range(3))
    terracut("run", source, "--out", tmp_path / "plain")
    for side in ("left", "right"):
        for frame, number in enumerate((2, 9, 10)):
            (source / side / f"{frame:06}.png").rename(source / side / f"<b>é {number}_cam{len(side)}.PNG")
    terracut("run", source, "--out", tmp_path / "odd")
    assert np.array_equal(pixels(tmp_path / "odd/mask/<b>é 10_cam4.png"), pixels(tmp_path / "plain/mask/000002.png"))
    assert "<b>" not in (tmp_path / "odd" / "report.html").read_text()


@pytest.mark.parametrize(
    ("left", "right"),
    [
        (
            "1700000000_899000 1700000000_999000 1700000001_099000",
            "1700000000_902000 1700000001_002000 1700000001_102000",
        ),
        ("1700000000-899000 1700000000-999000 1700000001-99000", "1700000000-902000 1700000001-2000 1700000001-102000"),
        (
            "2024-05-01_12-00-59.899 2024-05-01_12-00-59.999 2024-05-01_12-01-00.099",
            "20240501T120059902 20240501T120100002 20240501T120100102",
        ),
        (
            "1520530308.175304 1520530308.211214 1520530308.243211",
            "1520530308.160407 1520530308.197330 1520530308.262886",
        ),
        (
            "l_20240501_000099 l_20240501_000100 l_20240501_000101",
            "r_20240501_000099 r_20240501_000100 r_20240501_000101",
        ),
    ],
)
def test_frames_pair_by_the_time_in_their_names(recording, tmp_path, left, right):
    source = copy_frames(recording, tmp_path / "in", range(3))
    terracut("run", source, "--out", tmp_path / "plain", "--write", "teacher")
    for side, names in (("left", left), ("right", right)):
        for frame, name in enumerate(names.split()):
            (source / side / f"{frame:06}.png").rename(source / side / f"{name}.png")
    terracut("run", source, "--out", tmp_path / "timed", "--write", "teacher")
    plain, timed = (contents(tmp_path / out / "teacher") for out in ("plain", "timed"))
    assert [timed[f"{name}.png"] for name in left.split()] == [plain[name] for name in sorted(plain)]


def test_numbers_that_start_again_pair_nothing(recording, tmp_path):
    source = copy_frames(recording, tmp_path / "in", range(3))
    for side, names in (("left", ["7_899", "7_999", "8_099"]), ("right", ["7_902", "8_002", "8_102"])):
        for frame, name in enumerate(names):
            (source / side / f"{frame:06}.png").rename(source / side / f"{name}.png")
    assert "the name or the time" in refusal("run", source, "--out", tmp_path / "out")


@pytest.mark.parametrize("scale", [0.67, 1.33])
def test_the_centre_gives_away_a_lens_for_another_resolution(recording, tmp_path, scale):
    source = copy_frames(recording, tmp_path / "in", [0])
    lens = ",".join(str(scale * value) for value in (456, 456, 320, 180))
    result = terracut("run", source, "--out", tmp_path / "out", "--intrinsics", lens, "--baseline", 0.3, status=1)
    assert "another resolution" in result["failures"][0]


def test_mistakes_are_named_before_any_work(recording, tmp_path):
    source = copy_frames(recording, tmp_path / "in", [0])
    (tmp_path / "file").write_text("precious")
    assert "not a recording" in refusal("run", tmp_path, "--out", tmp_path / "out")
    assert "cannot write" in refusal("run", source, "--out", tmp_path / "file" / "out")
    assert "not a terracut model" in refusal("run", source, "--out", tmp_path / "out", "--save", tmp_path / "file")
    (source / "left").rename(source / "mask")
    assert "overwrite an input" in refusal("run", source, "--left", "mask", "--out", source)
    assert (tmp_path / "file").read_text() == "precious"
    assert not list(tmp_path.glob("out/*/*"))
    assert call("run", source).returncode == 2
    assert call("run", source, "--out", tmp_path, "--write", "masks").returncode == 2


def test_good_models_and_other_images_are_not_replaced(recording, scans, tmp_path):
    source, model = copy_frames(recording, tmp_path / "in", [0]), tmp_path / "m"
    assert terracut("run", source, "--out", tmp_path, "--save", model)["camera_height_m"] == pytest.approx(
        1.3, abs=0.05
    )
    good = model.read_bytes()
    same = call("run", source, "--right", "left", "--out", tmp_path, "--save", model)
    assert "nothing has been learned" in same.stderr
    assert model.read_bytes() == good
    assert "for clouds" in refusal(
        "run", source, "--out", tmp_path, "--save", shutil.copy(scans / "town.model", tmp_path)
    )

    for _ in range(2):
        terracut("classify", source / "left", "--model", model, "--out", tmp_path / "labels")
    Image.open(tmp_path / "labels" / "000000.png").save(tmp_path / "labels" / "000000.png")
    assert "not replaced" in refusal(
        "classify", source / "left", "--model", model, "--out", tmp_path / "labels", "--confidence"
    )


def test_depth_in_the_wrong_unit_is_noticed(tmp_path):
    command = write_depth_recording(tmp_path, lambda depth: (depth * 100).astype("u2"))
    assert "--depth-scale" in call(*command).stderr


def test_results_in_metres_need_a_calibration(recording, tmp_path):
    source = copy_frames(recording, tmp_path / "in", [0])
    (source / "calib.txt").unlink()
    terracut("run", source, "--out", tmp_path / "out")
    assert np.mean(pixels(tmp_path / "out/mask/000000.png") == pixels(recording.parent / "truth/000000.png")) > 0.95
    for option in (("--max-range", 9), ("--write", "map")):
        assert "--calib" in refusal("run", source, "--out", tmp_path / "out", *option)
        terracut("run", source, "--out", tmp_path, *option, "--intrinsics", "420,420,319.5,179.5", "--baseline", 0.3)


def test_ctrl_c_saves_the_model(recording, tmp_path):
    command = [PROGRAM, "run", recording, "--out", tmp_path, "--save", tmp_path / "m", "--epochs", "10000"]
    with subprocess.Popen(command, stderr=subprocess.PIPE) as process:
        process.stderr.readline()
        time.sleep(0.1)
        process.send_signal(signal.SIGINT)
        assert process.wait() == 1
    assert terracut("info", tmp_path / "m")["frames"] > 0


def write_depth_recording(folder, encode, kind="depth", extension="png"):
    """A level camera 0.5 m above a floor, with a box 0.4 m high that starts 3 m ahead and 0.3 m to the left."""
    row, column = np.mgrid[0:240, 0:320]
    down, left = (row - 119.5) / 250, (159.5 - column) / 250
    depth = np.where(down > 0.5 / 8, 0.5 / down, 0)
    box = (3 * left > 0.3) & (3 * left < 1) & (3 * down > 0.1) & (3 * down < 0.5)
    depth[box] = 3
    for name in ("rgb", kind):
        (folder / name).mkdir(parents=True)
    Image.fromarray(np.where(box, 40, np.where(depth > 0, 130, 220)).astype("u1")).save(folder / "rgb" / "1.50.png")
    Image.fromarray(encode(depth)).save(folder / kind / f"1.51.{extension}")
    return ("run", folder, "--out", folder, "--intrinsics", "250,250,159.5,119.5", "--write", "map,cloud,mask")


@pytest.mark.parametrize(
    ("encode", "kind", "extension", "options"),
    [
        (lambda depth: np.where(depth > 0, depth * 1000, 65535).astype("u2"), "depth", "png", ()),
        (lambda depth: (depth * 5000).astype("u2"), "depth", "tiff", ("--depth-scale", 0.0002)),
        (lambda depth: np.where(depth > 0, depth, np.nan).astype("f4"), "depth", "tif", ()),
        (
            lambda depth: (256 * 50 / np.where(depth > 0, depth, np.inf)).astype("u2"),
            "disparity",
            "png",
            ("--baseline", 0.2),
        ),
    ],
)
def test_depth_gives_a_nav2_map_and_a_cloud(tmp_path, encode, kind, extension, options):
    terracut(*write_depth_recording(tmp_path, encode, kind, extension), *options)
    about = yaml.safe_load((tmp_path / "map" / "1.50.yaml").read_text())
    occupancy = 1 - pixels(tmp_path / "map" / about["image"])[::-1] / 255

    def around(x, y):
        column, row = ((np.array([x, y]) - about["origin"][:2]) / about["resolution"]).astype(int)
        return occupancy[row - 1 : row + 2, column - 1 : column + 2]

    assert around(3, 0.6).max() > about["occupied_thresh"]
    assert around(3, -0.6).max() < about["free_thresh"]
    for hidden in (around(5, 1.1), around(0.5, 0)):
        assert about["free_thresh"] < hidden.min() <= hidden.max() < about["occupied_thresh"]
    cloud = vertices(tmp_path / "cloud" / "1.50.ply")
    box = cloud[(cloud["label"] == 2) & (cloud["measured"] == 1)]
    assert np.allclose([np.median(box[axis]) for axis in "xyz"], [3, 0.65, 0.2], atol=0.05)


def test_unaligned_depth_is_refused_with_its_cause(tmp_path):
    command = write_depth_recording(tmp_path, lambda depth: (depth[:200] * 1000).astype("u2"))
    assert "not aligned" in terracut(*command, status=1)["failures"][0]


@pytest.mark.skipif(not shutil.which("ffmpeg"), reason="there is no ffmpeg")
def test_side_by_side_video_equals_its_folder(recording, tmp_path):
    source, video = copy_frames(recording, tmp_path / "in", range(3)), tmp_path / "a: b.mkv"
    sides = ["-i", source / "left/%06d.png", "-i", source / "right/%06d.png"]
    subprocess.run(["ffmpeg", "-v", "error", *sides, "-filter_complex", "hstack", "-c:v", "png", video], check=True)
    terracut("run", source, "--out", tmp_path / "a")
    terracut("run", video, "--out", tmp_path / "b", "--calib", source / "calib.txt", "--write", "mask,video")
    assert contents(tmp_path / "a" / "mask") == contents(tmp_path / "b" / "mask")
    written = terracut("info", tmp_path / "b" / "video.mp4")
    assert (written["frames"], 2 * written["width"], written["height"]) == (3, 640 + 360, 360)


def test_eval_scores_and_colours_both_kinds_of_error(tmp_path):
    truth = np.repeat([[1, 1, 2, 2, 0]], 20, axis=0).repeat(10, axis=1).astype("u1")
    for name, codes in (("truth", truth), ("result", np.roll(truth, 10, axis=1) % 2 + 1)):
        Image.fromarray(codes.astype("u1")).save(tmp_path / f"{name}.png")
    scores = terracut("eval", "--truth", tmp_path / "truth.png", "--result", tmp_path / "result.png", "--out", tmp_path)
    assert (scores["accuracy"], scores["miou"]) == (0.5, pytest.approx(1 / 3))
    green, dark_blue, red, cyan = pixels(tmp_path / "errors" / "truth.png")[0, 5:40:10].astype(int)
    assert green.argmax() == 1
    assert red.argmax() == 0
    assert dark_blue[2] > 100 > 20 > dark_blue[:2].max()
    assert cyan[1:].min() > 200 > 20 > cyan[0]


@pytest.mark.parametrize("name", ["mask/000000.png", "cloud/000000.ply", "map/000000.pgm", "video.mp4", "report.html"])
def test_a_users_own_file_in_the_output_folder_is_not_replaced(recording, tmp_path, name):
    source = copy_frames(recording, tmp_path, [0])
    (source / name).parent.mkdir(exist_ok=True)
    (source / name).write_text("mine")
    assert "not replaced" in refusal("run", source, "--out", source, "--write", "mask,cloud,map,video")
    assert (source / name).read_text() == "mine"


def test_another_recordings_results_are_set_aside(recording, tmp_path):
    first, second = copy_frames(recording, tmp_path / "a", [0, 1]), copy_frames(recording, tmp_path / "b", [1])
    out = tmp_path / "out"
    for spelling in (first, first / "left" / ".."):
        terracut("run", spelling, "--out", out, "--write", "mask,map")
    masks, maps = contents(out / "mask"), contents(out / "map")
    assert not list(out.glob("earlier*"))

    assert "earlier-1" in call("run", second, "--out", out, "--write", "mask").stderr
    assert list(contents(out / "mask")) == ["000001.png"]
    terracut("run", second, "--out", out, "--write", "mask,map")
    assert contents(out / "earlier-1" / "mask") == masks
    assert contents(out / "earlier-2" / "map") == maps
    assert str(first) in (out / "earlier-1" / "report.html").read_text()

    video = tmp_path / "c.mkv"
    sides = [part for side in ("left", "right") for part in ("-i", first / side / "000000.png")]
    subprocess.run(["ffmpeg", "-v", "error", *sides, "-filter_complex", "hstack", video], check=True)
    terracut("run", video, "--out", out, "--write", "mask")
    assert list(contents(out / "earlier-3" / "mask")) == ["000001.png"]


def test_a_tiff_that_claims_too_much_is_refused_unread(tmp_path):
    Image.new("RGB", (777, 777)).save(tmp_path / "a.tif", compression="tiff_lzw")
    sides = [b"\3\0\1\0\0\0" + side.to_bytes(2, "little") for side in (777, 9999)]
    (tmp_path / "a.tif").write_bytes((tmp_path / "a.tif").read_bytes().replace(*sides, 2))
    assert "claims 9999x9999" in refusal("info", tmp_path / "a.tif")
