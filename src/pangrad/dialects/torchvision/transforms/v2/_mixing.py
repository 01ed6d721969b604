"""MixUp and CutMix, which blend each image of a batch, and its label, with the one before it."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from pangrad import ops
from pangrad.core import dtypes
from pangrad.core.tensor import BaseTensor
from pangrad.dialects.torch.utils._trees import flatten
from pangrad.dialects.torchvision.transforms.v2._transform import Transform, rewrapped
from pangrad.vision.transforms.base import draw_integer


class _Mixing(Transform):
    def __init__(self, *, alpha: float = 1.0, num_classes: int | None = None, labels_getter: Any = "default") -> None:
        super().__init__()
        self.alpha, self.num_classes = float(alpha), num_classes
        self._labels_getter: Callable[[Any], Any] = _find_labels if labels_getter == "default" else labels_getter

    def forward(self, *inputs: Any) -> Any:
        sample = inputs if len(inputs) > 1 else inputs[0]
        labels = self._labels_getter(sample)
        leaves, rebuild = flatten(sample, lambda leaf: isinstance(leaf, BaseTensor))
        images = next(leaf for leaf in leaves if leaf is not labels)
        if ops.ndim(images) != 4 or len(images) != len(labels):
            raise ValueError(
                f"{type(self).__name__} needs a batch of images and a label for each; use it after collation."
            )
        mixed, share = self._mixed(images, np.random.default_rng(draw_integer(0, 2**62)).beta(self.alpha, self.alpha))
        shares = ops.astype(self._one_hot(labels), dtypes.float32)
        changed = {id(images): rewrapped(mixed, images), id(labels): _blend(shares, share)}
        return rebuild(changed.get(id(leaf), leaf) for leaf in leaves)

    def _one_hot(self, labels: Any) -> Any:
        if ops.ndim(labels) > 1:
            return labels
        if self.num_classes is None:
            raise ValueError(f"{type(self).__name__} needs num_classes, unless the labels are one-hot already.")
        return ops.one_hot(labels, self.num_classes)

    def _mixed(self, images: Any, share: float) -> tuple[Any, float]:
        raise NotImplementedError


def _find_labels(sample: Any) -> Any:
    sample = sample[1] if isinstance(sample, tuple | list) else sample
    return next(sample[key] for key in sample if "label" in key.lower()) if isinstance(sample, dict) else sample


def _blend(batch: Any, share: float) -> Any:
    return ops.roll(batch, 1, axis=0) * (1 - share) + batch * share


class MixUp(_Mixing):
    def _mixed(self, images: Any, share: float) -> tuple[Any, float]:
        return _blend(images, share), share


class CutMix(_Mixing):
    def _mixed(self, images: Any, share: float) -> tuple[Any, float]:
        patch = np.zeros(ops.shape(images)[-2:], bool)
        spans = [(draw_integer(0, side), int(side * math.sqrt(1 - share) / 2)) for side in patch.shape]
        patch[tuple(slice(max(middle - reach, 0), middle + reach) for middle, reach in spans)] = True
        return ops.where(ops.asarray(patch, device=ops.device(images)), ops.roll(images, 1, axis=0), images), 1 - float(
            patch.mean()
        )
