"""The formulas of probability distributions, for tensors of any dialect. Internal: the dialects give them names.

A distribution here is a light record of its parameters. It checks nothing, and is cheap enough to make at each call.
"""

from pangrad.probability.base import Distribution
from pangrad.probability.bijections import Affine, Bijection, Exp, Sigmoid, Tanh
from pangrad.probability.counts import Bernoulli, Binomial, Categorical, Geometric, Multinomial, Poisson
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

__all__ = [
    "Distribution", "Normal", "LogNormal", "Laplace", "Cauchy", "Gumbel", "StudentT", "Uniform", "MultivariateNormal",
    "Gamma", "Exponential", "Dirichlet", "Beta", "Bernoulli", "Geometric", "Binomial", "Poisson", "Categorical",
    "Multinomial", "Mixture", "kl_divergence", "Bijection", "Affine", "Exp", "Sigmoid", "Tanh",
]  # fmt: skip
