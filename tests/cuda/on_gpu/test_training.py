"""The native libraries and the commands on a GPU. The same work on the CPU gives the expected values."""

import json

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

import pangrad as pg
from pangrad import data, distributed, nn, ops, optim, train
from pangrad.cli import main
from pangrad.core.device import CPU
from pangrad.core.errors import UnsupportedError
from pangrad.distributed.shares import Share, ShareGenerator
from pangrad.export import to_onnx, transfer
from pangrad.graph import deferred
from pangrad.nn import functional as F
from pangrad.nn import packing
from pangrad.nn.hosting import Host
from pangrad.ops.random import Generator
from pangrad.train import pictures
from pangrad.vision import boxes, transforms

X = np.random.default_rng(0).standard_normal((8, 4), np.float32)
LABELS = np.arange(8) % 4


def values(x):
    return ops.to_numpy(x, copy=True)


def assert_close(got, want, tolerance=1e-4):
    assert_allclose(values(got), values(want), rtol=tolerance, atol=tolerance)


def linear():
    pg.manual_seed(0)
    return nn.Linear(4, 4)


def step(model, optimizer):
    device = model.weight.device
    optimizer.zero_grad()
    F.cross_entropy(model(pg.asarray(X, device=device)), pg.asarray(LABELS, device=device)).backward()
    optimizer.step()


def loader(**options):
    return data.DataLoader(data.TensorDataset(np.tile(X, (2, 1)), np.tile(LABELS, 2)), 8, True, seed=0, **options)


def trainer_on(device, **options):
    model = linear()
    metrics = {"accuracy": train.metrics.Accuracy()}
    optimizer = optim.Adam(model.parameters(), 0.1)
    return train.Trainer(model, nn.CrossEntropyLoss(), optimizer, metrics=metrics, device=device, **options)


@pytest.fixture
def counts():
    import cupy

    if not hasattr(cupy, "simulator"):
        pytest.skip("only the simulator counts copies")
    return cupy.simulator.counts


def test_a_module_moves_with_its_gradients_and_ties(gpu):
    model = nn.Sequential(linear(), nn.Linear(4, 4))
    model[1].weight = weight = model[0].weight
    weight.grad, table = pg.ones((4, 4)), pg.ones(2)
    for layer in model:
        layer.register_buffer("table", table)
    assert model.to(gpu) is model
    assert model[0].weight is model[1].weight is weight and weight.requires_grad
    assert model[0].table is model[1].table
    assert {x.device for x in (*model.parameters(), *model.buffers(), weight.grad)} == {gpu}
    assert table.device is CPU
    assert_array_equal(values(model.to("cpu")[0].weight), values(linear().weight))


def test_a_hosted_model_s_own_buffers_move(gpu):
    own = pg.ones(2)
    host = Host(object())
    host.hold("mean", own, trainable=False)
    host.to(gpu)
    assert own.device is gpu


def test_layers_are_built_where_they_are_asked_for(gpu):
    with pg.on_device(gpu):
        model = linear()
        assert nn.Linear(4, 4, device="cpu").weight.device is CPU
    assert model.weight.device is gpu
    assert_array_equal(values(model.weight), values(linear().weight))
    assert nn.Embedding.from_pretrained(pg.ones((2, 2)), device=gpu).weight.device is gpu


def packed_rnn(x):
    packed = packing.pack_sequence([x[:1], x[:2]], enforce_sorted=False)
    assert packed.batch_sizes.device is CPU
    return packing.pad_packed_sequence(nn.RNN(4, 4, device=x.device)(packed)[0])[0]


def masked_attention(x):
    mask = pg.asarray(~np.tri(8, dtype=bool), device=x.device)
    return nn.MultiheadAttention(4, 1, add_zero_attn=True, device=x.device)(x, x, x, attn_mask=mask)[0]


