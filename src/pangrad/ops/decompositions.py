"""Factorizations and solvers on stacks of matrices. LAPACK or cuSOLVER computes them; gradients are in ops."""

from __future__ import annotations

import importlib
import math
from collections.abc import Callable
from contextlib import nullcontext
from types import ModuleType
from typing import Any, ClassVar

import numpy as np

from pangrad import ops
from pangrad.core import dtypes
from pangrad.core.dispatch import apply
from pangrad.core.dtypes import DType
from pangrad.core.errors import DTypeError, PangradError, ShapeError, UnsupportedError
from pangrad.core.primitive import OUTPUT, Primitive, primitive
from pangrad.core.shapes import broadcast_shapes, differ
from pangrad.core.spec import Spec
from pangrad.core.state import varies_by_sample
from pangrad.core.tape import Call
from pangrad.core.tensor import BaseTensor, TensorT
from pangrad.ops.conjugates import by_conjugates
from pangrad.ops.products import require_one_dtype, widened
from pangrad.ops.signatures import DTypeLike
from pangrad.ops.views import matrix_transpose as turned

_LARGEST_UNDIVIDED = 48  # rows of a triangular system


class LinAlgError(PangradError, RuntimeError, np.linalg.LinAlgError):
    """A matrix is singular or not positive definite, or an iteration didn't converge."""


def _real(x: Spec) -> DType:
    return np.finfo(x.dtype).dtype if x.dtype.kind == "c" else x.dtype


def adjoint(x: TensorT) -> TensorT:
    return turned(ops.conj(x) if x._spec.dtype.kind == "c" else x)


def _off_diagonal(x: TensorT) -> TensorT:
    return ops.tril(x, k=-1) + ops.triu(x, k=1)


def _row(x: TensorT) -> TensorT:
    return ops.expand_dims(x, -2)


def _or_zeros(grad: BaseTensor | None, value: BaseTensor) -> BaseTensor:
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

    def infer(self, a: Spec, *others: Spec) -> Spec | tuple[Spec, ...]:
        if a.rank < 2 or (self.square and a.shape[-1] != a.shape[-2]):
            raise ShapeError(f"{self.name} needs {'square ' * self.square}matrices, not shape {a.shape}.")
        if dtypes.KINDS[a.dtype] < dtypes.FLOATING:
            raise DTypeError(f"{self.name} needs floating-point values, not {a.dtype}.")
        return self.results(a, *others)

    def reference(self, *arrays: np.ndarray) -> np.ndarray | tuple[np.ndarray, ...]:
        # Unless it is told to, CuPy doesn't look at cuSOLVER's status.
        checking = nullcontext() if self.xp is np else importlib.import_module("cupyx").errstate(linalg="raise")
        try:
            with checking:
                return self.compute(*map(widened, arrays))
        except np.linalg.LinAlgError as error:
            raise LinAlgError(f"{self.name} failed on a tensor of shape {arrays[0].shape}: {error}.") from None


def _by_substitution(a: np.ndarray, b: np.ndarray, *, lower: bool) -> np.ndarray:
    """For a triangular `a`, half by half. NumPy has no solver of that kind, and would factorize it."""
    if a.shape[-1] <= _LARGEST_UNDIVIDED:
        return np.linalg.solve(a, b)
    middle = a.shape[-1] // 2
    first, second = (slice(middle), slice(middle, None))[:: 1 if lower else -1]
    x = np.empty(b.shape, b.dtype)
    x[..., first, :] = known = _by_substitution(a[..., first, first], b[..., first, :], lower=lower)
    rest = b[..., second, :] - a[..., second, first] @ known
    x[..., second, :] = _by_substitution(a[..., second, second], rest, lower=lower)
    return x


