"""Matrix products that promote their operands, as the array API asks and most dialects forbid."""

from __future__ import annotations

from collections.abc import Sequence

from pangrad import ops
from pangrad.core import dtypes
from pangrad.core.tensor import BaseTensor, TensorT
from pangrad.ops.handles import operand_beside


def _promoted(x1: TensorT, x2: BaseTensor) -> tuple[TensorT, BaseTensor]:
    if not (isinstance(x1, BaseTensor) and isinstance(x2, BaseTensor)):
        x1, x2 = operand_beside(x1, x2), operand_beside(x2, x1)
    if not (isinstance(x1, BaseTensor) and isinstance(x2, BaseTensor)) or x1._spec.dtype == x2._spec.dtype:
        return x1, x2
    dtype = dtypes.promote_pair(x1._spec.dtype, x2._spec.dtype)
    return ops.astype(x1, dtype, copy=False), ops.astype(x2, dtype, copy=False)


def matmul(x1: TensorT, x2: BaseTensor, /) -> TensorT:
    """The matrix product, batched over leading axes. A vector is a row on the left and a column on the right."""
    return ops.matmul(*_promoted(x1, x2))


def tensordot(x1: TensorT, x2: BaseTensor, /, *, axes: int | tuple[Sequence[int], Sequence[int]] = 2) -> TensorT:
    """The sum of products over the last `axes` axes of `x1` and the first of `x2`, or over the two lists of axes."""
    return ops.tensordot(*_promoted(x1, x2), axes=axes)
