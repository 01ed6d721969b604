"""torchvision's transform classes. The native ones draw the same random numbers in the same order."""

from __future__ import annotations

import random
from collections.abc import Callable, Sequence
from enum import Enum
from typing import Any, ClassVar, Self

import numpy as np
from PIL import Image

import pangrad.dialects.torchvision.transforms.functional as F
from pangrad import ops
from pangrad.core.errors import UnsupportedError
from pangrad.core.tensor import BaseTensor
from pangrad.dialects import torch
from pangrad.dialects.kit import publish
from pangrad.dialects.torch._tensor import Tensor
from pangrad.dialects.torchvision._pictures import AnyPicture, Fill, Lengths, Numbers, Picture
from pangrad.dialects.torchvision.transforms._base import TransformModule, publish_transforms
from pangrad.dialects.torchvision.transforms.functional import Interpolation, InterpolationMode
from pangrad.vision import transforms as native
from pangrad.vision.transforms import photometric, policies, spatial
from pangrad.vision.transforms.base import Dimensions, Sometimes, draw_dirichlet, draw_integer, draw_uniform, listing
from pangrad.vision.transforms.functional import dimensions, pad, pair
from pangrad.vision.transforms.policies import SIGNED, Step

__all__ = [
    "Compose", "ToTensor", "PILToTensor", "ToPILImage", "ConvertImageDtype", "Normalize", "Lambda", "RandomApply",
    "RandomChoice", "RandomOrder", "Resize", "Pad", "CenterCrop", "RandomCrop", "RandomResizedCrop", "FiveCrop",
    "TenCrop", "RandomHorizontalFlip", "RandomVerticalFlip", "RandomRotation", "RandomAffine", "RandomPerspective",
    "RandomErasing", "LinearTransformation", "ColorJitter", "Grayscale", "RandomGrayscale", "GaussianBlur",
    "RandomInvert", "RandomPosterize", "RandomSolarize", "RandomAdjustSharpness", "RandomAutocontrast",
    "RandomEqualize", "AutoAugment", "RandAugment", "TrivialAugmentWide", "AutoAugmentPolicy", "InterpolationMode",
    "AugMix", "ElasticTransform", "RandomTransforms",
]  # fmt: skip


class Compose(native.Compose):
    """Each of the transforms, or of any functions, in turn.

    prepare = Compose([Resize(256), CenterCrop(224), ToTensor(), Normalize(mean, std)])
    photos = ImageFolder("photos", transform=prepare)
    """


class ToTensor(native.ToTensor):
    """A PIL image or a (height, width, channels) array as (channels, height, width). Bytes become floats in [0, 1]."""

    def forward(self, pic: Image.Image | np.ndarray) -> Tensor:
        return F.to_tensor(pic)

    def _values(self, planes: np.ndarray) -> np.ndarray:
        return F._stored_values(planes.view(np.int16) if planes.dtype == np.uint16 else planes)


class PILToTensor(native.ToTensor):
    """A PIL image as (channels, height, width), with its values and their type unchanged."""

    def forward(self, pic: Image.Image) -> Tensor:
        return F.pil_to_tensor(pic)

    def _values(self, planes: np.ndarray) -> np.ndarray:
        return np.array(planes, order="C")


class ToPILImage(native.ToPILImage):
    """A (channels, height, width) tensor or a (height, width, channels) array as a PIL image."""

    def forward(self, pic: Tensor | np.ndarray) -> Image.Image:
        return F.to_pil_image(pic, self.mode)

    def __repr__(self) -> str:
        return f"ToPILImage(mode={self.mode})" if self.mode else "ToPILImage()"


class ConvertImageDtype(TransformModule):
    """Changes the type of the pixels, and scales them so that white stays white."""

    def __init__(self, dtype: torch.dtype = torch.float32) -> None:
        self.dtype = dtype

    def perform(self, image: Tensor, choice: None) -> Tensor:
        return F.convert_image_dtype(image, self.dtype)


