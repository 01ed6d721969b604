"""Running programs."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from pangrad import ops
from pangrad.core.device import CPU
from pangrad.core.errors import DataError, DTypeError
from pangrad.core.tensor import BaseTensor
from pangrad.core.trees import Tree
from pangrad.dialects.kit import hints
from pangrad.dialects.kit.one_value import convertible
from pangrad.dialects.paddle._places import PlaceLike, as_place
from pangrad.dialects.paddle._random import seed
from pangrad.dialects.paddle.autograd import listed
from pangrad.dialects.paddle.device import set_device
from pangrad.dialects.paddle.static._programs import Named, Program, Variable, default_main_program
from pangrad.dialects.paddle.static._scopes import LoDTensor, Scope, global_scope, lod_tensor, running, stored
from pangrad.graph import deferred
from pangrad.graph.deferred import Symbol

if TYPE_CHECKING:
    pass

STEP_COUNTER = "@LR_DECAY_COUNTER@"  # which only training advances
Fetches = Named | Sequence[Named]
Feed = Mapping[Any, object] | Sequence[Mapping[Any, object]]  # by variable, or by name


def name_of(x: Named) -> str:
    if not isinstance(name := getattr(x, "name", x), str):
        raise TypeError(f"Expected a variable or its name, not {type(x).__name__}.")
    return name


class BuildStrategy:
    """Takes any settings for the passes of Paddle's compiler. Every run is fused here."""

    class ReduceStrategy:
        AllReduce, Reduce = 0, 1


class ExecutionStrategy:
    """Takes any settings for the threads of Paddle's executor."""


class CompiledProgram:
    """Runs as its program does, on one place."""

    @hints("build_strategy")
    def __init__(self, program_or_graph: Program, build_strategy: BuildStrategy | None = None) -> None:
        self._program = program_or_graph

    @hints("loss_name", "build_strategy", "exec_strategy", "share_vars_from", "places")
    def with_data_parallel(
        self,
        loss_name: str | None = None,
        build_strategy: BuildStrategy | None = None,
        exec_strategy: ExecutionStrategy | None = None,
        share_vars_from: CompiledProgram | None = None,
        places: object = None,
    ) -> Self:
        return self


def plain_program(program: Program | CompiledProgram | None) -> Program:
    found = program._program if isinstance(program, CompiledProgram) else program or default_main_program()
    if not isinstance(found, Program):
        raise TypeError(f"Expected a Program, not {type(found).__name__}.")
    return found


class Executor:
    """Runs programs at a place.

    executor = Executor(CPUPlace())
    executor.run(default_startup_program())
    (value,) = executor.run(feed={"x": batch}, fetch_list=[loss])
    """

    def __init__(self, place: PlaceLike = None) -> None:
        self.place = as_place(place)

    @hints("feed_var_name", "fetch_var_name", "use_program_cache", "return_merged", "use_prune")
    def run(
        self,
        program: Program | CompiledProgram | None = None,
        feed: Feed | None = None,
        fetch_list: Fetches | None = None,
        feed_var_name: str = "feed",
        fetch_var_name: str = "fetch",
        scope: Scope | None = None,
        return_numpy: bool = True,
        use_program_cache: bool = False,
        return_merged: bool = True,
        use_prune: bool = False,
    ) -> list[Any]:
        """The values of the variables in `fetch_list`. The program's optimizers and assignments take effect too."""
        program, scope = plain_program(program), scope or global_scope()
        if self.place._device is not CPU:
            set_device(self.place)
        if program.random_seed and (program._initializers or not program._seeded):
            seed(program.random_seed)
            program._seeded = True
        with running(scope, False if program._testing else None):
            for name, first_value in program._initializers.items():
                scope.var(name)._value = stored(first_value())
            given = dict(_one_feed(feed))
            for reader in program._readers:
                given |= reader._next_feed()
            results = _evaluate(program, scope, given, [name_of(x) for x in listed(fetch_list)])
        return [_as_arrays(x) for x in results] if return_numpy else results

    def close(self) -> None:
        """Forget the place. An executor holds nothing else."""
        self.place = as_place(None)


def _one_feed(feed: Feed | None) -> Mapping[Any, object]:
    if feed is None or isinstance(feed, Mapping):
        return feed or {}
    if len(feed) != 1 or not isinstance(feed[0], Mapping):
        raise TypeError("feed is a dict, or a list with one dict for the one place that a program runs at.")
    return feed[0]


