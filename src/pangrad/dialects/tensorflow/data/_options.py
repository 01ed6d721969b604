"""A pipeline's options. They are kept and merged, but none changes what pangrad does: elements always come in order."""

from __future__ import annotations

import copy
import enum
from typing import Self


class AutoShardPolicy(enum.IntEnum):
    """How a dataset is divided among workers."""

    OFF, AUTO, FILE, DATA, HINT = -1, 0, 1, 2, 3


class AutotuneAlgorithm(enum.Enum):
    """How TensorFlow would choose the sizes of buffers and pools."""

    DEFAULT, HILL_CLIMB, GRADIENT_DESCENT, MAX_PARALLELISM, STAGE_BASED = 0, 1, 2, 3, 4


class ExternalStatePolicy(enum.Enum):
    """What TensorFlow would do on saving an iterator that has state outside it."""

    WARN, IGNORE, FAIL = 0, 1, 2


class _Group:
    """Its options are its class's public attributes, which hold the defaults."""

    def __setattr__(self, name: str, value: object) -> None:
        if name.startswith("_") or not hasattr(self, name):
            raise AttributeError(f"Cannot set the property {name} on {type(self).__name__}.")
        super().__setattr__(name, value)

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and vars(other) == vars(self)

    def _merged(self, other: _Group) -> Self:
        result = copy.deepcopy(self)
        for name, value in vars(other).items():
            setattr(result, name, getattr(result, name)._merged(value) if isinstance(value, _Group) else value)
        return result


class AutotuneOptions(_Group):
    """Options for choosing the sizes of buffers and pools."""

    enabled = cpu_budget = ram_budget = autotune_algorithm = None


class DistributeOptions(_Group):
    """Options for a dataset that several workers read."""

    auto_shard_policy, num_devices = AutoShardPolicy.AUTO, None


class OptimizationOptions(_Group):
    """Options for rewriting a pipeline."""

    apply_default_optimizations = filter_fusion = filter_parallelization = inject_prefetch = None
    map_and_batch_fusion = map_and_filter_fusion = map_fusion = map_parallelization = noop_elimination = None
    parallel_batch = shuffle_and_repeat_fusion = None


class ThreadingOptions(_Group):
    """Options for a pipeline's threads."""

    max_intra_op_parallelism = private_threadpool_size = None


class Options(_Group):
    """Hints for `Dataset.with_options`. An option that is set overrides that of the datasets before."""

    deterministic = experimental_external_state_policy = experimental_slack = None
    experimental_symbolic_checkpoint = experimental_warm_start = None

    def __init__(self) -> None:
        vars(self).update(autotune=AutotuneOptions(), threading=ThreadingOptions())
        vars(self).update(experimental_distribute=DistributeOptions(), experimental_optimization=OptimizationOptions())

    @property
    def experimental_deterministic(self) -> bool | None:
        return self.deterministic

    @experimental_deterministic.setter
    def experimental_deterministic(self, value: bool | None) -> None:
        self.deterministic = value

    @property
    def experimental_threading(self) -> ThreadingOptions:
        return vars(self)["threading"]

    def merge(self, options: Options) -> Options:
        """A copy, with whatever has been set in the others."""
        merged: Options = self._merged(options)
        return merged
