"""Functions of functions and of many tensors."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

from pangrad import ops
from pangrad.api.autograd import map_tensors
from pangrad.dialects.mindspore import _compiling, _gradients
from pangrad.dialects.mindspore._arguments import axes, refuse
from pangrad.dialects.mindspore._tensor import Tensor
from pangrad.optim.clipping import clipped_by_global_norm

TABLE = {name: getattr(_gradients, name) for name in ("GradOperation", "get_grad", "grad", "value_and_grad", "vjp")}
TABLE |= {"partial": functools.partial, "constexpr": _compiling.constexpr, "print_": print, "make_range": range}
_KINDS: dict[str, Any] = {"Tensor": Tensor, "Number": int | float, "Bool": bool, "Function": Callable, "Tuple": tuple}
_KINDS |= {"List": list, "String": str, "Int": int, "Float": float, "None": type(None)}


def depend(value: Any, expr: Any) -> Any:
    """Ops run in the order written, so `expr` has run already."""
    return value


def control_depend(src: Any, dst: Any) -> bool:
    """MindSpore 1's way to order two ops, which have run already."""
    return True


def identity(input_x: Any) -> Any:
    return ops.copy(input_x)


def stop_gradient(value: Any) -> Any:
    return map_tensors(ops.detach, value)


def clip_by_global_norm(x: Any, clip_norm: float = 1.0, use_norm: Any = None) -> Any:
    refuse("clip_by_global_norm", use_norm=use_norm)
    if isinstance(x, Tensor):
        return clip_by_global_norm([x], clip_norm)[0]
    return tuple(clipped_by_global_norm(list(x), clip_norm)[0])


def clip_to_norm(x: Any, clip_norm: Any, axis: Any = None) -> Any:
    norm = ops.root_of_squares(ops.sum(x * x, axis=axes(axis), keepdims=True))
    return x * clip_norm / ops.maximum(norm, clip_norm)


class MultitypeFuncGraph:
    """A function with one body for each list of argument types."""

    def __init__(self, name: str, read_value: bool = False) -> None:
        self.name = name
        self._bodies: list[tuple[list[Any], Callable[..., Any]]] = []

    def register(self, *type_names: str) -> Callable[..., Any]:
        def add(body: Callable[..., Any]) -> Callable[..., Any]:
            # Sparse tensors and the like have no class here, so their bodies never match.
            self._bodies.append(([_KINDS.get(name, ()) for name in type_names], body))
            return body

        return add

    def __call__(self, *args: Any) -> Any:
        for kinds, body in self._bodies:
            if len(kinds) == len(args) and all(map(isinstance, args, kinds)):
                return body(*args)
        raise ValueError(f"{self.name} has nothing registered for {[type(x).__name__ for x in args]}.")


class Map:
    """Applies a function to the members of sequences, side by side."""

    def __init__(self, ops: Callable[..., Any] | None = None) -> None:
        self.ops = ops

    def __call__(self, *args: Any) -> Any:
        function, *operands = args if self.ops is None else (self.ops, *args)
        return self._over(function, operands)

    def _over(self, function: Callable[..., Any], operands: Any) -> Any:
        return tuple(function(*members) for members in zip(*operands, strict=True))


class HyperMap(Map):
    """A `Map` through nested sequences."""

    def _over(self, function: Callable[..., Any], operands: Any) -> Any:
        if not isinstance(operands[0], tuple | list):
            return function(*operands)
        return tuple(self._over(function, members) for members in zip(*operands, strict=True))


INTERNAL = ("clip_to_norm",)
