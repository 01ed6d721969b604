"""Transforms of (height, width, channels) arrays and of PIL images."""

from __future__ import annotations

import enum
import io
from collections.abc import Callable
from typing import Any

import numpy as np
from PIL import Image

from pangrad import ops
from pangrad.core.errors import ShapeError
from pangrad.dialects.mindspore._types import native
from pangrad.dialects.mindspore.dataset import config
from pangrad.dialects.mindspore.dataset.transforms import TypeCast, uniform
from pangrad.vision import transforms as engine
from pangrad.vision.images import load_image
from pangrad.vision.transforms import functional as F
from pangrad.vision.transforms.spatial import draw_affine

__all__ = [
    *(
        "Inter",
        "Border",
        "Decode",
        "ToPIL",
        "ToNumpy",
        "ToType",
        "ToTensor",
        "HWC2CHW",
        "Rescale",
        "Normalize",
        "Resize",
    ),
    *("CenterCrop", "Crop", "Pad", "RandomCrop", "RandomResizedCrop", "RandomCropDecodeResize", "HorizontalFlip"),
    *("VerticalFlip", "RandomHorizontalFlip", "RandomVerticalFlip", "Rotate", "RandomRotation", "RandomAffine"),
    *("RandomColorAdjust", "Grayscale", "RandomGrayscale", "GaussianBlur", "Invert", "Equalize", "AutoContrast"),
    *("RandomErasing", "CutOut", "ImageReadMode", "read_file", "read_image"),
]


class Inter(enum.IntEnum):
    NEAREST, ANTIALIAS, LINEAR, CUBIC, AREA, PILCUBIC = 0, 1, 2, 3, 4, 5
    BILINEAR, BICUBIC = 2, 3


class ImageReadMode(enum.IntEnum):
    UNCHANGED, GRAYSCALE, COLOR = 0, 1, 2


def read_file(filename: str) -> np.ndarray:
    return np.fromfile(filename, np.uint8)


def read_image(filename: str, mode: ImageReadMode = ImageReadMode.UNCHANGED) -> np.ndarray:
    with Image.open(filename) as image:
        grey = mode == ImageReadMode.GRAYSCALE or (mode == ImageReadMode.UNCHANGED and image.mode in ("1", "L"))
        return np.atleast_3d(np.array(image.convert("L" if grey else "RGB")))


class Border(enum.StrEnum):
    CONSTANT, EDGE, REFLECT, SYMMETRIC = "constant", "edge", "reflect", "symmetric"


def _resampling(interpolation: Inter) -> dict[str, Any]:
    method = {Inter.NEAREST: "nearest", Inter.CUBIC: "bicubic", Inter.PILCUBIC: "bicubic"}.get(
        interpolation, "bilinear"
    )
    return {"interpolation": method, "antialias": interpolation in (Inter.ANTIALIAS, Inter.AREA, Inter.PILCUBIC)}


class _Transform:
    """One of the engine's transforms, which draws from the datasets' own generator."""

    def __init__(self, function: Callable[[Any], Any]) -> None:
        self._function = function

    def __call__(self, image: Any) -> Any:
        with ops.random.drawing_from(config.drawing()):
            return self._function(image if isinstance(image, Image.Image) else np.asarray(image))


class Decode:
    def __init__(self, to_pil: bool = False, *, rgb: bool = True) -> None:
        self.to_pil = to_pil

    def __call__(self, content: Any) -> Any:
        image = load_image(io.BytesIO(bytes(content)))
        return image if self.to_pil else np.array(image)


class ToPIL:
    def __call__(self, image: Any) -> Image.Image:
        if isinstance(image, Image.Image):
            return image
        return Image.fromarray(image[..., 0] if image.shape[2:] == (1,) else image)


class ToNumpy:
    def __call__(self, image: Any) -> np.ndarray:
        return np.array(image)


class ToType(TypeCast):
    pass


