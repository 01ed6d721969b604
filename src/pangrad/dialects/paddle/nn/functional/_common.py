"""Tables, dropout, normalization, padding and resizing."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from pangrad import distributed, ops
from pangrad.core import dtypes
from pangrad.dialects.paddle._registry import integers
from pangrad.dialects.paddle._tensor import Tensor, own
from pangrad.dialects.paddle.nn.functional._windows import channels_last, laid_out
from pangrad.nn import functional as engine
from pangrad.nn.functional.dropouts import check_rate
from pangrad.ops import norms, patches, resampling

__all__ = [
    "affine_grid", "alpha_dropout", "batch_norm", "bilinear", "channel_shuffle", "cosine_similarity", "dropout",
    "dropout2d", "dropout3d", "embedding", "fold", "grid_sample", "group_norm", "instance_norm", "interpolate",
    "label_smooth", "layer_norm", "linear", "local_response_norm", "normalize", "one_hot", "pad", "pairwise_distance",
    "pixel_shuffle", "pixel_unshuffle", "scaled_dot_product_attention", "sequence_mask", "unfold", "upsample",
]  # fmt: skip

_PAD_MODES = {"constant": "constant", "reflect": "reflect", "replicate": "edge", "circular": "wrap"}
_METHODS = {
    "nearest": "nearest",
    "bicubic": "cubic",
    "area": "area",
    **dict.fromkeys(["linear", "bilinear", "trilinear"], "linear"),
}


def chosen(what: str, value: str, choices: Mapping[str, Any]) -> Any:
    if value not in choices:
        raise ValueError(f"{what} must be one of {', '.join(choices)}, not {value!r}.")
    return choices[value]


def linear(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Any:
    return ops.linear(x, weight, bias, inputs_first=True)


def bilinear(x1: Tensor, x2: Tensor, weight: Tensor, bias: Tensor | None = None) -> Any:
    return engine.bilinear(x1, x2, weight, None if bias is None else ops.flatten(bias))


def embedding(x: Tensor, weight: Tensor, padding_idx: int | None = None, *, sparse: bool = False) -> Any:
    """The row `padding_idx` reads as zeros, whatever it holds. `sparse` changes how Adam updates the table."""
    if sparse:
        weight._sparse = True
    rows = ops.embedding(weight, x)
    if padding_idx is None:
        return rows
    return ops.where(ops.expand_dims(ops.equal(x, padding_idx % len(weight)), -1), 0, rows)


def one_hot(x: Tensor, num_classes: int) -> Any:
    return own(ops.one_hot(x, int(num_classes), dtype=dtypes.float32))


def label_smooth(label: Tensor, prior_dist: Tensor | None = None, epsilon: float = 0.1) -> Any:
    return (1 - epsilon) * label + epsilon * (1 / label.shape[-1] if prior_dist is None else prior_dist)


def sequence_mask(x: Tensor, maxlen: Any = None, dtype: Any = "int64") -> Any:
    places = ops.arange(int(ops.max(x) if maxlen is None else maxlen), device=ops.device(x))
    return ops.astype(ops.greater(ops.expand_dims(x, -1), places), dtype)


def dropout(x: Tensor, p: float = 0.5, axis: Any = None, training: bool = True, mode: str = "upscale_in_train") -> Any:
    """With `axis`, one draw serves each place along those axes."""
    check_rate(p)
    upscale = chosen("mode", mode, {"upscale_in_train": True, "downscale_in_infer": False})
    if not training:
        return ops.copy(x) if upscale else x * (1 - p)
    shape = None
    if axis is not None:
        varying = {index % x.ndim for index in integers(axis)}
        shape = tuple(size if index in varying else 1 for index, size in enumerate(x.shape))
    dropped = ops.dropout(x, p, shape=shape)
    return dropped if upscale else dropped * (1 - p)


def dropout2d(x: Tensor, p: float = 0.5, training: bool = True, data_format: str = "NCHW") -> Any:
    return dropout(x, p, (0, -1 if channels_last(data_format) else 1), training)


def alpha_dropout(x: Tensor, p: float = 0.5, training: bool = True) -> Any:
    return engine.alpha_dropout(x, p, training)


def batch_norm(
    x: Tensor,
    running_mean: Tensor,
    running_var: Tensor,
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    training: bool = False,
    momentum: float = 0.9,
    epsilon: float = 1e-5,
    data_format: str = "NCHW",
    use_global_stats: bool | None = None,
) -> Any:
    options: dict[str, Any] = {"rate": 1 - momentum, "eps": epsilon, "unbiased_running_variance": False}
    training = training if use_global_stats is None else not use_global_stats
    if training and x._spec.size == running_mean._spec.size and distributed.size() == 1:
        return ops.copy(x)  # one value a channel has no spread, so Paddle lets it through
    return laid_out(
        data_format, norms.batch_norm, x, running_mean, running_var, weight, bias, training=training, **options
    )


def instance_norm(
    x: Tensor, *, weight: Tensor | None = None, bias: Tensor | None = None, eps: float = 1e-5, data_format: str = "NCHW"
) -> Any:
    return laid_out(data_format, norms.instance_norm, x, weight, bias, eps=eps)


def group_norm(
    x: Tensor,
    num_groups: int,
    epsilon: float = 1e-5,
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    data_format: str = "NCHW",
) -> Any:
    return laid_out(data_format, norms.group_norm, x, num_groups, weight, bias, eps=epsilon)


def layer_norm(
    x: Tensor, normalized_shape: Any, weight: Tensor | None = None, bias: Tensor | None = None, epsilon: float = 1e-5
) -> Any:
    """The weight and the bias are flat."""
    shape = integers(normalized_shape)
    if len(shape) > 1:
        weight, bias = (None if flat is None else ops.reshape(flat, shape) for flat in (weight, bias))
    return engine.layer_norm(x, shape, weight, bias, epsilon)


def local_response_norm(
    x: Tensor, size: int, alpha: float = 1e-4, beta: float = 0.75, k: float = 1.0, data_format: str = "NCHW"
) -> Any:
    return laid_out(data_format, norms.local_response_norm, x, size, alpha=alpha, beta=beta, k=k)


def normalize(x: Tensor, p: float = 2, axis: int = 1, epsilon: float = 1e-12) -> Any:
    return engine.normalize(x, p, axis, epsilon)


def cosine_similarity(x1: Tensor, x2: Tensor, axis: int = 1, eps: float = 1e-8) -> Any:
    """`eps` is the floor of the product of the lengths."""
    a, b = ops.broadcast_arrays(ops.widened(x1), ops.widened(x2))
    squares = ops.sum(a * a, axis=axis) * ops.sum(b * b, axis=axis)
    cosines = ops.sum(a * b, axis=axis) / ops.sqrt(ops.clip(squares, eps * eps))
    return ops.astype(cosines, dtypes.promote_pair(ops.dtype(x1), ops.dtype(x2)), copy=False)


def pairwise_distance(x: Tensor, y: Tensor, p: float = 2.0, epsilon: float = 1e-6, keepdim: bool = False) -> Any:
    return engine.pairwise_distance(x, y, p, epsilon, keepdim)


def pad(
    x: Tensor,
    pad: Any,
    mode: str = "constant",
    value: float = 0.0,
    data_format: str | None = None,
    pad_from_left_axis: bool = True,
) -> Any:
    """A pair for every axis, from the first; or pairs for the spatial axes, from the last."""
    sizes = integers(pad) if hasattr(pad, "__len__") else (pad,) * (2 * x.ndim - 4)
    pairs = list(zip(sizes[::2], sizes[1::2], strict=True))
    if len(pairs) != x.ndim or not pad_from_left_axis:
        after = [(0, 0)] if len(pairs) < x.ndim and channels_last(data_format) else []
        pairs = [(0, 0)] * (x.ndim - len(pairs) - len(after)) + pairs[::-1] + after
    return ops.pad(x, pairs, mode=chosen("mode", mode, _PAD_MODES), value=value)


def interpolate(
    x: Tensor,
    size: Any = None,
    scale_factor: Any = None,
    mode: str = "nearest",
    align_corners: bool = False,
    align_mode: int = 0,
    data_format: str | None = None,
) -> Any:
    method = chosen("mode", mode.lower(), _METHODS)
    if (size is None) == (scale_factor is None):
        raise ValueError("interpolate takes a size or a scale_factor: one of them, not both.")
    asymmetric = method == "nearest" or (method == "linear" and align_mode == 1)
    coordinates = "corners" if align_corners else "asymmetric" if asymmetric else "half_pixel"

    def resized(x: Tensor) -> Any:
        old = x.shape[2:]
        scales = np.broadcast_to(scale_factor, len(old)).tolist() if size is None else None
        sizes = np.broadcast_to(integers(size if scales is None else np.multiply(old, scales)), len(old)).tolist()
        if method == "area":
            return resampling.adaptive_avg_pool(x, sizes)
        if sizes == old:
            return ops.copy(x)
        if len(old) == 2 and 1 in sizes:  # a picture shrunk to one row or column keeps its first
            ratios = scales or np.divide(sizes, old).tolist()
            scales = [math.inf if new == 1 else ratio for new, ratio in zip(sizes, ratios, strict=True)]
        return resampling.resize(x, sizes, method, coordinates=coordinates, scales=scales)

    return laid_out(data_format, resized, x)


def grid_sample(
    x: Tensor, grid: Tensor, mode: str = "bilinear", padding_mode: str = "zeros", align_corners: bool = True
) -> Any:
    return engine.grid_sample(x, grid, mode, padding_mode, align_corners)


def affine_grid(theta: Tensor, out_shape: Any, align_corners: bool = True) -> Any:
    return engine.affine_grid(theta, integers(out_shape), align_corners)


def unfold(x: Tensor, kernel_sizes: Any, strides: Any = 1, paddings: Any = 0, dilations: Any = 1) -> Any:
    return engine.unfold(x, kernel_sizes, dilations, paddings, strides)


def fold(
    x: Tensor, output_sizes: Any, kernel_sizes: Any, strides: Any = 1, paddings: Any = 0, dilations: Any = 1
) -> Any:
    return engine.fold(x, output_sizes, kernel_sizes, dilations, paddings, strides)


def pixel_shuffle(x: Tensor, upscale_factor: int, data_format: str = "NCHW") -> Any:
    return laid_out(data_format, patches.pixel_shuffle, x, upscale_factor)


def pixel_unshuffle(x: Tensor, downscale_factor: int, data_format: str = "NCHW") -> Any:
    return laid_out(data_format, patches.pixel_unshuffle, x, downscale_factor)


def channel_shuffle(x: Tensor, groups: int, data_format: str = "NCHW") -> Any:
    return laid_out(data_format, patches.channel_shuffle, x, groups)


def scaled_dot_product_attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attn_mask: Tensor | None = None,
    dropout_p: float = 0.0,
    is_causal: bool = False,
    training: bool = True,
) -> Any:
    """Operands are (batch, length, heads, width)."""
    query, key, value = (ops.swapaxes(x, 1, 2) for x in (query, key, value))
    attended = ops.attend(query, key, value, mask=attn_mask, causal=is_causal, dropout=dropout_p * training)
    return ops.swapaxes(attended, 1, 2)


dropout3d, upsample = dropout2d, interpolate
