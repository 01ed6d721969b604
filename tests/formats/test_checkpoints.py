"""MindSpore's, Paddle's and NNabla's files, and damage to every format."""

import io
import pickle
import random
from pathlib import Path

import h5py
import ml_dtypes
import numpy as np
import pytest

from pangrad.core.errors import DataError, PangradError
from pangrad.formats import ckpt
from pangrad.formats.ckpt import read_ckpt, write_ckpt
from pangrad.formats.nnabla_parameters import read_parameters, write_parameters
from pangrad.formats.pdparams import NamedArray, read_pdparams, write_pdparams
from pangrad.formats.pth import read_pth

FILES = Path(__file__).parent / "files"


def test_ckpt_values():
    got = read_ckpt(FILES / "small_net.ckpt") | read_ckpt(FILES / "checksum.ckpt")
    assert (got["conv.weight"].shape, got["conv.weight"].flat[-1]) == ((4, 1, 3, 3), np.float32(0.1272851526737213))
    np.testing.assert_array_equal(got["epoch"], np.array(4, np.int64), strict=True)
    assert (got["w"].dtype, got["w"].tolist(), got["note"], got["done"]) == (ml_dtypes.bfloat16, [1.5, 2], "é", True)


@pytest.mark.parametrize("name", ["small_net.ckpt", "checksum.ckpt"])
def test_ckpt_is_written_byte_for_byte_as_by_mindspore(tmp_path, name):
    write_ckpt(tmp_path / name, read_ckpt(FILES / name), checksum=name == "checksum.ckpt")
    assert (tmp_path / name).read_bytes() == (FILES / name).read_bytes()


def test_ckpt_slices_are_joined(tmp_path, monkeypatch):
    monkeypatch.setattr(ckpt, "_SLICE_BYTES", 16)
    write_ckpt(tmp_path / "a", {"big": np.arange(6, dtype=">i8").reshape(2, 3).T, "none": np.ones(0), "text": ""})
    assert (tmp_path / "a").read_bytes().count(b"big") == 3
    got = read_ckpt(tmp_path / "a")
    assert (got["big"].tolist(), got["none"].shape, got["text"]) == ([[0, 3], [1, 4], [2, 5]], (0,), "")


def test_ckpt_checksum_is_verified():
    with pytest.raises(DataError, match="checksum"):
        read_ckpt(io.BytesIO((FILES / "checksum.ckpt").read_bytes().replace(b"note", b"nose")))


def test_paddle_values():
    bias = read_pdparams(FILES / "small_net.pdparams")["head.2.bias"]
    assert (bias.name, bias.array[-1]) == ("linear_0.b_0", np.float32(0.028961125761270523))
    assert read_pdparams(FILES / "small_net.pdopt")["LR_Scheduler"] == {"last_epoch": 4, "last_lr": 0.006561}
    bundle = read_pdparams(FILES / "bundle.pd", lambda name, array: (name, array.dtype.name, array.tolist()))
    assert bundle == {"epoch": 7, "nested": [("best", "bfloat16", [1.5])], "pair": (1, 2)}


@pytest.mark.parametrize("name", ["small_net.pdparams", "small_net.pdopt", "bundle.pd"])
def test_paddle_files_are_written_as_by_paddle(tmp_path, name):
    write_pdparams(tmp_path / "new" / name, read_pdparams(FILES / name))
    got, want = (pickle.loads((folder / name).read_bytes()) for folder in (tmp_path / "new", FILES))
    np.testing.assert_equal(got, want)


def test_paddle_nested_state_dicts_keep_their_tensors(tmp_path):
    write_pdparams(tmp_path / "a", {"model": {"w": NamedArray("w_0", np.ones(1))}})
    assert pickle.loads((tmp_path / "a").read_bytes()) == {"model": {"w": ("w_0", [1])}}


def test_paddle_split_arrays_are_joined():
    table = {"w": {"OriginShape": (2, 2), "slices": ["w@@.0", "w@@.1"]}}
    content = pickle.dumps({"w@@.0": np.arange(3), "w@@.1": np.array([3]), "UnpackBigParamInfor@@": table}, 2)
    np.testing.assert_equal(read_pdparams(io.BytesIO(content)), {"w": [[0, 1], [2, 3]]})


@pytest.mark.parametrize("rewritten", [None, "copy.h5", "copy.protobuf"])
@pytest.mark.parametrize("name", ["small_net.h5", "small_net.protobuf"])
def test_nnabla_values(tmp_path, name, rewritten):
    got = read_parameters(FILES / name)
    if rewritten:
        write_parameters(tmp_path / rewritten, got)
        got = read_parameters(tmp_path / rewritten)
    assert [key.rpartition("/")[2] for key in got] == ["W", "b", "beta", "gamma", "mean", "var", "W", "b"]
    assert [key for key, parameter in got.items() if not parameter.need_grad] == ["stem/bn/mean", "stem/bn/var"]
    weight = got["head/affine/W"].array
    assert (weight.shape, weight.flat[-1]) == ((48, 2), pytest.approx(-0.08792313933372498))


def test_nnabla_protobuf_is_written_byte_for_byte_as_by_nnabla(tmp_path):
    write_parameters(tmp_path / "a.protobuf", read_parameters(FILES / "small_net.h5"))
    assert (tmp_path / "a.protobuf").read_bytes() == (FILES / "small_net.protobuf").read_bytes()


@pytest.mark.parametrize(
    ("options", "attributes", "cause"),
    [
        ({"shape": (2,)}, {}, "not an NNabla parameter file"),
        ({"shape": (2**40,), "chunks": (8,)}, {"need_grad": True}, "past the limit"),
        ({"shape": (2,), "external": [("other.bin", 0, 8)]}, {"need_grad": True}, "another file"),
    ],
)
def test_nnabla_refuses_other_hdf5(tmp_path, options, attributes, cause):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file.create_dataset("w", dtype="f4", **options).attrs.update(attributes)
    with pytest.raises(DataError, match=cause):
        read_parameters(tmp_path / "a.h5")


READERS = {
    "small_net.ckpt": read_ckpt,
    "small_net.pdparams": read_pdparams,
    "small_net.protobuf": read_parameters,
    "small_net.h5": read_parameters,
    "tensors_zip.pth": read_pth,
    "tensors_legacy.pth": read_pth,
}


@pytest.mark.parametrize("kept", [0, 1, 100, -1])
@pytest.mark.parametrize("name", READERS)
def test_a_truncated_file_is_named(tmp_path, name, kept):
    (tmp_path / name).write_bytes((FILES / name).read_bytes()[:kept])
    with pytest.raises(DataError, match=f"{name} is (truncated|empty)"):
        READERS[name](tmp_path / name)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", [name for name in READERS if name != "small_net.h5"])  # libhdf5 is not ours to fuzz
def test_damage_gives_a_value_or_an_error_naming_the_file(name):
    rng, refused = random.Random(0), 0
    for _ in range(200):
        file = io.BytesIO((FILES / name).read_bytes())
        file.name = name
        file.getbuffer()[rng.randrange(len(file.getvalue()))] = rng.randrange(256)
        try:
            READERS[name](file)
        except PangradError as error:
            assert name in str(error)
            refused += 1
    assert refused > 10
