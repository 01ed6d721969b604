"""A graph of TensorFlow's own ops while it is being made. `serializing` turns it into messages."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from types import EllipsisType
from typing import Any, TypeAlias

import numpy as np

from pangrad.core.errors import UnsupportedError
from pangrad.core.shapes import PartialShape
from pangrad.core.trees import leaves
from pangrad.dialects.tensorflow._framework import dtypes
from pangrad.dialects.tensorflow._framework.dtypes import DType
from pangrad.dialects.tensorflow._graphdef.signatures import Argument, signature_of
from pangrad.formats.tensorflow.tensors import stored_form

ARGUMENT = "_Arg"
_READS = ("ReadVariableOp", "ResourceGather", "VarIsInitializedOp")
_EFFECTS = ("AssignVariableOp", "AssignAddVariableOp", "AssignSubVariableOp", "Assert", "PrintV2", "SaveV2")
_STRIDE = 1_000_003  # between the seeds of two turns of a loop, so that a loop inside it has room
_next_order = itertools.count().__next__


class Unwritable(UnsupportedError):
    """Says why an op has no form in TensorFlow's ops. Its name is put in front later."""


@dataclass(eq=False)
class Wire:
    """An output of a step. Arithmetic on it adds steps."""

    step: Step
    index: int
    dtype: DType
    shape: PartialShape | None = None
    value: np.ndarray | None = None  # of a constant
    held: DType | None = None  # by a variable's handle, or a tensor list

    @property
    def sizes(self) -> PartialShape:
        if self.shape is None:
            raise Unwritable("the rank of its input isn't known. Give that a shape.")
        return self.shape

    @property
    def rank(self) -> int:
        return len(self.sizes)

    def like(self, other: Wire) -> Wire:
        self.shape, self.held = other.shape, other.held
        return self

    def _apply(self, kind: str, *operands: Given) -> Wire:
        result: Wire = self.step.block.builder.op(kind, *operands)
        return result

    def __add__(self, other: Given) -> Wire:
        return self._apply("AddV2", self, other)

    def __sub__(self, other: Given) -> Wire:
        return self._apply("Sub", self, other)

    def __rsub__(self, other: Given) -> Wire:
        return self._apply("Sub", other, self)

    def __mul__(self, other: Given) -> Wire:
        return self._apply("Mul", self, other)

    def __truediv__(self, other: Given) -> Wire:
        return self._apply("RealDiv", self, other)

    def __floordiv__(self, other: Given) -> Wire:
        return self._apply("FloorDiv", self, other)

    def __mod__(self, other: Given) -> Wire:
        return self._apply("FloorMod", self, other)

    def __neg__(self) -> Wire:
        return self._apply("Neg", self)

    def __lt__(self, other: Given) -> Wire:
        return self._apply("Less", self, other)

    def __ge__(self, other: Given) -> Wire:
        return self._apply("GreaterEqual", self, other)

    def __and__(self, other: Given) -> Wire:
        return self._apply("LogicalAnd", self, other)

    __radd__, __rmul__ = __add__, __mul__


# What may stand for an input: a wire, a constant, or a list of both.
Given: TypeAlias = "Wire | np.ndarray | np.generic | complex | str | bytes | Sequence[Given | None]"


@dataclass(eq=False)
class Step:
    """A node. One with a `name` is called just that; the others get names of their own, in their `scope`."""

    block: Block
    kind: str
    inputs: list[Wire]
    attributes: dict[str, Any]
    controls: list[Step]
    scope: str
    name: str | None = None
    outputs: list[Wire] = field(default_factory=list)
    order: int = field(default_factory=_next_order)
    reads: bool = False
    writes: bool = False


