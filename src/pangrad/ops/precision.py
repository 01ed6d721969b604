"""Mixed precision: products in 16 bits, and what is sensitive to rounding in float32."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any, NamedTuple

from pangrad import ops
from pangrad.core import dtypes
from pangrad.core.device import CPU, Device
from pangrad.core.dtypes import DType
from pangrad.core.errors import DTypeError
from pangrad.core.primitive import Primitive
from pangrad.core.state import state
from pangrad.core.tensor import BaseTensor, OpInput
from pangrad.ops.signatures import DTypeLike

SIXTEEN_BITS = (dtypes.bfloat16, dtypes.float16)


# Element-wise functions whose results may leave the range of 16 bits, or need their precision.
WIDENED = frozenset(
    [
        "acos",
        "asin",
        "cosh",
        "erfinv",
        "exp",
        "expm1",
        "log",
        "log10",
        "log1p",
        "log2",
        "pow",
        "reciprocal",
        "rsqrt",
        "sinh",
        "softplus",
        "square",
        "tan",
    ]
)


class Narrowing(NamedTuple):
    """The type that products take on each kind of device; None leaves its ops alone."""

    gpu: DType | None = None
    cpu: DType | None = None

    def on(self, device: Device) -> DType | None:
        return self.cpu if device is CPU else self.gpu


def narrowing() -> Narrowing:
    return state.autocast.args[0] if state.autocast else Narrowing()


@contextmanager
def narrowed(types: Narrowing) -> Iterator[None]:
    before, state.autocast = state.autocast, partial(_converted, types) if any(x is not None for x in types) else None
    try:
        yield
    finally:
        state.autocast = before


@contextmanager
def autocast(dtype: DTypeLike = dtypes.bfloat16, *, enabled: bool = True) -> Iterator[None]:
    """Within this context, a GPU's matrix products, convolutions and attention round their operands to `dtype`.

    Softmax, cross-entropy, normalization, sums, LSTM steps, `exp`, `log`, `pow` and their kin take float32. Weights and
    their gradients keep their type. float64 is left alone, and so is the CPU: there, only weights in 16 bits gain.
    """
    dtype = dtypes.as_dtype(dtype)
    if enabled and dtype not in SIXTEEN_BITS:
        raise DTypeError(f"Mixed precision is with bfloat16 or float16, not {dtype}.")
    with narrowed(Narrowing(gpu=dtype if enabled else None)):
        yield


def autocast_dtype() -> DType | None:
    """The type of the innermost `autocast`, or None if it is off."""
    return narrowing().gpu


def cast(x: Any, dtype: DType) -> Any:
    """`x` in `dtype` if it is a tensor of a type that mixed precision converts."""
    eligible = isinstance(x, BaseTensor) and x._spec.dtype in (dtypes.float32, *SIXTEEN_BITS)
    return ops.astype(x, dtype, copy=False) if eligible else x


def widened_on_gpu(operands: Sequence[Any]) -> Sequence[Any]:
    """The operands of one of the `WIDENED` functions."""
    return _in_precision(narrowing(), "full", operands)


def _converted(types: Narrowing, primitive: type[Primitive], operands: Sequence[OpInput]) -> Sequence[OpInput]:
    return _in_precision(types, primitive.precision, operands)


def _in_precision(types: Narrowing, precision: str | None, operands: Sequence[OpInput]) -> Sequence[OpInput]:
    """The CPU widens nothing, as it computes 16-bit values in float32 anyway."""
    on_gpu = any(x._spec.device is not CPU for x in operands if isinstance(x, BaseTensor))
    narrow = types.gpu if on_gpu else types.cpu
    if narrow is None or (precision == "full" and not on_gpu):
        return operands
    return [cast(x, narrow if precision == "low" else dtypes.float32) for x in operands]
