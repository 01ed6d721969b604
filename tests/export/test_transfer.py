"""Weights pass between dialects, and are checked on other inputs than the sample."""

import itertools

import numpy as np
import pytest
from export.twins import CNNS, IMAGES, images_for, keras_cnn, predict, randomized

import pangrad
from pangrad import nn, ops
from pangrad.dialects import paddle, tensorflow, torch
from pangrad.export import TransferError

SEQUENCES = np.random.default_rng(0).normal(size=(2, 5, 3)).astype(np.float32)


def normal(*shape):
    return np.random.default_rng(1).normal(size=shape).astype(np.float32)


def outputs(model, x):
    with ops.no_grad():
        return ops.to_numpy(nn.as_module(model).eval()(ops.asarray(x)))


@pytest.mark.parametrize(("first", "second"), list(itertools.product(CNNS, repeat=2)))
def test_cnn_between_every_pair_of_dialects(first, second):
    source, target = randomized(CNNS[first]()), CNNS[second]()
    pangrad.transfer(source, target, images_for(first, np.zeros_like(IMAGES[:1])))  # zeros tell nothing of layouts
    np.testing.assert_allclose(predict(second, target, IMAGES), predict(first, source, IMAGES), atol=1e-5)


class Recurrent(nn.Module):
    def __init__(self, kind):
        super().__init__()
        self.head, self.rnn = nn.Linear(4, 2), kind(3, 4, batch_first=True)

    def forward(self, x):
        return self.head(self.rnn(x)[0][:, -1])


@pytest.mark.parametrize("kind", ["LSTM", "GRU"])
def test_gates_and_biases_there_and_back(kind):
    keras = tensorflow.keras
    source, back = randomized(Recurrent(getattr(nn, kind))), Recurrent(getattr(nn, kind))
    middle = keras.Sequential([keras.Input((5, 3)), getattr(keras.layers, kind)(4), keras.layers.Dense(2)])
    pangrad.transfer(source, middle, SEQUENCES)
    pangrad.transfer(middle, back, SEQUENCES)
    for model in (middle, back):
        np.testing.assert_allclose(outputs(model, SEQUENCES[::-1] * 2), outputs(source, SEQUENCES[::-1] * 2), atol=1e-5)


def test_a_dense_layer_that_becomes_an_image():
    keras, layers = tensorflow.keras, tensorflow.keras.layers
    source = nn.Sequential(
        nn.Linear(3, 24), nn.BatchNorm1d(24), nn.Unflatten(1, (4, 2, 3)), nn.ConvTranspose2d(4, 2, 2)
    )
    normalization = layers.BatchNormalization(epsilon=1e-5)
    target = keras.Sequential(
        [keras.Input((3,)), layers.Dense(24), normalization, layers.Reshape((2, 3, 4)), layers.Conv2DTranspose(2, 2)]
    )
    pangrad.transfer(randomized(source), target, normal(1, 3))
    got = np.moveaxis(outputs(target, normal(2, 3)), -1, 1)
    np.testing.assert_allclose(got, outputs(source, normal(2, 3)), atol=1e-5)


class Residual(torch.nn.Module):
    def __init__(self, shortcut_first):
        super().__init__()
        self.a, self.b, self.shortcut = (torch.nn.Linear(3, 3) for _ in range(3))
        self.shortcut_first = shortcut_first

    def forward(self, x):
        if self.shortcut_first:
            return self.shortcut(x) + self.b(self.a(x).relu())
        y = self.b(self.a(x).relu())
        y += self.shortcut(x)
        return y


def test_branches_may_run_in_any_order():
    source, target = Residual(True), Residual(False)
    pangrad.transfer(source, target, torch.ones(1, 3))
    assert all(torch.equal(x, target.state_dict()[name]) for name, x in source.state_dict().items())


def test_one_product_for_attention_or_three():
    source, back = (kind.TransformerEncoderLayer(4, 2, 6, batch_first=True) for kind in (nn, torch.nn))
    middle = paddle.nn.TransformerEncoderLayer(4, 2, 6)
    pangrad.transfer(randomized(source), middle, normal(2, 3, 4))
    pangrad.transfer(middle, back, normal(2, 3, 4))
    for name, x in source.state_dict().items():
        np.testing.assert_array_equal(ops.to_numpy(x), back.state_dict()[name].numpy())


def without_last_bias():
    model = CNNS["torch"]()
    model[7] = torch.nn.Linear(5, 5, bias=False)
    return model


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: keras_cnn(epsilon=0.1), r"part at layer 2 .* normalization with 1.running_mean .* norm/moving_mean"),
        (lambda: keras_cnn(activation="relu"), r"part at layer 3 .* 5.weight .* first/kernel"),
        (without_last_bias, r"Layer 4 differs: the source's dense layer with 7.weight \(5, 5\), 7.bias"),
        (lambda: CNNS["native"]()[:-1], "Layer 4 differs: .* but nothing more in the target"),
        (lambda: nn.Conv2d(2, 4, 3), r"Layer 1 differs: .*\(3, 2, 3, 3\).*\(4, 2, 3, 3\)"),
        (lambda: nn.Linear(9, 2), r"can't take the sample, of shape \(4, 2, 6, 8\)"),
        (lambda: tensorflow.keras.layers.Dense(2), "call or build it first"),
    ],
)
def test_a_mismatch_is_named_and_changes_nothing(build, message):
    target = build()
    before = {name: ops.to_numpy(x, copy=True) for name, x in nn.as_module(target).state_dict().items()}
    with pytest.raises(TransferError, match=message):
        pangrad.transfer(randomized(CNNS["native"]()), target, IMAGES)
    for name, x in nn.as_module(target).state_dict().items():
        np.testing.assert_array_equal(ops.to_numpy(x), before[name])


def test_weights_that_the_sample_misses_are_named():
    target = nn.Linear(3, 2)
    target.spare = nn.Linear(2, 2)
    with pytest.warns(UserWarning, match="spare.weight, spare.bias"):
        pangrad.transfer(nn.Linear(3, 2), target, normal(1, 3))


def test_weights_that_the_sample_misses_are_not_lost_unnoticed():
    class TwoHeads(pangrad.nn.Module):
        def __init__(self):
            super().__init__()
            self.used, self.spare = pangrad.nn.Linear(2, 2), pangrad.nn.Linear(2, 2)

        def forward(self, x):
            return self.used(x)

    source, target, sample = TwoHeads(), TwoHeads(), np.float32([[1, 2]])
    with pytest.raises(TransferError, match=r"spare\.weight"):
        pangrad.transfer(source, target, sample)
    pangrad.transfer(source, target, sample, partial=True)
    assert target.used.weight.tolist() == source.used.weight.tolist()
