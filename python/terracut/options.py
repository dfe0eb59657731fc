"""Keywords become the command's options, so that both have one set of names, defaults and checks."""

import inspect
import os
from collections.abc import Iterable, Mapping
from typing import Any, TypeVar

from terracut.errors import ArgumentError

PathLike = str | os.PathLike[str]
Self = TypeVar("Self", bound="Estimator")


def as_word(value: Any) -> bytes:
    if isinstance(value, str | bytes | os.PathLike):
        return os.fsencode(value)
    if isinstance(value, Mapping):
        return b",".join(as_word(key) + b":" + as_word(item) for key, item in value.items())
    return b",".join(map(as_word, value)) if isinstance(value, Iterable) else str(value).encode()


def as_paths(paths: PathLike | Iterable[PathLike]) -> list[bytes]:
    return [os.fsencode(paths)] if isinstance(paths, str | os.PathLike) else [os.fsencode(path) for path in paths]


def as_arguments(options: Mapping[str, Any]) -> list[bytes]:
    """None and False leave an option out, and True gives a flag."""
    arguments = []
    for name, value in options.items():
        flag = b"--" + name.replace("_", "-").encode()
        if value is True:
            arguments.append(flag)
        elif value is not None and value is not False:
            words = as_paths(value) if name == "calib" else [as_word(value)]
            arguments += [flag + b"=" + word for word in words if word]
    return arguments


class Estimator:
    """What scikit-learn asks of an estimator's parameters, without depending on it."""

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {name: getattr(self, name) for name in inspect.signature(type(self)).parameters}

    def set_params(self: Self, **params: Any) -> Self:
        if unknown := params.keys() - self.get_params().keys():
            raise ArgumentError(f"{type(self).__name__} has no parameter {', '.join(sorted(unknown))}")
        vars(self).update(params)
        return self

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import ClassifierTags, Tags, TargetTags

        return Tags("classifier", TargetTags(required=True), classifier_tags=ClassifierTags())

    def __repr__(self) -> str:
        defaults = inspect.signature(type(self)).parameters
        given = (
            f"{name}={value!r}" for name, value in self.get_params().items() if value is not defaults[name].default
        )
        return f"{type(self).__name__}({', '.join(given)})"
