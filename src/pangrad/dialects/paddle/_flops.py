"""A count of a network's multiplications, by Paddle's conventions."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from typing import Any

from pangrad.core.tensor import BaseTensor
from pangrad.dialects.kit import public
from pangrad.dialects.paddle import nn
from pangrad.dialects.paddle._creation import zeros
from pangrad.dialects.paddle._tensor import Tensor
from pangrad.nn import summaries
from pangrad.nn.summaries import Shapes

_Counter = Callable[[Any, Sequence[Tensor], Tensor], None]  # a forward hook that adds to its layer's `total_ops`
_TITLES = ("Layer Name", "Input Shape", "Output Shape", "Params", "Flops")


def _convolution(layer: nn.Layer, x: Tensor, _y: BaseTensor) -> int:
    return x.shape[1] // layer._groups * math.prod(layer.weight.shape[2:]) + (layer.bias is not None)


def _adaptive_mean(_layer: nn.Layer, x: Tensor, y: Tensor) -> int:
    return math.prod(before // after for before, after in zip(x.shape[2:], y.shape[2:], strict=True)) + 1


def _counter(per_output: Callable[[nn.Layer, Tensor, Tensor], int]) -> _Counter:
    def count(layer: nn.Layer, inputs: Sequence[Tensor], output: Tensor) -> None:
        layer.total_ops += math.prod(output.shape) * per_output(layer, inputs[0], output)

    return count


_PER_OUTPUT: dict[tuple[type, ...], Callable[[nn.Layer, Tensor, Tensor], int]] = {
    (nn.Conv1D, nn.Conv2D, nn.Conv3D, nn.Conv1DTranspose, nn.Conv2DTranspose, nn.Conv3DTranspose): _convolution,
    (nn.AdaptiveAvgPool1D, nn.AdaptiveAvgPool2D, nn.AdaptiveAvgPool3D): _adaptive_mean,
    (nn.Linear,): lambda layer, x, y: layer.weight.shape[0],
    (nn.BatchNorm, nn.BatchNorm2D): lambda *_: 2,
    (nn.LeakyReLU, nn.AvgPool1D, nn.AvgPool2D, nn.AvgPool3D): lambda *_: 1,
    (nn.ReLU, nn.ReLU6, nn.Dropout): lambda *_: 0,
}
_COUNTERS = {kind: _counter(rule) for kinds, rule in _PER_OUTPUT.items() for kind in kinds}


def _first_shape(shapes: Shapes) -> list[int]:
    return _first_shape(shapes[0]) if isinstance(shapes, list) else list(shapes or ())


def _print_table(rows: Sequence[tuple[object, ...]]) -> None:
    cells = [[str(cell) for cell in row] for row in (_TITLES, *rows)]
    widths = [max(map(len, column)) + 2 for column in zip(*cells, strict=True)]
    head, *body = (f"|{'|'.join(map(str.center, line, widths))}|" for line in cells)
    rule = f"+{'+'.join('-' * width for width in widths)}+"
    print(rule, head, rule, *body, rule, sep="\n")


@public
def flops(
    net: nn.Layer,
    input_size: Sequence[int],
    custom_ops: Mapping[type, _Counter] | None = None,
    print_detail: bool = False,
) -> int:
    """Print and return the number of multiplications in one call on an input of `input_size`."""
    custom_ops = custom_ops or {}
    counters = {**_COUNTERS, **custom_ops}
    leaves: list[nn.Layer] = [layer for layer in net.sublayers(include_self=True) if not layer.sublayers()]
    for kind in dict.fromkeys(map(type, leaves)):
        if kind in custom_ops:
            print(f"Customize Function has been applied to {kind}")
        elif kind in counters:
            print(f"{kind}'s flops has been counted")
        else:
            print(f"Cannot find suitable count function for {kind}. Treat it as zero FLOPs.")
    with ExitStack() as undo:
        for layer in leaves:
            layer.total_ops = 0
            undo.callback(delattr, layer, "total_ops")
            if type(layer) in counters:
                undo.callback(layer.register_forward_post_hook(counters[type(layer)]).remove)
        calls = {id(row.module): row for row in summaries.summary(net, zeros(input_size)).rows}
        rows = []
        for layer in leaves:
            call = calls[id(layer)]
            if call.input_shape is not None:
                shapes = _first_shape(call.input_shape), _first_shape(call.output_shape)
                rows.append((layer.full_name(), *shapes, call.parameters, int(layer.total_ops)))
    if print_detail:
        _print_table(rows)
    total = sum(row[-1] for row in rows)
    print(f"Total Flops: {total}     Total Params: {sum(row[-2] for row in rows)}")
    return total
