"""Collections of labelled photographs, each in the folders that its own archives unpack to."""

from __future__ import annotations

import csv
import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image

from pangrad.core.extras import import_extra
from pangrad.dialects.torchvision.datasets._listed import (
    ListedImages,
    Loader,
    each_of,
    lines_of,
    one_of,
    require,
    visible,
)
from pangrad.dialects.torchvision.datasets.folder import ImageFolder, default_loader, find_classes, make_dataset
from pangrad.dialects.torchvision.datasets.vision import Joint
from pangrad.formats.files import blaming
from pangrad.vision import downloads
from pangrad.vision.datasets.base import Function, Location
from pangrad.vision.images import opened

_OXFORD = "https://www.robots.ox.ac.uk/~vgg/data/"


def _as_stored(path: Location) -> Image.Image:
    with opened(path) as image:
        return image.copy()


def _matlab(path: Path) -> dict[str, np.ndarray]:
    loadmat = import_extra("scipy.io", "science", f"Reading {path.name}").loadmat
    with blaming(str(path)):
        return loadmat(path, squeeze_me=True)


def _one_or_all(targets: list[object]) -> object:
    return tuple(targets) if len(targets) > 1 else targets[0] if targets else None


class Food101(ListedImages):
    """Photographs of 101 dishes, under `root/food-101`."""

    def __init__(
        self, root: Location, split: str = "train", transform: Function = None,
        target_transform: Function = None, download: bool = False, loader: Loader = default_loader,
    ) -> None:  # fmt: skip
        super().__init__(root, None, transform, target_transform)
        self._split, self.loader, base = one_of("split", split, ("train", "test")), loader, Path(self.root, "food-101")
        source = {"http://data.vision.ee.ethz.ch/cvl/food-101.tar.gz": "85eeb15f3717b99a5da872d97d918f87"}
        require(self, [index := base / f"meta/{split}.json", base / "images"], download, base.parent, source)
        with blaming(str(index)):
            names = json.loads(index.read_bytes())
        self._name_classes(sorted(names))
        self._list((base / f"images/{name}.jpg", self.class_to_idx[dish]) for dish in names for name in names[dish])

    def extra_repr(self) -> str:
        return f"split={self._split}"


class Flowers102(ListedImages):
    """Photographs of 102 kinds of flower, under `root/flowers-102`. Reading their labels needs SciPy."""

    classes = lines_of(Path(__file__).with_name("flowers102_classes.txt"))

    def __init__(
        self, root: Location, split: str = "train", transform: Function = None,
        target_transform: Function = None, download: bool = False, loader: Loader = default_loader,
    ) -> None:  # fmt: skip
        super().__init__(root, None, transform, target_transform)
        keys, base = {"train": "trnid", "val": "valid", "test": "tstid"}, Path(self.root, "flowers-102")
        self._split, self.loader = one_of("split", split, keys), loader
        sources = {
            f"{_OXFORD}flowers/102/102flowers.tgz": "52808999861908f626f3c1f4e79d11fa",
            f"{_OXFORD}flowers/102/imagelabels.mat": "e0620be6f572b9609742df49c70aed4d",
            f"{_OXFORD}flowers/102/setid.mat": "a5357ecc9cb78c4bef273ce3793fc85c",
        }
        require(self, [base / "jpg", base / "imagelabels.mat", base / "setid.mat"], download, base, sources)
        labels, numbers = _matlab(base / "imagelabels.mat")["labels"], _matlab(base / "setid.mat")[keys[split]]
        self._list((base / f"jpg/image_{n:05d}.jpg", int(labels[n - 1]) - 1) for n in np.ravel(numbers).tolist())

    def extra_repr(self) -> str:
        return f"split={self._split}"


