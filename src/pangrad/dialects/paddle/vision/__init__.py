"""Image datasets, transforms and models."""

from pangrad.dialects.kit import ON_FIRST_USE

if ON_FIRST_USE:
    from pangrad.dialects.paddle.vision import datasets, image, models, ops, transforms
    from pangrad.dialects.paddle.vision.datasets import (
        MNIST,
        Cifar10,
        Cifar100,
        DatasetFolder,
        FashionMNIST,
        ImageFolder,
    )
    from pangrad.dialects.paddle.vision.image import get_image_backend, image_load, set_image_backend
    from pangrad.dialects.paddle.vision.models import (
        VGG,
        LeNet,
        MobileNetV2,
        ResNet,
        mobilenet_v2,
        resnet18,
        resnet34,
        resnet50,
        resnet101,
        resnet152,
        vgg11,
        vgg13,
        vgg16,
        vgg19,
    )
    from pangrad.dialects.paddle.vision.transforms import Compose, Normalize, Resize, ToTensor, Transpose
