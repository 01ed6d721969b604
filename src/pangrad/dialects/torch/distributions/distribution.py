"""The base class, and distributions made of others."""

from __future__ import annotations

import copy
from collections.abc import Sequence
from typing import Any, ClassVar

from pangrad import ops
from pangrad.core import dtypes
from pangrad.dialects.torch._creation import tensor
from pangrad.dialects.torch._tensor import Tensor
from pangrad.dialects.torch._types import Size
from pangrad.dialects.torch.distributions import constraints


def broadcast_all(*values: Any) -> list[Tensor]:
    given = ((x.dtype, x.device) for x in values if isinstance(x, Tensor))
    dtype, device = next(given, (dtypes.default_float(), None))
    tensors = [x if isinstance(x, Tensor) else tensor(x, dtype, device=device) for x in values]
    return tensors if len({x.shape for x in tensors}) == 1 else ops.broadcast_arrays(*tensors)


def sum_last(x: Tensor, count: int) -> Any:
    return x.sum(tuple(range(-count, 0))) if count else x


class Distribution:
    arg_constraints: ClassVar[dict[str, constraints.Constraint]] = {}
    has_rsample: Any = False
    support: Any = constraints.real
    _validate_args = True

    def __init__(self, batch_shape: Any = (), event_shape: Any = (), validate_args: bool | None = None) -> None:
        self._batch_shape, self._event_shape = Size(batch_shape), Size(event_shape)
        if validate_args is not None:
            self._validate_args = validate_args
        for name, value in self._parameters().items() if self._validate_args else ():
            self._require(f"parameter {name}", value, self.arg_constraints[name])

    @staticmethod
    def set_default_validate_args(value: bool) -> None:
        Distribution._validate_args = value

    def _parameters(self) -> dict[str, Tensor]:
        return {name: vars(self)[name] for name in self.arg_constraints if name in vars(self)}

    def _require(self, what: str, value: Tensor, constraint: constraints.Constraint) -> None:
        if not constraint.check(ops.borrow(value, Tensor)).all():
            raise ValueError(f"The {what} of {type(self).__name__} must be {constraint}, but got:\n{value}")

    def _validate_sample(self, value: Tensor) -> None:
        if not isinstance(value, Tensor):
            raise ValueError(f"A value of {type(self).__name__} must be a tensor, not {type(value).__name__}.")
        if self._event_shape and value.shape[-len(self._event_shape) :] != self._event_shape:
            raise ValueError(f"A value of {type(self).__name__} must end in {self._event_shape}, not be {value.shape}.")
        self._require("value", value, self.support)

    @property
    def batch_shape(self) -> Size:
        return self._batch_shape

    @property
    def event_shape(self) -> Size:
        return self._event_shape

    @property
    def stddev(self) -> Any:
        return self.variance.sqrt()  # type: ignore[attr-defined]

    def _extended_shape(self, sample_shape: Sequence[int] = ()) -> Size:
        return Size(sample_shape) + self._batch_shape + self._event_shape

    def sample(self, sample_shape: Sequence[int] = ()) -> Any:
        with ops.no_grad():
            return self._draw(self._extended_shape(sample_shape))

    def rsample(self, sample_shape: Sequence[int] = ()) -> Any:
        if not self.has_rsample:
            raise NotImplementedError(f"Samples of {type(self).__name__} have no gradient; use sample().")
        return self._draw(self._extended_shape(sample_shape))

    def _draw(self, shape: Size) -> Any:
        if type(self).rsample is Distribution.rsample:
            raise NotImplementedError(f"{type(self).__name__} can't be sampled.")
        return self.rsample(shape[: len(shape) - len(self._extended_shape())])

    def log_prob(self, value: Tensor) -> Any:
        if self._validate_args:
            self._validate_sample(value)
        return self._log_prob(value)

    def _log_prob(self, value: Tensor) -> Any:
        raise NotImplementedError(f"{type(self).__name__} has no log_prob.")

    def entropy(self) -> Any:
        raise NotImplementedError(f"{type(self).__name__} has no entropy in closed form.")

    def perplexity(self) -> Any:
        return self.entropy().exp()

    def expand(self, batch_shape: Sequence[int]) -> Any:
        expanded, rank = copy.copy(self), len(self._batch_shape)
        for name, value in vars(self).items():
            if isinstance(value, Tensor):
                setattr(expanded, name, value.expand(Size(batch_shape) + value.shape[rank:]))
            elif isinstance(value, Distribution):
                setattr(expanded, name, value.expand(Size(batch_shape) + value.batch_shape[rank:]))
        expanded._batch_shape = Size(batch_shape)
        return expanded

    def __repr__(self) -> str:
        shown = (f"{name}: {x if x.numel() == 1 else x.shape}" for name, x in self._parameters().items())
        return f"{type(self).__name__}({', '.join(shown)})"


