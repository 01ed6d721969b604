"""Matrix products. An operand that cuBLAS can't describe is copied first."""

from __future__ import annotations

import math

from pangrad.backends.cuda.cublas import Matrices
from pangrad.backends.cuda.lowering.work import Work, lowers
from pangrad.backends.cuda.stages import LibraryCall, Operand
from pangrad.backends.lowering.work import require
from pangrad.backends.views import View, merged, temporary
from pangrad.core import dtypes
from pangrad.ops.expr import cast
from pangrad.ops.products import MatMul

LARGEST_SIZE = 2**31 - 1  # that NVIDIA's libraries take


def _described(x: View) -> Matrices | None:
    (rows, columns), (down, across) = x.shape[-2:], x.strides[-2:]
    (batch,) = merged([x.select(-1, 0).select(-1, 0)])
    if batch.rank > 1 or batch.strides[0] < 0:
        return None
    readings = (False, rows, down, columns, across), (True, columns, across, rows, down)
    for transposed, lines, leading, length, unit in readings:
        leading = length if lines == 1 else leading
        if (unit == 1 or length == 1) and length <= leading <= LARGEST_SIZE:
            return Matrices(x.dtype, transposed, leading, batch.strides[0])
    return None


def _usable(work: Work, x: View) -> tuple[View, Matrices]:
    if (matrices := _described(x)) is None:
        x = work.copy(temporary(x.shape, x.dtype), x)
        matrices = _described(x)
    assert matrices is not None
    return x._replace(strides=tuple(max(stride, 0) for stride in x.strides)), matrices  # negative where the size is 1


def _as_more_rows(a: View, b: View, c: View) -> tuple[View, View, View]:
    """With one b for all, a batch is just more rows, if they are evenly spaced."""
    (rows,) = merged([a.select(-1, 0)])
    if any(b.strides[:-2]) or rows.rank > 1 or a.rank == 2:
        return a, b, c
    a = a.strided((*rows.shape, a.shape[-1]), (*rows.strides, a.strides[-1]))
    return a, b.strided(b.shape[-2:], b.strides[-2:]), c.strided((*rows.shape, c.shape[-1]), (c.shape[-1], 1))


def multiply(work: Work, a: View, b: View, c: View, *, accumulate: bool = False) -> View:
    """`c = a @ b`, where c is contiguous, and has the type of the others or, if they have 16 bits, float32."""
    a, b = (x.broadcast((*c.shape[:-2], *x.shape[-2:])) for x in (a, b))
    a, b, out = _as_more_rows(a, b, c)
    sizes = math.prod(out.shape[:-2]), *a.shape[-2:], out.shape[-1]
    require(max(sizes) <= LARGEST_SIZE)
    (a, left), (b, right) = _usable(work, a), _usable(work, b)
    written = Matrices(c.dtype, False, sizes[3], sizes[1] * sizes[3])
    function = work.context.cublas.product(left, right, written, sizes, accumulate, work.allows_tensor_float32)
    work.add(LibraryCall(function, [Operand(a), Operand(b), Operand(out, accumulate, True)], 2 * math.prod(sizes)))
    return c


def add_bias(work: Work, out: View, total: View, bias: View) -> None:
    wide = dtypes.working(out.dtype)
    work.assign(out, lambda total, bias: cast(total, wide) + cast(bias, wide), total, bias)


@lowers(MatMul)
def matmul(work: Work, op: MatMul, a: View, b: View, bias: View | None) -> None:
    require(dtypes.is_floating(a.dtype))
    out = work.result()
    a, b = a.transposed if op.transpose_a else a, b.transposed if op.transpose_b else b
    if bias is None:
        multiply(work, a, b, out)
    else:
        add_bias(work, out, multiply(work, a, b, temporary(out.shape, dtypes.working(out.dtype))), bias)
