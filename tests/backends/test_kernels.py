"""Generated kernels, eager and fused, against the references, on seeded odd shapes and strides."""

import contextlib
from unittest import mock

import ml_dtypes
import numpy as np
import pytest
from backends.families import (
    CASES,
    FAMILIES,
    convolution,
    gru,
    large_product,
    linear,
    lstm,
    network,
    pooling,
    product,
    shared_image,
    small_batch,
    winograd,
)

import pangrad as pg
from pangrad import ops
from pangrad.backends.cpu import regions
from pangrad.core import dispatch, dtypes
from pangrad.ops.twister import Twister


def results(function, arrays, run=lambda step: step):
    """The value, and the gradient of each floating-point operand along a fixed direction."""
    tensors = [ops.from_numpy(array) for array in arrays]
    wanted = [ops.set_requires_grad(x) for x in tensors if dtypes.is_floating(x.dtype)]

    def step():
        y = function(*tensors)
        if not y.requires_grad:
            return [y]
        direction = pg.asarray(np.random.default_rng(0).standard_normal(y.shape).astype(y.dtype))
        return [y, *ops.gradients(y, wanted, direction)]

    return [ops.to_numpy(x, copy=True) for x in run(step)()]


def by_reference(function, arrays):
    dispatch.forget_plans()
    with mock.patch.object(dispatch.backend_for("cpu"), "prepare"):
        expected = results(function, arrays)
    dispatch.forget_plans()
    return expected


@mock.patch("pangrad.backends.cpu.lowering.convolution.winograd._LEAST_FLOPS", 0)
def check(family, seed):
    function, *arrays = family(np.random.default_rng(seed))
    expected = by_reference(function, arrays)
    for actual in (results(function, arrays), results(function, arrays, pg.jit)):
        for got, want in zip(actual, expected, strict=True):
            assert got.dtype == want.dtype
            np.testing.assert_allclose(got, want, rtol=1e-4, atol=2e-5 * max(np.abs(want).max(), 1))


@pytest.mark.parametrize(("family", "seed"), CASES)
def test_kernels_agree_with_references(family, seed, each_target):
    check(family, seed)


DIVIDED = (
    product,
    large_product,
    linear,
    small_batch,
    convolution,
    shared_image,
    winograd,
    pooling,
    network,
    lstm,
    gru,
)


@pytest.mark.parametrize(("family", "seed"), [case for case in CASES if case.values[0] in DIVIDED])
@mock.patch("pangrad.backends.cpu.lowering.convolution.winograd._LEAST_FLOPS", 0)
def test_chunks_for_many_threads_give_the_same_bits(family, seed):
    function, *arrays = family(np.random.default_rng(seed))
    found = []
    for threads in (1, 64):
        dispatch.forget_plans()
        with mock.patch.object(regions, "get_num_threads", return_value=threads):
            found.append(results(function, arrays, [lambda step: step, pg.jit][seed % 2]))
    dispatch.forget_plans()
    for few, many in zip(*found, strict=True):
        np.testing.assert_array_equal(few, many)


@pytest.mark.parametrize("dtype", [pg.bfloat16, pg.float16], ids=str)
@pytest.mark.parametrize("family", FAMILIES, ids=lambda family: family.__name__)
def test_16_bit_kernels_agree_with_references(family, dtype):
    """On the best target, which may have instructions for them."""
    for seed in range(3):
        function, *arrays = family(np.random.default_rng(seed))
        arrays = [x.astype(dtype) if x.dtype.kind == "f" else x for x in arrays]
        expected, step = by_reference(function, arrays), float(ml_dtypes.finfo(dtype).eps)
        for got, want in zip(results(function, arrays, [lambda step: step, pg.jit][seed % 2]), expected, strict=True):
            assert got.dtype == want.dtype
            got, want = got.astype(np.float64), want.astype(np.float64)
            np.testing.assert_allclose(got, want, rtol=2 * step, atol=4 * step * max(np.abs(want).max(), 1))


