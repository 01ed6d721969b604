"""What the examples of a dataset hold."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, SupportsInt

import numpy as np

from pangrad.dialects.tensorflow._framework import dtypes
from pangrad.vision.images import load_image

if TYPE_CHECKING:
    from pangrad.dialects.tensorflow._framework.dtypes import DType

__all__ = ["ClassLabel", "FeaturesDict", "Image", "Text"]


class Text:
    """A string."""

    shape: tuple[int, ...] = ()
    dtype = dtypes.string

    def _decode(self, stored: Any) -> Any:
        return stored

    def __repr__(self) -> str:
        return "Text(shape=(), dtype=tf.string)"


class Image:
    """A picture of bytes, with its channels last."""

    dtype = dtypes.uint8

    def __init__(self, shape: tuple[int, int, int]) -> None:
        self.shape = shape

    def _decode(self, stored: bytes) -> np.ndarray:
        pixels = np.atleast_3d(np.asarray(load_image(stored, "L" if self.shape[-1] == 1 else "RGB")))
        if pixels.shape != self.shape:
            raise ValueError(f"an image has the shape {pixels.shape}, not {self.shape}")
        return pixels

    def __repr__(self) -> str:
        return f"Image(shape={self.shape}, dtype=tf.uint8)"


class ClassLabel:
    """The number of a class, which has a name."""

    shape: tuple[int, ...] = ()
    dtype = dtypes.int64

    def __init__(self, num_classes: int | None = None, names: Sequence[str] | None = None) -> None:
        self.names = [str(number) for number in range(num_classes or 0)] if names is None else list(names)

    @property
    def num_classes(self) -> int:
        return len(self.names)

    def int2str(self, int_value: SupportsInt) -> str:
        if not 0 <= int(int_value) < self.num_classes:
            raise ValueError(f"Invalid integer class label {int(int_value)}: there are {self.num_classes} classes.")
        return self.names[int(int_value)]

    def str2int(self, str_value: str) -> int:
        return {name: number for number, name in enumerate(self.names)}[str_value]

    def _decode(self, stored: Any) -> int:
        return int(stored)

    def __repr__(self) -> str:
        return f"ClassLabel(shape=(), dtype=tf.int64, num_classes={self.num_classes})"


class FeaturesDict(dict[str, Any]):
    """The features of an example, by name."""

    @property
    def shape(self) -> dict[str, tuple[int | None, ...]]:
        return {name: feature.shape for name, feature in self.items()}

    @property
    def dtype(self) -> dict[str, DType]:
        return {name: feature.dtype for name, feature in self.items()}

    def __repr__(self) -> str:
        return "FeaturesDict({\n" + "".join(f"    {name!r}: {self[name]},\n" for name in sorted(self)) + "})"
