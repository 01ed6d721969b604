"""Short-time Fourier transforms of (batch, samples), as real and imaginary parts of (batch, frequencies, frames)."""

from __future__ import annotations

import numpy as np

from pangrad import ops
from pangrad.core.errors import UnsupportedError
from pangrad.dialects.nnabla._arrays import FLOAT
from pangrad.dialects.nnabla._definitions import Array, Op, function
from pangrad.ops import complexes
from pangrad.ops.composites import signals

_WINDOWS = {"hanning": signals.HANN, "hamming": signals.HAMMING, "rectangular": (1.0,), None: (1.0,)}


def _window(kind: str | None, size: int, like: Array, as_backward: bool) -> Array:
    if as_backward:
        raise UnsupportedError("A transform as the other's backward pass is not supported by pangrad. Use nn.grad.")
    if kind not in _WINDOWS:
        raise ValueError(f"window_type must be one of {list(_WINDOWS)}, not {kind!r}.")
    return ops.placed(np.asarray(signals.cosine_window(size, _WINDOWS[kind], periodic=True), FLOAT), ops.device(like))


@function(Op("STFT"))
def stft(
    x: Array, window_size: int, stride: int, fft_size: int, window_type: str | None = "hanning", center: bool = True,
    pad_mode: str = "reflect", as_istft_backward: bool = False,
) -> Array:  # fmt: skip
    """The spectra of frames that start `stride` apart."""
    window, padding = _window(window_type, window_size, x, as_istft_backward), pad_mode if center else None
    spectra = signals.spectrogram(x, fft_size, stride, window_size, window, pad_mode=padding, onesided=True)
    return ops.real(spectra), ops.imag(spectra)


@function(Op("ISTFT", 2), hints=("pad_mode",))
def istft(
    y_r: Array, y_i: Array, window_size: int, stride: int, fft_size: int, window_type: str | None = "hanning",
    center: bool = True, pad_mode: str = "reflect", as_stft_backward: bool = False,
) -> Array:  # fmt: skip
    """The signal that has these spectra."""
    spectra, window = complexes.from_parts(y_r, y_i), _window(window_type, window_size, y_r, as_stft_backward)
    return signals.inverse_spectrogram(spectra, fft_size, stride, window_size, window, centered=center, onesided=True)