class Normalize(native.Normalize, TransformModule):
    """`(image - mean) / std`, with a mean and a deviation for each channel. It takes floating tensors.

    Compose([ToTensor(), Normalize((0.1307,), (0.3081,))])
    """

    mean: Numbers | Tensor
    std: Numbers | Tensor
    _in_repr = ("mean", "std")

    def __init__(self, mean: Numbers | Tensor, std: Numbers | Tensor, inplace: bool = False) -> None:
        super().__init__(mean, std)
        self.inplace = inplace

    def perform(self, image: Tensor, choice: None) -> Tensor:  # type: ignore[override]  # it takes only tensors
        return F.normalize(image, self.mean, self.std, self.inplace)


class Lambda:
    """Calls a function of the user's."""

    def __init__(self, lambd: Callable[[Any], object]) -> None:
        if not callable(lambd):
            raise TypeError(f"Lambda needs a function, not {type(lambd).__name__}.")
        self.lambd = lambd

    def __call__(self, img: object) -> Any:
        return self.lambd(img)

    def __repr__(self) -> str:
        return "Lambda()"


class RandomApply(native.RandomApply, TransformModule):
    """All of the transforms with probability `p`, else none."""

    def forward(self, img: object) -> Any:
        return self.perform(img, draw_uniform() <= self.p)

    def __repr__(self) -> str:
        return listing("RandomApply", [f"p={self.p}", *self.transforms])


class RandomTransforms:
    """A base of the classes that apply some of several `transforms`."""

    def __init__(self, transforms: Sequence[Callable[..., object]]) -> None:
        self.transforms = transforms

    def __repr__(self) -> str:
        return listing(type(self).__name__, self.transforms)


class RandomOrder(RandomTransforms):
    """All of the transforms, in an order that is drawn from Python's `random`."""

    def __call__(self, img: object) -> Any:
        transforms = list(self.transforms)
        random.shuffle(transforms)
        return Compose(transforms)(img)


class RandomChoice(RandomTransforms):
    """One of the transforms, drawn from Python's `random` with the weights `p`."""

    def __init__(self, transforms: Sequence[Callable[..., object]], p: Sequence[float] | None = None) -> None:
        self.transforms, self.p = transforms, p

    def __call__(self, *args: object) -> Any:
        return random.choices(self.transforms, self.p)[0](*args)

    def __repr__(self) -> str:
        return f"{super().__repr__()}(p={self.p})"


class Resize(native.Resize, TransformModule):
    """To (height, width), or to one number for the shorter side while the longer stays within `max_size`."""

    _in_repr = ("size", "interpolation", "max_size", "antialias")


class Pad(native.Pad, TransformModule):
    """`padding` is one number, (left and right, top and bottom) or (left, top, right, bottom)."""

    _in_repr = ("padding", "fill", "padding_mode")


class CenterCrop(native.CenterCrop, TransformModule):
    """The middle of the image, which is padded with black if it is too small."""

    _in_repr = ("size",)


class RandomCrop(native.RandomCrop, TransformModule):
    """A window of `size` at a random place, after any `padding`."""

    _in_repr = ("size", "padding")

    @staticmethod
    def get_params(img: AnyPicture, output_size: Sequence[int]) -> spatial.Box:
        return spatial.draw_box(dimensions(img)[1:], pair(output_size))

    def forward(self, img: Picture) -> Picture:
        _, height, width = F.get_dimensions(img)
        for sides in self._paddings((height, width))[0]:
            img = pad(img, sides, self.fill, self.padding_mode)
        return F.crop(img, *self.get_params(img, self.size))


class RandomResizedCrop(native.RandomResizedCrop, TransformModule):
    """A region with a random share of the area (`scale`) and shape (`ratio`), resized to `size`."""

    _in_repr = ("size", "scale", "ratio", "interpolation", "antialias")

    @staticmethod
    def get_params(img: AnyPicture, scale: Sequence[float], ratio: Sequence[float]) -> spatial.Box:
        return spatial.draw_region(dimensions(img)[1:], scale, ratio)

    def _choose(self, img: AnyPicture, dimensions: Dimensions) -> object:
        return self.get_params(img, self.scale, self.ratio)

    def _text_of(self, name: str) -> object:
        value = super()._text_of(name)
        return tuple(round(bound, 4) for bound in value) if name in ("scale", "ratio") else value


