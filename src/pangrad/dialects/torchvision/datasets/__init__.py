"""torchvision.datasets."""

from typing import TYPE_CHECKING

from pangrad.dialects.kit import paths, publish
from pangrad.dialects.torchvision.datasets import _arrays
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
from pangrad.dialects.torchvision.datasets._collections import (
    DTD,
    GTSRB,
    Caltech101,
    Caltech256,
    Country211,
    EuroSAT,
    FGVCAircraft,
    Flowers102,
    Food101,
    Imagenette,
    Omniglot,
    OxfordIIITPet,
    StanfordCars,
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
from pangrad.dialects.torchvision.datasets._wrapping import wrap_dataset_for_transforms_v2
from pangrad.dialects.torchvision.datasets.cityscapes import Cityscapes
from pangrad.dialects.torchvision.datasets.folder import DatasetFolder, ImageFolder
from pangrad.dialects.torchvision.datasets.usps import USPS
from pangrad.dialects.torchvision.datasets.vision import VisionDataset

if TYPE_CHECKING:  # a program gets them on first use
    from pangrad.dialects.torchvision.datasets import utils

__all__ = [
    "MNIST", "FashionMNIST", "KMNIST", "CIFAR10", "CIFAR100", "STL10", "SVHN", "FakeData", "DatasetFolder",
    "ImageFolder", "ImageNet", "CocoCaptions", "CocoDetection", "LSUN", "LSUNClass", "VisionDataset", "folder", "utils",
    "vision", "EMNIST", "CelebA", "VOCDetection", "VOCSegmentation", "wrap_dataset_for_transforms_v2",
    "Caltech101", "Caltech256", "Country211", "DTD", "EuroSAT", "FGVCAircraft", "Flowers102", "Food101", "GTSRB",
    "Imagenette", "Omniglot", "OxfordIIITPet", "StanfordCars", "Cityscapes", "USPS",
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
publish("torchvision.datasets.caltech", Caltech101, Caltech256)
publish("torchvision.datasets.country211", Country211)
publish("torchvision.datasets.dtd", DTD)
publish("torchvision.datasets.eurosat", EuroSAT)
publish("torchvision.datasets.fgvc_aircraft", FGVCAircraft)
publish("torchvision.datasets.flowers102", Flowers102)
publish("torchvision.datasets.food101", Food101)
publish("torchvision.datasets.gtsrb", GTSRB)
publish("torchvision.datasets.imagenette", Imagenette)
publish("torchvision.datasets.omniglot", Omniglot)
publish("torchvision.datasets.oxford_iiit_pet", OxfordIIITPet)
publish("torchvision.datasets.stanford_cars", StanfordCars)
paths(__name__, {"mnist": {"read_image_file": _arrays.read_image_file, "read_label_file": _arrays.read_label_file}})
