"""Downloading and unpacking, for users' own datasets."""

from __future__ import annotations

import os
from collections.abc import Collection
from pathlib import Path

from pangrad.dialects.kit import public
from pangrad.vision import downloads
from pangrad.vision.datasets.base import Location

__all__ = [
    "calculate_md5",
    "check_integrity",
    "download_and_extract_archive",
    "download_url",
    "extract_archive",
    "check_md5",
    "list_dir",
    "list_files",
    "verify_str_arg",
]


@public(hints=("chunk_size",))
def calculate_md5(fpath: Location, chunk_size: int = 1024 * 1024) -> str:
    """The MD5 sum of a file, in hexadecimal."""
    return downloads.checksum_of(fpath)


@public
def check_integrity(fpath: Location, md5: str | None = None) -> bool:
    """Whether the file exists, and has the sum `md5` if that is given."""
    return os.path.isfile(fpath) and (md5 is None or calculate_md5(fpath) == md5)


@public(hints=("max_redirect_hops",))
def download_url(
    url: str, root: Location, filename: Location | None = None, md5: str | None = None, max_redirect_hops: int = 3
) -> None:
    """Download a file into `root`, unless it is there. It gets its name only when it is whole."""
    downloads.download(url, Path(root, filename or os.path.basename(url)), md5)


@public
def extract_archive(from_path: Location, to_path: Location | None = None, remove_finished: bool = False) -> Location:
    """Unpack an archive, by default beside itself, and return the folder."""
    folder = os.path.dirname(from_path) if to_path is None else to_path
    downloads.extract(from_path, folder)
    if remove_finished:
        os.remove(from_path)
    return folder


@public
def download_and_extract_archive(
    url: str,
    download_root: Location,
    extract_root: Location | None = None,
    filename: Location | None = None,
    md5: str | None = None,
    remove_finished: bool = False,
) -> None:
    """`download_url`, and then `extract_archive`."""
    archive = downloads.download(url, Path(download_root, filename or os.path.basename(url)), md5)
    extract_archive(archive, extract_root, remove_finished)


@public
def check_md5(fpath: Location, md5: str) -> bool:
    """Whether the file has this sum."""
    return calculate_md5(fpath) == md5


@public
def list_dir(root: Location, prefix: bool = False) -> list[str]:
    """The names of the folders in `root`, or with `prefix` their paths."""
    with os.scandir(os.path.expanduser(root)) as entries:
        return [entry.path if prefix else entry.name for entry in entries if entry.is_dir()]


@public
def list_files(root: Location, suffix: str | tuple[str, ...], prefix: bool = False) -> list[str]:
    """The names of the files in `root` that end in `suffix`, or with `prefix` their paths."""
    with os.scandir(os.path.expanduser(root)) as entries:
        files = [entry for entry in entries if entry.is_file() and entry.name.endswith(suffix)]
    return [entry.path if prefix else entry.name for entry in files]


@public
def verify_str_arg(
    value: str, arg: str | None = None, valid_values: Collection[str] | None = None, custom_msg: str | None = None
) -> str:
    """The value of the argument named `arg`, which must be a string, and one of `valid_values` if those are given."""
    if not isinstance(value, str):
        raise ValueError(f"{arg or 'The argument'} must be a string, not {type(value).__name__}.")
    if valid_values is not None and value not in valid_values:
        raise ValueError(custom_msg or f"{arg or 'The argument'} is one of {list(valid_values)}, not {value!r}.")
    return value
