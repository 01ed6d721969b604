"""Factorizations and solvers on stacks of matrices. LAPACK or cuSOLVER computes them; gradients are in ops."""

from __future__ import annotations

import importlib
from collections.abc import Callable
from contextlib import nullcontext
from typing import Any, ClassVar

import numpy as np

from pangrad import ops
from pangrad.core import dtypes
from pangrad.core.dispatch import apply
from pangrad.core.errors import DTypeError, PangradError, ShapeError, UnsupportedError
from pangrad.core.primitive import OUTPUT, Primitive, primitive
from pangrad.core.shapes import broadcast_shapes, differ
from pangrad.core.spec import Spec
from pangrad.core.tape import Call
from pangrad.core.tensor import BaseTensor, TensorT
from pangrad.ops.conjugates import by_conjugates
from pangrad.ops.products import require_one_dtype, widened
from pangrad.ops.views import matrix_transpose as turned


class LinAlgError(PangradError, RuntimeError, np.linalg.LinAlgError):
    """A matrix is singular or not positive definite, or an iteration didn't converge."""


def _real(x: Spec) -> Any:
    return np.finfo(x.dtype).dtype if x.dtype.kind == "c" else x.dtype


def _row(x: TensorT) -> TensorT:
    return ops.expand_dims(x, -2)


def _or_zeros(grad: BaseTensor | None, value: BaseTensor) -> Any:
    return ops.zeros_like(value) if grad is None else grad


def _over_gaps(x: TensorT, values: BaseTensor) -> TensorT:
    """`x[i, j] / (values[j] - values[i])`, and 0 where both are 0, as on the diagonal of an antisymmetric `x`."""
    gaps = _row(values) - ops.expand_dims(values, -1)
    return x / ops.where(ops.logical_and(ops.equal(gaps, 0), ops.equal(x, 0)), 1, gaps)


@primitive
class MatrixOp(Primitive):
    square = True
    results: ClassVar[Any]  # the shape rule, once the matrices are checked
    compute: ClassVar[Any]

    def infer(self, a: Spec, *others: Spec) -> Any:
        if a.rank < 2 or (self.square and a.shape[-1] != a.shape[-2]):
            raise ShapeError(f"{self.name} needs {'square ' * self.square}matrices, not shape {a.shape}.")
        if dtypes.KINDS[a.dtype] < dtypes.FLOATING:
            raise DTypeError(f"{self.name} needs floating-point values, not {a.dtype}.")
        return self.results(a, *others)

    def reference(self, *arrays: np.ndarray) -> Any:
        # Unless it is told to, CuPy doesn't look at cuSOLVER's status.
        checking = nullcontext() if self.xp is np else importlib.import_module("cupyx").errstate(linalg="raise")
        try:
            with checking:
                return self.compute(*map(widened, arrays))
        except np.linalg.LinAlgError as error:
            raise LinAlgError(f"{self.name} failed on a tensor of shape {arrays[0].shape}: {error}.") from None


class Solve(MatrixOp):
    reads = ((0, OUTPUT), (0,))
    complex_vjp = by_conjugates

    def results(self, a: Spec, b: Spec) -> Spec:
        require_one_dtype("Solve", a, b)
        if b.rank < 2 or differ(b.shape[-2], a.shape[-1]):
            raise ShapeError(f"Matrices of shape {a.shape} can't be solved against shape {b.shape}.")
        return a.like((*broadcast_shapes(a.shape[:-2], b.shape[:-2]), *b.shape[-2:]))

    def compute(self, a: np.ndarray, b: np.ndarray) -> Any:
        if a.shape[:-2] != b.shape[:-2]:  # CuPy doesn't broadcast
            batch = np.broadcast_shapes(a.shape[:-2], b.shape[:-2])
            a, b = (self.xp.broadcast_to(x, batch + x.shape[-2:]) for x in (a, b))
        return self.xp.linalg.solve(a, b)

    def vjp(self, call: Call, grad: BaseTensor) -> tuple[Any, ...]:
        to_b = solve(turned(call.operand(0)), grad)
        to_a = ops.sum_to(-(to_b @ turned(call.output())), call.specs[0].shape) if call.needs[0] else None
        return to_a, ops.sum_to(to_b, call.specs[1].shape)


