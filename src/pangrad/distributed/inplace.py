"""Collectives that fill tensors which the caller gives, outside autograd. Ranks are named as in the world."""

from __future__ import annotations

import time
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from pangrad import ops
from pangrad.core.errors import ShapeError
from pangrad.core.host import adopt, peek
from pangrad.core.tensor import BaseTensor
from pangrad.distributed.collectives import all_gather as stacked
from pangrad.distributed.collectives import all_reduce as reduced
from pangrad.distributed.collectives import broadcast as copied
from pangrad.distributed.groups import Group, Reduction
from pangrad.distributed.job import DistributedError

if TYPE_CHECKING:
    from datetime import timedelta

Tensors = Sequence[BaseTensor]


def place_of(group: Group, rank: int) -> int:
    if rank not in group.members:
        raise DistributedError(f"Rank {rank} is not one of the group's, which are {list(group.members)}.")
    return group.members.index(rank)


def fill(target: BaseTensor, value: BaseTensor) -> None:
    if ops.size(target) != ops.size(value):
        raise ShapeError(f"A collective's result of shape {ops.shape(value)} can't fill one of {ops.shape(target)}.")
    ops.write(ops.detach(target, unversioned=True), ops.reshape(ops.detach(value), ops.shape(target)))


def _fill_each(group: Group, targets: Tensors, values: Tensors) -> None:
    for target, value in zip(_one_each(group, targets), values, strict=True):
        fill(target, value)


def _one_each(group: Group, tensors: Tensors | None) -> Tensors:
    if tensors is None or len(tensors) != group.size:
        raise ValueError(f"Expected a list with a tensor for each of {group.size} ranks, not {len(tensors or ())}.")
    return tensors


def all_reduce(group: Group, x: BaseTensor, reduction: Reduction | Literal["mean"]) -> None:
    fill(x, reduced(ops.detach(x), reduction, group=group))


def reduce(group: Group, x: BaseTensor, target: int, reduction: Reduction | Literal["mean"]) -> None:
    result = reduced(ops.detach(x), reduction, group=group)
    if group.rank == place_of(group, target):
        fill(x, result)


def broadcast(group: Group, x: BaseTensor, source: int) -> None:
    fill(x, copied(ops.detach(x), place_of(group, source), group=group))


def all_gather(group: Group, outputs: Tensors, x: BaseTensor) -> None:
    """The ranks' tensors may differ in size."""
    _fill_each(group, outputs, [adopt(part) for part in group.gather_objects(ops.to_numpy(x, copy=True))])


def all_gather_joined(group: Group, output: BaseTensor, x: BaseTensor) -> None:
    fill(output, stacked(ops.detach(x), group=group))


def gather(group: Group, outputs: Tensors, x: BaseTensor, target: int) -> None:
    place = place_of(group, target)
    parts = group.exchange_objects([np.array(peek(x)) if rank == place else None for rank in range(group.size)])
    if group.rank == place:
        _fill_each(group, outputs, [adopt(np.asarray(part)) for part in parts])


def scatter(group: Group, output: BaseTensor, inputs: Tensors | None, source: int) -> None:
    place = place_of(group, source)
    hands: Any = _arrays(_one_each(group, inputs)) if group.rank == place else [None] * group.size
    fill(output, adopt(group.exchange_objects(hands)[place]))


def reduce_scatter(
    group: Group, output: BaseTensor, inputs: BaseTensor | Tensors, reduction: Reduction | Literal["mean"]
) -> None:
    joined = inputs if isinstance(inputs, BaseTensor) else ops.stack(list(_one_each(group, inputs)))
    total = reduced(ops.reshape(ops.detach(joined), (group.size, -1)), reduction, group=group)
    fill(output, ops.select(total, 0, group.rank))


def exchange(group: Group, inputs: Tensors) -> list[BaseTensor]:
    """Give each rank its entry of `inputs`, and return one from each."""
    parts = group.exchange_objects(_arrays(_one_each(group, inputs)))
    return [ops.placed(part, ops.device(inputs[0])) for part in parts]


def _arrays(tensors: Tensors) -> list[np.ndarray]:
    return [ops.to_numpy(x, copy=True) for x in tensors]


class Message:
    """A tensor on its way to or from another rank, which has arrived once `wait` returns."""

    def __init__(self, group: Group, x: BaseTensor, peer: int | None, tag: int = 0, *, incoming: bool) -> None:
        self._group, self._target = group, x if incoming else None
        self._values = ops.to_numpy(x, copy=True)
        place: Any = None if peer is None else place_of(group, peer)
        self._transfer = (group.receive if incoming else group.send)(self._values, place, tag)
        self.done = False
        self.source = peer

    def poll(self) -> bool:
        return self.done or (self._transfer.arrived() and self.wait())

    def wait(self, timeout: timedelta | None = None) -> bool:
        """A `timeout` of zero sets no limit. A message that was late can be waited for again."""
        if timeout and not self.done:
            deadline = time.monotonic() + timeout.total_seconds()
            while not self._transfer.arrived():
                if time.monotonic() > deadline:
                    raise DistributedError(f"Timed out after {timeout} waiting for a message.")
                time.sleep(0.001)
        if not self.done:
            sender, self.done = self._transfer.wait(), True
            if self._target is not None:
                self.source = self._group.members[sender]
                fill(self._target, adopt(self._values))
        return True
