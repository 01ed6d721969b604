"""Reading a tensor at arbitrary positions, with gradients for the values and the positions."""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence
from typing import Any, cast

import numpy as np

from pangrad import ops
from pangrad.core import dtypes
from pangrad.core.device import CPU
from pangrad.core.dispatch import apply
from pangrad.core.errors import ShapeError
from pangrad.core.primitive import Primitive, primitive
from pangrad.core.spec import Spec
from pangrad.core.state import state
from pangrad.core.tensor import BaseTensor, TensorT
from pangrad.ops import activations, expr
from pangrad.ops.formulas import elementwise
from pangrad.ops.fusing import fused
from pangrad.ops.resampling import cubic_kernel


def _brought_inside(position: BaseTensor, size: int, padding: str, align_corners: bool) -> BaseTensor:
    if padding == "zeros":
        return position
    low, span = (0.0, size - 1) if align_corners else (-0.5, size)
    if padding == "reflection" and span:
        position = low + span - ops.abs(ops.remainder(position - low, 2 * span) - span)
    return activations.hardtanh(position, 0, size - 1)


def _taps(
    position: BaseTensor, size: int, method: str, padding: str, align_corners: bool
) -> list[tuple[BaseTensor, BaseTensor | float]]:
    """The whole positions to read along one axis, and their weights."""
    if method != "cubic":
        position = _brought_inside(position, size, padding, align_corners)
    if method == "nearest":
        return [(ops.round(ops.detach(position)), 1.0)]
    if method == "nearest_away":
        return [(ops.trunc(ops.detach(position) + ops.copysign(0.5, ops.detach(position))), 1.0)]
    below = ops.floor(ops.detach(position))
    past = position - below
    if method == "linear":
        return [(below, 1 - past), (below + 1, past)]
    weights = {shift: cubic_kernel(past - shift if shift < 1 else shift - past, -0.75) for shift in (-1, 0, 1, 2)}
    return [
        (_brought_inside(below + shift, size, padding, align_corners), near if shift in (0, 1) else far)
        for shift, (near, far) in weights.items()
    ]


@fused
def grid_sample(
    x: TensorT, grid: BaseTensor, *, method: str, padding: str, align_corners: bool, channels_last: bool = False
) -> TensorT:
    """Read (batch, channels, *space) at `grid`, (batch, *size, coordinates), whose coordinates run from -1 to 1.

    The first coordinate is that of the last axis. `method` is nearest, linear or cubic, and `padding` is zeros, border
    or reflection. With `align_corners`, -1 and 1 are the centres of the outer elements, else their outer edges.
    Between two elements, "nearest" takes the even place, and "nearest_away" that which is further from zero.
    With `channels_last`, the result lies so in memory, which saves a copy.
    """
    space, grid_shape = ops.shape(x)[2:], ops.shape(grid)
    if not space or len(grid_shape) != ops.ndim(x) or (grid_shape[0], grid_shape[-1]) != (ops.shape(x)[0], len(space)):
        raise ShapeError(f"A grid of shape {grid_shape} can't sample {ops.shape(x)}: it needs (batch, *size, axes).")
    if (wide := ops.widened(grid)) is not grid:  # 16 bits can't tell the pixels of a large image apart
        sampled = grid_sample(x, wide, method=method, padding=padding, align_corners=align_corners)
        return ops.astype(sampled, ops.dtype(x), copy=False)
    positions = [
        (coordinate + 1) / 2 * (size - 1) if align_corners else ((coordinate + 1) * size - 1) / 2
        for size, coordinate in zip(space, reversed(ops.unstack(grid, axis=-1)), strict=True)
    ]
    return (_sample_channels_last if channels_last else sample)(x, positions, method, padding, align_corners)


_plus_tap = elementwise(
    "plus_tap", lambda inside, value, weight, total: total + expr.where(inside, value, 0) * weight, conditions=1
)


@primitive
class BilinearSample(Primitive):
    """Read (batch, height, width, channels) between pixels, at positions (batch, *size). Outside it lie zeros."""

    differentiable = 0

    def infer(self, pixels: Spec, down: Spec, across: Spec) -> Spec:
        return pixels.like((*down.shape, pixels.shape[-1]))

    def reference(self, pixels: np.ndarray, down: np.ndarray, across: np.ndarray) -> np.ndarray:
        count, height, width, _ = pixels.shape
        samples, total = np.arange(count).reshape(-1, *[1] * (down.ndim - 1)), 0
        taps = [[(np.floor(at), 1 - (past := at - np.floor(at))), (np.floor(at) + 1, past)] for at in (down, across)]
        for (row, upright), (column, level) in itertools.product(*taps):
            inside = (row >= 0) & (row < height) & (column >= 0) & (column < width)
            values = pixels[samples, np.where(inside, row, 0).astype(int), np.where(inside, column, 0).astype(int)]
            total = total + np.where(inside[..., None], values, 0) * (upright * level)[..., None]
        return cast(np.ndarray, total)


def _has_kernel(x: BaseTensor, positions: Sequence[BaseTensor]) -> bool:
    """Gradients, other devices and traces that are exported need the look-ups of each corner."""
    if len(positions) != 2 or x._spec.device is not CPU or state.abstract or state.tracer is not None:
        return False
    is_plain = all(each._spec.dtype == dtypes.float32 and each._spec.size for each in (x, *positions))
    return is_plain and not (state.grad_enabled and any(map(ops.requires_grad, (x, *positions))))


