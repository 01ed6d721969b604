"""Mapping a function over an axis of its arguments."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from contextvars import ContextVar
from typing import get_args

from pangrad import ops
from pangrad.core import trees
from pangrad.core.errors import ShapeError
from pangrad.core.recorder import Recorder
from pangrad.core.state import state
from pangrad.core.tensor import BaseTensor
from pangrad.core.trees import Tree, tensors_in, with_tensors
from pangrad.graph.batching.batcher import Batcher, Randomness, Unbatchable
from pangrad.graph.batching.history import leave
from pangrad.ops.random import default_generator

Function = Callable[..., Tree]
more_passes_follow = ContextVar("more_passes_follow", default=False)  # sample by sample, for all but the last


def vmap(
    function: Function,
    in_axes: Tree = 0,
    out_axes: Tree = 0,
    *,
    randomness: Randomness = "error",
    chunk_size: int | None = None,
) -> Function:
    """Turn a function of one sample into one of a batch. It is called once, and each of its ops runs on all samples.

    Args:
        function: Takes and returns tensors, or lists, tuples and dictionaries of them.
        in_axes: The axis of the samples: one for all arguments, or a tuple with an entry for each, which may be
            nested as that argument is. None means that all samples share the argument, as they do keyword arguments.
        out_axes: Likewise, where the results get their axis of samples.
        randomness: Whether a random draw is an "error", the "same" for all samples, or "different" for each.
        chunk_size: The most samples at a time, to bound the memory.

    A function that reads a sample's values in Python, or makes different draws, is called for each sample in turn.

    >>> loss = lambda w, x: pangrad.sum(w * x) ** 2
    >>> pangrad.vmap(pangrad.grad(loss), (None, 0))(pangrad.ones(2), pangrad.eye(2)).tolist()
    [[2.0, 0.0], [0.0, 2.0]]
    """
    if randomness not in get_args(Randomness):
        raise ValueError(f"randomness must be 'error', 'same' or 'different', not {randomness!r}.")
    if chunk_size is not None and chunk_size < 1:
        raise ValueError(f"chunk_size must be None or at least 1, not {chunk_size}.")

    @functools.wraps(function, updated=())
    def mapped(*args: Tree, **kwargs: Tree) -> Tree:
        given = list(zip(tensors_in(args), _axis_of_each_tensor(in_axes, args), strict=True))
        batches = [ops.moveaxis(x, axis, 0) for x, axis in given if axis is not None]
        sizes = {ops.shape(x)[0] for x in batches}
        if len(sizes) != 1:
            raise ShapeError(f"vmap needs mapped axes of one size, but got {sorted(sizes)}.")

        def of_sample(samples: Sequence[BaseTensor]) -> Tree:
            rest = iter(samples)
            return function(*with_tensors(args, [x if axis is None else next(rest) for x, axis in given]), **kwargs)

        result, wholes = _in_chunks(of_sample, batches, randomness, chunk_size)
        outputs = zip(wholes, _axis_of_each_tensor(out_axes, result), strict=True)
        return with_tensors(result, [_shared(x) if axis is None else ops.moveaxis(x, 0, axis) for x, axis in outputs])

    return mapped


OfSample = Callable[[Sequence[BaseTensor]], Tree]
Mapped = tuple[Tree, list[BaseTensor]]  # one sample's result, and the whole batch of each tensor in it


def _axis_of_each_tensor(axes: Tree, tree: Tree) -> list[int | None]:
    """One entry of `axes` may stand for a whole part of `tree`."""
    parts = trees.Walker().parts_like(axes, tree)
    return [axis for axis, part in zip(trees.leaves(axes), parts, strict=True) for _ in tensors_in(part)]


def _shared(whole: BaseTensor) -> BaseTensor:
    first = ops.select(whole, 0, 0)
    if ops.strides(whole)[0] and ops.item(ops.any(ops.not_equal(whole, first))):
        raise ValueError("A result of vmap differs between the samples, so its axis can't be None.")
    return first


def _in_chunks(function: OfSample, batches: list[BaseTensor], randomness: Randomness, chunk: int | None) -> Mapped:
    size = ops.shape(batches[0])[0]
    if chunk is None or size <= chunk:
        return _at_once(function, batches, randomness)
    parts = [[ops.slice_axis(x, 0, start, start + chunk) for x in batches] for start in range(0, size, chunk)]
    done = _in_turn([functools.partial(_at_once, function, part, randomness) for part in parts], randomness)
    return done[0][0], [ops.concat(list(column)) for column in zip(*(wholes for _, wholes in done), strict=True)]


def _at_once(function: OfSample, batches: list[BaseTensor], randomness: Randomness) -> Mapped:
    size = ops.shape(batches[0])[0]
    if not size:  # one sample of zeros shows the results' shapes
        stand_ins = [ops.zeros((1, *ops.shape(x)[1:]), dtype=ops.dtype(x), device=ops.device(x)) for x in batches]
        result, wholes = _at_once(function, [*map(ops.concat, zip(batches, stand_ins, strict=True))], randomness)
        return result, [ops.slice_axis(x, 0, 0, 0) for x in wholes]
    if state.abstract or (state.tracer is not None and state.tracer.exports) or ops.is_meta(batches[0]):
        return _sample_by_sample(function, batches, randomness)
    if isinstance(state.recorder, Recorder):
        state.recorder.flush()  # an op in place may give a pending tensor new memory, which would then be mapped
    batcher = Batcher(size, randomness)
    samples = [batcher.enter(x) for x in batches]
    storages = [x._storage for x in samples]
    try:
        result = batcher.inside(lambda: function(samples))
    except Unbatchable as error:
        if error.batcher is not batcher:
            raise
        batcher.undo_writes()
    else:
        for batch, sample, storage in zip(batches, samples, storages, strict=True):
            if storage.version[0]:  # the function wrote to its argument
                ops.write(batch, leave(batcher, [sample])[0])
        return result, leave(batcher, tensors_in(result))
    return _sample_by_sample(function, batches, randomness)


def _sample_by_sample(function: OfSample, batches: list[BaseTensor], randomness: Randomness) -> Mapped:
    samples = ([ops.select(x, 0, place) for x in batches] for place in range(ops.shape(batches[0])[0]))
    results = _in_turn([functools.partial(function, sample) for sample in samples], randomness)
    return results[0], [ops.stack(column) for column in zip(*map(tensors_in, results), strict=True)]


def _in_turn(calls: Sequence[Callable[[], Tree]], randomness: Randomness) -> list[Tree]:
    draws, results = default_generator().get_state() if randomness == "same" else None, []
    for call in calls:
        if draws is not None:
            default_generator().set_state(draws)
        token = more_passes_follow.set(more_passes_follow.get() or call is not calls[-1])
        try:
            results.append(call())
        finally:
            more_passes_follow.reset(token)
    return results
