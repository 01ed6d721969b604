"""Variables: handles to a tensor that is written in place."""

from __future__ import annotations

import enum
import functools
import weakref
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from pangrad import ops
from pangrad.core import capturing
from pangrad.core.errors import ShapeError, UnsupportedError
from pangrad.core.state import state
from pangrad.core.tape import next_order
from pangrad.dialects.kit import hints
from pangrad.dialects.tensorflow._framework import dtypes
from pangrad.dialects.tensorflow._framework.annotations import DTypeLike, Ints, Message, ShapeLike, TensorLike
from pangrad.dialects.tensorflow._framework.basics import convert_to_tensor, identity
from pangrad.dialects.tensorflow._framework.context import (
    Behavior,
    context,
    count_gradient,
    default_session,
    executing_eagerly,
)
from pangrad.dialects.tensorflow._framework.graph import (
    Graph,
    get_current_name_scope,
    get_default_graph,
    init_scope,
    inside_function,
    outermost_graph,
)
from pangrad.dialects.tensorflow._framework.op import Input, Opaque, op, require
from pangrad.dialects.tensorflow._framework.placement import Machine, Request, device_for_variable, reporting_exhaustion
from pangrad.dialects.tensorflow._framework.shapes import Shaped, TensorShape, shape_of
from pangrad.dialects.tensorflow._framework.symbolic import Operation, SymbolicTensor
from pangrad.dialects.tensorflow._framework.tensor import (
    EagerTensor,
    HasValue,
    StringTensor,
    Tensor,
    VariableMemory,
    values_text,
)
from pangrad.dialects.tensorflow._ops.indexing import decoded_index, encoded_index, gather, gather_nd, getitem
from pangrad.dialects.tensorflow._ops.slices import IndexedSlices
from pangrad.dialects.tensorflow._runtime import replicas
from pangrad.dialects.tensorflow.errors import FailedPreconditionError
from pangrad.graph import deferred
from pangrad.ops.expr import Expr

if TYPE_CHECKING:
    from pangrad.dialects.tensorflow._runtime.tape import GradientTape
    from pangrad.dialects.tensorflow._sessions.session import Session

Initial: TypeAlias = TensorLike | Callable[[], TensorLike]
Updated: TypeAlias = "Variable | Any"  # the variable itself; in a 1.x graph, a tensor of its new value


class VariableSynchronization(enum.Enum):
    """When the replicas of a variable are brought together."""

    AUTO, NONE, ON_WRITE, ON_READ = 0, 1, 2, 3


class VariableAggregation(enum.Enum):
    """How the values that several replicas assign to a variable become one."""

    NONE, SUM, MEAN, ONLY_FIRST_REPLICA = 0, 1, 2, 3


# Those from which a gradient may yet be taken. A WeakSet can't be walked while another thread adds to it.
unspent_tapes: set[weakref.ref[GradientTape]] = set()
waiting_restorations: weakref.WeakSet[Any] = weakref.WeakSet()  # of checkpoints with values that nothing has taken yet


def resume_restorations() -> None:
    for restoration in sorted(waiting_restorations, key=lambda each: -each.serial):
        restoration.resume()


