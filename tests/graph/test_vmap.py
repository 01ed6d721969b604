"""`vmap` gives what a loop over the samples gives: values, each sample's gradients, and gradients from outside."""

import itertools

import numpy as np
import pytest

import pangrad as pg
from pangrad import nn, ops
from pangrad.graph.batching import rules
from pangrad.nn import functional as F

SAMPLES = 3


def written(x, y):
    out = pg.zeros((2, 4), dtype=x.dtype)
    out[0] = x * 2
    out[1, 1:] += y[1:]
    out[pg.tensor([1]), pg.tensor([0])] = pg.sum(x * y)
    return out * x


class Doubling(pg.autograd.Function):
    @staticmethod
    def forward(context, x, y):
        context.save_for_backward(x, y)
        return x * y

    @staticmethod
    def backward(context, grad):
        x, y = context.saved_tensors
        return 2 * grad * y, 2 * grad * x


def places(y, count):
    return pg.astype(pg.abs(y) * 100, pg.int64) % count


CASES = {
    "elementwise": (lambda x, y: pg.tanh(x) * y + pg.where(x > 0, y, 1.0), (4,), (2, 1)),
    "numbers": (lambda x, y: x * pg.exp(y), (), ()),
    "views": (lambda x, y: pg.reshape(x.T[::-1, 1:], -1) * pg.diagonal(y)[0], (3, 4), (2, 2)),
    "product": (lambda x, y: x @ y, (2, 3), (3, 4)),
    "vectors": (lambda x, y: x @ y, (3,), (3,)),
    "stacked product": (lambda x, y: x @ y.T, (5, 2, 3), (4, 3)),
    "product with a stack": (lambda x, y: x @ y, (2, 3), (5, 3, 4)),
    "linear": (lambda x, y: F.linear(pg.tanh(F.linear(x, y, y[0])), y), (3,), (3, 3)),
    "reductions": (lambda x, y: pg.max(x * y, axis=0) + pg.mean(x) * pg.prod(y) + pg.argmax(x), (2, 3), (3,)),
    "scans": (lambda x, y: pg.cumulative_sum(x * y, axis=1) + pg.sort(x, axis=0), (2, 3), (3,)),
    "softmax": (lambda x, y: pg.log_softmax(x * y, axis=0), (2, 3), (3,)),
    "joining": (lambda x, y: pg.pad(pg.concat([x, pg.stack([y, y])], axis=1), [(1, 0), (0, 2)]), (2, 3), (2,)),
    "gather": (lambda x, y: x[:, places(y, 4)] * pg.sum(y), (2, 4, 2), (5,)),
    "take along": (lambda x, y: pg.take_along_axis(x, places(y, 4), axis=1) * y, (2, 4), (2, 3)),
    "embedding": (lambda x, y: F.embedding(places(x, 4), y) * x[0], (5,), (4, 2)),
    "cross-entropy": (lambda x, y: F.cross_entropy(x, places(y, 4), ignore_index=1) * y[0], (6, 4), (6,)),
    "convolution": (lambda x, y: F.conv2d(x, y, y[:, 0, 0, 0], padding=1, groups=2), (2, 4, 5, 5), (6, 2, 3, 3)),
    "transposed": (lambda x, y: F.conv_transpose1d(x, y, stride=2), (2, 3, 4), (3, 2, 3)),
    "pooling": (lambda x, y: F.max_pool2d(x * y, 2) + F.avg_pool2d(x, 2), (2, 2, 4, 4), (4,)),
    "layer norm": (lambda x, y: F.layer_norm(x, (4,), y, y * 2), (3, 4), (4,)),
    "group norm": (lambda x, y: F.group_norm(x, 2, y, y), (2, 4, 3), (4,)),
    "attention": (lambda x, y: F.scaled_dot_product_attention(x, y, y, is_causal=True), (1, 2, 3, 4), (1, 2, 3, 4)),
    "resize": (lambda x, y: F.interpolate(x * y, size=(5, 3), mode="bilinear"), (1, 2, 3, 4), (4,)),
    "solve": (lambda x, y: pg.linalg.solve(x + 4 * pg.eye(3), y), (3, 3), (3, 2)),
    "determinant": (lambda x, y: pg.linalg.det(x @ y), (3, 3), (3, 3)),
    "one index": (
        lambda x, y: x[places(y[0], 3), :, places(y[1], 2)] * x[1, places(y[1], 4), 0] * y[0],
        (3, 4, 2),
        (2,),
    ),
    "writes": (written, (4,), (4,)),
    "own gradient": (lambda x, y: pg.sin(Doubling.apply(x, y)), (4,), (4,)),
    "nested": (lambda x, y: pg.vmap(lambda row: pg.tanh(row @ y))(x), (2, 3), (3, 4)),
}


