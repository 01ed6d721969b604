"""A large 3x3 convolution keeps to its windows, whatever its values, as a direct one does."""

from unittest import mock

import numpy as np
import pytest

import pangrad as pg
from pangrad import ops
from pangrad.backends.cpu.lowering.convolution import winograd
from pangrad.core import dispatch


def passes(arrays, padding, run, *, direct=False):
    """The result, and the gradients of the images and of the filters."""
    x, w, grad = (pg.asarray(array, dtype=pg.float32) for array in arrays)

    def function():
        y = ops.conv(x.requires_grad_(), w.requires_grad_(), None, padding=padding)
        return y.detach(), *pg.autograd.gradients(y, [x, w], grad)

    dispatch.forget_plans()
    with mock.patch.object(winograd, "_LEAST_FLOPS", np.inf if direct else 0):
        found = [result.numpy() for result in run(function)()]
    dispatch.forget_plans()
    return found


def ordinary(rng, padding, side=(12, 15)):
    shapes = (5, 32, *side), (16, 32, 3, 3), (5, 16, *(size + 2 * padding - 2 for size in side))
    return [rng.standard_normal(shape) for shape in shapes]


def spot(rng, array):
    return 2, slice(None), rng.integers(array.shape[2]), rng.integers(array.shape[3])


def masked_taps(rng, x, w, grad):
    w[3, :, 2] = 0
    return slice(None), slice(None), None


def counting_taps(rng, x, w, grad):
    w[...] = 1
    return slice(None), slice(None), None


def outlier(value):
    def spoil(rng, x, w, grad):
        x[spot(rng, x)] = grad[spot(rng, grad)] = value
        return 2, 2, slice(None)

    return spoil


def hole(rng, x, w, grad):
    for array in (x, grad):
        _, _, row, column = spot(rng, array)
        array[2, :, max(row - 2, 0) : row + 3, max(column - 2, 0) : column + 3] = 0
    return 2, 2, None


def one_output(rng, x, w, grad):
    grad[...] = 0
    grad[spot(rng, grad)] = 1
    return None, 2, slice(None)


SPOILERS = {
    "masked taps": masked_taps,
    "counting taps": counting_taps,
    "a hole": hole,
    "one output's gradient": one_output,
    **{f"a pixel of {value}": outlier(value) for value in (1e4, -1e9, 3e38, np.inf, np.nan)},
}


@pytest.mark.parametrize("run", [lambda function: function, pg.jit], ids=["eager", "recorded"])
@pytest.mark.parametrize("padding", [0, 1, 2])
@pytest.mark.parametrize("name", SPOILERS)
def test_what_would_leave_its_window_is_computed_directly(name, padding, run):
    rng = np.random.default_rng([padding, *name.encode()])
    arrays = ordinary(rng, padding, (14 - 2 * padding, 17 - 2 * padding))
    affected = SPOILERS[name](rng, *arrays)
    wanted = passes(arrays, padding, run, direct=True)
    for got, want, part in zip(passes(arrays, padding, run), wanted, affected, strict=True):
        if part is not None:
            np.testing.assert_array_equal(got[part], want[part])
        if part != slice(None):
            rest = np.delete(np.arange(len(want)), 2)
            np.testing.assert_allclose(got[rest], want[rest], atol=1e-5 * np.abs(want[rest]).max())


def test_ordinary_values_keep_the_fast_method_beside_an_image_that_does_not():
    arrays = ordinary(np.random.default_rng(0), 1)
    arrays[0] = np.maximum(arrays[0], 0)
    fast, direct = (passes(arrays, 1, pg.jit, direct=choice) for choice in (False, True))
    assert not any(map(np.array_equal, fast, direct))
    arrays[0][2, 0, 0, 0] = np.inf
    np.testing.assert_array_equal(passes(arrays, 1, pg.jit)[0][[0, 1, 3, 4]], fast[0][[0, 1, 3, 4]])
