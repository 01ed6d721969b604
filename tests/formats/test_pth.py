import io
import pickle
import struct
import zipfile
from collections import OrderedDict
from pathlib import Path

import numpy as np
import pytest

from pangrad.core.errors import DataError, DTypeError, UnsupportedError
from pangrad.formats.pth import Call, Global, Hooks, Instance, Storage, StoredTensor, read_pth, write_pth

FILES = Path(__file__).parent / "files"
FORMATS = pytest.mark.parametrize("legacy", [False, True], ids=["zip", "legacy"])


def saved(value, *arguments, **options):
    buffer = io.BytesIO()
    write_pth(buffer, value, *arguments, **options)
    return buffer.getvalue()


def loaded(content, hooks=None):
    return read_pth(io.BytesIO(content), hooks)


@pytest.fixture(params=[None, False, True], ids=["original", "rewritten as zip", "rewritten as legacy"])
def read(request):
    def read(name):
        value = read_pth(FILES / name)
        return value if request.param is None else loaded(saved(value, legacy=request.param))

    return read


def summary(tensor):
    return tensor.array().dtype.name, tensor.array().tolist()


@pytest.mark.parametrize("name", ["tensors_zip.pth", "tensors_legacy.pth"])
def test_views_and_types(read, name):
    got = read(name)
    assert got["again"] is got["base"]
    assert got["window"].storage is got["base"].storage
    assert got["transposed"].array().tolist() == np.arange(12).reshape(3, 4).T.tolist()
    assert summary(got["window"]) == ("float32", [[5, 7], [9, 11]])
    assert (got["expanded"].strides, summary(got["expanded"])) == ((0, 1), ("int64", [[1, 2], [1, 2]]))
    assert (got["half"].array()[2], got["bfloat16"].array()[1]) == (65504, -3.140625)
    assert [summary(tensor) for tensor in got["others"]] == [
        ("float64", [1.5]), ("int8", [-3]), ("uint8", [250]), ("int16", [-300]), ("int32", [70000]),
        ("int64", 2**40), ("bool", [True, False]), ("float32", []),
    ]  # fmt: skip
    assert got["parameter"].is_parameter and got["parameter"].requires_grad


def test_attributes_and_newer_types(read):
    got = read("rare.pth")
    assert (got["noted"].attributes, got["parameter"].attributes) == ({"note": "a"}, {"note": "b"})
    assert not got["parameter"].requires_grad
    assert got["tail"].storage is got["uint16"].storage
    assert [summary(got[name]) for name in ("tail", "complex", "float8")] == [
        ("uint16", [40000, 65535]), ("complex64", [1 + 2j]), ("float8_e4m3fn", [0.5]),
    ]  # fmt: skip
    size, device, dtype = got["things"]
    assert (size.arguments, device.arguments, dtype) == (((2, 3),), ("cuda", 1), Global("torch", "float16"))


def test_a_state_dict_keeps_its_metadata(read):
    state = read("checkpoint.pth")["model"]
    assert (type(state), state._metadata[""]) == (OrderedDict, {"version": 1})
    assert state["head.2.bias"].array()[1] == np.float32(-0.6160146594047546)


class Layer:
    def __init__(self):
        raise AssertionError("ran")


class Layers(Hooks):
    def admit(self, module, name):
        return type(name, (Layer,), {})


@pytest.mark.parametrize(("name", "cls"), [("whole_convnet_legacy.pth", "Sequential"), ("whole_tagger.pth", "Tagger")])
def test_a_whole_model_needs_its_classes_admitted(name, cls):
    with pytest.raises(pickle.UnpicklingError, match=f"{name} names .*{cls}"):
        read_pth(FILES / name)
    model = read_pth(FILES / name, Layers())
    assert type(model).__name__ == cls
    assert next(iter(model._modules.values()))._parameters["weight"].is_parameter


