"""Functions of functions and of many tensors."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from pangrad import ops
from pangrad.core import trees
from pangrad.core.trees import Tree
from pangrad.dialects.kit import hints
from pangrad.dialects.mindspore._arguments import refuse
from pangrad.dialects.mindspore._declaring import public
from pangrad.dialects.mindspore._tensor import Operand, Tensor
from pangrad.dialects.mindspore._types import DTypeLike
from pangrad.dialects.mindspore.ops._primitive import Builtin
from pangrad.dialects.mindspore.ops._sparse_tensors import COOTensor, CSRTensor, RowTensor
from pangrad.ops import statistics
from pangrad.optim.clipping import clipped_by_global_norm

FunctionT = TypeVar("FunctionT", bound=Callable[..., object])

_KINDS: dict[str, Any] = {"Tensor": Tensor, "Number": int | float, "Bool": bool, "Function": Callable, "Tuple": tuple}
_KINDS |= {"List": list, "String": str, "Int": int, "Float": float, "None": type(None)}
_KINDS |= {"Int64": int, "Int32": int, "Float32": float, "RowTensor": RowTensor}
_KINDS |= {"COOTensor": COOTensor, "CSRTensor": CSRTensor}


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


@public
def clip_by_norm(x: Tree, max_norm: float, norm_type: float = 2.0, error_if_nonfinite: bool = False) -> Tree:
    """The tensors, scaled alike so that their joint norm is at most `max_norm`."""
    norms = [statistics.vector_norm(part, ord=norm_type) for part in trees.leaves(x)]
    total = statistics.vector_norm(ops.stack(norms), ord=norm_type)
    if error_if_nonfinite and not ops.isfinite(total):
        raise RuntimeError(f"The norm of order {norm_type} is {float(total)}, so the tensors can't be clipped.")
    factor = ops.minimum(max_norm / (total + 1e-6), 1)
    return x * factor if isinstance(x, Tensor) else tuple(part * factor for part in x)


@public
def mixed_precision_cast(dst_type: DTypeLike, x: Tree) -> Tree:
    """The floating-point tensors among `x` as another type, and the rest as they are."""
    return trees.map_tensors(lambda part: part.to(dst_type) if part.is_floating_point() else part, x)


class InsertGradientOf(Builtin):
    """The identity, whose gradient passes through `f`."""

    def __init__(self, f: Callable[[Tensor], Tensor]) -> None:
        super().__init__()
        self.f = f

    def __call__(self, x: Tensor) -> Tensor:
        if ops.requires_grad(x):
            ops.register_hook(x := ops.clone(x), self.f)
        return x


class HookBackward(InsertGradientOf):
    """The identity, which shows `hook_fn` its gradient in a tuple. What that returns takes the gradient's place."""

    @hints("cell_id")
    def __init__(self, hook_fn: Callable[[tuple[Tensor]], Tree], cell_id: str = "") -> None:
        super().__init__(lambda grad: trees.leaves(hook_fn((grad,)))[0])


class ForiLoop(Builtin):
    """`value = loop_func(index, value)`, for each index from `lower` up to `upper`."""

    @hints("unroll")
    def __call__(
        self, lower: int, upper: int, loop_func: Callable[..., Tree], init_val: Tree, unroll: bool = True
    ) -> Tree:
        return functools.reduce(lambda value, index: loop_func(index, value), range(int(lower), int(upper)), init_val)


class WhileLoop(Builtin):
    """`value = loop_func(value)`, for as long as `cond_func(value)` holds."""

    def __call__(self, cond_func: Callable[..., Tree], loop_func: Callable[..., Tree], init_val: Tree) -> Tree:
        while cond_func(init_val):
            init_val = loop_func(init_val)
        return init_val


class Scan(Builtin):
    """`carried, y = loop_func(carried, x)` for each of `xs`. It gives the last `carried`, and the list of `y`."""

    @hints("unroll")
    def __call__(
        self, loop_func: Callable[..., Tree], init: Tree, xs: Tree, length: int | None = None, unroll: bool = True
    ) -> tuple[Tree, list[Tree]]:
        results = []
        for x in [None] * (length or 0) if xs is None else xs:
            init, y = loop_func(init, x)
            results.append(y)
        return init, results


class MultitypeFuncGraph:
    """A function with one body for each list of argument types."""

    @hints("read_value")
    def __init__(self, name: str, read_value: bool = False) -> None:
        self.name = name
        self._bodies: list[tuple[list[Any], Callable[..., Any]]] = []

    def register(self, *type_names: str) -> Callable[[FunctionT], FunctionT]:
        def add(body: FunctionT) -> FunctionT:
            # A kind that has no class here never matches.
            self._bodies.append(([_KINDS.get(name, ()) for name in type_names], body))
            return body

        return add

    def __call__(self, *args: object) -> Tree:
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
