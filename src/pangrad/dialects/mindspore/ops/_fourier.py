"""Fourier transforms, and windows."""

from __future__ import annotations

from collections.abc import Callable
from typing import Protocol

from pangrad.core import dtypes
from pangrad.dialects.mindspore._arguments import Axes, axes
from pangrad.dialects.mindspore._declaring import public
from pangrad.dialects.mindspore._tensor import Tensor, own
from pangrad.dialects.mindspore._types import DTypeLike, native
from pangrad.ops import complexes
from pangrad.ops import fft as engine
from pangrad.ops.composites import (
    signals,
)


class _OfOneAxis(Protocol):
    def __call__(self, input: Tensor, n: int | None = None, dim: int = -1, norm: str | None = None) -> Tensor: ...


class _OfAxes(Protocol):
    def __call__(self, input: Tensor, s: Axes = None, dim: Axes = ..., norm: str | None = None) -> Tensor: ...


def _family(
    names: tuple[str, str, str], what: str, transform: Callable[..., Tensor]
) -> tuple[_OfOneAxis, _OfAxes, _OfAxes]:
    def of_all(input: Tensor, s: Axes = None, dim: Axes = None, norm: str | None = None) -> Tensor:
        return transform(input, s=axes(s), axes=axes(dim), norm=norm or "backward")

    def of_two(input: Tensor, s: Axes = None, dim: Axes = (-2, -1), norm: str | None = None) -> Tensor:
        return of_all(input, s, dim, norm)

    def of_one(input: Tensor, n: int | None = None, dim: int = -1, norm: str | None = None) -> Tensor:
        return of_all(input, n, dim, norm)

    return (
        public(name=names[0], doc=f"{what}, along one axis that is first cut or padded to `n`.")(of_one),
        public(name=names[1], doc=f"{what}, along two axes that are first cut or padded to `s`.")(of_two),
        public(name=names[2], doc=f"{what}, along all or some axes that are first cut or padded to `s`.")(of_all),
    )


fft, fft2, fftn = _family(("fft", "fft2", "fftn"), "The Fourier transform", engine.fftn)
ifft, ifft2, ifftn = _family(("ifft", "ifft2", "ifftn"), "The inverse Fourier transform", engine.ifftn)
rfft, rfft2, rfftn = _family(("rfft", "rfft2", "rfftn"), "Half the spectrum of a real signal", engine.rfftn)
irfft, irfft2, irfftn = _family(("irfft", "irfft2", "irfftn"), "The real signal of half a spectrum", engine.irfftn)
hfft, hfft2, hfftn = _family(("hfft", "hfft2", "hfftn"), "The real spectrum of half a signal", engine.hfftn)
ihfft, ihfft2, ihfftn = _family(("ihfft", "ihfft2", "ihfftn"), "Half the signal of a real spectrum", engine.ihfftn)


@public
def fftfreq(n: int, d: float = 1.0, dtype: DTypeLike | None = None) -> Tensor:
    """The frequencies of `fft` for `n` samples that lie `d` apart."""
    return own(engine.fftfreq(n, d=d, dtype=native(dtype)))


@public
def rfftfreq(n: int, d: float = 1.0, dtype: DTypeLike | None = None) -> Tensor:
    """The frequencies of `rfft` for `n` samples that lie `d` apart."""
    return own(engine.rfftfreq(n, d=d, dtype=native(dtype)))


@public
def fftshift(input: Tensor, dim: Axes = None) -> Tensor:
    """A spectrum with its zero frequency in the middle."""
    return engine.fftshift(input, axes=axes(dim))


@public
def ifftshift(input: Tensor, dim: Axes = None) -> Tensor:
    """The inverse of `fftshift`."""
    return engine.ifftshift(input, axes=axes(dim))


@public
def stft(
    x: Tensor, n_fft: int, hop_length: int | None = None, win_length: int | None = None, window: Tensor | None = None,
    center: bool = True, pad_mode: str = "REFLECT", normalized: bool = False, onesided: bool | None = None,
    return_complex: bool | None = None,
) -> Tensor:  # fmt: skip
    """The spectra of overlapping frames: complex, or for a real signal by default as pairs on a last axis."""
    hop, mode, real = hop_length or n_fft // 4, pad_mode.lower() if center else None, not x.is_complex()
    onesided = real if onesided is None else onesided
    spectra = signals.spectrogram(
        x, n_fft, hop, win_length or n_fft, window, pad_mode=mode, onesided=onesided, normalized=normalized
    )
    return spectra if (not real if return_complex is None else return_complex) else complexes.as_pairs(spectra)


@public
def bartlett_window(window_length: int, periodic: bool = True, *, dtype: DTypeLike | None = None) -> Tensor:
    """A triangle. If `periodic`, it is one longer, less its last value."""
    return Tensor(signals.triangular_window(int(window_length), periodic=periodic), dtype or dtypes.float32)


@public
def blackman_window(window_length: int, periodic: bool = True, *, dtype: DTypeLike | None = None) -> Tensor:
    """Blackman's sum of three cosines."""
    return Tensor(
        signals.cosine_window(int(window_length), signals.BLACKMAN, periodic=periodic), dtype or dtypes.float32
    )


@public
def hamming_window(
    window_length: int,
    periodic: bool = True,
    alpha: float = 0.54,
    beta: float = 0.46,
    *,
    dtype: DTypeLike | None = None,
) -> Tensor:
    """`alpha`, less `beta` times one wave of a cosine."""
    return Tensor(signals.cosine_window(int(window_length), (alpha, beta), periodic=periodic), dtype or dtypes.float32)


@public
def hann_window(window_length: int, periodic: bool = True, *, dtype: DTypeLike | None = None) -> Tensor:
    """One wave of a cosine, from 0 to 1 and back. It is float64 by default."""
    return hamming_window(window_length, periodic, *signals.HANN, dtype=dtype or dtypes.float64)


@public
def kaiser_window(
    window_length: int, periodic: bool = True, beta: float = 12.0, *, dtype: DTypeLike | None = None
) -> Tensor:
    """A window that is narrower the larger `beta` is. It is float64 by default."""
    return Tensor(signals.kaiser_window(window_length, beta, periodic=periodic), dtype)
