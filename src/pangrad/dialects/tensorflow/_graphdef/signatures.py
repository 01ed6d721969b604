"""The inputs, outputs and attributes of each op in the table, as TensorFlow registers them.

`signatures.txt` has a line for each: `Split int32 T -> output:num_split*T | num_split:int`. A type is a dtype or the
attribute that holds one, `N*T` is a list of N tensors, `*T` one of the types that T lists, and `&T` a reference to a
variable. `tests/dialects/tensorflow/record_signatures.py` writes the file.
"""

from __future__ import annotations

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple


class Argument(NamedTuple):
    label: str  # of an output, by which the nodes of a function refer to it
    type: str
    repeats: str | None  # the attribute with the length of a list; empty if `type` lists its types
    is_reference: bool


class Signature(NamedTuple):
    inputs: tuple[Argument, ...]
    outputs: tuple[Argument, ...]
    attributes: dict[str, str]  # each one's kind, such as "list(int)"
    stateful: bool

    def results(self, attribute: Callable[[str], Any]) -> list[tuple[Argument, int]]:
        """Each output of a node, with its place in that argument."""
        return [(each, place) for each in self.outputs for place in range(length(each, attribute))]


def length(argument: Argument, attribute: Callable[[str], Any]) -> int:
    if argument.repeats is None:
        return 1
    return int(attribute(argument.repeats)) if argument.repeats else len(attribute(argument.type))


def _argument(text: str) -> Argument:
    label, _, text = text.rpartition(":")
    count, star, kind = text.rpartition("*")
    return Argument(label, kind.lstrip("&"), count if star else None, kind.startswith("&"))


@functools.cache
def _lines() -> dict[str, str]:
    lines = Path(__file__).with_suffix(".txt").read_text("ascii").splitlines()
    return dict(line.split(" ", 1) for line in lines)


@functools.cache
def signature_of(kind: str) -> Signature:
    arguments, _, rest = _lines()[kind].partition("|")
    inputs, outputs = (tuple(map(_argument, side.split())) for side in arguments.split("->"))
    attributes = dict(word.split(":") for word in rest.split() if ":" in word)
    return Signature(inputs, outputs, attributes, "stateful" in rest.split())
