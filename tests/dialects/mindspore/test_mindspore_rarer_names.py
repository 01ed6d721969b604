"""Rarer names that the original can't run on a CPU, or as a row of a table. Each is held to NumPy or to its meaning."""

import csv

import numpy as np
import pytest

from pangrad.dialects import mindspore as ms
from pangrad.dialects.mindspore import boost, dataset, mint, nn, ops
from pangrad.dialects.mindspore.dataset import vision
from pangrad.dialects.mindspore.mint.nn import functional as F

A = np.random.RandomState(0).standard_normal((3, 4)).astype("float32")
x, places = ms.Tensor(A), ms.Tensor([[1], [0], [3]])
CASES = {
    "soft_margin_loss": (lambda: ops.soft_margin_loss(x, -ops.ones_like(x)), np.logaddexp(0, A).mean()),
    "triplet": (lambda: ops.triplet_margin_loss(x, 0 * x, x), np.linalg.norm(A, axis=1).mean() + 1),
    "qr": (lambda: ops.matmul(*ops.qr(x)), A),
    "fmin": (lambda: ops.fmin(x, x * np.nan), A),
    "bucketize": (lambda: ops.bucketize(x, [-1.0, 0.5]), np.digitize(A, [-1, 0.5], right=True)),
    "ihfft": (lambda: ops.stack([ops.ihfft(x), ms.numpy.fft.ihfft(x)]), [np.fft.ihfft(A)] * 2),
    "ihfftn": (lambda: ops.stack([ops.ihfft2(x), ops.ihfftn(x)]), [np.fft.rfft2(A).conj() / 12] * 2),
    "hfft": (lambda: ops.stack([ops.hfft(x * 1j), ms.numpy.fft.hfft(x * 1j)]), [np.fft.hfft(A * 1j)] * 2),
    "hfftn": (lambda: ops.stack([ops.hfft2(ops.ihfft2(x)), ops.hfftn(ops.ihfftn(x))]), [A, A]),
    "Unfold": (
        lambda: nn.Unfold([1, 2, 1, 1], [1] * 4, [1] * 4)(ops.stack([x, -x])[None])[0],
        [A[:2], -A[:2], A[1:], -A[1:]],
    ),
    "clone": (lambda: mint.clone(x), A),
    "diag": (lambda: mint.diag(mint.diag(x, 1)), np.diag(np.diag(A, 1))),
    "median": (lambda: mint.median(x), np.sort(A, None)[5]),
    "std_mean": (lambda: ops.stack(mint.std_mean(x, 1)), [A.std(1, ddof=1), A.mean(1)]),
    "var_mean": (lambda: ops.stack(mint.var_mean(x, 1)), [A.var(1, ddof=1), A.mean(1)]),
    "norm": (lambda: mint.norm(x, 1), abs(A).sum()),
    "argsort": (lambda: mint.argsort(x), A.argsort()),
    "cummin": (lambda: mint.cummin(x, 1)[0], np.minimum.accumulate(A, 1)),
    "take": (lambda: mint.take(x, places), A.take([[1], [0], [3]])),
    "scatter_add": (lambda: mint.scatter_add(x, 1, places, x), A + np.eye(4)[[1, 0, 3]] * A[:, :1]),
    "normal": (lambda: mint.normal(x, 0.0), A),
    "bernoulli": (lambda: mint.bernoulli((x > 0).float()), A > 0),
    "multinomial": (lambda: mint.multinomial(abs(x), 4).sum(1), [6, 6, 6]),
    "randperm": (lambda: mint.randperm(5, generator=ms.Generator()).sort()[0], np.arange(5)),
    "randint": (lambda: mint.randint(1, (2,)) + mint.randint_like(places, 3, 4), np.full((3, 2), 3)),
    "hardtanh": (lambda: F.hardtanh(x), A.clip(-1, 1)),
    "threshold": (lambda: F.threshold(x, 0.2, 3.0), np.where(A > 0.2, A, 3)),
    "kl_div": (lambda: F.kl_div(x, x + 1, "sum", True), np.exp(A + 1).sum()),
    "dropout2d": (lambda: F.dropout2d(x[None, None], 1.0), 0 * A[None, None]),
    "conv_transpose2d": (
        lambda: F.conv_transpose2d(x[None], ops.ones((1, 1, 2, 2)), None, 2)[0],
        np.kron(A, np.ones((2, 2))),
    ),
    "avg_pool1d": (lambda: F.avg_pool1d(x[None], 2)[0], A.reshape(3, 2, 2).mean(2)),
    "avg_pool3d": (lambda: F.avg_pool3d(x[None, None, None], (1, 3, 4)).sum(), A.mean()),
    "jvp": (lambda: ms.jvp(ops.sin, x, x)[1], np.cos(A) * A),
    "jacrev": (lambda: ms.jacrev(ops.sin)(x[0]), np.diag(np.cos(A[0]))),
    "vmap": (lambda: ms.vmap(ops.sum, 1)(x), A.sum(0)),
    "accumulation": (lambda: boost.gradient_accumulation_op(4, boost.gradient_clear_op(x + 1), x), A / 4),
    "csr product": (lambda: (x * (x > 0)).to_csr().mm(x.T), A.clip(0) @ A.T),
}


