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
    LogisticNormal,
    LogNormal,
    LowRankMultivariateNormal,
    MultivariateNormal,
    Normal,
    StudentT,
    Uniform,
    Wishart,
)
from pangrad.dialects.torch.distributions._discrete import (
    Bernoulli,
    Binomial,
    Categorical,
    Geometric,
    Multinomial,
    NegativeBinomial,
    OneHotCategorical,
    OneHotCategoricalStraightThrough,
    Poisson,
)
from pangrad.dialects.torch.distributions._relaxed import RelaxedBernoulli, RelaxedOneHotCategorical
from pangrad.dialects.torch.distributions._skewed import (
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
from pangrad.dialects.torch.distributions.constraint_registry import biject_to, transform_to
from pangrad.dialects.torch.distributions.distribution import (
    Distribution,
    ExponentialFamily,
    Independent,
    MixtureSameFamily,
    TransformedDistribution,
)
from pangrad.dialects.torch.distributions.kl import kl_divergence, register_kl
from pangrad.dialects.torch.distributions.transforms import (
    AbsTransform,
    AffineTransform,
    ComposeTransform,
    CumulativeDistributionTransform,
    ExpTransform,
    IndependentTransform,
    LowerCholeskyTransform,
    PositiveDefiniteTransform,
    PowerTransform,
    ReshapeTransform,
    SigmoidTransform,
    SoftmaxTransform,
    SoftplusTransform,
    StickBreakingTransform,
    TanhTransform,
    Transform,
    identity_transform,
)
from pangrad.dialects.torch.distributions.utils import broadcast_all
