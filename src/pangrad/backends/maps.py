"""The stage that element-wise ops and reductions become, and that the fuser joins."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from pangrad.backends.views import Buffer, Places, View, merged
from pangrad.core.dtypes import DType, is_floating
from pangrad.ops import expr
from pangrad.ops.expr import Expr


class Output(NamedTuple):
    """A value for each point. With `combine` (add, multiply, maximum, minimum), points of one place are reduced."""

    view: View
    value: Expr
    combine: str | None = None


class Map(NamedTuple):
    """At each point of one shape, which all views have: read the inputs, then write the outputs.

    Input `i` of the expressions is `inputs[i]`. The axes are in the order of the loops.
    """

    inputs: tuple[View, ...]
    outputs: tuple[Output, ...]
    origins: tuple[int, ...] = (0,)  # the steps of the trace that it works for

    @property
    def views(self) -> list[View]:
        return [*self.inputs, *(output.view for output in self.outputs)]

    @property
    def shape(self) -> tuple[int, ...]:
        return self.outputs[0].view.shape

    @property
    def reduced(self) -> tuple[int, ...] | None:
        """The axes that are reduced, which all reducing outputs agree on. None if there is no such output."""
        view = next((output.view for output in self.outputs if output.combine), None)
        return None if view is None else tuple(axis for axis, stride in enumerate(view.strides) if not stride)

    @property
    def reads(self) -> set[Buffer]:
        return {view.buffer.memory for view in self.inputs if view.buffer}

    @property
    def writes(self) -> set[Buffer]:
        return {output.view.buffer.memory for output in self.outputs if output.view.buffer}

    @property
    def in_place(self) -> list[tuple[Buffer, Buffer]]:
        """Results, each with an input that it may overwrite: one that is read only at the place being written."""
        uses = Counter(view.buffer for view in self.views)
        free = {view[1:]: view.buffer for view in self.inputs if view.buffer and uses[view.buffer] == 1}
        return [
            (view.buffer, free.pop(view[1:]))
            for view, _, combine in self.outputs
            if view.buffer and not combine and uses[view.buffer] == 1 and view[1:] in free
        ]

    def on(self, views: Sequence[View]) -> Map:
        """The same computation on other views, listed as in `views`."""
        count = len(self.inputs)
        outputs = [Output(view, *output[1:]) for output, view in zip(self.outputs, views[count:], strict=True)]
        return Map(tuple(views[:count]), tuple(outputs), self.origins)

    def moved(self, places: Places, origins: tuple[int, ...]) -> Map:
        return Map(*self.on([view.moved(places) for view in self.views])[:2], origins)

    def merged(self) -> Map:
        return self.on(merged(self.views))

    def tidied(self) -> Map:
        """With each view that is still used read once, in order of use, so that equal maps share a kernel."""
        first_places: dict[View, int] = {}
        twins = tuple([first_places.setdefault(view, place) for place, view in enumerate(self.inputs)])
        used, values = _renumbered(tuple([output.value for output in self.outputs]), twins)
        outputs = [Output(old.view, value, old.combine) for old, value in zip(self.outputs, values, strict=True)]
        return Map(tuple([self.inputs[place] for place in used]), tuple(outputs), self.origins)


@lru_cache(maxsize=1 << 12)
def _renumbered(values: tuple[Expr, ...], twins: tuple[int, ...]) -> tuple[list[int], list[Expr]]:
    """The inputs that are used, and the values with inputs numbered by that list. Input i equals input `twins[i]`."""
    places: dict[int, int] = {}
    renamed = {
        old: expr.input_of(places.setdefault(twins[old.value], len(places)), old.dtype)
        for old in expr.inputs_of(values)
    }
    return list(places), expr.substitute(values, renamed)


def make_map(inputs: Sequence[View], outputs: Sequence[Output], leader: View) -> Map:
    """A map over the shape of `leader` that walks its memory in order. The other views are broadcast."""
    draft = Map(tuple(inputs), tuple(outputs)).tidied()
    views = [view.broadcast(leader.shape) for view in (leader, *draft.views)]
    if lanes := max(view.lanes for view in views):
        views = [view.in_lanes(lanes) for view in views]
    axes = [axis for axis in views[0].order if views[0].shape[axis] != 1]
    return draft.on([view.permute(axes) for view in views[1:]])


def traced(body: Callable[..., Any], sources: Sequence[View]) -> list[Expr]:
    """What `body` gives for an element of each source, as a list."""
    values = body(*(expr.input_of(place, source.dtype) for place, source in enumerate(sources)))
    return list(values) if isinstance(values, tuple) else [values]


def assignments(targets: Sequence[View], body: Callable[..., Any], *sources: View) -> Map:
    """`targets = body(*sources)`, element by element."""
    values = [expr.cast(value, out.dtype) for out, value in zip(targets, traced(body, sources), strict=True)]
    return make_map(sources, [*map(Output, targets, expr.expand(values))], targets[0])


def assignment(out: View, body: Callable[..., Expr], *sources: View) -> Map:
    return assignments([out], body, *sources)


def row_reduction(combine: str, out: View, body: Callable[..., Expr], *sources: View, keep: View | None = None) -> Map:
    """Reduce `body(*sources)` along the first source's contiguous axis, and perhaps `keep` its values too."""
    (value,) = expr.expand(traced(body, sources))
    return make_map(sources, [Output(out, value, combine), *([Output(keep, value)] if keep else [])], sources[0])


def copying(out: View, source: View) -> Map:
    return assignment(out, lambda x: x, source)


def filling(out: View, value: Any) -> Map:
    return assignment(out, lambda: value)


def identity(combine: str, dtype: DType) -> float:
    """The value that a reduction starts from."""
    if combine in ("add", "multiply"):
        return int(combine == "multiply")
    if dtype.kind == "b":
        return combine == "minimum"
    low, high = (-math.inf, math.inf) if is_floating(dtype) else (np.iinfo(dtype).min, np.iinfo(dtype).max)
    return low if combine == "maximum" else high
