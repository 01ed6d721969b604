"""Derivatives of whole functions."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from pangrad import ops
from pangrad.dialects.torch._tensor import Tensor

__all__ = ["hessian", "hvp", "jacobian", "jvp", "vhp", "vjp"]

Func = Callable[..., Any]


def as_tuple(value: Any) -> tuple[Any, ...]:
    return tuple(value) if isinstance(value, tuple | list) else (value,)


def _shaped_like(model: Any, values: Sequence[Any]) -> Any:
    return tuple(values) if isinstance(model, tuple | list) else values[0]


def tracked(x: Tensor, keep_history: bool) -> Any:
    """A handle of its own to differentiate by."""
    return x.view_as(x) if keep_history and x.requires_grad else x.detach().requires_grad_()


def pull(outputs: Sequence[Any], inputs: Sequence[Any], seeds: Sequence[Any], create_graph: bool, strict: bool) -> Any:
    """The gradient by each input, with zeros for one that is unused."""
    live = [(y, seed) for y, seed in zip(outputs, seeds, strict=True) if strict or y.requires_grad]
    found: Sequence[Any] = [None] * len(inputs)
    if live:
        roots, given = zip(*live, strict=True)
        found = ops.gradients(
            roots, inputs, given, retain_graph=True, create_graph=create_graph, allow_unused=not strict
        )
    return tuple(ops.zeros_like(x) if slope is None else slope for slope, x in zip(found, inputs, strict=True))


def jacobians(y: Tensor, points: Sequence[Tensor], create_graph: bool, strict: bool = False) -> list[Any]:
    rows = [pull([element], points, [None], create_graph, strict) for element in ops.unstack(y.reshape(-1))]
    columns = zip(zip(*rows, strict=True), points, strict=True)
    return [ops.stack(column).view(y.shape + x.shape) for column, x in columns]


def _run(func: Func, inputs: Any, create_graph: bool) -> tuple[list[Any], Any]:
    points = [tracked(x, create_graph) for x in as_tuple(inputs)]
    return points, func(*points)


def _released(result: Any, create_graph: bool) -> Any:
    return result if create_graph else _shaped_like(result, [y.detach() for y in as_tuple(result)])


@ops.enable_grad()
def vjp(func: Func, inputs: Any, v: Any = None, create_graph: bool = False, strict: bool = False) -> tuple[Any, Any]:
    points, result = _run(func, inputs, create_graph)
    slopes = pull(as_tuple(result), points, as_tuple(v), create_graph, strict)
    return _released(result, create_graph), _shaped_like(inputs, slopes)


@ops.enable_grad()
def push(result: Any, points: Sequence[Tensor], v: Any, create_graph: bool, strict: bool) -> Any:
    """A gradient is linear in its seed, so going backward through it gives the forward derivative."""
    seeds = [ops.zeros_like(y).requires_grad_() for y in as_tuple(result)]
    slopes = pull(pull(as_tuple(result), points, seeds, True, strict), seeds, as_tuple(v), create_graph, strict)
    return _shaped_like(result, slopes)


@ops.enable_grad()
def jvp(func: Func, inputs: Any, v: Any = None, create_graph: bool = False, strict: bool = False) -> tuple[Any, Any]:
    points, result = _run(func, inputs, create_graph)
    return _released(result, create_graph), push(result, points, v, create_graph, strict)


@ops.enable_grad()
def jacobian(
    func: Func,
    inputs: Any,
    create_graph: bool = False,
    strict: bool = False,
    vectorize: bool = False,
    strategy: str = "reverse-mode",
) -> Any:
    points, result = _run(func, inputs, create_graph)
    blocks = [_shaped_like(inputs, jacobians(y, points, create_graph, strict)) for y in as_tuple(result)]
    return _shaped_like(result, blocks)


def hessian(func: Func, inputs: Any, create_graph: bool = False, strict: bool = False, vectorize: bool = False) -> Any:
    def gradient(*points: Any) -> Any:
        return _shaped_like(inputs, pull([func(*points)], points, [None], True, strict))

    return jacobian(gradient, inputs, create_graph, strict)


@ops.enable_grad()
def vhp(func: Func, inputs: Any, v: Any = None, create_graph: bool = False, strict: bool = False) -> tuple[Any, Any]:
    points, result = _run(func, inputs, create_graph)
    curves = pull(pull([result], points, [None], True, strict), points, as_tuple(v), create_graph, strict)
    return _released(result, create_graph), _shaped_like(inputs, curves)


hvp = vhp  # a Hessian is symmetric