@pytest.mark.parametrize("dtype", [pg.bfloat16, pg.float16], ids=str)
def test_rounding_to_16_bits_is_numpys(dtype, each_target):
    every = np.arange(1 << 16, dtype=np.uint16).view(dtype)
    np.testing.assert_array_equal(ops.astype(pg.asarray(every), pg.float32).numpy(), every.astype(np.float32))
    bits = every.astype(np.float32).view(np.uint32)[:, None] + np.uint32([0, 1, 0xFFF, 0x1000, 0x8000, 0x8001])
    with np.errstate(all="ignore"):
        want = bits.view(np.float32).astype(dtype).astype(np.float32)
    np.testing.assert_array_equal(ops.astype(pg.asarray(bits.view(np.float32)), dtype).numpy().astype(np.float32), want)


SPECIAL = [0, -0.0, np.inf, -np.inf, np.nan, 1e-42, 1e-30, -1e-30, 88.7, 89, -87.5, -103, -105, 709, -745, 1e30, -1]


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("name", ["exp", "expm1", "log", "log1p", "tanh", "erf"])
def test_transcendental_functions_are_within_four_ulps(name, dtype, each_target):
    from scipy import special

    rng = np.random.default_rng(0)
    x = np.r_[SPECIAL, rng.standard_normal(5000) * 10.0 ** rng.uniform(-6, 2, 5000), rng.uniform(0, 2, 2000)].astype(
        dtype
    )
    with np.errstate(all="ignore"):
        want = (special.erf if name == "erf" else getattr(np, name))(x.astype(np.float64)).astype(dtype)
    info = np.finfo(dtype)
    got = getattr(ops, name)(pg.asarray(x)).numpy()
    np.testing.assert_allclose(got, want, rtol=4 * info.eps, atol=2 * info.smallest_subnormal)


ANGLES = ["sin", "cos", "tan", "asin", "acos", "atan", "atan2", "hypot", "sinh", "cosh", "log2", "log10"]


@pytest.mark.parametrize("name", ANGLES)
def test_trigonometry_is_within_four_ulps(name, each_target):
    rng = np.random.default_rng(0)
    x = np.r_[SPECIAL, 1, np.pi * np.arange(99) / 2, rng.standard_normal(9000) * 10.0 ** rng.uniform(-4, 8, 9000)]
    operands = (x, np.roll(x, 1)) if name in ("atan2", "hypot") else (x,)
    if len(operands) == 2:
        operands = [
            np.r_[part, grid.ravel()] for part, grid in zip(operands, np.meshgrid(SPECIAL, SPECIAL), strict=True)
        ]
    operands = [part.astype(np.float32) for part in operands]
    with np.errstate(all="ignore"):
        want = getattr(np, name)(*(part.astype(np.float64) for part in operands)).astype(np.float32)
    got = getattr(ops, name)(*map(pg.asarray, operands)).numpy()
    np.testing.assert_allclose(got, want, rtol=4 * np.finfo(np.float32).eps, atol=3e-45)
    assert (np.signbit(got) == np.signbit(want))[want == 0].all()


@pytest.mark.parametrize("count", [8192, 300_007])
@pytest.mark.parametrize("draw", ["uniform", "normal"])
def test_large_twister_draws_follow_numpys_stream(draw, count):
    ours, theirs = Twister(5), Twister(5)
    with mock.patch("pangrad.ops.twister.WORTH_A_KERNEL", 1 << 30):
        want = getattr(theirs, draw)((count,), pg.float32)
    np.testing.assert_allclose(
        getattr(ours, draw)((count,), pg.float32), want, rtol=1e-6, atol=1e-6 * (draw == "normal")
    )
    assert ours.get_state() == theirs.get_state()


@pytest.mark.parametrize("descending", [False, True])
@pytest.mark.parametrize("dtype", ["float32", "int64", "uint8"])
def test_long_rows_sort_stably(dtype, descending):
    x = np.random.default_rng(0).choice(SPECIAL if dtype == "float32" else range(-9, 9), (300, 700)).astype(dtype)
    want = 699 - x[:, ::-1].argsort(kind="stable")[:, ::-1] if descending else x.argsort(kind="stable")
    np.testing.assert_array_equal(ops.argsort(pg.asarray(x), descending=descending).numpy(), want)
    for got, part in zip(ops.unique_all(pg.asarray(x[:9])), np.unique_all(x[:9]), strict=True):
        np.testing.assert_array_equal(got.numpy(), part)
    np.testing.assert_array_equal([places.numpy() for places in ops.nonzero(pg.asarray(x))], x.nonzero())


