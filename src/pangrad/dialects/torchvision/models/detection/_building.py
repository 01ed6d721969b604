"""From the name of a detector and its weights to the model."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from pangrad.dialects.torch import nn
from pangrad.dialects.torchvision.models._api import Builder, builder, download, get_model
from pangrad.dialects.torchvision.models._weights import WeightsEnum
from pangrad.dialects.torchvision.models.detection.backbone_utils import (
    _mobilenet_extractor,
    _resnet_fpn_extractor,
    _validate_trainable_layers,
)
from pangrad.dialects.torchvision.ops import (
    FrozenBatchNorm2d,
)
from pangrad.dialects.torchvision.ops.feature_pyramid_network import ExtraFPNBlock, LastLevelMaxPool
from pangrad.vision.models import catalog
from pangrad.vision.models import published as files
from pangrad.vision.models.base import LayerMaker

__all__ = ["Backbones"]


class Backbones(NamedTuple):
    """Makes the backbone that a builder's arguments ask for."""

    weights: catalog.WeightsName
    progress: bool
    is_trained: bool  # by the backbone's weights or by the detector's
    trainable_layers: int | None

    def classifier(self, name: str, **options: object) -> nn.Module:
        return get_model(name, weights=self.weights, progress=self.progress, **options)

    def trainable(self, most: int, usual: int = 3) -> int:
        return _validate_trainable_layers(self.is_trained, self.trainable_layers, most, usual)

    def resnet(
        self, *, frozen: bool = True, extra_blocks: Callable[[], ExtraFPNBlock] = LastLevelMaxPool, **pyramid: Any
    ) -> nn.Module:
        resnet = self.classifier("resnet50", norm_layer=self._norm(frozen))
        return _resnet_fpn_extractor(resnet, self.trainable(5), extra_blocks=extra_blocks(), **pyramid)

    def mobilenet(self) -> nn.Module:
        mobilenet = self.classifier("mobilenet_v3_large", norm_layer=self._norm(True))
        return _mobilenet_extractor(mobilenet, True, self.trainable(6))

    def _norm(self, frozen: bool) -> LayerMaker:
        """A detector's batches are too small to improve on trained statistics."""
        return FrozenBatchNorm2d if frozen and self.is_trained else nn.BatchNorm2d


# Their published weights were trained when frozen normalization added nothing to the variance.
_WITHOUT_EPS = (
    "fasterrcnn_resnet50_fpn",
    "maskrcnn_resnet50_fpn",
    "keypointrcnn_resnet50_fpn",
    "retinanet_resnet50_fpn",
)


def detector(
    name: str, known: type[WeightsEnum], doc: str, assemble: Callable[..., nn.Module], backbone: str = "resnet50",
    trained_backbone: bool = True,
) -> Builder:  # fmt: skip
    """Declare a builder. `assemble` takes `Backbones`, the number of classes, and the user's other options."""
    return builder(
        name, known, doc, backbone=backbone, trained_backbone=trained_backbone, make=partial(_made, assemble)
    )


def _made(
    assemble: Callable[..., nn.Module], name: str, weights: catalog.WeightsName, progress: bool, options: dict[str, Any]
) -> nn.Module:
    options, saved = catalog.prepared(name, weights, options, partial(download, progress=progress))
    of_backbone, classes = options.pop("weights_backbone"), options.pop("num_classes", None)
    is_trained = saved is not None or of_backbone is not None
    backbones = Backbones(of_backbone, progress, is_trained, options.pop("trainable_backbone_layers", None))
    model = assemble(backbones, classes or (2 if name.startswith("keypoint") else 91), **options)
    if saved is not None:
        files.load_into(model, saved)
    for module in model.modules() if name in _WITHOUT_EPS and weights == "COCO_V1" else ():
        if isinstance(module, FrozenBatchNorm2d):
            module.eps = 0.0
    return model
