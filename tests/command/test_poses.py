import numpy as np
import pytest
import yaml
from PIL import Image
from support import call, contents, copy_frames, pixels, refusal, terracut

# The demo's camera is 1.3 m high, looks 5 degrees down, and moves 0.8 m along x in each frame.
TURN = "-0.52133 0.52133 -0.47771 0.47771"
FREE = 254


def tum_rows(frames):
    return "".join(f"{frame:06} {100 + 0.8 * frame} 50 1.3 {TURN}\n" for frame in frames)


def kitti_rows(frames):
    up, ahead = 0.8 * np.sin(np.radians(5)), 0.8 * np.cos(np.radians(5))
    return "".join(f"1 0 0 0 0 1 0 {-up * frame} 0 0 1 {ahead * frame}\n" for frame in frames)


def shade_at(path, x, y):
    about = yaml.safe_load(path.read_text())
    column, row = ((np.array([x, y]) - about["origin"][:2]) / about["resolution"]).astype(int)
    return pixels(path.parent / about["image"])[::-1][row, column]


@pytest.mark.parametrize(("rows", "start"), [(tum_rows, (100, 50)), (kitti_rows, (0, 0))])
def test_poses_give_memory_and_a_site(recording, tmp_path, rows, start):
    source = copy_frames(recording, tmp_path / "in", range(4))
    assert "needs poses" in refusal("run", source, "--out", tmp_path, "--write", "site")
    (source / "poses.txt").write_text(rows(range(4)))
    assert terracut("run", source, "--out", tmp_path, "--write", "map,site")["frames_with_pose"] == 4
    assert shade_at(tmp_path / "map" / "000003.yaml", 1, 0) == FREE
    assert shade_at(tmp_path / "site.yaml", start[0] + 3.5, start[1]) == FREE
    terracut("run", source, "--out", tmp_path, "--write", "map", "--poses", "none")
    assert shade_at(tmp_path / "map" / "000003.yaml", 1, 0) != FREE


def test_poses_as_people_save_them(recording, tmp_path):
    source = copy_frames(recording, tmp_path / "in", range(2))
    clean = tum_rows(range(2))
    results = []
    for text in (clean, "\ufeffOur run\r\n\r\nt;x;y;z;qx;qy;qz;qw\r\n" + clean.replace(" ", ";").replace(".", ",")):
        (tmp_path / "p.csv").write_text(text)
        terracut("run", source, "--out", tmp_path, "--write", "map", "--poses", tmp_path / "p.csv")
        results.append(contents(tmp_path / "map"))
    assert results[0] == results[1]
    (source / "poses.txt").write_text(clean + "000002 1 2 3\n")
    assert "line 3" in refusal("run", source, "--out", tmp_path, "--poses", source / "poses.txt")
    done = call("run", source, "--out", tmp_path)
    assert (done.returncode, "no memory" in done.stderr) == (0, True)


def test_a_lidar_teaches(tmp_path):
    """A level camera and a 16-beam lidar are 1 m above a floor. A wall stands 6 m ahead, on the left."""
    rows, columns = np.mgrid[:240, :320]
    wall = (columns < 160 - 200 / 6) & (rows < 120 + 200 / 6)
    image = np.where(wall, 60, np.where(rows > 120, 140, 230)) + np.random.default_rng(0).integers(0, 20, wall.shape)
    for name in ("rgb", "sweeps"):
        (tmp_path / name).mkdir()
    Image.fromarray(image.astype("u1")).save(tmp_path / "rgb" / "0.png")
    up, around = np.meshgrid(np.radians(np.arange(-15, 16, 2)), np.radians(np.arange(-180, 180, 0.3)))
    rays = np.stack([np.cos(up) * np.cos(around), np.cos(up) * np.sin(around), np.sin(up)], -1).reshape(-1, 3)
    to_floor = np.where(rays[:, 2] < 0, -1 / rays[:, 2], np.inf)
    reach = np.minimum(to_floor, np.where((rays[:, 0] > 0.1) & (6 * rays[:, 1] > rays[:, 0]), 6 / rays[:, 0], np.inf))
    np.savetxt(tmp_path / "sweeps" / "0.xyz", rays[reach < 25] * reach[reach < 25, None], "%.3f")
    run = ("run", tmp_path, "--lidar", "sweeps", "--out", tmp_path, "--intrinsics", "200,200,160,120")
    assert "--lidar-pose" in refusal(*run)
    result = terracut(*run, "--lidar-pose", "0,0,0,0.5,-0.5,0.5,0.5", "--write", "mask,teacher,map")
    assert result["camera_height_m"] == pytest.approx(1, abs=0.03)
    mask = pixels(tmp_path / "mask" / "0.png")
    assert np.mean(mask[wall] == 2) > 0.97
    assert np.mean(pixels(tmp_path / "teacher" / "0.png")[wall & (rows > 146)] == 2) > 0.8
    assert np.mean(mask[~wall & (rows > 135)] == 1) > 0.9
    assert shade_at(tmp_path / "map" / "0.yaml", 5, -1) == FREE
    assert min(shade_at(tmp_path / "map" / "0.yaml", x, 2) for x in (5.93, 5.98, 6.03)) == 0
