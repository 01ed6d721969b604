"""Where the torch dialect has rules of its own, which no recording of the original can show."""

import collections
import hashlib
import http.server
import io
import json
import os
import pathlib
import pickle
import sys
import threading
import zipfile
from functools import partial

import numpy as np
import pytest

import pangrad
from pangrad import dialects, ops
from pangrad.core import errors
from pangrad.dialects import kit, torch
from pangrad.dialects.torch import nn
from pangrad.dialects.torch._dispatching import Overrides
from pangrad.dialects.torch._methods import DeclaredMethods
from pangrad.formats import pth
from pangrad.ops.twister import Twister


@pytest.fixture(autouse=True)
def own_default_generator():
    before = ops.random.default_generator()
    yield
    ops.random.set_default_generator(before)


class Net(nn.Module):
    restored = 0

    def __init__(self):
        super().__init__()
        self.layer, self.activation = nn.Linear(2, 2), nn.functional.relu

    def __setstate__(self, state):
        Net.restored += 1
        super().__setstate__(state)

    def forward(self, x):
        return self.activation(self.layer(x))


class MakesFolder:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return os.mkdir, (str(self.path),)


def saved(value):
    buffer = io.BytesIO()
    torch.save(value, buffer)
    return io.BytesIO(buffer.getvalue())


def test_a_bare_load_rebuilds_a_model_without_running_its_code():
    net, x, before = Net(), torch.ones(1, 2), Net.restored
    assert torch.equal(torch.load(saved(net))(x), net(x))
    assert Net.restored == before
    torch.load(saved(net), weights_only=False)
    assert Net.restored == before + 1


def test_a_bare_load_calls_nothing_that_the_file_names(tmp_path):
    with pytest.raises(pickle.UnpicklingError, match="weights_only=False"):
        torch.load(saved(MakesFolder(tmp_path / "made")))
    assert not (tmp_path / "made").exists()


def test_a_model_may_not_hold_an_arbitrary_function():
    net = Net()
    net.activation = os.getcwd
    with pytest.raises(pickle.UnpicklingError, match="getcwd"):
        torch.load(saved(net))


def test_a_trusted_file_may_hold_anything():
    value = {"path": pathlib.PurePosixPath("a/b"), "seen": collections.Counter("aab"), "type": torch.half}
    assert torch.load(saved(value), weights_only=False) == value


def test_only_the_memory_that_tensors_show_is_saved():
    large = torch.arange(1000.0)
    file = saved([large[10:13], large[12:14]])
    assert zipfile.ZipFile(file).getinfo("archive/data/0").file_size == 16
    file.seek(0)
    first, second = torch.load(file)
    first[2] = -1
    assert second.tolist() == [-1, 13]


def test_a_truncated_file_is_named(tmp_path):
    path = tmp_path / "cut.pth"
    path.write_bytes(saved(torch.ones(100)).getvalue()[:300])
    with pytest.raises(pangrad.DataError, match=r"cut\.pth"):
        torch.load(path)


def test_the_seeded_stream_serves_the_engine_and_its_state_is_plain_data():
    torch.manual_seed(0)
    assert torch.randn(2).tolist() == pytest.approx([1.5409961, -0.2934289])  # as PyTorch gives
    state, bytes_ = json.dumps(ops.random.default_generator().get_state()), torch.get_rng_state()
    following = torch.randn(3).tolist()
    ops.random.default_generator().set_state(json.loads(state))
    assert pangrad.random.normal(3).tolist() == following
    torch.set_rng_state(bytes_)
    assert torch.randn(3).tolist() == following


def test_a_long_mask_equals_the_uniform_draws():
    shape = (3, 30000)
    assert np.array_equal(ops.to_numpy(Twister(1).mask(shape, 0.3)), Twister(1).uniform(shape, np.dtype(float)) < 0.3)


def test_a_compiled_module_shares_its_weights_under_the_original_keys():
    net, x = Net(), torch.ones(1, 2)
    compiled = torch.compile(net)
    assert torch.allclose(compiled(x), net(x))
    assert compiled.layer is net.layer
    assert list(compiled.state_dict()) == ["_orig_mod.layer.weight", "_orig_mod.layer.bias"]


def test_functional_call_puts_the_weights_back():
    layer, x = nn.Linear(2, 1, bias=False), torch.ones(2)
    weight = layer.weight
    assert torch.func.functional_call(layer, {"weight": torch.full((1, 2), 3.0)}, x).item() == 6
    assert layer.weight is weight


