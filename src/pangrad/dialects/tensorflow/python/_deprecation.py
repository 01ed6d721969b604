"""`tensorflow.python.util.deprecation` and `tf_export`: decorators that libraries put on their functions."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import TypeVar

from pangrad.dialects.kit import public

__all__ = [
    "deprecated", "deprecated_arg_values", "deprecated_args", "deprecated_argument_lookup", "deprecated_endpoints",
    "keras_export", "silence", "tf_export",
]  # fmt: skip

F = TypeVar("F")
_PRINT_DEPRECATION_WARNINGS = False  # programs set this; there are no such warnings


@public(hints=("args", "kwargs"))
def deprecated(*args: object, **kwargs: object) -> Callable[[F], F]:
    """A decorator that leaves a function as it is."""
    return lambda function: function


deprecated_args = deprecated_arg_values = deprecated_endpoints = tf_export = keras_export = deprecated


@public
def deprecated_argument_lookup(new_name: str, new_value: F, old_name: str, old_value: F) -> F:
    """The one of two spellings of an argument that was given."""
    if old_value is not None and new_value is not None:
        raise ValueError(f"Cannot specify both {old_name!r} and {new_name!r}.")
    return new_value if old_value is None else old_value


@public
def silence() -> AbstractContextManager[None]:
    """A block without warnings of deprecation, as all are."""
    return nullcontext()
