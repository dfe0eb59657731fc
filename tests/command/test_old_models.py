"""Each folder in tests/models holds models of one format version, their inputs, and what each made of them.

Never save these again: users' models must keep giving the results that they gave.
"""

import shutil

import numpy as np
import pytest
from support import ROOT, copy_frames, pixels, terracut, vertices

MODELS = sorted((ROOT / "tests" / "models").glob("*/*.model"))


@pytest.mark.parametrize("model", MODELS, ids=lambda model: f"{model.parent.name}-{model.stem}")
def test_model_of_each_version_gives_its_results(model, tmp_path):
    (source,) = model.parent.glob(f"{model.stem.split('-')[0]}.p*")
    expected = model.with_suffix(source.suffix)
    assert terracut("info", model)["format_version"] == int(model.parent.name)
    terracut("classify", source, "--model", model, "--out", tmp_path)
    labels = pixels if source.suffix == ".png" else lambda path: vertices(path)["label"]
    assert len(np.unique(labels(expected))) > 1
    assert np.mean(labels(tmp_path / source.name) == labels(expected)) > 0.99


def test_a_format_1_model_goes_on_learning(recording, tmp_path):
    model = shutil.copy(ROOT / "tests" / "models" / "1" / "image-default.model", tmp_path)
    before, source = terracut("info", model), copy_frames(recording, tmp_path / "in", range(3))
    run = ("run", source, "--out", tmp_path / "out", "--write", "mask", "--model", model, "--camera-height", 1.3)
    (frozen,) = terracut(*run, "--freeze")["accuracy_by_epoch"]
    terracut(*run, "--save", model, "--epochs", 2)
    after = terracut("info", model)
    assert (after["format_version"], after["frames"]) == (2, before["frames"] + 6)
    assert after["feature_groups"] == before["feature_groups"] != []
    assert terracut(*run, "--freeze")["accuracy_by_epoch"][0] > frozen
    assert not list(tmp_path.glob("*earlier*"))
