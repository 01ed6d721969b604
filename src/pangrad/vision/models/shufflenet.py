"""ShuffleNet V2 (Ma et al., 2018)."""

from __future__ import annotations

from collections.abc import Sequence

from pangrad import nn, ops
from pangrad.core.tensor import TensorT
from pangrad.vision.models.base import LayerMaker, Layers, Network


def _pointwise(layers: Layers, inputs: int, outputs: int) -> list[nn.Module]:
    return [layers.Conv2d(inputs, outputs, 1, bias=False), layers.BatchNorm2d(outputs), layers.ReLU(inplace=True)]


def _separable(layers: Layers, inputs: int, outputs: int, stride: int) -> list[nn.Module]:
    depthwise = layers.Conv2d(inputs, inputs, 3, stride, 1, groups=inputs, bias=False)
    return [depthwise, layers.BatchNorm2d(inputs), *_pointwise(layers, inputs, outputs)]


class InvertedResidual(Network):
    """Convolves half the channels, or with a stride all of them twice, and interleaves the two halves."""

    def __init__(self, inp: int, oup: int, stride: int) -> None:
        super().__init__()
        layers, half, self.stride = self._nn, oup // 2, stride
        if stride == 1 and inp != 2 * half:
            raise ValueError(f"With a stride of 1 a block keeps its even number of channels, but got {inp} and {oup}.")
        self.branch1 = layers.Sequential(*(_separable(layers, inp, half, stride) if stride > 1 else ()))
        self.branch2 = layers.Sequential(
            *_pointwise(layers, inp if stride > 1 else half, half), *_separable(layers, half, half, stride)
        )

    def forward(self, x: TensorT) -> TensorT:
        if self.stride == 1:
            kept, x = ops.split(x, [ops.shape(x)[1] // 2] * 2, 1)
        else:
            kept = self.branch1(x)
        return nn.functional.channel_shuffle(ops.concat([kept, self.branch2(x)], axis=1), 2)


class ShuffleNetV2(Network):
    """Three stages of `stages_repeats` blocks. `stages_out_channels` also has the first and last convolutions'."""

    def __init__(
        self, stages_repeats: Sequence[int], stages_out_channels: Sequence[int], num_classes: int = 1000,
        inverted_residual: LayerMaker = InvertedResidual,
    ) -> None:  # fmt: skip
        super().__init__()
        if (len(stages_repeats), len(stages_out_channels)) != (3, 5):
            raise ValueError("ShuffleNetV2 takes 3 numbers as stages_repeats, and 5 as stages_out_channels.")
        layers, block, widths = self._nn, self._own(inverted_residual), stages_out_channels
        self._stage_out_channels = widths
        self.conv1 = layers.Sequential(
            layers.Conv2d(3, widths[0], 3, 2, 1, bias=False), layers.BatchNorm2d(widths[0]), layers.ReLU(inplace=True)
        )
        self.maxpool = layers.MaxPool2d(3, 2, 1)
        self.stage2, self.stage3, self.stage4 = (
            layers.Sequential(block(inputs, width, 2), *(block(width, width, 1) for _ in range(count - 1)))
            for count, inputs, width in zip(stages_repeats, widths, widths[1:], strict=False)
        )
        self.conv5 = layers.Sequential(*_pointwise(layers, widths[3], widths[4]))
        self.fc = layers.Linear(widths[4], num_classes)

    def _forward_impl(self, x: TensorT) -> TensorT:
        x = self.stage4(self.stage3(self.stage2(self.maxpool(self.conv1(x)))))
        return self.fc(ops.mean(self.conv5(x), axis=(2, 3)))

    def forward(self, x: TensorT) -> TensorT:
        return self._forward_impl(x)
