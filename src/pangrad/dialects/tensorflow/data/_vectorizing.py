"""Running the graph of an element's function on a block of elements at once.

A value is either the same for all elements, or `Rows`. An op that meets rows runs once if it has a rule here, and
otherwise once for each element.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from contextlib import nullcontext, suppress
from functools import cached_property
from typing import Any, final

import numpy as np

from pangrad import ops
from pangrad.core.trees import Tree, leaves, mapped
from pangrad.dialects.tensorflow._framework import dtypes, seeds
from pangrad.dialects.tensorflow._framework.annotations import Seed
from pangrad.dialects.tensorflow._framework.building import is_variable
from pangrad.dialects.tensorflow._framework.op import Op
from pangrad.dialects.tensorflow._framework.symbolic import Operation
from pangrad.dialects.tensorflow._framework.tensor import StringTensor, Tensor, ValueTensor, sizes_of
from pangrad.dialects.tensorflow._ops.indexing import encoded_index
from pangrad.dialects.tensorflow._runtime.function import Trace
from pangrad.dialects.tensorflow.data._elements import rows_of, stacked, tensor_around
from pangrad.dialects.tensorflow.errors import InvalidArgumentError
from pangrad.dialects.tensorflow.io import FixedLenFeature
from pangrad.dialects.tensorflow.lookup import MutableHashTable
from pangrad.graph.deferred.nodes import Access, with_values

_BLOCK_BYTES = 2 << 20  # of the largest value, so that a block's values stay in the cache
_FEWEST_ROWS, _MOST_ROWS, _BYTES_PER_STRING = 4, 256, 1 << 14


@final
class Rows:
    """A value for each element: as one tensor, or as a list. Either is made from the other when it is asked for."""

    def __init__(self, whole: Tensor | None = None, each: Sequence[Tensor] | None = None) -> None:
        vars(self).update({"whole": whole} if each is None else {"each": each})

    @cached_property
    def whole(self) -> ValueTensor:
        return stacked([x._peek() for x in self.each])

    @cached_property
    def each(self) -> Sequence[ValueTensor]:
        return rows_of(self.whole)

    @property
    def shape(self) -> tuple[int, ...]:
        """That of one element's value."""
        return tuple(sizes_of(self.whole)[1:])


Arguments = dict[str, Any]
# Changes the arguments in place, so that the op serves a whole block of so many rows; or says that it can't.
Rule = Callable[[Arguments, int], bool]


def _reshaped(x: Any, sizes: Sequence[int]) -> Tensor:
    return StringTensor(x.array.reshape(sizes)) if type(x) is StringTensor else ops.reshape(x, sizes)


def spread(x: Tensor | Rows, count: int) -> Tensor:
    """A value as one tensor with `count` rows."""
    return x.whole if type(x) is Rows else stacked([x._peek()] * count)


def _elementwise(arguments: Arguments, count: int) -> bool:
    """Rows get axes of size 1 after their first, so that they broadcast as single elements do."""
    rank = max(len(x.shape) for x in leaves(arguments) if isinstance(x, Rows | ValueTensor))

    def aligned(x: object) -> object:
        if type(x) is not Rows:
            return x
        return x.whole if len(x.shape) == rank else _reshaped(x.whole, (count, *[1] * (rank - len(x.shape)), *x.shape))

    arguments.update(mapped(aligned, arguments))
    return True


def _only(name: str, arguments: Arguments) -> Rows | None:
    """The argument of that name, if it alone has rows. It is replaced by its tensor."""
    rows = arguments[name]
    if type(rows) is not Rows or sum(type(x) is Rows for x in leaves(arguments)) > 1:
        return None
    arguments[name] = rows.whole
    return rows


def _first(arguments: Arguments) -> Rows | None:
    return _only(next(iter(arguments)), arguments)


def _leading(arguments: Arguments, _count: int) -> bool:
    """For an op that works on the last axes, whatever comes before them."""
    return _first(arguments) is not None


def _picture(arguments: Arguments, _count: int) -> bool:
    return (
        (rows := _first(arguments)) is not None and len(rows.shape) == 3 and not isinstance(arguments.get("seed"), list)
    )


def _pixels(arguments: Arguments, _count: int) -> bool:
    return (rows := _first(arguments)) is not None and bool(rows.shape)


def _shifted(axis: Tree) -> Tree:
    return mapped(lambda each: each + (each >= 0), axis)


def _along(default: Callable[[tuple[int, ...]], int | list[int]]) -> Rule:
    """For an op with an `axis`. `default` gives what None stands for, from an element's shape."""

    def rule(arguments: Arguments, _count: int) -> bool:
        if (rows := _first(arguments)) is None:
            return False
        axis = default(rows.shape) if arguments["axis"] is None else arguments["axis"]
        arguments["axis"] = _shifted(axis)
        return bool(leaves(axis)) and all(each >= -len(rows.shape) for each in leaves(axis))

    return rule


