"""Faults of appearance that only real drives show."""

import numpy as np
from support import SHARED, needs_shared, pixels, terracut

DATA = SHARED / "data"
FAR_GROUND, FAR_OBSTACLE = 3, 4


def last_mask_and_truth(drive, out, *options):
    terracut("run", DATA / "drives" / drive, "--out", out, "--max-range", 15, "--write", "mask", *options)
    return pixels(out / "mask" / "000009.png"), pixels(DATA / "drives-truth" / drive / "000009.png")


@needs_shared
def test_a_grey_car_straight_ahead_is_no_ground(tmp_path):
    mask, truth = last_mask_and_truth("08", tmp_path, "--poses", DATA / "drives-extras" / "08" / "poses.txt")
    car = np.s_[:, 570:615]
    assert np.mean(mask[car][truth[car] == FAR_OBSTACLE] == 2) > 0.85


@needs_shared
def test_a_frozen_model_finds_the_ground_of_another_place(tmp_path):
    last_mask_and_truth("00", tmp_path / "home", "--save", tmp_path / "model")
    mask, truth = last_mask_and_truth("07", tmp_path / "away", "--model", tmp_path / "model", "--freeze")
    assert np.mean(mask[truth == FAR_GROUND] == 1) > 0.5
    assert np.mean(mask[truth == FAR_OBSTACLE] == 1) < 0.04
