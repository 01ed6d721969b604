"""`tf.contrib.framework`: default arguments for a block of code, and lists of variables."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from pangrad.dialects.declare import lazy
from pangrad.dialects.tensorflow import nest
from pangrad.dialects.tensorflow._framework import placement
from pangrad.dialects.tensorflow._runtime.checkpoint_files import load_checkpoint
from pangrad.dialects.tensorflow.compat.v1 import train
from pangrad.dialects.tensorflow.compat.v1._collections import GraphKeys, get_collection
from pangrad.dialects.tensorflow.compat.v1._scopes import get_variable

__all__ = [
    "add_arg_scope", "arg_scope", "assign_from_checkpoint_fn", "get_model_variables", "get_trainable_variables",
    "get_variables", "get_variables_by_name", "get_variables_to_restore", "model_variable", "nest", "variable",
]  # fmt: skip

_STEPS = ["create_global_step", "get_global_step", "get_or_create_global_step"]
lazy(__name__, {"..train": [*_STEPS, "init_from_checkpoint", "list_variables", "load_checkpoint", "load_variable"]})

_Defaults = dict[Callable[..., Any], dict[str, Any]]
_defaults: ContextVar[_Defaults] = ContextVar("arg_scope")


def add_arg_scope(func: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(func)
    def scoped(*args: Any, **kwargs: Any) -> Any:
        return func(*args, **_defaults.get({}).get(scoped, {}) | kwargs)

    scoped.takes_arg_scope = True  # type: ignore[attr-defined]
    return scoped


@contextmanager
def arg_scope(list_ops_or_scope: Any, **kwargs: Any) -> Iterator[_Defaults]:
    if isinstance(list_ops_or_scope, dict):
        if kwargs:
            raise ValueError("When attempting to re-use a scope by suppling a dictionary, kwargs must be empty.")
        scope = dict(list_ops_or_scope)
    else:
        scope = dict(_defaults.get({}))
        for function in list_ops_or_scope:
            if not hasattr(function, "takes_arg_scope"):
                raise ValueError(f"{function.__name__} is not decorated with @add_arg_scope")
            scope[function] = scope.get(function, {}) | kwargs
    token = _defaults.set(scope)
    try:
        yield scope
    finally:
        _defaults.reset(token)


@add_arg_scope
def variable(name: str, *args: Any, device: Any = None, **kwargs: Any) -> Any:
    with placement.device(device or ""):
        return get_variable(name, *args, **kwargs)


@add_arg_scope
def model_variable(name: str, *args: Any, collections: Any = None, **kwargs: Any) -> Any:
    collections = [*(collections or ()), GraphKeys.GLOBAL_VARIABLES, GraphKeys.MODEL_VARIABLES]
    return variable(name, *args, collections=collections, **kwargs)


def get_variables(scope: Any = None, suffix: Any = None, collection: str = GraphKeys.GLOBAL_VARIABLES) -> list[Any]:
    scope = getattr(scope, "name", scope)
    if suffix is not None:
        scope = f"{scope or ''}.*{suffix}{':' * (':' not in suffix)}"
    return get_collection(collection, scope)


def get_model_variables(scope: Any = None, suffix: Any = None) -> list[Any]:
    return get_variables(scope, suffix, GraphKeys.MODEL_VARIABLES)


def get_trainable_variables(scope: Any = None, suffix: Any = None) -> list[Any]:
    return get_variables(scope, suffix, GraphKeys.TRAINABLE_VARIABLES)


def get_variables_by_name(given_name: str, scope: Any = None) -> list[Any]:
    return get_variables(scope, f"(^|/){given_name}")


def get_variables_to_restore(include: Any = None, exclude: Any = None) -> list[Any]:
    excluded = {id(x) for scope in exclude or () for x in get_variables(scope)}
    return [
        x for scope in ([None] if include is None else include) for x in get_variables(scope) if id(x) not in excluded
    ]


def assign_from_checkpoint_fn(
    model_path: str, var_list: Any, ignore_missing_vars: bool = False, reshape_variables: bool = False
) -> Callable[[Any], None]:
    named = var_list if isinstance(var_list, dict) else {x.op.name: x for x in var_list}
    if ignore_missing_vars:
        reader = load_checkpoint(model_path)
        named = {name: x for name, x in named.items() if reader.has_tensor(name)}
    saver = train.Saver(named, reshape=reshape_variables, allow_empty=ignore_missing_vars)
    return lambda session: saver.restore(session, model_path)
