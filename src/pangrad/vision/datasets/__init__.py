"""Image datasets in their published formats. Only the names here are public; the submodules are internal."""

from pangrad.vision.datasets.base import ImageArrays
from pangrad.vision.datasets.cifar import CIFAR10, CIFAR100, STL10
from pangrad.vision.datasets.folders import ImageFolder
from pangrad.vision.datasets.mnist import KMNIST, MNIST, FashionMNIST

__all__ = ["MNIST", "FashionMNIST", "KMNIST", "CIFAR10", "CIFAR100", "STL10", "ImageArrays", "ImageFolder"]
