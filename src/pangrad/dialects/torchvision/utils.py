"""torchvision.utils."""

from __future__ import annotations

import os
from typing import Any, BinaryIO

from pangrad import ops
from pangrad.core import dtypes
from pangrad.core.tensor import BaseTensor
from pangrad.dialects.kit import public
from pangrad.dialects.torch._C import _log_api_usage_once  # noqa: F401 (copied models call it)
from pangrad.dialects.torch._tensor import Tensor
from pangrad.dialects.torchvision._drawing import draw_bounding_boxes, draw_keypoints, draw_segmentation_masks
from pangrad.vision import grids

__all__ = ["draw_bounding_boxes", "draw_keypoints", "draw_segmentation_masks", "make_grid", "save_image"]


@public
def make_grid(
    tensor: Tensor | list[Tensor],
    nrow: int = 8,
    padding: int = 2,
    normalize: bool = False,
    value_range: tuple[float, float] | None = None,
    scale_each: bool = False,
    pad_value: float = 0.0,
) -> Tensor:
    """One image, in which a batch or a list of images lies in rows of `nrow`.

    With `normalize`, pixels are scaled to [0, 1] from `value_range`, or else from their own least and greatest values.
    """
    grid = grids.make_grid(
        tensor, nrow, padding, normalize=normalize, value_range=value_range, scale_each=scale_each, pad_value=pad_value
    )
    return ops.to_device(grid, ops.device(tensor if isinstance(tensor, BaseTensor) else tensor[0]))


@public
def save_image(
    tensor: Tensor | list[Tensor], fp: str | os.PathLike[str] | BinaryIO, format: str | None = None, **kwargs: Any
) -> None:
    """Save an image, or a batch as `make_grid(tensor, **kwargs)`. Pixels of any type count from 0 to 1."""
    grid = ops.to_device(make_grid(tensor, **kwargs), "cpu")
    levels = ops.clip(ops.astype(grid, dtypes.float32) * 255 + 0.5, 0, 255)
    grids.save_image(ops.astype(levels, dtypes.uint8), fp, format)