class Variable(HasValue):
    """A tensor that can be changed, such as a weight. A GradientTape watches those that are `trainable`.

    Made in eager code or in a function, it holds its value. Made in a 1.x graph, each session holds one for it.
    `initial_value` decides its shape and dtype, and an optimizer applies `constraint` after each update.

    >>> v = tf.Variable([1.0, 2.0])
    >>> v.assign_add([0.5, 0.5]).numpy()
    array([1.5, 2.5], dtype=float32)
    """

    _graph: Any = None
    _request: Request | None = None  # of the device scopes in which it was made
    _is_taped = False  # whether a graph's gradient may need its values: it gets one, or a taped op has read it
    initializer: Any = None
    dtype: dtypes.DType

    @hints("caching_device", "import_scope", "use_resource", "experimental_enable_variable_lifting")
    def __init__(
        self,
        initial_value: Initial | None = None,
        trainable: bool | None = None,
        validate_shape: bool = True,
        caching_device: str | None = None,
        name: str | None = None,
        variable_def: Message = None,
        dtype: DTypeLike | None = None,
        import_scope: str | None = None,
        constraint: Callable[[Any], TensorLike] | None = None,
        synchronization: VariableSynchronization = VariableSynchronization.AUTO,
        aggregation: VariableAggregation = VariableAggregation.NONE,
        shape: Ints = None,
        experimental_enable_variable_lifting: bool = True,
        *,
        collections: Iterable[str] | None = None,
        use_resource: bool | None = None,
    ) -> None:
        if variable_def is not None:
            raise UnsupportedError("pangrad can't make a tf.Variable from a `variable_def`.")
        if initial_value is None:
            raise ValueError("The `initial_value` arg to `tf.Variable` must be specified.")
        self._trainable = synchronization is not VariableSynchronization.ON_READ if trainable is None else trainable
        self._differentiable, self._order = self._trainable, next_order()
        self.constraint, self.synchronization, self.aggregation = constraint, synchronization, aggregation
        self._request = context.device
        name, graph = name or "Variable", outermost_graph()
        if inside_function():
            get_default_graph().add_to_collection("created_variables", self)
        if graph is None:
            self._name = f"{get_current_name_scope()}/{name}".lstrip("/") if name[-1] != "/" else name[:-1]
            self._start_eagerly(initial_value, dtype, shape if validate_shape else TensorShape(None))
            if (strategy := replicas.strategy.get()) is not None:
                with init_scope():
                    strategy._adopt(self, tally="local_variables" in (collections or ()))
        else:
            with init_scope(), graph.name_scope(name) as scope:
                self._graph, self._name = graph, scope[:-1]
                self._start_in_graph(initial_value, dtype, shape if validate_shape else TensorShape(None))
            keys = ["variables"] if collections is None else list(collections)
            graph.add_to_collections(keys + ["trainable_variables"] * self._trainable, self)

    def _declare(self, initial_value: Initial, dtype: DTypeLike | None, shape: ShapeLike) -> Tensor:
        value = convert_to_tensor(
            initial_value() if callable(initial_value) else initial_value, dtype, name="initial_value"
        )
        self.dtype, self._shape = value.dtype, value.shape if shape is None else TensorShape(shape)
        self._shape.assert_is_compatible_with(value.shape)
        return value

    def _start_eagerly(self, initial_value: Initial, dtype: DTypeLike | None, shape: ShapeLike) -> None:
        if isinstance(initial_value, SymbolicTensor):
            initial_value = _evaluated(initial_value)
        with init_scope():
            self._replace(self._declare(initial_value, dtype, shape))
        if waiting_restorations:
            self._fresh_memory = vars(self).pop("_memory")

    @functools.cached_property
    def _memory(self) -> Any:
        """Reached only at the first use of a variable made while a checkpoint waits. By then something holds it."""
        vars(self)["_memory"] = vars(self).pop("_fresh_memory", None)
        resume_restorations()
        return vars(self)["_memory"]

    def _start_in_graph(self, initial_value: Initial, dtype: DTypeLike | None, shape: ShapeLike) -> None:
        self.initial_value = self._declare(initial_value, dtype, shape)
        if shape is None and not self._shape.is_fully_defined():
            raise ValueError(f"The initial value of {self._name} must have a known shape, not {self._shape}.")
        self._snapshot = _read(self, name=self._name + "/")
        self._request = self._snapshot.op.request
        self.initializer = _initialize(self, self.initial_value, name="Assign").op

    @property
    def _tensor(self) -> Any:
        """The tensor that holds the value. Call `before_write` before changing it in place."""
        tensor = self._memory if self._graph is None else self._held()
        if tensor is None and self._graph is not None:
            file, line = self.op.node.site
            raise FailedPreconditionError(
                f"Attempting to use uninitialized value {self._name}, made at {file}:{line}. "
                "Run tf.global_variables_initializer() first, or restore a checkpoint."
            )
        if state.capture is not None:
            state.capture.source(tensor, self._held)
        return tensor

    def _held(self) -> Any:
        """None for a variable of a graph that the running session hasn't initialized."""
        if self._graph is None:
            return self._memory
        tensor: Any = None if context.session is None else context.session.state.get(id(self))
        is_untracked = isinstance(tensor, EagerTensor) and tensor._node is None
        return self._tracked(tensor) if self._differentiable and is_untracked else tensor

    def _tracked(self, tensor: EagerTensor) -> EagerTensor:
        self._is_taped |= self.dtype.has_gradients
        return ops.set_requires_grad(tensor) if self.dtype.has_gradients else tensor

    def _replace(self, value: Any) -> None:
        capturing.refuse()
        if isinstance(value, StringTensor):
            tensor: Any = StringTensor(value.array.copy())
        else:
            home = device_for_variable(value, self._request) if Machine.may_have_gpu else ops.device(value)
            with reporting_exhaustion():
                tensor = ops.as_class(ops.copy(ops.to_device(ops.borrow(value), home)), VariableMemory)
            tensor = self._tracked(tensor) if self._differentiable else tensor
        if self._graph is None:
            self._memory = tensor
        else:
            context.session.state[id(self)] = tensor

    def _allow_gradient(self) -> None:
        self._differentiable = True
        if self._graph is None:
            self._tracked(self._memory)

    def _operand(self) -> Any:
        for tape in context.tapes:
            tape._note_read(self)
        return self._tensor

    def _peek(self) -> np.ndarray:
        if not executing_eagerly():
            raise NotImplementedError("A variable's value can be read by Python only when executing eagerly.")
        return self._tensor._peek()

    @property
    def name(self) -> str:
        return f"{self._name}:0"

    @property
    def device(self) -> str:
        if self._graph is not None:
            return self.op.device
        return vars(self)["_memory" if "_memory" in vars(self) else "_fresh_memory"].device

    @property
    def trainable(self) -> bool:
        return self._trainable

    @property
    def shape(self) -> TensorShape:
        return shape_of(self._shape.sizes)

    @property
    def op(self) -> Operation:
        if self._graph is None:
            raise AttributeError("An eager variable has no `op`.")
        return self._snapshot.op

    @property
    def graph(self) -> Graph:
        return self.op.graph

    def set_shape(self, shape: ShapeLike) -> None:
        self._shape = self._shape.merge_with(shape)

    def read_value(self) -> Tensor:
        """The value now, as a tensor that later changes leave alone."""
        return identity(self, name="read")

    value = read_value

    def initialized_value(self) -> Tensor:
        """The value or, in a session that hasn't initialized the variable yet, the one that it will start with."""
        if self._graph is None:
            return self.read_value()
        with init_scope():
            return _value_or_start(self, self.initial_value)

    def eval(self, session: Session | None = None) -> Any:
        return (session or default_session()).run(self)

    def load(self, value: TensorLike, session: Session | None = None) -> None:
        if self._graph is None:
            self.assign(value)
        else:
            with self._graph.running(session or default_session()):
                self.assign(value)

    def _change(
        self, function: Callable[..., Tensor | None], value: TensorLike, *arguments: object, name: str | None = None
    ) -> Updated:
        if not (isinstance(value, Variable) and value.dtype is self.dtype):
            value = convert_to_tensor(value, self.dtype, name="value")
        result = function(self, value, *arguments, name=name)
        return result if self._graph is not None and not executing_eagerly() else self

    @hints("use_locking", "read_value")
    def assign(
        self, value: TensorLike, use_locking: bool | None = None, name: str | None = None, read_value: bool = True
    ) -> Updated:
        """Replace the value by one of the same shape."""
        return self._change(_assign, replicas.to_assign(self, value), name=name)

    @hints("use_locking", "read_value")
    def assign_add(
        self, delta: TensorLike, use_locking: bool | None = None, name: str | None = None, read_value: bool = True
    ) -> Updated:
        """Add to the value."""
        return self._change(_add_to, replicas.to_assign(self, delta), 1, name=name or "AssignAdd")

    @hints("use_locking", "read_value")
    def assign_sub(
        self, delta: TensorLike, use_locking: bool | None = None, name: str | None = None, read_value: bool = True
    ) -> Updated:
        """Take from the value."""
        return self._change(_add_to, replicas.to_assign(self, delta), -1, name=name or "AssignSub")

    def _scatter(self, indices: TensorLike, updates: TensorLike, mode: str, nested: bool, name: str | None) -> Updated:
        return self._change(_scatter, updates, indices, mode, nested, name=name)

    @hints("use_locking")
    def scatter_update(
        self, sparse_delta: IndexedSlices, use_locking: bool = False, name: str | None = None
    ) -> Updated:
        """Set the rows that `sparse_delta` names."""
        return self._scatter(sparse_delta.indices, sparse_delta.values, "update", False, name)

    @hints("use_locking")
    def scatter_add(self, sparse_delta: IndexedSlices, use_locking: bool = False, name: str | None = None) -> Updated:
        """Add to the rows that `sparse_delta` names."""
        return self._scatter(sparse_delta.indices, sparse_delta.values, "add", False, name)

    @hints("use_locking")
    def scatter_sub(self, sparse_delta: IndexedSlices, use_locking: bool = False, name: str | None = None) -> Updated:
        """Take from the rows that `sparse_delta` names."""
        return self._scatter(sparse_delta.indices, sparse_delta.values, "sub", False, name)

    @hints("use_locking")
    def scatter_mul(self, sparse_delta: IndexedSlices, use_locking: bool = False, name: str | None = None) -> Updated:
        """Multiply the rows that `sparse_delta` names."""
        return self._scatter(sparse_delta.indices, sparse_delta.values, "mul", False, name)

    @hints("use_locking")
    def scatter_max(self, sparse_delta: IndexedSlices, use_locking: bool = False, name: str | None = None) -> Updated:
        """Raise to the updates the rows that `sparse_delta` names."""
        return self._scatter(sparse_delta.indices, sparse_delta.values, "max", False, name)

    @hints("use_locking")
    def scatter_min(self, sparse_delta: IndexedSlices, use_locking: bool = False, name: str | None = None) -> Updated:
        """Lower to the updates the rows that `sparse_delta` names."""
        return self._scatter(sparse_delta.indices, sparse_delta.values, "min", False, name)

    def scatter_nd_update(self, indices: TensorLike, updates: TensorLike, name: str | None = None) -> Updated:
        """Set the slices that the last axis of `indices` points to."""
        return self._scatter(indices, updates, "update", True, name)

    def scatter_nd_add(self, indices: TensorLike, updates: TensorLike, name: str | None = None) -> Updated:
        """Add to the slices that the last axis of `indices` points to."""
        return self._scatter(indices, updates, "add", True, name)

    def scatter_nd_sub(self, indices: TensorLike, updates: TensorLike, name: str | None = None) -> Updated:
        """Take from the slices that the last axis of `indices` points to."""
        return self._scatter(indices, updates, "sub", True, name)

    def scatter_nd_mul(self, indices: TensorLike, updates: TensorLike, name: str | None = None) -> Updated:
        """Multiply the slices that the last axis of `indices` points to."""
        return self._scatter(indices, updates, "mul", True, name)

    def scatter_nd_max(self, indices: TensorLike, updates: TensorLike, name: str | None = None) -> Updated:
        """Raise to the updates the slices that the last axis of `indices` points to."""
        return self._scatter(indices, updates, "max", True, name)

    def scatter_nd_min(self, indices: TensorLike, updates: TensorLike, name: str | None = None) -> Updated:
        """Lower to the updates the slices that the last axis of `indices` points to."""
        return self._scatter(indices, updates, "min", True, name)

    def sparse_read(self, indices: TensorLike, name: str | None = None) -> Tensor:
        """The rows that `indices` name."""
        return gather(self, indices, name=name)

    def gather_nd(self, indices: TensorLike, name: str | None = None) -> Tensor:
        """The slices that the last axis of `indices` points to."""
        return gather_nd(self, indices, name=name)

    def __getitem__(self, key: object) -> Any:
        part: Any = getitem(self, key)
        part.assign = lambda value, name=None: self._change(_assign_part, value, encoded_index(key), name=name)
        return part

    def _no_augmented_assignment(self, _other: object) -> Any:
        if self._graph is not None:
            return NotImplemented
        raise RuntimeError("`variable += value` and the like are not supported. Use `variable.assign_add(value)`.")

    __iadd__ = __isub__ = __imul__ = __itruediv__ = _no_augmented_assignment

    def __bool__(self) -> bool:
        return bool(self._peek() if executing_eagerly() else self._graph is not None or self.read_value())

    def __hash__(self) -> int:
        if Behavior.tensor_equality and self._graph is None:
            raise TypeError("Variable is unhashable. Instead, use variable.ref() as the key.")
        return id(self)

    def __reduce__(self) -> tuple[object, ...]:
        arguments = (np.array(self._peek()), self._trainable, True, None, self._name + "/", None, self.dtype)
        return Variable, (*arguments, None, self.constraint)

    def __repr__(self) -> str:
        text = f"<tf.Variable {self.name!r} shape={self.shape} dtype={self.dtype.name}"
        if self._graph is not None:
            return text + (">" if Behavior.eager else "_ref>")
        return f"{text}, numpy={values_text(self, repr)}>" if executing_eagerly() else text + ">"


