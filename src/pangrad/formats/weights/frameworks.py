"""PyTorch's, MindSpore's, Paddle's and NNabla's files as named arrays."""

from __future__ import annotations

import os
import zipfile
from collections import OrderedDict

import numpy as np

from pangrad.core.errors import DTypeError
from pangrad.formats import ckpt, hdf5, nnabla_parameters, nnp, pdparams, pth
from pangrad.formats.files import blaming, check_expansion
from pangrad.formats.nnabla_parameters import StoredParameter
from pangrad.formats.weights.contents import Arrays, Contents, flatten

_PICKLE_START_BYTES = 1 << 18


class _StandIn:
    """Takes the attributes of an object whose class a file names. Nothing is imported, and it has no methods to run."""


class _AnyModel(pth.Hooks):
    def admit(self, module: str, name: str) -> type:
        return type(name, (_StandIn,), {"__module__": module})


def _plain_pytorch(value: object) -> object:
    if isinstance(value, pth.StoredTensor):
        return value.array()
    if not isinstance(value, _StandIn):
        return value
    state = vars(value)
    if "_modules" not in state:
        return state
    passing = state.get("_non_persistent_buffers_set", ())  # a module gives what its `state_dict` would
    buffers = {name: buffer for name, buffer in state["_buffers"].items() if name not in passing}
    return {**state["_parameters"], **buffers, **state["_modules"]}


def read_pytorch(path: str) -> Contents:
    contents = flatten(pth.read_pth(path, _AnyModel()), path, _plain_pytorch)
    check_expansion(path, os.path.getsize(path), sum(array.nbytes for array in contents.arrays.values()))
    return contents


def holds_pytorch_model(path: str) -> bool:
    """Whether the file has TorchScript or a pickled module. No tensor is read."""
    with open(path, "rb") as file, blaming(path):
        pickled = file.read(_PICKLE_START_BYTES)
        if pickled.startswith(b"PK"):
            with zipfile.ZipFile(file) as archive:
                members = {name.partition("/")[2]: name for name in archive.namelist()}
                if "constants.pkl" in members:
                    return True
                with archive.open(members["data.pkl"]) as member:
                    pickled = member.read(_PICKLE_START_BYTES)
    return b"_forward_hooks" in pickled and b"_modules" in pickled  # attributes that every module has


def write_pytorch(path: str, arrays: Arrays) -> None:
    pth.write_pth(path, OrderedDict((name, pth.StoredTensor.from_array(array)) for name, array in arrays.items()))


def read_mindspore(path: str) -> Contents:
    return flatten(ckpt.read_ckpt(path), path)


def write_mindspore(path: str, arrays: Arrays) -> None:
    ckpt.write_ckpt(path, arrays)


def read_paddle(path: str) -> Contents:
    contents = flatten(pdparams.read_pdparams(path, lambda name, array: array, writable=False), path)
    check_expansion(path, os.path.getsize(path), sum(array.nbytes for array in contents.arrays.values()))
    return contents


def write_paddle(path: str, arrays: Arrays) -> None:
    pdparams.write_pdparams(path, {name: pdparams.NamedArray(name, array) for name, array in arrays.items()})


def read_nnabla(path: str, extension: str) -> Contents:
    return Contents({name: stored.array for name, stored in nnabla_parameters.read_parameters(path, extension).items()})


def write_nnabla(path: str, arrays: Arrays, extension: str) -> None:
    if extension == ".h5":
        hdf5.check_paths(list(arrays), path)
    else:
        for name, array in arrays.items():
            _require_float32_values(name, array)
    parameters = {name: StoredParameter(array) for name, array in arrays.items()}
    nnabla_parameters.write_parameters(path, parameters, extension)


def read_nnp(path: str) -> Contents:
    archive = nnp.read_nnp(path)
    return Contents({name: stored.array for name, stored in archive.parameters.items()}, list(archive.definitions))


def write_nnp(path: str, arrays: Arrays) -> None:
    hdf5.check_paths(list(arrays), path)
    nnp.write_nnp(path, {}, {name: StoredParameter(array) for name, array in arrays.items()})


def _require_float32_values(name: str, array: np.ndarray) -> None:
    if array.dtype == np.float32 or array.dtype.kind == "c":  # the writer refuses the latter
        return
    with np.errstate(all="ignore"):
        if not np.array_equal(array.astype(np.float32).astype(array.dtype), array, equal_nan=True):
            raise DTypeError(
                f"This format holds only float32, which would change the {array.dtype} values of {name!r}. "
                "Write NNabla's .h5 instead, or choose the dtype float32."
            )
