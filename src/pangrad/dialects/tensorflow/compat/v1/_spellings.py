"""Arguments that 1.x takes under two names, and those that only have their default here."""

from __future__ import annotations

from typing import Any

from pangrad.core.errors import UnsupportedError


def either(default: Any = None, /, **spellings: Any) -> Any:
    """The one of these arguments that was given, which is to say that it isn't None."""
    given = {name: value for name, value in spellings.items() if value is not None}
    if len(given) > 1:
        raise ValueError("Cannot specify both {!r} and {!r}.".format(*given))
    return next(iter(given.values()), default)


def only_default(function: str, /, **arguments: object) -> None:
    for name, value in arguments.items():
        if value is not None:
            raise UnsupportedError(f"pangrad's {function} has no `{name}`. Leave it out.")
