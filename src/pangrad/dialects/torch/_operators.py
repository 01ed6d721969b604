"""Python's operators and other special methods.

An operator is its own door, so that it costs plain tensors no call more than the engine's. Overrides see it as the
method that it stands for, as they do in the original.
"""

from __future__ import annotations

from functools import partial

import numpy as np

from pangrad import ops
from pangrad.core import dtypes
from pangrad.core.errors import PangradError
from pangrad.core.tensor import BaseTensor, HostValue
from pangrad.dialects.torch import _arithmetic, _comparisons, _pointwise, _products  # noqa: F401 (declare the methods)
from pangrad.dialects.torch._arguments import Operand
from pangrad.dialects.torch._dispatching import HANDLED_BY_NOBODY, Function, Overrides, handled, overriding
from pangrad.dialects.torch._errors import give_built_in_name
from pangrad.dialects.torch._public import public
from pangrad.dialects.torch._tensor import Tensor
from pangrad.ops.checks import require_fits
from pangrad.ops.operators import OPERANDS
from pangrad.ops.protocols import TensorProtocols


def _operator(name: str, compute: Function, method: str | None = None, *, reflected: bool = False) -> None:
    def operator(self: Tensor, other: object) -> object:
        if not isinstance(other, OPERANDS):
            if not overriding((other,)):
                return NotImplemented
            Overrides.in_use = True
        if Overrides.in_use:
            result = handled(reported, (self, other), (self, other), {})
            if result is not HANDLED_BY_NOBODY:
                return result
        try:
            return compute(other, self) if reflected else compute(self, other)
        except PangradError as error:
            give_built_in_name(error)
            raise

    operator.__name__, operator.__qualname__, operator.__module__ = name, f"Tensor.{name}", "torch"
    setattr(Tensor, name, operator)
    reported = vars(Tensor)[method or name]


def _writing_back(compute: Function) -> Function:
    return partial(ops.inplace, compute)


_operator("__add__", ops.add, "add")
_operator("__sub__", ops.subtract, "sub")
_operator("__mul__", ops.multiply, "mul")
_operator("__truediv__", ops.divide, "div")
_operator("__floordiv__", ops.floor_divide)
_operator("__mod__", ops.remainder, "remainder")
_operator("__pow__", _arithmetic.power, "pow")
_operator("__matmul__", ops.matmul, "matmul")
_operator("__and__", ops.bitwise_and)
_operator("__or__", ops.bitwise_or)
_operator("__xor__", ops.bitwise_xor)
_operator("__lshift__", ops.bitwise_left_shift)
_operator("__rshift__", ops.bitwise_right_shift)

_operator("__radd__", ops.add, "add", reflected=True)
_operator("__rsub__", ops.subtract, reflected=True)
_operator("__rmul__", ops.multiply, "mul", reflected=True)
_operator("__rdiv__", ops.divide, reflected=True)
_operator("__rtruediv__", ops.divide, "__rdiv__", reflected=True)
_operator("__rfloordiv__", ops.floor_divide, reflected=True)
_operator("__rmod__", ops.remainder, reflected=True)
_operator("__rpow__", _arithmetic.power, reflected=True)
_operator("__rmatmul__", ops.matmul, reflected=True)
_operator("__rand__", ops.bitwise_and, "bitwise_and", reflected=True)
_operator("__ror__", ops.bitwise_or, "bitwise_or", reflected=True)
_operator("__rxor__", ops.bitwise_xor, "bitwise_xor", reflected=True)
_operator("__rlshift__", ops.bitwise_left_shift, reflected=True)
_operator("__rrshift__", ops.bitwise_right_shift, reflected=True)

_operator("__iadd__", _writing_back(ops.add), "add_")
_operator("__isub__", _writing_back(ops.subtract), "sub_")
_operator("__imul__", _writing_back(ops.multiply), "mul_")
_operator("__itruediv__", _writing_back(ops.divide), "div_")
_operator("__ifloordiv__", _writing_back(ops.floor_divide), "floor_divide_")
_operator("__imod__", _writing_back(ops.remainder), "remainder_")
_operator("__ipow__", _writing_back(_arithmetic.power), "pow_")
_operator("__imatmul__", ops.matmul, "matmul")
_operator("__iand__", _writing_back(ops.bitwise_and))
_operator("__ior__", _writing_back(ops.bitwise_or))
_operator("__ixor__", _writing_back(ops.bitwise_xor))
_operator("__ilshift__", _writing_back(ops.bitwise_left_shift))
_operator("__irshift__", _writing_back(ops.bitwise_right_shift))

_operator("__eq__", ops.equal)
_operator("__ne__", ops.not_equal, "ne")
_operator("__lt__", ops.less, "lt")
_operator("__le__", ops.less_equal, "le")
_operator("__gt__", ops.greater, "gt")
_operator("__ge__", ops.greater_equal, "ge")

for _name, _method in {"__neg__": "neg", "__pos__": "positive", "__abs__": "abs"}.items():
    setattr(Tensor, _name, vars(Tensor)[_method])
public.method(name="__invert__")(ops.bitwise_invert)
for _protocol in (
    TensorProtocols.__bool__, TensorProtocols.__int__, TensorProtocols.__float__, TensorProtocols.__complex__,
    TensorProtocols.__index__, TensorProtocols.__len__, TensorProtocols.__contains__,
):  # fmt: skip
    public.method()(_protocol)


@public.method(name="__reversed__")
def _reversed(self: Tensor) -> Tensor:
    return ops.flip(self, axis=0)


@public.method(name="__getitem__")
def _get(self: Tensor, index: object) -> Tensor:
    return ops.getitem(self, index if type(index) is int else _subscript(index), integers_first=True)


@public.method(name="__setitem__")
def _set(self: Tensor, index: object, value: Operand | HostValue) -> None:
    if type(value) in (int, float):
        require_fits(value, dtypes.working(self._spec.dtype))
    ops.setitem(self, index if type(index) is int else _subscript(index), value, integers_first=True)


_NESTED = (BaseTensor, np.ndarray, slice, list, tuple, type(None), type(...))


def _subscript(index: object) -> object:
    if type(index) is list and len(index) < 32 and any(isinstance(item, _NESTED) for item in index):
        index = tuple(index)  # as the original reads a short list that holds more than numbers
    return tuple(map(_subscript_entry, index)) if type(index) is tuple else _subscript_entry(index)


def _subscript_entry(item: object) -> object:
    if type(item) is slice:
        if item.step is not None and item.step <= 0:
            raise ValueError("A slice's step must be greater than zero; reverse a tensor with flip().")
    elif isinstance(item, BaseTensor) and item._spec.dtype == dtypes.uint8:
        return ops.astype(item, dtypes.bool)
    return item
