"""SqueezeNet (Iandola et al., 2016)."""

from __future__ import annotations

from pangrad import nn, ops
from pangrad.core.tensor import TensorT
from pangrad.vision.models.base import Network

# For each version: the first convolution's channels and size, and the fire modules that a pooling comes before.
_VERSIONS = {"1_0": (96, 7, (0, 3, 7)), "1_1": (64, 3, (0, 2, 4))}
_SQUEEZED = (16, 16, 32, 32, 48, 48, 64, 64)


class Fire(Network):
    """Narrows the channels, then widens them with two sizes of kernel side by side."""

    def __init__(self, inplanes: int, squeeze_planes: int, expand1x1_planes: int, expand3x3_planes: int) -> None:
        super().__init__()
        layers, self.inplanes = self._nn, inplanes
        self.squeeze = layers.Conv2d(inplanes, squeeze_planes, 1)
        self.squeeze_activation = layers.ReLU(inplace=True)
        self.expand1x1 = layers.Conv2d(squeeze_planes, expand1x1_planes, 1)
        self.expand1x1_activation = layers.ReLU(inplace=True)
        self.expand3x3 = layers.Conv2d(squeeze_planes, expand3x3_planes, 3, padding=1)
        self.expand3x3_activation = layers.ReLU(inplace=True)

    def forward(self, x: TensorT) -> TensorT:
        x = self.squeeze_activation(self.squeeze(x))
        halves = [self.expand1x1_activation(self.expand1x1(x)), self.expand3x3_activation(self.expand3x3(x))]
        return ops.concat(halves, axis=1)


class SqueezeNet(Network):
    """(batch, 3, height, width) -> (batch, num_classes). Version 1_1 pools earlier, and so computes less."""

    def __init__(self, version: str = "1_0", num_classes: int = 1000, dropout: float = 0.5) -> None:
        super().__init__()
        if version not in _VERSIONS:
            raise ValueError(f"SqueezeNet's version is {' or '.join(_VERSIONS)}, not {version!r}.")
        layers, (channels, size, pooled), self.num_classes = self._nn, _VERSIONS[version], num_classes
        self.features = layers.Sequential(layers.Conv2d(3, channels, size, 2), layers.ReLU(inplace=True))
        for place, narrow in enumerate(_SQUEEZED):
            if place in pooled:
                self.features.append(layers.MaxPool2d(3, 2, ceil_mode=True))
            self.features.append(self._own(Fire)(channels, narrow, 4 * narrow, 4 * narrow))
            channels = 8 * narrow
        scores = layers.Conv2d(channels, num_classes, 1)
        self.classifier = layers.Sequential(
            layers.Dropout(dropout), scores, layers.ReLU(inplace=True), layers.AdaptiveAvgPool2d((1, 1))
        )
        for module in self.modules():
            if module is scores:
                nn.init.normal_(module.weight, 0, 0.01)
            elif isinstance(module, layers.Conv2d):
                nn.init.kaiming_uniform_(module.weight)
            else:
                continue
            nn.init.zeros_(module.bias)

    def forward(self, x: TensorT) -> TensorT:
        return ops.flatten(self.classifier(self.features(x)), 1)
