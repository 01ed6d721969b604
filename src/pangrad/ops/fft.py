"""Discrete Fourier transforms, with the signatures of the array API standard. They carry no gradients."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from pangrad import ops
from pangrad.core import dtypes
from pangrad.core.errors import ShapeError
from pangrad.core.host import adopt
from pangrad.core.shapes import Axes, resolve_axes
from pangrad.core.tensor import BaseTensor, TensorT
from pangrad.ops.arrays import arrays_of
from pangrad.ops.complexes import refuse_gradient
from pangrad.ops.signatures import DeviceLike, DTypeLike

if TYPE_CHECKING:
    from pangrad.api.tensor import Tensor


def _transform(name: str, x: BaseTensor, sizes: Any, axes: Any, norm: str) -> Any:
    refuse_gradient(name, x)
    dtype = dtypes.working(dtypes.promote([x._spec.dtype], [dtypes.FLOATING]))
    with arrays_of(x) as (xp, values):
        values = values.astype(dtype, copy=xp is not np)  # cuFFT needs an alignment that a view may lack
        return adopt(getattr(xp.fft, name)(values, sizes, axes, norm), x._result)


def _along_one(name: str) -> Callable[..., Any]:
    def transform(x: TensorT, /, *, n: int | None = None, axis: int = -1, norm: str = "backward") -> TensorT:
        return _transform(name, x, n, axis, norm)

    transform.__name__ = transform.__qualname__ = name
    return transform


def _along_many(name: str) -> Callable[..., Any]:
    def transform(
        x: TensorT, /, *, s: Sequence[int] | None = None, axes: Sequence[int] | None = None, norm: str = "backward"
    ) -> TensorT:
        return _transform(name, x, s, tuple(range(-len(s), 0)) if axes is None and s is not None else axes, norm)

    transform.__name__ = transform.__qualname__ = name
    return transform


fft, ifft, rfft, irfft, hfft, ihfft = map(_along_one, ("fft", "ifft", "rfft", "irfft", "hfft", "ihfft"))
fftn, ifftn, rfftn, irfftn = map(_along_many, ("fftn", "ifftn", "rfftn", "irfftn"))


def fftfreq(n: int, /, *, d: float = 1.0, dtype: DTypeLike = None, device: DeviceLike = None) -> Tensor:
    return ops.placed(np.fft.fftfreq(n, d).astype(dtypes.default_float() if dtype is None else dtype), device)


def rfftfreq(n: int, /, *, d: float = 1.0, dtype: DTypeLike = None, device: DeviceLike = None) -> Tensor:
    return ops.placed(np.fft.rfftfreq(n, d).astype(dtypes.default_float() if dtype is None else dtype), device)


def _shifted(x: TensorT, axes: Axes, direction: int) -> TensorT:
    chosen = resolve_axes(axes, x._spec.rank)
    return ops.roll(x, [direction * (x._spec.shape[axis] // 2) for axis in chosen], axis=chosen)


def fftshift(x: TensorT, /, *, axes: Axes = None) -> TensorT:
    return _shifted(x, axes, 1)


def ifftshift(x: TensorT, /, *, axes: Axes = None) -> TensorT:
    return _shifted(x, axes, -1)


def short_time_fft(x: TensorT, window: Any, hop: int, *, onesided: bool, norm: str = "backward") -> TensorT:
    """The spectra of windowed frames that start `hop` apart: (..., samples) -> (..., frequencies, frames)."""
    refuse_gradient("stft", x)
    if not x._spec.rank or x._spec.shape[-1] < len(window) or hop < 1:
        raise ShapeError(f"Frames of {len(window)} samples, {hop} apart, can't be cut from shape {x._spec.shape}.")
    with arrays_of(x, window) as (xp, samples, weights):
        frames = xp.lib.stride_tricks.sliding_window_view(samples, len(weights), axis=-1)[..., ::hop, :] * weights
        spectra = (xp.fft.rfft if onesided else xp.fft.fft)(frames, norm=norm)
        return adopt(spectra.swapaxes(-1, -2), x._result)
