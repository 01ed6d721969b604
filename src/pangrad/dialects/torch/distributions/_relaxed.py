"""Smooth stand-ins for draws of classes. They carry gradients, and harden as the `temperature` falls."""

from __future__ import annotations

from collections.abc import Sequence

from pangrad import probability
from pangrad.dialects.kit import publish
from pangrad.dialects.torch._tensor import Tensor
from pangrad.dialects.torch.distributions import constraints
from pangrad.dialects.torch.distributions._discrete import _Classes, _Trials
from pangrad.dialects.torch.distributions.distribution import TransformedDistribution
from pangrad.dialects.torch.distributions.transforms import ExpTransform, SigmoidTransform


class LogitRelaxedBernoulli(_Trials):
    """The log-odds of `RelaxedBernoulli`."""

    has_rsample = True

    def __init__(
        self, temperature: Tensor | float, probs: Tensor | float | None = None, logits: Tensor | float | None = None,
        validate_args: bool | None = None,
    ) -> None:  # fmt: skip
        super().__init__(probs, logits, validate_args)
        self.temperature = temperature

    def _formulas(self) -> probability.Distribution[Tensor]:
        return probability.RelaxedLogit(self.temperature, self._trial().logits)

    def rsample(self, sample_shape: Sequence[int] = ()) -> Tensor:
        return self._draw(sample_shape, self._param)


class ExpRelaxedCategorical(_Classes):
    """The logarithm of `RelaxedOneHotCategorical`."""

    support, has_rsample = constraints.real_vector, True

    def __init__(
        self, temperature: Tensor | float, probs: Tensor | None = None, logits: Tensor | None = None,
        validate_args: bool | None = None,
    ) -> None:  # fmt: skip
        super().__init__(probs, logits, validate_args)
        self.temperature = temperature

    def _formulas(self) -> probability.Distribution[Tensor]:
        return probability.RelaxedLogShares(self.temperature, self._trial().logits)

    def rsample(self, sample_shape: Sequence[int] = ()) -> Tensor:
        return self._draw(sample_shape, self._param)


class _Relaxed(TransformedDistribution):
    base_dist: LogitRelaxedBernoulli | ExpRelaxedCategorical

    @property
    def temperature(self) -> Tensor | float:
        return self.base_dist.temperature

    @property
    def probs(self) -> Tensor:
        return self.base_dist.probs

    @property
    def logits(self) -> Tensor:
        return self.base_dist.logits


class RelaxedBernoulli(_Relaxed):
    """A value between 0 and 1, which lies above one half with the probability `probs`."""

    def __init__(
        self, temperature: Tensor | float, probs: Tensor | float | None = None, logits: Tensor | float | None = None,
        validate_args: bool | None = None,
    ) -> None:  # fmt: skip
        base = LogitRelaxedBernoulli(temperature, probs, logits, validate_args)
        super().__init__(base, SigmoidTransform(), validate_args)


class RelaxedOneHotCategorical(_Relaxed):
    """Shares, of which the largest is that of a class drawn by `probs`: the Gumbel softmax."""

    support = constraints.simplex

    def __init__(
        self, temperature: Tensor | float, probs: Tensor | None = None, logits: Tensor | None = None,
        validate_args: bool | None = None,
    ) -> None:  # fmt: skip
        base = ExpRelaxedCategorical(temperature, probs, logits, validate_args)
        super().__init__(base, ExpTransform(), validate_args)


publish("torch.distributions.relaxed_bernoulli", LogitRelaxedBernoulli, RelaxedBernoulli)
publish("torch.distributions.relaxed_categorical", ExpRelaxedCategorical, RelaxedOneHotCategorical)
