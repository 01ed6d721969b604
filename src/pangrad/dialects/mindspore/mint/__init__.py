"""MindSpore's PyTorch-like functions: `dim` and `keepdim`, 64-bit indices, and variances that divide by n - 1."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from pangrad import ops as engine
from pangrad.dialects.mindspore import ops
from pangrad.dialects.mindspore._arguments import axes
from pangrad.dialects.mindspore._tensor import as_tensor, total_type
from pangrad.dialects.mindspore.ops import _arrays, _math
from pangrad.ops import linalg


def _along(function: Callable[..., Any], default: Any) -> Callable[..., Any]:
    return lambda input, dim=default: function(input, dim)


def _reduction(function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda input, dim=None, keepdim=False: function(input, dim, keepdim)


def _extreme(function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda input, dim=None, keepdim=False: function(input)[0] if dim is None else function(input, dim, keepdim)


def _spread(function: Callable[..., Any]) -> Callable[..., Any]:
    def spread(input: Any, dim: Any = None, *, correction: int = 1, keepdim: bool = False) -> Any:
        return function(input, axis=axes(dim), correction=correction, keepdims=keepdim)

    return spread


def _full(size: Any, fill_value: Any, *, dtype: Any = None) -> Any:
    return _arrays.full(size, fill_value, dtype=dtype or as_tensor(fill_value).dtype)


def _sort(input: Any, *, dim: int = -1, descending: bool = False, stable: bool = False) -> tuple[Any, Any]:
    values, places = _arrays.sort(input, dim, descending)
    return values, places.long()


_SAME_AS_OPS = """zeros ones zeros_like ones_like full_like arange linspace eye rand randn rand_like randn_like add
sub div divide pow round clamp clip lerp isclose sum argmax cumprod einsum addmm baddbmm dot reshape permute unsqueeze t
swapaxes broadcast_to tile repeat_interleave unbind narrow flip roll tril triu where masked_select index_select scatter
nonzero"""
_names: dict[str, Any] = {
    name: getattr(ops, name) for name in (*_math.TABLE, *_SAME_AS_OPS.split()) if "reduce_" not in name
}
_names |= {name: _reduction(getattr(ops, name)) for name in ("mean", "prod", "all", "any", "amax", "amin", "logsumexp")}
_names |= {name: _along(getattr(ops, name), 0) for name in ("cat", "concat", "stack")}
_names |= {
    "max": _extreme(_math.max),
    "min": _extreme(_math.min),
    "var": _spread(engine.var),
    "std": _spread(engine.std),
    "argmin": lambda input, dim=None, keepdim=False: engine.argmin(input, axis=dim, keepdims=keepdim),
    "count_nonzero": lambda input, dim=None: engine.count_nonzero(input, axis=axes(dim)),
    "cumsum": lambda input, dim, dtype=None: _math.cumsum(input, dim, dtype or total_type(input)),
    "squeeze": lambda input, dim=None: input.squeeze(dim),
    "softmax": lambda input, dim: engine.softmax(input, axis=dim),
    "transpose": lambda input, dim0, dim1: engine.swapaxes(input, dim0, dim1),
    "flatten": lambda input, start_dim=0, end_dim=-1: engine.flatten(input, start_dim, end_dim),
    "split": lambda tensor, split_size_or_sections, dim=0: _arrays.split(tensor, split_size_or_sections, dim),
    "chunk": lambda input, chunks, dim=0: _arrays.chunk(input, chunks, dim),
    "topk": lambda input, k, dim=-1, largest=True, sorted=True: engine.top_k(input, k, axis=dim, largest=largest),
    "gather": _arrays.gather_elements,
    "trace": linalg.trace,
    "sort": _sort,
    "full": _full,
}
__all__ = [*_names, "nn"]
globals().update(_names)
