"""Linear algebra, einsum, special functions and statistics, against NumPy and SciPy and by finite differences."""

import numpy as np
import pytest
import scipy.linalg
import scipy.special

import pangrad as pg
from pangrad import ops
from pangrad.ops import sampling, special, statistics
from pangrad.ops.random import Generator

la, nla = pg.linalg, np.linalg
RNG = np.random.default_rng(0)
SQUARE = RNG.normal(size=(3, 3))
UNIT = RNG.uniform(0.1, 0.9, (3, 3))


def positive(a):
    return a @ a.mT + a.mT @ a


def sign_free(parts):
    return parts[0] ** 2 * parts[1]


ROWS = {
    "inv": (la.inv, nla.inv, SQUARE),
    "det": (la.det, nla.det, SQUARE),
    "singular det": (la.det, nla.det, np.ones((2, 2))),
    "slogdet": (lambda a: la.slogdet(a)[1], lambda a: nla.slogdet(a)[1], SQUARE),
    "solve": (lambda a: la.solve(a, a[0]), lambda a: nla.solve(a, a[0]), SQUARE),
    "cholesky": (lambda a: la.cholesky(positive(a)), lambda a: nla.cholesky(positive(a)), SQUARE),
    "eigh": (lambda a: sign_free(la.eigh(a + a.mT)[::-1]), lambda a: sign_free(nla.eigh(a + a.mT)[::-1]), SQUARE),
    "svd": (lambda a: sign_free(la.svd(a, full_matrices=False)), lambda a: sign_free(nla.svd(a, False)), SQUARE[:, :2]),
    "wide qr": (lambda a: la.qr(a)[1], lambda a: nla.qr(a)[1], SQUARE[:2]),
    "pinv": (la.pinv, nla.pinv, SQUARE[:2]),
    "matrix_exp": (la.matrix_exp, scipy.linalg.expm, SQUARE),
    "3-norm": (lambda a: la.vector_norm(a, ord=3), lambda a: nla.vector_norm(a, ord=3), SQUARE),
    "einsum": (
        lambda a: la.einsum("ii,...j,jk->k...", a, a, a),
        lambda a: np.einsum("ii,...j,jk->k...", a, a, a),
        SQUARE,
    ),
    "quantile": (lambda a: statistics.quantile(a, 0.3), lambda a: np.quantile(a, 0.3, -1), SQUARE),
    "logcumsumexp": (lambda a: statistics.cumulative_logsumexp(a, axis=0), np.logaddexp.accumulate, SQUARE),
    "lgamma": (special.lgamma, scipy.special.gammaln, UNIT),
    "gammainc": (lambda a: special.gammainc(a, a), lambda a: scipy.special.gammainc(a, a), UNIT),
    **{
        name: (getattr(special, name), getattr(scipy.special, name), UNIT)
        for name in ("digamma", "erfc", "erfcx", "erfinv", "ndtri", "log_ndtr", "i0", "i0e", "i1", "i1e")
    },
}


@pytest.mark.parametrize("name", ROWS)
def test_value_and_gradient(name):
    function, reference, point = ROWS[name]
    x = pg.tensor(point, requires_grad=True)
    result = function(x)
    np.testing.assert_allclose(result.detach().numpy(), reference(point), rtol=1e-9, atol=1e-12)
    rng = np.random.default_rng(1)
    weights, step = np.asarray(rng.normal(size=result.shape)), rng.normal(size=point.shape) * 1e-6
    result.backward(pg.tensor(weights))
    change = ((reference(point + step) - reference(point - step)) * weights).sum() / 2
    assert (x.grad.numpy() * step).sum() == pytest.approx(change, rel=1e-5, abs=1e-13)


def test_fourier_transforms_keep_single_precision():
    spectrum = pg.fft.rfft(pg.tensor(SQUARE, dtype=pg.float32))
    assert spectrum.dtype == pg.complex64
    np.testing.assert_allclose(pg.fft.irfft(spectrum, n=3).numpy(), SQUARE, atol=1e-5)


def test_gamma_draws_move_with_their_shape():
    shape = pg.tensor(np.full(4000, 2.5), requires_grad=True)
    draws = sampling.gamma(shape, generator=Generator(0))
    draws.backward(pg.ones_like(draws))
    assert draws.detach().numpy().mean() == pytest.approx(2.5, abs=0.1)
    assert shape.grad.numpy().mean() == pytest.approx(1, abs=0.03)  # the mean is the shape itself


@pytest.mark.parametrize(
    ("action", "error"),
    [
        (lambda: la.inv(pg.zeros((2, 2))), la.LinAlgError),
        (lambda: la.cholesky(pg.zeros((2, 2))), la.LinAlgError),
        (lambda: la.det(pg.zeros((2, 3))), pg.ShapeError),
        (lambda: la.einsum("ij,jk", pg.zeros((2, 3)), pg.zeros((2, 3))), pg.ShapeError),
        (lambda: la.einsum("ij->k", pg.zeros((2, 3))), pg.ShapeError),
    ],
)
def test_errors(action, error):
    with pytest.raises(error):
        action()


@pytest.mark.parametrize("largest", [True, False])
@pytest.mark.parametrize("kind", ["distinct", "ties", "nan", "integers", "booleans"])
def test_the_top_few_of_many_are_the_start_of_a_stable_sort(kind, largest):
    rng = np.random.default_rng(0)
    x = rng.standard_normal((7, 300, 5))
    values = {
        "distinct": x,
        "ties": x.round(1),
        "nan": np.where(rng.random(x.shape) < np.linspace(0, 1, 5), np.nan, x),
        "integers": (x * 40).astype("int16"),
        "booleans": x > 2,
    }
    x = pg.asarray(values[kind])
    order = ops.argsort(x, axis=1, descending=largest).numpy()
    for k in (0, 1, 6, 75, 300):
        np.testing.assert_array_equal(ops.top_k(x, k, axis=1, largest=largest)[1].numpy(), order[:, :k])


@pytest.mark.parametrize("triangle", [np.tril, np.triu])
def test_large_triangular_systems_are_solved(triangle):
    rng = np.random.default_rng(0)
    a, b = triangle(rng.normal(size=(2, 131, 131)) / 10 + 2 * np.eye(131)), rng.normal(size=(131, 3))
    np.testing.assert_allclose(la.solve(pg.tensor(a), pg.tensor(b)).numpy(), nla.solve(a, b), atol=1e-12)
    a[1, 100, 100] = 0
    with pytest.raises(np.linalg.LinAlgError):
        la.solve(pg.tensor(a), pg.tensor(b))


def test_many_pictures_are_transformed_each_by_itself():
    pictures = np.random.default_rng(0).normal(size=(3, 50, 32, 33))
    spectra = pg.fft.rfftn(pg.tensor(pictures), axes=(2, 3))
    np.testing.assert_allclose(spectra.numpy(), np.fft.rfft2(pictures), atol=1e-10)


@pytest.mark.parametrize("unique", [ops.unique_all, ops.unique_counts])
def test_a_nan_leaves_16_bit_floats_distinct_and_in_order(unique):
    found = unique(pg.tensor([2, 1, np.nan, -1, 2], dtype=pg.bfloat16))
    assert found.values.dtype == pg.bfloat16 and found.counts.tolist() == [1, 1, 2, 1]
    np.testing.assert_array_equal(found.values.astype(pg.float32).numpy(), [-1, 1, 2, np.nan])
