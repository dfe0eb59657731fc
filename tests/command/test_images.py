"""Images and videos as cameras and phones save them."""

import os
import subprocess
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image, ImageOps
from support import contents, copy_frames, pixels, refusal, terracut

ORIENTATION_TAG = 0x112


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize(("extension", "mode"), [("png", "L"), ("tif", "L"), ("tif", "RGB")])
def test_labels_are_turned_as_a_viewer_shows_them(tmp_path: Path, orientation: int, extension: str, mode: str) -> None:
    stored = Image.fromarray(np.random.default_rng(0).integers(1, 9, (20, 30), "u1"))
    exif = stored.getexif()
    exif[ORIENTATION_TAG] = orientation
    stored.convert(mode).save(tmp_path / f"stored.{extension}", exif=exif)
    ImageOps.exif_transpose(stored).save(tmp_path / "shown.png")
    scores = terracut("eval", "--truth", tmp_path / "shown.png", "--result", tmp_path / f"stored.{extension}")
    assert scores["accuracy"] == 1


@pytest.mark.parametrize("byte_order", "<>")
def test_a_phone_photo_is_labelled_upright(recording: Path, tmp_path: Path, byte_order: str) -> None:
    source = copy_frames(recording, tmp_path / "in", range(4))
    terracut("run", source, "--out", tmp_path / "run", "--write", "mask", "--save", tmp_path / "model")
    exif = Image.Exif()
    exif.endian, exif[ORIENTATION_TAG] = byte_order, 6
    Image.fromarray(np.rot90(pixels(source / "left" / "000003.png"))).save(tmp_path / "a.jpg", exif=exif, quality=95)
    terracut("classify", tmp_path / "a.jpg", "--model", tmp_path / "model", "--out", tmp_path / "out")
    truth = pixels(recording.parent / "truth" / "000003.png")
    assert np.mean((pixels(tmp_path / "out" / "a.png") == truth)[truth > 0]) > 0.9


@pytest.mark.parametrize(("extension", "white"), [("png", 1023), ("tif", 4095), ("png", 16383)])
def test_one_scale_serves_all_16_bit_frames(recording: Path, tmp_path: Path, extension: str, white: int) -> None:
    """The first frame is so dark that by itself it would pass for one of fewer bits, and the last has a hot pixel."""
    plain, deep = (copy_frames(recording, tmp_path / name, range(4)) for name in ("plain", "deep"))
    for path in list(plain.glob("*/*.png")):
        image = cv2.imread(str(path)) // (5 if path.stem == "000000" else 1)
        values = np.round(image * (white / 255)).astype("u2")
        if path.stem == "000003":
            image[0, 0], values[0, 0] = 255, 65535
        cv2.imwrite(str(path), image)
        (deep / path.relative_to(plain)).unlink()
        cv2.imwrite(str((deep / path.relative_to(plain)).with_suffix(f".{extension}")), values)
    for source in (plain, deep):
        terracut("run", source, "--out", source.with_suffix(".out"), "--write", "mask,overlay")
    assert contents(tmp_path / "deep.out" / "overlay") == contents(tmp_path / "plain.out" / "overlay")


@pytest.mark.parametrize("extension", ["mp4", "mkv"])
def test_a_variable_frame_rate_gives_each_frame_once(tmp_path: Path, extension: str) -> None:
    video = tmp_path / f"a.{extension}"
    frames = ["-f", "lavfi", "-i", "testsrc=size=128x32:rate=10:duration=3"]
    # Bursts of frames 1 ms apart, with pauses between them.
    times = ["-vf", "settb=1/1000,setpts=floor(N/5)*700+N", "-enc_time_base", "1/1000"]
    subprocess.run(["ffmpeg", "-v", "error", *frames, *times, video], check=True)
    count = ["-v", "error", "-count_frames", "-show_entries", "stream=nb_read_frames", "-of", "csv=p=0", video]
    assert terracut("info", video)["frames"] == int(subprocess.check_output(["ffprobe", *count]))


def test_a_pipe_named_as_a_video_is_refused(tmp_path: Path) -> None:
    os.mkfifo(tmp_path / "a.mp4")
    assert "pipe" in refusal("run", tmp_path / "a.mp4", "--out", tmp_path / "out")
