"""Probability distributions."""

from pangrad.dialects.kit import paths, publish
from pangrad.dialects.paddle.distribution._base import (
    Distribution,
    ExponentialFamily,
    Independent,
    kl_divergence,
    register_kl,
)
from pangrad.dialects.paddle.distribution._continuous import (
    Beta,
    Cauchy,
    Chi2,
    ContinuousBernoulli,
    Dirichlet,
    Exponential,
    Gamma,
    Gumbel,
    Laplace,
    LKJCholesky,
    LogNormal,
    MultivariateNormal,
    Normal,
    StudentT,
    Uniform,
)
from pangrad.dialects.paddle.distribution._discrete import (
    Bernoulli,
    Binomial,
    Categorical,
    Geometric,
    Multinomial,
    Poisson,
)
from pangrad.dialects.paddle.distribution._transforms import (
    AbsTransform,
    AffineTransform,
    ChainTransform,
    ExpTransform,
    IndependentTransform,
    PowerTransform,
    ReshapeTransform,
    SigmoidTransform,
    SoftmaxTransform,
    StackTransform,
    StickBreakingTransform,
    TanhTransform,
    Transform,
    TransformedDistribution,
)

publish("paddle.distribution.bernoulli", Bernoulli)
publish("paddle.distribution.beta", Beta)
publish("paddle.distribution.binomial", Binomial)
publish("paddle.distribution.categorical", Categorical)
publish("paddle.distribution.cauchy", Cauchy)
publish("paddle.distribution.chi2", Chi2)
publish("paddle.distribution.continuous_bernoulli", ContinuousBernoulli)
publish("paddle.distribution.dirichlet", Dirichlet)
publish("paddle.distribution.distribution", Distribution)
publish("paddle.distribution.exponential", Exponential)
publish("paddle.distribution.exponential_family", ExponentialFamily)
publish("paddle.distribution.gamma", Gamma)
publish("paddle.distribution.geometric", Geometric)
publish("paddle.distribution.gumbel", Gumbel)
publish("paddle.distribution.independent", Independent)
publish("paddle.distribution.lkj_cholesky", LKJCholesky)
publish("paddle.distribution.laplace", Laplace)
publish("paddle.distribution.lognormal", LogNormal)
publish("paddle.distribution.multinomial", Multinomial)
publish("paddle.distribution.multivariate_normal", MultivariateNormal)
publish("paddle.distribution.normal", Normal)
publish("paddle.distribution.poisson", Poisson)
publish("paddle.distribution.student_t", StudentT)
publish("paddle.distribution.transformed_distribution", TransformedDistribution)
publish("paddle.distribution.uniform", Uniform)
publish(
    "paddle.distribution.transform",
    AbsTransform,
    AffineTransform,
    ChainTransform,
    ExpTransform,
    IndependentTransform,
    PowerTransform,
    ReshapeTransform,
    SigmoidTransform,
    SoftmaxTransform,
    StackTransform,
    StickBreakingTransform,
    TanhTransform,
    Transform,
)
paths(__name__, {"kl": {"kl_divergence": kl_divergence, "register_kl": register_kl}})
