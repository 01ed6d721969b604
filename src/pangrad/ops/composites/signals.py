"""Windows and spectrograms."""

from __future__ import annotations

from typing import Any

import numpy as np

from pangrad import ops
from pangrad.core import dtypes
from pangrad.core.errors import ShapeError
from pangrad.core.tensor import BaseTensor, TensorT
from pangrad.ops.checks import require
from pangrad.ops.fft import ifft, irfft, short_time_fft

HANN, HAMMING, BLACKMAN = (0.5, 0.5), (0.54, 0.46), (0.42, 0.5, 0.08)
NUTTALL = (0.3635819, 0.4891775, 0.1365995, 0.0106411)


def _phases(length: int, periodic: bool) -> np.ndarray:
    """From 0 to 1 over the window. A periodic one is a symmetric one without its last point."""
    return np.arange(length) / (length - (not periodic)) if length > 1 else np.full(length, 0.5)


def cosine_window(length: int, weights: tuple[float, ...], *, periodic: bool) -> np.ndarray:
    """A sum of cosines with alternating signs, such as `HANN`."""
    if length == 1:
        return np.ones(1)
    return np.cos(np.outer(np.pi * (2 * _phases(length, periodic) - 1), range(len(weights)))) @ weights


def triangular_window(length: int, *, periodic: bool) -> np.ndarray:
    """Bartlett's window."""
    return 1 - np.abs(2 * _phases(length, periodic) - 1)


def kaiser_window(length: int, beta: float, *, periodic: bool) -> np.ndarray:
    """A window of Bessel functions, which is narrower the larger `beta` is."""
    return np.i0(beta * np.sqrt(1 - (2 * _phases(length, periodic) - 1) ** 2)) / np.i0(beta)


def sine_window(length: int, *, periodic: bool) -> np.ndarray:
    """Half a wave, sampled in the middle of each step."""
    return np.sin(np.pi * (np.arange(length) + 0.5) / max(length + (periodic and length > 1), 1))


def offsets_from_middle(length: int, *, periodic: bool) -> np.ndarray:
    """For windows that fall with the distance, such as Gauss's."""
    return np.arange(length) - (length - (not periodic or length == 1)) / 2


def _frame_window(window: BaseTensor | None, size: int, length: int, like: BaseTensor) -> Any:
    if window is None:
        dtype = dtypes.working(ops.dtype(like))
        window = ops.ones(length, dtype=np.finfo(dtype).dtype if dtype.kind == "c" else dtype, device=ops.device(like))
    if ops.shape(window) != (length,) or length > size:
        raise ShapeError(f"Expected a window of {length} values, at most a frame's {size}, not {ops.shape(window)}.")
    before = (size - length) // 2
    return ops.pad(window, [(before, size - length - before)])