class Solve(MatrixOp):
    reads = ((0, OUTPUT), (0,))
    complex_vjp = by_conjugates

    def results(self, a: Spec, b: Spec) -> Spec:
        require_one_dtype("Solve", a, b)
        if b.rank < 2 or differ(b.shape[-2], a.shape[-1]):
            raise ShapeError(f"Matrices of shape {a.shape} can't be solved against shape {b.shape}.")
        return a.like((*broadcast_shapes(a.shape[:-2], b.shape[:-2]), *b.shape[-2:]))

    def compute(self, a: np.ndarray, b: np.ndarray) -> np.ndarray | tuple[np.ndarray, ...]:
        if a.shape[:-2] != b.shape[:-2]:  # CuPy doesn't broadcast
            batch = np.broadcast_shapes(a.shape[:-2], b.shape[:-2])
            a, b = (self.xp.broadcast_to(x, batch + x.shape[-2:]) for x in (a, b))
        if self.xp is np and a.shape[-1] > _LARGEST_UNDIVIDED:
            if not a[..., 0, 1:].any() and not np.triu(a, 1).any():
                return _by_substitution(a, b, lower=True)
            if not a[..., 1:, 0].any() and not np.tril(a, -1).any():
                return _by_substitution(a, b, lower=False)
        return self.xp.linalg.solve(a, b)

    def vjp(self, call: Call, grad: BaseTensor) -> tuple[BaseTensor | None, ...]:
        to_b = solve(turned(call.operand(0)), grad)
        to_a = ops.sum_to(-(to_b @ turned(call.output())), call.specs[0].shape) if call.needs[0] else None
        return to_a, ops.sum_to(to_b, call.specs[1].shape)


class Cholesky(MatrixOp):
    reads = ((OUTPUT,),)
    complex_vjp = Primitive.usual_vjp
    compute = staticmethod(np.linalg.cholesky)

    def results(self, a: Spec) -> Spec:
        return a.like(a.shape)

    def vjp(self, call: Call, grad: BaseTensor) -> tuple[BaseTensor | None, ...]:
        lower = call.output()
        inner, inverse = adjoint(lower) @ ops.tril(grad), inv(lower)
        return (adjoint(inverse) @ ((ops.tril(inner) + adjoint(ops.tril(inner, k=-1))) / 2) @ inverse,)


class PseudoInverse(Primitive):
    """Passes on a matrix's pseudo-inverse, with a gradient that, unlike the SVD's, is defined at repeated values."""

    reads = ((0, OUTPUT),)
    complex_vjp = Primitive.usual_vjp

    def infer(self, a: Spec, inverse: Spec) -> Spec:
        return inverse.like(inverse.shape)

    def reference(self, a: np.ndarray, inverse: np.ndarray) -> np.ndarray:
        return inverse.copy()

    def vjp(self, call: Call, grad: BaseTensor) -> tuple[BaseTensor | None, ...]:
        a, p, back = call.operand(0), call.output(), adjoint(grad)
        left, right = back @ p @ adjoint(p), adjoint(p) @ p @ back
        return ((left - a @ p @ left) + (right - right @ p @ a) - adjoint(p @ back @ p),)


class Determinant(MatrixOp):
    reads = ((0,),)
    compute = staticmethod(np.linalg.det)
    complex_vjp = by_conjugates

    def results(self, a: Spec) -> Spec:
        return a.like(a.shape[:-2])

    def vjp(self, call: Call, grad: BaseTensor) -> tuple[BaseTensor | None, ...]:
        a = call.operand(0)
        determinant = det(a)
        is_complex, scale = a._spec.dtype.kind == "c", ops.expand_dims(grad, (-2, -1))
        if is_complex if varies_by_sample(a) else ops.item(ops.all(determinant)):
            return (scale * ops.expand_dims(determinant, (-2, -1)) * turned(inv(a)),)
        if is_complex:
            raise LinAlgError("The determinant of a singular complex matrix has no gradient here.")
        # Each formula gets a harmless matrix where the other one serves.
        size, device = a._spec.shape[-1], a._spec.device
        diagonal, is_singular = (
            ops.eye(size, dtype=dtypes.bool, device=device),
            ops.expand_dims(ops.equal(determinant, 0), (-2, -1)),
        )
        harmless = diagonal * ops.arange(1, size + 1, dtype=a._spec.dtype, device=device)
        regular = ops.expand_dims(determinant, (-2, -1)) * turned(inv(ops.where(is_singular, harmless, a)))
        # A singular matrix has cofactors too: in its singular bases, each is the product of the other values.
        u, s, vh = apply(SingularValues, (ops.where(is_singular, a, harmless),), (False,))
        others = ops.prod(ops.where(diagonal, 1, _row(s)), axis=-1)
        cofactors = ops.expand_dims(det(u @ vh), (-2, -1)) * (u * _row(others)) @ vh
        return (scale * ops.where(is_singular, cofactors, regular),)


