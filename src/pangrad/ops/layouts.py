"""The order in memory that a result takes from its operands."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache

from pangrad.core.shapes import Shape
from pangrad.core.spec import Spec


def common_order(shape: Shape, operands: Sequence[Spec]) -> Shape:
    """The axes of `shape`, from the outermost. For two axes, the first operand that steps along both decides."""
    strides = [
        [0] * (len(shape) - x.rank) + [abs(step) * (size > 1) for size, step in zip(x.shape, x.strides, strict=True)]
        for x in operands
    ]

    def lead(axis: int, other: int) -> int:
        return next((s[axis] - s[other] for s in strides if s[axis] and s[other] and s[axis] != s[other]), 0)

    order = list(range(len(shape)))
    for start in reversed(range(len(shape) - 1)):  # an insertion sort that passes over the undecided axes
        place = start
        for inner in range(start + 1, len(shape)):
            if (ahead := lead(order[place], order[inner])) > 0:
                break
            if ahead < 0:
                order[place], order[inner], place = order[inner], order[place], inner
    return tuple(order)


def following(result: Spec, operands: Sequence[Spec]) -> Spec:
    """The contiguous spec `result`, in the order that the operands have in memory."""
    if not result.size or all(x.public.contiguous for x in operands):
        return result
    arranged = result.arranged(common_order(result.shape, [x.public for x in operands]))
    if arranged.contiguous:
        return result
    twin = next((x for x in operands if not x.private and x.same_layout(arranged)), None)
    return arranged if twin is None else twin.with_dtype(result.dtype)  # with the strides of its axes of size 1


def channels_last(rank: int) -> Shape:
    return (0, *range(2, rank), 1)


@lru_cache(maxsize=1 << 10)
def is_channels_last(spec: Spec) -> bool:
    """Whether this is a batch of images or volumes, or a crop of one, that the user keeps with its channels last."""
    if spec.private or spec.rank not in (4, 5) or not spec.size or not spec.strides[1]:
        return False
    reach = 0
    for axis in reversed(channels_last(spec.rank)):
        if spec.strides[axis] < reach or (axis == 0 and reach == spec.strides[1]):
            return False
        reach = spec.strides[axis] * spec.shape[axis]
    return True


def like_images(result: Spec, operands: Sequence[Spec]) -> Spec:
    """The contiguous spec `result`, with its channels last if all the operands have."""
    kept = result.size and all(x.rank == result.rank and is_channels_last(x) for x in operands)
    return result.arranged(channels_last(result.rank)) if kept else result
