"""Programs print and compare the classes of common errors, so those reach them as the original's."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def raised_as(plain: type[Exception], native: type[Exception]) -> Iterator[None]:
    """A block, or a decorated function, in which a `native` error becomes a `plain` one with the same message."""
    try:
        yield
    except native as error:
        raise plain(str(error)) from None
