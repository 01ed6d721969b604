"""Distributions over classes and counts."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import ClassVar

from pangrad import ops, probability
from pangrad.dialects.kit import publish
from pangrad.dialects.torch._tensor import Tensor
from pangrad.dialects.torch._types import Size
from pangrad.dialects.torch.distributions import constraints
from pangrad.dialects.torch.distributions.constraints import Constraint
from pangrad.dialects.torch.distributions.distribution import Distribution
from pangrad.dialects.torch.distributions.utils import broadcast_all
from pangrad.ops.composites.matrices import identity_for
from pangrad.probability.counts import Chances

_ONE_OF_TWO = "Either `probs` or `logits` must be specified, but not both."


class _ByChances(Distribution):
    """One of `probs` and `logits` is given. The other is derived once, with a gradient even under `no_grad`."""

    def _trial(self) -> Chances[Tensor]:
        raise NotImplementedError

    @cached_property
    def probs(self) -> Tensor:
        with ops.enable_grad():
            return self._trial().probs

    @cached_property
    def logits(self) -> Tensor:
        with ops.enable_grad():
            return self._trial().logits

    @property
    def param_shape(self) -> Size:
        return self._param.shape

    @property
    def _param(self) -> Tensor:
        return self.probs if "probs" in vars(self) else self.logits

    def sample(self, sample_shape: Sequence[int] = ()) -> Tensor:
        try:
            with ops.no_grad():
                return self._draw(sample_shape, self._param)
        except ValueError as error:
            raise RuntimeError(f"{type(self).__name__}: {error}") from None


class _Trials(_ByChances):
    arg_constraints: ClassVar = {"probs": constraints.unit_interval, "logits": constraints.real}

    def __init__(
        self,
        probs: Tensor | float | None = None,
        logits: Tensor | float | None = None,
        validate_args: bool | None = None,
    ) -> None:
        if probs is not None and logits is None:
            (self.probs,) = broadcast_all(probs)
        elif logits is not None and probs is None:
            (self.logits,) = broadcast_all(logits)
        else:
            raise ValueError(_ONE_OF_TWO)
        super().__init__(self._param.shape, (), validate_args)

    def _trial(self) -> probability.Bernoulli[Tensor]:
        return probability.Bernoulli(vars(self).get("probs"), vars(self).get("logits"), finite_logits=True)


class Bernoulli(_Trials):
    """1 with the probability `probs`, or with the log-odds `logits`, and else 0."""

    support, has_enumerate_support = constraints.boolean, True

    def _outcomes(self) -> Tensor:
        return self._param.new_tensor([0, 1])

    def _formulas(self) -> probability.Distribution[Tensor]:
        return self._trial()

    def sample(self, sample_shape: Sequence[int] = ()) -> Tensor:
        """Probabilities that lie in another order in memory are drawn in that order, by `torch.bernoulli`."""
        if ops.is_meta(self._param) or ops.is_contiguous(self._param):
            return super().sample(sample_shape)
        with ops.no_grad():
            return self.probs.expand(self._extended_shape(sample_shape)).bernoulli()


class Geometric(_Trials):
    """The number of failures before the first trial that succeeds."""

    support = constraints.nonnegative_integer

    def __init__(
        self,
        probs: Tensor | float | None = None,
        logits: Tensor | float | None = None,
        validate_args: bool | None = None,
    ) -> None:
        super().__init__(probs, logits, validate_args)
        if self._validate_args and probs is not None:
            self._require("parameter probs", self.probs, constraints.positive)

    def _formulas(self) -> probability.Distribution[Tensor]:
        return probability.Geometric(self._trial())


class _Counted(_Trials):
    def __init__(
        self, total_count: Tensor | float = 1, probs: Tensor | float | None = None,
        logits: Tensor | float | None = None, validate_args: bool | None = None,
    ) -> None:  # fmt: skip
        super().__init__(probs, logits, validate_args)
        chance, count = broadcast_all(self._param, total_count)
        vars(self)["logits" if probs is None else "probs"] = chance
        self.total_count, self._batch_shape = count.type_as(chance), chance.shape


class NegativeBinomial(_Counted):
    """The number of successes before `total_count` failures."""

    support = constraints.nonnegative_integer

    def _formulas(self) -> probability.Distribution[Tensor]:
        return probability.NegativeBinomial(self.total_count, self._trial())


class Binomial(_Counted):
    """The number of successes in `total_count` trials."""

    def _formulas(self) -> probability.Distribution[Tensor]:
        return probability.Binomial(self.total_count, self._trial())

    @property
    def support(self) -> Constraint:  # type: ignore[override]
        return constraints.integer_interval(0, self.total_count)


class Poisson(Distribution):
    """The number of events in a span in which `rate` of them are expected."""

    arg_constraints: ClassVar = {"rate": constraints.nonnegative}
    support = constraints.nonnegative_integer

    def __init__(self, rate: Tensor | float, validate_args: bool | None = None) -> None:
        (self.rate,) = broadcast_all(rate)
        super().__init__(self.rate.shape, (), validate_args)

    def _formulas(self) -> probability.Distribution[Tensor]:
        return probability.Poisson(self.rate)

    def sample(self, sample_shape: Sequence[int] = ()) -> Tensor:
        return self._draw(sample_shape, self.rate)


class _Classes(_ByChances):
    arg_constraints: ClassVar = {"probs": constraints.simplex, "logits": constraints.real_vector}
    _event_is_vector: ClassVar[bool] = True

    def __init__(
        self, probs: Tensor | None = None, logits: Tensor | None = None, validate_args: bool | None = None
    ) -> None:
        given = probs if logits is None else logits
        if given is None or (probs is not None and logits is not None):
            raise ValueError(_ONE_OF_TWO)
        shape = given._spec.shape
        if not shape:
            raise ValueError("`probs` or `logits` needs an axis of classes.")
        if logits is None:
            self.probs = ops.divide(given, ops.sum(given, axis=-1, keepdims=True))
        else:
            self.logits = ops.log_softmax(given)
        super().__init__(shape[:-1], shape[-1:] if self._event_is_vector else (), validate_args)

    def _trial(self) -> probability.Categorical[Tensor]:
        given = vars(self)
        return probability.Categorical(given.get("probs"), given.get("logits"), finite_logits=True)


class Categorical(_Classes):
    """The index of a class, drawn by `probs` or `logits` along the last axis. Neither needs to be normalized.

    policy = Categorical(logits=network(state))
    action = policy.sample()
    loss = -policy.log_prob(action) * reward
    """

    _event_is_vector, has_enumerate_support = False, True
    _formulas = _Classes._trial

    @property
    def support(self) -> Constraint:  # type: ignore[override]
        return constraints.integer_interval(0, self._param._spec.shape[-1] - 1)

    def _outcomes(self) -> Tensor:
        return self._param.new_tensor(range(self._param.shape[-1]), dtype=int)


class OneHotCategorical(_Classes):
    """Like `Categorical`, but a draw is a vector with a 1 at the class."""

    support, has_enumerate_support = constraints.one_hot, True

    def _outcomes(self) -> Tensor:
        return identity_for(self._param)

    def _formulas(self) -> probability.Distribution[Tensor]:
        return probability.Multinomial(1, self._trial())


class OneHotCategoricalStraightThrough(OneHotCategorical):
    """Its `rsample` is one-hot, with the gradient of `probs`."""

    has_rsample = True

    def rsample(self, sample_shape: Sequence[int] = ()) -> Tensor:
        return self.sample(sample_shape) + (self.probs - self.probs.detach())


class Multinomial(_Classes):
    """How often each class is drawn in `total_count` trials."""

    def __init__(
        self, total_count: int = 1, probs: Tensor | None = None, logits: Tensor | None = None,
        validate_args: bool | None = None,
    ) -> None:  # fmt: skip
        super().__init__(probs, logits, validate_args)
        self.total_count = total_count

    def _formulas(self) -> probability.Distribution[Tensor]:
        return probability.Multinomial(self.total_count, self._trial())

    @property
    def support(self) -> Constraint:  # type: ignore[override]
        return constraints.multinomial(self.total_count)


publish("torch.distributions.bernoulli", Bernoulli)
publish("torch.distributions.geometric", Geometric)
publish("torch.distributions.binomial", Binomial)
publish("torch.distributions.poisson", Poisson)
publish("torch.distributions.categorical", Categorical)
publish("torch.distributions.one_hot_categorical", OneHotCategorical, OneHotCategoricalStraightThrough)
publish("torch.distributions.negative_binomial", NegativeBinomial)
publish("torch.distributions.multinomial", Multinomial)
