"""Constants, shapes, and the ops that rearrange elements."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np

import pangrad.dialects.tensorflow as tf
from pangrad import ops
from pangrad.core.tensor import BaseTensor
from pangrad.dialects.tensorflow._framework.annotations import DTypeLike
from pangrad.dialects.tensorflow._framework.dtypes import DType
from pangrad.dialects.tensorflow._framework.op import Input, InputList, op
from pangrad.dialects.tensorflow._framework.tensor import Tensor
from pangrad.dialects.tensorflow._graphdef.builder import Builder, Step, Unwritable, Wire, is_known, known
from pangrad.dialects.tensorflow._graphdef.differentiation import reshaped_like, summed_to
from pangrad.dialects.tensorflow._graphdef.meanings_of_1x import placeholder_with_default
from pangrad.dialects.tensorflow._graphdef.table import Rule, both, by_position, gradient_of, read_only, reads, writes

if TYPE_CHECKING:
    from pangrad.dialects.tensorflow._graphdef.builder import Given
    from pangrad.dialects.tensorflow._graphdef.writing import Writer


@op("IdentityN", result=lambda tensors: list(tensors))
def gathered(tensors: InputList) -> list[Tensor]:
    return list(tensors)


def passed_on(x: object) -> object:
    """Handles and lists stay the objects that they are."""
    return tf.identity(x) if isinstance(x, tf.Tensor) else x


class _NoWayBack(ops.Function):
    @staticmethod
    def forward(context: ops.FunctionContext, x: BaseTensor, message: str) -> BaseTensor:
        vars(context)["message"] = message
        return ops.clone(x)

    @staticmethod
    def backward(context: ops.FunctionContext, grad: BaseTensor) -> NoReturn:
        raise LookupError(f"The graph forbids this gradient. {vars(context)['message']}")


@op("PreventGradient")
def prevent_gradient(x: Input, message: str | bytes = "") -> Input:
    return _NoWayBack.apply(x, tf.compat.as_str(message))


both("PreventGradient", prevent_gradient, 1, message="message")
both("StopGradient", tf.stop_gradient, 1)
both("Rank", tf.rank, 1)
both("ExpandDims", tf.expand_dims, 2)
both("BroadcastArgs", tf.broadcast_dynamic_shape, 2)
both("Tile", tf.tile, 2)
both("ReverseV2", tf.reverse, 2)
both("Bitcast", tf.bitcast, 1, type="type")
both("UnravelIndex", tf.unravel_index, 2)
both("Roll", tf.roll, 3)
both("CheckNumerics", tf.debugging.check_numerics, 1, message="message")

read_only(
    {
        "Const": lambda *, value, dtype: tf.constant(value, dtype),
        "Identity": passed_on,
        "IdentityN": lambda *inputs: [passed_on(x) for x in inputs],
        "Snapshot": passed_on,
        "NoOp": lambda: tf.no_op(),
        "PlaceholderWithDefault": lambda x, *, shape: placeholder_with_default(x, shape),
        "EnsureShape": lambda x, *, shape: tf.ensure_shape(x, shape),
        "Assert": lambda condition, *data, summarize=3: tf.Assert(condition, list(data), summarize),
        "Cast": lambda x, *, DstT: tf.cast(x, DstT),
        "Shape": lambda x, *, out_type=tf.int32: tf.shape(x, out_type),
        "ShapeN": lambda *inputs, out_type=tf.int32: tf.shape_n(inputs, out_type),
        "Size": lambda x, *, out_type=tf.int32: tf.size(x, out_type),
        "Fill": by_position(tf.fill),
        "ZerosLike": by_position(tf.zeros_like),
        "OnesLike": by_position(tf.ones_like),
        "Range": by_position(tf.range),
        "Reshape": by_position(tf.reshape),
        "BroadcastTo": by_position(tf.broadcast_to),
        "Transpose": by_position(tf.transpose),
        "Squeeze": lambda x, *, squeeze_dims=(): tf.squeeze(x, squeeze_dims or None),
        "Pack": lambda *inputs, axis=0: tf.stack(list(inputs), axis),
        "Unpack": lambda x, *, num, axis=0: tf.unstack(x, num, axis),
        "Concat": lambda axis, *inputs: tf.concat(list(inputs), axis),
        "ConcatV2": lambda *inputs: tf.concat(list(inputs[:-1]), inputs[-1]),
        "Split": lambda axis, x, *, num_split: tf.split(x, num_split, axis),
        "SplitV": lambda x, sizes, axis, *, num_split: tf.split(x, sizes, axis, num_split),
        "Pad": by_position(tf.pad),
        "PadV2": lambda x, paddings, value: tf.pad(x, paddings, constant_values=value),
        "MirrorPad": lambda x, paddings, *, mode: tf.pad(x, paddings, mode),
    }
)


def as_vector(out: Builder, sizes: Given) -> Wire:
    """A shape, of which the dialect's ops also take one number, or a TensorShape."""
    sizes = sizes.as_list() if isinstance(sizes, tf.TensorShape) else sizes
    if isinstance(sizes, int) or (isinstance(sizes, Wire) and sizes.shape == ()):
        sizes = [sizes]
    return out.tensor(sizes, None if isinstance(sizes, Wire) else tf.int32)


