"""Paddle's table of a network's layers."""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np

from pangrad import ops
from pangrad.core import trees
from pangrad.core.tensor import BaseTensor
from pangrad.dialects.kit import public
from pangrad.dialects.paddle._tensor import Tensor, to_tensor
from pangrad.dialects.paddle._types import get_default_dtype
from pangrad.dialects.paddle.autograd import listed
from pangrad.dialects.paddle.nn._base import Layer
from pangrad.dialects.paddle.static import InputSpec
from pangrad.nn import summaries
from pangrad.nn.summaries import Shapes
from pangrad.ops.signatures import DTypeLike

_Size: TypeAlias = InputSpec | Sequence[int | None]
Sizes: TypeAlias = _Size | Sequence[_Size]  # of one input, or of each

_TITLES = ("Layer (type)", "Input Shape", "Output Shape", "Param #")
_LEAST_WIDTHS = (15, 20, 20, 15)


def _examples(input_size: Any, types: DTypeLike | Sequence[DTypeLike]) -> list[Tensor]:
    several = isinstance(input_size, list | tuple) and isinstance(input_size[0], list | tuple | InputSpec)
    examples = []
    for size, dtype in zip(input_size if several else [input_size], itertools.cycle(listed(types) or [None])):
        spec = size if isinstance(size, InputSpec) else InputSpec(size, get_default_dtype())
        examples.append(to_tensor(np.zeros([abs(length) for length in spec.shape]), dtype or spec.dtype))
    return examples


def _elements(shapes: Shapes) -> int:
    return sum(map(_elements, shapes)) if isinstance(shapes, list) else math.prod(shapes or (0,))


def _text(shapes: Shapes) -> str:
    return str([_listed_shape(shape) for shape in shapes]) if isinstance(shapes, list) else str(list(shapes or ()))


def _listed_shape(shapes: Shapes) -> object:
    return [_listed_shape(shape) for shape in shapes] if isinstance(shapes, list) else list(shapes or ())


def _cells(row: summaries.Row) -> tuple[str, ...]:
    count = int(row.module._full_name.rpartition("_")[2]) + 1
    inputs: Shapes = row.input_shape if isinstance(row.input_shape, list) else [row.input_shape]
    return f"{type(row.module).__name__}-{count}", _text(inputs), _text(row.output_shape), f"{row.parameters:,}"


@public
def summary(
    net: Layer, input_size: Sizes | None = None, dtypes: DTypeLike | Sequence[DTypeLike] = None, input: object = None
) -> dict[str, int]:
    """Print each layer's shapes and number of parameters, from one call on `input` or on ones of `input_size`."""
    if not input_size and input is None:
        raise ValueError("summary needs an input_size, such as (1, 3, 32, 32), or an input.")
    examples = _examples(input_size, dtypes) if input is None else [input]
    found = summaries.summary(net, *examples)
    rows = [row for row in found.rows if row.output_shape is not None]
    cells = [_TITLES, *map(_cells, rows)]
    widths = [
        max(least, *map(len, column)) for least, column in zip(_LEAST_WIDTHS, zip(*cells, strict=True), strict=True)
    ]
    head, *body = (" ".join(f"{cell:^{width}}" for cell, width in zip(line, widths, strict=True)) for line in cells)
    thin, thick = "-" * (sum(widths) + 5), "=" * (sum(widths) + 5)
    counts = {
        "Total": found.parameters,
        "Trainable": found.trainable,
        "Non-trainable": found.parameters - found.trainable,
    }
    elements = {
        "Input size": sum(ops.size(x) for x in trees.leaves(examples) if isinstance(x, BaseTensor)),
        "Forward/backward pass size": 2 * sum(_elements(row.output_shape) for row in rows),
        "Params size": found.parameters,
    }
    elements["Estimated Total Size"] = sum(elements.values())
    print(thin, head, thick, *body, thick, *(f"{kind} params: {count:,}" for kind, count in counts.items()), sep="\n")
    print(thin, *(f"{what} (MB): {count * 4 / 2**20:.2f}" for what, count in elements.items()), thin, "", sep="\n")
    return {"total_params": found.parameters, "trainable_params": found.trainable}
