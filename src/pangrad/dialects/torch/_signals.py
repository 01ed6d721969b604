"""Windows and spectrograms."""

from __future__ import annotations

import numpy as np

from pangrad import ops
from pangrad.core import dtypes
from pangrad.core.errors import UnsupportedError
from pangrad.dialects.torch._autocast import WIDE_ON_CPU
from pangrad.dialects.torch._creation import finished
from pangrad.dialects.torch._placement import DeviceLike, device_for
from pangrad.dialects.torch._public import public
from pangrad.dialects.torch._tensor import Tensor
from pangrad.dialects.torch._types import DTypeLike, Layout, element_type
from pangrad.ops.composites import signals

_PAD_MODES = {"constant": "constant", "reflect": "reflect", "replicate": "edge", "circular": "wrap"}


def window_of(values: np.ndarray, dtype: DTypeLike, layout: Layout, device: DeviceLike, requires_grad: bool) -> Tensor:
    made = ops.placed(values.astype(element_type(dtype, dtypes.default_float())), device_for(device))
    return finished(made, layout, requires_grad)


@public
def hann_window(
    window_length: int, periodic: bool = True, *, dtype: DTypeLike = None, layout: Layout = None,
    device: DeviceLike = None, requires_grad: bool = False,
) -> Tensor:  # fmt: skip
    """A raised cosine that starts at zero. A `periodic` window lacks the last point of a symmetric one."""
    values = signals.cosine_window(window_length, signals.HANN, periodic=periodic)
    return window_of(values, dtype, layout, device, requires_grad)


@public
def hamming_window(
    window_length: int, periodic: bool = True, alpha: float = 0.54, beta: float = 0.46, *, dtype: DTypeLike = None,
    layout: Layout = None, device: DeviceLike = None, requires_grad: bool = False,
) -> Tensor:  # fmt: skip
    """A cosine of height `beta`, raised by `alpha`."""
    values = signals.cosine_window(window_length, (alpha, beta), periodic=periodic)
    return window_of(values, dtype, layout, device, requires_grad)


@public
def blackman_window(
    window_length: int, periodic: bool = True, *, dtype: DTypeLike = None, layout: Layout = None,
    device: DeviceLike = None, requires_grad: bool = False,
) -> Tensor:  # fmt: skip
    """A window of two cosines, which leaks less than `hann_window`."""
    values = signals.cosine_window(window_length, signals.BLACKMAN, periodic=periodic)
    return window_of(values, dtype, layout, device, requires_grad)


@public
def bartlett_window(
    window_length: int, periodic: bool = True, *, dtype: DTypeLike = None, layout: Layout = None,
    device: DeviceLike = None, requires_grad: bool = False,
) -> Tensor:  # fmt: skip
    """A triangular window."""
    return window_of(signals.triangular_window(window_length, periodic=periodic), dtype, layout, device, requires_grad)


@public
def kaiser_window(
    window_length: int, periodic: bool = True, beta: float = 12.0, *, dtype: DTypeLike = None, layout: Layout = None,
    device: DeviceLike = None, requires_grad: bool = False,
) -> Tensor:  # fmt: skip
    """A window of Bessel functions, which is narrower the larger `beta` is."""
    values = signals.kaiser_window(window_length, beta, periodic=periodic)
    return window_of(values, dtype, layout, device, requires_grad)


@public((WIDE_ON_CPU,), method=True)
def stft(
    input: Tensor, n_fft: int, hop_length: int | None = None, win_length: int | None = None,
    window: Tensor | None = None, center: bool = True, pad_mode: str = "reflect", normalized: bool = False,
    onesided: bool | None = None, return_complex: bool | None = None, align_to_window: bool | None = None,
) -> Tensor:  # fmt: skip
    """The spectra of windowed frames of `n_fft` samples that start `hop_length` apart: (..., frequencies, frames)."""
    if align_to_window:
        raise UnsupportedError("stft(align_to_window=True) is not supported by pangrad.")
    if return_complex is None and not input.is_complex():
        raise RuntimeError("stft of a real signal needs return_complex; pass return_complex=True.")
    spectra = signals.spectrogram(
        input,
        n_fft,
        n_fft // 4 if hop_length is None else hop_length,
        win_length or n_fft,
        window,
        pad_mode=_PAD_MODES.get(pad_mode, pad_mode) if center else None,
        onesided=not input.is_complex() if onesided is None else onesided,
        normalized=normalized,
    )
    return ops.stack([spectra.real, spectra.imag], axis=-1) if return_complex is False else spectra


@public(method=True)
def istft(
    input: Tensor, n_fft: int, hop_length: int | None = None, win_length: int | None = None,
    window: Tensor | None = None, center: bool = True, normalized: bool = False, onesided: bool | None = None,
    length: int | None = None, return_complex: bool = False,
) -> Tensor:  # fmt: skip
    """The inverse of `stft`, cut or padded to `length` samples."""
    onesided = input.shape[-2] != n_fft if onesided is None else onesided
    if not input.is_complex() or (onesided and return_complex):
        raise RuntimeError("istft takes a complex tensor, and needs all its frequencies to give a complex signal.")
    return signals.inverse_spectrogram(
        input, n_fft, n_fft // 4 if hop_length is None else hop_length, win_length or n_fft, window, centered=center,
        onesided=onesided, normalized=normalized, samples=length, real=not return_complex,
    )  # fmt: skip
