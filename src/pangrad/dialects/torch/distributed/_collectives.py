"""Collectives and messages. A collective is finished when it returns, even with `async_op`.

A process outside the group does nothing. `src` and `dst` are global ranks.
"""

from __future__ import annotations

import enum
import itertools
from collections.abc import Callable, Sequence
from datetime import timedelta
from typing import Any, NamedTuple

import numpy as np

from pangrad import ops
from pangrad.dialects.kit import hints, public
from pangrad.dialects.torch._placement import DeviceLike
from pangrad.dialects.torch._tensor import Tensor
from pangrad.dialects.torch.distributed._groups import Subgroup, ranks_of
from pangrad.distributed import inplace
from pangrad.distributed.inplace import place_of


class ReduceOp(enum.Enum):
    """How the ranks' values are combined."""

    SUM, AVG, PRODUCT, MIN, MAX = "sum", "mean", "prod", "min", "max"


ReduceOp.RedOpType = ReduceOp  # type: ignore[attr-defined]  # the original's members are of a class of this name


class Work:
    """An operation that was started, and can be waited for."""

    @hints("timeout")
    def wait(self, timeout: timedelta | None = None) -> bool:
        return True

    def is_completed(self) -> bool:
        return True


class _Message(inplace.Message, Work):
    def is_completed(self) -> bool:
        return self.poll()


def _done(async_op: bool) -> Work | None:
    return Work() if async_op else None


@public(hints=("device_ids",))
def barrier(group: Subgroup = None, async_op: bool = False, device_ids: Sequence[int] | None = None) -> Work | None:
    """Wait for every rank."""
    if (ranks := ranks_of(group)) is None:
        return None
    ranks.barrier()
    return _done(async_op)


@public(hints=("timeout", "wait_all_ranks"))
def monitored_barrier(group: Subgroup = None, timeout: timedelta | None = None, wait_all_ranks: bool = False) -> None:
    """Wait for every rank, for as long as it takes."""
    if (ranks := ranks_of(group)) is not None:
        ranks.barrier()


@public
def all_reduce(
    tensor: Tensor, op: ReduceOp = ReduceOp.SUM, group: Subgroup = None, async_op: bool = False
) -> Work | None:
    """Give `tensor` the combination of every rank's."""
    if (ranks := ranks_of(group)) is None:
        return None
    inplace.all_reduce(ranks, tensor, op.value)
    return _done(async_op)


@public
def reduce(
    tensor: Tensor, dst: int, op: ReduceOp = ReduceOp.SUM, group: Subgroup = None, async_op: bool = False
) -> Work | None:
    """Give the `tensor` of `dst` the combination of every rank's."""
    if (ranks := ranks_of(group)) is None:
        return None
    inplace.reduce(ranks, tensor, dst, op.value)
    return _done(async_op)


@public
def broadcast(tensor: Tensor, src: int, group: Subgroup = None, async_op: bool = False) -> Work | None:
    """Give `tensor` the values of that of `src`."""
    if (ranks := ranks_of(group)) is None:
        return None
    inplace.broadcast(ranks, tensor, src)
    return _done(async_op)


@public
def all_gather(
    tensor_list: list[Tensor], tensor: Tensor, group: Subgroup = None, async_op: bool = False
) -> Work | None:
    """Fill `tensor_list` with every rank's `tensor`."""
    if (ranks := ranks_of(group)) is None:
        return None
    inplace.all_gather(ranks, tensor_list, tensor)
    return _done(async_op)


@public
def all_gather_into_tensor(
    output_tensor: Tensor, input_tensor: Tensor, group: Subgroup = None, async_op: bool = False
) -> Work | None:
    """Fill `output_tensor` with every rank's input, end to end."""
    if (ranks := ranks_of(group)) is None:
        return None
    inplace.all_gather_joined(ranks, output_tensor, input_tensor)
    return _done(async_op)


@public
def gather(
    tensor: Tensor, gather_list: list[Tensor] | None = None, dst: int = 0, group: Subgroup = None,
    async_op: bool = False,
) -> Work | None:  # fmt: skip
    """Fill the `gather_list` of `dst` with every rank's `tensor`."""
    if (ranks := ranks_of(group)) is None:
        return None
    inplace.gather(ranks, gather_list or [], tensor, dst)
    return _done(async_op)


@public
def scatter(
    tensor: Tensor, scatter_list: list[Tensor] | None = None, src: int = 0, group: Subgroup = None,
    async_op: bool = False,
) -> Work | None:  # fmt: skip
    """Give each rank's `tensor` its item of the `scatter_list` of `src`."""
    if (ranks := ranks_of(group)) is None:
        return None
    inplace.scatter(ranks, tensor, scatter_list, src)
    return _done(async_op)


@public
def reduce_scatter(
    output: Tensor, input_list: list[Tensor], op: ReduceOp = ReduceOp.SUM, group: Subgroup = None,
    async_op: bool = False,
) -> Work | None:  # fmt: skip
    """Combine the ranks' lists item by item, and give each rank's `output` its item."""
    if (ranks := ranks_of(group)) is None:
        return None
    inplace.reduce_scatter(ranks, output, input_list, op.value)
    return _done(async_op)


