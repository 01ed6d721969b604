"""torchvision's transform classes. The native ones draw the same random numbers in the same order."""

from __future__ import annotations

import random
from collections.abc import Callable, Sequence
from enum import Enum
from typing import Any

import numpy as np

from pangrad import ops
from pangrad.core import dtypes
from pangrad.core.tensor import BaseTensor
from pangrad.dialects.torch._tensor import Tensor
from pangrad.dialects.torchvision.transforms import functional as F
from pangrad.dialects.torchvision.transforms._base import TransformModule, publish_transforms
from pangrad.dialects.torchvision.transforms.functional import InterpolationMode
from pangrad.vision import transforms as native
from pangrad.vision.transforms import photometric, spatial
from pangrad.vision.transforms.base import Sometimes, draw_uniform, listing
from pangrad.vision.transforms.functional import dimensions, pair

__all__ = [
    "Compose", "ToTensor", "PILToTensor", "ToPILImage", "ConvertImageDtype", "Normalize", "Lambda", "RandomApply",
    "RandomChoice", "RandomOrder", "Resize", "Pad", "CenterCrop", "RandomCrop", "RandomResizedCrop", "FiveCrop",
    "TenCrop", "RandomHorizontalFlip", "RandomVerticalFlip", "RandomRotation", "RandomAffine", "RandomPerspective",
    "RandomErasing", "LinearTransformation", "ColorJitter", "Grayscale", "RandomGrayscale", "GaussianBlur",
    "RandomInvert", "RandomPosterize", "RandomSolarize", "RandomAdjustSharpness", "RandomAutocontrast",
    "RandomEqualize", "AutoAugment", "RandAugment", "TrivialAugmentWide", "AutoAugmentPolicy", "InterpolationMode",
]  # fmt: skip


class Compose(native.Compose):
    pass


class ToTensor(native.ToTensor):
    def forward(self, pic: Any) -> Any:
        return F.to_tensor(pic)

    def _values(self, planes: np.ndarray) -> np.ndarray:
        return F._stored_values(planes.view(np.int16) if planes.dtype == np.uint16 else planes)


class PILToTensor(native.ToTensor):
    def forward(self, pic: Any) -> Any:
        return F.pil_to_tensor(pic)

    def _values(self, planes: np.ndarray) -> np.ndarray:
        return np.array(planes, order="C")


class ToPILImage(native.ToPILImage):
    def forward(self, pic: Any) -> Any:
        return F.to_pil_image(pic, self.mode)

    def __repr__(self) -> str:
        return f"ToPILImage(mode={self.mode})" if self.mode else "ToPILImage()"


class ConvertImageDtype(TransformModule):
    def __init__(self, dtype: Any = dtypes.float32) -> None:
        self.dtype = dtype

    def perform(self, image: Any, choice: None) -> Any:
        return F.convert_image_dtype(image, self.dtype)


class Normalize(native.Normalize, TransformModule):
    _in_repr = "mean std"

    def __init__(self, mean: Any, std: Any, inplace: bool = False) -> None:
        super().__init__(mean, std)
        self.inplace = inplace

    def perform(self, image: Any, choice: None) -> Any:
        return F.normalize(image, self.mean, self.std, self.inplace)


class Lambda:
    def __init__(self, lambd: Callable[[Any], Any]) -> None:
        if not callable(lambd):
            raise TypeError(f"Lambda needs a function, not {type(lambd).__name__}.")
        self.lambd = lambd

    def __call__(self, img: Any) -> Any:
        return self.lambd(img)

    def __repr__(self) -> str:
        return "Lambda()"


class RandomApply(native.RandomApply, TransformModule):
    def forward(self, img: Any) -> Any:
        return self.perform(img, draw_uniform() <= self.p)

    def __repr__(self) -> str:
        return listing("RandomApply", [f"p={self.p}", *self.transforms])


