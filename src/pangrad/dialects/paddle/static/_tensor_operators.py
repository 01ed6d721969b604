"""The operators of saved programs that make, combine and rearrange tensors."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import numpy as np

from pangrad import ops
from pangrad.core.dtypes import as_dtype
from pangrad.dialects.paddle import (
    _creation,
    _elementwise,
    _indexing,
    _joining,
    _reductions,
    _searching,
    _shapes,
    linalg,
)
from pangrad.dialects.paddle._tensor import Tensor, own, to_tensor
from pangrad.dialects.paddle.nn import functional as F
from pangrad.dialects.paddle.static._operators import Code, element_type, operator, scalar, sizes
from pangrad.ops.composites import pointwise

if TYPE_CHECKING:
    from pangrad.dialects.paddle._arguments import Ints, Operand

_XSHAPE = ("XShape",)
_UNARY: dict[str, Callable[[Tensor], Tensor]] = {
    "abs": ops.abs, "acos": ops.acos, "acosh": ops.acosh, "asin": ops.asin, "asinh": ops.asinh, "atan": ops.atan,
    "atanh": ops.atanh, "bitwise_not": ops.bitwise_invert, "ceil": ops.ceil, "cos": ops.cos, "cosh": ops.cosh,
    "erf": ops.erf, "exp": ops.exp, "expm1": ops.expm1, "floor": ops.floor, "log": ops.log, "log10": ops.log10,
    "log1p": ops.log1p, "log2": ops.log2, "logical_not": ops.logical_not, "reciprocal": ops.reciprocal,
    "relu": ops.relu, "rsqrt": ops.rsqrt, "sigmoid": ops.sigmoid, "sign": ops.sign, "sin": ops.sin,
    "sinh": ops.sinh, "sqrt": ops.sqrt, "square": ops.square, "tan": ops.tan, "tanh": ops.tanh, "assign": ops.copy,
    "round": _elementwise.round, "isnan": ops.isnan, "isinf": ops.isinf,
}  # fmt: skip
_BINARY: dict[tuple[str, str], Callable[[Tensor, Tensor], Tensor]] = {
    ("add", "elementwise_add"): ops.add, ("subtract", "elementwise_sub"): ops.subtract,
    ("multiply", "elementwise_mul"): ops.multiply, ("elementwise_pow", "elementwise_pow"): ops.pow,
    ("maximum", "elementwise_max"): ops.maximum, ("minimum", "elementwise_min"): ops.minimum,
    ("remainder", "elementwise_mod"): ops.remainder, ("floor_divide", "elementwise_floordiv"): ops.floor_divide,
}  # fmt: skip
_LOGICAL: dict[str, Callable[[Tensor, Tensor], Tensor]] = {
    "equal": ops.equal, "not_equal": ops.not_equal, "less_than": ops.less, "less_equal": ops.less_equal,
    "greater_than": ops.greater, "greater_equal": ops.greater_equal, "logical_and": ops.logical_and,
    "logical_or": ops.logical_or, "logical_xor": ops.logical_xor, "bitwise_and": ops.bitwise_and,
    "bitwise_or": ops.bitwise_or, "bitwise_xor": ops.bitwise_xor,
}  # fmt: skip


def aligned(x: Tensor, y: Tensor, axis: int) -> tuple[Tensor, Tensor]:
    """With an `axis`, the axes of the operand that has fewer start there among the other's."""
    if axis == -1 or x.ndim == y.ndim:
        return x, y
    if x.ndim < y.ndim:
        return aligned(y, x, axis)[::-1]
    for _ in range(x.ndim - y.ndim - axis):
        y = ops.expand_dims(y, -1)
    while y.ndim + axis > x.ndim:
        y = ops.squeeze(y, -1)
    return x, y


def quotient(x: Tensor, y: Tensor) -> Tensor:
    """That of integers is one too."""
    return ops.divide(x, y) if ops.dtype(x).kind == "f" else pointwise.truncated_divide(x, y)


def _unary(function: Callable[[Tensor], Tensor]) -> Callable[..., Tensor]:
    return lambda x: function(x)


