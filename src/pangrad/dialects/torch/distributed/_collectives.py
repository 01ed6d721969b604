"""Collectives and messages. A collective is finished when it returns, even with `async_op`."""

from __future__ import annotations

import enum
import functools
import inspect
import itertools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from pangrad import ops
from pangrad.dialects.torch._tensor import Tensor
from pangrad.dialects.torch.distributed._groups import ranks_of
from pangrad.distributed import inplace
from pangrad.distributed.inplace import place_of


class ReduceOp(enum.Enum):
    SUM, AVG, PRODUCT, MIN, MAX = "sum", "mean", "prod", "min", "max"


class Work:
    def wait(self, timeout: Any = None) -> bool:
        return True

    def is_completed(self) -> bool:
        return True


class _Message(inplace.Message, Work):
    def is_completed(self) -> bool:
        return self.poll()


def _collective(function: Callable[..., None]) -> Callable[..., Work | None]:
    """`function` gets the engine's group as `group`. A process outside the group does nothing."""
    signature = inspect.signature(function)

    @functools.wraps(function)
    def call(*args: Any, **kwargs: Any) -> Work | None:
        given = signature.bind(*args, **kwargs).arguments
        if (ranks := ranks_of(given.get("group"))) is None:
            return None
        function(**given | {"group": ranks})
        return Work() if given.get("async_op") else None

    return call


@_collective
def barrier(group: Any = None, async_op: bool = False, device_ids: Any = None) -> None:
    group.barrier()


@_collective
def monitored_barrier(group: Any = None, timeout: Any = None, wait_all_ranks: bool = False) -> None:
    group.barrier()


@_collective
def all_reduce(tensor: Tensor, op: ReduceOp = ReduceOp.SUM, group: Any = None, async_op: bool = False) -> None:
    inplace.all_reduce(group, tensor, op.value)


@_collective
def reduce(tensor: Tensor, dst: int, op: ReduceOp = ReduceOp.SUM, group: Any = None, async_op: bool = False) -> None:
    inplace.reduce(group, tensor, dst, op.value)


@_collective
def broadcast(tensor: Tensor, src: int, group: Any = None, async_op: bool = False) -> None:
    inplace.broadcast(group, tensor, src)


@_collective
def all_gather(tensor_list: list[Tensor], tensor: Tensor, group: Any = None, async_op: bool = False) -> None:
    inplace.all_gather(group, tensor_list, tensor)


@_collective
def all_gather_into_tensor(
    output_tensor: Tensor, input_tensor: Tensor, group: Any = None, async_op: bool = False
) -> None:
    inplace.all_gather_joined(group, output_tensor, input_tensor)


@_collective
def gather(tensor: Tensor, gather_list: Any = None, dst: int = 0, group: Any = None, async_op: bool = False) -> None:
    inplace.gather(group, gather_list, tensor, dst)


@_collective
def scatter(tensor: Tensor, scatter_list: Any = None, src: int = 0, group: Any = None, async_op: bool = False) -> None:
    inplace.scatter(group, tensor, scatter_list, src)


@_collective
def reduce_scatter(
    output: Tensor, input_list: list[Tensor], op: ReduceOp = ReduceOp.SUM, group: Any = None, async_op: bool = False
) -> None:
    inplace.reduce_scatter(group, output, input_list, op.value)


@_collective
def reduce_scatter_tensor(
    output: Tensor, input: Tensor, op: ReduceOp = ReduceOp.SUM, group: Any = None, async_op: bool = False
) -> None:
    inplace.reduce_scatter(group, output, input, op.value)


@_collective
def all_to_all(
    output_tensor_list: list[Tensor], input_tensor_list: list[Tensor], group: Any = None, async_op: bool = False
) -> None:
    for output, part in zip(output_tensor_list, inplace.exchange(group, input_tensor_list), strict=True):
        inplace.fill(output, part)


@_collective
def all_to_all_single(
    output: Tensor,
    input: Tensor,
    output_split_sizes: Sequence[int] | None = None,
    input_split_sizes: Sequence[int] | None = None,
    group: Any = None,
    async_op: bool = False,
) -> None:
    rows = ops.shape(input)[0]
    ends = np.cumsum([0, *(input_split_sizes or [rows // group.size] * group.size)]).tolist()
    if ends[-1] != rows:
        raise ValueError(f"all_to_all_single can't split {rows} rows into {input_split_sizes or group.size} parts.")
    parts = [ops.slice_axis(input, 0, start, stop) for start, stop in itertools.pairwise(ends)]
    inplace.fill(output, ops.concat(inplace.exchange(group, parts)))


@_collective
def all_gather_object(object_list: list[Any], obj: Any, group: Any = None) -> None:
    object_list[: group.size] = group.gather_objects(obj)


@_collective
def gather_object(obj: Any, object_gather_list: Any = None, dst: int = 0, group: Any = None) -> None:
    objects = group.gather_objects(obj)
    if group.rank == place_of(group, dst):
        object_gather_list[: group.size] = objects


@_collective
def broadcast_object_list(object_list: list[Any], src: int = 0, group: Any = None, device: Any = None) -> None:
    object_list[:] = group.broadcast_object(object_list, place_of(group, src))


@_collective
def scatter_object_list(
    scatter_object_output_list: list[Any], scatter_object_input_list: Any = None, src: int = 0, group: Any = None
) -> None:
    scatter_object_output_list[0] = group.broadcast_object(scatter_object_input_list, place_of(group, src))[group.rank]


def isend(tensor: Tensor, dst: int, group: Any = None, tag: int = 0) -> Any:
    return (ranks := ranks_of(group)) and _Message(ranks, tensor, dst, tag, incoming=False)


def irecv(tensor: Tensor, src: int | None = None, group: Any = None, tag: int = 0) -> Any:
    return (ranks := ranks_of(group)) and _Message(ranks, tensor, src, tag, incoming=True)


def send(tensor: Tensor, dst: int, group: Any = None, tag: int = 0) -> None:
    if message := isend(tensor, dst, group, tag):
        message.wait()


def recv(tensor: Tensor, src: int | None = None, group: Any = None, tag: int = 0) -> int:
    """Returns the sender's rank."""
    message = irecv(tensor, src, group, tag)
    return message.source if message and message.wait() else -1


class P2POp(NamedTuple):
    op: Callable[..., Any]
    tensor: Tensor
    peer: int
    group: Any = None
    tag: int = 0


def batch_isend_irecv(p2p_op_list: Sequence[P2POp]) -> list[Any]:
    return [start(*arguments) for start, *arguments in p2p_op_list]
