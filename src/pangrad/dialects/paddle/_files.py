"""`paddle.save` and `paddle.load`. Saves are atomic, and loading runs no code from the file."""

from __future__ import annotations

import functools
import os
from collections.abc import Mapping
from typing import Any, BinaryIO

import numpy as np

from pangrad import ops
from pangrad.core.host import from_host
from pangrad.dialects.kit import public
from pangrad.dialects.paddle._tensor import Tensor
from pangrad.formats.files import name_of
from pangrad.formats.pdparams import NamedArray, read_pdparams, write_pdparams
from pangrad.nn.tree import BaseModule


def _described(value: object) -> NamedArray | None:
    if isinstance(value, BaseModule):
        raise ValueError(f"paddle.save can't save the layer {type(value).__name__} itself; save its state_dict().")
    if hasattr(value, "recursive_sequence_lengths"):  # the value of a static program's variable
        return NamedArray("", np.array(value))
    return NamedArray(value.name, value.numpy()) if isinstance(value, Tensor) else None


@public
def save(obj: object, path: str | os.PathLike[str] | BinaryIO, protocol: int = 4) -> None:
    """Write a state dict, a tensor, or containers of them, in Paddle's format. Missing folders are made.

    save(model.state_dict(), "model.pdparams")
    """
    if isinstance(path, str) and not os.path.basename(path):
        raise ValueError(f"paddle.save needs the name of a file, but {path!r} names a folder.")
    write_pdparams(path, obj, _described, protocol=protocol)


@public
def load(path: str | os.PathLike[str] | BinaryIO, *, return_numpy: bool = False) -> Any:
    """Read what `save` wrote, with tensors or with arrays.

    model.set_state_dict(load("model.pdparams"))
    """
    if isinstance(path, str | os.PathLike) and not os.path.isfile(path):
        raise ValueError(f"paddle.load found no file {os.fspath(path)}.")

    def tensor(name: str | None, array: np.ndarray) -> Tensor | np.ndarray:
        if return_numpy:
            return array
        result = ops.to_device(from_host(array, copy=None, cls=Tensor), None)
        result._source = name_of(path)
        if name:
            result.name = name
        return result

    return read_pdparams(path, tensor, bare=functools.partial(tensor, None))


def origin_of(state: Mapping[str, object]) -> str:
    """The file that a state dict came from, for messages."""
    return next((x._source for x in state.values() if isinstance(x, Tensor) and x._source), "the state dict")
