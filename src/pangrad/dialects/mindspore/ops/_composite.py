"""Functions of functions and of many tensors."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any

from pangrad import ops
from pangrad.core import trees
from pangrad.core.trees import Tree
from pangrad.dialects.kit import hints
from pangrad.dialects.mindspore._arguments import refuse
from pangrad.dialects.mindspore._declaring import public
from pangrad.dialects.mindspore._tensor import Operand, Tensor
from pangrad.optim.clipping import clipped_by_global_norm

_KINDS: dict[str, Any] = {"Tensor": Tensor, "Number": int | float, "Bool": bool, "Function": Callable, "Tuple": tuple}
_KINDS |= {"List": list, "String": str, "Int": int, "Float": float, "None": type(None)}


@public(hints=("expr",))
def depend(value: Tree, expr: object) -> Tree:
    """`value`, once `expr` has been computed. Ops run in the order written, so it has been."""
    return value


@public(hints=("src", "dst"))
def control_depend(src: object, dst: object) -> bool:
    """MindSpore 1's way to order two ops, which have run already."""
    return True


@public
def identity(x: Tensor) -> Tensor:
    """A copy."""
    return ops.copy(x)


@public
def partial(func: Callable[..., Tree], /, *args: Tree, **kwargs: Tree) -> Callable[..., Tree]:
    """A function with its first arguments filled in."""
    return functools.partial(func, *args, **kwargs)


@public
def print_(*input_x: object) -> None:
    """Print tensors and other values."""
    print(*input_x)


@public
def make_range(*bounds: int) -> range:
    """Python's `range`."""
    return range(*bounds)


@public
def stop_gradient(value: Tree) -> Tree:
    """The same values, through which no gradient passes."""
    return trees.map_tensors(ops.detach, value)


@public
def clip_by_global_norm(x: Tree, clip_norm: float = 1.0, use_norm: Operand | None = None) -> Tree:
    """The tensors, scaled alike so that their joint length is at most `clip_norm`."""
    refuse("clip_by_global_norm", use_norm=use_norm)
    if isinstance(x, Tensor):
        return clip_by_global_norm([x], clip_norm)[0]
    return tuple(clipped_by_global_norm(list(x), clip_norm)[0])


class MultitypeFuncGraph:
    """A function with one body for each list of argument types."""

    @hints("read_value")
    def __init__(self, name: str, read_value: bool = False) -> None:
        self.name = name
        self._bodies: list[tuple[list[Any], Callable[..., Any]]] = []

    def register(self, *type_names: str) -> Callable[..., Any]:
        def add(body: Callable[..., Any]) -> Callable[..., Any]:
            # Sparse tensors and the like have no class here, so their bodies never match.
            self._bodies.append(([_KINDS.get(name, ()) for name in type_names], body))
            return body

        return add

    def __call__(self, *args: Any) -> Tree:
        for kinds, body in self._bodies:
            if len(kinds) == len(args) and all(map(isinstance, args, kinds)):
                return body(*args)
        raise ValueError(f"{self.name} has nothing registered for {[type(x).__name__ for x in args]}.")


class Map:
    """Applies a function to the members of sequences, side by side; with `reverse`, to the last ones first."""

    reverse = False

    def __init__(self, ops: Callable[..., Tree] | None = None, reverse: bool = False) -> None:
        self.ops, self.reverse = ops, reverse

    def __call__(self, *args: Tree) -> Tree:
        function, *operands = args if self.ops is None else (self.ops, *args)
        return self._over(function, operands)

    def _over(self, function: Callable[..., Tree], operands: Sequence[Tree]) -> Tree:
        return self._each(lambda members: function(*members), operands)

    def _each(self, function: Callable[[Sequence[Tree]], Tree], operands: Sequence[Tree]) -> tuple[Tree, ...]:
        step = -1 if self.reverse else 1
        return tuple(map(function, list(zip(*operands, strict=True))[::step]))[::step]


class HyperMap(Map):
    """A `Map` through nested sequences."""

    def _over(self, function: Callable[..., Tree], operands: Sequence[Tree]) -> Tree:
        if not isinstance(operands[0], tuple | list):
            return function(*operands)
        return self._each(functools.partial(self._over, function), operands)
