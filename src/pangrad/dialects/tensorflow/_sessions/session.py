"""Sessions: the values of a graph's variables, and the runs that read and change them."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, nullcontext
from functools import reduce
from itertools import pairwise
from typing import TYPE_CHECKING, Any, NamedTuple, Self, TypeAlias

import numpy as np

from pangrad.core import trees
from pangrad.core.device import accelerator, as_device
from pangrad.core.errors import UnsupportedError
from pangrad.core.recording import recorded
from pangrad.dialects.kit import hints
from pangrad.dialects.tensorflow import nest
from pangrad.dialects.tensorflow._framework import dtypes
from pangrad.dialects.tensorflow._framework.annotations import Message, Nested
from pangrad.dialects.tensorflow._framework.context import Behavior, context
from pangrad.dialects.tensorflow._framework.graph import Graph, get_default_graph
from pangrad.dialects.tensorflow._framework.op import StandIn, public
from pangrad.dialects.tensorflow._framework.placement import HOST, TASK, Machine, only_on, placed, visible_gpus
from pangrad.dialects.tensorflow._framework.symbolic import Operation, SymbolicTensor
from pangrad.dialects.tensorflow._framework.tensor import Operators, Tensor, ValueTensor, from_array
from pangrad.dialects.tensorflow._framework.turns import Turns
from pangrad.dialects.tensorflow._ops.slices import IndexedSlices
from pangrad.dialects.tensorflow._runtime.gradients import crossed_by
from pangrad.dialects.tensorflow._runtime.variables import Variable
from pangrad.dialects.tensorflow.errors import CancelledError, DeadlineExceededError
from pangrad.dialects.tensorflow.sparse import SparseTensor
from pangrad.graph.deferred.running import Schedule
from pangrad.ops.autograd import with_grad_mode

if TYPE_CHECKING:
    from pangrad.dialects.tensorflow.compat.v1._config import ConfigProto, RunMetadata, RunOptions

Feeds: TypeAlias = Mapping[Any, object]  # by tensors, their names, or tuples of them: a Mapping's keys can't vary

_MOST_PLANS = 256
_HOST_MEMORY_LIMIT = 1 << 28  # what TensorFlow reports for any CPU
_NOTHING = nullcontext()


class SparseTensorValue(NamedTuple):
    """What a session gives for a sparse tensor, and takes as its feed."""

    indices: np.ndarray
    values: np.ndarray
    dense_shape: np.ndarray


class IndexedSlicesValue(NamedTuple):
    """What a session gives for a sparse gradient."""

    values: np.ndarray
    indices: np.ndarray
    dense_shape: np.ndarray


class RaggedTensorValue:
    """What a session gives for a ragged tensor, and takes as its feed."""

    def __init__(self, values: np.ndarray | RaggedTensorValue, row_splits: np.ndarray) -> None:
        self.values, self.row_splits = values, row_splits
        self.flat_values: np.ndarray = values.flat_values if isinstance(values, RaggedTensorValue) else values
        inner = values.nested_row_splits if isinstance(values, RaggedTensorValue) else ()
        self.nested_row_splits: tuple[np.ndarray, ...] = (row_splits, *inner)
        self.shape: tuple[int | None, ...] = (len(row_splits) - 1, None, *values.shape[1:])
        self.dtype, self.ragged_rank = self.flat_values.dtype, len(self.nested_row_splits)

    def to_list(self) -> list[Any]:
        items = self.values.to_list() if isinstance(self.values, RaggedTensorValue) else self.values.tolist()
        return [items[start:stop] for start, stop in pairwise(self.row_splits)]

    def __iter__(self) -> Iterator[np.ndarray]:
        return iter((self.flat_values, *self.nested_row_splits))

    def __repr__(self) -> str:
        return f"<tf.RaggedTensorValue {self.to_list()}>"


def fetched_value(composite: object, components: Sequence[Any]) -> Any:
    """What stands for a sparse or ragged tensor, or a sparse gradient, given the values of its components."""
    if isinstance(composite, IndexedSlices):
        return IndexedSlicesValue(*components)
    if isinstance(composite, SparseTensor):
        return SparseTensorValue(*components)
    return reduce(RaggedTensorValue, components[:0:-1], components[0])


class DeviceAttributes(NamedTuple):
    """A device's name, kind and memory."""

    name: str
    device_type: str
    memory_limit: int
    physical_device_desc: str

    @property
    def memory_limit_bytes(self) -> int:
        return self.memory_limit