def _new_axis(arguments: Arguments, _count: int) -> bool:
    if (rows := _first(arguments)) is None or not isinstance(arguments["axis"], int):
        return False
    arguments["axis"] = _shifted(arguments["axis"])
    return arguments["axis"] >= -1 - len(rows.shape)


def _joining(arguments: Arguments, count: int) -> bool:
    arguments.update(values=[spread(x, count) for x in arguments["values"]], axis=_shifted(arguments["axis"]))
    return True


def _prefixed(name: str, first: Callable[[int], object]) -> Rule:
    """For an op whose argument of that name has an entry for each axis."""

    def rule(arguments: Arguments, count: int) -> bool:
        if not isinstance(arguments[name], list | tuple) or _first(arguments) is None:
            return False
        arguments[name] = [first(count), *arguments[name]]
        return True

    return rule


def _transposing(arguments: Arguments, _count: int) -> bool:
    if (rows := _first(arguments)) is None:
        return False
    order = range(len(rows.shape))[::-1] if arguments["perm"] is None else arguments["perm"]
    arguments["perm"] = [0, *_shifted(list(order))]
    return True


def _ensuring(arguments: Arguments, _count: int) -> bool:
    wanted, arguments["shape"] = arguments["shape"], None
    return (rows := _first(arguments)) is not None and rows.each[0].shape.is_compatible_with(wanted)


def _gathering(arguments: Arguments, _count: int) -> bool:
    return not arguments["axis"] and not arguments["batch_dims"] and _only("indices", arguments) is not None


def _finding(arguments: Arguments, _count: int) -> bool:
    return _only("keys", arguments) is not None


def _drawing(arguments: Arguments, count: int) -> bool:
    """One draw for the block. Of the seeded ones, only a uniform one can give each element its own."""
    bounds = [arguments[name] for name in arguments if name not in ("shape", "dtype", "seed")]
    are_numbers = all(x is None or isinstance(x, int | float) or getattr(x, "ndim", 1) == 0 for x in bounds)
    seed = arguments["seed"]
    can_draw = seed is None or (isinstance(seed, seeds.OpSeed) and "minval" in arguments)
    if not can_draw or not are_numbers or not isinstance(arguments["shape"], list | tuple):
        return False
    arguments["shape"] = [count, *arguments["shape"]]
    return True


def _cropped(value: Tensor, size: Sequence[int], seed: Seed) -> Tensor:
    """What `random_crop` gives for each row."""
    array, generator = value._peek(), seeds.generator_for(seed)
    spare = [whole - wanted for whole, wanted in zip(array.shape[1:], size, strict=True)]
    if min(spare) < 0:
        raise InvalidArgumentError(f"Can't crop shape {array.shape[1:]} to {size}.")
    starts = [generator.integers(0, most + 1, (len(array),)) for most in spare]
    windows = np.lib.stride_tricks.sliding_window_view(array, size, tuple(range(1, array.ndim)))
    return tensor_around(windows[np.arange(len(array)), *starts])


def _cropping(arguments: Arguments, _count: int) -> bool:
    return _first(arguments) is not None and not isinstance(arguments["seed"], list)


def _for_all(rule: Rule, keys: str) -> dict[str, Rule]:
    return dict.fromkeys(keys.split(), rule)


_RULES: dict[str, Rule] = {
    **_for_all(_elementwise, "Identity StopGradient SaturateCast zeros_like ones_like SelectV2 clip_by_value"),
    **_for_all(_elementwise, "Relu Relu6 Elu Selu Softsign LeakyRelu Gelu convert_image adjust_brightness"),
    **_for_all(_leading, "DecodeRaw DecodeCSV ParseExample"),
    **_for_all(_pixels, "rgb_to_grayscale grayscale_to_rgb RGBToHSV HSVToRGB"),
    **_for_all(_picture, "resize resize_with_pad resize_with_crop_or_pad crop_to_bounding_box pad_to_bounding_box"),
    **_for_all(_picture, "central_crop flip random_flip transpose rot90 per_image_standardization"),
    **_for_all(_picture, "adjust_contrast adjust_saturation adjust_hue"),
    **_for_all(_along(lambda shape: list(range(len(shape)))), "Sum Prod Mean Max Min Any All Variance Std ReverseV2"),
    **_for_all(_along(lambda shape: 0), "ArgMax ArgMin Cumsum Cumprod unstack split"),
    **_for_all(_along(lambda shape: -1), "Softmax LogSoftmax"),
    **_for_all(_new_axis, "ExpandDims one_hot"),
    **_for_all(_joining, "concat stack"),
    **_for_all(_drawing, "random_uniform random_normal truncated_normal"),
    "Squeeze": _along(lambda shape: [axis for axis, size in enumerate(shape) if size == 1]),
    "Reshape": _prefixed("shape", lambda count: count),
    "Pad": _prefixed("paddings", lambda count: [0, 0]),
    "Tile": _prefixed("multiples", lambda count: 1),
    "strided_slice": _prefixed("parts", lambda count: encoded_index(slice(None))[0]),
    "Transpose": _transposing,
    "random_crop": _cropping,
    "EnsureShape": _ensuring,
    "GatherV2": _gathering,
    "LookupTableFindV2": _finding,
}
_OF_SHAPES = {"Shape", "Size", "Rank"}