def filled(out: Builder, sizes: Given, value: int, dtype: DTypeLike) -> Wire:
    dtype = tf.as_dtype(dtype)
    return out.op("Fill", as_vector(out, sizes), out.tensor(b"" if dtype is tf.string else value, dtype))


def _like(kind: str, value: int) -> Rule:
    def write(out: Builder, x: Wire, dtype: DType | None, _: object) -> Wire:
        return out.op(kind, x) if dtype in (None, x.dtype) else filled(out, out.shape(x), value, dtype)

    return write


@writes("Const")
def _constant(out: Builder, value: Wire) -> Wire:
    return out.tensor(value.value, value.dtype) if value.value is not None else value


@writes("CustomGradient")
def _with_own_gradient(out: Builder, ys: list[Wire], xs: list[Wire], *_: object) -> list[Wire]:
    """The rule is Python, which a graph can't hold. That of the values would differ in silence, so it is forbidden."""
    reason = "It was a custom_gradient, whose rule pangrad can't save."
    floats = [x for x in xs if isinstance(x, Wire) and x.dtype.is_floating]

    def guarded(y: Wire) -> Wire:
        for x in floats:  # the values may have no gradient by it, as rounded ones have none
            y = out.op("SelectV2", True, y, out.cast(out.op("Sum", out.op("Reshape", x, [-1]), 0), y.dtype))
        return out.op("PreventGradient", y, message=reason)

    return [guarded(y) if y.dtype.is_floating else y for y in ys]


writes("Identity", "IdentityN")(lambda out, x: x)
writes("PlaceholderWithDefault")(
    lambda out, x, shape: out.op("PlaceholderWithDefault", x, shape=tf.TensorShape(shape).sizes)
)
writes("EnsureShape")(lambda out, x, shape: out.op("EnsureShape", x, shape=tf.TensorShape(shape).sizes))
writes("Assert")(
    lambda out, holds, data, summarize: out.op(
        "Assert", out.op("All", out.op("Reshape", holds, [-1]), 0), data or [""], summarize=summarize
    )
)
writes("Cast")(lambda out, x, dtype: out.cast(x, tf.as_dtype(dtype)))
writes("Shape")(lambda out, x, dtype: out.op("Shape", x, out_type=dtype or tf.int32))
writes("Size")(lambda out, x, dtype: out.op("Size", x, out_type=dtype or tf.int32))
writes("zeros")(lambda out, sizes, dtype, _: filled(out, sizes, 0, dtype))
writes("ones")(lambda out, sizes, dtype, _: filled(out, sizes, 1, dtype))
writes("zeros_like")(_like("ZerosLike", 0))
writes("ones_like")(_like("OnesLike", 1))
writes("Fill")(lambda out, sizes, value, _: out.op("Fill", as_vector(out, sizes), value))
writes("Range")(lambda out, start, limit, delta, dtype: out.op("Range", start, limit, delta, Tidx=dtype))
writes("Reshape")(lambda out, x, sizes: out.op("Reshape", x, as_vector(out, sizes)))
writes("BroadcastTo")(lambda out, x, sizes: out.op("BroadcastTo", x, as_vector(out, sizes)))
writes("Squeeze")(
    lambda out, x, axis: out.op("Squeeze", x, squeeze_dims=np.ravel(known(axis, "axis")) if axis is not None else None)
)
writes("stack")(lambda out, values, axis: out.op("Pack", values, axis=known(axis, "axis")))
writes("unstack")(lambda out, x, count, axis: out.op("Unpack", x, num=count, axis=known(axis, "axis")))
writes("concat")(lambda out, values, axis: out.op("ConcatV2", values, axis) if len(values) > 1 else values[0])


