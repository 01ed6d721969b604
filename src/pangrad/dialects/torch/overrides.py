"""Taking over calls of PyTorch's functions: by an argument's `__torch_function__`, or by a mode."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Self

from pangrad.dialects.kit import declaration_of, public
from pangrad.dialects.torch._dispatching import HANDLED_BY_NOBODY, Function, Overrides, handled, handling, overriding
from pangrad.dialects.torch._tensor import GIVING_HELD_TENSORS, Tensor

__all__ = [
    "BaseTorchFunctionMode", "TorchFunctionMode", "get_default_nowrap_functions", "handle_torch_function",
    "has_torch_function", "has_torch_function_unary", "has_torch_function_variadic", "is_tensor_like",
    "is_tensor_method_or_property", "redispatch_function", "resolve_name", "wrap_torch_function",
]  # fmt: skip


class TorchFunctionMode:
    """Within an instance as a context, its `__torch_function__` gets this thread's calls, of plain tensors too.

    The calls that it makes itself go to the modes around it.
    """

    def __torch_function__(
        self, func: Function, types: Sequence[type], args: Sequence[object] = (),
        kwargs: Mapping[str, object] | None = None,
    ) -> Any:  # fmt: skip
        raise NotImplementedError(f"{type(self).__name__} needs a __torch_function__ method.")

    def __enter__(self) -> Self:
        Overrides.in_use = True
        handling.modes += (self,)
        return self

    def __exit__(self, *exception: object) -> None:
        handling.modes = handling.modes[:-1]


class BaseTorchFunctionMode(TorchFunctionMode):
    """A mode that passes every call on."""

    def __torch_function__(
        self, func: Function, types: Sequence[type], args: Sequence[object] = (),
        kwargs: Mapping[str, object] | None = None,
    ) -> Any:  # fmt: skip
        return func(*args, **(kwargs or {}))


class DisableTorchFunctionSubclass:
    """Within this context, arguments' handlers are not called. Modes still are."""

    def __enter__(self) -> None:
        self._before, handling.subclasses = handling.subclasses, False

    def __exit__(self, *exception: object) -> None:
        handling.subclasses = self._before


class DisableTorchFunction:
    """Within this context, neither modes nor arguments' handlers are called."""

    def __enter__(self) -> None:
        self._before, handling.anything = handling.anything, False

    def __exit__(self, *exception: object) -> None:
        handling.anything = self._before


@public
def has_torch_function(relevant_args: Iterable[object]) -> bool:
    """Whether a mode, or one of these values, would take over a call."""
    if handling.passes_next:
        handling.passes_next = False
        return False
    return bool((handling.modes and handling.anything) or overriding(relevant_args))


@public
def has_torch_function_unary(value: object) -> bool:
    """`has_torch_function`, for one value."""
    return has_torch_function((value,))


@public
def has_torch_function_variadic(*values: object) -> bool:
    """`has_torch_function`, for values given one by one."""
    return has_torch_function(values)


@public
def handle_torch_function(
    public_api: Function, relevant_args: Iterable[object], *args: object, **kwargs: object
) -> Any:
    """Hand the call `public_api(*args, **kwargs)` to the active mode, or to the handlers of `relevant_args`."""
    Overrides.in_use = True
    result = handled(public_api, tuple(relevant_args), args, kwargs)
    if result is HANDLED_BY_NOBODY:
        raise TypeError(f"No implementation of {public_api.__qualname__} was found: no argument has a handler.")
    return result


@public(hints=("types",))
def redispatch_function(
    func: Function, types: Sequence[type], args: Sequence[object], kwargs: Mapping[str, object] | None = None
) -> Any:
    """For a handler: run `func` itself. If it is the program's own, handlers see the calls within it."""
    if declaration_of(func) or is_tensor_method_or_property(func):
        with DisableTorchFunction():
            return func(*args, **(kwargs or {}))
    try:
        handling.passes_next = True
        return func(*args, **(kwargs or {}))
    finally:
        handling.passes_next = False


@public
def wrap_torch_function(dispatcher: Callable[..., Iterable[object]]) -> Callable[[Function], Function]:
    """A decorator that lets a function be overridden by those of its arguments that `dispatcher` returns."""

    def decorate(function: Function) -> Function:
        @functools.wraps(function)
        def overridable(*args: object, **kwargs: object) -> object:
            if has_torch_function(relevant := tuple(dispatcher(*args, **kwargs))):
                return handle_torch_function(overridable, relevant, *args, **kwargs)
            return function(*args, **kwargs)

        return overridable

    return decorate


@public
def is_tensor_like(inp: object) -> bool:
    """Whether this is a tensor, or has a `__torch_function__`."""
    return hasattr(type(inp), "__torch_function__")


@public
def is_tensor_method_or_property(func: Function) -> bool:
    """Whether a function that a handler got belongs to the class `Tensor`."""
    return func.__name__ == "__get__" or vars(Tensor).get(func.__name__) is func


@public
def get_default_nowrap_functions() -> set[Function]:
    """The functions whose results the default handler leaves in their own class."""
    return set(GIVING_HELD_TENSORS)


@public
def resolve_name(f: Function) -> str | None:
    """The full name of a function that a handler got, such as "torch.Tensor.add"."""
    if isinstance(owner := getattr(f, "__self__", None), property) and owner.fget:
        return f"torch.Tensor.{owner.fget.__name__}.{f.__name__}"
    module = getattr(f, "__module__", None) or ""
    return f"{module}.{f.__qualname__}" if module.partition(".")[0] == "torch" else None
