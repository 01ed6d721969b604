"""The v2 transforms between kinds of image and types of pixel."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from PIL import Image

import pangrad.dialects.torchvision.transforms.transforms as v1
import pangrad.dialects.torchvision.transforms.v2.functional as F
from pangrad import ops
from pangrad.core import trees
from pangrad.core.tensor import BaseTensor
from pangrad.dialects import torch
from pangrad.dialects.torch._tensor import Tensor
from pangrad.dialects.torch._types import element_type
from pangrad.dialects.torchvision import tv_tensors
from pangrad.dialects.torchvision._pictures import AnyPicture
from pangrad.dialects.torchvision.transforms.v2._transform import (
    ANNOTATIONS,
    Adapted,
    Params,
    Transform,
    rewrapped,
    sample_of,
)
from pangrad.vision.transforms import colour


class ToTensor(Transform, v1.ToTensor):
    """A PIL image or a (height, width, channels) array as (channels, height, width). Bytes become floats in [0, 1]."""

    _transformed_types = (Image.Image, np.ndarray)

    def transform(self, inpt: Image.Image | np.ndarray, params: Params) -> Tensor:
        return F.to_tensor(inpt)


class PILToTensor(Transform, v1.PILToTensor):
    """A PIL image as (channels, height, width), with its values and their type unchanged."""

    _transformed_types = (Image.Image,)

    def transform(self, inpt: Image.Image, params: Params) -> Tensor:
        return F.pil_to_tensor(inpt)


class ToImage(Transform, v1.PILToTensor):
    """A tensor, a PIL image or a (height, width, channels) array as an Image, with its values unchanged."""

    _transformed_types = (BaseTensor, Image.Image, np.ndarray)

    def transform(self, inpt: Tensor | Image.Image | np.ndarray, params: Params) -> Tensor:
        return inpt if isinstance(inpt, tv_tensors.TVTensor) else F.to_image(inpt)


class ToPILImage(Transform):
    """A (channels, height, width) tensor or a (height, width, channels) array as a PIL image."""

    _transformed_types = (BaseTensor, np.ndarray)

    def __init__(self, mode: str | None = None) -> None:
        super().__init__()
        self.mode = mode

    def transform(self, inpt: Tensor | np.ndarray, params: Params) -> AnyPicture:
        return inpt if isinstance(inpt, ANNOTATIONS) else F.to_pil_image(inpt, self.mode)


class ToPureTensor(Transform):
    """Turns each of `tv_tensors` in a sample into a plain tensor."""

    def forward(self, *inputs: object) -> Any:
        return trees.mapped(
            lambda x: ops.getitem(x, ...) if isinstance(x, tv_tensors.TVTensor) else x, sample_of(inputs)
        )


class ToDtype(Transform):
    """`dtype` is for images and videos, or is a dict from a class of tensor, or "others", to its type."""

    _transformed_types = (BaseTensor,)

    def __init__(self, dtype: torch.dtype | dict[type | str, torch.dtype | None], scale: bool = False) -> None:
        super().__init__()
        self.dtype, self.scale = dtype, scale

    def transform(self, inpt: Tensor, params: Params) -> Tensor:
        dtype = self._dtype_for(type(inpt))
        return inpt if dtype is None else F.to_dtype(inpt, dtype, self.scale)

    def _dtype_for(self, kind: type) -> torch.dtype | None:
        if not isinstance(self.dtype, dict):
            return None if issubclass(kind, ANNOTATIONS) else self.dtype
        if kind not in self.dtype and "others" not in self.dtype:
            raise ValueError(f"ToDtype has no type for {kind.__name__}. Add one, or 'others': None, to its dict.")
        return self.dtype.get(kind, self.dtype.get("others"))

    @property
    def _apply_to_values(self) -> Callable[[np.ndarray], np.ndarray]:
        if isinstance(self.dtype, dict):  # the type depends on the class, which a bare array doesn't have
            raise AttributeError("_apply_to_values")
        dtype = element_type(self.dtype)
        return lambda values: colour.convert_dtype(values, dtype) if self.scale else values.astype(dtype)


class ConvertImageDtype(Adapted, v1.ConvertImageDtype):
    """Changes the type of the pixels, and scales them so that white stays white."""

    _transformed_types = (BaseTensor,)

    def transform(self, inpt: Tensor, params: Params) -> Tensor:
        if isinstance(inpt, tv_tensors.Mask):
            return rewrapped(ops.astype(inpt, element_type(self.dtype)), inpt)
        return super().transform(inpt, params)
