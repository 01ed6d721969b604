"""Splits, and the language that picks parts of them: "train[:25%]+test[100:]"."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass

_PART = re.compile(r"(\w+)(?:\[(?:(-?\d+)(%)?)?:(?:(-?\d+)(%)?)?\])?")


class Split(str):
    """The name of a split."""

    TRAIN: Split
    TEST: Split
    VALIDATION: Split

    def __repr__(self) -> str:
        return f"Split({str.__repr__(self)})"


Split.TRAIN, Split.TEST, Split.VALIDATION = Split("train"), Split("test"), Split("validation")


@dataclass(repr=False)
class SplitInfo:
    """How many examples a split has, and in how many files."""

    name: str
    shard_lengths: Sequence[int]

    @property
    def num_examples(self) -> int:
        return sum(self.shard_lengths)

    @property
    def num_shards(self) -> int:
        return len(self.shard_lengths)

    def __repr__(self) -> str:
        return f"<tfds.core.SplitInfo num_examples={self.num_examples}>"


class SplitDict(dict[str, SplitInfo]):
    """It answers for parts of splits too."""

    def __missing__(self, key: str | ReadInstruction) -> SplitInfo:
        return SplitInfo(str(key), [len(rows) for _, rows in selection(key, self)])

    @property
    def total_num_examples(self) -> int:
        return sum(split.num_examples for split in self.values())


class ReadInstruction:
    """A part of a split, by numbers of examples or by percent. Parts can be added."""

    def __init__(
        self, split_name: str, rounding: str = "closest", from_: int | None = None, to: int | None = None,
        unit: str | None = None,
    ) -> None:  # fmt: skip
        if rounding not in ("closest", "pct1_dropremainder"):
            raise AssertionError(f"rounding is 'closest' or 'pct1_dropremainder', not {rounding!r}.")
        if unit not in ("%", "abs") and (from_, to, unit) != (None, None, None):
            raise AssertionError(f"The unit of a slice is '%' or 'abs', not {unit!r}.")
        if unit == "%" and max(abs(from_ or 0), abs(to or 0)) > 100:
            raise AssertionError("Percent slice boundaries must be > -100 and < 100.")
        self._parts = [(str(split_name), rounding, from_, to, unit)]

    @classmethod
    def from_spec(cls, spec: str) -> ReadInstruction:
        parts = []
        for text in re.sub(r"\s*\+\s*", "+", spec).split("+"):
            if (found := _PART.fullmatch(text)) is None:
                raise AssertionError(f"Unrecognized instruction format: {text}. Write it like 'train[:25%]'.")
            start, stop = (None if bound is None else int(bound) for bound in found.group(2, 4))
            parts.append(cls(found[1], from_=start, to=stop, unit=found[3] or found[5] or "abs"))
        return sum(parts[1:], parts[0])

    def __add__(self, other: ReadInstruction) -> ReadInstruction:
        joined = ReadInstruction("")
        joined._parts = self._parts + other._parts
        return joined


def selection(wanted: str | ReadInstruction, splits: SplitDict) -> list[tuple[str, range]]:
    """The name of a split and the rows to take from it, for each part of what is wanted."""
    instruction = wanted if isinstance(wanted, ReadInstruction) else ReadInstruction.from_spec(wanted)
    chosen = []
    for name, rounding, start, stop, unit in instruction._parts:
        if name not in splits:
            raise ValueError(f'Unknown split "{name}". Should be one of {list(splits)}.')
        count = splits[name].num_examples
        if unit == "%":
            start, stop = (None if x is None else _percent(x, count, rounding) for x in (start, stop))
        if max(abs(start or 0), abs(stop or 0)) > count:
            raise AssertionError(f"Requested slice [{start or ''}:{stop or ''}] incompatible with {count} examples.")
        chosen.append((name, range(count)[start:stop]))
    return chosen


def _percent(percent: int, count: int, rounding: str) -> int:
    if rounding == "closest":
        return round(percent * count / 100)
    if count < 100:
        raise AssertionError(f"pct1_dropremainder needs a split of at least 100 examples, not {count}.")
    return percent * (count // 100)
