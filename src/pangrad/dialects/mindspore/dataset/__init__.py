"""Datasets of named columns, and the transforms to map over them."""

from pangrad.dialects.kit import ON_FIRST_USE, paths
from pangrad.dialects.mindspore.dataset._dataset import BatchInfo, Dataset, zip
from pangrad.dialects.mindspore.dataset._files import (
    Cifar10Dataset,
    Cifar100Dataset,
    CSVDataset,
    FashionMnistDataset,
    ImageFolderDataset,
    KMnistDataset,
    MnistDataset,
    Shuffle,
    TextFileDataset,
)
from pangrad.dialects.mindspore.dataset._pillow_transforms import Decode as _PillowDecode
from pangrad.dialects.mindspore.dataset._pillow_transforms import Normalize as _PillowNormalize
from pangrad.dialects.mindspore.dataset._samplers import (
    DistributedSampler,
    PKSampler,
    RandomSampler,
    Sampler,
    SequentialSampler,
    SubsetRandomSampler,
    SubsetSampler,
    WeightedRandomSampler,
)
from pangrad.dialects.mindspore.dataset._sources import (
    GeneratorDataset,
    MappableDataset,
    NumpySlicesDataset,
    PaddedDataset,
)

if ON_FIRST_USE:
    from pangrad.dialects.mindspore.dataset import config, text, transforms, vision
    from pangrad.dialects.mindspore.dataset._records import MindDataset, Schema, TFRecordDataset

_OF_TRANSFORMS = ("transforms.c_transforms", "transforms.py_transforms", "transforms.transforms")
_OF_VISION = (
    "vision.transforms",
    "vision.c_transforms",
    "vision.utils",
    "transforms.vision",
    "transforms.vision.c_transforms",
)
_OF_PILLOW = ("vision.py_transforms", "transforms.vision.py_transforms")
paths(__name__, dict.fromkeys(("engine", "engine.datasets", "engine.samplers", "samplers"), "."))
paths(__name__, dict.fromkeys(_OF_TRANSFORMS, ".transforms") | {"text.transforms": ".text"})
paths(__name__, dict.fromkeys(_OF_VISION + _OF_PILLOW, ".vision"))
paths(__name__, {path: {"Decode": _PillowDecode, "Normalize": _PillowNormalize} for path in _OF_PILLOW})
