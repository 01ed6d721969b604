"""The base class, and distributions made of others."""

from __future__ import annotations

import copy
from collections.abc import Callable, Sequence
from typing import ClassVar, Self

from pangrad import ops, probability
from pangrad.dialects.kit import publish
from pangrad.dialects.torch._tensor import Tensor
from pangrad.dialects.torch._types import Size
from pangrad.dialects.torch.distributions import constraints
from pangrad.dialects.torch.distributions.constraints import Constraint
from pangrad.dialects.torch.distributions.transforms import ComposeTransform, Transform
from pangrad.dialects.torch.distributions.utils import _sum_rightmost
from pangrad.dialects.torch.random import generator_for
from pangrad.ops.composites.derivatives import pull, tracked

__all__ = ["Distribution"]


class Distribution:
    """A batch of distributions. One value has `event_shape`, and there is a distribution for each of `batch_shape`.

        policy = Categorical(logits=scores)
        action = policy.sample()
        loss = -policy.log_prob(action) * reward

    Parameters and values are checked unless `validate_args` is False. A subclass defines the methods that it has.
    """

    arg_constraints: ClassVar[dict[str, Constraint]] = {}
    has_rsample = has_enumerate_support = False
    support: Constraint = constraints.real
    _validate_args = True

    def __init__(
        self, batch_shape: Sequence[int] = (), event_shape: Sequence[int] = (), validate_args: bool | None = None
    ) -> None:
        self._batch_shape, self._event_shape = Size(batch_shape), Size(event_shape)
        if validate_args is not None:
            self._validate_args = validate_args
        if self._validate_args:
            for name, value in self._parameters().items():
                if not constraints.is_dependent(constraint := self.arg_constraints[name]):
                    self._require(f"parameter {name}", value, constraint)

    @staticmethod
    def set_default_validate_args(value: bool) -> None:
        """Whether distributions check parameters and values, unless they are told otherwise."""
        Distribution._validate_args = value

    def _formulas(self) -> probability.Distribution[Tensor]:
        """The engine's distribution with the parameters as they are now, since programs assign to them."""
        raise NotImplementedError(f"{type(self).__name__} does not define that.")

    def _parameters(self) -> dict[str, Tensor]:
        given = vars(self)
        return {name: given[name] for name in self.arg_constraints if name in given}

    def _require(self, what: str, value: Tensor, constraint: Constraint) -> None:
        if not ops.is_meta(value) and not ops.item(ops.all(constraint.check(ops.borrow(value, Tensor)))):
            raise ValueError(f"The {what} of {type(self).__name__} must be {constraint}, but got:\n{value}")

    def _validate_sample(self, value: Tensor) -> None:
        if not isinstance(value, Tensor):
            raise ValueError(f"A value of {type(self).__name__} must be a tensor, not {type(value).__name__}.")
        if self._event_shape and value.shape[-len(self._event_shape) :] != self._event_shape:
            raise ValueError(f"A value of {type(self).__name__} must end in {self._event_shape}, not be {value.shape}.")
        self._require("value", value, self.support)

    def _extended_shape(self, sample_shape: Sequence[int] = ()) -> Size:
        return Size((*sample_shape, *self._batch_shape, *self._event_shape))

    @property
    def batch_shape(self) -> Size:
        return self._batch_shape

    @property
    def event_shape(self) -> Size:
        return self._event_shape

    @property
    def mean(self) -> Tensor:
        return self._formulas().mean()

    @property
    def mode(self) -> Tensor:
        return self._formulas().mode()

    @property
    def variance(self) -> Tensor:
        return self._formulas().variance()

    @property
    def stddev(self) -> Tensor:
        return ops.sqrt(self.variance)

    def sample(self, sample_shape: Sequence[int] = ()) -> Tensor:
        """Draws with no gradient, of shape `sample_shape + batch_shape + event_shape`."""
        with ops.no_grad():
            return self.rsample(sample_shape)

    def rsample(self, sample_shape: Sequence[int] = ()) -> Tensor:
        """Draws through which gradients reach the parameters."""
        raise NotImplementedError(f"{type(self).__name__} has no samples with a gradient.")

    def _draw(self, sample_shape: Sequence[int], parameter: Tensor) -> Tensor:
        shape = (*sample_shape, *self._batch_shape, *self._event_shape)
        return self._formulas().sample(shape, generator_for(parameter._spec.device, None))

    def log_prob(self, value: Tensor) -> Tensor:
        """The logarithm of the density at `value`, or of its probability if values are discrete."""
        if self._validate_args:
            self._validate_sample(value)
        return self._formulas().log_density(value)

    def cdf(self, value: Tensor) -> Tensor:
        """The probability of a draw of at most `value`."""
        return self._formulas().cdf(value)

    def icdf(self, value: Tensor) -> Tensor:
        """The inverse of `cdf`."""
        return self._formulas().quantile(value)

    def entropy(self) -> Tensor:
        """The entropy of each distribution in the batch, in nats."""
        return self._formulas().entropy()

    def enumerate_support(self, expand: bool = True) -> Tensor:
        """Every possible value, along a first axis; with `expand` for each distribution in the batch."""
        values = self._outcomes()
        values = values.reshape(len(values), *[1] * len(self._batch_shape), *self._event_shape)
        return values.expand(self._extended_shape([len(values)])) if expand else values

    def _outcomes(self) -> Tensor:
        raise NotImplementedError(f"The values of {type(self).__name__} can't be listed.")

    def sample_n(self, n: int) -> Tensor:
        return self.sample((n,))

    def perplexity(self) -> Tensor:
        """The exponential of the entropy."""
        return ops.exp(self.entropy())

    def expand(self, batch_shape: Sequence[int], _instance: Self | None = None) -> Self:
        """The same distributions, broadcast to a larger batch."""
        expanded, rank = _instance or copy.copy(self), len(self._batch_shape)
        for name, value in vars(self).items():
            if isinstance(value, Tensor) and name != "temperature":  # which the whole batch shares
                value = value.expand((*batch_shape, *value.shape[rank:]))
            elif isinstance(value, Distribution):
                value = value.expand((*batch_shape, *value.batch_shape[rank:]))
            vars(expanded)[name] = value
        expanded._batch_shape = Size(batch_shape)
        return expanded

    def __repr__(self) -> str:
        shown = (f"{name}: {x if x.numel() == 1 else x.shape}" for name, x in self._parameters().items())
        return f"{type(self).__name__}({', '.join(shown)})"


