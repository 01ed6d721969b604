"""Collectives and data parallelism, on MPI. A collective is finished when it returns."""

from __future__ import annotations

import datetime
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from types import SimpleNamespace
from typing import Any, TypeAlias

from numpy.typing import ArrayLike

from pangrad import distributed, ops
from pangrad.core.errors import UnsupportedError
from pangrad.dialects.kit import hints, paths, public
from pangrad.dialects.paddle._arguments import T
from pangrad.dialects.paddle._tensor import Tensor
from pangrad.dialects.paddle.nn._base import Layer
from pangrad.dialects.paddle.optimizer import Optimizer
from pangrad.distributed import groups, inplace, job, launching
from pangrad.distributed.replicas import GradientAverager

__all__ = [
    *("ParallelEnv", "ReduceOp", "init_parallel_env", "is_initialized", "is_available", "destroy_process_group"),
    *("get_rank", "get_world_size", "new_group", "spawn", "barrier", "all_reduce", "reduce", "broadcast", "scatter"),
    *("all_gather", "all_gather_object", "broadcast_object_list", "reduce_scatter", "alltoall", "send", "recv"),
]

_REDUCTIONS = ("sum", "max", "min", "prod", "mean")
_FINISHED = SimpleNamespace(wait=lambda: True, is_completed=lambda: True)
Task: TypeAlias = SimpleNamespace | None  # with `wait` and `is_completed`; None outside the group
_state = {"initialized": False}


class ReduceOp:
    """How a collective combines values."""

    SUM, MAX, MIN, PROD, AVG = range(len(_REDUCTIONS))


class ParallelEnv:
    """This process's `rank` and `device_id`, and the job's `world_size`."""

    def __init__(self) -> None:
        self.rank = self.local_rank = get_rank()
        self.world_size = self.nranks = get_world_size()
        self.device_id = self.dev_id = groups.local_rank()


class Group:
    def __init__(self, ranks: Sequence[int], joined: distributed.Group | None) -> None:
        self.ranks, self._joined = sorted(ranks), joined
        self.rank = joined.rank if joined else -1
        self.nranks = self.world_size = joined.size if joined else -1

    def is_member(self) -> bool:
        return self._joined is not None


@public
def get_rank(group: Group | None = None) -> int:
    """This process's number, from 0."""
    return distributed.rank() if group is None else group.rank


@public
def get_world_size(group: Group | None = None) -> int:
    """The number of processes."""
    if "PADDLE_TRAINERS_NUM" in os.environ:
        job.require_size(int(os.environ["PADDLE_TRAINERS_NUM"]), "PADDLE_TRAINERS_NUM")
    return distributed.size() if group is None else group.nranks


@public
def init_parallel_env() -> Group:
    """Join the job's other processes. Returns the group of them all."""
    _state["initialized"] = True
    return Group(range(get_world_size()), distributed.world())


@public
def destroy_process_group(group: Group | None = None) -> None:
    """Leave a group, or by default the job."""
    _state["initialized"] &= group is not None


@public
def is_initialized() -> bool:
    """Whether `init_parallel_env` has been called."""
    return _state["initialized"]


@public
def is_available() -> bool:
    """True: one process can always form a job."""
    return True


@public(hints=("backend", "timeout"))
def new_group(
    ranks: Sequence[int] | None = None, backend: str | None = None, timeout: datetime.timedelta | None = None
) -> Group:
    """A group of some of the processes. All of them must call this."""
    ranks = range(get_world_size()) if ranks is None else ranks
    return Group(ranks, distributed.world().subgroup(ranks))


@public(hints=("daemon", "devices"))
def spawn(
    func: Callable[..., object],
    args: Sequence[object] = (),
    nprocs: int = -1,
    join: bool = True,
    daemon: bool = False,
    **devices: object,
) -> None:
    """Run `func(*args)` in `nprocs` processes. By default there is one process, as there is one device."""
    if not join:
        raise UnsupportedError("spawn(join=False) is not supported by pangrad.")
    if nprocs > 1:
        launching.spawn(func, args, nprocs, pass_rank=False)
    else:
        func(*args)


