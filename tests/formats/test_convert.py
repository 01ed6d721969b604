import collections
import io
import json
import os
import pickle
import shutil
import tracemalloc
import zipfile
from pathlib import Path

import numpy as np
import pytest

import pangrad
from pangrad.cli import main
from pangrad.formats import pth, weights
from pangrad.formats.weights.catalog import FORMATS

FILES = Path(__file__).parent / "files"
each_format = pytest.mark.parametrize("format", FORMATS, ids=lambda format: format.title)
ARRAYS = {
    "z.weight": np.arange(6, dtype=np.float32).reshape(2, 3).T,
    "block/é:0": np.array([np.nan, -np.inf, -0.0, 1e-42], np.float32),
    "file": np.array(2.5, np.float32),
    "empty": np.zeros((0, 3), np.float32),
}


def summary(arrays):
    return {name: (array.dtype, array.shape, array.tobytes()) for name, array in arrays.items()}


def target_in(folder, format):
    return folder / f"{format.family}{format.endings[0]}"


def stored(path):
    return weights.read_weights(path)[1].arrays


def test_weights_pass_through_every_format_unchanged(tmp_path):
    source = tmp_path / "start.npz"
    pangrad.save(ARRAYS, source)
    for format in FORMATS:
        target = target_in(tmp_path, format)
        assert main(["convert", str(source), str(target), "--to", format.family]) == 0
        source = target if format.family == "tensorflow" else target.replace(tmp_path / "misnamed.pth")
        found, contents = weights.read_weights(source)
        assert (found, summary(contents.arrays)) == (format, summary(ARRAYS))


@each_format
def test_each_type_is_kept_or_refused(tmp_path, format):
    target = target_in(tmp_path, format)
    for dtype in ("bool", "uint16", "int64", "float16", "bfloat16", "float64", "complex64", "float8_e5m2"):
        arrays = {"x": np.array([0, 1, 3]).astype(dtype)}
        try:
            weights.write_weights(target, arrays, format)
        except pangrad.DTypeError as error:
            assert "'x'" in str(error) and dtype not in ("int64", "float16", "float64")
        else:
            wanted = {"x": arrays["x"].astype("float32")} if target.suffix == ".protobuf" else arrays
            assert summary(stored(target)) == summary(wanted)


@each_format
def test_each_name_is_kept_or_refused(tmp_path, format):
    target = target_in(tmp_path, format)
    odd = ["", "/a", "a//b", "../a", "a/.", "a\0b", "a\\b", "\udc80", "__metadata__", "vars", "model_weights/a"]
    for names in [
        *([name] for name in odd),
        ["a", "a/b"],
        ["optimizer_weights/a", "b"],
        ["StructuredToParameterName@@"],
    ]:
        try:
            weights.write_weights(target, dict.fromkeys(names, np.ones(1, np.float32)), format)
        except pangrad.DataError:
            continue
        assert sorted(stored(target)) == sorted(names)


@each_format
def test_failed_save_leaves_the_old_file(tmp_path, format, monkeypatch):
    target = target_in(tmp_path, format)
    weights.write_weights(target, ARRAYS, format)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    monkeypatch.setattr(os, "fsync", lambda descriptor: os.close(-1))
    with pytest.raises(OSError):
        weights.write_weights(target, {"other": np.ones(1, np.float32)}, format)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


