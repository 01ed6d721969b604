"""torchvision.transforms.v2.functional: the first version's functions, which here keep an Image's or a Mask's class."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable
from typing import Any

import numpy as np

from pangrad import ops
from pangrad.core import dtypes
from pangrad.core.host import adopt
from pangrad.core.tensor import BaseTensor
from pangrad.dialects.torch._tensor import Tensor
from pangrad.dialects.torchvision import tv_tensors
from pangrad.dialects.torchvision.transforms import functional as v1
from pangrad.dialects.torchvision.transforms.functional import InterpolationMode
from pangrad.dialects.torchvision.transforms.v2._transform import rewrapped
from pangrad.vision.images import planes_of

_MOVING = ("resize", "pad", "crop", "center_crop", "resized_crop", "hflip", "vflip", "five_crop", "ten_crop", "rotate",
          "affine", "perspective")  # fmt: skip
_PLAIN = ("get_dimensions", "get_image_size", "get_image_num_channels", "to_tensor", "pil_to_tensor", "to_pil_image")


def _keeping_class(function: Callable[..., Any]) -> Callable[..., Any]:
    signature = inspect.signature(function)

    @functools.wraps(function)
    def call(inpt: Any, *args: Any, **kwargs: Any) -> Any:
        if not isinstance(inpt, tv_tensors.Mask):
            return rewrapped(function(inpt, *args, **kwargs), inpt)
        if function.__name__ not in _MOVING:
            return inpt
        arguments = signature.bind(inpt, *args, **kwargs).arguments
        nearest = {"interpolation": InterpolationMode.NEAREST} if "interpolation" in signature.parameters else {}
        if function is v1.resize and arguments.get("interpolation") == InterpolationMode.NEAREST_EXACT:
            nearest = {}
        return rewrapped(function(**arguments | nearest), inpt)

    return call


_FUNCTIONS = {name: getattr(v1, name) for name in v1.__all__ if name != "InterpolationMode"}
globals().update({name: found if name in _PLAIN else _keeping_class(found) for name, found in _FUNCTIONS.items()})
horizontal_flip, vertical_flip = _keeping_class(v1.hflip), _keeping_class(v1.vflip)
get_num_channels = v1.get_image_num_channels


def _is_floating(img: Any) -> bool:
    return isinstance(img, BaseTensor) and dtypes.is_floating(ops.dtype(img))


@_keeping_class
def posterize(img: Any, bits: int) -> Any:
    if not _is_floating(img):
        return v1.posterize(img, bits)
    return ops.clip(ops.floor(img * 2**bits), 0, 2**bits - 1) / 2**bits


@_keeping_class
def equalize(img: Any) -> Any:
    if not _is_floating(img):
        return v1.equalize(img)
    return v1.convert_image_dtype(v1.equalize(v1.convert_image_dtype(img, dtypes.uint8)), img.dtype)


def get_size(inpt: Any) -> list[int]:
    return v1.get_dimensions(inpt)[1:]


def to_image(inpt: Any) -> Any:
    if isinstance(inpt, np.ndarray):
        inpt = adopt(np.array(planes_of(inpt), order="C"), Tensor)
    return tv_tensors.Image(inpt)


def to_dtype(inpt: Any, dtype: Any = dtypes.float32, scale: bool = False) -> Any:
    scaled = scale and not isinstance(inpt, tv_tensors.Mask)
    return rewrapped(v1.convert_image_dtype(inpt, dtype) if scaled else inpt.to(dtype), inpt)


__all__ = ["horizontal_flip", "vertical_flip", "get_num_channels", "get_size", "to_image", "to_dtype"]
__all__ += v1.__all__
