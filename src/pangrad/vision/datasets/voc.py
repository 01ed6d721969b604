"""PASCAL VOC, by Everingham and others: photographs with masks or boxes."""

from __future__ import annotations

from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from pangrad.formats.files import blaming
from pangrad.vision import downloads
from pangrad.vision.datasets.base import Example, Function, ImageDataset, Location, missing
from pangrad.vision.images import opened

_URL = "https://thor.robots.ox.ac.uk/pascal/VOC/"
_ARCHIVES = {
    "2007": ("VOCtrainval_06-Nov-2007.tar", "c52e279531787c972589f7e41ab4ae64"),
    "2008": ("VOCtrainval_14-Jul-2008.tar", "2629fa636546599198acfcfbfcf1904a"),
    "2009": ("VOCtrainval_11-May-2009.tar", "a3e00b113cfcfebf17e343f59da3caa1"),
    "2010": ("VOCtrainval_03-May-2010.tar", "da459979d0c395079b5c75ee67908abb"),
    "2011": ("VOCtrainval_25-May-2011.tar", "6c3384ef61512963050cb5d687e5bf1e"),
    "2012": ("VOCtrainval_11-May-2012.tar", "6cd6e144f989b92b3379bac3b3de84fd"),
}
_TEST_ARCHIVE = ("VOCtest_06-Nov-2007.tar", "b6e924de25625d8de591ea690078ad9f")


class _VOC(ImageDataset):
    _lists: str
    _targets: str

    def __init__(
        self, root: Location, year: str = "2012", image_set: str = "train", download: bool = False,
        transform: Function = None, target_transform: Function = None,
    ) -> None:  # fmt: skip
        ImageDataset.__init__(self, root, transform, target_transform)
        sets = ("train", "val", "trainval", "test")[: 4 if year == "2007" else 3]
        if year not in _ARCHIVES or image_set not in sets:
            raise ValueError(f"VOC has the years '2007' to '2012' and the sets {sets}, not {year!r} and {image_set!r}.")
        self.year, self.image_set = year, image_set
        home = Path(self.root, "TrainVal" if year == "2011" else "", "VOCdevkit", f"VOC{year}")
        listing = home / "ImageSets" / self._lists / f"{image_set}.txt"
        if download and not listing.is_file():
            name, checksum = _TEST_ARCHIVE if image_set == "test" else _ARCHIVES[year]
            downloads.extract(downloads.download(f"{_URL}voc{year}/{name}", Path(self.root, name), checksum), self.root)
        if not listing.is_file():
            raise missing(type(self).__name__, str(listing.relative_to(self.root)), root)
        with blaming(str(listing)):
            names = [line.strip() for line in listing.read_text(encoding="utf-8-sig").splitlines() if line.strip()]
        self.images = [str(home / "JPEGImages" / f"{name}.jpg") for name in names]
        self.targets = [str(home / self._targets.format(name)) for name in names]

    def __len__(self) -> int:
        return len(self.images)

    def __getitem__(self, index: int) -> Example:
        with opened(self.images[index]) as stored:
            image = stored.convert("RGB")
        return self._sample(image, self._load_target(self.targets[index]))

    def _load_target(self, path: str) -> object:
        raise NotImplementedError


class VOCSegmentation(_VOC):
    """A target is a PIL image whose pixels are classes, with 255 on the objects' outlines."""

    _lists, _targets = "Segmentation", "SegmentationClass/{}.png"

    def _load_target(self, path: str) -> object:
        with opened(path) as mask:
            return mask.copy()


class VOCDetection(_VOC):
    """A target is the XML annotation as nested dictionaries of text. `["annotation"]["object"]` is always a list."""

    _lists, _targets = "Main", "Annotations/{}.xml"

    def _load_target(self, path: str) -> object:
        content = Path(path).read_bytes()
        with blaming(path):
            element = ElementTree.fromstring(content)
            return {element.tag: _record(element)}


def _record(element: ElementTree.Element) -> Any:
    if not len(element):
        return (element.text or "").strip()
    fields: dict[str, list[Any]] = {}
    for child in element:
        if len(child) or child.text:
            fields.setdefault(child.tag, []).append(_record(child))
    record = {tag: values[0] if len(values) == 1 else values for tag, values in fields.items()}
    return record | {"object": fields.get("object", [])} if element.tag == "annotation" else record
