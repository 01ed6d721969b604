"""A count of a network's multiplications, by Paddle's conventions."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from typing import Any

from pangrad.dialects import paddle
from pangrad.dialects.paddle import nn
from pangrad.nn import summaries

_Counter = Callable[[Any, Any, Any], None]  # a forward hook that adds to its layer's `total_ops`
_TITLES = ("Layer Name", "Input Shape", "Output Shape", "Params", "Flops")


def _convolution(layer: Any, x: Any, y: Any) -> int:
    return x.shape[1] // layer._groups * math.prod(layer.weight.shape[2:]) + (layer.bias is not None)


def _adaptive_mean(layer: Any, x: Any, y: Any) -> int:
    return math.prod(before // after for before, after in zip(x.shape[2:], y.shape[2:], strict=True)) + 1


def _counter(per_output: Callable[[Any, Any, Any], int]) -> _Counter:
    def count(layer: Any, inputs: Any, output: Any) -> None:
        layer.total_ops += math.prod(output.shape) * per_output(layer, inputs[0], output)

    return count


_PER_OUTPUT: dict[str, Callable[[Any, Any, Any], int]] = {
    "Conv1D Conv2D Conv3D Conv1DTranspose Conv2DTranspose Conv3DTranspose": _convolution,
    "AdaptiveAvgPool1D AdaptiveAvgPool2D AdaptiveAvgPool3D": _adaptive_mean,
    "Linear": lambda layer, x, y: layer.weight.shape[0],
    "BatchNorm BatchNorm2D": lambda *_: 2,
    "LeakyReLU AvgPool1D AvgPool2D AvgPool3D": lambda *_: 1,
    "ReLU ReLU6 Dropout": lambda *_: 0,
}
_COUNTERS = {getattr(nn, name): _counter(rule) for names, rule in _PER_OUTPUT.items() for name in names.split()}


def _first_shape(shapes: Any) -> list[int]:
    return _first_shape(shapes[0]) if isinstance(shapes, list) else list(shapes)


def _print_table(rows: list[tuple[Any, ...]]) -> None:
    cells = [[str(cell) for cell in row] for row in (_TITLES, *rows)]
    widths = [max(map(len, column)) + 2 for column in zip(*cells, strict=True)]
    head, *body = (f"|{'|'.join(map(str.center, line, widths))}|" for line in cells)
    rule = f"+{'+'.join('-' * width for width in widths)}+"
    print(rule, head, rule, *body, rule, sep="\n")


def flops(
    net: nn.Layer, input_size: Any, custom_ops: Mapping[type, _Counter] | None = None, print_detail: bool = False
) -> int:
    custom_ops = custom_ops or {}
    counters = {**_COUNTERS, **custom_ops}
    leaves: list[Any] = [layer for layer in net.sublayers(include_self=True) if not layer.sublayers()]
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
        calls = {id(row.module): row for row in summaries.summary(net, paddle.zeros(input_size)).rows}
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
