"""Bounding boxes, as (count, 4) tensors of (left, top, right, bottom)."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from types import ModuleType

import numpy as np

from pangrad import ops
from pangrad.core import dtypes
from pangrad.core.errors import ShapeError
from pangrad.core.host import resident
from pangrad.core.tensor import BaseTensor, TensorT
from pangrad.ops.regions import Bins, region_means

FORMATS = ("xyxy", "xywh", "cxcywh")  # two corners, a corner and a size, or the centre and a size
_BLOCK = 32


def corners(boxes: TensorT) -> tuple[TensorT, ...]:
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


def moved(boxes: TensorT, move: Callable[[TensorT, TensorT], tuple[TensorT, TensorT]]) -> TensorT:
    """The boxes around where `move`, a function of x and y, takes the four corners of each."""
    left, top, right, bottom = corners(boxes)
    xs, ys = move(ops.stack([left, right, right, left]), ops.stack([top, top, bottom, bottom]))
    return ops.stack([ops.min(xs, axis=0), ops.min(ys, axis=0), ops.max(xs, axis=0), ops.max(ys, axis=0)], axis=-1)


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


def area(boxes: TensorT) -> TensorT:
    left, top, right, bottom = corners(boxes)
    return (right - left) * (bottom - top)


def overlap(first: TensorT, second: BaseTensor, *, penalty: str | None = None, eps: float = 0.0) -> TensorT:
    """`paired_overlap` of each with each: (n, 4), (m, 4) -> (n, m)."""
    first, second = ops.expand_dims(first, axis=-2), ops.expand_dims(second, axis=-3)
    return paired_overlap(first, second, penalty=penalty, eps=eps)


def paired_overlap(first: TensorT, second: BaseTensor, *, penalty: str | None = None, eps: float = 0.0) -> TensorT:
    """Intersection over union, perhaps less a penalty that has a gradient even where the boxes are apart.

    "hull" is the share of the box around both that neither covers. "distance" is that between the centres over that
    box's diagonal, squared. "shape" adds to that a measure of how unlike their proportions are.
    """
    pairs = list(zip(corners(first), corners(second), strict=True))
    width, height = (ops.relu(ops.minimum(*pairs[axis + 2]) - ops.maximum(*pairs[axis])) for axis in (0, 1))
    union = area(first) + area(second) - width * height
    share = width * height / (union + eps if eps else union)
    if penalty is None:
        return share
    across, down = (ops.maximum(*pairs[axis + 2]) - ops.minimum(*pairs[axis]) for axis in (0, 1))
    if penalty == "hull":
        return share - (across * down - union) / (across * down + eps)
    (x1, y1, w1, h1), (x2, y2, w2, h2) = (corners(converted(each, "xyxy", "cxcywh")) for each in (first, second))
    near = share - ((x1 - x2) ** 2 + (y1 - y2) ** 2) / (across**2 + down**2 + eps)
    if penalty == "distance":
        return near
    unlike = 4 / math.pi**2 * (ops.atan(w1 / h1) - ops.atan(w2 / h2)) ** 2
    return near - ops.detach(unlike / (1 - share + unlike + eps)) * unlike


def encoded(boxes: TensorT, anchors: TensorT, weights: Sequence[float], *, unsigned: bool = False) -> TensorT:
    """What a detector learns for each anchor: the shift of the centre in sizes, and the logarithms of the stretch.

    If the stretch is `unsigned`, a box whose corners are swapped has one too.
    """
    (x, y, w, h), (ax, ay, aw, ah) = (corners(converted(each, "xyxy", "cxcywh")) for each in (boxes, anchors))
    changes = (
        (x - ax) / aw,
        (y - ay) / ah,
        *(ops.log(ops.abs(each) if unsigned else each) for each in (w / aw, h / ah)),
    )
    return ops.stack([weight * change for weight, change in zip(weights, changes, strict=True)], axis=-1)


def decoded(codes: TensorT, anchors: BaseTensor, weights: Sequence[float], most_stretch: float) -> TensorT:
    """The inverse of `encoded`, with a limit on the logarithms."""
    dx, dy, dw, dh = (code / weight for code, weight in zip(corners(codes), weights, strict=True))
    x, y, w, h = corners(converted(anchors, "xyxy", "cxcywh"))
    wide, tall = (ops.exp(ops.clip(change, max=most_stretch)) * side / 2 for change, side in ((dw, w), (dh, h)))
    x, y = dx * w + x, dy * h + y
    return ops.stack([x - wide, y - tall, x + wide, y + tall], axis=-1)


def matched(overlaps: TensorT, low: float, high: float, *, keep_best: bool) -> TensorT:
    """For each column, the row that overlaps it most; -1 if by less than `low`, and -2 if by less than `high`.

    With `keep_best`, the columns that overlap some row most keep their match however poor it is.
    """
    rows, most = ops.argmax(overlaps, axis=0), ops.max(overlaps, axis=0)
    good = ops.greater_equal(most, high)
    if keep_best:
        good = ops.logical_or(good, ops.any(ops.equal(overlaps, ops.max(overlaps, axis=1, keepdims=True)), axis=0))
    return ops.where(good, rows, ops.where(ops.less(most, low), -1, ops.full_like(rows, -2)))


def suppress(
    boxes: TensorT, scores: BaseTensor, threshold: float, groups: BaseTensor | None = None, *, most: float = math.inf
) -> TensorT:
    """The indices, best first, of boxes that overlap no better kept box of their group by more than `threshold`.

    The search ends once it has the `most` that are wanted.
    """
    if ops.shape(boxes) != (*ops.shape(scores), 4):
        raise ShapeError(f"Scores of shape {ops.shape(scores)} need boxes of shape (count, 4), not {ops.shape(boxes)}.")
    groups = ops.zeros_like(scores) if groups is None else groups
    with resident(boxes, scores, groups) as (xp, values, merits, group):
        order = xp.argsort(-merits, kind="stable")
        values, group, kept = values[order].astype(dtypes.working(values.dtype)), group[order], []
        for name in xp.unique(group):
            ranks = xp.flatnonzero(group == name)
            kept += ranks[_survivors(xp, values[ranks].T.copy(), threshold, most)].tolist()
        best = order[xp.asarray(sorted(kept)[: int(min(most, len(kept)))], np.int64)].tolist()
    return ops.placed(np.array(best, np.int64), ops.device(boxes), boxes._result)


def unsuppressed(boxes: BaseTensor, scores: TensorT, threshold: float) -> TensorT:
    """For (batch, count, 4) boxes with (batch, count, classes) scores: which nonzero scores `suppress` would keep."""
    image, box, kind = places = ops.nonzero(scores)
    groups = image * ops.shape(scores)[2] + kind
    best = suppress(ops.gather(boxes, [image, box]), ops.gather(scores, places), threshold, groups)
    return ops.scatter(
        ops.zeros_like(scores), [ops.take(x, best) for x in places], ops.ones_like(best, dtype=ops.dtype(scores))
    )


def _survivors(xp: ModuleType, sides: np.ndarray, threshold: float, most: float) -> np.ndarray:
    """Of (4, count) boxes, best first. A block of the best is held against all that are left at once."""
    left, kept = xp.arange(sides.shape[1]), list[int]()
    while left.size and len(kept) < most:
        rest = sides[:, left]
        best, areas = rest[:, :_BLOCK, None], (rest[2] - rest[0]) * (rest[3] - rest[1])
        width, height = (xp.minimum(best[n + 2], rest[n + 2]) - xp.maximum(best[n], rest[n]) for n in (0, 1))
        shared = width.clip(0) * height.clip(0)
        with np.errstate(invalid="ignore", divide="ignore"):  # empty boxes overlap nothing
            too_close = shared / (areas[:_BLOCK, None] + areas - shared) > threshold
        gone = xp.zeros(left.size, bool)
        for rank, place in enumerate(left[:_BLOCK].tolist()):
            if not gone[rank]:
                kept.append(place)
                gone |= too_close[rank]
        left = left[_BLOCK:][~gone[_BLOCK:]]
    return xp.asarray(kept, np.int64)


def decay_by_overlap(boxes: TensorT, sharpness: float | None) -> TensorT:
    """For boxes in order, best first: Matrix NMS's factor on each score (Wang et al., 2020), Gaussian or linear."""
    with_better = ops.triu(overlap(boxes, boxes, eps=1e-30), k=1)
    own_worst = ops.expand_dims(ops.max(with_better, axis=0), 1)
    if sharpness is None:
        factors = ops.divide(ops.subtract(1, with_better), ops.clip(ops.subtract(1, own_worst), 1e-30))
    else:
        factors = ops.exp(ops.multiply(ops.subtract(ops.square(own_worst), ops.square(with_better)), sharpness))
    return ops.min(factors, axis=0)


