"""Variable scopes, and the variables that a graph shares by their names."""

from __future__ import annotations

import copy
import enum
import functools
import inspect
import threading
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from typing import Any, TypeAlias

from pangrad.dialects.tensorflow._framework import dtypes, graph
from pangrad.dialects.tensorflow._framework.annotations import (
    DTypeLike,
    InitializerLike,
    Sizes,
    TensorFunction,
    TensorLike,
)
from pangrad.dialects.tensorflow._framework.basics import convert_to_tensor
from pangrad.dialects.tensorflow._framework.context import executing_eagerly
from pangrad.dialects.tensorflow._framework.op import public
from pangrad.dialects.tensorflow._framework.shapes import TensorShape
from pangrad.dialects.tensorflow._framework.tensor import Tensor
from pangrad.dialects.tensorflow._runtime.variables import Variable
from pangrad.dialects.tensorflow._sessions.collections import GraphKeys, add_to_collection, get_collection_ref


class _ReuseMode(enum.Enum):
    AUTO_REUSE = 1


AUTO_REUSE = _ReuseMode.AUTO_REUSE  # share a variable if it exists, and make it if not
Reuse: TypeAlias = bool | _ReuseMode
Getter: TypeAlias = Callable[..., "Variable | Tensor"]  # takes the next getter, and the arguments of `get_variable`
_STATE_KEY = "__variable_scopes"


class VariableScope:
    """A prefix for the names of variables, with the defaults that `get_variable` takes under it."""

    def __init__(
        self, reuse: Reuse = False, name: str = "", initializer: InitializerLike | None = None,
        regularizer: TensorFunction | None = None, caching_device: object = None, partitioner: object = None,
        custom_getter: Getter | None = None, name_scope: str = "", dtype: DTypeLike = dtypes.float32,
        use_resource: bool | None = None, constraint: TensorFunction | None = None,
    ) -> None:  # fmt: skip
        self.reuse, self.name, self.original_name_scope, self.dtype = reuse, name, name_scope, dtype
        self.initializer, self.regularizer, self.constraint = initializer, regularizer, constraint
        self.custom_getter, self.caching_device, self.use_resource = custom_getter, caching_device, use_resource
        self.partitioner = partitioner

    def reuse_variables(self) -> None:
        self.reuse = True

    def set_initializer(self, initializer: InitializerLike) -> None:
        self.initializer = initializer

    def set_regularizer(self, regularizer: TensorFunction) -> None:
        self.regularizer = regularizer

    def set_custom_getter(self, custom_getter: Getter) -> None:
        self.custom_getter = custom_getter

    def set_dtype(self, dtype: DTypeLike) -> None:
        self.dtype = dtype

    def set_caching_device(self, caching_device: object) -> None:
        self.caching_device = caching_device

    def set_partitioner(self, partitioner: object) -> None:
        self.partitioner = partitioner

    def set_use_resource(self, use_resource: bool | None) -> None:
        self.use_resource = use_resource

    def get_collection(self, name: str) -> list[Any]:
        return [x for x in get_collection_ref(name) if not self.name or x.name.startswith(self.name + "/")]

    def trainable_variables(self) -> list[Variable]:
        return self.get_collection(GraphKeys.TRAINABLE_VARIABLES)

    def global_variables(self) -> list[Variable]:
        return self.get_collection(GraphKeys.GLOBAL_VARIABLES)

    def local_variables(self) -> list[Variable]:
        return self.get_collection(GraphKeys.LOCAL_VARIABLES)


Scope: TypeAlias = str | VariableScope


class _State(threading.local):
    """What a graph keeps of its variable scopes. Each thread has scopes of its own, and all share the variables."""

    def __init__(self, variables: dict[str, Variable]) -> None:
        self.scope, self.variables = VariableScope(), variables
        self.opened: Counter[str] = Counter()
        self.eager_store: dict[str, Variable] | None = None  # without one, eager variables are never shared


def _state() -> _State:
    held = get_collection_ref(_STATE_KEY)
    if not held:
        held.append(_State({}))  # if two threads get here, both take the first
    return held[0]


@contextmanager
def storing_in(store: dict[str, Variable]) -> Iterator[None]:
    """Have `get_variable` share eager variables, through `store`."""
    state = _state()
    before, state.eager_store = state.eager_store, store
    try:
        yield
    finally:
        state.eager_store = before


@public
def get_variable_scope() -> VariableScope:
    """The innermost variable scope."""
    return _state().scope


@public(hints=("values",))
def name_scope(name: str | None, default_name: str | None = None, values: object = None) -> AbstractContextManager[str]:
    """A block whose ops have a prefix in their names: `name` or, if that is None, `default_name`."""
    return graph.name_scope((default_name or "") if name is None else name)


def joined(outer: str, name: str) -> str:
    return f"{outer}/{name}" if outer else name


def _unused_name(state: _State, prefix: str) -> str:
    name, count = prefix, 0
    while state.opened[joined(state.scope.name, name)]:
        count += 1
        name = f"{prefix}_{count}"
    return name


def _chained(inner: Getter, outer: Getter | None) -> Getter:
    if outer is None:
        return inner
    return lambda getter, *args, **kwargs: inner(functools.partial(outer, getter), *args, **kwargs)


