"""What a detector does to images before it looks at them, and to its findings afterwards."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from typing import Any

from pangrad.dialects import torch
from pangrad.dialects.kit import public, publish
from pangrad.dialects.torch import nn
from pangrad.dialects.torch._tensor import Tensor
from pangrad.dialects.torch.nn import functional as F
from pangrad.dialects.torchvision.models.detection._masks import paste_masks_in_image
from pangrad.dialects.torchvision.models.detection._utils import Shapes, Target
from pangrad.dialects.torchvision.models.detection.image_list import ImageList
from pangrad.vision.models.base import IMAGENET_MEAN, IMAGENET_STD

__all__ = ["resize_boxes", "resize_keypoints", "GeneralizedRCNNTransform"]


def _stretched(places: Tensor, old: Sequence[int], new: Sequence[int], pairs: int) -> Tensor:
    """The last axis starts with so many pairs of x and y."""
    factors = [new[1] / old[1], new[0] / old[0]] * pairs + [1.0] * (places.shape[-1] - 2 * pairs)
    return places * torch.tensor(factors, dtype=torch.float32, device=places.device)


@public
def resize_boxes(boxes: Tensor, original_size: Sequence[int], new_size: Sequence[int]) -> Tensor:
    """The boxes in an image that is resized from one (height, width) to another."""
    return _stretched(boxes, original_size, new_size, 2)


@public
def resize_keypoints(keypoints: Tensor, original_size: Sequence[int], new_size: Sequence[int]) -> Tensor:
    """The (x, y, visibility) points in an image that is resized from one (height, width) to another."""
    return _stretched(keypoints, original_size, new_size, 1).to(keypoints.dtype)


class GeneralizedRCNNTransform(nn.Module):
    """Normalizes images, resizes them with their targets, and pads them into one batch.

    The shorter side becomes `min_size`, or while training one of several at random, unless the longer would then pass
    `max_size`. `fixed_size`, as (width, height), takes the place of both.
    """

    def __init__(
        self, min_size: int | Sequence[int], max_size: int, image_mean: Sequence[float], image_std: Sequence[float],
        size_divisible: int = 32, fixed_size: tuple[int, int] | None = None, *, _skip_resize: bool = False,
    ) -> None:  # fmt: skip
        super().__init__()
        self.min_size, self.max_size = min_size if isinstance(min_size, Sequence) else (min_size,), max_size
        self.image_mean, self.image_std = image_mean, image_std
        self.size_divisible, self.fixed_size, self._skip_resize = size_divisible, fixed_size, _skip_resize

    def forward(
        self, images: Iterable[Tensor], targets: Sequence[Target] | None = None
    ) -> tuple[ImageList, list[Target] | None]:
        resized = []
        for place, image in enumerate(images):
            if image.ndim != 3:
                raise ValueError(f"images is expected to be a list of 3d tensors of shape [C, H, W], got {image.shape}")
            resized.append(self.resize(self.normalize(image), None if targets is None else dict(targets[place])))
        batch = self.batch_images([image for image, _ in resized], self.size_divisible)
        sizes = [(image.shape[-2], image.shape[-1]) for image, _ in resized]
        return ImageList(batch, sizes), [target for _, target in resized if target is not None] or None

    def normalize(self, image: Tensor) -> Tensor:
        if not image.is_floating_point():
            raise TypeError(f"Expected input images to be floats from 0 to 1, but found type {image.dtype} instead.")
        mean, std = (image.new_tensor(x)[:, None, None] for x in (self.image_mean, self.image_std))
        return (image - mean) / std

    def resize(self, image: Tensor, target: Target | None = None) -> tuple[Tensor, Target | None]:
        if self.training and self._skip_resize:
            return image, target
        shorter = self.torch_choice(self.min_size) if self.training else self.min_size[-1]
        old = image.shape[-2:]
        scale = min(shorter / min(old), self.max_size / max(old))
        new = self.fixed_size[::-1] if self.fixed_size else (int(old[0] * scale), int(old[1] * scale))
        image = F.interpolate(image[None], new, mode="bilinear", align_corners=False)[0]
        if target is not None:
            target["boxes"] = resize_boxes(target["boxes"], old, new)
            if "masks" in target:
                target["masks"] = F.interpolate(target["masks"][:, None].float(), new)[:, 0].byte()
            if "keypoints" in target:
                target["keypoints"] = resize_keypoints(target["keypoints"], old, new)
        return image, target

    def batch_images(self, images: Sequence[Tensor], size_divisible: int = 32) -> Tensor:
        largest = (max(image.shape[axis] for image in images) for axis in (1, 2))
        height, width = (math.ceil(side / size_divisible) * size_divisible for side in largest)
        return torch.stack([F.pad(image, (0, width - image.shape[2], 0, height - image.shape[1])) for image in images])

    def torch_choice(self, k: Sequence[int]) -> int:
        """One of the sizes, at random."""
        return k[int(torch.empty(1).uniform_(0, len(k)).item())]

    def postprocess(self, result: list[Target], image_shapes: Shapes, original_image_sizes: Shapes) -> list[Target]:
        if self.training:
            return result
        for found, seen, original in zip(result, image_shapes, original_image_sizes, strict=True):
            found["boxes"] = resize_boxes(found["boxes"], seen, original)
            if "masks" in found:
                found["masks"] = paste_masks_in_image(found["masks"], found["boxes"], original)
            if "keypoints" in found:
                found["keypoints"] = resize_keypoints(found["keypoints"], seen, original)
        return result

    def extra_repr(self) -> str:
        return (
            f"  Normalize(mean={self.image_mean}, std={self.image_std})\n"
            f"  Resize(min_size={self.min_size}, max_size={self.max_size}, mode='bilinear')"
        )


def usual_transform(
    min_size: int | Sequence[int], max_size: int, mean: Sequence[float] | None, std: Sequence[float] | None,
    **options: Any,
) -> GeneralizedRCNNTransform:  # fmt: skip
    """By default with ImageNet's mean and deviation."""
    mean, std = list(IMAGENET_MEAN) if mean is None else mean, list(IMAGENET_STD) if std is None else std
    return GeneralizedRCNNTransform(min_size, max_size, mean, std, **options)


publish("torchvision.models.detection.transform", GeneralizedRCNNTransform)
