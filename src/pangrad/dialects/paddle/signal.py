"""Short-time Fourier transforms."""

from __future__ import annotations

from pangrad import ops
from pangrad.dialects.paddle._declaring import public
from pangrad.dialects.paddle._tensor import Tensor
from pangrad.ops.composites import signals

__all__ = ["frame", "istft", "overlap_add", "stft"]


@public(method=True)
def stft(
    x: Tensor, n_fft: int, hop_length: int | None = None, win_length: int | None = None, window: Tensor | None = None,
    center: bool = True, pad_mode: str = "reflect", normalized: bool = False, onesided: bool | None = None,
) -> Tensor:  # fmt: skip
    """The spectra of overlapping frames: (batch, samples) -> (batch, frequencies, frames)."""
    return signals.spectrogram(
        x, n_fft, hop_length or n_fft // 4, win_length or n_fft, window, pad_mode=pad_mode if center else None,
        onesided=ops.dtype(x).kind != "c" if onesided is None else onesided, normalized=normalized,
    )  # fmt: skip


@public(method=True)
def istft(
    x: Tensor, n_fft: int, hop_length: int | None = None, win_length: int | None = None, window: Tensor | None = None,
    center: bool = True, normalized: bool = False, onesided: bool = True, length: int | None = None,
    return_complex: bool = False,
) -> Tensor:  # fmt: skip
    """The signal whose `stft` is nearest to `x`."""
    return signals.inverse_spectrogram(
        x, n_fft, hop_length or n_fft // 4, win_length or n_fft, window, centered=center, onesided=onesided,
        normalized=normalized, samples=length, real=not return_complex,
    )  # fmt: skip


@public
def frame(x: Tensor, frame_length: int, hop_length: int, axis: int = -1) -> Tensor:
    """Overlapping frames: (..., length, frames) of the last axis, or (frames, length, ...) of the first."""
    frames = ops.sliding_windows(x, axis, frame_length, hop_length)
    return ops.copy(ops.moveaxis(frames, -1, 1) if axis == 0 else frames.mT)


@public
def overlap_add(x: Tensor, hop_length: int, axis: int = -1) -> Tensor:
    """The sum of frames that are laid out as `frame` gives them."""
    frames = ops.moveaxis(x, (0, 1), (-2, -1)) if axis == 0 else x.mT
    return ops.moveaxis(signals.overlap_add(frames, hop_length), -1, axis)
