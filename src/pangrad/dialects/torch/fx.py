"""pangrad doesn't trace Python into graphs of nodes. This holds what libraries need to be imported without that."""

from __future__ import annotations

from typing import TypeVar

from pangrad.dialects.kit import paths, public

__all__ = ["wrap"]

T = TypeVar("T")


@public
def wrap(fn_or_name: T) -> T:
    """A decorator that tells a tracer not to look inside a function. Here it changes nothing."""
    return fn_or_name


paths(__name__, {"_symbolic_trace": {"is_fx_tracing": lambda: False, "is_fx_symbolic_tracing": lambda: False}})