HELPED = {
    "packed rnn": packed_rnn,
    "masked attention": masked_attention,
    "bags": lambda x: F.embedding_bag(pg.asarray([[0, 1], [1, 1]], device=x.device), x, scale_grad_by_freq=True),
    "alpha dropout": lambda x: F.alpha_dropout(x, 0.5, training=True),
    "a share's dropout": lambda x: ops.dropout(x, 0.5, generator=ShareGenerator(Generator(0), Share.of(16, 1, 2))),
    "all_reduce": distributed.all_reduce,
    "all_gather": distributed.all_gather,
    "suppress": lambda x: boxes.suppress(pg.asarray(np.cumsum(abs(X), 1), device=x.device), x[:, 0], 0.1),
    "normalize": lambda x: transforms.Normalize([0.5], [2.0])(x[None]),
    "pad": lambda x: transforms.functional.pad(x[None], 1, mode="edge"),
    "rrelu": lambda x: F.rrelu(x, training=True),
}


@pytest.mark.parametrize("function", HELPED.values(), ids=HELPED)
def test_helper_tensors_follow_the_input(gpu, function):
    results = []
    for device, default in ((CPU, CPU), (gpu, CPU), (CPU, gpu)):
        pg.manual_seed(0)
        with pg.on_device(default), pg.no_grad():
            results.append(function(pg.asarray(X, device=device)))
        assert results[-1].device is device
        assert_close(results[-1], results[0], 2e-3)


def test_optimizer_state_follows_its_parameter(gpu):
    plain, moving = linear(), linear()
    reference, optimizer = (optim.Adam(model.parameters(), 0.1) for model in (plain, moving))
    for device in (CPU, gpu, CPU, gpu):
        step(plain, reference)
        step(moving.to(device), optimizer)
        assert optimizer.state[moving.weight]["exp_avg"].device is device
    assert_close(moving.weight, plain.weight, 2e-3)
    optimizer.load_state_dict(reference.state_dict())
    assert optimizer.state[moving.weight]["exp_avg"].device is gpu


def test_one_optimizer_clips_and_steps_on_several_devices(gpu):
    parameters = [nn.Parameter(pg.zeros(1, device=device)) for device in (gpu, CPU)]
    for parameter, grad in zip(parameters, (3.0, 4.0), strict=True):
        parameter.grad = pg.full(1, grad, device=parameter.device)
    assert optim.clip_grad_norm_(parameters, 1.0).item() == pytest.approx(5)
    optim.SGD(parameters, 1.0).step()
    assert [x.item() for x in parameters] == pytest.approx([-0.6, -0.8])


def test_a_trainer_s_step_fetches_only_the_loss(gpu, counts):
    class Watch(train.Callback):
        def on_step_begin(self, loop):
            counts.reset()

        def on_step_end(self, loop):
            fetched.append(counts.to_host_bytes)

    fetched = []
    trainer_on(gpu, callbacks=[Watch()]).fit(loader(pin_memory=True), 1)
    assert len(fetched) == 2 and max(fetched) <= 20  # with the verdict on the labels' range


@pytest.mark.parametrize("workers", [0, 1])
def test_batches_are_made_on_the_cpu_and_pinned(gpu, workers):
    class Rows(data.Dataset):
        def __len__(self):
            return 2

        def __getitem__(self, index):
            return {"x": pg.asarray(X[index]), "name": "row"}

    with pg.on_device(gpu):
        (batch,) = data.DataLoader(Rows(), 2, pin_memory=True, num_workers=workers)
    assert ops.is_pinned(batch["x"]) and batch["name"] == ["row", "row"]
    assert_array_equal(values(batch["x"]), X[:2])


def test_a_pipeline_stays_on_the_cpu_but_its_consumer_doesn_t(gpu):
    with pg.on_device(gpu):
        seen = [(x.device, pg.get_default_device()) for x in data.Pipeline([1, 2]).map(pg.asarray)]
    assert seen == [(CPU, gpu)] * 2


def test_a_dataset_on_the_gpu_gives_batches_there(gpu):
    ((batch,),) = data.DataLoader(data.TensorDataset(pg.asarray(X, device=gpu)), 8, pin_memory=True)
    assert batch.device is gpu
    assert_array_equal(values(batch), X)


def test_a_run_resumes_on_another_device(gpu, tmp_path):
    unbroken = trainer_on(CPU)
    want = unbroken.fit(loader(), 3, validation=loader())
    for epochs, device in enumerate((gpu, CPU, gpu), 1):
        trainer = trainer_on(device)
        got = trainer.fit(loader(pin_memory=True), epochs, validation=loader(), output=tmp_path)
    assert got == [pytest.approx(record, abs=2e-3) for record in want]
    assert trainer.predict(loader()).device is gpu
    assert_close(trainer.model.weight, unbroken.model.weight, 2e-3)


