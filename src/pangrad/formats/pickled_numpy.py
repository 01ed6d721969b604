"""Rebuild pickled NumPy objects through NumPy's public constructors.

NumPy's own `__setstate__` methods trust sizes, offsets and flags, so a damaged pickle could read stray memory there.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from pangrad.formats.files import require


class Pending:
    """Stands for an array or a dtype until the pickle gives its state."""

    def __init__(self, build: Callable[[Any], Any]) -> None:
        self.build = build
        self.built: Any = None


def _dtype(code: str | bytes, align: bool = False, copy: bool = True) -> Pending:
    return Pending(lambda state: _build_dtype(np.dtype(_text(code)), *state[1:]))


def _build_dtype(base: np.dtype, order: str, subarray: Any, names: Any, fields: Any, size: int, *rest: Any) -> np.dtype:
    if subarray is not None:
        return np.dtype(subarray)
    if names is not None:
        formats, offsets = ([fields[name][part] for name in names] for part in (0, 1))
        return np.dtype(
            {"names": [_text(name) for name in names], "formats": formats, "offsets": offsets, "itemsize": size}
        )
    if base.kind in "mM":
        unit, count = rest[2][1][:2]
        base = np.dtype(f"{base.kind}8[{count}{_text(unit)}]")
    return base.newbyteorder(_text(order))  # type: ignore[arg-type]


def _reconstruct(cls: type, shape: object, code: object, *, copy: bool = True) -> Pending:
    return Pending(lambda state: _build_array(copy, *state[-4:]))


def _build_array(copy: bool, shape: tuple[int, ...], dtype: np.dtype, fortran: bool, content: Any) -> np.ndarray:
    if not isinstance(content, list):
        return _from_buffer(content, dtype, shape, "F" if fortran else "C", copy=copy)
    if dtype != np.dtype(object) or len(content) != math.prod(shape):
        raise ValueError(f"{len(content)} objects don't make an array of shape {shape} and type {dtype}")
    return np.fromiter(content, object, len(content)).reshape(shape)


def _from_buffer(
    content: Any, dtype: np.dtype, shape: tuple[int, ...], order: Any, axes: Any = None, *, copy: bool = True
) -> np.ndarray:
    if isinstance(content, str):  # Python 2 kept bytes in a str
        content = content.encode("latin1")
    flat = np.frombuffer(content, require(dtype, np.dtype)).astype(dtype.newbyteorder("="), copy=copy)
    return flat.reshape(shape, order=order) if axes is None else flat.reshape(shape).transpose(axes)


def _scalar(dtype: np.dtype, content: Any) -> object:
    return _from_buffer(content, dtype, (), "C")[()] if dtype.itemsize else dtype.type()


def _text(value: str | bytes) -> str:
    return value.decode("ascii") if isinstance(value, bytes) else require(value, str)


NUMPY: dict[str, object] = {
    "numpy.dtype": _dtype,
    "numpy.ndarray": "ndarray",  # only ever an argument of _reconstruct; the class itself could wrap any buffer
    "numpy._core.multiarray._reconstruct": _reconstruct,
    "numpy._core.multiarray.scalar": _scalar,
    "numpy._core.numeric._frombuffer": _from_buffer,
}
# An unpickler holds every array's bytes to the end. Arrays that show those bytes are read-only, and cost no more.
NUMPY_READ_ONLY = NUMPY | {"numpy._core.multiarray._reconstruct": partial(_reconstruct, copy=False)}
