"""For each function of `nn.functional` and its layer, the original's rule for the layout of its result."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from functools import partial
from typing import Any

from pangrad import ops
from pangrad.core.tensor import BaseTensor
from pangrad.dialects.torch._layouts import (
    Function,
    giving,
    image_order,
    in_order,
    no_order,
    order_of,
    row_major,
    taking,
    usual,
)
from pangrad.ops.layouts import channels_last, is_channels_last


def _image(rank: int, x: BaseTensor) -> Any:
    return usual(x) if x._spec.rank == rank + 2 else row_major(x)


def _batch_to_normalize(x: BaseTensor) -> Any:
    spec = x._spec
    packed = not spec.contiguous and spec.rank in (4, 5) and spec.same_layout(spec.arranged(channels_last(spec.rank)))
    return x if packed else usual(x)


def _line_to_max_pool(x: BaseTensor) -> Any:
    """With a gradient, the original pools a line as an image of one row."""
    return x if x._spec.rank == 3 and ops.is_grad_enabled() and ops.requires_grad(x) else row_major(x)


def _line_to_pool(x: BaseTensor) -> Any:
    return x if x._spec.rank == 3 else row_major(x)


def _convolution(rank: int, function: Function, place: int = 0) -> Function:
    """A weight with its channels last makes the result so too."""

    @functools.wraps(function)
    def convolve(*args: Any, **kwargs: Any) -> Any:
        x = args[place] if len(args) > place else kwargs.pop("input")
        weight = args[0].weight if place else args[1] if len(args) > 1 else kwargs["weight"]
        if not weight._spec.contiguous and is_channels_last(weight._spec) and x._spec.rank == rank + 2:
            x = in_order(x, channels_last(rank + 2))
        elif not x._spec.private and not (rank == 1 and x._spec.contiguous):
            x = _image(rank, x)
        return function(*args[:place], x, *args[place + 1 :], **kwargs)

    return convolve


def _padding(function: Function) -> Function:
    @functools.wraps(function)
    def pad(input: BaseTensor, pad: Sequence[int], mode: str = "constant", value: float | None = None) -> Any:
        result = function(input, pad, mode, value)
        if mode == "circular":
            return row_major(result)
        crops = mode == "constant" and all(size <= 0 for size in pad)
        return in_order(result, order_of(input) if crops else image_order(input))

    return pad


def _attention(function: Function) -> Function:
    """The fused kernel lays its result out like the query, so that heads can be merged by a view."""

    @functools.wraps(function)
    def attend(
        query: Any, key: Any, value: Any, attn_mask: Any = None, dropout_p: float = 0.0, *args: Any, **kwargs: Any
    ) -> Any:
        learned_mask = isinstance(attn_mask, BaseTensor) and ops.requires_grad(attn_mask)
        if dropout_p or learned_mask or ops.ndim(query) != 4:
            if ops.is_grad_enabled():  # the plain formula saves copies, so its operands may be written afterwards
                query, key, value = ops.copy(query), ops.copy(key), ops.contiguous(value)
            return function(query, key, value, attn_mask, dropout_p, *args, **kwargs)
        result = function(query, key, value, attn_mask, dropout_p, *args, **kwargs)
        follows = ops.shape(result) == ops.shape(query) and ops.strides(query)[-1] == 1
        return in_order(result, order_of(query)) if follows else result

    return attend


_INPUTS = {
    ("max_pool2d", ""): partial(_image, 2),
    ("max_pool3d", ""): partial(_image, 3),
    ("avg_pool2d", ""): partial(_image, 2),
    ("adaptive_max_pool2d", "AdaptiveMaxPool2d"): partial(_image, 2),
    ("adaptive_avg_pool2d", "AdaptiveAvgPool2d"): partial(_image, 2),
    ("max_pool1d", ""): _line_to_max_pool,
    ("avg_pool1d", ""): _line_to_pool,
    ("avg_pool3d", ""): row_major,
    ("adaptive_avg_pool3d", "AdaptiveAvgPool3d"): row_major,
    ("adaptive_max_pool3d", "AdaptiveMaxPool3d"): row_major,
    ("batch_norm", "BatchNormNd"): _batch_to_normalize,
    ("instance_norm", "InstanceNormNd"): row_major,
    ("layer_norm", "LayerNorm"): row_major,
    ("group_norm", "GroupNorm"): usual,
    ("logsigmoid", "LogSigmoid"): row_major,
}
_RESULTS = {
    ("rms_norm", "RMSNorm"): image_order,
    ("rrelu", "RReLU"): no_order,
    ("binary_cross_entropy_with_logits", "BCEWithLogitsLoss"): no_order,
    ("kl_div", "KLDivLoss"): no_order,
    ("interpolate", ""): image_order,
    ("pixel_shuffle", "PixelShuffle"): image_order,
    ("pixel_unshuffle", "PixelUnshuffle"): image_order,
    ("channel_shuffle", "ChannelShuffle"): image_order,
    ("max_unpool2d", "MaxUnpool2d"): image_order,
    ("", "ReflectionPadNd ReplicationPadNd"): image_order,
}

# By the name of a function and those of the layers that don't call it: what wraps either.
RULES: dict[tuple[str, str], Function] = {
    **{names: partial(taking, arrange) for names, arrange in _INPUTS.items()},
    **{names: partial(giving, choose) for names, choose in _RESULTS.items()},
    **{(f"conv{n}d", f"Conv{n}d"): partial(_convolution, n) for n in (1, 2, 3)},
    **{(f"conv_transpose{n}d", f"ConvTranspose{n}d"): partial(_convolution, n) for n in (1, 2, 3)},
    ("pad", ""): _padding,
    ("scaled_dot_product_attention", ""): _attention,
}
