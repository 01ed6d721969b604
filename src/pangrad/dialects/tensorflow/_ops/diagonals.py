"""Diagonals of matrices. `k` is one offset above the main diagonal, or the lowest and the highest of a band.

A band is stored as rows, the highest diagonal first. `align` says at which end of its row a shorter diagonal lies:
its first word for those above the main one, and its second for those below.
"""

from __future__ import annotations

import math

import numpy as np

from pangrad import ops
from pangrad.core.errors import ShapeError
from pangrad.core.shapes import PartialShape
from pangrad.dialects.tensorflow._framework.annotations import Alike, Axes, Float, Input, Int
from pangrad.dialects.tensorflow._framework.op import finished, op
from pangrad.dialects.tensorflow._framework.shapes import TensorSpec
from pangrad.dialects.tensorflow._framework.tensor import EagerTensor, Tensor
from pangrad.dialects.tensorflow._ops.linalg import triangular_solve
from pangrad.ops.composites import matrices


def _offsets(k: Axes) -> range:
    low, high = np.ravel(k)[[0, -1]].tolist()
    if low > high:
        raise ShapeError(f"A band must go from its lower diagonal to its upper one, not be k={k}.")
    return range(high, low - 1, -1)


def _length(x: EagerTensor, offset: int) -> int:
    rows, columns = ops.shape(x)[-2:]
    return min(rows + min(offset, 0), columns - max(offset, 0))


def _lies_right(offset: int, align: str) -> bool:
    return align.split("_")[offset < 0] == "RIGHT"


@op("diag_part")
def diag_part(
    input: Input, name: str | None = "diag_part", k: Axes = 0, padding_value: Float = 0, align: str = "RIGHT_LEFT"
) -> Tensor:
    """The diagonal that lies `k` above the main one, or those of a band."""
    parts = {offset: ops.diagonal(input, offset=offset) for offset in _offsets(k)}
    if len(parts) == 1:
        return parts.popitem()[1]
    longest, rows = max(ops.shape(x)[-1] for x in parts.values()), []
    for offset, x in parts.items():
        gap = longest - ops.shape(x)[-1]
        ends = (gap, 0) if _lies_right(offset, align) else (0, gap)
        rows.append(ops.pad(x, [*[(0, 0)] * (ops.ndim(x) - 1), ends], value=padding_value))
    return ops.stack(rows, axis=-2)


@op("MatrixSetDiag", result=lambda input, *_: input)
def set_diag(
    input: Alike, diagonal: Alike, name: str | None = "set_diag", k: Axes = 0, align: str = "RIGHT_LEFT"
) -> Tensor:
    """With other values on the diagonal that lies `k` above the main one, or on those of a band."""
    offsets = _offsets(k)
    if len(offsets) == 1:
        return matrices.with_diagonal(input, diagonal, offsets[0])
    if ops.shape(diagonal)[-2:-1] != (len(offsets),):
        raise ShapeError(f"The band k={k} has {len(offsets)} diagonals, but their shape is {ops.shape(diagonal)}.")
    for offset, row in zip(offsets, ops.unstack(diagonal, axis=-2), strict=True):
        length = _length(input, offset)
        start = ops.shape(row)[-1] - length if _lies_right(offset, align) else 0
        input = matrices.with_diagonal(input, ops.slice_axis(row, -1, start, start + length), offset)
    return input


def _matrix_sizes(sizes: PartialShape, k: Axes, num_rows: int, num_cols: int) -> PartialShape:
    offsets, size = _offsets(k), sizes[-1]
    rows, columns = (None, None) if size is None else (size - min(offsets[0], 0), size + max(offsets[-1], 0))
    if num_rows < 0 and num_cols < 0 and size is not None:
        rows = columns = max(rows, columns)  # type: ignore[type-var]
    batch = sizes[: -1 if len(offsets) == 1 else -2]
    return (*batch, rows if num_rows < 0 else num_rows, columns if num_cols < 0 else num_cols)


def _diag_spec(diagonal: Tensor, k: Axes, num_rows: int, num_cols: int, *_: object) -> TensorSpec:
    known = diagonal.shape.rank and None not in (num_rows, num_cols, *np.ravel(k))
    return TensorSpec(_matrix_sizes(diagonal.shape.sizes, k, num_rows, num_cols) if known else None, diagonal.dtype)


@op("MatrixDiag", result=_diag_spec)
def diag(
    diagonal: Input, name: str | None = "diag", k: Axes = 0, num_rows: Int = -1, num_cols: Int = -1,
    padding_value: Float = 0, align: str = "RIGHT_LEFT",
) -> Tensor:  # fmt: skip
    """Matrices with these values on a diagonal or a band, and `padding_value` elsewhere. Square by default."""
    sizes = _matrix_sizes(ops.shape(diagonal), k, num_rows, num_cols)
    return set_diag(finished(ops.full(sizes, padding_value, dtype=ops.dtype(diagonal))), diagonal, k=k, align=align)


@op("Diag", result=lambda diagonal: TensorSpec(diagonal.shape + diagonal.shape, diagonal.dtype))
def tensor_diag(diagonal: Input, name: str | None = None) -> Tensor:
    """A tensor of twice the rank, with these values where both halves of an index agree."""
    return ops.reshape(matrices.diag_embed(ops.reshape(diagonal, -1)), ops.shape(diagonal) * 2)


@op("DiagPart")
def tensor_diag_part(input: Input, name: str | None = None) -> Tensor:
    """The inverse of `tensor_diag`."""
    half = ops.shape(input)[: ops.ndim(input) // 2]
    if ops.shape(input) != half * 2:
        raise ShapeError(f"The two halves of the shape {ops.shape(input)} must be alike.")
    return ops.reshape(ops.diagonal(ops.reshape(input, (math.prod(half),) * 2)), half)


@op("BandedTriangularSolve", result=lambda bands, rhs, *_: rhs)
def banded_triangular_solve(
    bands: Alike, rhs: Alike, lower: bool = True, adjoint: bool = False, name: str | None = None
) -> Tensor:
    """`triangular_solve` for the matrix whose diagonals, aligned "LEFT_RIGHT", are the rows of `bands`."""
    width = ops.shape(bands)[-2] - 1
    matrix = diag(bands if width else bands[..., 0, :], k=(-width, 0) if lower else (0, width), align="LEFT_RIGHT")
    return triangular_solve(matrix, rhs, lower, adjoint)
