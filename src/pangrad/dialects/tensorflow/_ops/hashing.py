"""The hashes that TensorFlow's ids come from. Stored models depend on their exact values."""

from __future__ import annotations

import functools
import struct
from collections.abc import Iterable, Sequence

from pangrad.core.extras import import_extra

_MASK = 2**64 - 1
_MIX = 0xC6A4A7935BD1E995
_DEFAULT_KEY = 0xDECAFCAFFE


def fingerprint(value: bytes | int) -> int:
    """FarmHash's 64 bits, of bytes or of a number's digits."""
    farmhash = import_extra("farmhash", "hashing", "Hashing strings to ids")
    return farmhash.fingerprint64(value if isinstance(value, bytes) else str(value))


def _mixed(word: int) -> int:
    word = word * _MIX & _MASK
    return (word ^ word >> 47) * _MIX & _MASK


def _finished(word: int) -> int:
    word = (word ^ word >> 47) * _MIX & _MASK
    return word ^ word >> 47


def _joined(first: int, second: int) -> int:
    return _finished((first ^ _MIX ^ _mixed(second)) * _MIX & _MASK)


def cross_hash(values: Iterable[bytes | int], key: int | None = None) -> int:
    """One hash for a combination of strings and integers."""
    words = [fingerprint(x) if isinstance(x, bytes) else x & _MASK for x in values]
    return functools.reduce(_joined, words, key or _DEFAULT_KEY)


def murmur(text: bytes) -> int:
    """MurmurHash64A, with TensorFlow's seed."""
    whole = len(text) // 8
    state = _DEFAULT_KEY ^ (len(text) * _MIX & _MASK)
    for word in struct.unpack_from(f"<{whole}Q", text):
        state = (state ^ _mixed(word)) * _MIX & _MASK
    if rest := text[whole * 8 :]:
        state = (state ^ int.from_bytes(rest, "little")) * _MIX & _MASK
    return _finished(state)


def _sip_rounds(state: list[int], count: int) -> None:
    for _ in range(count):
        for total, other, turn in ((0, 1, 13), (2, 3, 16), (0, 3, 21), (2, 1, 17)):
            state[total] = (state[total] + state[other]) & _MASK
            state[other] = _rotated(state[other], turn) ^ state[total]
            if other == 1:
                state[total] = _rotated(state[total], 32)


def _rotated(word: int, bits: int) -> int:
    return (word << bits | word >> 64 - bits) & _MASK


def siphash(text: bytes, key: Sequence[int]) -> int:
    """SipHash-2-4, under a key of two words."""
    starts = struct.unpack(">4Q", b"somepseudorandomlygeneratedbytes")
    state = [start ^ (key[place % 2] & _MASK) for place, start in enumerate(starts)]
    for (word,) in struct.iter_unpack("<Q", text + bytes(7 - len(text) % 8) + bytes([len(text) % 256])):
        state[3] ^= word
        _sip_rounds(state, 2)
        state[0] ^= word
    state[2] ^= 0xFF
    _sip_rounds(state, 4)
    return state[0] ^ state[1] ^ state[2] ^ state[3]