@FORMATS
def test_describe_gives_names_and_keeps_identity(legacy):
    def describe(value):
        if isinstance(value, Layer):
            return Instance(Global("torch.nn", "Linear"), {"me": value, "pair": (weight, weight, weight[:])})
        return StoredTensor.from_array(value) if isinstance(value, np.ndarray) else None

    weight = np.ones(2)
    got = loaded(saved(object.__new__(Layer), describe, legacy=legacy), Layers())
    assert (type(got).__name__, got.me) == ("Linear", got)
    assert got.pair[0] is got.pair[1] is not got.pair[2]
    assert got.pair[0].storage is got.pair[2].storage


def test_zip_members_are_named_after_the_file_and_aligned(tmp_path):
    write_pth(tmp_path / "net.pth", [StoredTensor.from_array(np.ones(n, np.int8)) for n in (3, 70)])
    content = (tmp_path / "net.pth").read_bytes()
    members = zipfile.ZipFile(io.BytesIO(content)).infolist()
    assert {"net/data.pkl", "net/data/0", "net/data/1", "net/version"} <= {member.filename for member in members}
    for member in members:
        assert (
            member.header_offset + 30 + sum(struct.unpack_from("<HH", content, member.header_offset + 26))
        ) % 64 == 0


def test_a_failed_save_keeps_the_old_file(tmp_path):
    (tmp_path / "net.pth").write_bytes(b"old")
    with pytest.raises(DTypeError):
        write_pth(tmp_path / "net.pth", StoredTensor.from_array(np.array(["text"])))
    assert (tmp_path / "net.pth").read_bytes() == b"old"


@FORMATS
@pytest.mark.parametrize(
    "view",
    [(1, (4,), (1,)), (0, (3,), (2,)), (3, (2,), (-1,)), (-1, (1,), (1,)), (0, (2,), ()), (0, (2**62, 8), (0, 0))],
)
def test_a_view_outside_its_storage_is_refused(legacy, view):
    call = Call(Global("torch._utils", "_rebuild_tensor_v2"), (Storage(np.zeros(4)), *view, False, {}))
    with pytest.raises(DataError, match=r"outside its storage|not counts"):
        loaded(saved(call, legacy=legacy))


def zipped(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


ONES = StoredTensor.from_array(np.ones(300, np.uint8))
BAD = {
    "flipped bit": (saved(ONES).replace(b"\1" * 9, b"\1" * 8 + b"\3", 1), DataError, "CRC"),
    "cut zip": (saved(ONES)[:-30], DataError, "truncated"),
    "cut legacy": (saved(ONES, legacy=True)[:-1], DataError, "truncated"),
    "huge claim": (saved(ONES, legacy=True).replace(b"M\x2c\x01", b"L%dL\n" % 2**50, 1), DataError, "truncated"),
    "empty": (b"", DataError, "truncated"),
    "plain pickle": (pickle.dumps(np.ones(2)), DataError, "torch.save didn't write it"),
    "other zip": (zipped({"a/b": ""}), DataError, "not PyTorch's"),
    "pointer": (b"version https://git-lfs.github.com/spec/v1\n", DataError, "git lfs pull"),
    "code": (saved(Call(Global("os", "getcwd"), ())), pickle.UnpicklingError, "os.getcwd"),
    "script": (zipped({"a/constants.pkl": ""}), DataError, "data.pkl"),
    "sparse": (
        saved(Call(Global("torch._utils", "_rebuild_sparse_tensor"), ("torch.sparse_coo", ()))),
        UnsupportedError,
        "sparse",
    ),
}


@pytest.mark.parametrize(("content", "error", "cause"), BAD.values(), ids=BAD)
def test_a_bad_file_is_named(tmp_path, content, error, cause):
    (tmp_path / "net.pth").write_bytes(content)
    with pytest.raises(error, match=f"net.pth .*{cause}"):
        read_pth(tmp_path / "net.pth")


def test_expansion_is_limited(monkeypatch):
    monkeypatch.setattr("pangrad.formats.files.EXPANSION_FLOOR_BYTES", 0)
    monkeypatch.setattr("pangrad.formats.files.MAX_EXPANSION", 100)
    with pytest.raises(DataError, match="past the limit"):
        loaded(zipped({"a/data.pkl": bytes(1 << 20)}))