class LogDeterminant(MatrixOp):
    """The logarithm of the determinant's size, and its sign."""

    reads = ((0,),)

    def results(self, a: Spec) -> tuple[Spec, ...]:
        return a.like(a.shape[:-2], _real(a)), a.like(a.shape[:-2])

    def compute(self, a: np.ndarray) -> np.ndarray | tuple[np.ndarray, ...]:
        return np.linalg.slogdet(a)[::-1]

    def vjp(self, call: Call, grad: BaseTensor) -> tuple[BaseTensor | None, ...]:
        return (ops.expand_dims(grad, (-2, -1)) * turned(inv(call.operand(0))),)


class SymmetricEigen(MatrixOp):
    """From the lower triangle."""

    reads = ((OUTPUT, OUTPUT - 1),)
    differentiable = 2
    complex_vjp = Primitive.usual_vjp
    compute = staticmethod(np.linalg.eigh)

    def results(self, a: Spec) -> tuple[Spec, ...]:
        return a.like(a.shape[:-1], _real(a)), a.like(a.shape)

    def vjp(
        self, call: Call, to_values: BaseTensor | None, to_vectors: BaseTensor | None
    ) -> tuple[BaseTensor | None, ...]:
        values, vectors = call.output(0), call.output(1)
        left = vectors * _row(_or_zeros(to_values, values))
        if to_vectors is not None:
            mixing = _off_diagonal(adjoint(vectors) @ to_vectors)
            left = left + vectors @ _over_gaps((mixing - adjoint(mixing)) / 2, values)
        return (left @ adjoint(vectors),)


class Eigen(MatrixOp):
    reads = ((OUTPUT, OUTPUT - 1),)
    differentiable = 2
    complex_vjp = Primitive.usual_vjp

    def results(self, a: Spec) -> tuple[Spec, ...]:
        dtype = np.result_type(dtypes.working(a.dtype), np.complex64)
        return a.like(a.shape[:-1], dtype), a.like(a.shape, dtype)

    def compute(self, a: np.ndarray) -> np.ndarray | tuple[np.ndarray, ...]:
        if not self.xp.isfinite(a).all():  # cuSOLVER doesn't look
            raise np.linalg.LinAlgError("Array must not contain infs or NaNs")
        try:
            return self.xp.linalg.eig(a)
        except RuntimeError as error:
            if "geev is not available" not in str(error):
                raise
            raise UnsupportedError("eig on a GPU needs a newer cuSOLVER; move the tensor to the CPU.") from None

    def vjp(
        self, call: Call, to_values: BaseTensor | None, to_vectors: BaseTensor | None
    ) -> tuple[BaseTensor | None, ...]:
        values, vectors = call.output(0), call.output(1)
        back = adjoint(vectors)
        inner = ops.expand_dims(_or_zeros(to_values, values), -1) * back
        if to_vectors is not None:
            mixing = back @ to_vectors
            mixing = mixing - back @ (vectors * _row(ops.real(ops.diagonal(mixing))))  # the vectors keep length 1
            inner = inner + _over_gaps(_off_diagonal(mixing), ops.conj(values)) @ back
        return (ops.astype(solve(back, inner), call.specs[0].dtype, copy=False),)


@primitive
class Factors(MatrixOp):
    """With `full`, the orthogonal factors are square."""

    full: bool
    square = False
    complex_vjp = Primitive.usual_vjp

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

    def compute(self, a: np.ndarray) -> np.ndarray | tuple[np.ndarray, ...]:
        return np.linalg.svd(a, self.full)

    def vjp(
        self, call: Call, to_u: BaseTensor | None, to_s: BaseTensor | None, to_vh: BaseTensor | None
    ) -> tuple[BaseTensor | None, ...]:
        s = call.output(1)

        def leading(x: TensorT) -> TensorT:
            return ops.slice_axis(x, -1, 0, s._spec.shape[-1])

        u, v = leading(call.output(0)), leading(adjoint(call.output(2)))
        result = (u * _row(_or_zeros(to_s, s))) @ adjoint(v)
        sides: list[tuple[Any, Any, Any, Callable[[Any], Any]]] = []
        sides += [] if to_u is None else [(u, v, leading(to_u), lambda x: x)]
        sides += [] if to_vh is None else [(v, u, leading(adjoint(to_vh)), adjoint)]
        for near, far, grad, orient in sides:
            mixing = adjoint(near) @ grad
            skew = mixing - adjoint(mixing)
            part = near @ (_over_gaps(_off_diagonal(skew), s * s) * _row(s))
            if skew._spec.dtype.kind == "c":  # the phase that a pair of vectors shares
                part = part + near * _row(ops.diagonal(skew) / (4 * s))
            if near._spec.shape[-2] > near._spec.shape[-1]:
                part = part + (grad - near @ mixing) / _row(s)
            result = result + orient(part @ adjoint(far))
        return (result,)


