"""`torch.compile`, which is `pangrad.jit`. The original's options tune its own compiler, and change no result."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar, overload

from pangrad.core.recording import recorded
from pangrad.dialects.kit import public
from pangrad.dialects.torch import nn
from pangrad.graph.jit import jit

__all__ = [
    "allow_in_graph", "assume_constant_result", "compile", "cudagraph_mark_step_begin", "disable", "is_compiling",
    "is_dynamo_compiling", "is_exporting", "reset",
]  # fmt: skip

Decorated = TypeVar("Decorated", bound=Callable[..., object])


class OptimizedModule(nn.Module):
    """Holds the module as `_orig_mod`, as the original does, so that the keys of state dicts match."""

    dynamo_ctx = staticmethod(jit)  # with which libraries compile other methods of the module

    def __init__(self, module: nn.Module) -> None:
        super().__init__()
        self._modules["_orig_mod"] = module

    @property
    def training(self) -> bool:
        return self._orig_mod.training

    @training.setter
    def training(self, mode: bool) -> None:
        self._orig_mod.training = mode

    def forward(self, *args: object, **kwargs: object) -> Any:
        return recorded(self._orig_mod, *args, **kwargs)

    def __getattr__(self, name: str) -> Any:
        held = vars(self).get("_modules", {}).get("_orig_mod")
        if held is None:
            raise AttributeError(name)
        return held if name == "_orig_mod" else getattr(held, name)

    def _is_own(self, name: str) -> bool:
        return name == "_orig_mod" or name in vars(self) or hasattr(type(self), name)

    def __setattr__(self, name: str, value: object) -> None:
        if self._is_own(name):
            super().__setattr__(name, value)
        else:
            setattr(self._orig_mod, name, value)

    def __delattr__(self, name: str) -> None:
        if self._is_own(name):
            super().__delattr__(name)
        else:
            delattr(self._orig_mod, name)

    def __len__(self) -> int:
        return len(self._orig_mod)

    def __bool__(self) -> bool:
        return bool(self._orig_mod)


@public(
    hints=(
        "fullgraph",
        "dynamic",
        "backend",
        "mode",
        "options",
        "name",
        "recompile_limit",
        "isolate_recompiles",
        "shapes_spec",
    )
)
def compile(
    model: Callable[..., Any] | None = None,
    *,
    fullgraph: bool = False,
    dynamic: bool | None = None,
    backend: str | Callable[..., object] | None = None,
    mode: str | None = None,
    options: dict[str, object] | None = None,
    name: str | None = None,
    disable: bool = False,
    recompile_limit: int | None = None,
    isolate_recompiles: bool = False,
    shapes_spec: object = None,
) -> Any:
    """A function or module that computes the same with its ops fused. It is also a decorator."""

    def compiled(function: Any) -> Any:
        return function if disable else OptimizedModule(function) if isinstance(function, nn.Module) else jit(function)

    return compiled if model is None else compiled(model)


@overload
def disable(
    fn: None = None, recursive: bool = True, *, reason: str | None = None
) -> Callable[[Decorated], Decorated]: ...
@overload
def disable(fn: Decorated, recursive: bool = True, *, reason: str | None = None) -> Decorated: ...
@public(hints=("recursive", "reason"))
def disable(
    fn: Decorated | None = None, recursive: bool = True, *, reason: str | None = None
) -> Decorated | Callable[[Decorated], Decorated]:
    """Recording never changes what Python code does, so there is nothing to protect a function from."""
    return allow_in_graph if fn is None else fn


@public
def allow_in_graph(fn: Decorated) -> Decorated:
    """A decorator that tells the original's compiler how to treat a function. Here it changes nothing."""
    return fn


@public
def is_compiling() -> bool:
    """False, since a compiled function's Python runs as it always does."""
    return False


@public
def reset() -> None:
    """Programs are cached by their ops, so none can be stale."""


assume_constant_result = public.alias("assume_constant_result", allow_in_graph)
is_dynamo_compiling = public.alias("is_dynamo_compiling", is_compiling)
is_exporting = public.alias("is_exporting", is_compiling)
cudagraph_mark_step_begin = public.alias("cudagraph_mark_step_begin", reset)