class Cholesky(MatrixOp):
    reads = ((OUTPUT,),)
    compute = staticmethod(np.linalg.cholesky)

    def results(self, a: Spec) -> Spec:
        return a.like(a.shape)

    def vjp(self, call: Call, grad: BaseTensor) -> tuple[Any, ...]:
        lower = call.output()
        inner, inverse = turned(lower) @ ops.tril(grad), inv(lower)
        return (turned(inverse) @ ((ops.tril(inner) + turned(ops.tril(inner, k=-1))) / 2) @ inverse,)


class PseudoInverse(Primitive):
    """Passes on a matrix's pseudo-inverse, with a gradient that, unlike the SVD's, is defined at repeated values."""

    reads = ((0, OUTPUT),)

    def infer(self, a: Spec, inverse: Spec) -> Spec:
        return inverse.like(inverse.shape)

    def reference(self, a: np.ndarray, inverse: np.ndarray) -> np.ndarray:
        return inverse.copy()

    def vjp(self, call: Call, grad: BaseTensor) -> tuple[Any, ...]:
        a, p, back = call.operand(0), call.output(), turned(grad)
        left, right = back @ p @ turned(p), turned(p) @ p @ back
        return ((left - a @ p @ left) + (right - right @ p @ a) - turned(p @ back @ p),)


class Determinant(MatrixOp):
    reads = ((0,),)
    compute = staticmethod(np.linalg.det)
    complex_vjp = by_conjugates

    def results(self, a: Spec) -> Spec:
        return a.like(a.shape[:-2])

    def vjp(self, call: Call, grad: BaseTensor) -> tuple[Any, ...]:
        a = call.operand(0)
        determinant = det(a)
        if ops.item(ops.all(determinant)):
            return (ops.expand_dims(grad * determinant, (-2, -1)) * turned(inv(a)),)
        if a._spec.dtype.kind == "c":
            raise LinAlgError("The determinant of a singular complex matrix has no gradient here.")
        # A singular matrix has cofactors too: in its singular bases, each is the product of the other values.
        u, s, vh = apply(SingularValues, (a,), (False,))
        diagonal = ops.eye(s._spec.shape[-1], dtype=dtypes.bool, device=s._spec.device)
        others = ops.prod(ops.where(diagonal, 1, _row(s)), axis=-1)
        return (ops.expand_dims(grad * det(u @ vh), (-2, -1)) * (u * _row(others)) @ vh,)


class LogDeterminant(MatrixOp):
    """The logarithm of the determinant's size, and its sign."""

    reads = ((0,),)

    def results(self, a: Spec) -> tuple[Spec, ...]:
        return a.like(a.shape[:-2], _real(a)), a.like(a.shape[:-2])

    def compute(self, a: np.ndarray) -> Any:
        return np.linalg.slogdet(a)[::-1]

    def vjp(self, call: Call, grad: BaseTensor) -> tuple[Any, ...]:
        return (ops.expand_dims(grad, (-2, -1)) * turned(inv(call.operand(0))),)


class SymmetricEigen(MatrixOp):
    """From the lower triangle."""

    reads = ((OUTPUT, OUTPUT - 1),)
    differentiable = 2
    compute = staticmethod(np.linalg.eigh)

    def results(self, a: Spec) -> tuple[Spec, ...]:
        return a.like(a.shape[:-1], _real(a)), a.like(a.shape)

    def vjp(self, call: Call, to_values: Any, to_vectors: Any) -> tuple[Any, ...]:
        values, vectors = call.output(0), call.output(1)
        left = vectors * _row(_or_zeros(to_values, values))
        if to_vectors is not None:
            mixing = turned(vectors) @ to_vectors
            left = left + vectors @ _over_gaps((mixing - turned(mixing)) / 2, values)
        return (left @ turned(vectors),)


