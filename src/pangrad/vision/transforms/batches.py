"""Transforming a whole batch of images at once, to the same values and with the same random draws as one by one."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from pangrad.data.collation import stack_arrays
from pangrad.vision.images import planes_of
from pangrad.vision.transforms.base import Compose
from pangrad.vision.transforms.conversions import ToTensor


class BatchPlan(NamedTuple):
    """A chain that ends in ToTensor and steps like Normalize, which draw nothing. What comes before may be anything."""

    before: list[Any]
    to_tensor: ToTensor
    after: list[Any]

    def run(self, pixels: np.ndarray, each: Callable[[int], object]) -> np.ndarray:
        """8-bit (batch, height, width[, channels]) pixels as planes. `each(i)` is called after sample i's draws."""
        planes = pixels[:, None] if pixels.ndim == 3 else pixels.transpose(0, 3, 1, 2)
        if all(_is_ours(type(step)) and getattr(step, "_batched", False) for step in self.before):
            planes = self._together(planes, each)
        else:
            planes = stack_arrays(list(self._one_by_one(pixels, each)))
        values = self.to_tensor._values(planes)
        for step in self.after:
            values = step._apply_to_values(values)
        return values

    def _together(self, planes: np.ndarray, each: Callable[[int], object]) -> np.ndarray:
        sizes = [planes.shape[1:]]
        for step in self.before:
            sizes.append(step._dimensions_after(sizes[-1]))
        choices = []
        for place in range(len(planes)):
            choices.append([step.draw(size) for step, size in zip(self.before, sizes, strict=False)])
            each(place)
        for step, chosen in zip(self.before, zip(*choices, strict=True), strict=True):
            planes = step._apply_to_batch(planes, chosen)
        return planes

    def _one_by_one(self, pixels: np.ndarray, each: Callable[[int], object]) -> Iterator[np.ndarray]:
        chain = Compose(self.before)
        for place, image in enumerate(pixels):
            yield planes_of(chain(Image.fromarray(image)))
            each(place)


def plan_batches(transform: object) -> BatchPlan | None:
    steps = list(_flattened(transform))
    end = len(steps)
    while end and hasattr(steps[end - 1], "_apply_to_values"):
        end -= 1
    if (
        not end
        or not isinstance(steps[end - 1], ToTensor)
        or not all(_is_ours(type(step)) for step in steps[end - 1 :])
    ):
        return None
    return BatchPlan(steps[: end - 1], steps[end - 1], steps[end:])


def _flattened(transform: object) -> Iterator[Any]:
    if isinstance(transform, Compose) and _is_ours(type(transform)):
        for step in transform.transforms:
            yield from _flattened(step)
    else:
        yield transform


def _is_ours(cls: type) -> bool:
    """A user's subclass may do anything, so it is called as written. A dialect's reports the original's module."""
    return cls.__module__.startswith("pangrad.") or vars(cls).get("_as_native", False)
