"""The base of torchvision's datasets."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from typing import Any

from pangrad.vision.datasets.base import Example, Function, ImageDataset, Location

__all__ = ["StandardTransform", "VisionDataset"]

Joint = Callable[[Any, Any], tuple[Any, Any]] | None  # of an image and its target


class StandardTransform:
    """One transform of an image and its target, made of one for each."""

    def __init__(self, transform: Function = None, target_transform: Function = None) -> None:
        self.transform, self.target_transform = transform, target_transform

    def __call__(self, input: object, target: object) -> Example:
        return ImageDataset(None, self.transform, self.target_transform)._sample(input, target)

    def __repr__(self) -> str:
        parts = {"Transform: ": self.transform, "Target transform: ": self.target_transform}
        lines = [head + repr(part).replace("\n", "\n" + " " * len(head)) for head, part in parts.items() if part]
        return "\n".join([type(self).__name__, *lines])


class VisionDataset(ImageDataset):
    """The base of the datasets. `transforms` takes the image and the target together."""

    def __init__(
        self,
        root: Location | None = None,
        transforms: Joint = None,
        transform: Function = None,
        target_transform: Function = None,
    ) -> None:
        ImageDataset.__init__(self, root, transform, target_transform)
        if transforms is not None:
            if transform is not None or target_transform is not None:
                raise ValueError("Give transforms, or transform and target_transform, but not both.")
            self.transforms = transforms

    @cached_property
    def transforms(self) -> Joint:
        unset = self.transform is None and self.target_transform is None
        return None if unset else StandardTransform(self.transform, self.target_transform)

    def __len__(self) -> int:
        raise NotImplementedError(f"{type(self).__name__} must define __len__.")

    def extra_repr(self) -> str:
        return ""

    def __repr__(self) -> str:
        lines = [f"Number of datapoints: {len(self)}"]
        lines += [] if self.root is None else [f"Root location: {self.root}"]
        lines += self.extra_repr().splitlines()
        lines += [] if self.transforms is None else [repr(self.transforms)]
        return "\n    ".join([f"Dataset {type(self).__name__}", *lines])