@writes("ReshapeSamples")
def _reshape_samples(out: Writer, x: Wire, sizes: Any) -> Wire:
    found = out.operation.outputs[0].shape.sizes[1:]
    return out.op("Reshape", x, [-1, *found] if None not in found and all(found) else [out.size(x, 0), *sizes])


@writes("eye")
def _eye(out: Builder, rows: Given, columns: Given, batch: Given, dtype: DTypeLike) -> Wire:
    down, across = (
        out.op("Range", 0, out.tensor(n, tf.int32), 1) for n in (rows, rows if columns is None else columns)
    )
    matrix = out.cast(out.op("Equal", out.op("ExpandDims", down, 1), across), tf.as_dtype(dtype))
    if batch is None:
        return matrix
    return out.op("BroadcastTo", matrix, out.op("ConcatV2", [as_vector(out, batch), out.shape(matrix)], 0))


@writes("Transpose")
def _transpose(out: Builder, x: Wire, order: Any, conjugate: bool) -> Wire:
    if order is None:
        order = out.op("Range", out.op("Rank", x) - 1, -1, -1)
    elif is_known(order):
        order = [axis % len(order) for axis in order]
    return out.op("Transpose", out.op("Conj", x) if conjugate and x.dtype.is_complex else x, order)


@writes("split")
def _split(out: Writer, x: Wire, sizes: Given, axis: Given, _: object) -> list[Wire]:
    count = len(out.operation.outputs)
    if isinstance(sizes, int):
        return out.op("Split", axis, x, num_split=count)
    return out.op("SplitV", x, sizes, axis, num_split=count)


@writes("Repeat")
def _repeat(out: Builder, x: Wire, repeats: Given, axis: Given) -> Wire:
    if axis is None or x.shape == ():
        x, axis = out.op("Reshape", x, [-1]), 0
    ends = out.op("Cumsum", out.op("BroadcastTo", out.tensor(repeats, tf.int32), [out.size(x, known(axis, "axis"))]), 0)
    places = out.op("Range", 0, out.op("Maximum", out.op("Max", ends, 0), 0), 1)
    passed = out.cast(out.op("ExpandDims", places, 1) >= ends, tf.int32)
    return out.op("GatherV2", x, out.op("Sum", passed, 1), axis)


@writes("Pad")
def _pad(out: Builder, x: Wire, paddings: Given, mode: str, value: Given) -> Wire:
    if mode.upper() != "CONSTANT":
        return out.op("MirrorPad", x, paddings, mode=mode.upper())
    return out.op("Pad", x, paddings) if value in (0, "", b"") else out.op("PadV2", x, paddings, value)


gradient_of("Identity", "PlaceholderWithDefault", "EnsureShape", "CheckNumerics")(lambda out, step, grad: grad)
gradient_of("IdentityN")(lambda out, step, *grads: list(grads))
gradient_of("ZerosLike", "OnesLike")(lambda out, step, grad: None)
gradient_of("Cast")(lambda out, step, grad: out.cast(grad, step.inputs[0].dtype))
gradient_of("Reshape", "Squeeze", "ExpandDims")(lambda out, step, grad: reshaped_like(out, grad, step.inputs[0]))
gradient_of("BroadcastTo")(lambda out, step, grad: summed_to(out, grad, step.inputs[0]))
gradient_of("Fill")(lambda out, step, grad: [None, out.op("Sum", out.op("Reshape", grad, [-1]), 0)])
gradient_of("ReverseV2")(lambda out, step, grad: out.op("ReverseV2", grad, step.inputs[1]))
gradient_of("Roll")(lambda out, step, grad: out.op("Roll", grad, -step.inputs[1], step.inputs[2]))
gradient_of("Pack")(
    lambda out, step, grad: out.op("Unpack", grad, num=len(step.inputs), axis=step.attributes.get("axis"))
)


def _or_zeros(out: Builder, step: Step, grads: Sequence[Wire | None]) -> list[Wire]:
    return [grad or out.op("ZerosLike", y) for y, grad in zip(step.outputs, grads, strict=True)]


@gradient_of("Unpack")
def _of_unpack(out: Builder, step: Step, *grads: Wire | None) -> Wire:
    return out.op("Pack", _or_zeros(out, step, grads), axis=step.attributes.get("axis"))


@gradient_of("Split", "SplitV")
def _of_split(out: Builder, step: Step, *grads: Wire | None) -> Any:
    axis = step.inputs[0 if step.kind == "Split" else 2]
    whole = out.op("ConcatV2", _or_zeros(out, step, grads), axis) if len(grads) > 1 else grads[0]
    return [None, whole] if step.kind == "Split" else whole


