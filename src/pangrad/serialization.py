"""Tensors to and from the checkpoint files of any framework. The formats are imported on first use."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import Any

import numpy as np

from pangrad import ops
from pangrad.api.tensor import Tensor
from pangrad.core import dtypes
from pangrad.core.errors import DTypeError
from pangrad.core.tensor import BaseTensor
from pangrad.ops.signatures import DTypeLike


def load(
    path: str | os.PathLike[str],
    *,
    only: str | None = None,
    rename: Mapping[str, str] | None = None,
    dtype: DTypeLike = None,
) -> dict[str, Tensor]:
    """The tensors in a checkpoint of any framework, by name. No code from the file is run.

    Nested names are joined with dots, numbers become tensors, and text is left out. `only` keeps the names in which
    that regular expression is found, `rename` maps regular expressions to their replacements, and `dtype` converts the
    floating-point tensors.
    """
    from pangrad.formats import weights

    _, contents = weights.read_weights(path)
    arrays = weights.edit(contents.arrays, only=only, rename=(rename or {}).items(), dtype=dtype)
    for name, array in arrays.items():
        if array.dtype not in dtypes.KINDS:
            raise DTypeError(f"{path}: no tensor can hold {name!r}, which is {array.dtype}. Pass dtype='float32'.")
    return {name: ops.from_numpy(np.require(arrays.pop(name), requirements=["C", "A", "W"])) for name in list(arrays)}


def save(
    tensors: Mapping[str, Any],
    path: str | os.PathLike[str],
    *,
    to: str | None = None,
    only: str | None = None,
    rename: Mapping[str, str] | None = None,
    dtype: DTypeLike = None,
) -> None:
    """Write tensors of any dialect, arrays and numbers in the format that the ending of `path` stands for.

    `to` names the framework where the ending doesn't, as with .h5. The other options, and nested names, are as in
    `load`. An existing file is replaced only by a complete one.
    """
    from pangrad.formats import weights

    if not isinstance(tensors, Mapping):
        raise TypeError(f"save takes tensors by name, such as model.state_dict(), not {type(tensors).__name__}.")
    format = weights.format_for(path, to)
    contents = weights.flatten(tensors, "What is to be saved", _as_array)
    if contents.others:
        raise TypeError(f"save takes tensors, arrays and numbers, but {contents.others[0]!r} is none of those.")
    arrays = weights.edit(contents.arrays, only=only, rename=(rename or {}).items(), dtype=dtype)
    weights.write_weights(path, arrays, format)


def _as_array(value: Any) -> Any:
    return ops.to_numpy(value) if isinstance(value, BaseTensor) else value
