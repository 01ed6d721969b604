"""The bases of operator classes, which are built with their attributes and then called on tensors."""

from __future__ import annotations

import dataclasses
import functools
import inspect
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from functools import cached_property
from typing import Self, TypeVar, dataclass_transform

from pangrad import ops
from pangrad.data.seeding import derive_seed
from pangrad.dialects.kit import hints, public

BuiltinT = TypeVar("BuiltinT", bound="Builtin")


class Primitive:
    """The base of all operators. A subclass defines `__call__`."""

    def __init__(self, name: str) -> None:
        self.name = name

    def __repr__(self) -> str:
        return f"Prim[{self.name}]"

    @cached_property
    def attrs(self) -> dict[str, object]:
        return {}

    def add_prim_attr(self, name: str, value: object) -> Self:
        """Keep a value in `attrs`. Programs give advice to MindSpore's compiler this way."""
        self.attrs[name] = value
        return self

    def del_prim_attr(self, name: str) -> Self:
        """Drop a value from `attrs`."""
        self.attrs.pop(name, None)
        return self

    def init_prim_io_names(self, inputs: Sequence[str], outputs: Sequence[str]) -> None:
        """Name the inputs and the outputs."""
        self.input_names, self.output_names = inputs, outputs

    def set_prim_instance_name(self, instance_name: str) -> Self:
        """Name this operator."""
        self.instance_name = instance_name
        return self

    @hints("settings", "named_settings")
    def shard(self, *settings: object, **named_settings: object) -> Self:
        """Advice on placement and memory, which changes no result."""
        return self

    set_device = set_stage = place = recompute = shard


class PrimitiveWithInfer(Primitive):
    """The base of operators that work out their results' shapes in Python."""


class PrimitiveWithCheck(Primitive):
    """The base of operators that check their inputs in Python."""


@public
def prim_attr_register(fn: Callable[..., None]) -> Callable[..., None]:
    """Decorates an operator's constructor, so that each argument becomes an attribute, and is listed in `attrs`."""

    @functools.wraps(fn)
    def construct(self: Primitive, *args: object, **kwargs: object) -> None:
        Primitive.__init__(self, type(self).__name__)
        given = inspect.signature(fn).bind(self, *args, **kwargs)
        given.apply_defaults()
        self.attrs.update(list(given.arguments.items())[1:])
        vars(self).update(self.attrs)
        fn(self, *args, **kwargs)

    return construct


class Builtin(Primitive):
    """An operator that is named after its class."""

    def __init__(self) -> None:
        """One that is made by `attributes` has a constructor of its own."""

    def __init_subclass__(cls) -> None:
        cls.name = cls.__name__


@dataclass_transform(eq_default=False)
def attributes(cls: type[BuiltinT]) -> type[BuiltinT]:
    """Give an operator a constructor that takes its annotated attributes."""
    return dataclasses.dataclass(cls, eq=False, repr=False)


class Drawing(Builtin):
    """A random operator. Unless both its seeds are 0 it has a stream of its own, like any other with those seeds."""

    def __init__(self, seed: int = 0, seed2: int = 0) -> None:
        super().__init__()
        self.seed, self.seed2 = seed, seed2
        self._stream = ops.random.Generator(derive_seed(seed, seed2)) if seed or seed2 else None

    def _drawing(self) -> AbstractContextManager[object]:
        return ops.random.drawing_from(self._stream or ops.random.default_generator())