@pytest.mark.parametrize("format", [f for f in FORMATS if f.endings != (".nnp",)], ids=lambda format: format.title)
def test_values_are_never_all_held_twice(tmp_path, format):
    target, size = target_in(tmp_path, format), 8 << 20
    weights.write_weights(target, ARRAYS, format)  # so that imports aren't counted
    arrays = {f"w{number}": np.full(size // 64, number, np.float32) for number in range(16)}
    tracemalloc.start()
    try:
        weights.write_weights(target, arrays, format)
        writing = tracemalloc.get_traced_memory()[1]
        stored(target)
        reading = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert writing < 0.4 * size and reading < 1.4 * size


def test_order_survives_safetensors(tmp_path):
    pangrad.save(pangrad.load(FILES / "tensorflow" / "cnn.h5"), tmp_path / "a.safetensors")
    pangrad.save(pangrad.load(tmp_path / "a.safetensors"), tmp_path / "b.h5", to="keras")
    assert list(stored(tmp_path / "b.h5")) == list(stored(FILES / "tensorflow" / "cnn.h5"))


def test_load_and_save_with_options(tmp_path):
    weight = pangrad.tensor([1.0, 2.0], requires_grad=True)
    pangrad.save({"net": {"fc": [weight, weight[:1]]}, "epoch": 3, "losses": [0.5, 0.25]}, tmp_path / "a.PT")
    assert list(pangrad.load(tmp_path / "a.PT")) == ["net.fc.0", "net.fc.1", "epoch", "losses"]
    loaded = pangrad.load(tmp_path / "a.PT", only="fc.0|epoch", rename={r"^net\.(\w+)": r"\1_"}, dtype="bfloat16")
    assert {name: (x.tolist(), x.dtype) for name, x in loaded.items()} == {
        "fc_.0": ([1, 2], pangrad.bfloat16),
        "epoch": (3, pangrad.int64),
    }
    with pytest.raises(TypeError, match="'note'"):
        pangrad.save({"w": weight, "note": "text"}, tmp_path / "b.pth")


def test_whole_model_gives_its_state_dict():
    assert list(stored(FILES / "whole_tagger.pth"))[:2] == ["embedding.weight", "lstm.weight_ih_l0"]


@pytest.mark.parametrize("name", ["", "checkpoint", "model.ckpt", "model.ckpt.index", "model.ckpt.data-00001-of-00002"])
def test_any_name_of_a_tensorflow_checkpoint_even_after_a_move(tmp_path, name):
    shutil.copytree(FILES / "tensorflow" / "sharded", tmp_path, dirs_exist_ok=True)
    (tmp_path / "checkpoint").write_text(r'model_checkpoint_path: "C:\\runs\\model.ckpt"')
    contents = weights.read_weights(tmp_path / name)[1]
    assert (list(contents.arrays), contents.others) == (["half", "step", "table"], ["words"])


def test_inspect(tmp_path, capsys):
    long = 1e6 + np.arange(600_000) % 3
    pangrad.save(
        {"w\x1b[2J": np.array([1, 3, np.nan], np.float32), "long": long, "none": np.ones(0)}, tmp_path / "a.npz"
    )
    main(["inspect", str(tmp_path / "a.npz"), "--only", "w|none"])
    assert capsys.readouterr().out.splitlines() == [
        "NumPy archive: 2 tensors, 3 values, 12 bytes",
        "name        dtype    shape  min  max  mean  std",
        "'w\\x1b[2J'  float32  (3,)     1    3     2    1  1 NaN or infinite",
        "none        float64  (0,)     -    -     -    -",
    ]
    main(["inspect", str(tmp_path / "a.npz"), "--json"])
    row = json.loads(capsys.readouterr().out)["tensors"][1]
    assert (row["shape"], row["mean"], row["std"]) == ([600_000], pytest.approx(long.mean()), pytest.approx(long.std()))


def test_convert_says_what_it_left_out(tmp_path, capsys):
    assert main(["convert", str(FILES / "small_net.ckpt"), str(tmp_path / "a.npz")]) == 0
    assert capsys.readouterr().err.endswith(": note\n")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("b.h5", "nnabla, keras"),
        ("b.txt", "--to"),
        ("a.npz", "the source itself"),
        ("missing/b.pth", "No such file"),
        ("b.pth --only nothing", "No name matches"),
        ("b.pth --rename ( x", "not a regular expression"),
        ("b.pth --rename a \\9", "can't replace"),
        ("b.pth --rename a b", "both 'a' and 'b'"),
        ("b.pth --dtype float16", "'a' has values too large"),
        ("b.protobuf", "would change the float64 values of 'b'"),
    ],
)
def test_convert_names_the_mistake_and_writes_nothing(tmp_path, monkeypatch, capsys, arguments, message):
    monkeypatch.chdir(tmp_path)
    pangrad.save({"a": 1e6, "b": 0.1}, "a.npz")
    assert main(["convert", "a.npz", *arguments.split()]) == 1
    assert message in capsys.readouterr().err and os.listdir() == ["a.npz"]


class Payload:
    def __reduce__(self):
        return os.mkdir, ("ran",)


def written_by(write, *arguments):
    buffer = io.BytesIO()
    write(buffer, *arguments)
    return buffer.getvalue()


def npz_claiming(shape):
    header = written_by(np.lib.format.write_array_header_1_0, {"descr": "<f4", "fortran_order": False, "shape": shape})
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr("x.npy", header)
    return buffer.getvalue()


def nested(levels, width):
    tree = [0] * 1000
    for _ in range(levels):
        tree = [tree] * width
    return pickle.dumps(tree)


BAD_FILES = {
    "empty": lambda: b"",
    "Git LFS": lambda: b"version https://git-lfs.github.com/spec/v1\n",
    "web page": lambda: b"\n<!DOCTYPE html>",
    "could run code": lambda: pickle.dumps(Payload()),
    "calls .*mkdir": lambda: written_by(pth.write_pth, collections.OrderedDict(w=Payload())),
    "100 levels": lambda: nested(150, 1),
    "1000000 entries": lambda: nested(30, 4),
    "bytes for the shape": lambda: npz_claiming((10**12,)),
    "times its own size": lambda: written_by(
        pth.write_pth, pth.StoredTensor(pth.Storage(np.ones(1)), 0, (10**12,), (0,))
    ),
    "both be named": lambda: pickle.dumps({"a.b": 1, "a": {"b": 2}}),
}


@pytest.mark.parametrize("message", BAD_FILES)
def test_bad_file_is_refused(tmp_path, monkeypatch, message):
    monkeypatch.chdir(tmp_path)
    Path("bad.pth").write_bytes(BAD_FILES[message]())
    with pytest.raises(pangrad.DataError, match=f"bad.pth.*{message}"):
        pangrad.load("bad.pth")
    assert os.listdir() == ["bad.pth"]


@pytest.mark.parametrize("zipped", [True, False])
def test_a_whole_pytorch_model_is_not_replaced_by_tensors(tmp_path, zipped):
    from pangrad.dialects import torch

    model, target = torch.nn.Linear(1, 1), tmp_path / "model.pth"
    torch.save(model.state_dict(), target, _use_new_zipfile_serialization=zipped)
    pangrad.save({"w": np.ones(1)}, target)
    torch.save(model, target, _use_new_zipfile_serialization=zipped)
    with pytest.raises(pangrad.DataError, match="whole PyTorch model"):
        pangrad.save({"w": np.ones(1)}, target)
    assert list(pangrad.load(target)) == ["weight", "bias"]