class QR(Factors):
    reads = ((OUTPUT, OUTPUT - 1),)
    differentiable = 2

    def results(self, a: Spec) -> tuple[Spec, ...]:
        batch, rows, columns, k = self.sizes(a)
        k = rows if self.full else k
        return a.like((*batch, rows, k)), a.like((*batch, k, columns))

    def compute(self, a: np.ndarray) -> np.ndarray | tuple[np.ndarray, ...]:
        return np.linalg.qr(a, "complete" if self.full else "reduced")

    def vjp(self, call: Call, to_q: BaseTensor | None, to_r: BaseTensor | None) -> tuple[BaseTensor | None, ...]:
        q, r = call.output(0), call.output(1)
        to_q, to_r = _or_zeros(to_q, q), _or_zeros(to_r, r)
        k, columns = r._spec.shape[-2:]
        if k > columns:
            raise UnsupportedError("A complete QR of a tall matrix has no gradient; use mode='reduced'.")
        # Columns beyond the square part only pass through q.
        (r, rest), (to_r, to_rest) = (ops.split(x, (k, columns - k), -1) for x in (r, to_r))
        to_q = to_q + q @ rest @ adjoint(to_rest)
        inner = r @ adjoint(to_r) - adjoint(to_q) @ q
        below = ops.tril(inner, k=-1)
        left = to_q + q @ (below + adjoint(below)) + q * _row(ops.real(ops.diagonal(inner)))
        return (ops.concat([adjoint(solve(r, adjoint(left))), q @ to_rest], axis=-1),)


def _exchange(xp: ModuleType, matrices: np.ndarray, row: int, others: np.ndarray) -> None:
    """In each of a batch of matrices, swap this row with its own one of `others`."""
    places = xp.arange(len(matrices)), others
    matrices[:, row], matrices[places] = matrices[places], matrices[:, row].copy()