def numbered(boxes: Sequence[TensorT]) -> TensorT:
    """The boxes of each image in a batch as (count, 5) regions, whose first column is the image's place."""
    return ops.concat([ops.pad(each, ((0, 0), (1, 0)), value=place) for place, each in enumerate(boxes)])


def scaled_regions(regions: TensorT, scale: float, shift: float = 0.0) -> TensorT:
    if ops.ndim(regions) != 2 or ops.shape(regions)[1] != 5:
        raise ShapeError(f"Regions are (count, 5): an image's place, and a box. Got {ops.shape(regions)}.")
    places, sides = ops.split(ops.widened(regions), (1, 4), 1)
    return ops.concat([places, ops.add(ops.multiply(sides, scale), shift)], axis=1)


def align(
    images: TensorT, regions: BaseTensor, size: tuple[int, int], scale: float, samples: int, *, centred: bool
) -> TensorT:
    """Resample each region to `size` (He et al., 2017), with `samples` squared in each bin if that is positive.

    `scale` takes the boxes to the images' pixels. Pixels lie at whole coordinates, or if `centred` halfway between.
    """
    bins = Bins(size, 0.0 if centred else 1.0, samples if samples > 0 else None)
    return region_means(images, scaled_regions(regions, scale, -0.5 if centred else 0.0), bins)
