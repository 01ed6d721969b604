"""The engine's networks, built from Paddle's layers, so that their state dicts are Paddle's."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from types import MappingProxyType, SimpleNamespace
from typing import TYPE_CHECKING, Any, Unpack

from pangrad import ops
from pangrad.core.tensor import TensorT
from pangrad.dialects.kit import public
from pangrad.dialects.paddle import nn
from pangrad.dialects.paddle.vision.models._parts import Head, loaded, unit
from pangrad.vision.models import base, mobilenet, plain
from pangrad.vision.models import resnet as _resnet

if TYPE_CHECKING:
    from pangrad.dialects.paddle._tensor import Tensor

_LAYERS = SimpleNamespace(
    Conv2d=nn.Conv2D,
    BatchNorm2d=nn.BatchNorm2D,
    MaxPool2d=nn.MaxPool2D,
    AdaptiveAvgPool2d=nn.AdaptiveAvgPool2D,
    Linear=nn.Linear,
    Dropout=nn.Dropout,
    Sequential=nn.Sequential,
    ReLU=lambda inplace: nn.ReLU(),
)
_STAGES = {18: (2, 2, 2, 2), 34: (3, 4, 6, 3), 50: (3, 4, 6, 3), 101: (3, 4, 23, 3), 152: (3, 8, 36, 3)}


_Layer: Any = nn.Layer  # untyped, since its methods replace those of Module with other signatures


class _Network(_Layer, base.Network):
    """As the last base of a network, it puts Layer's methods before those of the engine's Module."""

    _nn = _LAYERS
    num_classes: int
    with_pool: bool

    def _init_for_relu(self, *, linear_std: float | None = None) -> None:
        """Paddle keeps its layers' own first weights."""

    def _choose_head(self, num_classes: int, with_pool: bool, classifier: str) -> None:
        self.num_classes, self.with_pool = num_classes, with_pool
        if num_classes <= 0:
            delattr(self, classifier)

    def _classify(self, features: TensorT, pool: str, classifier: str) -> TensorT:
        features = getattr(self, pool)(features) if self.with_pool else features
        return getattr(self, classifier)(ops.flatten(features, 1)) if self.num_classes > 0 else features


class LeNet(nn.Layer):
    """A small classifier of (batch, 1, 28, 28) images."""

    def __init__(self, num_classes: int = 10) -> None:
        super().__init__()
        self.num_classes, self.features = num_classes, nn.Sequential()
        for convolution in (nn.Conv2D(1, 6, 3, padding=1), nn.Conv2D(6, 16, 5)):
            self.features.extend([convolution, nn.ReLU(), nn.MaxPool2D(2, 2)])
        if num_classes > 0:
            self.fc = nn.Sequential(nn.Linear(400, 120), nn.Linear(120, 84), nn.Linear(84, num_classes))

    def forward(self, inputs: Tensor) -> Tensor:
        features = self.features(inputs)
        return self.fc(ops.flatten(features, 1)) if self.num_classes > 0 else features


class BasicBlock(_resnet.BasicBlock, _Network):
    """Two 3x3 convolutions and a shortcut."""


class BottleneckBlock(_resnet.Bottleneck, _Network):
    """A 3x3 convolution between two 1x1 ones, and a shortcut."""


class ResNet(_resnet.ResNet, _Network):
    """A residual network of `depth` layers. With no classes, or without its pool, it gives features."""

    def __init__(
        self,
        block: type,
        depth: int = 50,
        width: int = 64,
        num_classes: int = 1000,
        with_pool: bool = True,
        groups: int = 1,
    ) -> None:
        super().__init__(block, _STAGES[depth], max(num_classes, 1), groups=groups, width_per_group=width)
        self._choose_head(num_classes, with_pool, "fc")
        if not with_pool:
            del self.avgpool

    def forward(self, x: TensorT) -> TensorT:
        x = self.maxpool(self.relu(self.bn1(self.conv1(x))))
        return self._classify(self.layer4(self.layer3(self.layer2(self.layer1(x)))), "avgpool", "fc")


class VGG(plain.VGG, _Network):
    """A classifier on top of the convolutions `features`."""

    def __init__(self, features: Any, num_classes: int = 1000, with_pool: bool = True) -> None:
        super().__init__(features, max(num_classes, 1))
        self._choose_head(num_classes, with_pool, "classifier")

    def forward(self, x: TensorT) -> TensorT:
        return self._classify(self.features(x), "avgpool", "classifier")


