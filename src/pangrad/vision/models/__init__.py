"""Image classifiers. The ImageNet ones have torchvision's parameter names, so its weights load.

models.resnet18(num_classes=10)       # random weights; the options are those of the model's class
models.resnet50(weights="DEFAULT")    # or "IMAGENET1K_V1", from PyTorch's cache folder
models.resnet18(weights="timm/resnet18.a1_in1k")  # from the Hugging Face Hub, or a folder or file
"""

import os
from collections.abc import Callable
from typing import Any

from pangrad.vision.models import catalog
from pangrad.vision.models.densenet import DenseNet
from pangrad.vision.models.mobilenet import MobileNetV2
from pangrad.vision.models.plain import VGG, AlexNet
from pangrad.vision.models.resnet import BasicBlock, Bottleneck, ResNet
from pangrad.vision.models.small import MLP, CifarResNet, LeNet5
from pangrad.vision.models.squeezenet import SqueezeNet

__all__ = [
    "LeNet5", "MLP", "CifarResNet", "AlexNet", "VGG", "ResNet", "BasicBlock", "Bottleneck", "MobileNetV2", "alexnet",
    "mobilenet_v2", "resnet18", "resnet34", "resnet50", "resnet101", "resnet152", "resnext50_32x4d", "resnext101_32x8d",
    "resnext101_64x4d", "wide_resnet50_2", "wide_resnet101_2", "vgg11", "vgg13", "vgg16", "vgg19", "vgg11_bn",
    "vgg13_bn", "vgg16_bn", "vgg19_bn", "DenseNet", "densenet121", "densenet161", "densenet169", "densenet201",
    "SqueezeNet", "squeezenet1_0", "squeezenet1_1",
]  # fmt: skip

_CLASSES = {
    kind.__name__: kind for kind in (AlexNet, VGG, ResNet, BasicBlock, Bottleneck, MobileNetV2, DenseNet, SqueezeNet)
}


def _builder(name: str) -> Callable[..., Any]:
    def build(*, weights: str | os.PathLike[str] | None = None, **options: Any) -> Any:
        return catalog.build(name, _CLASSES, weights, options)

    build.__name__ = build.__qualname__ = name
    build.__doc__ = f"Build {name}, with the named published `weights` or the options of {catalog.CATALOG[name].kind}."
    return build


alexnet = _builder("alexnet")
mobilenet_v2 = _builder("mobilenet_v2")
resnet18 = _builder("resnet18")
resnet34 = _builder("resnet34")
resnet50 = _builder("resnet50")
resnet101 = _builder("resnet101")
resnet152 = _builder("resnet152")
resnext50_32x4d = _builder("resnext50_32x4d")
resnext101_32x8d = _builder("resnext101_32x8d")
resnext101_64x4d = _builder("resnext101_64x4d")
wide_resnet50_2 = _builder("wide_resnet50_2")
wide_resnet101_2 = _builder("wide_resnet101_2")
vgg11 = _builder("vgg11")
vgg13 = _builder("vgg13")
vgg16 = _builder("vgg16")
vgg19 = _builder("vgg19")
vgg11_bn = _builder("vgg11_bn")
vgg13_bn = _builder("vgg13_bn")
vgg16_bn = _builder("vgg16_bn")
vgg19_bn = _builder("vgg19_bn")
densenet121 = _builder("densenet121")
densenet161 = _builder("densenet161")
densenet169 = _builder("densenet169")
densenet201 = _builder("densenet201")
squeezenet1_0 = _builder("squeezenet1_0")
squeezenet1_1 = _builder("squeezenet1_1")
