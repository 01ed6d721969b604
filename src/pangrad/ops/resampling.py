"""Changing the size of spatial axes: interpolation and adaptive pooling. Each works one axis at a time."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from pangrad import ops
from pangrad.core import dtypes
from pangrad.core.dispatch import apply
from pangrad.core.errors import ShapeError
from pangrad.core.primitive import Primitive, primitive
from pangrad.core.spec import Spec
from pangrad.core.tape import Call
from pangrad.core.tensor import BaseTensor, TensorT

_RADII = {"linear": 1, "cubic": 2, "mitchell": 2, "gaussian": 1.5, "lanczos3": 3, "lanczos5": 5}
_METHODS = ("nearest", "area", *_RADII)
COORDINATES = ("half_pixel", "corners", "asymmetric")


class Taps:
    """A sparse matrix: output `o` is the sum of `weights[o] * x[places[o]]`."""

    def __init__(self, inputs: int, places: np.ndarray, weights: np.ndarray) -> None:
        self.inputs, self.places, self.weights = inputs, np.clip(places, 0, inputs - 1).astype(np.int64), weights

    @cached_property
    def transposed(self) -> Taps:
        outputs, taps = np.nonzero(self.weights)
        order = np.argsort(self.places[outputs, taps], stable=True)
        outputs, taps = outputs[order], taps[order]
        rows = self.places[outputs, taps]
        columns = np.arange(len(rows)) - np.searchsorted(rows, rows)
        places, weights = np.zeros((2, self.inputs, columns.max(initial=0) + 1))
        places[rows, columns], weights[rows, columns] = outputs, self.weights[outputs, taps]
        return Taps(len(self.places), places, weights)


@primitive
class Resample(Primitive):
    """Apply `Taps` along an axis. A dense product would be quadratic, and would spread one NaN along its whole row."""

    axis: int
    taps: Taps

    def infer(self, x: Spec) -> Spec:
        return x.like((*x.shape[: self.axis], len(self.taps.places), *x.shape[self.axis + 1 :]))

    def reference(self, x: np.ndarray) -> np.ndarray:
        x = x.astype(dtypes.working(x.dtype), copy=False)
        total = self.xp.zeros((*x.shape[: self.axis], len(self.taps.places), *x.shape[self.axis + 1 :]), x.dtype)
        table = self.taps.weights.T.astype(x.dtype)
        for places, weights, on_host in zip(*map(self.xp.asarray, (self.taps.places.T, table)), table, strict=True):
            weights = weights.reshape(-1, *[1] * (x.ndim - self.axis - 1))
            term = x.take(places, self.axis) * weights
            total += term if on_host.all() else np.where(weights != 0, term, 0)
        return total

    def vjp(self, call: Call, grad: BaseTensor) -> tuple[BaseTensor]:
        return (apply(Resample, (grad,), (self.axis, self.taps.transposed)),)


def cubic_kernel(distance: Any, a: float) -> tuple[Any, Any]:
    """Keys' cubic, for distances up to 1 and from 1 to 2."""
    near = ((a + 2) * distance - (a + 3)) * distance * distance + 1
    return near, (((distance - 5) * distance + 8) * distance - 4) * a


def _kernel(method: str, distance: np.ndarray, cubic_a: float) -> np.ndarray:
    if method == "linear":
        return np.maximum(1 - distance, 0)
    if method.startswith("lanczos"):
        return np.sinc(distance) * np.sinc(distance / _RADII[method]) * (distance < _RADII[method])
    if method == "gaussian":
        return np.exp(-2 * distance**2) * (distance < _RADII[method])
    if method == "mitchell":  # a third of the cubic B-spline, and two thirds of Keys' cubic
        spline = (np.maximum(2 - distance, 0) ** 3 - 4 * np.maximum(1 - distance, 0) ** 3) / 6
        return (spline + 2 * _kernel("cubic", distance, -0.5)) / 3
    return np.select([distance <= 1, distance < 2], cubic_kernel(distance, cubic_a))


@lru_cache(maxsize=256)
def _interpolation_taps(
    inputs: int,
    outputs: int,
    step: float,
    method: str,
    coordinates: str,
    antialias: bool,
    cubic_a: float,
    repeat_edge: bool,
    phases: int | None,
) -> Taps:
    if coordinates == "corners" and (outputs > 1 or method != "area"):
        step = (inputs - 1) / (outputs - 1) if outputs > 1 else 0.0
    shift = 0.5 if coordinates == "half_pixel" or (antialias and method != "nearest") else 0.0
    if method == "nearest":
        # In float32, as every framework has it: a product that rounds the other way would pick another pixel.
        centres = (np.arange(outputs, dtype=np.float32) + shift) * np.float32(step) + 0.5 * (coordinates == "corners")
        return Taps(inputs, np.floor(centres)[:, None], np.ones((outputs, 1)))
    if method == "area":
        starts = np.arange(outputs)[:, None] * step
        places = np.floor(starts) + np.arange(int(np.ceil(step)) + 1)
        overlaps = np.minimum(places + 1, starts + step) - np.maximum(places, starts)
        return Taps(inputs, places, np.maximum(overlaps, 0) / step)
    centres = (np.arange(outputs)[:, None] + shift) * step - shift
    if phases:
        centres = np.rint(centres * phases) / phases
    stretch = max(step, 1.0) if antialias else 1.0
    reach = int(np.ceil(stretch * _RADII[method]))
    places = np.floor(centres) + np.arange(1 - reach, reach + 1)
    weights = _kernel(method, np.abs(places - centres) / stretch, cubic_a)
    if antialias or not repeat_edge:  # the filter stops at the border
        weights = weights * ((places >= 0) & (places < inputs))
        weights /= weights.sum(1, keepdims=True)
    return Taps(inputs, places, weights)


