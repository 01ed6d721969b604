"""Checks of arguments that many classes and functions share."""

from __future__ import annotations

import operator
from typing import Any

from pangrad.dialects.tensorflow.keras._state import Settings


def per_axis(value: Any, rank: int, name: str, least: int = 1) -> tuple[int, ...]:
    try:
        sizes = tuple(map(operator.index, value if hasattr(value, "__len__") else [value] * rank))
    except TypeError:
        sizes = ()
    if len(sizes) != rank or min(sizes) < least:
        raise ValueError(
            f"`{name}` must be an integer or a tuple of {rank} integers, each at least {least}, not {value!r}."
        )
    return sizes


def one_of(value: object, name: str, *choices: str) -> str:
    if str(value).lower() not in choices:
        raise ValueError(f"`{name}` must be one of {choices}, not {value!r}.")
    return str(value).lower()


def data_format_of(value: str | None) -> str:
    return one_of(value or Settings.data_format, "data_format", "channels_last", "channels_first")
