"""Interpolation and uneven adaptive pooling, along one axis; and sampling an image at any positions."""

from __future__ import annotations

import math

import numpy as np

from pangrad.backends.cpu.kernels.resampling import FEW, Table, bilinear_kernel, resample_kernel
from pangrad.backends.cpu.lowering.layouts import arranged, image_result
from pangrad.backends.cpu.lowering.work import Work, lowers
from pangrad.backends.cpu.regions import Argument, Call, Region, address, chunks_for, dynamic, even_blocks
from pangrad.backends.lowering.work import require
from pangrad.backends.views import View
from pangrad.ops.resampling import Resample
from pangrad.ops.warping import BilinearSample

_FEWEST_CHANNELS = 8  # that are worth putting last, where they fill vectors


@lowers(Resample)
def resample(work: Work, op: Resample, x: View) -> None:
    require(x.dtype.kind == "f")
    inner = math.prod(x.shape[op.axis + 1 :])
    if x.lanes or x.shape[1] >= _FEWEST_CHANNELS or (x.shape[1] > 1 and x.strides[1] == 1):
        x, y = arranged(work, x, x.lanes), image_result(work, x.lanes, work.plan.operands[0])
        inner *= x.shape[1] * (x.lanes or 1)
    else:
        x, y = work.contiguous(x), work.result()
    x, y = (_slabs(view, op.axis, inner) for view in (x, y))

    places, weights = np.ascontiguousarray(op.taps.places), np.ascontiguousarray(op.taps.weights, x.dtype)
    cycles = y.size * places.shape[1] * 3 / min(inner, work.lanes(x.dtype))
    wanted = chunks_for(cycles)
    slabs = even_blocks(y.shape[0], wanted)
    outputs = even_blocks(y.shape[1], wanted / slabs.count)

    def rows_of(table: np.ndarray) -> Argument:
        return Argument(table.ctypes.data, ((outputs, outputs.size * table.strides[0]),), points_to=table.dtype)

    call = Call(
        resample_kernel,
        address(x.part(0, slabs)),
        address(y.part(0, slabs).part(1, outputs), written=True),
        dynamic(slabs),
        (dynamic(x.strides[0]), dynamic(y.strides[0])),
        Table(rows_of(places), rows_of(weights), dynamic(outputs), dynamic(places.shape[1])),  # type: ignore[arg-type]
        _compiled_if_few(inner),
    )
    work.add(Region([call], cycles, [slabs, outputs], tables=(places, weights)))


@lowers(BilinearSample)
def bilinear_sample(work: Work, op: BilinearSample, pixels: View, down: View, across: View) -> None:
    (count, height, width, channels), each = pixels.shape, down.size // down.shape[0]
    cycles = down.size * (20 + 2 * channels)
    images = even_blocks(count, chunks_for(cycles))
    places = even_blocks(each, chunks_for(cycles) / images.count)

    def chunk(x: View, inner: int) -> View:
        return x.strided((count, each, inner), (each * inner, inner, 1)).part(0, images).part(1, places)

    call = Call(
        bilinear_kernel,
        address(work.contiguous(pixels).part(0, images)),
        tuple(address(chunk(work.contiguous(x), 1)) for x in (down, across)),
        address(chunk(work.result(), channels), written=True),
        (dynamic(images), dynamic(each), dynamic(places)),
        (dynamic(height), dynamic(width)),
        _compiled_if_few(channels),
    )
    work.add(Region([call], cycles, [images, places]))


def _compiled_if_few(count: int) -> int | Argument:
    return next(few for few in range(1, FEW + 1) if count == few) if count <= FEW else dynamic(count)


def _slabs(x: View, axis: int, inner: int) -> View:
    """Dense memory as (what lies outside the axis, the axis, what lies inside it)."""
    slab = x.shape[axis] * inner
    return x._replace(lanes=0).strided((x.size // slab, x.shape[axis], inner), (slab, inner, 1))
