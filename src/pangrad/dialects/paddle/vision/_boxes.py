"""What detectors do with boxes: lay them out, code them, and thin them."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence

import numpy as np

from pangrad import ops
from pangrad.dialects.paddle._arguments import chosen, integers
from pangrad.dialects.paddle._declaring import public
from pangrad.dialects.paddle._tensor import Tensor, to_tensor
from pangrad.vision import boxes as engine

USUAL_VARIANCE = (0.1, 0.1, 0.2, 0.2)


def continuous(boxes: Tensor, normalized: bool) -> Tensor:
    """A box in pixels includes its last row and column."""
    return boxes if normalized else boxes + to_tensor([0, 0, 1, 1], boxes.dtype, boxes.place)


def _prior_sizes(
    small: Sequence[float], large: Sequence[float], ratios: Sequence[float], flip: bool, large_second: bool
) -> np.ndarray:
    shapes = [1.0]
    for ratio in ratios:
        if all(abs(ratio - known) >= 1e-6 for known in shapes):
            shapes += [ratio, 1 / ratio] if flip else [ratio]
    sizes = []
    for place, side in enumerate(small):
        group = [(side * math.sqrt(ratio), side / math.sqrt(ratio)) for ratio in shapes]
        if large:
            middle = math.sqrt(side * large[place])
            group.insert(1 if large_second else len(group), (middle, middle))
        sizes += group
    return np.array(sizes)


@public
def prior_box(
    input: Tensor,
    image: Tensor,
    min_sizes: Sequence[float],
    max_sizes: Sequence[float] | None = None,
    aspect_ratios: Sequence[float] = (1.0,),
    variance: Sequence[float] = USUAL_VARIANCE,
    flip: bool = False,
    clip: bool = False,
    steps: Sequence[float] = (0.0, 0.0),
    offset: float = 0.5,
    min_max_aspect_ratios_order: bool = False,
) -> tuple[Tensor, Tensor]:
    """SSD's boxes for each pixel of `input`, as shares of the `image`, and their variances: (*size, boxes, 4)."""
    small, large, ratios = (np.ravel(() if x is None else x).tolist() for x in (min_sizes, max_sizes, aspect_ratios))
    halves = _prior_sizes(small, large if large and large[0] > 0 else [], ratios, flip, min_max_aspect_ratios_order) / 2
    whole, cells = np.array(image.shape[:1:-1]), input.shape[:1:-1]
    centres = (np.indices(cells).T[:, :, None] + offset) * (steps if all(steps) else whole / cells)
    corners = np.concatenate([(centres - halves) / whole, (centres + halves) / whole], axis=-1)
    found = corners.clip(0, 1) if clip else corners, np.broadcast_to(variance, corners.shape)
    return to_tensor(found[0], input.dtype, input.place), to_tensor(found[1], input.dtype, input.place)


@public
def box_coder(
    prior_box: Tensor,
    prior_box_var: Tensor | Sequence[float] | None,
    target_box: Tensor,
    code_type: str = "encode_center_size",
    box_normalized: bool = True,
    axis: int = 0,
) -> Tensor:
    """Each target's code against each prior, (targets, priors, 4), or the boxes for such codes.

    With `axis=1`, the priors of the codes go along the first axis.
    """
    encodes = chosen("code_type", code_type, {"encode_center_size": True, "decode_center_size": False})
    priors = continuous(prior_box, box_normalized)
    spread = to_tensor(1.0 if prior_box_var is None else prior_box_var, prior_box.dtype, prior_box.place)
    if encodes:
        # As in Paddle, a target's last pixel adds to its size, but doesn't move its centre.
        targets = continuous(target_box, box_normalized) - (not box_normalized) / 2
        return engine.encoded(ops.expand_dims(ops.detach(targets), 1), priors, (1, 1, 1, 1), unsigned=True) / spread
    if axis:
        priors, spread = ops.expand_dims(priors, 1), ops.expand_dims(spread, 1) if spread.ndim == 2 else spread
    boxes = engine.decoded(ops.detach(target_box) * spread, priors, (1, 1, 1, 1), math.inf)
    return boxes - continuous(ops.zeros_like(boxes), box_normalized)