def described_devices(config: ConfigProto | None, prefix: str = "") -> list[DeviceAttributes]:
    found = [DeviceAttributes(prefix + str(HOST), "CPU", _HOST_MEMORY_LIMIT, "")]
    for index, number in enumerate(visible_gpus(config)):
        gpu = accelerator(as_device(f"cuda:{number}"))
        text = "device: {}, name: {}, compute capability: {}.{}".format(number, gpu.name, *gpu.capability)
        found.append(DeviceAttributes(f"{prefix}/device:GPU:{index}", "GPU", gpu.usage().total, text))
    return found


def _crossed(schedule: Schedule, given: Sequence[int]) -> list[SymbolicTensor]:
    """The fed tensors through which this run takes a gradient."""
    fed = {
        x.key: x
        for node in schedule.nodes
        for x in node.inputs
        if x.key in given and isinstance(x, SymbolicTensor) and (x.node.inputs or x.op.reads)
    }
    if not fed:
        return []
    last = (x for node in schedule.nodes if node.takes_gradients for x in node.symbols()[:1])
    gradients = [x.op for x in last if isinstance(x, SymbolicTensor) and x.op.type == "Gradients"]
    return crossed_by(gradients, list(fed.values()))


class _Plan:
    """What runs for one choice of fetches and feeds."""

    def __init__(self, graph: Graph, wanted: Sequence[SymbolicTensor], given: Sequence[int]) -> None:
        self.schedule = Schedule(wanted, given)
        self._crossed = _crossed(self.schedule, given)
        if self._crossed:
            self.schedule = Schedule(wanted, given, crossed=self._crossed)
        outermost = {node for node in graph.collectors[0].nodes if node.takes_gradients}
        # Left in the count, gradients that this run doesn't take would make each update copy its variables.
        self.skipped_gradients = len(outermost.difference(self.schedule.nodes))
        self.graph_gradients = graph.gradient_count
        self._keys = [x.key for x in wanted]

    def run(self, values: dict[int, Tensor]) -> dict[int, Any]:
        for x in self._crossed:
            values[~x.key] = values.pop(x.key)
        self.schedule.run(values)
        kept = {key: values[key] for key in self._keys}
        values.clear()  # so that only what is fetched has to be stored
        return kept


class _Deadline(threading.local):
    at = float("inf")  # when this thread's run gives up waiting for a queue


