"""Pooling. In both of the kernels' layouts, a pixel is one contiguous stretch of values."""

from __future__ import annotations

import math
from collections.abc import Callable

from pangrad.backends.cpu.kernels import pooling
from pangrad.backends.cpu.lowering.layouts import arranged, image_result
from pangrad.backends.cpu.lowering.work import Work, lowers
from pangrad.backends.cpu.regions import Call, Region, address, chunks_for, chunks_to_occupy, dynamic, even_blocks
from pangrad.backends.cpu.scheduling import call_of
from pangrad.backends.lowering.work import require
from pangrad.backends.maps import filling
from pangrad.backends.views import View
from pangrad.ops.pooling import MaxPool, MaxPoolGrad, SumPool, SumPoolGrad
from pangrad.ops.windows import Window, spans_of


def _pool(
    work: Work, kernel: Callable[..., None], window: Window, images: list[View], *rest: object, backward: bool
) -> None:
    """`images` are the side of the windows' inputs, then those of their outputs."""
    require(images[0].dtype.kind == "f")
    batch, channels, lanes = *images[0].shape[:2], images[0].lanes or 1
    width = channels * lanes
    rows = [x._replace(lanes=0).strided((x.size // width, width), (width, 1)).split(0, batch // lanes) for x in images]
    cycles = images[1].size * math.prod(window.kernel) / 4
    blocks = even_blocks(batch // lanes, chunks_for(cycles))
    stretches = even_blocks(width, chunks_to_occupy(cycles) / blocks.count, 16)
    rows = [x.part(0, blocks).part(2, stretches) for x in rows]

    spans = spans_of(window.kernel, window.dilation)
    ends = [(count - 1) * step + span for count, step, span in zip(window.outputs, window.stride, spans, strict=True)]
    inside = not any(window.before) and all(end <= size for end, size in zip(ends, window.inputs, strict=True))
    tiles = inside and window.kernel == window.stride == spans and tuple(ends) == window.inputs
    sizes = (
        dynamic(blocks),
        dynamic(width),
        dynamic(stretches),
        [*map(dynamic, window.inputs)],
        [*map(dynamic, window.outputs)],
    )
    geometry = pooling.Geometry(*sizes, *window[:4], inside, tiles)  # type: ignore[arg-type]
    pointers = [address(x, written=(place == 0) == backward) for place, x in enumerate(rows)]
    calls = [call_of(filling(rows[0], 0))] if backward and not tiles else []
    work.add(Region([*calls, Call(kernel, geometry, *pointers, *rest)], cycles, [blocks, stretches]))


@lowers(MaxPool)
def max_pool(work: Work, op: MaxPool, x: View) -> None:
    results = [image_result(work, x.lanes, work.plan.operands[0]) for _ in range(2)]
    _pool(work, pooling.max_pool_kernel, op.window, [arranged(work, x, x.lanes), *results], backward=False)


@lowers(MaxPoolGrad)
def max_pool_grad(work: Work, op: MaxPoolGrad, grad: View, winners: View) -> None:
    images = [image_result(work, winners.lanes, work.plan.operands[1])]
    images += [arranged(work, x, winners.lanes) for x in (grad, winners)]
    _pool(work, pooling.max_pool_grad_kernel, op.window, images, backward=True)


@lowers(SumPool)
def sum_pool(work: Work, op: SumPool, x: View) -> None:
    images = [arranged(work, x, x.lanes), image_result(work, x.lanes, work.plan.operands[0])]
    _pool(work, pooling.sum_pool_kernel, op.window, images, op.scale, backward=False)


@lowers(SumPoolGrad)
def sum_pool_grad(work: Work, op: SumPoolGrad, grad: View) -> None:
    images = [image_result(work, grad.lanes, work.plan.operands[0]), arranged(work, grad, grad.lanes)]
    _pool(work, pooling.sum_pool_grad_kernel, op.window, images, op.scale, backward=True)
