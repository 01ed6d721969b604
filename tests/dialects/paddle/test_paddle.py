"""What the conformance cases can't ask of the original: bad input, absent devices, downloads and our own limits."""

import argparse
import functools
import gzip
import hashlib
import http.server
import io
import pickle
import tarfile
import threading
from pathlib import Path, PureWindowsPath

import numpy as np
import pytest
from PIL import Image

from pangrad.core.device import gpu_count
from pangrad.core.errors import DataError
from pangrad.dialects import paddle
from pangrad.dialects.paddle import nn
from pangrad.formats.events import read_events
from pangrad.formats.idx import write_idx

ROWS = np.linspace(-1, 1, 12, dtype="float32").reshape(4, 3)
LABELS = np.array([[0], [1], [1], [0]])


def prepared(width=2):
    network = nn.Linear(3, width)
    network.weight.set_value(np.linspace(-1, 1, 3 * width).reshape(3, width))
    model = paddle.Model(network)
    model.prepare(paddle.optimizer.Adam(0.1, parameters=model.parameters()), nn.CrossEntropyLoss())
    return model


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    return tmp_path / ".cache" / "paddle" / "dataset"


@pytest.mark.parametrize("label", [2, -1])
def test_a_label_out_of_range_raises_and_trains_nothing(label):
    model = prepared()
    before = model.network.weight.numpy()
    with pytest.raises(IndexError, match=str(label)):
        model.train_batch([ROWS], [np.full((4, 1), label)])
    np.testing.assert_array_equal(model.network.weight.numpy(), before)
    np.testing.assert_allclose(model.train_batch([ROWS], [LABELS]), prepared().train_batch([ROWS], [LABELS]))


def test_a_model_resumes_exactly_though_its_parameters_have_other_names(tmp_path):
    first, second = prepared(), prepared()
    for _ in range(3):
        first.train_batch([ROWS], [LABELS])
    first.save(str(tmp_path / "run"))
    second.load(str(tmp_path / "run"))
    for model in (first, second):
        model.train_batch([ROWS], [LABELS])
    np.testing.assert_array_equal(first.network.weight.numpy(), second.network.weight.numpy())


def test_a_mismatched_checkpoint_names_the_file_and_the_parameter(tmp_path):
    saved, wider = prepared(), prepared(5)
    saved.train_batch([ROWS], [LABELS])
    saved.save(str(tmp_path / "run"))
    message = r"(weight|bias) has shape \[.*2\] in .*run.pdparams"
    with pytest.raises(DataError, match=message):
        wider.load(str(tmp_path / "run"))
    with pytest.warns(UserWarning, match=message):
        assert wider.network.set_state_dict(paddle.load(tmp_path / "run.pdparams"))[0] == ["weight", "bias"]
    with pytest.raises(DataError, match=rf"run.pdopt.*{wider.network.weight.name}"):
        wider._optimizer.set_state_dict(paddle.load(tmp_path / "run.pdopt"))


@pytest.mark.parametrize("damage", [lambda whole: whole[:-20], lambda whole: b"", lambda whole: pickle.dumps(print)])
def test_a_damaged_file_or_one_with_code_is_refused_by_name(tmp_path, damage):
    path = tmp_path / "net.pdparams"
    paddle.save(nn.Linear(3, 2).state_dict(), path)
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(DataError, match=r"net\.pdparams"):
        paddle.load(path)


def test_a_failed_save_keeps_the_old_file(tmp_path):
    paddle.save({"epoch": 1}, tmp_path / "state")
    with pytest.raises(ValueError, match="state_dict"):
        paddle.save({"epoch": 2, "net": nn.Linear(1, 1)}, tmp_path / "state")
    assert paddle.load(tmp_path / "state") == {"epoch": 1}
    assert [path.name for path in tmp_path.iterdir()] == ["state"]


@pytest.mark.skipif(gpu_count() > 0, reason="this machine has a GPU")
def test_an_absent_accelerator_runs_on_the_cpu_with_one_warning(capsys, monkeypatch):
    monkeypatch.setattr("pangrad.dialects.kit.accelerators._absent_accelerators", set())
    paddle.set_device("gpu:0")
    places = [paddle.to_tensor([1], place=place).place for place in (paddle.CUDAPlace(0), paddle.CUDAPinnedPlace())]
    assert places == [paddle.CPUPlace()] * 2
    assert (paddle.get_device(), paddle.is_compiled_with_cuda(), paddle.device.cuda.device_count()) == ("cpu", False, 0)
    assert capsys.readouterr().err.count("runs on the CPU") == 1


