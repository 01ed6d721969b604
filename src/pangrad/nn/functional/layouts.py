"""Other arrangements of the input than (batch, channels, *space)."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from pangrad import ops
from pangrad.core.errors import ShapeError
from pangrad.core.tensor import BaseTensor, TensorT

Function = Callable[..., Any]


def _each(function: Function, results: Any) -> Any:
    return tuple(map(function, results)) if isinstance(results, tuple) else function(results)


def spatial(name: str, rank: int, function: Function, x: BaseTensor, *args: object, **kwargs: object) -> Any:
    """Call a function of (batch, channels, *space), with `rank` spatial axes, on an input that may lack the batch."""
    if x._spec.rank == rank + 2:
        return function(x, *args, **kwargs)
    if x._spec.rank != rank + 1:
        axes = ("length", "height, width", "depth, height, width")[rank - 1]
        raise ShapeError(f"{name} expects (batch, channels, {axes}) or (channels, {axes}), not shape {x._spec.shape}.")
    return _each(lambda result: ops.squeeze(result, 0), function(ops.expand_dims(x, 0), *args, **kwargs))


def with_channels_last(function: Function, input: TensorT, *args: object, **kwargs: object) -> TensorT:
    """Call a function or layer of `(batch, channels, *space)` on `(batch, *space, channels)`. It copies nothing."""
    return _each(lambda result: ops.moveaxis(result, 1, -1), function(ops.moveaxis(input, -1, 1), *args, **kwargs))


def for_each_rank(make: Callable[[str, int], Function], pattern: str) -> list[Function]:
    """The functions that `make(name, rank)` gives for one to three spatial axes."""
    functions = []
    for rank in (1, 2, 3):
        function = make(pattern.format(rank), rank)
        function.__name__ = function.__qualname__ = pattern.format(rank)
        functions.append(function)
    return functions
