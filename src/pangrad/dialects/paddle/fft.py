"""Discrete Fourier transforms. `norm` says which way is scaled: "backward", "forward", or "ortho" for both."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from pangrad.core import dtypes
from pangrad.dialects.paddle._declaring import CREATES, public
from pangrad.dialects.paddle._tensor import Tensor, own
from pangrad.dialects.paddle._types import engine_dtype
from pangrad.ops import fft as engine
from pangrad.ops.signatures import DTypeLike

__all__ = [
    "fft", "fft2", "fftfreq", "fftn", "fftshift", "hfft", "hfft2", "hfftn", "ifft", "ifft2", "ifftn", "ifftshift",
    "ihfft", "ihfft2", "ihfftn", "irfft", "irfft2", "irfftn", "rfft", "rfft2", "rfftfreq", "rfftn",
]  # fmt: skip

Transform = Callable[..., Tensor]


def _family(names: tuple[str, str, str], transform: Transform, what: str) -> tuple[Transform, Transform, Transform]:
    @public(name=names[0], doc=f"{what} along one axis, which is cut or padded to `n` points.")
    def along_one(x: Tensor, n: int | None = None, axis: int = -1, norm: str = "backward") -> Tensor:
        return transform(x, s=None if n is None else (n,), axes=(axis,), norm=norm)

    @public(name=names[1], doc=f"{what} over two axes, which are cut or padded to the sizes `s`.")
    def over_two(
        x: Tensor, s: Sequence[int] | None = None, axes: Sequence[int] = (-2, -1), norm: str = "backward"
    ) -> Tensor:
        return transform(x, s=s, axes=axes, norm=norm)

    @public(name=names[2], doc=f"{what} over any axes, which are cut or padded to the sizes `s`.")
    def over_any(
        x: Tensor, s: Sequence[int] | None = None, axes: Sequence[int] | None = None, norm: str = "backward"
    ) -> Tensor:
        return transform(x, s=s, axes=axes, norm=norm)

    return along_one, over_two, over_any


fft, fft2, fftn = _family(("fft", "fft2", "fftn"), engine.fftn, "The spectrum")
ifft, ifft2, ifftn = _family(("ifft", "ifft2", "ifftn"), engine.ifftn, "The signal of a spectrum")
rfft, rfft2, rfftn = _family(("rfft", "rfft2", "rfftn"), engine.rfftn, "Half the spectrum of real values")
irfft, irfft2, irfftn = _family(("irfft", "irfft2", "irfftn"), engine.irfftn, "The real signal of half a spectrum")
hfft, hfft2, hfftn = _family(("hfft", "hfft2", "hfftn"), engine.hfftn, "The real spectrum of half a mirrored signal")
ihfft, ihfft2, ihfftn = _family(("ihfft", "ihfft2", "ihfftn"), engine.ihfftn, "Half the signal of a real spectrum")


@public(CREATES)
def fftfreq(n: int, d: float = 1.0, dtype: DTypeLike = None) -> Tensor:
    """The frequencies of `fft`'s bins, for `n` samples that lie `d` apart."""
    return own(engine.fftfreq(n, d=d, dtype=engine_dtype(dtype, dtypes.default_float())))


@public(CREATES)
def rfftfreq(n: int, d: float = 1.0, dtype: DTypeLike = None) -> Tensor:
    """The frequencies of `rfft`'s bins, for `n` samples that lie `d` apart."""
    return own(engine.rfftfreq(n, d=d, dtype=engine_dtype(dtype, dtypes.default_float())))


@public
def fftshift(x: Tensor, axes: int | Sequence[int] | None = None) -> Tensor:
    """A spectrum rolled so that the frequency zero is in the middle."""
    return engine.fftshift(x, axes=axes)


@public
def ifftshift(x: Tensor, axes: int | Sequence[int] | None = None) -> Tensor:
    """The inverse of `fftshift`."""
    return engine.ifftshift(x, axes=axes)
