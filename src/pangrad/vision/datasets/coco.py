"""COCO, by Lin and others: a folder of images and a JSON file of annotations."""

from __future__ import annotations

import json
import os
from collections import defaultdict
from pathlib import Path
from typing import Any

from PIL import Image

from pangrad.formats.files import blaming
from pangrad.vision.datasets.base import Example, Function, ImageDataset, Location
from pangrad.vision.images import opened

Record = dict[str, Any]


class CocoIndex:
    """An annotation file's records, by id."""

    def __init__(self, path: Location) -> None:
        content = Path(path).expanduser().read_bytes()
        with blaming(os.fspath(path)):
            self.dataset = json.loads(content)
            self.images = {image["id"]: image for image in self.dataset["images"]}
            self.categories = {category["id"]: category for category in self.dataset.get("categories", ())}
            self.annotations_by_image: dict[int, list[Record]] = defaultdict(list)
            for annotation in self.dataset.get("annotations", ()):
                self.annotations_by_image[annotation["image_id"]].append(annotation)


class CocoDetection(ImageDataset):
    """A target is the list of an image's annotations, as the file has them. Images come in the order of their ids."""

    _index_class = CocoIndex

    def __init__(
        self, root: Location, annotations: Location, transform: Function = None, target_transform: Function = None
    ) -> None:
        ImageDataset.__init__(self, root, transform, target_transform)
        self.coco = self._index_class(annotations)
        self.ids = sorted(self.coco.images)

    def __len__(self) -> int:
        return len(self.ids)

    def __getitem__(self, index: int) -> Example:
        return self._sample(self._load_image(self.ids[index]), self._load_target(self.ids[index]))

    def _load_image(self, id: int) -> Image.Image:
        # Boxes refer to the stored pixels, so the picture isn't turned upright.
        with opened(os.path.join(self.root, self.coco.images[id]["file_name"])) as image:
            return image.convert("RGB")

    def _load_target(self, id: int) -> list[Any]:
        return list(self.coco.annotations_by_image.get(id, ()))


class CocoCaptions(CocoDetection):
    """A target is the list of an image's captions."""

    def _load_target(self, id: int) -> list[Any]:
        return [annotation["caption"] for annotation in super()._load_target(id)]