class Eigen(MatrixOp):
    differentiable = 0

    def results(self, a: Spec) -> tuple[Spec, ...]:
        dtype = np.result_type(dtypes.working(a.dtype), np.complex64)
        return a.like(a.shape[:-1], dtype), a.like(a.shape, dtype)

    def compute(self, a: np.ndarray) -> Any:
        if not self.xp.isfinite(a).all():  # cuSOLVER doesn't look
            raise np.linalg.LinAlgError("Array must not contain infs or NaNs")
        try:
            return self.xp.linalg.eig(a)
        except RuntimeError as error:
            if "geev is not available" not in str(error):
                raise
            raise UnsupportedError("eig on a GPU needs a newer cuSOLVER; move the tensor to the CPU.") from None


@primitive
class Factors(MatrixOp):
    """With `full`, the orthogonal factors are square."""

    full: bool
    square = False

    def sizes(self, a: Spec) -> tuple[Any, ...]:
        *batch, rows, columns = a.shape
        return batch, rows, columns, min(rows, columns)


class SingularValues(Factors):
    reads = ((OUTPUT, OUTPUT - 1, OUTPUT - 2),)
    differentiable = 3

    def results(self, a: Spec) -> tuple[Spec, ...]:
        batch, rows, columns, k = self.sizes(a)
        u, vh = (*batch, rows, rows if self.full else k), (*batch, columns if self.full else k, columns)
        return a.like(u), a.like((*batch, k), _real(a)), a.like(vh)

    def compute(self, a: np.ndarray) -> Any:
        return np.linalg.svd(a, self.full)

    def vjp(self, call: Call, to_u: Any, to_s: Any, to_vh: Any) -> tuple[Any, ...]:
        s = call.output(1)

        def leading(x: TensorT) -> TensorT:
            return ops.slice_axis(x, -1, 0, s._spec.shape[-1])

        u, v = leading(call.output(0)), leading(turned(call.output(2)))
        result = (u * _row(_or_zeros(to_s, s))) @ turned(v)
        sides: list[tuple[Any, Any, Any, Callable[[Any], Any]]] = []
        sides += [] if to_u is None else [(u, v, leading(to_u), lambda x: x)]
        sides += [] if to_vh is None else [(v, u, leading(turned(to_vh)), turned)]
        for near, far, grad, orient in sides:
            mixing = turned(near) @ grad
            part = near @ (_over_gaps(mixing - turned(mixing), s * s) * _row(s))
            if near._spec.shape[-2] > near._spec.shape[-1]:
                part = part + (grad - near @ mixing) / _row(s)
            result = result + orient(part @ turned(far))
        return (result,)


class QR(Factors):
    reads = ((OUTPUT, OUTPUT - 1),)
    differentiable = 2

    def results(self, a: Spec) -> tuple[Spec, ...]:
        batch, rows, columns, k = self.sizes(a)
        k = rows if self.full else k
        return a.like((*batch, rows, k)), a.like((*batch, k, columns))

    def compute(self, a: np.ndarray) -> Any:
        return np.linalg.qr(a, "complete" if self.full else "reduced")

    def vjp(self, call: Call, to_q: Any, to_r: Any) -> tuple[Any, ...]:
        q, r = call.output(0), call.output(1)
        to_q, to_r = _or_zeros(to_q, q), _or_zeros(to_r, r)
        k, columns = r._spec.shape[-2:]
        if k > columns:
            raise UnsupportedError("A complete QR of a tall matrix has no gradient; use mode='reduced'.")
        # Columns beyond the square part only pass through q.
        (r, rest), (to_r, to_rest) = (ops.split(x, (k, columns - k), -1) for x in (r, to_r))
        to_q = to_q + q @ rest @ turned(to_rest)
        inner = r @ turned(to_r) - turned(to_q) @ q
        left = to_q + q @ (ops.tril(inner) + turned(ops.tril(inner, k=-1)))
        return (ops.concat([turned(solve(r, turned(left))), q @ to_rest], axis=-1),)


def solve(a: TensorT, b: BaseTensor) -> TensorT:
    return apply(Solve, (a, b))


def inv(x: TensorT, /) -> TensorT:
    """The inverse of each matrix."""
    return solve(x, ops.eye(x._spec.shape[-1] if x._spec.rank else 0, dtype=x._spec.dtype, device=x._spec.device))


def det(x: TensorT, /) -> TensorT:
    """The determinant of each matrix."""
    return apply(Determinant, (x,))
