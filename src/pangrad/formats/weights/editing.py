"""Choosing, renaming and converting the arrays of a file."""

from __future__ import annotations

import re
from collections.abc import Iterable

import numpy as np

from pangrad.core import dtypes
from pangrad.core.errors import DataError, DTypeError
from pangrad.formats.weights.contents import Arrays, is_floating
from pangrad.ops.signatures import DTypeLike


def edit(
    arrays: Arrays, *, only: str | None = None, rename: Iterable[tuple[str, str]] = (), dtype: DTypeLike = None
) -> Arrays:
    """Keep the names in which `only` is found, make each substitution in turn, and convert the floating-point arrays.

    The patterns are regular expressions. `arrays` is emptied on the way, so that no array is held twice.
    """
    wanted = None if dtype is None else dtypes.as_dtype(dtype)
    if wanted is not None and not is_floating(wanted):
        raise DTypeError(f"dtype applies to floating-point tensors, so it must be such a type, not {wanted}.")
    names = {name: name for name in (arrays if only is None else _matching(only, arrays))}  # new to old
    for pattern, replacement in rename:
        names = _renamed(names, pattern, replacement)
    edited = {new: _converted(old, arrays.pop(old), wanted) for new, old in names.items()}
    arrays.clear()
    return edited


def _matching(pattern: str, names: Iterable[str]) -> list[str]:
    try:
        found = list(filter(re.compile(pattern).search, names))
    except re.error as error:
        raise DataError(f"{pattern!r} is not a regular expression: {error}.") from None
    if not found:
        raise DataError(f"No name matches {pattern!r}. The first is {next(iter(names), '')!r}.")
    return found


def _renamed(names: dict[str, str], pattern: str, replacement: str) -> dict[str, str]:
    _matching(pattern, names)
    renamed: dict[str, str] = {}
    for name, original in names.items():
        try:
            new = re.sub(pattern, replacement, name)
        except (re.error, IndexError) as error:
            raise DataError(f"{replacement!r} can't replace {pattern!r}: {error}.") from None
        if renamed.setdefault(new, original) != original:
            raise DataError(f"Renaming would give both {renamed[new]!r} and {original!r} the name {new!r}.")
    return renamed


def _converted(name: str, array: np.ndarray, dtype: np.dtype | None) -> np.ndarray:
    if dtype is None or dtype == array.dtype or not is_floating(array.dtype):
        return array
    with np.errstate(all="ignore"):
        converted = array.astype(dtype)
        if np.count_nonzero(np.isinf(converted)) > np.count_nonzero(np.isinf(array)):
            raise DataError(f"{name!r} has values too large for {dtype}, which would become infinite.")
    return converted
