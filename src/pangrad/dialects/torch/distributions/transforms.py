"""Invertible maps, which turn one distribution into another."""

from __future__ import annotations

import copy
import math
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, ClassVar

from pangrad import ops, probability
from pangrad.core.shapes import broadcast_shapes
from pangrad.dialects.kit import hints, publish
from pangrad.dialects.torch._tensor import Tensor
from pangrad.dialects.torch._types import Size
from pangrad.dialects.torch.distributions import constraints
from pangrad.dialects.torch.distributions.constraints import Constraint, independent
from pangrad.dialects.torch.distributions.utils import _sum_rightmost, broadcast_all
from pangrad.ops import linalg
from pangrad.ops.composites.matrices import with_diagonal

if TYPE_CHECKING:
    from pangrad.dialects.torch.distributions.distribution import Distribution

Shape = Sequence[int]


class Transform:
    """Subclasses define `_call`, `_inverse` and `log_abs_det_jacobian`. A cache inverts the last result exactly.

    The `event_dim` of `domain` and of `codomain` says how many axes one value has, before and after.
    """

    bijective = False
    domain: Constraint = constraints.real
    codomain: Constraint = constraints.real

    def __init__(self, cache_size: int = 0) -> None:
        self._cache_size = cache_size
        self._last: tuple[Tensor, Tensor] | None = None

    @cached_property
    def event_dim(self) -> int:
        return self.domain.event_dim

    def _ranks(self) -> tuple[int, int]:
        """Of one value, before and after. Older subclasses give only an `event_dim`."""
        ranks = self.domain.event_dim, self.codomain.event_dim
        return ranks if any(ranks) else (self.event_dim, self.event_dim)

    @property
    def sign(self) -> Tensor | int:
        """1 if the map rises, and -1 if it falls."""
        raise NotImplementedError(f"{type(self).__name__} has no sign.")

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

    def _inv_call(self, y: Tensor) -> Tensor:
        return self._last[0] if self._last and y is self._last[1] else self._inverse(y)

    @property
    def inv(self) -> Transform:
        """The map the other way."""
        return _InverseTransform(self)

    def with_cache(self, cache_size: int = 1) -> Transform:
        twin = copy.copy(self)
        twin._cache_size, twin._last = cache_size, None
        return twin

    @hints("y")
    def log_abs_det_jacobian(self, x: Tensor, y: Tensor) -> Tensor:
        """`log |dy/dx|` for each event, where `y` is the image of `x`."""
        return _sum_rightmost(self._formulas().log_slope(x), self.event_dim)

    def forward_shape(self, shape: Shape) -> Shape:
        """The shape of the result for an input of `shape`."""
        return shape

    def inverse_shape(self, shape: Shape) -> Shape:
        return shape

    def __repr__(self) -> str:
        return f"{type(self).__name__}()"


class _InverseTransform(Transform):
    def __init__(self, transform: Transform) -> None:
        super().__init__()
        self._inv, self.bijective = transform, transform.bijective
        self.domain, self.codomain = transform.codomain, transform.domain

    def _ranks(self) -> tuple[int, int]:
        return self._inv._ranks()[::-1]

    @property
    def sign(self) -> Tensor | int:
        return self._inv.sign

    @property
    def inv(self) -> Transform:
        return self._inv

    def _call(self, x: Tensor) -> Tensor:
        return self._inv._inv_call(x)

    def _inverse(self, y: Tensor) -> Tensor:
        return self._inv(y)

    def log_abs_det_jacobian(self, x: Tensor, y: Tensor) -> Tensor:
        return -self._inv.log_abs_det_jacobian(y, x)

    def forward_shape(self, shape: Shape) -> Shape:
        return self._inv.inverse_shape(shape)

    def inverse_shape(self, shape: Shape) -> Shape:
        return self._inv.forward_shape(shape)


def _with_rank(constraint: Constraint, rank: int) -> Constraint:
    return independent(constraint, rank - constraint.event_dim) if rank > constraint.event_dim else constraint


