"""Arithmetic and subscripts on variables and NdArrays. Importing this module binds them."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from pangrad import ops
from pangrad.core.tensor import BaseTensor
from pangrad.dialects.nnabla import functions as F
from pangrad.dialects.nnabla._arrays import NdArray, tensor_of
from pangrad.dialects.nnabla._definitions import apply
from pangrad.dialects.nnabla._function import Operation
from pangrad.dialects.nnabla._variable import Variable

Array = Variable | NdArray
Method = Callable[..., Any]


def _number(value: ArrayLike) -> float:
    if np.size(value) != 1:
        raise TypeError(
            f"A variable can't be combined with {np.size(value)} NumPy values. Use nn.Variable.from_numpy_array."
        )
    return float(np.asarray(value).item())


def _operator(with_array: Method, with_number: Method) -> Method:
    def operate(self: Array, other: Array | float, **outputs: Sequence[NdArray]) -> Array:
        if isinstance(other, Array):
            return with_array(self, other, **outputs)
        return with_number(self, _number(other), **outputs)

    return operate


def _reflected(with_number: Method) -> Method:
    return lambda self, other: with_number(self, _number(other))


def _in_place(operate: Method) -> Method:
    return lambda self, other: operate(self, other, outputs=[self])


def _is_basic(entry: object) -> bool:
    return entry is None or entry is ... or isinstance(entry, int | np.integer | slice)


def _getitem(self: Array, index: object) -> Array:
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


def _indexed(name: str, compute: Callable[..., BaseTensor], inputs: list[Array], entries: Sequence[object]) -> Any:
    """Apply `compute(*inputs, index)`, where variables and NdArrays in the subscript are inputs too."""
    arrays = [entry for entry in entries if isinstance(entry, Array)]
    count = len(inputs)

    def with_index(*tensors: BaseTensor) -> BaseTensor:
        remaining = iter(tensors[count:])
        return compute(*tensors[:count], tuple(next(remaining) if isinstance(x, Array) else x for x in entries))

    operation = Operation(name, with_index, indices=tuple(range(count, count + len(arrays))))
    return apply(operation, [*inputs, *arrays], {})


def _setitem(self: Array, index: object, value: Array | ArrayLike) -> None:
    def compute(x: BaseTensor, *rest: Any) -> BaseTensor:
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
    """The same values in another shape: through a function, or with `unlink` as a leaf that shares them."""
    if not unlink:
        return F.reshape(self, shape)
    twin = self.get_unlinked_variable()
    twin.reset_shape(np.broadcast_to(False, self.shape).reshape(shape).shape)
    return twin


_OF_BOTH: dict[str, Method] = {
    "__add__": _operator(F.add2, F.add_scalar),
    "__sub__": _operator(F.sub2, lambda x, value, **outputs: F.add_scalar(x, -value, **outputs)),
    "__mul__": _operator(F.mul2, F.mul_scalar),
    "__truediv__": _operator(F.div2, lambda x, value, **outputs: F.mul_scalar(x, 1 / value, **outputs)),
    "__pow__": _operator(F.pow2, F.pow_scalar),
    "__radd__": _reflected(F.add_scalar),
    "__rsub__": _reflected(F.r_sub_scalar),
    "__rmul__": _reflected(F.mul_scalar),
    "__rtruediv__": _reflected(F.r_div_scalar),
    "__rpow__": _reflected(F.r_pow_scalar),
    "__neg__": lambda self: F.mul_scalar(self, -1),
    "__pos__": lambda self: self,
    "__matmul__": lambda self, other: F.dot(self, other),
    "__getitem__": _getitem,
    "__setitem__": _setitem,
}
_OF_NDARRAYS = {
    "__iadd__": _in_place(_OF_BOTH["__add__"]),
    "__isub__": _in_place(_OF_BOTH["__sub__"]),
    "__imul__": _in_place(_OF_BOTH["__mul__"]),
    "__itruediv__": _in_place(_OF_BOTH["__truediv__"]),
    "__ipow__": _in_place(_OF_BOTH["__pow__"]),
}
for _cls, _methods in ((Variable, _OF_BOTH | {"reshape": _reshape}), (NdArray, _OF_BOTH | _OF_NDARRAYS)):
    for _name, _method in _methods.items():
        setattr(_cls, _name, _method)
