"""PyTorch programs on a GPU. Few shapes and types occur, since each new kernel must be compiled."""

import copy
import io

import numpy as np
import pytest

from pangrad import ops
from pangrad.core.device import gpu_count, on_device, placement
from pangrad.dialects import torch, torchvision
from pangrad.dialects.torch import nn
from pangrad.dialects.torch.nn import functional as F
from pangrad.dialects.torch.utils import checkpoint, data, dlpack
from pangrad.formats import pth


@pytest.fixture(autouse=True)
def defaults_restored():
    generator = ops.random.default_generator()
    yield
    ops.random.set_default_generator(generator)
    torch.set_default_device(None)
    torch.set_default_tensor_type(torch.FloatTensor)
    vars(placement).pop("gpu", None)


def pair():
    return torch.tensor([1.0, 2.0], device="cuda")


def saved(value, **options):
    file = io.BytesIO()
    torch.save(value, file, **options)
    return io.BytesIO(file.getvalue())


MOVES = {
    "name": lambda x: x.to("cuda"),
    "index": lambda x: x.to(0),
    "device": lambda x: x.to(torch.device("cuda", 0), torch.float32, True, True),
    "keyword": lambda x: x.to(device="cuda:0", non_blocking=True),
    "tensor": lambda x: x.to(pair()),
    "cuda": lambda x: x.pin_memory().cuda(non_blocking=True),
    "type": lambda x: x.type("torch.cuda.FloatTensor"),
    "type_as": lambda x: x.type_as(pair()),
    "legacy": lambda x: torch.cuda.FloatTensor(x.tolist()),
    "as_tensor": lambda x: torch.as_tensor(x.numpy(), device="cuda"),
    "copy_": lambda x: torch.empty(2, device="cuda").copy_(x),
    "deepcopy": lambda x: copy.deepcopy(x.cuda()),
    "dlpack": lambda x: torch.from_dlpack(x.cuda()),
}


@pytest.mark.parametrize("move", MOVES.values(), ids=MOVES)
def test_ways_to_the_gpu(move):
    x = move(torch.tensor([1.0, 2.0]))
    assert (x.device, x.is_cuda, x.is_cpu, x.get_device()) == (torch.device("cuda:0"), True, False, 0)
    assert x.type() == "torch.cuda.FloatTensor" and isinstance(x, torch.cuda.FloatTensor)
    assert not isinstance(x, torch.FloatTensor) and x.type(torch.FloatTensor).is_cpu
    assert repr(x) == "tensor([1., 2.], device='cuda:0')"
    assert x.cpu().numpy().tolist() == x.numpy(force=True).tolist() == [1, 2]
    assert x.cuda() is x and x.to("cuda") is x and x.to("cuda", copy=True) is not x


FACTORIES = {
    "zeros": lambda **where: torch.zeros(2, **where),
    "full": lambda **where: torch.full((2,), 1.0, **where),
    "tensor": lambda **where: torch.tensor([1], **where),
    "asarray": lambda **where: torch.asarray([1], **where),
    "arange": lambda **where: torch.arange(2, **where),
    "eye": lambda **where: torch.eye(2, **where),
    "window": lambda **where: torch.hann_window(2, **where),
    "rand": lambda **where: torch.rand(2, **where),
    "normal": lambda **where: torch.normal(0, 1, (2,), **where),
    "randint": lambda **where: torch.randint(3, (2,), **where),
    "randperm": lambda **where: torch.randperm(2, **where),
    "weight": lambda **where: nn.Linear(2, 2, **where).weight,
    "buffer": lambda **where: nn.BatchNorm1d(2, **where).running_var,
}


@pytest.mark.parametrize("make", FACTORIES.values(), ids=FACTORIES)
def test_factories_follow_the_programs_default_not_the_engines(make, gpu):
    assert make(device=0).is_cuda
    with on_device(gpu):
        assert make().is_cpu
    with torch.device("cuda"):
        assert make().is_cuda and make(device="cpu").is_cpu
    assert make().is_cpu
    torch.set_default_device("cuda")
    assert make().is_cuda and torch.get_default_device() == torch.device("cuda:0")


def test_new_tensors_lie_beside_their_model():
    x = pair()
    made = [torch.zeros_like(x), torch.randn_like(x), torch.full_like(x, 2.0), torch.randint_like(x, 3)]
    made += [x.new_ones(2), x.new_tensor([1]), x.new(2), torch.tensor(x), x.nonzero(), torch.isclose(x, x)]
    assert all(y.is_cuda for y in made) and torch.zeros_like(x, device="cpu").is_cpu
    assert torch.equal(x, pair()) and not torch.allclose(x, made[0]) and torch.equal(x.bfloat16(), x.bfloat16())