class _Several:
    def __init__(self, transforms: Sequence[Any]) -> None:
        self.transforms = transforms

    def __repr__(self) -> str:
        return listing(type(self).__name__, self.transforms)


class RandomOrder(_Several):
    """Like RandomChoice, it draws from Python's stream."""

    def __call__(self, img: Any) -> Any:
        transforms = list(self.transforms)
        random.shuffle(transforms)
        return Compose(transforms)(img)


class RandomChoice(_Several):
    def __init__(self, transforms: Sequence[Any], p: Sequence[float] | None = None) -> None:
        self.transforms, self.p = transforms, p

    def __call__(self, *args: Any) -> Any:
        return random.choices(self.transforms, self.p)[0](*args)

    def __repr__(self) -> str:
        return f"{super().__repr__()}(p={self.p})"


class Resize(native.Resize, TransformModule):
    _in_repr = "size interpolation max_size antialias"


class Pad(native.Pad, TransformModule):
    _in_repr = "padding fill padding_mode"


class CenterCrop(native.CenterCrop, TransformModule):
    _in_repr = "size"


class RandomCrop(native.RandomCrop, TransformModule):
    _in_repr = "size padding"

    @staticmethod
    def get_params(img: Any, output_size: Sequence[int]) -> spatial.Box:
        return spatial.draw_box(dimensions(img)[1:], pair(output_size))


class RandomResizedCrop(native.RandomResizedCrop, TransformModule):
    _in_repr = "size scale ratio interpolation antialias"

    @staticmethod
    def get_params(img: Any, scale: Sequence[float], ratio: Sequence[float]) -> spatial.Box:
        return spatial.draw_region(dimensions(img)[1:], scale, ratio)

    def _text_of(self, name: str) -> Any:
        value = super()._text_of(name)
        return tuple(round(bound, 4) for bound in value) if name in ("scale", "ratio") else value


class FiveCrop(TransformModule):
    _in_repr = "size"

    def __init__(self, size: Any) -> None:
        self.size = pair(size)

    def perform(self, image: Any, choice: None) -> Any:
        return F.five_crop(image, self.size)


class TenCrop(TransformModule):
    _in_repr = "size vertical_flip"

    def __init__(self, size: Any, vertical_flip: bool = False) -> None:
        self.size, self.vertical_flip = pair(size), vertical_flip

    def perform(self, image: Any, choice: None) -> Any:
        return F.ten_crop(image, self.size, self.vertical_flip)


class RandomHorizontalFlip(native.RandomHorizontalFlip, TransformModule):
    _in_repr = "p"


class RandomVerticalFlip(native.RandomVerticalFlip, TransformModule):
    _in_repr = "p"


class RandomRotation(native.RandomRotation, TransformModule):
    _in_repr = "degrees interpolation expand center? fill"

    @staticmethod
    def get_params(degrees: Sequence[float]) -> float:
        return draw_uniform(*degrees)


class RandomAffine(native.RandomAffine, TransformModule):
    _in_repr = "degrees translate? scale? shear? fill? center?"

    @staticmethod
    def get_params(degrees: Any, translate: Any, scale_ranges: Any, shears: Any, img_size: Any) -> tuple[Any, ...]:
        return spatial.draw_affine(degrees, translate, scale_ranges, shears, (img_size[1], img_size[0]))


class RandomPerspective(native.RandomPerspective, TransformModule):
    _in_repr = "p"

    @staticmethod
    def get_params(width: int, height: int, distortion_scale: float) -> tuple[Any, Any]:
        return spatial.draw_corners(width, height, distortion_scale)


class RandomErasing(native.RandomErasing, TransformModule):
    _in_repr = "p scale ratio value inplace"

    def __init__(
        self, p: float = 0.5, scale: Any = (0.02, 0.33), ratio: Any = (0.3, 3.3), value: Any = 0, inplace: bool = False
    ) -> None:
        super().__init__(p, scale, ratio, value)
        self.inplace = inplace

    def perform(self, image: Any, choice: Any) -> Any:
        if not choice:
            return image
        top, left, height, width, value = choice
        return F.erase(image, top, left, height, width, value, self.inplace)