def _binary(function: Callable[[Tensor, Tensor], Tensor]) -> Callable[..., Tensor]:
    return lambda x, y, *, axis=-1: function(*aligned(x, y, axis))


def _reduction(function: Callable[..., Tensor]) -> Callable[..., Tensor]:
    def reduce(
        x: Tensor, given: Ints | None = None, *, axis: Ints | None = None, keepdim: bool = False,
        reduce_all: bool = False, dtype: Code = None,
    ) -> Tensor:  # fmt: skip
        x = x if element_type(dtype) is None else ops.astype(x, element_type(dtype))
        return function(x, None if reduce_all else sizes(axis if given is None else given), keepdim=keepdim)

    return reduce


for _kind, _one in _UNARY.items():
    operator(_kind)(_unary(_one))
for (_kind, _old), _two in (*_BINARY.items(), (("divide", "elementwise_div"), quotient)):
    operator(_kind, _old, ("X", "Y"))(_binary(_two))
for _kind, _two in _LOGICAL.items():
    operator(_kind, inputs=("X", "Y"))(_binary(_two))
for _kind, _old, _reduce in (
    ("sum", "reduce_sum", _reductions.sum), ("mean", "reduce_mean", _reductions.mean),
    ("max", "reduce_max", _reductions.max), ("all", "reduce_all", _reductions.all),
    ("min", "reduce_min", _reductions.min), ("prod", "reduce_prod", _reductions.prod),
    ("any", "reduce_any", _reductions.any), ("logsumexp", "logsumexp", _reductions.logsumexp),
):  # fmt: skip
    _renamed = {"keep_dim": "keepdim", "out_dtype": "dtype"}
    operator(_kind, _old, ("X", "dim"), renamed=_renamed)(_reduction(_reduce))


@operator("mean_all", "mean")
def _mean_all(x: Tensor) -> Tensor:
    return ops.mean(x)


@operator("add_n", "sum", ("X*",))
def _add_n(xs: list[Tensor]) -> Tensor:
    return _elementwise.add_n(xs)


@operator("scale", inputs=("X", "ScaleTensor|scale"))
def _scale(x: Tensor, scale: Operand, *, bias: float = 0.0, bias_after_scale: bool = True) -> Tensor:
    return _elementwise.scale(x, scalar(scale), bias, bias_after_scale)


@operator("pow", inputs=("X", "FactorTensor|factor"))
def _pow(x: Tensor, factor: Operand, *, y: float = 1.0) -> Tensor:
    return ops.astype(ops.pow(x, y if factor is None else scalar(factor)), ops.dtype(x), copy=False)


@operator("clip", inputs=("X", "Min|min", "Max|max"))
def _clip(x: Tensor, low: Operand, high: Operand) -> Tensor:
    return ops.astype(ops.clip(x, scalar(low), scalar(high)), ops.dtype(x), copy=False)


@operator("cast", renamed={"out_dtype": "dtype"})
def _cast(x: Tensor, *, dtype: Code) -> Tensor:
    return ops.astype(x, element_type(dtype))


@operator("where", inputs=("Condition", "X", "Y"))
def _where(condition: Tensor, x: Tensor, y: Tensor) -> Tensor:
    return ops.where(condition, x, y)


@operator(
    "matmul", ("matmul_v2", "matmul", "bmm"), ("X", "Y"),
    renamed={
        "trans_x": "transpose_x", "trans_y": "transpose_y", "transpose_X": "transpose_x", "transpose_Y": "transpose_y",
    },
)  # fmt: skip
def _matmul(x: Tensor, y: Tensor, *, transpose_x: bool = False, transpose_y: bool = False, alpha: float = 1) -> Tensor:
    product = linalg.matmul(x, y, transpose_x, transpose_y)
    return product if alpha == 1 else product * alpha


operator("bmm", (), ("X", "Y"))(_matmul)


