"""Datasets' files, kept where Paddle keeps them."""

from __future__ import annotations

import os
from pathlib import Path

from pangrad.vision import downloads


def dataset_file(given: str | os.PathLike[str] | None, folder: str, url: str, checksum: str, download: bool) -> Path:
    """The file that was given, or else the cached one, fetched if need be."""
    if given is not None:
        return Path(given)
    path = Path.home() / ".cache" / "paddle" / "dataset" / folder / url.rpartition("/")[2]
    if not path.is_file():
        if not download:
            raise downloads.MissingDataError(f"There is no {path}. Pass the file's path, or download=True.")
        downloads.download(url, path, checksum)
    return path


def is_training(mode: str) -> bool:
    if mode.lower() not in ("train", "test"):
        raise ValueError(f"mode is 'train' or 'test', not {mode!r}.")
    return mode.lower() == "train"
