"""Windows of `M` points. One that is not `sym` is periodic: a symmetric one without its last point."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from pangrad.dialects.torch import _public
from pangrad.dialects.torch._placement import DeviceLike
from pangrad.dialects.torch._signals import window_of
from pangrad.dialects.torch._tensor import Tensor
from pangrad.dialects.torch._types import DTypeLike, Layout
from pangrad.ops.composites import signals

__all__ = [
    "bartlett", "blackman", "cosine", "exponential", "gaussian", "general_cosine", "general_hamming", "hamming", "hann",
    "kaiser", "nuttall",
]  # fmt: skip

public = _public.public.reporting("torch.signal.windows")


def _fixed(name: str, compute: Callable[..., np.ndarray], doc: str) -> Callable[..., Tensor]:
    @public(name=name, doc=doc)
    def window(
        M: int, *, sym: bool = True, dtype: DTypeLike = None, layout: Layout = None, device: DeviceLike = None,
        requires_grad: bool = False,
    ) -> Tensor:  # fmt: skip
        return window_of(compute(M, periodic=not sym), dtype, layout, device, requires_grad)

    return window


bartlett = _fixed("bartlett", signals.triangular_window, "A triangle.")
cosine = _fixed("cosine", signals.sine_window, "Half a wave.")
hann = _fixed("hann", partial(signals.cosine_window, weights=signals.HANN), "A raised cosine that starts at zero.")
hamming = _fixed("hamming", partial(signals.cosine_window, weights=signals.HAMMING), "A cosine that starts at 0.08.")
blackman = _fixed("blackman", partial(signals.cosine_window, weights=signals.BLACKMAN), "A sum of two cosines.")
nuttall = _fixed("nuttall", partial(signals.cosine_window, weights=signals.NUTTALL), "A sum of three cosines.")


@public
def general_cosine(
    M: int, *, a: Sequence[float], sym: bool = True, dtype: DTypeLike = None, layout: Layout = None,
    device: DeviceLike = None, requires_grad: bool = False,
) -> Tensor:  # fmt: skip
    """A sum of cosines with the weights `a` and alternating signs."""
    values = signals.cosine_window(M, tuple(a), periodic=not sym)
    return window_of(values, dtype, layout, device, requires_grad)


@public
def general_hamming(
    M: int, *, alpha: float = 0.54, sym: bool = True, dtype: DTypeLike = None, layout: Layout = None,
    device: DeviceLike = None, requires_grad: bool = False,
) -> Tensor:  # fmt: skip
    """A cosine that is raised by `alpha`, and peaks at 1."""
    values = signals.cosine_window(M, (alpha, 1 - alpha), periodic=not sym)
    return window_of(values, dtype, layout, device, requires_grad)


@public
def kaiser(
    M: int, *, beta: float = 12.0, sym: bool = True, dtype: DTypeLike = None, layout: Layout = None,
    device: DeviceLike = None, requires_grad: bool = False,
) -> Tensor:  # fmt: skip
    """A window of Bessel functions, which is narrower the larger `beta` is."""
    values = signals.kaiser_window(M, beta, periodic=not sym)
    return window_of(values, dtype, layout, device, requires_grad)


@public
def gaussian(
    M: int, *, std: float = 1.0, sym: bool = True, dtype: DTypeLike = None, layout: Layout = None,
    device: DeviceLike = None, requires_grad: bool = False,
) -> Tensor:  # fmt: skip
    """A bell curve with a standard deviation of `std` points."""
    if std <= 0:
        raise ValueError(f"std must be positive, not {std}.")
    values = np.exp(-((signals.offsets_from_middle(M, periodic=not sym) / std) ** 2) / 2)
    return window_of(values, dtype, layout, device, requires_grad)


@public
def exponential(
    M: int, *, center: float | None = None, tau: float = 1.0, sym: bool = True, dtype: DTypeLike = None,
    layout: Layout = None, device: DeviceLike = None, requires_grad: bool = False,
) -> Tensor:  # fmt: skip
    """A peak that falls by a factor of e in `tau` points, to both sides of `center`."""
    if tau <= 0 or (sym and center is not None):
        raise ValueError("An exponential window needs a positive tau, and takes a center only with sym=False.")
    offsets = signals.offsets_from_middle(M, periodic=not sym) if center is None else np.arange(M) - center
    values = np.exp(-abs(offsets) / tau)
    return window_of(values, dtype, layout, device, requires_grad)