class HWC2CHW:
    def __call__(self, image: Any) -> np.ndarray:
        image = np.asarray(image)
        if image.ndim not in (2, 3):
            raise ShapeError(f"HWC2CHW takes one decoded image, (height, width, channels), not shape {image.shape}.")
        return image if image.ndim == 2 else image.transpose(2, 0, 1)


class ToTensor:
    def __init__(self, output_type: Any = np.float32) -> None:
        self._dtype = native(output_type)

    def __call__(self, image: Any) -> np.ndarray:
        return (HWC2CHW()(np.atleast_3d(image)) / np.float32(255)).astype(self._dtype)


class Rescale:
    def __init__(self, rescale: float, shift: float) -> None:
        self.rescale, self.shift = np.float32(rescale), np.float32(shift)

    def __call__(self, image: Any) -> np.ndarray:
        return np.asarray(image, np.float32) * self.rescale + self.shift


class Normalize:
    def __init__(self, mean: Any, std: Any, is_hwc: bool = True) -> None:
        if len(mean) != len(std) or not all(std):
            raise ValueError(f"Normalize needs one mean for each std, and no std of zero, but got {mean} and {std}.")
        shape = (-1,) if is_hwc else (-1, 1, 1)
        self.mean, self.std, self.is_hwc = (
            np.reshape(np.float32(mean), shape),
            np.reshape(np.float32(std), shape),
            is_hwc,
        )

    def __call__(self, image: Any) -> np.ndarray:
        image = np.asarray(image, np.float32)
        channels = 1 if image.ndim < 3 else image.shape[-1 if self.is_hwc else -3]
        if len(self.mean) not in (1, channels):
            raise ShapeError(
                f"Normalize has {len(self.mean)} means, but got shape {image.shape} with is_hwc={self.is_hwc}."
            )
        return (image - self.mean) / self.std


class Resize(_Transform):
    def __init__(self, size: Any, interpolation: Inter = Inter.LINEAR) -> None:
        super().__init__(engine.Resize(size, **_resampling(interpolation)))


