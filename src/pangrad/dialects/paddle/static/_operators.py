"""Paddle's operators: what each computes, and how the two forms of a program file name its parts."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias, TypeVar

from pangrad.dialects.paddle._tensor import Tensor
from pangrad.formats.paddle.schema import ELEMENT_TYPES
from pangrad.ops.signatures import DTypeLike

F = TypeVar("F", bound=Callable[..., object])
Code: TypeAlias = int | DTypeLike  # an element type, perhaps by the number that files have for it
NUMBERED: dict[str, Operator] = {}  # by release 3's names
NAMED: dict[str, Operator] = {}  # by the earlier ones


@dataclass(frozen=True, eq=False)
class Operator:
    """`function` takes the inputs in release 3's order, and the attributes as keywords under release 3's names.

    The slots are named as in earlier releases. A star marks a list. Bars part the places where an input may be: slots,
    and last an attribute. An output with an empty name is never computed, nor are the `spare` ones that follow.
    """

    function: Callable[..., Any]
    kind: str  # in release 3, or empty
    old_kind: str
    inputs: tuple[str, ...]
    outputs: tuple[str, ...]
    spare: tuple[str, ...]
    renamed: Mapping[str, str]  # attributes, from their earlier names
    lengths_from: int | None  # the input whose sequences' lengths the function is given first
    ends_sequences: bool  # whether its results have a row for each sequence

    @cached_property
    def keywords(self) -> set[str]:
        parameters = inspect.signature(self.function).parameters.values()
        return {x.name for x in parameters if x.kind is x.KEYWORD_ONLY}

    def results(self, *inputs: object, **attributes: object) -> list[object]:
        """One for each output."""
        result = self.function(*inputs, **{key: attributes[key] for key in self.keywords & attributes.keys()})
        return [result] if len(self.outputs) == 1 else list(result)


def operator(
    kinds: str | tuple[str, ...],
    old_kinds: str | tuple[str, ...] | None = None,
    inputs: tuple[str, ...] = ("X",),
    outputs: tuple[str, ...] = ("Out",),
    *,
    spare: tuple[str, ...] = (),
    renamed: Mapping[str, str] | None = None,
    lengths_from: int | None = None,
    ends_sequences: bool = False,
) -> Callable[[F], F]:
    """Register a function under its names in release 3, and under its earlier ones, which by default are the same."""
    new = (kinds,) if isinstance(kinds, str) else kinds
    old = new if old_kinds is None else (old_kinds,) if isinstance(old_kinds, str) else old_kinds

    def register(function: F) -> F:
        made = Operator(
            function, "".join(new[:1]), "".join(old[:1]), inputs, outputs, spare, renamed or {}, lengths_from,
            ends_sequences,
        )  # fmt: skip
        NUMBERED.update(dict.fromkeys(new, made))
        NAMED.update(dict.fromkeys(old, made))
        return function

    return register


def element_type(dtype: Code) -> DTypeLike:
    """An attribute's element type, which is a name or a code. None if it names none."""
    if isinstance(dtype, int):
        return None if dtype < 0 else ELEMENT_TYPES[dtype]
    return None if isinstance(dtype, str) and dtype.startswith("Undefined") else dtype


def sizes(value: object) -> Any:
    """Integers, from an attribute, a tensor or a list of tensors."""
    if value is None:
        return None
    if isinstance(value, Tensor):
        return value.numpy().ravel().tolist()
    return [scalar(x) for x in value] if isinstance(value, list | tuple) else [value]


def scalar(value: object) -> Any:
    return value.item() if isinstance(value, Tensor) else value
