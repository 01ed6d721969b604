"""Many images as one picture."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from pangrad.core import dtypes
from pangrad.core.errors import ShapeError
from pangrad.core.host import adopt, peek
from pangrad.core.tensor import BaseTensor
from pangrad.data.collation import stack_arrays
from pangrad.formats.files import File
from pangrad.vision.images import to_image, write_image


def make_grid(
    images: BaseTensor | Sequence[BaseTensor],
    columns: int = 8,
    padding: int = 2,
    *,
    normalize: bool = False,
    value_range: tuple[float, float] | None = None,
    scale_each: bool = False,
    pad_value: float = 0.0,
) -> Any:
    """(count, channels, height, width) images, row by row, as one (3, height, width) tensor. One image gets no frame.

    `normalize` maps `value_range` to [0, 1]. By default that is the range of all images or, with `scale_each`, of each.
    The picture is for looking at, so it is made on the CPU wherever the images lie.
    """
    if isinstance(images, BaseTensor):
        cls, batch = images._result, peek(images)
    elif len(images) and all(isinstance(image, BaseTensor) for image in images):
        cls, batch = images[0]._result, stack_arrays([peek(image) for image in images])
    else:
        raise TypeError(f"A grid is made of a tensor or a list of tensors, not of {type(images)}.")
    if not 2 <= batch.ndim <= 4 or not batch.size:
        raise ShapeError(f"A grid needs images of shape (count, channels, height, width), but got {batch.shape}.")
    batch = np.array(batch, ndmin=4)
    if batch.shape[1] == 1:
        batch = batch.repeat(3, axis=1)
    if normalize:
        axes = (1, 2, 3) if scale_each else None
        low, high = value_range or (batch.min(axes, keepdims=True), batch.max(axes, keepdims=True))
        scaled = (np.clip(batch, low, high) - low) / np.maximum(high - low, 1e-5)
        batch = scaled.astype(batch.dtype if dtypes.is_floating(batch.dtype) else dtypes.float32)
    return adopt(batch[0] if len(batch) == 1 else _tiled(batch, min(columns, len(batch)), padding, pad_value), cls)


def _tiled(batch: np.ndarray, columns: int, padding: int, pad_value: float) -> np.ndarray:
    count, channels, height, width = batch.shape
    down, across = height + padding, width + padding
    grid = np.full(
        (channels, -(-count // columns) * down + padding, columns * across + padding), pad_value, batch.dtype
    )
    for place, image in enumerate(batch):
        top, left = place // columns * down + padding, place % columns * across + padding
        grid[:, top : top + height, left : left + width] = image
    return grid


def save_image(images: BaseTensor | Sequence[BaseTensor], target: File, format: str | None = None, **grid: Any) -> None:
    """Write an image, or a grid of several, atomically. Floats run from 0 to 1."""
    write_image(to_image(make_grid(images, **grid)), target, format)
