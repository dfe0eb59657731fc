import inspect
import pickle
import shutil
import threading
import time

import numpy as np
import pytest
import terracut
from PIL import Image
from support import copy_frames, pixels, vertices
from support import terracut as command


def pair(recording, frame):
    return [pixels(recording / side / f"{frame:06}.png") for side in ("left", "right")]


def test_arrays_in_any_layout_give_the_commands_results(recording, tmp_path):
    source = copy_frames(recording, tmp_path / "in", range(3))
    command(
        "run",
        source,
        "--out",
        tmp_path,
        "--max-range",
        9,
        "--seed",
        5,
        "--step",
        0.1,
        "--write",
        "mask,confidence,map,cloud",
    )
    options = {"calib": source / "calib.txt", "max_range": 9, "seed": 5, "step": 0.1}
    segmenter, as_opencv = terracut.Segmenter(**options), terracut.Segmenter(**options, bgr=True, threads=1)
    for frame in range(3):
        left, right = pair(recording, frame)
        result = segmenter.process(np.asfortranarray(left), np.dstack([right, right[..., 0]]))
        assert np.array_equal(result.mask, pixels(tmp_path / "mask" / f"{frame:06}.png"))
        assert np.array_equal(result.confidence, as_opencv.process(left[..., ::-1], right[..., ::-1]).confidence)
    assert np.array_equal(result.map()[0], pixels(tmp_path / "map" / "000002.pgm"))
    assert np.array_equal(result.points()["positions"][:, 1], vertices(tmp_path / "cloud" / "000002.ply")["y"])
    assert result.camera_height == pytest.approx(1.3, rel=0.03)


def test_saved_and_pickled_segmenters_go_on_alike(recording, tmp_path):
    options = {
        "intrinsics": (420, 420, 319.5, 179.5),
        "baseline": 0.3,
        "max_range": 9,
        "body_mask": np.tri(360, 640, -300),
    }
    segmenter = terracut.Segmenter(**options)
    with pytest.raises(terracut.OutputError, match="nothing has been learned"):
        segmenter.save(tmp_path / "m")
    segmenter.process(*pair(recording, 0))
    segmenter.save(tmp_path / "m")
    copies = (pickle.loads(pickle.dumps(segmenter)), terracut.Segmenter.load(tmp_path / "m", **options), segmenter)
    first, *others = (each.process(*pair(recording, 1)).confidence for each in copies)
    assert all(np.array_equal(first, other) for other in others)
    assert (first[359, 0], first[359, 300]) == (0, 255)


def floor_and_wall(rng):
    """A camera 1 m up, with depth to 4 m, and the truth. A wall stands 3.5 m away on the left, and 12 m elsewhere."""
    rows, columns = np.mgrid[:240, :320]
    floor = 200 / np.maximum(rows - 80, 1e-3)
    wall = np.where(columns < 100, 3.5, 12)
    depth = np.minimum(floor, wall)
    return rng.integers(100, 156, (240, 320), "u1"), np.where(depth < 4, depth, 0), np.where(floor < wall, 1, 2)


