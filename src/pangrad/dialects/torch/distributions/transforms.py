"""Invertible maps, which turn one distribution into another."""

from __future__ import annotations

from collections.abc import Sequence

from pangrad import probability
from pangrad.core.shapes import broadcast_shapes
from pangrad.dialects.kit import hints, publish
from pangrad.dialects.torch._tensor import Tensor
from pangrad.dialects.torch._types import Size
from pangrad.dialects.torch.distributions.utils import _sum_rightmost

__all__ = ["AffineTransform", "ExpTransform", "SigmoidTransform", "TanhTransform", "Transform"]


class Transform:
    """Subclasses define `_call`, `_inverse` and `log_abs_det_jacobian`. A cache inverts the last result exactly."""

    event_dim = 0

    def __init__(self, cache_size: int = 0) -> None:
        self._cache_size = cache_size
        self._last: tuple[Tensor, Tensor] | None = None

    def _formulas(self) -> probability.Bijection:
        raise NotImplementedError(f"{type(self).__name__} must define _call, _inverse and log_abs_det_jacobian.")

    def _call(self, x: Tensor) -> Tensor:
        return self._formulas().forward(x)

    def _inverse(self, y: Tensor) -> Tensor:
        return self._formulas().inverse(y)

    def __call__(self, x: Tensor) -> Tensor:
        y = self._call(x)
        if self._cache_size:
            self._last = (x, y)
        return y

    def inv(self, y: Tensor) -> Tensor:
        """The value that is mapped to `y`."""
        return self._last[0] if self._last and y is self._last[1] else self._inverse(y)

    @hints("y")
    def log_abs_det_jacobian(self, x: Tensor, y: Tensor) -> Tensor:
        """`log |dy/dx|` for each event, where `y` is the image of `x`."""
        return _sum_rightmost(self._formulas().log_slope(x), self.event_dim)

    def forward_shape(self, shape: Sequence[int]) -> Sequence[int]:
        """The shape of the result for an input of `shape`."""
        return shape


class ExpTransform(Transform):
    """`y = exp(x)`."""

    def _formulas(self) -> probability.Bijection:
        return probability.Exp()


class TanhTransform(Transform):
    """`y = tanh(x)`. With `cache_size=1`, a result that was rounded to 1 can still be inverted."""

    def _formulas(self) -> probability.Bijection:
        return probability.Tanh()


class SigmoidTransform(Transform):
    """`y = sigmoid(x)`, kept just inside (0, 1)."""

    def _formulas(self) -> probability.Bijection:
        return probability.Sigmoid()


class AffineTransform(Transform):
    """`y = loc + scale * x`, where the last `event_dim` axes are one event."""

    def __init__(self, loc: Tensor | float, scale: Tensor | float, event_dim: int = 0, cache_size: int = 0) -> None:
        super().__init__(cache_size)
        self.loc, self.scale, self.event_dim = loc, scale, event_dim

    def _formulas(self) -> probability.Bijection:
        return probability.Affine(self.loc, self.scale)

    def forward_shape(self, shape: Sequence[int]) -> Sequence[int]:
        return Size(broadcast_shapes(tuple(shape), *(getattr(x, "shape", ()) for x in (self.loc, self.scale))))


publish("torch.distributions.transforms", Transform, ExpTransform, TanhTransform, SigmoidTransform, AffineTransform)
