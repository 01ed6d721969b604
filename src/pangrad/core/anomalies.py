"""Finding the op whose gradient first holds a NaN."""

from __future__ import annotations

import traceback
from pathlib import Path

from pangrad.core.errors import AutogradError

_PACKAGE = str(Path(__file__).parents[1])

# For the whole process. While `tracing`, ops note the line that called them; `checking` stops at a NaN as well.
tracing = checking = False


def users_line() -> str:
    """The innermost line on the stack that is not ours."""
    places = ((frame.f_code.co_filename, line) for frame, line in traceback.walk_stack(None))
    return next((f"{name}:{line}" for name, line in places if not name.startswith(_PACKAGE)), "")


def nan_error(name: str, operand: int, line: str) -> AutogradError:
    where = f" That op was called at {line}." if line else ""
    return AutogradError(f"The gradient of {name} returned nan values for its operand {operand}.{where}")
