"""torchvision.datasets."""

from pangrad.dialects.kit import publish
from pangrad.dialects.torchvision.datasets._arrays import (
    CIFAR10,
    CIFAR100,
    EMNIST,
    KMNIST,
    MNIST,
    STL10,
    SVHN,
    FakeData,
    FashionMNIST,
)
from pangrad.dialects.torchvision.datasets._files import (
    LSUN,
    CelebA,
    CocoCaptions,
    CocoDetection,
    ImageNet,
    LSUNClass,
    VOCDetection,
    VOCSegmentation,
)
from pangrad.dialects.torchvision.datasets.folder import DatasetFolder, ImageFolder
from pangrad.dialects.torchvision.datasets.vision import VisionDataset

__all__ = [
    "MNIST", "FashionMNIST", "KMNIST", "CIFAR10", "CIFAR100", "STL10", "SVHN", "FakeData", "DatasetFolder",
    "ImageFolder", "ImageNet", "CocoCaptions", "CocoDetection", "LSUN", "LSUNClass", "VisionDataset", "folder", "utils",
    "vision", "EMNIST", "CelebA", "VOCDetection", "VOCSegmentation",
]  # fmt: skip

publish("torchvision.datasets.mnist", MNIST, FashionMNIST, KMNIST, EMNIST)
publish("torchvision.datasets.cifar", CIFAR10, CIFAR100)
publish("torchvision.datasets.stl10", STL10)
publish("torchvision.datasets.svhn", SVHN)
publish("torchvision.datasets.imagenet", ImageNet)
publish("torchvision.datasets.coco", CocoCaptions, CocoDetection)
publish("torchvision.datasets.lsun", LSUN, LSUNClass)
publish("torchvision.datasets.celeba", CelebA)
publish("torchvision.datasets.voc", VOCDetection, VOCSegmentation)
