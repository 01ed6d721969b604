"""TorchScript's entry points. Nothing is compiled: functions and modules compute the same in Python."""

from __future__ import annotations

import builtins
import types
import typing
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, Final, NoReturn, TypeVar

from pangrad.core.errors import UnsupportedError
from pangrad.dialects.kit import paths, public
from pangrad.dialects.torch import serialization
from pangrad.dialects.torch.futures import Future
from pangrad.dialects.torch.nn import Module, Parameter
from pangrad.formats.files import name_of
from pangrad.nn.tree import BaseModule

__all__ = [
    "Final", "ScriptModule", "annotate", "export", "freeze", "ignore", "is_scripting", "is_tracing", "load", "save",
    "interface", "isinstance", "script", "script_if_tracing", "script_method", "trace", "unused",
    "RecursiveScriptModule", "TracerWarning", "fork", "optimize_for_inference", "trace_module", "wait",
]  # fmt: skip

T = TypeVar("T")
M = TypeVar("M", bound=Module)


class TracerWarning(Warning):
    """Programs filter it out. It is never given, since `trace` fixes no values."""


class ScriptModule(Module):
    """A base class of older programs' modules. What `script` gives is no instance of it, since it stays Python."""


class RecursiveScriptModule(ScriptModule):
    """The parameters, buffers and submodules that `load` has read. Take its `state_dict`: it can't be called."""

    def __init__(self, original_name: str) -> None:
        super().__init__()
        self.original_name = original_name

    def forward(self, *args: object, **kwargs: object) -> NoReturn:
        raise UnsupportedError("pangrad can't run TorchScript; build the model, and load this module's state_dict().")


def _stay_in_mode(module: Module, _mode: bool = True) -> Module:
    return module


def _twin(module: T, *, fixed: bool) -> T:
    """A module with the same weights and a mode of its own, which may be `fixed`. Anything else stays as it is."""
    if not builtins.isinstance(module, Module):
        return module
    twins = {id(member): object.__new__(type(member)) for member in module.modules()}
    for member in module.modules():
        state, twin = BaseModule.__getstate__(member), twins[id(member)]
        state["_modules"] = {name: twins.get(id(child)) for name, child in member._modules.items()}
        for name, value in state.items():
            if builtins.isinstance(value, types.MethodType) and id(value.__self__) in twins:
                state[name] = types.MethodType(value.__func__, twins[id(value.__self__)])
        BaseModule.__setstate__(twin, state)
    top = twins[id(module)]
    vars(top)["save"] = partial(save, None)
    if fixed:
        vars(top)["train"] = partial(_stay_in_mode, top)
    return typing.cast(T, top)


@public(hints=("optimize", "example_inputs"))
def script(obj: T, optimize: bool | None = None, *, example_inputs: object = None) -> T:
    """The function or class itself. For a module, one that shares its weights and has a mode of its own."""
    return _twin(obj, fixed=False)


@public(
    hints=(
        "example_inputs",
        "optimize",
        "check_trace",
        "check_inputs",
        "check_tolerance",
        "strict",
        "example_kwarg_inputs",
    )
)
def trace(
    func: T, example_inputs: object = None, optimize: bool | None = None, check_trace: bool = True,
    check_inputs: object = None, check_tolerance: float = 1e-5, strict: bool = True, *,
    example_kwarg_inputs: object = None,
) -> T:  # fmt: skip
    """As `script`, but a module stays in its present mode. Unlike the original's, it follows branches on values."""
    return _twin(func, fixed=True)


@public(hints=("inputs", "optimize", "check_trace", "check_inputs", "check_tolerance", "strict"))
def trace_module(
    mod: T, inputs: object, optimize: bool | None = None, check_trace: bool = True, check_inputs: object = None,
    check_tolerance: float = 1e-5, strict: bool = True,
) -> T:  # fmt: skip
    """As `trace`."""
    return _twin(mod, fixed=True)


