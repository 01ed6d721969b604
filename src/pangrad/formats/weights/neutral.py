"""The formats that belong to no framework: safetensors and NumPy's .npz."""

from __future__ import annotations

import json
import math
import os
import zipfile

import numpy as np
import safetensors
import safetensors.numpy

from pangrad.core.errors import DataError, DTypeError, UnsupportedError
from pangrad.formats.atomic import atomic_path, atomic_write
from pangrad.formats.checkpoints import read_checkpoint
from pangrad.formats.files import check_expansion
from pangrad.formats.weights.contents import Arrays, Contents, flatten

_ORDER = "order"  # safetensors sorts its entries, but Keras and NNabla go by their order
_TURNS = 16


def read_safetensors(path: str) -> Contents:
    with safetensors.safe_open(path, "numpy") as file:
        metadata, names = file.metadata() or {}, file.keys()
        if eight_bit := [name for name in names if file.get_slice(name).get_dtype().startswith("F8")]:
            raise UnsupportedError(
                f"{path}: {eight_bit[0]!r} is an 8-bit float, which pangrad can't read from safetensors."
            )
    if "pangrad" in metadata:
        return flatten(read_checkpoint(path), path)
    if metadata.get(_ORDER, "").startswith("["):
        places = {name: place for place, name in enumerate(json.loads(metadata[_ORDER]))}
        names.sort(key=lambda name: places.get(name, math.inf))
    arrays: Arrays = {}
    while len(arrays) < len(names):  # in turns, since what has been read stays mapped until the file is closed
        with safetensors.safe_open(path, "numpy") as file:
            room = os.path.getsize(path) // _TURNS
            while room >= 0 and len(arrays) < len(names):
                name = names[len(arrays)]
                arrays[name] = file.get_tensor(name)
                room -= arrays[name].nbytes
    return Contents(arrays)


def write_safetensors(path: str, arrays: Arrays) -> None:
    for name, array in arrays.items():
        if name == "__metadata__":
            raise DataError(f"A safetensors file can't hold a tensor named {name!r}. Rename it.")
        if array.dtype == np.complex128 or array.dtype.name.startswith("float8"):
            raise DTypeError(f"pangrad can't write {name!r}, whose type is {array.dtype}, to a safetensors file.")
    # The library writes each array's memory as it lies. Hugging Face's loaders insist on a "format".
    dense = {name: np.asarray(array, order="C") for name, array in arrays.items()}
    with atomic_path(path) as draft:
        mode = draft.stat().st_mode
        try:
            safetensors.numpy.save_file(dense, draft, {"format": "pt", _ORDER: json.dumps(list(arrays))})
        except safetensors.SafetensorError as error:
            raise OSError(f"{path} can't be written: {error}") from None
        draft.chmod(mode)  # the library puts a private file in the draft's place


def read_npz(path: str) -> Contents:
    contents = Contents()
    with zipfile.ZipFile(path) as archive:
        check_expansion(path, os.path.getsize(path), sum(member.file_size for member in archive.infolist()))
        for member in archive.infolist():
            contents.add(member.filename.removesuffix(".npy"), _read_npy(archive, member), path)
    return contents


def _read_npy(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> np.ndarray | None:
    """None for an array of objects, which is a pickle."""
    if not member.filename.endswith(".npy"):
        return None
    with archive.open(member) as stream:
        major, _ = np.lib.format.read_magic(stream)
        read_header = np.lib.format.read_array_header_1_0 if major == 1 else np.lib.format.read_array_header_2_0
        shape, _, dtype = read_header(stream)
        if dtype.hasobject:
            return None
        if math.prod(shape) * dtype.itemsize != member.file_size - stream.tell():
            raise ValueError(f"{member.filename} has {member.file_size} bytes for the shape {shape}")
        stream.seek(0)
        return np.lib.format.read_array(stream)


def write_npz(path: str, arrays: Arrays) -> None:
    with atomic_write(path) as file, zipfile.ZipFile(file, "w") as archive:
        for name, array in arrays.items():
            if array.dtype.isbuiltin == 2:
                raise DTypeError(f"NumPy has no {array.dtype}, the type of {name!r}. Choose the dtype float32.")
            if zipfile.ZipInfo(name).filename != name:  # it ends at a NUL, and on Windows loses its backslashes
                raise DataError(f"An .npz file can't hold a tensor named {name!r}. Rename it.")
            with archive.open(f"{name}.npy", "w", force_zip64=True) as stream:
                np.lib.format.write_array(stream, array)
