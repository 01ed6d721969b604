"""The base of the datasets that are published as archives of image files, with lists of their labels."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

from pangrad.dialects.torchvision.datasets.folder import default_loader
from pangrad.dialects.torchvision.datasets.vision import VisionDataset
from pangrad.formats.files import blaming
from pangrad.vision import downloads
from pangrad.vision.datasets.base import Example

Loader: TypeAlias = Callable[[Any], object]  # of a file's path

Choice = TypeVar("Choice")


def one_of(name: str, value: Choice, choices: Collection[Choice]) -> Choice:
    if value not in choices:
        raise ValueError(
            f"Unknown value {value!r} for argument {name}. Valid values are {', '.join(map(str, choices))}."
        )
    return value


def each_of(name: str, values: str | Sequence[str], choices: Collection[str]) -> list[str]:
    return [one_of(name, value, choices) for value in ([values] if isinstance(values, str) else values)]


def lines_of(path: Path) -> list[str]:
    """Those that aren't empty, whatever ends them."""
    with blaming(str(path)):
        return [line.strip() for line in path.read_text(encoding="utf-8-sig").splitlines() if line.strip()]


def visible(folder: Path, pattern: str = "*") -> list[Path]:
    return sorted(path for path in folder.glob(pattern) if not path.name.startswith("."))


def require(
    owner: object, needed: Sequence[Path], download: bool, folder: Path, sources: Mapping[str, str | None]
) -> None:
    """See that the `needed` paths are there. `sources` has the MD5 of each address whose file goes into `folder`."""
    if download and not all(path.exists() for path in needed):
        for url, checksum in sources.items():
            file = downloads.download(url, folder / url.rpartition("/")[2], checksum)
            if file.suffix in (".zip", ".tar", ".tgz", ".gz"):
                downloads.extract(file, folder)
    if absent := [path for path in needed if not path.exists()]:
        advice = " You can use download=True to download it." if sources else ""
        raise RuntimeError(f"Dataset not found: {type(owner).__name__} needs {absent[0]}.{advice}")


class ListedImages(VisionDataset):
    """A subclass's constructor ends by listing its files and their labels."""

    loader: Loader = staticmethod(default_loader)

    def _name_classes(self, names: Iterable[str]) -> None:
        self.classes: list[Any] = list(names)  # Imagenette has a tuple of names for each
        self.class_to_idx = {name: index for index, name in enumerate(self.classes)}

    def _list(self, samples: Iterable[tuple[Path | str, Any]]) -> None:
        with blaming(f"The lists under {self.root}"):
            listed = list(samples)
        self._image_files, self._labels = [file for file, _ in listed], [label for _, label in listed]

    def _target_at(self, index: int) -> Any:
        return self._labels[index]

    def __len__(self) -> int:
        return len(self._image_files)

    def __getitem__(self, index: int) -> Example:
        image, target = self.loader(self._image_files[index]), self._target_at(index)
        if self.transform is None and self.target_transform is None and self.transforms is not None:
            return self.transforms(image, target)
        return self._sample(image, target)