def _mobile_unit(
    inputs: int,
    outputs: int,
    size: int,
    stride: int = 1,
    *,
    groups: int = 1,
    norm_layer: Callable[..., nn.Layer],
    **_activation: object,
) -> nn.Sequential:
    return unit(inputs, outputs, size, stride, groups=groups, norm=norm_layer, activation=nn.ReLU6)


class _InvertedResidual(mobilenet.InvertedResidual, _Network):
    _counterparts = MappingProxyType({mobilenet.Conv2dNormActivation: _mobile_unit})


class MobileNetV2(mobilenet.MobileNetV2, _Network):
    """A light network of inverted residual blocks."""

    _counterparts = _InvertedResidual._counterparts | {mobilenet.InvertedResidual: _InvertedResidual}

    def __init__(self, scale: float = 1.0, num_classes: int = 1000, with_pool: bool = True) -> None:
        super().__init__(max(num_classes, 1), scale)
        self.pool2d_avg = nn.AdaptiveAvgPool2D(1)
        self._choose_head(num_classes, with_pool, "classifier")

    def forward(self, x: TensorT) -> TensorT:
        return self._classify(self.features(x), "pool2d_avg", "classifier")


def _residual(name: str, doc: str, block: type, depth: int, **fixed: Any) -> Callable[..., ResNet]:
    @public(name=name, doc=f"{doc} The keywords are `ResNet`'s.")
    def build(pretrained: bool = False, **kwargs: Any) -> ResNet:
        return loaded(ResNet(block, depth, **fixed | kwargs), name, pretrained)

    return build


@public
def make_layers(cfg: Sequence[int | str], batch_norm: bool = False) -> nn.Layer:
    """The `features` of a VGG: a 3x3 convolution for each number of channels, and a max pool for each "M"."""
    return plain.vgg_features(cfg, batch_norm, layers=_LAYERS)


def _vgg(name: str, depth: int) -> Callable[..., VGG]:
    @public(name=name, doc=f"VGG with {depth} layers. The other keywords are `VGG`'s.")
    def build(pretrained: bool = False, batch_norm: bool = False, **kwargs: Unpack[Head]) -> VGG:
        features = make_layers(plain.vgg_plan(depth), batch_norm)
        return loaded(VGG(features, **kwargs), name, pretrained)

    return build


resnet18 = _residual("resnet18", "ResNet with 18 layers.", BasicBlock, 18)
resnet34 = _residual("resnet34", "ResNet with 34 layers.", BasicBlock, 34)
resnet50 = _residual("resnet50", "ResNet with 50 layers.", BottleneckBlock, 50)
resnet101 = _residual("resnet101", "ResNet with 101 layers.", BottleneckBlock, 101)
resnet152 = _residual("resnet152", "ResNet with 152 layers.", BottleneckBlock, 152)
resnext50_32x4d = _residual("resnext50_32x4d", "ResNet-50 with 32 groups.", BottleneckBlock, 50, width=4, groups=32)
wide_resnet50_2 = _residual("wide_resnet50_2", "ResNet-50 with blocks twice as wide.", BottleneckBlock, 50, width=128)
resnext50_64x4d = _residual("resnext50_64x4d", "ResNet-50 with 64 groups.", BottleneckBlock, 50, width=4, groups=64)
resnext101_32x4d = _residual("resnext101_32x4d", "ResNet-101 with 32 groups.", BottleneckBlock, 101, width=4, groups=32)
resnext101_64x4d = _residual("resnext101_64x4d", "ResNet-101 with 64 groups.", BottleneckBlock, 101, width=4, groups=64)
resnext152_32x4d = _residual("resnext152_32x4d", "ResNet-152 with 32 groups.", BottleneckBlock, 152, width=4, groups=32)
resnext152_64x4d = _residual("resnext152_64x4d", "ResNet-152 with 64 groups.", BottleneckBlock, 152, width=4, groups=64)
wide_resnet101_2 = _residual(
    "wide_resnet101_2", "ResNet-101 with blocks twice as wide.", BottleneckBlock, 101, width=128
)
vgg11 = _vgg("vgg11", 11)
vgg13 = _vgg("vgg13", 13)
vgg16 = _vgg("vgg16", 16)
vgg19 = _vgg("vgg19", 19)


@public
def mobilenet_v2(pretrained: bool = False, scale: float = 1.0, **kwargs: Unpack[Head]) -> MobileNetV2:
    """MobileNetV2, `scale` times as wide as usual. The other keywords are `MobileNetV2`'s."""
    return loaded(MobileNetV2(scale, **kwargs), f"mobilenet_v2_x{float(scale)}", pretrained)
