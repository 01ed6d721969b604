"""NNabla's parameter files: HDF5 (.h5) and protocol buffer (.protobuf)."""

from __future__ import annotations

import io
import math
from collections.abc import Mapping
from functools import cache
from pathlib import PurePath
from typing import IO, Any, NamedTuple

import numpy as np

from pangrad.core.errors import DataError, DTypeError
from pangrad.formats.files import File, blaming, check_expansion, name_of, reading, size_of, writing
from pangrad.formats.messages import Field, message_class

__all__ = ["StoredParameter", "read_parameters", "write_parameters"]


class StoredParameter(NamedTuple):
    array: np.ndarray
    need_grad: bool = True


def read_parameters(source: File, extension: str | None = None) -> dict[str, StoredParameter]:
    """Parameters by scoped name, in the order saved. The format follows `extension`, or else the file's own."""
    name = name_of(source)
    read = _read_h5 if _is_h5(name, extension) else _read_protobuf
    with reading(source) as file, blaming(name):
        return read(file, name)


def write_parameters(target: File, parameters: Mapping[str, StoredParameter], extension: str | None = None) -> None:
    """A path is replaced atomically. HDF5 keeps each array's type; the protocol buffer holds only float32."""
    encode = _encode_h5 if _is_h5(name_of(target), extension) else _encode_protobuf
    for key, (array, _) in parameters.items():
        if array.dtype.kind not in "biuf":
            raise DTypeError(f"An NNabla file can't hold {key!r}, whose type is {array.dtype}. Convert it to float32.")
    content = encode(parameters)
    with writing(target) as file:
        file.write(content)


def _is_h5(name: str, extension: str | None) -> bool:
    extension = (extension or PurePath(name).suffix).lower()
    if extension not in (".h5", ".protobuf"):
        raise DataError(f"{name}: NNabla's parameter files end in .h5 or .protobuf, not {extension!r}.")
    return extension == ".h5"


def _read_h5(file: IO[bytes], name: str) -> dict[str, StoredParameter]:
    import h5py

    file_size = size_of(file)
    with h5py.File(file, "r") as root:
        keys: list[str] = []
        root.visit(keys.append)  # follows no link to another file
        datasets = {key: item for key in keys if isinstance(item := root[key], h5py.Dataset)}
        for key, dataset in datasets.items():
            if dataset.external or dataset.is_virtual:
                raise DataError(f"{name} takes {key!r} from another file, which is not allowed.")
            if "need_grad" not in dataset.attrs or dataset.dtype.kind not in "biuf":
                raise DataError(f"{name} is not an NNabla parameter file: {key!r} is not a parameter.")
        check_expansion(name, file_size, sum(dataset.nbytes for dataset in datasets.values()))
        ordered = sorted(datasets.items(), key=lambda item: item[1].attrs.get("index", 0))
        return {key: StoredParameter(dataset[...], bool(dataset.attrs["need_grad"])) for key, dataset in ordered}


def _encode_h5(parameters: Mapping[str, StoredParameter]) -> memoryview:
    import h5py

    buffer = io.BytesIO()  # HDF5 recovers badly from a full disk, so it never meets the disk
    with h5py.File(buffer, "w") as root:
        for index, (key, (array, need_grad)) in enumerate(parameters.items()):
            root.create_dataset(key, data=array).attrs.update(need_grad=bool(need_grad), index=index)
    return buffer.getbuffer()


@cache
def _file_class() -> Any:
    messages = {
        "File": [Field(200, "parameter", "Parameter", "repeated")],
        "Parameter": [
            Field(1, "variable_name", "string"),
            Field(20, "shape", "Shape"),
            Field(100, "data", "bytes"),  # packed floats are these very bytes, without a Python object for each
            Field(101, "need_grad", "bool"),
        ],
        "Shape": [Field(1, "dim", "int64", "packed")],
    }
    return message_class("File", messages)


def _read_protobuf(file: IO[bytes], name: str) -> dict[str, StoredParameter]:
    parameters = {}
    for entry in _file_class().FromString(file.read()).parameter:
        values, shape = np.frombuffer(entry.data, "<f4"), tuple(entry.shape.dim)
        if values.size != math.prod(shape):
            raise DataError(f"{name} is damaged: {entry.variable_name!r} has shape {shape} but {values.size} values.")
        parameters[entry.variable_name] = StoredParameter(values.astype(np.float32).reshape(shape), entry.need_grad)
    if not parameters:
        raise DataError(f"{name} is empty, or is not an NNabla parameter file.")
    return parameters


def _encode_protobuf(parameters: Mapping[str, StoredParameter]) -> bytes:
    message = _file_class()()
    for key, (array, need_grad) in parameters.items():
        entry = message.parameter.add(variable_name=key, shape={"dim": array.shape}, data=array.astype("<f4").tobytes())
        if need_grad:  # NNabla leaves a false value out
            entry.need_grad = True
    return message.SerializeToString()
