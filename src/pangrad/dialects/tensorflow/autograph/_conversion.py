"""Which callables are rewritten."""

from __future__ import annotations

import ast
import functools
import inspect
import os
import sysconfig
import types
from collections.abc import Callable
from typing import Any

import pangrad
from pangrad.core.trees import Tree
from pangrad.dialects.tensorflow._framework.annotations import Int
from pangrad.dialects.tensorflow._framework.context import executing_eagerly
from pangrad.dialects.tensorflow._framework.op import public
from pangrad.dialects.tensorflow.autograph import _statements
from pangrad.dialects.tensorflow.autograph._sources import rewritten, rewritten_tree

_LIBRARIES = (
    os.path.dirname(pangrad.__file__) + os.sep,
    *(sysconfig.get_path(name) + os.sep for name in ("stdlib", "purelib", "platlib")),
)


@public(hints=("experimental_optional_features",))
def to_graph(entity: Any, recursive: bool = True, experimental_optional_features: object = None) -> Any:
    """The callable, rewritten if it is the user's own and has a source. If `recursive`, so is what it calls."""
    if isinstance(entity, types.FunctionType):
        if entity.__code__.co_filename.startswith(_LIBRARIES):
            return entity
        return rewritten(entity, _RUNTIMES[bool(recursive)])
    if isinstance(entity, types.MethodType):
        return types.MethodType(to_graph(entity.__func__, recursive), entity.__self__)
    if isinstance(entity, functools.partial):
        return functools.partial(to_graph(entity.func, recursive), *entity.args, **entity.keywords)
    call = inspect.getattr_static(type(entity), "__call__", None)
    if isinstance(call, types.FunctionType) and (converted := to_graph(call, recursive)) is not call:
        return types.MethodType(converted, entity)
    return entity


@public(hints=("recursive", "experimental_optional_features"))
def to_code(
    entity: Callable[..., object], recursive: bool = True, experimental_optional_features: object = None
) -> str:
    """The source of a function as it is after the rewriting."""
    code = getattr(entity, "__code__", None)
    if code is None or (tree := rewritten_tree(code, code.co_filename)) is None:
        raise ValueError(f"{entity!r} is no plain function with a source. For a tf.function, pass its python_function.")
    tree.name = f"tf__{code.co_name.strip('<>')}"
    return ast.unparse(ast.fix_missing_locations(tree))


def _runtime(convert: Callable[[object], object]) -> types.SimpleNamespace:
    """What rewritten code calls: the statements, and `callee`, through which each function that it calls passes."""

    def callee(function: object) -> object:
        return function if executing_eagerly() else _statements.REPLACEMENTS.get(id(function)) or convert(function)

    return types.SimpleNamespace(**vars(_statements), callee=callee)


_RUNTIMES = {True: _runtime(to_graph), False: _runtime(lambda function: function)}


@public(hints=("level", "alsologtostdout"))
def set_verbosity(level: int, alsologtostdout: bool = False) -> None:
    """Accepted: the rewriting logs nothing."""


@public
def do_not_convert(func: Callable[..., Tree] | None = None) -> Callable[..., Tree]:
    """A decorator that keeps a function, and what it calls, from being rewritten."""
    if func is None:
        return do_not_convert

    @functools.wraps(func)
    def unconverted(*args: object, **kwargs: object) -> object:
        return func(*args, **kwargs)

    return unconverted


@public(hints=("parallel_iterations", "swap_memory", "maximum_iterations", "shape_invariants"))
def set_loop_options(
    parallel_iterations: int | None = None, swap_memory: bool | None = None, maximum_iterations: Int = None,
    shape_invariants: Tree = (),
) -> None:  # fmt: skip
    """A directive: the rewriting reads its arguments, where it is the first statement of a loop."""
