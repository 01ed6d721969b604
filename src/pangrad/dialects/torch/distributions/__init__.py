"""Probability distributions."""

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
)
from pangrad.dialects.torch.distributions.kl import kl_divergence, register_kl
from pangrad.dialects.torch.distributions.transforms import (
    AffineTransform,
    ExpTransform,
    SigmoidTransform,
    TanhTransform,
    Transform,
)
from pangrad.dialects.torch.distributions.utils import broadcast_all