class Session:
    """Runs parts of a graph, and keeps the values of its variables.

        with tf.Session() as session:
            session.run(tf.global_variables_initializer())
            loss_value, _ = session.run([loss, train_op], {images: batch})

    `state` has a tensor under the `id` of each initialized variable, and whatever iterators and queues keep.
    """

    def __init__(self, target: str = "", graph: Graph | None = None, config: ConfigProto | None = None) -> None:
        if target:
            raise UnsupportedError(f"pangrad runs sessions in this process only, not at {target!r}.")
        self.graph, self.sess_str, self._config = graph or get_default_graph(), target, config
        self.state: dict[Any, Any] = {}
        self._closed = False
        self._plans: dict[tuple[tuple[int, ...], tuple[int, ...]], _Plan] = {}
        self._scopes: list[ExitStack] = []
        self.turns = Turns()
        self._timeout_in_ms, self._deadline = getattr(config, "operation_timeout_in_ms", 0), _Deadline()

    @property
    def graph_def(self) -> Message:
        return self.graph.as_graph_def()

    def list_devices(self) -> list[DeviceAttributes]:
        """The CPU and the GPUs that this session may use."""
        return described_devices(self._config, TASK)

    @contextmanager
    def as_default(self) -> Iterator[Self]:
        """A block in which `Tensor.eval` and `Operation.run` use this session."""
        context.default_sessions.append(self)
        try:
            yield self
        finally:
            context.default_sessions.reverse()  # an InteractiveSession may be closed out of turn
            context.default_sessions.remove(self)
            context.default_sessions.reverse()

    def __enter__(self) -> Self:
        self._scopes.append(scopes := ExitStack())
        scopes.enter_context(self.graph.as_default())
        scopes.enter_context(self.as_default())
        return self

    def __exit__(self, *exception: object) -> None:
        self._scopes.pop().close()
        self.close()

    def close(self) -> None:
        """Free the values of the variables."""
        self._closed = True
        self.state.clear()
        self._plans.clear()

    def check_waiting(self) -> None:
        """Internal: raises if the run that calls it is to wait no longer."""
        if self._closed:
            raise CancelledError("The session was closed.")
        if time.monotonic() > self._deadline.at:
            raise DeadlineExceededError("Timed out waiting for a queue.")

    def make_callable(self, fetches: Nested, feed_list: Sequence[Hashable] | None = None) -> Callable[..., Nested]:
        """A function that runs `fetches`, with its arguments fed to `feed_list`."""
        return lambda *values: self.run(fetches, dict(zip(feed_list or (), values, strict=True)))

    @hints("run_metadata")
    def run(
        self, fetches: Nested, feed_dict: Feeds | None = None, options: RunOptions | None = None,
        run_metadata: RunMetadata | None = None,
    ) -> Nested:  # fmt: skip
        """Compute `fetches`, which are tensors, ops or their names, nested in any way. Tensors come back as arrays.

        `feed_dict` gives values to placeholders, or to any other tensors.
        """
        if self._closed:
            raise RuntimeError("Attempted to use a closed Session.")
        if not self.graph.operations:
            mend = " Call tf.compat.v1.disable_eager_execution() first, or use `pangrad run --tf1`." * Behavior.eager
            raise RuntimeError(f"The Session graph is empty. Add operations to the graph before calling run().{mend}")
        flat: list[SymbolicTensor | Operation | Variable] = []
        rebuild = self._gather(fetches, flat)
        values: dict[int, Tensor] = {}
        fed_variables: dict[int, Tensor] = {}
        for key, value in (feed_dict or {}).items():
            self._feed(key, value, values, fed_variables)
        if timeout_in_ms := (options and options.timeout_in_ms) or self._timeout_in_ms:
            self._deadline.at = time.monotonic() + timeout_in_ms / 1000
        try:
            return rebuild(iter(self.turns.take(self._arrays, flat, values, fed_variables)))
        finally:
            if timeout_in_ms:
                self._deadline.at = _Deadline.at

    def _arrays(
        self, fetches: Sequence[SymbolicTensor | Operation | Variable], values: dict[int, Tensor],
        fed_variables: dict[int, Tensor],
    ) -> list[np.ndarray | np.generic | bytes | None]:  # fmt: skip
        with self._replacing(fed_variables) if fed_variables else _NOTHING:
            return [None if x is None else x.numpy() for x in self._tensors(fetches, values)]

    def tensors(self, fetches: Sequence[SymbolicTensor | Operation | Variable], taping: bool = False) -> list[Any]:
        """Internal: one run, which gives eager tensors. A node may call this, to make a run inside a run."""
        return self.turns.take(self._tensors, fetches, {}, taping)

    def _tensors(self, fetches: Sequence[Any], values: dict[int, Tensor], taping: bool = False) -> list[Any]:
        wanted = [x.symbols[0] if type(x) is Operation else x for x in fetches if not isinstance(x, Variable)]
        with self.graph.running(self), only_on(None) if context.device else _NOTHING:
            if Machine.may_have_gpu:
                values.update({key: placed(x) for key, x in values.items()})
            plan = self._plan(wanted, tuple(values))
            context.gradients_ahead -= plan.skipped_gradients
            kept = recorded(with_grad_mode, taping, plan.run, values)
            # A variable is read last, as in TensorFlow, whose fetch shares the memory that the run has updated.
            return [
                None if type(x) is Operation else x._tensor if isinstance(x, Variable) else kept[x.key] for x in fetches
            ]

    def _plan(self, wanted: list[SymbolicTensor], given: tuple[int, ...]) -> _Plan:
        key = (tuple([x.key for x in wanted]), given)
        plan = self._plans.get(key)
        if plan is None or plan.graph_gradients != self.graph.gradient_count:
            for x in wanted:
                if x.op.collector is not self.graph.collectors[0]:
                    raise ValueError(f"{x.op.name} can't be fetched: it was made inside a branch or a loop.")
            if len(self._plans) >= _MOST_PLANS:
                self._plans.clear()
            plan = self._plans[key] = _Plan(self.graph, wanted, given)
        return plan

    @contextmanager
    def _replacing(self, tensors: dict[int, Tensor]) -> Iterator[None]:
        before = {key: self.state[key] for key in tensors if key in self.state}
        self.state.update(tensors)
        was_exclusive, self.turns.is_exclusive = self.turns.is_exclusive, True
        try:
            yield
        finally:
            self.turns.is_exclusive = was_exclusive
            for key in tensors:
                del self.state[key]
            self.state.update(before)

    def _element(self, x: object, role: str) -> SymbolicTensor | Operation | Variable:
        if isinstance(x, str | bytes):
            name = x if isinstance(x, str) else x.decode()
            try:
                x = self.graph.as_graph_element(name)
            except KeyError as error:
                raise ValueError(f"{role} {name!r} cannot be interpreted as a Tensor. {error.args[0]}") from None
        if isinstance(x, StandIn):
            x = x._in_graph(self.graph)
        if not isinstance(x, SymbolicTensor | Operation | Variable):
            mend = " It has a value already: was a tensor's name reused for a result?" * (x is not None)
            raise TypeError(f"{role} {x!r:.200} has invalid type {type(x)}, must be a string or Tensor.{mend}")
        if (x._graph if isinstance(x, Variable) else x.graph) is not self.graph:
            raise ValueError(f"{role} {x!r} is not an element of this session's graph.")
        return x

    def _gather(
        self, fetches: object, flat: list[SymbolicTensor | Operation | Variable]
    ) -> Callable[[Iterator[Any]], Any]:
        """Add the fetches to `flat`, and give the function that nests their results likewise."""
        if isinstance(fetches, list | tuple | Mapping):
            items = fetches.values() if isinstance(fetches, Mapping) else fetches
            parts = [self._gather(item, flat) for item in items]
            return lambda results: _like(fetches, [part(results) for part in parts])
        if isinstance(fetches, IndexedSlices):
            return self._gather(IndexedSlicesValue(fetches.values, fetches.indices, fetches.dense_shape), flat)
        if isinstance(fetches, nest.Composite):
            components = self._gather(fetches._components(), flat)
            return lambda results: fetched_value(fetches, components(results))
        flat.append(self._element(fetches, "Fetch argument"))
        return next

    def _feed(self, key: object, value: Any, values: dict[int, Tensor], variables: dict[int, Tensor]) -> None:
        if isinstance(key, tuple | nest.Composite):
            parts = key._components() if isinstance(key, nest.Composite) else key
            for part, part_value in zip(parts, nest.children(value) if nest.is_nested(value) else value, strict=True):
                self._feed(part, part_value, values, variables)
            return
        try:
            x = self._element(key, "Feed key")
        except ValueError as error:
            raise TypeError(f"Cannot interpret feed_dict key as Tensor: {error}") from None
        if isinstance(x, Operation):
            raise TypeError(f"Cannot feed the operation {x.name!r}. Its first tensor is named '{x.name}:0'.")
        tensor = _fed_tensor(x, value)
        if isinstance(x, Variable):
            variables[id(x)] = tensor
        else:
            values[x.key] = tensor


