"""`torch.compile`, which is `pangrad.jit`. The original's options tune its own compiler, and change no result."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from pangrad.dialects.torch import nn
from pangrad.graph.jit import jit
from pangrad.graph.recording import recorded

__all__ = ["compile", "disable", "is_compiling", "reset"]


class OptimizedModule(nn.Module):
    """Holds the module as `_orig_mod`, as the original does, so that the keys of state dicts match."""

    def __init__(self, module: Any) -> None:
        super().__init__()
        self._orig_mod = module
        self.training = module.training

    def forward(self, *args: Any, **kwargs: Any) -> Any:
        return recorded(self._orig_mod, *args, **kwargs)

    def __getattr__(self, name: str) -> Any:
        held = vars(self).get("_modules", {}).get("_orig_mod")
        if held is None:
            raise AttributeError(name)
        return held if name == "_orig_mod" else getattr(held, name)


def compile(
    model: Callable[..., Any] | None = None,
    *,
    fullgraph: bool = False,
    dynamic: bool | None = None,
    backend: Any = "inductor",
    mode: str | None = None,
    options: dict[str, Any] | None = None,
    disable: bool = False,
) -> Any:
    def compiled(function: Any) -> Any:
        return function if disable else OptimizedModule(function) if isinstance(function, nn.Module) else jit(function)

    return compiled if model is None else compiled(model)


def disable(fn: Any = None, recursive: bool = True) -> Any:
    """Recording never changes what Python code does, so there is nothing to protect a function from."""
    return disable if fn is None else fn


def is_compiling() -> bool:
    return False


def reset() -> None:
    """Programs are cached by their ops, so none can be stale."""
