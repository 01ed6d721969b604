"""Beam search step by step, for a `While`. Its tensors have two levels: each source's prefixes, and their tokens."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from pangrad.core.errors import UnsupportedError
from pangrad.dialects.kit import public
from pangrad.dialects.paddle._tensor import Tensor, to_tensor
from pangrad.dialects.paddle.fluid.layers._arrays import Sequences
from pangrad.dialects.paddle.static._loading import lengths_of
from pangrad.dialects.paddle.static._programs import ANY_VALUE, Variable, append, outline_for
from pangrad.dialects.paddle.static._scopes import Lengths


def _rows_by_source(lengths: Lengths) -> np.ndarray:
    """The offsets at which each source's rows start, and at which the last ends."""
    offsets = np.cumsum([0, *lengths[0]])
    for level in lengths[1:]:
        offsets = np.cumsum([0, *level])[offsets]
    return offsets


def _with_lengths(results: Sequence[Variable], lengths: Variable) -> None:
    for result in results:
        result._lod, result.lod_level = lengths._program.symbol_of(lengths), 2


@public
def beam_search(
    pre_ids: Variable,
    pre_scores: Variable,
    ids: Variable | None,
    scores: Variable,
    beam_size: int,
    end_id: int,
    level: int = 0,
    is_accumulated: bool = True,
    name: str | None = None,
    return_parent_idx: bool = False,
) -> tuple[Variable, ...]:
    """The best `beam_size` continuations of each source and their scores. A source whose beams all ended has none."""
    if level:
        raise UnsupportedError("beam_search takes its sources from the level 0.")

    def step(
        last: Tensor, totals: Tensor, tokens: Tensor | None, merits: Tensor, lengths: Lengths
    ) -> tuple[object, ...]:
        ended, before, offered = np.ravel(last) == end_id, np.reshape(totals, (-1, 1)), merits.numpy()
        offered = offered if is_accumulated else before + np.log(offered)
        words = np.indices(offered.shape)[1] if tokens is None else tokens.numpy()
        offered[ended], words[ended] = -np.inf, end_id
        offered[ended, 0] = before[ended, 0]
        offsets, width, chosen = _rows_by_source(lengths), offered.shape[1], [np.zeros(0, np.int64)]
        for start, stop in pairwise(offsets):
            places = np.arange(start * width, stop * width)
            places = places[~ended[places // width] | (places % width == 0)]
            best = places[np.lexsort((-(places // width), -offered.ravel()[places]))[:beam_size]]
            if not ended[best // width].all():
                chosen.append(best[np.argsort(best // width, kind="stable")])
        places = np.concatenate(chosen)
        parents = places // width
        found = (to_tensor(x.ravel()[places, None]) for x in (words, offered))
        return *found, to_tensor(parents, "int32"), (np.diff(offsets), np.bincount(parents, minlength=len(ended)))

    like = (
        outline_for([None, 1], "int64"),
        outline_for([None, 1], scores.dtype),
        outline_for([None], "int32"),
        ANY_VALUE,
    )
    *results, lengths = append(step, (pre_ids, pre_scores, ids, scores, lengths_of(scores, "beam_search")), like=like)
    _with_lengths(results[:2], lengths)
    results[2]._lod, results[2].lod_level = None, 0
    return tuple(results if return_parent_idx else results[:2])


@public(hints=("beam_size",))
def beam_search_decode(
    ids: Variable, scores: Variable, beam_size: int, end_id: int, name: str | None = None
) -> tuple[Variable, Variable]:
    """From the arrays of each step's results: the tokens and scores of each source's whole sequences, best first."""

    def trace(tokens: Sequence[Sequences], merits: Sequence[Sequences]) -> tuple[Tensor, Tensor, Lengths]:
        paths: list[list[tuple[int, float]]] = []
        sources: list[list[list[tuple[int, float]]]] = [[] for _ in tokens[0].lengths[0]]
        for step, (words, totals) in enumerate(zip(tokens, merits, strict=True)):
            parents = np.repeat(np.arange(len(words.lengths[-1])), words.lengths[-1])
            before = [paths[parent] if step else [] for parent in parents]
            latest = zip(np.ravel(words.rows).tolist(), np.ravel(totals.rows).tolist(), strict=True)
            paths = [[*(x for x in path if x[0] != end_id), entry] for path, entry in zip(before, latest, strict=True)]
            for source, (start, stop) in enumerate(pairwise(_rows_by_source(words.lengths))):
                sources[source] = paths[start:stop] or sources[source]
        ranked = [path for beams in sources for path in sorted(beams, key=lambda path: -path[-1][1])]
        all_words, all_totals = zip(*(entry for path in ranked for entry in path), strict=True)
        lengths = np.array(list(map(len, sources))), np.array(list(map(len, ranked)))
        return to_tensor(all_words, "int64"), to_tensor(all_totals, scores.dtype), lengths

    like = outline_for([None], "int64"), outline_for([None], scores.dtype), ANY_VALUE
    words, totals, lengths = append(trace, (ids, scores), like=like)
    _with_lengths([words, totals], lengths)
    return words, totals
