"""What the tables can't hold: signatures, refusals, large networks, downloads, and pickles from the first release."""

import inspect
import pickle
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from pangrad import dialects
from pangrad.core import trees
from pangrad.core.device import get_default_device, gpu_count, set_default_device
from pangrad.core.errors import DataError, ShapeError, UnsupportedError
from pangrad.dialects import paddle
from pangrad.dialects.kit import declaration_of
from pangrad.dialects.paddle import nn
from pangrad.dialects.paddle._declared_methods import DeclaredMethods
from pangrad.dialects.paddle.nn import functional as F
from pangrad.dialects.paddle.vision import models
from pangrad.vision import downloads


def test_signatures_show_the_keywords_that_the_door_takes():
    assert list(inspect.signature(paddle.matmul).parameters) == ["x", "y", "transpose_x", "transpose_y", "name"]
    assert list(inspect.signature(paddle.cast).parameters) == ["x", "dtype"]
    assert {"name", "device", "requires_grad"} < set(inspect.signature(paddle.zeros).parameters)
    with pytest.raises(TypeError, match="device"):
        paddle.exp(paddle.ones([1]), device="cpu")


def test_type_checkers_are_told_of_every_declared_method():
    declared = {name for name, value in vars(paddle.Tensor).items() if declaration_of(value)}
    assert set(DeclaredMethods.__annotations__) == declared


def test_layers_look_their_functions_up_at_each_call(monkeypatch):
    monkeypatch.setattr(F, "linear", lambda x, weight, bias: weight.shape)
    assert nn.Linear(3, 2)(paddle.ones([3])) == [3, 2]


def test_dropout_takes_its_arguments_in_the_order_of_paddle_2_too():
    x = paddle.ones([50, 50])
    assert F.dropout(x, 0.25, None, False, "downscale_in_infer").mean().item() == 0.75
    assert nn.Dropout(0.5, 0, "downscale_in_infer")(x).sum(1).unique().tolist() == [0, 50]
    assert x.min().item() == 1


@pytest.mark.parametrize(
    "loss",
    [
        F.binary_cross_entropy, F.binary_cross_entropy_with_logits, F.smooth_l1_loss, F.kl_div, F.soft_margin_loss,
        F.multi_label_soft_margin_loss, F.poisson_nll_loss, F.sigmoid_focal_loss, F.log_loss,
    ],
)  # fmt: skip
def test_losses_that_paddle_does_not_broadcast_name_both_shapes(loss):
    with pytest.raises(ShapeError, match=r"\[3, 2\], not \[3, 1\]"):
        loss(paddle.full([3, 2], 0.5), paddle.ones([3, 1]))


def test_an_argument_that_would_change_the_result_is_refused():
    with pytest.raises(UnsupportedError, match="proj_size"):
        nn.LSTM(2, 4, proj_size=2)


@pytest.fixture
def on_meta():
    before = get_default_device()
    set_default_device("meta")
    yield
    set_default_device(before)


@pytest.mark.parametrize(
    ("build", "convolutions"),
    [
        (models.resnet34, 36), (models.resnet50, 53), (models.resnet101, 104), (models.resnet152, 155),
        (models.resnext50_32x4d, 53), (models.wide_resnet50_2, 53),
        (models.vgg11, 8), (models.vgg13, 10), (models.vgg16, 13), (models.vgg19, 16),
        (models.resnext50_64x4d, 53), (models.resnext101_32x4d, 104), (models.resnext101_64x4d, 104),
        (models.resnext152_32x4d, 155), (models.resnext152_64x4d, 155), (models.wide_resnet101_2, 104),
        (models.densenet121, 120), (models.densenet161, 160), (models.densenet169, 168), (models.densenet201, 200),
        (models.densenet264, 264), (models.inception_v3, 94), (models.googlenet, 59), (models.squeezenet1_0, 26),
        (models.shufflenet_v2_x0_33, 56), (models.shufflenet_v2_x0_5, 56), (models.shufflenet_v2_x1_0, 56),
        (models.shufflenet_v2_x1_5, 56), (models.shufflenet_v2_x2_0, 56), (models.shufflenet_v2_swish, 56),
    ],
)  # fmt: skip
def test_large_networks_have_their_depth(on_meta, build, convolutions):
    network = build(num_classes=7)
    assert sum(isinstance(layer, nn.Conv2D) for layer in network.sublayers()) == convolutions
    assert {tuple(x.shape) for x in trees.leaves(network(paddle.zeros([2, 3, 224, 224])))} == {(2, 7)}


