"""TERRACUT_KILLS sets how many times each command is killed."""

import os
import random
import shutil
import subprocess
import time

import pytest
from clouds import write_las
from support import PROGRAM, call, columns_of, copy_frames, write_ply

KILLS = int(os.environ.get("TERRACUT_KILLS", 10))


def final_files(folder):
    """Reports hold times, and a summary says what was skipped, so only their endings can be compared."""
    visible = [path for path in folder.rglob("*") if ".terracut" not in str(path) and ".earlier-" not in path.name]
    files = {path: path.read_bytes() for path in visible if path.is_file()}
    return {
        path: data[-8:] if path.suffix == ".html" else data.count(b"\n") if path.suffix == ".csv" else data
        for path, data in files.items()
    }


@pytest.mark.parametrize("name", ["run", "classify"])
def test_a_kill_leaves_no_partial_file_and_the_command_can_be_run_again(recording, scans, tmp_path, name):
    out = tmp_path / "out"
    if name == "run":
        source = copy_frames(recording, tmp_path / "in", range(4))
        arguments = ("run", source, "--out", out, "--save", out / "m", "--write", "mask,overlay,map,cloud")
    else:
        columns = columns_of(scans / "truth.ply", 20_000)
        write_ply(tmp_path / "in" / "a.ply", columns, text=True)
        for file in ("b.las", "c.laz", "d.laz"):
            write_las(tmp_path / "in" / file, columns, 6)
        arguments = ("classify", tmp_path / "in", "--model", scans / "town.model", "--out", out, "--confidence")
    start = time.monotonic()
    assert call(*arguments).returncode == 0
    seconds, whole = time.monotonic() - start, final_files(out)
    # With other options, the same inputs give other results, which the command then has to replace.
    other = (*arguments, "--max-range", 9) if name == "run" else (*arguments, "--remap", "1:20")
    shutil.rmtree(out)
    assert call(*other).returncode == 0
    earlier = final_files(out)
    assert earlier != whole
    shutil.move(out, tmp_path / "earlier")

    moments, interrupted = random.Random(0), 0
    for kill in range(KILLS):
        shutil.rmtree(out, ignore_errors=True)
        if replacing := kill % 2:
            shutil.copytree(tmp_path / "earlier", out)
        process = subprocess.Popen([PROGRAM, *arguments], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        time.sleep(moments.uniform(0, seconds * 0.9))
        process.kill()
        interrupted += process.wait() != 0 and replacing
        left = final_files(out)
        assert all(data in (whole[path], earlier[path]) for path, data in left.items())
        assert not replacing or left.keys() == whole.keys()
        if replacing or kill == 0:
            assert call(*arguments).returncode == 0
            assert final_files(out) == whole
    assert interrupted > 0