class FiveCrop(TransformModule):
    """A tuple of the four corners, row by row, and the middle."""

    _in_repr = ("size",)

    def __init__(self, size: Lengths) -> None:
        self.size = pair(size)

    def perform(self, image: Picture, choice: None) -> tuple[Picture, ...]:
        return F.five_crop(image, self.size)


class TenCrop(TransformModule):
    """A tuple of the five crops of the image, and those of its mirror image."""

    _in_repr = ("size", "vertical_flip")

    def __init__(self, size: Lengths, vertical_flip: bool = False) -> None:
        self.size, self.vertical_flip = pair(size), vertical_flip

    def perform(self, image: Picture, choice: None) -> tuple[Picture, ...]:
        return F.ten_crop(image, self.size, self.vertical_flip)


class RandomHorizontalFlip(native.RandomHorizontalFlip, TransformModule):
    """Swaps left and right with probability `p`."""

    _in_repr = ("p",)


class RandomVerticalFlip(native.RandomVerticalFlip, TransformModule):
    """Swaps top and bottom with probability `p`."""

    _in_repr = ("p",)


class RandomRotation(native.RandomRotation, TransformModule):
    """Turns by an angle within `degrees`: one number for each way, or (low, high)."""

    _in_repr = ("degrees", "interpolation", "expand", "center", "fill")
    _hidden_defaults: ClassVar = {"center": None}

    @staticmethod
    def get_params(degrees: Sequence[float]) -> float:
        return draw_uniform(*degrees)

    def _choose(self, img: AnyPicture, dimensions: Dimensions) -> object:
        return self.get_params(self.degrees)


class RandomAffine(native.RandomAffine, TransformModule):
    """Turns, shifts, scales and shears at random. `translate` is in shares of (width, height)."""

    _in_repr = ("degrees", "translate", "scale", "shear", "interpolation", "fill", "center")
    _hidden_defaults: ClassVar = {
        "translate": None, "scale": None, "shear": None, "interpolation": "nearest", "fill": 0, "center": None
    }  # fmt: skip

    @staticmethod
    def get_params(
        degrees: Sequence[float],
        translate: Sequence[float] | None,
        scale_ranges: Sequence[float] | None,
        shears: Sequence[float] | None,
        img_size: Sequence[int],
    ) -> spatial.Affine:
        return spatial.draw_affine(degrees, translate, scale_ranges, shears, (img_size[1], img_size[0]))

    def _choose(self, img: AnyPicture, dimensions: Dimensions) -> object:
        return self.get_params(self.degrees, self.translate, self.scale, self.shear, [dimensions[2], dimensions[1]])


class RandomPerspective(native.RandomPerspective, TransformModule):
    """With probability `p`, moves each corner inwards by up to `distortion_scale` of the way to the middle."""

    _in_repr = ("p",)

    @staticmethod
    def get_params(width: int, height: int, distortion_scale: float) -> tuple[list[list[int]], list[list[int]]]:
        return spatial.draw_corners(width, height, distortion_scale)

    def _choose(self, img: AnyPicture, dimensions: Dimensions) -> object:
        return draw_uniform() < self.p and self.get_params(dimensions[2], dimensions[1], self.distortion_scale)