def of_base(name: str) -> Any:
    return property(lambda self: getattr(self.base_dist, name))


class Independent(Distribution):
    """Counts the last batch axes of another distribution as axes of one event."""

    mean, mode, variance = of_base("mean"), of_base("mode"), of_base("variance")
    has_rsample, support = of_base("has_rsample"), of_base("support")

    def __init__(
        self, base_distribution: Distribution, reinterpreted_batch_ndims: int, validate_args: Any = None
    ) -> None:
        shape, cut = base_distribution._extended_shape(), len(base_distribution.batch_shape) - reinterpreted_batch_ndims
        if cut < 0:
            raise ValueError(f"{base_distribution} doesn't have {reinterpreted_batch_ndims} batch axes.")
        self.base_dist, self.reinterpreted_batch_ndims = base_distribution, reinterpreted_batch_ndims
        super().__init__(shape[:cut], shape[cut:], validate_args)

    def _draw(self, shape: Size) -> Any:
        return self.base_dist._draw(shape)

    def log_prob(self, value: Tensor) -> Any:
        return sum_last(self.base_dist.log_prob(value), self.reinterpreted_batch_ndims)

    def entropy(self) -> Any:
        return sum_last(self.base_dist.entropy(), self.reinterpreted_batch_ndims)

    def __repr__(self) -> str:
        return f"Independent({self.base_dist}, {self.reinterpreted_batch_ndims})"


class TransformedDistribution(Distribution):
    has_rsample = of_base("has_rsample")

    def __init__(self, base_distribution: Distribution, transforms: Any, validate_args: Any = None) -> None:
        self.transforms = list(transforms) if isinstance(transforms, list | tuple) else [transforms]
        shape = whole = base_distribution._extended_shape()
        for transform in self.transforms:
            whole = Size(transform.forward_shape(whole))
        cut = len(whole) - len(base_distribution.event_shape)
        # Where a transform broadcasts, each element needs a draw of its own.
        self.base_dist = base_distribution if whole == shape else base_distribution.expand(whole[:cut])
        super().__init__(whole[:cut], base_distribution.event_shape, validate_args)

    def _draw(self, shape: Size) -> Any:
        x = self.base_dist._draw(shape)
        for transform in self.transforms:
            x = transform(x)
        return x

    def _log_prob(self, value: Tensor) -> Any:
        stretch: Any = 0
        for transform in reversed(self.transforms):
            value, image = transform.inv(value), value
            axes = len(self._event_shape) - transform.event_dim
            stretch = stretch + sum_last(transform.log_abs_det_jacobian(value, image), axes)
        return self.base_dist.log_prob(value) - stretch


class MixtureSameFamily(Distribution):
    def __init__(self, mixture_distribution: Any, component_distribution: Any, validate_args: Any = None) -> None:
        self.mixture_distribution, self.component_distribution = mixture_distribution, component_distribution
        self._axis = -1 - len(component_distribution.event_shape)
        super().__init__(component_distribution.batch_shape[:-1], component_distribution.event_shape, validate_args)

    def _average(self, x: Tensor) -> Any:
        weights = self.mixture_distribution.probs
        return (weights.reshape(weights.shape + (1,) * len(self._event_shape)) * x).sum(self._axis)

    @property
    def mean(self) -> Any:
        return self._average(self.component_distribution.mean)

    @property
    def variance(self) -> Any:
        parts = self.component_distribution
        return self._average(parts.variance + (parts.mean - self.mean.unsqueeze(self._axis)) ** 2)

    def _draw(self, shape: Size) -> Any:
        sample_shape = shape[: len(shape) - len(self._extended_shape())]
        chosen, drawn = self.mixture_distribution.sample(sample_shape), self.component_distribution.sample(sample_shape)
        chosen = chosen.reshape(chosen.shape + (1,) * (drawn.ndim - chosen.ndim))
        return drawn.take_along_dim(chosen, self._axis).squeeze(self._axis)

    def _log_prob(self, value: Tensor) -> Any:
        each = self.component_distribution.log_prob(value.unsqueeze(self._axis))
        return (each + self.mixture_distribution.logits).logsumexp(-1)
