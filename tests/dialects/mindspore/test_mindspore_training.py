"""What MindSpore lacks on a CPU (overflow checks, InstanceNorm) or writes in another format (summaries)."""

import itertools
import struct
from pathlib import Path

import numpy as np
import pytest

from pangrad.dialects import mindspore as ms
from pangrad.dialects.mindspore import Tensor, dataset, nn, train

X, Y = np.array([[1, 2], [3, -1]], np.float32), np.array([[2], [1]], np.float32)


def parts():
    net = nn.Dense(2, 1, weight_init="ones")
    return net, nn.WithLossCell(net, nn.MSELoss()), nn.SGD(net.trainable_params(), 0.01)


def test_an_overflow_skips_the_step_and_shrinks_the_scale():
    net, *rest = parts()
    scaled = nn.TrainOneStepWithLossScaleCell(*rest, nn.DynamicLossScaleUpdateCell(8.0, 2, 2))
    plain_net, *rest = parts()
    plain = nn.TrainOneStepCell(*rest)
    for factor, scale_after in ((1, 8), (1, 16), (np.inf, 8), (1, 8), (1, 16)):
        _, overflow, _ = scaled(Tensor(X), Tensor(Y * factor))
        if factor == 1:
            plain(Tensor(X), Tensor(Y))
        assert (bool(overflow), float(scaled.scale_sense)) == (factor != 1, scale_after)
        assert net.weight.asnumpy() == pytest.approx(plain_net.weight.asnumpy())


def test_summaries_hold_the_loss_the_metrics_and_recorded_values(tmp_path):
    net, _, optimizer = parts()
    rows = dataset.NumpySlicesDataset((X, Y), ["x", "y"]).batch(2)
    model = train.Model(net, nn.MSELoss(), optimizer, {"mae"})
    model.fit(2, rows, rows, callbacks=train.SummaryCollector(tmp_path / "fit", collect_freq=1))
    with train.SummaryRecord(tmp_path / "own") as record:
        record.add_value("scalar", "rate", Tensor(0.5))
        record.add_value("histogram", "weights", net.weight)
        record.record(1)
    fit, own = (next((tmp_path / name).iterdir()).read_bytes() for name in ("fit", "own"))
    assert (fit.count(b"loss/auto"), fit.count(b"mae"), own.count(b"rate"), own.count(b"weights")) == (2, 2, 1, 1)


def test_instance_norm_uses_each_sample_in_training_and_running_averages_after():
    x = np.random.default_rng(0).normal(3, 2, (2, 3, 4, 5)).astype(np.float32)
    mean, variance = x.mean((2, 3), keepdims=True), x.var((2, 3), keepdims=True)
    layer = nn.InstanceNorm2d(3).set_train()
    assert layer(Tensor(x)).asnumpy() == pytest.approx((x - mean) / np.sqrt(variance + 1e-5), abs=1e-4)
    expected = (x - 0.1 * mean.mean(0)) / np.sqrt(0.9 + 0.1 * variance.mean(0) * 20 / 19 + 1e-5)
    assert layer.set_train(False)(Tensor(x)).asnumpy() == pytest.approx(expected, abs=1e-4)


def test_a_checkpoint_of_the_first_release_loads_whole():
    net = nn.SequentialCell(nn.BatchNorm3d(1))
    optimizer = nn.SGD(net.trainable_params(), 0.1, 0.9)
    stored = ms.load_checkpoint(Path(__file__).parent / "files" / "batch_norm_3d_first_release.ckpt")
    _, unused = ms.load_param_into_net(nn.TrainOneStepCell(net, optimizer), stored)
    assert not unused
    assert [x.item() for x in (net[0].bn2d.moving_mean, net[0].bn2d.gamma, optimizer.accum[0])] == [3, 1.5, 1]


def test_the_parts_of_a_shuffled_dataset_never_overlap():
    def shuffling():
        return ((number,) for number in np.random.permutation(20))

    for source in (ms.dataset.NumpySlicesDataset(np.arange(20)), ms.dataset.GeneratorDataset(shuffling, ["a"])):
        parts = source.shuffle(5).map(lambda x: x).split([12, 8])
        for _ in range(2):
            assert sorted(int(row[0]) for part in parts for row in part) == list(range(20))


def test_a_pipeline_may_be_hundreds_of_steps_deep():
    mapped = joined = row = ms.dataset.NumpySlicesDataset([0], ["a"])
    for _ in range(600):
        mapped, joined = mapped.map(lambda x: x + 1), joined + row
    assert [int(x) for (x,) in mapped] == [600]
    assert sum(1 for _ in joined) == joined.get_dataset_size() == 601


def test_a_generator_may_be_endless():
    rows = ms.dataset.GeneratorDataset(((number,) for number in itertools.count()), ["a"]).take(2)
    assert [[int(x) for (x,) in rows] for _ in range(2)] == [[0, 1], [0, 1]]


def test_mnist_keeps_its_shades_whatever_was_imported(tmp_path):
    assert ms.dataset.vision.c_transforms
    (tmp_path / "train-images-idx3-ubyte").write_bytes(struct.pack(">4i", 2051, 1, 28, 28) + bytes([7]) * 784)
    (tmp_path / "train-labels-idx1-ubyte").write_bytes(struct.pack(">2i", 2049, 1) + bytes(1))
    assert [image.max().item() for image, _ in ms.dataset.MnistDataset(tmp_path)] == [7]