class RandomErasing(native.RandomErasing, TransformModule):
    """With probability `p`, covers a rectangle with `value`: a number, one for each channel, or "random" noise."""

    _in_repr = ("p", "scale", "ratio", "value", "inplace")

    def __init__(
        self,
        p: float = 0.5,
        scale: Sequence[float] = (0.02, 0.33),
        ratio: Sequence[float] = (0.3, 3.3),
        value: Numbers | str = 0,
        inplace: bool = False,
    ) -> None:
        super().__init__(p, scale, ratio, value)
        self.inplace = inplace

    @staticmethod
    def get_params(
        img: Tensor, scale: Sequence[float], ratio: Sequence[float], value: Sequence[float] | None = None
    ) -> tuple[int, int, int, int, Tensor]:
        """Top, left, height, width and what covers them, which is noise without a `value`. If none fits, the image."""
        patch = native.RandomErasing(1, scale, ratio, "random" if value is None else value).draw_patch(dimensions(img))
        if patch is None:
            return 0, 0, img.shape[-2], img.shape[-1], img
        top, left, height, width, cover = patch
        return top, left, height, width, torch.tensor(cover if value is None else [[[level]] for level in value])

    def _choose(self, img: AnyPicture, dimensions: Dimensions) -> object:
        if type(self).get_params is RandomErasing.get_params or not isinstance(img, Tensor):
            return self.draw(dimensions)
        value = None if isinstance(self.value, str) else np.ravel(np.asarray(self.value)).astype(float).tolist()
        return draw_uniform() < self.p and self.get_params(img, self.scale, self.ratio, value)

    def perform(self, image: Any, choice: Any) -> Any:
        if not choice:
            return image
        top, left, height, width, value = choice
        return F.erase(image, top, left, height, width, value, self.inplace)


class LinearTransformation(TransformModule):
    """Subtracts `mean_vector` from the flattened image, and multiplies by a matrix, as whitening does."""

    def __init__(self, transformation_matrix: Tensor, mean_vector: Tensor) -> None:
        self.transformation_matrix, self.mean_vector = transformation_matrix, mean_vector

    def perform(self, image: BaseTensor, choice: None) -> BaseTensor:
        centred = ops.flatten(image, -3, -1) - self.mean_vector
        return ops.reshape(centred @ ops.astype(self.transformation_matrix, ops.dtype(centred)), ops.shape(image))


class ColorJitter(native.ColorJitter, TransformModule):
    """Random adjustments, in a random order. Each is a (low, high) range, or how far it may go from no change."""

    _in_repr = ("brightness", "contrast", "saturation", "hue")

    @staticmethod
    def get_params(
        brightness: Sequence[float] | None,
        contrast: Sequence[float] | None,
        saturation: Sequence[float] | None,
        hue: Sequence[float] | None,
    ) -> tuple[Tensor, *tuple[float | None, ...]]:
        order, *amounts = photometric.draw_jitter(brightness, contrast, saturation, hue)
        return ops.as_class(ops.asarray(order, device="cpu"), Tensor), *amounts

    def _choose(self, img: AnyPicture, dimensions: Dimensions) -> object:
        order, *amounts = self.get_params(self.brightness, self.contrast, self.saturation, self.hue)
        return np.asarray(order).tolist(), *amounts


class Grayscale(native.Grayscale, TransformModule):
    """Keeps only the brightness, in 1 channel or in 3 equal ones."""

    _in_repr = ("num_output_channels",)


class RandomGrayscale(native.RandomGrayscale, TransformModule):
    """Removes the colours with probability `p`. The number of channels stays the same."""

    _in_repr = ("p",)


class GaussianBlur(native.GaussianBlur, TransformModule):
    """Blurs with an odd `kernel_size`, and a `sigma` that is a number or a range to draw from."""

    _in_repr = ("kernel_size", "sigma")

    @staticmethod
    def get_params(sigma_min: float, sigma_max: float) -> float:
        return draw_uniform(sigma_min, sigma_max)

    def _choose(self, img: AnyPicture, dimensions: Dimensions) -> object:
        return self.get_params(*self.sigma)


class RandomInvert(Sometimes, TransformModule):
    """Gives the negative with probability `p`."""

    _in_repr = ("p",)

    def _change(self, image: Picture) -> Picture:
        return F.invert(image)


class RandomAutocontrast(Sometimes, TransformModule):
    """With probability `p`, stretches each channel from black to white."""

    _in_repr = ("p",)

    def _change(self, image: Picture) -> Picture:
        return F.autocontrast(image)


class RandomEqualize(Sometimes, TransformModule):
    """With probability `p`, makes each channel's levels about equally common."""

    _in_repr = ("p",)

    def _change(self, image: Picture) -> Picture:
        return F.equalize(image)


