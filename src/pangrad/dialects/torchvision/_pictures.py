"""The kinds of argument that functions of images share."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TypeAlias, TypeVar

import numpy as np
from PIL import Image

from pangrad.core.host import adopt
from pangrad.dialects.torch._tensor import Tensor
from pangrad.vision.images import planes_of

AnyPicture: TypeAlias = Tensor | Image.Image  # a tensor is (..., channels, height, width)
Picture = TypeVar("Picture", bound=AnyPicture)  # where the result is of the same kind
Lengths: TypeAlias = int | Sequence[int]  # one for all sides, or one for each
Numbers: TypeAlias = float | Sequence[float]
Fill: TypeAlias = Numbers | None  # a level, or one for each channel
Point: TypeAlias = Sequence[float]  # x, y


def pixels_of(picture: Image.Image) -> Tensor:
    """The stored values, as (channels, height, width)."""
    return adopt(np.array(planes_of(picture), bool if picture.mode == "1" else None, order="C"), Tensor)
