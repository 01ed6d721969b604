"""The rarer distributions, transforms and constraints."""
import torch
from torch import distributions as D
from torch.distributions import constraints as K
from torch.distributions import utils

def facts(d, x, names="mean variance mode entropy cdf icdf"):
    torch.manual_seed(0)
    asked = {"entropy": d.entropy, "cdf": lambda: d.cdf(x), "icdf": lambda: d.icdf(x / (1 + x)), "rsample": lambda: d.rsample((2,)), "sample": lambda: d.sample((2,))}
    return d.batch_shape, d.event_shape, d.log_prob(x), [asked[n]() if n in asked else getattr(d, n) for n in names.split()]

def mapped(t, x, slope=True):
    y = t(x)
    return y, t.inv(y), t.forward_shape(x.shape), t.codomain.event_dim, t.log_abs_det_jacobian(x, y) if slope else None

def spread(x):
    return x @ x.mT + torch.eye(x.shape[-1])

class Wait(D.ExponentialFamily):
    _mean_carrier_measure = 0
    arg_constraints = {"rate": K.dependent}
    def __init__(self, rate):
        self.rate = rate
        super().__init__(rate.shape)
    @property
    def _natural_params(self):
        return (-self.rate,)
    def _log_normalizer(self, x):
        return -(-x).log()
    @K.dependent_property(is_discrete=False, event_dim=0)
    def support(self):
        return K.greater_than(0)

facts(D.HalfNormal(P(3)), P(3), "mean variance mode entropy cdf icdf rsample"), facts(D.HalfCauchy(P(2)), P(2), "mean entropy cdf icdf rsample")  # by value
facts(D.Weibull(P(3), P(3) + 1), P(3), "mean variance mode entropy cdf icdf rsample")  # by value
facts(D.Pareto(U(3), P(3) + 2), P(3) + 1, "mean variance mode entropy cdf icdf rsample")  # by value
facts(D.InverseGamma(P(3) + 2, P(3)), P(3), "mean variance mode entropy"), facts(D.FisherSnedecor(P(2) + 2, P(2) + 4), P(2), "mean variance mode")  # by value
facts(D.Kumaraswamy(P(3), P(3)), U(3), "mean variance entropy cdf rsample")  # by value
facts(D.VonMises(T(3), P(3) * 3), T(3), "mean variance sample")  # by value
facts(D.ContinuousBernoulli(U(4).double()), U(4).double(), "mean variance entropy cdf icdf rsample")  # by value
facts(D.ContinuousBernoulli(logits=C([0, 0.03, -9, 12], "float64")), U(4).double(), "mean variance cdf icdf")  # by value
facts(D.NegativeBinomial(P(3) * 3, U(3)), I(5, 3).float(), "mean variance mode")  # by value
facts(D.RelaxedBernoulli(P(), U(3)), U(3), "rsample probs"), facts(D.RelaxedOneHotCategorical(P(), logits=T(2, 3)), T(2, 3).softmax(-1), "rsample")  # by value
facts(D.OneHotCategoricalStraightThrough(U(2, 3)), torch.eye(3)[:2], "rsample")  # by value
facts(D.LowRankMultivariateNormal(T(2, 4), T(4, 2), P(4)), T(3, 1, 4), "mean variance entropy rsample covariance_matrix precision_matrix")  # by value
facts(D.Wishart(P(2) + 4, spread(T(3, 3))), spread(T(3, 3)), "mean variance mode entropy precision_matrix")  # by value
facts(D.LogisticNormal(T(2, 3), P(3)), T(4).softmax(0), "rsample")  # by value
D.Wishart(4, torch.eye(3)).rsample((2,)), D.NegativeBinomial(3, U(2)).sample(), D.InverseGamma(P(2), 1).rsample(), D.FisherSnedecor(3, P(2)).sample()  # random, by value
facts(D.TransformedDistribution(D.Normal(T(2), P(2)), [D.AffineTransform(1, 2), D.SoftplusTransform()]), P(2), "cdf icdf rsample")  # by value
facts(D.TransformedDistribution(D.Normal(T(2, 4), 1), D.ReshapeTransform((4,), (2, 2))), T(2, 2), "rsample"), facts(D.LogNormal(T(2), 1), P(2), "cdf")  # by value
mapped(D.PowerTransform(P(3)), P(3)), mapped(D.SoftplusTransform().inv, P(3)), mapped(D.StickBreakingTransform(), T(2, 3)), mapped(D.identity_transform, T(2))
mapped(D.ComposeTransform([D.ExpTransform(), D.AffineTransform(T(3), -2.0, event_dim=1), D.StickBreakingTransform()]), T(2, 3) / 4)
mapped(D.IndependentTransform(D.TanhTransform().with_cache(), 1), T(2, 3)), mapped(D.CumulativeDistributionTransform(D.Normal(0, 1)), T(2))  # by value
mapped(D.AbsTransform(), T(2), False), mapped(D.SoftmaxTransform(), T(3), False), mapped(D.LowerCholeskyTransform(), T(2, 2), False), mapped(D.PositiveDefiniteTransform(), T(2, 2), False)
[f(k)(T(3)) for f in (D.biject_to, D.transform_to) for k in (K.real_vector, K.positive, K.less_than(2), K.interval(1, 3), K.simplex)]
[k.check(spread(T(2, 2))) for k in (K.positive_definite, K.square, K.lower_triangular, K.half_open_interval(0, 2), K.positive_integer)], K.is_dependent(Wait.support)
Wait(P(3)).entropy(), D.Categorical(U(2, 3)).enumerate_support(), D.Bernoulli(U(2)).enumerate_support(False), D.OneHotCategorical(U(2)).enumerate_support()  # by value, no gradient
[D.kl_divergence(k(U(3)), k(U(3))) for k in (D.Geometric, D.HalfNormal, D.ContinuousBernoulli)], D.kl_divergence(D.Cauchy(T(2), P(2)), D.Cauchy(0, 1))  # by value, loose
[D.kl_divergence(k(U(2), P(2) + 1), D.Normal(T(2), P(2))) for k in (D.Uniform, D.Laplace, D.Gumbel, D.Gamma, D.Beta)]  # by value
D.kl_divergence(D.LowRankMultivariateNormal(T(3), T(3, 1), P(3)), D.MultivariateNormal(T(3), spread(T(3, 3))))  # by value
D.kl_divergence(*[D.TransformedDistribution(D.Normal(x, 1), D.TanhTransform()) for x in (T(2), T(2))])  # by value
utils.probs_to_logits(U(3)), utils.probs_to_logits(U(3), True), utils.logits_to_probs(T(3)), utils.clamp_probs(C([0, 1]))
