"""pangrad's own registered models. Each takes `num_classes` and an `input_shape` of (channels, height, width)."""

from __future__ import annotations

import math
from collections.abc import Sequence

from pangrad import nn
from pangrad.core.shapes import Shape
from pangrad.data.samplers import require_count
from pangrad.train.registry import SettingError, register_model
from pangrad.vision import models


@register_model
def convnet(num_classes: int, input_shape: Shape, width: int = 16, dropout: float = 0.2) -> nn.Module:
    """a small convolutional network with batch normalization, for images of any size"""
    _require_size("convnet", input_shape, 2)
    require_count("width", width)
    channels, rows, columns = input_shape
    layers: list[nn.Module] = []
    for stage in range(
        max(1, (min(rows, columns) // 4).bit_length() - 1)
    ):  # each halves the image, down to 4 to 7 pixels
        outputs = width * min(2**stage, 8)
        layers += [nn.Conv2d(channels, outputs, 3, padding=1, bias=False), nn.BatchNorm2d(outputs), nn.ReLU()]
        layers.append(nn.MaxPool2d(2))
        channels, rows, columns = outputs, rows // 2, columns // 2
    return nn.Sequential(*layers, nn.Flatten(), nn.Dropout(dropout), nn.Linear(channels * rows * columns, num_classes))


@register_model
def lenet5(num_classes: int, input_shape: Shape) -> nn.Module:
    """LeCun's network for small images, with ReLU and max pooling"""
    _require_size("lenet5", input_shape, 12)
    return models.LeNet5(input_shape[0], num_classes, input_shape[1:])


@register_model
def mlp(num_classes: int, input_shape: Shape, hidden: Sequence[int] = (100,), dropout: float = 0.0) -> nn.Module:
    """fully connected layers, of the widths in model.hidden"""
    return models.MLP(
        math.prod(input_shape), [require_count("hidden", width) for width in hidden], num_classes, dropout
    )


def _register_cifar_resnet(depth: int) -> None:
    def build(num_classes: int, input_shape: Shape, width: int = 16) -> nn.Module:
        return models.CifarResNet(depth, num_classes, input_shape[0], require_count("width", width))

    build.__doc__ = f"a residual network of {depth} layers, for images of about 32 by 32"
    register_model(f"resnet{depth}")(build)


def _register_imagenet_model(name: str) -> None:
    def build(num_classes: int, input_shape: Shape) -> nn.Module:
        if input_shape[0] != 3:
            raise SettingError(f"{name} takes colour images, but these are grey. Choose resnet20 or convnet.")
        return getattr(models, name)(num_classes=num_classes)

    build.__doc__ = "for colour images of up to about 224 by 224, with torchvision's parameter names"
    register_model(name)(build)


def _require_size(name: str, input_shape: Shape, least: int) -> None:
    if min(input_shape[1:]) < least:
        raise SettingError(f"{name} needs an image_size of at least {least}, not {min(input_shape[1:])}.")


for _depth in (20, 32, 56):
    _register_cifar_resnet(_depth)
for _name in ("resnet18", "resnet34", "resnet50", "mobilenet_v2"):
    _register_imagenet_model(_name)