@public
def reduce_scatter_tensor(
    output: Tensor, input: Tensor, op: ReduceOp = ReduceOp.SUM, group: Subgroup = None, async_op: bool = False
) -> Work | None:
    """Combine the ranks' inputs, and give each rank's `output` its share of the rows."""
    if (ranks := ranks_of(group)) is None:
        return None
    inplace.reduce_scatter(ranks, output, input, op.value)
    return _done(async_op)


@public
def all_to_all(
    output_tensor_list: list[Tensor], input_tensor_list: list[Tensor], group: Subgroup = None, async_op: bool = False
) -> Work | None:
    """Send each rank its item of the inputs, and receive an output from each."""
    if (ranks := ranks_of(group)) is None:
        return None
    for output, part in zip(output_tensor_list, inplace.exchange(ranks, input_tensor_list), strict=True):
        inplace.fill(output, part)
    return _done(async_op)


@public(hints=("output_split_sizes",))
def all_to_all_single(
    output: Tensor,
    input: Tensor,
    output_split_sizes: Sequence[int] | None = None,
    input_split_sizes: Sequence[int] | None = None,
    group: Subgroup = None,
    async_op: bool = False,
) -> Work | None:
    """Send each rank its run of the input's rows, and join those that arrive in `output`."""
    if (ranks := ranks_of(group)) is None:
        return None
    rows = ops.shape(input)[0]
    ends = np.cumsum([0, *(input_split_sizes or [rows // ranks.size] * ranks.size)]).tolist()
    if ends[-1] != rows:
        raise ValueError(f"all_to_all_single can't split {rows} rows into {input_split_sizes or ranks.size} parts.")
    parts = [ops.slice_axis(input, 0, start, stop) for start, stop in itertools.pairwise(ends)]
    inplace.fill(output, ops.concat(inplace.exchange(ranks, parts)))
    return _done(async_op)


@public
def all_gather_object(object_list: list[Any], obj: object, group: Subgroup = None) -> None:
    """Fill `object_list` with every rank's picklable object."""
    if (ranks := ranks_of(group)) is not None:
        object_list[: ranks.size] = ranks.gather_objects(obj)


@public
def gather_object(obj: object, object_gather_list: Any = None, dst: int = 0, group: Subgroup = None) -> None:
    """Fill the list of `dst` with every rank's picklable object."""
    if (ranks := ranks_of(group)) is not None:
        objects = ranks.gather_objects(obj)
        if ranks.rank == place_of(ranks, dst):
            object_gather_list[: ranks.size] = objects


@public(hints=("device",))
def broadcast_object_list(
    object_list: list[Any], src: int = 0, group: Subgroup = None, device: DeviceLike = None
) -> None:
    """Fill `object_list` with the picklable objects of that of `src`."""
    if (ranks := ranks_of(group)) is not None:
        object_list[:] = ranks.broadcast_object(object_list, place_of(ranks, src))


@public
def scatter_object_list(
    scatter_object_output_list: list[Any], scatter_object_input_list: Sequence[object] | None = None, src: int = 0,
    group: Subgroup = None,
) -> None:  # fmt: skip
    """Put each rank's item of the input list of `src` first in its output list."""
    if (ranks := ranks_of(group)) is not None:
        scatter_object_output_list[0] = ranks.broadcast_object(scatter_object_input_list, place_of(ranks, src))[
            ranks.rank
        ]


@public
def isend(tensor: Tensor, dst: int, group: Subgroup = None, tag: int = 0) -> Work:
    """Start to send `tensor` to `dst`."""
    return (ranks := ranks_of(group)) and _Message(ranks, tensor, dst, tag, incoming=False)


@public
def irecv(tensor: Tensor, src: int | None = None, group: Subgroup = None, tag: int = 0) -> Any:
    """Start to receive into `tensor`, from `src` or from any rank."""
    return (ranks := ranks_of(group)) and _Message(ranks, tensor, src, tag, incoming=True)


@public
def send(tensor: Tensor, dst: int, group: Subgroup = None, tag: int = 0) -> None:
    """Send `tensor` to `dst`."""
    if message := isend(tensor, dst, group, tag):
        message.wait()


@public
def recv(tensor: Tensor, src: int | None = None, group: Subgroup = None, tag: int = 0) -> int:
    """Receive into `tensor`, from `src` or from any rank. Returns the sender's rank."""
    message = irecv(tensor, src, group, tag)
    return message.source if message and message.wait() else -1


class P2POp(NamedTuple):
    """An `isend` or `irecv` that `batch_isend_irecv` is to start."""

    op: Callable[..., Work]
    tensor: Tensor
    peer: int
    group: Subgroup = None
    tag: int = 0


@public
def batch_isend_irecv(p2p_op_list: Sequence[P2POp]) -> list[Work]:
    """Start each of the operations."""
    return [start(*arguments) for start, *arguments in p2p_op_list]
