"""Padding layers. `padding` is one size for every side, or (before, after) for the last axis, then the one before."""

from __future__ import annotations

from pangrad.dialects.kit import publish
from pangrad.dialects.torch._tensor import Tensor
from pangrad.dialects.torch.nn import functional as F
from pangrad.dialects.torch.nn.modules.module import Module
from pangrad.nn import shaping
from pangrad.ops.windows import Sizes


class _Pad(shaping._Pad, Module):
    def forward(self, input: Tensor) -> Tensor:  # type: ignore[override]
        return F.pad(input, self.padding, self._mode, self.value)


class _ConstantPadNd(shaping._ConstantPad, _Pad):
    pass


class ConstantPad1d(_ConstantPadNd):
    """Pads the last axis with `value`."""

    _rank = 1


class ConstantPad2d(_ConstantPadNd):
    """Pads the last two axes with `value`: (left, right, top, bottom)."""

    _rank = 2


class ConstantPad3d(_ConstantPadNd):
    """Pads the last three axes with `value`: (left, right, top, bottom, front, back)."""

    _rank = 3


class _ZeroPad(_ConstantPadNd):
    def __init__(self, padding: Sizes) -> None:
        super().__init__(padding, 0.0)

    def extra_repr(self) -> str:
        return str(self.padding)


class ZeroPad1d(_ZeroPad, ConstantPad1d):
    """Pads the last axis with zeros."""


class ZeroPad2d(_ZeroPad, ConstantPad2d):
    """Pads the last two axes with zeros: (left, right, top, bottom)."""


class ZeroPad3d(_ZeroPad, ConstantPad3d):
    """Pads the last three axes with zeros: (left, right, top, bottom, front, back)."""


class _ReflectionPadNd(_Pad):
    _mode = "reflect"


class ReflectionPad1d(_ReflectionPadNd):
    """Pads the last axis with its mirror image, without repeating the edge."""

    _rank = 1


class ReflectionPad2d(_ReflectionPadNd):
    """Pads the last two axes with their mirror image, without repeating the edge."""

    _rank = 2


class ReflectionPad3d(_ReflectionPadNd):
    """Pads the last three axes with their mirror image, without repeating the edge."""

    _rank = 3


class _ReplicationPadNd(_Pad):
    _mode = "replicate"


class ReplicationPad1d(_ReplicationPadNd):
    """Pads the last axis with copies of its edge."""

    _rank = 1


class ReplicationPad2d(_ReplicationPadNd):
    """Pads the last two axes with copies of their edge."""

    _rank = 2


class ReplicationPad3d(_ReplicationPadNd):
    """Pads the last three axes with copies of their edge."""

    _rank = 3


class _CircularPadNd(_Pad):
    _mode = "circular"


class CircularPad1d(_CircularPadNd):
    """Pads the last axis with the values from its other end."""

    _rank = 1


class CircularPad2d(_CircularPadNd):
    """Pads the last two axes with the values from their other end."""

    _rank = 2


class CircularPad3d(_CircularPadNd):
    """Pads the last three axes with the values from their other end."""

    _rank = 3


__all__ = publish(
    "torch.nn.modules.padding", _ConstantPadNd, ConstantPad1d, ConstantPad2d, ConstantPad3d, ZeroPad1d, ZeroPad2d,
    ZeroPad3d, _ReflectionPadNd, ReflectionPad1d, ReflectionPad2d, ReflectionPad3d, _ReplicationPadNd, ReplicationPad1d,
    ReplicationPad2d, ReplicationPad3d, _CircularPadNd, CircularPad1d, CircularPad2d, CircularPad3d,
)  # fmt: skip
