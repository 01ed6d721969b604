"""The decorator of Paddle's operations, and the keywords that Paddle adds to them all."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeAlias

from pangrad import ops
from pangrad.core import trees
from pangrad.dialects.kit import Declaration, Public
from pangrad.dialects.paddle._mode import mode
from pangrad.dialects.paddle._places import CUDAPinnedPlace, PlaceLike, as_place, moved
from pangrad.dialects.paddle._tensor import Tensor

if TYPE_CHECKING:
    from pangrad.dialects.paddle.static._programs import Variable

Shown: TypeAlias = tuple[inspect.Parameter, ...]  # which of the door's keywords a function's signature has


def _keyword(name: str, default: object, annotation: str) -> inspect.Parameter:
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=annotation)


NAMELESS: Shown = ()
_NAMED: Shown = (_keyword("name", None, "str | None"),)  # only a static graph has a use for it
CREATES: Shown = (
    *_NAMED,
    _keyword("device", None, "PlaceLike"),
    _keyword("requires_grad", False, "bool"),
    _keyword("pin_memory", False, "bool"),
)
_SYNONYMS = {"dim": "axis", "input": "x", "x": "input", "tensors": "x", "other": "y", "size": "shape"}  # Paddle 3's


def _door(declared: Declaration[Shown]) -> Callable[..., object]:
    body, shown = declared.body, _NAMED if declared.traits is None else declared.traits
    signature = _signature(inspect.unwrap(body), shown)
    taken = signature.parameters
    synonyms = {word: meant for word, meant in _SYNONYMS.items() if meant in taken and word not in taken}
    gives_tensors = any(word in str(signature.return_annotation) for word in ("Tensor", "Any"))
    if shown is CREATES:
        body = _placing(body)

    def function(*args: object, name: str | None = None, out: Tensor | None = None, **kwargs: object) -> object:
        if kwargs and not synonyms.keys().isdisjoint(kwargs):
            kwargs = {synonyms.get(key, key): value for key, value in kwargs.items()}
        if mode.builder is not None and gives_tensors:
            result = mode.builder.function(body, args, kwargs)
        else:
            result = body(*args, **kwargs)
        return result if out is None else trees.mapped(become, out, result)

    vars(function)["__signature__"] = signature
    return function


@functools.cache
def _signature(body: Callable[..., object], shown: Shown) -> inspect.Signature:
    plain = inspect.signature(body)
    return plain.replace(parameters=[*plain.parameters.values(), *shown])


def _placing(body: Callable[..., Tensor]) -> Callable[..., Tensor]:
    def create(
        *args: object, device: PlaceLike = None, requires_grad: bool = False, pin_memory: bool = False, **kwargs: object
    ) -> Tensor:
        result = body(*args, **kwargs)
        if pin_memory or device is not None:
            result = moved(result, CUDAPinnedPlace() if pin_memory else as_place(device))
        if requires_grad:
            result.stop_gradient = False
        return result

    return create


def become(target: Tensor | Variable, value: Tensor) -> Any:
    """Give `target` the value, and if need be its shape and type."""
    if not isinstance(target, Tensor):  # a variable of a static program
        return target._become(value)
    if (target.shape, target.dtype) != (value.shape, value.dtype):
        ops.rebind(target, ops.empty_like(value))
    return target.copy_(value) if target.is_leaf and not target.stop_gradient else ops.write(target, value)


public = Public(_door, keywords=("name", "out", *_SYNONYMS), tensor=Tensor)
