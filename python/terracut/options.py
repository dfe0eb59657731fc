"""The library defines each option once, and keywords set the members of its option structs."""

import inspect
import os
from collections.abc import Callable
from typing import Any, TypeVar

from terracut import _core
from terracut.errors import ArgumentError

PathLike = str | os.PathLike[str]
Self = TypeVar("Self", bound="Estimator")
Function = TypeVar("Function", bound=Callable[..., Any])


def shows_options_of(command: str) -> Callable[[Function], Function]:
    """Makes help() and editors list the command's options, with their types and defaults, in place of **options."""

    def decorate(function: Function) -> Function:
        signature = inspect.signature(function)
        own = [each for each in signature.parameters.values() if each.kind != each.VAR_KEYWORD]
        listed = [
            inspect.Parameter(
                name,
                inspect.Parameter.KEYWORD_ONLY,
                default=default,
                annotation=f"{kind} | None" if default is None else kind,
            )
            for name, kind, default in _core.keywords_of(command)
            if name not in signature.parameters
        ]
        vars(function)["__signature__"] = signature.replace(parameters=[*own, *listed])
        return function

    return decorate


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
            f"{name}={value!r}"
            for name, value in self.get_params().items()
            if repr(value) != repr(defaults[name].default)
        )
        return f"{type(self).__name__}({', '.join(given)})"
