"""What PyTorch adds to every function of tensors: overrides, `out=`, NumPy's words for axes, and its errors' names."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar

from pangrad import ops
from pangrad.core import dtypes, errors
from pangrad.core.tensor import BaseTensor
from pangrad.dialects.kit import Declaration
from pangrad.dialects.torch._dispatching import HANDLED_BY_NOBODY, Function, Overrides, handled, overriding
from pangrad.dialects.torch._errors import give_built_in_name
from pangrad.ops.storages import resize_in_place

Rule = Callable[[Function], Function]  # a wrapper for a body, such as a policy for autocast
Rules = tuple[Rule, ...]  # the innermost first; in-place forms go without them
_NUMPY_NAMES = {"axis": "dim", "keepdims": "keepdim"}
KEYWORDS = frozenset({"out", *_NUMPY_NAMES})
Class = TypeVar("Class", bound=type)


def door(declared: Declaration[Rules]) -> Function:
    body = declared.body
    for rule in (declared.traits or ()) if declared.form != "in place" else ():
        body = rule(body)

    def function(*args: object, **kwargs: object) -> object:
        if Overrides.in_use:
            result = handled(function, (*args, *kwargs.values()) if kwargs else args, args, kwargs)
            if result is not HANDLED_BY_NOBODY:
                return result
        try:
            if not kwargs:
                return body(*args)
            return body(*args, **kwargs) if KEYWORDS.isdisjoint(kwargs) else _with_common_keywords(body, args, kwargs)
        except Exception as error:
            # A class that is no tensor can't announce its handler, so it is found by the failure that it causes.
            if Overrides.in_use or not overriding((*args, *kwargs.values())):
                give_built_in_name(error)
                raise
        Overrides.in_use = True
        return function(*args, **kwargs)

    return function


def _with_common_keywords(body: Function, args: tuple[object, ...], kwargs: dict[str, Any]) -> object:
    result = body(*args, **{_NUMPY_NAMES.get(key, key): value for key, value in kwargs.items() if key != "out"})
    return result if kwargs.get("out") is None else _stored(result, kwargs["out"])


def _stored(result: Any, out: BaseTensor) -> Any:
    if not isinstance(out, BaseTensor):
        return type(result)([_stored(part, target) for part, target in zip(result, out, strict=True)])
    if ops.requires_grad(result):
        raise errors.AutogradError("Functions with out= can't be differentiated, but an input requires grad.")
    found, wanted = ops.dtype(result), ops.dtype(out)
    if dtypes.KINDS[found] > dtypes.KINDS[wanted]:
        raise errors.DTypeError(f"The result is {found}, so it can't be stored in a {wanted} tensor.")
    if ops.shares_storage(result, out):
        result = ops.copy(result)
    return ops.write(resize_in_place(out, ops.shape(result)), result)


def with_doors_on_properties(cls: Class) -> Class:
    """A class decorator. Overrides see a property as `Tensor.shape.__get__`, and a write to it as `__set__`."""
    for name, member in list(vars(cls).items()):
        if isinstance(member, property):
            setattr(cls, name, _behind_door(member))
    return cls


def _behind_door(plain: property) -> property:
    read: Any = plain.fget

    def get(self: BaseTensor) -> object:
        if Overrides.in_use and (result := handled(guarded.__get__, (self,), (self,), {})) is not HANDLED_BY_NOBODY:
            return result
        try:
            return read(self)
        except errors.PangradError as error:
            give_built_in_name(error)
            raise

    def put(self: BaseTensor, value: object) -> None:
        if Overrides.in_use and handled(guarded.__set__, (self,), (self, value), {}) is not HANDLED_BY_NOBODY:
            return
        try:
            plain.__set__(self, value)
        except errors.PangradError as error:
            give_built_in_name(error)
            raise

    get.__name__ = read.__name__
    guarded = property(get, put if plain.fset else None, plain.fdel, plain.__doc__)
    return guarded
