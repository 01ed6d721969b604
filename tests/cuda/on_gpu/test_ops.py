"""What the op table leaves out: a GPU gives the CPU's results and errors, whatever the default device is."""

import copy
import pickle

import numpy as np
import pytest
from ops.checks import as_list, few_downloads

import pangrad as pg
from pangrad import linalg, ops
from pangrad.core.device import CPU, on_device
from pangrad.ops import complexes, ctc, decompositions, fft, patches, resampling, sampling, special, statistics, warping
from pangrad.ops.random import Generator

RNG = np.random.default_rng(0)
X, IMAGES, UNIT = RNG.normal(size=(3, 6)), RNG.normal(size=(2, 2, 5, 4)), RNG.uniform(0.1, 0.9, 4)
WHOLE, PLACES = RNG.integers(0, 3, (7, 2)), np.array([2, 0, 2, -1, 5, 2])
GAPPY, COMPLEX, SQUARE = np.where(X > 1, np.nan, X), X + 1j * X[::-1], X[:, :3] + 3 * np.eye(3)
SCORES, LABELS = RNG.normal(size=(6, 4, 3)), np.array([[1, 1, 2], [2, 0, 0], [1, 1, 1], [0, 0, 0]])
TIMES, LENGTHS = [6, 3, 4, 2], [3, 1, 3, 0]


def scattered(mode):
    return lambda x, places: ops.scatter(x, [places], ops.flip(x), axis=1, mode=mode)


def assigned(x):
    x = ops.copy(x)
    x[:, [1, 1, 4]] = X[:, :3]
    x[pg.asarray(X > 1, device="cpu")] = 7
    return x


class FirstOfTwo(ops.Function):
    forward = staticmethod(lambda context, x: (x * 2, x * 3))
    backward = staticmethod(lambda context, first, second: first * 2 + second * 3)


def slope(function):
    return pg.grad(lambda *x: ops.sum(ops.square(ops.clip(function(*x), max=99))))


