"""Downloading and unpacking, for users' own datasets."""

from __future__ import annotations

import os
from pathlib import Path

from pangrad.vision import downloads
from pangrad.vision.datasets.base import Location

__all__ = ["calculate_md5", "check_integrity", "download_and_extract_archive", "download_url", "extract_archive"]


def calculate_md5(fpath: Location) -> str:
    return downloads.checksum_of(fpath)


def check_integrity(fpath: Location, md5: str | None = None) -> bool:
    return os.path.isfile(fpath) and (md5 is None or calculate_md5(fpath) == md5)


def download_url(url: str, root: Location, filename: Location | None = None, md5: str | None = None) -> None:
    downloads.download(url, Path(root, filename or os.path.basename(url)), md5)


def extract_archive(from_path: Location, to_path: Location | None = None, remove_finished: bool = False) -> Location:
    folder = os.path.dirname(from_path) if to_path is None else to_path
    downloads.extract(from_path, folder)
    if remove_finished:
        os.remove(from_path)
    return folder


def download_and_extract_archive(
    url: str,
    download_root: Location,
    extract_root: Location | None = None,
    filename: Location | None = None,
    md5: str | None = None,
    remove_finished: bool = False,
) -> None:
    archive = downloads.download(url, Path(download_root, filename or os.path.basename(url)), md5)
    extract_archive(archive, extract_root, remove_finished)
