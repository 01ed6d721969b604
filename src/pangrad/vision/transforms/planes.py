"""What the numerics share. They take planes, (..., channels, height, width), as a NumPy array or as a tensor.

Both follow the array API standard, so each formula is written once. Arrays need no kernel for each new image size;
tensors carry gradients and can be recorded.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from types import ModuleType
from typing import Any, TypeAlias, TypeVar, cast

import numpy as np

from pangrad import ops
from pangrad.core import dtypes
from pangrad.core.device import CPU, on_device
from pangrad.core.dtypes import DType
from pangrad.core.errors import ShapeError
from pangrad.core.host import adopt, peek
from pangrad.core.recording import is_fusing
from pangrad.core.tensor import BaseTensor
from pangrad.data.datasets import as_array
from pangrad.vision.images import Picture, PictureT, planes_of

Planes: TypeAlias = np.ndarray | BaseTensor
PlanesT = TypeVar("PlanesT", np.ndarray, BaseTensor)
Levels: TypeAlias = float | Sequence[float] | Planes  # one value for all channels, or one for each


def in_kind_of(image: PictureT, changed: Picture) -> PictureT:
    """For checkers, which can't see that a branch for one kind of image gives that kind."""
    return cast(PictureT, changed)


def on_planes(function: Callable[..., Any], image: PictureT, *args: object) -> PictureT:
    """Apply numerics to a tensor or to a (height, width[, channels]) array, and return the same kind of thing."""
    if isinstance(image, np.ndarray):
        pixels = np.array(function(planes_of(image), *args).transpose(1, 2, 0), order="C")
        return in_kind_of(image, pixels[..., 0] if image.ndim == 2 and pixels.shape[2] == 1 else pixels)
    if not isinstance(image, BaseTensor):
        raise TypeError(f"Expected a PIL image, a tensor or a NumPy array, but got {type(image)}.")
    if ops.ndim(image) < 2:
        raise ShapeError(f"An image tensor has shape (..., height, width), but got {ops.shape(image)}.")
    if ops.requires_grad(image) or is_fusing() or ops.device(image) is not CPU:
        with on_device(ops.device(image)):  # for the constants that the numerics make
            return function(image, *args)
    return adopt(np.array(function(peek(image), *args), order="C"), image._result)


def namespace(x: Planes) -> ModuleType:
    return ops if isinstance(x, BaseTensor) else np


def shape_of(x: Planes) -> tuple[int, ...]:
    return ops.shape(x) if isinstance(x, BaseTensor) else x.shape


def dtype_of(x: Planes) -> DType:
    return ops.dtype(x) if isinstance(x, BaseTensor) else x.dtype


def channels_of(x: Planes) -> int:
    return shape_of(x)[-3] if len(shape_of(x)) > 2 else 1


def window(x: PlanesT, rows: slice, columns: slice) -> PlanesT:
    return ops.getitem(x, (..., rows, columns)) if isinstance(x, BaseTensor) else x[..., rows, columns]


def like(x: PlanesT, values: Levels) -> PlanesT:
    """Constants of the same kind and type as `x`."""
    return namespace(x).asarray(np.asarray(values).astype(dtype_of(x)))


def per_channel(x: PlanesT, values: Levels) -> PlanesT:
    """A number, or one for each channel, ready to broadcast against `x`."""
    if isinstance(values, BaseTensor) and isinstance(x, BaseTensor) and ops.ndim(values) != 1:
        return ops.astype(ops.to_device(values, ops.device(x)), dtype_of(x))
    array = as_array(values)
    if array.size not in (1, channels_of(x)) and array.ndim == 1:
        raise ShapeError(
            f"Got {array.size} values, one a channel, for an image of shape {shape_of(x)}, which has {channels_of(x)}. "
            "Give one value a channel, or convert the image."
        )
    return like(x, array.reshape(()) if array.size == 1 else array[:, None, None] if array.ndim == 1 else array)


def white_of(dtype: DType) -> float:
    return 1 if dtypes.is_floating(dtype) or dtype == dtypes.bool else int(np.iinfo(dtype).max)


def floating(x: PlanesT) -> PlanesT:
    """The same values in a type that is fit for arithmetic."""
    dtype = dtype_of(x)
    return namespace(x).astype(x, dtype if dtype == dtypes.float64 else dtypes.float32, copy=False)


def rounded_to(values: PlanesT, dtype: DType) -> PlanesT:
    xp = namespace(values)
    if dtypes.is_floating(dtype):
        return xp.astype(values, dtype, copy=False)
    return xp.astype(xp.clip(xp.round(values), 0 if dtype.kind in "ub" else None, white_of(dtype)), dtype)
