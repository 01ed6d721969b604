"""Tensor lists and 1.x's TensorArrays, and the ops that call functions."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import pangrad.dialects.tensorflow as tf
from pangrad.dialects.tensorflow._framework.dtypes import DType
from pangrad.dialects.tensorflow._framework.shapes import TensorShape, TensorSpec
from pangrad.dialects.tensorflow._framework.tensor import Tensor
from pangrad.dialects.tensorflow._graphdef.builder import Builder, Step, Wire
from pangrad.dialects.tensorflow._graphdef.differentiation import zeros_for
from pangrad.dialects.tensorflow._graphdef.ops.arrays import filled
from pangrad.dialects.tensorflow._graphdef.parcels import Parcel
from pangrad.dialects.tensorflow._graphdef.table import Rule, gradient_of, read_only, reads, writes

if TYPE_CHECKING:
    from pangrad.dialects.tensorflow._graphdef.builder import Given
    from pangrad.dialects.tensorflow._graphdef.writing import Writer
    from pangrad.dialects.tensorflow._ops.tensor_array import TensorArray
    from pangrad.dialects.tensorflow._runtime.variables import Variable


def _element_shape(sizes: Tensor) -> tf.TensorShape:
    found = tf.get_static_value(sizes, partial=True)
    if found is None or not sizes.shape.rank:
        return tf.TensorShape(None)
    return tf.TensorShape([None if size is None or size < 0 else size for size in found.tolist()])


def _new_list(dtype: DType, count: Given, shape: TensorShape | None = None) -> TensorArray:
    count = int(known) if (known := tf.get_static_value(count)) is not None else count
    return tf.TensorArray(dtype, count, dynamic_size=True, element_shape=shape)


def _shaped(items: TensorArray, sizes: Tensor) -> TensorArray:
    items._note_shape(_element_shape(sizes))
    return items


def _scattered(items: TensorArray, indices: Tensor, x: Tensor) -> TensorArray:
    return items.identity().unstack(tf.gather(x, tf.math.invert_permutation(indices)))


read_only(
    {
        "TensorListReserve": lambda sizes, count, *, element_dtype: _new_list(
            element_dtype, count, _element_shape(sizes)
        ),
        "EmptyTensorList": lambda sizes, _, *, element_dtype: _new_list(element_dtype, 0, _element_shape(sizes)),
        "TensorListFromTensor": lambda x, sizes: _new_list(x.dtype, 0).unstack(x),
        "TensorListGetItem": lambda items, index, sizes: _shaped(items, sizes).read(index),
        "TensorListSetItem": lambda items, index, x: items.identity().write(index, x),
        "TensorListPushBack": lambda items, x: items.identity().write(items.size(), x),
        "TensorListResize": lambda items, count: items,  # it grows as it is written
        "TensorListLength": lambda items: items.size(),
        "TensorListStack": lambda items, sizes: _shaped(items, sizes).stack(),
        "TensorListGather": lambda items, indices, sizes: items.gather(indices),
        "TensorListScatterIntoExistingList": lambda items, x, indices: _scattered(items, indices, x),
        "TensorListConcatV2": lambda items, *_: [items.concat()],
        # In 1.x the list is the flow, and its handle is of no use.
        "TensorArrayV3": lambda count, *, dtype, element_shape=None: [
            tf.constant(0),
            _new_list(dtype, count, element_shape),
        ],
        "TensorArrayWriteV3": lambda _, index, x, items: items.identity().write(index, x),
        "TensorArrayReadV3": lambda _, index, items: items.read(index),
        "TensorArraySizeV3": lambda _, items: items.size(),
        "TensorArrayScatterV3": lambda _, indices, x, items: _scattered(items, indices, x),
        "TensorArrayGatherV3": lambda _, indices, items: items.gather(indices),
        "TensorArrayConcatV3": lambda _, items: [items.concat()],
        "TensorArrayCloseV3": lambda _: None,
        # Only a loop's gradient, which pangrad doesn't read, would take from a stack.
        "StackV2": lambda _: tf.constant(0),
        "StackPushV2": lambda _, x: tf.identity(x),
    }
)


def _shape_vector(spec: TensorSpec) -> int | list[int]:
    return -1 if spec.shape.rank is None else [-1 if size is None else size for size in spec.shape.sizes]


@writes("TensorListReserve")
def _reserve(out: Writer, count: Given) -> Parcel:
    fields = out.parcels.fields(out.operation.outputs[0])
    return Parcel(out.op("TensorListReserve", -1, count, element_dtype=dtype) for dtype in fields)


@writes("TensorListSetItem")
def _set_item(out: Builder, flow: Parcel, index: Given, values: Sequence[Wire], grows: bool) -> Parcel:
    def written(items: Wire, x: Wire) -> Wire:
        if grows:
            count = out.op("Maximum", out.op("TensorListLength", items), out.tensor(index, tf.int32) + 1)
            items = out.op("TensorListResize", items, count)
        return out.op("TensorListSetItem", items, index, x)

    return Parcel(map(written, flow, values))


def _stacked(out: Builder, flow: Parcel, place: int, spec: TensorSpec, _: object = None) -> Wire:
    return out.op("TensorListStack", flow.wires[place], _shape_vector(spec), element_dtype=spec.dtype)


@writes("TensorListConcat")
def _concat(out: Builder, flow: Parcel, spec: TensorSpec, place: int) -> Wire:
    return out.op("TensorListConcatV2", flow.wires[place], -1, [], element_dtype=spec.dtype)[0]


@writes("TensorListGetItem")
def _get_item(out: Builder, flow: Parcel, index: Given, spec: TensorSpec) -> Wire:
    return out.op("TensorListGetItem", *flow, index, _shape_vector(spec), element_dtype=spec.dtype)


writes("TensorListStack")(_stacked)
writes("TensorListLength")(lambda out, flow: out.op("TensorListLength", flow.wires[0]))
writes("TensorListFromTensor")(lambda out, x: Parcel([out.op("TensorListFromTensor", x, -1)]))
writes("Unpack")(lambda out, packed, place, spec: packed.wires[place])
gradient_of("TensorListStack", "TensorListFromTensor")(lambda out, step, grad: grad)


@writes("Pack")
def _pack(out: Writer, values: Sequence[Wire] = ()) -> Parcel:
    """Blanks stand for values that aren't defined yet."""
    return Parcel(values or (filled(out, [], 0, dtype) for dtype in out.parcels.fields(out.operation.outputs[0])))


