"""The runs of layers that several networks have."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from pangrad.dialects.tensorflow._framework.tensor import Operators
from pangrad.dialects.tensorflow.keras import initializers, layers
from pangrad.dialects.tensorflow.keras._kinds import Identifier, PerAxis
from pangrad.dialects.tensorflow.keras.applications._request import channel_axis

if TYPE_CHECKING:
    pass

BY_OUTPUTS = initializers.serialize(initializers.VarianceScaling(2.0, "fan_out"))
MEANS, SPREADS = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)  # of ImageNet's channels


def channels(x: Operators) -> int:
    return int(x.shape[channel_axis()])


def activated(x: Operators, name: str | None = None, function: Identifier = "relu") -> Operators:
    return layers.Activation(function, name=name)(x)


def joined(parts: list[Operators], name: str | None = None) -> Operators:
    return layers.Concatenate(channel_axis(), name=name)(parts)


def in_eights(width: float, least_share: float = 0.9) -> int:
    """The nearest multiple of 8, or the next if that would keep less than `least_share` of the width."""
    nearest = max(8, int(width + 4) // 8 * 8)
    return nearest + 8 * (nearest < least_share * width)


def padded_for_halving(x: Operators, size: int, name: str) -> Operators:
    """As the padding "same" pads for a stride of 2. An unknown side counts as even."""
    sides = x.shape.sizes[1:3] if channel_axis() == 3 else x.shape.sizes[2:]
    return layers.ZeroPadding2D([(size // 2 - 1 + (side or 0) % 2, size // 2) for side in sides], name=name)(x)


def standardized(x: Operators, scale: float = 1, name: str | None = None) -> Operators:
    """By ImageNet's statistics, for pixels that run up to `scale`."""
    means, variances = [scale * mean for mean in MEANS], [(scale * spread) ** 2 for spread in SPREADS]
    return layers.Normalization(channel_axis(), means, variances, name=name)(x)


def excited(x: Operators, prefix: str, width: int, function: Identifier) -> Operators:
    """Squeeze and excitation (Hu et al., 2017): each channel is scaled by a function of the means of all."""
    shape = (1, 1, channels(x)) if channel_axis() == 3 else (channels(x), 1, 1)
    gate = layers.Reshape(shape, name=f"{prefix}se_reshape")(
        layers.GlobalAveragePooling2D(name=f"{prefix}se_squeeze")(x)
    )
    for name, filters, last in (
        (f"{prefix}se_reduce", width, function),
        (f"{prefix}se_expand", channels(x), "sigmoid"),
    ):
        gate = layers.Conv2D(filters, 1, 1, "same", activation=last, kernel_initializer=BY_OUTPUTS, name=name)(gate)
    return layers.Multiply(name=f"{prefix}se_excite")([x, gate])


def sometimes(x: Operators, rate: float, name: str) -> Operators:
    """Stochastic depth: in training, whole samples of a branch are dropped."""
    return layers.Dropout(rate, (None, 1, 1, 1), name=name)(x) if rate else x


@dataclass(frozen=True)
class Style:
    """How a family of networks convolves and normalizes. `names` are those of the two layers."""

    momentum: float = 0.99
    epsilon: float = 1e-3
    initializer: Identifier = "glorot_uniform"
    scale: bool = True
    use_bias: bool = False

    def norm(self, x: Operators, name: str | None) -> Operators:
        return layers.BatchNormalization(channel_axis(), self.momentum, self.epsilon, scale=self.scale, name=name)(x)

    def conv(
        self, x: Operators, names: tuple[str | None, str | None], filters: int, size: PerAxis = 1, stride: int = 1,
        padding: str = "same", groups: int = 1,
    ) -> Operators:  # fmt: skip
        layer = layers.Conv2D(
            filters, size, stride, padding, groups=groups, use_bias=self.use_bias, kernel_initializer=self.initializer,
            name=names[0],
        )  # fmt: skip
        return self.norm(layer(x), names[1])

    def depthwise(
        self, x: Operators, names: tuple[str, str], size: int, stride: int, pad: str | None = None
    ) -> Operators:
        """With a name for it in `pad`, a stride has a layer of its own that pads."""
        padding = "same"
        if pad and stride > 1:
            x, padding = padded_for_halving(x, size, pad), "valid"
        layer = layers.DepthwiseConv2D(
            size, stride, padding, use_bias=False, depthwise_initializer=self.initializer, name=names[0]
        )
        return self.norm(layer(x), names[1])

    def separable(
        self,
        x: Operators,
        names: tuple[str, str],
        filters: int,
        size: int = 3,
        stride: int = 1,
        padding: str = "same",
    ) -> Operators:
        return self.norm(
            layers.SeparableConv2D(filters, size, stride, padding, use_bias=False, name=names[0])(x), names[1]
        )
