"""Weights in 8 bits act as floats with the rounded values, wherever they go."""

import copy
import pickle

import numpy as np
import pytest

import pangrad as pg
from pangrad import nn, ops
from pangrad.ops import quantizing


def rounded_pair(shape, dtype=pg.float32):
    """A quantized matrix, and a plain one of the same values."""
    values = np.random.default_rng(0).standard_normal(shape) * np.geomspace(0.01, 1, shape[0])[:, None]
    values[0] = 0
    x = pg.tensor(values, dtype=dtype)
    quantizing.quantize(x)
    plain = pg.tensor(x.tolist(), dtype=dtype)
    assert np.abs(np.array(plain.tolist()) - values).max() < 0.03 and quantizing.is_quantized(x)
    return x, plain


@pytest.mark.parametrize("run", [lambda function: function, pg.jit], ids=["eager", "recorded"])
@pytest.mark.parametrize("dtype", [pg.float32, pg.bfloat16], ids=str)
@pytest.mark.parametrize("leading", [(1,), (2, 3), (40,)], ids=str)
@pytest.mark.parametrize("shape", [(75, 96), (700, 4160)], ids=str)
def test_products_and_look_ups_read_the_bytes(shape, leading, dtype, run):
    (weight, plain), generator = rounded_pair(shape, dtype), pg.random.Generator(0)
    rows, columns = (pg.random.normal((*leading, size), dtype=dtype, generator=generator) for size in shape[::-1])
    ids = pg.random.integers(0, shape[0], leading, generator=generator)

    def uses(w):
        return ops.linear(rows, w, columns.reshape(-1)[: shape[0]]), columns @ w, ops.embedding(w, ids), w * 2

    for got, want in zip(run(uses)(weight), uses(plain), strict=True):
        got, want = (x.numpy().astype(float) for x in (got, want))
        np.testing.assert_allclose(got, want, atol=(1e-5 if dtype == pg.float32 else 2e-2) * np.abs(want).max())
    assert quantizing.is_quantized(weight) and ops.storage_of(weight).block[0].size < 1.3 * weight.size


@pytest.mark.parametrize(
    "use",
    [
        lambda x: x.T,
        lambda x: x.numpy(),
        lambda x: pickle.loads(pickle.dumps(x)),
        copy.deepcopy,
        lambda x: ops.inplace(ops.add, x, 1),
        lambda x: (ops.setitem(x, 3, 2.0), x)[1],
        lambda x: (ops.update(lambda x: (x * 3,), [(x,)]), x)[1],
        lambda x: pg.sort(x),
        lambda x: pg.concat([x, x], axis=1),
        lambda x: pg.softmax(x),
    ],
)
def test_any_other_use_sees_floats(use):
    weight, plain = rounded_pair((10, 64))
    np.testing.assert_array_equal(np.asarray(use(weight)), np.asarray(use(plain)))


def test_a_model_answers_nearly_as_before_and_passes_gradients_to_its_input():
    pg.manual_seed(0)
    model = nn.Sequential(nn.Linear(128, 128), nn.GELU(), nn.Linear(128, 5))
    x = pg.random.normal((3, 128)).requires_grad_()
    before = model(x), *pg.autograd.gradients(model(x).sum(), x)
    assert pg.quantize(model) is model
    assert [quantizing.is_quantized(weights) for weights in model.parameters()] == [True, False, False, False]
    for got, want in zip((model(x), *pg.autograd.gradients(model(x).sum(), x)), before, strict=True):
        np.testing.assert_allclose(got.detach().numpy(), want.detach().numpy(), atol=5e-3)


def test_what_cannot_be_quantized_is_refused():
    with pytest.raises(pg.UnsupportedError, match="no weights to quantize"):
        pg.quantize(nn.Conv2d(64, 64, 3))
    with pytest.raises(ValueError, match="infinite or NaN"):
        quantizing.quantize(pg.full((2, 32), pg.inf))
