"""Mixed precision: products in 16 bits, and what is sensitive to rounding in float32."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

from pangrad import ops
from pangrad.core import dtypes
from pangrad.core.device import CPU
from pangrad.core.dtypes import DType
from pangrad.core.errors import DTypeError
from pangrad.core.primitive import Primitive
from pangrad.core.state import state
from pangrad.core.tensor import BaseTensor

_SIXTEEN_BITS = (dtypes.bfloat16, dtypes.float16)


@contextmanager
def autocast(dtype: Any = dtypes.bfloat16, *, enabled: bool = True) -> Iterator[None]:
    """Within this context, a GPU's matrix products, convolutions and attention round their operands to `dtype`.

    Softmax, cross-entropy, normalization, sums and LSTM steps take float32. Weights and their gradients keep their
    type. float64 is left alone, and so is the CPU, where 16 bits would only be slower.
    """
    dtype = dtypes.as_dtype(dtype)
    if enabled and dtype not in _SIXTEEN_BITS:
        raise DTypeError(f"Mixed precision is with bfloat16 or float16, not {dtype}.")
    before, state.autocast = state.autocast, partial(_converted, dtype) if enabled else None
    try:
        yield
    finally:
        state.autocast = before


def autocast_dtype() -> DType | None:
    """The type of the innermost `autocast`, or None if it is off."""
    return state.autocast.args[0] if state.autocast else None


def _converted(narrow: DType, primitive: type[Primitive], operands: Sequence[Any]) -> Sequence[Any]:
    if all(x._spec.device is CPU for x in operands if isinstance(x, BaseTensor)):
        return operands
    wanted = narrow if primitive.precision == "low" else dtypes.float32
    others = {dtypes.float32, *_SIXTEEN_BITS} - {wanted}
    return [ops.astype(x, wanted) if isinstance(x, BaseTensor) and x._spec.dtype in others else x for x in operands]
