"""Making or sharing a variable by its name."""

from __future__ import annotations

import functools
from collections.abc import Callable, Collection
from typing import TYPE_CHECKING, Any

from pangrad.dialects.tensorflow._framework import dtypes
from pangrad.dialects.tensorflow._framework.annotations import DTypeLike, InitializerLike, Sizes, TensorFunction
from pangrad.dialects.tensorflow._framework.op import public
from pangrad.dialects.tensorflow._runtime.variables import Variable
from pangrad.dialects.tensorflow._sessions.collections import GraphKeys
from pangrad.dialects.tensorflow._sessions.scopes import (
    get_variable_scope,
    joined,
    name_scope,
    stored_variable,
    storing_in,
    variable_scope,
)
from pangrad.dialects.tensorflow.compat.v1 import initializers

if TYPE_CHECKING:
    from pangrad.dialects.tensorflow._runtime.variables import VariableAggregation, VariableSynchronization
    from pangrad.dialects.tensorflow._sessions.scopes import Getter


@public
def no_regularizer(_: object) -> None:
    """Turns off the regularizer of an outer scope."""


@public(hints=("caching_device", "partitioner", "use_resource", "synchronization"))
def get_variable(
    name: str, shape: Sizes | None = None, dtype: DTypeLike | None = None, initializer: InitializerLike | None = None,
    regularizer: TensorFunction | None = None, trainable: bool | None = None,
    collections: Collection[str] | None = None, caching_device: object = None, partitioner: object = None,
    validate_shape: bool = True, use_resource: bool | None = None, custom_getter: Getter | None = None,
    constraint: TensorFunction | None = None, synchronization: VariableSynchronization | None = None,
    aggregation: VariableAggregation | None = None,
) -> Variable:  # fmt: skip
    """Make a variable under the current variable scope or, if that scope reuses, give the one of that name.

        w = tf.get_variable("w", [784, 10], initializer=tf.zeros_initializer())

    `initializer` is a function of a shape, or the values themselves; floats start as Glorot's uniform by default.
    What `regularizer` gives for the variable joins the regularization losses. It stays whole, whatever the
    `partitioner`.
    """
    scope = get_variable_scope()
    if dtype is None and (initializer is None or callable(initializer)):
        dtype = scope.dtype
    arguments: dict[str, Any] = {
        "shape": shape,
        "dtype": dtype,
        "initializer": scope.initializer if initializer is None else initializer,
        "regularizer": regularizer or scope.regularizer,
        "reuse": scope.reuse,
        "trainable": trainable is None or trainable,
        "collections": collections,
        "validate_shape": validate_shape,
        "constraint": constraint or scope.constraint,
    }
    arguments |= {} if aggregation is None else {"aggregation": aggregation}
    custom_getter = custom_getter or scope.custom_getter
    getter = _stored_variable if custom_getter is None else functools.partial(custom_getter, _stored_variable)
    with name_scope(None):
        found: Any = getter(name=joined(scope.name, name), **arguments)  # a custom getter may give a tensor instead
        return found


def _stored_variable(
    name: str, shape: Sizes | None = None, dtype: DTypeLike | None = None, initializer: InitializerLike | None = None,
    *args: Any, **options: Any,
) -> Variable:  # fmt: skip
    if initializer is None:
        is_float = dtypes.as_dtype(dtype or dtypes.float32).is_floating
        initializer = initializers.glorot_uniform if is_float else initializers.zeros
    return stored_variable(name, shape, dtype, initializer, *args, **options)


@public(hints=("trainable",))
def get_local_variable(
    name: str, shape: Sizes | None = None, dtype: DTypeLike | None = None, initializer: InitializerLike | None = None,
    regularizer: TensorFunction | None = None, trainable: bool = False, collections: Collection[str] | None = None,
    caching_device: object = None, partitioner: object = None, validate_shape: bool = True,
    use_resource: bool | None = None, custom_getter: Getter | None = None, constraint: TensorFunction | None = None,
    synchronization: VariableSynchronization | None = None, aggregation: VariableAggregation | None = None,
) -> Variable:  # fmt: skip
    """`get_variable` for a local variable, which is never trainable."""
    return get_variable(
        name, shape, dtype, initializer, regularizer, False, [*(collections or ()), GraphKeys.LOCAL_VARIABLES],
        caching_device, partitioner, validate_shape, use_resource, custom_getter, constraint, synchronization,
        aggregation,
    )  # fmt: skip


class Template:
    """A function that makes its variables in the first call, and shares them in later ones."""

    def __init__(
        self, name: str, function: Callable[..., Any], unique_name: str | None, custom_getter: Getter | None
    ) -> None:
        self.name, self.func = name, function
        self._open = functools.partial(variable_scope, unique_name, name, custom_getter=custom_getter)
        self.variable_scope: Any = None
        self._called, self._store = False, dict[str, Variable]()

    def _settle_scope(self) -> None:
        if self.variable_scope is None:
            with self._open(auxiliary_name_scope=False) as self.variable_scope:
                pass

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        self._settle_scope()
        with storing_in(self._store), variable_scope(self.variable_scope, reuse=self._called):
            result = self.func(*args, **kwargs)
        self._called = True
        return result

    @property
    def variables(self) -> list[Variable]:
        return list(self._store.values()) or (self.variable_scope.global_variables() if self._called else [])

    @property
    def trainable_variables(self) -> list[Variable]:
        return [variable for variable in self.variables if variable.trainable]


@public
def make_template(
    name_: str, func_: Callable[..., Any], create_scope_now_: bool = False, unique_name_: str | None = None,
    custom_getter_: Getter | None = None, **kwargs: Any,
) -> Template:  # fmt: skip
    """Wrap a function so that it makes its variables in the first call, and shares them in later ones."""
    template = Template(name_, functools.partial(func_, **kwargs), unique_name_, custom_getter_)
    if create_scope_now_:
        template._settle_scope()
    return template
