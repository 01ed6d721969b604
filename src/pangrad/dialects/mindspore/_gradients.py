"""Functional gradients. Nothing is on the tape except while one of these functions runs."""

from __future__ import annotations

import itertools
import threading
from collections.abc import Callable, Sequence
from typing import Any

from pangrad import ops
from pangrad.api.autograd import map_tensors
from pangrad.core import dtypes
from pangrad.core.errors import UnsupportedError
from pangrad.core.tensor import BaseTensor
from pangrad.dialects.mindspore._tensor import own

Function = Callable[..., Any]


class _Nesting(threading.local):
    depth = 0


_nesting = _Nesting()


def _floating(x: Any) -> bool:
    return isinstance(x, BaseTensor) and dtypes.is_floating(x._spec.dtype)


def _leaves(tree: Any) -> list[Any]:
    return [leaf for part in tree for leaf in _leaves(part)] if isinstance(tree, tuple | list) else [tree]


def _watched(x: BaseTensor) -> BaseTensor:
    if ops.requires_grad(x):
        return ops.clone(x)
    return ops.set_requires_grad(ops.detach(x)) if _floating(x) else x


def differentiate(
    function: Function,
    args: Sequence[Any],
    kwargs: dict[str, Any],
    positions: Sequence[int],
    weights: Sequence[BaseTensor],
    *,
    has_aux: bool = False,
    seeds: Any = 1.0,
) -> tuple[Any, tuple[Any, ...], tuple[Any, ...]]:
    """What `function` returns, and the gradients of its summed outputs by the arguments and by the weights."""
    args = list(args)
    for position in positions:
        args[position] = map_tensors(_watched, args[position])
    inputs = tuple(args[position] for position in positions)
    marked = [ops.set_requires_grad(x) for x in weights if x._node is None and _floating(x)]
    nested = _nesting.depth > 0
    _nesting.depth += 1
    try:
        with ops.enable_grad():
            returned = function(*args, **kwargs)
        if has_aux and not (isinstance(returned, tuple | list) and len(returned) > 1):
            raise ValueError("With has_aux=True, the function must return more than one output.")
        outputs = _leaves(returned[0] if has_aux else returned)
        if not weights and _integers(outputs) and _integers(inputs):
            raise UnsupportedError("pangrad has no gradients of integers. Cast the inputs to mindspore.float32.")
        found = _pull(outputs, seeds, [*_leaves(inputs), *weights], nested)
    finally:
        _nesting.depth -= 1
        for x in marked:
            x._node = None

    taken = set()

    def gradient(x: BaseTensor) -> Any:
        """In memory of its own, so that a write to one gradient leaves the others alone."""
        if (result := found.get(id(x))) is None:
            return own(ops.zeros_like(x))
        if result._spec.repeats or id(result._storage) in taken:
            return own(ops.copy(result))
        taken.add(id(result._storage))
        return own(result)

    if not nested:
        returned = map_tensors(ops.detach, returned)
    return returned, map_tensors(gradient, inputs), tuple(map(gradient, weights))


def _integers(tree: Any) -> bool:
    leaves = _leaves(tree)
    return bool(leaves) and all(isinstance(x, BaseTensor) and dtypes.is_integer(x._spec.dtype) for x in leaves)


def _pull(outputs: list[Any], seeds: Any, targets: list[Any], nested: bool) -> dict[int, Any]:
    seeds = _leaves(seeds) if isinstance(seeds, tuple | list) else [seeds] * len(outputs)
    pairs = [(y, seed) for y, seed in zip(outputs, seeds, strict=True) if _floating(y) and ops.requires_grad(y)]
    targets = [x for x in targets if isinstance(x, BaseTensor) and ops.requires_grad(x)]
    if not pairs or not targets:
        return {}
    roots, grads = [y for y, _ in pairs], [_seed_for(y, seed) for y, seed in pairs]
    found = ops.gradients(roots, targets, grads, create_graph=nested, allow_unused=True)
    return dict(zip(map(id, targets), found, strict=True))