def _evaluated(x: SymbolicTensor) -> Tensor:
    """A variable made inside a function starts with a value that is computed right away."""
    if any(node.function is None for node in deferred.needed_nodes([x])):
        raise ValueError("The initial value of a variable made inside a tf.function can't depend on its arguments.")
    with x.graph.running():
        return deferred.run(x)


def before_write(variables: Sequence[Variable]) -> None:
    """Move variables to fresh memory if a gradient that is yet to be taken may need their present values."""
    if (capture := state.capture) is not None:
        taken = sum(call is count_gradient for _, call in capture.script.calls)
        capture.assume(lambda: _may_stay(variables, context.gradients_ahead - taken))
        if not _may_stay(variables, context.gradients_ahead):
            capture.refuse()
    if not unspent_tapes and context.gradients_ahead <= 0:
        return
    tapes = [tape for reference in unspent_tapes.copy() if (tape := reference())]
    for variable in variables:
        tensor = variable._tensor
        needed = [tape._note_move(variable) for tape in tapes]
        if type(tensor) is VariableMemory and (any(needed) or (variable._is_taped and context.gradients_ahead > 0)):
            ops.rebind(tensor, ops.copy(ops.borrow(tensor)))


def _may_stay(variables: Sequence[Variable], gradients_ahead: int) -> bool:
    return not unspent_tapes and (gradients_ahead <= 0 or not any(x._is_taped for x in variables))


