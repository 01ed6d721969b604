"""The calls that flag values unfit for Winograd's method, and the direct method for what they flag."""

from __future__ import annotations

from collections.abc import Callable

from pangrad.backends.cpu.kernels import screening
from pangrad.backends.cpu.kernels.screening import Span, Squares
from pangrad.backends.cpu.lowering.work import Work
from pangrad.backends.cpu.regions import WORTH_SHARING, Call, address, dynamic
from pangrad.backends.cpu.scheduling import schedule
from pangrad.backends.maps import Map, copying, filling
from pangrad.backends.views import Blocks, View, largest, scratch, temporary
from pangrad.core import dtypes


def _bits(x: View) -> View:
    return x._replace(dtype=dtypes.int32)


class Peaks:
    """Scratch memory for the peaks of a band's squares of pixels."""

    def __init__(self, tiles: View) -> None:
        """`tiles` begins with the axes (image, tile row, tile column)."""
        images, rows, columns = self._sizes = tiles.shape[:3]
        self._memory = scratch((largest(images), 2 * rows + 2, 2 * columns + 2), dtypes.int32)

    def squares(self, *, written: bool = False) -> Squares:
        return Squares(address(self._memory, written=written), *map(dynamic, self._sizes))  # type: ignore[arg-type]

    def measuring(self, pixels: View, before: tuple[int, int]) -> Call:
        """`pixels` is (image, row, column, channel), without the padding of which so much comes `before`."""
        spans = [
            Span(*map(dynamic, (pixels.shape[axis], pixels.strides[axis], shift)))  # type: ignore[arg-type]
            for axis, shift in enumerate(before, 1)
        ]
        stride, channels = dynamic(pixels.strides[0]), dynamic(pixels.shape[-1])
        squares = self.squares(written=True)
        return Call(screening.squares_kernel, address(_bits(pixels)), stride, *spans, channels, squares)


class Flags:
    """Words that say what must be done again: anything at all, everything, and each image."""

    def __init__(self, work: Work, images: int = 0, first: View | None = None) -> None:
        """They start as the word `first` is, or else clear."""
        self._work = work
        self._all = temporary((2 + 2 * images,), dtypes.int64)  # the last share's loop may run past the last image
        self.any, self.everything = self._all.select(0, 0), self._all.select(0, 1)
        self._images = self._all.narrow(0, 2, images)
        work.add(filling(self._all, 0) if first is None else copying(self._all, first))

    def screening_weights(self, w: View) -> Call:
        """`w` is (row, column, in, out), and contiguous but for being a slice of the inputs."""
        sizes = w.shape[0] * w.shape[1], *map(dynamic, (w.strides[1], *w.shape[2:]))
        flags = address(self._all, written=True), dynamic(self._all.size)
        return Call(screening.screen_weights_kernel, address(_bits(w)), *sizes, *flags)

    def screening_images(self, peaks: Peaks, images: Blocks) -> Call:
        flags = (address(x, written=True) for x in (self._images.part(0, images), self.any))
        return Call(screening.screen_images_kernel, peaks.squares(), *flags)

    def screening_sums(self, inputs: Peaks, grads: Peaks) -> Call:
        return Call(screening.screen_sums_kernel, inputs.squares(), grads.squares(), address(self.any, written=True))

    def redo(self, lower: Callable[[Work], None]) -> None:
        """Add the stages that `lower` makes, to run only for what is flagged. Images are what a region repeats over."""
        draft, anything = Work(self._work.plan, ()), address(self.any)
        lower(draft)
        for stage in draft.stages:
            for region in schedule(stage) if isinstance(stage, Map) else [stage]:
                each = (
                    address(self._images.part(0, region.repeats)) if self._images.size and region.repeats else anything
                )
                self._work.add(
                    region._replace(
                        before=[call.only_if(anything, 1) for call in region.before],
                        calls=[call.only_if(each, 1) for call in region.calls],
                        after=[call.only_if(anything, 1) for call in region.after],
                        cycles=min(region.cycles, WORTH_SHARING),  # as a rule it has nothing to do
                        flops=0,
                        in_place=(),
                        tiles=None,
                    )
                )