def _rule_for(operation: Operation) -> Rule | None:
    if operation.call is None:
        return None
    declared, values = operation.call
    if declared.key == "ParseExample" and any(wanted.kind is not FixedLenFeature for wanted in values[1]):
        return None
    return _elementwise if declared.elementwise else _RULES.get(declared.key)


def is_pure(trace: Trace) -> bool:
    """Whether it can't be told when, or in which order, the function is applied to the elements."""
    operations = trace.graph.operations
    arguments = leaves([operation.call[1] if operation.call else operation.reads for operation in operations])
    reads = any(is_variable(x) or isinstance(x, MutableHashTable) for x in arguments)
    writes = any(operation.node.access is Access.WRITES for operation in operations if operation.node.stateful)
    return not (reads or writes or trace.graph.seeds.any_generator)


def rows_at_once(trace: Trace) -> int:
    """How many elements to take in a block; 0 if an op's results may differ in shape, or are large."""
    largest = 1
    for operation in trace.graph.operations:
        for x in operation.outputs:
            size = x.shape.num_elements()
            is_sequence = operation.node.function is None and x.shape.rank == 1 and x.dtype is not dtypes.string
            if x.dtype is dtypes.variant or (size is None and not _rule_for(operation) and not is_sequence):
                return 0
            largest = max(largest, (size or 0) * (_BYTES_PER_STRING if x.dtype is dtypes.string else x.dtype.size))
    rows = min(2 ** math.floor(math.log2(_BLOCK_BYTES / largest)), _MOST_ROWS)
    return rows if rows >= _FEWEST_ROWS and not trace.subgraph.takes_gradients else 0


def evaluate(trace: Trace, block: Sequence[Tensor], captures: Sequence[Tensor], numbers: Sequence[int]) -> list[Tensor]:
    """The function's outputs for each row of `block`. Seeded ops draw by the elements' `numbers`."""
    subgraph, count = trace.subgraph, len(numbers)
    given = zip((*subgraph.parameters, *subgraph.captures), (*map(Rows, block), *captures), strict=True)
    values: dict[int, Any] = {symbol.key: x for symbol, x in given}
    for node in subgraph.nodes:
        results = _evaluated(node, values, numbers)
        values.update(zip(node.keys, results, strict=True))
    return [spread(values[x.key], count) for x in trace.outputs]


def _evaluated(node: Any, values: dict[int, Any], numbers: Sequence[int]) -> list[Tensor | Rows | None]:
    operation = node.operation
    declared: Op | None = operation.call and operation.call[0]
    varying = [x.key for x in node.inputs if type(values[x.key]) is Rows]
    draws = node.stateful and (declared is None or "seed" in declared.places)
    if not varying and not draws:
        return node.flattened(node.compute(values))
    if declared and declared.key in _OF_SHAPES:
        return [node.compute({key: rows_of(values[key].whole, 1)[0] for key in varying})]
    rule = _rule_for(operation)
    arguments = rule and declared and _arguments(declared, with_values(operation.call[1], values))
    if arguments and operation.seed is not None:
        arguments["seed"] = operation.seed
    with suppress(ValueError, InvalidArgumentError):  # the op takes no more axes, or else it will fail for a row too
        if rule and declared and arguments and rule(arguments, len(numbers)):
            with seeds.for_element(numbers) if draws else nullcontext():
                ready = list(arguments.values())
                results = _cropped(*ready) if rule is _cropping else declared.apply(ready)
            return [x if x is None else Rows(x) for x in node.flattened(results)]
    own, each = {x.key: values[x.key] for x in node.inputs}, []
    for row, number in enumerate(numbers):
        own.update({key: values[key].each[row] for key in varying})
        with seeds.for_element(number) if draws else nullcontext():
            each.append(node.flattened(node.compute(own)))
    return [Rows(each=column) for column in zip(*each, strict=True)]


def _arguments(declared: Op, values: list[Tree]) -> Arguments | None:
    """By name, with Python's values for the attributes. None if one of those differs between elements."""
    for place in declared.attributes:
        if any(type(x) is Rows for x in leaves(values[place])):
            return None
        values[place] = declared.read_attribute(place, values[place])
    return dict(zip(declared.places, values, strict=True))
