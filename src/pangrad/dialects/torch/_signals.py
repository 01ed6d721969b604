"""Spectrograms."""

from __future__ import annotations

from typing import Any

from pangrad import ops
from pangrad.core import dtypes
from pangrad.core.errors import ShapeError
from pangrad.dialects.torch._registry import operation
from pangrad.dialects.torch._tensor import Tensor
from pangrad.ops.complexes import refuse_gradient


@operation()
def stft(
    input: Tensor, n_fft: int, hop_length: int | None = None, win_length: int | None = None,
    window: Tensor | None = None, center: bool = True, pad_mode: str = "reflect", normalized: bool = False,
    onesided: bool | None = None, return_complex: bool | None = None,
) -> Any:  # fmt: skip
    from pangrad.nn.functional import pad
    from pangrad.ops.fft import short_time_fft

    length, is_complex = win_length or n_fft, input._spec.dtype.kind == "c"
    if return_complex is None and not is_complex:
        raise RuntimeError("stft of a real signal needs return_complex; pass return_complex=True.")
    if window is not None:
        refuse_gradient("stft", window)
    if window is None:
        window = ops.ones(length, dtype=dtypes.working(input._spec.dtype), device=input._spec.device)
    if (shape := window._spec.shape) != (length,) or length > n_fft:
        raise ShapeError(f"stft expects a window of win_length={length} <= n_fft={n_fft} values, not {shape}.")
    before = (n_fft - length) // 2
    spectra = short_time_fft(
        pad(input, (n_fft // 2, n_fft // 2), pad_mode) if center else input,
        pad(window, (before, n_fft - length - before)),
        n_fft // 4 if hop_length is None else hop_length,
        onesided=not is_complex if onesided is None else onesided,
        norm="ortho" if normalized else "backward",
    )
    return ops.stack([spectra.real, spectra.imag], axis=-1) if return_complex is False else spectra
