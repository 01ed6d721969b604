"""Finding the op whose gradient first holds a NaN."""

from __future__ import annotations

from pangrad.core.errors import AutogradError
from pangrad.core.whereabouts import Place

# For the whole process. While `tracing`, ops note where they were called; `checking` stops at a NaN as well.
tracing = checking = False


def nan_error(name: str, operand: int, place: Place | None) -> AutogradError:
    where = f" That op was called at {place}." if place else ""
    return AutogradError(f"The gradient of {name} returned nan values for its operand {operand}.{where}")