def test_a_check_names_what_fluid_lacks(pangrad_command, tmp_path):
    (tmp_path / "old.py").write_text("import paddle.fluid as fluid\nfluid.layers.fc\nfluid.transpiler\n")
    found = pangrad_command("check", "old.py").stdout
    assert "paddle.fluid.transpiler is not supported" in found
    assert "layers.fc" not in found


def test_an_undersized_incoming_gradient_raises():
    with pytest.raises(ValueError, match="shape"):
        paddle.autograd.backward(paddle.to_tensor([1.0, 2.0], stop_gradient=False) * 2, paddle.ones([1]))


def test_tensors_plot_directly():
    figure = pytest.importorskip("matplotlib.figure")
    x = paddle.to_tensor([0.0, 1.0, 2.0], stop_gradient=False)
    (line,) = figure.Figure().subplots().plot(x, x * x)
    assert line.get_xydata().tolist() == [[0, 0], [1, 1], [2, 4]]


def test_a_static_layer_gives_the_eager_gradients():
    eager, static = prepared().network, paddle.jit.to_static(prepared().network)
    for network in (eager, static):
        network(paddle.to_tensor(ROWS)).square().sum().backward()
    np.testing.assert_allclose(static.weight.grad.numpy(), eager.weight.grad.numpy(), atol=1e-6)


def test_the_log_callback_writes_each_step(tmp_path):
    data = paddle.io.TensorDataset([paddle.to_tensor(ROWS), paddle.to_tensor(LABELS)])
    prepared().fit(data, batch_size=4, epochs=3, verbose=0, callbacks=paddle.callbacks.VisualDL(str(tmp_path)))
    (file,) = tmp_path.iterdir()
    assert [event.step for event in read_events(file) if event.summary.value] == [0, 1, 2]


def test_a_program_loads_with_workers_and_runs_until_it_needs_a_static_graph(pangrad_command, tmp_path):
    (tmp_path / "load.py").write_text(
        "import paddle\n"
        "data = paddle.io.TensorDataset([paddle.arange(3)])\n"
        "for (batch,) in paddle.io.DataLoader(data, batch_size=2, num_workers=1):\n"
        "    print(batch.tolist(), paddle.is_tensor(batch))\n"
        "import paddle.fluid.transpiler\n"
    )
    done = pangrad_command("run", "load.py")
    assert done.stdout == "[0, 1] True\n[2] True\n"
    assert "paddle.fluid.transpiler is not supported" in done.stderr


def test_keys_give_pictures_the_same_random_change():
    picture = Image.fromarray(np.arange(64, dtype="uint8").reshape(8, 8))
    first, second, label = paddle.vision.transforms.RandomCrop(2, keys=("image", "image"))((picture, picture, 7))
    assert (first.tobytes(), first.size, label) == (second.tobytes(), (2, 2), 7)


def test_house_prices_download_once_and_read_as_people_save_them(tmp_path, cache, monkeypatch):
    rows = (" ".join(map(str, row)) for row in np.arange(70).reshape(5, 14))
    content = ("\ufeff" + "\r\n\r\n".join(rows)).encode()
    (tmp_path / "housing.data").write_bytes(content)
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    housing = paddle.text.datasets.UCIHousing
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(housing, "URL", f"http://127.0.0.1:{server.server_port}/housing.data")
        monkeypatch.setattr(housing, "MD5", hashlib.md5(content).hexdigest())
        assert len(housing()) == 4
    ((features, price),) = paddle.dataset.uci_housing.test()()
    assert (features.tolist(), price.tolist()) == ([0.5] * 13, [69])
    (tmp_path / "short.data").write_bytes(content[:-3])
    with pytest.raises(DataError, match=r"short\.data"):
        housing(tmp_path / "short.data")