@pytest.mark.parametrize(
    ("action", "error", "words"),
    [
        (lambda: torch.zeros(1, device="mps"), RuntimeError, "not available"),
        (lambda: torch.jit.save(nn.ReLU(), "model.pt"), NotImplementedError, "torch.save"),
        (lambda: torch.xpu.current_device(), RuntimeError, "is_available"),
        (lambda: torch.save(torch.ones(1, device="meta"), io.BytesIO()), NotImplementedError, "meta"),
        (lambda: torch.eye(2).to_sparse().exp(), NotImplementedError, "sparse"),
        (lambda: torch.ones(1).unsqeeze, AttributeError, "unsqeeze"),
        (lambda: torch.ones(4).as_strided((100,), (1,)), RuntimeError, "outside"),
        (lambda: torch.set_rng_state(torch.zeros(3)), TypeError, "ByteTensor"),
        (lambda: torch.distributions.Normal(0, -1), ValueError, "scale"),
        (lambda: torch.testing.assert_close([torch.ones(2)], [torch.zeros(2)]), AssertionError, "2 / 2"),
    ],
)
def test_refusals(action, error, words):
    with pytest.raises(error, match=words):
        action()


@pytest.mark.skipif(torch.cuda.is_available(), reason="needs a machine without a GPU")
def test_without_a_gpu():
    stored = pth.StoredTensor.from_array(np.ones(1, np.float32))
    stored.storage.location = "cuda:0"
    pth.write_pth(file := io.BytesIO(), stored)
    for action, words in [
        (lambda: torch.ones(1).cuda(), "not available"),
        (lambda: torch.cuda.get_device_name(0), "is_available"),
        (lambda: torch.load(io.BytesIO(file.getvalue())), "map_location"),
    ]:
        with pytest.raises(RuntimeError, match=words):
            action()
    for location in ("cpu", {"cuda:0": "cpu"}, lambda storage, tag: storage):
        assert torch.load(io.BytesIO(file.getvalue()), location).tolist() == [1]
    with torch.autocast("cuda"):
        assert not torch.is_autocast_enabled() and not torch.GradScaler().is_enabled()


def test_sharing_keeps_the_values_and_a_copy_is_private():
    x = torch.arange(6.0).view(2, 3).t().share_memory_()
    assert x.tolist() == [[0, 3], [1, 4], [2, 5]]
    assert x.is_shared()
    assert not x.clone().is_shared()


def test_a_subclass_that_needs_torch_dispatch_is_refused_when_it_is_used():
    class Wrapper(torch.Tensor):
        __torch_function__ = torch._C._disabled_torch_function_impl

        @classmethod
        def __torch_dispatch__(cls, function, types, args=(), kwargs=None):
            return function(*args)

    x = torch.ones(1)
    for make in (Wrapper, lambda x: x.as_subclass(Wrapper), partial(torch.Tensor._make_wrapper_subclass, Wrapper)):
        with pytest.raises(NotImplementedError, match="__torch_dispatch__"):
            make(x)


def python_calls(action):
    action()
    calls = []
    sys.setprofile(lambda frame, event, _: calls.append(frame.f_code.co_name) if event == "call" else None)
    try:
        action()
    finally:
        sys.setprofile(None)
    return calls


def test_the_door_costs_plain_tensors_at_most_one_call(monkeypatch):
    monkeypatch.setattr(Overrides, "in_use", False)
    x, native = torch.ones(2, 2), pangrad.ones((2, 2))
    assert len(python_calls(lambda: x + x)) == len(python_calls(lambda: native + native))
    assert len(python_calls(lambda: x.shape)) <= len(python_calls(lambda: native.shape)) + 1
    assert len(python_calls(lambda: x.exp())) <= len(python_calls(lambda: ops.exp(native))) + 2  # and the body


def test_type_checkers_are_told_of_every_method():
    declared = {name: kit.declaration_of(member) for name, member in vars(torch.Tensor).items() if name[0] != "_"}
    told = {name: kit.declaration_of(member) for name, member in vars(DeclaredMethods).items() if name[0] != "_"}
    bodies = {
        name: each.body.__wrapped__ if each.form == "in place" else each.body for name, each in declared.items() if each
    }
    assert bodies == {name: each.body for name, each in told.items()}


def test_errors_bear_built_in_names_and_the_engines_keep_theirs():
    with pytest.raises(errors.ShapeError) as caught:
        torch.ones(2) + torch.ones(3)
    assert type(pickle.loads(pickle.dumps(caught.value))).__name__ == "RuntimeError"
    assert errors.ShapeError.__name__ == "ShapeError"


def test_settings_that_change_nothing_here(capsys):
    torch.set_num_interop_threads(3)
    assert torch.get_num_interop_threads() == 3
    assert torch.set_flush_denormal(True) is False
    torch.xpu.synchronize()
    torch.xpu.set_device(-1)
    assert not capsys.readouterr().err


