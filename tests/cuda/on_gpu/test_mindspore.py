"""MindSpore programs on a GPU."""

import numpy as np
import pytest

from pangrad.core.device import gpu_count, set_default_device
from pangrad.core.errors import DeviceError
from pangrad.dialects import mindspore as ms
from pangrad.dialects.mindspore import context, nn

X = np.linspace(-1, 1, 12, dtype="float32").reshape(4, 3)
Y = X[:, :2] ** 2


@pytest.fixture(autouse=True)
def back_to_the_cpu(monkeypatch):
    monkeypatch.setattr(context, "_settings", dict(context._settings))
    yield
    set_default_device("cpu")


def build(target):
    ms.set_context(device_target=target)
    ms.set_seed(0)
    return nn.Dense(3, 2, activation="tanh")


def stepper(net):
    return nn.TrainOneStepCell(nn.WithLossCell(net, nn.MSELoss()), nn.Momentum(net.trainable_params(), 0.1, 0.9))


def train(step, count):
    return [float(step(ms.Tensor(X), ms.Tensor(Y))) for _ in range(count)]


def test_the_context_names_the_device_in_use(gpu):
    assert (ms.get_context("device_target"), ms.Tensor(X).device) == ("CPU", "CPU")
    set_default_device(gpu)
    ms.set_context(mode=ms.GRAPH_MODE)
    ms.set_context(device_target="Ascend", device_id=7)
    assert (ms.get_context("device_target"), ms.get_context("device_id"), ms.Tensor(X).device) == ("GPU", 0, "GPU:0")
    with pytest.raises(DeviceError):
        ms.set_device("GPU", gpu_count())


def test_tensors_move_and_mix():
    there = ms.Tensor(X).move_to("GPU")
    there.asnumpy()[:] = 0
    product = there * ms.Tensor(X)
    assert (product.device, product.move_to("CPU").device) == ("GPU:0", "CPU")
    np.testing.assert_allclose(product.asnumpy(), X * X)


@pytest.mark.parametrize(("first", "second"), [("GPU", "CPU"), ("CPU", "GPU")])
def test_training_goes_on_from_a_checkpoint_on_another_device(tmp_path, first, second):
    wanted, losses = train(stepper(build("CPU")), 4), []
    for target in (first, second):
        step = stepper(build(target))
        if losses:
            ms.load_checkpoint(tmp_path / "net.ckpt", step)
        losses += train(step, 2)
        ms.save_checkpoint(step, tmp_path / "net.ckpt")
        assert {x.device[:3] for x in step.get_parameters()} == {target}
    np.testing.assert_allclose(losses, wanted, rtol=1e-3)


def test_a_model_trains_in_mixed_precision_though_built_before_the_device_was_chosen():
    train(stepper(wanted := build("CPU")), 2)
    net, types = build("CPU"), []
    net.activation.register_forward_hook(lambda cell, inputs, output: types.append(output.dtype))
    ms.set_device("GPU")
    optimizer, scale = nn.Momentum(net.trainable_params(), 0.1, 0.9), ms.DynamicLossScaleManager(2**30, 2**20)
    model = ms.Model(net, nn.MSELoss(), optimizer, amp_level="O2", loss_scale_manager=scale)
    model.train(3, ms.dataset.NumpySlicesDataset((X, Y), shuffle=False).batch(4))  # the first step overflows
    assert (net.weight.device, net.weight.dtype, types[0]) == ("GPU:0", ms.float32, ms.float16)
    assert model.predict(ms.Tensor(X)).dtype == ms.float32
    np.testing.assert_allclose(net.weight.asnumpy(), wanted.weight.asnumpy(), atol=2e-3)
