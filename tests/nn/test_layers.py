"""Every layer, on a tensor class with no public surface, with its gradients held against finite differences."""

import numpy as np
import pytest

import pangrad as pg
from pangrad import nn, ops
from pangrad.core.tensor import BaseTensor
from pangrad.nn import functional as F
from pangrad.nn.parameter import BaseParameter
from pangrad.ops import losses, norms, resampling


class Bare(BaseTensor):
    """What another dialect's tensor may be to the engine: nothing about it can be relied on."""

    def __getattr__(self, name):
        raise AssertionError(f"Shared code used the tensor's public attribute {name!r}.")

    def __eq__(self, other):
        raise AssertionError("Shared code compared a tensor with ==.")

    __hash__ = BaseTensor.__hash__


Bare._result = Bare


class BareParameter(BaseParameter, Bare):
    pass


def bare(array):
    return ops.from_numpy(np.array(array), Bare)


IMAGE, ROWS = (2, 4, 3, 4), (3, 4)
LABELS, SIGNS = np.array([3, 0, 1]), np.array([1.0, -1.0, 1.0])
WIDE = {"dtype": pg.float64}
# A name, a maker of the layer or function, and its inputs: a shape to draw and differentiate, or fixed values.
CASES = [
    ("linear", lambda: nn.Linear(4, 2, **WIDE), ROWS),
    ("bilinear", lambda: nn.Bilinear(4, 4, 2, **WIDE), ROWS, ROWS),
    ("embedding", lambda: nn.Embedding(4, 2, **WIDE), LABELS),
    ("bag", lambda: nn.EmbeddingBag(4, 2, **WIDE), LABELS, np.array([0, 2])),
    ("conv", lambda: nn.Conv2d(4, 2, 2, 2, "same", padding_mode="reflect", **WIDE), IMAGE),
    ("transposed", lambda: nn.ConvTranspose1d(3, 2, 2, 2, **WIDE), ROWS),
    ("adaptive avg", lambda: nn.AdaptiveAvgPool2d((2, 3)), IMAGE),
    ("adaptive max", lambda: nn.AdaptiveMaxPool2d((2, 3)), IMAGE),
    ("lp pool", lambda: nn.LPPool1d(2, 2), ROWS),
    ("batch norm", lambda: nn.BatchNorm2d(4, momentum=None, **WIDE), IMAGE),
    ("frozen batch norm", lambda: nn.BatchNorm1d(4, **WIDE).eval(), ROWS),
    ("instance norm", lambda: nn.InstanceNorm2d(4, affine=True, track_running_stats=True, **WIDE), IMAGE),
    ("group norm", lambda: nn.GroupNorm(2, 4, **WIDE), IMAGE),
    ("layer and rms norm", lambda: nn.Sequential(nn.LayerNorm(4, **WIDE), nn.RMSNorm(4, **WIDE)), ROWS),
    ("response norm", lambda: nn.LocalResponseNorm(2, 0.5), IMAGE),
    ("dropouts", lambda: nn.Sequential(nn.Dropout(0.2), nn.Dropout1d(0.2), nn.AlphaDropout(0.2)), ROWS),
    ("smooth", lambda: nn.Sequential(nn.GELU(), nn.Mish(), nn.SELU(), nn.SiLU(True), nn.GLU(), nn.Softmin()), ROWS),
    ("kinked", lambda: nn.Sequential(nn.PReLU(4, **WIDE), nn.Hardswish(), nn.ReLU6(True), nn.Softshrink(0.1)), ROWS),
    ("cubic", lambda: nn.Upsample((2, 7), mode="bicubic"), IMAGE),
    ("repeat", lambda: nn.Sequential(nn.PixelShuffle(2), nn.Upsample(scale_factor=2)), IMAGE),
    ("fold", lambda: nn.Sequential(nn.Unfold(2, padding=1), nn.Fold((3, 4), 2, padding=1)), IMAGE),
    ("warp", lambda: lambda x, theta: F.grid_sample(x, F.affine_grid(theta, IMAGE)), IMAGE, (2, 2, 3)),
    ("classes", lambda: nn.CrossEntropyLoss(bare(np.arange(4.0)), ignore_index=0, label_smoothing=0.1), ROWS, LABELS),
    ("soft classes", nn.CrossEntropyLoss, ROWS, ROWS),
    ("binary", lambda: lambda x, y: F.binary_cross_entropy(F.sigmoid(x), F.sigmoid(y)), ROWS, ROWS),
    ("huber", nn.SmoothL1Loss, ROWS, ROWS),
    ("margin", nn.MultiMarginLoss, ROWS, LABELS),
    ("margins", nn.MultiLabelMarginLoss, ROWS, np.array([[1, 2, -1, 0], [0, -1, 3, 0], [3, 2, 1, -1]])),
    ("cosine", nn.CosineEmbeddingLoss, ROWS, ROWS, SIGNS),
    ("triplet", lambda: nn.TripletMarginLoss(5.0, p=3, swap=True), ROWS, ROWS, ROWS),
    ("ctc", nn.CTCLoss, (4, 2, 3), np.array([1, 1, 2]), np.array([4, 3]), np.array([2, 1])),
]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case[0])
def test_gradient_along_a_random_direction(case, monkeypatch):
    monkeypatch.setattr(nn.Module, "_parameter_class", BareParameter)
    pg.manual_seed(0)
    rng, layer = np.random.default_rng(0), case[1]()
    inputs = [ops.set_requires_grad(bare(rng.normal(size=x))) if type(x) is tuple else bare(x) for x in case[2:]]
    leaves = [*filter(ops.requires_grad, inputs), *(layer.parameters() if isinstance(layer, nn.Module) else ())]
    starts = [ops.to_numpy(x, copy=True) for x in leaves]
    directions = [rng.normal(size=start.shape) for start in starts]

    def score(step):
        for leaf, start, direction in zip(leaves, starts, directions, strict=True):
            ops.to_numpy(leaf)[...] = start + step * direction
        pg.manual_seed(1)
        output = layer(*inputs)
        assert type(output) is Bare
        return ops.sum(output * bare(np.random.default_rng(1).normal(size=ops.shape(output))))

    expected = (ops.item(score(1e-6)) - ops.item(score(-1e-6))) / 2e-6
    ops.backward(score(0))
    slope = sum((ops.to_numpy(x._grad) * direction).sum() for x, direction in zip(leaves, directions, strict=True))
    assert expected != 0
    assert slope == pytest.approx(expected, rel=1e-5)


