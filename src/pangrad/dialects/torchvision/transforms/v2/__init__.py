"""torchvision.transforms.v2, for images, videos and masks. Boxes and key points are not supported."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from PIL import Image

from pangrad import ops
from pangrad.core.tensor import BaseTensor
from pangrad.dialects.torch._types import element_type
from pangrad.dialects.torch.utils._trees import flatten
from pangrad.dialects.torchvision import transforms as v1
from pangrad.dialects.torchvision import tv_tensors
from pangrad.dialects.torchvision.transforms import AutoAugmentPolicy, InterpolationMode
from pangrad.dialects.torchvision.transforms._base import publish_transforms
from pangrad.dialects.torchvision.transforms.v2 import functional
from pangrad.dialects.torchvision.transforms.v2._mixing import CutMix, MixUp
from pangrad.dialects.torchvision.transforms.v2._policies import AutoAugment, RandAugment, TrivialAugmentWide
from pangrad.dialects.torchvision.transforms.v2._transform import Adapted, Transform, rewrapped
from pangrad.ops.random import categorical, default_generator
from pangrad.vision import transforms as native
from pangrad.vision.transforms import colour
from pangrad.vision.transforms.base import draw_integer, draw_uniform

_MOVING = (
    "Resize", "Pad", "CenterCrop", "RandomResizedCrop", "FiveCrop", "TenCrop", "RandomHorizontalFlip",
    "RandomVerticalFlip", "RandomRotation", "RandomAffine", "RandomPerspective",
)  # fmt: skip
_RECOLOURING = (
    "Normalize", "RandomErasing", "LinearTransformation", "ColorJitter", "Grayscale",
    "RandomGrayscale", "RandomInvert", "RandomSolarize", "RandomAdjustSharpness", "RandomAutocontrast", "GaussianBlur",
)  # fmt: skip
_IN_PIXELS = ("RandomResizedCrop", "RandomAffine", "RandomPerspective")
for _name in (*_MOVING, *_RECOLOURING):
    _namespace = {"_moves_masks": _name in _MOVING, "_needs_one_size": _name in _IN_PIXELS, "__module__": __name__}
    globals()[_name] = type(_name, (Adapted, getattr(v1, _name)), _namespace)


class RandomCrop(Adapted, v1.RandomCrop):
    _moves_masks = _needs_one_size = True

    def _draw_box(self, size: tuple[int, int], wanted: tuple[int, int]) -> tuple[int, int, int, int]:
        if wanted[0] > size[0] or wanted[1] > size[1]:
            return super()._draw_box(size, wanted)
        top, left = (draw_integer(0, spare + 1) if spare else 0 for spare in (size[0] - wanted[0], size[1] - wanted[1]))
        return top, left, *wanted


class RandomPosterize(Adapted, v1.RandomPosterize):
    def _change(self, image: Any) -> Any:
        return functional.posterize(image, self.bits)


class RandomEqualize(Adapted, v1.RandomEqualize):
    def _change(self, image: Any) -> Any:
        return functional.equalize(image)


class ConvertImageDtype(Adapted, v1.ConvertImageDtype):
    def transform(self, inpt: Any, params: Any) -> Any:
        if isinstance(inpt, tv_tensors.Mask):
            return rewrapped(ops.astype(inpt, element_type(self.dtype)), inpt)
        return super().transform(inpt, params)


class _Several(Transform):
    def __init__(self, transforms: Sequence[Callable[..., Any]]) -> None:
        super().__init__()
        self.transforms = transforms

    def _chained(self, transforms: Any, inputs: tuple[Any, ...]) -> Any:
        for transform in transforms:
            inputs = transform(*inputs) if len(inputs) > 1 else (transform(*inputs),)
        return inputs if len(inputs) > 1 else inputs[0]

    def extra_repr(self) -> str:
        return "\n".join(f"    {transform}" for transform in self.transforms)


class Compose(_Several, native.Compose):
    def forward(self, *inputs: Any) -> Any:
        return self._chained(self.transforms, inputs)


class RandomApply(_Several):
    def __init__(self, transforms: Sequence[Callable[..., Any]], p: float = 0.5) -> None:
        super().__init__(transforms)
        self.p = p

    def forward(self, *inputs: Any) -> Any:
        return self._chained(self.transforms if draw_uniform() < self.p else (), inputs)


class RandomChoice(_Several):
    def __init__(self, transforms: Sequence[Callable[..., Any]], p: Sequence[float] | None = None) -> None:
        super().__init__(transforms)
        self.p = [1.0] * len(transforms) if p is None else [float(weight) for weight in p]

    def forward(self, *inputs: Any) -> Any:
        return self.transforms[ops.item(categorical(ops.asarray(self.p, device="cpu"), 1))](*inputs)


class RandomOrder(_Several):
    def forward(self, *inputs: Any) -> Any:
        order = default_generator().permutation(len(self.transforms))
        return self._chained([self.transforms[place] for place in order], inputs)


class Identity(Transform):
    def transform(self, inpt: Any, params: Any) -> Any:
        return inpt


class Lambda(Transform):
    _transformed_types = (object,)

    def __init__(self, lambd: Callable[[Any], Any], *types: type) -> None:
        super().__init__()
        self.lambd, self.types = lambd, types or (object,)

    def transform(self, inpt: Any, params: Any) -> Any:
        return self.lambd(inpt) if isinstance(inpt, self.types) else inpt


class ToTensor(Transform, v1.ToTensor):
    _transformed_types = (Image.Image, np.ndarray)

    def transform(self, inpt: Any, params: Any) -> Any:
        return v1.functional.to_tensor(inpt)


class PILToTensor(Transform, v1.PILToTensor):
    _transformed_types = (Image.Image,)

    def transform(self, inpt: Any, params: Any) -> Any:
        return v1.functional.pil_to_tensor(inpt)


class ToImage(Transform, v1.PILToTensor):
    _transformed_types = (BaseTensor, Image.Image, np.ndarray)

    def transform(self, inpt: Any, params: Any) -> Any:
        return inpt if isinstance(inpt, tv_tensors.TVTensor) else functional.to_image(inpt)


class ToPILImage(Transform):
    _transformed_types = (BaseTensor, np.ndarray)

    def __init__(self, mode: str | None = None) -> None:
        super().__init__()
        self.mode = mode

    def transform(self, inpt: Any, params: Any) -> Any:
        return inpt if isinstance(inpt, tv_tensors.Mask) else v1.functional.to_pil_image(inpt, self.mode)


class ToPureTensor(Transform):
    def forward(self, *inputs: Any) -> Any:
        marked, rebuild = flatten(
            inputs if len(inputs) > 1 else inputs[0], lambda x: isinstance(x, tv_tensors.TVTensor)
        )
        return rebuild(tensor[...] for tensor in marked)


class ToDtype(Transform):
    """`dtype` is for images and videos, or is a dict from a class of tensor, or "others", to its type."""

    _transformed_types = (BaseTensor,)

    def __init__(self, dtype: Any, scale: bool = False) -> None:
        super().__init__()
        self.dtype, self.scale = dtype, scale

    def transform(self, inpt: Any, params: Any) -> Any:
        dtype = self._dtype_for(type(inpt))
        return inpt if dtype is None else functional.to_dtype(inpt, dtype, self.scale)

    def _dtype_for(self, kind: type) -> Any:
        if not isinstance(self.dtype, dict):
            return None if issubclass(kind, tv_tensors.Mask) else self.dtype
        if kind not in self.dtype and "others" not in self.dtype:
            raise ValueError(f"ToDtype has no type for {kind.__name__}. Add one, or 'others': None, to its dict.")
        return self.dtype.get(kind, self.dtype.get("others"))

    @property
    def _apply_to_values(self) -> Callable[[np.ndarray], np.ndarray]:
        if isinstance(self.dtype, dict):  # the type depends on the class, which a bare array doesn't have
            raise AttributeError("_apply_to_values")
        dtype = element_type(self.dtype)
        return lambda values: colour.convert_dtype(values, dtype) if self.scale else values.astype(dtype)


_CLASSES = [
    *_MOVING, *_RECOLOURING, "RandomCrop", "Compose", "RandomApply", "RandomChoice", "RandomOrder",
    "Identity", "Lambda", "ToTensor", "PILToTensor", "ToImage", "ToPILImage", "ToPureTensor", "ToDtype",
    "MixUp", "CutMix", "RandomPosterize", "RandomEqualize", "ConvertImageDtype", "AutoAugment", "RandAugment",
    "TrivialAugmentWide",
]  # fmt: skip
__all__ = ["functional", "Transform", "AutoAugmentPolicy", "InterpolationMode"]
__all__ += _CLASSES
publish_transforms("torchvision.transforms.v2", *(globals()[name] for name in _CLASSES))
