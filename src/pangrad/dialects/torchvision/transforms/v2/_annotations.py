"""The v2 transforms that tidy boxes and key points."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any

import pangrad.dialects.torchvision.transforms.v2.functional as F
from pangrad.core import trees
from pangrad.dialects.torch._tensor import Tensor
from pangrad.dialects.torchvision import tv_tensors
from pangrad.dialects.torchvision.transforms.v2._positions import Format, chosen
from pangrad.dialects.torchvision.transforms.v2._transform import (
    Params,
    Transform,
    find_labels,
    sample_of,
)
from pangrad.dialects.torchvision.tv_tensors import BoundingBoxes, KeyPoints

LabelsGetter = Callable[[Any], Any] | str | None


def only_one(kind: type[tv_tensors.Marked], leaves: Iterable[object]) -> tv_tensors.Marked:
    found = [leaf for leaf in leaves if isinstance(leaf, kind)]
    if len(found) != 1:
        raise ValueError(f"The sample must hold one tensor of {kind.__name__}, but has {len(found)}.")
    return found[0]


class ConvertBoundingBoxFormat(Transform):
    """Gives boxes another format."""

    _transformed_types = (BoundingBoxes,)

    def __init__(self, format: Format) -> None:
        super().__init__()
        self.format = format

    def transform(self, inpt: Tensor, params: Params) -> Tensor:
        return F.convert_bounding_box_format(inpt, new_format=self.format)


class ClampBoundingBoxes(Transform):
    """Cuts boxes to their image, unless the mode is None. "auto" is the boxes' own mode."""

    _transformed_types = (BoundingBoxes,)

    def __init__(self, clamping_mode: str | None = "auto") -> None:
        super().__init__()
        self.clamping_mode = clamping_mode

    def transform(self, inpt: Tensor, params: Params) -> Tensor:
        return F.clamp_bounding_boxes(inpt, clamping_mode=self.clamping_mode)


class SetClampingMode(Transform):
    """Chooses whether later transforms keep boxes inside the image: "soft" and "hard" do, and None doesn't."""

    _transformed_types = (BoundingBoxes,)

    def __init__(self, clamping_mode: str | None) -> None:
        super().__init__()
        if clamping_mode not in ("soft", "hard", None):
            raise ValueError(f"clamping_mode must be soft, hard or None, got {clamping_mode}")
        self.clamping_mode = clamping_mode

    def transform(self, inpt: tv_tensors.BoundingBoxes, params: Params) -> Tensor:
        return tv_tensors.wrap(inpt.clone(), like=inpt, clamping_mode=self.clamping_mode)


class ClampKeyPoints(Transform):
    """Moves each key point to the nearest place inside its image."""

    _transformed_types = (KeyPoints,)

    def transform(self, inpt: Tensor, params: Params) -> Tensor:
        return F.clamp_keypoints(inpt)


class _Sanitizing(Transform):
    labels_getter: LabelsGetter

    def _without(self, sample: object, valid: Tensor, is_per_object: Callable[[object], bool]) -> Any:
        getter = find_labels if self.labels_getter == "default" else self.labels_getter
        found = getter(sample) if callable(getter) else None
        labels = [] if found is None else [found] if isinstance(found, Tensor) else list(found)
        if not all(isinstance(each, Tensor) and len(each) == len(valid) for each in labels):
            raise ValueError(f"The labels must be tensors with a row for each of the {len(valid)} objects.")
        marked = set(map(id, labels))
        return trees.mapped(lambda x: chosen(x, valid) if id(x) in marked or is_per_object(x) else x, sample)


class SanitizeBoundingBoxes(_Sanitizing):
    """Removes the boxes that are too small or reach outside the image, with their masks and labels.

    `labels_getter` finds a tensor or several in the sample. The "default" looks for a key such as "labels".
    """

    def __init__(self, min_size: float = 1.0, min_area: float = 1.0, labels_getter: LabelsGetter = "default") -> None:
        super().__init__()
        if min(min_size, min_area) < 1:
            raise ValueError(f"min_size and min_area must be at least 1, but are {min_size} and {min_area}.")
        self.min_size, self.min_area, self.labels_getter = min_size, min_area, labels_getter

    def forward(self, *inputs: object) -> Any:
        boxes = only_one(BoundingBoxes, trees.leaves(inputs))
        _, valid = F.sanitize_bounding_boxes(boxes, min_size=self.min_size, min_area=self.min_area)

        def is_per_object(leaf: object) -> bool:
            return leaf is boxes or (isinstance(leaf, tv_tensors.Mask) and leaf.ndim > 2 and len(leaf) == len(valid))

        return self._without(sample_of(inputs), valid, is_per_object)


class SanitizeKeyPoints(_Sanitizing):
    """Removes each group of key points that has one outside the image, with what `labels_getter` finds."""

    def __init__(self, labels_getter: LabelsGetter = None) -> None:
        super().__init__()
        self.labels_getter = labels_getter

    def forward(self, *inputs: object) -> Any:
        points = only_one(KeyPoints, trees.leaves(inputs))
        return self._without(sample_of(inputs), F.sanitize_keypoints(points)[1], lambda leaf: leaf is points)
