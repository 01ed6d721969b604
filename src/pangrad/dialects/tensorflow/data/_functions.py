"""The program's functions of elements, each traced once."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Callable, Iterator, Sequence

from pangrad.core.recording import recorded, recorded_exactly
from pangrad.core.trees import Tree
from pangrad.data.pipeline import Pipeline
from pangrad.dialects.tensorflow import autograph, nest
from pangrad.dialects.tensorflow._framework import seeds
from pangrad.dialects.tensorflow._framework.annotations import TensorLike
from pangrad.dialects.tensorflow._framework.basics import convert_to_tensor
from pangrad.dialects.tensorflow._framework.context import context
from pangrad.dialects.tensorflow._framework.graph import inside_function
from pangrad.dialects.tensorflow._framework.placement import Machine, on_host
from pangrad.dialects.tensorflow._framework.shapes import TensorSpec
from pangrad.dialects.tensorflow._framework.tensor import Tensor, Variant
from pangrad.dialects.tensorflow._runtime.function import Trace
from pangrad.dialects.tensorflow.data import _composites, _orders, _vectorizing
from pangrad.dialects.tensorflow.data._elements import (
    Blocks,
    Element,
    Failure,
    Item,
    attempted,
    blocks_of,
    collated,
    elements_in,
    normalized,
    tensor_around,
)
from pangrad.ops.autograd import with_grad_mode


class ElementFunction:
    """A function of values that fit `spec`, where a tuple stands for several arguments."""

    def __init__(self, function: Callable[..., Tree], spec: Tree) -> None:
        def call(element: Tree) -> Tree:
            converted = autograph.to_graph(function)
            result = converted(*element) if type(element) is tuple else converted(element)
            return normalized(tuple(result) if isinstance(result, list) else result)

        self.trace = trace = Trace(call, spec)
        self.result, self.captures, self.is_nested = (
            trace.structured_outputs,
            trace.subgraph.captures,
            inside_function(),
        )
        self.is_pure = _vectorizing.is_pure(trace)
        is_dense = not _composites.any_in(spec) and not any(
            isinstance(x, nest.Composite) for x in nest.flatten(self.result)
        )
        is_plain = self.is_pure and is_dense and trace.inputs and trace.outputs
        self.rows_at_once = _vectorizing.rows_at_once(trace) if is_plain else 0
        self.is_steady = _has_few_shapes(trace)

    def datasets_used(self) -> list[object]:
        operations = self.trace.graph.operations
        return [x.value for each in operations for x in nest.flatten(each.call) if isinstance(x, Variant)]


def _has_few_shapes(trace: Trace) -> bool:
    """Whether a program for each set of shapes will repay its planning. A batch may have an unknown size."""
    is_batch = any((x.shape.rank or 0) > 1 for x in trace.inputs)
    shapes = [x.shape.sizes for operation in trace.graph.operations for x in operation.outputs]
    return all(sizes is not None and None not in sizes[is_batch:] for sizes in shapes)


class BoundFunction:
    """With values for what it captures, in the session that is running. It takes and gives flat tuples."""

    def __init__(self, function: ElementFunction, captures: Sequence[Tensor]) -> None:
        self.function, self._trace, self._captures = function, function.trace, captures
        self._session = context.session
        self._is_recorded = function.is_steady and not Machine.may_have_gpu

    def __call__(self, element: Sequence[Tensor]) -> Element:
        evaluate, tensors = self._trace.subgraph.evaluate, [*element, *self._captures]
        with self._trace.graph.running(self._session), on_host():
            if self._is_recorded:
                return tuple(recorded(with_grad_mode, False, evaluate, tensors))
            return tuple(with_grad_mode(False, evaluate, tensors))

    def noted(self, pipeline: Pipeline) -> Pipeline:
        """`pipeline`, which applies this function, with what its iterators must know of that."""
        pipeline = _orders.noting_orders(pipeline, self.function.datasets_used())
        return pipeline if self.function.is_pure else _orders.in_step(pipeline)

    def pairs(self, source: Pipeline, workers: int = 0) -> Pipeline:
        """Each element with its result, or with a Failure."""
        threads = 0 if self._trace.graph.seeds.any_generator else workers
        if not self._trace.graph.seeds.any_seeded:
            return source.map(lambda element: (element, attempted(self, element)), threads)
        numbered = Pipeline(lambda: seeds.numbered(source, self._trace, self.function.is_nested), source.length)
        return numbered.map(lambda pair: (pair[0], self._on_numbered(*pair)), threads)

    def _on_numbered(self, element: Sequence[Tensor], number: int) -> Item:
        with seeds.for_element(number):
            return attempted(self, element)

    def takes_blocks(self, source: Pipeline) -> bool:
        return bool(self.function.rows_at_once) and _orders.may_read_ahead(source)

    def mapped(self, source: Pipeline, workers: int) -> Pipeline:
        if not self.takes_blocks(source):
            return self.pairs(source, workers).map(lambda pair: pair[1])
        pairs = self._block_pairs(source, workers)
        return Blocks(pairs.map(lambda pair: pair[1]), source.length)

    def filtered(self, source: Pipeline) -> Pipeline:
        """For a predicate."""

        def kept(block: Element, verdicts: Item) -> Item:
            if type(verdicts) is Failure:
                return verdicts
            return tuple(tensor_around(x._peek()[verdicts[0]._peek()]) for x in block)

        if self.takes_blocks(source):
            return Blocks(self._block_pairs(source, 0).map(lambda pair: kept(*pair)), None)
        return self.pairs(source).filter(holds).map(passed)

    def _block_pairs(self, source: Pipeline, workers: int) -> Pipeline:
        """Each block with its results. One that fails is done again row by row, to find the element at fault."""
        blocks = blocks_of(source, self.function.rows_at_once)

        def numbered() -> Iterator[tuple[Item, list[int]]]:
            numbers = seeds.numbered(itertools.repeat(None), self._trace, self.function.is_nested)
            for block in blocks:
                count = 1 if type(block) is Failure else len(block[0])
                yield block, [number for _, number in itertools.islice(numbers, count)]

        def results(block: Item, numbers: list[int]) -> list[tuple[Item, Item]]:
            if type(block) is Failure:
                return [(block, block)]
            if not numbers:
                return []
            whole = attempted(lambda rows: self._on_block(rows, numbers), block)
            if type(whole) is not Failure:
                return [(block, whole)]
            rows = zip(elements_in(block), numbers, strict=True)
            return [(collated([x]), attempted(lambda y: collated([y]), self._on_numbered(x, n))) for x, n in rows]

        return Pipeline(numbered).map(lambda pair: results(*pair), workers).flat_map(iter)

    def _on_block(self, block: Element, numbers: Sequence[int]) -> Element:
        with self._trace.graph.running(self._session), on_host():
            evaluate = functools.partial(with_grad_mode, False, _vectorizing.evaluate, self._trace, block)
            is_full = self._is_recorded and len(numbers) == self.function.rows_at_once
            return tuple(
                recorded_exactly(evaluate, self._captures, numbers) if is_full else evaluate(self._captures, numbers)
            )


def holds(pair: tuple[Element, Item]) -> bool | Tensor:
    return type(pair[1]) is Failure or pair[1][0]


def passed(pair: tuple[Element, Item]) -> Item:
    return pair[1] if type(pair[1]) is Failure else pair[0]


def key_function(function: Callable[..., TensorLike], spec: Tree) -> ElementFunction:
    traced = ElementFunction(
        lambda *args: convert_to_tensor(autograph.inner(function)(*args), dtype_hint="int64"), spec
    )
    if not TensorSpec((), "int64").is_compatible_with(traced.result):
        raise ValueError(f"The function must return one scalar of int64, not {traced.result!r}.")
    return traced