@operator("matmul_with_flatten", "mul", ("X", "Y"))
def flat_product(x: Tensor, y: Tensor, *, x_num_col_dims: int = 1, y_num_col_dims: int = 1) -> Tensor:
    """The axes of `x` from one place on are contracted with those of `y` up to another."""
    columns = y.shape[y_num_col_dims:]
    matrix = ops.reshape(y, (-1, math.prod(columns)))
    product = ops.matmul(ops.flatten(x, x_num_col_dims, -1), matrix)
    return product if len(columns) == 1 else ops.reshape(product, (*product.shape[:-1], *columns))


@operator("einsum", inputs=("Operands*",))
def _einsum(operands: list[Tensor], *, equation: str) -> Tensor:
    return linalg.einsum(equation, *operands)


@operator("p_norm")
def _p_norm(x: Tensor, *, porder: float = 2, axis: int = -1, keepdim: bool = False, asvector: bool = False) -> Tensor:
    return linalg.norm(ops.flatten(x) if asvector else x, porder, -1 if asvector else axis, keepdim)


@operator("cumsum", inputs=("X", "axis"))
def running_sum(
    x: Tensor, axis: int | Tensor, *, flatten: bool = False, exclusive: bool = False, reverse: bool = False
) -> Tensor:
    x, axis = (ops.flatten(x), 0) if flatten else (x, scalar(axis))
    x = ops.flip(x, axis=axis) if reverse else x
    sums = ops.cumulative_sum(x, axis=axis, dtype=ops.dtype(x), include_initial=exclusive)
    sums = ops.slice_axis(sums, axis % x.ndim, None, -1) if exclusive else sums
    return ops.flip(sums, axis=axis) if reverse else sums


def _place_of(function: Callable[..., Tensor]) -> Callable[..., Tensor]:
    return lambda x, axis, *, keepdims=False, flatten=False, dtype=-1: function(
        x, None if flatten else scalar(axis), keepdims, element_type(dtype) or "int64"
    )


operator("argmax", "arg_max", ("X", "axis"))(_place_of(_searching.argmax))
operator("argmin", "arg_min", ("X", "axis"))(_place_of(_searching.argmin))


@operator("topk", ("top_k_v2", "top_k"), ("X", "K|k"), ("Out", "Indices"))
def _topk(x: Tensor, k: int | Tensor, *, axis: int = -1, largest: bool = True) -> tuple[Tensor, Tensor]:
    return _searching.topk(x, scalar(k), axis, largest)


@operator("argsort", outputs=("Out", "Indices"))
def sorted_with_places(x: Tensor, *, axis: int = -1, descending: bool = False) -> tuple[Tensor, Tensor]:
    places = _searching.argsort(x, axis, descending)
    return ops.take_along_axis(x, places, axis=axis), places


# Small constants are made on the host, so that reading them as sizes waits for nothing.
@operator("full", "fill_constant", ("ShapeTensor|ShapeTensorList*|shape", "ValueTensor|value"))
def _full(shape: Ints, value: Operand, *, dtype: Code = 5, str_value: str = "") -> Tensor:
    if str_value and not isinstance(value, Tensor):
        value = int(str_value) if str_value.lstrip("-").isdigit() else float(str_value)
    shape, dtype, value = sizes(shape), np.dtype(element_type(dtype)), scalar(value)
    return (
        to_tensor(np.full(shape, value, dtype)) if math.prod(shape) <= 8 else own(ops.full(shape, value, dtype=dtype))
    )


@operator("full_with_tensor", (), ("value", "shape"))
def _full_with_tensor(value: Tensor, shape: Tensor, *, dtype: Code) -> Tensor:
    return _full(shape, value, dtype=dtype)


@operator("full_int_array", (), ())
def _full_int_array(*, value: list[int], dtype: Code = "int64") -> Tensor:
    return to_tensor(np.array(value, as_dtype(element_type(dtype))))


@operator("full_like", ("fill_any_like", "fill_zeros_like"), ("X", "value"))
def _full_like(x: Tensor, value: Operand, *, dtype: Code = -1) -> Tensor:
    return _full(x.shape, scalar(value) or 0, dtype=element_type(dtype) or ops.dtype(x))