@public
def fork(func: Callable[..., T], *args: object, **kwargs: object) -> Future[T]:
    """The future of a call, which is made at once."""
    future = Future[T]()
    future.set_result(func(*args, **kwargs))
    return future


@public
def wait(future: Future[T]) -> T:
    """The result of a `fork`."""
    return future.wait()


@public(hints=("preserved_attrs", "optimize_numerics"))
def freeze(mod: M, preserved_attrs: Sequence[str] | None = None, optimize_numerics: bool = True) -> M:
    """A module in evaluation mode for good, whose weights get no gradients."""
    if mod.training:
        raise RuntimeError("Only a module in evaluation mode can be frozen; call eval() first.")
    frozen = _twin(mod, fixed=True)
    for member in frozen.modules():
        for name, weight in list(member.named_parameters(recurse=False, remove_duplicate=False)):
            member._parameters[name] = Parameter(weight.detach(), requires_grad=False)
    return frozen


@public(hints=("other_methods",))
def optimize_for_inference(mod: M, other_methods: Sequence[str] | None = None) -> M:
    """The module frozen, in evaluation mode."""
    return freeze(mod.eval())


@public
def export(fn: T) -> T:
    """A decorator that tells TorchScript how to treat a function. Here it changes nothing."""
    return fn


script_method, unused = public.alias("script_method", export), public.alias("unused", export)
interface, script_if_tracing = public.alias("interface", export), public.alias("script_if_tracing", export)
_overload = _overload_method = _script_if_tracing = export


@public
def isinstance(obj: object, target_type: Any) -> bool:
    """Python's `isinstance`, which also takes annotations such as `list[Tensor]` and looks at the items."""
    origin, parts = typing.get_origin(target_type), typing.get_args(target_type)
    if origin in (typing.Union, types.UnionType) or type(target_type) is tuple:
        return any(isinstance(obj, part) for part in parts or target_type)
    if target_type is Any or not builtins.isinstance(obj, origin or target_type):
        return target_type is Any
    items: Any = obj
    if origin is dict:
        return all(isinstance(key, parts[0]) and isinstance(value, parts[1]) for key, value in items.items())
    if origin is tuple and ... not in parts:
        return len(items) == len(parts) and all(map(isinstance, items, parts))
    return not parts or all(isinstance(item, parts[0]) for item in items)


@public
def ignore(drop: Callable[..., object] | bool = False) -> Callable[..., object]:
    """A decorator that leaves a function to Python, as every function is here."""
    return drop if callable(drop) else export


@public(hints=("the_type",))
def annotate(the_type: object, the_value: T) -> T:
    """The value itself."""
    return the_value


def _unwrap_optional(x: T | None) -> T:
    assert x is not None
    return x


@public
def is_scripting() -> bool:
    """False, since no code runs as TorchScript."""
    return False


is_tracing = public.alias("is_tracing", is_scripting)


@public
def save(m: object, f: object, _extra_files: object = None) -> NoReturn:
    """Not supported."""
    raise UnsupportedError("pangrad can't write TorchScript files; use torch.save on the model or its state_dict.")


@public
def load(
    f: serialization.File, map_location: serialization.MapLocation = None, _extra_files: object = None
) -> RecursiveScriptModule:
    """The weights in a TorchScript file, as modules that can't be called."""
    if _extra_files:
        raise UnsupportedError("pangrad doesn't read a TorchScript file's extra files; open it as a zip archive.")
    loaded = serialization.load(f, map_location)
    if not builtins.isinstance(loaded, RecursiveScriptModule):
        raise RuntimeError(f"{name_of(f)} is no TorchScript file; read it with torch.load.")
    return loaded


# Older programs take these annotations from here.
paths(__name__, {"annotations": {name: vars(typing)[name] for name in ("Any", "Dict", "List", "Optional", "Tuple")}})
paths(__name__, {"annotations": dict.fromkeys(("BroadcastingList1", "BroadcastingList2", "BroadcastingList3"), list)})
