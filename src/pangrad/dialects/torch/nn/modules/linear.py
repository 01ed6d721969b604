"""Layers that multiply by a table of weights."""

from __future__ import annotations

import math

from pangrad import nn
from pangrad.dialects.kit import publish
from pangrad.dialects.torch import _types
from pangrad.dialects.torch._placement import DeviceLike, device_for
from pangrad.dialects.torch._tensor import Tensor
from pangrad.dialects.torch.nn import functional as F
from pangrad.dialects.torch.nn import init
from pangrad.dialects.torch.nn.modules.lazy import _Lazy
from pangrad.dialects.torch.nn.modules.module import Module


def reset_by_fan_in(weight: Tensor, bias: Tensor | None) -> None:
    """Fill both uniformly within 1 / sqrt(fan in), by the very calls that libraries replace."""
    init.kaiming_uniform_(weight, a=math.sqrt(5))
    if bias is not None:
        fan_in, _ = init._calculate_fan_in_and_fan_out(weight)
        bound = 1 / math.sqrt(fan_in) if fan_in else 0
        init.uniform_(bias, -bound, bound)


class Identity(nn.Identity, Module):
    """Returns its input. It takes any arguments, so that it can stand in for another layer."""


class _Unbuilt(nn.Linear):
    """Stands where the original has `Module`: adapters avoid making weights by `super(Linear, self).__init__()`."""

    def __init__(self) -> None:
        super(nn.Linear, self).__init__()


class Linear(_Unbuilt, Module):
    """A fully connected layer, `input @ weight.T + bias`: (..., in_features) -> (..., out_features).

    Args:
        in_features: the size of the input's last axis.
        out_features: the size of the output's last axis.
        bias: whether to learn an offset for each output.

    Example:
        >>> nn.Linear(20, 30)(torch.zeros(8, 20)).shape
        torch.Size([8, 30])
    """

    def __init__(
        self, in_features: int, out_features: int, bias: bool = True, device: DeviceLike = None,
        dtype: _types.dtype | None = None,
    ) -> None:  # fmt: skip
        nn.Linear.__init__(self, in_features, out_features, bias, device_for(device), dtype)

    def reset_parameters(self) -> None:
        reset_by_fan_in(self.weight, self.bias)

    def forward(self, input: Tensor) -> Tensor:  # type: ignore[override]
        return F.linear(input, self.weight, self.bias)


class NonDynamicallyQuantizableLinear(Linear):
    """The class of an attention layer's output projection."""


class LazyLinear(_Lazy, Linear):
    """A `Linear` that learns `in_features` from its first input."""

    cls_to_become, _width = Linear, "in_features"

    def __init__(
        self, out_features: int, bias: bool = True, device: DeviceLike = None, dtype: _types.dtype | None = None
    ) -> None:
        super().__init__(out_features, bias, device, dtype)


class Bilinear(nn.Bilinear, Module):
    """A product of two inputs: (..., in1_features) and (..., in2_features) -> (..., out_features)."""

    def reset_parameters(self) -> None:
        bound = self.in1_features**-0.5
        for parameter in self.parameters(recurse=False):
            init.uniform_(parameter, -bound, bound)

    def forward(self, input1: Tensor, input2: Tensor) -> Tensor:  # type: ignore[override]
        return F.bilinear(input1, input2, self.weight, self.bias)


__all__ = publish("torch.nn.modules.linear", Identity, Linear, NonDynamicallyQuantizableLinear, LazyLinear, Bilinear)
