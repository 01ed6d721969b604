"""Functions of functions: Jacobians, forward derivatives, and mapping over an axis."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from pangrad import ops
from pangrad.core import trees
from pangrad.core.trees import Tree
from pangrad.dialects.mindspore._declaring import public
from pangrad.dialects.mindspore._tensor import Tensor, own
from pangrad.graph.batching import mapping
from pangrad.graph.batching.jacobians import jacobians
from pangrad.ops.composites.derivatives import as_tuple, push, tracked

Function = Callable[..., Tree]


def _detached(values: Tree) -> Tree:
    return trees.map_tensors(lambda x: own(ops.detach(x)), values)


def _one_or_all(values: Sequence[Tree]) -> Tree:
    return values[0] if len(values) == 1 else tuple(values)


@public
def jvp(fn: Function, inputs: Tree, v: Tree, has_aux: bool = False) -> tuple[Tree, ...]:
    """The outputs, their derivatives in the directions `v`, and with `has_aux` the outputs after the first."""
    with ops.enable_grad():
        points = [tracked(x, False) for x in as_tuple(inputs)]
        returned = fn(*points)
        outputs = returned[0] if has_aux else returned
        slopes = _one_or_all(push(as_tuple(outputs), points, as_tuple(v), False, False))
    return _detached((outputs, slopes, _one_or_all(returned[1:])) if has_aux else (outputs, slopes))


@public
def jacrev(fn: Function, grad_position: int | Sequence[int] = 0, has_aux: bool = False) -> Function:
    """A function that gives the derivative of every element of each output by every element of the chosen inputs."""
    positions = as_tuple(grad_position)

    def jacobian(*args: Tree) -> Tree:
        with ops.enable_grad():
            given = [tracked(x, False) if place in positions else x for place, x in enumerate(args)]
            returned = fn(*given)
            outputs, points = as_tuple(returned[0] if has_aux else returned), [given[place] for place in positions]
            found = _one_or_all([_one_or_all(jacobians(y, points, False)) for y in outputs])
        return _detached((found, _one_or_all(returned[1:])) if has_aux else found)

    return jacobian


jacfwd = public.alias("jacfwd", jacrev)


@public
def recompute(block: Function, *args: Tensor, **kwargs: Tree) -> Tree:
    """`block(*args, **kwargs)`. Its values are kept for the backward pass, where MindSpore would compute them again."""
    return block(*args, **kwargs)


@public
def vmap(fn: Function, in_axes: Tree = 0, out_axes: Tree = 0) -> Function:
    """A function that applies `fn` to all slices of its arguments along `in_axes` at once."""
    return mapping.vmap(fn, *(tuple(axes) if isinstance(axes, list) else axes for axes in (in_axes, out_axes)))
