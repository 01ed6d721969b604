"""Street scenes with a label for each pixel."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

from PIL import Image

from pangrad.dialects.kit import publish
from pangrad.dialects.torchvision.datasets._listed import each_of, one_of, require, visible
from pangrad.dialects.torchvision.datasets.folder import pil_loader
from pangrad.dialects.torchvision.datasets.vision import VisionDataset
from pangrad.formats.files import blaming
from pangrad.vision import downloads
from pangrad.vision.datasets.base import Example, Function

_ENDINGS = {"instance": "instanceIds.png", "semantic": "labelIds.png", "polygon": "polygons.json", "color": "color.png"}


class CityscapesClass(NamedTuple):
    """A label. Masks hold its `id`; benchmarks use its `train_id`, which is 255 for those that don't count."""

    name: str
    id: int
    train_id: int
    category: str
    category_id: int
    has_instances: bool
    ignore_in_eval: bool
    color: tuple[int, int, int]


class Cityscapes(VisionDataset):
    """Street scenes, by Cordts and others (2016). `root` holds the published folders, or their zip files.

    `mode` is "fine" or "coarse". `target_type` is "instance", "semantic", "polygon" or "color", or a list of them.
    """

    CityscapesClass = CityscapesClass
    classes: ClassVar[list[Any]] = [
        CityscapesClass("unlabeled", 0, 255, "void", 0, False, True, (0, 0, 0)),
        CityscapesClass("ego vehicle", 1, 255, "void", 0, False, True, (0, 0, 0)),
        CityscapesClass("rectification border", 2, 255, "void", 0, False, True, (0, 0, 0)),
        CityscapesClass("out of roi", 3, 255, "void", 0, False, True, (0, 0, 0)),
        CityscapesClass("static", 4, 255, "void", 0, False, True, (0, 0, 0)),
        CityscapesClass("dynamic", 5, 255, "void", 0, False, True, (111, 74, 0)),
        CityscapesClass("ground", 6, 255, "void", 0, False, True, (81, 0, 81)),
        CityscapesClass("road", 7, 0, "flat", 1, False, False, (128, 64, 128)),
        CityscapesClass("sidewalk", 8, 1, "flat", 1, False, False, (244, 35, 232)),
        CityscapesClass("parking", 9, 255, "flat", 1, False, True, (250, 170, 160)),
        CityscapesClass("rail track", 10, 255, "flat", 1, False, True, (230, 150, 140)),
        CityscapesClass("building", 11, 2, "construction", 2, False, False, (70, 70, 70)),
        CityscapesClass("wall", 12, 3, "construction", 2, False, False, (102, 102, 156)),
        CityscapesClass("fence", 13, 4, "construction", 2, False, False, (190, 153, 153)),
        CityscapesClass("guard rail", 14, 255, "construction", 2, False, True, (180, 165, 180)),
        CityscapesClass("bridge", 15, 255, "construction", 2, False, True, (150, 100, 100)),
        CityscapesClass("tunnel", 16, 255, "construction", 2, False, True, (150, 120, 90)),
        CityscapesClass("pole", 17, 5, "object", 3, False, False, (153, 153, 153)),
        CityscapesClass("polegroup", 18, 255, "object", 3, False, True, (153, 153, 153)),
        CityscapesClass("traffic light", 19, 6, "object", 3, False, False, (250, 170, 30)),
        CityscapesClass("traffic sign", 20, 7, "object", 3, False, False, (220, 220, 0)),
        CityscapesClass("vegetation", 21, 8, "nature", 4, False, False, (107, 142, 35)),
        CityscapesClass("terrain", 22, 9, "nature", 4, False, False, (152, 251, 152)),
        CityscapesClass("sky", 23, 10, "sky", 5, False, False, (70, 130, 180)),
        CityscapesClass("person", 24, 11, "human", 6, True, False, (220, 20, 60)),
        CityscapesClass("rider", 25, 12, "human", 6, True, False, (255, 0, 0)),
        CityscapesClass("car", 26, 13, "vehicle", 7, True, False, (0, 0, 142)),
        CityscapesClass("truck", 27, 14, "vehicle", 7, True, False, (0, 0, 70)),
        CityscapesClass("bus", 28, 15, "vehicle", 7, True, False, (0, 60, 100)),
        CityscapesClass("caravan", 29, 255, "vehicle", 7, True, True, (0, 0, 90)),
        CityscapesClass("trailer", 30, 255, "vehicle", 7, True, True, (0, 0, 110)),
        CityscapesClass("train", 31, 16, "vehicle", 7, True, False, (0, 80, 100)),
        CityscapesClass("motorcycle", 32, 17, "vehicle", 7, True, False, (0, 0, 230)),
        CityscapesClass("bicycle", 33, 18, "vehicle", 7, True, False, (119, 11, 32)),
        CityscapesClass("license plate", -1, -1, "vehicle", 7, False, True, (0, 0, 142)),
    ]

    def __init__(
        self, root: str | os.PathLike[str], split: str = "train", mode: str = "fine",
        target_type: str | Sequence[str] = "instance", transform: Function = None, target_transform: Function = None,
        transforms: Callable[[Any, Any], Example] | None = None,
    ) -> None:  # fmt: skip
        super().__init__(root, transforms, transform, target_transform)
        fine = one_of("mode", mode, ("fine", "coarse")) == "fine"
        self.mode = "gtFine" if fine else "gtCoarse"
        self.split = one_of("split", split, ("train", "test" if fine else "train_extra", "val"))
        self.target_type = each_of("target_type", target_type, _ENDINGS)
        top = Path(root).expanduser()
        images, targets = top / "leftImg8bit" / split, top / self.mode / split
        archives = {
            images: top / f"leftImg8bit_{'trainextra' if split == 'train_extra' else 'trainvaltest'}.zip",
            targets: top / ("gtFine_trainvaltest.zip" if fine else "gtCoarse.zip"),
        }
        for folder, archive in archives.items():
            if not folder.exists() and archive.exists():
                downloads.extract(archive, top)
        require(self, list(archives), False, top, {})
        self.images_dir, self.targets_dir = str(images), str(targets)
        files = visible(images, "*/*_leftImg8bit*")
        self.images = [str(file) for file in files]
        stems = [targets / file.parent.name / file.name.partition("_leftImg8bit")[0] for file in files]
        self.targets = [[f"{stem}_{self.mode}_{_ENDINGS[kind]}" for kind in self.target_type] for stem in stems]

    def __len__(self) -> int:
        return len(self.images)

    def __getitem__(self, index: int) -> Example:
        image, targets = pil_loader(self.images[index]), tuple(map(_target_in, self.targets[index]))
        target = targets if len(targets) > 1 else targets[0]
        return (image, target) if self.transforms is None else self.transforms(image, target)

    def extra_repr(self) -> str:
        return f"Split: {self.split}\nMode: {self.mode}\nType: {self.target_type}"


def _target_in(file: str) -> object:
    with blaming(file):
        return json.loads(Path(file).read_bytes()) if file.endswith(".json") else Image.open(file)


__all__ = publish("torchvision.datasets.cityscapes", Cityscapes)
