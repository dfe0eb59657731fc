"""Classes of points in 3D scans."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from terracut import _core
from terracut.arrays import numbers, packed, rows, whole
from terracut.commands import warn
from terracut.errors import ArgumentError
from terracut.options import Estimator, PathLike


@dataclass
class Cloud:
    positions: ArrayLike
    """(n, 3), with z up."""
    attributes: Mapping[str, ArrayLike] = field(default_factory=dict)
    """Each is (n,), or (n, k) for k at once: intensity, red and the like, or features of your own under any name."""
    labels: ArrayLike | None = None
    faces: ArrayLike | None = None
    """(m, 3) indices of points."""
    left_out: ArrayLike | None = None
    """True for points that neither teach nor are labelled, such as noise."""
    label_field: str = "label"
    """The field that `terracut classify` writes with a model that was trained on this cloud."""


Points = Cloud | PathLike | ArrayLike


def read_cloud(
    path: PathLike, *, label_field: str | None = None, units: str | None = None, features: Sequence[str] = ()
) -> Cloud:
    """Reads any cloud that the command does, in metres. `features` names further fields to read as attributes."""
    return Cloud(*_core.read_cloud(path, {"label_field": label_field, "units": units, "features": features}))


def as_cloud(points: Points, units: str | None, features: Sequence[str] = ()) -> Cloud:
    if isinstance(points, Cloud):
        return points
    if isinstance(points, str | os.PathLike):
        return read_cloud(points, units=units and "m", features=features)
    table = numbers(points, "points", np.float64, np.float32)
    if table.ndim != 2 or table.shape[1] < 3:
        raise ArgumentError(f"points must have the shape (n, 3), or more columns for features, not {table.shape}")
    return Cloud(table[:, :3], {"feature": table[:, 3:]})


def parts_of(cloud: Cloud, labels: ArrayLike | None = None) -> _core.CloudParts:
    columns: dict[str, NDArray[Any]] = {}
    for name, values in cloud.attributes.items():
        array = numbers(values, name, np.float32, np.float64)
        if array.ndim not in (1, 2):
            raise ArgumentError(f"{name} must have the shape (n,) or (n, k), not {array.shape}")
        columns.update(
            {name: array} if array.ndim == 1 else {f"{name}_{at}": column for at, column in enumerate(array.T)}
        )
    return (
        rows(numbers(cloud.positions, "positions", np.float64, np.float32), "positions", 3),
        [(name, column[:, None]) for name, column in columns.items()],
        whole(() if labels is None else labels, "labels").ravel(),
        rows(whole(() if cloud.faces is None else cloud.faces, "faces"), "faces", 3),
        packed(() if cloud.left_out is None else cloud.left_out, "left_out", np.uint8).ravel(),
    )


def is_several(points: Any) -> bool:
    return (
        isinstance(points, list | tuple)
        and len(points) > 0
        and (isinstance(points[0], Cloud | str | os.PathLike) or np.ndim(points[0]) == 2)
    )


class Classifier(Estimator):
    """Learns classes from labelled clouds, and labels others, in the manner of scikit-learn.

    The keywords are the options of `terracut train` and `terracut classify`.
    So label 0 means unlabelled, unless `unlabelled` is -1. Points are a Cloud, a file's path, or an array of x, y, z
    and then any features of your own.
    """

    def __init__(
        self,
        *,
        preset: str = "default",
        seed: int = 0,
        slack_penalty: float | None = None,
        kernel: str = "linear",
        solver: str = "subgradient",
        unlabelled: int | Sequence[int] | None = None,
        merge: Mapping[int, int] | None = None,
        ignore: Sequence[str] | None = None,
        units: str | None = None,
        inference: str = "cut",
        tile_points: int = 1_600_000,
        threads: int = 0,
    ) -> None:
        self.preset, self.seed, self.slack_penalty, self.kernel, self.solver = (
            preset,
            seed,
            slack_penalty,
            kernel,
            solver,
        )
        self.unlabelled, self.merge, self.ignore, self.units = unlabelled, merge, ignore, units
        self.inference, self.tile_points, self.threads = inference, tile_points, threads

    def fit(self, X: Points | Sequence[Points], y: ArrayLike | Sequence[ArrayLike] | None = None) -> Classifier:
        """Takes one cloud or a list of them. Without `y`, each cloud's own labels are used."""
        scans: Any = X if is_several(X) else [X]
        truths: Any = [None] * len(scans) if y is None else y if is_several(X) else [y]
        if len(truths) != len(scans):
            raise ArgumentError(f"there are {len(scans)} clouds, and labels for {len(truths)}")
        clouds = [as_cloud(scan, self.units) for scan in scans]
        parts = [
            parts_of(cloud, cloud.labels if truth is None else truth)
            for cloud, truth in zip(clouds, truths, strict=True)
        ]
        if y is not None and self.unlabelled is None and any(np.any(part[2] == 0) for part in parts):
            warn(
                "label 0 is taken as unlabelled: give unlabelled=-1 if it is a class, or unlabelled=0 if that is right"
            )
        self.model_, self.held_out_accuracy_ = _core.fit_clouds(parts, clouds[0].label_field, self.get_params(), warn)
        return self

    def predict(self, X: Points) -> NDArray[np.int32]:
        """A label for each point, or -1 for one that is left out or has no position."""
        return self._classify(X, False)[0]

    def predict_proba(self, X: Points) -> NDArray[np.float32]:
        """(n, classes): each point's probabilities, given the labels around it. They are not calibrated."""
        return self._classify(X, True)[2].reshape(-1, len(self.classes_))

    def predict_with_confidence(self, X: Points) -> tuple[NDArray[np.int32], NDArray[np.float32]]:
        """The labels, and the confidence that --confidence would write."""
        return self._classify(X, False)[:2]

    def score(self, X: Points, y: ArrayLike | None = None) -> float:
        """The share of labelled points that it gets right."""
        cloud = as_cloud(X, self.units, self._model().attributes)
        labels, found = cloud.labels if y is None else y, self.predict(cloud)
        truth = _core.apply_code_rules(whole(() if labels is None else labels, "labels").ravel(), self.get_params())
        if len(truth) != len(found) or not np.any(scored := (truth >= 0) & (found >= 0)):
            raise ArgumentError(
                f"scoring needs a label for each of the {len(found)} points, and one that is not unlabelled"
            )
        return float(np.mean(found[scored] == truth[scored]))

    @property
    def classes_(self) -> NDArray[np.int32]:
        if not hasattr(self, "model_"):
            raise AttributeError("the classifier has no classes until it is fitted")
        return np.array(self._model().codes, np.int32)

    def save(self, path: PathLike) -> None:
        """As a model file, which the command reads too."""
        self._model().save(path, warn)

    @classmethod
    def load(cls, path: PathLike, **options: Any) -> Classifier:
        model = _core.CloudModel.load(path)
        classifier = cls(**{"preset": model.preset, **options})
        classifier.model_ = model
        return classifier

    def _model(self) -> _core.CloudModel:
        if not hasattr(self, "model_"):
            raise ArgumentError("the classifier is not fitted yet")
        return self.model_

    def _classify(
        self, points: Points, probabilities: bool
    ) -> tuple[NDArray[np.int32], NDArray[np.float32], NDArray[np.float32]]:
        cloud = as_cloud(points, self.units, self._model().attributes)
        return _core.classify_cloud(self._model(), parts_of(cloud), probabilities, self.get_params(), warn)