def _on(group: Group | None, collective: Callable[..., object], *arguments: object) -> Task:
    """A process outside the group does nothing."""
    if (joined := distributed.world() if group is None else group._joined) is None:
        return None
    collective(joined, *arguments)
    return _FINISHED


@public
def barrier(group: Group | None = None) -> None:
    """Wait until every process of the group has come here."""
    _on(group, distributed.Group.barrier)


@public(hints=("sync_op",))
def all_reduce(tensor: Tensor, op: int = ReduceOp.SUM, group: Group | None = None, sync_op: bool = True) -> Task:
    """Replace each process's `tensor` with the combination of them all."""
    return _on(group, inplace.all_reduce, tensor, _REDUCTIONS[op])


@public(hints=("sync_op",))
def reduce(tensor: Tensor, dst: int, op: int = ReduceOp.SUM, group: Group | None = None, sync_op: bool = True) -> Task:
    """Replace the `tensor` of the process `dst` with the combination of them all."""
    return _on(group, inplace.reduce, tensor, dst, _REDUCTIONS[op])


@public(hints=("sync_op",))
def broadcast(tensor: Tensor, src: int, group: Group | None = None, sync_op: bool = True) -> Task:
    """Replace each process's `tensor` with that of `src`."""
    return _on(group, inplace.broadcast, tensor, src)


@public(hints=("sync_op",))
def scatter(
    tensor: Tensor,
    tensor_list: list[Tensor] | None = None,
    src: int = 0,
    group: Group | None = None,
    sync_op: bool = True,
) -> Task:
    """Give each process its own entry of the `tensor_list` of `src`."""
    return _on(group, inplace.scatter, tensor, tensor_list, src)


@public(hints=("sync_op",))
def reduce_scatter(
    tensor: Tensor, tensor_list: list[Tensor], op: int = ReduceOp.SUM, group: Group | None = None, sync_op: bool = True
) -> Task:
    """Give each process the combination of its own entries of all the lists."""
    return _on(group, inplace.reduce_scatter, tensor, tensor_list, _REDUCTIONS[op])


@public(hints=("sync_op",))
def all_gather(tensor_list: list[Tensor], tensor: Tensor, group: Group | None = None, sync_op: bool = True) -> Task:
    """Fill `tensor_list` with every process's `tensor`."""

    def gather(joined: distributed.Group) -> None:
        tensor_list[:] = ops.unstack(distributed.all_gather(ops.detach(tensor, Tensor), group=joined))

    return _on(group, gather)


@public(hints=("sync_op",))
def alltoall(
    out_tensor_list: list[Tensor], in_tensor_list: list[Tensor], group: Group | None = None, sync_op: bool = True
) -> Task:
    """Send each process its own entry of `in_tensor_list`, and fill `out_tensor_list` with what arrives."""

    def exchange(joined: distributed.Group) -> None:
        out_tensor_list[:] = [ops.as_class(part, Tensor) for part in inplace.exchange(joined, in_tensor_list)]

    return _on(group, exchange)


@public
def all_gather_object(object_list: list[T], obj: T, group: Group | None = None) -> None:
    """Append every process's `obj` to `object_list`."""
    _on(group, lambda joined: object_list.extend(joined.gather_objects(obj)))


@public
def broadcast_object_list(object_list: list[T], src: int, group: Group | None = None) -> None:
    """Replace the contents of `object_list` with those of the process `src`."""

    def share(joined: distributed.Group) -> None:
        object_list[:] = joined.broadcast_object(object_list, inplace.place_of(joined, src))

    _on(group, share)


