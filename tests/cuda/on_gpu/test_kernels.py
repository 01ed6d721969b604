"""The GPU's kernels, eager and recorded, against the CPU's references."""

import contextlib
from unittest import mock

import numpy as np
import pytest
from backends.families import (
    CASES,
    alignments,
    attention,
    convolution,
    indexing,
    mirrors,
    network,
    resampling,
    sampling,
    scan,
    take_along,
    top_few,
)

import pangrad as pg
from pangrad import ops
from pangrad.core import dispatch
from pangrad.core.device import CPU
from pangrad.core.spec import spec_of
from pangrad.core.tensor import new_tensor

LEFT_TO_CUPY = (alignments, indexing, mirrors, resampling, sampling, scan, take_along, top_few)


def with_same_strides(array, device):
    host = ops.from_numpy(array)
    memory = ops.to_device(ops.from_numpy(host._storage.block[0]), device)._storage
    return new_tensor(pg.Tensor, memory, spec_of(host.shape, host.dtype, host.strides, device), host._offset)


def results(function, arrays, device, run=lambda step: step):
    """The value, and the gradient of each floating-point operand along a fixed direction."""
    tensors = [with_same_strides(array, device) for array in arrays]
    wanted = [ops.set_requires_grad(x) for x in tensors if x.dtype.kind not in "biu"]

    def step():
        y = function(*tensors)
        if not y.requires_grad:
            return [y]
        direction = pg.asarray(np.random.default_rng(0).standard_normal(y.shape).astype(y.dtype), device=device)
        return [y, *ops.gradients(y, wanted, direction)]

    found = run(step)()
    assert {x.device for x in found} == {device}
    return [ops.to_numpy(x, copy=True) for x in found]


def check(family, seed, gpu, dtype=None, tolerance=2e-5):
    function, *arrays = family(np.random.default_rng(seed))
    arrays = [x.astype(dtype) if dtype and x.dtype.kind == "f" else x for x in arrays]
    dispatch.forget_plans()
    with mock.patch.object(dispatch.backend_for("cpu"), "prepare"):
        expected = results(function, arrays, CPU)
    dispatch.forget_plans()
    kernels_only = mock.patch("pangrad.backends.cuda.references.run", side_effect=AssertionError("an op has no kernel"))
    with contextlib.nullcontext() if family in LEFT_TO_CUPY else kernels_only:
        found = results(function, arrays, gpu), results(function, arrays, gpu, pg.jit)
    for actual in found:
        for got, want in zip(actual, expected, strict=True):
            assert got.dtype == want.dtype
            got, want = got.astype(np.float64), want.astype(np.float64)
            np.testing.assert_allclose(got, want, rtol=5 * tolerance, atol=tolerance * max(np.abs(want).max(), 1))


@pytest.mark.parametrize(("family", "seed"), CASES)
def test_kernels_agree_with_references(family, seed, gpu):
    check(family, seed, gpu)


@pytest.mark.parametrize("dtype", [pg.bfloat16, pg.float16], ids=str)
@pytest.mark.parametrize(("family", "seed"), [case for case in CASES if case.values[1] == 1])
def test_kernels_for_16_bit_floats(family, seed, dtype, gpu):
    if family is network:
        pytest.skip("rounding changes which values a pooling layer picks")
    check(family, seed, gpu, dtype, 2e-2 if dtype == pg.bfloat16 else 3e-3)


@pytest.mark.parametrize("seed", range(8))
def test_convolution_without_cudnn_a_few_samples_at_a_time(seed, gpu, monkeypatch):
    from pangrad.backends.cuda.context import context_of

    monkeypatch.setitem(vars(context_of(gpu)), "cudnn", None)
    monkeypatch.setattr("pangrad.backends.cuda.lowering.convolution._MOST_COLUMN_BYTES", 100_000)
    check(convolution, seed, gpu)


def evenly_padded(rng):
    rank, groups = int(rng.integers(1, 4)), int(rng.integers(1, 3))
    x, weight = (
        rng.standard_normal(shape, np.float32) for shape in ((3, 4, *[7] * rank), (6, 4 // groups, *[3] * rank))
    )
    stride = int(rng.integers(1, 3))
    return (lambda x, weight: ops.conv(x, weight, padding=1, stride=stride, groups=groups)), x, weight


@pytest.mark.parametrize("seed", range(6))
def test_convolution_on_cudnn(seed, gpu):
    from pangrad.backends.cuda.context import context_of
    from pangrad.backends.cuda.cudnn import Convolver

    if context_of(gpu).cudnn is None:
        pytest.skip("cuDNN is not installed")
    with mock.patch.object(Convolver, "__call__", autospec=True, side_effect=Convolver.__call__) as call:
        check(evenly_padded, seed, gpu)
    assert call.called


@pytest.mark.parametrize("seed", range(3))
def test_attention_a_few_heads_at_a_time(seed, gpu, monkeypatch):
    monkeypatch.setattr("pangrad.backends.cuda.lowering.attention._MOST_SCORES", 2)
    check(attention, seed, gpu)
