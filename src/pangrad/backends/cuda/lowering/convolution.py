"""Convolution's three passes: on cuDNN if it is there and takes the shapes, else as products of unfolded windows."""

from __future__ import annotations

import math
from collections.abc import Iterator

from pangrad.backends.cuda import cudnn
from pangrad.backends.cuda.kernels import windows
from pangrad.backends.cuda.libraries import LibraryError
from pangrad.backends.cuda.lowering.products import LARGEST_SIZE, add_bias, multiply
from pangrad.backends.cuda.lowering.work import Work, lowers
from pangrad.backends.cuda.stages import LibraryCall, Operand, output
from pangrad.backends.lowering.images import channels_last, chose_channels_last
from pangrad.backends.lowering.work import require
from pangrad.backends.views import View, temporary
from pangrad.core import dtypes
from pangrad.core.dtypes import DType
from pangrad.core.shapes import dense_strides
from pangrad.ops.convolutions import Convolution, ConvolutionInputGrad, ConvolutionPass, ConvolutionWeightGrad
from pangrad.ops.windows import Window, spans_of

_MOST_COLUMN_BYTES = 256 << 20


def image_result(work: Work) -> View:
    """With its channels last if the first operand's are."""
    spec = work.plan.results[len(work.results)]
    return work.result(spec.arranged(channels_last(spec.rank)) if chose_channels_last(work.plan.operands[0]) else spec)


def _is_contiguous(x: View) -> bool:
    return all(size == 1 or a == b for size, a, b in zip(x.shape, x.strides, dense_strides(x.shape), strict=True))


def _is_padded_evenly(window: Window) -> bool:
    geometry = zip(window.inputs, window.before, spans_of(window.kernel, window.dilation), window.stride, strict=True)
    return window.outputs == tuple((size + 2 * before - span) // step + 1 for size, before, span, step in geometry)


def _on_cudnn(
    work: Work, op: Convolution | ConvolutionPass, kind: cudnn.Pass, x: View, weight: View, y: View
) -> View | None:
    """Contiguous memory that holds the pass's result, or None if cuDNN can't do it."""
    window, views = op.window, (x, weight, y)
    if x.rank > 5 or not _is_padded_evenly(window) or max(x.size, y.size) > LARGEST_SIZE or not work.context.cudnn:
        return None
    shapes = [view.shape for view in views]
    if x.rank == 3:
        shapes = [(*shape, 1) for shape in shapes]
        window = Window(*((*sizes, last) for sizes, last in zip(window, (1, 1, 1, 0, 1, 1), strict=True)))
    try:
        with work.context.lock, work.context.gpu.current():
            convolver = cudnn.Convolver(
                work.context.cudnn, kind, shapes, x.dtype, window, op.groups, work.allows_tensor_float32
            )
    except LibraryError:
        return None
    first, second, out = (views[place] for place in kind.order)
    out = out if _is_contiguous(out) else temporary(out.shape, out.dtype)
    first, second = (work.contiguous(view).strided((view.size,), (1,)) for view in (first, second))
    workspace = temporary((max(convolver.workspace_bytes, 1),), dtypes.uint8)
    flops = 2 * y.size * math.prod(weight.shape[1:])
    work.add(LibraryCall(convolver, [Operand(first), Operand(second), output(out), output(workspace)], flops))
    return out


def _batches(x: View, y: View, window: Window) -> Iterator[tuple[View, View]]:
    """A few samples at a time, so that their columns stay within bounds."""
    each = x.shape[1] * math.prod(window.kernel) * math.prod(window.outputs) * dtypes.working(x.dtype).itemsize
    step = max(1, _MOST_COLUMN_BYTES // each)
    for start in range(0, x.shape[0], step):
        count = min(step, x.shape[0] - start)
        yield x.narrow(0, start, count), y.narrow(0, start, count)


def _by_channel(like: View, window: Window, groups: int, dtype: DType, *, taps: bool) -> tuple[View, View]:
    """New memory, as (batch, channels, *kernel if taps, *outputs), and as a matrix with a column for each window."""
    kernel = window.kernel if taps else ()
    rank, columns = 2 + len(kernel) + len(window.outputs), like.shape[0] * math.prod(window.outputs)
    order = (*range(1, 2 + len(kernel)), 0, *range(2 + len(kernel), rank))
    memory = temporary((*like.shape[:2], *kernel, *window.outputs), dtype, order)
    shape = (groups, memory.size // columns // groups, columns)
    return memory, memory.strided(shape, dense_strides(shape))


def _unfolded(work: Work, x: View, window: Window, groups: int) -> View:
    columns, matrices = _by_channel(x, window, groups, x.dtype, taps=True)
    work.add(windows.unfold(columns, x, window))
    return matrices


def _pixels(work: Work, y: View, window: Window, groups: int) -> View:
    memory, matrices = _by_channel(y, window, groups, y.dtype, taps=False)
    work.copy(memory, y)
    return matrices


def _filters(weight: View, groups: int) -> View:
    """A contiguous weight as a matrix for each group."""
    shape = (groups, weight.shape[0] // groups, math.prod(weight.shape[1:]))
    return weight.strided(shape, dense_strides(shape))


def _deliver(work: Work, out: View, total: View, bias: View | None = None) -> None:
    if bias is not None:
        add_bias(work, out, total, bias.insert(1, out.rank - 2))
    elif total is not out:
        work.copy(out, total)


@lowers(Convolution)
def convolution(work: Work, op: Convolution, x: View, weight: View, bias: View | None) -> None:
    require(dtypes.is_floating(x.dtype))
    out = image_result(work)
    if total := _on_cudnn(work, op, cudnn.FORWARD, x, weight, out if bias is None else temporary(out.shape, out.dtype)):
        _deliver(work, out, total, bias)
        return
    filters = _filters(work.contiguous(weight), op.groups)
    for samples, results in _batches(x, out, op.window):
        total, matrices = _by_channel(results, op.window, op.groups, dtypes.working(x.dtype), taps=False)
        multiply(work, filters, _unfolded(work, samples, op.window, op.groups), matrices)
        _deliver(work, results, total, bias)


@lowers(ConvolutionInputGrad)
def input_grad(work: Work, op: ConvolutionInputGrad, grad: View, weight: View) -> None:
    require(dtypes.is_floating(grad.dtype))
    out = image_result(work)
    if total := _on_cudnn(work, op, cudnn.TO_INPUT, out, weight, grad):
        _deliver(work, out, total)
        return
    filters = _filters(work.contiguous(weight), op.groups)
    for results, grads in _batches(out, grad, op.window):
        columns, matrices = _by_channel(results, op.window, op.groups, dtypes.working(grad.dtype), taps=True)
        multiply(work, filters.transposed, _pixels(work, grads, op.window, op.groups), matrices)
        work.add(windows.fold(results, columns, op.window))


@lowers(ConvolutionWeightGrad)
def weight_grad(work: Work, op: ConvolutionWeightGrad, x: View, grad: View) -> None:
    require(dtypes.is_floating(x.dtype) and x.dtype == grad.dtype)
    out = work.result()
    if _on_cudnn(work, op, cudnn.TO_WEIGHT, x, out, grad):
        return
    total = out if out.dtype == dtypes.working(out.dtype) else temporary(out.shape, dtypes.working(out.dtype))
    for place, (samples, grads) in enumerate(_batches(x, grad, op.window)):
        pixels, columns = _pixels(work, grads, op.window, op.groups), _unfolded(work, samples, op.window, op.groups)
        multiply(work, pixels, columns.transposed, _filters(total, op.groups), accumulate=place > 0)
    _deliver(work, out, total)