def test_powers_follow_numpy_on_special_values(each_target):
    values = np.array([*SPECIAL, 1, 2, 3, -2, -3, 0.5, -0.7, 1.0001, 12345], np.float32)
    x, y = values[:, None], values[None, :]
    with np.errstate(all="ignore"):
        want = np.power(x.astype(np.float64), y.astype(np.float64)).astype(np.float32)
    np.testing.assert_allclose(ops.pow(pg.asarray(x), pg.asarray(y)).numpy(), want, rtol=2e-7)


@pytest.mark.parametrize("kernels", [True, False], ids=["kernel", "reference"])
def test_large_twister_masks_follow_numpys_stream(kernels, each_target):
    ours, theirs = Twister(5), Twister(5)
    dispatch.forget_plans()
    with contextlib.nullcontext() if kernels else mock.patch.object(dispatch.backend_for("cpu"), "prepare"):
        for shape, skipped in [((9984,), 0), ((7, 3001), 3), ((624, 20), 621)]:
            want = theirs.uniform(shape, pg.float64) < 0.3
            np.testing.assert_array_equal(pg.jit(ours.mask)(shape, 0.3).numpy(), want)
            np.testing.assert_array_equal(ours.words(skipped), theirs.words(skipped))
    assert ours.get_state() == theirs.get_state()


@pytest.mark.parametrize("bad", [100, -101])
@pytest.mark.parametrize("run", [lambda step: step, pg.jit], ids=["eager", "recorded"])
def test_large_indexing_checks_each_index_against_its_own_axis(run, bad):
    x, rows, columns = pg.zeros((200, 100)), np.zeros(10_000, int), np.zeros(10_000, int)
    columns[-1] = bad
    indices = [pg.asarray(rows), pg.asarray(columns)]
    for step in (lambda: ops.gather(x, indices), lambda: ops.scatter(x, indices, 1.0, mode="add")):
        with pytest.raises(IndexError, match=f"Index {bad} is out of range: it must be from -100 to 99"):
            run(step)()


@pytest.mark.parametrize("name", ["fmod", "remainder", "floor_divide"])
def test_division_with_a_rest_is_numpys(name, each_target):
    rng = np.random.default_rng(0)
    special = [0.0, -0.0, 1, -1, 0.1, 0.3, 3, 1e-45, 1e-30, 3e38, -3e38, np.inf, -np.inf, np.nan]
    values = np.concatenate([special, rng.standard_normal(200) * 10.0 ** rng.integers(-6, 7, 200)]).astype(np.float32)
    with np.errstate(all="ignore"):
        want = getattr(np, name)(values[:, None], values)
    got = getattr(ops, name)(pg.asarray(values[:, None]), pg.asarray(values)).numpy()
    np.testing.assert_array_equal(got, want)
    np.testing.assert_array_equal(np.signbit(got)[want == 0], np.signbit(want)[want == 0])


def test_a_sum_of_squares_takes_any_layout():
    arrays = [np.random.default_rng(0).standard_normal(shape).astype(np.float32).T for shape in [(), (5,), (300, 70)]]
    total = ops.reductions.sum_of_squares([pg.asarray(x) for x in arrays]).item()
    assert total == pytest.approx(sum(np.square(x, dtype=np.float64).sum() for x in arrays), rel=1e-6)


@pytest.mark.parametrize("name", ["sin", "cos", "tan"])
def test_trigonometry_in_float64_is_within_4_ulps(name, each_target):
    rng = np.random.default_rng(0)
    spread = rng.standard_normal(20_000) * 10.0 ** rng.integers(-8, 9, 20_000)
    x = np.concatenate([spread, np.arange(0, 600_000, 37) * (np.pi / 2), [0.0, -0.0, 1e300]])
    np.testing.assert_array_max_ulp(getattr(ops, name)(pg.asarray(x)).numpy(), getattr(np, name)(x), 4)