@dataclass(eq=False)
class Block:
    """A whole graph, or a function in it. What a function uses of its `outer` block becomes an argument."""

    builder: Builder
    outer: Block | None = None
    title: str = "function"
    steps: list[Step] = field(default_factory=list)
    parameters: list[Wire] = field(default_factory=list)
    captures: dict[Wire, Wire] = field(default_factory=dict)
    results: list[Wire] = field(default_factory=list)
    turn: Wire | None = None  # of a loop's body, how many came before
    last_write: Step | None = None
    reads_since: list[Step] = field(default_factory=list)

    @property
    def arguments(self) -> list[Wire]:
        return [*self.parameters, *self.captures.values()]

    def argument(self, dtype: DType, name: str | None = None) -> Wire:
        step = Step(self, ARGUMENT, [], {}, [], "", name)
        step.outputs = [Wire(step, 0, dtype)]
        return step.outputs[0]

    def local(self, x: Wire) -> Wire:
        if x.step.block is self:
            return x
        assert self.outer is not None, "a value of a branch or loop is used outside it"
        x = self.outer.local(x)
        if x not in self.captures:
            self.captures[x] = self.argument(x.dtype).like(x)
        return self.captures[x]


def needed_steps(wanted: Iterable[Step], follows: Callable[[Step], bool] = lambda _: True) -> list[Step]:
    """The steps that lead to those wanted, in order. Of the controls, only those count that it `follows`."""
    found, pending = set[Step](), list(wanted)
    while pending:
        if (step := pending.pop()) not in found:
            found.add(step)
            pending += [*(x.step for x in step.inputs), *filter(follows, step.controls)]
    return sorted(found, key=lambda step: step.order)


def _needs_64_bits(value: object) -> bool:
    return any(type(x) is int and not -(2**31) <= x < 2**31 for x in leaves(value))


def is_known(value: object) -> bool:
    return not any(isinstance(x, Wire) for x in leaves(value))


def known(value: Any, what: str) -> Any:
    if not is_known(value):
        raise Unwritable(f"TensorFlow needs its {what} to be a constant.")
    return value


