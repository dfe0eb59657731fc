"""Each folder in tests/models holds models of one format version, their inputs, and what each made of them.

Never save these again: users' models must keep giving the results that they gave.
"""

import numpy as np
import pytest
from support import ROOT, pixels, terracut, vertices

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


def test_the_current_version_has_models(scans):
    assert str(terracut("info", scans / "town.model")["format_version"]) in {model.parent.name for model in MODELS}
