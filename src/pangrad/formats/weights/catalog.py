"""The formats: which one a file is in, by its content, and which one a target's name asks for."""

from __future__ import annotations

import errno
import os
import zipfile
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import IO, NamedTuple

from pangrad.core.errors import DataError, UnsupportedError
from pangrad.formats import hdf5, keras
from pangrad.formats.files import blaming
from pangrad.formats.nnp import read_nnp
from pangrad.formats.pth.records import LEGACY_MAGIC
from pangrad.formats.tensorflow.bundles import OBJECT_GRAPH_KEY, Bundle
from pangrad.formats.tensorflow.graphs import looks_like_graph
from pangrad.formats.weights import frameworks, neutral, tensorflow
from pangrad.formats.weights.contents import Arrays, Contents

Name = str | os.PathLike[str]


class Format(NamedTuple):
    family: str
    title: str
    endings: tuple[str, ...]
    read: Callable[[str], Contents]
    write: Callable[[str, Arrays], None]


def _nnabla(title: str, extension: str) -> Format:
    read = partial(frameworks.read_nnabla, extension=extension)
    write = partial(frameworks.write_nnabla, extension=extension)
    return Format("nnabla", title, (extension,), read, write)


SAFETENSORS = Format(
    "safetensors", "safetensors", (".safetensors",), neutral.read_safetensors, neutral.write_safetensors
)
NPZ = Format("numpy", "NumPy archive", (".npz",), neutral.read_npz, neutral.write_npz)
PYTORCH = Format(
    "torch", "PyTorch", (".pth", ".pt", ".bin", ".pth.tar"), frameworks.read_pytorch, frameworks.write_pytorch
)
MINDSPORE = Format("mindspore", "MindSpore", (".ckpt",), frameworks.read_mindspore, frameworks.write_mindspore)
PADDLE = Format("paddle", "Paddle", (".pdparams", ".pdopt"), frameworks.read_paddle, frameworks.write_paddle)
NNABLA_H5 = _nnabla("NNabla HDF5", ".h5")
NNABLA_PROTOBUF = _nnabla("NNabla protocol buffer", ".protobuf")
NNABLA_ARCHIVE = Format("nnabla", "NNabla archive", (".nnp",), frameworks.read_nnp, frameworks.write_nnp)
TENSORFLOW = Format(
    "tensorflow", "TensorFlow checkpoint", (".index",), tensorflow.read_tensorflow, tensorflow.write_tensorflow
)
SAVED_MODEL = Format("tensorflow", "TensorFlow SavedModel", (), tensorflow.read_graph, tensorflow.write_graph)
GRAPH = SAVED_MODEL._replace(title="TensorFlow graph")
KERAS_LAYERS = Format(
    "keras", "Keras HDF5 by layer", (".h5", ".hdf5"), tensorflow.read_keras, tensorflow.write_keras_layers
)
KERAS_PATHS = Format("keras", "HDF5 by path", (".weights.h5",), tensorflow.read_keras, tensorflow.write_keras_paths)
KERAS_ARCHIVE = Format("keras", "Keras archive", (".keras",), tensorflow.read_keras, tensorflow.write_keras_archive)

FORMATS = (
    *(SAFETENSORS, NPZ, PYTORCH, MINDSPORE, PADDLE, NNABLA_H5, NNABLA_PROTOBUF, NNABLA_ARCHIVE),
    *(TENSORFLOW, KERAS_LAYERS, KERAS_PATHS, KERAS_ARCHIVE),
)
FAMILIES = tuple(dict.fromkeys(format.family for format in FORMATS))


def read_weights(source: Name) -> tuple[Format, Contents]:
    """The name of the file plays no part, except that a TensorFlow checkpoint is several files with one prefix."""
    path = os.fspath(source)
    if tensorflow.is_saved_model(path):
        return SAVED_MODEL, SAVED_MODEL.read(path)
    if prefix := tensorflow.find_prefix(path):
        return TENSORFLOW, TENSORFLOW.read(prefix)
    if os.path.exists(path) and not os.path.isfile(path):
        raise DataError(f"{path} is a pipe or a device. Save its content to a file first.")
    with open(path, "rb") as file, blaming(path):
        format = _detect(file, path)
        return format, format.read(path)


