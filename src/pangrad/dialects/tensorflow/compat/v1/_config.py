"""Settings of sessions and runs. Devices and timeouts count; the rest tune threads, memory and tracing."""

from __future__ import annotations


class _Settings:
    def __init__(self, **values: object) -> None:
        vars(self).update(self._parts() | {name: value for name, value in values.items() if value is not None})

    def _parts(self) -> dict[str, object]:
        return {}


class GPUOptions(_Settings):
    """How a session uses GPUs. Only `visible_device_list` has an effect."""

    allow_growth, per_process_gpu_memory_fraction, visible_device_list, allocator_type = False, 0.0, "", ""


class OptimizerOptions(_Settings):
    """How a graph is to be optimized, which has no effect: every run is fused."""

    L1, L0, DEFAULT, OFF, ON_1, ON_2 = 0, -1, 0, -1, 1, 2
    global_jit_level = opt_level = 0


class GraphOptions(_Settings):
    """The options for optimizing and rewriting a graph."""

    def _parts(self) -> dict[str, object]:
        return {"optimizer_options": OptimizerOptions(), "rewrite_options": _Settings()}


class ConfigProto(_Settings):
    """The settings of a session."""

    allow_soft_placement = log_device_placement = False
    intra_op_parallelism_threads = inter_op_parallelism_threads = operation_timeout_in_ms = 0

    def _parts(self) -> dict[str, object]:
        return {"gpu_options": GPUOptions(), "graph_options": GraphOptions(), "device_count": {}}


class RunOptions(_Settings):
    """How long a run may wait for a queue. How it is to be traced has no effect."""

    NO_TRACE, SOFTWARE_TRACE, HARDWARE_TRACE, FULL_TRACE = range(4)
    trace_level, timeout_in_ms = NO_TRACE, 0


class RunMetadata(_Settings):
    """Stays empty, since a run is one fused program."""
