"""Arithmetic and subscripts on variables and NdArrays. Importing this module binds them."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from pangrad import ops
from pangrad.dialects.nnabla import functions as F
from pangrad.dialects.nnabla._arrays import NdArray, tensor_of
from pangrad.dialects.nnabla._definitions import apply
from pangrad.dialects.nnabla._function import Operation
from pangrad.dialects.nnabla._variable import Variable

Array = Variable | NdArray

# For each operator: with an array, with a number on the right, and with a number on the left.
_ARITHMETIC: dict[str, tuple[Callable[..., Any], ...]] = {
    "add": (F.add2, F.add_scalar, F.add_scalar),
    "sub": (F.sub2, lambda x, value, **outputs: F.add_scalar(x, -value, **outputs), F.r_sub_scalar),
    "mul": (F.mul2, F.mul_scalar, F.mul_scalar),
    "truediv": (F.div2, lambda x, value, **outputs: F.mul_scalar(x, 1 / value, **outputs), F.r_div_scalar),
    "pow": (F.pow2, F.pow_scalar, F.r_pow_scalar),
}


def _number(value: Any) -> float:
    if np.size(value) != 1:
        raise TypeError(
            f"A variable can't be combined with {np.size(value)} NumPy values. Use nn.Variable.from_numpy_array."
        )
    return float(np.asarray(value).item())


def _bind(name: str, with_array: Any, with_number: Any, reflected: Any) -> None:
    def forward(self: Array, other: Any, **outputs: Any) -> Any:
        if isinstance(other, Array):
            return with_array(self, other, **outputs)
        return with_number(self, _number(other), **outputs)

    for cls in (Variable, NdArray):
        setattr(cls, f"__{name}__", forward)
        setattr(cls, f"__r{name}__", lambda self, other: reflected(self, _number(other)))
    setattr(NdArray, f"__i{name}__", lambda self, other: forward(self, other, outputs=[self]))


def _is_basic(entry: Any) -> bool:
    return entry is None or entry is ... or isinstance(entry, int | np.integer | slice)


def _getitem(self: Array, index: Any) -> Any:
    entries = index if isinstance(index, tuple) else (index,)
    if not all(map(_is_basic, entries)):
        return _indexed("GatherNd", ops.getitem, [self], entries)
    # NumPy checks the subscript and gives the shape, without any memory.
    shape = np.broadcast_to(False, self.shape)[(*entries, *([] if ... in entries else [...]))].shape
    chosen = [entry for entry in entries if entry is not None]
    at = chosen.index(...) if ... in chosen else len(chosen)
    named = len(chosen) - chosen.count(...)
    chosen[at : at + 1] = [slice(None)] * (self.ndim - named)
    slices = [x if isinstance(x, slice) else slice(operator.index(x), operator.index(x) + 1 or None) for x in chosen]
    part = F.slice(self, [x.start for x in slices], [x.stop for x in slices], [x.step for x in slices])
    return part if part.shape == shape else F.reshape(part, shape)


def _indexed(name: str, compute: Any, inputs: list[Any], entries: Sequence[Any]) -> Any:
    """Apply `compute(*inputs, index)`, where variables and NdArrays in the subscript are inputs too."""
    arrays = [entry for entry in entries if isinstance(entry, Array)]
    count = len(inputs)

    def with_index(*tensors: Any) -> Any:
        remaining = iter(tensors[count:])
        return compute(*tensors[:count], tuple(next(remaining) if isinstance(x, Array) else x for x in entries))

    operation = Operation(name, with_index, indices=tuple(range(count, count + len(arrays))))
    return apply(operation, [*inputs, *arrays], {})


def _setitem(self: Array, index: Any, value: Any) -> None:
    def compute(x: Any, *rest: Any) -> Any:
        result = ops.copy(x)
        ops.setitem(result, rest[-1], rest[0] if isinstance(value, Array) else tensor_of(value))
        return result

    entries = index if isinstance(index, tuple) else (index,)
    values = [value] if isinstance(value, Array) else []
    if isinstance(self, NdArray):
        self._assign(_indexed("ScatterNd", compute, [self, *values], entries)._read())
        return
    # The variable becomes the result of a function of what it was, for later and earlier takers alike.
    before = Variable(self.shape)
    before._data, before._grad, before.parent = self._data, self._grad, self.parent
    before._need_grad, before._inherits_grad = self._need_grad, self._inherits_grad
    if self.parent is not None:
        self.parent.replace_output(self, before)
    before._source = self._source
    self.rewire_on(_indexed("ScatterNd", compute, [before, *values], entries))


def _reshape(self: Variable, shape: Sequence[int], unlink: bool = False) -> Variable:
    if not unlink:
        return F.reshape(self, shape)
    twin = self.get_unlinked_variable()
    twin.reset_shape(np.broadcast_to(False, self.shape).reshape(shape).shape)
    return twin


for _name, _functions in _ARITHMETIC.items():
    _bind(_name, *_functions)
for _cls in (Variable, NdArray):
    for _name, _method in {
        "__neg__": lambda self: F.mul_scalar(self, -1),
        "__pos__": lambda self: self,
        "__matmul__": lambda self, other: F.dot(self, other),
        "__getitem__": _getitem,
        "__setitem__": _setitem,
    }.items():
        setattr(_cls, _name, _method)
Variable.reshape = _reshape  # type: ignore[attr-defined]
