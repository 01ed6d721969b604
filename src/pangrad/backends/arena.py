"""Laying a program's temporaries out in one stretch of memory."""

from __future__ import annotations

import bisect
from collections.abc import Mapping, Sequence

from pangrad.backends.unknowns import larger, quantity
from pangrad.backends.views import Buffer
from pangrad.core.allocator import ALIGNMENT


@quantity
def aligned(nbytes: int) -> int:
    return -(-nbytes // ALIGNMENT) * ALIGNMENT


def plan_arena(
    uses: Sequence[Mapping[Buffer, int]], start: int = 0, heirs: Mapping[Buffer, tuple[int, Buffer]] | None = None
) -> tuple[dict[Buffer, int], int]:
    """Each buffer's offset, and the arena's size. `uses` gives each stage's buffers and their sizes.

    A buffer takes the lowest gap that fits when it is first used, and leaves it after its last use. `heirs`
    says which buffer may be written over which other in which stage, whose memory is likely to be in the cache.
    """
    last_use = {buffer: place for place, used in enumerate(uses) for buffer in used}
    offsets: dict[Buffer, int] = {}
    inherited: set[Buffer] = set()
    taken: list[tuple[int, int]] = []
    size = start
    for place, used in enumerate(uses):
        for buffer, nbytes in used.items():
            if buffer in offsets:
                continue
            when, old = (heirs or {}).get(buffer, (None, buffer))
            if when == place == last_use.get(old) and used[old] == nbytes and old in offsets and old not in inherited:
                offsets[buffer] = offsets[old]
                inherited.add(old)
            else:
                offset = start
                for low, high in taken:
                    if offset + nbytes <= low:
                        break
                    offset = high
                offsets[buffer] = offset
                bisect.insort(taken, (offset, offset + aligned(nbytes)))
                size = larger(size, offset + aligned(nbytes))
        for buffer, nbytes in used.items():
            if last_use[buffer] == place and buffer not in inherited:
                taken.remove((offsets[buffer], offsets[buffer] + aligned(nbytes)))
    return offsets, size
