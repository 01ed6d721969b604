"""Steps of a program that run Python code."""

from __future__ import annotations

import itertools
import sys
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from pangrad.core import trees
from pangrad.core.errors import UnsupportedError
from pangrad.dialects.kit import public
from pangrad.dialects.paddle._tensor import Tensor, to_tensor
from pangrad.dialects.paddle.static._programs import Variable, append
from pangrad.dialects.paddle.static._scopes import lod_tensor


@public(hints=("print_tensor_layout", "print_tensor_lod", "print_phase"))
def Print(
    input: Variable,
    first_n: int = -1,
    message: str | None = None,
    summarize: int = 20,
    print_tensor_name: bool = True,
    print_tensor_type: bool = True,
    print_tensor_shape: bool = True,
    print_tensor_layout: bool = True,
    print_tensor_lod: bool = True,
    print_phase: str = "both",
) -> Variable:
    """The same value. Each run, or the `first_n`, prints its first `summarize` elements to the standard error."""
    runs = itertools.count()

    def show(x: Tensor) -> Tensor:
        if first_n < 0 or next(runs) < first_n:
            lines = {
                f"Variable: {input.name}": print_tensor_name,
                f"  - message: {message}": message,
                f"  - shape: {x.shape}": print_tensor_shape,
                f"  - dtype: {x.dtype.dtype}": print_tensor_type,
                f"  - data: {x.numpy().ravel()[: None if summarize < 0 else summarize]}": True,
            }
            print(*(line for line, shown in lines.items() if shown), sep="\n", file=sys.stderr)
        return x

    return append(show, (input,), like=input._outline, effect=True)


@public(hints=("skip_vars_in_backward_input",))
def py_func(
    func: Callable[..., object],
    x: Variable | Sequence[Variable],
    out: Variable | Sequence[Variable] | None,
    backward_func: None = None,
    skip_vars_in_backward_input: Variable | Sequence[Variable] | None = None,
) -> Any:
    """Each run calls `func` with the values of `x`, and assigns the arrays that it returns to `out`."""
    if backward_func is not None:
        raise UnsupportedError("py_func's backward_func is not supported by pangrad.")
    targets = [] if out is None else trees.leaves(out)

    def call(*tensors: Tensor) -> list[Tensor]:
        result = func(*(lod_tensor(tensor.numpy()) for tensor in tensors))
        parts = result if isinstance(result, list | tuple) else [result]
        return [to_tensor(np.asarray(part), target.dtype) for part, target in zip(parts, targets, strict=False)]

    like = [target._outline.with_shape(target._outline.shape) for target in targets]
    results = append(call, [] if x is None else trees.leaves(x), like=like, effect=True)
    for target, result in zip(targets, results or (), strict=True):
        target._become(result)
    return out
