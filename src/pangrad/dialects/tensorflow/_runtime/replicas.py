"""What variables, optimizers, Keras and Estimator need in order to run as one replica on each rank."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Sequence
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any

from pangrad import distributed, ops
from pangrad.core.trees import Tree
from pangrad.dialects.tensorflow import nest
from pangrad.dialects.tensorflow._framework.annotations import TensorLike
from pangrad.dialects.tensorflow._framework.basics import convert_to_tensor
from pangrad.dialects.tensorflow._framework.context import setting
from pangrad.dialects.tensorflow._framework.convert import from_engine
from pangrad.dialects.tensorflow._framework.op import Input, InputList, op
from pangrad.dialects.tensorflow._framework.shapes import Shaped, TensorSpec
from pangrad.dialects.tensorflow._framework.tensor import from_array
from pangrad.dialects.tensorflow._ops.slices import IndexedSlices
from pangrad.distributed import job
from pangrad.distributed.replicas import in_buckets

if TYPE_CHECKING:
    from pangrad.dialects.tensorflow._runtime.gradients import Gradient
    from pangrad.dialects.tensorflow._runtime.variables import Variable

strategy: ContextVar[Any] = ContextVar("strategy", default=None)  # the one whose scope this is
# Inside a replica's step, the factor by which its gradients enter the sum over all replicas.
gradient_weight: ContextVar[float | None] = ContextVar("gradient_weight", default=None)
# Inside a step of Keras' `fit`, the replica's share of the batch, by which it weighs a loss that is a mean.
loss_share: ContextVar[float] = ContextVar("loss_share", default=1)


def require_cluster() -> None:
    """A cluster's chief and workers are the job's ranks. Parameter servers and evaluators have no counterpart."""
    try:
        cluster = json.loads(os.environ.get("TF_CONFIG") or "{}").get("cluster") or {}
        tasks = sum(map(len, cluster.values()))
        trainers = sum(len(cluster.get(kind, ())) for kind in ("chief", "master", "worker"))
    except (ValueError, AttributeError, TypeError) as error:
        raise ValueError(f"TF_CONFIG should be JSON that maps `cluster` to lists of tasks: {error}") from None
    if tasks > 1 and trainers < 2:
        raise distributed.DistributedError(
            f"TF_CONFIG describes a cluster of {tasks} tasks, but pangrad has no parameter servers or evaluators. "
            "Unset it, and start the program once, with `pangrad run --ranks N SCRIPT`."
        )
    if tasks > 1:
        job.require_size(trainers, f"TF_CONFIG describes a cluster of {tasks} tasks, and")


def _like_each(values: Sequence[Shaped], *_: object) -> list[TensorSpec]:
    return [TensorSpec(x.shape, x.dtype) for x in values]


@op("CollectiveReduce", result=_like_each, stateful=True, gradient=False)
def sum_over_replicas(values: InputList, weight: float = 1, name: str | None = None) -> list[Any]:
    return in_buckets(lambda x: distributed.all_reduce(x if weight == 1 else ops.multiply(x, weight)), values)


def _joined(value: Shaped, axis: int) -> TensorSpec:
    shape = value.shape.rank and [
        None if place == axis % value.shape.rank else n for place, n in enumerate(value.shape)
    ]
    return TensorSpec(shape, value.dtype)


@op("CollectiveGather", result=_joined, stateful=True, gradient=False)
def join_over_replicas(value: Input, axis: int, name: str | None = None) -> Any:
    parts = distributed.world().gather_objects(ops.to_numpy(value, copy=True))
    return ops.concat([ops.asarray(part, device=ops.device(value)) for part in parts], axis=axis)


def combined(grads_and_vars: Iterable[tuple[Any, Variable]]) -> list[Any]:
    """In a replica's step, the pairs with the gradients of all replicas. Elsewhere, as they are."""
    pairs, weight = list(grads_and_vars), gradient_weight.get()
    present = [grad for grad, _ in pairs if grad is not None]
    if weight is None or distributed.size() == 1 or not present:
        return pairs
    dense = [grad for grad in present if not isinstance(grad, IndexedSlices)]
    totals = iter(sum_over_replicas(dense, weight) if dense else ())

    def total(grad: Gradient) -> Gradient:
        if not isinstance(grad, IndexedSlices):
            return None if grad is None else next(totals)
        values, indices = join_over_replicas(grad.values * weight, 0), join_over_replicas(grad.indices, 0)
        return IndexedSlices(values, indices, grad.dense_shape)  # so that rows that no replica used stay put

    return [(total(grad), variable) for grad, variable in pairs]


@op("CollectiveAggregate", result=_like_each, stateful=True, gradient=False)
def aggregated(values: InputList, aggregation: str, name: str | None = None) -> list[Any]:
    """`aggregation` is the name of a VariableAggregation."""
    if aggregation == "ONLY_FIRST_REPLICA":
        return in_buckets(distributed.broadcast, values)
    totals = in_buckets(distributed.all_reduce, values)
    if aggregation == "SUM":
        return totals
    return [ops.astype(ops.divide(x, distributed.size()), ops.dtype(x)) for x in totals]


def to_assign(variable: Variable, value: TensorLike) -> TensorLike:
    """In a replica's step, what all replicas assign to a variable, combined as its `aggregation` says."""
    if gradient_weight.get() is None or getattr(variable.aggregation, "name", "NONE") == "NONE":
        return value
    return aggregated([convert_to_tensor(value, variable.dtype)], variable.aggregation.name)[0]


def is_averaged(variable: Variable) -> bool:
    """Such as a moving mean, which a layer's own op may have changed without an assignment."""
    return not variable.trainable and getattr(variable.aggregation, "name", None) == "MEAN"


def average(variables: Sequence[Variable]) -> list[object]:
    means = aggregated(list(variables), "MEAN") if variables else []
    with setting(gradient_weight, None):
        return [variable.assign(mean) for variable, mean in zip(variables, means, strict=True)]


def from_first_rank(values: Tree) -> Tree:
    """The first rank's tensors, however they are nested and whatever their shapes."""
    arrays = distributed.world().on_first_rank(lambda: [x if x is None else x.numpy() for x in nest.flatten(values)])
    if distributed.rank() == 0:
        return values
    return nest.pack_sequence_as(values, [x if x is None else from_array(x) for x in arrays])


def mirror(variables: Sequence[Variable]) -> None:
    """Give eager variables the first rank's values."""
    numeric = [x for x in variables if x.dtype.is_numeric]
    for variable, value in zip(numeric, in_buckets(distributed.broadcast, [x._tensor for x in numeric]), strict=True):
        variable.assign(from_engine(value))
