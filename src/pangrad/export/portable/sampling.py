"""Tracing a model at several sizes of its free axes.

A model's Python computes with sizes as plain integers, so one trace can't tell a batch of 4 from four heads. What
changes from one trace to the next depends on a free axis.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from pangrad import ops
from pangrad.core.errors import ShapeError, UnsupportedError
from pangrad.core.host import from_host
from pangrad.core.shapes import resolve_axis
from pangrad.core.storage import Storage
from pangrad.core.tensor import BaseTensor, TensorT
from pangrad.export.portable.decisions import turning_points, watching
from pangrad.graph.tracing import Traversal, trace
from pangrad.nn import tree
from pangrad.nn.hosting import as_input, as_module, in_mode

FreeAxes = Mapping[str, Mapping[int, str]]
FIX_IT = "Export it with that axis fixed, or compute with the sizes of the input alone."


class Samples(NamedTuple):
    traces: list[Traversal]
    inputs: dict[str, dict[int, str]]  # each input's name, and its free axes
    weight_names: dict[Storage, str]
    usual: dict[str, int]  # the size of each free axis in the first trace
    trials_of: dict[str, list[int]]  # for each, the traces that differ in it alone
    turning_points: list[tuple[str, int, str]]  # an axis, another size to check, and the line that may decide on it
    trace_at: Callable[[Mapping[str, int]], Traversal]


def numbered(names: Sequence[str], count: int, word: str) -> list[str]:
    """The given names, and one for each of the rest."""
    if len(names) > count:
        raise ValueError(f"There are {len(names)} {word} names, but the model has {count} {word}s.")
    return [*names, *(word if count == 1 else f"{word}_{place}" for place in range(len(names), count))]


def trace_at_several_sizes(
    model: object, examples: Sequence[object], names: Sequence[str], free_axes: FreeAxes | None
) -> Samples:
    module = as_module(model)
    tensors = [as_input(module, x) for x in examples]
    if not tensors or not all(isinstance(x, BaseTensor) for x in tensors):
        kinds = ", ".join(type(x).__name__ for x in examples)
        raise TypeError(f"The example must be a tensor or array, or a tuple of them, but is ({kinds}).")
    inputs = _free_axes(dict(zip(numbered(names, len(tensors), "input"), tensors, strict=True)), free_axes)
    sizes = _example_sizes(tensors, inputs)
    usual = {name: _trial_sizes(size, name)[0] for name, size in sizes.items()}
    trials = [usual | {name: other} for name, size in sizes.items() for other in _trial_sizes(size, name)[1:]]

    def trace_at(changes: Mapping[str, int]) -> Traversal:
        resized = [_resized(x, axes, {**usual, **changes}) for x, axes in zip(tensors, inputs.values(), strict=True)]
        with in_mode(module, training=False), ops.no_grad():
            return trace(module, [*map(_varied, resized)])

    traces, readings = [], []
    with in_mode(module, training=False), ops.no_grad():
        trace(module, tensors)  # a model may make its weights and caches on its first call
        for trial in [usual, *(trials or [usual])]:  # two equal trials still show what is random
            resized = [_resized(x, axes, trial) for x, axes in zip(tensors, inputs.values(), strict=True)]
            try:
                with watching() as read:
                    traces.append(trace(module, resized))
                readings.append(read)
            except (ValueError, IndexError, AssertionError) as error:
                raise UnsupportedError(f"The model fails with the sizes {trial}: {error} {FIX_IT}") from error
    weights = tree.state(as_module(model))
    weight_names = {x._storage: name for name, x in reversed(weights.items())}
    trials_of = {name: [0, 2 * place + 1, 2 * place + 2] for place, name in enumerate(sizes)}
    points = []
    for name, size in sizes.items():
        tried = _trial_sizes(size, name)
        own = {} if size in (1, *tried) else {size: ""}
        found = own | turning_points(tried, [readings[place] for place in trials_of[name]])
        points += [(name, other, where) for other, where in found.items()]
    return Samples(traces, inputs, weight_names, usual, trials_of, points, trace_at)


def _free_axes(tensors: Mapping[str, BaseTensor], chosen: FreeAxes | None) -> dict[str, dict[int, str]]:
    if chosen is None:
        return {name: {0: "batch"} if ops.ndim(x) else {} for name, x in tensors.items()}
    if unknown := [name for name in chosen if name not in tensors]:
        raise ValueError(f"The free axes name the input {unknown[0]!r}, but the inputs are {list(tensors)}.")
    return {
        name: {resolve_axis(axis, ops.ndim(x)): label for axis, label in chosen.get(name, {}).items()}
        for name, x in tensors.items()
    }


def _example_sizes(tensors: Sequence[BaseTensor], inputs: FreeAxes) -> dict[str, int]:
    sizes: dict[str, int] = {}
    for x, axes in zip(tensors, inputs.values(), strict=True):
        for axis, name in axes.items():
            size = ops.shape(x)[axis]
            if not size or sizes.setdefault(name, size) != size:
                shapes = ", ".join(str(ops.shape(x)) for x in tensors)
                raise ShapeError(f"The free axis {name!r} needs one size above 0, but the examples are {shapes}.")
    return sizes


def _trial_sizes(size: int, name: str) -> tuple[int, int, int]:
    """Never 1, which broadcasts and is squeezed away. A long example may be the longest that the model takes."""
    return (2, 3, 5) if size <= 5 or "batch" in name.lower() else (size, size - 1, size // 2 + 1)


def _resized(x: BaseTensor, axes: Mapping[int, str], sizes: Mapping[str, int]) -> BaseTensor:
    """The example cut short or repeated, so that ids and masks stay valid."""
    array = ops.to_numpy(x, copy=True)
    for axis, name in axes.items():
        array = array.take(np.arange(sizes[name]), axis, mode="wrap")
    return from_host(array, cls=x._result)


def _varied(x: TensorT) -> TensorT:
    """An example is often all zeros, on which different steps agree."""
    array = ops.to_numpy(x)
    if array.dtype.kind != "f":
        return x
    return from_host((array + np.random.default_rng(0).random(array.shape)).astype(array.dtype), cls=x._result)
