"""torchvision.tv_tensors: tensors whose class tells a v2 transform what they are. Ops give plain tensors."""

from __future__ import annotations

from typing import Any

import numpy as np
import PIL.Image

from pangrad import ops
from pangrad.dialects import torch
from pangrad.dialects.declare import publish
from pangrad.dialects.torch._dispatching import disabled_handler
from pangrad.dialects.torch._tensor import Tensor
from pangrad.dialects.torchvision.transforms.functional import pil_to_tensor

__all__ = ["TVTensor", "Image", "Video", "Mask", "wrap"]


class TVTensor(Tensor):
    __torch_function__ = disabled_handler

    def __new__(cls, data: Any, *, dtype: Any = None, device: Any = None, requires_grad: bool | None = None) -> Any:
        source = pil_to_tensor(data) if isinstance(data, PIL.Image.Image) else data
        tensor = torch.as_tensor(source, dtype=dtype, device=device)
        tensor = ops.as_class(tensor[np.newaxis] if cls is Image and tensor.ndim == 2 else tensor[...], cls)
        return tensor if requires_grad is None else tensor.requires_grad_(requires_grad)

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        pass

    # These keep the class. A mask that lost it would be left behind by the next transform.
    def clone(self, *args: Any, **kwargs: Any) -> Any:
        return wrap(torch.clone(self, *args, **kwargs), like=self)

    def to(self, *args: Any, **kwargs: Any) -> Any:
        converted = super().to(*args, **kwargs)
        return self if converted is self else wrap(converted, like=self)

    def detach(self) -> Any:
        return wrap(super().detach(), like=self)

    def pin_memory(self, *args: Any, **kwargs: Any) -> Any:
        return wrap(super().pin_memory(*args, **kwargs), like=self)


class Image(TVTensor):
    pass


class Video(TVTensor):
    pass


class Mask(TVTensor):
    """It moves with the image, by nearest neighbour, and keeps its values."""


def wrap(wrappee: Tensor, *, like: TVTensor) -> Any:
    return type(like)(wrappee)


publish("torchvision.tv_tensors", TVTensor, Image, Video, Mask)