def test_weights_are_downloaded_and_checked(tmp_path):
    torch.save({"w": torch.ones(2)}, tmp_path / "w.pt")
    digest = hashlib.sha256((tmp_path / "w.pt").read_bytes()).hexdigest()
    handler = partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            url = f"http://127.0.0.1:{server.server_port}/w.pt"
            torch.hub.download_url_to_file(url, tmp_path / "copy.pt", digest[:8], progress=False)
            loaded = torch.hub.load_state_dict_from_url(url, tmp_path / "cache", progress=False)
        finally:
            server.shutdown()
    assert loaded["w"].tolist() == torch.load(tmp_path / "copy.pt")["w"].tolist() == [1, 1]


def test_values_that_the_first_release_pickled_open():
    stored = pathlib.Path(__file__).parents[2] / "formats/files/pickles_v1/torch_values.pkl"
    dialects.install("torch")
    try:
        held = pickle.loads(stored.read_bytes())
    finally:
        dialects.uninstall()
    assert held["plain"].tolist() == held["transposed"].t().tolist() == held["sparse"].to_dense().tolist()
    assert (held["leaf"].note, held["leaf"].requires_grad, held["leaf"].grad) == ("kept", True, None)
    assert (held["size"], held["dtype"], held["format"]) == ((2, 3), torch.half, torch.channels_last)
    assert (held["function"], held["kind"], held["solve"]) == (torch.relu, torch.FloatTensor, torch.linalg.solve)
    assert held["maximum"].indices.tolist() == [2, 2]
    assert (held["scaler"].is_enabled(), held["scaler"].get_growth_interval()) == (False, 2000)
    assert held["storage"].tolist() == [0, 1, 2, 3, 4, 5]
    assert torch.rand(1, generator=held["generator"]) == torch.rand(1, generator=torch.Generator().manual_seed(3))


def test_in_place_methods_refuse_a_surplus_argument():
    x, y = torch.ones(2), torch.ones(2)
    for method in (x.atan2_, x.mul_, x.hypot_):
        with pytest.raises(TypeError):
            method(y, y)
    assert x.tolist() == [1, 1]


def test_a_saved_tensor_that_a_hook_passes_on_is_still_guarded():
    x = torch.ones(2, requires_grad=True) * 2
    with torch.autograd.graph.saved_tensors_hooks(lambda x: x, lambda x: x):
        y = x.sin()
    x.add_(1)
    with pytest.raises(RuntimeError, match="in-place"):
        y.sum().backward()


def test_native_linalg_and_fft_can_be_imported():
    from pangrad.fft import rfft
    from pangrad.linalg import inv

    assert (rfft, inv) == (pangrad.fft.rfft, pangrad.linalg.inv)


def test_notes_for_nvidia_profilers_need_no_gpu():
    nvtx = torch.cuda.nvtx
    nvtx.range_push("outer")
    with nvtx.range("step {}", 1):
        nvtx.mark("here")
        assert nvtx.range("inner")(torch.neg)(torch.ones(1)).item() == -1
    nvtx.range_pop()


def test_parallel_apply_calls_each_module_and_nothing_is_replicated():
    x, layer = torch.ones(1), nn.Identity()
    results = nn.parallel.parallel_apply([layer, torch.add], [x, (x, x)], [{}, {"alpha": 2}])
    assert [y.item() for y in results] == [1, 3]
    with pytest.raises(errors.UnsupportedError):
        nn.parallel.replicate(layer, [0, 1])


@pytest.mark.parametrize("view", [torch.conj, torch.adjoint, lambda x: x.conj().conj(), lambda x: x.mH[0].real])
def test_a_write_that_could_not_reach_a_conjugates_source_is_refused(view):
    x = torch.full((2, 2), 1 + 2j)
    before = (y := view(x)).clone()
    for write in (y.zero_, lambda: y.mul_(2), lambda: y.__setitem__(0, 1), lambda: torch.neg(before, out=y)):
        with pytest.raises(NotImplementedError, match="conj_physical"):
            write()
    assert torch.equal(y, before)


def test_a_traced_module_says_that_it_cannot_be_saved():
    with pytest.raises(NotImplementedError, match="TorchScript"):
        torch.jit.trace(torch.nn.ReLU(), torch.ones(1)).save("never.pt")


def test_the_description_of_the_machine_names_pangrad():
    assert "by pangrad" in torch.utils.collect_env.get_pretty_env_info()


def test_a_policy_whose_own_operations_would_be_ignored_is_refused():
    from pangrad.dialects.torchvision.transforms import RandAugment

    class Gentle(RandAugment):
        def _augmentation_space(self, bins, size):
            return {}

    with pytest.raises(NotImplementedError, match="_augmentation_space"):
        Gentle()
