"""A program as plain records, whichever form its file has."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from pangrad.core.dtypes import DType


class Declared(NamedTuple):
    """A variable. A size of -1 may be any. A `stored` one has its values in a file of weights."""

    shape: tuple[int, ...]
    dtype: DType
    lod_level: int = 0
    stored: bool = False
    trainable: bool = False


class Operation(NamedTuple):
    """Protocol buffers name an operation's slots, which all hold lists. JSON numbers them, and has lists only for
    vectors of tensors.

    Python's numbers are written with 32 bits, and NumPy's with 64. A tuple is JSON's "int array".
    """

    kind: str
    inputs: dict[Any, Any]
    outputs: dict[Any, Any]
    attributes: dict[str, Any]


@dataclass
class ProgramRecord:
    variables: dict[str, Declared] = field(default_factory=dict)
    operations: list[Operation] = field(default_factory=list)
    feeds: list[str] = field(default_factory=list)
    fetches: list[str] = field(default_factory=list)
    numbered: bool = False  # whether the operations are those of release 3, with numbered slots

    @property
    def stored(self) -> list[str]:
        """The names of the weights, in the order in which one file holds them."""
        return sorted(name for name, variable in self.variables.items() if variable.stored)
