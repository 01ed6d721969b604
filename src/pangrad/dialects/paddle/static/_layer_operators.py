"""The operators of saved programs that are layers of networks."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

from pangrad import ops
from pangrad.dialects.paddle import _creation
from pangrad.dialects.paddle._arguments import Ints, Operand, Window, chosen
from pangrad.dialects.paddle._tensor import Tensor
from pangrad.dialects.paddle.nn import functional as F
from pangrad.dialects.paddle.static._operators import NAMED, Code, element_type, operator, scalar, sizes
from pangrad.dialects.paddle.static._scopes import is_training
from pangrad.nn.functional import sequences
from pangrad.ops.composites import lengths

SELU_SCALE, SELU_ALPHA = 1.0507009873554805, 1.6732632423543772
_LAYOUT = {"data_layout": "data_format"}

operator("relu6")(lambda x, *, threshold=6.0: ops.clip(x, 0.0, threshold))
operator("elu")(lambda x, *, alpha=1.0: F.elu(x, alpha))
operator("celu")(lambda x, *, alpha=1.0: F.celu(x, alpha))
operator("selu")(lambda x, *, scale=SELU_SCALE, alpha=SELU_ALPHA: F.selu(x, scale, alpha))
operator("gelu")(lambda x, *, approximate=False: F.gelu(x, approximate))
operator(("swish", "silu"))(lambda x, *, beta=1.0: x * ops.sigmoid(x if beta == 1 else x * beta))
operator("mish")(lambda x: F.mish(x))
operator("softplus")(lambda x, *, beta=1.0, threshold=20.0: F.softplus(x, beta, threshold))
operator("softsign")(lambda x: F.softsign(x))
operator("logsigmoid")(lambda x: F.log_sigmoid(x))
operator("tanh_shrink")(lambda x: F.tanhshrink(x))
operator("hardtanh", "brelu")(lambda x, *, t_min=0.0, t_max=24.0: ops.clip(x, t_min, t_max))
operator("hardsigmoid", "hard_sigmoid")(lambda x, *, slope=0.2, offset=0.5: F.hardsigmoid(x, slope, offset))
operator("leaky_relu", renamed={"alpha": "negative_slope"})(
    lambda x, *, negative_slope=0.02: F.leaky_relu(x, negative_slope)
)
operator("softmax")(lambda x, *, axis=-1: F.softmax(x, axis))
operator("log_softmax")(lambda x, *, axis=-1: F.log_softmax(x, axis))


@operator("hardswish", "hard_swish")
def hard_swish(x: Tensor, *, threshold: float = 6.0, scale: float = 6.0, offset: float = 3.0) -> Tensor:
    return x * ops.clip(x + offset, 0.0, threshold) / scale


def activated(x: Tensor, act: str | None) -> Tensor:
    """After the operator that a layer's `act` names, with its defaults."""
    if act is None:
        return x
    if act not in NAMED or NAMED[act].inputs != ("X",):
        raise ValueError(f"There is no activation {act!r}.")
    return NAMED[act].function(x)


def layout(data_format: str, rank: int) -> str:
    """The dialect's name, for a tensor of this rank, of a layout that may be named after another rank."""
    first, last = {3: ("NCL", "NLC"), 5: ("NCDHW", "NDHWC")}.get(rank, ("NCHW", "NHWC"))
    return last if data_format.endswith("C") and data_format != "NC" else first


@operator("prelu", inputs=("X", "Alpha"))
def prelu(x: Tensor, alpha: Tensor, *, mode: str = "all", data_format: str = "NCHW") -> Tensor:
    if mode == "element":
        return ops.where(x > 0, x, x * alpha)
    return F.prelu(x, ops.flatten(alpha), layout(data_format, x.ndim))


def _padding(paddings: Sequence[int], algorithm: str) -> str | list[int]:
    return list(paddings) if algorithm == "EXPLICIT" else algorithm


@operator(("conv2d", "depthwise_conv2d"), None, ("Input", "Filter", "Bias"), ("Output",))
@operator("conv3d", None, ("Input", "Filter", "Bias"), ("Output",))
def convolution(
    x: Tensor, weight: Tensor, bias: Tensor | None = None, *, strides: Window, paddings: Sequence[int],
    dilations: Window, groups: int = 1, padding_algorithm: str = "EXPLICIT", data_format: str = "NCHW",
) -> Tensor:  # fmt: skip
    function = F.conv2d if x.ndim == 4 else F.conv3d
    padding = _padding(paddings, padding_algorithm)
    return function(x, weight, bias, strides, padding, dilations, groups, layout(data_format, x.ndim))


