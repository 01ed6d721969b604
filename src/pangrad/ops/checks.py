"""Checks on values: that a number fits a type, and that a tensor's elements meet a condition."""

from __future__ import annotations

import math
from functools import cache
from typing import Any

import ml_dtypes
import numpy as np

from pangrad import ops
from pangrad.core import dtypes
from pangrad.core.dispatch import apply
from pangrad.core.dtypes import DType
from pangrad.core.errors import DTypeError
from pangrad.core.primitive import Primitive, primitive
from pangrad.core.spec import Spec
from pangrad.core.state import is_exporting
from pangrad.core.tensor import BaseTensor


@cache
def limits(dtype: DType) -> tuple[float, float]:
    """The least and the greatest finite value of an integer or floating-point type."""
    if dtypes.is_integer(dtype):
        return int(np.iinfo(dtype).min), int(np.iinfo(dtype).max)
    return float(ml_dtypes.finfo(dtype).min), float(ml_dtypes.finfo(dtype).max)


def require_fits(value: Any, dtype: DType) -> None:
    """Refuse a number that would wrap around, or become infinite, as a `dtype`. Whatever else is given passes.

    So does a small negative integer for an unsigned type, as -1 is the usual way to set every bit.
    """
    number = value.item() if isinstance(value, np.generic) else value
    kind = dtypes.KINDS[dtype]
    if type(number) not in (int, float) or kind not in (dtypes.INTEGER, dtypes.FLOATING):
        return
    low, high = limits(dtype)
    if low <= number <= high or (type(number) is int and -high <= number < 0):
        return
    if kind == dtypes.INTEGER and low - 1 < number < high + 1:  # the fraction is cut off
        return
    if kind == dtypes.INTEGER or math.isfinite(number):
        raise DTypeError(f"{number} can't be converted to {dtype} without overflow: that holds {low:g} to {high:g}.")


@primitive
class Require(Primitive):
    """Raise unless the operand, a count of faults, is zero."""

    error: type[Exception]
    message: str
    differentiable = 0
    may_fail = True

    def infer(self, faults: Spec) -> tuple[Spec, ...]:
        return ()

    def reference(self, faults: np.ndarray) -> None:
        if faults:
            raise self.error(self.message)


def require(condition: BaseTensor, error: type[Exception], message: str) -> None:
    """Raise unless every element is true. A recorded step raises when it runs, before it changes any weight."""
    if not is_exporting():  # an exported model has no way to raise
        apply(Require, (ops.sum(ops.logical_not(condition)),), (error, message))
