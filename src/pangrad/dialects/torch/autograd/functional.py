"""Derivatives of whole functions."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from pangrad import ops
from pangrad.dialects.kit import public
from pangrad.dialects.torch._tensor import Tensor
from pangrad.graph.batching.jacobians import jacobians
from pangrad.ops.composites.derivatives import as_tuple, pull, push, tracked

__all__ = ["hessian", "hvp", "jacobian", "jvp", "vhp", "vjp"]

Func = Callable[..., Any]
Tensors = Tensor | Sequence[Tensor]


def _shaped_like(model: Any, values: Sequence[Any]) -> Any:
    return tuple(values) if isinstance(model, tuple | list) else values[0]


def _run(func: Func, inputs: Tensors, create_graph: bool) -> tuple[list[Any], Any]:
    points = [tracked(x, create_graph) for x in as_tuple(inputs)]
    return points, func(*points)


def _released(result: Any, create_graph: bool) -> Tensor:
    return result if create_graph else _shaped_like(result, [y.detach() for y in as_tuple(result)])


@public
@ops.enable_grad()
def vjp(
    func: Func, inputs: Tensors, v: Tensors | None = None, create_graph: bool = False, strict: bool = False
) -> tuple[Any, Any]:
    """The value of `func`, and `v` times its Jacobian."""
    points, result = _run(func, inputs, create_graph)
    slopes = pull(as_tuple(result), points, as_tuple(v), create_graph, strict)
    return _released(result, create_graph), _shaped_like(inputs, slopes)


@public
@ops.enable_grad()
def jvp(
    func: Func, inputs: Tensors, v: Tensors | None = None, create_graph: bool = False, strict: bool = False
) -> tuple[Any, Any]:
    """The value of `func`, and its Jacobian times `v`."""
    points, result = _run(func, inputs, create_graph)
    slopes = push(as_tuple(result), points, as_tuple(v), create_graph, strict)
    return _released(result, create_graph), _shaped_like(result, slopes)


@public(hints=("vectorize", "strategy"))
@ops.enable_grad()
def jacobian(
    func: Func,
    inputs: Tensors,
    create_graph: bool = False,
    strict: bool = False,
    vectorize: bool = False,
    strategy: str = "reverse-mode",
) -> Any:
    """The derivative of each element of each result by each element of each input."""
    points, result = _run(func, inputs, create_graph)
    blocks = [_shaped_like(inputs, jacobians(y, points, create_graph, strict)) for y in as_tuple(result)]
    return _shaped_like(result, blocks)


@public(hints=("vectorize",))
def hessian(
    func: Func, inputs: Tensors, create_graph: bool = False, strict: bool = False, vectorize: bool = False
) -> Any:
    """The second derivatives of a function with one number for its result."""

    def gradient(*points: Any) -> Any:
        return _shaped_like(inputs, pull([func(*points)], points, [None], True, strict))

    return jacobian(gradient, inputs, create_graph, strict)


@public
@ops.enable_grad()
def vhp(
    func: Func, inputs: Tensors, v: Tensors | None = None, create_graph: bool = False, strict: bool = False
) -> tuple[Any, Any]:
    """The value of `func`, and `v` times its Hessian."""
    points, result = _run(func, inputs, create_graph)
    curves = pull(pull([result], points, [None], True, strict), points, as_tuple(v), create_graph, strict)
    return _released(result, create_graph), _shaped_like(inputs, curves)


hvp = public.alias("hvp", vhp)  # a Hessian is symmetric
