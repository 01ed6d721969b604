"""Transforms of pictures. With `keys`, one takes a tuple, and changes each "image" in it in the same way."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from pangrad.core.tensor import BaseTensor
from pangrad.dialects.declare import paths
from pangrad.dialects.paddle.vision.transforms import functional
from pangrad.dialects.paddle.vision.transforms.functional import (
    adjust_brightness,
    adjust_contrast,
    adjust_hue,
    adjust_saturation,
    affine,
    center_crop,
    crop,
    erase,
    hflip,
    normalize,
    pad,
    resize,
    rotate,
    to_grayscale,
    to_tensor,
    vflip,
)
from pangrad.vision import transforms as _engine
from pangrad.vision.transforms.functional import dimensions as _dimensions

paths(__name__, {"transforms": "."})


class Compose:
    def __init__(self, transforms: Sequence[Callable[[Any], Any]]) -> None:
        self.transforms = transforms

    def __call__(self, data: Any) -> Any:
        for transform in self.transforms:
            data = transform(data)
        return data


class BaseTransform:
    """A subclass defines `_apply_image`, or another key's method, and perhaps `_get_params` for a shared draw."""

    def __init__(self, keys: Sequence[str] | None = None) -> None:
        self.keys = keys or ("image",)

    def _get_params(self, inputs: tuple[Any, ...]) -> Any:
        return None

    def __call__(self, inputs: Any) -> Any:
        fields = inputs if isinstance(inputs, tuple) else (inputs,)
        self.params, outputs = self._get_params(fields), list(fields)
        for place, key in enumerate(self.keys[: len(fields)]):
            if apply := getattr(self, f"_apply_{key}", None):
                outputs[place] = apply(fields[place])
        return outputs[0] if len(outputs) == 1 else tuple(outputs)


class ToTensor(BaseTransform):
    def __init__(self, data_format: str = "CHW", keys: Any = None) -> None:
        super().__init__(keys)
        self.data_format = data_format

    def _apply_image(self, img: Any) -> Any:
        return to_tensor(img, self.data_format)


class Transpose(BaseTransform):
    def __init__(self, order: Sequence[int] = (2, 0, 1), keys: Any = None) -> None:
        super().__init__(keys)
        self.order = order

    def _apply_image(self, img: Any) -> Any:
        return (img if isinstance(img, BaseTensor) else np.atleast_3d(img)).transpose(self.order)  # type: ignore[union-attr]


class Normalize(BaseTransform):
    """A single number stands for three channels."""

    def __init__(
        self, mean: Any = 0.0, std: Any = 1.0, data_format: str = "CHW", to_rgb: bool = False, keys: Any = None
    ) -> None:
        super().__init__(keys)
        self.mean, self.std = ([values] * 3 if np.isscalar(values) else values for values in (mean, std))
        self.data_format, self.to_rgb = data_format, to_rgb

    def _apply_image(self, img: Any) -> Any:
        return normalize(img, self.mean, self.std, self.data_format, self.to_rgb)


class Resize(BaseTransform):
    def __init__(self, size: Any, interpolation: str = "bilinear", keys: Any = None) -> None:
        super().__init__(keys)
        self.size, self.interpolation = size, interpolation

    def _apply_image(self, img: Any) -> Any:
        return resize(img, self.size, self.interpolation)


class _Borrowed(BaseTransform):
    """Runs one of the engine's transforms."""

    def __init__(self, transform: Any, keys: Any) -> None:
        super().__init__(keys)
        self._transform = transform

    def _get_params(self, inputs: tuple[Any, ...]) -> Any:
        return self._transform.draw(_dimensions(inputs[self.keys.index("image")]))

    def _apply_image(self, img: Any) -> Any:
        return self._transform.perform(img, self.params)


class CenterCrop(_Borrowed):
    def __init__(self, size: Any, keys: Any = None) -> None:
        super().__init__(_engine.CenterCrop(size), keys)


class Pad(BaseTransform):
    def __init__(self, padding: Any, fill: Any = 0, padding_mode: str = "constant", keys: Any = None) -> None:
        super().__init__(keys)
        self.padding, self.fill, self.padding_mode = padding, fill, padding_mode

    def _apply_image(self, img: Any) -> Any:
        return pad(img, self.padding, self.fill, self.padding_mode)