class OxfordIIITPet(ListedImages):
    """Cats and dogs, under `root/oxford-iiit-pet`, with a "category", a "binary-category" and a "segmentation"."""

    def __init__(
        self, root: Location, split: str = "trainval", target_types: str | Sequence[str] = "category",
        transforms: Joint = None, transform: Function = None, target_transform: Function = None, download: bool = False,
    ) -> None:  # fmt: skip
        super().__init__(root, transforms, transform, target_transform)
        self._split, base = one_of("split", split, ("trainval", "test")), Path(self.root, "oxford-iiit-pet")
        self._target_types = each_of("target_types", target_types, ("category", "binary-category", "segmentation"))
        sources = {
            f"{_OXFORD}pets/data/images.tar.gz": "5c4f3ee8e5d25df40f4fd59a7f44e54c",
            f"{_OXFORD}pets/data/annotations.tar.gz": "95a8c909bbe2e81eed6a22bccdf3f68f",
        }
        require(self, [index := base / f"annotations/{split}.txt", base / "images"], download, base, sources)
        rows = [line.split() for line in lines_of(index)]
        self._list((base / f"images/{row[0]}.jpg", int(row[1]) - 1) for row in rows)
        self._images, self._bin_labels = self._image_files, [int(row[2]) - 1 for row in rows]
        self._segs = [base / f"annotations/trimaps/{row[0]}.png" for row in rows]
        breeds = {label: row[0].rpartition("_")[0] for label, row in zip(self._labels, rows, strict=True)}
        self._name_classes(breeds[label].replace("_", " ").title() for label in sorted(breeds))
        self.bin_classes, self.bin_class_to_idx = ["Cat", "Dog"], {"Cat": 0, "Dog": 1}

    def _target_at(self, index: int) -> object:
        labels = {"category": self._labels[index], "binary-category": self._bin_labels[index]}
        return _one_or_all([labels[x] if x in labels else _as_stored(self._segs[index]) for x in self._target_types])


class DTD(ListedImages):
    """Photographs of 47 textures, under `root/dtd/dtd`, in one of ten partitions."""

    def __init__(
        self, root: Location, split: str = "train", partition: int = 1, transform: Function = None,
        target_transform: Function = None, download: bool = False, loader: Loader = default_loader,
    ) -> None:  # fmt: skip
        super().__init__(root, None, transform, target_transform)
        self._split, self.loader = one_of("split", split, ("train", "val", "test")), loader
        self._partition, base = one_of("partition", partition, range(1, 11)), Path(self.root, "dtd", "dtd")
        source = {f"{_OXFORD}dtd/download/dtd-r1.0.1.tar.gz": "fff73e5086ae6bdbea199a49dfb8a4c1"}
        require(self, [index := base / f"labels/{split}{partition}.txt"], download, base.parent, source)
        files = [base / "images" / line for line in lines_of(index)]
        self._name_classes(sorted({file.parent.name for file in files}))
        self._list((file, self.class_to_idx[file.parent.name]) for file in files)

    def extra_repr(self) -> str:
        return f"split={self._split}, partition={self._partition}"


class FGVCAircraft(ListedImages):
    """Aircraft, under `root/fgvc-aircraft-2013b`, labelled by "variant", "family" or "manufacturer"."""

    def __init__(
        self, root: Location, split: str = "trainval", annotation_level: str = "variant", transform: Function = None,
        target_transform: Function = None, download: bool = False, loader: Loader = default_loader,
    ) -> None:  # fmt: skip
        super().__init__(root, None, transform, target_transform)
        lists = {"variant": "variants.txt", "family": "families.txt", "manufacturer": "manufacturers.txt"}
        self._split, self.loader = one_of("split", split, ("train", "val", "trainval", "test")), loader
        level, base = one_of("annotation_level", annotation_level, lists), Path(self.root, "fgvc-aircraft-2013b/data")
        source = {f"{_OXFORD}fgvc-aircraft/archives/fgvc-aircraft-2013b.tar.gz": None}
        require(self, [index := base / f"images_{level}_{split}.txt"], download, Path(self.root), source)
        self._name_classes(lines_of(base / lists[level]))
        rows = (line.split(" ", 1) for line in lines_of(index))
        self._list((base / f"images/{number}.jpg", self.class_to_idx[name]) for number, name in rows)


class StanfordCars(ListedImages):
    """Cars of 196 models, under `root/stanford_cars`. They are no longer published, and their labels need SciPy."""

    def __init__(
        self, root: Location, split: str = "train", transform: Function = None,
        target_transform: Function = None, download: bool = False, loader: Loader = default_loader,
    ) -> None:  # fmt: skip
        super().__init__(root, None, transform, target_transform)
        if download:
            raise ValueError("StanfordCars can't be downloaded, since its address no longer works.")
        lists = {"train": "devkit/cars_train_annos.mat", "test": "cars_test_annos_withlabels.mat"}
        self._split, self.loader, base = one_of("split", split, lists), loader, Path(self.root, "stanford_cars")
        require(self, [index := base / lists[split], images := base / f"cars_{split}"], False, base, {})
        self._name_classes(_matlab(base / "devkit/cars_meta.mat")["class_names"].tolist())
        self._list((images / str(row["fname"]), int(row["class"]) - 1) for row in _matlab(index)["annotations"])


