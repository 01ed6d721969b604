"""Key points of objects, which a detector finds as the peaks of heat maps."""

from __future__ import annotations

from collections.abc import Sequence

from pangrad.dialects import torch
from pangrad.dialects.kit import public
from pangrad.dialects.torch._tensor import Tensor
from pangrad.dialects.torch.nn import functional as F
from pangrad.dialects.torchvision.models.detection._utils import Target

__all__ = ["heatmaps_to_keypoints"]


def keypoint_loss(
    logits: Tensor, proposals: Sequence[Tensor], targets: Sequence[Target], matches: Sequence[Tensor]
) -> Tensor:
    """Cross-entropy over the cells of each map, for the visible points that lie in their proposals."""
    side, boxes = logits.shape[-1], torch.cat(list(proposals))[:, None]
    points = torch.cat([target["keypoints"][matched] for target, matched in zip(targets, matches, strict=True)])
    cells = ((points[..., :2] - boxes[..., :2]) * (side / (boxes[..., 2:] - boxes[..., :2]))).floor().long()
    cells = cells.masked_fill(points[..., :2] == boxes[..., 2:], side - 1)
    known = ((cells >= 0) & (cells < side)).all(-1) & (points[..., 2] > 0)
    if not known.any():
        return logits.sum() * 0
    return F.cross_entropy(logits.flatten(2)[known], (cells[..., 1] * side + cells[..., 0])[known])


@public
def heatmaps_to_keypoints(maps: Tensor, rois: Tensor) -> tuple[Tensor, Tensor]:
    """The (x, y, 1) of each map's peak, once the map is stretched over its box, and the peak's height."""
    points, scores = maps.new_ones((*maps.shape[:2], 3)), maps.new_zeros(maps.shape[:2])
    sides = (rois[:, 2:] - rois[:, :2]).clamp(min=1)
    for place, (wide, tall) in enumerate(sides.ceil().long().tolist()):
        stretched = F.interpolate(maps[place][None], (tall, wide), mode="bicubic", align_corners=False)
        scores[place], peaks = stretched[0].flatten(1).max(1)
        cells = torch.stack([peaks % wide, peaks // wide], 1) + 0.5
        points[place, :, :2] = cells * (sides[place] / sides[place].ceil()) + rois[place, :2]
    return points, scores