SEQUENCE = (3, 2, 4)
RECORDED = [
    *CASES,
    ("pools", lambda: nn.Sequential(nn.MaxPool2d(2, 1), nn.AvgPool2d(2, padding=1), nn.Flatten()), IMAGE),
    ("lstm", lambda: nn.LSTM(4, 3, 2, dropout=0.2, bidirectional=True), SEQUENCE),
    ("gru", lambda: nn.GRU(4, 3, batch_first=True), SEQUENCE),
    ("cell", lambda: nn.RNNCell(4, 3), ROWS),
    ("attention", lambda: nn.MultiheadAttention(4, 2), SEQUENCE, SEQUENCE, SEQUENCE),
    ("transformer", lambda: nn.Transformer(4, 2, 1, 1, 4), SEQUENCE, SEQUENCE),
]


def two_steps(case, wrap):
    """In float32: each step's output, then the gradients that have accumulated and the layer's state."""
    pg.manual_seed(0)
    rng, layer = np.random.default_rng(0), case[1]()
    module = layer.to(dtype=pg.float32) if isinstance(layer, nn.Module) else nn.Identity()
    inputs = [
        pg.tensor(rng.normal(size=x), dtype=pg.float32, requires_grad=True) if type(x) is tuple else pg.tensor(x)
        for x in case[2:]
    ]

    @wrap
    def step():
        output = layer(*inputs)
        output = output[0] if isinstance(output, tuple) else output
        ops.backward(ops.sum(output * pg.tensor(rng.normal(size=ops.shape(output)), dtype=pg.float32)))
        return output

    outputs = [step(), step()]
    grads = [x.grad for x in (*inputs, *module.parameters()) if ops.requires_grad(x)]
    return [ops.to_numpy(x) for x in (*outputs, *grads, *module.state_dict().values())]


@pytest.mark.parametrize("case", RECORDED, ids=lambda case: case[0])
def test_recorded_equals_eager(case):
    for recorded, eager in zip(two_steps(case, pg.jit), two_steps(case, lambda step: step), strict=True):
        np.testing.assert_allclose(recorded, eager, rtol=1e-4, atol=1e-5)


def row(*values):
    return pg.tensor([[values]], dtype=pg.float32)


