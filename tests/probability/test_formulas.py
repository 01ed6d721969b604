"""Each distribution against SciPy's, and its gradients against differences."""

import numpy as np
import pytest
from scipy import integrate, stats

import pangrad
from pangrad import probability as P
from pangrad.ops.random import Generator


def tensor(value):
    return pangrad.tensor(np.asarray(value, "float64"))


def trial(p):
    return P.Bernoulli(probs=p)


# Ours, SciPy's, two sets of parameters, and a value.
SCALARS = {
    "normal": (P.Normal, stats.norm, (0.3, 1.5), (-0.2, 0.8), 0.7),
    "laplace": (P.Laplace, stats.laplace, (0.3, 1.5), (-0.2, 0.8), 0.7),
    "cauchy": (P.Cauchy, stats.cauchy, (0.3, 1.5), None, 0.7),
    "gumbel": (P.Gumbel, stats.gumbel_r, (0.3, 1.5), None, 0.7),
    "student": (P.StudentT, lambda loc, scale, df: stats.t(df, loc, scale), (0.3, 1.5, 5.0), None, 0.7),
    "uniform": (P.Uniform, lambda a, b: stats.uniform(a, b - a), (0.3, 1.5), (-1.0, 2.0), 0.7),
    "gamma": (P.Gamma, lambda a, rate: stats.gamma(a, scale=1 / rate), (2.3, 1.5), (1.2, 0.8), 0.7),
    "exponential": (P.Exponential, lambda rate: stats.expon(scale=1 / rate), (1.5,), (0.4,), 0.7),
    "beta": (P.Beta, stats.beta, (2.3, 1.5), (1.2, 3.0), 0.7),
    "bernoulli": (trial, stats.bernoulli, (0.3,), (0.8,), 1.0),
    "geometric": (lambda p: P.Geometric(trial(p)), lambda p: stats.geom(p, loc=-1), (0.3,), None, 2.0),
    "binomial": (lambda p: P.Binomial(tensor(6), trial(p)), lambda p: stats.binom(6, p), (0.3,), None, 2.0),
    "poisson": (P.Poisson, stats.poisson, (2.5,), (1.0,), 2.0),
}
NO_CDF = {"student", "beta", "bernoulli", "geometric", "binomial", "poisson"}
each = pytest.mark.parametrize("name", SCALARS)


def both(name, second=False):
    ours, theirs, *sets, _ = SCALARS[name]
    return ours(*map(tensor, sets[second])), theirs(*sets[second])


def log_density(theirs, x):
    return theirs.logpmf(x) if hasattr(theirs.dist, "pmf") else theirs.logpdf(x)


def close(got, want, tolerance=1e-9):
    np.testing.assert_allclose(got.numpy(), want, rtol=tolerance, atol=tolerance)


@each
def test_formulas_are_scipys(name):
    (ours, theirs), x = both(name), SCALARS[name][-1]
    close(ours.log_density(tensor(x)), log_density(theirs, x))
    close(ours.mean(), theirs.mean())
    close(ours.variance(), np.inf if name == "cauchy" else theirs.var())
    close(ours.entropy(), theirs.entropy())
    if name not in NO_CDF:
        close(ours.cdf(tensor(x)), theirs.cdf(x))
    if name not in {*NO_CDF, "gamma"}:
        close(ours.quantile(tensor(0.2)), theirs.ppf(0.2))


@each
def test_draws_follow_the_distribution(name):
    ours, theirs = both(name)
    draws, points = ours.sample((4000,), Generator(0)).numpy(), theirs.ppf([0.1, 0.3, 0.5, 0.9])
    np.testing.assert_allclose((draws[:, None] <= points).mean(0), theirs.cdf(points), atol=0.03)


