"""`tf.contrib.framework`: default arguments for a block of code, and lists of variables."""

from __future__ import annotations

import functools
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any

import numpy as np

import pangrad.dialects.tensorflow as tf
from pangrad.dialects.kit import paths
from pangrad.dialects.tensorflow import nest
from pangrad.dialects.tensorflow._framework import placement
from pangrad.dialects.tensorflow._framework.annotations import (
    DTypeLike,
    InitializerLike,
    Nested,
    Sizes,
    TensorFunction,
    TensorLike,
)
from pangrad.dialects.tensorflow._framework.op import public
from pangrad.dialects.tensorflow._framework.symbolic import Operation
from pangrad.dialects.tensorflow._framework.tensor import Tensor
from pangrad.dialects.tensorflow._runtime.variables import Variable
from pangrad.dialects.tensorflow._sessions.collections import GraphKeys, add_to_collection, get_collection
from pangrad.dialects.tensorflow._sessions.scopes import Scope, VariableScope
from pangrad.dialects.tensorflow._sessions.session import Session
from pangrad.dialects.tensorflow.compat.v1 import train
from pangrad.dialects.tensorflow.compat.v1._control import cond
from pangrad.dialects.tensorflow.compat.v1._sources import placeholder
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

if TYPE_CHECKING:
    from pangrad.dialects.tensorflow._runtime.variables import VariableAggregation, VariableSynchronization
    from pangrad.dialects.tensorflow._sessions.scopes import Getter

__all__ = [
    "add_arg_scope", "add_model_variable", "arg_scope", "argsort", "assign_from_checkpoint",
    "assign_from_checkpoint_fn", "assign_from_values", "assign_from_values_fn", "create_global_step",
    "current_arg_scope", "filter_variables", "get_global_step", "get_local_variables", "get_model_variables",
    "get_name_scope", "get_or_create_global_step", "get_trainable_variables", "get_unique_variable", "get_variables",
    "get_variables_by_name", "get_variables_by_suffix", "get_variables_to_restore", "has_arg_scope",
    "init_from_checkpoint", "is_tensor", "list_variables", "load_checkpoint", "load_variable", "local_variable",
    "model_variable", "nest", "smart_cond", "sort", "variable",
]  # fmt: skip

_Defaults = dict[Callable[..., Any], dict[str, Any]]
_defaults: ContextVar[_Defaults] = ContextVar("arg_scope")


@public
def add_arg_scope(func: Callable[..., Any]) -> Callable[..., Any]:
    """Let `arg_scope` give defaults to a function."""

    @functools.wraps(func)
    def scoped(*args: object, **kwargs: object) -> Tensor | Variable:
        return func(*args, **_defaults.get({}).get(scoped, {}) | kwargs)

    scoped.takes_arg_scope = True  # type: ignore[attr-defined]
    return scoped


@public
@contextmanager
def arg_scope(list_ops_or_scope: Iterable[Callable[..., object]] | _Defaults, **kwargs: object) -> Iterator[_Defaults]:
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
    caching_device: object = None, device: str | None = None, partitioner: object = None,
    custom_getter: Getter | None = None, use_resource: bool | None = None,
    synchronization: VariableSynchronization | None = None, aggregation: VariableAggregation | None = None,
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
    caching_device: object = None, device: str | None = None, partitioner: object = None,
    custom_getter: Getter | None = None, use_resource: bool | None = None,
    synchronization: VariableSynchronization | None = None, aggregation: VariableAggregation | None = None,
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
    scope: Scope | None = None, suffix: str | None = None, collection: str = GraphKeys.GLOBAL_VARIABLES
) -> list[Variable]:
    """The variables of a collection whose names have this prefix and suffix."""
    pattern = scope.name if isinstance(scope, VariableScope) else scope
    if suffix is not None:
        pattern = f"{pattern or ''}.*{suffix}{':' * (':' not in suffix)}"
    return get_collection(collection, pattern)


@public
def get_model_variables(scope: Scope | None = None, suffix: str | None = None) -> list[Variable]:
    """The model variables whose names have this prefix and suffix."""
    return get_variables(scope, suffix, GraphKeys.MODEL_VARIABLES)


@public
def get_trainable_variables(scope: Scope | None = None, suffix: str | None = None) -> list[Variable]:
    """The trainable variables whose names have this prefix and suffix."""
    return get_variables(scope, suffix, GraphKeys.TRAINABLE_VARIABLES)


@public
def get_variables_by_name(given_name: str, scope: Scope | None = None) -> list[Variable]:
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
) -> Callable[[Session], None]:
    """A function of a session that restores these variables from a checkpoint."""
    named = var_list if isinstance(var_list, dict) else {x.op.name: x for x in var_list}
    if ignore_missing_vars:
        reader = load_checkpoint(model_path)
        named = {name: x for name, x in named.items() if reader.has_tensor(name)}
    saver = train.Saver(named, reshape=reshape_variables, allow_empty=ignore_missing_vars)
    return lambda session: saver.restore(session, model_path)


