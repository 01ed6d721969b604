"""Showing a program's error in the user's terms."""

from __future__ import annotations

from types import FrameType, TracebackType

from pangrad.core.errors import PangradError
from pangrad.core.tensor import BaseTensor
from pangrad.dialects import finder, modules
from pangrad.dialects.kit import unsupported_attribute


def explain_missing_method(error: BaseException) -> None:
    """For tensors with no `__getattr__` to say so, which would slow every op by a tenth on Python 3.11."""
    if not isinstance(error, AttributeError) or not isinstance(error.obj, BaseTensor):
        return
    if error.name and not error.name.startswith("_") and "has no attribute" in str(error):
        error.add_note(str(unsupported_attribute(error.obj, error.name)))


def users_traceback(error: BaseException) -> TracebackType | None:
    """Start at the user's code. If the message names the cause, end there too; else our frames may be the clue."""
    entries = []
    entry = error.__traceback__
    while entry is not None:
        entries.append(entry)
        entry = entry.tb_next
    innermost = entries[-1].tb_frame.f_code.co_filename
    explained = isinstance(error, PangradError) or innermost in (finder.__file__, modules.__file__)
    while entries and is_machinery(entries[0].tb_frame):
        del entries[0]
    kept = None
    for entry in reversed(entries):
        if not (explained and is_machinery(entry.tb_frame)):
            kept = TracebackType(kept, entry.tb_frame, entry.tb_lasti, entry.tb_lineno)
    return kept


def is_machinery(frame: FrameType) -> bool:
    return frame.f_globals.get("__name__", "").partition(".")[0] in ("pangrad", "runpy", "importlib")