@operator(("conv2d_transpose", "depthwise_conv2d_transpose"), None, ("Input", "Filter", "output_size"), ("Output",))
@operator("conv3d_transpose", None, ("Input", "Filter", "output_size"), ("Output",))
def _transposed_convolution(
    x: Tensor, weight: Tensor, output_size: Ints | None, *, strides: Window, paddings: Sequence[int], dilations: Window,
    groups: int = 1, output_padding: Sequence[int] = (), padding_algorithm: str = "EXPLICIT", data_format: str = "NCHW",
) -> Tensor:  # fmt: skip
    function: Callable[..., Tensor] = F.conv2d_transpose if x.ndim == 4 else F.conv3d_transpose
    return function(
        x, weight, None, strides, _padding(paddings, padding_algorithm), output_padding or 0, groups=groups,
        dilation=dilations, output_size=sizes(output_size) or None, data_format=layout(data_format, x.ndim),
    )  # fmt: skip


@operator("pool2d", inputs=("X", "ksize"))
@operator("pool3d", inputs=("X", "kernel_size|ksize"))
def pooling(
    x: Tensor, kernel: Ints, *, pooling_type: str, strides: Window = 1, paddings: Any = (0,), ceil_mode: bool = False,
    exclusive: bool = True, global_pooling: bool = False, adaptive: bool = False, padding_algorithm: str = "EXPLICIT",
    data_format: str = "NCHW",
) -> Tensor:  # fmt: skip
    largest, flat = chosen("pool_type", pooling_type, {"max": True, "avg": False}), x.ndim == 4
    data_format = layout(data_format, x.ndim)
    if global_pooling or adaptive:
        size, last = 1 if global_pooling else sizes(kernel), data_format.endswith("C")
        if not largest:
            return (F.adaptive_avg_pool2d if flat else F.adaptive_avg_pool3d)(x, size, data_format)
        pooled: Any = (F.adaptive_max_pool2d if flat else F.adaptive_max_pool3d)(
            ops.moveaxis(x, -1, 1) if last else x, size
        )
        return ops.moveaxis(pooled, 1, -1) if last else pooled
    window = (x, sizes(kernel), strides, _padding(paddings, padding_algorithm))
    if largest:
        return (F.max_pool2d if flat else F.max_pool3d)(*window, False, ceil_mode, data_format)
    return (F.avg_pool2d if flat else F.avg_pool3d)(*window, ceil_mode, exclusive, None, data_format)


@operator("max_pool2d_with_index", outputs=("Out", "Mask"), renamed={"ksize": "kernel_size"})
def _max_pool_with_places(
    x: Tensor, *, kernel_size: Window, strides: Window, paddings: Window, global_pooling: bool = False,
    adaptive: bool = False, ceil_mode: bool = False,
) -> tuple[Tensor, Tensor]:  # fmt: skip
    if global_pooling or adaptive:
        return F.adaptive_max_pool2d(x, 1 if global_pooling else kernel_size, True)
    return F.max_pool2d(x, kernel_size, strides, paddings, True, ceil_mode)


@operator(
    ("batch_norm", "sync_batch_norm"), None, ("X", "Mean", "Variance", "Scale", "Bias"), ("Y",),
    spare=("MeanOut", "VarianceOut", "SavedMean", "SavedVariance", "ReserveSpace"), renamed=_LAYOUT,
)  # fmt: skip
def batch_norm(
    x: Tensor, mean: Tensor, variance: Tensor, scale: Tensor | None, bias: Tensor | None, *, is_test: bool = False,
    momentum: float = 0.9, epsilon: float = 1e-5, data_format: str = "NCHW", use_global_stats: bool = False,
) -> Tensor:  # fmt: skip
    training = is_training(not is_test) and (is_test or not use_global_stats)
    mean, variance = ops.detach(mean), ops.detach(variance)
    return F.batch_norm(x, mean, variance, scale, bias, training, momentum, epsilon, layout(data_format, x.ndim))


@operator("layer_norm", None, ("X", "Scale", "Bias"), ("Y",), spare=("Mean", "Variance"))
def layer_norm(
    x: Tensor, scale: Tensor | None, bias: Tensor | None, *, epsilon: float = 1e-5, begin_norm_axis: int = 1
) -> Tensor:
    shape = x.shape[begin_norm_axis:]
    scale, bias = (None if part is None else ops.reshape(part, shape) for part in (scale, bias))
    return F.layer_norm(x, shape, scale, bias, epsilon)


