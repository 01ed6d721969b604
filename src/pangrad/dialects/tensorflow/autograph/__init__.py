"""`tf.autograph`: rewrites a function's source so that `if`, `while` and `for` work on symbolic tensors."""

from __future__ import annotations

import functools
import inspect
import os
import sysconfig
import types
from collections.abc import Callable
from typing import Any

import pangrad
from pangrad.dialects.declare import paths
from pangrad.dialects.tensorflow._framework.graph import converted as inner

__all__ = ["set_verbosity", "to_graph"]

_LIBRARIES = (
    os.path.dirname(pangrad.__file__) + os.sep,
    *(sysconfig.get_path(name) + os.sep for name in ("stdlib", "purelib", "platlib")),
)


def to_graph(entity: Any, recursive: bool = True, experimental_optional_features: Any = None) -> Any:
    """The callable, rewritten if it is the user's own and has a source. What it calls is rewritten in turn."""
    if isinstance(entity, types.FunctionType):
        if entity.__code__.co_filename.startswith(_LIBRARIES):
            return entity
        from pangrad.dialects.tensorflow.autograph._sources import rewritten

        return rewritten(entity)
    if isinstance(entity, types.MethodType):
        return types.MethodType(to_graph(entity.__func__), entity.__self__)
    if isinstance(entity, functools.partial):
        return functools.partial(to_graph(entity.func), *entity.args, **entity.keywords)
    call = inspect.getattr_static(type(entity), "__call__", None)
    if isinstance(call, types.FunctionType) and (converted := to_graph(call)) is not call:
        return types.MethodType(converted, entity)
    return entity


def set_verbosity(level: int, alsologtostdout: bool = False) -> None:
    """The rewriting logs nothing."""


def _do_not_convert(func: Callable[..., Any] | None = None) -> Any:
    if func is None:
        return _do_not_convert

    @functools.wraps(func)
    def unconverted(*args: Any, **kwargs: Any) -> Any:
        return func(*args, **kwargs)

    return unconverted


def _set_loop_options(
    parallel_iterations: Any = None, swap_memory: Any = None, maximum_iterations: Any = None, shape_invariants: Any = ()
) -> None:
    """A directive: the rewriting reads its arguments, where it is the first statement of a loop."""


paths(__name__, {"experimental": {"do_not_convert": _do_not_convert, "set_loop_options": _set_loop_options}})
