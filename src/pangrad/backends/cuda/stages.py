"""What a GPU runs besides maps: launches of generated kernels, and calls of NVIDIA's libraries."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

from pangrad.backends.views import Buffer, Places, View


class Operand(NamedTuple):
    view: View
    read: bool = True
    written: bool = False

    def moved(self, places: Places) -> Operand:
        return self._replace(view=self.view.moved(places))


def output(view: View) -> Operand:
    return Operand(view, read=False, written=True)


def _memories(operands: Sequence[Operand], role: str) -> set[Buffer]:
    return {x.view.buffer.memory for x in operands if x.view.buffer and getattr(x, role)}


class Launch(NamedTuple):
    """A kernel's `body`, which gets its operands and then `numbers` at run time, on a grid of blocks.

    A launch with a `check` may stop the program; the function turns the offending value into an error.
    """

    body: str
    operands: Sequence[Operand]
    numbers: Sequence[int]
    grid: tuple[int, int]
    check: Callable[[int], Exception] | None = None
    origins: tuple[int, ...] = (0,)  # the steps of the trace that it works for
    flops: int = 0

    def moved(self, places: Places, origins: tuple[int, ...]) -> Launch:
        return self._replace(operands=[x.moved(places) for x in self.operands], origins=origins)

    @property
    def reads(self) -> set[Buffer]:
        return _memories(self.operands, "read")

    @property
    def writes(self) -> set[Buffer]:
        return _memories(self.operands, "written")


class LibraryCall(NamedTuple):
    """`function` takes each operand's address. What it writes is dense, and never memory that the user has seen."""

    function: Callable[..., None]
    operands: Sequence[Operand]
    flops: int
    origins: tuple[int, ...] = (0,)
    check: None = None

    def moved(self, places: Places, origins: tuple[int, ...]) -> LibraryCall:
        return self._replace(operands=[x.moved(places) for x in self.operands], origins=origins)

    @property
    def reads(self) -> set[Buffer]:
        return _memories(self.operands, "read")

    @property
    def writes(self) -> set[Buffer]:
        return _memories(self.operands, "written")
