"""Loops over the rows of tensors."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress

from pangrad.core.tensor import BaseTensor
from pangrad.core.trees import Tree
from pangrad.dialects.tensorflow import nest
from pangrad.dialects.tensorflow._framework import dtypes
from pangrad.dialects.tensorflow._framework.annotations import DTypeLike, Int, ShapeLike
from pangrad.dialects.tensorflow._framework.basics import convert_to_tensor, stack, unstack
from pangrad.dialects.tensorflow._framework.context import executing_eagerly
from pangrad.dialects.tensorflow._framework.graph import converted
from pangrad.dialects.tensorflow._framework.op import finished, public
from pangrad.dialects.tensorflow._framework.shapes import CompositeSpec, TensorSpec, TypeSpec, type_spec_from_value
from pangrad.dialects.tensorflow._framework.tensor import Tensor
from pangrad.dialects.tensorflow._ops.arrays import cast, repeat, shape, stop_gradient
from pangrad.dialects.tensorflow._ops.control_flow import OfRow, cond, graph_map, while_loop, with_tensors
from pangrad.dialects.tensorflow._ops.logic import equal
from pangrad.dialects.tensorflow._ops.tensor_array import TensorArray
from pangrad.graph.batching.mapping import vmap


def _rows(elems: Tree) -> tuple[int | Tensor, int | None, Callable[[int | Tensor], Tree]]:
    """The number of rows as a tensor, the same as an integer if it is known, and a function that gives one row."""
    listed = isinstance(elems, list) and not any(hasattr(x, "shape") for x in elems)
    elems = convert_to_tensor(elems) if listed else nest.map_structure(convert_to_tensor, elems)
    first, *others = nest.flatten(elems)
    known = first.shape[:1].num_elements()
    if not all(x.shape[:1].is_compatible_with([known]) for x in others):
        raise ValueError(f"The tensors must have one number of rows, not shapes {[x.shape for x in (first, *others)]}.")
    count = cast(shape(first)[0], dtypes.int32) if known is None else known
    return count, known, lambda index: nest.map_structure(lambda x: _row(x, index), elems)


def _row(x: Tensor | nest.Composite, index: int | Tensor) -> Tensor:
    return x._row(index) if isinstance(x, nest.Composite) else x[index]


@public(hints=("parallel_iterations", "swap_memory", "infer_shape"))
def map_fn(
    fn: Callable[[Tree], Tree],
    elems: Tree,
    dtype: Tree = None,
    parallel_iterations: Int = None,
    back_prop: bool = True,
    swap_memory: bool = False,
    infer_shape: bool = True,
    name: str | None = None,
    fn_output_signature: Tree = None,
) -> Tree:
    """`fn` of each row, stacked."""
    count, known, row = _rows(elems)
    signature = fn_output_signature or dtype
    if signature is None and known == 0:
        signature = nest.map_structure(lambda x: x.dtype, elems)
    fn = converted(fn)
    if signature is None and any(isinstance(x, nest.Composite) for x in nest.flatten(elems)):
        signature = nest.map_structure(lambda x: type_spec_from_value(x)._with_shape(x.shape[1:]), elems)
    if any(isinstance(x, CompositeSpec) for x in nest.flatten(signature)):
        return _with_gradients(_stacked_composites(lambda index: fn(row(index)), count, signature), back_prop)
    rows = _stacked_steps(lambda carry, index: (carry, fn(row(index))), (), count, known, signature=signature)
    return _with_gradients(rows, back_prop)


def _stacked_composites(result_for: Callable[[Tensor], Tree], count: int | Tensor, signature: Tree) -> Tree:
    """Each spec says which tensors stand for one result, and how those of all results, end to end, give the whole."""
    specs = [x if isinstance(x, TypeSpec) else TensorSpec(None, x) for x in nest.flatten(signature)]
    layout: list[list[Tensor]] = [[] for _ in specs]

    def advance(index: Tensor, rows: TensorArray) -> tuple[Tensor, TensorArray]:
        for place, (spec, x) in enumerate(zip(specs, nest.flatten_up_to(signature, result_for(index)), strict=True)):
            layout[place] = spec._as_row(x) if isinstance(spec, CompositeSpec) else [convert_to_tensor(x)[None]]
        return index + 1, rows.write_record(index, nest.flatten(layout))

    rows = while_loop(lambda index, _: index < count, advance, [0, TensorArray(dtypes.variant, count)])[1]
    joined = [rows.concat_field(place, x.dtype, x.shape) for place, x in enumerate(nest.flatten(layout))]
    wholes = zip(specs, nest.pack_sequence_as(layout, joined), strict=True)
    return nest.pack_sequence_as(
        signature, [spec._from_rows(parts) if isinstance(spec, CompositeSpec) else parts[0] for spec, parts in wholes]
    )


def _with_gradients(results: Tree, back_prop: bool) -> Tree:
    return results if back_prop or executing_eagerly() else nest.map_structure(stop_gradient, results)


@public(hints=("fallback_to_while_loop", "warn"))
def vectorized_map(
    fn: Callable[[Tree], Tree], elems: Tree, fallback_to_while_loop: bool = True, warn: bool = True
) -> Tree:
    """Like `map_fn`, but all rows go at once. A tensor with one row is broadcast against the others."""
    elems = nest.map_structure(convert_to_tensor, elems)
    longer = [x for x in nest.flatten(elems) if x.shape[:1].num_elements() != 1]
    if longer:
        count = shape(longer[0])[0]
        elems = nest.map_structure(lambda x: repeat(x, count, 0) if x.shape[:1].num_elements() == 1 else x, elems)
    if any(isinstance(x, nest.Composite) for x in nest.flatten(elems)):
        return map_fn(fn, elems)
    form: Tree = None

    def of_row(row: Sequence[Tensor]) -> list[Tensor]:
        nonlocal form
        result = converted(fn)(nest.pack_sequence_as(elems, row))
        form = nest.map_structure(lambda x: None if x is None else convert_to_tensor(x), result)
        return [x for x in nest.flatten(form) if x is not None]

    batches = nest.flatten(elems)
    results = _of_all_rows(of_row, batches) if executing_eagerly() else graph_map(of_row, batches, _of_all_rows)
    return with_tensors(form, results)


def _of_all_rows(of_row: OfRow, batches: Sequence[Tensor]) -> list[Tensor]:
    def of_numbers(row: Sequence[Tensor]) -> list[Tensor]:
        results = of_row(row)
        if not all(isinstance(x, BaseTensor) for x in results):
            raise _NotNumbers
        return results

    if all(isinstance(x, BaseTensor) for x in batches):
        with suppress(_NotNumbers):
            return finished(vmap(of_numbers, randomness="different")(batches))
    rows = [of_row(row) for row in zip(*map(unstack, batches), strict=True)]
    return [stack(column) for column in zip(*rows, strict=True)]


class _NotNumbers(Exception):
    """A result is of strings."""


def _stacked_steps(
    step: Callable[[Tree, Tensor], tuple[Tree, Tree]],
    carry: Tree,
    count: int | Tensor,
    known: int | None,
    reverse: bool = False,
    signature: Tree = None,
) -> Tensor:
    """Run `carry, output = step(carry, index)` for each index, and stack the outputs."""
    template = signature
    specs: list[tuple[DTypeLike, ShapeLike]] = [(getattr(x, "dtype", x), None) for x in nest.flatten(signature)]

    def advance(turn: Tensor, carry: Tree, rows: TensorArray) -> tuple[Tensor, Tree, TensorArray]:
        nonlocal template, specs
        index = count - 1 - turn if reverse else turn
        carry, template = step(carry, index)
        leaves = [convert_to_tensor(x) for x in nest.flatten(template)]
        specs = [(x.dtype, x.shape) for x in leaves]
        return turn + 1, carry, rows.write_record(index, leaves)

    rows = while_loop(lambda turn, *_: turn < count, advance, [0, carry, TensorArray(dtypes.variant, count)])[2]
    columns = [rows.stack_field(place, dtype, sizes, known) for place, (dtype, sizes) in enumerate(specs)]
    return nest.pack_sequence_as(template, columns)


@public(hints=("parallel_iterations", "swap_memory", "infer_shape"))
def scan(
    fn: Callable[[Tree, Tree], Tree],
    elems: Tree,
    initializer: Tree = None,
    parallel_iterations: int = 10,
    back_prop: bool = True,
    swap_memory: bool = False,
    infer_shape: bool = True,
    reverse: bool = False,
    name: str | None = None,
) -> Tree:
    """Like `foldl`, with every total on the way, stacked."""
    count, known, row = _rows(elems)
    fn, first = converted(fn), count - 1 if reverse else 0

    def step(total: Tensor, index: Tensor) -> tuple[Tree, Tree]:
        if initializer is None:
            before = total
            total = cond(equal(index, first), lambda: before, lambda: fn(before, row(index)))
        else:
            total = fn(total, row(index))
        return total, total

    totals = _stacked_steps(step, row(first) if initializer is None else initializer, count, known, reverse)
    return _with_gradients(totals, back_prop)


def _fold(fn: Callable[[Tree, Tree], Tree], elems: Tree, initializer: Tree, reverse: bool) -> Tensor:
    count, _, row = _rows(elems)
    fn = converted(fn)

    def taken(turn: int | Tensor) -> Tensor:
        return row(count - 1 - turn if reverse else turn)

    state = [1, taken(0)] if initializer is None else [0, initializer]
    return while_loop(lambda turn, _: turn < count, lambda turn, total: (turn + 1, fn(total, taken(turn))), state)[1]


@public(hints=("parallel_iterations", "swap_memory"))
def foldl(
    fn: Callable[[Tree, Tree], Tree], elems: Tree, initializer: Tree = None, parallel_iterations: int = 10,
    back_prop: bool = True, swap_memory: bool = False, name: str | None = None,
) -> Tree:  # fmt: skip
    """`total = fn(total, row)` for each row, from the first on. Without an `initializer`, that row is the start."""
    return _with_gradients(_fold(fn, elems, initializer, reverse=False), back_prop)


@public(hints=("parallel_iterations", "swap_memory"))
def foldr(
    fn: Callable[[Tree, Tree], Tree], elems: Tree, initializer: Tree = None, parallel_iterations: int = 10,
    back_prop: bool = True, swap_memory: bool = False, name: str | None = None,
) -> Tree:  # fmt: skip
    """`total = fn(total, row)` for each row, from the last on. Without an `initializer`, that row is the start."""
    return _with_gradients(_fold(fn, elems, initializer, reverse=True), back_prop)