class ComposeTransform(Transform):
    """Each of `parts` in turn."""

    def __init__(self, parts: Sequence[Transform], cache_size: int = 0) -> None:
        super().__init__()
        self.parts = [part.with_cache(cache_size) for part in parts] if cache_size else list(parts)
        self.bijective = all(part.bijective for part in parts)
        first = growth = 0
        for before, after in (part._ranks() for part in parts):
            first, growth = max(first, before - growth), growth + after - before
        self.domain = _with_rank(parts[0].domain if parts else constraints.real, first)
        self.codomain = _with_rank(parts[-1].codomain if parts else constraints.real, first + growth)

    @property
    def sign(self) -> Tensor | int:
        return math.prod(part.sign for part in self.parts)

    def _call(self, x: Tensor) -> Tensor:
        for part in self.parts:
            x = part(x)
        return x

    def _inverse(self, y: Tensor) -> Tensor:
        for part in reversed(self.parts):
            y = part.inv(y)
        return y

    def log_abs_det_jacobian(self, x: Tensor, y: Tensor) -> Tensor:
        rank, terms = self.event_dim, []
        for place, part in enumerate(self.parts, 1):
            (before, after), image = part._ranks(), y if place == len(self.parts) else part(x)
            terms.append(_sum_rightmost(part.log_abs_det_jacobian(x, image), rank - before))
            x, rank = image, rank + after - before
        return sum(terms[1:], terms[0]) if terms else ops.zeros_like(x)

    def forward_shape(self, shape: Shape) -> Shape:
        for part in self.parts:
            shape = part.forward_shape(shape)
        return shape

    def inverse_shape(self, shape: Shape) -> Shape:
        for part in reversed(self.parts):
            shape = part.inverse_shape(shape)
        return shape


identity_transform = ComposeTransform([])


class IndependentTransform(ComposeTransform):
    """`base_transform`, with so many more axes counted as one event."""

    def __init__(self, base_transform: Transform, reinterpreted_batch_ndims: int, cache_size: int = 0) -> None:
        super().__init__([base_transform], cache_size)
        self.base_transform, self.reinterpreted_batch_ndims = self.parts[0], reinterpreted_batch_ndims
        self.domain, self.codomain = (independent(x, reinterpreted_batch_ndims) for x in (self.domain, self.codomain))


class _Rising(Transform):
    bijective, sign = True, 1
    _bijection: ClassVar[probability.Bijection]

    def _formulas(self) -> probability.Bijection:
        return self._bijection


class ExpTransform(_Rising):
    """`y = exp(x)`."""

    codomain, _bijection = constraints.positive, probability.Exp()


class SoftplusTransform(_Rising):
    """`y = log(1 + exp(x))`."""

    codomain, _bijection = constraints.positive, probability.Softplus()


class TanhTransform(_Rising):
    """`y = tanh(x)`. With `cache_size=1`, a result that was rounded to 1 can still be inverted."""

    codomain, _bijection = constraints.interval(-1.0, 1.0), probability.Tanh()


class SigmoidTransform(_Rising):
    """`y = sigmoid(x)`, kept just inside (0, 1)."""

    codomain, _bijection = constraints.unit_interval, probability.Sigmoid()


def _broadcast(shape: Shape, *parameters: Tensor | float) -> Shape:
    return Size(broadcast_shapes(tuple(shape), *(getattr(x, "shape", ()) for x in parameters)))


class AffineTransform(Transform):
    """`y = loc + scale * x`, where the last `event_dim` axes are one event."""

    bijective = True

    def __init__(self, loc: Tensor | float, scale: Tensor | float, event_dim: int = 0, cache_size: int = 0) -> None:
        super().__init__(cache_size)
        self.loc, self.scale, self.event_dim = loc, scale, event_dim
        self.domain = self.codomain = _with_rank(constraints.real, event_dim)

    @property
    def sign(self) -> Tensor | int:
        return self.scale.sign() if isinstance(self.scale, Tensor) else (self.scale > 0) - (self.scale < 0)

    def _formulas(self) -> probability.Bijection:
        return probability.Affine(self.loc, self.scale)

    def forward_shape(self, shape: Shape) -> Shape:
        return _broadcast(shape, self.loc, self.scale)

    inverse_shape = forward_shape


class PowerTransform(Transform):
    """`y = x ** exponent`."""

    bijective = True
    domain = codomain = constraints.positive

    def __init__(self, exponent: Tensor | float, cache_size: int = 0) -> None:
        super().__init__(cache_size)
        (self.exponent,) = broadcast_all(exponent)

    @property
    def sign(self) -> Tensor | int:
        return self.exponent.sign()

    def _formulas(self) -> probability.Bijection:
        return probability.Power(self.exponent)

    def forward_shape(self, shape: Shape) -> Shape:
        return _broadcast(shape, self.exponent)

    inverse_shape = forward_shape