class LU(MatrixOp):
    """Both triangles in one matrix, and the row, from 0, that each was exchanged with."""

    square = False
    reads = ((OUTPUT, OUTPUT - 1),)
    complex_vjp = Primitive.usual_vjp

    def results(self, a: Spec) -> tuple[Spec, ...]:
        return a.like(a.shape), a.like((*a.shape[:-2], min(a.shape[-2:])), dtypes.int32)

    def compute(self, a: np.ndarray) -> np.ndarray | tuple[np.ndarray, ...]:
        if self.xp is not np:
            return self._by_elimination(a)
        packed = np.array(a)
        pivots = np.zeros((*a.shape[:-2], min(a.shape[-2:])), np.int32)
        factor = importlib.import_module("scipy.linalg").get_lapack_funcs("getrf", (packed,))
        for place in np.ndindex(a.shape[:-2]) if a.size else ():
            packed[place], pivots[place], _ = factor(packed[place])
        return packed, pivots

    def _by_elimination(self, a: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """A column at a time, of all the matrices at once, with LAPACK's choice of pivots."""
        xp, steps = self.xp, min(a.shape[-2:])
        packed = a.reshape(math.prod(a.shape[:-2]), *a.shape[-2:]).copy()
        pivots = xp.zeros((len(packed), steps), np.int32)
        for k in range(steps):
            column = packed[:, k:, k]
            sizes = abs(column.real) + abs(column.imag) if a.dtype.kind == "c" else abs(column)
            pivots[:, k] = chosen = sizes.argmax(1) + k
            _exchange(xp, packed, k, chosen)
            pivot = packed[:, k, k, None]
            packed[:, k + 1 :, k] /= xp.where(pivot == 0, 1, pivot)
            packed[:, k + 1 :, k + 1 :] -= packed[:, k + 1 :, k, None] * packed[:, None, k, k + 1 :]
        return packed.reshape(a.shape), pivots.reshape(*a.shape[:-2], steps)

    def vjp(self, call: Call, grad: BaseTensor) -> tuple[BaseTensor | None, ...]:
        rows, columns = call.specs[0].shape[-2:]
        k = min(rows, columns)
        (lower, upper), to_lower, to_upper = triangles(call.output(0)), *triangles(grad, unit=False)
        (lower, below), (to_lower, to_below) = (ops.split(x, (k, rows - k), -2) for x in (lower, to_lower))
        (upper, beside), (to_upper, to_beside) = (ops.split(x, (k, columns - k), -1) for x in (upper, to_upper))
        inner = ops.tril(adjoint(lower) @ to_lower - to_beside @ adjoint(beside), k=-1)
        inner = inner + ops.triu(to_upper @ adjoint(upper) - adjoint(below) @ to_below)
        left = ops.concat([solve(adjoint(lower), inner), to_below], axis=-2)
        result = adjoint(solve(upper, adjoint(left)))
        if columns > k:
            result = ops.concat([result, solve(adjoint(lower), to_beside)], axis=-1)
        return (permutation(call.output(1), rows, grad._spec.dtype) @ result,)


@primitive
class RowOrder(Primitive):
    """For each of so many `rows`, where it came from after the exchanges of an LU factorization."""

    rows: int
    differentiable = 0

    def infer(self, pivots: Spec) -> Spec:
        return pivots.like((*pivots.shape[:-1], self.rows), dtypes.int64)

    def reference(self, pivots: np.ndarray) -> np.ndarray | tuple[np.ndarray, ...]:
        if pivots.size and not 0 <= int(pivots.min()) <= int(pivots.max()) < self.rows:
            raise LinAlgError(f"A pivot names none of the {self.rows} rows.")
        *batch, steps = pivots.shape
        pivots = pivots.reshape(math.prod(batch), steps)
        order = self.xp.zeros((len(pivots), 1), np.int64) + self.xp.arange(self.rows)
        for row in range(steps):
            _exchange(self.xp, order, row, pivots[:, row])
        return order.reshape(*batch, self.rows)


def permutation(pivots: TensorT, rows: int, dtype: DTypeLike) -> TensorT:
    """The matrix `P` of `A = P @ L @ U`."""
    sources = _row(apply(RowOrder, (pivots,), (rows,)))
    return ops.astype(ops.equal(sources, ops.expand_dims(ops.arange(rows, device=ops.device(pivots)), -1)), dtype)


def triangles(packed: TensorT, *, unit: bool = True) -> tuple[TensorT, TensorT]:
    """`L` and `U`, from the matrix that holds both. The diagonal is that of `U`, while `L` has ones or zeros."""
    rows, k = ops.shape(packed)[-2], min(ops.shape(packed)[-2:])
    lower = ops.tril(ops.slice_axis(packed, -1, 0, k), k=-1)
    if unit:
        lower = lower + ops.eye(rows, k, dtype=ops.dtype(packed), device=ops.device(packed))
    return lower, ops.triu(ops.slice_axis(packed, -2, 0, k))


class Reflectors(MatrixOp):
    """LAPACK's form of QR: `R`, with Householder vectors below it, and their scales."""

    square = False

    def results(self, a: Spec) -> tuple[Spec, ...]:
        return a.like(a.shape), a.like((*a.shape[:-2], min(a.shape[-2:])))

    def compute(self, a: np.ndarray) -> np.ndarray | tuple[np.ndarray, ...]:
        packed, scales = np.linalg.qr(a, "raw")
        return packed.swapaxes(-2, -1), scales

    def vjp(self, call: Call, grad: BaseTensor) -> tuple[BaseTensor | None, ...]:
        raise UnsupportedError("Householder vectors have no gradient; use qr.")


def solve(a: TensorT, b: BaseTensor) -> TensorT:
    return apply(Solve, (a, b))


def inv(x: TensorT, /) -> TensorT:
    """The inverse of each matrix."""
    return solve(x, ops.eye(x._spec.shape[-1] if x._spec.rank else 0, dtype=x._spec.dtype, device=x._spec.device))


def det(x: TensorT, /) -> TensorT:
    """The determinant of each matrix."""
    return apply(Determinant, (x,))


def lu_factor(x: TensorT) -> tuple[TensorT, TensorT]:
    """Both `triangles` in one matrix, and the pivots of their `permutation`."""
    return tuple(apply(LU, (x,)))


def reflectors(x: TensorT) -> tuple[TensorT, TensorT]:
    """`R` with Householder vectors below it, and their scales."""
    return tuple(apply(Reflectors, (x,)))