class ExponentialFamily(Distribution):
    """A subclass defines `_natural_params`, `_log_normalizer` and `_mean_carrier_measure`, and gets its entropy."""

    _natural_params: tuple[Tensor, ...]
    _mean_carrier_measure: Tensor | float
    _log_normalizer: Callable[..., Tensor]

    @ops.enable_grad()
    def entropy(self) -> Tensor:
        natural = [tracked(x, True) for x in self._natural_params]
        total = self._log_normalizer(*natural)
        for x, mean in zip(natural, pull([total.sum()], natural, [None], True, False), strict=True):
            total = total - _sum_rightmost(x * mean, x.ndim - len(self._batch_shape))
        return total - self._mean_carrier_measure


class _Derived(Distribution):
    """Made from the draws of `base_dist`."""

    base_dist: Distribution

    @property
    def has_rsample(self) -> bool:  # type: ignore[override]
        return self.base_dist.has_rsample


class Independent(_Derived):
    """Counts the last batch axes of another distribution as axes of one event, so `log_prob` sums over them."""

    def __init__(
        self, base_distribution: Distribution, reinterpreted_batch_ndims: int, validate_args: bool | None = None
    ) -> None:
        shape, cut = base_distribution._extended_shape(), len(base_distribution.batch_shape) - reinterpreted_batch_ndims
        if cut < 0:
            raise ValueError(f"{base_distribution} doesn't have {reinterpreted_batch_ndims} batch axes.")
        self.base_dist, self.reinterpreted_batch_ndims = base_distribution, reinterpreted_batch_ndims
        super().__init__(shape[:cut], shape[cut:], validate_args)

    @property
    def support(self) -> Constraint:  # type: ignore[override]
        return constraints.independent(self.base_dist.support, self.reinterpreted_batch_ndims)

    @property
    def mean(self) -> Tensor:
        return self.base_dist.mean

    @property
    def mode(self) -> Tensor:
        return self.base_dist.mode

    @property
    def variance(self) -> Tensor:
        return self.base_dist.variance

    def sample(self, sample_shape: Sequence[int] = ()) -> Tensor:
        return self.base_dist.sample(sample_shape)

    def rsample(self, sample_shape: Sequence[int] = ()) -> Tensor:
        return self.base_dist.rsample(sample_shape)

    def log_prob(self, value: Tensor) -> Tensor:
        return _sum_rightmost(self.base_dist.log_prob(value), self.reinterpreted_batch_ndims)

    def entropy(self) -> Tensor:
        return _sum_rightmost(self.base_dist.entropy(), self.reinterpreted_batch_ndims)

    def __repr__(self) -> str:
        return f"Independent({self.base_dist}, {self.reinterpreted_batch_ndims})"


