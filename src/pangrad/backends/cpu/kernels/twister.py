"""The Mersenne Twister's recurrence. No word depends on the 226 before it, so a vector is made at once."""

from __future__ import annotations

from pangrad.backends.cpu.ir import Function, Pointer, Value
from pangrad.ops.twister import MIDDLE, STATE_WORDS, next_word


def twist_kernel(f: Function, words: Pointer, count: Value) -> None:
    """Append `count` words, a multiple of the lanes, to the state at the start."""
    lanes = f.target.lanes(words.dtype)
    for start in f.loop(count, lanes):
        at = words + start
        (at + STATE_WORDS).store(next_word(at.load(lanes), (at + 1).load(lanes), (at + MIDDLE).load(lanes)))