@gradient_of("ConcatV2")
def _of_concat(out: Builder, step: Step, grad: Wire) -> list[Wire]:
    *parts, axis = step.inputs
    sizes = [out.subscript(out.shape(x), axis) if axis.value is None else out.size(x, int(axis.value)) for x in parts]
    return out.op("SplitV", grad, out.tensor(sizes, tf.int32), axis, num_split=len(parts))


@gradient_of("Transpose")
def _of_transpose(out: Builder, step: Step, grad: Wire) -> Wire:
    order = step.inputs[1]
    return out.op(
        "Transpose", grad, out.op("InvertPermutation", order) if order.value is None else order.value.argsort()
    )


@gradient_of("Tile")
def _of_tile(out: Builder, step: Step, grad: Wire) -> Wire:
    x, multiples = step.inputs
    sizes = out.op("Reshape", out.op("Pack", [out.cast(multiples, tf.int32), out.shape(x)], axis=1), [-1])
    copies = out.op("Range", 0, out.op("Size", sizes, out_type=tf.int32), 2)
    return reshaped_like(out, out.op("Sum", out.op("Reshape", grad, sizes), copies), x)


@gradient_of("Pad", "PadV2")
def _of_pad(out: Builder, step: Step, grad: Wire) -> Wire:
    x, paddings, *_ = step.inputs
    return out.op("Slice", grad, out.subscript(paddings, slice(None), 0), out.shape(x))


def moved_back(out: Builder, x: Wire, grad: Wire, move: Rule) -> Wire:
    """The gradient of any op that only picks elements of `x`: `move` does the same to their numbers."""
    count = out.op("Size", x, out_type=tf.int32)
    places = move(out.op("Reshape", out.op("Range", 0, count, 1), out.shape(x)))
    flat = (out.op("Reshape", each, [-1]) for each in (grad, places))
    return reshaped_like(out, out.op("UnsortedSegmentSum", *flat, count), x)


def of_picking(out: Builder, step: Step, grad: Wire) -> Wire:
    settings = {name: x for name, x in step.attributes.items() if name not in ("T", "Tparams")}
    return moved_back(out, step.inputs[0], grad, lambda places: out.op(step.kind, places, *step.inputs[1:], **settings))


@writes("LinSpace")
def _spaced(out: Builder, start: Wire, stop: Wire, count: Given, _axis: Given) -> Wire:
    """Only for a number of values that is computed."""
    if is_known(count) or start.shape != () or stop.shape != () or not start.dtype.is_floating:
        return NotImplemented
    count = out.tensor(count, tf.int32)
    steps = out.cast(out.op("Range", 0, count, 1), start.dtype)
    return start + (stop - start) * (steps / out.cast(out.op("Maximum", count - 1, 1), start.dtype))


@reads("ConcatOffset")
def _concat_offsets(axis: Tensor, *shapes: Tensor) -> list[Tensor]:
    """Where each part starts in the whole."""
    along = tf.one_hot(axis % tf.size(shapes[0]), tf.size(shapes[0]), dtype=shapes[0].dtype)
    return list(tf.unstack(tf.cumsum(tf.stack(shapes) * along, exclusive=True), len(shapes)))


gradient_of("MirrorPad")(of_picking)


def static(x: Any) -> Any:
    if (value := tf.get_static_value(x)) is None:
        raise Unwritable(f"pangrad needs {x!r} to be a constant.")
    return value.tolist() if hasattr(value, "tolist") else value


both("SpaceToBatchND", tf.space_to_batch, 3)
both("BatchToSpaceND", tf.batch_to_space, 3)
gradient_of("SpaceToBatchND")(lambda out, step, grad: out.op("BatchToSpaceND", grad, *step.inputs[1:]))
gradient_of("BatchToSpaceND")(lambda out, step, grad: out.op("SpaceToBatchND", grad, *step.inputs[1:]))


@writes("AssertRank")
def _assert_rank(out: Builder, x: Wire, ranks: Given, at_least: bool, message: str | None) -> None:
    if x.shape is None or not is_known(ranks):  # or else it was checked when it was made
        holds = out.op("GreaterEqual" if at_least else "Equal", out.op("Rank", x), out.tensor(ranks, tf.int32))
        out.step("Assert", out.op("Any", holds, 0), [message or "The tensor has another rank."])
