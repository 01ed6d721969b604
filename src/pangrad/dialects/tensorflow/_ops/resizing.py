"""Resizing pictures."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from pangrad import ops
from pangrad.dialects.tensorflow._framework import dtypes
from pangrad.dialects.tensorflow._framework.annotations import DTypeLike, Input, Ints, TensorLike
from pangrad.dialects.tensorflow._framework.op import op, public
from pangrad.dialects.tensorflow._framework.shapes import Shaped, TensorSpec
from pangrad.dialects.tensorflow._framework.tensor import Tensor
from pangrad.ops import resampling

_METHODS = {"bilinear": "linear", "bicubic": "cubic", "mitchellcubic": "mitchell"} | {
    name: name for name in ("nearest", "area", "lanczos3", "lanczos5", "gaussian")
}
_BICUBIC_PHASES = 1024  # TensorFlow looks the weights up in a table


class ResizeMethod:
    """The names of the ways to interpolate."""

    BILINEAR, NEAREST_NEIGHBOR, BICUBIC, AREA = "bilinear", "nearest", "bicubic", "area"
    LANCZOS3, LANCZOS5, GAUSSIAN, MITCHELLCUBIC = "lanczos3", "lanczos5", "gaussian", "mitchellcubic"


def sized_spec(images: Shaped, height: int | None, width: int | None, dtype: DTypeLike | None = None) -> TensorSpec:
    sizes = images.shape.sizes
    return TensorSpec(sizes and (*sizes[:-3], height, width, sizes[-1]), dtype or images.dtype)


def _fitted(sides: Sequence[int], size: Sequence[int]) -> list[int]:
    """The largest size within `size` that has the proportions of `sides`. Float32 decides how halves round."""
    whole = np.array(sides, np.float32)
    return np.rint(whole * (np.array(size, np.float32) / whole).min()).astype(int).tolist()


def _resized_spec(images: Tensor, size: Ints, method: str, keep_ratio: bool, *_: object) -> TensorSpec:
    height, width = size or (None, None)
    if keep_ratio:
        sides = (images.shape.sizes or [None] * 3)[-3:-1]
        height, width = (None, None) if None in (*sides, height, width) else _fitted(sides, size)
    return sized_spec(images, height, width, None if method == "nearest" else dtypes.float32)


@op("resize", result=_resized_spec)
def resized(
    images: Input, size: Ints, method: str = "bilinear", preserve_aspect_ratio: bool = False, antialias: bool = False,
    coordinates: str = "half_pixel", name: str | None = None,
) -> Tensor:  # fmt: skip
    """For both releases. The `coordinates` of 1.x are "asymmetric" or "corners"."""
    if method not in _METHODS:
        raise ValueError(f"The method must be one of {', '.join(_METHODS)}, not {method!r}.")
    *batch, height, width, channels = ops.shape(images)
    if preserve_aspect_ratio:
        size = _fitted((height, width), size)
    planes = ops.moveaxis(ops.reshape(images, (-1, height, width, channels)), -1, 1)
    planes = planes if method == "nearest" else ops.astype(planes, np.float32, copy=False)
    centred = coordinates == "half_pixel"
    planes = resampling.resize(
        planes,
        size,
        _METHODS[method],
        coordinates=coordinates,
        antialias=antialias,
        cubic_a=-0.5 if centred else -0.75,
        repeat_edge=not centred or (method == "bilinear" and not antialias),
        phases=_BICUBIC_PHASES if method == "bicubic" and not antialias else None,
    )
    return ops.reshape(ops.moveaxis(planes, 1, -1), (*batch, *size, channels))


@public
def resize(
    images: TensorLike, size: Ints, method: str = "bilinear", preserve_aspect_ratio: bool = False,
    antialias: bool = False, name: str | None = None,
) -> Tensor:  # fmt: skip
    """Pictures at another height and width: as float32, unless the method is "nearest".

    With `preserve_aspect_ratio` they get the largest size within `size` that has their proportions.
    """
    return resized(images, size, method, preserve_aspect_ratio, antialias, name=name)
