"""RunConfig."""

from __future__ import annotations

import dataclasses
import os
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from pangrad import distributed
from pangrad.dialects.tensorflow._framework.symbolic import Operation

if TYPE_CHECKING:
    from pangrad.dialects.tensorflow.compat.v1._config import ConfigProto
    from pangrad.dialects.tensorflow.distribute import Strategy

_UNSET: Any = object()


@dataclasses.dataclass(frozen=True)
class RunConfig:
    """Where and how often an estimator saves and reports.

    Training is mirrored over the ranks of the job, whichever strategy is named.
    """

    model_dir: Any = None
    tf_random_seed: int | None = None
    save_summary_steps: int | None = 100
    save_checkpoints_steps: Any = _UNSET
    save_checkpoints_secs: Any = _UNSET
    session_config: ConfigProto | None = None
    keep_checkpoint_max: int | None = 5
    keep_checkpoint_every_n_hours: float = 10000
    log_step_count_steps: int | None = 100
    train_distribute: Strategy | None = None
    device_fn: Callable[[Operation], str] | None = None
    protocol: str | None = None
    eval_distribute: Strategy | None = None
    experimental_distribute: object = None
    experimental_max_worker_delay_secs: float | None = None
    session_creation_timeout_secs: float = 7200
    checkpoint_save_graph_def: bool = True

    task_type, num_ps_replicas = "worker", 0
    is_chief = property(lambda self: distributed.rank() == 0)
    task_id = global_id_in_cluster = property(lambda self: distributed.rank())
    num_worker_replicas = property(lambda self: distributed.size())
    master = evaluation_master = ""
    cluster_spec = service = None

    def __post_init__(self) -> None:
        steps, secs = self.save_checkpoints_steps, self.save_checkpoints_secs
        steps, secs = (None, 600) if steps is secs is _UNSET else (None if x is _UNSET else x for x in (steps, secs))
        if steps is not None and secs is not None:
            raise ValueError("`save_checkpoints_steps` and `save_checkpoints_secs` cannot be both set.")
        folder = None if self.model_dir is None else os.fsdecode(self.model_dir)
        vars(self).update(save_checkpoints_steps=steps, save_checkpoints_secs=secs, model_dir=folder)
        for name in ("save_summary_steps", "save_checkpoints_steps", "save_checkpoints_secs", "keep_checkpoint_max"):
            if (getattr(self, name) or 0) < 0:
                raise ValueError(f"{name} should be >= 0")

    def replace(self, **changes: Any) -> RunConfig:
        if unknown := changes.keys() - {field.name for field in dataclasses.fields(self)}:
            raise ValueError(f"Replacing {sorted(unknown)} is not supported.")
        if changes.get("save_checkpoints_steps") is not None or changes.get("save_checkpoints_secs") is not None:
            changes = {"save_checkpoints_steps": None, "save_checkpoints_secs": None} | changes
        return dataclasses.replace(self, **changes)
