"""Choosing among boxes that overlap. A box is any two opposite corners."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Generic, NamedTuple

import numpy as np

from pangrad import ops
from pangrad.core.host import peek
from pangrad.dialects.tensorflow._framework import dtypes
from pangrad.dialects.tensorflow._framework.annotations import Float, Input, Int, ResultT
from pangrad.dialects.tensorflow._framework.op import op
from pangrad.dialects.tensorflow._framework.shapes import TensorSpec
from pangrad.dialects.tensorflow._framework.tensor import EagerTensor, Tensor, from_array

_INDICES = TensorSpec([None], dtypes.int32)


def _ordered(boxes: EagerTensor) -> EagerTensor:
    corners = ops.reshape(boxes, (ops.size(boxes) // 4, 2, 2))
    return ops.concat([ops.min(corners, axis=1), ops.max(corners, axis=1)], axis=1)


@op("NonMaxSuppression", result=lambda *_: _INDICES, gradient=False)
def non_max_suppression(
    boxes: Input, scores: Input, max_output_size: Int, iou_threshold: Float = 0.5, score_threshold: Float = -math.inf,
    name: str | None = None,
) -> Tensor:  # fmt: skip
    """The indices of the best boxes, less each that overlaps a better one by more than `iou_threshold`."""
    from pangrad.vision.boxes import suppress

    kept = suppress(_ordered(boxes), scores, iou_threshold, most=max_output_size)
    return ops.astype(ops.gather(kept, ops.nonzero(ops.greater(ops.take(scores, kept), score_threshold))), np.int32)


def _fading(
    weights_for: Callable[[int], np.ndarray], scores: np.ndarray, most: int, least_score: float
) -> tuple[list[int], list[float]]:
    """Take the best box in turn, and multiply the others' scores by its weights. A weight of 0 drops a box."""
    scores, chosen, merits = scores.copy(), list[int](), list[float]()
    alive = scores > least_score
    while len(chosen) < most and alive.any():
        chosen.append(best := int(np.flatnonzero(alive)[scores[alive].argmax()]))
        merits.append(scores[best])
        weights = weights_for(best)
        scores *= weights
        alive &= (weights > 0) & (scores > least_score)
        alive[best] = False
    return chosen, merits


@op(
    "NonMaxSuppressionV5", result=lambda boxes, scores, *_: (_INDICES, TensorSpec([None], scores.dtype)), gradient=False
)
def non_max_suppression_with_scores(
    boxes: Input, scores: Input, max_output_size: Int, iou_threshold: Float = 0.5, score_threshold: Float = -math.inf,
    soft_nms_sigma: Float = 0.0, name: str | None = None,
) -> tuple[Tensor, Tensor]:  # fmt: skip
    """The chosen boxes' indices and scores. With `soft_nms_sigma`, an overlap lowers a score and drops no box."""
    from pangrad.vision.boxes import overlap

    ordered = _ordered(boxes)

    def weights_for(best: int) -> np.ndarray:
        shares = np.nan_to_num(peek(overlap(ops.slice_axis(ordered, 0, best, best + 1), ordered))[0])
        return np.exp(-0.5 * shares**2 / soft_nms_sigma) if soft_nms_sigma else shares <= iou_threshold

    chosen, merits = _fading(weights_for, scores._peek(), max_output_size, score_threshold)
    return from_array(chosen, dtypes.int32), from_array(merits, scores.dtype)


@op("NonMaxSuppressionWithOverlaps", result=lambda *_: _INDICES, gradient=False)
def non_max_suppression_overlaps(
    overlaps: Input, scores: Input, max_output_size: Int, overlap_threshold: Float = 0.5,
    score_threshold: Float = -math.inf, name: str | None = None,
) -> Tensor:  # fmt: skip
    """Like `non_max_suppression`, given the overlap of each pair."""
    apart = overlaps._peek() <= overlap_threshold
    return from_array(
        _fading(lambda best: apart[:, best], scores._peek(), max_output_size, score_threshold)[0], dtypes.int32
    )


def _padded_specs(
    _boxes: Tensor, scores: Tensor, most: int | None, _iou: object, _least: object, pads: bool, *_: object
) -> tuple[TensorSpec, TensorSpec]:
    batch = scores.shape[:-1]
    return TensorSpec(batch.concatenate([most if pads else None]), dtypes.int32), TensorSpec(batch, dtypes.int32)


