"""Image datasets, transforms and models."""

from __future__ import annotations

from pangrad.dialects.declare import lazy

_MODELS = """LeNet MobileNetV2 ResNet VGG mobilenet_v2 resnet18 resnet34 resnet50 resnet101 resnet152
vgg11 vgg13 vgg16 vgg19"""
lazy(
    __name__,
    {
        ".image": ["get_image_backend", "image_load", "set_image_backend"],
        ".datasets": ["Cifar10", "Cifar100", "DatasetFolder", "FashionMNIST", "ImageFolder", "MNIST"],
        ".models": _MODELS.split(),
        ".transforms": ["Compose", "Normalize", "Resize", "ToTensor", "Transpose"],
    },
)
