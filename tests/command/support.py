import json
import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from plyfile import PlyData, PlyElement

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = os.environ.get("TERRACUT", ROOT / "build" / "terracut")
SHARED = ROOT.parent / "shared"
needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason=f"there are no samples in {SHARED}")


def call(*arguments):
    done = subprocess.run(
        [PROGRAM, *map(str, arguments)], capture_output=True, text=True, errors="replace", check=False
    )
    # CI must have every optional library, or its tests of them would pass without running.
    if "this build" in done.stderr and not os.environ.get("CI"):
        pytest.skip(done.stderr)
    return done


def terracut(*arguments, status=0):
    done = call(*arguments, "--json", "--quiet")
    assert done.returncode == status, done.stderr
    return json.loads(done.stdout)


def refusal(*arguments, status=1):
    return terracut(*arguments, status=status)["error"]


def pixels(path):
    return np.array(Image.open(path))


def contents(folder):
    files = {path.name: path.read_bytes() for path in folder.iterdir()}
    assert files
    return files


def copy_frames(recording, out, frames):
    for side in ("left", "right"):
        (out / side).mkdir(parents=True)
        for frame in frames:
            shutil.copy(recording / side / f"{frame:06}.png", out / side)
    shutil.copy(recording / "calib.txt", out)
    return out


def vertices(path):
    return PlyData.read(path, mmap=False)["vertex"].data


def write_ply(path, columns, **options):
    table = np.rec.fromarrays(list(columns.values()), names=list(columns))
    path.parent.mkdir(parents=True, exist_ok=True)
    PlyData([PlyElement.describe(table, "vertex")], **options).write(path)
    return path


def columns_of(path, count=None):
    table = vertices(path)[:count]
    return {name: table[name].copy() for name in table.dtype.names}