def test_digits_come_from_the_cache(cache):
    (cache / "mnist").mkdir(parents=True)
    with pytest.raises(DataError, match="t10k-images"):
        paddle.vision.datasets.MNIST(mode="test", download=False)
    write_idx(cache / "mnist" / "t10k-images-idx3-ubyte.gz", np.full((2, 28, 28), 255, "uint8"))
    write_idx(cache / "mnist" / "t10k-labels-idx1-ubyte.gz", np.array([3, 4], "uint8"))
    image, label = paddle.vision.datasets.MNIST(mode="test", backend="cv2")[1]
    assert (image.shape, image.dtype, label.tolist()) == ((28, 28), np.float32, [4])
    assert [(pixels.max(), label) for pixels, label in paddle.dataset.mnist.test()()] == [(1, 3), (1, 4)]


def archive_of(path, members):
    with tarfile.open(path, "w:gz") as archive:
        for name, content in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return path


def test_photos_and_reviews_are_read_from_their_archives(tmp_path):
    batch = pickle.dumps({b"data": np.repeat(np.uint8([[1, 2, 3]]), 1024, 1), b"labels": [6]})
    photos = archive_of(tmp_path / "photos.tar.gz", {"cifar-10-batches-py/test_batch": batch})
    picture, label = paddle.vision.datasets.cifar.Cifar10(photos, "test")[0]
    assert (picture.getpixel((5, 5)), label) == ((1, 2, 3), 6)
    texts = {"aclImdb/train/neg/0.txt": b"Bad, bad film!", "aclImdb/train/pos/0.txt": b"Good film. Film"}
    reviews = paddle.text.Imdb(archive_of(tmp_path / "reviews.tar.gz", texts), cutoff=1)
    assert (reviews.docs, reviews.labels) == ([[2, 0, 0], [1, 1, 0]], [0, 1])
    photos.write_bytes(gzip.compress(b"no archive"))
    with pytest.raises(DataError, match=r"photos\.tar\.gz"):
        paddle.vision.datasets.Cifar10(photos, "test")


def test_names_count_afresh_under_a_guard(capsys):
    with paddle.utils.unique_name.guard():
        assert nn.Linear(1, 1).weight.name == "linear_0.w_0"
        paddle.utils.run_check()
    assert "on 1 CPU" in capsys.readouterr().out


def test_a_residual_network_is_made_of_paddle_layers(monkeypatch):
    monkeypatch.setitem(paddle.vision.models._classic._STAGES, 18, (1, 1, 1, 1))  # one block in each stage
    network = paddle.vision.models.resnet18(num_classes=3)
    assert all(isinstance(layer, nn.Layer) for layer in network.sublayers(include_self=True))
    assert network.state_dict()["fc.weight"].shape == [512, 3]


def test_flops_counts_as_paddle_does_and_leaves_the_network_alone(capsys):
    def count_elements(layer, inputs, output):
        layer.total_ops += output.numel()

    features = [nn.Conv2D(2, 4, 3, groups=2), nn.BatchNorm2D(4), nn.ReLU(), nn.Tanh(), nn.AdaptiveAvgPool2D(1)]
    network = nn.Sequential(*features, nn.Flatten(), nn.Linear(4, 2))
    assert paddle.flops(network, [1, 2, 4, 4], {nn.Tanh: count_elements}, print_detail=True) == 236
    printed = capsys.readouterr().out
    assert "| [1, 2, 4, 4] | [1, 4, 2, 2] |   40   |  160  |" in printed
    assert printed.endswith("Total Flops: 236     Total Params: 66\n")
    assert network.training
    assert not hasattr(network[0], "total_ops")


def test_lbfgs_resumes_from_a_file(tmp_path):
    def descend(optimizer, w):
        def closure():
            optimizer.clear_grad()
            loss = (w * w * w * w).sum()
            loss.backward()
            return loss

        optimizer.step(closure)

    w = paddle.to_tensor([1.0, 2.0], stop_gradient=False)
    first = paddle.optimizer.LBFGS(max_iter=2, parameters=[w])
    descend(first, w)
    paddle.save(first.state_dict(), tmp_path / "run.pdopt")
    copy = paddle.to_tensor(w, stop_gradient=False)
    second = paddle.optimizer.LBFGS(max_iter=2, parameters=[copy])
    second.set_state_dict(paddle.load(tmp_path / "run.pdopt"))
    descend(first, w)
    descend(second, copy)
    assert copy.tolist() == w.tolist()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda ops: ops.roi_align(paddle.ones([1, 1, 2, 2]), paddle.ones([2, 4]), [1], 1), "2 boxes among 1 images"),
        (lambda ops: ops.nms(paddle.ones([1, 4]), 0.3, paddle.ones([1]), paddle.ones([1])), "needs categories"),
        (lambda ops: ops.yolo_box(paddle.ones([1, 5, 1, 1]), paddle.ones([1, 2]), [1, 1], 1, 0.5, 8), "6 channels"),
    ],
)
def test_box_operations_name_what_does_not_fit(call, message):
    with pytest.raises(ValueError, match=message):
        call(paddle.vision.ops)


