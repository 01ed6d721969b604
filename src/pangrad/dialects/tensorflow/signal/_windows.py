"""Windows, which fade a frame in and out."""

from __future__ import annotations

from typing import Any

import numpy as np

from pangrad.dialects.tensorflow._framework import dtypes
from pangrad.dialects.tensorflow._framework.annotations import DTypeLike, Float, Int
from pangrad.dialects.tensorflow._framework.op import op
from pangrad.dialects.tensorflow._framework.shapes import TensorSpec
from pangrad.dialects.tensorflow._framework.tensor import Tensor, from_array
from pangrad.ops.composites import signals


def _spec(length: int | None, *rest: Any) -> TensorSpec:
    return TensorSpec([length], rest[-1])


def _as_window(values: np.ndarray, dtype: DTypeLike) -> Tensor:
    if not dtypes.as_dtype(dtype).is_floating:
        raise ValueError(f"dtype must be a floating point type. Found {dtype}")
    return from_array(values, dtypes.as_dtype(dtype))


@op("hann_window", result=_spec)
def hann_window(
    window_length: Int, periodic: bool = True, dtype: DTypeLike = dtypes.float32, name: str | None = None
) -> Tensor:
    """A raised cosine that falls to 0. One of odd length is symmetric, whatever `periodic` says."""
    return _as_window(
        signals.cosine_window(window_length, signals.HANN, periodic=periodic and not window_length % 2), dtype
    )


@op("hamming_window", result=_spec)
def hamming_window(
    window_length: Int, periodic: bool = True, dtype: DTypeLike = dtypes.float32, name: str | None = None
) -> Tensor:
    """A raised cosine that falls to 0.08. One of odd length is symmetric, whatever `periodic` says."""
    return _as_window(
        signals.cosine_window(window_length, signals.HAMMING, periodic=periodic and not window_length % 2), dtype
    )


@op("kaiser_window", result=_spec)
def kaiser_window(
    window_length: Int, beta: Float = 12.0, dtype: DTypeLike = dtypes.float32, name: str | None = None
) -> Tensor:
    """A symmetric window that is narrower for a larger `beta`."""
    return _as_window(signals.kaiser_window(window_length, beta, periodic=False), dtype)


@op("kaiser_bessel_derived_window", result=_spec)
def kaiser_bessel_derived_window(
    window_length: Int, beta: Float = 12.0, dtype: DTypeLike = dtypes.float32, name: str | None = None
) -> Tensor:
    """A window for `mdct`, from the running sums of Kaiser's."""
    totals = np.cumsum(signals.kaiser_window(window_length // 2 + 1, beta, periodic=False))
    half = np.sqrt(totals[:-1] / totals[-1])
    return _as_window(np.concatenate([half, half[::-1]]), dtype)


@op("vorbis_window", result=_spec)
def vorbis_window(window_length: Int, dtype: DTypeLike = dtypes.float32, name: str | None = None) -> Tensor:
    """The window for `mdct` that Vorbis uses."""
    return _as_window(signals.vorbis_window(window_length), dtype)
