"""Files that are fetched once, into ~/nnabla_data."""

from __future__ import annotations

import os
from pathlib import Path
from typing import IO

from pangrad.dialects.kit import public
from pangrad.formats.atomic import atomic_path
from pangrad.vision import downloads

__all__ = ["download", "get_data_home"]


@public
def get_data_home() -> str:
    """The folder for downloads, `~/nnabla_data`, which is made if it is missing."""
    home = Path.home() / "nnabla_data"
    home.mkdir(exist_ok=True)
    return str(home)


@public
def download(
    url: str, output_file: str | os.PathLike[str] | None = None, open_file: bool = True, allow_overwrite: bool = False
) -> IO[bytes] | None:
    """Fetch a URL to a file, unless that is there already, and open it."""
    path = Path(get_data_home(), url.rpartition("/")[2]) if output_file is None else Path(output_file)
    if allow_overwrite and path.exists():
        with atomic_path(path) as draft:
            os.remove(draft)
            downloads.download(url, draft)
    else:
        downloads.download(url, path)
    return path.open("rb") if open_file else None
