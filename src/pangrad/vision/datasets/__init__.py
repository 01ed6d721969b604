"""Image datasets in their published formats. Only the names here are public; the submodules are internal."""

from pangrad.vision.datasets.base import ImageArrays
from pangrad.vision.datasets.celeba import CelebA
from pangrad.vision.datasets.cifar import CIFAR10, CIFAR100, STL10
from pangrad.vision.datasets.coco import CocoCaptions, CocoDetection
from pangrad.vision.datasets.folders import ImageFolder
from pangrad.vision.datasets.imagenet import ImageNet
from pangrad.vision.datasets.lsun import LSUN
from pangrad.vision.datasets.mnist import EMNIST, KMNIST, MNIST, FashionMNIST
from pangrad.vision.datasets.svhn import SVHN
from pangrad.vision.datasets.voc import VOCDetection, VOCSegmentation

__all__ = [
    "MNIST", "FashionMNIST", "KMNIST", "CIFAR10", "CIFAR100", "STL10", "SVHN", "ImageArrays", "ImageFolder", "ImageNet",
    "CocoCaptions", "CocoDetection", "LSUN", "EMNIST", "CelebA", "VOCDetection", "VOCSegmentation",
]  # fmt: skip
