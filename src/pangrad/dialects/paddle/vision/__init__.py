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
        AlexNet,
        DenseNet,
        GoogLeNet,
        InceptionV3,
        LeNet,
        MobileNetV1,
        MobileNetV2,
        MobileNetV3Large,
        MobileNetV3Small,
        ResNet,
        ShuffleNetV2,
        SqueezeNet,
        alexnet,
        densenet121,
        googlenet,
        inception_v3,
        mobilenet_v1,
        mobilenet_v2,
        mobilenet_v3_large,
        mobilenet_v3_small,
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
