"""The outline of every detector."""

from __future__ import annotations

from collections.abc import Sequence

from pangrad.dialects.kit import publish
from pangrad.dialects.torch import nn
from pangrad.dialects.torch._tensor import Tensor
from pangrad.dialects.torchvision.models.detection._utils import Losses, Target, check_extents, check_targets
from pangrad.dialects.torchvision.models.detection.image_list import ImageList

__all__ = ["Detector", "GeneralizedRCNN"]


def channels_of(backbone: nn.Module) -> int:
    if not hasattr(backbone, "out_channels"):
        raise ValueError("The backbone needs an attribute out_channels, the number of channels in each of its maps.")
    return backbone.out_channels


class Detector(nn.Module):
    """Takes a list of (3, height, width) images with pixels from 0 to 1.

    While training it also takes a dict for each, of "boxes", "labels" and what else it learns, and gives a dict of
    losses. Otherwise it gives such a dict of its findings for each, with their "scores".
    """

    def _detect(
        self, images: ImageList, features: dict[str, Tensor], targets: Sequence[Target] | None
    ) -> tuple[list[Target], Losses]:
        raise NotImplementedError

    def forward(self, images: Sequence[Tensor], targets: Sequence[Target] | None = None) -> Losses | list[Target]:
        if self.training:
            check_targets(targets)
        sizes = [(image.shape[-2], image.shape[-1]) for image in images]
        batch, targets = self.transform(images, targets)
        check_extents(targets or ())
        features = self.backbone(batch.tensors)
        found, losses = self._detect(batch, {"0": features} if isinstance(features, Tensor) else features, targets)
        return self.eager_outputs(losses, self.transform.postprocess(found, batch.image_sizes, sizes))

    def eager_outputs(self, losses: Losses, detections: list[Target]) -> Losses | list[Target]:
        """What a call gives. Subclasses override it to get both."""
        return losses if self.training else detections


class GeneralizedRCNN(Detector):
    """A detector in two stages: `rpn` proposes regions, and `roi_heads` looks at each."""

    def __init__(self, backbone: nn.Module, rpn: nn.Module, roi_heads: nn.Module, transform: nn.Module) -> None:
        super().__init__()
        self.transform, self.backbone, self.rpn, self.roi_heads = transform, backbone, rpn, roi_heads

    def _detect(
        self, images: ImageList, features: dict[str, Tensor], targets: Sequence[Target] | None
    ) -> tuple[list[Target], Losses]:
        proposals, proposal_losses = self.rpn(images, features, targets)
        found, losses = self.roi_heads(features, proposals, images.image_sizes, targets)
        return found, losses | proposal_losses


publish("torchvision.models.detection.generalized_rcnn", Detector, GeneralizedRCNN)
