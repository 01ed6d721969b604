"""Notes for NVIDIA's profilers. pangrad sends none; `torch.profiler.record_function` names ranges for its own."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from pangrad.dialects.kit import public

__all__ = ["mark", "range", "range_pop", "range_push"]


@public(hints=("msg",))
def mark(msg: str) -> None:
    """Does nothing."""


range_push = public.alias("range_push", mark)


@public
def range_pop() -> None:
    """Does nothing."""


@public(hints=("msg", "args", "kwargs"))
@contextmanager
def range(msg: str, *args: object, **kwargs: object) -> Iterator[None]:
    """A context or decorator that does nothing."""
    yield
