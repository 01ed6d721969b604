"""Composite tensors that have their own versions of ordinary ops."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import ClassVar, TypeVar

from pangrad.core.trees import Tree
from pangrad.dialects.tensorflow import nest
from pangrad.dialects.tensorflow._framework.op import Op, op_of

F = TypeVar("F", bound=Callable[..., object])


class Overriding(nest.Composite):
    """An op that meets such a value calls the version that its class has registered."""

    __array_priority__ = 100
    _versions: ClassVar[dict[Op | None, Callable[..., Tree]]]

    def __init_subclass__(cls) -> None:
        cls._versions = dict(getattr(cls, "_versions", {}))

    @classmethod
    def _version_of(cls, *functions: Callable[..., object]) -> Callable[[F], F]:
        """Register a function that takes all the arguments of these ops, in order and without the name."""

        def register(version: F) -> F:
            cls._versions.update({op_of(function): version for function in functions})
            return version

        return register

    def __tf_op__(self, function: Callable[..., Tree], args: Sequence[object], kwargs: Mapping[str, object]) -> Tree:
        declared = op_of(function)
        if declared is None:
            return self._without_version(function, None, [])
        values, _ = declared.bind(args, kwargs)
        if declared in self._versions:
            return self._versions[declared](*values)
        return self._without_version(function, declared, values)

    def _without_version(self, function: Callable[..., Tree], declared: Op | None, values: list[object]) -> Tree:
        raise TypeError(f"{function.__name__.lstrip('_')} doesn't take a {type(self).__name__}. Make it dense first.")
