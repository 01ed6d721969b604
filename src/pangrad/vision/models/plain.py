"""Plain stacks of convolutions with a large classifier: AlexNet and VGG."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from pangrad import nn
from pangrad.vision.models.base import Classifier, Layers

_CONVOLUTIONS_PER_STAGE = {11: (1, 1, 2, 2, 2), 13: (2, 2, 2, 2, 2), 16: (2, 2, 3, 3, 3), 19: (2, 2, 4, 4, 4)}


class AlexNet(Classifier):
    """Krizhevsky's network, in its single-device form of 2014. Images are at least 63 x 63."""

    def __init__(self, num_classes: int = 1000, dropout: float = 0.5) -> None:
        super().__init__()
        layers = self._nn
        self.features = layers.Sequential()
        for settings, pooled in (
            ((3, 64, 11, 4, 2), True),
            ((64, 192, 5, 1, 2), True),
            ((192, 384, 3, 1, 1), False),
            ((384, 256, 3, 1, 1), False),
            ((256, 256, 3, 1, 1), True),
        ):
            self.features.extend([layers.Conv2d(*settings), layers.ReLU(inplace=True)])
            if pooled:
                self.features.append(layers.MaxPool2d(3, 2))
        self.avgpool = layers.AdaptiveAvgPool2d((6, 6))
        self.classifier = layers.Sequential()
        for inputs in (256 * 6 * 6, 4096):
            self.classifier.extend([layers.Dropout(dropout), layers.Linear(inputs, 4096), layers.ReLU(inplace=True)])
        self.classifier.append(layers.Linear(4096, num_classes))


def vgg_plan(depth: int) -> list[int | str]:
    """The channels of each convolution, with "M" for each max pooling."""
    stages = zip((64, 128, 256, 512, 512), _CONVOLUTIONS_PER_STAGE[depth], strict=True)
    plan: list[int | str] = []
    for width, count in stages:
        plan += [*[width] * count, "M"]
    return plan


def vgg_features(plan: Sequence[int | str], batch_norm: bool = False, *, layers: Layers = nn) -> Any:
    features, channels = layers.Sequential(), 3
    for entry in plan:
        if entry == "M":
            features.append(layers.MaxPool2d(2, 2))
        else:
            features.append(layers.Conv2d(channels, entry, 3, padding=1))
            features.extend([*([layers.BatchNorm2d(entry)] if batch_norm else []), layers.ReLU(inplace=True)])
            channels = int(entry)
    return features


class VGG(Classifier):
    """Simonyan and Zisserman's classifier on top of `features`, which give 512 channels."""

    def __init__(
        self, features: nn.Module, num_classes: int = 1000, init_weights: bool = True, dropout: float = 0.5
    ) -> None:
        super().__init__()
        layers = self._nn
        self.features = features
        self.avgpool = layers.AdaptiveAvgPool2d((7, 7))
        self.classifier = layers.Sequential()
        for inputs in (512 * 7 * 7, 4096):
            self.classifier.extend([layers.Linear(inputs, 4096), layers.ReLU(inplace=True), layers.Dropout(dropout)])
        self.classifier.append(layers.Linear(4096, num_classes))
        if init_weights:
            self._init_for_relu(linear_std=0.01)