class LinearTransformation(TransformModule):
    def __init__(self, transformation_matrix: Tensor, mean_vector: Tensor) -> None:
        self.transformation_matrix, self.mean_vector = transformation_matrix, mean_vector

    def perform(self, image: BaseTensor, choice: None) -> Any:
        centred = ops.flatten(image, -3, -1) - self.mean_vector
        return ops.reshape(centred @ ops.astype(self.transformation_matrix, ops.dtype(centred)), ops.shape(image))


class ColorJitter(native.ColorJitter, TransformModule):
    _in_repr = "brightness contrast saturation hue"

    @staticmethod
    def get_params(brightness: Any, contrast: Any, saturation: Any, hue: Any) -> tuple[Any, ...]:
        order, *amounts = photometric.draw_jitter(brightness, contrast, saturation, hue)
        return ops.as_class(ops.asarray(order, device="cpu"), Tensor), *amounts


class Grayscale(native.Grayscale, TransformModule):
    _in_repr = "num_output_channels"


class RandomGrayscale(native.RandomGrayscale, TransformModule):
    _in_repr = "p"


class GaussianBlur(native.GaussianBlur, TransformModule):
    _in_repr = "kernel_size sigma"

    @staticmethod
    def get_params(sigma_min: float, sigma_max: float) -> float:
        return draw_uniform(sigma_min, sigma_max)


class RandomInvert(Sometimes, TransformModule):
    _in_repr = "p"

    def _change(self, image: Any) -> Any:
        return F.invert(image)


class RandomAutocontrast(Sometimes, TransformModule):
    _in_repr = "p"

    def _change(self, image: Any) -> Any:
        return F.autocontrast(image)


class RandomEqualize(Sometimes, TransformModule):
    _in_repr = "p"

    def _change(self, image: Any) -> Any:
        return F.equalize(image)


class _WithAmount(Sometimes, TransformModule):
    def __repr__(self) -> str:
        return super().__repr__().replace(", ", ",")


class RandomPosterize(_WithAmount):
    _in_repr = "bits p"

    def __init__(self, bits: int, p: float = 0.5) -> None:
        super().__init__(p)
        self.bits = bits

    def _change(self, image: Any) -> Any:
        return F.posterize(image, self.bits)


class RandomSolarize(_WithAmount):
    _in_repr = "threshold p"

    def __init__(self, threshold: float, p: float = 0.5) -> None:
        super().__init__(p)
        self.threshold = threshold

    def _change(self, image: Any) -> Any:
        return F.solarize(image, self.threshold)


class RandomAdjustSharpness(_WithAmount):
    _in_repr = "sharpness_factor p"

    def __init__(self, sharpness_factor: float, p: float = 0.5) -> None:
        super().__init__(p)
        self.sharpness_factor = sharpness_factor

    def _change(self, image: Any) -> Any:
        return F.adjust_sharpness(image, self.sharpness_factor)


class AutoAugmentPolicy(str, Enum):  # noqa: UP042 (it prints as its name)
    IMAGENET = "imagenet"
    CIFAR10 = "cifar10"
    SVHN = "svhn"


class _Policy(TransformModule):
    def _text_of(self, name: str) -> Any:
        return AutoAugmentPolicy(self.policy) if name == "policy" else getattr(self, name)


class AutoAugment(native.AutoAugment, _Policy):
    _in_repr = "policy fill"


class RandAugment(native.RandAugment, _Policy):
    _in_repr = "num_ops magnitude num_magnitude_bins interpolation fill"


class TrivialAugmentWide(native.TrivialAugmentWide, _Policy):
    _in_repr = "num_magnitude_bins interpolation fill"


_CLASSES = [globals()[name] for name in __all__ if not issubclass(globals()[name], Enum)]
publish_transforms("torchvision.transforms.transforms", *_CLASSES)
