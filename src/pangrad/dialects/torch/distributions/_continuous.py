"""Distributions over real numbers and vectors. All their samples can carry gradients."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, ClassVar

from pangrad import ops, probability
from pangrad.core.shapes import broadcast_shapes
from pangrad.dialects.kit import publish
from pangrad.dialects.torch._tensor import Tensor
from pangrad.dialects.torch.distributions import constraints
from pangrad.dialects.torch.distributions.constraints import Constraint, positive, real
from pangrad.dialects.torch.distributions.distribution import Distribution, TransformedDistribution
from pangrad.dialects.torch.distributions.transforms import ExpTransform, StickBreakingTransform
from pangrad.dialects.torch.distributions.utils import broadcast_all
from pangrad.ops import decompositions, linalg
from pangrad.probability.location_scale import LocationScale


class _LocationScale(Distribution):
    arg_constraints: ClassVar = {"loc": real, "scale": positive}
    has_rsample = True
    _family: ClassVar[type[LocationScale[Any]]]

    def __init__(self, loc: Tensor | float, scale: Tensor | float, validate_args: bool | None = None) -> None:
        self.loc, self.scale = broadcast_all(loc, scale)
        super().__init__(self.loc._spec.shape, (), validate_args)

    def _formulas(self) -> probability.Distribution[Tensor]:
        return self._family(self.loc, self.scale)

    def rsample(self, sample_shape: Sequence[int] = ()) -> Tensor:
        return self._draw(sample_shape, self.loc)


class Normal(_LocationScale):
    """The bell curve with mean `loc` and standard deviation `scale`.

    action = Normal(mean, log_std.exp()).rsample()  # gradients reach both
    """

    _family = probability.Normal

    def sample(self, sample_shape: Sequence[int] = ()) -> Tensor:
        with ops.no_grad():
            return self._draw(sample_shape, self.loc)

    @property
    def stddev(self) -> Tensor:
        return self.scale


class Laplace(_LocationScale):
    """A density that falls exponentially to both sides of `loc`."""

    _family = probability.Laplace


class Cauchy(_LocationScale):
    """A bell about `loc`, with tails so heavy that it has no mean."""

    _family = probability.Cauchy


class Gumbel(_LocationScale):
    """The distribution that the largest of many draws tends to."""

    _family = probability.Gumbel


class LogNormal(TransformedDistribution):
    """The exponential of a normal value with mean `loc` and standard deviation `scale`."""

    base_dist: Normal
    support = positive

    def __init__(self, loc: Tensor | float, scale: Tensor | float, validate_args: bool | None = None) -> None:
        super().__init__(Normal(loc, scale, validate_args), ExpTransform(), validate_args)

    def _formulas(self) -> probability.Distribution[Tensor]:
        return probability.LogNormal(self.loc, self.scale)

    @property
    def loc(self) -> Tensor:
        return self.base_dist.loc

    @property
    def scale(self) -> Tensor:
        return self.base_dist.scale


class StudentT(Distribution):
    """Student's t with `df` degrees of freedom, shifted by `loc` and stretched by `scale`."""

    arg_constraints: ClassVar = {"df": positive, "loc": real, "scale": positive}
    has_rsample = True

    def __init__(
        self,
        df: Tensor | float,
        loc: Tensor | float = 0.0,
        scale: Tensor | float = 1.0,
        validate_args: bool | None = None,
    ) -> None:
        self.df, self.loc, self.scale = broadcast_all(df, loc, scale)
        super().__init__(self.df.shape, (), validate_args)

    def _formulas(self) -> probability.Distribution[Tensor]:
        return probability.StudentT(self.loc, self.scale, self.df)

    def rsample(self, sample_shape: Sequence[int] = ()) -> Tensor:
        return self._draw(sample_shape, self.df)


class Uniform(Distribution):
    """Every value from `low` up to `high` alike."""

    arg_constraints: ClassVar = {"low": real, "high": real}
    has_rsample = True

    def __init__(self, low: Tensor | float, high: Tensor | float, validate_args: bool | None = None) -> None:
        self.low, self.high = broadcast_all(low, high)
        super().__init__(self.low.shape, (), validate_args)
        if self._validate_args:
            self._require("width", self.high - self.low, positive)

    def _formulas(self) -> probability.Distribution[Tensor]:
        return probability.Uniform(self.low, self.high)

    def rsample(self, sample_shape: Sequence[int] = ()) -> Tensor:
        return self._draw(sample_shape, self.low)

    @property
    def support(self) -> Constraint:  # type: ignore[override]
        return constraints.interval(self.low, self.high)