def test_bfloat16_rounds_products_but_not_weights(gpu):
    trainer, exact = trainer_on(gpu, precision="bfloat16"), trainer_on(CPU)
    (got,), (want,) = trainer.fit(loader(), 1), exact.fit(loader(), 1)
    assert 1e-6 < abs(got["train_loss"] - want["train_loss"]) < 0.05
    assert trainer.model.weight.dtype == trainer.predict([X]).dtype == pg.float32


class Shifted(nn.Module):
    """Has a tensor that is no buffer, and names its device, as many programs do."""

    def __init__(self, device):
        super().__init__()
        self.device, self.layer, self.shift = device, nn.Linear(4, 4, device=device), pg.ones(4, device=device)

    def forward(self, x):
        return self.layer(ops.to_device(x, self.device)) + self.shift * pg.full(4, 2.0, device=self.device)


def test_a_model_on_the_gpu_exports(gpu):
    runtime = pytest.importorskip("onnxruntime")
    pytest.importorskip("onnx")
    model = Shifted(gpu)
    proto = to_onnx(model, pg.asarray(X, device=gpu))
    (got,) = runtime.InferenceSession(proto.SerializeToString()).run(None, {"input": X})
    assert_allclose(got, X @ values(model.layer.weight).T + values(model.layer.bias) + 2, atol=1e-5)
    assert model.layer.weight.device is gpu
    with pytest.raises(UnsupportedError, match="writes to a tensor on cuda"):
        to_onnx(lambda x: ops.write(model.shift, x[0]), X)


def test_weights_transfer_to_and_from_the_gpu(gpu):
    source, middle, target = Shifted(CPU), Shifted(gpu), Shifted(CPU)
    transfer(source, middle, X)
    transfer(middle, target, X)
    assert middle.layer.weight.device is gpu
    assert_array_equal(values(target.layer.weight), values(source.layer.weight))


def test_a_deferred_graph_is_fed_on_the_default_device(gpu):
    with pg.on_device(gpu):
        model, x = linear(), deferred.placeholder((None, 4))
        result = deferred.run(deferred.call(model, x), {x: X})
    assert result.device is gpu
    assert_close(result, linear()(pg.asarray(X)), 2e-3)


@pytest.fixture
def training(tmp_path, monkeypatch):
    """The arguments of a tiny run."""
    monkeypatch.setattr(pictures, "can_draw", lambda: False)
    monkeypatch.setitem(train.registry.MODELS._factories, "flat", lambda num_classes, input_shape: flat(num_classes))
    for name in ("blue", "red"):
        (tmp_path / "photos" / name).mkdir(parents=True)
        for number in range(5):
            image = Image.new("RGB", (2, 2), name)
            image.putpixel((0, 0), (number, 0, 0))
            image.save(tmp_path / "photos" / name / f"{number}.png")
    settings = ["--model", "flat", "--epochs", "3", "--set", "image_size=2", "--set", "learning_rate=0.3"]
    return ["train", "--data", str(tmp_path / "photos"), "--output", str(tmp_path / "run"), *settings]


def flat(classes):
    return nn.Sequential(nn.Flatten(), nn.Linear(12, classes))


def test_the_commands_take_a_device(training, tmp_path, capsys):
    assert main([*training, "--device", "cuda"]) == 0
    assert main(training) == 0
    assert "Resuming" in capsys.readouterr().out
    for device in ("cpu", "cuda:0"):
        assert main(["evaluate", str(tmp_path / "run"), "--json", "--device", device]) == 0
        assert json.loads(capsys.readouterr().out)["accuracy"] == 1
    assert main(["predict", str(tmp_path / "run"), str(tmp_path / "photos/red/0.png"), "--device", "cuda"]) == 0
    assert ": red " in capsys.readouterr().out


def test_running_out_of_memory_is_one_line(training, monkeypatch, capsys):
    class Greedy(nn.Linear):
        def forward(self, x):
            return pg.empty(1 << 40, device=x.device)

    monkeypatch.setitem(train.registry.MODELS._factories, "flat", lambda num_classes, input_shape: Greedy(1, 1))
    assert main([*training, "--device", "cuda"]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert "cuda:0 is out of memory" in line
