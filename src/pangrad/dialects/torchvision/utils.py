"""torchvision.utils."""

from __future__ import annotations

from typing import Any

from pangrad import ops
from pangrad.core import dtypes
from pangrad.core.tensor import BaseTensor
from pangrad.dialects.torchvision._drawing import draw_bounding_boxes, draw_segmentation_masks
from pangrad.vision import grids

__all__ = ["draw_bounding_boxes", "draw_segmentation_masks", "make_grid", "save_image"]


def make_grid(
    tensor: Any,
    nrow: int = 8,
    padding: int = 2,
    normalize: bool = False,
    value_range: tuple[float, float] | None = None,
    scale_each: bool = False,
    pad_value: float = 0.0,
) -> Any:
    grid = grids.make_grid(
        tensor, nrow, padding, normalize=normalize, value_range=value_range, scale_each=scale_each, pad_value=pad_value
    )
    return ops.to_device(grid, ops.device(tensor if isinstance(tensor, BaseTensor) else tensor[0]))


def save_image(tensor: Any, fp: Any, format: str | None = None, **kwargs: Any) -> None:
    """Pixels of any type count from 0 to 1, and a half rounds up."""
    grid = ops.to_device(make_grid(tensor, **kwargs), "cpu")
    levels = ops.clip(ops.astype(grid, dtypes.float32) * 255 + 0.5, 0, 255)
    grids.save_image(ops.astype(levels, dtypes.uint8), fp, format)
