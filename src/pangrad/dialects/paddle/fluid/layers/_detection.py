"""The layers of SSD and YOLO. The true boxes of a batch, and its detections, are a sequence for each image."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from pangrad import ops
from pangrad.core.errors import UnsupportedError
from pangrad.dialects.kit import public
from pangrad.dialects.paddle._arguments import chosen
from pangrad.dialects.paddle._tensor import Tensor, to_tensor
from pangrad.dialects.paddle.fluid.layers._declaring import operation
from pangrad.dialects.paddle.nn import functional as F
from pangrad.dialects.paddle.static._building import apply
from pangrad.dialects.paddle.static._loading import lengths_of
from pangrad.dialects.paddle.static._programs import Variable, append, outline_for
from pangrad.dialects.paddle.static._scopes import Lengths
from pangrad.dialects.paddle.static.nn._layers import conv2d
from pangrad.dialects.paddle.static.nn._sequences import resequenced
from pangrad.dialects.paddle.vision import _boxes
from pangrad.dialects.paddle.vision import ops as vision
from pangrad.vision import boxes as engine

prior_box: Callable[..., Any] = operation.alias("prior_box", vision.prior_box)
box_coder: Callable[..., Any] = operation.alias("box_coder", vision.box_coder)
yolo_box = operation.alias("yolo_box", vision.yolo_box)


@public
def yolov3_loss(x: Variable, gt_box: Variable, gt_label: Variable, *args: Any, **kwargs: Any) -> Variable:
    """`paddle.vision.ops.yolo_loss`, whose arguments it takes."""
    if not isinstance(x, Variable):
        return vision.yolo_loss(x, gt_box, gt_label, *args, **kwargs)
    return append(vision.yolo_loss, (x, gt_box, gt_label, *args), kwargs, like=outline_for(x.shape[:1], x.dtype))


@operation
def iou_similarity(x: Tensor, y: Tensor, box_normalized: bool = True) -> Tensor:
    """The intersection over the union of each box of `x` with each of `y`."""
    return engine.overlap(_boxes.continuous(x, box_normalized), _boxes.continuous(y, box_normalized), eps=1e-30)


@public
def multiclass_nms(
    bboxes: Variable,
    scores: Variable,
    score_threshold: float,
    nms_top_k: int,
    keep_top_k: int,
    nms_threshold: float = 0.3,
    normalized: bool = True,
    nms_eta: float = 1.0,
    background_label: int = 0,
    name: str | None = None,
) -> Variable:
    """Rows of a class, a score and a box, for the boxes that overlap no better one of their class. None gives -1."""
    if nms_eta != 1 or scores.ndim != 3:
        raise UnsupportedError("multiclass_nms needs nms_eta=1, and scores of shape (images, classes, boxes).")

    def thin(boxes: Tensor, merits: np.ndarray) -> np.ndarray:
        kept = engine.suppress(_boxes.continuous(boxes, normalized), to_tensor(merits), nms_threshold)
        return np.where(np.isin(np.arange(len(merits)), kept), merits, np.nan)

    def detect(boxes: Tensor, merits: Tensor) -> tuple[Tensor, Lengths]:
        rows, _, counts = _boxes.detections(
            boxes, merits, thin, score_threshold, nms_top_k, keep_top_k, background_label
        )
        by_class = rows[np.lexsort((rows[:, 0], np.repeat(np.arange(len(counts)), counts)))]
        return (to_tensor(by_class), (np.array(counts),)) if len(rows) else (to_tensor([[-1.0]]), (np.array([1]),))

    if not isinstance(scores, Variable):
        return detect(bboxes, scores)[0]
    return resequenced(detect, (bboxes, scores), outline_for([None, None], scores.dtype))


@public
def detection_output(
    loc: Variable,
    scores: Variable,
    prior_box: Variable,
    prior_box_var: Variable,
    background_label: int = 0,
    nms_threshold: float = 0.3,
    nms_top_k: int = 400,
    keep_top_k: int = 200,
    score_threshold: float = 0.01,
    nms_eta: float = 1.0,
) -> Variable:
    """`multiclass_nms` of what SSD predicts: codes against its priors, and logits."""
    boxes = box_coder(prior_box, prior_box_var, loc, "decode_center_size")
    chances = apply(lambda logits: ops.softmax(logits).mT, scores)
    return multiclass_nms(
        boxes, chances, score_threshold, nms_top_k, keep_top_k, nms_threshold, True, nms_eta, background_label
    )


@public
def multi_box_head(
    inputs: Sequence[Variable],
    image: Variable,
    base_size: int,
    num_classes: int,
    aspect_ratios: Sequence[float | Sequence[float]] | None,
    min_ratio: int = 0,
    max_ratio: int = 0,
    min_sizes: Sequence[float | Sequence[float]] | None = None,
    max_sizes: Sequence[float | Sequence[float]] | None = None,
    steps: Sequence[float] | None = None,
    step_w: Sequence[float] | None = None,
    step_h: Sequence[float] | None = None,
    offset: float = 0.5,
    variance: Sequence[float] = _boxes.USUAL_VARIANCE,
    flip: bool = True,
    clip: bool = False,
    kernel_size: int = 1,
    pad: int = 0,
    stride: int = 1,
    name: str | None = None,
    min_max_aspect_ratios_order: bool = False,
) -> tuple[Variable, ...]:
    """SSD's codes and logits for the priors of several maps of features; and those priors and their variances."""
    if min_sizes is None or max_sizes is None:
        gap = (max_ratio - min_ratio) // (len(inputs) - 2)
        min_sizes = [base_size * share / 100 for share in (10, *range(min_ratio, max_ratio + 1, gap))]
        max_sizes = [base_size * 0.2, *(size + base_size * gap / 100 for size in min_sizes[1:])]
    across, down = (steps or given or [0.0] * len(inputs) for given in (step_w, step_h))
    levels = []
    for place, features in enumerate(inputs):
        sizes = min_sizes[place], max_sizes[place], aspect_ratios[place] if aspect_ratios else ()
        spacing = across[place], down[place]
        priors = prior_box(features, image, *sizes, variance, flip, clip, spacing, offset, min_max_aspect_ratios_order)
        heads = [conv2d(features, priors[0].shape[2] * width, kernel_size, stride, pad) for width in (4, num_classes)]
        levels.append((*heads, *priors))

    def joined(codes: list[Tensor], logits: list[Tensor], *grids: list[Tensor]) -> tuple[Tensor, ...]:
        def by_prior(maps: list[Tensor], width: int) -> Tensor:
            rows = [
                ops.reshape(ops.moveaxis(x, 1, -1), (x.shape[0], math.prod(x.shape[1:]) // width, width)) for x in maps
            ]
            return ops.concat(rows, axis=1)

        return (
            by_prior(codes, 4),
            by_prior(logits, num_classes),
            *(ops.concat([ops.flatten(x, 0, 2) for x in grid]) for grid in grids),
        )

    return apply(joined, *map(list, zip(*levels, strict=True)))


def _matches(overlaps: np.ndarray, least: float | None) -> np.ndarray:
    """For each prior its true box, or -1. Each box first takes a prior, the best pair first."""
    owners, left = np.full(overlaps.shape[1], -1), overlaps.copy()
    while left.max(initial=0) >= 1e-6:
        box, prior = np.unravel_index(left.argmax(), left.shape)
        owners[prior], left[box], left[:, prior] = box, 0, 0
    if least is not None and len(overlaps):
        owners = np.where((owners < 0) & (overlaps.max(0) >= least), overlaps.argmax(0), owners)
    return owners


@public(hints=("neg_overlap", "sample_size"))
def ssd_loss(
    location: Variable,
    confidence: Variable,
    gt_box: Variable,
    gt_label: Variable,
    prior_box: Variable,
    prior_box_var: Variable | None = None,
    background_label: int = 0,
    overlap_threshold: float = 0.5,
    neg_pos_ratio: float = 3.0,
    neg_overlap: float = 0.5,
    loc_loss_weight: float = 1.0,
    conf_loss_weight: float = 1.0,
    match_type: str = "per_prediction",
    mining_type: str = "max_negative",
    normalize: bool = True,
    sample_size: int | None = None,
) -> Variable:
    """Each image's loss, over the priors that match a true box and the worst of the others."""
    chosen("mining_type", mining_type, {"max_negative": None})
    least = chosen("match_type", match_type, {"per_prediction": overlap_threshold, "bipartite": None})

    def loss(
        codes: Tensor,
        logits: Tensor,
        boxes: Tensor,
        labels: Tensor,
        priors: Tensor,
        spread: Tensor | None,
        lengths: Lengths,
    ) -> Tensor:
        starts, overlaps = np.cumsum(lengths[-1]) - lengths[-1], engine.overlap(boxes, priors, eps=1e-30).numpy()
        owners = np.array([_matches(part, least) for part in np.split(overlaps, starts[1:])])
        found, rows = owners >= 0, to_tensor(np.where(owners < 0, 0, owners + starts[:, None]))
        classes = ops.where(to_tensor(found), ops.flatten(labels)[rows], background_label)
        by_class = F.cross_entropy(logits, classes, reduction="none")
        ranks = np.argsort(np.argsort(np.where(found, np.inf, -by_class.numpy()), kind="stable"))
        counted = found | (ranks < (found.sum(1, keepdims=True) * neg_pos_ratio).astype(int))
        wanted = engine.encoded(ops.detach(boxes)[rows], priors, (1, 1, 1, 1)) / (1 if spread is None else spread)
        by_place = ops.sum(F.smooth_l1_loss(codes, wanted, "none"), axis=-1)
        each = conf_loss_weight * ops.where(to_tensor(counted), by_class, 0) + loc_loss_weight * ops.where(
            to_tensor(found), by_place, 0
        )
        return ops.sum(each, axis=1, keepdims=True) / (int(found.sum()) if normalize else 1)

    given = location, confidence, gt_box, gt_label, prior_box, prior_box_var, lengths_of(gt_box, "ssd_loss")
    result = append(loss, given, like=outline_for([location.shape[0], 1], location.dtype))
    result._lod, result.lod_level = None, 0
    return result


def _pooled_regions(
    pool: Callable[..., Tensor], input: Variable, rois: Variable, size: tuple[int, int], *options: object
) -> Variable:
    def pooled(images: Tensor, boxes: Tensor, lengths: Lengths) -> Tensor:
        return pool(images, boxes, lengths[-1], size, *options)

    return append(
        pooled,
        (input, rois, lengths_of(rois, pool.__name__)),
        like=outline_for([None, input.shape[1], *size], input.dtype),
    )


@public
def roi_pool(
    input: Variable, rois: Variable, pooled_height: int = 1, pooled_width: int = 1, spatial_scale: float = 1.0
) -> Variable:
    """The largest pixel in each bin of each box."""
    return _pooled_regions(vision.roi_pool, input, rois, (pooled_height, pooled_width), spatial_scale)


@public
def roi_align(
    input: Variable,
    rois: Variable,
    pooled_height: int = 1,
    pooled_width: int = 1,
    spatial_scale: float = 1.0,
    sampling_ratio: int = -1,
    name: str | None = None,
) -> Variable:
    """Each box's part of its image, resampled."""
    return _pooled_regions(
        vision.roi_align, input, rois, (pooled_height, pooled_width), spatial_scale, sampling_ratio, False
    )
