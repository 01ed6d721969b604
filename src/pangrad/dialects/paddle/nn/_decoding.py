"""Beam search."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from pangrad import ops
from pangrad.core import trees
from pangrad.core.errors import UnsupportedError
from pangrad.core.trees import Tree
from pangrad.dialects.kit import public
from pangrad.dialects.paddle._tensor import Tensor, to_tensor
from pangrad.ops.composites import chains

Activation: TypeAlias = Callable[[Tensor], Tensor] | None


class BeamSearchDecoder:
    """Keeps the `beam_size` likeliest sequences of a cell, for `dynamic_decode`.

    `embedding_fn` turns tokens into the cell's inputs, and `output_fn` its outputs into logits.
    """

    _ends_by_place = False  # whether a place in the beam stays ended, though another sequence moves into it

    class StateWrapper(NamedTuple):
        cell_states: Tree
        log_probs: Tree
        finished: Tree
        lengths: Tree

    def __init__(
        self,
        cell: Callable[..., tuple[Tree, Tree]],
        start_token: int,
        end_token: int,
        beam_size: int,
        embedding_fn: Activation = None,
        output_fn: Activation = None,
    ) -> None:
        self.cell, self.start_token, self.end_token, self.beam_size = cell, start_token, end_token, beam_size
        self.embedding_fn, self.output_fn = embedding_fn or (lambda x: x), output_fn or (lambda x: x)

    @staticmethod
    def _apply(function: Callable[..., Tensor], /, *args: object, **kwargs: object) -> Tensor:
        return function(*args, **kwargs)

    @classmethod
    def tile_beam_merge_with_batch(cls, x: Tensor, beam_size: int) -> Tensor:
        """Each sample `beam_size` times, as the cell sees them."""
        return cls._apply(ops.repeat, x, beam_size, axis=0)

    def _step(self, tokens: Tensor, states: Tree, **kwargs: object) -> tuple[Tensor, Tree]:
        inputs = self._apply(ops.flatten, self.embedding_fn(tokens), 0, 1)
        outputs, states = self.cell(inputs, states, **kwargs)
        return self.output_fn(self._apply(self._by_beam, outputs)), states

    def _by_beam(self, x: Tensor) -> Tensor:
        return ops.reshape(x, (-1, self.beam_size, *x.shape[1:]))

    def _search(
        self, step: Callable[..., Tree], first: Tree, most_steps: int | None
    ) -> tuple[Tensor, StateWrapper, Tensor]:
        batch, beams = trees.leaves(first)[0].shape[0], self.beam_size
        states = trees.mapped(lambda x: ops.repeat(x, beams, axis=0), first)
        scores = to_tensor(np.tile([0] + [chains.UNLIKELY] * (beams - 1), (batch, 1)), "float32")
        tokens, lengths = (to_tensor(np.full((batch, beams), start)) for start in (self.start_token, 0))
        finished, offsets = to_tensor(np.zeros((batch, beams), bool)), to_tensor(np.arange(batch)[:, None] * beams)
        history: list[tuple[Tensor, Tensor]] = []
        ended, steps = finished, lengths
        while not ops.item(ops.all(ended)) and (most_steps is None or len(history) <= most_steps):
            logits, states = step(tokens, states)
            scores, parents, tokens = chains.beam_step(logits, scores, finished, self.end_token)
            rows = ops.flatten(parents + offsets)
            states = trees.filled(states, [ops.gather(x, [rows]) for x in trees.leaves(states)])
            finished, lengths = (ops.take_along_axis(x, parents, axis=1) for x in (finished, lengths))
            lengths, finished = (
                lengths + ops.astype(~finished, ops.dtype(lengths)),
                finished | (tokens == self.end_token),
            )
            history.append((tokens, parents))
            if self._ends_by_place:
                steps, ended = steps + ops.astype(~ended, ops.dtype(steps)), ended | finished
            else:
                steps, ended = lengths, finished
        found = chains.traced_back(*map(ops.stack, zip(*history, strict=True)))
        return found, self.StateWrapper(trees.mapped(self._by_beam, states), scores, finished, lengths), steps


@public(hints=("is_test", "impute_finished"))
def dynamic_decode(
    decoder: BeamSearchDecoder,
    inits: Tree = None,
    max_step_num: int | None = None,
    output_time_major: bool = False,
    impute_finished: bool = False,
    is_test: bool = False,
    return_length: bool = False,
    **kwargs: Any,
) -> tuple[Any, ...]:
    """The tokens of all beams, (batch, steps, beams), and the last state. It ends when all have, or after the limit."""
    if not isinstance(decoder, BeamSearchDecoder):
        raise UnsupportedError(f"dynamic_decode takes a BeamSearchDecoder in pangrad, not {type(decoder).__name__}.")
    tokens, last, lengths = decoder._search(functools.partial(decoder._step, **kwargs), inits, max_step_num)
    tokens = tokens if output_time_major else ops.swapaxes(tokens, 0, 1)
    return (tokens, last, lengths) if return_length else (tokens, last)
