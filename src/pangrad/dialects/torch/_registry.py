"""One declaration gives an operation its function, its method and its in-place method."""

from __future__ import annotations

import functools
import inspect
import operator
from collections.abc import Callable
from typing import Any, TypeVar

from pangrad import ops
from pangrad.core import dtypes
from pangrad.core.errors import AutogradError, DTypeError
from pangrad.core.tensor import BaseTensor
from pangrad.dialects.declare import declaring
from pangrad.dialects.torch._autocast import under_autocast
from pangrad.dialects.torch._layouts import RESULT_ORDERS, giving, resize_in_place
from pangrad.dialects.torch._tensor import Tensor

F = TypeVar("F", bound=Callable[..., Any])

FUNCTIONS: dict[str, Any] = {}  # what `torch` itself offers
RETURN_TYPES: dict[str, type] = {}
_NUMPY_NAMES = {"axis": "dim", "keepdims": "keepdim"}
_COMMON_KEYWORDS = frozenset({"out", *_NUMPY_NAMES})


def with_common_keywords(body: Callable[..., Any], name: str | None = None) -> Callable[..., Any]:
    """`body`, also taking `out=`, and NumPy's words for `dim` and `keepdim`."""

    def function(*args: Any, **kwargs: Any) -> Any:
        if not kwargs or _COMMON_KEYWORDS.isdisjoint(kwargs):
            return body(*args, **kwargs)
        out = kwargs.pop("out", None)
        result = body(*args, **{_NUMPY_NAMES.get(key, key): value for key, value in kwargs.items()})
        return result if out is None else _store(result, out)

    functools.update_wrapper(function, body)
    function.__name__ = function.__qualname__ = name or body.__name__
    return function


def _store(result: Any, out: Any) -> Any:
    if not isinstance(out, BaseTensor):
        parts = [_store(part, target) for part, target in zip(result, out, strict=True)]
        return type(result)(parts)
    if ops.requires_grad(result):
        raise AutogradError("Functions with out= don't support automatic differentiation, but an input requires grad.")
    if dtypes.KINDS[result._spec.dtype] > dtypes.KINDS[out._spec.dtype]:
        raise DTypeError(f"The result is {result._spec.dtype}, so it can't be stored in a {out._spec.dtype} tensor.")
    if result._storage is out._storage:
        result = ops.copy(result)
    return ops.write(resize_in_place(out, result._spec.shape), result)


def _in_place(body: Callable[..., Any], name: str) -> Callable[..., Any]:
    def method(self: Tensor, *args: Any, **kwargs: Any) -> Any:
        return ops.inplace(body, self, *args, **kwargs)

    method.__name__ = method.__qualname__ = name
    return method


def declare(
    names: str, body: Callable[..., Any], *, function: bool = True, method: bool = True, inplace: bool = False
) -> None:
    """Offer `body` under each of the names, which spaces separate."""
    code = getattr(inspect.unwrap(body), "__code__", None)
    takes_dim = code is not None and "dim" in code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
    for name in names.split():
        form = giving(RESULT_ORDERS[name], body) if name in RESULT_ORDERS else body
        form = under_autocast(name, form)
        full = with_common_keywords(form, name)
        full.__module__ = "torch"
        if function:
            FUNCTIONS[name] = full
        if method:
            setattr(Tensor, name, full if takes_dim else form)
        if inplace:
            setattr(Tensor, f"{name}_", _in_place(body, f"{name}_"))


def operation(aliases: str = "", **forms: bool) -> Callable[[F], F]:
    return declaring(declare, aliases, **forms)


def function(body: F) -> F:
    return operation(method=False)(body)


def method(body: F) -> F:
    return operation(function=False)(body)


def unpacked(sizes: tuple[Any, ...]) -> Any:
    """Sizes or axes, given one by one or as one sequence."""
    return sizes[0] if len(sizes) == 1 else sizes


def named(result: Any, name: str) -> Any:
    """Give the history of a fresh result the name that the original's `grad_fn` has."""
    if result._node is not None:
        result._node.label = name
    return result


def naming(body: Callable[..., Any], name: str) -> Callable[..., Any]:
    """`body`, with its results `named`."""
    return functools.wraps(body)(lambda *args, **kwargs: named(body(*args, **kwargs), name))


def returns(name: str, fields: str = "values indices") -> Any:
    """The class of a function's several named results, in `torch.return_types`."""
    if name not in RETURN_TYPES:
        members = {field: property(operator.itemgetter(place)) for place, field in enumerate(fields.split())}
        about = {"__module__": "torch.return_types", "__slots__": (), "__match_args__": tuple(members)}
        RETURN_TYPES[name] = type(name, (_Results,), members | about)
    return RETURN_TYPES[name]


class _Results(tuple[Any, ...]):
    __slots__ = ()
    __match_args__: tuple[str, ...]

    def __repr__(self) -> str:
        lines = ",\n".join(f"{field}={value!r}" for field, value in zip(self.__match_args__, self, strict=True))
        return f"torch.return_types.{type(self).__name__}(\n{lines})"
