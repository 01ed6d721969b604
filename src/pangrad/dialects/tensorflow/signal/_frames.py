"""Signals in overlapping frames, and their spectra."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

from pangrad import ops
from pangrad.core.shapes import resolve_axis
from pangrad.dialects.tensorflow._framework import dtypes
from pangrad.dialects.tensorflow._framework.annotations import DTypeLike, Float, Input, Int, TensorLike
from pangrad.dialects.tensorflow._framework.basics import convert_to_tensor
from pangrad.dialects.tensorflow._framework.op import op, public
from pangrad.dialects.tensorflow._framework.shapes import TensorSpec
from pangrad.dialects.tensorflow._framework.symbolic import get_static_value
from pangrad.dialects.tensorflow._framework.tensor import Tensor, from_array
from pangrad.dialects.tensorflow._ops import arrays, reductions, unary
from pangrad.dialects.tensorflow.signal._transforms import dct, irfft, rfft
from pangrad.dialects.tensorflow.signal._windows import hann_window, vorbis_window
from pangrad.ops.composites import signals

Window = Callable[..., Tensor]


def _count_frames(size: int, length: int, step: int, pad_end: bool) -> int:
    return -(-size // step) if pad_end else max((size - length) // step + 1, 0)


def _frames_spec(signal: Tensor, length: Int, step: Int, pad_end: bool, _value: object, axis: int) -> TensorSpec:
    if signal.shape.rank is None:
        return TensorSpec(None, signal.dtype)
    sizes, axis = signal.shape.as_list(), resolve_axis(axis, signal.shape.rank)
    count = None if None in (sizes[axis], length, step) else _count_frames(sizes[axis], length, step, pad_end)
    return TensorSpec([*sizes[:axis], count, length, *sizes[axis + 1 :]], signal.dtype)


@op("frame", result=_frames_spec)
def frame(
    signal: Input, frame_length: Int, frame_step: Int, pad_end: bool = False, pad_value: Float = 0, axis: int = -1,
    name: str | None = None,
) -> Tensor:  # fmt: skip
    """With an axis of frames and one within them in place of `axis`. With `pad_end`, unfinished frames count too."""
    axis = resolve_axis(axis, ops.ndim(signal))
    size = ops.shape(signal)[axis]
    count = _count_frames(size, frame_length, frame_step, pad_end)
    extra = max(count - 1, 0) * frame_step + frame_length - size
    padded = ops.pad(signal, [(0, extra * (each == axis)) for each in range(ops.ndim(signal))], value=pad_value)
    frames = ops.slice_axis(ops.sliding_windows(padded, axis, frame_length, frame_step), axis, None, count)
    return ops.copy(ops.moveaxis(frames, -1, axis + 1))


def _sum_spec(signal: Tensor, step: Int) -> TensorSpec:
    count, length = signal.shape.with_rank_at_least(2)[-2:].with_rank(2).sizes
    size = None if None in (count, length, step) else (count - 1) * step + length
    return TensorSpec(signal.shape[:-2].concatenate([size]), signal.dtype)


@op("overlap_and_add", result=_sum_spec)
def overlap_and_add(signal: Input, frame_step: Int, name: str | None = None) -> Tensor:
    """One signal from frames, (..., count, length), that start `frame_step` apart."""
    return signals.overlap_add(signal, frame_step)


def _enclosing_power(length: Any) -> int | Tensor:
    if (known := get_static_value(length)) is not None:
        return 1 << (int(known) - 1).bit_length()
    return arrays.cast(
        2 ** unary.ceil(unary.log(arrays.cast(length, dtypes.float64) - 0.5) / math.log(2)), length.dtype
    )


@public
def stft(
    signals: TensorLike, frame_length: Int, frame_step: Int, fft_length: Int = None,
    window_fn: Window | None = hann_window, pad_end: bool = False, name: str | None = None,
) -> Tensor:  # fmt: skip
    """The spectrum of each windowed frame: (..., samples) gives (..., frames, fft_length // 2 + 1)."""
    frames = frame(signals, frame_length, frame_step, pad_end)
    if window_fn is not None:
        frames *= window_fn(frame_length, dtype=frames.dtype)
    return rfft(frames, [_enclosing_power(frame_length) if fft_length is None else fft_length], name)


@op("fit_frames", result=lambda frames, length: TensorSpec(frames.shape[:-1].concatenate([length]), frames.dtype))
def _cut_or_padded(frames: Input, length: Int) -> Tensor:
    return ops.pad(frames, [*[(0, 0)] * (ops.ndim(frames) - 1), (0, length - ops.shape(frames)[-1])])


@public
def inverse_stft(
    stfts: TensorLike, frame_length: Int, frame_step: Int, fft_length: Int = None,
    window_fn: Window | None = hann_window, name: str | None = None,
) -> Tensor:  # fmt: skip
    """The windowed frames added up. With the window of `inverse_stft_window_fn`, it undoes `stft`."""
    frames = irfft(stfts, [_enclosing_power(frame_length) if fft_length is None else fft_length])
    frames = _cut_or_padded(frames, frame_length)
    if window_fn is not None:
        frames *= window_fn(frame_length, dtype=frames.dtype)
    return overlap_and_add(frames, frame_step, name)


@public
def inverse_stft_window_fn(frame_step: Int, forward_window_fn: Window = hann_window, name: str | None = None) -> Window:
    """The window with which `inverse_stft` undoes an `stft` that used `forward_window_fn`."""

    def window(frame_length: Int, dtype: DTypeLike) -> Tensor:
        forward = forward_window_fn(frame_length, dtype=dtype)
        energies = frame(forward * forward, frame_step, frame_step, pad_end=True)
        overlapped = arrays.tile(reductions.reduce_sum(energies, 0), arrays.shape(energies)[:1])
        return forward / overlapped[:frame_length]

    return window


@op("linear_to_mel_weight_matrix", result=lambda bands, bins, rate, low, high, dtype: TensorSpec([bins, bands], dtype))
def linear_to_mel_weight_matrix(
    num_mel_bins: Int = 20, num_spectrogram_bins: Int = 129, sample_rate: Float = 8000, lower_edge_hertz: Float = 125.0,
    upper_edge_hertz: Float = 3800.0, dtype: DTypeLike = dtypes.float32, name: str | None = None,
) -> Tensor:  # fmt: skip
    """The matrix by which a spectrogram is multiplied to give one on the mel scale."""
    weights = signals.mel_weights(num_mel_bins, num_spectrogram_bins, sample_rate, lower_edge_hertz, upper_edge_hertz)
    return from_array(weights, dtypes.as_dtype(dtype))


@public
def mfccs_from_log_mel_spectrograms(log_mel_spectrograms: TensorLike, name: str | None = None) -> Tensor:
    """The cepstral coefficients, scaled as HTK scales them."""
    x = convert_to_tensor(log_mel_spectrograms)
    return dct(x) * unary.rsqrt(2 * arrays.cast(arrays.shape(x)[-1], x.dtype))


def _lapped_window(window_fn: Window | None, length: Int, dtype: DTypeLike) -> float | Tensor:
    return math.sqrt(0.5) if window_fn is None else window_fn(length, dtype=dtype)


@public
def mdct(
    signals: TensorLike, frame_length: Int, window_fn: Window | None = vorbis_window, pad_end: bool = False,
    norm: str | None = None, name: str | None = None,
) -> Tensor:  # fmt: skip
    """The modified cosine transform of frames that overlap by half, with half as many values as a frame."""
    if (known := get_static_value(frame_length)) is not None and known % 4:
        raise ValueError("The frame length must be a multiple of 4.")
    frames = frame(signals, frame_length, frame_length // 2, pad_end)
    a, b, c, d = arrays.split(frames * _lapped_window(window_fn, frame_length, frames.dtype), 4, -1)
    return dct(arrays.concat([-c[..., ::-1] - d, a - b[..., ::-1]], -1), 4, norm=norm, name=name)


@public
def inverse_mdct(
    mdcts: TensorLike, window_fn: Window | None = vorbis_window, norm: str | None = None, name: str | None = None
) -> Tensor:
    """The signal that `mdct` was given, but for half a frame at each end."""
    x = convert_to_tensor(mdcts)
    half = x.shape.sizes[-1] or arrays.shape(x)[-1]
    folded = dct(x, 4, norm=norm) if norm else dct(x, 4) * 0.5 / arrays.cast(half, x.dtype)
    first, second = arrays.split(folded, 2, -1)
    frames = arrays.concat([second, -second[..., ::-1], -first[..., ::-1], -first], -1)
    return overlap_and_add(frames * _lapped_window(window_fn, 2 * half, x.dtype), half, name)
