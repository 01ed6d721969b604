"""paddle.distribution."""

import paddle
from paddle import distribution as D


def facts(d, x):
    return d.log_prob(x), d.prob(x), d.entropy(), d.mean, d.variance, list(d.batch_shape), list(d.event_shape)


def both_ways(t, x):
    y = t.forward(x)
    return y, t.inverse(y), t.forward_log_det_jacobian(x), t.inverse_log_det_jacobian(y), list(t.forward_shape(x.shape))


def spd(x):
    return x @ x.T + paddle.eye(x.shape[0])


def registered():
    class Point(D.Distribution):
        pass

    D.register_kl(Point, Point)(lambda p, q: paddle.ones([2]))
    return D.kl_divergence(Point(), Point())


d = D.Normal(T(2, 3), P(2, 3)); d.log_prob(T(2, 3)), d.probs(T(2, 3)), d.entropy(), d.mean, d.variance
d = D.Normal(T(3), P(3)); d.sample([2]), d.rsample([2]), d.sample([2], 5)  # random
d = D.Uniform(-P(3), P(3) + 1); d.log_prob(U(3)), d.probs(U(3)), d.entropy()  # no gradient
D.Uniform(C([0, 0]), C([1, 2])).log_prob(C([0, 1]))
D.Uniform(-P(3), P(3)).sample([2], seed=3)  # random
d = D.Categorical(P(2, 4)); d.log_prob(I(4, 3)), d.probs(I(4, 2, 1)), d.entropy()
D.Categorical(P(4)).probs(I(4, 2))
D.Categorical(T(2, 4)).sample([3])  # random
D.kl_divergence(D.Normal(T(3), P(3)), D.Normal(T(3), P(3)))
D.kl_divergence(D.Categorical(T(2, 3)), D.Categorical(T(2, 3)))
registered()
d = D.Laplace(T(3), P(3)); facts(d, T(2, 3)), d.cdf(T(3)), d.icdf(U(3)), d.stddev, D.kl_divergence(d, D.Laplace(T(3), P(3)))  # no gradient
d = D.Cauchy(T(3), P(3)); d.log_prob(T(3)), d.cdf(T(3)), d.entropy(), d.kl_divergence(D.Cauchy(T(3), P(3)))  # no gradient
d = D.Gumbel(T(3), P(3) + 2); facts(d, T(3)), d.cdf(T(3))  # no gradient
d = D.LogNormal(T(3), P(3)); d.log_prob(P(3)), d.probs(P(3)), d.entropy(), d.mean, d.variance, D.kl_divergence(d, D.LogNormal(T(3), P(3)))
facts(D.StudentT(P(3) + 2, T(3), P(3)), T(3))  # eager, no gradient
d = D.Exponential(P(3)); facts(d, P(3)), d.cdf(P(3)), d.icdf(U(3)), D.kl_divergence(d, D.Exponential(P(3)))
d = D.Gamma(P(3), P(3)); facts(d, P(3)), D.kl_divergence(d, D.Gamma(P(3), P(3))), facts(D.Chi2(P(2)), P(2))  # no gradient
d = D.Beta(P(3), P(3)); facts(d, U(3)), D.kl_divergence(d, D.Beta(P(3), P(3)))  # no gradient
d = D.Dirichlet(P(2, 3)); facts(d, C([0.2, 0.3, 0.5])), D.kl_divergence(d, D.Dirichlet(P(2, 3)))
d = D.ContinuousBernoulli(C([0.2, 0.9])); facts(d, U(2)), d.cdf(U(2)), d.icdf(U(2)), d.kl_divergence(D.ContinuousBernoulli(C([0.7, 0.3])))
d = D.MultivariateNormal(T(2), spd(T(2, 2))); facts(d, T(3, 2)), d.kl_divergence(D.MultivariateNormal(T(2), precision_matrix=spd(T(2, 2))))  # no gradient
D.LKJCholesky(3, 1.5).log_prob(C([[1, 0, 0], [0.6, 0.8, 0], [0.48, 0.6, 0.64]]))
d = D.Bernoulli(U(3)); facts(d, C([0, 1, 1])), d.cdf(C([-1, 0.5, 1])), d.logits, d.kl_divergence(D.Bernoulli(U(3)))  # no gradient
d = D.Geometric(U(3)); d.pmf(2), d.log_pmf(1), d.cdf(3), d.entropy(), d.mean, d.stddev, d.kl_divergence(D.Geometric(U(3)))  # no gradient
d = D.Binomial(6, U(3)); facts(d, C([0, 2, 6])), d.kl_divergence(D.Binomial(6, U(3)))  # by value, no gradient
d = D.Poisson(P(3)); facts(d, C([0, 2, 6])), d.kl_divergence(D.Poisson(P(3)))  # by value, no gradient
facts(D.Multinomial(4, P(3)), C([1, 0, 3]))  # no gradient, by value
facts(D.Independent(D.Normal(T(2, 3), P(2, 3)), 1), T(2, 3))
D.Beta(P(3), P(3)).sample([2]), D.Dirichlet(P(2, 3)).sample([4]), D.Gamma(P(2), P(2)).rsample([3]), D.LogNormal(T(2), P(2)).sample([3]), D.LKJCholesky(3).sample([2])  # random, eager
D.Bernoulli(U(2)).sample([3]), D.Bernoulli(U(2)).rsample([3]), D.Binomial(5, U(2)).sample([3]), D.Poisson(P(2)).sample([3]), D.Multinomial(4, P(2, 3)).sample([2])  # random, eager
D.MultivariateNormal(T(2), spd(T(2, 2))).sample([3]), D.Cauchy(T(2), P(2)).sample([3]), D.Gumbel(T(2), P(2)).sample([3]), D.Geometric(U(2)).sample([3])  # random, eager
both_ways(D.ExpTransform(), T(3)), both_ways(D.TanhTransform(), T(3) / 2), both_ways(D.SigmoidTransform(), T(3))  # no gradient
both_ways(D.AffineTransform(T(), P()), T(3)), both_ways(D.PowerTransform(P()), P(3)), both_ways(D.StickBreakingTransform(), T(2, 3))  # no gradient
both_ways(D.ReshapeTransform((2, 3), (6,)), T(2, 2, 3)), both_ways(D.IndependentTransform(D.ExpTransform(), 1), T(2, 3))  # no gradient
both_ways(D.ChainTransform([D.ExpTransform(), D.StickBreakingTransform()]), T(2, 3) / 2), both_ways(D.StackTransform([D.ExpTransform(), D.TanhTransform()], 1), U(3, 2))  # no gradient
D.SoftmaxTransform().forward(T(2, 3)), D.AbsTransform().inverse(P(2)), D.AbsTransform()(T(2))
d = D.TransformedDistribution(D.Normal(T(3), P(3)), [D.TanhTransform(), D.AffineTransform(C(0), C(2))]); d.log_prob(U(2, 3)), list(d.batch_shape)
