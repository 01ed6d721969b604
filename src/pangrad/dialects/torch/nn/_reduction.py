"""The choice of a reduction, for the losses that began as copies of the original's."""

from __future__ import annotations

from pangrad.dialects.kit import hints
from pangrad.dialects.torch.nn.functional._losses import chosen_reduction


def get_enum(reduction: str) -> int:
    return ("none", "mean", "sum").index(chosen_reduction(None, None, reduction))


@hints("emit_warning")
def legacy_get_string(size_average: bool | None, reduce: bool | None, emit_warning: bool = True) -> str:
    return chosen_reduction(size_average, reduce, "mean")


def legacy_get_enum(size_average: bool | None, reduce: bool | None, emit_warning: bool = True) -> int:
    return get_enum(legacy_get_string(size_average, reduce, emit_warning))
