"""The manual's examples. Blocks marked as text need a device, a bag or a cluster, and are not run."""

import os
import re
import shutil
import subprocess
import sys

import pytest
from support import PROGRAM, ROOT


def blocks(page, language):
    return "\n".join(re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text(), re.DOTALL | re.MULTILINE))


@pytest.fixture
def folder(demo, tmp_path):
    return shutil.copytree(demo[0], tmp_path / "terracut-demo")


@pytest.mark.parametrize("page", ["docs/python.md", "docs/terrain.md"])
def test_python_examples(folder, page):
    subprocess.run([sys.executable, "-c", blocks(page, "python")], cwd=folder, check=True)


@pytest.mark.parametrize("page", ["README.md", "docs/camera.md", "docs/robot.md", "docs/scans.md", "docs/terrain.md"])
def test_command_examples(folder, page):
    lines = [
        line for line in blocks(page, "sh").splitlines() if not line.startswith(("scripts/", "export PATH", "cd "))
    ]
    assert any(line.startswith("terracut") for line in lines)
    path = os.pathsep.join([os.path.dirname(PROGRAM), os.environ["PATH"]])
    subprocess.run(["bash", "-ec", "\n".join(lines)], cwd=folder, env={**os.environ, "PATH": path}, check=True)


def test_cpp_example_builds_against_an_installed_copy(tmp_path):
    for step in (
        ["cmake", "--install", os.path.dirname(PROGRAM), "--prefix", "installed"],
        ["cmake", "-S", ROOT / "examples" / "cpp", "-B", "build", f"-DCMAKE_PREFIX_PATH={tmp_path / 'installed'}"],
        ["cmake", "--build", "build"],
        ["installed/bin/terracut", "--version"],
    ):
        subprocess.run(step, cwd=tmp_path, check=True)
    assert "8 m ahead is free" in subprocess.check_output([tmp_path / "build" / "example"], text=True)
