"""The private face of `torch.compile`, on which libraries rely."""

from contextlib import nullcontext

from pangrad.dialects.kit import paths
from pangrad.dialects.torch.compiler import (
    OptimizedModule,
    allow_in_graph,
    assume_constant_result,
    disable,
    is_compiling,
    reset,
)

__all__ = ["OptimizedModule", "allow_in_graph", "assume_constant_result", "disable", "is_compiling", "reset"]


def _ignore(*_args: object, **_kwargs: object) -> None:
    """A hint to the original's compiler."""


graph_break = mark_dynamic = mark_static = mark_static_address = maybe_mark_dynamic = _ignore
paths(
    __name__,
    {
        "config": {"suppress_errors": False, "cache_size_limit": 8, "capture_scalar_outputs": False},
        # It lets the original's `vmap` index with tensors, which ours does anyway.
        "_trace_wrapped_higher_order_op": {"TransformGetItemToIndex": nullcontext},
        "eval_frame": {"OptimizedModule": OptimizedModule},
    },
)
