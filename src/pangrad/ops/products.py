"""Matrix products."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from pangrad import ops
from pangrad.core import dtypes
from pangrad.core.dispatch import apply
from pangrad.core.errors import DTypeError, ShapeError
from pangrad.core.primitive import Primitive, primitive
from pangrad.core.shapes import as_shape, broadcast_shapes, differ, reshaped_strides, resolve_axis
from pangrad.core.spec import Spec
from pangrad.core.state import state
from pangrad.core.tape import Call
from pangrad.core.tensor import BaseTensor, TensorT
from pangrad.ops.conjugates import by_conjugates
from pangrad.ops.handles import operand_beside


def require_one_dtype(name: str, *operands: Spec | None) -> None:
    found = dict.fromkeys([x.dtype for x in operands if x is not None])
    if len(found) > 1:
        listed = " and ".join(map(str, found))
        raise DTypeError(f"{name} needs operands of one dtype, but got {listed}. Convert one with astype.")


def widened(x: np.ndarray) -> np.ndarray:
    return x.astype(dtypes.working(x.dtype), copy=False)


@primitive
class MatMul(Primitive):
    """`a @ b + bias` on the last two axes, either of which may be read transposed. `bias` may be None."""

    transpose_a: bool
    transpose_b: bool
    reads = ((1,), (0,))
    precision = "low"
    complex_vjp = by_conjugates

    def infer(self, a: Spec, b: Spec, bias: Spec | None) -> Spec:
        require_one_dtype("A matrix product", a, b, bias)
        self.of_matrices = a.rank == b.rank == 2
        rows, inner = a.shape[-2:][:: -1 if self.transpose_a else 1]
        other_inner, columns = b.shape[-2:][:: -1 if self.transpose_b else 1]
        if differ(inner, other_inner):
            if self.transpose_b and b.rank == 2:
                raise ShapeError(
                    f"A linear map with weights {b.shape} expects shape (..., {other_inner}) but got {a.shape}. "
                    f"Build the layer for {inner} inputs, or check the layer before it."
                )
            raise ShapeError(f"Can't multiply shapes {a.shape} and {b.shape}: {inner} columns meet {other_inner} rows.")
        if bias is not None and (bias.rank != 1 or differ(bias.shape[0], columns)):
            raise ShapeError(f"A product with {columns} columns needs a bias of shape ({columns},), not {bias.shape}.")
        return a.like((*broadcast_shapes(a.shape[:-2], b.shape[:-2]), rows, columns))

    def follows_new_data(self, place: int) -> bool:
        """An operand that is read transposed or folded is saved as that view."""
        return self.of_matrices and not (self.transpose_b if place else self.transpose_a)

    def reference(self, a: np.ndarray, b: np.ndarray, bias: np.ndarray | None) -> np.ndarray:
        product = widened(a.mT if self.transpose_a else a) @ widened(b.mT if self.transpose_b else b)
        return product if bias is None else product + widened(bias)

    def vjp(self, call: Call, grad: BaseTensor) -> tuple[BaseTensor | None, ...]:
        a_spec, b_spec, _ = call.specs
        flip_a, flip_b = self.transpose_a, self.transpose_b
        to_a = to_b = to_bias = None
        if call.needs[0]:
            b = call.operand(1)
            to_a = _product(b, grad, flip_b, True) if flip_a else _product(grad, b, False, not flip_b)
            to_a = ops.sum_to(to_a, a_spec.shape)
        if call.needs[1]:
            a, rows = call.operand(0), grad
            if b_spec.rank == 2 < a_spec.rank and not flip_a:  # one long product, not a sum of many
                a, rows = ops.flatten(a, 0, -2), ops.flatten(grad, 0, -2)
            to_b = _product(rows, a, True, flip_a) if flip_b else _product(a, rows, not flip_a, False)
            to_b = ops.sum_to(to_b, b_spec.shape)
        if call.needs[2]:
            to_bias = ops.sum(grad, axis=tuple(range(grad._spec.rank - 1)))
        return to_a, to_b, to_bias


def _product(a: TensorT, b: BaseTensor, transpose_a: bool, transpose_b: bool) -> TensorT:
    return apply(MatMul, (a, b, None), (transpose_a, transpose_b))


def matmul(x1: TensorT, x2: BaseTensor, /) -> TensorT:
    """The matrix product, batched over leading axes. A vector is a row on the left and a column on the right."""
    if not (isinstance(x1, BaseTensor) and isinstance(x2, BaseTensor)):
        x1, x2 = operand_beside(x1, x2), operand_beside(x2, x1)
    if not (isinstance(x1, BaseTensor) and isinstance(x2, BaseTensor) and x1._spec.rank and x2._spec.rank):
        raise ShapeError("A matrix product needs operands with at least one axis; multiply by a scalar with *.")
    if x2._spec.rank == 1:
        return ops.squeeze(matmul(x1, ops.expand_dims(x2, 1)), -1)
    if x1._spec.rank == 1:
        return ops.squeeze(matmul(ops.expand_dims(x1, 0), x2), -2)
    return apply(MatMul, (x1 if x1._spec.contiguous else _as_rows(x1, x2), x2, None), (False, False))


def _as_rows(x: TensorT, weight: BaseTensor) -> TensorT:
    """The copy that the weight's gradient would need, made at once, so that `x` may be written before it is taken."""
    spec = x._spec
    if (
        spec.private
        or spec.rank < 3
        or weight._spec.rank != 2
        or not (state.grad_enabled and ops.requires_grad(weight))
    ):
        return x
    return (
        x if reshaped_strides(spec.shape, spec.strides, (spec.size // spec.shape[-1], spec.shape[-1])) else ops.copy(x)
    )


def linear(x: TensorT, weight: BaseTensor, bias: BaseTensor | None = None, *, inputs_first: bool = False) -> TensorT:
    """(..., inputs) -> (..., outputs). The weight is (outputs, inputs), or the reverse with `inputs_first`."""
    if weight._spec.rank != 2 or not x._spec.rank:
        raise ShapeError(
            f"A linear map needs a matrix of weights and an input with features, not {weight._spec} and {x._spec}."
        )
    if x._spec.rank == 1:
        return ops.squeeze(linear(ops.expand_dims(x, 0), weight, bias, inputs_first=inputs_first), 0)
    return apply(MatMul, (x if x._spec.contiguous else _as_rows(x, weight), weight, bias), (False, not inputs_first))


def tensordot(x1: TensorT, x2: BaseTensor, /, *, axes: int | tuple[Sequence[int], Sequence[int]] = 2) -> TensorT:
    """The sum of products over pairs of axes: two lists, or so many of the last of `x1` and first of `x2`."""
    left, right = (range(-axes, 0), range(axes)) if isinstance(axes, int) else map(as_shape, axes)
    a, b = ops.moveaxis(x1, left, range(-len(left), 0)), ops.moveaxis(x2, right, range(len(right)))
    free = a._spec.rank - len(left)
    rows, inner, columns = a._spec.shape[:free], a._spec.shape[free:], b._spec.shape[len(right) :]
    if len(left) != len(right) or any(map(differ, inner, b._spec.shape)):
        raise ShapeError(f"The axes {axes} of shapes {x1._spec.shape} and {x2._spec.shape} differ in size.")
    a, b = ops.reshape(a, (math.prod(rows), math.prod(inner))), ops.reshape(b, (math.prod(inner), math.prod(columns)))
    return ops.reshape(matmul(a, b), rows + columns)


def vecdot(x1: TensorT, x2: BaseTensor, /, *, axis: int = -1) -> TensorT:
    """The dot products of the vectors along `axis`. The first operand is conjugated."""
    sizes = {x._spec.shape[resolve_axis(axis, x._spec.rank)] for x in (x1, x2)}
    if len(sizes) > 1:
        raise ShapeError(f"Axis {axis} of shapes {x1._spec.shape} and {x2._spec.shape} differs in size.")
    product = ops.multiply(ops.conj(x1) if x1._spec.dtype.kind == "c" else x1, x2)
    return ops.sum(product, axis=axis, dtype=product._spec.dtype)
