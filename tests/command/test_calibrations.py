import csv
import json
import shutil

import cv2
import numpy as np
import pytest
import yaml
from PIL import Image
from support import SHARED, call, copy_frames, needs_shared, pixels, refusal, terracut

CALIBRATIONS = SHARED / "samples" / "calibrations"
SIZE = (640, 360)
IDEAL = np.array([[420, 0, 319.5], [0, 420, 179.5], [0, 0, 1]])
LENS = np.array([[455, 0, 325.0], [0, 457, 174], [0, 0, 1]])
BARREL, FISHEYE = [-0.2, 0.05, 0.001, -0.002, 0.0], [0.05, -0.02, 0.01, 0.0]
# From each raw camera to the demo's rectified ones, which are 0.3 m apart.
TURNS = [cv2.Rodrigues(np.array(angles))[0] for angles in ([0.01, -0.015, 0.02], [-0.015, 0.01, -0.01])]
LEFT_FROM_RIGHT = np.block([[TURNS[0].T @ TURNS[1], TURNS[0].T @ [[0.3], [0], [0]]], [0, 0, 0, 1]])
RIGHT_FROM_LEFT = np.linalg.inv(LEFT_FROM_RIGHT)


def as_raw(image, side, fisheye, interpolation=cv2.INTER_LINEAR, turn=None):
    places = np.mgrid[: SIZE[1], : SIZE[0]][::-1].reshape(2, -1).T[:, None].astype("f8")
    undistort = cv2.fisheye.undistortPoints if fisheye else cv2.undistortPoints
    found = undistort(
        places, LENS, np.array(FISHEYE if fisheye else BARREL), R=TURNS[side] if turn is None else turn, P=IDEAL
    )
    return cv2.remap(
        image, found.reshape(SIZE[1], SIZE[0], 2).astype("f4"), None, interpolation, borderMode=cv2.BORDER_REPLICATE
    )


def matrix(values):
    return {"data": np.ravel(values).tolist()}


def ros(_fisheye):
    def camera(side):
        projection = np.c_[IDEAL, [-126 * side, 0, 0]]
        return {
            "image_width": SIZE[0],
            "image_height": SIZE[1],
            "camera_matrix": matrix(LENS),
            "distortion_model": "plumb_bob",
            "distortion_coefficients": matrix(BARREL),
            "rectification_matrix": matrix(TURNS[side]),
            "projection_matrix": matrix(projection),
        }

    return {"left.yaml": yaml.dump(camera(0)), "right.yaml": yaml.dump(camera(1))}


def kalibr_camera(fisheye):
    model = (
        {"distortion_model": "equidistant", "distortion_coeffs": FISHEYE}
        if fisheye
        else {"distortion_model": "radtan", "distortion_coeffs": BARREL[:4]}
    )
    return {"camera_model": "pinhole", "intrinsics": [455, 457, 325, 174], "resolution": list(SIZE), **model}


def kalibr(fisheye):
    return {
        "camchain.yaml": yaml.dump(
            {"cam0": kalibr_camera(fisheye), "cam1": {**kalibr_camera(fisheye), "T_cn_cnm1": RIGHT_FROM_LEFT.tolist()}}
        )
    }


def euroc(fisheye):
    return {
        f"cam{side}/sensor.yaml": yaml.dump({**kalibr_camera(fisheye), "T_BS": matrix(pose)})
        for side, pose in enumerate((np.eye(4), LEFT_FROM_RIGHT))
    }


def opencv(fisheye, name="stereo.xml"):
    storage = cv2.FileStorage(name, cv2.FILE_STORAGE_WRITE | cv2.FILE_STORAGE_MEMORY)
    distortion = np.array([FISHEYE if fisheye else BARREL])
    for key, value in {
        "M1": LENS,
        "D1": distortion,
        "M2": LENS,
        "D2": distortion,
        "R": RIGHT_FROM_LEFT[:3, :3],
        "T": RIGHT_FROM_LEFT[:3, 3:],
    }.items():
        storage.write(key, np.ascontiguousarray(value))
    return {name: storage.releaseAndGetString()}


def orb_slam(_fisheye):
    lens = {
        "fx": 455,
        "fy": 457,
        "cx": 325,
        "cy": 174,
        **{f"k{index + 1}": value for index, value in enumerate(FISHEYE)},
    }
    lines = [f"Camera{number}.{key}:{value}" for number in (1, 2) for key, value in lens.items()]
    return {
        "rig.yaml": "\n".join(
            [
                "%YAML:1.0",
                'Camera.type: "KannalaBrandt8"',
                *lines,
                "Stereo.T_c1_c2: !!opencv-matrix",
                f"  data:{LEFT_FROM_RIGHT.ravel().tolist()}",
            ]
        )
    }