@operator("full_batch_size_like", "fill_constant_batch_size_like", ("Input",))
def _full_for_batch(
    x: Tensor, *, shape: list[int], value: float = 0, dtype: Code = 5, input_dim_idx: int = 0, output_dim_idx: int = 0
) -> Tensor:
    return _full([*shape[:output_dim_idx], x.shape[input_dim_idx], *shape[output_dim_idx + 1 :]], value, dtype=dtype)


@operator("assign_value", inputs=("shape", "values|fp32_values|int32_values|int64_values|bool_values|fp64_values"))
def _assign_value(first: Ints, values: Sequence[float], *, shape: list[int], dtype: Code) -> Tensor:
    return to_tensor(np.array(values, element_type(dtype)).reshape(first.shape if isinstance(first, Tensor) else shape))


@operator("arange", "range", ("Start", "End", "Step"))
def _arange(start: Tensor, end: Tensor, step: Tensor, *, dtype: Code = -1) -> Tensor:
    return _creation.arange(start.item(), end.item(), step.item(), element_type(dtype) or start.dtype)


@operator("shape", inputs=("Input",))
def _shape(x: Tensor) -> Tensor:
    return to_tensor(np.array(x.shape, np.int32))


@operator("shape64", (), ("Input",))
def _shape64(x: Tensor) -> Tensor:
    return to_tensor(np.array(x.shape, np.int64))


@operator("numel", "size", ("Input",))
def _numel(x: Tensor) -> Tensor:
    return to_tensor(int(x.size))


@operator("reshape", ("reshape2", "reshape"), ("X", "Shape|ShapeTensor*|shape"), spare=_XSHAPE)
def _reshape(x: Tensor, shape: Ints) -> Tensor:
    return _shapes.reshape(x, sizes(shape))


@operator("transpose", ("transpose2", "transpose"), spare=_XSHAPE, renamed={"axis": "perm"})
def _transpose(x: Tensor, *, perm: list[int]) -> Tensor:
    return ops.permute_dims(x, tuple(perm))


@operator("squeeze", ("squeeze2", "squeeze"), ("X", "axes"), spare=_XSHAPE)
def _squeeze(x: Tensor, axes: Ints) -> Tensor:
    return _shapes.squeeze(x, sizes(axes))


@operator("unsqueeze", ("unsqueeze2", "unsqueeze"), ("X", "AxesTensor|AxesTensorList*|axes"), spare=_XSHAPE)
def _unsqueeze(x: Tensor, axes: Ints) -> Tensor:
    return _shapes.unsqueeze(x, sizes(axes))


@operator("flatten", "flatten_contiguous_range")
def _flatten(x: Tensor, *, start_axis: int = 1, stop_axis: int = 1) -> Tensor:
    return ops.flatten(x, start_axis, stop_axis)


@operator((), ("flatten2", "flatten"))
def as_matrix(x: Tensor, *, axis: int = 1) -> Tensor:
    x = ops.expand_dims(ops.expand_dims(x, 0), -1)
    return ops.flatten(ops.flatten(x, axis + 1, -1), 0, axis)


@operator("concat", inputs=("X*", "AxisTensor|axis"))
def _concat(xs: list[Tensor], axis: int | Tensor) -> Tensor:
    return ops.concat(xs, axis=scalar(axis))


@operator("stack", inputs=("X*",), outputs=("Y",))
def _stack(xs: list[Tensor], *, axis: int = 0) -> Tensor:
    return ops.stack(xs, axis=axis)


@operator("split", inputs=("X", "SectionsTensorList*|sections", "AxisTensor|axis"), outputs=("Out*",))
def _split(x: Tensor, sections: Ints, axis: int | Tensor, *, num: int = 0) -> list[Tensor]:
    return list(_joining.split(x, num or sizes(sections), scalar(axis)))


@operator("split_with_num", (), ("X", "axis"), ("Out*",))
def _split_evenly(x: Tensor, axis: Tensor, *, num: int) -> list[Tensor]:
    return list(_joining.split(x, num, scalar(axis)))


