"""MnasNet (Tan et al., 2018), in its form B1."""

from __future__ import annotations

from functools import partial

from pangrad import nn, ops
from pangrad.core.tensor import TensorT
from pangrad.vision.models.base import Layers, Network, he_normal, initialize, rounded_channels

# For each stage: the output channels, the kernel, the first block's stride, the expansion, and the number of blocks.
_STAGES = ((24, 3, 2, 3, 3), (40, 5, 2, 3, 3), (80, 5, 2, 6, 3), (96, 3, 1, 6, 2), (192, 5, 2, 6, 4), (320, 3, 1, 6, 1))


def _unit(
    layers: Layers, inputs: int, outputs: int, kernel: int = 1, stride: int = 1, groups: int = 1
) -> list[nn.Module]:
    convolution = layers.Conv2d(inputs, outputs, kernel, stride, kernel // 2, groups=groups, bias=False)
    return [convolution, layers.BatchNorm2d(outputs, momentum=1 - 0.9997), layers.ReLU(inplace=True)]


def _filtered(layers: Layers, inputs: int, outputs: int, kernel: int, stride: int) -> list[nn.Module]:
    """Each channel by itself, and then a projection with no activation."""
    return _unit(layers, inputs, inputs, kernel, stride, groups=inputs) + _unit(layers, inputs, outputs)[:2]


class InvertedResidual(Network):
    """Widens the channels, convolves each on its own, and narrows them. The input is added if its shape allows."""

    def __init__(self, in_ch: int, out_ch: int, kernel_size: int, stride: int, expansion_factor: int) -> None:
        super().__init__()
        layers, wide = self._nn, in_ch * expansion_factor
        self.apply_residual = in_ch == out_ch and stride == 1
        self.layers = layers.Sequential(
            *_unit(layers, in_ch, wide), *_filtered(layers, wide, out_ch, kernel_size, stride)
        )

    def forward(self, input: TensorT) -> TensorT:
        return self.layers(input) + input if self.apply_residual else self.layers(input)


class MNASNet(Network):
    """(batch, 3, height, width) -> (batch, num_classes). `alpha` scales the numbers of channels."""

    def __init__(self, alpha: float, num_classes: int = 1000, dropout: float = 0.2) -> None:
        super().__init__()
        if alpha <= 0:
            raise ValueError(f"MNASNet needs a positive alpha, not {alpha}.")
        layers, block, self.alpha, self.num_classes = self._nn, self._own(InvertedResidual), alpha, num_classes
        first, inputs = rounded_channels(32 * alpha), rounded_channels(16 * alpha)
        self.layers = layers.Sequential(*_unit(layers, 3, first, 3, 2), *_filtered(layers, first, inputs, 3, 1))
        for channels, kernel, stride, expansion, count in _STAGES:
            width = rounded_channels(channels * alpha)
            blocks = [block(inputs, width, kernel, stride, expansion)]
            blocks += [block(width, width, kernel, 1, expansion) for _ in range(count - 1)]
            self.layers.append(layers.Sequential(*blocks))
            inputs = width
        self.layers.extend(_unit(layers, inputs, 1280))
        self.classifier = layers.Sequential(layers.Dropout(dropout, inplace=True), layers.Linear(1280, num_classes))
        initialize(self, he_normal, partial(nn.init.kaiming_uniform_, mode="fan_out", nonlinearity="sigmoid"))

    def forward(self, x: TensorT) -> TensorT:
        return self.classifier(ops.mean(self.layers(x), axis=(2, 3)))
