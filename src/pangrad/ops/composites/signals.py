"""Windows and spectrograms."""

from __future__ import annotations

import numpy as np

from pangrad import ops
from pangrad.core import dtypes
from pangrad.core.errors import ShapeError
from pangrad.core.tensor import BaseTensor, TensorT
from pangrad.ops.fft import short_time_fft

HANN, HAMMING, BLACKMAN = (0.5, 0.5), (0.54, 0.46), (0.42, 0.5, 0.08)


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


def spectrogram(
    x: TensorT, size: int, hop: int, length: int, window: BaseTensor | None = None, *, pad_mode: str | None,
    onesided: bool, normalized: bool = False,
) -> TensorT:  # fmt: skip
    """The transforms of frames of `size`, under a window of `length` in their middle.

    With a `pad_mode` of `ops.pad`, the signal is padded so that the frames are centered on their times.
    """
    if window is None:
        window = ops.ones(length, dtype=dtypes.working(ops.dtype(x)), device=ops.device(x))
    if ops.shape(window) != (length,) or length > size:
        raise ShapeError(f"Expected a window of {length} values, at most a frame's {size}, not {ops.shape(window)}.")
    if pad_mode is not None:
        x = ops.pad(x, [*[(0, 0)] * (ops.ndim(x) - 1), (size // 2, size // 2)], mode=pad_mode)
    before = (size - length) // 2
    window = ops.pad(window, [(before, size - length - before)])
    return short_time_fft(x, window, hop, onesided=onesided, norm="ortho" if normalized else "backward")