class Exponential(Distribution):
    """The wait for an event that happens at `rate`."""

    arg_constraints: ClassVar = {"rate": positive}
    has_rsample = True
    support = constraints.nonnegative

    def __init__(self, rate: Tensor | float, validate_args: bool | None = None) -> None:
        (self.rate,) = broadcast_all(rate)
        super().__init__(self.rate.shape, (), validate_args)

    def _formulas(self) -> probability.Distribution[Tensor]:
        return probability.Exponential(self.rate)

    def rsample(self, sample_shape: Sequence[int] = ()) -> Tensor:
        return self._draw(sample_shape, self.rate)


class Gamma(Distribution):
    """The wait for `concentration` events that happen at `rate`."""

    arg_constraints: ClassVar = {"concentration": positive, "rate": positive}
    has_rsample = True
    support = constraints.nonnegative

    def __init__(self, concentration: Tensor | float, rate: Tensor | float, validate_args: bool | None = None) -> None:
        self.concentration, self.rate = broadcast_all(concentration, rate)
        super().__init__(self.rate.shape, (), validate_args)

    def _formulas(self) -> probability.Distribution[Tensor]:
        return probability.Gamma(self.concentration, self.rate)

    def rsample(self, sample_shape: Sequence[int] = ()) -> Tensor:
        return self._draw(sample_shape, self.rate)


class Chi2(Gamma):
    """The sum of the squares of `df` standard normal values."""

    def __init__(self, df: Tensor | float, validate_args: bool | None = None) -> None:
        super().__init__(0.5 * df, 0.5, validate_args)

    @property
    def df(self) -> Tensor:
        return self.concentration * 2


class Dirichlet(Distribution):
    """Shares that add up to 1, one for each `concentration` along the last axis."""

    arg_constraints: ClassVar = {"concentration": positive}
    has_rsample = True
    support = constraints.simplex

    def __init__(self, concentration: Tensor, validate_args: bool | None = None) -> None:
        self.concentration = concentration
        super().__init__(concentration.shape[:-1], concentration.shape[-1:], validate_args)

    def _formulas(self) -> probability.Distribution[Tensor]:
        return probability.Dirichlet(self.concentration)

    def rsample(self, sample_shape: Sequence[int] = ()) -> Tensor:
        return self._draw(sample_shape, self.concentration)


class Beta(Distribution):
    """A share, which `concentration1` pulls towards 1 and `concentration0` towards 0."""

    arg_constraints: ClassVar = {"concentration1": positive, "concentration0": positive}
    has_rsample = True
    support = constraints.unit_interval

    def __init__(
        self, concentration1: Tensor | float, concentration0: Tensor | float, validate_args: bool | None = None
    ) -> None:
        self.concentration1, self.concentration0 = broadcast_all(concentration1, concentration0)
        super().__init__(self.concentration0.shape, (), validate_args)

    def _formulas(self) -> probability.Distribution[Tensor]:
        return probability.Beta(self.concentration1, self.concentration0)

    def rsample(self, sample_shape: Sequence[int] = ()) -> Tensor:
        return self._draw(sample_shape, self.concentration0)


class MultivariateNormal(Distribution):
    """Normal vectors about `loc`, with a covariance, its inverse, or its lower Cholesky factor."""

    arg_constraints: ClassVar = {"loc": constraints.real_vector, "covariance_matrix": real}
    support, has_rsample = constraints.real_vector, True

    def __init__(
        self,
        loc: Tensor,
        covariance_matrix: Tensor | None = None,
        precision_matrix: Tensor | None = None,
        scale_tril: Tensor | None = None,
        validate_args: bool | None = None,
    ) -> None:
        given = [x for x in (covariance_matrix, precision_matrix, scale_tril) if x is not None]
        if len(given) != 1:
            raise ValueError("MultivariateNormal needs one of covariance_matrix, precision_matrix and scale_tril.")
        if self._validate_args if validate_args is None else validate_args:
            self._require(
                "matrix", given[0], constraints.symmetric if scale_tril is None else constraints.lower_cholesky
            )
        try:
            if covariance_matrix is None:
                covariance_matrix = decompositions.inv(given[0]) if scale_tril is None else scale_tril @ scale_tril.mT
            scale_tril = linalg.cholesky(covariance_matrix) if scale_tril is None else scale_tril
        except decompositions.LinAlgError:
            raise ValueError("The covariance of MultivariateNormal must be positive definite.") from None
        batch = broadcast_shapes(ops.shape(loc)[:-1], ops.shape(scale_tril)[:-2])
        self.loc, self.scale_tril = loc.expand(*batch, -1), scale_tril.expand(*batch, -1, -1)
        self.covariance_matrix = covariance_matrix.expand(*batch, -1, -1)
        super().__init__(batch, loc.shape[-1:], validate_args)

    def _formulas(self) -> probability.Distribution[Tensor]:
        return probability.MultivariateNormal(self.loc, self.scale_tril)

    def rsample(self, sample_shape: Sequence[int] = ()) -> Tensor:
        return self._draw(sample_shape, self.loc)

    @property
    def precision_matrix(self) -> Tensor:
        return self.scale_tril.cholesky_inverse()


