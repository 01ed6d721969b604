"""The two layouts of images that kernels like: channels last, and the same with samples in the lanes."""

from __future__ import annotations

from pangrad.backends.cpu.lowering.work import Work
from pangrad.backends.lowering.images import channels_last, chose_channels_last
from pangrad.backends.views import Buffer, View
from pangrad.core.spec import Spec, spec_of


def image_result(work: Work, lanes: int, like: Spec) -> View:
    spec = work.plan.results[len(work.results)]
    return work.result(spec.arranged(channels_last(spec.rank), private=not chose_channels_last(like), lanes=lanes))


def arranged(work: Work, x: View, lanes: int) -> View:
    """The images in that layout, copied if they aren't."""
    spec = spec_of(x.shape, x.dtype).arranged(channels_last(x.rank), lanes=lanes)
    agrees = (size == 1 or a == b for size, a, b in zip(x.shape, x.strides, spec.strides, strict=True))
    return x if x.lanes == lanes and all(agrees) else work.copy(View.of(Buffer(spec.nbytes), spec), x)
