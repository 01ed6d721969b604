"""torchvision.ops: boxes, regions of interest, detectors' losses, and small layers."""

from pangrad.dialects.kit import paths
from pangrad.dialects.torchvision.ops._dropping import (
    DropBlock2d,
    DropBlock3d,
    StochasticDepth,
    drop_block2d,
    drop_block3d,
    stochastic_depth,
)
from pangrad.dialects.torchvision.ops._losses import (
    complete_box_iou_loss,
    distance_box_iou_loss,
    generalized_box_iou_loss,
    sigmoid_focal_loss,
)
from pangrad.dialects.torchvision.ops._regions import (
    MultiScaleRoIAlign,
    PSRoIAlign,
    PSRoIPool,
    RoIAlign,
    RoIPool,
    ps_roi_align,
    ps_roi_pool,
    roi_align,
    roi_pool,
)
from pangrad.dialects.torchvision.ops.boxes import (
    batched_nms,
    box_area,
    box_convert,
    box_iou,
    clip_boxes_to_image,
    complete_box_iou,
    distance_box_iou,
    generalized_box_iou,
    masks_to_boxes,
    nms,
    remove_small_boxes,
)
from pangrad.dialects.torchvision.ops.deform_conv import DeformConv2d, deform_conv2d
from pangrad.dialects.torchvision.ops.feature_pyramid_network import FeaturePyramidNetwork
from pangrad.dialects.torchvision.ops.misc import (
    MLP,
    Conv2dNormActivation,
    Conv3dNormActivation,
    FrozenBatchNorm2d,
    Permute,
    SqueezeExcitation,
)

__all__ = [
    "nms", "batched_nms", "box_area", "box_iou", "generalized_box_iou", "box_convert", "clip_boxes_to_image",
    "remove_small_boxes", "masks_to_boxes", "distance_box_iou", "complete_box_iou", "sigmoid_focal_loss",
    "generalized_box_iou_loss", "distance_box_iou_loss", "complete_box_iou_loss", "FrozenBatchNorm2d",
    "Conv2dNormActivation", "Conv3dNormActivation", "SqueezeExcitation", "MLP", "Permute", "stochastic_depth",
    "StochasticDepth", "drop_block2d", "drop_block3d", "DropBlock2d", "DropBlock3d", "roi_align", "roi_pool",
    "ps_roi_align", "ps_roi_pool", "RoIPool", "PSRoIPool", "RoIAlign", "PSRoIAlign", "MultiScaleRoIAlign",
    "deform_conv2d", "DeformConv2d", "FeaturePyramidNetwork", "boxes", "misc", "deform_conv", "feature_pyramid_network",
]  # fmt: skip

paths(__name__, dict.fromkeys(("focal_loss", "giou_loss", "diou_loss", "ciou_loss"), "._losses"))
paths(__name__, {"drop_block": "._dropping", "poolers": "._regions"})
paths(__name__, {"stochastic_depth": {"StochasticDepth": StochasticDepth, "stochastic_depth": stochastic_depth}})
paths(__name__, {"roi_align": {"RoIAlign": RoIAlign, "roi_align": roi_align}})
