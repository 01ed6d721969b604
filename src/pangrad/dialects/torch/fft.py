"""Discrete Fourier transforms. `norm` says which way is scaled by the length: "backward", "forward" or "ortho"."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from pangrad.core.shapes import as_shape
from pangrad.dialects.torch import _public
from pangrad.dialects.torch._arguments import Dims
from pangrad.dialects.torch._creation import finished
from pangrad.dialects.torch._placement import DeviceLike, device_for
from pangrad.dialects.torch._tensor import Tensor
from pangrad.dialects.torch._types import DTypeLike, Layout, element_type
from pangrad.ops import fft as engine

__all__ = [
    "fft", "ifft", "rfft", "irfft", "hfft", "ihfft", "fft2", "ifft2", "rfft2", "irfft2", "fftn", "ifftn", "rfftn",
    "irfftn", "fftfreq", "rfftfreq", "fftshift", "ifftshift", "hfft2", "ihfft2", "hfftn", "ihfftn",
]  # fmt: skip

public = _public.public.reporting("torch.fft")


def _along_one(name: str, compute: Callable[..., Tensor], doc: str) -> Callable[..., Tensor]:
    @public(name=name, doc=doc)
    def transform(input: Tensor, n: int | None = None, dim: int = -1, norm: str | None = None) -> Tensor:
        return compute(input, n=n, axis=dim, norm=norm or "backward")

    return transform


def _along_many(name: str, compute: Callable[..., Tensor], usual: Dims, doc: str) -> Callable[..., Tensor]:
    @public(name=name, doc=doc)
    def transform(input: Tensor, s: Sequence[int] | None = None, dim: Dims = usual, norm: str | None = None) -> Tensor:
        if (
            compute in (engine.irfftn, engine.hfftn) and s is not None and s[-1] == -1
        ):  # the default length, not that of the input
            s = (*s[:-1], 2 * (input.size(-1 if dim is None else as_shape(dim)[-1]) - 1))
        return compute(input, s=s, axes=None if dim is None else as_shape(dim), norm=norm or "backward")

    return transform


fft = _along_one("fft", engine.fft, "The spectrum along an axis, which is first cut or padded to `n` points.")
ifft = _along_one("ifft", engine.ifft, "The inverse of `fft`.")
rfft = _along_one("rfft", engine.rfft, "`fft` of real values: the `n // 2 + 1` frequencies that are not negative.")
irfft = _along_one("irfft", engine.irfft, "The inverse of `rfft`, with `n` points.")
hfft = _along_one("hfft", engine.hfft, "The real spectrum of a signal that mirrors itself, given its first half.")
ihfft = _along_one("ihfft", engine.ihfft, "The inverse of `hfft`.")
fft2 = _along_many("fft2", engine.fftn, (-2, -1), "The spectrum over two axes, first cut or padded to the sizes `s`.")
ifft2 = _along_many("ifft2", engine.ifftn, (-2, -1), "The inverse of `fft2`.")
rfft2 = _along_many("rfft2", engine.rfftn, (-2, -1), "`fft2` of real values, with half of the last axis.")
irfft2 = _along_many("irfft2", engine.irfftn, (-2, -1), "The inverse of `rfft2`, with the sizes `s`.")
fftn = _along_many("fftn", engine.fftn, None, "The spectrum over any axes, first cut or padded to the sizes `s`.")
ifftn = _along_many("ifftn", engine.ifftn, None, "The inverse of `fftn`.")
rfftn = _along_many("rfftn", engine.rfftn, None, "`fftn` of real values, with half of the last axis.")
irfftn = _along_many("irfftn", engine.irfftn, None, "The inverse of `rfftn`, with the sizes `s`.")
hfft2 = _along_many("hfft2", engine.hfftn, (-2, -1), "`hfft` over two axes, of which the last is halved.")
ihfft2 = _along_many("ihfft2", engine.ihfftn, (-2, -1), "The inverse of `hfft2`.")
hfftn = _along_many("hfftn", engine.hfftn, None, "`hfft` over any axes, of which the last is halved.")
ihfftn = _along_many("ihfftn", engine.ihfftn, None, "The inverse of `hfftn`.")


@public
def fftfreq(
    n: int, d: float = 1.0, *, dtype: DTypeLike = None, layout: Layout = None, device: DeviceLike = None,
    requires_grad: bool = False,
) -> Tensor:  # fmt: skip
    """The frequencies of `fft`'s bins, for `n` samples that lie `d` apart."""
    return finished(engine.fftfreq(n, d=d, dtype=element_type(dtype), device=device_for(device)), layout, requires_grad)


@public
def rfftfreq(
    n: int, d: float = 1.0, *, dtype: DTypeLike = None, layout: Layout = None, device: DeviceLike = None,
    requires_grad: bool = False,
) -> Tensor:  # fmt: skip
    """The frequencies of `rfft`'s bins, for `n` samples that lie `d` apart."""
    return finished(
        engine.rfftfreq(n, d=d, dtype=element_type(dtype), device=device_for(device)), layout, requires_grad
    )


@public
def fftshift(input: Tensor, dim: Dims = None) -> Tensor:
    """A spectrum rolled so that the frequency zero is in the middle."""
    return engine.fftshift(input, axes=dim)


@public
def ifftshift(input: Tensor, dim: Dims = None) -> Tensor:
    """The inverse of `fftshift`."""
    return engine.ifftshift(input, axes=dim)
