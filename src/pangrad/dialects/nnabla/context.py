"""Contexts, and the modes in which graphs are built."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from typing import Any

__all__ = ["Context", "context_scope", "get_current_context", "set_default_context"]


@dataclass
class Context:
    """Names a device and a type. Every context computes on the CPU, in float32."""

    backend: Sequence[str] = field(default_factory=lambda: ["cpu:float"])
    array_class: str = ""
    device_id: str = "0"


class Modes:
    context = Context()
    auto_forward = False
    no_grad = False


modes = Modes()


@contextmanager
def _setting(name: str, value: Any) -> Iterator[None]:
    before = getattr(modes, name)
    setattr(modes, name, value)
    try:
        yield
    finally:
        setattr(modes, name, before)


def set_default_context(ctx: Context) -> None:
    modes.context = ctx


def get_current_context() -> Context:
    return modes.context


def context_scope(ctx: Context) -> AbstractContextManager[None]:
    return _setting("context", ctx)


def set_auto_forward(auto: bool) -> None:
    modes.auto_forward = auto


def get_auto_forward() -> bool:
    return modes.auto_forward


def auto_forward(auto: bool = True) -> AbstractContextManager[None]:
    """In this block functions run as soon as they are applied."""
    return _setting("auto_forward", auto)


def no_grad(no_grad_: bool = True) -> AbstractContextManager[None]:
    """What is built in this block needs no gradient."""
    return _setting("no_grad", no_grad_)


@contextmanager
def recompute(recompute_: bool = True) -> Iterator[None]:
    """A hint that values may be computed again to save memory. It changes no result, and they are kept."""
    yield