@public(hints=("values", "caching_device", "partitioner", "use_resource"))
@contextmanager
def variable_scope(
    name_or_scope: Scope | None, default_name: str | None = None, values: object = None,
    initializer: InitializerLike | None = None, regularizer: TensorFunction | None = None,
    caching_device: object = None, partitioner: object = None, custom_getter: Getter | None = None,
    reuse: Reuse | None = None, dtype: DTypeLike | None = None, use_resource: bool | None = None,
    constraint: TensorFunction | None = None, auxiliary_name_scope: bool = True,
) -> Iterator[VariableScope]:  # fmt: skip
    """A block whose variables have a prefix in their names, and take its settings as their defaults.

        with tf.variable_scope("encoder", reuse=tf.AUTO_REUSE):
            w = tf.get_variable("w", [3, 2])  # encoder/w, the same variable each time

    With no name, the scope is `default_name`, numbered so that it is new. Variables stay whole under a `partitioner`.
    """
    if name_or_scope is None and default_name is None:
        raise TypeError("If default_name is None then name_or_scope is required")
    if name_or_scope is None and reuse:
        raise ValueError("reuse=True cannot be used without a name_or_scope")
    if not isinstance(name_or_scope, str | VariableScope | None):
        raise TypeError(f"VariableScope: name_or_scope must be a string or VariableScope, not {name_or_scope!r}.")
    state = _state()
    outer, opened_before = state.scope, None
    if isinstance(name_or_scope, VariableScope):
        scope, label = copy.copy(name_or_scope), name_or_scope.name.rpartition("/")[2]
        opened_before = state.opened.copy()
    else:
        scope, label = copy.copy(outer), str(default_name) if name_or_scope is None else name_or_scope
        scope.name = joined(outer.name, _unused_name(state, label) if name_or_scope is None else label)
    given = {"initializer": initializer, "regularizer": regularizer, "dtype": dtype, "constraint": constraint}
    vars(scope).update({key: value for key, value in given.items() if value is not None})
    scope.reuse = reuse or scope.reuse
    if custom_getter is not None:
        scope.custom_getter = _chained(custom_getter, scope.custom_getter)
    with ExitStack() as stack:
        if label and auxiliary_name_scope:
            stack.enter_context(name_scope(label))
        if opened_before is None:
            scope.original_name_scope = (current := graph.get_current_name_scope()) and current + "/"
        state.opened[scope.name] += 1
        state.scope = scope
        try:
            yield scope
        finally:
            state.scope = outer
            if opened_before is not None:
                state.opened = opened_before
            else:
                # Entered again, the scope numbers its unnamed layers from the start, and so finds their variables.
                for inner in [name for name in state.opened if name.startswith(scope.name + "/")]:
                    del state.opened[inner]


def stored_variable(
    name: str, shape: Sizes | None = None, dtype: DTypeLike | None = None, initializer: InitializerLike | None = None,
    regularizer: TensorFunction | None = None, reuse: Reuse | None = None, **options: Any,
) -> Variable:  # fmt: skip
    """The variable of this full name, which is made if it is new."""
    state, shape = _state(), TensorShape(shape)
    store = state.variables
    if graph.executing_eagerly_outside_functions():
        store, reuse = {} if state.eager_store is None else state.eager_store, AUTO_REUSE
    if name in store:
        return _shared(store[name], shape, dtype, reuse)
    if reuse is True:
        raise ValueError(
            f"Variable {name} does not exist, or was not created with tf.get_variable(). "
            "Did you mean to set reuse=tf.AUTO_REUSE in VarScope?"
        )
    start = _initial_value(name, shape, dtype, initializer, options.get("validate_shape", True))
    variable = store[name] = Variable(start, name=name, **options)
    if regularizer is not None and not executing_eagerly():
        with graph.init_scope(), name_scope(f"{name}/Regularizer/"):
            if (penalty := regularizer(variable)) is not None:
                add_to_collection(GraphKeys.REGULARIZATION_LOSSES, penalty)
    return variable


def _shared(variable: Variable, shape: TensorShape, dtype: DTypeLike | None, reuse: Reuse | None) -> Variable:
    name = variable._name
    if not reuse:
        raise ValueError(
            f"Variable {name} already exists, disallowed. Did you mean to set reuse=True or reuse=tf.AUTO_REUSE in "
            "VarScope? Originally defined at {}:{}.".format(*variable.op.node.site)
        )
    if not shape.is_compatible_with(variable.shape):
        raise ValueError(f"Trying to share variable {name}, but specified shape {shape} and found {variable.shape}.")
    if dtype is not None and dtypes.as_dtype(dtype) is not variable.dtype:
        raise ValueError(f"Trying to share variable {name}, but specified {dtype!r} and found {variable.dtype!r}.")
    return variable


def _initial_value(
    name: str, shape: TensorShape, dtype: DTypeLike | None, initializer: Any, validate: bool
) -> Callable[[], TensorLike]:
    if not callable(initializer):
        if shape.rank is not None:
            raise ValueError("If initializer is a constant, do not specify shape.")
        return lambda: convert_to_tensor(initializer, dtype)
    dtype = dtypes.as_dtype(dtype or dtypes.float32)
    if isinstance(initializer, type):
        initializer = initializer()
    if shape.is_fully_defined():
        whole = {"partition_info": None} if "partition_info" in inspect.signature(initializer).parameters else {}
        return lambda: initializer(shape.as_list(), dtype=dtype, **whole)
    if validate and (shape.rank is not None or hasattr(initializer, "get_config")):
        raise ValueError(f"Shape of a new variable ({name}) must be fully defined, but instead was {shape}.")
    return initializer
