"""DenseNet (Huang et al., 2017)."""

from __future__ import annotations

from collections import OrderedDict
from collections.abc import Sequence

from pangrad import nn, ops
from pangrad.core.tensor import TensorT
from pangrad.vision.models.base import LayerMaker, Network


class _DenseLayer(Network):
    """Makes `growth` new channels from all earlier ones."""

    def __init__(self, inputs: int, growth: int, narrowed: int, drop_rate: float) -> None:
        super().__init__()
        layers, self.drop_rate = self._nn, drop_rate
        self.norm1, self.relu1 = layers.BatchNorm2d(inputs), layers.ReLU(inplace=True)
        self.conv1 = layers.Conv2d(inputs, narrowed, 1, bias=False)
        self.norm2, self.relu2 = layers.BatchNorm2d(narrowed), layers.ReLU(inplace=True)
        self.conv2 = layers.Conv2d(narrowed, growth, 3, padding=1, bias=False)

    def forward(self, x: TensorT) -> TensorT:
        for layer in self.children():
            x = layer(x)
        return nn.functional.dropout(x, self.drop_rate, self.training)


class _DenseBlock(nn.ModuleDict):
    def forward(self, x: TensorT) -> TensorT:
        for layer in self.values():
            x = ops.concat([x, layer(x)], axis=1)
        return x


class _Transition(nn.Sequential):
    """Halves the channels and the sides, between two blocks."""


class DenseNet(Network):
    """(batch, 3, height, width) -> (batch, num_classes). `block_config` has the number of layers in each block."""

    _parts: tuple[LayerMaker, ...] = (_DenseLayer, _DenseBlock, _Transition)

    def __init__(
        self, growth_rate: int = 32, block_config: Sequence[int] = (6, 12, 24, 16), num_init_features: int = 64,
        bn_size: int = 4, drop_rate: float = 0, num_classes: int = 1000,
    ) -> None:  # fmt: skip
        super().__init__()
        layers, (layer, block, transition), channels = self._nn, self._parts, num_init_features
        stages = OrderedDict(
            conv0=layers.Conv2d(3, channels, 7, 2, 3, bias=False),
            norm0=layers.BatchNorm2d(channels),
            relu0=layers.ReLU(inplace=True),
            pool0=layers.MaxPool2d(3, 2, 1),
        )
        for number, depth in enumerate(block_config, 1):
            dense = stages[f"denseblock{number}"] = block()
            for place in range(1, depth + 1):
                dense[f"denselayer{place}"] = layer(channels, growth_rate, bn_size * growth_rate, drop_rate)
                channels += growth_rate
            if number < len(block_config):
                steps = OrderedDict(
                    norm=layers.BatchNorm2d(channels),
                    relu=layers.ReLU(inplace=True),
                    conv=layers.Conv2d(channels, channels // 2, 1, bias=False),
                    pool=layers.AvgPool2d(2, 2),
                )
                stages[f"transition{number}"], channels = transition(steps), channels // 2
        stages["norm5"] = layers.BatchNorm2d(channels)
        self.features, self.classifier = layers.Sequential(stages), layers.Linear(channels, num_classes)
        for module in self.modules():
            if isinstance(module, layers.Conv2d):
                nn.init.kaiming_normal_(module.weight)
        nn.init.zeros_(self.classifier.bias)

    def forward(self, x: TensorT) -> TensorT:
        return self.classifier(ops.mean(nn.functional.relu(self.features(x)), axis=(2, 3)))