@public
def distribute_fpn_proposals(
    fpn_rois: Tensor,
    min_level: int,
    max_level: int,
    refer_level: int,
    refer_scale: int,
    pixel_offset: bool = False,
    rois_num: Tensor | None = None,
) -> tuple[list[Tensor], Tensor, list[Tensor] | None]:
    """The boxes for each level of a pyramid, by size; where each box went; and how many each image has at a level."""
    sides = np.diff(fpn_rois.numpy().reshape(-1, 2, 2), axis=1)[:, 0]
    areas = np.where((sides < 0).any(1), 0, (sides + pixel_offset).prod(1))
    levels = np.floor(np.log2(np.sqrt(areas) / refer_scale + 1e-6) + refer_level).clip(min_level, max_level)
    members = [np.flatnonzero(levels == level) for level in range(min_level, max_level + 1)]
    parts, places = [fpn_rois[to_tensor(each)] for each in members], np.argsort(np.concatenate(members))[:, None]
    if rois_num is None:
        return parts, to_tensor(places, "int32"), None
    images = np.repeat(np.arange(len(rois_num)), integers(rois_num))
    counts = [to_tensor(np.bincount(images[each], minlength=len(rois_num)), "int32") for each in members]
    return parts, to_tensor(places, "int32"), counts


def detections(
    bboxes: Tensor,
    scores: Tensor,
    thin: Callable[[Tensor, np.ndarray], np.ndarray],
    least: float,
    most_per_class: int,
    most: int,
    background: int,
) -> tuple[np.ndarray, np.ndarray, list[int]]:
    """Rows of a class, a score and a box, image by image and best first; their boxes' places; and each image's count.

    `thin` is given the boxes and scores of one class, best first, and gives new scores, with NaN for those to drop.
    """
    rows, places, counts, count = [], [], [], bboxes.shape[1]
    for image, (boxes, merits) in enumerate(zip(bboxes.detach(), scores.numpy(), strict=True)):
        kept = np.full(merits.shape, np.nan, merits.dtype)
        for label in np.flatnonzero((merits > least).any(1)):
            best = np.argsort(-merits[label], kind="stable")[: (merits[label] > least).sum()]
            best = best[: None if most_per_class < 0 else most_per_class]
            if label != background and len(best):
                kept[label, best] = thin(boxes[to_tensor(best)], merits[label, best])
        order = np.argsort(-kept, axis=None, kind="stable")[: (~np.isnan(kept)).sum()][: None if most < 0 else most]
        labels, members = np.divmod(order, count)
        rows.append(np.column_stack([labels, kept.ravel()[order], boxes.numpy()[members]]).astype(merits.dtype))
        places.append(members + image * count)
        counts.append(len(order))
    return np.concatenate(rows), np.concatenate(places)[:, None], counts


@public
def matrix_nms(
    bboxes: Tensor,
    scores: Tensor,
    score_threshold: float,
    post_threshold: float,
    nms_top_k: int,
    keep_top_k: int,
    use_gaussian: bool = False,
    gaussian_sigma: float = 2.0,
    background_label: int = 0,
    normalized: bool = True,
    return_index: bool = False,
    return_rois_num: bool = True,
) -> tuple[Tensor, Tensor | None, Tensor | None]:
    """Rows of a class, a score and a box, where overlap with better boxes lowers a score; their counts and places."""

    def lowered(boxes: Tensor, merits: np.ndarray) -> np.ndarray:
        factors = engine.decay_by_overlap(continuous(boxes, normalized), gaussian_sigma if use_gaussian else None)
        merits = merits * factors.numpy()
        return np.where(merits > post_threshold, merits, np.nan)

    rows, places, counts = detections(bboxes, scores, lowered, score_threshold, nms_top_k, keep_top_k, background_label)
    return (
        to_tensor(rows),
        to_tensor(counts, "int32") if return_rois_num else None,
        to_tensor(places, "int32") if return_index else None,
    )
