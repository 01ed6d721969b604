"""Paddle's .pdparams and .pdopt files, and whatever else `paddle.save` writes: one pickle of containers and arrays."""

from __future__ import annotations

import argparse
import io
import os
import pickle
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import Any

import ml_dtypes
import numpy as np

from pangrad.core import dtypes
from pangrad.core.errors import DataError, DTypeError
from pangrad.formats.files import File, blaming, name_of, reading, require, writing
from pangrad.formats.pickled_numpy import NUMPY_READ_ONLY
from pangrad.formats.pickles import NUMPY, PLAIN, RestrictedUnpickler

__all__ = ["NamedArray", "read_pdparams", "write_pdparams"]

_NAME_TABLE = "StructuredToParameterName@@"
_SPLIT_TABLE = "UnpackBigParamInfor@@"  # under protocols 2 and 3, which can't hold an array of 4 GB

# A checkpoint often holds a run's settings. Another system's path can only be a pure one.
_PATH_CLASSES = {
    "PosixPath": PurePosixPath,
    "PurePosixPath": PurePosixPath,
    "WindowsPath": PureWindowsPath,
    "PureWindowsPath": PureWindowsPath,
    type(Path()).__name__: Path,
}
_PATHS = {f"{module}.{name}": cls for module in ("pathlib", "pathlib._local") for name, cls in _PATH_CLASSES.items()}


def _settings_class(module: str, name: str) -> type | None:
    return argparse.Namespace if (module, name) == ("argparse", "Namespace") else None


@dataclass(eq=False)
class NamedArray:
    """A tensor with its process-wide name, such as `linear_0.w_0`, on which optimizer files key."""

    name: str
    array: np.ndarray


def read_pdparams(
    source: File,
    make_tensor: Callable[[str, np.ndarray], object] = NamedArray,
    *,
    writable: bool = True,
    bare: Callable[[np.ndarray], object] | None = None,
) -> Any:
    """The saved object, with `make_tensor(name, array)` for each tensor. An array saved with no name stays an array.

    In a file that names no tensor, Paddle takes every array of numbers for one; those go through `bare`, if given.
    Arrays that need not be `writable` take half the memory to read.
    """
    named = False

    def tensor(name: str, array: np.ndarray) -> object:
        return make_tensor(require(name, str), _read(array))

    def tensor_from_pair(pair: tuple[str, np.ndarray]) -> object:
        nonlocal named
        named = True
        return tensor(*pair)

    name = name_of(source)
    with reading(source) as file, blaming(name):
        # Outside a state dict, a tensor is pickled as the call tuple((name, array)); true tuples need no call.
        allowed = PLAIN | _PATHS | (NUMPY if writable else NUMPY_READ_ONLY) | {"builtins.tuple": tensor_from_pair}
        value = RestrictedUnpickler(file, name, allowed=allowed, admit=_settings_class, encoding="latin1").load()
        if isinstance(value, dict):
            for key, split in value.pop(_SPLIT_TABLE, {}).items():
                value[key] = np.concatenate([value.pop(part) for part in split["slices"]]).reshape(split["OriginShape"])
            named |= _NAME_TABLE in value
            for key, tensor_name in value.pop(_NAME_TABLE, {}).items():
                if isinstance(value[key], np.ndarray):
                    value[key] = tensor(tensor_name, value[key])
        return value if named or bare is None else _with_arrays(value, bare, {})


def _with_arrays(
    value: object, convert: Callable[[np.ndarray], object], seen: dict[int, tuple[object, object]]
) -> object:
    """A pickle's parts may be shared, or hold themselves, so each is visited once."""
    if id(value) in seen:
        return seen[id(value)][1]
    if isinstance(value, np.ndarray) and _read(value).dtype in dtypes.KINDS:
        seen[id(value)] = value, convert(_read(value))
    elif type(value) is tuple:
        seen[id(value)] = value, tuple(_with_arrays(item, convert, seen) for item in value)
    elif isinstance(value, dict | list):
        seen[id(value)] = value, value
        for key in list(value) if isinstance(value, dict) else range(len(value)):
            value[key] = _with_arrays(value[key], convert, seen)
    else:
        return value
    return seen[id(value)][1]


def _read(array: np.ndarray) -> np.ndarray:
    return array.view(ml_dtypes.bfloat16) if array.dtype == np.uint16 else array


def write_pdparams(
    target: File,
    value: object,
    describe: Callable[[object], NamedArray | None] = lambda value: None,
    *,
    protocol: int = 4,
) -> None:
    """Save `value`; a path is replaced atomically, and its folder made. `describe` tells tensors from other objects."""

    def named(item: object) -> NamedArray | None:
        return item if isinstance(item, NamedArray) else describe(item)

    class Pickler(pickle.Pickler):
        tensors_met = 0

        def reducer_override(self, item: object) -> Any:
            if (tensor := named(item)) is None:
                return NotImplemented
            self.tensors_met += 1
            return tuple, ((tensor.name, _stored(tensor)),)

    def holds_tensors(item: dict) -> bool:
        probe = Pickler(io.BytesIO(), protocol)
        probe.dump(item)
        return probe.tensors_met > 0

    only_tensors = False
    if isinstance(value, dict):
        tensors = {key: tensor for key, item in value.items() if (tensor := named(item))}
        only_tensors = len(tensors) == len(value)
        if _NAME_TABLE in tensors or _SPLIT_TABLE in tensors:
            raise DataError(f"Paddle reserves the names {_NAME_TABLE} and {_SPLIT_TABLE}, so no tensor can have one.")
        others = (item for key, item in value.items() if key not in tensors)
        if all(isinstance(item, dict) and not holds_tensors(item) for item in others):  # Paddle's test for a state dict
            arrays = {key: _stored(tensor) for key, tensor in tensors.items()}
            value = {**value, **arrays, _NAME_TABLE: {key: tensor.name for key, tensor in tensors.items()}}
    if isinstance(target, str | os.PathLike):
        Path(target).parent.mkdir(parents=True, exist_ok=True)
    with writing(target) as file:
        pickler = Pickler(file, protocol)
        pickler.fast = only_tensors  # no memo, which would hold a copy of each array, where there can be no cycle
        pickler.dump(value)


def _stored(tensor: NamedArray) -> np.ndarray:
    if tensor.array.dtype == np.uint16:
        raise DTypeError(f"Paddle would read {tensor.name!r} as bfloat16, since it has no uint16. Convert it to int32.")
    if tensor.array.dtype.name.startswith("float8"):
        raise DTypeError(f"A Paddle file can't hold {tensor.name!r}, whose type is {tensor.array.dtype}.")
    array = np.asarray(tensor.array, order="C")
    return array.view(np.uint16) if array.dtype == ml_dtypes.bfloat16 else array