@operator("unstack", outputs=("Y*",))
@operator("unbind", outputs=("Out*",))
def _unstack(x: Tensor, *, axis: int = 0) -> list[Tensor]:
    return list(ops.unstack(x, axis=axis))


_STARTS, _ENDS = "StartsTensor|StartsTensorList*|starts", "EndsTensor|EndsTensorList*|ends"


@operator("strided_slice", inputs=("Input", _STARTS, _ENDS, "StridesTensor|StridesTensorList*|strides"))
@operator("slice", inputs=("Input", _STARTS, _ENDS))
def _slice(
    x: Tensor,
    starts: Ints,
    ends: Ints,
    strides: Ints | None = None,
    *,
    axes: list[int],
    decrease_axis: Sequence[int] = (),
) -> Tensor:
    index = [slice(None)] * x.ndim
    for axis, *bounds in zip(axes, sizes(starts), sizes(ends), sizes(strides) or [1] * len(axes), strict=True):
        index[axis] = slice(*bounds)
    return ops.squeeze(x[tuple(index)], tuple(decrease_axis))


@operator("expand", "expand_v2", ("X", "Shape|expand_shapes_tensor*|shape"))
def _expand(x: Tensor, shape: Ints) -> Tensor:
    return _shapes.expand(x, sizes(shape))


@operator("expand_as", "expand_as_v2", ("X", "Y", "target_shape"))
def _expand_as(x: Tensor, y: Tensor | None, shape: Sequence[int]) -> Tensor:
    return _shapes.expand(x, sizes(shape) if y is None else y.shape)


@operator((), "expand", ("X", "ExpandTimes|expand_times_tensor*|expand_times"))
@operator("tile", inputs=("X", "RepeatTimes|repeat_times_tensor*|repeat_times"))
def _tile(x: Tensor, times: Ints) -> Tensor:
    return _shapes.tile(x, sizes(times))


@operator("flip", ("flip", "reverse"), ("X", "axis"))
def _flip(x: Tensor, axis: Ints) -> Tensor:
    return _shapes.flip(x, sizes(axis))


@operator("roll", inputs=("X", "ShiftsTensor|shifts"))
def _roll(x: Tensor, shifts: Ints, *, axis: Ints | None = None) -> Tensor:
    return _shapes.roll(x, sizes(shifts), axis or None)


@operator("tril", "tril_triu")
def _triangle(x: Tensor, *, diagonal: int = 0, lower: bool = True) -> Tensor:
    return (_creation.tril if lower else _creation.triu)(x, diagonal)


@operator("triu", ())
def _upper_triangle(x: Tensor, *, diagonal: int = 0) -> Tensor:
    return _creation.triu(x, diagonal)


@operator("gather", inputs=("X", "Index", "Axis|axis"))
def _gather(x: Tensor, index: Tensor, axis: int | Tensor) -> Tensor:
    return _indexing.gather(x, index, scalar(axis) or 0)


@operator("index_select", inputs=("X", "Index"), renamed={"dim": "axis"})
def _index_select(x: Tensor, index: Tensor, *, axis: int = 0) -> Tensor:
    return _indexing.index_select(x, index, axis)


@operator("gather_nd", inputs=("X", "Index"))
def _gather_nd(x: Tensor, index: Tensor) -> Tensor:
    return _indexing.gather_nd(x, index)


@operator("take_along_axis", inputs=("Input", "Index"), outputs=("Result",), renamed={"Axis": "axis"})
def _take_along_axis(x: Tensor, index: Tensor, *, axis: int) -> Tensor:
    return _indexing.take_along_axis(x, index, axis)


@operator("scatter_nd_add", inputs=("X", "Index", "Updates"))
def _scatter_nd_add(x: Tensor, index: Tensor, updates: Tensor) -> Tensor:
    return _indexing.scatter_nd_add(x, index, updates)


@operator("pad", inputs=("X", "pad_value"))
def padded(x: Tensor, pad_value: Operand, *, paddings: list[int]) -> Tensor:
    return F.pad(x, list(paddings), value=scalar(pad_value))