def test_depth_takes_any_type_and_own_features_join_ours():
    rng = np.random.default_rng(0)
    image, depth, truth = floor_and_wall(rng)
    options = {"intrinsics": (200, 200, 160, 80)}
    teachers = [
        terracut.Segmenter(**options).process(image, depth=each).teacher
        for each in (depth, (1000 * depth).astype(">u2"), (1000 * depth).astype(int))
    ]
    assert all(np.mean(teacher == teachers[0]) > 0.995 for teacher in teachers)

    distant_wall = (depth == 0) & (truth == 2) & (np.arange(240) > 82)[:, None]
    features = 1000.0 * np.dstack([truth, rng.normal(size=truth.shape)])[::2, ::2]
    plain, helped = terracut.Segmenter(**options), terracut.Segmenter(**options)
    for _ in range(4):
        without, with_features = (
            plain.process(image, depth=depth).mask,
            helped.process(image, depth=depth, features=features).mask,
        )
    distant = distant_wall | ((depth == 0) & (truth == 1))
    assert np.mean((with_features == truth)[distant]) > 0.9 > np.mean((without == truth)[distant])
    with pytest.raises(terracut.InputError, match="2 features"):
        pickle.loads(pickle.dumps(helped)).process(image, depth=depth)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda image, depth: (image / 255, depth), "uint8"),
        (lambda image, depth: (image[0], depth), "shape"),
        (lambda image, depth: (np.dstack([image] * 5), depth), "channels"),
        (lambda image, depth: (image, depth[1:]), "not aligned"),
        (lambda image, depth: (image, 1000 * depth), "1000 times too large"),
        (lambda image, depth: (image, depth / 1000), "1000 times too small"),
    ],
)
def test_bad_frames_raise(change, cause):
    image, depth = change(*floor_and_wall(np.random.default_rng(0))[:2])
    with pytest.raises(terracut.InputError, match=cause):
        terracut.Segmenter().process(image, depth=depth)


def test_bad_options_raise():
    for options in ({"max_range": -1}, {"preset": "best"}, {"intrinsics": (1, 2)}, {"freeze": True}):
        with pytest.raises(terracut.ArgumentError):
            terracut.Segmenter(**options)


def test_other_threads_run_meanwhile(recording):
    left, right = (np.tile(image, (6, 6, 1)) for image in pair(recording, 0))
    segmenter, ticks, done = terracut.Segmenter(threads=1), [], threading.Event()

    def tick():
        while not done.wait(0.001):
            ticks.append(time.monotonic())

    threading.Thread(target=tick).start()
    start = time.monotonic()
    segmenter.process(left, right)
    end = time.monotonic()
    done.set()
    assert any(start + (end - start) / 3 < moment < end - (end - start) / 3 for moment in ticks)


def test_errors_name_the_keyword():
    for options, cause in (
        ({"max_range": -1}, "^max_range must"),
        ({"camera_height": "high"}, "^camera_height takes a number"),
        ({"step": [1]}, "^step takes float"),
        ({"preset": "classic", "slope": 5}, "slope do not apply"),
    ):
        with pytest.raises(terracut.ArgumentError, match=cause):
            terracut.Segmenter(**options)


@pytest.mark.parametrize("name", ["Segmenter", "Classifier"])
def test_signatures_show_the_librarys_defaults(name):
    library = {keyword: default for keyword, _, default in terracut._core.keywords_of(name)}
    shown = {key: each.default for key, each in inspect.signature(getattr(terracut, name)).parameters.items()}
    assert all(library[key] == default for key, default in shown.items() if key not in ("bgr", "unlabelled"))
    assert name == "Classifier" or library.keys() == shown.keys() - {"bgr"}
    assert inspect.signature(terracut.run).parameters["step"].default == 0.03


def test_a_pickle_needs_none_of_its_files(recording, tmp_path):
    source = copy_frames(recording, tmp_path / "in", [0])
    Image.fromarray(np.tri(360, 640, -300, "u1")).save(source / "body.png")
    (source / "robot.yaml").write_text("max-range: 9\nbody_mask: body.png\ncalib: calib.txt\n")
    segmenter = terracut.Segmenter(config=source / "robot.yaml")
    shutil.rmtree(source)
    results = [each.process(*pair(recording, 0)) for each in (pickle.loads(pickle.dumps(segmenter)), segmenter)]
    assert np.array_equal(results[0].confidence, results[1].confidence)
    assert (results[0].mask[359, 0], results[0].teacher[170, 320]) == (0, 0)
    assert results[0].camera_height == pytest.approx(1.3, rel=0.03)


def test_swapped_cameras_are_refused_on_every_frame(recording):
    segmenter = terracut.Segmenter(calib=recording / "calib.txt")
    for frame in range(2):
        with pytest.raises(terracut.InputError, match="swapped"):
            segmenter.process(*pair(recording, frame)[::-1])
