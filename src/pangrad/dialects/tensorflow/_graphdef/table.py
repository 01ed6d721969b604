"""The table of TensorFlow's ops, by its own names for them. The modules of `ops` fill it.

An op is **read** by a function of the node's inputs that takes, by keyword, those of its attributes that matter, with
TensorFlow's defaults, since files leave them out. It calls the dialect's ops, and gives the outputs in their order.
A variable or a table stands for its own handle, and a TensorArray for a tensor list.

One of the dialect's ops is **written** by a function of a `Builder` and that op's arguments, with wires for tensors.
It gives the results, or NotImplemented. An op that has no such function is written through the engine's primitives.

A **gradient** is a function of a builder, a step and the gradients of its outputs, and gives those of its leading
inputs. Without one, it is found from the engine's formula or primitives.
"""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeVar

from pangrad.dialects.tensorflow._framework.op import op_of

if TYPE_CHECKING:
    from pangrad.dialects.tensorflow._graphdef.builder import Builder, Wire

Rule = Callable[..., Any]
R = TypeVar("R", bound=Rule)


@dataclass
class Entry:
    read: Rule
    gradient: Rule | None = None


OPS: dict[str, Entry] = {}
WRITERS: dict[str, Rule] = {}  # by the keys of the dialect's ops


@functools.cache
def attributes_taken(function: Rule) -> set[str] | None:
    """Those that a reading function names, or None if it takes any."""
    parameters = inspect.signature(function).parameters.values()
    if any(each.kind is each.VAR_KEYWORD for each in parameters):
        return None
    return {each.name for each in parameters if each.kind is each.KEYWORD_ONLY}


def reads(*kinds: str) -> Callable[[R], R]:
    def declare(read: R) -> R:
        OPS.update({kind: Entry(read) for kind in kinds})
        return read

    return declare


def writes(*keys: str) -> Callable[[R], R]:
    def declare(write: R) -> R:
        WRITERS.update(dict.fromkeys(keys, write))
        return write

    return declare


def gradient_of(*kinds: str) -> Callable[[R], R]:
    def declare(gradient: R) -> R:
        for kind in kinds:
            OPS[kind].gradient = gradient
        return gradient

    return declare


def read_only(rules: dict[str, Rule]) -> None:
    """Ops that are read as they stand, and written by the rules of whatever needs them."""
    OPS.update({kind: Entry(read) for kind, read in rules.items()})


def by_position(function: Rule) -> Rule:
    return lambda *inputs: function(*inputs)


def both(kind: str, function: Rule, inputs: int, /, **attributes: str) -> None:
    """An op that the dialect has as it is: its inputs are the function's leading arguments.

    `attributes` names the argument for each attribute. With any other argument changed, it is no longer this op.
    """
    declared = op_of(function)
    assert declared is not None, function

    def read(*given: object, **settings: object) -> Any:
        return function(*given, **{attributes[name]: value for name, value in settings.items()})

    def write(out: Builder, *values: object) -> Wire | list[Wire]:
        others = set(range(inputs, len(values))) - {declared.places[name] for name in attributes.values()}
        if any(values[place] is not declared.defaults[place] for place in others):
            return NotImplemented
        settings = {name: values[declared.places[argument]] for name, argument in attributes.items()}
        return out.op(kind, *values[:inputs], **settings)

    parameter = inspect.Parameter
    named = [parameter(name, parameter.KEYWORD_ONLY, default=None) for name in attributes]
    vars(read)["__signature__"] = inspect.Signature([parameter("given", parameter.VAR_POSITIONAL), *named])
    OPS[kind], WRITERS[declared.key] = Entry(read), write