def sample(x: TensorT, positions: Sequence[BaseTensor], method: str, padding: str, align_corners: bool) -> TensorT:
    """`positions` has a tensor, (batch, *size), for each spatial axis. Elements lie at whole positions."""
    return ops.copy(_sample_channels_last(x, positions, method, padding, align_corners))


def _sample_channels_last(
    x: TensorT, positions: Sequence[Any], method: str, padding: str, align_corners: bool
) -> TensorT:
    space = ops.shape(x)[2:]
    if method == "linear" and _has_kernel(x, positions):
        places = [_brought_inside(at, size, padding, align_corners) for at, size in zip(positions, space, strict=True)]
        return ops.moveaxis(apply(BilinearSample, (ops.moveaxis(x, 1, -1), *places)), -1, 1)
    taps = [_taps(at, size, method, padding, align_corners) for at, size in zip(positions, space, strict=True)]
    pixels = ops.contiguous(ops.moveaxis(x, 1, -1))  # once, not for each corner
    samples = ops.reshape(ops.arange(ops.shape(x)[0], device=ops.device(x)), (-1, *[1] * len(space)))
    total: Any = 0
    for corner in itertools.product(*taps):
        inside: Any = True
        indices: list[BaseTensor] = [samples]
        for size, (place, _) in zip(space, corner, strict=True):
            within = ops.logical_and(ops.greater_equal(place, 0), ops.less(place, size))
            inside = ops.logical_and(within, inside)
            indices.append(ops.astype(ops.where(within, place, 0), dtypes.int64))
        weight = math.prod(weight for _, weight in corner)
        weight = ops.expand_dims(weight, -1) if isinstance(weight, BaseTensor) else weight
        total = _plus_tap(ops.expand_dims(inside, -1), ops.gather(pixels, indices), weight, total)
    return ops.moveaxis(total, -1, 1)


def deformable_conv(
    x: TensorT, offsets: BaseTensor, weight: BaseTensor, bias: BaseTensor | None, mask: BaseTensor | None, *,
    stride: Sequence[int], padding: Sequence[int], dilation: Sequence[int],
) -> TensorT:  # fmt: skip
    """A convolution of images, each of whose taps is moved by its offset and scaled by its mask (Dai et al., 2017).

    `offsets` is (batch, groups * taps * 2, *size), down before across, and `mask` is (batch, groups * taps, *size).
    """
    (batch, channels, *space), (outputs, per_group, *kernel) = ops.shape(x), ops.shape(weight)
    axes = list(zip(space, kernel, stride, padding, dilation, strict=True))
    size = [(length + 2 * pad - gap * (side - 1) - 1) // step + 1 for length, side, step, pad, gap in axes]
    taps = math.prod(kernel)
    groups = ops.shape(offsets)[1] // (2 * taps)
    if (
        not groups
        or ops.shape(offsets) != (batch, groups * taps * 2, *size)
        or channels % groups
        or channels % per_group
    ):
        raise ShapeError(
            f"Offsets of shape {ops.shape(offsets)} don't fit images {ops.shape(x)} and weights {ops.shape(weight)}: "
            f"they need ({batch}, groups * {2 * taps}, {size[0]}, {size[1]})."
        )
    places = np.indices((*kernel, *size)).reshape(2, 2, taps, -1)  # within the kernel, and of the result
    shifts = ops.unstack(ops.reshape(ops.widened(offsets), (batch * groups, taps, 2, math.prod(size))), axis=2)
    positions = [
        ops.add(shift, ops.placed((tap * gap + place * step - pad).astype(ops.dtype(shift)), ops.device(x), x._result))
        for shift, tap, place, (_, _, step, pad, gap) in zip(shifts, *places, axes, strict=True)
    ]
    columns = sample(ops.reshape(x, (batch * groups, channels // groups, *space)), positions, "linear", "zeros", True)
    if mask is not None:
        columns = ops.multiply(columns, ops.reshape(mask, (batch * groups, 1, taps, math.prod(size))))
    columns = ops.reshape(ops.astype(columns, ops.dtype(x), copy=False), (batch, channels * taps, *size))
    flat = ops.reshape(weight, (outputs, per_group * taps, 1, 1))
    return ops.conv(columns, flat, bias, groups=channels // per_group)


def affine_grid(matrices: TensorT, size: Sequence[int], *, align_corners: bool) -> TensorT:
    """The grid with which `grid_sample` applies affine maps, (batch, axes, axes + 1), to give the spatial `size`."""
    if ops.shape(matrices)[1:] != (len(size), len(size) + 1):
        raise ShapeError(f"affine_grid expects (batch, {len(size)}, {len(size) + 1}), not {ops.shape(matrices)}.")
    axes = [np.linspace(-1, 1, n) * ((n > 1) if align_corners else (n - 1) / n) for n in size]
    points = np.stack([*reversed(np.meshgrid(*axes, indexing="ij")), np.ones(size)], -1).reshape(-1, len(size) + 1)
    grid = ops.placed(points.astype(ops.dtype(matrices)), ops.device(matrices))
    moved = ops.matmul(grid, ops.matrix_transpose(matrices))
    return cast(TensorT, ops.reshape(moved, (ops.shape(matrices)[0], *size, len(size))))