def drawn(shape, seed):
    return pg.tensor(np.random.default_rng(seed).normal(size=shape), dtype=pg.float64, requires_grad=True)


def looped(function, axes):
    def mapped(*args):
        rows = [function(*(x if axis is None else x[i] for x, axis in zip(args, axes, strict=True))) for i in range(3)]
        return pg.stack(rows)

    return mapped


def derivatives(mapper, function, axes, args):
    """Values, gradients from outside, each sample's gradients, and gradients of those."""
    loss = lambda *given: pg.sum(pg.sin(function(*given)))  # noqa: E731
    by_sample = mapper(lambda *given: pg.concat([pg.reshape(x, -1) for x in pg.grad(loss, (0, 1))(*given)]), axes)
    values = mapper(function, axes)(*args)
    outer = ops.gradients(pg.sum(pg.sin(values)), args, retain_graph=True)
    again = ops.gradients(pg.sum(pg.sin(values)), args, create_graph=True)
    second = ops.gradients(sum(pg.sum(x * x) for x in again), args)
    with pg.no_grad():
        inner = by_sample(*args)
    return [values, *outer, *second, inner, *ops.gradients(pg.sum(by_sample(*args) ** 2), args)]


@pytest.mark.parametrize("name", CASES)
def test_equals_a_loop_and_batches_for_real(name, monkeypatch):
    function, *shapes = CASES[name]
    monkeypatch.setattr("pangrad.graph.batching.mapping._sample_by_sample", None)
    monkeypatch.setattr(rules, "_each_in_turn", None)
    for axes in [(0, 0), (0, None), (None, 0)]:
        sizes = [shape if axis is None else (SAMPLES, *shape) for shape, axis in zip(shapes, axes, strict=True)]
        args = [drawn(shape, seed) for seed, shape in enumerate(sizes)]
        found, wanted = (derivatives(mapper, function, axes, args) for mapper in (pg.vmap, looped))
        for x, y in zip(found, wanted, strict=True):
            np.testing.assert_allclose(x.detach().numpy(), y.detach().numpy(), rtol=1e-9, atol=1e-9)


def test_an_op_with_no_rule_and_a_function_that_reads_values():
    x = drawn((4, 6), 0)
    np.testing.assert_allclose(pg.vmap(pg.fft.rfft)(x.detach()).numpy(), np.fft.rfft(x.detach().numpy()))
    chosen = pg.vmap(lambda row: row if row[0] > 0 else -row)(x)
    assert (chosen[:, 0] > 0).numpy().all()
    signed = pg.jit(pg.vmap(lambda row: row if row[0] > 0 else -row))
    assert signed(pg.asarray([[1.0], [-2.0]])).tolist() == [[1.0], [2.0]]


def test_the_place_of_an_extreme_among_all_elements():
    x = drawn((3, 2, 4), 0).detach()
    for values in (x, pg.astype(x > 0, pg.uint16)):
        assert pg.vmap(pg.argmin)(values).tolist() == values.numpy().reshape(3, -1).argmin(1).tolist()
    assert pg.vmap(pg.argmax)(x[:, 0, 0]).tolist() == [0, 0, 0]