@op(
    "NonMaxSuppressionV4",
    result=_padded_specs,
    gradient=False,
    hints=("sorted_input", "canonicalized_coordinates", "tile_size"),
)
def non_max_suppression_padded(
    boxes: Input, scores: Input, max_output_size: Int, iou_threshold: Float = 0.5, score_threshold: Float = -math.inf,
    pad_to_max_output_size: bool = False, name: str | None = None, sorted_input: bool = False,
    canonicalized_coordinates: bool = False, tile_size: int = 512,
) -> tuple[Tensor, Tensor]:  # fmt: skip
    """The indices that `non_max_suppression` gives, for a batch too, padded with zeros, and how many count."""
    batch = ops.shape(scores)[:-1]
    if batch and not pad_to_max_output_size:
        raise ValueError("'pad_to_max_output_size' must be True for batched input.")
    indices, counts = np.zeros((*batch, max_output_size), np.int32), np.zeros(batch, np.int32)
    for place in np.ndindex(batch):
        kept = non_max_suppression(boxes[place], scores[place], max_output_size, iou_threshold, score_threshold)._peek()
        indices[place][: len(kept)], counts[place] = kept, len(kept)
    return from_array(indices if pad_to_max_output_size else indices[:counts]), from_array(counts)


class CombinedNonMaxSuppression(NamedTuple, Generic[ResultT]):
    nmsed_boxes: ResultT
    nmsed_scores: ResultT
    nmsed_classes: ResultT
    valid_detections: ResultT


def _places(scores: Tensor, each: int | None, total: int | None, per_class: bool) -> int | None:
    classes = scores.shape.with_rank(3).sizes[2]
    return total if not per_class else None if None in (each, total, classes) else min(total, each * classes)  # type: ignore[type-var]


def _combined_specs(
    _boxes: Tensor,
    scores: Tensor,
    each: int | None,
    total: int | None,
    _iou: object,
    _least: object,
    per_class: bool,
    _: bool,
) -> CombinedNonMaxSuppression[TensorSpec]:
    sizes = [scores.shape.with_rank(3).sizes[0], _places(scores, each, total, per_class)]
    return CombinedNonMaxSuppression(
        TensorSpec([*sizes, 4]), TensorSpec(sizes), TensorSpec(sizes), TensorSpec(sizes[:1], dtypes.int32)
    )


@op("CombinedNonMaxSuppression", result=_combined_specs, gradient=False)
def combined_non_max_suppression(
    boxes: Input, scores: Input, max_output_size_per_class: Int, max_total_size: Int, iou_threshold: Float = 0.5,
    score_threshold: Float = -math.inf, pad_per_class: bool = False, clip_boxes: bool = True, name: str | None = None,
) -> CombinedNonMaxSuppression[Tensor]:  # fmt: skip
    """For each picture, the best boxes of all classes, each class suppressed by itself; padded with zeros.

    `scores` is (batch, boxes, classes), and `boxes` is (batch, boxes, 1 or classes, 4).
    """
    merits, width = scores._peek(), _places(scores, max_output_size_per_class, max_total_size, pad_per_class)
    corners = np.broadcast_to(boxes._peek(), (*merits.shape, 4))
    table, counts = np.zeros((len(merits), width or 0, 6), np.float32), []
    for picture, rows in enumerate(table):
        found = []
        for kind in np.flatnonzero((merits[picture] > score_threshold).any(0)):
            own, values = corners[picture, :, kind], merits[picture, :, kind]
            kept = non_max_suppression(own, values, max_output_size_per_class, iou_threshold, score_threshold)._peek()
            found += [(*own[index], values[index], kind) for index in kept]
        best = sorted(found, key=lambda row: -row[4])[:width]
        rows[: len(best)] = np.reshape(best, (-1, 6))
        counts.append(len(best))
    chosen = table[..., :4].clip(0, 1) if clip_boxes else table[..., :4]
    return CombinedNonMaxSuppression(
        *map(from_array, (chosen, table[..., 4], table[..., 5], np.array(counts, np.int32)))
    )
