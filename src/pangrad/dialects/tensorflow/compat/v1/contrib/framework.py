"""`tf.contrib.framework`: default arguments for a block of code, and lists of variables."""

from __future__ import annotations

import functools
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from pangrad.dialects.tensorflow import nest
from pangrad.dialects.tensorflow._framework import placement
from pangrad.dialects.tensorflow._framework.annotations import DTypeLike, InitializerLike, Nested, Sizes, TensorFunction
from pangrad.dialects.tensorflow._framework.op import public
from pangrad.dialects.tensorflow._runtime.variables import Variable
from pangrad.dialects.tensorflow._sessions.collections import GraphKeys, get_collection
from pangrad.dialects.tensorflow._sessions.scopes import Scope, VariableScope
from pangrad.dialects.tensorflow.compat.v1 import train
from pangrad.dialects.tensorflow.compat.v1._variables import get_variable
from pangrad.dialects.tensorflow.compat.v1.train import (
    create_global_step,
    get_global_step,
    get_or_create_global_step,
    init_from_checkpoint,
    list_variables,
    load_checkpoint,
    load_variable,
)

__all__ = [
    "add_arg_scope", "arg_scope", "assign_from_checkpoint_fn", "create_global_step", "get_global_step",
    "get_model_variables", "get_or_create_global_step", "get_trainable_variables", "get_variables",
    "get_variables_by_name", "get_variables_to_restore", "init_from_checkpoint", "list_variables", "load_checkpoint",
    "load_variable", "model_variable", "nest", "variable",
]  # fmt: skip

_Defaults = dict[Callable[..., Any], dict[str, Any]]
_defaults: ContextVar[_Defaults] = ContextVar("arg_scope")


@public
def add_arg_scope(func: Callable[..., Any]) -> Callable[..., Any]:
    """Let `arg_scope` give defaults to a function."""

    @functools.wraps(func)
    def scoped(*args: Any, **kwargs: Any) -> Any:
        return func(*args, **_defaults.get({}).get(scoped, {}) | kwargs)

    scoped.takes_arg_scope = True  # type: ignore[attr-defined]
    return scoped


@public
@contextmanager
def arg_scope(list_ops_or_scope: Iterable[Callable[..., Any]] | _Defaults, **kwargs: Any) -> Iterator[_Defaults]:
    """A block in which the listed functions take these keywords by default, or a scope that is entered again."""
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


@public
@add_arg_scope
def variable(
    name: str, shape: Sizes | None = None, dtype: DTypeLike | None = None, initializer: InitializerLike | None = None,
    regularizer: TensorFunction | None = None, trainable: bool = True, collections: Collection[str] | None = None,
    caching_device: Any = None, device: str | None = None, partitioner: Any = None,
    custom_getter: Callable[..., Any] | None = None, use_resource: bool | None = None, synchronization: Any = None,
    aggregation: Any = None,
) -> Variable:  # fmt: skip
    """`get_variable`, on a device and with the defaults of an `arg_scope`."""
    with placement.device(device or ""):
        return get_variable(
            name, shape, dtype, initializer, regularizer, trainable, collections, caching_device, partitioner, True,
            use_resource, custom_getter, None, synchronization, aggregation,
        )  # fmt: skip


@public
@add_arg_scope
def model_variable(
    name: str, shape: Sizes | None = None, dtype: DTypeLike | None = None, initializer: InitializerLike | None = None,
    regularizer: TensorFunction | None = None, trainable: bool = True, collections: Collection[str] | None = None,
    caching_device: Any = None, device: str | None = None, partitioner: Any = None,
    custom_getter: Callable[..., Any] | None = None, use_resource: bool | None = None, synchronization: Any = None,
    aggregation: Any = None,
) -> Variable:  # fmt: skip
    """A `variable` that is also in the collection of model variables."""
    collections = [*(collections or ()), GraphKeys.GLOBAL_VARIABLES, GraphKeys.MODEL_VARIABLES]
    given = {"shape": shape, "dtype": dtype, "initializer": initializer, "regularizer": regularizer, "device": device}
    given |= {"trainable": trainable, "caching_device": caching_device, "partitioner": partitioner}
    given |= {"custom_getter": custom_getter, "use_resource": use_resource}
    given |= {"synchronization": synchronization, "aggregation": aggregation}
    # What isn't given here is left to an arg_scope of `variable`.
    return variable(name, collections=collections, **{key: value for key, value in given.items() if value is not None})


@public
def get_variables(
    scope: Scope | Any | None = None, suffix: str | None = None, collection: str = GraphKeys.GLOBAL_VARIABLES
) -> list[Variable]:
    """The variables of a collection whose names have this prefix and suffix."""
    pattern = scope.name if isinstance(scope, VariableScope) else scope
    if suffix is not None:
        pattern = f"{pattern or ''}.*{suffix}{':' * (':' not in suffix)}"
    return get_collection(collection, pattern)


@public
def get_model_variables(scope: Scope | Any | None = None, suffix: str | None = None) -> list[Variable]:
    """The model variables whose names have this prefix and suffix."""
    return get_variables(scope, suffix, GraphKeys.MODEL_VARIABLES)


@public
def get_trainable_variables(scope: Scope | Any | None = None, suffix: str | None = None) -> list[Variable]:
    """The trainable variables whose names have this prefix and suffix."""
    return get_variables(scope, suffix, GraphKeys.TRAINABLE_VARIABLES)


@public
def get_variables_by_name(given_name: str, scope: Scope | Any | None = None) -> list[Variable]:
    """The variables whose names, without their scopes, are this one."""
    return get_variables(scope, f"(^|/){given_name}")


@public
def get_variables_to_restore(
    include: Iterable[Scope] | None = None, exclude: Iterable[Scope] | None = None
) -> list[Variable]:
    """The variables in the scopes to include, or in all, less those in the scopes to exclude."""
    excluded = {id(x) for scope in exclude or () for x in get_variables(scope)}
    return [
        x for scope in ([None] if include is None else include) for x in get_variables(scope) if id(x) not in excluded
    ]


@public
def assign_from_checkpoint_fn(
    model_path: str, var_list: Nested, ignore_missing_vars: bool = False, reshape_variables: bool = False
) -> Callable[[Any], None]:
    """A function of a session that restores these variables from a checkpoint."""
    named = var_list if isinstance(var_list, dict) else {x.op.name: x for x in var_list}
    if ignore_missing_vars:
        reader = load_checkpoint(model_path)
        named = {name: x for name, x in named.items() if reader.has_tensor(name)}
    saver = train.Saver(named, reshape=reshape_variables, allow_empty=ignore_missing_vars)
    return lambda session: saver.restore(session, model_path)