def test_only_a_default_tensor_type_moves_the_legacy_constructor():
    torch.set_default_device("cuda")
    assert torch.Tensor([1]).is_cpu and torch.from_numpy(np.ones(1)).is_cpu
    torch.set_default_device(None)
    torch.set_default_tensor_type(torch.cuda.FloatTensor)
    assert repr(torch.Tensor([1])) == repr(torch.tensor([1.0])) == "tensor([1.])" and torch.Tensor([1]).is_cuda
    assert repr(torch.FloatTensor([1])) == "tensor([1.], device='cpu')"


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda: pair().numpy(), TypeError, "can't convert cuda:0 device type tensor to numpy"),
        (lambda: np.asarray(pair()), TypeError, "cpu"),
        (lambda: pair() + torch.ones(2), RuntimeError, "one device"),
        (lambda: pair().pin_memory(), RuntimeError, "pinned"),
        (lambda: pair().to(gpu_count()), RuntimeError, "numbered"),
        (lambda: pair().to("mps"), RuntimeError, "not available"),
        (lambda: torch.cuda.set_device("cpu"), ValueError, "cuda device"),
        (lambda: torch.empty(2**42, device="cuda"), torch.cuda.OutOfMemoryError, "out of memory"),
        (lambda: torch.testing.assert_close(pair(), pair().cpu()), AssertionError, "cuda:0"),
        (lambda: torch.load(saved(pair()), {"cuda:0": "cuda:99"}), RuntimeError, "map_location"),
    ],
)
def test_errors(call, error, words):
    with pytest.raises(error, match=words):
        call()


@pytest.mark.parametrize("zipped", [True, False])
def test_files_keep_devices_and_views(zipped):
    base = torch.arange(4.0, device="cuda")
    content = {"base": base, "view": base[2:], "weight": nn.Parameter(pair()), "host": torch.ones(1)}
    file = saved(content, _use_new_zipfile_serialization=zipped)
    assert [x.storage.location for x in pth.read_pth(file).values()] == ["cuda:0"] * 3 + ["cpu"]
    for location, on_gpu in [
        (None, [True, False]),
        ("cpu", [False, False]),
        (torch.device("cuda"), [True, True]),
        ({"cuda:0": "cpu", "cpu": "cuda:0"}, [False, True]),
        (lambda storage, tag: storage, [False, False]),
        (lambda storage, tag: storage.cuda(0), [True, True]),
        (lambda storage, tag: None, [True, False]),
    ]:
        file.seek(0)
        loaded = torch.load(file, location)
        assert [loaded[name].is_cuda for name in ("weight", "host")] == on_gpu
        assert loaded["weight"].requires_grad and loaded["weight"].tolist() == [1, 2]
        loaded["view"].zero_()
        assert loaded["base"].tolist() == [0, 1, 0, 0]


def test_each_gpu_has_a_random_stream_of_its_own():
    torch.manual_seed(1)
    host, state = torch.get_rng_state(), torch.cuda.get_rng_state()
    ones = torch.ones(64, device="cuda")

    def draws():
        return torch.randn(2, device="cuda").tolist(), F.dropout(ones).tolist()

    first = draws()
    assert torch.equal(host, torch.get_rng_state()) and draws() != first
    for rewind in (lambda: torch.cuda.set_rng_state(state), lambda: torch.cuda.manual_seed_all(1)):
        rewind()
        assert draws() == first
    own = torch.Generator(device="cuda").manual_seed(1)
    assert own.device.type == "cuda" and torch.randn(2, device="cuda", generator=own).tolist() == first[0]
    output = checkpoint.checkpoint(F.dropout, ones.requires_grad_(), use_reentrant=False)
    output.backward(torch.ones_like(ones))
    assert ones.grad.tolist() == output.tolist()


def test_questions_about_the_machine():
    assert torch.cuda.is_available() and torch.accelerator.current_accelerator() == torch.device("cuda")
    properties = torch.cuda.get_device_properties(0)
    assert (properties.major, properties.minor) == torch.cuda.get_device_capability()
    assert properties.name == torch.cuda.get_device_name("cuda") and int(torch.version.cuda.split(".")[0]) >= 12
    assert not torch.backends.cudnn.is_available() or torch.backends.cudnn.version() > 8000
    with torch.cuda.device(last := torch.cuda.device_count() - 1):
        assert torch.empty(1, device="cuda").get_device() == torch.cuda.current_device() == last
    assert torch.accelerator.current_device_index() == 0


def test_memory_counts():
    torch.cuda.reset_peak_memory_stats()
    before = torch.cuda.memory_allocated()
    x = torch.empty(2**24, dtype=torch.uint8, device="cuda")
    held = torch.cuda.memory_allocated()
    assert before < held <= torch.cuda.memory_reserved() <= torch.cuda.mem_get_info()[1]
    del x
    assert torch.cuda.memory_allocated() < held <= torch.cuda.max_memory_allocated()
    torch.cuda.empty_cache()
    torch.cuda.reset_peak_memory_stats()
    assert torch.cuda.max_memory_allocated() < held


