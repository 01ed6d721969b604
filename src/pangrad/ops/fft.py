"""Discrete Fourier transforms, with the signatures of the array API standard."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal

import numpy as np

from pangrad import ops
from pangrad.core import dtypes
from pangrad.core.dispatch import apply
from pangrad.core.dtypes import DType
from pangrad.core.errors import DTypeError, ShapeError
from pangrad.core.primitive import Primitive, primitive
from pangrad.core.shapes import Axes, Shape, as_shape, resolve_axes, resolve_axis
from pangrad.core.spec import Spec
from pangrad.core.spreading import by_rows
from pangrad.core.tape import Call
from pangrad.core.tensor import BaseTensor, TensorT
from pangrad.ops.signatures import DeviceLike, DTypeLike

if TYPE_CHECKING:
    from pangrad.api.tensor import Tensor

Kind = Literal["fftn", "ifftn", "rfftn", "irfftn"]
Sizes = Sequence[int] | None
# For each choice of the direction that is scaled, the choice that scales the opposite transform by the same factor.
_OPPOSITE = {"backward": "forward", "forward": "backward", "ortho": "ortho"}
_INVERSE: dict[Kind, Kind] = {"fftn": "ifftn", "ifftn": "fftn", "rfftn": "irfftn", "irfftn": "rfftn"}


@primitive
class Fourier(Primitive):
    """NumPy's function `kind`, on an operand that has been cut or padded to fit. `last` is the last axis's signal."""

    kind: Kind
    axes: Shape
    last: int
    norm: str
    complex_vjp = Primitive.usual_vjp

    def result_dtypes(self, x: Spec) -> tuple[DType, ...]:
        return (np.finfo(x.dtype).dtype if self.kind == "irfftn" else np.result_type(x.dtype, np.complex64),)

    def infer(self, x: Spec) -> Spec:
        shape = list(x.shape)
        shape[self.axes[-1]] = self.last // 2 + 1 if self.kind == "rfftn" else self.last
        return x.like(tuple(shape), *self.result_dtypes(x))

    def reference(self, x: np.ndarray) -> np.ndarray:
        sizes = [*(x.shape[axis] for axis in self.axes[:-1]), self.last]
        if self.xp is not np:  # cuFFT needs an alignment that a view may lack
            return getattr(self.xp.fft, self.kind)(x.copy(), sizes, self.axes, self.norm)
        transform, points = getattr(np.fft, self.kind), math.prod(sizes)
        # NumPy does a transform that it needn't scale in float64. Scaling by a power of two can be undone exactly.
        rescales = self.norm == ("forward" if self.kind[0] == "i" else "backward") and points.bit_count() == 1
        axes = [axis - x.ndim for axis in self.axes]

        def transformed(values: np.ndarray) -> np.ndarray:
            result = transform(values, sizes, axes, _OPPOSITE[self.norm] if rescales else self.norm)
            return np.multiply(result, points, out=result) if rescales else result

        return by_rows(transformed, x, -min(axes))

    def vjp(self, call: Call, grad: BaseTensor) -> tuple[BaseTensor]:
        (x,), axis = call.specs, self.axes[-1]
        attrs = (_INVERSE[self.kind], self.axes, self.last, _OPPOSITE[self.norm])
        if self.kind in ("fftn", "ifftn"):
            return (ops.astype(apply(Fourier, (grad,), attrs), x.dtype, copy=False),)
        # All bins but the ends stand for their mirror images too, which `irfftn` adds and `rfftn` leaves out.
        bins = ops.arange(self.last // 2 + 1, device=x.device)
        mirrored = ops.reshape((bins > 0) & (2 * bins < self.last), (-1, *[1] * (x.rank - axis - 1)))
        counts = ops.astype(mirrored, np.finfo(x.dtype).dtype) + 1
        if self.kind == "rfftn":
            return (apply(Fourier, (grad * (1 / counts),), attrs),)
        return (ops.astype(apply(Fourier, (grad,), attrs) * counts, x.dtype, copy=False),)


def _fitted(x: TensorT, axis: int, size: int) -> TensorT:
    """Cut to `size` along the axis, or padded with zeros."""
    lacking = size - x._spec.shape[axis]
    if lacking <= 0:
        return ops.slice_axis(x, axis, None, size) if lacking else x
    return ops.pad(x, [(0, lacking * (place == axis)) for place in range(x._spec.rank)])


def _transform(kind: Kind, x: TensorT, sizes: Sizes, axes: Sequence[int] | None, norm: str) -> TensorT:
    rank, shape = x._spec.rank, x._spec.shape
    if norm not in _OPPOSITE:
        raise ValueError(f"norm must be 'backward', 'forward' or 'ortho', not {norm!r}.")
    if kind == "rfftn" and x._spec.dtype.kind == "c":
        raise DTypeError(f"This transform takes real values, not {x._spec.dtype}.")
    if axes is None:
        axes = range(rank) if sizes is None else range(-len(sizes), 0)
    axes = tuple(resolve_axis(axis, rank) for axis in axes)
    x = ops.astype(x, dtypes.working(dtypes.promote([x._spec.dtype], [dtypes.FLOATING])), copy=False)
    if not axes:
        return ops.astype(x, np.result_type(x._spec.dtype, np.complex64))
    found = [shape[axis] for axis in axes]
    if kind == "irfftn":
        found[-1] = 2 * (found[-1] - 1)
    if sizes is not None and len(sizes) != len(axes):
        raise ShapeError(f"A transform over the axes {axes} needs one size for each, not {tuple(sizes)}.")
    sizes = [usual if n == -1 else n for n, usual in zip(as_shape(sizes or found), found, strict=True)]
    if min(sizes) < 1:
        raise ShapeError(f"A transform needs at least one point along each axis, not {tuple(sizes)}.")
    for axis, size in zip(axes, [*sizes[:-1], sizes[-1] // 2 + 1 if kind == "irfftn" else sizes[-1]], strict=True):
        x = _fitted(x, axis, size)
    return apply(Fourier, (x,), (kind, axes, sizes[-1], norm))


def fftn(x: TensorT, /, *, s: Sizes = None, axes: Sizes = None, norm: str = "backward") -> TensorT:
    """The spectrum over the axes, which are first cut or padded to the sizes `s`. `norm` says which way is scaled."""
    return _transform("fftn", x, s, axes, norm)


def ifftn(x: TensorT, /, *, s: Sizes = None, axes: Sizes = None, norm: str = "backward") -> TensorT:
    """The inverse of `fftn`."""
    return _transform("ifftn", x, s, axes, norm)


def rfftn(x: TensorT, /, *, s: Sizes = None, axes: Sizes = None, norm: str = "backward") -> TensorT:
    """`fftn` of real values, without the last axis's negative frequencies, which mirror the others."""
    return _transform("rfftn", x, s, axes, norm)


