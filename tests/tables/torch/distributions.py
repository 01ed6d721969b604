"""torch.distributions."""

import torch
import torch.distributions as D
from torch.distributions import constraints


def described(d, value):
    return d.log_prob(value), d.entropy(), d.mean, d.variance, d.mode, str(d.batch_shape), str(d.event_shape)


def drawn(d):
    torch.manual_seed(1)
    return d.sample(), d.sample((2,)), (d.rsample((3,)) if d.has_rsample else None), torch.rand(1)


def entropy_after_a_draw(d):
    d.sample()
    return d.entropy(), d.probs, d.logits


def covariance(x):
    return x @ x.mT + torch.eye(3)


class Shifted(D.Normal):
    def rsample(self, sample_shape=()):
        return super().rsample(sample_shape) + 100


def own_rule(p, q):
    D.register_kl(Shifted, D.Laplace)(lambda p, q: p.loc - q.loc)
    return D.kl_divergence(p, q)


described(D.Normal(T(2, 3), P(3)), T(4, 1, 3))
drawn(D.Normal(T(2, 3), P(3)))
described(D.Laplace(T(3), P(3)), T(2, 3))
drawn(D.Laplace(T(3), P(3)))
d = D.Cauchy(T(3), 2); d.log_prob(T(3)), d.entropy(), d.mean.detach(), d.variance.detach(), d.mode.detach()
drawn(D.Cauchy(T(3), 2))
described(D.Gumbel(T(3), P(3)), T(3))
drawn(D.Gumbel(T(3), P(3)))
described(D.LogNormal(T(3), U(3)), P(3))
drawn(D.LogNormal(T(3), U(3)))
d = D.Uniform(-P(3), P(3) + 1); d.log_prob(U(3)), d.entropy(), d.mean.detach(), d.variance.detach(), d.mode.detach()
drawn(D.Uniform(-P(3), P(3) + 1))
described(D.Exponential(P(3)), P(2, 3))
drawn(D.Exponential(P(3)))
described(D.MultivariateNormal(T(2, 3), covariance(T(3, 3))), T(3))
drawn(D.MultivariateNormal(T(2, 3), covariance(T(3, 3))))
described(D.Independent(D.Normal(T(2, 3), P(3)), 1), T(2, 3))
drawn(D.Independent(D.Normal(T(2, 3), P(3)), 1))
d = D.Normal(T(3), P(3)); d.cdf(U(3)), d.icdf(U(3)), d.stddev.detach(), d.perplexity()
d = D.Laplace(T(3), P(3)); d.cdf(U(3)), d.icdf(U(3)), d.stddev.detach(), d.perplexity()
d = D.Cauchy(T(3), P(3)); d.cdf(U(3)), d.icdf(U(3)), d.stddev.detach(), d.perplexity()
d = D.Gumbel(T(3), P(3)); d.cdf(U(3)), d.icdf(U(3)), d.stddev.detach(), d.perplexity()
d = D.Uniform(-P(3), P(3) + 1); d.cdf(U(3)), d.icdf(U(3)), d.stddev.detach(), d.perplexity()
d = D.Exponential(P(3)); d.cdf(U(3)), d.icdf(U(3)), d.stddev.detach(), d.perplexity()
described(D.Gamma(P(3), P(3)), P(3))
drawn(D.Gamma(P(3), P(3)))  # random
described(D.Chi2(P(3) * 3), P(3))
drawn(D.Chi2(P(3) * 3))  # random
described(D.Beta(P(3) + 1, P(3)), U(2, 3))
drawn(D.Beta(P(3) + 1, P(3)))  # random
described(D.Dirichlet(P(2, 3) + 1), T(3).softmax(-1))
drawn(D.Dirichlet(P(2, 3) + 1))  # random
described(D.StudentT(P(3) + 2, T(3), P(3)), T(3))
drawn(D.StudentT(P(3) + 2, T(3), P(3)))  # random
D.Gamma(C([0.5, 2]), P(2)).cdf(P(2))
D.MultivariateNormal(T(3), precision_matrix=covariance(T(3, 3))).log_prob(T(3))
d = D.MultivariateNormal(T(3), scale_tril=P(3, 3).tril()); d.log_prob(T(3)), d.covariance_matrix, d.precision_matrix
described(D.Bernoulli(logits=T(2, 3)), B(3).float())
described(D.Bernoulli(U(3)), B(3).float())
drawn(D.Bernoulli(U(2, 3).T))
described(D.Geometric(U(3)), I(4, 3).float())
drawn(D.Geometric(logits=T(3)))
d = D.Binomial(C([[4], [6]]), U(3)); d.log_prob(I(4, 3).float()), d.mean, d.variance, d.mode, str(d.batch_shape)
drawn(D.Binomial(5, logits=T(3)))  # random
d = D.Poisson(P(3)); d.log_prob(I(4, 3).float()), d.mean, d.variance, d.mode
drawn(D.Poisson(P(3)))  # random
d = D.Categorical(logits=T(4)); d.log_prob(I(4)), d.log_prob(I(4, 2, 3)), d.entropy(), d.mode, d.probs
d = D.Categorical(P(2, 4)); d.log_prob(I(4)), d.log_prob(I(4, 3, 2)), d.entropy(), d.mode, d.logits
d = D.Categorical(logits=T(2, 1, 4)); d.log_prob(I(4, 3)), d.log_prob(I(4, 2, 1).float()), d.expand((2, 3)).probs
d = D.Categorical(logits=T(2, 3) + C([0, -inf, 0])); d.log_prob(C([0, 2], "int64")), d.entropy()
entropy_after_a_draw(D.Categorical(logits=T(2, 4)))
entropy_after_a_draw(D.Bernoulli(logits=T(4)))
drawn(D.Categorical(logits=T(4)))
drawn(D.Categorical(P(5, 4)))
drawn(D.Categorical(P(4, 6).T))
drawn(D.Categorical(logits=T(2, 3, 4)))
described(D.OneHotCategorical(logits=T(2, 3)), C([0, 1, 0]))
drawn(D.OneHotCategorical(P(2, 3)))
d = D.Multinomial(4, P(2, 3)); d.log_prob(C([1, 0, 3])), d.mean, d.variance
drawn(D.Multinomial(4, logits=T(2, 3)))
d = D.MixtureSameFamily(D.Categorical(logits=T(2, 3)), D.Normal(T(2, 3), P(3))); d.log_prob(T(2)), d.cdf(T(2)), d.mean, d.variance, drawn(d)
d = D.MixtureSameFamily(D.Categorical(P(3)), D.Independent(D.Normal(T(3, 2), 1), 1)); d.log_prob(T(4, 2)), d.variance, drawn(d)
d = D.TransformedDistribution(D.Normal(T(3), P(3)), [D.TanhTransform(), D.AffineTransform(T(3), P(3))]); d.log_prob(d.rsample())  # loose
d = D.TransformedDistribution(D.Normal(T(3), 1), D.SigmoidTransform()); d.log_prob(U(2, 3)), drawn(d)
d = D.TransformedDistribution(D.Normal(T(3), 1), D.AffineTransform(T(2, 3), P(3), 1)); d.log_prob(T(3)), str(d.event_shape), drawn(d)
t = D.ExpTransform(cache_size=1); x = T(3); y = t(x); t.inv(y) is x, t.inv(P(3)), t.log_abs_det_jacobian(x, y)
drawn(D.Independent(Shifted(T(3), 1), 1))
d = D.Normal(T(3), 1); d.loc = T(3); d.log_prob(T(3))
own_rule(Shifted(T(3), 1), D.Laplace(T(3), 1))
D.utils.broadcast_all(T(2, 1), 3, T(3))
constraints.interval(-0.5, 0.5).check(T(6)), constraints.integer_interval(1, 3).check(I(5, 6))
constraints.multinomial(3).check(I(3, 4, 3)), constraints.simplex.check(U(2, 3)), constraints.positive.check(T(4))
D.kl_divergence(D.Exponential(P(3)), D.Gamma(P(3), P(3)))
D.kl_divergence(D.Categorical(logits=T(3) + C([0, -inf, 0])), D.Categorical(logits=T(3)))  # no gradient
D.kl_divergence(D.Normal(T(3), P(3)), D.Normal(T(3), P(3)))
D.kl_divergence(D.LogNormal(T(3), P(3)), D.LogNormal(T(3), P(3)))
D.kl_divergence(D.Laplace(T(3), P(3)), D.Laplace(T(3), P(3)))
D.kl_divergence(D.Exponential(P(3)), D.Exponential(P(3)))
D.kl_divergence(D.Gamma(P(3), P(3)), D.Gamma(P(3), P(3)))
D.kl_divergence(D.Beta(P(3), P(3)), D.Beta(P(3), P(3)))
D.kl_divergence(D.Dirichlet(P(2, 3)), D.Dirichlet(P(2, 3)))
D.kl_divergence(D.Poisson(P(3)), D.Poisson(P(3)))
D.kl_divergence(D.Bernoulli(U(3)), D.Bernoulli(U(3)))
D.kl_divergence(D.Categorical(logits=T(2, 3)), D.Categorical(logits=T(2, 3)))
D.kl_divergence(D.OneHotCategorical(P(2, 3)), D.OneHotCategorical(P(2, 3)))
D.kl_divergence(D.MultivariateNormal(T(3), covariance(T(3, 3))), D.MultivariateNormal(T(3), covariance(T(3, 3))))
D.kl_divergence(D.Independent(D.Normal(T(2, 3), P(3)), 1), D.Independent(D.Normal(T(2, 3), P(3)), 1))
D.kl_divergence(D.Uniform(-U(3), U(3)), D.Uniform(-P(3), P(3)))  # no gradient
