"""Convolutions, pooling and resizing. They are written with channels last, which is all that TensorFlow's CPU takes."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

import pangrad.dialects.tensorflow as tf
from pangrad import ops
from pangrad.dialects.tensorflow._framework.tensor import Tensor
from pangrad.dialects.tensorflow._graphdef.builder import Builder, Step, Unwritable, Wire, known
from pangrad.dialects.tensorflow._graphdef.differentiation import pulled_back, reshaped_like
from pangrad.dialects.tensorflow._graphdef.ops.arrays import of_picking
from pangrad.dialects.tensorflow._graphdef.table import Rule, both, gradient_of, reads, writes
from pangrad.dialects.tensorflow._ops.resizing import resized

if TYPE_CHECKING:
    from pangrad.dialects.tensorflow._graphdef.builder import Given
    from pangrad.dialects.tensorflow._runtime.variables import Variable

_GEOMETRY = ("strides", "padding", "explicit_paddings", "data_format", "dilations", "ksize")
_GRADIENTS = {  # by the input and by the kernel
    "Conv2D": ("Conv2DBackpropInput", "Conv2DBackpropFilter"),
    "Conv3D": ("Conv3DBackpropInputV2", "Conv3DBackpropFilterV2"),
    "DepthwiseConv2dNative": ("DepthwiseConv2dNativeBackpropInput", "DepthwiseConv2dNativeBackpropFilter"),
}


class Window(NamedTuple):
    last: bool  # whether the channels are
    strides: Sequence[int]  # these three have an entry for each axis of space
    padding: str | Sequence[Sequence[int]]  # or else it is "SAME" or "VALID"
    dilations: Sequence[int]


def _geometry(attributes: dict[str, Any]) -> dict[str, Any]:
    return {name: attributes[name] for name in _GEOMETRY if name in attributes}


def _padding(padding: str, explicit_paddings: Sequence[int] | None) -> Any:
    return np.array(explicit_paddings).reshape(-1, 2).tolist() if padding == "EXPLICIT" else padding


def _convolution(kind: str, function: Rule) -> None:
    @reads(kind)
    def convolve(
        x: Tensor, kernel: Tensor | Variable, *, strides: Sequence[int], padding: str,
        explicit_paddings: Sequence[int] = (), data_format: str | None = None, dilations: Sequence[int] | None = None,
    ) -> Tensor:  # fmt: skip
        return function(x, kernel, strides, _padding(padding, explicit_paddings), data_format, dilations)

    def by_input(sizes: Tensor, kernel: Tensor, grad: Tensor, **attributes: Any) -> Tensor:
        if function is tf.nn.depthwise_conv2d:
            return pulled_back(
                lambda x: convolve(x, kernel, **_geometry(attributes)), tf.zeros(sizes, grad.dtype), grad
            )
        padding = _padding(attributes["padding"], attributes.get("explicit_paddings"))
        layout, dilations = attributes.get("data_format"), attributes.get("dilations")
        return tf.nn.conv_transpose(grad, kernel, sizes, attributes["strides"], padding, layout, dilations)

    def by_kernel(x: Tensor, sizes: Tensor, grad: Tensor, **attributes: Any) -> Tensor:
        return pulled_back(lambda kernel: convolve(x, kernel, **_geometry(attributes)), tf.zeros(sizes, x.dtype), grad)

    def gradient(out: Builder, step: Step, grad: Wire) -> list[Wire]:
        (x, kernel), geometry = step.inputs, _geometry(step.attributes)
        return [
            out.op(of_input, out.shape(x), kernel, grad, **geometry),
            out.op(of_kernel, x, out.shape(kernel), grad, **geometry),
        ]

    def of_transposed(out: Builder, step: Step, grad: Wire) -> list[Wire | None]:
        (_, kernel, x), geometry = step.inputs, _geometry(step.attributes)
        return [None, out.op(of_kernel, grad, out.shape(kernel), x, **geometry), out.op(kind, grad, kernel, **geometry)]

    of_input, of_kernel = _GRADIENTS[kind]
    reads(of_input)(by_input)
    reads(of_kernel)(by_kernel)
    gradient_of(kind)(gradient)
    gradient_of(of_input)(of_transposed)


_convolution("Conv2D", tf.nn.convolution)
_convolution("Conv3D", tf.nn.convolution)
_convolution("DepthwiseConv2dNative", tf.nn.depthwise_conv2d)


def _in_tensorflows_layout(out: Builder, x: Wire, window: Window, apply: Rule, fill: Given = 0) -> Wire:
    """`apply(x, padding)` gets channels last and at least two axes of space, with any padding by widths done."""
    rank, padding = len(window.strides), window.padding
    if not window.last:
        x = out.op("Transpose", x, [0, *range(2, rank + 2), 1])
    if not isinstance(padding, str):
        x, padding = out.op("PadV2", x, [[0, 0], *padding, [0, 0]], fill) if np.any(padding) else x, "VALID"
    if rank == 1:
        y = out.op("Squeeze", apply(out.op("ExpandDims", x, 1), padding.upper()), squeeze_dims=[1])
    else:
        y = apply(x, padding.upper())
    return y if window.last else out.op("Transpose", y, [0, rank + 1, *range(1, rank + 1)])


def _full(sizes: Sequence[int]) -> list[int]:
    return [1, *[1] * (len(sizes) == 1), *sizes, 1]


def _with_gaps(out: Builder, kernel: Wire, dilations: Sequence[int]) -> Wire:
    """Only a plain convolution of images dilates on a CPU, so the others get zeros between their taps."""
    sizes = out.sizes(kernel)
    for axis, rate in enumerate(dilations):
        if rate > 1:
            widths = [[0, (rate - 1) * (place == axis + 1)] for place in range(len(sizes) + 1)]
            spaced = out.op("Pad", out.op("ExpandDims", kernel, axis + 1), widths)
            sizes[axis] *= rate
            kernel = out.subscript(out.op("Reshape", spaced, sizes), *[slice(None)] * axis, slice(1 - rate))
            sizes[axis] += 1 - rate
    return out.op("ExpandDims", kernel, 0) if len(dilations) == 1 else kernel


def convolve(out: Builder, x: Wire, kernel: Wire, window: Window, groups: int = 1) -> Wire:
    rank, strides = len(window.strides), _full(window.strides)
    if groups > 1 and rank < 3 and kernel.sizes[-2] == 1 and len(set(window.strides)) == 1:
        taps = out.op("Reshape", kernel, [*out.sizes(kernel)[:-2], groups, -1])
        taps.shape = (*kernel.sizes[:-2], groups, None)
        return _depthwise(out, x, taps, window)
    dilates = rank < 3 and max(window.strides) == 1
    taps = _with_gaps(out, kernel, [1] * rank if dilates else window.dilations)
    settings = {"strides": strides, "dilations": _full(window.dilations) if dilates else None}

    def apply(x: Wire, padding: str) -> Wire:
        kind = "Conv3D" if rank == 3 else "Conv2D"
        if groups == 1:
            return out.op(kind, x, taps, padding=padding, **settings)
        pairs = zip(*(out.op("Split", -1, each, num_split=groups) for each in (x, taps)), strict=True)
        return out.op("ConcatV2", [out.op(kind, *pair, padding=padding, **settings) for pair in pairs], -1)

    return _in_tensorflows_layout(out, x, window, apply)


def _depthwise(out: Builder, x: Wire, kernel: Wire, window: Window) -> Wire:
    taps, step = _with_gaps(out, kernel, window.dilations), window.strides[0]

    def apply(x: Wire, padding: str) -> Wire:
        return out.op("DepthwiseConv2dNative", x, taps, strides=[1, step, step, 1], padding=padding)

    return _in_tensorflows_layout(out, x, window, apply)


def _transposed(out: Builder, x: Wire, kernel: Wire, window: Window, space: Sequence[Given]) -> Wire:
    taps, rank = _with_gaps(out, kernel, window.dilations), len(space)
    sizes = out.tensor([out.size(x, 0), *[1] * (rank == 1), *space, out.size(kernel, -2)], tf.int32)

    def apply(x: Wire, padding: str) -> Wire:
        kind = "Conv3DBackpropInputV2" if rank == 3 else "Conv2DBackpropInput"
        return out.op(kind, sizes, taps, x, strides=_full(window.strides), padding=padding)

    return _in_tensorflows_layout(out, x, window, apply)


def spread(out: Builder, x: Wire, kernel: Wire, window: Window, extras: Sequence[int]) -> Wire:
    """A transposed convolution whose padding is cut from its result, to whose end `extras` are added."""
    first, space, cuts, widths = 1 if window.last else 2, [], [], []
    for axis, (before, after) in enumerate(window.padding):
        span = (out.size(kernel, axis) - 1) * window.dilations[axis] + 1
        space.append((out.size(x, first + axis) - 1) * window.strides[axis] + span)
        widths.append([0, max(extras[axis] - after, 0)])  # type: ignore[operator]
        cuts.append(slice(before, min(extras[axis] - after, 0) or None))  # type: ignore[operator]
    y = _transposed(out, x, kernel, window._replace(padding="VALID"), space)
    if np.any(widths):
        y = out.op("Pad", y, [[0, 0]] * first + widths + [[0, 0]] * (2 - first))
    return out.subscript(y, *[slice(None)] * first, *cuts) if np.any(window.padding) else y


def pool(out: Builder, kind: str, x: Wire, sizes: Sequence[int], window: Window) -> Wire:
    """Padding by widths counts as zeros in a mean."""

    def apply(x: Wire, padding: str) -> Wire:
        return out.op(
            kind + "3D" * (len(sizes) == 3), x, ksize=_full(sizes), strides=_full(window.strides), padding=padding
        )

    return _in_tensorflows_layout(out, x, window, apply, x.dtype.min if kind == "MaxPool" else 0)


def _per_axis(value: Any, rank: int, last: bool) -> list[Any]:
    values = list(known(value, "window")) if isinstance(value, list | tuple | Wire) else [1 if value is None else value]
    return (values[1:-1] if last else values[2:]) if len(values) == rank + 2 else values * (rank // len(values))


def _window(
    rank: int, strides: Sequence[int], padding: str | Sequence[Sequence[int]], data_format: str | None,
    dilations: Sequence[int] | None = None,
) -> Window:  # fmt: skip
    last = not (data_format or "").startswith("NC")
    padding = padding if isinstance(padding, str) else _per_axis(padding, rank, last)
    return Window(last, _per_axis(strides, rank, last), padding, _per_axis(dilations, rank, last))


@writes("Conv2D")
def _write_convolution(out: Builder, x: Wire, kernel: Wire, *options: Any) -> Wire:
    window = _window(kernel.rank - 2, *options)
    channels = None if x.shape is None else x.shape[-1 if window.last else 1]
    return convolve(out, x, kernel, window, channels // kernel.sizes[-2] if channels and kernel.sizes[-2] else 1)


@writes("depthwise")
def _write_depthwise(out: Builder, x: Wire, kernel: Wire, *options: Any) -> Wire:
    window = _window(kernel.rank - 2, *options)
    return _depthwise(out, x, kernel, window) if len(set(window.strides)) == 1 else NotImplemented


@writes("conv2d_transpose")
def _write_transposed(out: Builder, x: Wire, kernel: Wire, sizes: Any, *options: Any) -> Wire:
    window = _window(kernel.rank - 2, *options)
    if not isinstance(window.padding, str):
        return NotImplemented
    sizes = out.op("Unpack", sizes, num=kernel.rank) if isinstance(sizes, Wire) else list(sizes)
    return _transposed(out, x, kernel, window, sizes[1:-1] if window.last else sizes[2:])


@writes("ConvolutionLayer")
def _write_layer(out: Builder, x: Wire, kernel: Wire, bias: Wire | None, last: bool, function: Any, given: Any) -> Wire:
    rank = kernel.rank - 2
    strides, dilations = (_per_axis(given.get(name), rank, True) for name in ("stride", "dilation"))
    window = Window(last, strides, given.get("padding", "VALID"), dilations)
    if function is ops.conv:
        y = convolve(out, x, kernel, window, given.get("groups", 1))
    else:
        y = spread(out, x, kernel, window, given["output_padding"])
    if bias is None:
        return y
    return out.op("BiasAdd", y, bias) if last else y + out.op("Reshape", bias, [-1, *[1] * rank])


def _pooling(kind: str, function: Rule) -> None:
    @reads(kind, f"{kind}3D")
    def read(
        x: Tensor, *, ksize: Sequence[int], strides: Sequence[int], padding: str, explicit_paddings: Sequence[int] = (),
        data_format: str | None = None,
    ) -> Tensor:  # fmt: skip
        return function(x, ksize, strides, _padding(padding, explicit_paddings), data_format)

    @reads(f"{kind}Grad", f"{kind}3DGrad")
    def read_gradient(x: Tensor, *others: Tensor, **attributes: Any) -> Tensor:
        x = x if kind == "MaxPool" else tf.zeros(x, others[-1].dtype)
        return pulled_back(lambda x: read(x, **_geometry(attributes)), x, others[-1])

    @writes(kind)
    def write(
        out: Builder, x: Wire, sizes: Given, strides: Sequence[int], padding: str | Sequence[Sequence[int]],
        data_format: str | None,
    ) -> Wire:  # fmt: skip
        given = (len(each) - 2 for each in (sizes, strides) if isinstance(each, list | tuple) and len(each) > 3)
        window = _window(next(given, None) or x.rank - 2, strides, padding, data_format)
        if kind == "AvgPool" and not isinstance(padding, str):
            return NotImplemented
        return pool(out, kind, x, _per_axis(sizes, len(window.strides), window.last), window)

    @gradient_of(kind, f"{kind}3D")
    def gradient(out: Builder, step: Step, grad: Wire) -> Wire:
        given = [step.inputs[0], step.outputs[0]] if kind == "MaxPool" else [out.shape(step.inputs[0])]
        return out.op(f"{step.kind}Grad", *given, grad, **_geometry(step.attributes))


_pooling("MaxPool", tf.nn.max_pool)
_pooling("AvgPool", tf.nn.avg_pool)

both("DepthToSpace", tf.nn.depth_to_space, 1, block_size="block_size", data_format="data_format")
both("SpaceToDepth", tf.nn.space_to_depth, 1, block_size="block_size", data_format="data_format")
gradient_of("DepthToSpace", "SpaceToDepth")(of_picking)

_RESIZES = {"bilinear": "ResizeBilinear", "nearest": "ResizeNearestNeighbor", "bicubic": "ResizeBicubic"}


def _resize(method: str, kind: str) -> None:
    @reads(kind)
    def read(x: Tensor, size: Tensor, *, align_corners: bool = False, half_pixel_centers: bool = False) -> Tensor:
        coordinates = "half_pixel" if half_pixel_centers else "corners" if align_corners else "asymmetric"
        return resized(x, size, method, coordinates=coordinates)

    @reads(f"{kind}Grad")
    def read_gradient(
        grad: Tensor, given: Tensor, *, align_corners: bool = False, half_pixel_centers: bool = False
    ) -> Tensor:
        sizes = tf.shape(grad)
        x = tf.zeros([sizes[0], given[0], given[1], sizes[3]], grad.dtype) if method == "nearest" else given
        options = {"align_corners": align_corners, "half_pixel_centers": half_pixel_centers}
        return pulled_back(lambda x: read(x, sizes[1:3], **options), x, grad)

    @gradient_of(kind)
    def gradient(out: Builder, step: Step, grad: Wire) -> Wire:
        x, options = step.inputs[0], {name: step.attributes[name] for name in ("align_corners", "half_pixel_centers")}
        given = out.subscript(out.shape(x), slice(1, 3)) if method == "nearest" else x
        return reshaped_like(out, out.op(f"{kind}Grad", grad, given, **options), x)


for _method, _kind in _RESIZES.items():
    _resize(_method, _kind)


@writes("resize")
def write_resize(
    out: Builder, x: Wire, size: Given, method: str, keeps_ratio: bool, antialias: bool, coordinates: str
) -> Wire:
    if method not in _RESIZES or keeps_ratio or antialias:
        return NotImplemented
    if x.rank not in (3, 4):
        raise Unwritable("TensorFlow resizes one image, or one batch.")
    options = {"align_corners": coordinates == "corners", "half_pixel_centers": coordinates == "half_pixel"}
    y = out.op(_RESIZES[method], x if x.rank == 4 else out.op("ExpandDims", x, 0), size, **options)
    return y if x.rank == 4 else out.op("Squeeze", y, squeeze_dims=[0])
