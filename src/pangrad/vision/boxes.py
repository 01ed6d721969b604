"""Bounding boxes, as (count, 4) tensors of (left, top, right, bottom)."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from pangrad import ops
from pangrad.core.errors import ShapeError
from pangrad.core.host import peek, resident
from pangrad.core.tensor import BaseTensor, TensorT
from pangrad.ops.einsum import einsum

FORMATS = ("xyxy", "xywh", "cxcywh")  # two corners, a corner and a size, or the centre and a size


def corners(boxes: BaseTensor) -> tuple[Any, ...]:
    if ops.shape(boxes)[-1:] != (4,):
        raise ShapeError(f"Boxes have shape (..., 4), but got {ops.shape(boxes)}.")
    return tuple(ops.unstack(boxes, axis=-1))


def converted(boxes: TensorT, old: str, new: str) -> TensorT:
    """From one of `FORMATS` to another."""
    if old not in FORMATS or new not in FORMATS:
        raise ValueError(f"Boxes convert between {', '.join(FORMATS)}, not from {old!r} to {new!r}.")
    if old == new:
        return ops.clone(boxes)
    first, second = ops.split(boxes, (2, 2), -1)
    low = first - second / 2 if old == "cxcywh" else first
    high = second if old == "xyxy" else low + second
    return ops.concat([(low + high) / 2 if new == "cxcywh" else low, high if new == "xyxy" else high - low], axis=-1)


def clipped(boxes: TensorT, height: int, width: int) -> TensorT:
    """The parts that lie inside an image."""
    limits = (width, height, width, height)
    return ops.stack([ops.clip(side, 0, limit) for side, limit in zip(corners(boxes), limits, strict=True)], axis=-1)


def around(masks: TensorT) -> TensorT:
    """The places of the outermost pixels that are set in each of (count, height, width) masks; zeros if none is."""
    lows, highs = [], []
    for across in (-2, -1):
        covered = ops.any(masks, axis=across)
        length = ops.shape(covered)[-1]
        places = ops.arange(length, device=ops.device(masks))
        lows.append(ops.min(ops.where(covered, places, length), axis=-1) % length)
        highs.append(ops.max(ops.where(covered, places, 0), axis=-1))
    return ops.as_class(ops.stack([*lows, *highs], axis=-1), masks._result)


def area(boxes: BaseTensor) -> Any:
    left, top, right, bottom = corners(boxes)
    return (right - left) * (bottom - top)


def overlap(first: BaseTensor, second: BaseTensor, *, generalized: bool = False) -> Any:
    """Intersection over union of each pair: (n, 4), (m, 4) -> (n, m).

    `generalized` subtracts the share of the box around both that neither covers.
    """
    first, second = ops.expand_dims(first, axis=-2), ops.expand_dims(second, axis=-3)
    pairs = list(zip(corners(first), corners(second), strict=True))
    width, height = (ops.relu(ops.minimum(*pairs[axis + 2]) - ops.maximum(*pairs[axis])) for axis in (0, 1))
    union = area(first) + area(second) - width * height
    if not generalized:
        return width * height / union
    across, down = (ops.maximum(*pairs[axis + 2]) - ops.minimum(*pairs[axis]) for axis in (0, 1))
    return width * height / union - (across * down - union) / (across * down)


def suppress(
    boxes: BaseTensor, scores: BaseTensor, threshold: float, groups: BaseTensor | None = None, *, most: float = math.inf
) -> Any:
    """The indices, best first, of boxes that overlap no better kept box of their group by more than `threshold`.

    The search ends once it has the `most` that are wanted.
    """
    if ops.shape(boxes) != (*ops.shape(scores), 4):
        raise ShapeError(f"Scores of shape {ops.shape(scores)} need boxes of shape (count, 4), not {ops.shape(boxes)}.")
    groups = ops.zeros_like(scores) if groups is None else groups
    with resident(boxes, scores, groups) as (xp, values, merits, group):
        kept = _survivors(xp, values, xp.argsort(-merits, kind="stable"), group, threshold, most)
    return ops.placed(np.array(kept, np.int64), ops.device(boxes), boxes._result)


def _survivors(xp: Any, values: Any, order: Any, group: Any, threshold: float, most: float) -> list[int]:
    areas = (values[:, 2:] - values[:, :2]).prod(1)
    kept: list[int] = []
    while order.size and len(kept) < most:
        best, order = int(order[0]), order[1:]
        kept.append(best)
        sides = xp.minimum(values[order, 2:], values[best, 2:]) - xp.maximum(values[order, :2], values[best, :2])
        shared = sides.clip(0).prod(1)
        with np.errstate(invalid="ignore"):  # empty boxes overlap nothing
            too_close = shared / (areas[order] + areas[best] - shared) > threshold
        order = order[~(too_close & (group[order] == group[best]))]
    return kept


def _bin_weights(start: float, extent: float, bins: int, samples: int | None, length: int) -> np.ndarray:
    """(bins, length): how much each pixel of an axis counts in the mean of each bin's evenly spaced samples."""
    samples = samples or max(math.ceil(extent / bins), 0)
    places = start + (np.arange(bins)[:, None] + (np.arange(samples) + 0.5) / samples) * extent / bins
    shares = (1 - abs(places.clip(0, length - 1)[..., None] - np.arange(length))).clip(0)
    inside = (places >= -1) & (places <= length)
    return (shares * inside[..., None]).sum(1) / max(samples, 1)


def align(
    image: BaseTensor, boxes: BaseTensor, size: tuple[int, int], *, samples: int | None = None, least_side: float = 0.0
) -> Any:
    """Resample each box of a (channels, height, width) image to `size`: (count, channels, *size).

    Pixels lie at whole coordinates. Each output is the mean of `samples` squared bilinear samples, by default about one
    for each pixel. The boxes get no gradient.
    """
    if ops.ndim(image) != 3 or ops.shape(boxes)[1:] != (4,):
        raise ShapeError(f"Boxes (count, 4) are cut from one image, not {ops.shape(boxes)} from {ops.shape(image)}.")
    values, weights = peek(boxes), []
    for axis, bins, length in zip((1, 0), size, ops.shape(image)[1:], strict=True):
        spans = zip(values[:, axis], np.maximum(values[:, axis + 2] - values[:, axis], least_side), strict=True)
        each = np.array([_bin_weights(*span, bins, samples, length) for span in spans]).reshape(-1, bins, length)
        weights.append(ops.astype(ops.placed(each, ops.device(image), image._result), ops.dtype(image)))
    return einsum("kciw,kjw->kcij", einsum("kih,chw->kciw", weights[0], image), weights[1])