class _WithAmount(Sometimes, TransformModule):
    def __repr__(self) -> str:
        return super().__repr__().replace(", ", ",")


class RandomPosterize(_WithAmount):
    """With probability `p`, keeps only the highest `bits` of each pixel."""

    _in_repr = ("bits", "p")

    def __init__(self, bits: int, p: float = 0.5) -> None:
        super().__init__(p)
        self.bits = bits

    def _change(self, image: Picture) -> Picture:
        return F.posterize(image, self.bits)


class RandomSolarize(_WithAmount):
    """With probability `p`, inverts the pixels at or above `threshold`."""

    _in_repr = ("threshold", "p")

    def __init__(self, threshold: float, p: float = 0.5) -> None:
        super().__init__(p)
        self.threshold = threshold

    def _change(self, image: Picture) -> Picture:
        return F.solarize(image, self.threshold)


class RandomAdjustSharpness(_WithAmount):
    """With probability `p`, blurs (a factor below 1) or sharpens."""

    _in_repr = ("sharpness_factor", "p")

    def __init__(self, sharpness_factor: float, p: float = 0.5) -> None:
        super().__init__(p)
        self.sharpness_factor = sharpness_factor

    def _change(self, image: Picture) -> Picture:
        return F.adjust_sharpness(image, self.sharpness_factor)


class AutoAugmentPolicy(str, Enum):  # noqa: UP042 (it prints as its name)
    """The dataset on which a policy of AutoAugment was learned."""

    IMAGENET = "imagenet"
    CIFAR10 = "cifar10"
    SVHN = "svhn"


class _Policy(TransformModule):
    def __new__(cls, *args: object, **kwargs: object) -> Self:
        for name in ("_augmentation_space", "_AUGMENTATION_SPACE", "_get_policies"):
            if hasattr(cls, name):
                raise UnsupportedError(
                    f"pangrad's policies have fixed operations, so {cls.__name__}.{name} can't apply."
                )
        return super().__new__(cls, *args, **kwargs)

    def _text_of(self, name: str) -> object:
        return AutoAugmentPolicy(self.policy) if name == "policy" else getattr(self, name)


class AutoAugment(native.AutoAugment, _Policy):
    """Two operations from a learned policy, by Cubuk and others (2019)."""

    _in_repr = ("policy", "fill")


class RandAugment(native.RandAugment, _Policy):
    """`num_ops` random operations at one magnitude, by Cubuk and others (2020)."""

    _in_repr = ("num_ops", "magnitude", "num_magnitude_bins", "interpolation", "fill")


class TrivialAugmentWide(native.TrivialAugmentWide, _Policy):
    """One random operation at a random magnitude, by Müller and Hutter (2021)."""

    _in_repr = ("num_magnitude_bins", "interpolation", "fill")


_MIXED = ("shear_x", "shear_y", "shift_x", "shift_y", "rotate", "posterize", "solarize", "autocontrast", "equalize")


