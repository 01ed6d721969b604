"""Downloading weights. `hub.load`, which runs a repository's code, is not supported."""

from __future__ import annotations

import os
import re
from pathlib import Path
from typing import Any
from urllib.parse import urlparse

from pangrad.dialects.kit import public
from pangrad.dialects.torch.serialization import load as _load
from pangrad.vision.downloads import download

__all__ = ["download_url_to_file", "get_dir", "load_state_dict_from_url", "set_dir"]

HASH_REGEX = re.compile(r"-([a-f0-9]*)\.")  # finds the start of a SHA-256 in a file's name
_chosen_folder: str | None = None


@public
def get_dir() -> str:
    """The original's folder, so that what it has downloaded is found."""
    home = os.environ.get("TORCH_HOME") or os.path.join(os.environ.get("XDG_CACHE_HOME", "~/.cache"), "torch")
    return _chosen_folder or os.path.join(os.path.expanduser(home), "hub")


@public
def set_dir(d: str | os.PathLike[str]) -> None:
    """Choose the folder for downloads."""
    global _chosen_folder
    _chosen_folder = os.path.expanduser(d)


@public
def download_url_to_file(
    url: str, dst: str | os.PathLike[str], hash_prefix: str | None = None, progress: bool = True
) -> None:
    """Download to `dst`, and check that the file's SHA-256 starts with `hash_prefix`."""
    fresh = Path(f"{dst}.download")  # `download` would keep a file that is there already
    fresh.unlink(missing_ok=True)
    download(url, fresh, hash_prefix, algorithm="sha256", progress=progress).replace(dst)


@public
def load_state_dict_from_url(
    url: str,
    model_dir: str | os.PathLike[str] | None = None,
    map_location: Any = None,
    progress: bool = True,
    check_hash: bool = False,
    file_name: str | None = None,
    weights_only: bool = False,
) -> Any:
    """`torch.load` a file that is downloaded once. No code from the file runs, whatever `weights_only` says."""
    path = Path(model_dir or Path(get_dir(), "checkpoints"), file_name or Path(urlparse(url).path).name)
    digest = HASH_REGEX.search(path.name) if check_hash else None
    download(url, path, digest[1] if digest else None, algorithm="sha256", progress=progress)
    return _load(path, map_location, weights_only=weights_only or None)
