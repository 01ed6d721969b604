"""Paddle programs on a GPU."""

import numpy as np
import pytest

from pangrad.core.device import set_default_device
from pangrad.core.errors import DeviceError
from pangrad.dialects import paddle
from pangrad.dialects.paddle import nn

X = np.linspace(-1, 1, 12, dtype="float32").reshape(4, 3)
Y = X[:, :2] ** 2


@pytest.fixture(autouse=True)
def back_to_the_cpu():
    yield
    set_default_device("cpu")


def build(device):
    paddle.set_device(device)
    paddle.seed(0)
    net = nn.Sequential(nn.Linear(3, 2))
    return net, paddle.optimizer.Momentum(0.1, parameters=net.parameters())


def train(net, optimizer, steps=3):
    losses = []
    for _ in range(steps):
        loss = nn.functional.mse_loss(net(paddle.to_tensor(X)), paddle.to_tensor(Y))
        loss.backward()
        optimizer.step()
        optimizer.clear_grad()
        losses.append(float(loss))
    return losses


def test_tensors_lie_where_they_are_put():
    x = paddle.to_tensor(X, stop_gradient=False)
    assert paddle.is_compiled_with_cuda()
    assert (paddle.get_device(), x.place) == ("cpu", paddle.CPUPlace())
    for there in (x.cuda(), x.to("gpu:0"), paddle.to_tensor(X, place=paddle.CUDAPlace(0)), x.pin_memory().cuda()):
        assert "place=Place(gpu:0)" in repr(there)
        there.numpy()[:] = 0
        np.testing.assert_array_equal(there.cpu(), X)
    assert str(x.pin_memory().place) == "Place(gpu_pinned)"
    assert x.pin_memory().cpu().place.is_cpu_place()
    mixed = x.cuda() * x
    mixed.backward()
    assert (mixed.place, x.grad.place) == (paddle.CUDAPlace(0), paddle.CPUPlace())
    np.testing.assert_allclose(x.grad, 2 * X)
    assert paddle.allclose(x, x.cuda()).place == paddle.zeros_like(mixed).place == mixed.place


def test_queries_follow_the_default_device(gpu):
    set_default_device(gpu)
    cuda, x = paddle.device.cuda, paddle.to_tensor(X)
    cuda.synchronize()
    cuda.empty_cache()
    assert (paddle.get_device(), x.place.is_gpu_place()) == ("gpu:0", True)
    assert X.nbytes <= cuda.memory_allocated() <= cuda.memory_reserved(0) <= cuda.get_device_properties().total_memory
    assert cuda.max_memory_allocated() >= cuda.memory_allocated()
    card = cuda.get_device_properties()
    assert (cuda.get_device_name(), cuda.get_device_capability()) == (card.name, (card.major, card.minor))
    with pytest.raises(DeviceError):
        paddle.set_device(f"gpu:{cuda.device_count()}")


def test_dlpack_shares_memory():
    x = paddle.to_tensor(X, place="gpu")
    paddle.utils.dlpack.from_dlpack(paddle.utils.dlpack.to_dlpack(x)).set_value(-X)
    np.testing.assert_array_equal(x, -X)


@pytest.mark.parametrize(("first", "second"), [("gpu:0", "cpu"), ("cpu", "gpu:0")])
def test_training_goes_on_from_a_checkpoint_on_another_device(tmp_path, first, second):
    wanted = train(*build("cpu"), 4)
    losses = []
    for device in (first, second):
        model = paddle.Model((built := build(device))[0])
        model.prepare(built[1])
        if losses:
            model.load(tmp_path / "net")
        losses += train(*built, 2)
        model.save(tmp_path / "net")
        assert {str(x.place) for x in (*model.parameters(), *built[1].state_dict().values())} == {f"Place({device})"}
    np.testing.assert_allclose(losses, wanted, rtol=1e-3)


def test_fit_trains_a_layer_that_was_moved():
    wanted, optimizer = build("cpu")
    train(wanted, optimizer)
    net, optimizer = build("cpu")
    rows = paddle.io.TensorDataset([paddle.to_tensor(X), paddle.to_tensor(Y)])
    loader = paddle.io.DataLoader(rows, batch_size=4, places=paddle.CUDAPlace(0))
    model = paddle.Model(net.to("gpu"))
    model.prepare(optimizer, nn.MSELoss())
    model.fit(loader, epochs=3, verbose=0)
    assert next(iter(loader))[0].place == net[0].weight.place == paddle.CUDAPlace(0)
    np.testing.assert_allclose(net[0].weight, wanted[0].weight, atol=1e-3)


def test_mixed_precision_skips_a_step_that_overflows():
    wanted = train(*build("cpu"), 2)
    net, optimizer = build("gpu")
    scaler, losses = paddle.amp.GradScaler(init_loss_scaling=2.0**30, decr_ratio=2.0**-20), []
    for _ in range(3):
        with paddle.amp.auto_cast():
            y = net(paddle.to_tensor(X))
        loss = nn.functional.mse_loss(y.astype("float32"), paddle.to_tensor(Y))
        scaler.scale(loss).backward()
        scaler.step(optimizer)
        scaler.update()
        optimizer.clear_grad()
        losses.append(float(loss))
    assert (y.dtype, net[0].weight.dtype) == (paddle.float16, paddle.float32)
    assert scaler.state_dict()["scale"] == 2**10
    np.testing.assert_allclose(losses, [wanted[0], *wanted], rtol=1e-2)
    model = paddle.Model(net)
    model.prepare(optimizer, nn.MSELoss(), amp_configs={"level": "O1", "init_loss_scaling": 128})
    assert model.train_batch([X], [Y])[0] > model.eval_batch([X], [Y])[0]
