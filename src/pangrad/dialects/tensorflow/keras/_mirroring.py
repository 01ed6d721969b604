"""`fit` and `evaluate` for a model that was compiled in a mirrored strategy's scope. A batch is the global one."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from pangrad import distributed
from pangrad.dialects import tensorflow as tf
from pangrad.dialects.tensorflow import nest
from pangrad.dialects.tensorflow._framework.context import setting
from pangrad.dialects.tensorflow._runtime import replicas
from pangrad.dialects.tensorflow.keras._kinds import Data, Results, Tensors
from pangrad.distributed.shares import Share
from pangrad.ops.random import default_generator
from pangrad.train.sharing import working_on

if TYPE_CHECKING:
    from pangrad.dialects.tensorflow.distribute import Strategy
    from pangrad.dialects.tensorflow.keras._training import Trainable
    from pangrad.dialects.tensorflow.keras.callbacks._base import Callback

_WRITERS = {"ModelCheckpoint", "TensorBoard", "CSVLogger", "ProgbarLogger"}


def current_strategy() -> Strategy | None:
    """The one whose scope this is, if it has several replicas."""
    strategy = replicas.strategy.get()
    return strategy if strategy is not None and strategy.num_replicas_in_sync > 1 else None


def reporting(
    strategy: Strategy | None, verbose: int | str, callbacks: Sequence[Callback] | None
) -> tuple[int | str, Sequence[Callback] | None]:
    """Only the first rank prints and writes."""
    if strategy is None or distributed.rank() == 0:
        return verbose, callbacks
    return 0, [each for each in callbacks or () if _WRITERS.isdisjoint(cls.__name__ for cls in type(each).__mro__)]


def global_batches(strategy: Strategy | None, x: Data) -> Data:
    """A dataset as one that gives every rank the same whole batches. Other data stays as it is."""
    if strategy is None or not isinstance(x, tf.data.Dataset):
        return x
    return (x if x._global_batches is None else x._global_batches())._alike_on_all_ranks()


def follow_first_rank(model: Trainable) -> None:
    """Take its weights, and the random stream that shuffles arrays and draws dropout's masks."""
    if model._strategy is None:
        return
    default_generator().set_state(distributed.world().broadcast_object(default_generator().get_state()))
    if model.built:
        replicas.mirror(model.weights)


def run_step(model: Trainable, strategy: Strategy, step: Callable[[Tensors], Results], batch: Tensors) -> Results:
    """Run `step` on this rank's rows. The logs that come from metrics are those of all ranks."""
    world = distributed.world()
    batch = replicas.from_first_rank(batch) if strategy._has_one_input else batch
    share = Share.of(len(nest.flatten(batch)[0]), world.rank, world.size)
    own = nest.map_structure(lambda x: x if x is None else x[share.start : share.stop], batch)
    # Gradients are summed. So a loss is weighed by its share, unless every rank has worked on the whole batch.
    gradient_weight, loss_share = (share.weight, 1) if share.whole else (1, share.weight)
    with working_on(share, world, sync_batch_norm=False), setting(replicas.loss_share, loss_share):
        logs = strategy._step(lambda: step(own), gradient_weight, counted=not share.whole or world.rank == 0)
    return logs | {name: value for name, value in model.get_metrics_result().items() if name in logs}
