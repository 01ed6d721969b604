"""NNabla's parameter files: HDF5 (.h5) and protocol buffer (.protobuf)."""

from __future__ import annotations

import math
import os
from collections.abc import Mapping
from functools import cache
from pathlib import PurePath
from typing import IO, Any, NamedTuple

import numpy as np

from pangrad.core.errors import DataError, DTypeError
from pangrad.formats import hdf5
from pangrad.formats.files import File, blaming, name_of, reading, size_of, writing
from pangrad.formats.messages import Field, message_class, split_fields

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
    write = _write_h5 if _is_h5(name_of(target), extension) else _write_protobuf
    for key, (array, _) in parameters.items():
        if array.dtype.kind not in "biuf" or array.dtype.isbuiltin == 2:  # 2 is for those of ml_dtypes
            raise DTypeError(f"An NNabla file can't hold {key!r}, whose type is {array.dtype}. Convert it to float32.")
    if not parameters and _holds_parameters(target):
        raise DataError(f"There are no parameters to save, so {name_of(target)} keeps those that it has.")
    write(target, parameters)


def _holds_parameters(target: File) -> bool:
    if not isinstance(target, str | os.PathLike) or not os.path.isfile(target):
        return False
    try:
        return bool(read_parameters(target))
    except DataError:
        return False


def _is_h5(name: str, extension: str | None) -> bool:
    extension = (extension or PurePath(name).suffix).lower()
    if extension not in (".h5", ".protobuf"):
        raise DataError(f"{name}: NNabla's parameter files end in .h5 or .protobuf, not {extension!r}.")
    return extension == ".h5"


def _read_h5(file: IO[bytes], name: str) -> dict[str, StoredParameter]:
    with hdf5.opened(file, name) as tree:
        for key, dataset in tree.datasets.items():
            if "need_grad" not in dataset.attrs or dataset.dtype.kind not in "biuf":
                raise DataError(f"{name} is not an NNabla parameter file: {key!r} is not a parameter.")
        ordered = sorted(tree.datasets.items(), key=lambda item: item[1].attrs.get("index", 0))
        return {key: StoredParameter(dataset[...], bool(dataset.attrs["need_grad"])) for key, dataset in ordered}


def _write_h5(target: File, parameters: Mapping[str, StoredParameter]) -> None:
    with hdf5.created(target) as root:
        for index, (key, (array, need_grad)) in enumerate(parameters.items()):
            root.create_dataset(key, data=array).attrs.update(need_grad=bool(need_grad), index=index)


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
    parts = map(_file_class().FromString, split_fields(file, size_of(file)))
    for entry in (entry for part in parts for entry in part.parameter):
        values, shape = np.frombuffer(entry.data, "<f4"), tuple(entry.shape.dim)
        if values.size != math.prod(shape):
            raise DataError(f"{name} is damaged: {entry.variable_name!r} has shape {shape} but {values.size} values.")
        parameters[entry.variable_name] = StoredParameter(values.astype(np.float32).reshape(shape), entry.need_grad)
    if not parameters:
        raise DataError(f"{name} is empty, or is not an NNabla parameter file.")
    return parameters


def _write_protobuf(target: File, parameters: Mapping[str, StoredParameter]) -> None:
    with writing(target) as file:
        for key, (array, need_grad) in parameters.items():  # messages in a row read as one, whose lists are joined
            part = _file_class()()
            entry = part.parameter.add(
                variable_name=key, shape={"dim": array.shape}, data=array.astype("<f4").tobytes()
            )
            if need_grad:  # NNabla leaves a false value out
                entry.need_grad = True
            file.write(part.SerializeToString())