@pytest.mark.parametrize("name", CASES)
def test_against_numpy(name):
    function, wanted = CASES[name]
    np.testing.assert_allclose(function().asnumpy(), wanted, rtol=1e-5, atol=1e-5)


def test_a_sink_goes_on_into_the_next_epoch():
    seen = []
    step = ms.data_sink(lambda n: seen.append(int(n)) or n, dataset.NumpySlicesDataset([0, 1, 2], shuffle=False), 2)
    assert [int(step()), int(step())] == [1, 0]
    assert seen == [0, 1, 2, 0]


def test_an_optimizer_takes_sparse_rows():
    table = ms.Parameter(ops.zeros((3, 2)))
    nn.SGD([table], 1.0)([ms.RowTensor(ms.Tensor([2, 2]), ops.ones((2, 2)), (3, 2))])
    assert table.tolist() == [[0, 0], [0, 0], [-2, -2]]


def test_the_profiler_counts_the_scheduled_steps(tmp_path):
    steps, ready = ms.profiler.schedule(wait=1, active=2, repeat=1), ms.profiler.tensorboard_trace_handler(tmp_path)
    with ms.profiler.profile(schedule=steps, on_trace_ready=ready) as session:
        for _ in range(5):
            ops.tanh(x)
            session.step()
    rows = list(csv.reader((tmp_path / "profiler" / "cpu_op_type_info_0.csv").read_text().splitlines()))
    assert rows[1][:2] == ["tanh", "2"]


def test_pictures_are_written(tmp_path):
    picture = np.full((4, 5, 3), 80, np.uint8)
    vision.write_png(tmp_path / "a", picture)
    vision.write_jpeg(tmp_path / "b", picture)
    vision.write_file(tmp_path / "c", vision.read_file(tmp_path / "a"))
    assert all((vision.read_image(tmp_path / name) == picture).all() for name in "abc")


def test_advice_and_marks_change_nothing():
    class Scaled(ops.Primitive):
        @nn.opt_init_args_register
        @ops.prim_attr_register
        def __init__(self, factor=2):
            """Its argument becomes an attribute."""

    runtime = ms.runtime
    runtime.launch_blocking(), runtime.dispatch_threads_num(2), runtime.set_cpu_affinity(False), runtime.set_memory()
    with nn.utils.no_init_parameters():
        net = nn.Dense(4, 1, "ones")
    y = net(x) * Scaled().factor
    runtime.synchronize(), runtime.empty_cache()
    np.testing.assert_allclose(y.asnumpy(), 2 * A.sum(1, keepdims=True), rtol=1e-5)
