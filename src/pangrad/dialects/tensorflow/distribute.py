"""Distribution strategies. Each rank of the job is one replica, so a value is never a bundle of several."""

from __future__ import annotations

import copy
import enum
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, Self, TypeVar

import pangrad.dialects.tensorflow as tf
from pangrad import distributed
from pangrad.core.errors import UnsupportedError
from pangrad.core.trees import Tree
from pangrad.dialects.kit import hints, paths
from pangrad.dialects.tensorflow import nest
from pangrad.dialects.tensorflow._framework.annotations import TensorLike
from pangrad.dialects.tensorflow._framework.context import setting
from pangrad.dialects.tensorflow._framework.graph import converted
from pangrad.dialects.tensorflow._framework.op import public
from pangrad.dialects.tensorflow._framework.tensor import Tensor
from pangrad.dialects.tensorflow._runtime import replicas as _replicas
from pangrad.dialects.tensorflow._runtime.replicas import join_over_replicas, sum_over_replicas

if TYPE_CHECKING:
    from pangrad.dialects.tensorflow._runtime.variables import Variable
    from pangrad.dialects.tensorflow.data._dataset import Dataset

__all__ = [
    *("Strategy", "MirroredStrategy", "MultiWorkerMirroredStrategy", "OneDeviceStrategy", "ReduceOp", "InputContext"),
    *("get_strategy", "has_strategy", "get_replica_context", "in_cross_replica_context"),
    *("NcclAllReduce", "HierarchicalCopyAllReduce", "ReductionToOneDevice"),
]

R = TypeVar("R")


class ReduceOp(enum.Enum):
    """How the replicas' values become one."""

    SUM, MEAN = "SUM", "MEAN"


class Communication(enum.Enum):
    """The ways in which workers could talk."""

    AUTO, RING, NCCL = "AUTO", "RING", "NCCL"


@dataclass
class NcclAllReduce:
    """A way to combine the replicas' values. The choice changes no result, and pangrad makes its own."""

    num_packs: int = 1


class HierarchicalCopyAllReduce(NcclAllReduce):
    """Another way to combine the replicas' values."""


@dataclass
class ReductionToOneDevice:
    """Another way to combine the replicas' values, which are always added."""

    reduce_to_device: str | None = None
    accumulation_fn: None = None

    def __post_init__(self) -> None:
        if self.accumulation_fn is not None:
            raise UnsupportedError("pangrad adds the replicas' values, and takes no `accumulation_fn`.")


@dataclass
class CommunicationOptions:
    """Tuning of the traffic between workers, which changes no result."""

    bytes_per_pack: int = 0
    timeout_seconds: float | None = None
    implementation: Communication = Communication.AUTO


@dataclass
class InputContext:
    """Which share of the input a function is to make."""

    num_input_pipelines: int = 1
    input_pipeline_id: int = 0
    num_replicas_in_sync: int = 1

    def get_per_replica_batch_size(self, global_batch_size: int) -> int:
        if global_batch_size % self.num_replicas_in_sync:
            raise ValueError(
                f"A batch of {global_batch_size} can't be split among {self.num_replicas_in_sync} replicas."
            )
        return global_batch_size // self.num_replicas_in_sync


def _dealt(element: Tree) -> Tree:
    return _replicas.from_first_rank(element) if isinstance(element, tuple) else element