def _as_arrays(value: LoDTensor | list[LoDTensor]) -> np.ndarray | list[np.ndarray]:
    return [np.asarray(x) for x in value] if isinstance(value, list) else convertible(np.asarray(value))


def _evaluate(
    program: Program, scope: Scope, feed: Mapping[Any, object], fetched: list[str]
) -> list[LoDTensor | list[LoDTensor]]:
    block = program.global_block()
    variables = [block.var(name) for name in fetched]
    kept = [name for name in block._written if program._variables[name].persistable]
    if program._testing and STEP_COUNTER in kept:
        kept.remove(STEP_COUNTER)
    feeds: dict[Symbol, object] = {}
    for key, value in feed.items():
        if (variable := program._variables.get(name_of(key))) is not None:
            feeds.update(_fed(program, variable, value))
    lengths = [
        None if x._lod is None or (x._lod.node.function is None and x._lod not in feeds) else x._lod for x in variables
    ]
    wanted: list[Any] = [
        list(map(block.read, fetched)),
        lengths,
        list(map(block.read, kept)),
        program._effects,
        program._updates,
    ]
    absent = {}
    for name, source in program._sources.items():
        if program._variables[name].persistable and source not in feeds:
            if (value := scope.var(name)._value) is None:
                absent[source.node] = name
            else:
                feeds[source] = value
    if absent:
        needed = deferred.needed_nodes([x for part in wanted for x in part if x is not None], {x.key for x in feeds})
        for node in absent.keys() & needed:
            scope._require(absent[node])
    values, lengths, lasting, *_ = deferred.run(wanted, feeds)
    results = [_result(value, levels) for value, levels in zip(values, lengths, strict=True)]
    for name, array in zip(kept, list(map(np.asarray, lasting)), strict=True):
        scope.var(name).set(array)
    return results


def _fed(program: Program, variable: Variable, value: object) -> dict[Symbol, object]:
    feeds: dict[Symbol, object] = {}
    if isinstance(value, LoDTensor):
        if not value.has_valid_recursive_sequence_lengths():
            lengths = value.recursive_sequence_lengths()
            raise DataError(f"The lengths {lengths} fed to {variable.name} don't fit its shape, {value.shape()}.")
        if variable._lod is not None and value._lengths:
            feeds[variable._lod] = value._lengths
        value = value._value
    array, dtype = np.asarray(value), variable._outline.dtype
    if array.dtype.kind == "f" and dtype.kind in "iu":
        raise DTypeError(f"{variable.name} is {dtype}, and can't be fed values of {array.dtype}.")
    symbol = (
        program._sources[variable.name]
        if variable.name in program._sources
        else program.global_block().read(variable.name)
    )
    return feeds | {symbol: array}


def _result(value: BaseTensor | tuple[BaseTensor, ...], lengths: Sequence[np.ndarray] | None) -> Tree:
    if isinstance(value, tuple):
        return [_result(x, None) for x in value]
    tensor = lod_tensor(ops.to_numpy(value, copy=True), lengths or ())
    if not tensor.has_valid_recursive_sequence_lengths():  # its rows weren't those of the sequences after all
        tensor._lengths = ()
    return tensor


class ParallelExecutor:
    """An executor that is tied to one program, which it runs on one place."""

    @hints("loss_name", "share_vars_from", "exec_strategy", "build_strategy")
    def __init__(
        self,
        use_cuda: bool,
        loss_name: str | None = None,
        main_program: Program | None = None,
        share_vars_from: ParallelExecutor | None = None,
        exec_strategy: ExecutionStrategy | None = None,
        build_strategy: BuildStrategy | None = None,
        *,
        scope: Scope | None = None,
    ) -> None:
        self._executor = Executor("gpu" if use_cuda else "cpu")
        self._program, self._scope, self.device_count = plain_program(main_program), scope or global_scope(), 1

    def run(
        self, fetch_list: Fetches, feed: Feed | None = None, feed_dict: Feed | None = None, return_numpy: bool = True
    ) -> list[Any]:
        feed = feed or feed_dict
        return self._executor.run(self._program, feed, fetch_list, scope=self._scope, return_numpy=return_numpy)
