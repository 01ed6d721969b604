"""`jit`, and the hints to MindSpore's compiler, which a recorded step has no use for."""

from __future__ import annotations

import functools
import inspect
import threading
import traceback
from collections.abc import Callable, Sequence
from typing import TypeVar

from pangrad.core.recording import recorded
from pangrad.core.trees import Tree
from pangrad.dialects.kit import public
from pangrad.dialects.mindspore import context

__all__ = ["jit", "ms_function", "jit_class", "constexpr", "lazy_inline", "mutable", "JitConfig"]

Function = Callable[..., Tree]
T = TypeVar("T")


class _Inside(threading.local):
    jit = False


_inside = _Inside()


def would_be_compiled() -> bool:
    """Whether MindSpore would run a cell or a gradient function that is called here as a graph."""
    return _inside.jit or context._settings["mode"] == context.GRAPH_MODE


def is_in_graph() -> bool:
    """Whether MindSpore would compile the calling code, where a few methods still have their older meanings."""
    if _inside.jit or not would_be_compiled():
        return _inside.jit
    return any(frame.f_code.co_name == "construct" for frame, _ in traceback.walk_stack(inspect.currentframe()))


@public(hints=("capture_mode", "jit_level", "dynamic", "fullgraph", "backend", "options"))
def jit(
    function: Function | None = None,
    *,
    capture_mode: str = "ast",
    jit_level: str = "O0",
    dynamic: int = 0,
    fullgraph: bool = False,
    backend: str = "",
    fn: Function | None = None,
    **options: object,
) -> Function:
    """Run the function's ops as one fused program. Its Python runs on every call, so any control flow works."""
    function = function or fn  # its name in earlier releases
    return _jitted if function is None else _jitted(function)


def _jitted(function: Function) -> Function:
    @functools.wraps(function)
    def call(*args: object, **kwargs: object) -> Tree:
        outer, _inside.jit = _inside.jit, True
        try:
            return recorded(function, *args, **kwargs)
        finally:
            _inside.jit = outer

    return call


@public(hints=("get_instance", "name", "reuse_result", "check"))
def constexpr(
    fn: Function | None = None,
    get_instance: bool = True,
    name: str | None = None,
    reuse_result: bool = True,
    check: bool = True,
) -> Function:
    """Mark a function of constants, which simply runs at each call."""
    return constexpr if fn is None else fn


@public(hints=("dynamic_len",))
def mutable(input_data: T, dynamic_len: bool = False) -> T:
    """Mark a value that may differ from call to call, as any may."""
    return input_data


class JitConfig:
    """Settings for MindSpore's compiler. They are kept, and change nothing."""

    def __init__(
        self,
        jit_level: str = "",
        exc_mode: str = "auto",
        jit_syntax_level: str = "",
        debug_level: str = "RELEASE",
        infer_boost: str = "off",
        **kwargs: object,
    ) -> None:
        levels = {"jit_level": jit_level, "jit_syntax_level": jit_syntax_level, "debug_level": debug_level}
        self.jit_config_dict = kwargs | levels | {"exc_mode": exc_mode, "infer_boost": infer_boost}


ms_function = jit


@public(hints=("attrs", "policy"))
def lazy_inline(fn: Function | None = None, attrs: Sequence[str] | None = None, policy: object = None) -> Function:
    """Mark a cell whose compiled graph may be shared. It runs as it is."""
    return lazy_inline if fn is None else fn


@public
def jit_class(cls: type[T]) -> type[T]:
    """Mark a class for use under `jit`, where any class works."""
    return cls