def test_master_weights_keep_small_steps_and_are_stored(tmp_path):
    def descend(w, optimizer):
        for _ in range(50):
            optimizer.clear_grad()
            w.sum().backward()
            optimizer.step()

    w = paddle.to_tensor([1.0], "float16", stop_gradient=False)
    first = paddle.optimizer.Adam(1e-4, parameters=[w], multi_precision=True)
    descend(w, first)
    assert f"{w.name}_fp32_master_0_moment1_0" in first.state_dict()
    paddle.save(first.state_dict(), tmp_path / "run.pdopt")
    second = paddle.optimizer.Adam(1e-4, parameters=[w], multi_precision=True)
    second.set_state_dict(paddle.load(tmp_path / "run.pdopt"))
    descend(w, second)
    np.testing.assert_allclose(second.state_dict()["master_weights"][w.name], 0.99, atol=1e-5)
    np.testing.assert_allclose(w.item(), 0.99, atol=5e-4)


def test_an_optimizer_refuses_a_state_whose_names_have_shifted():
    layers = [paddle.nn.Linear(1, 1) for _ in range(3)]
    first, second = (
        paddle.optimizer.Adam(parameters=paddle.nn.Sequential(*pair).parameters()) for pair in (layers[:2], layers[1:])
    )
    layers[1](layers[0](paddle.ones([1]))).backward()
    first.step()
    with pytest.raises(ValueError, match=layers[2].weight.name):
        second.set_state_dict(first.state_dict())


def test_the_array_backend_reads_deep_pictures_upright(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6  # to be shown turned clockwise
    Image.fromarray(np.array([[0x0100, 0x8000]], "uint16")).save(tmp_path / "depth.png", exif=exif)
    assert paddle.vision.image_load(tmp_path / "depth.png", "cv2").tolist() == [[[1] * 3], [[128] * 3]]


def test_a_released_file_without_a_switched_off_bias_loads():
    cell = nn.GRUCell(1, 1, bias_ih_attr=False)
    paddle.Model(cell).load(Path(__file__).parent / "files" / "cell_without_bias")
    assert (cell.bias_ih.tolist(), cell.bias_hh.tolist()) == ([0.0] * 3, [0.5] * 3)


def test_a_number_loads_with_or_without_an_axis():
    layer = nn.utils.weight_norm(nn.Linear(1, 1), dim=None)
    assert layer.set_state_dict({**layer.state_dict(), "weight_g": np.float32([2])}) == ([], [])
    assert layer.weight_g.tolist() == 2


def test_a_checkpoint_may_hold_settings_from_windows_and_shared_parts(tmp_path):
    shared = [np.ones(1)]
    for _ in range(60):
        shared = [shared, shared]
    settings = argparse.Namespace(data=PureWindowsPath("C:/data"), out=tmp_path)
    content = pickle.dumps({"args": settings, "shared": shared}, 2).replace(b"PureWindowsPath", b"WindowsPath")
    (tmp_path / "run.pdparams").write_bytes(content)
    loaded = paddle.load(tmp_path / "run.pdparams")
    assert loaded["args"] == settings
    assert loaded["shared"][0] is loaded["shared"][1]


def test_a_profiler_times_the_steps_of_its_schedule(capsys):
    x = paddle.ones([2, 2])
    with paddle.profiler.Profiler(scheduler=(1, 2)) as profiler:
        for function in (paddle.exp, paddle.tanh, paddle.sin):
            function(x)
            profiler.step()
    profiler.summary()
    table = capsys.readouterr().out
    assert [name in table for name in ("exp", "tanh", "sin")] == [False, True, False]