class TransformedDistribution(_Derived):
    """The distribution of another's draws after they have passed through invertible `transforms`."""

    def __init__(
        self,
        base_distribution: Distribution,
        transforms: Transform | Sequence[Transform],
        validate_args: bool | None = None,
    ) -> None:
        self.transforms = list(transforms) if isinstance(transforms, Sequence) else [transforms]
        chain, shape = ComposeTransform(self.transforms), base_distribution._extended_shape()
        whole, rank = Size(chain.forward_shape(shape)), len(base_distribution.event_shape)
        # Where a transform broadcasts, each element needs a draw of its own.
        drawn = Size(chain.inverse_shape(whole))
        self.base_dist = base_distribution if drawn == shape else base_distribution.expand(drawn[: len(drawn) - rank])
        before, after = chain._ranks()
        cut = len(whole) - after - max(rank - before, 0)
        super().__init__(whole[:cut], whole[cut:], validate_args)

    @property
    def support(self) -> Constraint:  # type: ignore[override]
        last = self.transforms[-1].codomain if self.transforms else self.base_dist.support
        spare = len(self._event_shape) - last.event_dim
        return constraints.independent(last, spare) if spare > 0 else last

    def _oriented(self, share: Tensor) -> Tensor:
        """A share of the base's draws, as one of ours or the other way: a falling map turns it round."""
        sign = ComposeTransform(self.transforms).sign
        return share if isinstance(sign, int) and sign == 1 else sign * (share - 0.5) + 0.5

    def cdf(self, value: Tensor) -> Tensor:
        return self._oriented(self.base_dist.cdf(ComposeTransform(self.transforms).inv(value)))

    def icdf(self, value: Tensor) -> Tensor:
        return self._transformed(self.base_dist.icdf(self._oriented(value)))

    def _transformed(self, x: Tensor) -> Tensor:
        for transform in self.transforms:
            x = transform(x)
        return x

    def sample(self, sample_shape: Sequence[int] = ()) -> Tensor:
        with ops.no_grad():
            return self._transformed(self.base_dist.sample(sample_shape))

    def rsample(self, sample_shape: Sequence[int] = ()) -> Tensor:
        return self._transformed(self.base_dist.rsample(sample_shape))

    def log_prob(self, value: Tensor) -> Tensor:
        if self._validate_args:
            self._validate_sample(value)
        rank, slopes = len(self._event_shape), []
        for transform in reversed(self.transforms):
            value, image, (before, after) = transform.inv(value), value, transform._ranks()
            slopes.append(_sum_rightmost(transform.log_abs_det_jacobian(value, image), rank - after))
            rank += before - after
        total = _sum_rightmost(self.base_dist.log_prob(value), rank - len(self.base_dist.event_shape))
        for slope in slopes:
            total = total - slope
        return total


class MixtureSameFamily(Distribution):
    """Draws from the component, along the last batch axis, that the categorical `mixture_distribution` chooses."""

    def __init__(
        self,
        mixture_distribution: Distribution,
        component_distribution: Distribution,
        validate_args: bool | None = None,
    ) -> None:
        self.mixture_distribution, self.component_distribution = mixture_distribution, component_distribution
        super().__init__(component_distribution.batch_shape[:-1], component_distribution.event_shape, validate_args)

    def _mixture(self) -> probability.Mixture[Tensor]:
        weights = self.mixture_distribution._formulas()
        if not isinstance(weights, probability.Categorical):
            raise ValueError(f"A mixture's weights must be Categorical, not {self.mixture_distribution}.")
        return probability.Mixture(weights, len(self._event_shape))

    @property
    def mean(self) -> Tensor:
        return self._mixture().average(self.component_distribution.mean)

    @property
    def variance(self) -> Tensor:
        return self._mixture().variance(self.component_distribution.mean, self.component_distribution.variance)

    def sample(self, sample_shape: Sequence[int] = ()) -> Tensor:
        chosen = self.mixture_distribution.sample(sample_shape)
        return self._mixture().pick(self.component_distribution.sample(sample_shape), chosen)

    def log_prob(self, value: Tensor) -> Tensor:
        if self._validate_args:
            self._validate_sample(value)
        mixture = self._mixture()
        return mixture.log_density(self.component_distribution.log_prob(ops.expand_dims(value, mixture.axis)))

    def cdf(self, value: Tensor) -> Tensor:
        mixture = self._mixture()
        return mixture.average(self.component_distribution.cdf(ops.expand_dims(value, mixture.axis)))

    def __repr__(self) -> str:
        return f"MixtureSameFamily(\n  {self.mixture_distribution},\n  {self.component_distribution})"


publish("torch.distributions.distribution", Distribution)
publish("torch.distributions.exp_family", ExponentialFamily)
publish("torch.distributions.independent", Independent)
publish("torch.distributions.transformed_distribution", TransformedDistribution)
publish("torch.distributions.mixture_same_family", MixtureSameFamily)
