"""`jit`, and the hints to MindSpore's compiler, which a recorded step has no use for."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from pangrad.graph.jit import jit as recorded

__all__ = ["jit", "ms_function", "jit_class", "constexpr", "lazy_inline", "mutable", "JitConfig"]


def jit(function: Callable[..., Any] | None = None, *hints: Any, **named_hints: Any) -> Any:
    """Run the function's ops as one fused program. Its Python runs on every call, so any control flow works."""
    function = function or named_hints.get("fn")
    return recorded if function is None else recorded(function)


def constexpr(fn: Any = None, *hints: Any, **named_hints: Any) -> Any:
    return constexpr if fn is None else fn


def mutable(input_data: Any, dynamic_len: bool = False) -> Any:
    return input_data


class JitConfig:
    def __init__(self, *levels: Any, **options: Any) -> None:
        self.jit_config_dict = options


ms_function = jit
jit_class = lazy_inline = constexpr
