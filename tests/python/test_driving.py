"""A few of the scenes of bench/driving.py, in which a planner drives by the map alone."""

import sys
from pathlib import Path

import pytest

sys.path.append(str(Path(__file__).resolve().parents[2] / "bench"))

import driving


@pytest.mark.parametrize("seed", [5, 6, 3, 4], ids=["kerb", "stairs", "poles", "boxes"])
def test_a_robot_reaches_its_goal_unharmed(seed):
    assert driving.drive(seed).outcome == "arrived"


def test_a_robot_that_ignores_the_map_comes_to_harm(monkeypatch):
    monkeypatch.setattr(driving.Planner, "command", lambda *_: (0, driving.STRIDE_M))
    assert driving.drive(0).outcome in ("fall", "collision")
