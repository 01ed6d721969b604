"""Operators of a program's own, written in Python. They are called as `torch.ops.namespace.name`."""

from __future__ import annotations

import ast
import functools
import inspect
import re
from collections.abc import Iterable, Sequence
from typing import Any

from pangrad.core.errors import UnsupportedError
from pangrad.dialects.kit import hints, public
from pangrad.dialects.torch._ops import ANY_DEVICE, Kernel, OpOverload, defined

__all__ = [
    "CustomOpDef", "Library", "custom_op", "define", "impl", "impl_abstract", "register_autograd", "register_fake",
    "register_kernel",
]  # fmt: skip

DeviceTypes = str | Sequence[str] | None
_FOR_ANY_DEVICE = ("compositeexplicitautograd", ANY_DEVICE)
_DIFFERENTIABLE = ("", "compositeimplicitautograd", "autograd", "autogradcpu")
_ARGUMENT = re.compile(r"(\*)|\w\S* +(\w+)(?: *= *(\[.*?\]|[^,]+))?")  # a star, or a type, a name and a default


class CustomOpDef(OpOverload):
    """What `custom_op` makes of a function. Call it as you would the function."""

    def register_kernel(self, device_types: DeviceTypes, fn: Kernel | None = None, /) -> Any:
        return register_kernel(self, device_types, fn)

    def register_fake(self, fn: Kernel, /) -> Kernel:
        return register_fake(self, fn)

    def register_autograd(self, backward: Kernel, /, *, setup_context: Kernel | None = None) -> None:
        register_autograd(self, backward, setup_context=setup_context)


class Library:
    """The operators of one namespace."""

    @hints("kind")
    def __init__(self, ns: str, kind: str, dispatch_key: str = "") -> None:
        self.ns, self.dispatch_key = ns, dispatch_key

    @hints("alias_analysis", "tags")
    def define(self, schema: str, alias_analysis: str = "", *, tags: object = ()) -> str:
        name, bracket, rest = schema.partition("(")
        define(self._qualified(name.strip()), bracket + rest)
        return name.strip()

    @hints("allow_override")
    def impl(
        self, op_name: str | OpOverload, fn: Kernel, dispatch_key: str = "", *, allow_override: bool = False
    ) -> None:
        impl(self._qualified(op_name) if isinstance(op_name, str) else op_name, dispatch_key or self.dispatch_key, fn)

    def _qualified(self, name: str) -> str:
        return name if "::" in name else f"{self.ns}::{name}"


def _operator(op: str | OpOverload) -> OpOverload:
    if isinstance(op, OpOverload):
        return op
    if op not in defined:
        raise UnsupportedError(f"The operator {op} was not defined in Python, so pangrad can't add to it.")
    return defined[op]


@public(hints=("mutates_args", "schema", "tags"))
def custom_op(
    name: str, fn: Kernel | None = None, /, *, mutates_args: str | Iterable[str], device_types: DeviceTypes = None,
    schema: str | None = None, tags: object = None,
) -> Any:  # fmt: skip
    """Make a function the operator "namespace::name". Autograd doesn't look inside it. It is also a decorator."""

    def declare(function: Kernel) -> CustomOpDef:
        operator = defined[name] = CustomOpDef(name, inspect.signature(function))
        operator.__doc__ = function.__doc__
        operator.register_kernel(device_types, function)
        return operator

    return declare if fn is None else declare(fn)


@public(hints=("lib", "tags"))
def define(qualname: str, schema: str, *, lib: Library | None = None, tags: object = ()) -> None:
    """Declare an operator by a schema such as "(Tensor x, float scale=1.0) -> Tensor". `impl` gives it a body."""
    defined[qualname] = OpOverload(qualname, _signature(schema))


def _signature(schema: str) -> inspect.Signature:
    listed = schema.rpartition(") ->")[0].partition("(")[2]
    kind: inspect._ParameterKind = inspect.Parameter.POSITIONAL_OR_KEYWORD
    parameters = []
    for star, name, default in _ARGUMENT.findall(listed):
        if star:
            kind = inspect.Parameter.KEYWORD_ONLY
        else:
            value = ast.literal_eval(default.strip()) if default else inspect.Parameter.empty
            parameters.append(inspect.Parameter(name, kind, default=value))
    return inspect.Signature(parameters)


@public(hints=("lib",))
def impl(qualname: Any, types: DeviceTypes, func: Any = None, *, lib: Library | None = None) -> Any:
    """Give an operator a body for these device types or dispatch keys. It is also a decorator."""
    if isinstance(qualname, Library):  # the older form, `@impl(library, name, key)`
        return functools.partial(impl, qualname._qualified(str(types)), func or qualname.dispatch_key)
    if func is None:
        return functools.partial(impl, qualname, types)
    operator = _operator(qualname)
    for key in map(str.lower, [ANY_DEVICE] if types is None else [types] if isinstance(types, str) else types):
        if key in _DIFFERENTIABLE:
            operator.differentiable = func
        else:
            operator.kernels[ANY_DEVICE if key in _FOR_ANY_DEVICE else key] = func
    return func


@public(hints=("lib",))
def register_kernel(
    op: str | OpOverload, device_types: DeviceTypes, func: Kernel | None = None, /, *, lib: Library | None = None
) -> Any:
    """Give an operator a body for these device types, or with None for all others. It is also a decorator."""
    return impl(op, device_types, func)


@public(hints=("lib", "allow_override"))
def register_fake(
    op: str | OpOverload, func: Kernel | None = None, /, *, lib: Library | None = None, allow_override: bool = False
) -> Any:
    """Give an operator the body that finds its results' shapes, for the meta device. It is also a decorator."""
    return impl(op, "meta", func)


impl_abstract = public.alias("impl_abstract", register_fake)


@public(hints=("lib",))
def register_autograd(
    op: str | OpOverload, backward: Kernel, /, *, setup_context: Kernel | None = None, lib: Library | None = None
) -> None:
    """Give an operator `backward(ctx, *grads)`. `setup_context(ctx, inputs, output)` saves what that needs."""
    operator = _operator(op)
    operator.backward, operator.setup_context = backward, setup_context
