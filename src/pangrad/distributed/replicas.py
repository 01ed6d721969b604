"""Keeping the ranks' copies of a model alike. Tensors travel in buckets, since every message has a fixed cost."""

from __future__ import annotations

import weakref
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any, Literal

import numpy as np

from pangrad import ops
from pangrad.core.tensor import BaseTensor, TensorT
from pangrad.distributed.collectives import all_reduce, broadcast
from pangrad.distributed.groups import Group, Reduction, world
from pangrad.ops import autograd

_BUCKET_BYTES = 32 << 20


def _buckets(tensors: Sequence[BaseTensor]) -> Iterator[list[int]]:
    """Places of tensors with one dtype and device."""
    filling: dict[Hashable, list[int]] = defaultdict(list)
    filled: dict[Hashable, int] = defaultdict(int)
    for place, x in enumerate(tensors):
        kind = ops.dtype(x), ops.device(x)
        filling[kind].append(place)
        filled[kind] += ops.size(x) * ops.dtype(x).itemsize
        if filled[kind] >= _BUCKET_BYTES:
            del filled[kind]
            yield filling.pop(kind)
    yield from filling.values()


def in_buckets(collective: Callable[[TensorT], TensorT], tensors: Sequence[TensorT]) -> list[TensorT]:
    """What an element-wise `collective` would make of each tensor, with no history."""
    results: list[Any] = [None] * len(tensors)
    with ops.no_grad():
        for places in _buckets(tensors):
            joined, start = collective(ops.concat([ops.reshape(tensors[place], (-1,)) for place in places])), 0
            for place in places:
                x = tensors[place]
                piece = ops.slice_axis(joined, 0, start, start + ops.size(x))
                results[place] = ops.detach(ops.reshape(piece, ops.shape(x)), x._result)
                start += ops.size(x)
    return results


def broadcast_in_place(tensors: Iterable[BaseTensor], source: int = 0, *, group: Group | None = None) -> None:
    """Give the tensors the values that they have on rank `source`. Autograd doesn't notice."""
    group, tensors = group or world(), list(tensors)
    if group.size == 1:
        return
    values = in_buckets(partial(broadcast, source=source, group=group), tensors)
    if group.rank != source:
        for x, value in zip(tensors, values, strict=True):
            ops.write(ops.detach(x, unversioned=True), value)


def reduce_optional(
    gradients: Sequence[BaseTensor | None],
    like: Sequence[BaseTensor],
    reduction: Reduction | Literal["mean"],
    group: Group,
) -> list[Any]:
    """Each gradient's reduction. One that some ranks lack counts as zeros there, and one that all lack stays None."""
    anywhere = group.reduce_array(np.array([grad is not None for grad in gradients], np.uint8), "max")
    present = [
        ops.zeros_like(x) if grad is None else grad
        for grad, x, used in zip(gradients, like, anywhere, strict=True)
        if used
    ]
    reduced = iter(in_buckets(partial(all_reduce, reduction=reduction, group=group), present))
    return [next(reduced) if used else None for used in anywhere]


def reduce_gradients(
    parameters: Iterable[BaseTensor], reduction: Reduction | Literal["mean"] = "mean", *, group: Group | None = None
) -> None:
    """Replace each parameter's gradient with the "mean" or "sum" of all ranks'."""
    group, parameters = group or world(), list(parameters)
    if group.size == 1:
        return
    reduced = reduce_optional([x._grad for x in parameters], parameters, reduction, group)
    for x, grad in zip(parameters, reduced, strict=True):
        x._grad = grad


class GradientAverager:
    """While it lives and is `armed`, a backward pass that reaches one of the parameters ends by averaging them all."""

    def __init__(self, parameters: Iterable[BaseTensor], group: Group) -> None:
        self.parameters, self.group = list(parameters), group
        self.armed = False
        self._identities = set(map(id, self.parameters))
        if group.size > 1:
            hook = weakref.WeakMethod(self._after_backward)
            autograd.after_backward.append(hook)
            weakref.finalize(self, autograd.after_backward.remove, hook)

    def __reduce__(self) -> tuple[object, ...]:
        return GradientAverager, (self.parameters, self.group)

    def _after_backward(self, reached: Sequence[BaseTensor]) -> None:
        if self.armed and not self._identities.isdisjoint(map(id, reached)):
            reduce_gradients([x for x in self.parameters if ops.requires_grad(x)], group=self.group)
