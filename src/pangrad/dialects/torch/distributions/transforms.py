"""Invertible element-wise maps."""

from __future__ import annotations

import math
from typing import Any

from pangrad import ops
from pangrad.core.shapes import Shape, broadcast_shapes
from pangrad.dialects.torch._tensor import Tensor
from pangrad.dialects.torch._types import Size, finfo

__all__ = ["AffineTransform", "ExpTransform", "SigmoidTransform", "TanhTransform", "Transform"]


class Transform:
    """Subclasses define `_call`, `_inverse` and `log_abs_det_jacobian`. A cache inverts the last result exactly."""

    event_dim = 0
    _call: Any
    _inverse: Any

    def __init__(self, cache_size: int = 0) -> None:
        self._cache_size = cache_size
        self._last: tuple[Any, Any] = (None, None)

    def __call__(self, x: Tensor) -> Any:
        y = self._call(x)
        if self._cache_size:
            self._last = (x, y)
        return y

    def forward_shape(self, shape: Shape) -> Shape:
        return shape

    def inv(self, y: Tensor) -> Any:
        return self._last[0] if y is self._last[1] else self._inverse(y)


class ExpTransform(Transform):
    _call, _inverse = staticmethod(ops.exp), staticmethod(ops.log)

    def log_abs_det_jacobian(self, x: Tensor, y: Tensor) -> Any:
        return x


class TanhTransform(Transform):
    _call, _inverse = staticmethod(ops.tanh), staticmethod(ops.atanh)

    def log_abs_det_jacobian(self, x: Tensor, y: Tensor) -> Any:
        return 2 * (math.log(2) - ops.logaddexp(x, -x))


def _inside_unit_interval(x: Tensor) -> Any:
    limits = finfo(x.dtype)
    return x.clamp(limits.tiny, 1 - limits.eps)


class SigmoidTransform(Transform):
    """Results stay just inside (0, 1), where the inverse is finite."""

    def _call(self, x: Tensor) -> Any:
        return _inside_unit_interval(x.sigmoid())

    def _inverse(self, y: Tensor) -> Any:
        return _inside_unit_interval(y).logit()

    def log_abs_det_jacobian(self, x: Tensor, y: Tensor) -> Any:
        return -ops.logaddexp(x, 0) - ops.logaddexp(-x, 0)


class AffineTransform(Transform):
    def __init__(self, loc: Any, scale: Any, *, cache_size: int = 0) -> None:
        super().__init__(cache_size)
        self.loc, self.scale = loc, scale

    def forward_shape(self, shape: Shape) -> Shape:
        return Size(broadcast_shapes(shape, *(getattr(x, "shape", ()) for x in (self.loc, self.scale))))

    def _call(self, x: Tensor) -> Any:
        return self.loc + self.scale * x

    def _inverse(self, y: Tensor) -> Any:
        return (y - self.loc) / self.scale

    def log_abs_det_jacobian(self, x: Tensor, y: Tensor) -> Any:
        return ops.log(ops.abs(ops.zeros_like(x) + self.scale))
