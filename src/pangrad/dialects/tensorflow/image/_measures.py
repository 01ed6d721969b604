"""Measures of pictures, and the choice among boxes."""

from __future__ import annotations

import math

import numpy as np

from pangrad import ops
from pangrad.dialects.tensorflow._framework import dtypes
from pangrad.dialects.tensorflow._framework.annotations import Float, Input, Int, TensorLike
from pangrad.dialects.tensorflow._framework.basics import convert_to_tensor
from pangrad.dialects.tensorflow._framework.convert import operand
from pangrad.dialects.tensorflow._framework.op import op, public
from pangrad.dialects.tensorflow._framework.shapes import TensorSpec
from pangrad.dialects.tensorflow._framework.tensor import Tensor
from pangrad.dialects.tensorflow._ops.reductions import reduce_sum
from pangrad.dialects.tensorflow.image._colour import PICTURE, convert_image_dtype


@public
def total_variation(images: TensorLike, name: str | None = None) -> Tensor:
    """For each picture, the sum of the sizes of the steps between neighbouring pixels."""
    x = convert_to_tensor(images)
    steps = x[..., 1:, :, :] - x[..., :-1, :, :], x[..., 1:, :] - x[..., :-1, :]
    return reduce_sum(abs(steps[0]), PICTURE) + reduce_sum(abs(steps[1]), PICTURE)


@op("PSNR")
def psnr(a: Input, b: Input, max_val: Float, name: str | None = None) -> Tensor:
    """The peak signal-to-noise ratio of each pair of pictures, in decibels."""
    peak = max_val if a.dtype.is_floating else int(max_val) / a.dtype.max
    gap = operand(convert_image_dtype(a, dtypes.float32) - convert_image_dtype(b, dtypes.float32))
    error = ops.mean(ops.square(gap), axis=PICTURE)
    return 20 * math.log10(peak) - 10 * ops.log10(error)


@op("NonMaxSuppression", result=lambda *_: TensorSpec([None], dtypes.int32), gradient=False)
def non_max_suppression(
    boxes: Input,
    scores: Input,
    max_output_size: Int,
    iou_threshold: Float = 0.5,
    score_threshold: Float = -math.inf,
    name: str | None = None,
) -> Tensor:
    """The indices of the best boxes, less each that overlaps a better one by more than `iou_threshold`."""
    from pangrad.vision.boxes import suppress

    corners = ops.reshape(boxes, (ops.size(scores), 2, 2))  # any two opposite ones
    ordered = ops.concat([ops.min(corners, axis=1), ops.max(corners, axis=1)], axis=1)
    kept = suppress(ordered, scores, iou_threshold, most=max_output_size)
    return ops.astype(ops.gather(kept, ops.nonzero(ops.greater(ops.take(scores, kept), score_threshold))), np.int32)
