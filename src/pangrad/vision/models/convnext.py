"""ConvNeXt (Liu et al., 2022)."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from pangrad import nn, ops
from pangrad.core.tensor import TensorT
from pangrad.vision.models.base import LayerMaker, Network, Part, initialize
from pangrad.vision.models.layers import Conv2dNormActivation, Permute, StochasticDepth


class LayerNorm2d(Part, nn.LayerNorm):
    """Normalizes each pixel of (batch, channels, height, width) over its channels."""

    def forward(self, x: TensorT) -> TensorT:
        return ops.permute_dims(super().forward(ops.permute_dims(x, (0, 2, 3, 1))), (0, 3, 1, 2))


class CNBlock(Network):
    """A 7 x 7 convolution of each channel, then two linear layers for each pixel, scaled and added to the input."""

    def __init__(
        self, dim: int, layer_scale: float, stochastic_depth_prob: float, norm_layer: LayerMaker | None = None
    ) -> None:
        super().__init__()
        layers, permute = self._nn, self._own(Permute)
        norm = norm_layer or partial(layers.LayerNorm, eps=1e-6)
        self.block = layers.Sequential(
            layers.Conv2d(dim, dim, 7, padding=3, groups=dim), permute([0, 2, 3, 1]), norm(dim),
            layers.Linear(dim, 4 * dim), layers.GELU(), layers.Linear(4 * dim, dim), permute([0, 3, 1, 2]),
        )  # fmt: skip
        self.layer_scale = nn.init.constant_(self._zeros_to_learn(dim, 1, 1), layer_scale)
        self.stochastic_depth = self._own(StochasticDepth)(stochastic_depth_prob, "row")

    def forward(self, input: TensorT) -> TensorT:
        return self.stochastic_depth(self.layer_scale * self.block(input)) + input


@dataclass
class CNBlockConfig:
    """A stage of `num_layers` blocks. Unless `out_channels` is None, it ends by halving the size."""

    input_channels: int
    out_channels: int | None
    num_layers: int


class ConvNeXt(Network):
    """(batch, 3, height, width) -> (batch, num_classes), from patches of 4 x 4 pixels."""

    def __init__(
        self, block_setting: Sequence[CNBlockConfig], stochastic_depth_prob: float = 0.0, layer_scale: float = 1e-6,
        num_classes: int = 1000, block: LayerMaker | None = None, norm_layer: LayerMaker | None = None,
    ) -> None:  # fmt: skip
        super().__init__()
        layers, block = self._nn, block or self._own(CNBlock)
        norm, width = norm_layer or partial(self._own(LayerNorm2d), eps=1e-6), block_setting[0].input_channels
        self.features = layers.Sequential(self._own(Conv2dNormActivation)(3, width, 4, 4, 0, 1, norm, None, bias=True))
        total = sum(stage.num_layers for stage in block_setting)
        drops = (stochastic_depth_prob * place / max(total - 1, 1) for place in range(total))
        for stage in block_setting:
            inputs, width = stage.input_channels, stage.out_channels or stage.input_channels
            blocks = [block(inputs, layer_scale, next(drops)) for _ in range(stage.num_layers)]
            self.features.append(layers.Sequential(*blocks))
            if stage.out_channels is not None:
                self.features.append(layers.Sequential(norm(inputs), layers.Conv2d(inputs, width, 2, 2)))
        self.avgpool = layers.AdaptiveAvgPool2d(1)
        self.classifier = layers.Sequential(norm(width), layers.Flatten(1), layers.Linear(width, num_classes))
        fill = partial(nn.init.trunc_normal_, std=0.02)
        initialize(self, fill, fill)

    def _forward_impl(self, x: TensorT) -> TensorT:
        return self.classifier(self.avgpool(self.features(x)))

    def forward(self, x: TensorT) -> TensorT:
        return self._forward_impl(x)


def stages(width: int, third: int) -> list[CNBlockConfig]:
    """Four stages that double the `width`. The `third` has that many blocks, and the others three."""
    counts = (3, 3, third, 3)
    return [CNBlockConfig(width << n, 2 * width << n if n < 3 else None, count) for n, count in enumerate(counts)]
