"""Probability distributions."""

from pangrad.dialects.declare import paths
from pangrad.dialects.torch.distributions._continuous import (
    Beta,
    Cauchy,
    Chi2,
    Dirichlet,
    Exponential,
    Gamma,
    Gumbel,
    Laplace,
    LogNormal,
    MultivariateNormal,
    Normal,
    StudentT,
    Uniform,
)
from pangrad.dialects.torch.distributions._discrete import (
    Bernoulli,
    Binomial,
    Categorical,
    Geometric,
    Multinomial,
    OneHotCategorical,
    Poisson,
)
from pangrad.dialects.torch.distributions.distribution import (
    Distribution,
    Independent,
    MixtureSameFamily,
    TransformedDistribution,
    broadcast_all,
)
from pangrad.dialects.torch.distributions.kl import kl_divergence, register_kl
from pangrad.dialects.torch.distributions.transforms import (
    AffineTransform,
    ExpTransform,
    SigmoidTransform,
    TanhTransform,
    Transform,
)

# The original has a module for each class.
_MODULES = """bernoulli beta binomial categorical cauchy chi2 dirichlet exponential gamma geometric gumbel independent
    laplace log_normal mixture_same_family multinomial multivariate_normal normal one_hot_categorical poisson studentT
    transformed_distribution uniform"""
paths(__name__, dict.fromkeys(_MODULES.split(), ".") | {"utils": {"broadcast_all": broadcast_all}})
