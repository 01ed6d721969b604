"""Models for small images, which train in seconds or minutes on a CPU."""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import pairwise

from pangrad import nn, ops
from pangrad.core.errors import ShapeError
from pangrad.core.tensor import TensorT
from pangrad.vision.models.base import Network
from pangrad.vision.models.resnet import BasicBlock, residual_stage


class LeNet5(nn.Module):
    """LeCun's network with ReLU and max pooling: (batch, in_channels, height, width) -> (batch, num_classes).

    It was designed for 32 x 32 images, so the first convolution pads smaller ones by two pixels.
    """

    def __init__(self, in_channels: int = 1, num_classes: int = 10, image_size: int | Sequence[int] = 32) -> None:
        super().__init__()
        sizes = (image_size, image_size) if isinstance(image_size, int) else tuple(image_size)
        padding = 2 if min(sizes) < 32 else 0
        if len(sizes) != 2 or min(sizes) < 12:
            raise ShapeError(f"LeNet5 takes images of at least 12 x 12 pixels, not {sizes}.")
        area = math.prod(((size + 2 * padding - 4) // 2 - 4) // 2 for size in sizes)
        self.conv1 = nn.Conv2d(in_channels, 6, 5, padding=padding)
        self.conv2 = nn.Conv2d(6, 16, 5)
        self.fc1 = nn.Linear(16 * area, 120)
        self.fc2 = nn.Linear(120, 84)
        self.fc3 = nn.Linear(84, num_classes)

    def forward(self, x: TensorT) -> TensorT:
        x = nn.functional.max_pool2d(ops.relu(self.conv1(x)), 2)
        x = nn.functional.max_pool2d(ops.relu(self.conv2(x)), 2)
        x = ops.relu(self.fc1(ops.flatten(x, 1)))
        return self.fc3(ops.relu(self.fc2(x)))


class MLP(nn.Sequential):
    """Flattens each sample to `in_features`, then applies linear layers with ReLU between them."""

    def __init__(
        self, in_features: int = 784, hidden: Sequence[int] = (100,), num_classes: int = 10, dropout: float = 0.0
    ) -> None:
        super().__init__(nn.Flatten())
        widths = (in_features, *hidden)
        for inputs, outputs in pairwise(widths):
            self.extend([nn.Linear(inputs, outputs), nn.ReLU(), *([nn.Dropout(dropout)] if dropout else [])])
        self.append(nn.Linear(widths[-1], num_classes))


class CifarResNet(Network):
    """He's residual network for 32 x 32 images, with projection shortcuts. `depth` is 20, 32, 44, 56, 110 or 6n + 2."""

    def __init__(self, depth: int = 20, num_classes: int = 10, in_channels: int = 3, width: int = 16) -> None:
        super().__init__()
        blocks, rest = divmod(depth - 2, 6)
        if rest or blocks < 1:
            raise ValueError(f"CifarResNet's depth is 6n + 2, such as 20 or 56, not {depth}.")
        self.conv1 = nn.Conv2d(in_channels, width, 3, padding=1, bias=False)
        self.bn1 = nn.BatchNorm2d(width)
        self.layer1 = residual_stage(BasicBlock, width, width, blocks)
        self.layer2 = residual_stage(BasicBlock, width, 2 * width, blocks, stride=2)
        self.layer3 = residual_stage(BasicBlock, 2 * width, 4 * width, blocks, stride=2)
        self.avgpool = nn.AdaptiveAvgPool2d(1)
        self.fc = nn.Linear(4 * width, num_classes)
        self._init_for_relu()

    def forward(self, x: TensorT) -> TensorT:
        x = self.layer3(self.layer2(self.layer1(ops.relu(self.bn1(self.conv1(x))))))
        return self.fc(ops.flatten(self.avgpool(x), 1))
