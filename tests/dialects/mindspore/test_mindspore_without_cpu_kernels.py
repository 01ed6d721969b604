"""Functions that the original can't run on a CPU, so that no table holds them: each against NumPy."""

import numpy as np
import pytest

from pangrad.dialects import mindspore as ms
from pangrad.dialects.mindspore import communication, mint, nn, ops
from pangrad.dialects.mindspore.mint.nn import functional as F

A = np.random.RandomState(0).standard_normal((3, 4)).astype("float32") * 4
IMAGE = A.reshape(1, 1, 3, 4)
WINDOWS = np.lib.stride_tricks.sliding_window_view(IMAGE, (2, 2), (2, 3))
ROWS = np.array([2, 0])
x, image, rows = ms.Tensor(A), ms.Tensor(IMAGE), ms.Tensor(ROWS)
CASES = {
    "scalar_to_array": (lambda: ops.scalar_to_array(2.5), np.float32(2.5)),
    "roll": (lambda: ops.roll(x, 1, 1), np.roll(A, 1, 1)),
    "einsum": (lambda: ops.einsum("ij,kj->ik", x, x), A @ A.T),
    "reduce_prod": (lambda: ops.reduce_prod(x, 1), A.prod(1)),
    "embedding": (lambda: ops.embedding(rows, x), A[ROWS]),
    "layer_norm": (lambda: ops.layer_norm(x, (4,), eps=0), (A - A.mean(1)[:, None]) / A.std(1)[:, None]),
    "ReduceSum": (lambda: ops.ReduceSum(skip_mode=True)(x), A),
    "Tensor.var": (lambda: x.var(dim=0, keepdim=True), A.var(0, ddof=1, keepdims=True)),
    "full": (lambda: mint.full((2,), 1.5), np.full(2, 1.5, "float32")),
    "linspace": (lambda: mint.linspace(0, 1, 3, dtype=ms.float64), np.linspace(0, 1, 3)),
    "mv": (lambda: mint.mv(x, x[0]), A @ A[0]),
    "trace": (lambda: mint.trace(x), np.trace(A)),
    "count_nonzero": (lambda: mint.count_nonzero(x > 0, 1), np.count_nonzero(A > 0, 1)),
    "argmin": (lambda: mint.argmin(x, 1), A.argmin(1)),
    "var": (lambda: mint.var(x, 1), A.var(1, ddof=1)),
    "std": (lambda: mint.std(x, 1, correction=0), A.std(1)),
    "cumsum": (lambda: mint.cumsum(x > 0, 1), np.cumsum(A > 0, 1)),
    "topk": (lambda: mint.topk(x, 2)[1], np.argsort(-A)[:, :2]),
    "sort": (lambda: mint.sort(x, dim=0)[1], np.argsort(A, 0)),
    "stack": (lambda: mint.stack([x, -x], dim=1), np.stack([A, -A], 1)),
    "repeat_interleave": (lambda: mint.repeat_interleave(x, 2, dim=0), A.repeat(2, 0)),
    "index_select": (lambda: mint.index_select(x, 1, rows), A[:, ROWS]),
    "relu6": (lambda: F.relu6(x), A.clip(0, 6)),
    "mish": (lambda: F.mish(x), A * np.tanh(np.logaddexp(0, A))),
    "elu": (lambda: F.elu(x, 2.0), np.where(A > 0, A, 2 * np.expm1(A))),
    "leaky_relu": (lambda: F.leaky_relu(x), np.where(A > 0, A, A / 100)),
    "log_softmax": (lambda: F.log_softmax(x), A - np.log(np.exp(A).sum(1, keepdims=True))),
    "normalize": (lambda: F.normalize(x), A / np.linalg.norm(A, axis=1, keepdims=True)),
    "dropout": (lambda: F.dropout(x, 1.0) + F.dropout(x, training=False), A),
    "one_hot": (lambda: F.one_hot(rows), np.eye(3, dtype="int64")[ROWS]),
    "pad": (lambda: F.pad(x, (1, 2)), np.pad(A, [(0, 0), (1, 2)])),
    "conv2d": (lambda: F.conv2d(image, ops.ones((1, 1, 2, 2))), WINDOWS.sum((4, 5))),
    "max_pool2d": (lambda: F.max_pool2d(image, 2), WINDOWS.max((4, 5))[..., ::2, ::2]),
    "avg_pool2d": (lambda: F.avg_pool2d(image, 2), WINDOWS.mean((4, 5))[..., ::2, ::2]),
}


@pytest.mark.parametrize("name", CASES)
def test_values_and_types(name):
    compute, wanted = CASES[name]
    np.testing.assert_allclose(compute().asnumpy(), wanted, rtol=1e-4, atol=1e-5, strict=True)


def test_marks_for_the_compiler_change_nothing():
    class Twice(nn.Cell):
        @ms.lazy_inline
        def __init__(self):
            super().__init__()

        def construct(self, y):
            ops.control_depend(y, y)
            return y * 2

    assert Twice()(rows).tolist() == [4, 0]


def test_a_reversed_map_runs_backwards_and_keeps_the_order():
    seen = []
    assert ops.HyperMap(lambda n: seen.append(n) or -n, reverse=True)((1, (2, 3))) == (-1, (-2, -3))
    assert seen == [3, 2, 1]


def test_one_process_is_the_whole_world():
    ms.set_device("CPU")
    communication.init()
    communication.create_group("alone", [0])
    assert (communication.get_rank(), communication.get_local_rank(), communication.get_group_size("alone")) == (
        0,
        0,
        1,
    )
    communication.release()
    assert not communication.GlobalComm.INITED