class CenterCrop(_Transform):
    def __init__(self, size: Any) -> None:
        def crop(image: Any) -> Any:
            # Of an odd margin, an array keeps the smaller half before the crop; the engine rounds to even.
            wanted, have = F.pair(size), F.dimensions(image)[1:]
            if isinstance(image, Image.Image):
                return F.center_crop(image, size)
            return F.crop(image, (have[0] - wanted[0]) // 2, (have[1] - wanted[1]) // 2, *wanted)

        super().__init__(crop)


class Crop(_Transform):
    def __init__(self, coordinates: tuple[int, int], size: Any) -> None:
        super().__init__(lambda image: F.crop(image, *coordinates, *F.pair(size)))


class Pad(_Transform):
    def __init__(self, padding: Any, fill_value: Any = 0, padding_mode: Border = Border.CONSTANT) -> None:
        super().__init__(engine.Pad(padding, fill_value, padding_mode.value))


class RandomCrop(_Transform):
    def __init__(
        self,
        size: Any,
        padding: Any = None,
        pad_if_needed: bool = False,
        fill_value: Any = 0,
        padding_mode: Border = Border.CONSTANT,
    ) -> None:
        super().__init__(engine.RandomCrop(size, padding, pad_if_needed, fill_value, padding_mode.value))


class RandomResizedCrop(_Transform):
    def __init__(
        self,
        size: Any,
        scale: Any = (0.08, 1.0),
        ratio: Any = (3 / 4, 4 / 3),
        interpolation: Inter = Inter.LINEAR,
        max_attempts: int = 10,
    ) -> None:
        super().__init__(engine.RandomResizedCrop(size, scale, ratio, **_resampling(interpolation)))


class RandomCropDecodeResize(RandomResizedCrop):
    def __call__(self, image: Any) -> Any:
        return super().__call__(Decode()(image))


class RandomHorizontalFlip(_Transform):
    def __init__(self, prob: float = 0.5) -> None:
        super().__init__(engine.RandomHorizontalFlip(prob))


class RandomVerticalFlip(_Transform):
    def __init__(self, prob: float = 0.5) -> None:
        super().__init__(engine.RandomVerticalFlip(prob))


class HorizontalFlip(_Transform):
    def __init__(self) -> None:
        super().__init__(F.hflip)


class VerticalFlip(_Transform):
    def __init__(self) -> None:
        super().__init__(F.vflip)


class RandomRotation(_Transform):
    def __init__(
        self,
        degrees: Any,
        resample: Inter = Inter.NEAREST,
        expand: bool = False,
        center: Any = None,
        fill_value: Any = 0,
    ) -> None:
        super().__init__(
            engine.RandomRotation(degrees, _resampling(resample)["interpolation"], expand, center, fill_value)
        )


class Rotate(RandomRotation):
    def __init__(self, degrees: float, *args: Any, **kwargs: Any) -> None:
        super().__init__((degrees, degrees), *args, **kwargs)


class RandomAffine(_Transform):
    def __init__(
        self,
        degrees: Any,
        translate: Any = None,
        scale: Any = None,
        shear: Any = None,
        resample: Inter = Inter.NEAREST,
        fill_value: Any = 0,
    ) -> None:
        def transform(image: Any) -> Any:
            _, height, width = F.dimensions(image)
            angle, _, factor, slant = draw_affine(turns, None, scale, slants, (height, width))
            shift = (round(uniform(*shifts[:2]) * width), round(uniform(*shifts[2:]) * height))
            return F.affine(image, angle, shift, factor, slant, _resampling(resample)["interpolation"], fill_value)

        turns, slants = ((-x, x) if isinstance(x, int | float) else x for x in (degrees, shear))
        shifts = (*(translate or ()), 0, 0, 0, 0)[:4]  # the least and the most, across and then down
        super().__init__(transform)


class RandomColorAdjust(_Transform):
    def __init__(
        self, brightness: Any = (1, 1), contrast: Any = (1, 1), saturation: Any = (1, 1), hue: Any = (0, 0)
    ) -> None:
        super().__init__(engine.ColorJitter(brightness, contrast, saturation, hue))


class Grayscale(_Transform):
    def __init__(self, num_output_channels: int = 1) -> None:
        super().__init__(engine.Grayscale(num_output_channels))


class RandomGrayscale(_Transform):
    def __init__(self, prob: float = 0.1) -> None:
        super().__init__(engine.RandomGrayscale(prob))


class GaussianBlur(_Transform):
    def __init__(self, kernel_size: Any, sigma: Any = None) -> None:
        super().__init__(lambda image: F.gaussian_blur(image, kernel_size, sigma))


class Invert(_Transform):
    def __init__(self) -> None:
        super().__init__(F.invert)


class Equalize(_Transform):
    def __init__(self) -> None:
        super().__init__(F.equalize)


class AutoContrast(_Transform):
    def __init__(self) -> None:
        super().__init__(F.autocontrast)


class RandomErasing(_Transform):
    """Of a (channels, height, width) array."""

    def __init__(self, prob: float = 0.5, scale: Any = (0.02, 0.33), ratio: Any = (0.3, 3.3), value: Any = 0) -> None:
        erase = engine.RandomErasing(prob, scale, ratio, value)
        super().__init__(lambda planes: ops.to_numpy(erase(ops.asarray(planes, device="cpu"))))


class CutOut:
    def __init__(self, length: int, num_patches: int = 1, is_hwc: bool = True) -> None:
        self.length, self.num_patches, self.is_hwc = length, num_patches, is_hwc

    def __call__(self, image: Any) -> np.ndarray:
        image = np.array(image)
        pixels = image if self.is_hwc else image.transpose(1, 2, 0)
        for _ in range(self.num_patches):
            top, left = (int(uniform(0, size)) - self.length // 2 for size in pixels.shape[:2])
            pixels[max(top, 0) : top + self.length, max(left, 0) : left + self.length] = 0
        return image