@each
def test_gradients_of_the_density_are_its_differences(name):
    ours, theirs, values, _, x = SCALARS[name]
    parameters = [pangrad.tensor(np.float64(value), requires_grad=True) for value in values]
    ours(*parameters).log_density(tensor(x)).backward()
    for parameter, step in zip(parameters, np.eye(len(values)) * 1e-6, strict=True):
        close(
            parameter.grad,
            (log_density(theirs(*values + step), x) - log_density(theirs(*values - step), x)) / 2e-6,
            1e-6,
        )


@pytest.mark.parametrize("name", [name for name in SCALARS if SCALARS[name][3]])
def test_divergence_is_the_mean_log_ratio(name):
    (p, their_p), (q, their_q) = both(name), both(name, second=True)

    def part(x):
        return np.exp(log_density(their_p, x)) * (log_density(their_p, x) - log_density(their_q, x))

    low, high = their_p.ppf([1e-12, 1 - 1e-12])
    want = part(np.arange(low, high + 1)).sum() if hasattr(their_p.dist, "pmf") else integrate.quad(part, low, high)[0]
    close(P.kl_divergence(p, q), want, 1e-6)


def test_distributions_of_vectors_are_scipys():
    shares, spread = [0.2, 0.5, 0.3], np.array([[2.0, 0.5, 0], [0.5, 1, 0.2], [0, 0.2, 1]])
    normal = P.MultivariateNormal(tensor([1, 0, -1]), tensor(np.linalg.cholesky(spread)))
    for ours, theirs in [
        (P.Dirichlet(tensor([2, 3, 0.5])), stats.dirichlet([2, 3, 0.5])),
        (normal, stats.multivariate_normal([1, 0, -1], spread)),
    ]:
        close(ours.log_density(tensor(shares)), theirs.logpdf(shares))
        close(ours.entropy(), theirs.entropy())
    close(P.Dirichlet(tensor([2, 3, 0.5])).variance(), stats.dirichlet([2, 3, 0.5]).var())
    np.testing.assert_allclose(np.cov(normal.sample((4000, 3), Generator(0)).numpy().T), spread, atol=0.12)
    counts = P.Multinomial(4, P.Categorical(tensor(shares)))
    close(counts.log_density(tensor([1, 3, 0])), stats.multinomial(4, shares).logpmf([1, 3, 0]))
    close(counts.sample((2000, 3), Generator(0)).mean(axis=0), np.multiply(shares, 4), 0.05)


def test_a_class_that_is_ruled_out_leaves_values_and_gradients_finite():
    scores = pangrad.tensor(np.array([0.5, -np.inf, 1.0]), requires_grad=True)
    policy, other = P.Categorical.of_scores(scores), P.Categorical(tensor([0.2, 0.5, 0.3]))
    entropy, divergence = policy.entropy(), P.kl_divergence(policy, other)
    (entropy + divergence + policy.log_density(pangrad.tensor(2))).backward()
    probs = policy.probs.detach().numpy()
    close(entropy.detach(), stats.entropy(probs))
    close(divergence.detach(), stats.entropy(probs, [0.2, 0.5, 0.3]))
    assert np.isfinite(scores.grad.numpy()).all()
    assert P.kl_divergence(other, policy).item() == np.inf


@pytest.mark.parametrize("bijection", [P.Exp(), P.Tanh(), P.Sigmoid(), P.Affine(1.0, -2.0)])
def test_bijections_invert_and_know_their_slopes(bijection):
    x = np.array([-1.5, 0.2, 2.0])
    close(bijection.inverse(bijection.forward(tensor(x))), x)
    rise = bijection.forward(tensor(x + 1e-6)) - bijection.forward(tensor(x - 1e-6))
    close(bijection.log_slope(tensor(x)), np.log(abs(rise.numpy()) / 2e-6), 1e-6)


def test_what_has_no_closed_form_says_so():
    with pytest.raises(NotImplementedError, match="NegativeBinomial has no entropy"):
        P.NegativeBinomial(tensor(3), trial(0.5)).entropy()
    with pytest.raises(NotImplementedError, match="from Normal to Laplace"):
        P.kl_divergence(both("normal")[0], both("laplace")[0])
