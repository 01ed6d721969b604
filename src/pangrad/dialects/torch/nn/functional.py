"""The native functions, with PyTorch's older arguments and names."""

from __future__ import annotations

import functools
import warnings
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from pangrad import ops
from pangrad.core import dtypes
from pangrad.core.tensor import BaseTensor
from pangrad.dialects.torch import _look_ups
from pangrad.dialects.torch._autocast import under_autocast
from pangrad.dialects.torch._registry import naming
from pangrad.dialects.torch._types import Size
from pangrad.dialects.torch.nn import _layouts, _windows
from pangrad.dialects.torch.nn._attention import multi_head_attention_forward
from pangrad.dialects.torch.nn._legacy import GRAD_FNS, LOSSES, taking_old_reductions
from pangrad.nn import functional as native
from pangrad.nn.functional import activations, shaping, tables
from pangrad.ops import statistics
from pangrad.ops.checks import require_fits


def _along_axis(function: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(function)
    def translated(input: BaseTensor, dim: int | None = None, _stacklevel: int = 3, dtype: Any = None) -> Any:
        if dim is None:
            dim = 0 if ops.ndim(input) in (0, 1, 3) else 1
        return function(input if dtype is None else ops.astype(input, dtype, copy=False), dim)

    return translated


def gumbel_softmax(logits: BaseTensor, tau: float = 1, hard: bool = False, eps: float = 1e-10, dim: int = -1) -> Any:
    """The original no longer uses `eps` either."""
    return activations.gumbel_softmax(logits, tau, hard, dim=dim)


def embedding(
    input: BaseTensor,
    weight: BaseTensor,
    padding_idx: int | None = None,
    max_norm: float | None = None,
    norm_type: float = 2.0,
    scale_grad_by_freq: bool = False,
    sparse: bool = False,
) -> Any:
    """With `sparse` the gradient has the same values, but is still stored densely."""
    rows = tables.embedding(input, weight, padding_idx, max_norm, norm_type, scale_grad_by_freq)
    return _look_ups.noting(rows, weight, input, padding_idx) if sparse else rows


def embedding_bag(
    input: BaseTensor,
    weight: BaseTensor,
    offsets: BaseTensor | None = None,
    max_norm: float | None = None,
    norm_type: float = 2.0,
    scale_grad_by_freq: bool = False,
    mode: str = "mean",
    sparse: bool = False,
    per_sample_weights: BaseTensor | None = None,
    include_last_offset: bool = False,
    padding_idx: int | None = None,
) -> Any:
    bags = tables.embedding_bag(
        input, weight, offsets, max_norm, norm_type, scale_grad_by_freq, mode, per_sample_weights=per_sample_weights,
        include_last_offset=include_last_offset, padding_idx=padding_idx,
    )  # fmt: skip
    return _look_ups.noting(bags, weight, input, padding_idx) if sparse else bags


def pad(input: BaseTensor, pad: Sequence[int], mode: str = "constant", value: float | None = None) -> Any:
    require_fits(value, input._spec.dtype)
    return shaping.pad(input, pad, mode, value)


def threshold(input: BaseTensor, threshold: float, value: float, inplace: bool = False) -> Any:
    require_fits(value, input._spec.dtype)
    return activations.threshold(input, threshold, value, inplace)


def _truncating(pool: Callable[..., Any]) -> Callable[..., Any]:
    """The means of integers are integers."""

    @functools.wraps(pool)
    def average(input: BaseTensor, *args: Any, **kwargs: Any) -> Any:
        if not dtypes.is_integer(input._spec.dtype):
            return pool(input, *args, **kwargs)
        means = pool(ops.astype(input, dtypes.float64), *args, **kwargs)
        return ops.astype(means * (1 + 2**-50), input._spec.dtype)  # so that a whole mean isn't rounded just short

    return average


def _broadcasting(loss: Callable[..., Any], warns: bool) -> Callable[..., Any]:
    """The native loss refuses to repeat its input to fit the target. The original repeats it."""

    @functools.wraps(loss)
    def broadcast(input: BaseTensor, target: BaseTensor, *args: Any, **kwargs: Any) -> Any:
        if isinstance(target, BaseTensor) and input._spec.shape != target._spec.shape:
            if warns:
                warnings.warn(
                    f"Using a target size ({Size(ops.shape(target))}) that is different to the input size "
                    f"({Size(ops.shape(input))}). They are broadcast, which is seldom meant: reshape one of them.",
                    stacklevel=2,
                )
            input, target = ops.broadcast_arrays(input, target)
        return loss(input, target, *args, **kwargs)

    return broadcast


def pdist(input: BaseTensor, p: float = 2) -> Any:
    """The distances between the rows of a matrix, each pair once."""
    rows = ops.shape(input)[0]
    pairs = ops.nonzero(ops.triu(ops.ones((rows, rows), device=ops.device(input)), k=1))
    first, second = (ops.take(input, index, axis=0) for index in pairs)
    return statistics.distance(first - second, p)


_NAMES: dict[str, Any] = {name: getattr(native, name) for name in native.__all__ if name != "with_channels_last"}
_NAMES |= {function.__name__: function for function in (gumbel_softmax, embedding, embedding_bag, pdist)}
_NAMES |= {"pad": pad, "threshold": threshold}
# By the name of the layer, which calls them too.
_BROADCASTING_LOSSES = {
    "MSELoss": _broadcasting(native.mse_loss, True),
    "L1Loss": _broadcasting(native.l1_loss, True),
    "SmoothL1Loss": _broadcasting(native.smooth_l1_loss, True),
    "HuberLoss": _broadcasting(native.huber_loss, True),
    "PoissonNLLLoss": _broadcasting(native.poisson_nll_loss, False),
    "GaussianNLLLoss": _broadcasting(native.gaussian_nll_loss, False),
}
_NAMES |= {loss.__name__: loss for loss in _BROADCASTING_LOSSES.values()}
_NAMES |= {"multi_head_attention_forward": multi_head_attention_forward, "interpolate": _windows.interpolate}
_NAMES |= {f"fractional_max_pool{rank}d": _windows.fractional_max_pool(rank) for rank in (2, 3)}
for _name in (f"{kind}_pool{rank}d" for kind in ("max", "avg") for rank in (1, 2, 3)):
    _NAMES[_name] = _windows.with_padding_limit(_NAMES[_name])
_NAMES |= {f"avg_pool{rank}d": _truncating(_NAMES[f"avg_pool{rank}d"]) for rank in (1, 2, 3)}
_NAMES |= {name: rule(_NAMES[name]) for (name, _), rule in _layouts.RULES.items() if name}
_NAMES |= {name: _along_axis(_NAMES[name]) for name in ("softmax", "softmin", "log_softmax")}
_NAMES |= {name: taking_old_reductions(_NAMES[name], count, order) for name, (_, count, order) in LOSSES.items()}
_NAMES |= {name: under_autocast(name, function) for name, function in _NAMES.items()}
_NAMES |= {name: naming(_NAMES[name], label) for name, label in GRAD_FNS.items()}
for _name in ("relu", "leaky_relu", "rrelu", "elu", "celu", "selu", "hardtanh", "threshold"):
    _NAMES[f"{_name}_"] = functools.partial(_NAMES[_name], inplace=True)
for _name in (f"{kind}max_pool{rank}d" for kind in ("", "adaptive_") for rank in (1, 2, 3)):
    _NAMES[f"{_name}_with_indices"] = functools.partial(_NAMES[_name], return_indices=True)
_NAMES["upsample"] = _NAMES["upsample_nearest"] = _NAMES["interpolate"]
_NAMES["upsample_bilinear"] = functools.partial(_NAMES["interpolate"], mode="bilinear", align_corners=True)
globals().update(_NAMES)
__all__ = list(_NAMES)

if TYPE_CHECKING:

    def __getattr__(name: str) -> Any: ...
