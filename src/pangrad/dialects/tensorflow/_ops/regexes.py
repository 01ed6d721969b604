"""Regular expressions on bytes. They are RE2's, as TensorFlow's are."""

from __future__ import annotations

import re
from functools import lru_cache

import re2

from pangrad.dialects.tensorflow.errors import InvalidArgumentError

_ESCAPE = re.compile(rb"\\(.?)", re.DOTALL)


@lru_cache(maxsize=256)
def _compiled(pattern: bytes) -> re.Pattern[bytes]:
    options = re2.Options()
    options.log_errors = False
    try:
        return re2.compile(pattern, options)
    except re2.error as error:
        raise InvalidArgumentError(f"Invalid pattern: {pattern!r}, error: {error}") from None


@lru_cache(maxsize=256)
def _template(rewrite: bytes, groups: int) -> list[bytes | int]:
    """Pieces of text, and numbers of groups."""
    pieces: list[bytes | int] = []
    for place, piece in enumerate(_ESCAPE.split(rewrite)):
        if place % 2 == 0 or piece == b"\\":
            pieces.append(piece)
        elif piece.isdigit() and int(piece) <= groups:
            pieces.append(int(piece))
        else:
            raise InvalidArgumentError(f"In the rewrite {rewrite!r}, a backslash must come before another or a group.")
    return pieces


def matches(text: bytes, pattern: bytes) -> bool:
    return _compiled(pattern).fullmatch(text) is not None


def replaced(text: bytes, pattern: bytes, rewrite: bytes, everywhere: bool) -> bytes:
    regex = _compiled(pattern)
    template, pieces, done = _template(rewrite, regex.groups), [], None
    for match in regex.finditer(text):
        start, end = match.span()
        if start == end and (start == done or _inside_character(text, start)):
            continue  # unlike Python, RE2 takes no empty match right after another match
        pieces += [text[done:start], *(x if isinstance(x, bytes) else match.group(x) or b"" for x in template)]
        done = end
        if not everywhere:
            break
    return b"".join([*pieces, text[done:]])


def _inside_character(text: bytes, place: int) -> bool:
    return 0 < place < len(text) and text[place] & 0xC0 == 0x80
