"""Decoding symbol by symbol. `next_logits` takes the ids so far, a row for each sequence."""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from pangrad.dialects.tensor2tensor._text_encoder import EOS_ID
from pangrad.dialects.tensor2tensor._tf import tf
from pangrad.dialects.tensorflow._framework.annotations import Nested, TensorLike
from pangrad.dialects.tensorflow._framework.tensor import Tensor

_HOPELESS = -1e7
_NextLogits: TypeAlias = Callable[[Tensor], Tensor]


def _loop(goes_on: Callable[..., Tensor], step: Callable[..., Nested], start: Nested, limit: TensorLike) -> Nested:
    shapes = [tf.TensorShape([None] * x.shape.rank) for x in start]
    return tf.while_loop(goes_on, step, start, shapes, back_prop=False, maximum_iterations=limit)


def greedy(next_logits: _NextLogits, batch: int | Tensor, limit: TensorLike) -> tuple[Tensor, Tensor]:
    """The likeliest symbol each time, until all sequences have ended; and the log-probabilities up to their ends."""

    def step(ids: Tensor, scores: Tensor, ended: Tensor) -> Nested:
        newest = tf.nn.log_softmax(next_logits(ids))
        symbols = tf.argmax(newest, -1)
        ended |= tf.equal(symbols, EOS_ID)
        return tf.concat([ids, symbols[:, None]], 1), scores + tf.reduce_max(newest, -1) * tf.to_float(~ended), ended

    start = tf.zeros([batch, 0], tf.int64), tf.zeros([batch]), tf.zeros([batch], tf.bool)
    return _loop(lambda _ids, _scores, ended: ~tf.reduce_all(ended), step, start, limit)[:2]


def _best(count: int, scores: Tensor, *others: Tensor) -> list[Tensor]:
    scores, places = tf.nn.top_k(scores, count)
    return [scores, *(tf.gather(x, places, batch_dims=1) for x in others)]


def beams(
    next_logits: _NextLogits, batch: int | Tensor, limit: TensorLike, width: int, alpha: float, only_best: bool
) -> tuple[Tensor, Tensor]:
    """The `width` best sequences that have ended, or else the best that haven't, and their scores.

    A score is a log-probability over `((5 + length) / 6) ** alpha`.
    """

    def penalty(length: TensorLike) -> Tensor:
        return ((5 + tf.to_float(length)) / 6) ** alpha

    def step(ids: Tensor, log_probs: Tensor, done_ids: Tensor, done_scores: Tensor, done: Tensor) -> Nested:
        length = tf.shape(ids)[2]
        newest = tf.nn.log_softmax(next_logits(tf.reshape(ids, [batch * width, length])))
        words = tf.shape(newest)[1]
        totals = tf.reshape(tf.reshape(newest, [batch, width, words]) + log_probs[..., None], [batch, -1])
        totals, places = tf.nn.top_k(totals, 2 * width)  # so that enough go on, even if each beam ends
        grown = tf.concat([tf.gather(ids, places // words, batch_dims=1), (places % words)[..., None]], 2)
        scores, ends = totals / penalty(length + 1), tf.equal(places % words, EOS_ID)
        _, ids, log_probs = _best(width, scores + _HOPELESS * tf.to_float(ends), grown, totals)
        done_scores, done_ids, done = _best(
            width,
            tf.concat([done_scores, scores + _HOPELESS * tf.to_float(~ends)], 1),
            tf.concat([tf.pad(done_ids, [[0, 0], [0, 0], [0, 1]]), grown], 1),
            tf.concat([done, ends], 1),
        )
        return ids, log_probs, done_ids, done_scores, done

    def may_improve(_ids: Tensor, log_probs: Tensor, _done_ids: Tensor, done_scores: Tensor, _done: Tensor) -> Tensor:
        return tf.reduce_any(log_probs[:, 0] / penalty(limit) >= done_scores[:, 0 if only_best else -1])

    empty, first = tf.zeros([batch, width, 0], tf.int32), tf.tile([[0.0] + [-np.inf] * (width - 1)], [batch, 1])
    start = empty, first, empty, tf.fill([batch, width], _HOPELESS), tf.zeros([batch, width], tf.bool)
    ids, log_probs, done_ids, done_scores, done = _loop(may_improve, step, start, limit)
    return tf.where(tf.reduce_any(done, 1), done_ids, ids), tf.where(tf.reduce_any(done, 1), done_scores, log_probs)