def _detect(file: IO[bytes], path: str) -> Format:
    start = file.read(64)
    if start[4:9] == b"\0\0\0\0{":  # first, since the length before it can look like anything
        return SAFETENSORS
    if start.startswith(hdf5.MAGIC):
        with hdf5.opened(file, path) as tree:
            if keras.lists_layers(tree):
                return KERAS_LAYERS
            return NNABLA_H5 if any("need_grad" in data.attrs for data in tree.datasets.values()) else KERAS_PATHS
    if start.startswith(b"PK"):
        with zipfile.ZipFile(file) as archive:
            return _detect_archive(archive.namelist(), path)
    if start.startswith(b"\x80"):  # a pickle
        return PYTORCH if LEGACY_MAGIC.to_bytes(10, "little") in start else PADDLE
    if start.startswith(b"version https://git-lfs"):
        raise DataError(f"{path} is a Git LFS pointer, not the file itself. Run `git lfs pull`.")
    if start.lstrip().lower().startswith((b"<!doctype html", b"<html")):
        raise DataError(f"{path} is a web page, not a file of weights. Download it again.")
    if start.startswith(b"\x1f\x8b"):
        raise DataError(f"{path} is compressed with gzip. Unpack it first.")
    if looks_like_graph(start + file.read(4096)):
        return GRAPH
    if start.startswith((b"\x0a", b"\xc2\x0c")):  # protocol buffers that open with field 1, and with field 200
        return MINDSPORE if start[0] == 0x0A else NNABLA_PROTOBUF
    if ".data-" in path:
        raise DataError(
            f"{path} holds a TensorFlow checkpoint's values, but the .index file that names them is missing."
        )
    raise DataError(f"{path} is {'in no format that pangrad reads' if start else 'empty'}.")


def _detect_archive(members: list[str], path: str) -> Format:
    if any(member.partition("/")[2] == "data.pkl" for member in members):
        return PYTORCH
    if keras.ARCHIVE_WEIGHTS in members:
        return KERAS_ARCHIVE
    if any(member.endswith(("nnp_version.txt", ".nntxt")) for member in members):
        return NNABLA_ARCHIVE
    if any(member.endswith(".npy") for member in members):
        return NPZ
    raise DataError(f"{path} is a zip archive, but of no format that pangrad reads. If weights lie in it, unpack it.")


def format_for(target: Name, family: str | None = None) -> Format:
    """The format that the target's ending stands for. `family` decides where that is ambiguous or unknown."""
    path = os.fspath(target)
    if family is not None and family not in FAMILIES:
        raise DataError(f"The format must be one of {', '.join(FAMILIES)}, not {family!r}.")
    allowed = [format for format in FORMATS if family in (None, format.family)]
    endings = [ending for format in allowed for ending in format.endings if path.lower().endswith(ending)]
    fitting = [format for format in allowed if max(endings, key=len) in format.endings] if endings else allowed
    if len(fitting) > 1 and family is None:
        families = ", ".join(dict.fromkeys(format.family for format in fitting))
        raise DataError(
            f"The name {path} doesn't settle the format. Add --to (in Python, to=) with one of: {families}."
        )
    return fitting[0]


def _model_in(path: str, format: Format) -> str | None:
    """What the target holds that makes it a model, and that tensors alone can't bring back."""
    with suppress(OSError, DataError, UnsupportedError):
        if format is TENSORFLOW and OBJECT_GRAPH_KEY in Bundle(path.removesuffix(".index")):
            return "a TensorFlow object graph"
        if format is NNABLA_ARCHIVE and os.path.isfile(path) and read_nnp(path).definitions.get("network"):
            return "NNabla networks"
        if path.endswith((".h5", ".hdf5", ".keras")) and os.path.isfile(path) and keras.read_keras(path).config:
            return "a Keras model's layers"
        if format is PYTORCH and os.path.isfile(path) and frameworks.holds_pytorch_model(path):
            return "a whole PyTorch model"
    return None


def write_weights(target: Name, arrays: Arrays, format: Format) -> None:
    """An existing target is replaced only by a complete file."""
    path = os.fspath(target)
    if not arrays:
        raise DataError(f"There are no tensors to write to {path}.")
    if not os.path.basename(path):
        raise IsADirectoryError(errno.EISDIR, os.strerror(errno.EISDIR), path)
    if unwritable := [name for name in arrays if name.encode(errors="replace").decode() != name]:
        raise DataError(f"The name {unwritable[0]!r} is not valid Unicode. Rename it.")
    if held := _model_in(path, format):
        raise DataError(f"{path} holds {held}, which would be lost. Choose a new name, or remove it first.")
    format.write(path, arrays)