def irfftn(x: TensorT, /, *, s: Sizes = None, axes: Sizes = None, norm: str = "backward") -> TensorT:
    """The inverse of `rfftn`. `s` is the shape of the result, whose last size is even by default."""
    return _transform("irfftn", x, s, axes, norm)


def hfftn(x: TensorT, /, *, s: Sizes = None, axes: Sizes = None, norm: str = "backward") -> TensorT:
    """The real spectrum of a signal that mirrors itself, given the first half of its last axis."""
    return irfftn(ops.conj(x), s=s, axes=axes, norm=_OPPOSITE.get(norm, norm))


def ihfftn(x: TensorT, /, *, s: Sizes = None, axes: Sizes = None, norm: str = "backward") -> TensorT:
    """The inverse of `hfftn`."""
    return ops.conj(rfftn(x, s=s, axes=axes, norm=_OPPOSITE.get(norm, norm)))


def _one(n: int | None) -> Sizes:
    return None if n is None else (n,)


def fft(x: TensorT, /, *, n: int | None = None, axis: int = -1, norm: str = "backward") -> TensorT:
    """The spectrum along one axis, which is first cut or padded to `n` points."""
    return fftn(x, s=_one(n), axes=(axis,), norm=norm)


def ifft(x: TensorT, /, *, n: int | None = None, axis: int = -1, norm: str = "backward") -> TensorT:
    """The inverse of `fft`."""
    return ifftn(x, s=_one(n), axes=(axis,), norm=norm)


def rfft(x: TensorT, /, *, n: int | None = None, axis: int = -1, norm: str = "backward") -> TensorT:
    """`fft` of real values: the `n // 2 + 1` frequencies that are not negative."""
    return rfftn(x, s=_one(n), axes=(axis,), norm=norm)


def irfft(x: TensorT, /, *, n: int | None = None, axis: int = -1, norm: str = "backward") -> TensorT:
    """The inverse of `rfft`, with `n` points."""
    return irfftn(x, s=_one(n), axes=(axis,), norm=norm)


def hfft(x: TensorT, /, *, n: int | None = None, axis: int = -1, norm: str = "backward") -> TensorT:
    """The `n` real frequencies of a signal that mirrors itself, given its first half."""
    return hfftn(x, s=_one(n), axes=(axis,), norm=norm)


def ihfft(x: TensorT, /, *, n: int | None = None, axis: int = -1, norm: str = "backward") -> TensorT:
    """The inverse of `hfft`."""
    return ihfftn(x, s=_one(n), axes=(axis,), norm=norm)


def fftfreq(n: int, /, *, d: float = 1.0, dtype: DTypeLike = None, device: DeviceLike = None) -> Tensor:
    """The frequencies of `fft`'s bins, for `n` samples that lie `d` apart."""
    return ops.placed(np.fft.fftfreq(n, d).astype(dtypes.default_float() if dtype is None else dtype), device)


def rfftfreq(n: int, /, *, d: float = 1.0, dtype: DTypeLike = None, device: DeviceLike = None) -> Tensor:
    """The frequencies of `rfft`'s bins, for `n` samples that lie `d` apart."""
    return ops.placed(np.fft.rfftfreq(n, d).astype(dtypes.default_float() if dtype is None else dtype), device)


def _shifted(x: TensorT, axes: Axes, direction: int) -> TensorT:
    chosen = resolve_axes(axes, x._spec.rank)
    return ops.roll(x, [direction * (x._spec.shape[axis] // 2) for axis in chosen], axis=chosen)


def fftshift(x: TensorT, /, *, axes: Axes = None) -> TensorT:
    """A spectrum rolled so that the frequency zero is in the middle."""
    return _shifted(x, axes, 1)


def ifftshift(x: TensorT, /, *, axes: Axes = None) -> TensorT:
    """The inverse of `fftshift`."""
    return _shifted(x, axes, -1)


def short_time_fft(x: TensorT, window: BaseTensor, hop: int, *, onesided: bool, norm: str = "backward") -> TensorT:
    """The spectra of windowed frames that start `hop` apart: (..., samples) -> (..., frequencies, frames)."""
    (length,) = window._spec.shape
    if not x._spec.rank or x._spec.shape[-1] < length or hop < 1:
        raise ShapeError(f"Frames of {length} samples, {hop} apart, can't be cut from shape {x._spec.shape}.")
    frames = ops.multiply(ops.sliding_windows(x, -1, length, hop), window)
    return ops.matrix_transpose((rfft if onesided else fft)(frames, norm=norm))
