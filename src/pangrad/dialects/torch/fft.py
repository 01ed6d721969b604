"""`torch.fft`."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from pangrad.core.shapes import as_shape
from pangrad.dialects.torch._creation import finished
from pangrad.dialects.torch._tensor import Tensor
from pangrad.ops import fft as engine

__all__ = [
    "fft", "ifft", "rfft", "irfft", "hfft", "ihfft", "fft2", "ifft2", "rfft2", "irfft2", "fftn", "ifftn", "rfftn",
    "irfftn", "fftfreq", "rfftfreq", "fftshift", "ifftshift",
]  # fmt: skip


def _along_one(body: Callable[..., Any]) -> Callable[..., Any]:
    return lambda input, n=None, dim=-1, norm=None: body(input, n=n, axis=dim, norm=norm or "backward")


def _along_many(body: Callable[..., Any], default: Any) -> Callable[..., Any]:
    def transform(input: Tensor, s: Any = None, dim: Any = default, norm: str | None = None) -> Any:
        if body is engine.irfftn and s is not None and s[-1] == -1:  # the default length, not that of the input
            s = (*s[:-1], 2 * (input.size(-1 if dim is None else as_shape(dim)[-1]) - 1))
        return body(input, s=s, axes=None if dim is None else as_shape(dim), norm=norm or "backward")

    return transform


def _frequencies(body: Callable[..., Any]) -> Callable[..., Any]:
    return lambda n, d=1.0, *, dtype=None, **options: finished(body(n, d=d, dtype=dtype, device="cpu"), **options)


fft, ifft, rfft, irfft = map(_along_one, (engine.fft, engine.ifft, engine.rfft, engine.irfft))
hfft, ihfft = map(_along_one, (engine.hfft, engine.ihfft))
_MANY = (engine.fftn, engine.ifftn, engine.rfftn, engine.irfftn)
fft2, ifft2, rfft2, irfft2 = (_along_many(body, (-2, -1)) for body in _MANY)
fftn, ifftn, rfftn, irfftn = (_along_many(body, None) for body in _MANY)
fftfreq, rfftfreq = map(_frequencies, (engine.fftfreq, engine.rfftfreq))


def fftshift(input: Tensor, dim: Any = None) -> Any:
    return engine.fftshift(input, axes=dim)


def ifftshift(input: Tensor, dim: Any = None) -> Any:
    return engine.ifftshift(input, axes=dim)