def test_functions_that_release_3_lacks_or_cannot_run_on_a_cpu(capsys):
    x = paddle.to_tensor([[1.0, 2, 3], [4, 5, 6], [7, 8, 9]])
    np.testing.assert_allclose(paddle.matrix_power(x, 2), x @ x)
    np.testing.assert_array_equal(paddle.fft.fftshift(x, [1]), np.fft.fftshift(x, 1))
    np.testing.assert_array_equal(paddle.fft.ifftshift(x), np.fft.ifftshift(x))
    np.testing.assert_allclose(F.rms_norm(x, [3]).square().mean(1), 1, 1e-4)
    paddle.version.show()
    assert paddle.__version__ in capsys.readouterr().out


def test_correlation_factors_have_the_spread_of_their_density():
    paddle.seed(0)
    factors = paddle.distribution.LKJCholesky(4, 2.0).sample([4000])
    variances = (factors @ factors.mT).square().mean(0)
    np.testing.assert_allclose(variances, np.where(np.eye(4), 1, 1 / (2 * 2.0 + 4 - 1)), 0.1)


@pytest.mark.parametrize(
    ("reader", "file"),
    [
        (paddle.dataset.mnist.train, "train-images"), (paddle.dataset.uci_housing.train, "housing"),
        (paddle.dataset.cifar.train10, "cifar-10-"), (paddle.dataset.cifar.test10, "cifar-10-"),
        (paddle.dataset.cifar.train100, "cifar-100-"), (paddle.dataset.cifar.test100, "cifar-100-"),
    ],
)  # fmt: skip
def test_readers_ask_for_their_files_only_when_they_are_read(tmp_path, monkeypatch, reader, file):
    def refuse(url, *_):
        raise DataError(url)

    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setattr(downloads, "download", refuse)
    samples = reader()
    with pytest.raises(DataError, match=file):
        next(samples())


@pytest.mark.skipif(gpu_count() > 0, reason="describes a machine without a GPU")
def test_the_cpu_is_the_only_device():
    paddle.device.synchronize()
    assert paddle.device.device_count() == 0
    assert paddle.device.get_available_device() == paddle.device.get_all_device_type() == ["cpu"]
    assert (paddle.amp.is_float16_supported(), paddle.amp.is_bfloat16_supported()) == (False, True)


@pytest.fixture
def opened():
    dialects.install("paddle")
    yield lambda name: pickle.loads((Path(__file__).parents[2] / "formats/files/pickles_v1" / name).read_bytes())
    dialects.uninstall()


def test_optimizers_and_transforms_of_the_first_release_go_on(opened):
    stored = opened("paddle_training.pkl")
    for weight, optimizer, next_weight in stored["optimizers"]:
        (weight * weight).sum().backward()
        optimizer.step()
        np.testing.assert_allclose(weight, next_weight, 1e-6, err_msg=type(optimizer).__name__)
    assert all(transform(Image.new("RGB", (8, 8))).mode == "RGB" for transform in stored["transforms"])
    assert list(stored["sampler"]) == [[2, 3]]


