"""Maps of random values, and the distributions that they give."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from pangrad import ops, probability
from pangrad.core.errors import ShapeError
from pangrad.core.shapes import Shape
from pangrad.dialects.paddle._tensor import Tensor
from pangrad.dialects.paddle.distribution._base import Distribution, Values, as_tensor, summed_over


class Transform:
    """A map. A subclass defines `_forward`, `_inverse`, and one of the two `_..._log_det_jacobian`."""

    _event_ranks = (0, 0)  # how many of the last axes of an input, and of an output, belong together

    def __call__(self, input: Tensor | Distribution | Transform) -> Any:
        """The map of a tensor or of a distribution, or its chain with another map."""
        if isinstance(input, Distribution):
            return TransformedDistribution(input, [self])
        return ChainTransform([self, input]) if isinstance(input, Transform) else self.forward(input)

    def forward(self, x: Tensor) -> Tensor:
        return self._forward(x)

    def inverse(self, y: Tensor) -> Any:
        return self._inverse(y)

    def forward_log_det_jacobian(self, x: Tensor) -> Tensor:
        """The logarithm of the factor by which the map stretches volumes at `x`."""
        return self._forward_log_det_jacobian(x)

    def inverse_log_det_jacobian(self, y: Tensor) -> Any:
        return self._inverse_log_det_jacobian(y)

    def forward_shape(self, shape: Sequence[int]) -> Shape:
        return self._forward_shape(tuple(shape))

    def inverse_shape(self, shape: Sequence[int]) -> Shape:
        return self._inverse_shape(tuple(shape))

    def _forward(self, x: Tensor) -> Tensor:
        raise NotImplementedError(f"{type(self).__name__} needs a _forward method.")

    def _inverse(self, y: Tensor) -> Any:
        raise NotImplementedError(f"{type(self).__name__} has no inverse.")

    def _forward_log_det_jacobian(self, x: Tensor) -> Tensor:
        if type(self)._inverse_log_det_jacobian is Transform._inverse_log_det_jacobian:
            raise NotImplementedError(f"{type(self).__name__} has no Jacobian determinant.")
        return -self._inverse_log_det_jacobian(self._forward(x))

    def _inverse_log_det_jacobian(self, y: Tensor) -> Any:
        return -self._forward_log_det_jacobian(self._inverse(y))

    def _forward_shape(self, shape: Shape) -> Shape:
        return shape

    def _inverse_shape(self, shape: Shape) -> Shape:
        return shape


class _Formula(Transform):
    _bijection: probability.Bijection
    _parameter_shape: Shape = ()

    def _forward(self, x: Tensor) -> Tensor:
        return self._bijection.forward(x)

    def _inverse(self, y: Tensor) -> Tensor:
        return self._bijection.inverse(y)

    def _forward_log_det_jacobian(self, x: Tensor) -> Tensor:
        return summed_over(self._bijection.log_slope(x), self._event_ranks[0])

    def _forward_shape(self, shape: Shape) -> Shape:
        return np.broadcast_shapes(shape, self._parameter_shape)

    def _inverse_shape(self, shape: Shape) -> Shape:
        return self._forward_shape(shape)


class ExpTransform(_Formula):
    """exp(x)."""

    _bijection = probability.Exp()


class SigmoidTransform(_Formula):
    """sigmoid(x)."""

    _bijection = probability.Sigmoid()


class TanhTransform(_Formula):
    """tanh(x)."""

    _bijection = probability.Tanh()


class AffineTransform(_Formula):
    """loc + scale * x."""

    def __init__(self, loc: Tensor, scale: Tensor) -> None:
        self.loc, self.scale, self._bijection = loc, scale, probability.Affine(loc, scale)
        self._parameter_shape = np.broadcast_shapes(loc.shape, scale.shape)

    def _forward_log_det_jacobian(self, x: Tensor) -> Tensor:
        """In the shape of `scale`, since it is the same everywhere."""
        return self._bijection.log_slope(self.scale)


class PowerTransform(_Formula):
    """x ** power."""

    def __init__(self, power: Tensor) -> None:
        self.power, self._bijection, self._parameter_shape = power, probability.Power(power), ops.shape(power)


class StickBreakingTransform(_Formula):
    """From vectors to shares, of which there is one more."""

    _bijection, _event_ranks = probability.StickBreaking(), (1, 1)

    def _forward_shape(self, shape: Shape) -> Shape:
        return (*shape[:-1], shape[-1] + 1)

    def _inverse_shape(self, shape: Shape) -> Shape:
        return (*shape[:-1], shape[-1] - 1)


class AbsTransform(Transform):
    """abs(x). The inverse gives both values."""

    def _forward(self, x: Tensor) -> Tensor:
        return ops.abs(x)

    def _inverse(self, y: Tensor) -> tuple[Tensor, Tensor]:
        return -y, y

    def _forward_log_det_jacobian(self, x: Tensor) -> Tensor:
        raise NotImplementedError("AbsTransform has no Jacobian determinant, since two values share each result.")

    def _inverse_log_det_jacobian(self, y: Tensor) -> tuple[Tensor, Tensor]:
        zero = ops.sum(ops.zeros_like(y))
        return zero, zero


class SoftmaxTransform(Transform):
    """The softmax along the last axis."""

    _event_ranks = (1, 1)

    def _forward(self, x: Tensor) -> Tensor:
        return ops.softmax(x)

    def _inverse(self, y: Tensor) -> Tensor:
        return ops.log(y)


def _with_ending(shape: Shape, old: Shape, new: Shape) -> Shape:
    if shape[len(shape) - len(old) :] != old:
        raise ShapeError(f"Shape {list(shape)} does not end in {list(old)}.")
    return shape[: len(shape) - len(old)] + new


class ReshapeTransform(Transform):
    """Gives the last axes another shape."""

    def __init__(self, in_event_shape: Sequence[int], out_event_shape: Sequence[int]) -> None:
        if math.prod(in_event_shape) != math.prod(out_event_shape):
            raise ShapeError(f"The shapes {list(in_event_shape)} and {list(out_event_shape)} differ in size.")
        self.in_event_shape, self.out_event_shape = tuple(in_event_shape), tuple(out_event_shape)
        self._event_ranks = len(in_event_shape), len(out_event_shape)

    def _forward(self, x: Tensor) -> Tensor:
        return ops.reshape(x, self._forward_shape(ops.shape(x)))

    def _inverse(self, y: Tensor) -> Tensor:
        return ops.reshape(y, self._inverse_shape(ops.shape(y)))

    def _forward_log_det_jacobian(self, x: Tensor) -> Tensor:
        return summed_over(ops.zeros_like(x), len(self.in_event_shape))

    def _forward_shape(self, shape: Shape) -> Shape:
        return _with_ending(shape, self.in_event_shape, self.out_event_shape)

    def _inverse_shape(self, shape: Shape) -> Shape:
        return _with_ending(shape, self.out_event_shape, self.in_event_shape)


class ChainTransform(Transform):
    """Maps, one after another."""

    def __init__(self, transforms: Sequence[Transform]) -> None:
        self.transforms = transforms
        first = last = 0
        for takes, gives in (each._event_ranks for each in transforms):
            first, last = first + max(takes - last, 0), max(last - takes, 0) + gives
        self._event_ranks = first, last

    def _forward(self, x: Tensor) -> Tensor:
        for each in self.transforms:
            x = each.forward(x)
        return x

    def _inverse(self, y: Tensor) -> Tensor:
        for each in reversed(self.transforms):
            y = each.inverse(y)
        return y

    def _forward_log_det_jacobian(self, x: Tensor) -> Tensor:
        return self._stretch(x, self._event_ranks[0])

    def _stretch(self, x: Tensor, rank: int) -> Tensor:
        """The log determinant, for events of so many axes."""
        total = summed_over(ops.zeros_like(x), rank)
        for each in self.transforms:
            takes, gives = each._event_ranks
            slopes = each.forward_log_det_jacobian(x) + summed_over(ops.zeros_like(x), takes)
            total, x, rank = total + summed_over(slopes, rank - takes), each.forward(x), rank + gives - takes
        return total

    def _forward_shape(self, shape: Shape) -> Shape:
        for each in self.transforms:
            shape = each.forward_shape(shape)
        return shape

    def _inverse_shape(self, shape: Shape) -> Shape:
        for each in reversed(self.transforms):
            shape = each.inverse_shape(shape)
        return shape


class IndependentTransform(ChainTransform):
    """`base`, with more of the last axes as part of one event."""

    def __init__(self, base: Transform, reinterpreted_batch_rank: int) -> None:
        super().__init__([base])
        takes, gives = base._event_ranks
        self._event_ranks = takes + reinterpreted_batch_rank, gives + reinterpreted_batch_rank


class StackTransform(Transform):
    """A map of its own for each slice along `axis`."""

    def __init__(self, transforms: Sequence[Transform], axis: int = 0) -> None:
        self.transforms, self.axis = transforms, axis

    def _by_slice(self, x: Tensor, method: Callable[[Transform, Tensor], Tensor]) -> Tensor:
        if x.shape[self.axis] != len(self.transforms):
            raise ShapeError(f"Axis {self.axis} of shape {x.shape} doesn't fit {len(self.transforms)} transforms.")
        return ops.stack(list(map(method, self.transforms, ops.unstack(x, axis=self.axis))), axis=self.axis)

    def _forward(self, x: Tensor) -> Tensor:
        return self._by_slice(x, lambda each, part: each.forward(part))

    def _inverse(self, y: Tensor) -> Tensor:
        return self._by_slice(y, lambda each, part: each.inverse(part))

    def _forward_log_det_jacobian(self, x: Tensor) -> Tensor:
        return self._by_slice(x, lambda each, part: each.forward_log_det_jacobian(part))


class TransformedDistribution(Distribution):
    """The draws of `base`, after the `transforms`."""

    def __init__(self, base: Distribution, transforms: Sequence[Transform]) -> None:
        self._base, self._chain = base, ChainTransform(transforms)
        takes, gives = self._chain._event_ranks
        self._rank = max(takes, len(base.event_shape))
        shape = self._chain.forward_shape(base.batch_shape + base.event_shape)
        cut = len(shape) - (self._rank + gives - takes)
        super().__init__(shape[:cut], shape[cut:])

    def sample(self, shape: Sequence[int] = ()) -> Tensor:
        return self._chain.forward(self._base.sample(shape))

    def rsample(self, shape: Sequence[int] = ()) -> Tensor:
        return self._chain.forward(self._base.rsample(shape))

    def log_prob(self, value: Values) -> Tensor:
        x = self._chain.inverse(as_tensor(value))
        before = summed_over(self._base.log_prob(x), self._rank - len(self._base.event_shape))
        return before - self._chain._stretch(x, self._rank)
