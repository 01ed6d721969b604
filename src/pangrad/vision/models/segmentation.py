"""Models that label every pixel: FCN (Long et al., 2014), DeepLabV3 (Chen et al., 2017) and LR-ASPP (2019)."""

from __future__ import annotations

from collections import OrderedDict
from collections.abc import Sequence

from pangrad import nn, ops
from pangrad.core.tensor import BaseTensor, TensorT
from pangrad.vision.models.base import Layers, Network, Part


def _to_size_of(x: TensorT, like: BaseTensor) -> TensorT:
    return nn.functional.interpolate(x, ops.shape(like)[-2:], mode="bilinear", align_corners=False)


def _unit(layers: Layers, inputs: int, outputs: int, kernel: int = 1, dilation: int = 1) -> list[nn.Module]:
    convolution = layers.Conv2d(inputs, outputs, kernel, padding=kernel // 2 * dilation, dilation=dilation, bias=False)
    return [convolution, layers.BatchNorm2d(outputs), layers.ReLU()]


class Segmenter(Network):
    """Gives "out", and with an `aux_classifier` "aux": scores as large as the image, from the backbone's features."""

    def __init__(self, backbone: nn.Module, classifier: nn.Module, aux_classifier: nn.Module | None = None) -> None:
        super().__init__()
        self.backbone, self.classifier, self.aux_classifier = backbone, classifier, aux_classifier

    def forward(self, x: TensorT) -> OrderedDict[str, TensorT]:
        features = self.backbone(x)
        scores = OrderedDict(out=_to_size_of(self.classifier(features["out"]), x))
        if self.aux_classifier is not None:
            scores["aux"] = _to_size_of(self.aux_classifier(features["aux"]), x)
        return scores


class FCN(Segmenter):
    """A fully convolutional network."""


class DeepLabV3(Segmenter):
    """A network whose classifier looks at the features at several scales."""


class FCNHead(Part, nn.Sequential):
    """A 3 x 3 convolution, and then a score for each of `channels` classes."""

    def __init__(self, in_channels: int, channels: int) -> None:
        layers, inner = self._nn, in_channels // 4
        super().__init__(*_unit(layers, in_channels, inner, 3), layers.Dropout(0.1), layers.Conv2d(inner, channels, 1))


class ASPPConv(Part, nn.Sequential):
    """A dilated 3 x 3 convolution."""

    def __init__(self, in_channels: int, out_channels: int, dilation: int) -> None:
        super().__init__(*_unit(self._nn, in_channels, out_channels, 3, dilation))


class ASPPPooling(Part, nn.Sequential):
    """Features of the whole image, repeated at each pixel."""

    def __init__(self, in_channels: int, out_channels: int) -> None:
        super().__init__(self._nn.AdaptiveAvgPool2d(1), *_unit(self._nn, in_channels, out_channels))

    def forward(self, x: TensorT) -> TensorT:
        return _to_size_of(super().forward(x), x)


class ASPP(Network):
    """Atrous spatial pyramid pooling: convolutions of several dilations side by side, and then a projection."""

    def __init__(self, in_channels: int, atrous_rates: Sequence[int], out_channels: int = 256) -> None:
        super().__init__()
        layers = self._nn
        self.convs = layers.ModuleList([layers.Sequential(*_unit(layers, in_channels, out_channels))])
        self.convs.extend([self._own(ASPPConv)(in_channels, out_channels, rate) for rate in atrous_rates])
        self.convs.append(self._own(ASPPPooling)(in_channels, out_channels))
        joined = len(self.convs) * out_channels
        self.project = layers.Sequential(*_unit(layers, joined, out_channels), layers.Dropout(0.5))

    def forward(self, x: TensorT) -> TensorT:
        return self.project(ops.concat([branch(x) for branch in self.convs], axis=1))


class DeepLabHead(Part, nn.Sequential):
    """`ASPP`, a 3 x 3 convolution, and then a score for each class."""

    def __init__(self, in_channels: int, num_classes: int, atrous_rates: Sequence[int] = (12, 24, 36)) -> None:
        pyramid = self._own(ASPP)(in_channels, atrous_rates)
        super().__init__(pyramid, *_unit(self._nn, 256, 256, 3), self._nn.Conv2d(256, num_classes, 1))


class LRASPPHead(Network):
    """Gates the "high" features by their mean, and adds their scores to those of the finer "low" ones."""

    def __init__(self, low_channels: int, high_channels: int, num_classes: int, inter_channels: int) -> None:
        super().__init__()
        layers = self._nn
        self.cbr = layers.Sequential(*_unit(layers, high_channels, inter_channels)[:2], layers.ReLU(inplace=True))
        self.scale = layers.Sequential(
            layers.AdaptiveAvgPool2d(1), layers.Conv2d(high_channels, inter_channels, 1, bias=False), layers.Sigmoid()
        )
        self.low_classifier = layers.Conv2d(low_channels, num_classes, 1)
        self.high_classifier = layers.Conv2d(inter_channels, num_classes, 1)

    def forward(self, input: dict[str, TensorT]) -> TensorT:
        gated = _to_size_of(self.cbr(input["high"]) * self.scale(input["high"]), input["low"])
        return self.low_classifier(input["low"]) + self.high_classifier(gated)


class LRASPP(Network):
    """A light segmenter, on a backbone that gives "low" and "high" features. It gives the scores as "out"."""

    def __init__(
        self, backbone: nn.Module, low_channels: int, high_channels: int, num_classes: int, inter_channels: int = 128
    ) -> None:
        super().__init__()
        self.backbone = backbone
        self.classifier = self._own(LRASPPHead)(low_channels, high_channels, num_classes, inter_channels)

    def forward(self, input: TensorT) -> OrderedDict[str, TensorT]:
        return OrderedDict(out=_to_size_of(self.classifier(self.backbone(input)), input))