@public(hints=("sync_op",))
def send(tensor: Tensor, dst: int = 0, group: Group | None = None, sync_op: bool = True) -> Task:
    """Send `tensor` to the process `dst`."""
    return _on(group, lambda joined: inplace.Message(joined, tensor, dst, incoming=False).wait())


@public(hints=("sync_op",))
def recv(tensor: Tensor, src: int = 0, group: Group | None = None, sync_op: bool = True) -> Task:
    """Fill `tensor` with what the process `src` sends."""
    return _on(group, lambda joined: inplace.Message(joined, tensor, src, incoming=True).wait())


class DataParallel(Layer):
    """All ranks start from the first one's weights, and each backward pass ends by averaging their gradients."""

    @hints("strategy", "comm_buffer_size", "last_comm_buffer_size", "find_unused_parameters")
    def __init__(
        self,
        layers: Layer,
        strategy: object = None,
        comm_buffer_size: int = 25,
        last_comm_buffer_size: float = 1,
        find_unused_parameters: bool = False,
        group: Group | None = None,
    ) -> None:
        super().__init__()
        self._layers, self.grad_need_sync = layers, True
        joined = (group or init_parallel_env())._joined or distributed.Group()
        distributed.broadcast_in_place(layers.state_dict().values(), group=joined)
        self._averager = GradientAverager(layers.parameters(), joined)

    def forward(self, *inputs: object, **kwargs: object) -> Any:
        if ops.is_grad_enabled():
            self._averager.armed = self.grad_need_sync
        return self._layers(*inputs, **kwargs)

    @contextmanager
    def no_sync(self) -> Iterator[None]:
        before, self.grad_need_sync = self.grad_need_sync, False
        try:
            yield
        finally:
            self.grad_need_sync = before

    def scale_loss(self, loss: Tensor) -> Tensor:
        """Release 1 needed this. The gradients are averaged without it."""
        return loss

    def apply_collective_grads(self) -> None:
        """Release 1 needed this. The backward pass has done it."""

    def state_dict(
        self,
        destination: dict[str, Tensor] | None = None,
        include_sublayers: bool = True,
        structured_name_prefix: str = "",
    ) -> dict[str, Tensor]:
        return self._layers.state_dict(destination, include_sublayers, structured_name_prefix)

    def set_state_dict(
        self, state_dict: Mapping[str, ArrayLike], use_structured_name: bool = True
    ) -> tuple[list[str], list[str]]:
        return self._layers.set_state_dict(state_dict, use_structured_name)

    set_dict = load_dict = set_state_dict


@public(hints=("role_maker",))
def init(role_maker: object = None, is_collective: bool = False, strategy: object = None) -> None:
    """Start fleet's collective mode, which is `init_parallel_env`."""
    if not is_collective or strategy is not None:
        raise UnsupportedError("pangrad has only fleet's plain collective mode: fleet.init(is_collective=True).")
    init_parallel_env()


@public
def distributed_optimizer(optimizer: Optimizer) -> Optimizer:
    """Returns the optimizer as it is, since the model averages the gradients."""
    return optimizer


@public
def is_first_worker() -> bool:
    """Whether this is the process of rank 0."""
    return get_rank() == 0


@public(hints=("preserve_rng_state", "use_reentrant"))
def recompute(
    function: Callable[..., T],
    *args: object,
    preserve_rng_state: bool = True,
    use_reentrant: bool = True,
    **kwargs: object,
) -> T:
    """`function(*args, **kwargs)`. Its values are kept for the backward pass, where Paddle would compute them again."""
    return function(*args, **kwargs)


paths(
    __name__,
    {
        "fleet": {
            "init": init,
            "distributed_model": DataParallel,
            "distributed_optimizer": distributed_optimizer,
            "worker_index": get_rank,
            "worker_num": get_world_size,
            "is_first_worker": is_first_worker,
            "barrier_worker": barrier,
        },
        "fleet.utils": {"recompute": recompute},
    },
)