class GTSRB(ListedImages):
    """German traffic signs, under `root/gtsrb`."""

    def __init__(
        self, root: Location, split: str = "train", transform: Function = None,
        target_transform: Function = None, download: bool = False,
    ) -> None:  # fmt: skip
        super().__init__(root, None, transform, target_transform)
        self._split, base = one_of("split", split, ("train", "test")), Path(self.root, "gtsrb")
        site = "https://sid.erda.dk/public/archives/daaeac0d7ce1152aea9b61d9f1e19370/"
        if split == "train":
            source = {f"{site}GTSRB-Training_fixed.zip": "513f3c79a4c5141765e10e952eaa2478"}
            require(self, [images := base / "GTSRB/Training"], download, base, source)
            self._list(make_dataset(images, extensions=".ppm"))
        else:
            sources = {
                f"{site}GTSRB_Final_Test_Images.zip": "c7e4e6327067d32654124b0fe9e82185",
                f"{site}GTSRB_Final_Test_GT.zip": "fe31e9c9270bbcd7b84b7f21a9d9d9e5",
            }
            index, images = base / "GT-final_test.csv", base / "GTSRB/Final_Test/Images"
            require(self, [index, images], download, base, sources)
            rows = csv.DictReader(lines_of(index), delimiter=";", skipinitialspace=True)
            self._list((str(images / row["Filename"]), int(row["ClassId"])) for row in rows)
        self._samples = list(zip(self._image_files, self._labels, strict=True))


class Caltech101(ListedImages):
    """Objects of 101 kinds, under `root/caltech101`, with a "category", and an outline as their "annotation"."""

    loader = staticmethod(_as_stored)

    def __init__(
        self, root: Location, target_type: str | Sequence[str] = "category", transform: Function = None,
        target_transform: Function = None, download: bool = False,
    ) -> None:  # fmt: skip
        super().__init__(str(Path(root, "caltech101")), None, transform, target_transform)
        self.target_type, base = each_of("target_type", target_type, ("category", "annotation")), Path(self.root)
        if download and not (base / "101_ObjectCategories").exists():  # its archive holds two more
            url = "https://data.caltech.edu/records/mzrjq-6wc02/files/caltech-101.zip"
            require(self, [inner := base / "caltech-101"], True, base, {url: "3138e1922a9193bfa496528edbbc45d0"})
            for archive in visible(inner, "*.tar*"):
                downloads.extract(archive, base)
        require(self, [images := base / "101_ObjectCategories"], False, base, {})
        self.categories = [name for name in find_classes(images)[0] if name != "BACKGROUND_Google"]
        others = {
            "Faces": "Faces_2",
            "Faces_easy": "Faces_3",
            "Motorbikes": "Motorbikes_16",
            "airplanes": "Airplanes_Side_2",
        }
        self.annotation_categories = [others.get(name, name) for name in self.categories]
        self._list((file, n) for n, name in enumerate(self.categories) for file in visible(images / name, "*.jpg"))
        self.y = self._labels

    def _outline(self, index: int) -> np.ndarray:
        name = Path(self._image_files[index]).stem.replace("image", "annotation")
        return _matlab(Path(self.root, "Annotations", self.annotation_categories[self.y[index]], f"{name}.mat"))[
            "obj_contour"
        ]

    def _target_at(self, index: int) -> object:
        return _one_or_all([self.y[index] if x == "category" else self._outline(index) for x in self.target_type])

    def extra_repr(self) -> str:
        return f"Target type: {self.target_type}"


class Caltech256(ListedImages):
    """Objects of 256 kinds and clutter, under `root/caltech256`."""

    loader = staticmethod(_as_stored)

    def __init__(
        self, root: Location, transform: Function = None, target_transform: Function = None, download: bool = False
    ) -> None:
        super().__init__(str(Path(root, "caltech256")), None, transform, target_transform)
        url = "https://data.caltech.edu/records/nyy15-4j048/files/256_ObjectCategories.tar"
        images = Path(self.root, "256_ObjectCategories")
        require(self, [images], download, images.parent, {url: "67b4f42ca05d46448c6bb8ecd2220f6d"})
        self.categories = find_classes(images)[0]
        self._list((file, n) for n, name in enumerate(self.categories) for file in visible(images / name, "*.jpg"))
        self.y = self._labels


