"""MixUp and CutMix, which blend each image of a batch, and its label, with the one before it."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from PIL import Image

from pangrad import ops
from pangrad.core import dtypes, trees
from pangrad.core.tensor import BaseTensor
from pangrad.dialects.torch._tensor import Tensor
from pangrad.dialects.torchvision import tv_tensors
from pangrad.dialects.torchvision.transforms.v2._transform import (
    ANNOTATIONS,
    Transform,
    find_labels,
    rewrapped,
    sample_of,
)
from pangrad.vision.transforms.base import draw_beta, draw_integer

_find_labels = find_labels  # as pickles of the first release name it


class _Mixing(Transform):
    def __init__(self, *, alpha: float = 1.0, num_classes: int | None = None, labels_getter: Any = "default") -> None:
        super().__init__()
        if alpha <= 0:
            raise ValueError(f"alpha must be positive, but is {alpha}.")
        self.alpha, self.num_classes = float(alpha), num_classes
        self._labels_getter: Callable[[Any], Any] = find_labels if labels_getter == "default" else labels_getter

    def forward(self, *inputs: object) -> Any:
        sample = sample_of(inputs)
        labels = self._labels_getter(sample)
        leaves = trees.leaves(sample)
        if any(isinstance(leaf, (Image.Image, *ANNOTATIONS)) for leaf in leaves):
            raise ValueError(f"{type(self).__name__} takes no masks, boxes, key points or PIL images.")
        others = [leaf for leaf in leaves if leaf is not labels]
        batches = [others[place] for place in self._places(others)]
        misfits = [x for x in batches if ops.ndim(x) != 4 + isinstance(x, tv_tensors.Video) or len(x) != len(labels)]
        if misfits or not batches:
            raise ValueError(
                f"{type(self).__name__} needs a batch of images and a label for each; use it after collation."
            )
        mix, share = self._mixer(ops.shape(batches[0])[-2:], draw_beta(self.alpha, self.alpha))
        shares = self._one_hot(labels)
        shares = shares if dtypes.is_floating(ops.dtype(shares)) else ops.astype(shares, dtypes.float32)
        changed = {id(x): rewrapped(mix(x), x) for x in batches} | {id(labels): _blend(shares, share)}
        return trees.mapped(lambda leaf: changed.get(id(leaf), leaf), sample)

    def _one_hot(self, labels: BaseTensor) -> BaseTensor:
        if ops.ndim(labels) > 1:
            return labels
        if self.num_classes is None:
            raise ValueError(f"{type(self).__name__} needs num_classes, unless the labels are one-hot already.")
        return ops.one_hot(labels, self.num_classes)

    def _mixer(self, size: tuple[int, ...], share: float) -> tuple[Callable[[Tensor], BaseTensor], float]:
        """A function of a batch, and the share of each image that it keeps."""
        raise NotImplementedError


def _blend(batch: BaseTensor, share: float) -> BaseTensor:
    return ops.roll(batch, 1, axis=0) * (1 - share) + batch * share


class MixUp(_Mixing):
    """Blends each image of a batch, and its label, with the one before it, by Zhang and others (2018)."""

    def _mixer(self, size: tuple[int, ...], share: float) -> tuple[Callable[[Tensor], BaseTensor], float]:
        return lambda batch: _blend(batch, share), share


class CutMix(_Mixing):
    """Pastes a patch of the image before it into each of a batch, and blends the labels by the patch's area."""

    def _mixer(self, size: tuple[int, ...], share: float) -> tuple[Callable[[Tensor], BaseTensor], float]:
        patch = np.zeros(size, bool)
        spans = [(draw_integer(0, side), int(side * math.sqrt(1 - share) / 2)) for side in reversed(size)]
        patch[tuple(slice(max(middle - reach, 0), middle + reach) for middle, reach in reversed(spans))] = True

        def mix(batch: Tensor) -> BaseTensor:
            return ops.where(ops.asarray(patch, device=ops.device(batch)), ops.roll(batch, 1, axis=0), batch)

        return mix, 1 - float(patch.mean())