@public
def current_arg_scope() -> _Defaults:
    """The defaults that `arg_scope`s give here, by function."""
    return _defaults.get({})


@public
def has_arg_scope(func: Callable[..., object]) -> bool:
    """Whether an `arg_scope` can give defaults to a function."""
    return hasattr(func, "takes_arg_scope")


@public
def add_model_variable(var: Variable) -> None:
    """Put a variable in the collection of model variables."""
    if not any(var is x for x in get_model_variables()):
        add_to_collection(GraphKeys.MODEL_VARIABLES, var)


@public(hints=("use_resource",))
def local_variable(
    initial_value: TensorLike, validate_shape: bool = True, name: str | None = None, use_resource: bool | None = None
) -> Variable:
    """A variable that is neither trained nor saved."""
    return Variable(
        initial_value, False, name=name, validate_shape=validate_shape, collections=[GraphKeys.LOCAL_VARIABLES]
    )


@public
def get_local_variables(scope: Scope | None = None, suffix: str | None = None) -> list[Variable]:
    """The local variables whose names have this prefix and suffix."""
    return get_variables(scope, suffix, GraphKeys.LOCAL_VARIABLES)


@public
def get_variables_by_suffix(suffix: str, scope: Scope | None = None) -> list[Variable]:
    """The variables whose names end so."""
    return get_variables(scope, suffix)


@public
def get_unique_variable(var_op_name: str) -> Variable:
    """The variable of this full name."""
    for x in get_variables(var_op_name):
        if x.op.name == var_op_name:
            return x
    raise ValueError(f"Couldn't find variable {var_op_name}")


@public
def filter_variables(
    var_list: Iterable[Variable], include_patterns: Collection[str] | None = None,
    exclude_patterns: Collection[str] | None = None, reg_search: bool = True,
) -> list[Variable]:  # fmt: skip
    """The variables whose names fit a pattern to include, if there are any, and none to exclude."""

    def fits(x: Variable, patterns: Collection[str]) -> bool:
        return any((re.search if reg_search else re.match)(pattern, x.name) for pattern in patterns)

    included = var_list if include_patterns is None else [x for x in var_list if fits(x, include_patterns)]
    return [x for x in included if not fits(x, exclude_patterns or ())]


@public
def assign_from_values(var_names_to_values: Mapping[str, TensorLike]) -> tuple[Operation, dict[Tensor, np.ndarray]]:
    """An op that gives these variables their values, and what to feed it."""
    return _assigning([(get_unique_variable(name.removesuffix(":0")), x) for name, x in var_names_to_values.items()])


def _assigning(pairs: Sequence[tuple[Variable, TensorLike]]) -> tuple[Operation, dict[Tensor, np.ndarray]]:
    feeds = {placeholder(x.dtype, x.shape): np.asarray(value).reshape(x.shape.as_list()) for x, value in pairs}
    return tf.group([x.assign(fed) for (x, _), fed in zip(pairs, feeds, strict=True)]), feeds


@public
def assign_from_values_fn(var_names_to_values: Mapping[str, TensorLike]) -> Callable[[Session], object]:
    """A function of a session that gives these variables their values."""
    assign, feeds = assign_from_values(var_names_to_values)
    return lambda session: session.run(assign, feeds)


@public
def assign_from_checkpoint(
    model_path: str, var_list: Nested, ignore_missing_vars: bool = False
) -> tuple[Operation, dict[Tensor, np.ndarray]]:
    """An op that gives these variables their values in a checkpoint, and what to feed it."""
    reader, pairs = load_checkpoint(model_path), []
    for name, x in (var_list if isinstance(var_list, dict) else {x.op.name: x for x in var_list}).items():
        if reader.has_tensor(name):
            x.shape.assert_is_compatible_with((value := reader.get_tensor(name)).shape)
            pairs.append((x, value))
        elif not ignore_missing_vars:
            raise ValueError(f"Checkpoint is missing variable [{name}]")
    return _assigning(pairs)


@public
def smart_cond(
    pred: TensorLike, true_fn: Callable[[], Nested], false_fn: Callable[[], Nested], name: str | None = None
) -> Nested:
    """`tf.cond`, which builds only one branch if the condition is known already."""
    known = tf.get_static_value(pred)
    return cond(pred, true_fn, false_fn, name=name) if known is None else true_fn() if known else false_fn()


is_tensor, sort, argsort, get_name_scope = tf.is_tensor, tf.sort, tf.argsort, tf.get_current_name_scope
paths(__name__, dict.fromkeys(["python.ops.variables", "python.framework.checkpoint_utils"], ".framework"))
paths(__name__, {"python.ops": ".framework"})
