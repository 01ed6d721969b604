"""The bases of operator classes, which are built with their attributes and then called on tensors."""

from __future__ import annotations

from contextlib import AbstractContextManager
from typing import Self

from pangrad import ops
from pangrad.data.seeding import derive_seed
from pangrad.dialects.kit import hints


class Primitive:
    """The base of all operators. A subclass defines `__call__`."""

    def __init__(self, name: str) -> None:
        self.name = name

    def __repr__(self) -> str:
        return f"Prim[{self.name}]"

    @hints("settings", "named_settings")
    def add_prim_attr(self, *settings: object, **named_settings: object) -> Self:
        """Advice on placement and memory, which changes no result."""
        return self

    shard = set_device = recompute = add_prim_attr


class PrimitiveWithInfer(Primitive):
    """The base of operators that work out their results' shapes in Python."""


class Builtin(Primitive):
    """An operator that is named after its class."""

    def __init__(self) -> None:
        self.name = type(self).__name__


class Drawing(Builtin):
    """A random operator. Unless both its seeds are 0 it has a stream of its own, like any other with those seeds."""

    def __init__(self, seed: int = 0, seed2: int = 0) -> None:
        super().__init__()
        self.seed, self.seed2 = seed, seed2
        self._stream = ops.random.Generator(derive_seed(seed, seed2)) if seed or seed2 else None

    def _drawing(self) -> AbstractContextManager[object]:
        return ops.random.drawing_from(self._stream or ops.random.default_generator())
