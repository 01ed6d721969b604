"""Einstein summation, as a chain of matrix products and sums."""

from __future__ import annotations

import math
import re
from collections import Counter
from functools import lru_cache
from typing import cast

from pangrad import ops
from pangrad.core.errors import ShapeError
from pangrad.core.shapes import differ
from pangrad.core.tensor import BaseTensor, TensorT

Labels = tuple[str | int, ...]  # a letter, or for an axis under an ellipsis its place from the right
Term = tuple[BaseTensor, Labels]
_SUBSCRIPTS = re.compile(r"([a-zA-Z]*)(\.\.\.)?([a-zA-Z]*)")


def einsum(equation: str, /, *operands: TensorT) -> TensorT:
    """Multiply the operands, and sum over the letters that the result lacks, as in `"bij,bjk->bik"`."""
    inputs, output = _parse(equation, tuple(x._spec.rank for x in operands))
    sizes: dict[str | int, int] = {}
    for x, labels in zip(operands, inputs, strict=True):
        for label, size in zip(labels, x._spec.shape, strict=True):
            if size != 1 and differ(sizes.setdefault(label, size), size):
                raise ShapeError(f"einsum {equation!r} gives the axis {label!r} two sizes, {sizes[label]} and {size}.")
    terms = [_without_repeats(x, labels, sizes) for x, labels in zip(operands, inputs, strict=True)]
    while len(terms) > 1:
        left, right = _cheapest_pair(terms, output, sizes)
        pair = terms.pop(left), terms.pop(right - 1)
        terms.append(_contract(*pair, (*output, *(label for _, labels in terms for label in labels))))
    return cast(TensorT, _arranged(*_summed(terms[0], set(output)), output))


@lru_cache(maxsize=256)
def _parse(equation: str, ranks: tuple[int, ...]) -> tuple[list[Labels], Labels]:
    def expand(text: str, rank: int | None, spare: int = 0) -> Labels:
        match = _SUBSCRIPTS.fullmatch(text)
        if match is None:
            raise ShapeError(f"einsum {equation!r}: {text!r} may hold only letters and one ellipsis.")
        before, ellipsis, after = match.groups()
        if rank is not None:
            spare = rank - len(before) - len(after)
            if spare < 0 or (spare and not ellipsis):
                raise ShapeError(f"einsum {equation!r}: {text!r} doesn't describe an operand with {rank} axes.")
        return (*before, *(range(-spare, 0) if ellipsis else ()), *after)

    given, arrow, wanted = "".join(equation.split()).partition("->")
    if len(given.split(",")) != len(ranks):
        raise ShapeError(f"einsum {equation!r} describes {len(given.split(','))} operands but got {len(ranks)}.")
    inputs = [expand(text, rank) for text, rank in zip(given.split(","), ranks, strict=True)]
    uses = Counter(label for labels in inputs for label in labels)
    if not arrow:
        wanted = "..." + "".join(sorted(label for label, count in uses.items() if type(label) is str and count == 1))
    output = expand(wanted, None, sum(type(label) is int for label in uses))
    if len(set(output)) < len(output) or not uses.keys() >= set(output):
        raise ShapeError(f"einsum {equation!r}: each letter of the result must appear once, and in some operand.")
    return inputs, output


def _without_repeats(x: BaseTensor, labels: Labels, sizes: dict[str | int, int]) -> Term:
    """Broadcast axes of size 1, and take the diagonal where a label repeats."""
    shape = tuple(sizes.setdefault(label, 1) for label in labels)
    x = x if shape == x._spec.shape else ops.broadcast_to(x, shape)
    for label in set(labels):
        while labels.count(label) > 1:
            axes = tuple(axis for axis, other in enumerate(labels) if other == label)[:2]
            x = ops.diagonal(x, axes=(axes[0], axes[1]))
            labels = (*(other for axis, other in enumerate(labels) if axis not in axes), label)
    return x, labels


def _cheapest_pair(terms: list[Term], output: Labels, sizes: dict[str | int, int]) -> tuple[int, int]:
    """The two terms whose product is smallest."""

    def size(pair: tuple[int, int]) -> int:
        rest = {*output, *(label for place, term in enumerate(terms) if place not in pair for label in term[1])}
        return math.prod(sizes[label] for label in {*terms[pair[0]][1], *terms[pair[1]][1]} & rest)

    return min(((left, right) for right in range(len(terms)) for left in range(right)), key=size)


def _summed(term: Term, needed: set[str | int]) -> Term:
    x, labels = term
    axes = [axis for axis, label in enumerate(labels) if label not in needed]
    kept = tuple(label for label in labels if label in needed)
    return ops.sum(x, axis=axes, dtype=x._spec.dtype) if axes else x, kept


def _arranged(x: TensorT, labels: Labels, wanted: Labels) -> TensorT:
    return x if labels == wanted else ops.permute_dims(x, [labels.index(label) for label in wanted])


def _contract(first: Term, second: Term, needed: Labels) -> Term:
    """The product's axes lie in the order of `needed` if a batch of matrices can; else the first term's come first."""
    (a, left), (b, right) = _summed(first, {*needed, *second[1]}), _summed(second, {*needed, *first[1]})
    sizes = dict(zip(left + right, a._spec.shape + b._spec.shape, strict=True))
    kept = dict.fromkeys(label for label in needed if label in sizes)
    batch = tuple(label for label in kept if label in left and label in right)
    inner = tuple(label for label in left if label in right and label not in needed)
    rows = tuple(label for label in kept if label not in right)
    columns = tuple(label for label in kept if label not in left)
    if rows and columns and batch + columns + rows == tuple(kept):
        a, left, rows, b, right, columns = b, right, columns, a, left, rows

    def matrices(x: TensorT, labels: Labels, down: Labels, across: Labels) -> TensorT:
        merged = [math.prod(sizes[label] for label in group) for group in (down, across)]
        return ops.reshape(_arranged(x, labels, batch + down + across), [*(sizes[label] for label in batch), *merged])

    product = (ops.matmul if inner else ops.multiply)(
        matrices(a, left, rows, inner), matrices(b, right, inner, columns)
    )
    labels = batch + rows + columns
    return ops.reshape(product, [sizes[label] for label in labels]), labels
