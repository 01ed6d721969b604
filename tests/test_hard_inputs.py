"""Inputs on which well-known frameworks have gone wrong. Each is checked eagerly and in a recorded step."""

from math import inf, nan

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import pangrad
from pangrad import ops, tensor


@pytest.fixture(params=["eager", "recorded"])
def run(request):
    return lambda function, *args: (pangrad.jit(function) if request.param == "recorded" else function)(*args)


def test_long_sums_do_not_stall(run):
    ones = pangrad.ones((20_000_000, 2))
    assert run(lambda x: x.mean(0), ones).tolist() == [1, 1]
    assert run(lambda x: x.sum(), ones).item() == 40_000_000


@pytest.mark.parametrize("dtype", [pangrad.float16, pangrad.bfloat16], ids=str)
def test_half_precision_is_added_up_in_a_wider_type(run, dtype):
    ones = pangrad.ones(70_000, dtype=dtype)
    assert run(lambda x: x.mean(), ones).item() == 1
    assert run(lambda x: x @ x, ones[:4096]).item() == 4096


@pytest.mark.parametrize(("shape", "axes"), [((1, 4), -1), ((4, 1), 0), ((2, 1, 2, 1), (0, 2, 3))])
def test_standardizing_values_far_from_zero(run, shape, axes):
    x = tensor([40000.0, 40001.0, 40002.0, 40003.0]).reshape(shape)
    result = run(lambda x: ops.standardize(x, axes)[0], x)
    assert_allclose(result.numpy().ravel(), [-1.3416, -0.4472, 0.4472, 1.3416], atol=1e-4)


def test_variance_of_values_far_from_zero(run):
    assert run(pangrad.var, tensor([40000.0, 40001.0, 40002.0, 40003.0])).item() == 1.25


@pytest.mark.parametrize("masked", [1, 16, 5000])
def test_softmax_of_masked_scores(run, masked):
    x = tensor([[-inf] * masked + [0.0, 0.0]])
    assert run(pangrad.softmax, x).tolist() == [[0] * masked + [0.5, 0.5]]
    assert_allclose(run(pangrad.log_softmax, x), [[-inf] * masked + [-np.log(2)] * 2], 1e-6)
    loss, grad = run(pangrad.value_and_grad(ops.cross_entropy), x, tensor([masked]))
    assert loss.item() == pytest.approx(np.log(2))
    assert grad.tolist() == [[0] * masked + [-0.5, 0.5]]


def test_large_scores_do_not_overflow(run):
    x = tensor([[1e4, 1e4, -1e4]])
    assert run(pangrad.softmax, x).tolist() == [[0.5, 0.5, 0]]
    assert run(pangrad.logsumexp, x).item() == pytest.approx(1e4 + np.log(2))
    assert run(pangrad.sigmoid, x).tolist() == [[1, 1, 0]]
    assert run(ops.binary_cross_entropy_with_logits, x, tensor([1.0, 0.0, 0.0])).tolist() == [[0, 1e4, 0]]


@pytest.mark.parametrize("batch", [1, 32])
def test_max_pool_keeps_nan_and_minus_infinity(run, batch):
    windows = np.where(np.eye(5, 4, dtype=bool), nan, 1).astype(np.float32)
    windows[4] = -inf
    x = tensor(np.tile(windows.reshape(1, 5, 2, 2), (batch, 1, 1, 1)))
    assert_array_equal(run(ops.max_pool, x, 2).reshape(batch, 5), [[nan, nan, nan, nan, -inf]] * batch)


def test_max_pool_gives_a_tie_to_the_first_while_max_shares_it(run):
    x = pangrad.ones((1, 1, 2, 2))
    assert run(pangrad.grad(lambda x: ops.max_pool(x, 2).sum()), x).flatten().tolist() == [1, 0, 0, 0]
    assert run(pangrad.grad(pangrad.max), x).flatten().tolist() == [0.25] * 4


@pytest.mark.parametrize(("target", "want"), [(0.0, 0.5), (1.0, -0.5)])
def test_binary_cross_entropy_has_a_slope_at_zero(run, target, want):
    assert run(pangrad.grad(ops.binary_cross_entropy_with_logits), tensor(0.0), tensor(target)).item() == want


@pytest.mark.parametrize("reduction", ["mean", "sum", "none"])
def test_cross_entropy_has_no_gradient_if_every_target_is_ignored(run, reduction):
    def loss(x):
        return ops.cross_entropy(x, tensor([-100, -100]), ignore=-100, reduction=reduction).sum()

    assert run(pangrad.grad(loss), tensor([[1.0, 2.0], [3.0, 4.0]])).tolist() == [[0, 0], [0, 0]]


def test_negative_strides(run):
    array = np.arange(12, dtype=np.float32).reshape(3, 4)[::-1, ::-1]
    result = run(lambda x: (x * 2 + 1) @ x.T, pangrad.from_numpy(array))
    assert_array_equal(result, (array * 2 + 1) @ array.T)


def test_empty_batch(run):
    x = pangrad.zeros((0, 10))
    assert run(pangrad.sum, x).item() == 0
    assert np.isnan(run(pangrad.mean, x).item())
    grad = run(pangrad.grad(lambda weight: ops.linear(x, weight).sum()), pangrad.ones((2, 10)))
    assert_array_equal(grad, np.zeros((2, 10)))


@pytest.mark.parametrize("value", [-1, 3, 2**32 + 1])
@pytest.mark.parametrize(
    "loss", [ops.cross_entropy, lambda weight, ids: ops.embedding(weight, ids).sum()], ids=["label", "id"]
)
def test_index_out_of_range_changes_no_weight(run, loss, value):
    weight = tensor(np.eye(3, dtype=np.float32), requires_grad=True)

    def step(indices):
        loss(weight, indices).backward()
        ops.update(lambda weight, grad: (weight - grad - 1,), [(weight, weight.grad)])

    with pytest.raises(IndexError, match=f" {value} is out of range: it must be from 0 to 2"):
        run(step, tensor([0, value, 1]))
    assert_array_equal(weight.detach(), np.eye(3))
    assert weight.grad is None
    run(step, tensor([0, 2, 1]))
    assert weight.detach()[0, 0].item() != 1


@pytest.mark.parametrize(
    ("op", "left", "right"),
    [
        (ops.add, (2, 3), (4,)),
        (ops.matmul, (2, 3), (4, 5)),
        (ops.linear, (2, 3), (5, 4)),
        (ops.conv, (1, 8, 8, 3), (4, 3, 3, 3)),
        (ops.write, (2, 3), (3, 2)),
        (lambda *x: ops.concat(x), (2, 3), (2, 4)),
    ],
)
def test_mismatched_shapes_are_named_in_one_line(run, op, left, right):
    with pytest.raises(pangrad.ShapeError) as caught:
        run(op, pangrad.ones(left), pangrad.ones(right))
    message = str(caught.value)
    assert str(left) in message and str(right) in message and "\n" not in message


def test_integer_division_by_zero_raises(run):
    with pytest.raises(ZeroDivisionError):
        run(lambda x: (x // (x - 1)).tolist(), tensor([1, 2]))
