"""The outlines of a function's results, from those of its operands.

The shape rules take unknown sizes, so most functions are run once, abstractly. One that computes with an unknown size,
or reads an unknown value, is run twice with different stand-ins, and what differs between the two is unknown.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any

from pangrad.core.errors import PangradError
from pangrad.core.tensor import BaseTensor
from pangrad.core.trees import Tree, mapped
from pangrad.graph.deferred.abstract import NeedsValues, ShapeRecorder, abstract_tensor, abstractly
from pangrad.graph.deferred.outlines import Outline

STAND_INS = (96, 240)  # with many divisors, and larger than usual windows
RANKS = range(6)  # tried in turn where a rank is unknown
Function = Callable[[list[Any]], Any]


def infer(function: Function, operands: Sequence[Outline]) -> Tree:
    """The outlines of `function(tensors)`, nested as its results are."""
    if any(x.shape is None for x in operands):
        return _for_any_rank(function, operands)
    try:
        return _attempt(function, operands)
    except Exception as error:
        unsure = isinstance(error, NeedsValues) or not all(x.complete and not _has_gaps(x) for x in operands)
        # Python's own complaints about a None are no verdict on the graph. A shape rule's are.
        verdict = isinstance(error, PangradError) and not isinstance(error, NeedsValues)
        if unsure and (found := _with_stand_ins(function, operands, thorough=not verdict)):
            return found[0]
        raise


def _has_gaps(x: Outline) -> bool:
    return x.values is not None and None in x.values


def _attempt(function: Function, operands: Sequence[Outline], stand_in: int | None = None) -> Tree:
    recorder = ShapeRecorder(stand_in, varied=stand_in == STAND_INS[1])

    def describe(result: Any) -> Outline | None:
        if result is not None and not isinstance(result, BaseTensor):
            raise TypeError(f"A node's function must return tensors, not {type(result).__name__}; or pass `like`.")
        return None if result is None else recorder.outline(result)

    if stand_in is not None:
        operands = [
            x if x.complete else x.with_shape(tuple(stand_in if size is None else size for size in x.shape or ()))
            for x in operands
        ]
    with abstractly(recorder):
        return mapped(describe, function([abstract_tensor(x) for x in operands]))


def _successes(function: Function, operands: Sequence[Outline], stand_ins: Sequence[int]) -> list[Any]:
    found = []
    for stand_in in stand_ins:
        try:
            found.append(_attempt(function, operands, stand_in))
        except Exception:  # the stand-in is at fault, or else the caller raises the first error
            continue
    return found


def _with_stand_ins(function: Function, operands: Sequence[Outline], *, thorough: bool) -> list[Any]:
    """The results' outlines in a list, which is empty if no stand-in will do."""
    found = _successes(function, operands, STAND_INS)
    if len(found) == len(STAND_INS):
        return [_common(found)]
    if not found and thorough:  # an unknown size may have to equal a known one
        sizes = {size for x in operands for size in x.shape or () if size}
        found = _successes(function, operands, sorted({1, *sizes}))
    return [mapped(lambda x: x and x.with_shape((None,) * len(x.shape)), one) for one in found[:1]]


def _for_any_rank(function: Function, operands: Sequence[Outline]) -> Tree:
    found, errors = [], []
    for rank in RANKS:
        try:
            found.append(infer(function, [x.with_shape((None,) * rank) if x.shape is None else x for x in operands]))
        except Exception as error:
            errors.append(error)
    if not found:
        raise errors[len(errors) // 2]
    return _common(found)


def _common(alternatives: Sequence[Any]) -> Tree:
    return reduce(lambda a, b: mapped(lambda x, y: x and x.either(y), a, b), alternatives)