def test_axes_trees_and_chunks():
    x, calls = drawn((2, 5), 0), []

    def function(given, scale):
        calls.append(given["x"].shape)
        return {"scaled": given["x"] * scale, "same": pg.ones(1)}

    found = pg.vmap(function, ({"x": 1}, None), {"scaled": 1, "same": None}, chunk_size=2)({"x": x}, 2)
    assert calls == [(2,)] * 3 and found["same"].tolist() == [1] and found["scaled"].tolist() == (x * 2).tolist()
    assert pg.vmap(lambda row: row[:2] * 2)(pg.ones((0, 3))).shape == (0, 2)
    with pytest.raises(pg.ShapeError, match=r"\[2, 5\]"):
        pg.vmap(pg.add, (0, 1))(x, x)
    with pytest.raises(ValueError, match="can't be None"):
        pg.vmap(pg.exp, 0, None)(x)


def test_writes_reach_the_argument_and_a_captured_tensor():
    x, total = pg.ones((3, 2)), pg.zeros(2)
    pg.vmap(lambda row: row.__iadd__(1))(x)
    pg.vmap(lambda row: total.__iadd__(row) * 1)(x)
    assert x.tolist() == [[2, 2]] * 3 and total.tolist() == [6, 6]


def test_randomness():
    def noisy(x):
        return x + pg.random.normal(2)

    with pytest.raises(RuntimeError, match="randomness="):
        pg.vmap(noisy)(pg.zeros((3, 2)))
    for chunk in (None, 2):
        same = pg.vmap(noisy, randomness="same", chunk_size=chunk)(pg.zeros((3, 2))).numpy()
        different = pg.vmap(noisy, randomness="different", chunk_size=chunk)(pg.zeros((3, 2))).numpy()
        assert len(np.unique(same)) == 2 and len(np.unique(different)) == 6


@pytest.mark.parametrize("wrap", [lambda function: function, pg.jit])
def test_each_samples_gradient_of_a_model(wrap):
    pg.manual_seed(0)
    model = nn.Sequential(nn.Conv2d(1, 16, 3), nn.ReLU(), nn.MaxPool2d(2), nn.Flatten(), nn.Linear(144, 3))
    images, labels = pg.random.normal((16, 1, 8, 8)), pg.arange(16) % 3

    def loss(weights, image, label):
        return F.cross_entropy(nn.functional_call(model, weights, image[None]), label[None])

    weights = {name: x.detach() for name, x in model.named_parameters()}
    found = wrap(pg.vmap(pg.grad(loss), (None, 0, 0)))(weights, images, labels)
    for place, name in itertools.product((0, 15), weights):
        model.zero_grad()
        F.cross_entropy(model(images[place : place + 1]), labels[place : place + 1]).backward()
        wanted = dict(model.named_parameters())[name].grad
        np.testing.assert_allclose(found[name][place].numpy(), wanted.numpy(), atol=1e-5)


def test_gradcheck_names_the_wrong_derivative():
    x, y = drawn((3,), 0), drawn((3,), 1)
    before = x.tolist()
    assert pg.gradcheck(lambda a, b: (a * b, pg.sum(pg.exp(a))), (x, y))
    with pytest.raises(pg.GradcheckError, match=r"input 0: the derivative of output element \d by its element \[\d\]"):
        pg.gradcheck(Doubling.apply, (x, y))
    assert not pg.gradcheck(Doubling.apply, (x, y), raise_exception=False) and x.tolist() == before


def test_an_attempt_that_gives_way_to_the_loop_leaves_no_write_behind():
    calls = pg.zeros(())

    def counted(x):
        calls.copy_(calls + 1)
        return x * calls if x > 0 else -x

    assert pg.vmap(counted)(pg.ones(SAMPLES)).tolist() == [1, 2, 3]