class Grayscale(_Borrowed):
    def __init__(self, num_output_channels: int = 1, keys: Any = None) -> None:
        super().__init__(_engine.Grayscale(num_output_channels), keys)


class RandomCrop(_Borrowed):
    def __init__(
        self,
        size: Any,
        padding: Any = None,
        pad_if_needed: bool = False,
        fill: Any = 0,
        padding_mode: str = "constant",
        keys: Any = None,
    ) -> None:
        super().__init__(_engine.RandomCrop(size, padding, pad_if_needed, fill, padding_mode), keys)


class RandomResizedCrop(_Borrowed):
    def __init__(
        self,
        size: Any,
        scale: Any = (0.08, 1.0),
        ratio: Any = (3 / 4, 4 / 3),
        interpolation: str = "bilinear",
        keys: Any = None,
    ) -> None:
        super().__init__(_engine.RandomResizedCrop(size, scale, ratio, interpolation), keys)


class RandomHorizontalFlip(_Borrowed):
    def __init__(self, prob: float = 0.5, keys: Any = None) -> None:
        super().__init__(_engine.RandomHorizontalFlip(prob), keys)


class RandomVerticalFlip(_Borrowed):
    def __init__(self, prob: float = 0.5, keys: Any = None) -> None:
        super().__init__(_engine.RandomVerticalFlip(prob), keys)


class RandomRotation(_Borrowed):
    def __init__(
        self,
        degrees: Any,
        interpolation: str = "nearest",
        expand: bool = False,
        center: Any = None,
        fill: Any = 0,
        keys: Any = None,
    ) -> None:
        super().__init__(_engine.RandomRotation(degrees, interpolation, expand, center, fill), keys)


class RandomAffine(_Borrowed):
    def __init__(
        self,
        degrees: Any,
        translate: Any = None,
        scale: Any = None,
        shear: Any = None,
        interpolation: str = "nearest",
        fill: Any = 0,
        center: Any = None,
        keys: Any = None,
    ) -> None:
        super().__init__(_engine.RandomAffine(degrees, translate, scale, shear, interpolation, fill, center), keys)


class RandomPerspective(_Borrowed):
    def __init__(
        self,
        prob: float = 0.5,
        distortion_scale: float = 0.5,
        interpolation: str = "nearest",
        fill: Any = 0,
        keys: Any = None,
    ) -> None:
        super().__init__(_engine.RandomPerspective(distortion_scale, prob, interpolation, fill), keys)


class RandomErasing(_Borrowed):
    def __init__(
        self,
        prob: float = 0.5,
        scale: Any = (0.02, 0.33),
        ratio: Any = (0.3, 3.3),
        value: Any = 0,
        inplace: bool = False,
        keys: Any = None,
    ) -> None:
        super().__init__(_engine.RandomErasing(prob, scale, ratio, value), keys)


class ColorJitter(_Borrowed):
    def __init__(
        self, brightness: Any = 0, contrast: Any = 0, saturation: Any = 0, hue: Any = 0, keys: Any = None
    ) -> None:
        super().__init__(_engine.ColorJitter(brightness, contrast, saturation, hue), keys)


class BrightnessTransform(ColorJitter):
    def __init__(self, value: Any, keys: Any = None) -> None:
        super().__init__(brightness=value, keys=keys)


class ContrastTransform(ColorJitter):
    def __init__(self, value: Any, keys: Any = None) -> None:
        super().__init__(contrast=value, keys=keys)


class SaturationTransform(ColorJitter):
    def __init__(self, value: Any, keys: Any = None) -> None:
        super().__init__(saturation=value, keys=keys)


class HueTransform(ColorJitter):
    def __init__(self, value: Any, keys: Any = None) -> None:
        super().__init__(hue=value, keys=keys)


__all__ = [
    *functional.__all__,
    *(
        name
        for name, value in list(globals().items())
        if getattr(value, "__module__", None) == __name__ and name[0].isupper()
    ),
]