CASES = {
    **{f"scatter-{mode}": (scattered(mode), GAPPY, PLACES) for mode in ("set", "add", "multiply", "max", "min")},
    "scatter-bytes": (scattered("add"), (X * 9).astype(np.int8), PLACES.astype(np.int8)),
    "scatter-complex": (scattered("add"), COMPLEX, PLACES),
    "scatter-two-axes": (lambda x, i: ops.scatter(x, [i[:, :1], i], i + 5 * i[::-1]), X, WHOLE),
    "assign-from-host": (assigned, X),
    "matmul-with-array": (lambda x: [x @ X.T, X @ x.T], X),
    "complex": (lambda x: [ops.exp(x) * 2j, abs(x), ops.sum(x), x @ x.T, ops.pad(x, [(1, 0), (0, 2)])], COMPLEX),
    "pairs": (lambda x: complexes.from_pairs(complexes.as_pairs(x) * 2), COMPLEX),
    "large-fmod": (lambda x: ops.fmod(x, 7), np.array([2**62 + 1, -(2**62) - 1])),
    "integer-windows": (lambda x: [ops.max_pool(x, 2), ops.conv(x, x)], (IMAGES * 9).astype(np.int32)),
    "join-empty-bfloat16": (lambda x: ops.concat([x[:0], x]), X.astype(pg.bfloat16)),
    "repeat": (lambda x, counts: ops.repeat(x, counts, axis=0), X, np.array([2, 0, 1])),
    "unique": (lambda x: [*ops.unique_all(x), *ops.unique_all(x, axis=0), *ops.unique_all(x, axis=1)], WHOLE),
    "unique-bfloat16": (ops.unique_values, WHOLE.astype(pg.bfloat16)),
    "searchsorted": (lambda x: [ops.searchsorted(x, 1.5), ops.searchsorted(x[None], x[None])], PLACES[1:3]),
    "median": (lambda x: [*statistics.lower_median(x), *statistics.lower_median(x, skip_nan=True)], GAPPY),
    "mode": (lambda x: statistics.mode(x, axis=0), WHOLE),
    "quantile": (lambda x, q: [statistics.quantile(x, q, skip_nan=True), statistics.quantile(x, 0.5)], GAPPY, UNIT),
    "cumulative_extreme": (lambda x: statistics.cumulative_extreme(x, axis=1), GAPPY),
    "counts": (lambda x: [statistics.bincount(x, x, minlength=5), *statistics.runs(x)], WHOLE[:, 0]),
    "histogram": (lambda x: [*statistics.histogram(x, 3, weights=x), *statistics.histogram(x, [-1, 0, 2])], X),
    "fft": (lambda x: [fft.irfft(fft.rfft(x)), fft.fftn(x, s=(4, 4)), fft.hfft(x)], X.astype(np.float32)),
    "stft": (lambda x, window: fft.short_time_fft(x, window, 2, onesided=True), X, UNIT),
    "special": (lambda x: [special.erfinv(x), special.polygamma(1, x), slope(special.lgamma)(x)], UNIT),
    "inverses": (lambda a: [linalg.inv(ops.stack([a, a.T])), linalg.pinv(a), linalg.matrix_power(a, -2)], SQUARE),
    "lu": (lambda a, b: [*decompositions.lu_factor(a), *decompositions.lu_factor(b.T)], X, COMPLEX),
    "lu-singular": (decompositions.lu_factor, np.array([[0.0, 1, 2], [0, 2, 4], [0, 1, 5]])),
    "lu-gradient": (slope(lambda a: decompositions.lu_factor(a)[0]), X),
    "reflectors": (decompositions.reflectors, X.T),
    "vmap": (pg.vmap(lambda x, place: [ops.softmax(x) @ x, x[place], ops.sort(x)], in_axes=(1, 0)), X, PLACES[:6] % 3),
    "vmap-of-gradients": (pg.vmap(slope(lambda w, x: ops.conv(x[None], w)), in_axes=(None, 0)), IMAGES, IMAGES),
    "singular-det": (slope(lambda a: linalg.det(a) + 1), np.ones((2, 2))),
    "ctc": (lambda x, labels: ctc.ctc_loss(x, labels, TIMES, LENGTHS), SCORES, LABELS),
    "ctc-joined": (slope(lambda x, y: ctc.ctc_loss(x, y, TIMES, LENGTHS)), SCORES, np.array([1, 1, 2, 2, 1, 1, 1])),
    "adaptive_max_pool": (lambda x: resampling.adaptive_max_pool(x, (3, 3), return_indices=True), IMAGES),
    "fractional_pool": (lambda x: resampling.fractional_max_pool(x, (2, 2), (3, 2), np.full((2, 2, 2), 0.5)), IMAGES),
    "fold": (lambda x: patches.fold(patches.unfold(x, 2), (5, 4), 2), IMAGES),
    "grid_sample": (
        lambda x, maps: warping.grid_sample(
            x,
            warping.affine_grid(maps, (2, 2), align_corners=True),
            method="nearest",
            padding="zeros",
            align_corners=True,
        ),
        *(IMAGES, X[:2].reshape(2, 2, 3)),
    ),
    "unused-output": (slope(lambda x: FirstOfTwo.apply(x)[0]), X),
    "bernoulli": (lambda p: pg.random.bernoulli(p, generator=Generator(0)), UNIT),
    "categorical": (
        lambda p: [pg.random.categorical(p, n, replace=n > 2, generator=Generator(0)) for n in (1, 2, 9)],
        abs(X),
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_agrees_with_the_cpu(name, gpu):
    function, *arrays = CASES[name]
    with on_device(gpu):
        wanted = as_list(function(*(pg.tensor(x, device="cpu") for x in arrays)))
    with few_downloads(16):
        found = as_list(function(*(pg.tensor(x, device=gpu) for x in arrays)))
    for result, want in zip(found, wanted, strict=True):
        assert (result.device, want.device, result.dtype, result.shape) == (gpu, CPU, want.dtype, want.shape)
        tolerance = 1e-5 if want.dtype in (pg.float32, pg.complex64) else 1e-9
        if pg.isdtype(want.dtype, ("integral", "bool")):
            assert result.tolist() == want.tolist()
        else:
            np.testing.assert_allclose(result.tolist(), want.tolist(), tolerance, tolerance)


@pytest.mark.parametrize(
    ("action", "error"),
    [
        (lambda x: x[:, [3]], IndexError),
        (lambda x: ops.scatter(x, [pg.tensor([-4])], 1), IndexError),
        (lambda x: ops.one_hot(x.astype(pg.int64) - 1, 2), IndexError),
        (lambda x: 1 // x.astype(pg.int64), ZeroDivisionError),
        (linalg.inv, linalg.LinAlgError),
        (lambda x: linalg.cholesky(x[None]), linalg.LinAlgError),
        (lambda x: linalg.eig(x / 0), linalg.LinAlgError),
        (pg.random.categorical, ValueError),
        (lambda x: sampling.poisson(x - 1), ValueError),
        (lambda x: ctc.ctc_loss(x[None], pg.ones((3, 1), dtype=pg.int64), [1] * 3, [2] * 3), pg.ShapeError),
        (lambda x: ops.isin(x, pg.zeros(2)), pg.DeviceError),
        (lambda x: x.numpy(), pg.DeviceError),
    ],
)
def test_errors(action, error, gpu):
    with pytest.raises(error):
        action(pg.zeros((3, 3), device=gpu))


@pytest.mark.parametrize(
    ("draw", "mean", "variance"),
    [
        (sampling.poisson, 2.5, 2.5),
        (sampling.gamma, 2.5, 2.5),
        (lambda x, generator: sampling.binomial(x * 4, x / 10, generator=generator), 2.5, 1.875),
    ],
)
def test_draws_have_their_distributions_moments(draw, mean, variance, gpu):
    draws = draw(pg.full(4000, 2.5, device=gpu), generator=Generator(0))
    assert draws.device is gpu
    assert (np.mean(draws.tolist()), np.var(draws.tolist())) == pytest.approx((mean, variance), rel=0.08)


@pytest.mark.parametrize(
    "make",
    [
        lambda **where: pg.random.uniform(3, generator=Generator(0), **where),
        lambda **where: pg.random.normal(3, generator=Generator(0), **where),
        lambda **where: pg.random.integers(0, 9, 3, generator=Generator(0), **where),
        lambda **where: pg.random.permutation(3, generator=Generator(0), **where),
        lambda **where: pg.fft.fftfreq(3, **where),
        lambda **where: pg.fft.rfftfreq(3, **where),
    ],
)
def test_new_tensors_go_to_the_given_or_default_device(make, gpu):
    with on_device(gpu):
        by_default, on_cpu = make(), make(device="cpu")
    assert (by_default.device, make(device=gpu).device, on_cpu.device) == (gpu, gpu, CPU)
    assert by_default.tolist() == on_cpu.tolist()


def test_check_numerics_names_the_op(gpu):
    x = pg.tensor(abs(X), device=gpu, requires_grad=True)
    with pg.check_numerics():
        ops.sum(ops.log(x)).backward()
    with pytest.raises(pg.NonFiniteError, match="log made an infinity"), pg.check_numerics():
        ops.log(x * 0)


def test_a_quantized_layer_moves_to_the_gpu(gpu):
    model, x = pg.quantize(pg.nn.Sequential(pg.nn.Linear(256, 256))), pg.ones((2, 256))
    want = model(x).tolist()
    np.testing.assert_allclose(model.to(gpu)(x.to_device(gpu)).tolist(), want, atol=1e-4)


def test_printing_copying_and_pickling(gpu):
    x = pg.tensor([1.0, 2.0]).to_device(gpu, non_blocking=True).requires_grad_()
    assert repr(x) == f"tensor([1., 2.], device='{gpu}', requires_grad=True)"
    assert repr(copy.deepcopy(x)) == repr(x)
    assert repr(pickle.loads(pickle.dumps(x))) == "tensor([1., 2.], requires_grad=True)"


def test_the_array_api_lists_the_gpu(gpu):
    info = pg.__array_namespace_info__()
    with on_device(gpu):
        assert (info.default_device(), info.devices()[:2]) == (gpu, [CPU, gpu])


def test_the_profile_names_cupy(gpu):
    with pg.profile() as profile:
        ops.argsort(pg.tensor(X, device=gpu))
    assert [(op.name, op.calls, op.on_numpy) for op in profile.ops if op.on_cupy] == [("ArgSort", 1, False)]
    assert "fell back to CuPy" in str(profile)
