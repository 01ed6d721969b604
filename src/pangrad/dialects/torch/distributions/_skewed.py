"""Distributions on a half-line, an interval or a circle."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import ClassVar

from pangrad import probability
from pangrad.dialects.kit import hints, publish
from pangrad.dialects.torch._tensor import Tensor
from pangrad.dialects.torch.distributions import constraints
from pangrad.dialects.torch.distributions._discrete import _Trials
from pangrad.dialects.torch.distributions.constraints import Constraint, positive, real
from pangrad.dialects.torch.distributions.distribution import Distribution
from pangrad.dialects.torch.distributions.utils import broadcast_all


class _OfFamily(Distribution):
    """The engine's `_family` takes the parameters in the order of `arg_constraints`."""

    has_rsample = True
    support: Constraint = positive
    _family: ClassVar[Callable[..., probability.Distribution[Tensor]]]

    def __init__(self, parameters: Sequence[Tensor | float], validate_args: bool | None) -> None:
        values = broadcast_all(*parameters)
        vars(self).update(zip(self.arg_constraints, values, strict=True))
        super().__init__(values[0].shape, (), validate_args)

    def _formulas(self) -> probability.Distribution[Tensor]:
        return type(self)._family(*self._parameters().values())

    def rsample(self, sample_shape: Sequence[int] = ()) -> Tensor:
        return self._draw(sample_shape, next(iter(self._parameters().values())))


class _Half(_OfFamily):
    arg_constraints: ClassVar = {"scale": positive}
    support = constraints.nonnegative

    def __init__(self, scale: Tensor | float, validate_args: bool | None = None) -> None:
        super().__init__((scale,), validate_args)


class HalfNormal(_Half):
    """The size of a normal value with mean 0 and standard deviation `scale`."""

    _family = probability.HalfNormal


class HalfCauchy(_Half):
    """The size of a Cauchy value about 0."""

    _family = probability.HalfCauchy


class Weibull(_OfFamily):
    """A time to failure, whose risk grows with age if `concentration` is above 1."""

    arg_constraints: ClassVar = {"scale": positive, "concentration": positive}
    _family = probability.Weibull

    def __init__(self, scale: Tensor | float, concentration: Tensor | float, validate_args: bool | None = None) -> None:
        super().__init__((scale, concentration), validate_args)


class Pareto(_OfFamily):
    """Values from `scale` on, with a tail that falls by the power `alpha`."""

    arg_constraints: ClassVar = {"scale": positive, "alpha": positive}
    _family = probability.Pareto
    scale: Tensor

    def __init__(self, scale: Tensor | float, alpha: Tensor | float, validate_args: bool | None = None) -> None:
        super().__init__((scale, alpha), validate_args)

    @property
    def support(self) -> Constraint:  # type: ignore[override]
        return constraints.greater_than_eq(self.scale)


class InverseGamma(_OfFamily):
    """The reciprocal of a gamma value."""

    arg_constraints: ClassVar = {"concentration": positive, "rate": positive}
    _family = probability.InverseGamma

    def __init__(self, concentration: Tensor | float, rate: Tensor | float, validate_args: bool | None = None) -> None:
        super().__init__((concentration, rate), validate_args)


class FisherSnedecor(_OfFamily):
    """The F distribution: the ratio of two mean squares, with so many degrees of freedom."""

    arg_constraints: ClassVar = {"df1": positive, "df2": positive}
    _family = probability.FisherSnedecor

    def __init__(self, df1: Tensor | float, df2: Tensor | float, validate_args: bool | None = None) -> None:
        super().__init__((df1, df2), validate_args)


class Kumaraswamy(_OfFamily):
    """A share much like `Beta`, with quantiles in closed form."""

    arg_constraints: ClassVar = {"concentration1": positive, "concentration0": positive}
    _family = probability.Kumaraswamy
    support = constraints.unit_interval

    def __init__(
        self, concentration1: Tensor | float, concentration0: Tensor | float, validate_args: bool | None = None
    ) -> None:
        super().__init__((concentration1, concentration0), validate_args)


class VonMises(_OfFamily):
    """An angle about `loc`. Its variance is the circular one."""

    arg_constraints: ClassVar = {"loc": real, "concentration": positive}
    _family = probability.VonMises
    support, has_rsample = real, False

    def __init__(self, loc: Tensor | float, concentration: Tensor | float, validate_args: bool | None = None) -> None:
        super().__init__((loc, concentration), validate_args)

    rsample = Distribution.rsample

    def sample(self, sample_shape: Sequence[int] = ()) -> Tensor:
        return super().rsample(sample_shape)


class ContinuousBernoulli(_Trials):
    """A share whose density is proportional to `probs**x * (1 - probs)**(1 - x)`, for pixels in autoencoders."""

    support, has_rsample = constraints.unit_interval, True

    @hints("lims")
    def __init__(
        self, probs: Tensor | float | None = None, logits: Tensor | float | None = None,
        lims: tuple[float, float] = (0.499, 0.501), validate_args: bool | None = None,
    ) -> None:  # fmt: skip
        super().__init__(probs, logits, validate_args)

    def _formulas(self) -> probability.Distribution[Tensor]:
        return probability.ContinuousBernoulli(self._trial().logits)

    def rsample(self, sample_shape: Sequence[int] = ()) -> Tensor:
        return self._draw(sample_shape, self._param)


publish("torch.distributions.half_normal", HalfNormal)
publish("torch.distributions.half_cauchy", HalfCauchy)
publish("torch.distributions.weibull", Weibull)
publish("torch.distributions.pareto", Pareto)
publish("torch.distributions.inverse_gamma", InverseGamma)
publish("torch.distributions.fishersnedecor", FisherSnedecor)
publish("torch.distributions.kumaraswamy", Kumaraswamy)
publish("torch.distributions.von_mises", VonMises)
publish("torch.distributions.continuous_bernoulli", ContinuousBernoulli)
