"""The repr of a tensor."""

from __future__ import annotations

import numpy as np

from pangrad.core import dtypes

_LONGEST_ROW = 24  # a vector is shown whole up to this length
_EDGE = 3  # the elements shown at each end of a long axis
_DIGITS = {2: 4, 4: 8, 8: 8}  # after the point, by the bytes of a floating type


def describe(values: np.ndarray, type_name: str) -> str:
    start = f"Tensor(shape={list(values.shape)}, dtype={type_name}, value="
    if not values.size:
        return f"{start} )"
    if not values.ndim:
        return f"{start} {float(values):g})" if dtypes.is_floating(values.dtype) else f"{start} {values})"
    if dtypes.is_floating(values.dtype):
        pattern = f"{{: .{_DIGITS[values.itemsize]}e}}"
        return start + _lead(values) + _nested(values.astype(float), pattern, 1) + ")"
    width = max(len(str(values.min())), len(str(values.max())))
    return start + _lead(values) + _nested(values, f"{{!s:>{width}}}", 1) + ")"


def _lead(values: np.ndarray) -> str:
    return " " if values.ndim == 1 else "\n"


def _nested(values: np.ndarray, pattern: str, depth: int) -> str:
    def shown(rows: np.ndarray) -> str:
        if values.ndim == 1:
            return ", ".join(pattern.format(value) for value in rows)
        return f",\n{' ' * depth}".join(_nested(row, pattern, depth + 1) for row in rows)

    if len(values) <= (_LONGEST_ROW if values.ndim == depth == 1 else 2 * _EDGE):
        return f"[{shown(values)}]"
    gap = " ... " if values.ndim == 1 else f",\n{' ' * depth}...\n{' ' * depth}"
    return f"[{shown(values[:_EDGE])}{gap}{shown(values[-_EDGE:])}]"