def spectrogram(
    x: TensorT, size: int, hop: int, length: int, window: BaseTensor | None = None, *, pad_mode: str | None,
    onesided: bool, normalized: bool = False,
) -> TensorT:  # fmt: skip
    """The transforms of frames of `size`, under a window of `length` in their middle.

    With a `pad_mode` of `ops.pad`, the signal is padded so that the frames are centered on their times.
    """
    window = _frame_window(window, size, length, x)
    if pad_mode is not None:
        x = ops.pad(x, [*[(0, 0)] * (ops.ndim(x) - 1), (size // 2, size // 2)], mode=pad_mode)
    return short_time_fft(x, window, hop, onesided=onesided, norm="ortho" if normalized else "backward")


def overlap_add(frames: TensorT, hop: int) -> TensorT:
    """The sum of frames that start `hop` apart: (..., frames, size) -> (..., samples)."""
    *batch, count, size = ops.shape(frames)
    device = ops.device(frames)
    places = ops.expand_dims(ops.arange(count, device=device) * hop, -1) + ops.arange(size, device=device)
    silence = ops.zeros((*batch, (count - 1) * hop + size), dtype=ops.dtype(frames), device=device)
    return ops.scatter(ops.as_class(silence, frames._result), [places], frames, axis=len(batch), mode="add")


def inverse_spectrogram(
    spectra: TensorT, size: int, hop: int, length: int, window: BaseTensor | None = None, *, centered: bool,
    onesided: bool, normalized: bool = False, samples: int | None = None, real: bool = True,
) -> TensorT:  # fmt: skip
    """The signal whose `spectrogram` is nearest to `spectra`, cut or padded to so many `samples`."""
    *_, bins, count = ops.shape(spectra)
    if bins != (size // 2 + 1 if onesided else size) or not 0 < hop <= length:
        raise ShapeError(
            f"{bins} frequencies and a hop of {hop} don't fit frames of {size} under a window of {length}."
        )
    window, rows = _frame_window(window, size, length, spectra), ops.matrix_transpose(spectra)
    frames = (irfft if real else ifft)(rows, n=size, norm="ortho" if normalized else "backward")
    start = size // 2 * centered
    end = (count - 1) * hop + size - start if samples is None else start + samples
    weights = ops.broadcast_to(ops.square(window), (count, size))
    signal, cover = (ops.slice_axis(overlap_add(x, hop), -1, start, end) for x in (frames * window, weights))
    require(ops.abs(cover) > 1e-11, ShapeError, "The windows leave a sample uncovered, so it can't be restored.")
    return ops.pad(signal / cover, [*[(0, 0)] * (ops.ndim(signal) - 1), (0, end - start - ops.shape(signal)[-1])])


def vorbis_window(length: int) -> np.ndarray:
    """A window whose square, overlapped by half, sums to 1."""
    return np.sin(np.pi / 2 * np.sin(np.pi * (np.arange(length) + 0.5) / length) ** 2)


def mel_weights(bands: int, bins: int, rate: float, low: float, high: float) -> np.ndarray:
    """Triangles that are evenly spaced on HTK's mel scale, (bins, bands), for bins from 0 to half the `rate`."""
    if bands <= 0 or not 0 <= low < high <= rate / 2:
        raise ValueError(f"Can't place {bands} bands from {low} to {high} Hz at a sample rate of {rate}.")
    mels = np.log1p(np.linspace(0, rate / 2, bins)[:, None] / 700)
    edges = np.linspace(np.log1p(low / 700), np.log1p(high / 700), bands + 2)
    return np.maximum(0, np.minimum(mels - edges[:-2], edges[2:] - mels) / (edges[1] - edges[0]))


_KNEE_HZ, _KNEE_MEL, _LOG_STEP = 1000.0, 15.0, np.log(6.4) / 27  # Slaney's scale is linear below its knee


def mels_of(hz: np.ndarray, *, htk: bool) -> np.ndarray:
    """Frequencies on HTK's mel scale, or else Slaney's."""
    if htk:
        return 2595 * np.log10(1 + hz / 700)
    return np.minimum(hz / _KNEE_HZ, 1) * _KNEE_MEL + np.log(np.maximum(hz / _KNEE_HZ, 1)) / _LOG_STEP


def hertz_of(mels: np.ndarray, *, htk: bool) -> np.ndarray:
    """The inverse of `mels_of`."""
    if htk:
        return 700 * (10 ** (mels / 2595) - 1)
    return np.minimum(mels / _KNEE_MEL, 1) * _KNEE_HZ * np.exp(np.maximum(mels - _KNEE_MEL, 0) * _LOG_STEP)


def triangular_bands(edges: np.ndarray, frequencies: np.ndarray) -> np.ndarray:
    """(bands, frequencies): triangles of height 1, each over three neighbouring `edges`."""
    return np.array([np.interp(frequencies, edges[band : band + 3], (0, 1, 0)) for band in range(len(edges) - 2)])


def decibels(power: TensorT, reference: float, least: float, depth: float | None) -> TensorT:
    """A power of at least `least`, over the `reference`; and no more than `depth` below the loudest."""
    levels = ops.multiply(ops.log10(ops.divide(ops.clip(power, least), max(reference, least))), 10)
    return levels if depth is None else ops.maximum(levels, ops.subtract(ops.max(levels), depth))


def cosine_transform(x: TensorT, kind: int, *, orthonormal: bool = False) -> TensorT:
    """The discrete cosine transform of type 1, 2, 3 or 4 along the last axis."""
    size = ops.shape(x)[-1]
    times, waves = np.arange(size)[:, None] + (kind in (2, 4)) / 2, np.arange(size) + (kind in (3, 4)) / 2
    basis = 2 * np.cos(np.pi * times * waves / (size - (kind == 1)))
    if kind in (1, 3):
        basis[[0, -1] if kind == 1 else 0] /= 2
    if orthonormal:
        basis /= np.sqrt(2 * size)
        if kind == 2:
            basis[:, 0] /= np.sqrt(2)
        if kind == 3:
            basis[0] *= np.sqrt(2)
    return ops.matmul(x, ops.asarray(basis, dtype=ops.dtype(x), device=ops.device(x)))


def sliding_products(x: TensorT, kernel: BaseTensor, mode: str) -> TensorT:
    """The correlation of a vector with a shorter one: where they overlap at all ("full"), or wholly ("valid")."""
    width = ops.size(kernel)
    margins = {"full": (width - 1, width - 1), "same": (width // 2, (width - 1) // 2), "valid": (0, 0)}[mode]
    return ops.sum(ops.multiply(ops.sliding_windows(ops.pad(x, [margins]), 0, width), kernel), axis=1)


def interpolated(x: TensorT, knots: BaseTensor, heights: BaseTensor) -> TensorT:
    """The line through `heights` at rising `knots`, at `x`. It is level beyond the ends."""
    after = ops.clip(ops.searchsorted(knots, x, side="right"), 1, ops.size(knots) - 1)
    (left, low), (right, high) = ((ops.take(knots, at), ops.take(heights, at)) for at in (after - 1, after))
    return low + ops.clip((x - left) / (right - left), 0, 1) * (high - low)


def unwrapped(angles: TensorT, jump: float, axis: int) -> TensorT:
    """With whole turns added, so that no step of at least `jump` along the axis is longer than half a turn."""
    steps = ops.diff(angles, axis=axis)
    short = ops.remainder(steps + np.pi, 2 * np.pi) - np.pi
    short = ops.where((short == -np.pi) & (steps > 0), np.pi, short)
    turns = ops.where(ops.abs(steps) < jump, 0, short - steps)
    return angles + ops.cumulative_sum(turns, axis=axis, include_initial=True)
