"""Datasets of images with targets."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
from PIL import Image

from pangrad.core.errors import DataError, ShapeError
from pangrad.core.tensor import BaseTensor
from pangrad.data.collation import Collator
from pangrad.data.datasets import Dataset, as_array
from pangrad.vision.downloads import MissingDataError
from pangrad.vision.transforms.batches import plan_batches

Location = str | os.PathLike[str]
Example: TypeAlias = tuple[Any, Any]  # an image and its target, as the user's transforms have made them
Function = Callable[[Any], object] | None


class ImageDataset(Dataset[Example]):
    """A sample is `(transform(image), target_transform(target))`, where the image is a PIL image."""

    def __init__(self, root: Location | None, transform: Function = None, target_transform: Function = None) -> None:
        self.root: Any = os.path.expanduser(root) if isinstance(root, str | os.PathLike) else root
        self.transform, self.target_transform = transform, target_transform

    def _sample(self, image: object, target: object) -> Example:
        return image if self.transform is None else self.transform(image), self._target(target)

    def _target(self, target: object) -> Any:
        return target if self.target_transform is None else self.target_transform(target)


class ImageArrays(ImageDataset):
    """Images in memory: `data` is 8-bit, (count, height, width[, channels]), and `targets` holds a class for each.

    If the transform ends in ToTensor and Normalize, a DataLoader's batches are made whole, not a sample at a time.
    """

    classes: Sequence[str] = ()

    def __init__(
        self,
        data: Any,
        targets: Any,
        transform: Function = None,
        target_transform: Function = None,
        *,
        root: Location | None = None,
    ) -> None:
        ImageDataset.__init__(self, root, transform, target_transform)
        if len(data) != len(targets):
            where = f"{self.root} holds" if root else "Got"
            raise ShapeError(f"{where} {len(data)} images but {len(targets)} labels.")
        self._hold(data, targets)

    @cached_property
    def class_to_idx(self) -> dict[str, int]:
        return {name: index for index, name in enumerate(self.classes)}

    def __len__(self) -> int:
        return len(self.data)

    def __getitem__(self, index: int) -> Example:
        return self._sample(Image.fromarray(np.array(self._pixels(index))), self._labels([index])[0])

    def _hold(self, data: Any, targets: Any) -> None:
        """A dialect keeps these in the types that its programs expect, and programs replace them at will."""
        self.data, self.targets = data, targets

    def _pixels(self, index: int | np.ndarray) -> np.ndarray:
        return self.data[index] if isinstance(self.data, list) else as_array(self.data)[index]

    def _labels(self, indices: Sequence[int] | np.ndarray) -> list[Any]:
        if isinstance(self.targets, np.ndarray | BaseTensor):
            return as_array(self.targets)[np.asarray(indices)].tolist()
        return [self.targets[index] for index in indices]

    def _whole_batch(self, indices: np.ndarray, collator: Collator) -> list[object] | None:
        plan = plan_batches(self.transform)
        if plan is None or isinstance(self.data, list) or (pixels := self._pixels(indices)).dtype != np.uint8:
            return None
        labels = self._labels(indices)

        def transform_label(place: int) -> None:
            labels[place] = self._target(labels[place])

        return [collator.tensor(plan.run(pixels, transform_label)), collator(labels)]


def missing(name: str, what: str, root: Location) -> DataError:
    return MissingDataError(f"Dataset not found: {name} needs {what} under {root}. Pass download=True to fetch it.")
