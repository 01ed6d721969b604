"""MobileNetV2, by Sandler and others (2018)."""

from __future__ import annotations

from pangrad.core.tensor import TensorT
from pangrad.dialects.kit import publish
from pangrad.dialects.torchvision._ported import Ported
from pangrad.dialects.torchvision.models._api import builder
from pangrad.dialects.torchvision.models._utils import _make_divisible  # noqa: F401 (its older home)
from pangrad.dialects.torchvision.models._weights import WeightsEnum, published
from pangrad.vision.models import mobilenet

__all__ = [
    "InvertedResidual", "MobileNetV2", "mobilenet_v2", "MobileNet_V2_Weights",
]  # fmt: skip


class InvertedResidual(mobilenet.InvertedResidual, Ported):
    """Widens the channels, filters each by itself, and narrows them again."""


class MobileNetV2(mobilenet.MobileNetV2, Ported):
    """A classifier for small devices. `width_mult` scales the numbers of channels."""

    def _forward_impl(self, x: TensorT) -> TensorT:
        return mobilenet.MobileNetV2.forward(self, x)

    def forward(self, x: TensorT) -> TensorT:
        return self._forward_impl(x)


class MobileNet_V2_Weights(WeightsEnum):
    """The published weights of `mobilenet_v2`."""

    IMAGENET1K_V1 = published("mobilenet_v2", "IMAGENET1K_V1")
    IMAGENET1K_V2 = published("mobilenet_v2", "IMAGENET1K_V2")
    DEFAULT = IMAGENET1K_V2


mobilenet_v2 = builder("mobilenet_v2", MobileNet_V2_Weights, "MobileNetV2.")

publish("torchvision.models.mobilenetv2", InvertedResidual, MobileNetV2)
