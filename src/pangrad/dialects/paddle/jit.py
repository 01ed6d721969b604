"""`to_static` records a function's ops and runs them fused. The Python still runs on every call."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

from pangrad.core.recording import recorded
from pangrad.dialects.kit import public
from pangrad.dialects.paddle.nn._base import Layer

__all__ = ["enable_to_static", "not_to_static", "to_static"]

_enabled = True


@public
def enable_to_static(enable_to_static_bool: bool) -> None:
    """With False, functions under `to_static` run op by op again."""
    global _enabled
    _enabled = enable_to_static_bool


def _run(function: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    if not _enabled:
        return function(*args, **kwargs)
    return recorded(functools.partial(function, *args, **kwargs))


@public(hints=("input_spec", "build_strategy", "backend", "full_graph"))
def to_static(
    function: Any = None,
    input_spec: Any = None,
    build_strategy: Any = None,
    backend: Any = None,
    *,
    full_graph: bool = False,
) -> Any:
    """Run a function's or a layer's ops as one fused program.

    Any shapes and control flow work, so the arguments that describe them change nothing.
    """
    if function is None:
        return to_static
    if isinstance(function, Layer):
        # Not a closure, which would defeat deepcopy; and wrapped, since Model reads forward's signature.
        vars(function)["forward"] = functools.update_wrapper(
            functools.partial(_run, function.forward), function.forward
        )
        return function
    return functools.wraps(function)(lambda *args, **kwargs: _run(function, *args, **kwargs))


@public
def not_to_static(func: Any = None) -> Any:
    """Returns the function as it is, since no source is ever converted."""
    return not_to_static if func is None else func
