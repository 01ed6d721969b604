"""Convolution and pooling layers, with their `pad_mode`."""

from __future__ import annotations

import math
from typing import Any

from pangrad import ops
from pangrad.core.errors import ShapeError
from pangrad.dialects.mindspore._arguments import choice, per_axis, refuse
from pangrad.dialects.mindspore._types import float32
from pangrad.dialects.mindspore.common.initializer import within_fan_in
from pangrad.dialects.mindspore.nn._cell import Cell
from pangrad.dialects.mindspore.nn._layers import new_parameter
from pangrad.dialects.mindspore.ops._neural import window_padding
from pangrad.nn.functional import with_channels_last


class _Windowed(Cell):
    _rank = 2

    def __init__(self, kernel_size: Any, stride: Any, pad_mode: str, padding: Any, data_format: str | None) -> None:
        super().__init__()
        self.kernel_size, self.stride = per_axis(kernel_size, self._rank), per_axis(stride, self._rank)
        self.pad_mode, self.padding = pad_mode, padding
        self.format = choice(self.cls_name, "data_format", data_format or "NCHW", ("NCHW", "NHWC", "NCDHW"))
        self._padding = window_padding(self.cls_name, pad_mode, padding, self._rank)

    def _slide(self, x: Any) -> Any:
        raise NotImplementedError

    def construct(self, x: Any) -> Any:
        if x._spec.rank != self._rank + 2:
            raise ShapeError(f"{self.cls_name} takes a batch with {self._rank + 2} axes, but got shape {x.shape}.")
        return with_channels_last(self._slide, x) if self.format == "NHWC" else self._slide(x)


class _Convolution(_Windowed):
    _transposed = False

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Any,
        stride: Any = 1,
        pad_mode: str = "same",
        padding: Any = 0,
        dilation: Any = 1,
        group: int = 1,
        has_bias: bool = False,
        weight_init: Any = None,
        bias_init: Any = None,
        data_format: str | None = None,
        dtype: Any = float32,
    ) -> None:
        super().__init__(kernel_size, stride, pad_mode, padding, data_format)
        if in_channels % group or out_channels % group:
            raise ValueError(
                f"{self.cls_name}'s group, {group}, must divide {in_channels} and {out_channels} channels."
            )
        self.in_channels, self.out_channels, self.group, self.has_bias = in_channels, out_channels, group, has_bias
        self.dilation, self.weight_init, self.bias_init = per_axis(dilation, self._rank), weight_init, bias_init
        first, second = (in_channels, out_channels) if self._transposed else (out_channels, in_channels)
        # MindSpore keeps a 1-D kernel as a 2-D one of height 1, and so do its checkpoints.
        row = (second // group, *(1,) * (self._rank == 1), *self.kernel_size)
        default = within_fan_in(math.prod(row))
        shape = (first, *row[1:], row[0]) if self.format == "NHWC" else (first, *row)
        self.weight = new_parameter(weight_init, shape, dtype, default=default)
        self.bias = new_parameter(bias_init, out_channels, dtype, default=default) if has_bias else None
        self._options = {"stride": self.stride, "padding": self._padding, "dilation": self.dilation, "groups": group}

    def _slide(self, x: Any) -> Any:
        weight = ops.squeeze(self.weight, 2) if self._rank == 1 else self.weight
        if self.format == "NHWC":
            weight = ops.moveaxis(weight, -1, 1)
        if not self._transposed:
            return ops.conv(x, weight, self.bias, **self._options)
        windows = zip(self.kernel_size, self.stride, self.dilation, strict=True)
        gaps = [max(stride - (size - 1) * dilation - 1, 0) for size, stride, dilation in windows]
        beyond = gaps if self.pad_mode.lower() == "valid" else 0  # each input gives at least a whole stride
        return ops.conv_transpose(x, weight, self.bias, output_padding=beyond, **self._options)

    _shown = (
        "kernel_size",
        "stride",
        "pad_mode",
        "padding",
        "dilation",
        "group",
        "has_bias",
        "weight_init",
        "bias_init",
        "format",
    )

    def extend_repr(self) -> str:
        return f"input_channels={self.in_channels}, output_channels={self.out_channels}, {super().extend_repr()}"


class Conv2dTranspose(_Convolution):
    _transposed = True

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Any,
        stride: Any = 1,
        pad_mode: str = "same",
        padding: Any = 0,
        output_padding: Any = 0,
        *rest: Any,
        **named: Any,
    ) -> None:
        super().__init__(in_channels, out_channels, kernel_size, stride, pad_mode, padding, *rest, **named)
        self.output_padding = output_padding

    def _slide(self, x: Any) -> Any:
        """`output_padding` adds zeros, unlike PyTorch's."""
        widths, result = per_axis(self.output_padding, 2), super()._slide(x)
        return ops.pad(result, [(0, width) for width in (0, 0, *widths)]) if any(widths) else result


class Conv3dTranspose(_Convolution):
    _rank, _transposed = 3, True

    def __init__(self, *args: Any, output_padding: Any = 0, **named: Any) -> None:
        """By position, `output_padding` comes after `group`."""
        refuse("Conv3dTranspose", output_padding=any(per_axis(args[8] if args[8:] else output_padding, 3)))
        super().__init__(*args[:8], *args[9:], **named)


class _MaxPool(_Windowed):
    _shown = ("kernel_size", "stride", "pad_mode")

    def __init__(
        self,
        kernel_size: Any = 1,
        stride: Any = 1,
        pad_mode: str = "valid",
        padding: Any = 0,
        dilation: Any = 1,
        return_indices: bool = False,
        ceil_mode: bool = False,
        data_format: str | None = None,
    ) -> None:
        super().__init__(kernel_size, stride, pad_mode, padding, data_format)
        self._options = {"dilation": dilation, "ceil_mode": ceil_mode, "return_indices": return_indices}

    def _slide(self, x: Any) -> Any:
        return ops.max_pool(x, self.kernel_size, stride=self.stride, padding=self._padding, **self._options)


class _AvgPool(_Windowed):
    _shown = ("kernel_size", "stride", "pad_mode")

    def __init__(
        self,
        kernel_size: Any = 1,
        stride: Any = 1,
        pad_mode: str = "valid",
        padding: Any = 0,
        ceil_mode: bool = False,
        count_include_pad: bool = True,
        divisor_override: int | None = None,
        data_format: str | None = None,
    ) -> None:
        super().__init__(kernel_size, stride, pad_mode, padding, data_format)
        counted = count_include_pad and (self._padding != "same" or self._rank == 3)
        self._options: Any = {"ceil_mode": ceil_mode, "count_padding": counted, "divisor": divisor_override}

    def _slide(self, x: Any) -> Any:
        return ops.avg_pool(x, self.kernel_size, stride=self.stride, padding=self._padding, **self._options)


def _variant(name: str, base: type, rank: int, **members: Any) -> type:
    return type(name, (base,), {"_rank": rank, "__module__": __package__, **members})


_FAMILIES = {"Conv": _Convolution, "MaxPool": _MaxPool, "AvgPool": _AvgPool}
_VARIANTS = [_variant(f"{name}{rank}d", base, rank) for name, base in _FAMILIES.items() for rank in (1, 2, 3)]
_VARIANTS += [_variant("Conv1dTranspose", _Convolution, 1, _transposed=True)]
TABLE = {variant.__name__: variant for variant in _VARIANTS}