inf, nan = np.inf, np.nan
VALUES = {
    "half pixel": (lambda: resampling.resize(row(0, 4), (4,)), [0, 1, 3, 4]),
    "corners": (lambda: resampling.resize(row(0, 3), (4,), coordinates="corners"), [0, 1, 2, 3]),
    "asymmetric": (lambda: resampling.resize(row(0, 4), (4,), coordinates="asymmetric"), [0, 2, 4, 4]),
    "nan stays local": (lambda: resampling.resize(row(nan, 1, 1), (5,), coordinates="corners"), [nan, nan, 1, 1, 1]),
    "bytes round": (lambda: resampling.resize(row(0, 255).astype(pg.uint8), (4,)), [0, 64, 191, 255]),
    "same with a stride": (lambda: F.conv1d(row(1, 2, 3, 4), row(1, 1, 1), stride=2, padding="same"), [6, 7]),
    "padding on one side": (lambda: F.avg_pool1d(row(2, 4), 2, 1, ((1, 0),), count_include_pad=False), [2, 3]),
    "channels last": (lambda: F.with_channels_last(F.max_pool1d, pg.tensor([[[1, 8], [3, 2]]]), 2), [3, 8]),
    "large offset": (lambda: nn.BatchNorm1d(1)(row(40000, 40001, 40002, 40003)), [-1.3416, -0.4472, 0.4472, 1.3416]),
    "weighted mean": (lambda: losses.reduce(row(1, 2, 6), "weighted_mean", row(3, 0, 1)), [9 / 4]),
    "nonzero mean": (lambda: losses.reduce(row(1, 2, 6), "nonzero_mean", row(3, 0, 1)), [9 / 2]),
    "elu far out": (lambda: pg.grad(lambda x: F.elu(x).sum())(row(1e4, -1e4)), [1, 0]),
    "saturated bce": (lambda: pg.grad(lambda p: F.binary_cross_entropy(p, row(0, 1)))(row(0, 1)), [0, 0]),
    "padding row": (lambda: pg.grad(lambda w: F.embedding(pg.tensor([0, 1]), w, 0).sum())(pg.ones((2, 1))), [0, 1]),
    "all ignored": (
        lambda: pg.grad(lambda x: F.cross_entropy(x, pg.tensor([-100]), label_smoothing=0.1))(pg.ones((1, 2))),
        [0, 0],
    ),
}


@pytest.mark.parametrize("name", VALUES)
def test_values(name):
    compute, expected = VALUES[name]
    np.testing.assert_allclose(compute().numpy().ravel(), expected, atol=1e-4)


@pytest.mark.parametrize(("unbiased", "variance"), [(True, 1.25), (False, 1.0)])
def test_running_statistics(unbiased, variance):
    mean, spread, steps = pg.zeros(1), pg.ones(1), pg.tensor(2**40)
    batch = pg.tensor([[[1.0], [3.0]]])
    norms.batch_norm(
        batch, mean, spread, training=True, rate=0.25, axis=-1, unbiased_running_variance=unbiased, steps=steps
    )
    assert (mean.item(), spread.item(), steps.item()) == (0.5, variance, 2**40 + 1)


@pytest.mark.parametrize("distribution", ["uniform", "normal", "truncated_normal"])
def test_variance_scaling_with_the_channels_last(distribution):
    pg.manual_seed(0)
    weight = nn.init.variance_scaling_(pg.empty((3, 3, 20, 80)), 2.0, "fan_in", distribution, in_axis=-2, out_axis=-1)
    assert weight.numpy().var() == pytest.approx(2 / 180, rel=0.05)


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        (lambda: nn.Conv2d(1, 1, 1)(pg.ones((3, 3))), r"Conv2d expects \(batch, channels, height, width\)"),
        (lambda: nn.LayerNorm(3)(pg.ones((3, 2))), r"expects shape \(..., 3\) but got \(3, 2\)"),
        (lambda: nn.BatchNorm1d(2)(pg.ones((1, 2))), "more than 1 value per channel"),
        (lambda: F.cross_entropy(pg.ones((3, 2)), pg.ones((3, 1), dtype=pg.int64)), r"labels of shape \(3,\)"),
        (lambda: F.interpolate(pg.ones((1, 1, 4, 4)), (2, 2, 2)), "2 spatial axes"),
        (lambda: F.fold(pg.ones((1, 4, 3)), 3, 2), r"channels \* 4, 4"),
    ],
)
def test_errors_name_the_shapes(bad, message):
    with pytest.raises(ValueError, match=message):
        bad()
