"""Seeded draws, densities, entropies and divergences."""

import torch
import torch.distributions as D

x = torch.tensor([[0.25, -0.5, 0.75], [0.9, 0.1, -0.3]])
y = torch.tensor([[1.5, 0.2, -0.7], [-1.1, 0.6, 2.0]])
s = torch.tensor([[4.0, 1.0, 0.5], [1.0, 3.0, 0.2], [0.5, 0.2, 2.0]])
n = torch.arange(6).view(2, 3)

torch.manual_seed(3)
print(torch.rand(2, 2))
print(torch.randn(17)[-3:])
print(torch.randn(3, dtype=torch.double))
print(torch.randint(3, 9, (4,)))
print(torch.randint_like(n, 5))
print(torch.randperm(5))
print(torch.normal(x, 2))
print(torch.normal(1.0, 2.0, (2,)))
print(torch.bernoulli(x.sigmoid()))
print(torch.rand(1))
print(x.clone().uniform_(-2, 2))
print(x.clone().bernoulli_(0.4))
print(x.clone().exponential_(2))
print(x.clone().random_(3, 9))
print(n.clone().random_() % 1000)
print(x.clone().random_())
print(x.clone().cauchy_())
print(x.clone().geometric_(0.3))
print(x.clone().log_normal_())
print(torch.rand(1))
print(x.abs().multinomial(2))
print(x.abs().multinomial(5, True))
print(torch.rand(2, dtype=torch.half))
print(torch.rand(1))
print(torch.rand(2, generator=torch.Generator()))
print(torch.get_rng_state()[:28])
print(torch.initial_seed())
print(
    [
        (d.sample((2,)), d.log_prob(d.sample()), d.entropy())
        for d in (
            D.Normal(x[0], 2),
            D.Uniform(-2, x[0]),
            D.Categorical(logits=x),
            D.Categorical(x.abs()),
            D.Bernoulli(logits=x[0]),
            D.Exponential(x[0].abs()),
            D.Laplace(x[0], 2),
            D.Cauchy(0, 1),
            D.Gumbel(1, 2),
            D.LogNormal(0, 1),
            D.Geometric(0.3),
            D.OneHotCategorical(logits=x),
            D.MultivariateNormal(x, s),
            D.Independent(D.Normal(x, 1), 1),
        )
    ]
)
print(
    [
        (d.log_prob(torch.tensor(0.5)), d.entropy(), d.mean, d.variance, d.rsample((2,)).shape)
        for d in (D.Gamma(2, 3), D.Beta(2, x[0].abs()), D.StudentT(3, 1, 2), D.Chi2(3))
    ]
)
print(D.Poisson(2).log_prob(n[0]))
print(D.Binomial(4, 0.3).log_prob(n[0].float()))
print(D.Multinomial(3, logits=x).log_prob(n[0].float()))
print(
    [
        D.kl_divergence(f(x), f(y))
        for f in (
            lambda t: D.Normal(t, t.abs()),
            lambda t: D.Categorical(logits=t),
            lambda t: D.Bernoulli(logits=t),
            lambda t: D.Gamma(t.abs(), t.exp()),
            lambda t: D.Beta(t.abs(), 2),
            lambda t: D.Dirichlet(t.abs()),
            lambda t: D.Laplace(t, t.abs()),
            lambda t: D.MultivariateNormal(t, s * t[0, 0].abs()),
        )
    ]
)
print(D.Normal(0, 1))
print(D.Categorical(logits=x))
print(D.Normal(x, 1).expand((4, 2, 3)).batch_shape)
print(D.TransformedDistribution(D.Normal(x, 1), [D.TanhTransform(), D.AffineTransform(1, 2)]).log_prob(y.tanh()))
print(D.MixtureSameFamily(D.Categorical(logits=x), D.Normal(y, 1)).log_prob(x[:, 0]))
