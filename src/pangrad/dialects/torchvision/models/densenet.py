"""DenseNet, by Huang and others (2016)."""

from __future__ import annotations

from collections.abc import Sequence

from pangrad.dialects.kit import hints, publish
from pangrad.dialects.torch import nn
from pangrad.dialects.torchvision._ported import Ported
from pangrad.dialects.torchvision.models._api import builder
from pangrad.dialects.torchvision.models._weights import WeightsEnum, published
from pangrad.vision.models import densenet

__all__ = [
    "DenseNet", "densenet121", "densenet161", "densenet169", "densenet201", "DenseNet121_Weights",
    "DenseNet161_Weights", "DenseNet169_Weights", "DenseNet201_Weights",
]  # fmt: skip


class _DenseLayer(densenet._DenseLayer, Ported):
    pass


class _DenseBlock(densenet._DenseBlock, nn.ModuleDict):
    pass


class _Transition(densenet._Transition, nn.Sequential):
    pass


class DenseNet(densenet.DenseNet, Ported):
    """Blocks in which each layer reads all before it, and adds `growth_rate` channels."""

    _parts = (_DenseLayer, _DenseBlock, _Transition)

    @hints("memory_efficient")  # it trades time for memory
    def __init__(
        self, growth_rate: int = 32, block_config: Sequence[int] = (6, 12, 24, 16), num_init_features: int = 64,
        bn_size: int = 4, drop_rate: float = 0, num_classes: int = 1000, memory_efficient: bool = False,
    ) -> None:  # fmt: skip
        super().__init__(growth_rate, block_config, num_init_features, bn_size, drop_rate, num_classes)


class DenseNet121_Weights(WeightsEnum):
    """The published weights of `densenet121`."""

    IMAGENET1K_V1 = published("densenet121", "IMAGENET1K_V1")
    DEFAULT = IMAGENET1K_V1


class DenseNet161_Weights(WeightsEnum):
    """The published weights of `densenet161`."""

    IMAGENET1K_V1 = published("densenet161", "IMAGENET1K_V1")
    DEFAULT = IMAGENET1K_V1


class DenseNet169_Weights(WeightsEnum):
    """The published weights of `densenet169`."""

    IMAGENET1K_V1 = published("densenet169", "IMAGENET1K_V1")
    DEFAULT = IMAGENET1K_V1


class DenseNet201_Weights(WeightsEnum):
    """The published weights of `densenet201`."""

    IMAGENET1K_V1 = published("densenet201", "IMAGENET1K_V1")
    DEFAULT = IMAGENET1K_V1


densenet121 = builder("densenet121", DenseNet121_Weights, "A DenseNet of 121 layers.")
densenet161 = builder("densenet161", DenseNet161_Weights, "A DenseNet of 161 layers.")
densenet169 = builder("densenet169", DenseNet169_Weights, "A DenseNet of 169 layers.")
densenet201 = builder("densenet201", DenseNet201_Weights, "A DenseNet of 201 layers.")

publish("torchvision.models.densenet", _DenseLayer, _DenseBlock, _Transition, DenseNet)
