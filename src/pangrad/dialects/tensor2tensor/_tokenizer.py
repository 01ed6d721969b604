"""Text to words and the runs of other characters between them, and back without loss."""

from __future__ import annotations

import itertools
import re
from collections.abc import Sequence

from pangrad.dialects.tensorflow._framework.op import public

__all__ = ["decode", "encode"]

_RUNS = re.compile(r"[^\W_]+|[\W_]+")


@public
def encode(text: str) -> list[str]:
    """The runs of letters and digits, and of all else. A single space between two words is left out."""
    runs = _RUNS.findall(text)
    return [run for place, run in enumerate(runs) if run != " " or place in (0, len(runs) - 1)]


@public
def decode(tokens: Sequence[str]) -> str:
    """The text that `encode` has split."""
    pairs = itertools.pairwise(["", *tokens])
    return "".join(" " * (before[:1].isalnum() and token[:1].isalnum()) + token for before, token in pairs)