def test_what_programs_ask_of_a_gpu():
    torch.cuda.init()
    torch.cuda.ipc_collect()
    found, capability = torch.cuda.get_device_properties(), torch.cuda.get_device_capability()
    assert (found.name, (found.major, found.minor)) == (torch.cuda.get_device_name(), capability)
    assert torch.cuda.is_bf16_supported() == (found.major >= 8) and not torch.cuda.is_current_stream_capturing()
    assert all(name in torch.cuda.memory_summary() for name in torch.cuda.memory_stats())
    torch.cuda.manual_seed(5)
    state = torch.cuda.get_rng_state()
    torch.cuda.manual_seed(6)
    torch.cuda.set_rng_state(state)
    assert torch.cuda.initial_seed() == 5


def test_streams_and_events():
    side, (start, end) = torch.cuda.Stream(), (torch.cuda.Event(enable_timing=True) for _ in range(2))
    start.record()
    with torch.cuda.stream(side):
        assert torch.cuda.current_stream() is side
        x = pair().to("cpu", non_blocking=True)
    torch.cuda.current_stream().wait_stream(side)
    end.record()
    torch.cuda.synchronize()
    assert torch.cuda.current_stream() is torch.cuda.default_stream()
    assert end.query() and start.elapsed_time(end) >= 0 and x.tolist() == [1, 2]


@pytest.mark.parametrize("device", ["cpu", "cuda"])
def test_a_capsule_shares_memory_once(device):
    x = torch.ones(2, device=device)
    capsule = dlpack.to_dlpack(x)
    dlpack.from_dlpack(capsule).zero_()
    assert x.tolist() == [0, 0]
    with pytest.raises(RuntimeError, match="capsule"):
        dlpack.from_dlpack(capsule)


def test_autocast():
    x, far = torch.ones(2, 2, device="cuda"), torch.full((2, 2), 1000.0, device="cuda")
    with torch.autocast("cuda"), torch.autocast("cpu", enabled=False):
        assert torch.is_autocast_enabled() and (x @ x).dtype == torch.float16
        assert nn.MSELoss()(x @ x, far.half()).item() == 998**2  # beyond float16
        assert (far.half() ** 2).max().item() == 1e6 and (x.half() * 20).exp().isfinite().all()
        assert {f(x.half()).dtype for f in (torch.log, torch.prod, torch.norm)} == {torch.float32}
        assert nn.GRU(2, 2).cuda()(x)[0].isfinite().all()
        with torch.cuda.amp.autocast(False):
            assert (x @ x).dtype == torch.float32
    assert not torch.is_autocast_enabled()


def test_the_scaler_skips_an_overflow_and_grows_again():
    weight, scaler = nn.Parameter(pair()), torch.cuda.amp.GradScaler(init_scale=8.0, growth_interval=2)
    optimizer, seen = torch.optim.SGD([weight], lr=1.0), []
    for slope in (1.0, float("inf"), 1.0, 1.0):
        optimizer.zero_grad()
        scaler.scale(weight * slope).backward(torch.ones_like(weight))
        assert weight.grad.tolist() == [slope * scaler.get_scale()] * 2
        scaler.step(optimizer)
        with pytest.raises(RuntimeError, match="already"):
            scaler.unscale_(optimizer)
        scaler.update()
        scaler.load_state_dict(scaler.state_dict())
        seen.append((weight.tolist()[0], scaler.get_scale()))
    assert seen == [(0, 8), (0, 4), (-1, 4), (-2, 8)]


def losses_on(device):
    torch.manual_seed(0)
    loader = data.DataLoader(data.TensorDataset(torch.randn(4, 2), torch.randn(4, 2)), 2, True, pin_memory=True)
    model = nn.Linear(2, 2)
    optimizer, losses = torch.optim.SGD(model.parameters(), lr=0.1, momentum=0.9), []
    run = nn.DataParallel(model, [0]) if device == "cuda" else model
    for _ in range(2):
        for inputs, targets in loader:
            assert inputs.is_pinned()
            optimizer.zero_grad()
            loss = F.mse_loss(run(inputs), targets.to(device, non_blocking=True))
            loss.backward()
            optimizer.step()
            losses.append(loss.item())
        for holder in (model, optimizer):
            holder.load_state_dict(torch.load(saved(holder.state_dict()), "cpu"))
    assert optimizer.state[model.weight]["momentum_buffer"].device.type == model.weight.device.type == device
    assert model.cpu().weight.grad.is_cpu
    return losses


def test_training_gives_the_cpus_losses():
    np.testing.assert_allclose(losses_on("cuda"), losses_on("cpu"), rtol=1e-4)


def test_a_picture_of_gpu_tensors():
    images, files = torch.rand(2, 3, 2, 2), (io.BytesIO(), io.BytesIO())
    assert torchvision.utils.make_grid(images.cuda()).is_cuda
    for batch, file in zip((images, images.cuda()), files, strict=True):
        torchvision.utils.save_image(batch, file, "png")
    assert files[0].getvalue() == files[1].getvalue()