class LowRankMultivariateNormal(Distribution):
    """Normal vectors about `loc`, whose covariance is `cov_factor @ cov_factor.T + diag(cov_diag)`."""

    arg_constraints: ClassVar = {"loc": constraints.real_vector, "cov_factor": real, "cov_diag": positive}
    support, has_rsample = constraints.real_vector, True

    def __init__(self, loc: Tensor, cov_factor: Tensor, cov_diag: Tensor, validate_args: bool | None = None) -> None:
        if not loc.ndim or not loc.shape[-1:] == cov_diag.shape[-1:] == cov_factor.shape[-2:-1]:
            raise ValueError(f"loc {loc.shape} needs a factor and a diagonal with as many rows as it has elements.")
        shape = broadcast_shapes(ops.shape(loc), ops.shape(cov_factor)[:-1], ops.shape(cov_diag))
        self.loc, self.cov_diag = loc.expand(shape), cov_diag.expand(shape)
        self.cov_factor = cov_factor.expand(*shape, -1)
        super().__init__(shape[:-1], shape[-1:], validate_args)

    def _formulas(self) -> probability.LowRankNormal[Tensor]:
        return probability.LowRankNormal(self.loc, self.cov_factor, self.cov_diag)

    def rsample(self, sample_shape: Sequence[int] = ()) -> Tensor:
        return self._draw(sample_shape, self.loc)

    @property
    def covariance_matrix(self) -> Tensor:
        return self._formulas().covariance()

    @property
    def scale_tril(self) -> Tensor:
        return linalg.cholesky(self.covariance_matrix)

    @property
    def precision_matrix(self) -> Tensor:
        return self.scale_tril.cholesky_inverse()


class Wishart(Distribution):
    """The sum of the outer products of `df` normal vectors, whose covariance is given as for `MultivariateNormal`."""

    arg_constraints: ClassVar = {"df": positive, "covariance_matrix": real}
    support, has_rsample = constraints.positive_definite, True

    def __init__(
        self, df: Tensor | float, covariance_matrix: Tensor | None = None, precision_matrix: Tensor | None = None,
        scale_tril: Tensor | None = None, validate_args: bool | None = None,
    ) -> None:  # fmt: skip
        matrix = next((x for x in (covariance_matrix, precision_matrix, scale_tril) if x is not None), None)
        if matrix is None:
            raise ValueError("Wishart needs one of covariance_matrix, precision_matrix and scale_tril.")
        self.df, _ = broadcast_all(df, matrix[..., 0, 0])
        origin = matrix.new_zeros(*self.df.shape, matrix.shape[-1])
        vectors = MultivariateNormal(origin, covariance_matrix, precision_matrix, scale_tril, validate_args)
        self.covariance_matrix, self.scale_tril = vectors.covariance_matrix, vectors.scale_tril
        self._require("parameter df", self.df, constraints.greater_than(matrix.shape[-1] - 1))
        super().__init__(self.df.shape, matrix.shape[-2:], validate_args)

    def _formulas(self) -> probability.Distribution[Tensor]:
        return probability.Wishart(self.df, self.scale_tril)

    def rsample(self, sample_shape: Sequence[int] = ()) -> Tensor:
        return self._draw(sample_shape, self.df)

    precision_matrix = MultivariateNormal.precision_matrix


class LogisticNormal(TransformedDistribution):
    """Shares that are broken off by a normal vector, which has one element fewer."""

    base_dist: Normal

    def __init__(self, loc: Tensor | float, scale: Tensor | float, validate_args: bool | None = None) -> None:
        base = Normal(loc, scale, validate_args)
        super().__init__(base if base.batch_shape else base.expand([1]), StickBreakingTransform(), validate_args)

    loc, scale = LogNormal.loc, LogNormal.scale


publish("torch.distributions.lowrank_multivariate_normal", LowRankMultivariateNormal)
publish("torch.distributions.wishart", Wishart)
publish("torch.distributions.logistic_normal", LogisticNormal)
publish("torch.distributions.normal", Normal)
publish("torch.distributions.laplace", Laplace)
publish("torch.distributions.cauchy", Cauchy)
publish("torch.distributions.gumbel", Gumbel)
publish("torch.distributions.log_normal", LogNormal)
publish("torch.distributions.studentT", StudentT)
publish("torch.distributions.uniform", Uniform)
publish("torch.distributions.exponential", Exponential)
publish("torch.distributions.gamma", Gamma)
publish("torch.distributions.chi2", Chi2)
publish("torch.distributions.dirichlet", Dirichlet)
publish("torch.distributions.beta", Beta)
publish("torch.distributions.multivariate_normal", MultivariateNormal)