class AbsTransform(Transform):
    """`y = abs(x)`, which is not invertible."""

    codomain = constraints.positive

    def _call(self, x: Tensor) -> Tensor:
        return x.abs()

    def _inverse(self, y: Tensor) -> Tensor:
        return y


class SoftmaxTransform(Transform):
    """From vectors to shares, and back by the logarithm."""

    domain, codomain = constraints.real_vector, constraints.simplex

    def _call(self, x: Tensor) -> Tensor:
        return x.softmax(-1)

    def _inverse(self, y: Tensor) -> Tensor:
        return y.log()


class StickBreakingTransform(Transform):
    """From vectors to shares, of which there is one more. Unlike `SoftmaxTransform`, it is invertible."""

    bijective, domain, codomain = True, constraints.real_vector, constraints.simplex

    def _formulas(self) -> probability.Bijection:
        return probability.StickBreaking()

    def forward_shape(self, shape: Shape) -> Shape:
        return Size((*shape[:-1], shape[-1] + 1))

    def inverse_shape(self, shape: Shape) -> Shape:
        return Size((*shape[:-1], shape[-1] - 1))


class LowerCholeskyTransform(Transform):
    """From matrices to their lower triangles, with the exponential of the diagonal."""

    domain, codomain = independent(constraints.real, 2), constraints.lower_cholesky

    def _call(self, x: Tensor) -> Tensor:
        return with_diagonal(x.tril(), ops.diagonal(x).exp())

    def _inverse(self, y: Tensor) -> Tensor:
        return with_diagonal(y.tril(), ops.diagonal(y).log())


class PositiveDefiniteTransform(LowerCholeskyTransform):
    """From matrices to the positive definite ones whose factor `LowerCholeskyTransform` gives."""

    codomain = constraints.positive_definite

    def _call(self, x: Tensor) -> Tensor:
        factor = super()._call(x)
        return factor @ factor.mT

    def _inverse(self, y: Tensor) -> Tensor:
        return super()._inverse(linalg.cholesky(y))


class ReshapeTransform(Transform):
    """Gives the last axes, of `in_shape`, another shape."""

    bijective = True

    def __init__(self, in_shape: Shape, out_shape: Shape, cache_size: int = 0) -> None:
        super().__init__(cache_size)
        self.in_shape, self.out_shape = Size(in_shape), Size(out_shape)
        self.domain, self.codomain = (independent(constraints.real, len(x)) for x in (in_shape, out_shape))

    def _call(self, x: Tensor) -> Tensor:
        return x.reshape(self.forward_shape(x.shape))

    def _inverse(self, y: Tensor) -> Tensor:
        return y.reshape(self.inverse_shape(y.shape))

    def log_abs_det_jacobian(self, x: Tensor, y: Tensor) -> Tensor:
        return x.new_zeros(x.shape[: x.ndim - len(self.in_shape)])

    def forward_shape(self, shape: Shape) -> Shape:
        return Size((*shape[: len(shape) - len(self.in_shape)], *self.out_shape))

    def inverse_shape(self, shape: Shape) -> Shape:
        return Size((*shape[: len(shape) - len(self.out_shape)], *self.in_shape))


class CumulativeDistributionTransform(Transform):
    """`y = distribution.cdf(x)`, from which copulas are made."""

    bijective, sign, codomain = True, 1, constraints.unit_interval

    def __init__(self, distribution: Distribution, cache_size: int = 0) -> None:
        super().__init__(cache_size)
        self.distribution, self.domain = distribution, distribution.support

    def _call(self, x: Tensor) -> Tensor:
        return self.distribution.cdf(x)

    def _inverse(self, y: Tensor) -> Tensor:
        return self.distribution.icdf(y)

    def log_abs_det_jacobian(self, x: Tensor, y: Tensor) -> Tensor:
        return self.distribution.log_prob(x)


__all__ = [
    "identity_transform",
    *publish(
        "torch.distributions.transforms", Transform, _InverseTransform, ComposeTransform, IndependentTransform,
        ExpTransform, SoftplusTransform, TanhTransform, SigmoidTransform, AffineTransform, PowerTransform, AbsTransform,
        SoftmaxTransform, StickBreakingTransform, LowerCholeskyTransform, PositiveDefiniteTransform, ReshapeTransform,
        CumulativeDistributionTransform,
    ),
]  # fmt: skip
