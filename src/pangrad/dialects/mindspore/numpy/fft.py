"""Fourier transforms, with NumPy's names for their arguments."""

from __future__ import annotations

from collections.abc import Callable
from typing import Protocol

from pangrad.dialects.mindspore._arguments import Axes
from pangrad.dialects.mindspore._declaring import public
from pangrad.dialects.mindspore._tensor import Tensor
from pangrad.dialects.mindspore.ops import _fourier
from pangrad.dialects.mindspore.ops._fourier import fftfreq, rfftfreq

__all__ = [
    "fft", "fft2", "fftn", "ifft", "ifft2", "ifftn", "rfft", "rfft2", "rfftn", "irfft", "irfft2", "irfftn", "hfft",
    "ihfft", "fftfreq", "rfftfreq", "fftshift", "ifftshift",
]  # fmt: skip


class _OfOneAxis(Protocol):
    def __call__(self, a: Tensor, n: int | None = None, axis: int = -1, norm: str | None = None) -> Tensor: ...


class _OfAxes(Protocol):
    def __call__(self, a: Tensor, s: Axes = None, axes: Axes = ..., norm: str | None = None) -> Tensor: ...


def _family(names: tuple[str, str, str], transform: Callable[..., Tensor]) -> tuple[_OfOneAxis, _OfAxes, _OfAxes]:
    def of_one(a: Tensor, n: int | None = None, axis: int = -1, norm: str | None = None) -> Tensor:
        return transform(a, n, axis, norm)

    def of_two(a: Tensor, s: Axes = None, axes: Axes = (-2, -1), norm: str | None = None) -> Tensor:
        return transform(a, s, axes, norm)

    def of_all(a: Tensor, s: Axes = None, axes: Axes = None, norm: str | None = None) -> Tensor:
        return transform(a, s, axes, norm)

    one, two, every = (public(name=name, doc=f"`ops.{name}`, with NumPy's names for its arguments.") for name in names)
    return one(of_one), two(of_two), every(of_all)


fft, fft2, fftn = _family(("fft", "fft2", "fftn"), _fourier.fftn)
ifft, ifft2, ifftn = _family(("ifft", "ifft2", "ifftn"), _fourier.ifftn)
rfft, rfft2, rfftn = _family(("rfft", "rfft2", "rfftn"), _fourier.rfftn)
irfft, irfft2, irfftn = _family(("irfft", "irfft2", "irfftn"), _fourier.irfftn)
hfft = _family(("hfft", "hfft2", "hfftn"), _fourier.hfftn)[0]
ihfft = _family(("ihfft", "ihfft2", "ihfftn"), _fourier.ihfftn)[0]


@public
def fftshift(x: Tensor, axes: Axes = None) -> Tensor:
    """A spectrum with its zero frequency in the middle."""
    return _fourier.fftshift(x, axes)


@public
def ifftshift(x: Tensor, axes: Axes = None) -> Tensor:
    """The inverse of `fftshift`."""
    return _fourier.ifftshift(x, axes)
