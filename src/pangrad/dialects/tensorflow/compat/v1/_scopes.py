"""Variable scopes, and `get_variable`, which makes or shares a variable by its name."""

from __future__ import annotations

import copy
import enum
import functools
import inspect
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from pangrad.core.errors import UnsupportedError
from pangrad.dialects.tensorflow._framework import dtypes, graph
from pangrad.dialects.tensorflow._framework.basics import convert_to_tensor
from pangrad.dialects.tensorflow._framework.context import executing_eagerly
from pangrad.dialects.tensorflow._framework.shapes import TensorShape
from pangrad.dialects.tensorflow._runtime.variables import Variable
from pangrad.dialects.tensorflow.compat.v1 import initializers
from pangrad.dialects.tensorflow.compat.v1._collections import GraphKeys, add_to_collection, get_collection_ref

__all__ = [
    "AUTO_REUSE", "VariableScope", "get_local_variable", "get_variable", "get_variable_scope", "make_template",
    "name_scope", "no_regularizer", "variable_scope",
]  # fmt: skip

AUTO_REUSE = enum.Enum("_ReuseMode", ["AUTO_REUSE"]).AUTO_REUSE  # type: ignore[attr-defined]
_STATE_KEY = "__variable_scopes"


class VariableScope:
    def __init__(self, reuse: Any = False, name: str = "") -> None:
        self.reuse, self.name, self.original_name_scope = reuse, name, ""
        self.initializer = self.regularizer = self.custom_getter = self.constraint = None
        self.caching_device = self.partitioner = self.use_resource = None
        self.dtype = dtypes.float32

    def reuse_variables(self) -> None:
        self.reuse = True

    def set_initializer(self, initializer: Any) -> None:
        self.initializer = initializer

    def set_regularizer(self, regularizer: Any) -> None:
        self.regularizer = regularizer

    def set_custom_getter(self, custom_getter: Any) -> None:
        self.custom_getter = custom_getter

    def set_dtype(self, dtype: Any) -> None:
        self.dtype = dtype

    def set_caching_device(self, caching_device: Any) -> None:
        self.caching_device = caching_device

    def get_collection(self, name: str) -> list[Any]:
        return [x for x in get_collection_ref(name) if not self.name or x.name.startswith(self.name + "/")]

    def trainable_variables(self) -> list[Any]:
        return self.get_collection(GraphKeys.TRAINABLE_VARIABLES)

    def global_variables(self) -> list[Any]:
        return self.get_collection(GraphKeys.GLOBAL_VARIABLES)

    def local_variables(self) -> list[Any]:
        return self.get_collection(GraphKeys.LOCAL_VARIABLES)


class _State:
    """What a graph keeps of its variable scopes."""

    def __init__(self) -> None:
        self.scope = VariableScope()
        self.opened: Counter[str] = Counter()
        self.variables: dict[str, Variable] = {}
        self.eager_store: dict[str, Variable] | None = None  # without one, eager variables are never shared


def _state() -> _State:
    held = get_collection_ref(_STATE_KEY)
    if not held:
        held.append(_State())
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


def get_variable_scope() -> VariableScope:
    return _state().scope


def name_scope(name: str | None, default_name: str | None = None, values: Any = None) -> Any:
    return graph.name_scope((default_name or "") if name is None else name)


def _joined(outer: str, name: str) -> str:
    return f"{outer}/{name}" if outer else name


def _unused_name(state: _State, prefix: str) -> str:
    name, count = prefix, 0
    while state.opened[_joined(state.scope.name, name)]:
        count += 1
        name = f"{prefix}_{count}"
    return name


def _chained(inner: Any, outer: Any) -> Any:
    if outer is None:
        return inner
    return lambda getter, *args, **kwargs: inner(functools.partial(outer, getter), *args, **kwargs)


@contextmanager
def variable_scope(
    name_or_scope: Any, default_name: str | None = None, values: Any = None, initializer: Any = None,
    regularizer: Any = None, caching_device: Any = None, partitioner: Any = None, custom_getter: Any = None,
    reuse: Any = None, dtype: Any = None, use_resource: Any = None, constraint: Any = None,
    auxiliary_name_scope: bool = True,
) -> Iterator[VariableScope]:  # fmt: skip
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
        scope.name = _joined(outer.name, _unused_name(state, label) if name_or_scope is None else label)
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


def no_regularizer(_: Any) -> None:
    """Turns off the regularizer of an outer scope."""


def get_variable(
    name: str, shape: Any = None, dtype: Any = None, initializer: Any = None, regularizer: Any = None,
    trainable: bool | None = None, collections: Any = None, caching_device: Any = None, partitioner: Any = None,
    validate_shape: bool = True, use_resource: Any = None, custom_getter: Any = None, constraint: Any = None,
    synchronization: Any = None, aggregation: Any = None,
) -> Any:  # fmt: skip
    if partitioner is not None:
        raise UnsupportedError("pangrad doesn't partition variables. Leave out `partitioner`.")
    scope = get_variable_scope()
    if dtype is None and (initializer is None or callable(initializer)):
        dtype = scope.dtype
    arguments = {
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
        return getter(name=_joined(scope.name, name), **arguments)


def get_local_variable(name: str, *args: Any, collections: Any = None, **kwargs: Any) -> Any:
    kwargs.update(trainable=False, collections=[*(collections or ()), GraphKeys.LOCAL_VARIABLES])
    return get_variable(name, *args, **kwargs)


def _stored_variable(
    name: str, shape: Any = None, dtype: Any = None, initializer: Any = None, regularizer: Any = None,
    reuse: Any = None, **options: Any,
) -> Variable:  # fmt: skip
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


def _shared(variable: Variable, shape: TensorShape, dtype: Any, reuse: Any) -> Variable:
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


def _initial_value(name: str, shape: TensorShape, dtype: Any, initializer: Any, validate: bool) -> Callable[[], Any]:
    if initializer is not None and not callable(initializer):
        if shape.rank is not None:
            raise ValueError("If initializer is a constant, do not specify shape.")
        return lambda: convert_to_tensor(initializer, dtype)
    dtype = dtypes.as_dtype(dtype or dtypes.float32)
    if initializer is None:
        initializer = initializers.glorot_uniform if dtype.is_floating else initializers.zeros
    if isinstance(initializer, type):
        initializer = initializer()
    if shape.is_fully_defined():
        whole = {"partition_info": None} if "partition_info" in inspect.signature(initializer).parameters else {}
        return lambda: initializer(shape.as_list(), dtype=dtype, **whole)
    if validate and (shape.rank is not None or hasattr(initializer, "get_config")):
        raise ValueError(f"Shape of a new variable ({name}) must be fully defined, but instead was {shape}.")
    return initializer


class Template:
    """A function that makes its variables in the first call, and shares them in later ones."""

    def __init__(self, name: str, function: Callable[..., Any], unique_name: str | None, custom_getter: Any) -> None:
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
    def variables(self) -> list[Any]:
        return list(self._store.values()) or (self.variable_scope.global_variables() if self._called else [])

    @property
    def trainable_variables(self) -> list[Any]:
        return [variable for variable in self.variables if variable.trainable]


def make_template(
    name_: str, func_: Callable[..., Any], create_scope_now_: bool = False, unique_name_: str | None = None,
    custom_getter_: Any = None, **kwargs: Any,
) -> Template:  # fmt: skip
    template = Template(name_, functools.partial(func_, **kwargs), unique_name_, custom_getter_)
    if create_scope_now_:
        template._settle_scope()
    return template
