"""Python's `multiprocessing`. A spawned process shares the tensors among its arguments; a queue copies them."""

from __future__ import annotations

import linecache
import multiprocessing
import sys
from collections.abc import Callable
from multiprocessing import (  # noqa: F401
    Array,
    AuthenticationError,
    Barrier,
    BoundedSemaphore,
    BufferTooShort,
    Condition,
    Event,
    JoinableQueue,
    Lock,
    Manager,
    Pipe,
    Pool,
    Process,
    ProcessError,
    Queue,
    RawArray,
    RawValue,
    RLock,
    Semaphore,
    SimpleQueue,
    TimeoutError,
    Value,
    active_children,
    allow_connection_pickling,
    cpu_count,
    current_process,
    freeze_support,
    get_all_start_methods,
    get_context,
    get_logger,
    get_start_method,
    log_to_stderr,
    parent_process,
    reducer,
    set_executable,
    set_forkserver_preload,
    set_start_method,
)
from typing import Any

from pangrad.core.errors import UnsupportedError
from pangrad.dialects.kit import public
from pangrad.dialects.torch._tensor import Tensor
from pangrad.dialects.torch.nn.parameter import Parameter
from pangrad.ops import sharing

__all__ = [*multiprocessing.__all__, "set_sharing_strategy", "spawn", "start_processes"]

sharing.share_as_arguments(Tensor, Parameter)


@public(hints=("new_strategy",))
def set_sharing_strategy(new_strategy: str) -> None:
    """Shared memory is always Python's own kind, so there is nothing to choose."""


@public
def spawn(
    fn: Callable[..., object],
    args: tuple[object, ...] = (),
    nprocs: int = 1,
    join: bool = True,
    daemon: bool = False,
    start_method: str = "spawn",
) -> None:
    """Run `fn(rank, *args)` in each of `nprocs` processes. If one fails, stop the others and raise.

    For a program that uses torch.distributed they are started as MPI ranks, since others couldn't form a group.
    """
    from multiprocessing.connection import wait

    if not join:
        raise UnsupportedError("spawn(join=False) is not supported by pangrad; use multiprocessing.Process.")
    if nprocs > 1 and _uses_distributed(fn):
        from pangrad.distributed import launching

        if launching.can_spawn(fn, args):
            return launching.spawn(fn, args, nprocs)
    context: Any = multiprocessing.get_context(start_method)
    running = [context.Process(target=fn, args=(rank, *args), daemon=daemon) for rank in range(nprocs)]
    for process in running:
        process.start()
    waiting = {process.sentinel: process for process in running}
    while waiting:
        ended = waiting.pop(wait(list(waiting))[0])
        ended.join()
        if ended.exitcode:
            for process in waiting.values():
                process.terminate()
            raise RuntimeError(f"Process {running.index(ended)} ended with exit code {ended.exitcode}.")


start_processes = public.alias("start_processes", spawn)


def _uses_distributed(fn: Callable[..., object]) -> bool:
    file = getattr(sys.modules.get(getattr(fn, "__module__", "")), "__file__", None) or ""
    named = any("init_process_group" in line for line in linecache.getlines(file))
    return named or "pangrad.dialects.torch.distributed" in sys.modules