@writes("Zeros")
def _blank(out: Writer, spec: TensorSpec) -> Any:
    sizes = [size or 0 for size in spec.shape.sizes or ()]
    return _pack(out) if spec.dtype is tf.variant else filled(out, sizes, 0, spec.dtype)


@gradient_of("TensorListGetItem")
def _of_get_item(out: Builder, step: Step, grad: Wire) -> Wire:
    return out.op("TensorScatterAdd", zeros_for(out, step.inputs[0]), [[step.inputs[1]]], out.op("ExpandDims", grad, 0))


@gradient_of("TensorListSetItem")
def _of_set_item(out: Builder, step: Step, grad: Wire) -> list[Wire | None]:
    row = out.op("GatherV2", grad, step.inputs[1], 0)
    return [out.op("TensorScatterUpdate", grad, [[step.inputs[1]]], [out.op("ZerosLike", row)]), None, row]


def _call(*inputs: object, f: Rule) -> list[Tensor]:
    return f(*inputs)


def _branch(condition: Tensor, *inputs: object, then_branch: Rule, else_branch: Rule) -> list[Tensor]:
    yes, no = (functools.partial(_then_true, function, inputs) for function in (then_branch, else_branch))
    return list(tf.cond(tf.cast(condition, tf.bool), yes, no))


def _then_true(function: Rule, inputs: Sequence[object]) -> list[Tensor | Variable]:
    """A function may have no result, and a branch needs one."""
    return list(function(*inputs)) or [tf.constant(True)]


def _case(index: Tensor, *inputs: object, branches: Sequence[Rule]) -> list[Tensor]:
    return list(tf.switch_case(index, [functools.partial(_then_true, function, inputs) for function in branches]))


def _loop(*inputs: Any, cond: Rule, body: Any, output_shapes: Sequence[Any] = ()) -> list[Tensor | TensorArray]:
    """What the body passes on as it is, as it does with all that it captures, isn't carried."""
    carried = [place for place in range(len(inputs)) if place not in body.passed_on]
    carried = [place for place in carried if isinstance(inputs[place], tf.Tensor | tf.TensorArray)]
    latest = list(inputs)

    def merged(values: Sequence[Tensor | TensorArray]) -> list[Tensor | TensorArray]:
        return list((dict(enumerate(inputs)) | dict(zip(carried, values, strict=True))).values())

    def step(*values: Tensor | TensorArray) -> list[Tensor | TensorArray]:
        latest[:] = body(*merged(values))
        return [latest[place] for place in carried]

    start = [inputs[place] for place in carried]
    shapes = [output_shapes[place] if output_shapes else None for place in carried]
    shapes = [None if isinstance(x, tf.TensorArray) else shape for x, shape in zip(start, shapes, strict=True)]
    return merged(tf.while_loop(lambda *values: cond(*merged(values))[0], step, start, shapes))


reads("Switch", "RefSwitch")(lambda x, _: [x, x])  # `switches` sees to the choice
reads("Merge", "RefMerge")(lambda *inputs: [inputs[0], tf.constant(0)])
reads("PartitionedCall", "StatefulPartitionedCall")(_call)
reads("If", "StatelessIf")(_branch)
reads("Case", "StatelessCase")(_case)
reads("While", "StatelessWhile")(_loop)