class AugMix(policies._Policy, _Policy):
    """A random blend of an image with several chains of operations on it, by Hendrycks and others (2020)."""

    _in_repr = ("severity", "mixture_width", "chain_depth", "alpha", "all_ops", "interpolation", "fill")
    interpolation: Any

    def __init__(
        self, severity: int = 3, mixture_width: int = 3, chain_depth: int = -1, alpha: float = 1.0,
        all_ops: bool = True, interpolation: Interpolation = "bilinear", fill: Fill = None,
    ) -> None:  # fmt: skip
        if not 1 <= severity <= 10:
            raise ValueError(f"The severity must be between [1, 10]. Got {severity} instead.")
        self.interpolation, self.fill, self.severity, self.mixture_width = interpolation, fill, severity, mixture_width
        self.chain_depth, self.alpha, self.all_ops = chain_depth, alpha, all_ops

    def _strongest(self, dimensions: Dimensions) -> dict[str, float]:
        return super()._strongest(dimensions) | {"shift_x": dimensions[2] / 3, "shift_y": dimensions[1] / 3}

    def _draw_step(self, dimensions: Dimensions) -> Step:
        names = (*_MIXED, "brightness", "saturation", "contrast", "sharpness") if self.all_ops else _MIXED
        name = names[draw_integer(0, len(names))]
        level = draw_integer(0, self.severity) if name in self._strongest(dimensions) else 0
        _, amount = self._step(name, level, 10, name in SIGNED and self._draw_negative(), dimensions)
        return name, amount + 4 if name == "posterize" else amount  # it starts from 4 bits

    def _axes_of_one(self, image: Tensor) -> int:
        """How many of the last axes belong to one sample, which gets its own weights."""
        return max(3, image.ndim - 1)

    def draw(self, dimensions: Dimensions) -> None:
        """The choices depend on the size of the batch, so `perform` draws them."""

    def perform(self, image: Any, choice: Any) -> Any:
        if not isinstance(image, Tensor):
            return F.to_pil_image(self.perform(F.pil_to_tensor(image), choice))
        axes = self._axes_of_one(image)
        batch = image.reshape(-1, *image.shape[-axes:])
        kept, shares = (
            torch.tensor([draw_dirichlet([self.alpha] * count) for _ in batch], device=image.device)
            for count in (2, self.mixture_width)
        )
        weights = torch.cat([kept[:, :1], shares * kept[:, 1:]], 1).T.reshape(-1, len(batch), *[1] * axes)
        mixed, dimensions = weights[0] * batch, (image.shape[-3], image.shape[-2], image.shape[-1])
        for weight in weights[1:]:
            depth = self.chain_depth if self.chain_depth > 0 else draw_integer(1, 4)
            mixed += weight * super().perform(batch, [self._draw_step(dimensions) for _ in range(depth)])
        return mixed.reshape(image.shape).to(image.dtype)


class ElasticTransform(TransformModule):
    """Moves each pixel by noise of strength `alpha`, which is smoothed over `sigma` pixels."""

    _in_repr = ("alpha", "sigma", "interpolation", "fill")

    def __init__(
        self, alpha: Numbers = 50.0, sigma: Numbers = 5.0, interpolation: Interpolation = "bilinear", fill: Fill = 0
    ) -> None:
        self.alpha, self.sigma = ([float(each) for each in pair(given)] for given in (alpha, sigma))
        self.interpolation, self.fill = interpolation, fill

    @staticmethod
    def get_params(alpha: Sequence[float], sigma: Sequence[float], size: Sequence[int]) -> Tensor:
        """A random displacement for each pixel, across and then down."""
        shifts = []
        for strength, spread, side in zip(alpha, sigma, reversed(size), strict=True):
            noise = torch.rand(1, *size, device="cpu") * 2 - 1
            smooth = F.gaussian_blur(noise, int(8 * spread + 1) | 1, sigma) if spread > 0 else noise
            shifts.append(smooth * strength / side)
        return torch.stack(shifts, -1)

    def forward(self, tensor: Picture) -> Picture:
        displacement = self.get_params(self.alpha, self.sigma, F.get_dimensions(tensor)[1:])
        return F.elastic_transform(tensor, displacement, self.interpolation, self.fill)


publish("torchvision.transforms.autoaugment", AutoAugmentPolicy, AugMix)
publish("torchvision.transforms.transforms", RandomTransforms, ElasticTransform)
publish_transforms(
    "torchvision.transforms.transforms", Compose, ToTensor, PILToTensor, ToPILImage, ConvertImageDtype, Normalize,
    Lambda, RandomApply, RandomOrder, RandomChoice, Resize, Pad, CenterCrop, RandomCrop, RandomResizedCrop, FiveCrop,
    TenCrop, RandomHorizontalFlip, RandomVerticalFlip, RandomRotation, RandomAffine, RandomPerspective, RandomErasing,
    LinearTransformation, ColorJitter, Grayscale, RandomGrayscale, GaussianBlur, RandomInvert, RandomAutocontrast,
    RandomEqualize, RandomPosterize, RandomSolarize, RandomAdjustSharpness, AutoAugment, RandAugment,
    TrivialAugmentWide,
)  # fmt: skip
