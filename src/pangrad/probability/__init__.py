"""The formulas of probability distributions, for tensors of any dialect. Internal: the dialects give them names.

A distribution here is a light record of its parameters. It checks nothing, and is cheap enough to make at each call.
"""

from pangrad.probability.base import Distribution
from pangrad.probability.bijections import Affine, Bijection, Exp, Power, Sigmoid, Softplus, StickBreaking, Tanh
from pangrad.probability.counts import (
    Bernoulli,
    Binomial,
    Categorical,
    Geometric,
    Multinomial,
    NegativeBinomial,
    Poisson,
)
from pangrad.probability.covariances import CorrelationFactor, LowRankNormal, Wishart
from pangrad.probability.divergences import kl_divergence
from pangrad.probability.gammas import Beta, Dirichlet, Exponential, Gamma
from pangrad.probability.location_scale import (
    Cauchy,
    Gumbel,
    Laplace,
    LogNormal,
    MultivariateNormal,
    Normal,
    StudentT,
    Uniform,
)
from pangrad.probability.mixtures import Mixture
from pangrad.probability.relaxed import RelaxedLogit, RelaxedLogShares
from pangrad.probability.skewed import (
    ContinuousBernoulli,
    FisherSnedecor,
    HalfCauchy,
    HalfNormal,
    InverseGamma,
    Kumaraswamy,
    Pareto,
    VonMises,
    Weibull,
)

__all__ = [
    "Distribution", "Normal", "LogNormal", "Laplace", "Cauchy", "Gumbel", "StudentT", "Uniform", "MultivariateNormal",
    "Gamma", "Exponential", "Dirichlet", "Beta", "Bernoulli", "Geometric", "Binomial", "Poisson", "Categorical",
    "Multinomial", "Mixture", "kl_divergence", "Bijection", "Affine", "Exp", "Sigmoid", "Tanh", "Power", "Softplus",
    "StickBreaking", "NegativeBinomial", "LowRankNormal", "Wishart", "RelaxedLogit", "RelaxedLogShares",
    "ContinuousBernoulli", "FisherSnedecor", "HalfCauchy", "HalfNormal", "InverseGamma", "Kumaraswamy", "Pareto",
    "VonMises", "Weibull", "CorrelationFactor",
]  # fmt: skip