def _seed_for(output: BaseTensor, seed: Any) -> Any:
    if not isinstance(seed, BaseTensor):
        return ops.full_like(output, seed)
    seed = ops.astype(seed, ops.dtype(output), copy=False)
    shape = ops.shape(output)
    return ops.reshape(seed, shape) if ops.size(seed) == ops.size(output) else ops.broadcast_to(seed, shape)


def value_and_grad(
    fn: Function, grad_position: Any = 0, weights: Any = None, has_aux: bool = False, return_ids: bool = False
) -> Function:
    if grad_position is None and weights is None:
        raise ValueError("grad_position and weights can't both be None: there would be nothing to differentiate by.")
    positions = (grad_position,) if isinstance(grad_position, int) else tuple(grad_position or ())
    one_weight = isinstance(weights, BaseTensor)
    listed: tuple[Any, ...] = (weights,) if one_weight else tuple(weights or ())

    def differentiated(*args: Any, **kwargs: Any) -> tuple[Any, Any]:
        value, by_inputs, by_weights = differentiate(fn, args, kwargs, positions, listed, has_aux=has_aux)
        if return_ids:
            by_inputs = tuple(zip(positions, by_inputs, strict=True))
            by_weights = tuple((weight.name, found) for weight, found in zip(listed, by_weights, strict=True))
        parts = [by_inputs[0] if len(positions) == 1 else by_inputs] if positions else []
        if weights is not None:
            parts.append(by_weights[0] if one_weight else by_weights)
        return value, parts[0] if len(parts) == 1 else tuple(parts)

    return differentiated


def grad(
    fn: Function, grad_position: Any = 0, weights: Any = None, has_aux: bool = False, return_ids: bool = False
) -> Function:
    both = value_and_grad(fn, grad_position, weights, has_aux, return_ids)

    def differentiated(*args: Any, **kwargs: Any) -> Any:
        value, gradients = both(*args, **kwargs)
        return (gradients, tuple(value[1:])) if has_aux else gradients

    return differentiated


def get_grad(gradients: Any, identifier: Any) -> Any:
    """Among gradients taken with `return_ids=True`, that of a position or of a parameter."""
    key, leaves = identifier if isinstance(identifier, int) else identifier.name, _leaves(gradients)
    for label, found in itertools.pairwise(leaves):
        if isinstance(label, int | str) and label == key:
            return found
    raise RuntimeError(f"get_grad found no gradient for {key!r}. Were they taken with return_ids=True?")


def vjp(fn: Function, *inputs: Any) -> tuple[Any, Function]:
    """The outputs, and a function from their gradients to those of the inputs, which runs `fn` again."""
    return fn(*inputs), lambda *seeds: differentiate(fn, inputs, {}, range(len(inputs)), (), seeds=seeds)[1]


class GradOperation:
    def __init__(self, get_all: bool = False, get_by_list: bool = False, sens_param: bool = False) -> None:
        self.get_all, self.get_by_list, self.sens_param = get_all, get_by_list, sens_param

    def __call__(self, fn: Function, weights: Any = None) -> Function:
        listed = (weights,) if isinstance(weights, BaseTensor) else tuple(weights or ())

        def differentiated(*args: Any, **kwargs: Any) -> Any:
            seeds = 1.0
            if self.sens_param:
                args, seeds = (args, kwargs.pop("sens")) if "sens" in kwargs else (args[:-1], args[-1])
            positions = [place for place, x in enumerate(args) if isinstance(x, BaseTensor)]
            if not self.get_all:
                positions = [] if self.get_by_list else positions[:1]
            _, by_inputs, by_weights = differentiate(fn, args, kwargs, positions, listed, seeds=seeds)
            if self.get_by_list:
                return (by_inputs, by_weights) if self.get_all else by_weights
            return by_inputs if self.get_all else by_inputs[0]

        return differentiated