@operator("group_norm", None, ("X", "Scale", "Bias"), ("Y",), renamed=_LAYOUT)
def group_norm(
    x: Tensor, scale: Tensor | None, bias: Tensor | None, *, groups: int, epsilon: float, data_format: str = "NCHW"
) -> Tensor:
    return F.group_norm(x, groups, epsilon, scale, bias, layout(data_format, x.ndim))


@operator("instance_norm", None, ("X", "Scale", "Bias"), ("Y",))
def instance_norm(x: Tensor, scale: Tensor | None, bias: Tensor | None, *, epsilon: float = 1e-5) -> Tensor:
    return F.instance_norm(x, weight=scale, bias=bias, eps=epsilon, data_format=layout("NCHW", x.ndim))


@operator("affine_channel", None, ("X", "Scale", "Bias"), renamed=_LAYOUT)
def affine_channel(x: Tensor, scale: Tensor, bias: Tensor, *, data_format: str = "NCHW") -> Tensor:
    shape = (-1, *[1] * (0 if data_format == "NHWC" else x.ndim - 2))
    return x * ops.reshape(scale, shape) + ops.reshape(bias, shape)


@operator("lrn")
def lrn(x: Tensor, *, n: int, k: float, alpha: float, beta: float, data_format: str = "NCHW") -> Tensor:
    """It sums the squares, where `local_response_norm` takes their mean."""
    return F.local_response_norm(x, n, alpha * n, beta, k, layout(data_format, x.ndim))


@operator("norm")
def unit_length(x: Tensor, *, axis: int, epsilon: float) -> Tensor:
    return x * ops.rsqrt(ops.sum(ops.square(x), axis=axis, keepdims=True) + epsilon)


@operator((), "cos_sim", ("X", "Y"))
def cos_sim(x: Tensor, y: Tensor) -> Tensor:
    x, y = (lengths.of_unit_length(ops.flatten(part, 1, -1), 1, 0.0) for part in (x, y))
    return ops.sum(x * y, axis=1, keepdims=True)


@operator("dropout", inputs=("X", "Seed", "dropout_prob|p"), renamed={"dropout_implementation": "mode"})
def dropout(x: Tensor, _seed: object, p: Operand, *, is_test: bool = False, mode: str = "downgrade_in_infer") -> Tensor:
    mode = mode.replace("downgrade", "downscale")
    return F.dropout(x, scalar(p), training=is_training(not is_test), mode=mode)


@operator("embedding", "lookup_table_v2", ("Ids", "W"))
def embedding(ids: Tensor, table: Tensor, *, padding_idx: int = -1) -> Tensor:
    return F.embedding(ids, table, None if padding_idx == -1 else int(padding_idx))


@operator((), "lookup_table", ("Ids", "W"))
def column_embedding(ids: Tensor, table: Tensor, *, padding_idx: int = -1) -> Tensor:
    """The ids have a last axis of size 1, which the rows replace."""
    return embedding(ops.squeeze(ids, -1), table, padding_idx=padding_idx)


@operator("one_hot", "one_hot_v2", ("X", "depth_tensor|depth"))
def _one_hot(x: Tensor, depth: int | Tensor) -> Tensor:
    return F.one_hot(x, scalar(depth))


@operator("sequence_mask", inputs=("X", "MaxLenTensor|maxlen"), outputs=("Y",))
def _sequence_mask(x: Tensor, longest: int | Tensor, *, out_dtype: Code) -> Tensor:
    return F.sequence_mask(x, None if scalar(longest) < 0 else scalar(longest), element_type(out_dtype))


def _interpolation(method: str, old_kinds: tuple[str, ...]) -> None:
    def resize(
        x: Tensor, size: Ints | None, parts: Ints | None, factors: Tensor | None, *, out_d: int = -1,
        out_h: int = -1, out_w: int = -1, scale: float | Sequence[float] | None = (), align_corners: bool = True,
        align_mode: int = 1, data_format: str = "NCHW",
    ) -> Tensor:  # fmt: skip
        wanted, factors = sizes(parts or size), sizes(scale if factors is None else factors)
        data_format, spatial = layout(data_format, x.ndim), x.ndim - 2
        if wanted is None and factors and factors[0] > 0:
            if isinstance(scale, float):  # the earliest form works out the size, and forgets the factor
                return resized(x, None, factors[0], method, align_corners, align_mode, data_format)
            factors = factors * spatial if len(factors) == 1 else factors
            return F.interpolate(x, None, factors, method, align_corners, align_mode, data_format)
        return resized(
            x, wanted or [out_d, out_h, out_w][-spatial:], None, method, align_corners, align_mode, data_format
        )

    operator(old_kinds[1], old_kinds, ("X", "OutSize", "SizeTensor*", "Scale"), renamed=_LAYOUT)(resize)


