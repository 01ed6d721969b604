"""The tensor's methods that are functions of `mindspore.ops`, or conversions."""

from __future__ import annotations

from functools import partialmethod
from typing import Any

from pangrad.dialects.mindspore import _types, ops
from pangrad.dialects.mindspore._tensor import Tensor
from pangrad.dialects.mindspore.ops import _arrays, _math

_SAME_AS_FUNCTIONS = """add sub subtract div divide true_divide pow round lerp clamp clip isclose amax amin var std
median cumprod norm dot inner addmm baddbmm bincount numel is_floating_point ravel t swapaxes swapdims
expand_dims unsqueeze broadcast_to tile repeat_interleave unbind split chunk tensor_split narrow flip roll tril
triu diag diagonal masked_fill masked_select gather_elements gather_nd index_select scatter nonzero topk argsort
moveaxis movedim sort softmax log_softmax bernoulli multinomial deg2rad prod trace logsumexp count_nonzero"""
_CONVERSIONS = {
    "float": "float32",
    "half": "float16",
    "double": "float64",
    "int": "int32",
    "long": "int64",
    "bool": "bool_",
}


def _gather(self: Tensor, *args: Any, **named: Any) -> Any:
    """Either `(indices, axis)`, which takes slices, or `(dim, index)`, which takes elements."""
    by_element = "index" in named or (len(args) == 2 and isinstance(args[0], int))
    return (_arrays.gather_elements if by_element else _arrays.gather)(self, *args, **named)


setattr(Tensor, "gather", _gather)  # noqa: B010
for _name in (*_math.TABLE, *_SAME_AS_FUNCTIONS.split()):
    if not hasattr(Tensor, _name) and not _name.startswith(("reduce_", "tensor_mul")):
        setattr(Tensor, _name, getattr(ops, _name))
for _name, _type in _CONVERSIONS.items():
    setattr(Tensor, _name, partialmethod(Tensor.to, getattr(_types, _type)))