def _windows(inputs: int, outputs: int) -> tuple[np.ndarray, np.ndarray]:
    """The places in each adaptive window, the last repeated to fill the row, and which of them are not repeats."""
    index = np.arange(outputs)[:, None]
    starts, stops = index * inputs // outputs, -(-(index + 1) * inputs // outputs)
    places = starts + np.arange((stops - starts).max())
    return np.minimum(places, stops - 1), places < stops


@lru_cache(maxsize=256)
def _averaging_taps(inputs: int, outputs: int) -> Taps:
    places, inside = _windows(inputs, outputs)
    return Taps(inputs, places, inside / inside.sum(1, keepdims=True))


def _spatial_sizes(name: str, x: BaseTensor, size: Sequence[int]) -> list[tuple[int, int]]:
    space = ops.shape(x)[2:]
    if not space or len(size) != len(space) or min(*space, *size) < 1:
        raise ShapeError(
            f"{name} to size {tuple(size)} expects (batch, channels) and {len(size)} spatial axes, "
            f"with no size below 1, but got shape {ops.shape(x)}."
        )
    return list(zip(space, size, strict=True))


def _repeated(x: TensorT, sizes: list[tuple[int, int]]) -> TensorT:
    """Each element repeated a whole number of times along each spatial axis."""
    leading = ops.shape(x)[:2]
    single = ops.reshape(x, (*leading, *(n for old, _ in sizes for n in (old, 1))))
    spread = ops.broadcast_to(single, (*leading, *(n for old, new in sizes for n in (old, new // old))))
    return ops.reshape(ops.copy(spread), (*leading, *(new for _, new in sizes)))


def resize(
    x: TensorT,
    size: Sequence[int],
    method: str = "linear",
    *,
    coordinates: str = "half_pixel",
    antialias: bool = False,
    scales: Sequence[float] | None = None,
    cubic_a: float = -0.75,
    repeat_edge: bool = True,
    phases: int | None = None,
) -> TensorT:
    """Interpolate (batch, channels, *space) to `size`, by nearest, area (of overlap), or a filter of `_RADII`.

    `coordinates` says what lines up: "half_pixel" the outer edges of the grids, "corners" the centres of their first
    and last elements, and "asymmetric" only the first. `scales` replace the ratios of the sizes. With `antialias` the
    filter widens when shrinking. Then, or without `repeat_edge`, it weighs only what lies inside the input. With
    `phases` it has only that many positions between two elements. Integers are rounded back to their type.
    """
    if method not in _METHODS or coordinates not in COORDINATES:
        raise ValueError(f"resize is one of {_METHODS}, on one of {COORDINATES}; not {method}, {coordinates}.")
    sizes, dtype = _spatial_sizes("Interpolation", x, size), ops.dtype(x)
    steps = [old / new for old, new in sizes] if scales is None else [1 / scale for scale in scales]
    whole = all(new % old == 0 and step == old / new for (old, new), step in zip(sizes, steps, strict=True))
    if method == "nearest" and whole and coordinates != "corners":
        return _repeated(x, sizes)
    rounds = method != "nearest" and not dtypes.is_floating(dtype)
    result = ops.astype(x, dtypes.float64) if rounds else x
    for axis, ((old, new), step) in enumerate(zip(sizes, steps, strict=True), 2):
        taps = _interpolation_taps(old, new, step, method, coordinates, antialias, cubic_a, repeat_edge, phases)
        result = apply(Resample, (result,), (axis, taps))
    if rounds:
        return ops.astype(ops.clip(ops.round(result), np.iinfo(dtype).min, np.iinfo(dtype).max), dtype)
    return result


@lru_cache(maxsize=256)
def _byte_taps(inputs: int, outputs: int, method: str, antialias: bool, cubic_a: float) -> tuple[Taps, int]:
    """With one weight for each place, rounded to the most bits at which the largest fits an int16; and those bits."""
    taps = _interpolation_taps(inputs, outputs, inputs / outputs, method, "half_pixel", antialias, cubic_a, True, None)
    first, merged = taps.places[:, :1], np.zeros_like(taps.weights)
    np.add.at(merged, (np.arange(outputs)[:, None], taps.places - first), taps.weights)
    bits = next((bits for bits in range(22) if int(0.5 + merged.max() * 2 ** (bits + 1)) >= 2**15), 22)
    rounded = np.trunc(merged * 2**bits + np.copysign(0.5, merged)) / 2**bits
    return Taps(inputs, first + np.arange(merged.shape[1]), rounded), bits


def resize_bytes(
    x: TensorT, size: Sequence[int], method: str = "linear", *, antialias: bool = False, cubic_a: float = -0.75
) -> TensorT:
    """`resize` in fixed point, as SIMD code for 8-bit pixels has it: last axis first, and back to bytes after each."""
    for axis, (old, new) in reversed(list(enumerate(_spatial_sizes("Interpolation", x, size), 2))):
        if old != new:
            taps, bits = _byte_taps(old, new, method, antialias, cubic_a)
            exact = dtypes.float32 if bits <= 15 else dtypes.float64  # a sum needs 9 bits more than a weight
            x = _nearest_byte(apply(Resample, (ops.astype(x, exact),), (axis, taps)))
    return x


def _nearest_byte(x: TensorT) -> TensorT:
    return ops.astype(ops.clip(ops.add(x, 0.5), 0, 255), dtypes.uint8)


def adaptive_avg_pool(x: TensorT, size: Sequence[int]) -> TensorT:
    """The means of windows of (batch, channels, *space) that are placed to give the spatial `size`."""
    sizes = _spatial_sizes("Adaptive pooling", x, size)
    if all(old % new == 0 for old, new in sizes):
        return ops.avg_pool(x, tuple(old // new for old, new in sizes))
    if all(new % old == 0 for old, new in sizes):
        return _repeated(x, sizes)
    x = x if dtypes.is_floating(ops.dtype(x)) else ops.astype(x, dtypes.default_float())
    for axis, (old, new) in enumerate(sizes, 2):
        x = apply(Resample, (x,), (axis, _averaging_taps(old, new)))
    return x


def adaptive_max_pool(x: BaseTensor, size: Sequence[int], *, return_indices: bool = False) -> Any:
    """The largest values of the windows of `adaptive_avg_pool`, and if asked their places in the flattened space."""
    sizes = _spatial_sizes("Adaptive pooling", x, size)
    if all(old % new == 0 for old, new in sizes):
        return ops.max_pool(x, tuple(old // new for old, new in sizes), return_indices=return_indices)
    windows = [_windows(old, new)[0] for old, new in sizes]
    laid_out = np.ravel_multi_index(np.ix_(*(places.ravel() for places in windows)), ops.shape(x)[2:])
    sources = ops.placed(laid_out.flatten(), ops.device(x))
    side_by_side = ops.reshape(ops.take(ops.flatten(x, 2), sources, axis=2), ops.shape(x)[:2] + laid_out.shape)
    values, winners = ops.max_pool(side_by_side, tuple(places.shape[1] for places in windows), return_indices=True)
    return (values, ops.gather(sources, [winners])) if return_indices else values


def fractional_max_pool(
    x: TensorT, kernel: Sequence[int], size: Sequence[int], phases: np.ndarray
) -> tuple[TensorT, TensorT]:
    """The largest values of unevenly spaced windows (Graham, 2014), and their places in the flattened space.

    `phases` is (batch, channels, axes): a number from [0, 1) that fixes the spacing along each axis of each plane.
    """
    sizes, leading = _spatial_sizes("Fractional pooling", x, size), ops.shape(x)[:2]
    if any(new + span - 1 > old for (old, new), span in zip(sizes, kernel, strict=True)):
        raise ShapeError(f"Shape {ops.shape(x)} has no room for {tuple(size)} windows of size {tuple(kernel)}.")
    places = np.zeros((*leading, 1, 1), np.int64)  # (batch, channels, windows, elements), an axis at a time
    for axis, ((old, new), span) in enumerate(zip(sizes, kernel, strict=True)):
        phase, step = phases[..., axis, None], (old - span) / max(new - 1, 1)
        starts = ((np.arange(new, dtype=phase.dtype) + phase) * step).astype(np.int64) - (phase * step).astype(np.int64)
        starts[..., -1] = old - span
        along = starts[..., None] + np.arange(span)
        places = places[:, :, :, None, :, None] * old + along[:, :, None, :, None, :]
        places = places.reshape(*leading, places.shape[2] * new, -1)
    flat, sources = ops.flatten(x, 2), ops.placed(places, ops.device(x))
    windows = ops.reshape(ops.take_along_axis(ops.detach(flat), ops.flatten(sources, 2), axis=2), places.shape)
    winners = ops.flatten(ops.take_along_axis(sources, ops.argmax(windows, axis=3, keepdims=True), axis=3), 2)
    values, shape = ops.take_along_axis(flat, winners, axis=2), (*leading, *size)
    return ops.reshape(values, shape), ops.as_class(ops.reshape(winners, shape), x._result)
