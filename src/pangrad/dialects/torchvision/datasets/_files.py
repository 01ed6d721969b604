"""The datasets that are read an image at a time."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from pangrad.core.host import adopt
from pangrad.dialects.kit import hints, unsupported_attribute
from pangrad.dialects.torch._tensor import Tensor
from pangrad.dialects.torch.utils._errors import raised_as
from pangrad.dialects.torchvision.datasets.folder import ImageFolder, default_loader, is_image_file
from pangrad.dialects.torchvision.datasets.vision import Joint, VisionDataset
from pangrad.vision import datasets as native
from pangrad.vision.datasets import coco, lsun, voc
from pangrad.vision.datasets.base import Example, Function, Location
from pangrad.vision.datasets.coco import Record
from pangrad.vision.downloads import MissingDataError

Ids: TypeAlias = int | Sequence[int]


class ImageNet(native.ImageNet, ImageFolder):
    """The 1000 classes of ILSVRC 2012, from their folders or from the archives under `root`."""

    def __init__(self, root: Location, split: str = "train", **kwargs: Any) -> None:
        defaults: dict[str, Any] = {"loader": default_loader, "is_valid_file": is_image_file}
        super().__init__(root, split, **defaults | kwargs)
        self.imgs = self.samples

    def extra_repr(self) -> str:
        return f"Split: {self.split}"


class LSUNClass(lsun.LSUNClass, VisionDataset):
    """The images in one of LSUN's databases."""


class LSUN(native.LSUN, VisionDataset):
    """Photographs of scenes, labelled by the database that each is in."""

    def extra_repr(self) -> str:
        return f"Classes: {self.classes}"


def _listed(ids: Any) -> list[Any]:
    return list(ids) if np.iterable(ids) and not isinstance(ids, str) else [ids]


class COCO(coco.CocoIndex):
    """The look-ups of pycocotools' index. An empty filter selects everything."""

    imgs = property(lambda self: self.images)
    cats = property(lambda self: self.categories)
    imgToAnns = property(lambda self: self.annotations_by_image)

    @cached_property
    def anns(self) -> dict[int, Record]:
        return {annotation["id"]: annotation for annotation in self.dataset.get("annotations", ())}

    def getAnnIds(
        self, imgIds: Ids = (), catIds: Ids = (), areaRng: Sequence[float] = (), iscrowd: bool | None = None
    ) -> list[int]:
        images, categories = _listed(imgIds), _listed(catIds)
        found = [one for image in images for one in self.imgToAnns.get(image, ())] if images else self.anns.values()
        return [
            annotation["id"]
            for annotation in found
            if (not categories or annotation["category_id"] in categories)
            and (not len(areaRng) or areaRng[0] < annotation["area"] < areaRng[1])
            and (iscrowd is None or annotation["iscrowd"] == iscrowd)
        ]

    def getCatIds(
        self, catNms: str | Sequence[str] = (), supNms: str | Sequence[str] = (), catIds: Ids = ()
    ) -> list[int]:
        wanted = {"name": _listed(catNms), "supercategory": _listed(supNms), "id": _listed(catIds)}
        filters = [(key, values) for key, values in wanted.items() if values]
        return [id for id, category in self.cats.items() if all(category[key] in values for key, values in filters)]

    def getImgIds(self, imgIds: Ids = (), catIds: Ids = ()) -> list[int]:
        """The images that show all of the categories."""
        wanted, images = set(_listed(catIds)), _listed(imgIds) or list(self.imgs)
        if not wanted:
            return images
        return [id for id in images if wanted <= {one["category_id"] for one in self.imgToAnns.get(id, ())}]

    def loadAnns(self, ids: Ids = ()) -> list[Record]:
        return [self.anns[id] for id in _listed(ids)]

    def loadCats(self, ids: Ids = ()) -> list[Record]:
        return [self.cats[id] for id in _listed(ids)]

    def loadImgs(self, ids: Ids = ()) -> list[Record]:
        return [self.imgs[id] for id in _listed(ids)]

    if not TYPE_CHECKING:

        def __getattr__(self, name):
            raise unsupported_attribute(self, name)


class _TransformedTogether(VisionDataset):
    def _sample(self, image: object, target: object) -> Example:
        return (image, target) if self.transforms is None else self.transforms(image, target)


class CocoDetection(native.CocoDetection, _TransformedTogether):
    """Images, each with the list of its objects' annotations."""

    _index_class = COCO

    def __init__(
        self,
        root: Location,
        annFile: Location,
        transform: Function = None,
        target_transform: Function = None,
        transforms: Joint = None,
    ) -> None:
        VisionDataset.__init__(self, root, transforms, transform, target_transform)
        super().__init__(root, annFile, transform, target_transform)


class CocoCaptions(CocoDetection, native.CocoCaptions):
    """Images, each with the list of its captions."""


class _VOC(voc._VOC, _TransformedTogether):
    @raised_as(RuntimeError, MissingDataError)
    def __init__(
        self, root: Location, year: str = "2012", image_set: str = "train", download: bool = False,
        transform: Function = None, target_transform: Function = None, transforms: Joint = None,
    ) -> None:  # fmt: skip
        VisionDataset.__init__(self, root, transforms, transform, target_transform)
        super().__init__(root, year, image_set, download, transform, target_transform)


class VOCSegmentation(native.VOCSegmentation, _VOC):
    """Pascal VOC's images, each with a picture of its pixels' classes."""

    masks = property(lambda self: self.targets)


class VOCDetection(native.VOCDetection, _VOC):
    """Pascal VOC's images, each with a dictionary of its objects."""

    annotations = property(lambda self: self.targets)


class CelebA(native.CelebA, VisionDataset):
    """Faces, with their attributes, identities, boxes or landmarks."""

    attr = property(lambda self: self._table("attr"))
    identity = property(lambda self: self._table("identity"))
    bbox = property(lambda self: self._table("bbox"))
    landmarks_align = property(lambda self: self._table("landmarks"))

    @hints("download")
    @raised_as(RuntimeError, MissingDataError)
    def __init__(
        self, root: Location, split: str = "train", target_type: str | list[str] = "attr", transform: Function = None,
        target_transform: Function = None, download: bool = False,
    ) -> None:  # fmt: skip
        """With `download` too the files must be there already, and the error says so if they aren't."""
        super().__init__(root, split, target_type, transform, target_transform)

    def _held(self, table: np.ndarray) -> Tensor:
        return adopt(table, Tensor)

    def extra_repr(self) -> str:
        return f"Target type: {self.target_type}\nSplit: {self.split}"