class Strategy:
    """One replica, in this process."""

    cluster_resolver: Any = None
    _has_one_input = True  # as the original is one process, however the program makes its batches

    def __init__(self, device: str | None = None) -> None:
        self.num_replicas_in_sync, self._replica, self._device = 1, 0, device or ""
        # Held strongly: each rank collects its garbage at its own time, and all must combine the same variables.
        self._tallies: list[Variable] = []  # metrics' variables, which add up what every replica saw
        self._averages: list[Variable] = []

    @contextmanager
    def scope(self) -> Iterator[Strategy]:
        with setting(_replicas.strategy, self), tf.device(self._device):
            yield self

    def _adopt(self, variable: Variable, *, tally: bool) -> None:
        """Called for each variable that is made in the scope."""
        if self.num_replicas_in_sync == 1:
            return
        if tally:
            variable.aggregation = tf.VariableAggregation.NONE  # all are combined at once, after the step
            self._tallies.append(variable)
            return
        if _replicas.is_averaged(variable):
            self._averages.append(variable)
        if variable.trainable or (variable.dtype.is_floating and not _in_replica.get()):
            with setting(_replicas.gradient_weight, None):
                _replicas.mirror([variable])

    @hints("options")
    def run(
        self,
        fn: Callable[..., Tree],
        args: Sequence[object] = (),
        kwargs: Mapping[str, object] | None = None,
        options: object = None,
    ) -> Tree:
        return self._step(lambda: converted(fn)(*args, **kwargs or {}))

    experimental_run_v2 = run

    def _step(self, function: Callable[[], R], gradient_weight: float = 1, counted: bool = True) -> R:
        before = {id(x): tf.identity(x) for x in self._tallies}
        weight = gradient_weight if self.num_replicas_in_sync > 1 else None
        with self.scope(), setting(_replicas.gradient_weight, weight), setting(_in_replica, True):
            result = function()
        _replicas.average(self._averages)
        if tallies := self._tallies:
            starts = [before[id(x)] if id(x) in before else tf.zeros_like(x) for x in tallies]
            gains = sum_over_replicas([x - start for x, start in zip(tallies, starts, strict=True)], int(counted))
            for x, start, gain in zip(tallies, starts, gains, strict=True):
                x.assign(start + gain)
        return result

    def reduce(self, reduce_op: ReduceOp | str, value: Tree, axis: int | None = None) -> Tree:
        mean = ReduceOp(reduce_op.upper() if isinstance(reduce_op, str) else reduce_op) is ReduceOp.MEAN

        def reduced(x: TensorLike) -> Tensor:
            x = tf.convert_to_tensor(x)
            parts = [x, tf.constant(1)] if axis is None else [tf.reduce_sum(x, axis), tf.shape(x)[axis]]
            total, count = sum_over_replicas(parts) if self.num_replicas_in_sync > 1 else parts
            return total / tf.cast(count, total.dtype) if mean else total

        return nest.map_structure(reduced, value)

    def gather(self, value: Tree, axis: int) -> Tree:
        return (
            nest.map_structure(lambda x: join_over_replicas(x, axis), value) if self.num_replicas_in_sync > 1 else value
        )

    def experimental_local_results(self, value: R) -> tuple[R]:
        return (value,)

    @hints("options")
    def experimental_distribute_dataset(self, dataset: Dataset, options: object = None) -> Dataset:
        """This replica's rows of each global batch."""
        replica, replicas = self._replica, self.num_replicas_in_sync

        def own(x: Tensor) -> Tensor:
            rows = tf.shape(x)[0]
            return x[rows * replica // replicas : rows * (replica + 1) // replicas]

        def split(*parts: Tree) -> Tree:
            return nest.map_structure(own, parts if isinstance(dataset.element_spec, tuple) else parts[0])

        if replicas == 1:
            return dataset
        whole = dataset._alike_on_all_ranks()
        whole = whole._then(lambda source: source.map(_dealt)) if self._has_one_input else whole
        rows = whole.map(split)
        rows._global_batches = lambda: dataset
        return rows

    @hints("options")
    def distribute_datasets_from_function(
        self, dataset_fn: Callable[[InputContext], Dataset], options: object = None
    ) -> Dataset:
        def joined(*parts: Tree) -> Tree:
            return self.gather(parts if isinstance(rows.element_spec, tuple) else parts[0], 0)

        rows = dataset_fn(InputContext(self.num_replicas_in_sync, self._replica, self.num_replicas_in_sync))
        if self.num_replicas_in_sync > 1:
            rows = copy.copy(rows)
            rows._global_batches = lambda: rows.map(joined)
        return rows

    experimental_distribute_datasets_from_function = distribute_datasets_from_function


OneDeviceStrategy = Strategy


class MirroredStrategy(Strategy):
    """A replica on each rank of the job, all with the same variables, whose gradients are added."""

    @hints("cross_device_ops")
    def __init__(self, devices: Collection[str] | None = None, cross_device_ops: object = None) -> None:
        super().__init__()
        _replicas.require_cluster()
        self.num_replicas_in_sync, self._replica = distributed.size(), distributed.rank()
        if devices is not None and len(devices) not in (1, self.num_replicas_in_sync):
            raise UnsupportedError(
                f"In pangrad a replica is a process. For that many, use `pangrad run --ranks {len(devices)}`."
            )
        if devices:
            self._device = list(devices)[self._replica % len(devices)]


class MultiWorkerMirroredStrategy(MirroredStrategy):
    """Like MirroredStrategy, where each rank reads its own input."""

    _has_one_input = False

    @hints("cluster_resolver", "communication_options", "communication")
    def __init__(
        self, cluster_resolver: object = None, communication_options: object = None, communication: object = None
    ) -> None:
        super().__init__()
        self.cluster_resolver = SimpleNamespace(task_type="worker", task_id=self._replica)


class ReplicaContext:
    def __init__(self, strategy: Strategy) -> None:
        self.strategy, self.num_replicas_in_sync = strategy, strategy.num_replicas_in_sync
        self.replica_id_in_sync_group = tf.constant(strategy._replica)
        self.all_gather = strategy.gather

    @hints("options")
    def all_reduce(self, reduce_op: ReduceOp | str, value: TensorLike, options: object = None) -> Tree:
        return self.strategy.reduce(reduce_op, value)


class TPUClusterResolver:
    """There is never a TPU. It says so by the ValueError that programs catch before they go on without one."""

    def __init__(self, *args: object, **kwargs: object) -> None:
        raise ValueError("Please provide a TPU Name to connect to. pangrad runs on CPUs and GPUs only.")

    @classmethod
    def connect(cls, *args: object, **kwargs: object) -> Self:
        return cls(*args, **kwargs)


_DEFAULT = Strategy()
_in_replica: ContextVar[bool] = ContextVar("in_replica", default=False)


@public
def get_strategy() -> Strategy:
    """The strategy whose scope this is, or else the default with one replica."""
    return _replicas.strategy.get() or _DEFAULT


@public
def has_strategy() -> bool:
    """Whether this is the scope of a strategy."""
    return get_strategy() is not _DEFAULT


@public
def in_cross_replica_context() -> bool:
    """Whether this is the scope of a strategy, but outside its `run`."""
    return has_strategy() and not _in_replica.get()


@public
def get_replica_context() -> ReplicaContext | None:
    """This replica's number and its means to combine values; None between the steps of a strategy."""
    return None if in_cross_replica_context() else ReplicaContext(get_strategy())


@public
def compute_average_loss(
    per_example_loss: TensorLike, sample_weight: TensorLike | None = None, global_batch_size: TensorLike | None = None
) -> Tensor:
    """The weighted sum of this replica's losses, over the size of the whole batch."""
    losses = tf.convert_to_tensor(per_example_loss)
    if global_batch_size is None:
        global_batch_size = tf.shape(losses)[0] * get_strategy().num_replicas_in_sync
    weighted = losses if sample_weight is None else losses * tf.cast(sample_weight, losses.dtype)
    return tf.math.divide_no_nan(tf.reduce_sum(weighted), tf.cast(global_batch_size, losses.dtype))


@public
def scale_regularization_loss(regularization_loss: TensorLike) -> Tensor:
    """This replica's share of a loss that every replica computes alike."""
    return tf.reduce_sum(regularization_loss) / get_strategy().num_replicas_in_sync


paths(
    __name__,
    {
        "experimental": {
            "MultiWorkerMirroredStrategy": MultiWorkerMirroredStrategy,
            "CommunicationOptions": CommunicationOptions,
            "CommunicationImplementation": Communication,
            "CollectiveCommunication": Communication,
        },
        "cluster_resolver": {"TPUClusterResolver": TPUClusterResolver},
    },
)
