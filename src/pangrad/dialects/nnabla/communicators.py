"""The communicator for data-parallel training. Without a launcher, its world is this process."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from pangrad import distributed, ops
from pangrad.core.tensor import BaseTensor
from pangrad.dialects.kit import hints
from pangrad.dialects.nnabla._arrays import NdArray
from pangrad.distributed import groups, inplace
from pangrad.distributed.replicas import in_buckets

if TYPE_CHECKING:
    from pangrad.dialects.nnabla._variable import Variable
    from pangrad.dialects.nnabla.context import Context

__all__ = [
    "Communicator",
    "MultiProcessCommunicator",
    "MultiProcessDataParallelCommunicator",
    "MultiProcessDataParalellCommunicator",
]

Arrays = NdArray | Sequence[NdArray]


class Communicator:
    """`inplace` and `pack_size` only tune how the original uses memory."""

    name = "MultiProcessDataParallelCommunicator"

    @hints("ctx")
    def __init__(self, ctx: Context | None = None) -> None:
        world = distributed.world()
        self.rank, self.size, self.local_rank = world.rank, world.size, groups.local_rank()
        self._groups: dict[str, Any] = {"world": world}
        self._members = {"world": list(world.members)}
        self._parameters: list[Variable] = []

    def init(self) -> None:
        self.barrier()

    def barrier(self) -> None:
        distributed.barrier()

    def abort(self) -> None:
        raise distributed.DistributedError(f"Rank {self.rank} called the communicator's abort.")

    def new_group(self, name_ranks: tuple[str, Sequence[int]]) -> str:
        name, ranks = name_ranks
        if name in self._groups:
            raise ValueError(f"A group named {name!r} exists already.")
        self._groups[name], self._members[name] = distributed.world().subgroup(ranks), sorted(ranks)
        return name

    def list_groups(self) -> dict[str, list[int]]:
        return dict(self._members)

    def find_group(self, group: str) -> list[int]:
        return self._members.get(group, [])

    def add_context_and_parameters(self, ctx_param_dict: tuple[Context, Mapping[str, Variable]]) -> None:
        self._parameters += [x for x in ctx_param_dict[1].values() if x.need_grad]

    def clear_context_parameters(self) -> None:
        self._parameters.clear()

    @hints("inplace")
    def allreduce(self, division: bool = False, inplace: bool = False) -> None:
        self.all_reduce([x.grad for x in self._parameters], division)

    @hints("inplace")
    def all_reduce(self, data: Arrays, division: bool = False, inplace: bool = False, group: str = "world") -> None:
        self._apply(partial(_reduced, division=division), data, group)

    @hints("pack_size", "tuning")
    def all_reduce_callback(
        self, data: Arrays, pack_size: int, division: bool = False, group: str = "world", **tuning: object
    ) -> Callable[[], None]:
        """For `backward(communicator_callbacks=...)`, which calls it at its end."""
        return partial(self.all_reduce, data, division, group=group)

    @hints("inplace")
    def reduce(
        self, data: Arrays, dst: int, division: bool = False, inplace: bool = False, group: str = "world"
    ) -> None:
        self._apply(partial(_reduced, division=division), data, group, keep=self.rank == dst)

    @hints("inplace")
    def bcast(self, data: Arrays, src: int, inplace: bool = False, group: str = "world") -> None:
        self._apply(partial(_copied, source=src), data, group)

    def all_gather(self, ndarray: NdArray, ndarray_list: Sequence[NdArray], group: str = "world") -> None:
        parts = ops.unstack(distributed.all_gather(ops.detach(ndarray._read()), group=self._group(group)))
        for array, part in zip(ndarray_list, parts, strict=True):
            inplace.fill(array._writable(), part)

    def reduce_scatter(
        self, ndarray_list: Sequence[NdArray], ndarray: NdArray, division: bool = False, group: str = "world"
    ) -> None:
        inputs = [array._read() for array in ndarray_list]
        inplace.reduce_scatter(self._group(group), ndarray._writable(), inputs, "mean" if division else "sum")

    def _group(self, name: str) -> distributed.Group:
        if self._groups.get(name) is None:
            raise ValueError(f"Rank {self.rank} is in no group named {name!r}; the groups are {self._members}.")
        return self._groups[name]

    def _apply(self, collective: Callable[..., BaseTensor], data: Arrays, group: str, *, keep: bool = True) -> None:
        arrays, ranks = [data] if isinstance(data, NdArray) else list(data), self._group(group)
        # A gradient that is untouched on every rank must stay so, or a solver would take a step with it.
        untouched = [all(flags) for flags in zip(*ranks.gather_objects([x.zeroing for x in arrays]), strict=True)]
        arrays = [array for array, skip in zip(arrays, untouched, strict=True) if not skip]
        results = in_buckets(partial(collective, group=ranks), [array._read(array.dtype) for array in arrays])
        for array, result in zip(arrays if keep else (), results, strict=False):
            array._assign(result)


def _reduced(x: BaseTensor, group: distributed.Group, division: bool) -> BaseTensor:
    return distributed.all_reduce(x, "mean" if division else "sum", group=group)


def _copied(x: BaseTensor, group: distributed.Group, source: int) -> BaseTensor:
    return distributed.broadcast(x, inplace.place_of(group, source), group=group)


MultiProcessCommunicator = MultiProcessDataParallelCommunicator = MultiProcessDataParalellCommunicator = Communicator
