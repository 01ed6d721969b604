"""Windows, mel scales and decibels."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from pangrad.core.extras import import_extra
from pangrad.dialects.kit import public
from pangrad.dialects.paddle._arguments import Operand, chosen
from pangrad.dialects.paddle._tensor import Tensor, to_tensor
from pangrad.ops.composites import signals
from pangrad.ops.signatures import DTypeLike

__all__ = [
    "compute_fbank_matrix", "create_dct", "fft_frequencies", "get_window", "hz_to_mel", "mel_frequencies", "mel_to_hz",
    "power_to_db",
]  # fmt: skip

_COSINES: dict[object, tuple[float, ...]] = {
    "hann": signals.HANN,
    "hamming": signals.HAMMING,
    "blackman": signals.BLACKMAN,
}


def _converted(values: Operand, convert: Callable[..., np.ndarray], htk: bool) -> Operand:
    result = convert(np.asarray(values, np.float64), htk=htk)
    return to_tensor(result, values.dtype, values.place) if isinstance(values, Tensor) else float(result)


@public
def hz_to_mel(freq: Operand, htk: bool = False) -> Operand:
    """Frequencies on Slaney's mel scale, or HTK's."""
    return _converted(freq, signals.mels_of, htk)


@public
def mel_to_hz(mel: Operand, htk: bool = False) -> Operand:
    """The inverse of `hz_to_mel`."""
    return _converted(mel, signals.hertz_of, htk)


@public
def mel_frequencies(
    n_mels: int = 64, f_min: float = 0.0, f_max: float = 11025.0, htk: bool = False, dtype: DTypeLike = "float32"
) -> Tensor:
    """Frequencies that are evenly spaced on the mel scale."""
    low, high = signals.mels_of(np.array([f_min, f_max]), htk=htk)
    return to_tensor(signals.hertz_of(np.linspace(low, high, n_mels), htk=htk), dtype)


@public
def fft_frequencies(sr: int, n_fft: int, dtype: DTypeLike = "float32") -> Tensor:
    """The frequencies of a spectrogram's bins, at the sample rate `sr`."""
    return to_tensor(np.linspace(0, sr / 2, n_fft // 2 + 1), dtype)


@public
def compute_fbank_matrix(
    sr: int,
    n_fft: int,
    n_mels: int = 64,
    f_min: float = 0.0,
    f_max: float | None = None,
    htk: bool = False,
    norm: str | float | None = "slaney",
    dtype: DTypeLike = "float32",
) -> Tensor:
    """(mels, bins): triangles of equal area for the `norm` "slaney", or of length 1 in that p-norm for a number."""
    edges = mel_frequencies(n_mels + 2, f_min, sr / 2 if f_max is None else f_max, htk, "float64").numpy()
    bands = signals.triangular_bands(edges, fft_frequencies(sr, n_fft, "float64").numpy())
    if norm == "slaney":
        bands *= 2 / (edges[2:] - edges[:-2])[:, None]
    elif isinstance(norm, int | float):
        bands /= np.linalg.norm(bands, norm, axis=1, keepdims=True).clip(1e-12)
    return to_tensor(bands, dtype)


@public
def power_to_db(spect: Tensor, ref_value: float = 1.0, amin: float = 1e-10, top_db: float | None = 80.0) -> Tensor:
    """Powers of at least `amin` in decibels over `ref_value`, and no more than `top_db` below the loudest."""
    if amin <= 0 or ref_value <= 0 or (top_db or 0) < 0:
        raise ValueError("amin and ref_value must be positive, and top_db can't be negative.")
    return signals.decibels(spect, ref_value, amin, top_db)


@public
def create_dct(n_mfcc: int, n_mels: int, norm: str | None = "ortho", dtype: DTypeLike = "float32") -> Tensor:
    """(mels, coefficients): the first columns of the cosine transform of type 2."""
    orthonormal = norm is not None and chosen("norm", norm, {"ortho": True})
    return to_tensor(signals.cosine_transform(to_tensor(np.eye(n_mels)), 2, orthonormal=orthonormal)[:, :n_mfcc], dtype)


@public
def get_window(
    window: str | tuple[str, *tuple[float, ...]],
    win_length: int,
    fftbins: bool = True,
    dtype: DTypeLike = "float64",
) -> Tensor:
    """One of SciPy's windows, by its name or by that and its settings. With `fftbins` it is periodic."""
    if window in _COSINES:
        return to_tensor(signals.cosine_window(win_length, _COSINES[window], periodic=fftbins), dtype)
    signal = import_extra("scipy.signal", "science", f"The window {window!r}")
    return to_tensor(signal.get_window(window, win_length, fftbins), dtype)
