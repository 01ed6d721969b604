"""The one kernel behind element-wise chains and reductions."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from pangrad.backends.cpu.ir import Function, Index, Value, Variable
from pangrad.backends.cpu.kernels import elements
from pangrad.backends.maps import identity
from pangrad.ops import expr
from pangrad.ops.expr import Expr

_BYTES_AHEAD = 2048  # processors follow a stream by themselves, but not across pages, nor many at once
_LONG_CHAIN, _CROWDED_CHAIN = 10, 80  # cycles, between which two vectors a turn hide each other's latency
_ROWS_IN_REGISTERS = 8
_LINE_BYTES = 64


class Walk(NamedTuple):
    """A pointer, or a position that is itself the value, with its stride in each loop that is still to come."""

    at: Any
    strides: tuple[Any, ...]
    streams: bool = False  # whether it is contiguous, and may be far from the processor

    def advance(self, index: Index) -> Walk:
        return Walk(self.at + index * self.strides[0], self.strides[1:], self.streams)

    @property
    def fixed(self) -> bool:
        return all(map(_is_zero, self.strides))


def _is_zero(stride: object) -> bool:
    return type(stride) is int and not stride


class Result(NamedTuple):
    walk: Walk
    value: Expr
    combine: str | None
    accumulates: bool  # whether its memory holds a partial result to combine with


def map_kernel(f: Function, sizes: Sequence[Index], inputs: Sequence[Walk], results: Sequence[Result]) -> None:
    nodes = expr.walk(result.value for result in results)
    lanes = f.target.vector_bytes // 4
    if all(node.dtype.itemsize == 8 for node in nodes):
        lanes //= 2
    is_one_chain = len(sizes) == 1 and not any(result.combine for result in results)
    if is_one_chain and _LONG_CHAIN <= elements.cycles(result.value for result in results) <= _CROWDED_CHAIN:
        lanes *= 2
    _Nest(f, nodes, lanes).loops(sizes, inputs, results, {})


class _Nest:
    def __init__(self, f: Function, nodes: Sequence[Expr], lanes: int) -> None:
        self.f, self.nodes, self.lanes = f, nodes, lanes

    def loops(
        self, sizes: Sequence[Index], inputs: Sequence[Walk], results: Sequence[Result], known: dict[Expr, Value]
    ) -> None:
        known = self.evaluate(known, inputs)
        if len(sizes) == 1:
            self.row(sizes[0], inputs, results, known)
            return
        totals = [result.walk for result in results if result.combine]
        sums_columns = len(sizes) == 2 and totals and all(_is_zero(x.strides[0]) and not x.fixed for x in totals)
        if sums_columns and elements.cycles(result.value for result in results) < _LONG_CHAIN:
            self.columns(sizes[0], sizes[1], inputs, results, known)
            return
        for index in self.f.loop(sizes[0]):
            advanced = [result._replace(walk=result.walk.advance(index)) for result in results]
            self.loops(sizes[1:], [walk.advance(index) for walk in inputs], advanced, known)

    def row(self, size: Index, inputs: Sequence[Walk], results: Sequence[Result], known: dict[Expr, Value]) -> None:
        totals = {
            place: Variable(self.f.constant(identity(combine, value.dtype), value.dtype, self.lanes))
            for place, (walk, value, combine, _) in enumerate(results)
            if combine and walk.fixed
        }
        for start, mask in self.f.vectors(size, self.lanes):
            values = self.evaluate(known, inputs, start, mask)
            if mask is None:
                self.prefetch(inputs, results, start)
            for place, (walk, node, combine, accumulates) in enumerate(results):
                value, at, stride = values[node], walk.advance(start).at, walk.strides[0]
                if total := totals.get(place):
                    value = elements.OPERATIONS[str(combine)](total.value, value)
                    total.value = value if mask is None else mask.select(value, total.value)
                    continue
                if accumulates:
                    value = elements.OPERATIONS[str(combine)](at.load(self.lanes, mask, stride), value)
                at.store(value, mask, stride)
        for place, total in totals.items():
            walk, _, combine, accumulates = results[place]
            operation = elements.OPERATIONS[str(combine)]
            value = total.value.fold(operation)
            walk.at.store(operation(walk.at.load(), value) if accumulates else value)

    def columns(
        self, height: Any, size: Any, inputs: Sequence[Walk], results: Sequence[Result], known: dict[Expr, Value]
    ) -> None:
        """Reduce rows into one, whose totals go to memory only after every few."""
        for first in self.f.loop(height, _ROWS_IN_REGISTERS):
            for start, mask in self.f.vectors(size, self.lanes):
                places = [walk.advance(0).advance(start).at for walk, *_ in results]
                totals = [
                    Variable(at.load(self.lanes, mask, walk.strides[1])) if combine else None
                    for at, (walk, _, combine, _) in zip(places, results, strict=True)
                ]
                for offset in self.f.loop((self.f.index(height) - first).at_most(_ROWS_IN_REGISTERS)):
                    row = [walk.advance(first + offset) for walk in inputs]
                    advanced = [result._replace(walk=result.walk.advance(first + offset)) for result in results]
                    values = self.evaluate(known, row, start, mask)
                    self.prefetch_rows(inputs, results, first + offset + _ROWS_IN_REGISTERS, start)
                    for total, (walk, node, combine, _) in zip(totals, advanced, strict=True):
                        if total is None:
                            walk.advance(start).at.store(values[node], mask, walk.strides[0])
                        else:
                            total.value = elements.OPERATIONS[str(combine)](total.value, values[node])
                for at, total, result in zip(places, totals, results, strict=True):
                    if total is not None:
                        at.store(total.value, mask, result.walk.strides[1])

    def prefetch(self, inputs: Sequence[Walk], results: Sequence[Result], start: Index) -> None:
        for walk in (*inputs, *(result.walk for result in results if not result.combine)):
            if walk.streams:
                itemsize = walk.at.stored.itemsize
                for line in range(0, self.lanes * itemsize, _LINE_BYTES):
                    (walk.at + start + (_BYTES_AHEAD + line) // itemsize).prefetch(level=1)

    def prefetch_rows(self, inputs: Sequence[Walk], results: Sequence[Result], row: Value, start: Value) -> None:
        for walk in (*inputs, *(result.walk for result in results if not result.combine)):
            if walk.streams:
                (walk.advance(row).at + start).prefetch(level=1)

    def evaluate(
        self, known: dict[Expr, Value], inputs: Sequence[Walk], start: Any = None, mask: Value | None = None
    ) -> dict[Expr, Value]:
        """Every value at the vector `start` or, without one, those that the remaining loops don't change."""
        values = dict(known)
        for node in self.nodes:
            if node in values:
                continue
            if node.op == "constant":
                values[node] = self.f.constant(node.value, node.dtype, self.lanes)
            elif node.op != "input":
                if all(argument in values for argument in node.args):
                    values[node] = elements.generate(node, [values[argument] for argument in node.args])
            elif (walk := inputs[node.value]).fixed:
                values[node] = self.read(walk.at, 0, None)
            elif start is not None:
                values[node] = self.read(walk.advance(start).at, walk.strides[0], mask)
        return values

    def read(self, at: Any, stride: Index, mask: Value | None) -> Value:
        if isinstance(at, Value):
            return self.f.lane_numbers(self.lanes, at.dtype) * stride + at
        return at.load(self.lanes, mask, stride)
