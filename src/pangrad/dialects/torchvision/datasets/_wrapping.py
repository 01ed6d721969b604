"""Datasets whose targets are marked as boxes and masks, so that the v2 transforms move them with the image."""

from __future__ import annotations

import copy
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np

from pangrad.core.errors import UnsupportedError
from pangrad.dialects import torch
from pangrad.dialects.kit import public
from pangrad.dialects.torchvision import tv_tensors
from pangrad.dialects.torchvision._pictures import AnyPicture
from pangrad.dialects.torchvision.datasets._collections import OxfordIIITPet
from pangrad.dialects.torchvision.datasets._files import (
    CelebA,
    CocoCaptions,
    CocoDetection,
    VOCDetection,
    VOCSegmentation,
)
from pangrad.dialects.torchvision.datasets.vision import VisionDataset
from pangrad.vision import boxes as _boxes
from pangrad.vision.datasets.base import Example
from pangrad.vision.datasets.coco import Record
from pangrad.vision.models.published import class_names
from pangrad.vision.transforms.functional import dimensions

Keys = Collection[str] | None


def _marked_boxes(sides: Sequence[Sequence[float]], format: str, image: AnyPicture) -> tv_tensors.BoundingBoxes:
    corners = _boxes.converted(torch.tensor(sides).reshape(-1, 4), format, "xyxy")
    return tv_tensors.BoundingBoxes(corners, format="XYXY", canvas_size=dimensions(image)[1:])


def _coco_masks(objects: list[Record], height: int, width: int) -> tv_tensors.Mask:
    from pycocotools import mask  # whose way of filling polygons is part of the dataset's definition

    planes = []
    for shape in (each["segmentation"] for each in objects):
        coded = mask.frPyObjects(shape, height, width)
        planes.append(mask.decode(coded if isinstance(shape, dict) else mask.merge(coded)))
    return tv_tensors.Mask(np.stack(planes))


def _coco_target(image: AnyPicture, objects: list[Record], image_id: int, keys: Keys) -> dict[str, object]:
    if not objects:
        return {"image_id": image_id}
    keys = keys or ("image_id", "boxes", "labels")
    target: dict[str, object] = {"image_id": image_id} if "image_id" in keys else {}
    if "boxes" in keys or "all" in keys:
        target["boxes"] = _marked_boxes([each["bbox"] for each in objects], "xywh", image)
    if "masks" in keys or "all" in keys:
        target["masks"] = _coco_masks(objects, *dimensions(image)[1:])
    if "labels" in keys or "all" in keys:
        target["labels"] = torch.tensor([each["category_id"] for each in objects])
    stored = {key: [each[key] for each in objects] for key in objects[0] if key in keys or "all" in keys}
    return target | stored | ({"image_id": image_id} if "image_id" in stored else {})


def _voc_target(image: AnyPicture, stored: dict[str, Any], keys: Keys) -> dict[str, object]:
    objects = stored["annotation"]["object"]
    sides = [[int(each["bndbox"][side]) for side in ("xmin", "ymin", "xmax", "ymax")] for each in objects]
    labels = torch.tensor([class_names("voc").index(each["name"]) for each in objects], dtype=torch.int64)
    target = stored | {"boxes": _marked_boxes(sides, "xyxy", image), "labels": labels}
    keys = keys or ("boxes", "labels")
    return {key: value for key, value in target.items() if key in keys or "all" in keys}


class MarkedDataset(VisionDataset):
    """Marks the targets of another dataset before that one's transforms see them, and has its attributes."""

    def __init__(self, dataset: VisionDataset, target_keys: Keys) -> None:
        self._dataset, self._keys, self.transforms = copy.copy(dataset), target_keys, dataset.transforms
        self._dataset.transform = self._dataset.target_transform = self._dataset.transforms = None

    def __getattr__(self, name: str) -> Any:
        if "_dataset" not in vars(self):  # while it is unpickled
            raise AttributeError(name)
        return getattr(self._dataset, name)

    def __len__(self) -> int:
        return len(self._dataset)

    def _marked(self, index: int, image: AnyPicture, target: Any) -> object:
        if isinstance(self._dataset, CocoDetection):
            return _coco_target(image, target, self._dataset.ids[index], self._keys)
        if isinstance(self._dataset, VOCDetection):
            return _voc_target(image, target, self._keys)
        if isinstance(target, tuple):
            return tuple(self._marked(index, image, part) for part in target)
        return target if target is None or isinstance(target, int) else tv_tensors.Mask(target)

    def __getitem__(self, index: int) -> Example:
        image, target = self._dataset[index]
        target = self._marked(index, image, target)
        return (image, target) if self.transforms is None else self.transforms(image, target)


@public
def wrap_dataset_for_transforms_v2(dataset: VisionDataset, target_keys: Keys = None) -> VisionDataset:
    """The dataset, with its masks marked. COCO's and VOC's objects become a dict of `target_keys` such as "boxes"."""
    finds_objects = isinstance(dataset, CocoDetection | VOCDetection) and not isinstance(dataset, CocoCaptions)
    if target_keys is not None and not finds_objects:
        raise ValueError("target_keys is only for CocoDetection and VOCDetection.")
    if isinstance(dataset, CelebA) and "bbox" in dataset.target_type:
        raise UnsupportedError("pangrad doesn't mark CelebA's boxes; make tv_tensors.BoundingBoxes of them yourself.")
    if finds_objects or isinstance(dataset, VOCSegmentation | OxfordIIITPet):
        return MarkedDataset(dataset, ("all",) if target_keys == "all" else target_keys)
    return dataset