def _written(variable: Variable) -> Tensor | None:
    """What a change gives: in a 1.x graph the new value, elsewhere nothing, since the variable stands for it."""
    return None if variable._graph is None else variable._tensor


def _written_spec(variable: Variable, *_: object) -> Shaped | None:
    return None if variable._graph is None else variable


def _assigned_spec(variable: Variable, value: Shaped) -> Shaped | None:
    _require_shape(variable, value)
    return _written_spec(variable)


def _require_shape(variable: Variable, value: Shaped) -> None:
    if not variable._shape.is_compatible_with(value.shape):
        raise ValueError(
            f"Cannot assign value to variable {variable.name!r}: Shape mismatch. The variable shape {variable.shape}, "
            f"and the assigned value shape {value.shape} are incompatible."
        )


@op("VariableV2", result=lambda variable: variable, runs="at variable")
def _read(variable: Input, name: str | None = None) -> Tensor:
    return variable


@op("InitializedValue", result=lambda variable, start: start, stateful=True, inert=True)
def _value_or_start(variable: Opaque, start: Input) -> Tensor:
    held = variable._held()
    return start if held is None else identity(held)


@op("Assign", key="InitializeVariable", result=lambda variable, value: variable, stateful=True, gradient=False)
def _initialize(variable: Opaque, value: Input, name: str | None = None) -> Tensor:
    variable._replace(value)
    return value