def _fed_tensor(x: SymbolicTensor | Variable, value: Any) -> Tensor:
    dtype = x.dtype
    if type(value) is not np.ndarray or value.dtype.kind in "OSU":
        if isinstance(value, Operators) and not isinstance(value, ValueTensor):
            raise TypeError(f"The value fed for {x.name} cannot be a tf.Tensor. Feed numbers, lists or arrays.")
        value = np.asarray(value, object if dtype is dtypes.string else dtype.numpy)
    if not x.shape.is_compatible_with(value.shape):
        raise ValueError(
            f"Cannot feed value of shape {value.shape} for Tensor {x.name!r}, which has shape '{x.shape}'. "
            "It was made at {}:{}.".format(*x.op.node.site)
        )
    return from_array(value, dtype)


def _like(fetches: Any, results: list[object]) -> object:
    return trees.like(fetches, dict(zip(fetches, results, strict=True)) if isinstance(fetches, Mapping) else results)


class InteractiveSession(Session):
    """The default session from when it is made until it is closed."""

    def __init__(self, target: str = "", graph: Graph | None = None, config: ConfigProto | None = None) -> None:
        super().__init__(target, graph, config)
        self._as_default = ExitStack()
        self._as_default.enter_context(self.as_default())
        if graph is not None:
            self._as_default.enter_context(graph.as_default())

    def close(self) -> None:
        super().close()
        self._as_default.close()


@public
def get_default_session() -> Session | None:
    """The innermost session that this thread has made the default."""
    return context.default_sessions[-1] if context.default_sessions else None
