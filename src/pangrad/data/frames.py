"""Data frames of pandas and Polars as arrays. Neither library is imported."""

from __future__ import annotations

from typing import Protocol, TypeGuard

import numpy as np

from pangrad.core import dtypes
from pangrad.core.errors import DataError


class Frame(Protocol):
    """A DataFrame, or one column."""

    def to_numpy(self) -> np.ndarray: ...

    def __getitem__(self, column: object) -> Frame: ...


def is_frame(value: object) -> TypeGuard[Frame]:
    return type(value).__name__ in ("DataFrame", "Series") or hasattr(type(value), "iloc")


def rows_of(frame: Frame) -> np.ndarray:
    """By position, whatever the index. A table becomes floats of the default type, unless it is all integers."""
    if not hasattr(frame, "columns"):
        return _numbers(frame, getattr(frame, "name", None))
    columns = [_numbers(frame[name], name) for name in dict.fromkeys(frame.columns)]
    are_whole = all(column.dtype.kind in "iu" for column in columns)
    return np.column_stack(columns).astype(dtypes.int64 if are_whole else dtypes.default_float())


def _numbers(column: Frame, name: object) -> np.ndarray:
    values = column.to_numpy()
    if values.dtype.kind == "O" and all(isinstance(value, int | float | np.number | np.bool_) for value in values):
        values = np.array(values.tolist())
    if values.dtype.kind not in "biuf":
        odd = next((value for value in values if not isinstance(value, int | float)), None)
        raise DataError(f"The column {name!r} holds {odd!r}, which is no number. Encode the column, or leave it out.")
    if values.dtype.kind == "f" and (gaps := np.flatnonzero(np.isnan(values))).size:
        raise DataError(f"The column {name!r} lacks {gaps.size} values, the first at position {gaps[0]}. Fill them in.")
    return values.astype(dtypes.default_float()) if values.dtype.kind == "f" else values