@op("Assign", result=_assigned_spec, stateful=True, repeatable=True, gradient=False)
def _assign(variable: Opaque, value: Input) -> Tensor | None:
    _require_shape(variable, value)
    held = variable._held()
    if type(held) is VariableMemory and ops.shape(held) == ops.shape(value):
        before_write([variable])
        ops.write(variable._tensor, value)
    else:
        variable._replace(value)
    return _written(variable)


@op("AssignAdd", result=_written_spec, stateful=True, repeatable=True, gradient=False)
def _add_to(variable: Opaque, delta: Input, sign: int) -> Tensor | None:
    tensor = variable._tensor
    if ops.shape(delta) != ops.shape(tensor):
        raise ShapeError(f"Cannot update a variable of shape {variable.shape} by a tensor of shape {delta.shape}.")
    before_write([variable])
    ops.update(_plus if sign > 0 else _minus, [(tensor, delta)])
    return _written(variable)


def _plus(x: Expr, delta: Expr) -> tuple[Expr]:
    return (x + delta,)


def _minus(x: Expr, delta: Expr) -> tuple[Expr]:
    return (x - delta,)


@op("StridedSliceAssign", result=_written_spec, stateful=True, repeatable=True, gradient=False)
def _assign_part(variable: Opaque, value: Input, parts: Sequence[object]) -> Tensor | None:
    before_write([variable])
    ops.setitem(variable._tensor, decoded_index(parts), value)
    return _written(variable)


@op("ScatterUpdate", result=_written_spec, stateful=True, repeatable=True, gradient=False)
def _scatter(variable: Opaque, updates: Input, indices: Input, mode: str, nested: bool) -> Tensor | None:
    require(ops.greater_equal(indices, 0), "The indices of a scatter must not be negative.")
    if not nested and ops.ndim(updates) and ops.shape(updates) != ops.shape(indices) + ops.shape(variable._tensor)[1:]:
        raise ShapeError(f"Updates of shape {updates.shape} don't fit indices {indices.shape} into {variable.shape}.")
    before_write([variable])
    key = tuple(ops.unstack(indices, axis=-1)) if nested else (indices,)
    engine_mode = {"update": "set", "sub": "add", "mul": "multiply"}.get(mode, mode)
    ops.setitem(variable._tensor, key, ops.negative(updates) if mode == "sub" else updates, mode=engine_mode)
    return _written(variable)