def test_layers_of_the_first_release_open_and_work(opened):
    stored = opened("paddle_objects.pkl")
    network, x = stored["net"], stored["x"]
    np.testing.assert_allclose(network(x), stored["y"], 1e-5)
    assert repr(pickle.loads(pickle.dumps(network))) == repr(network)
    stored["loss"](network(x), paddle.zeros([1, 4, 2])).backward()
    stored["optimizer"].step()
    assert not np.allclose(network(x), stored["y"], 1e-5)
    words = stored["table"]["words"](paddle.to_tensor([[0, 1]]))
    assert stored["lstm"](words)[0].shape == [1, 2, 2]
    lengths = paddle.to_tensor([2]), paddle.to_tensor([1])
    assert stored["layers"][0](paddle.zeros([2, 1, 2]), paddle.to_tensor([[0]]), *lengths) > 0
    assert stored["weights"][0].item() == nn.Linear(1, 1, stored["attr"]).weight.item() == 2
    assert (stored["dtype"], stored["place"]) == (paddle.int32, paddle.CPUPlace())
    assert stored["transform"](Image.new("L", (4, 4))).shape == [1, 2, 2]


def test_products_of_sparse_tensors_are_those_of_dense_ones():
    paddle.seed(0)
    x, y = (F.relu(paddle.randn([2, 4, 4])).detach().requires_grad_() for _ in range(2))
    for a, b in (x.to_sparse_coo(3), y.to_sparse_coo(3)), (x.to_sparse_csr(), y.to_sparse_csr()):
        np.testing.assert_allclose(paddle.sparse.addmm(x, a, y, 2, 3), 2 * x + 3 * x @ y, 1e-5)
        np.testing.assert_allclose(paddle.sparse.addmm(a, a, b).to_dense(), x + x @ y, 1e-5)
        np.testing.assert_allclose(paddle.sparse.masked_matmul(x, y, a).to_dense(), (x @ y) * (x > 0), 1e-5)
    np.testing.assert_allclose(paddle.sparse.mv(x[0].to_sparse_csr(), y[0, 0]), x[0] @ y[0, 0], 1e-5)
    (slopes,) = paddle.grad(paddle.sparse.matmul(x.to_sparse_coo(3), y), y)
    np.testing.assert_allclose(slopes, paddle.grad(x @ y, y)[0], 1e-5)


def test_functions_that_paddle_has_only_for_gpus():
    np.testing.assert_allclose(
        paddle.incubate.softmax_mask_fuse(paddle.ones([2]), paddle.to_tensor([0, -np.inf])), [1, 0]
    )
    row, pointers, weights = paddle.to_tensor([5, 6]), paddle.to_tensor([0, 2]), paddle.to_tensor([1.0, 3.0])
    paddle.seed(0)
    drawn, counts = paddle.geometric.weighted_sample_neighbors(row, pointers, weights, paddle.zeros([2000], "int64"), 1)
    assert set(counts.tolist()) == {1}
    assert (drawn == 6).mean().item() == pytest.approx(0.75, abs=0.04)


def test_a_damaged_sound_file_is_named(tmp_path):
    path, rng = tmp_path / "sound.wav", np.random.default_rng(0)
    paddle.audio.save(path, paddle.ones([2, 8]), 8000)
    whole = path.read_bytes()
    assert paddle.audio.load(path)[0].min() > 0.99
    for place in range(44):
        for damaged in whole[:place], whole[:place] + rng.bytes(1) + whole[place + 1 :]:
            path.write_bytes(damaged)
            try:
                assert paddle.audio.load(path)[0].ndim == 2
            except DataError as error:
                assert "sound.wav" in str(error)


def test_blocks_and_distributions_of_the_first_release_open_and_work(opened):
    stored = opened("paddle_parts.pkl")
    for layer, y in zip(stored["layers"], stored["y"], strict=True):
        np.testing.assert_allclose(layer(stored["x"]), y, 1e-5, 1e-6)
    entropies = [each.entropy().item() for each in stored["distributions"]]
    np.testing.assert_allclose(entropies, np.log([2 * np.sqrt(2 * np.pi * np.e), 2, 4]), 1e-5)
