"""LR-ASPP, by Howard and others (2019)."""

from __future__ import annotations

from pangrad.dialects.kit import publish
from pangrad.dialects.torchvision._ported import Ported
from pangrad.dialects.torchvision.models._api import builder
from pangrad.dialects.torchvision.models._weights import WeightsEnum, published
from pangrad.vision.models import segmentation as native

__all__ = ["LRASPPHead", "LRASPP", "lraspp_mobilenet_v3_large", "LRASPP_MobileNet_V3_Large_Weights"]


class LRASPPHead(native.LRASPPHead, Ported):
    """Gates the "high" features by their mean, and adds their scores to those of the finer "low" ones."""


class LRASPP(native.LRASPP, Ported):
    """A light segmenter, on a backbone that gives "low" and "high" features. It gives the scores as "out"."""


class LRASPP_MobileNet_V3_Large_Weights(WeightsEnum):
    """The published weights of `lraspp_mobilenet_v3_large`."""

    COCO_WITH_VOC_LABELS_V1 = published("lraspp_mobilenet_v3_large", "COCO_WITH_VOC_LABELS_V1")
    DEFAULT = COCO_WITH_VOC_LABELS_V1


lraspp_mobilenet_v3_large = builder(
    "lraspp_mobilenet_v3_large",
    LRASPP_MobileNet_V3_Large_Weights,
    "LR-ASPP on MobileNetV3.",
    backbone="mobilenet_v3_large",
)

publish("torchvision.models.segmentation.lraspp", LRASPPHead, LRASPP)