def boofcv(_fisheye):
    pinhole = {"fx": 455, "fy": 457, "cx": 325, "cy": 174, "width": SIZE[0], "height": SIZE[1]}
    camera = {
        "pinhole": pinhole,
        "model": "pinhole_radial_tangential",
        "radial_tangential": {"radial": BARREL[:2], "t1": BARREL[2], "t2": BARREL[3]},
    }
    pose = {
        "rotation": LEFT_FROM_RIGHT[:3, :3].ravel().tolist(),
        **dict(zip("xyz", (1000 * LEFT_FROM_RIGHT[:3, 3]).tolist(), strict=True)),
    }
    return {"stereo.yaml": json.dumps({"left": camera, "right": camera, "rightToLeft": pose})}


def write_files(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def assert_sees_the_demo(recording, tmp_path, truth):
    result = terracut("run", recording, "--out", tmp_path / "out", "--write", "mask,teacher,map", "--max-range", 12)
    assert result["camera_height_m"] == pytest.approx(1.3, rel=0.03)
    mask, teacher = (pixels(tmp_path / "out" / kind / "000000.png") for kind in ("mask", "teacher"))
    assert np.mean(mask == truth) > 0.93
    assert np.mean(teacher[truth == 1] == 1) > 0.5
    assert np.mean(teacher[truth == 2] == 1) < 0.01


@pytest.mark.parametrize(
    ("layout", "fisheye"),
    [
        (ros, False),
        (kalibr, False),
        (kalibr, True),
        (euroc, False),
        (opencv, False),
        (opencv, True),
        (orb_slam, True),
        (boofcv, False),
    ],
)
def test_raw_pairs_are_rectified_and_masks_come_back_on_their_grid(recording, tmp_path, layout, fisheye):
    raw = tmp_path / "raw"
    for side, name in enumerate(("left", "right")):
        folder = raw / (f"cam{side}/data" if layout is euroc else name)
        folder.mkdir(parents=True)
        Image.fromarray(as_raw(pixels(recording / name / "000000.png"), side, fisheye)).save(folder / "000000.png")
    write_files(raw, layout(fisheye))
    info = terracut("info", raw)
    assert (info["baseline_m"], info["rectified"], info["lens"] == "fisheye") == (pytest.approx(0.3), False, fisheye)
    assert_sees_the_demo(
        raw, tmp_path, as_raw(pixels(recording.parent / "truth" / "000000.png"), 0, fisheye, cv2.INTER_NEAREST)
    )


def test_a_zed_file_serves_the_resolution_of_the_images(recording, tmp_path):
    """The demo's frames, with a border that brings them to a ZED's VGA."""
    for side, name in enumerate(("left", "right")):
        (tmp_path / name).mkdir()
        image = as_raw(pixels(recording / name / "000000.png"), side, False)
        Image.fromarray(np.pad(image, ((0, 16), (0, 32), (0, 0)))).save(tmp_path / name / "0.png")
    lens = "fx=455\nfy=457\ncx=325\ncy=174\nk1=-0.2\nk2=0.05\np1=0.001\np2=-0.002\n"
    stereo = zip(
        ("RX_VGA", "CV_VGA", "RZ_VGA", "Baseline", "TY", "TZ"),
        [*cv2.Rodrigues(RIGHT_FROM_LEFT[:3, :3])[0].ravel(), *-1000 * RIGHT_FROM_LEFT[:3, 3]],
        strict=True,
    )
    sections = [
        f"[{side}_CAM_{mode}]\n{lens.replace('455', focal)}"
        for side in ("LEFT", "RIGHT")
        for mode, focal in (("HD", "910"), ("VGA", "455"))
    ]
    write_files(
        tmp_path, {"SN1.conf": "\n".join([*sections, "[STEREO]", *(f"{key}={value}" for key, value in stereo)])}
    )
    assert terracut("run", tmp_path, "--out", tmp_path / "out")["camera_height_m"] == pytest.approx(1.3, rel=0.03)


def test_rectified_images_are_noticed_beside_a_raw_calibration(recording, tmp_path):
    source = copy_frames(recording, tmp_path / "in", [0])
    (source / "calib.txt").unlink()
    write_files(source, ros(False))
    assert "rectified already" in terracut("info", source)["warning"]
    assert_sees_the_demo(source, tmp_path, pixels(recording.parent / "truth" / "000000.png"))


def test_swapped_images_and_another_resolution_are_named(recording, tmp_path):
    source = copy_frames(recording, tmp_path / "in", [0])
    assert "swapped" in refusal("run", source, "--out", tmp_path / "out", "--left", "right", "--right", "left")
    write_files(source, {name: text.replace("640", "1280") for name, text in ros(False).items()})
    assert "another resolution" in terracut("run", source, "--out", tmp_path / "out", status=1)["failures"][0]


def test_a_baseline_with_no_unit_is_asked_for(recording, tmp_path):
    source = copy_frames(recording, tmp_path / "in", [0])
    (source / "calib.txt").unlink()
    storage = cv2.FileStorage(str(source / "stereo.yml"), cv2.FILE_STORAGE_WRITE)
    for key, value in {"M1": IDEAL, "M2": IDEAL, "R": np.eye(3), "T": np.array([[-30.0], [0], [0]])}.items():
        storage.write(key, value)
    storage.release()
    command = ("run", source, "--out", tmp_path / "out")
    assert "no unit" in refusal(*command, "--write", "map")
    assert "no unit" in call(*command).stderr
    assert terracut(*command, "--baseline", 0.3)["camera_height_m"] == pytest.approx(1.3, rel=0.03)


@pytest.mark.parametrize(
    ("distortion", "extra", "lens"),
    [(BARREL[:4], {}, "pinhole"), (FISHEYE, {}, "fisheye"), (FISHEYE, {"distortion_model": "radtan"}, "pinhole")],
)
def test_four_coefficients_are_told_apart_with_a_warning(tmp_path, distortion, extra, lens):
    write_files(
        tmp_path,
        {"a.yaml": yaml.dump({"camera_matrix": matrix(LENS), "distortion_coefficients": matrix(distortion), **extra})},
    )
    info = terracut("info", tmp_path / "a.yaml")
    assert (info["lens"], "warning" in info) == (lens, not extra)


def test_times_pair_by_the_nearest_even_where_some_are_equal(recording, tmp_path):
    for name, times in (("left", ("1.25", "1.5", "1.75")), ("right", ("1.25", "1.515", "1.76"))):
        (tmp_path / name).mkdir()
        for frame, time in enumerate(times):
            shutil.copy(recording / name / f"{frame:06}.png", tmp_path / name / f"{time}.png")
    terracut("run", tmp_path, "--out", tmp_path / "out")
    terracut("run", copy_frames(recording, tmp_path / "plain", range(3)), "--out", tmp_path / "expected")
    assert (
        np.mean(pixels(tmp_path / "out" / "mask" / "1.75.png") == pixels(tmp_path / "expected" / "mask" / "000002.png"))
        > 0.98
    )


@pytest.mark.parametrize(
    "change",
    [
        lambda text: "\ufeffCalibration of 3 May\n\n" + text.replace("\n", "\r\n\r\n"),
        lambda text: text.lower().replace(" ", "\t"),
        lambda text: text.replace(" ", ";"),
    ],
)
def test_calibration_as_people_save_it(recording, tmp_path, change):
    (tmp_path / "calib.txt").write_bytes(change((recording / "calib.txt").read_text()).encode())
    info = terracut("info", tmp_path / "calib.txt")
    assert (info["focal_px"], info["baseline_m"]) == (420, pytest.approx(0.3))


@pytest.mark.parametrize(
    ("old", "new", "cause"), [("-126", "126", "swapped"), ("-126", "0", "zero"), (".", ",", "decimal points")]
)
def test_bad_calibration_names_its_cause(recording, tmp_path, old, new, cause):
    (tmp_path / "calib.txt").write_text((recording / "calib.txt").read_text().replace(old, new))
    assert cause in refusal("info", tmp_path / "calib.txt")


def test_a_calibration_is_told_from_notes_and_never_guessed(recording, tmp_path):
    source = copy_frames(recording, tmp_path / "in", [0])
    command = ("run", source, "--out", tmp_path / "out")
    (source / "calibration_notes.txt").write_text("Done on the 3rd of May.")
    (source / "calib.txt").rename(source / "rig_calibration.txt")
    assert terracut(*command)["camera_height_m"] == pytest.approx(1.3, abs=0.05)
    shutil.copy(source / "rig_calibration.txt", source / "old_calibration.txt")
    assert "both calibrations" in refusal(*command)
    (source / "old_calibration.txt").unlink()
    (source / "rig_calibration.txt").write_text("P0: 1 2")
    assert "rig_calibration.txt" in refusal(*command)
    (source / "rig_calibration.txt").unlink()
    assert terracut(*command)["camera_height_m"] is None


def sample_rows():
    lines = (CALIBRATIONS / "EXPECTED.tsv").read_text().splitlines() if CALIBRATIONS.is_dir() else []
    return [pytest.param(row, id=row["files"].split()[0]) for row in csv.DictReader(lines, delimiter="\t")]


@needs_shared
@pytest.mark.parametrize("row", sample_rows())
def test_real_calibrations(row):
    files = [CALIBRATIONS / name for name in row["files"].split()]
    baseline = float(row["baseline_m"] or "nan")
    if baseline <= 0:
        assert ("zero" if baseline == 0 else "swapped") in refusal("info", *files)
        return
    info = terracut("info", *files)
    assert info["focal_px"] == pytest.approx(float(row["focal_px"]), abs=1e-4)
    assert info["baseline_m"] == pytest.approx(baseline, abs=1e-5) if baseline > 0 else "no unit" in info["warning"]
    assert (info.get("width", ""), info.get("height", "")) == tuple(
        row[key] and int(row[key]) for key in ("width", "height")
    )
    if len(files) == 2:
        assert terracut("info", CALIBRATIONS / row["files"].split("/")[0]) == info