class Omniglot(ListedImages):
    """Handwritten letters of 50 alphabets, under `root/omniglot-py`. A class is one letter of one alphabet."""

    def __init__(
        self, root: Location, background: bool = True, transform: Function = None,
        target_transform: Function = None, download: bool = False, loader: Loader | None = None,
    ) -> None:  # fmt: skip
        super().__init__(str(Path(root, "omniglot-py")), None, transform, target_transform)
        self.background, self.loader = background, loader or _as_grey
        images = Path(self.root, "images_background" if background else "images_evaluation")
        checksum = "68d2efa1b9178cc56df9314c21c6e718" if background else "6b91aef0f799c5bb55b94e3f2daec811"
        url = f"https://raw.githubusercontent.com/brendenlake/omniglot/master/python/{images.name}.zip"
        require(self, [images], download, images.parent, {url: checksum})
        letters = [folder for folder in visible(images, "*/*") if folder.is_dir()]
        self._list((file, label) for label, folder in enumerate(letters) for file in visible(folder, "*.png"))


def _as_grey(path: Location) -> Image.Image:
    return _as_stored(path).convert("L")


_IMAGENETTE_CLASSES = {
    "n01440764": ("tench", "Tinca tinca"),
    "n02102040": ("English springer", "English springer spaniel"),
    "n02979186": ("cassette player",),
    "n03000684": ("chain saw", "chainsaw"),
    "n03028079": ("church", "church building"),
    "n03394916": ("French horn", "horn"),
    "n03417042": ("garbage truck", "dustcart"),
    "n03425413": ("gas pump", "gasoline pump", "petrol pump", "island dispenser"),
    "n03445777": ("golf ball",),
    "n03888257": ("parachute", "chute"),
}
_IMAGENETTE_SIZES = {
    "full": ("imagenette2", "fe2fc210e6bb7c5664d602c3cd71e612"),
    "320px": ("imagenette2-320", "3df6f0d01a2c9592104656642f5e78a3"),
    "160px": ("imagenette2-160", "e793b78cc4c9e9a4ccc0c1155377a412"),
}


class Imagenette(ListedImages):
    """Ten of ImageNet's classes, under `root/imagenette2`, or `imagenette2-320` or `-160` for the smaller sizes."""

    def __init__(
        self, root: Location, split: str = "train", size: str = "full", download: bool = False,
        transform: Function = None, target_transform: Function = None, loader: Loader = default_loader,
    ) -> None:  # fmt: skip
        super().__init__(root, None, transform, target_transform)
        self._split, self.loader = one_of("split", split, ("train", "val")), loader
        name, checksum = _IMAGENETTE_SIZES[one_of("size", size, _IMAGENETTE_SIZES)]
        source = {f"https://s3.amazonaws.com/fast-ai-imageclas/{name}.tgz": checksum}
        require(self, [images := Path(self.root, name, split)], download, Path(self.root), source)
        self.wnids, self.wnid_to_idx = find_classes(images)
        self.classes = [_IMAGENETTE_CLASSES[wnid] for wnid in self.wnids]
        self.class_to_idx = {name: index for index, names in enumerate(self.classes) for name in names}
        self._samples = make_dataset(images, self.wnid_to_idx, ".jpeg")
        self._list(self._samples)


class EuroSAT(ImageFolder):
    """Satellite pictures of ten kinds of land, under `root/eurosat/2750`."""

    def __init__(
        self, root: Location, transform: Function = None,
        target_transform: Function = None, download: bool = False,
        loader: Loader = default_loader,
    ) -> None:  # fmt: skip
        images = Path(root, "eurosat", "2750").expanduser()
        url = "https://huggingface.co/datasets/torchgeo/eurosat/resolve/c877bcd43f099cd0196738f714544e355477f3fd/EuroSAT.zip"
        require(self, [images], download, images.parent, {url: "c8fa014336c82ac7804f0398fcb19387"})
        super().__init__(images, transform, target_transform, loader)
        self.root = str(images.parents[1])


class Country211(ImageFolder):
    """Photographs labelled by the country they were taken in, under `root/country211`."""

    def __init__(
        self, root: Location, split: str = "train", transform: Function = None,
        target_transform: Function = None, download: bool = False, loader: Loader = default_loader,
    ) -> None:  # fmt: skip
        images = Path(root, "country211", one_of("split", split, ("train", "valid", "test"))).expanduser()
        source = {"https://openaipublic.azureedge.net/clip/data/country211.tgz": "84988d7644798601126c29e9877aab6a"}
        require(self, [images], download, images.parents[1], source)
        super().__init__(images, transform, target_transform, loader)
        self.root = str(images.parents[1])