def resized(
    x: Tensor,
    size: Sequence[int] | None,
    factor: float | None,
    method: str,
    corners: bool,
    align_mode: int,
    data_format: str,
) -> Tensor:
    first = 1 if data_format.endswith("C") else 2
    old = x.shape[first : first + x.ndim - 2]
    size = size or [int(length * (factor or 0)) for length in old]
    if method != "nearest" or not corners:
        return F.interpolate(x, size, None, method, corners, align_mode, data_format)
    for axis, (before, after) in enumerate(zip(old, size, strict=True), first):
        places = [math.floor(place * (before - 1) / max(after - 1, 1) + 0.5) for place in range(after)]
        x = ops.take(x, ops.asarray(places), axis=axis)
    return x


_interpolation("nearest", ("nearest_interp_v2", "nearest_interp"))
_interpolation("linear", ("linear_interp_v2", "linear_interp"))
_interpolation("bilinear", ("bilinear_interp_v2", "bilinear_interp"))
_interpolation("bicubic", ("bicubic_interp_v2", "bicubic_interp"))
_interpolation("trilinear", ("trilinear_interp_v2", "trilinear_interp"))


@operator("pad3d", inputs=("X", "Paddings|paddings"), renamed={"value": "pad_value"})
def _pad3d(x: Tensor, paddings: Ints, *, mode: str, pad_value: float = 0.0, data_format: str = "NCDHW") -> Tensor:
    return F.pad(x, sizes(paddings), mode, pad_value, data_format)


@operator((), "pad2d", ("X", "Paddings|paddings"))
def pad2d(x: Tensor, paddings: Ints, *, mode: str, pad_value: float = 0.0, data_format: str = "NCHW") -> Tensor:
    top, bottom, left, right = sizes(paddings)
    return F.pad(x, [left, right, top, bottom], mode.replace("edge", "replicate"), pad_value, data_format)


@operator("pixel_shuffle")
def _pixel_shuffle(x: Tensor, *, upscale_factor: int, data_format: str = "NCHW") -> Tensor:
    return F.pixel_shuffle(x, upscale_factor, data_format)


@operator("channel_shuffle", ("channel_shuffle", "shuffle_channel"), renamed={"group": "groups"})
def _channel_shuffle(x: Tensor, *, groups: int, data_format: str = "NCHW") -> Tensor:
    return F.channel_shuffle(x, groups, data_format)


@operator("unfold", outputs=("Y",))
def _unfold(x: Tensor, *, kernel_sizes: Window, strides: Window, paddings: Window, dilations: Window) -> Tensor:
    return F.unfold(x, kernel_sizes, strides, paddings, dilations)


@operator("grid_sample", "grid_sampler", ("X", "Grid"), ("Output",))
def _grid_sample(
    x: Tensor, grid: Tensor, *, mode: str = "bilinear", padding_mode: str = "zeros", align_corners: bool = True
) -> Tensor:
    return F.grid_sample(x, grid, mode, padding_mode, align_corners)


@operator(
    "rnn", None, ("Input", "PreState*", "WeightList*", "SequenceLength", "DropoutStateIn"),
    ("Out", "DropoutState", "State*"), spare=("Reserve",),
)  # fmt: skip
def _rnn(
    x: Tensor, state: list[Tensor], weights: list[Tensor], counts: Tensor | None, _generator: Tensor | None, *,
    mode: str, num_layers: int, is_bidirec: bool = False, dropout_prob: float = 0.0, is_test: bool = True,
) -> tuple[Tensor, Tensor, list[Tensor]]:  # fmt: skip
    """All cells' two weights come before all their two biases."""
    ways, half = 1 + is_bidirec, len(weights) // 2
    cells = [sequences.Weights(*weights[at : at + 2], *weights[half + at : half + at + 2]) for at in range(0, half, 2)]
    layers = [cells[depth * ways : (depth + 1) * ways] for depth in range(num_layers)]
    rate = dropout_prob * is_training(not is_test)
    outputs, last = sequences.recurrent_layers(mode, x, tuple(state), layers, lengths=counts, dropout=rate)
    return outputs, _creation.zeros([0], "uint8"), list(last)