class Builder:
    """Adds steps to the current block. Reads and writes of variables keep the order in which they are added."""

    def __init__(self) -> None:
        self.graph = self.block = Block(self)
        self.scope = ""
        self.controls: list[Step] = []

    def tensor(self, x: Any, dtype: DType | None = None) -> Wire:
        """A wire for a wire, for constant values, or for lists that hold both."""
        if isinstance(x, Wire):
            if x.value is not None and x.step.block is not self.block and x.dtype.is_integer:
                return self.tensor(x.value, dtype)  # so that it stays known in a function
            return self.cast(self.block.local(x), dtype or x.dtype)
        if not is_known(x):
            dtype = dtype or next(each.dtype for each in leaves(x) if isinstance(each, Wire))
            packed: Wire = self.op("Pack", [self.tensor(each, dtype) for each in x])
            return packed
        array = stored_form(x)
        if dtype is None and not isinstance(x, np.ndarray | np.generic) and array.dtype.kind in "if":
            dtype = dtypes.float32 if array.dtype.kind == "f" and array.size else dtypes.int32
        array = array if dtype is None or dtype is dtypes.string else array.astype(dtype.numpy)
        dtype = dtype or (dtypes.string if array.dtype.hasobject else dtypes.as_dtype(array.dtype))
        (wire,) = self.add("Const", [], {"dtype": dtype, "value": array}, [dtype]).outputs
        wire.shape, wire.value = array.shape, array
        return wire

    def cast(self, x: Wire, dtype: DType) -> Wire:
        return x if x.dtype is dtype else self.op("Cast", x, DstT=dtype).like(x)

    def add(self, kind: str, inputs: list[Wire], attributes: dict[str, Any], types: Sequence[DType]) -> Step:
        block, signature = self.block, signature_of(kind)
        step = Step(block, kind, inputs, attributes, list(self.controls), self.scope)
        step.outputs = [Wire(step, place, dtype) for place, dtype in enumerate(types)]
        if kind.startswith("TensorList") and types[0] is dtypes.variant:
            step.outputs[0].held = attributes.get("element_dtype") or inputs[0].held
        inner = [each for x in attributes.values() if isinstance(x, Block) for each in x.steps]
        step.reads = kind in _READS or any(each.reads for each in inner)
        step.writes = kind in _EFFECTS or any(each.writes for each in inner)
        step.writes |= kind.startswith("Assign") and signature.inputs[0].is_reference
        if (step.reads or step.writes) and block.last_write is not None:
            step.controls.append(block.last_write)
        if step.writes:
            step.controls += block.reads_since
            block.last_write, block.reads_since = step, []
        elif step.reads:
            block.reads_since.append(step)
        block.steps.append(step)
        return step

    def step(self, kind: str, *given: Any, **settings: Any) -> Step:
        """The attributes that hold the inputs' types and numbers follow from them, and None leaves one out."""
        signature = signature_of(kind)
        attributes = {name: value for name, value in settings.items() if value is not None}
        parts = list(zip(signature.inputs, given, strict=True))
        for argument, value in parts:
            wire = next((x for x in leaves(value) if isinstance(x, Wire)), None)
            if wire is not None and argument.repeats != "" and argument.type in signature.attributes:
                attributes.setdefault(argument.type, wire.dtype)
        for argument, value in parts:  # such as the end of a slice that is open
            if argument.repeats != "" and argument.type in signature.attributes and _needs_64_bits(value):
                attributes.setdefault(argument.type, dtypes.int64)

        def type_of(argument: Argument) -> Any:
            if argument.type not in signature.attributes:
                return getattr(dtypes, argument.type)
            return attributes.get(argument.type)

        inputs: list[Wire] = []
        for argument, value in parts:
            if argument.repeats == "":
                wires = [self.tensor(x) for x in value]
                attributes[argument.type] = [x.dtype for x in wires]
            else:
                wires = []
                for x in value if argument.repeats else [value]:
                    wires.append(self.tensor(x, type_of(argument)))
                    if argument.type in signature.attributes:
                        attributes[argument.type] = wires[0].dtype
                attributes |= {argument.repeats: len(wires)} if argument.repeats else {}
            inputs += wires
        results = signature.results(attributes.__getitem__)
        types = [attributes[x.type][place] if x.repeats == "" else dtypes.as_dtype(type_of(x)) for x, place in results]
        return self.add(kind, inputs, attributes, types)

    def op(self, kind: str, *given: Any, **settings: Any) -> Any:
        """The output of a new step, or a list of them if the op may have another number than one."""
        step, outputs = self.step(kind, *given, **settings), signature_of(kind).outputs
        return step.outputs[0] if len(outputs) == 1 and outputs[0].repeats is None else list(step.outputs)

    def shape(self, x: Wire) -> Wire:
        if x.shape is not None and None not in x.shape:
            return self.tensor(list(x.shape), dtypes.int32)
        result: Wire = self.op("Shape", x, out_type=dtypes.int32)
        return result

    def size(self, x: Wire, axis: int) -> int | Wire:
        """A number if it is known, and else a wire."""
        size = None if x.shape is None else x.shape[axis]
        return self.subscript(self.op("Shape", x, out_type=dtypes.int32), axis) if size is None else size

    def sizes(self, x: Wire) -> list[int | Wire]:
        return [self.size(x, axis) for axis in range(x.rank)]

    def subscript(self, x: Wire, *parts: Given | slice | EllipsisType | None) -> Wire:
        """`x[parts]`."""
        bounds, masks = strided(parts)
        result: Wire = self.op("StridedSlice", x, *bounds, **masks)
        return result

    def where(self, condition: Given, yes: Given, no: Given) -> Wire:
        result: Wire = self.op("SelectV2", condition, yes, no)
        return result

    @contextmanager
    def inside(self, block: Block, controls: Sequence[Step] = ()) -> Iterator[Block]:
        before = self.block, self.controls
        self.block, self.controls = block, list(controls)
        try:
            yield block
        finally:
            self.block, self.controls = before

    def after(self, *steps: Step) -> AbstractContextManager[Block]:
        return self.inside(self.block, [*self.controls, *steps])

    def seed(self, **seeds: int | None) -> Wire:
        """Two fresh numbers. They are drawn outside any branch or loop, so that its gradient can replay it."""
        block = self.block
        if block.outer is None:
            result: Wire = self.op("RandomUniformInt", [2], np.int64(0), np.int64(2**31), **seeds)
            return result
        with self.inside(block.outer):
            outer = self.seed(**seeds)
        return outer if block.turn is None else outer * [1, _STRIDE] + self.cast(block.turn, dtypes.int64)

    def _function(self, title: str, like: Sequence[Wire], shapes: Sequence[PartialShape | None]) -> Block:
        block = Block(self, self.block, title)
        for x, shape in zip(like, shapes, strict=True):
            block.parameters.append(block.argument(x.dtype).like(x))
            block.parameters[-1].shape = shape
        return block

    def finish(self, block: Block, results: Iterable[Given]) -> None:
        block.results = [self.op("Identity", x := self.tensor(each)).like(x) for each in results]

    def _shared_captures(self, *blocks: Block) -> list[Wire]:
        captured = list(dict.fromkeys(x for block in blocks for x in block.captures))
        for block in blocks:
            block.captures = {x: block.local(x) for x in captured}
        return captured

    def cond(
        self, condition: Given, yes: Callable[[], Sequence[Given]], no: Callable[[], Sequence[Given]]
    ) -> list[Wire]:
        blocks = self._function("cond_true", (), ()), self._function("cond_false", (), ())
        for block, branch in zip(blocks, (yes, no), strict=True):
            with self.inside(block):
                self.finish(block, branch())
        first, second = (block.results for block in blocks)
        shapes = [a.shape if a.shape == b.shape else None for a, b in zip(first, second, strict=True)]
        settings = {"then_branch": blocks[0], "else_branch": blocks[1], "output_shapes": shapes}
        results = self.op("If", condition, self._shared_captures(*blocks), Tout=[x.dtype for x in first], **settings)
        for result, x, shape in zip(results, first, shapes, strict=True):
            result.held, result.shape = x.held, shape
        return list(results)

    def loop(
        self, test: Callable[..., Given], body: Callable[..., Sequence[Given]], start: Sequence[Given],
        shapes: Sequence[PartialShape | None] | None = None,
    ) -> list[Wire]:  # fmt: skip
        """Both functions take the number of the turn, and the state. Without `shapes`, that may change its own.

        As TensorFlow's gradients expect, the step carries the turn and a limit first, and what it captures last.
        """
        state = [self.tensor(x) for x in (0, -1, *start)]
        invariants = [(), (), *(shapes or [None] * len(start))]
        testing, stepping = (self._function(f"while_{part}", state, invariants) for part in ("cond", "body"))
        for block in (testing, stepping):
            turn, limit, *current = block.parameters
            block.turn = turn
            with self.inside(block):
                if block is testing:
                    self.finish(block, [self.op("Reshape", test(turn, *current), [])])
                else:
                    self.finish(block, [turn + 1, limit, *body(turn, *current)])
        captured = self._shared_captures(testing, stepping)
        stepping.results += stepping.captures.values()
        invariants += [x.shape for x in captured]
        settings = {"cond": testing, "body": stepping, "output_shapes": invariants, "parallel_iterations": 10}
        results = self.op("While", [*state, *captured], **settings)
        for result, x in zip(results, stepping.arguments, strict=True):
            result.like(x)
        return list(results[2 : len(state)])


def strided(parts: Sequence[Any]) -> tuple[list[list[Any]], dict[str, int]]:
    """An index as the begins, ends and strides of a StridedSlice, and its masks."""
    rows = []
    masks = dict.fromkeys(("begin_mask", "end_mask", "ellipsis_mask", "new_axis_mask", "shrink_axis_mask"), 0)
    for place, part in enumerate(parts):
        if isinstance(part, slice):
            masks["begin_mask"] |= (part.start is None) << place
            masks["end_mask"] |= (part.stop is None) << place
            bounds = zip((part.start, part.stop, part.step), (0, 0, 1), strict=True)
            rows.append([default if bound is None else bound for bound, default in bounds])
        elif part is None or part is ...:
            masks["new_axis_mask" if part is None else "ellipsis_mask"] |= 1 << place
            rows.append([0, 0, 1])
        else:
            masks["shrink_axis_mask"] |= 1 << place
            rows.append([part, part + 1, 1])
    return [[row[column] for row in rows] for column in range(3)], masks
