"""Downloading weights, and the models of torchvision or of a repository on this machine. No code is downloaded."""

from __future__ import annotations

import builtins
import importlib.util
import os
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import ModuleType
from typing import Any
from urllib.parse import urlparse

from pangrad.core.errors import UnsupportedError
from pangrad.dialects.kit import public
from pangrad.dialects.torch.serialization import MapLocation
from pangrad.dialects.torch.serialization import load as _load
from pangrad.vision.downloads import download

__all__ = ["download_url_to_file", "get_dir", "help", "list", "load", "load_state_dict_from_url", "set_dir"]

HASH_REGEX = re.compile(r"-([a-f0-9]*)\.")  # finds the start of a SHA-256 in a file's name
_chosen_folder: str | None = None


def _get_torch_home() -> str:
    home = os.environ.get("TORCH_HOME") or os.path.join(os.environ.get("XDG_CACHE_HOME", "~/.cache"), "torch")
    return os.path.expanduser(home)


@public
def get_dir() -> str:
    """The original's folder, so that what it has downloaded is found."""
    return _chosen_folder or os.path.join(_get_torch_home(), "hub")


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
    map_location: MapLocation = None,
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


EntryPoints = dict[str, Callable[..., object]]


@contextmanager
def _entry_points(repository: str | os.PathLike[str], source: str, force_reload: bool) -> Iterator[EntryPoints]:
    """While they are in use, the repository's own modules can be imported."""
    if source.lower() not in ("github", "local"):
        raise ValueError(f'Unknown source: "{source}". Allowed values: "github" | "local".')
    if source.lower() == "github" and str(repository).partition(":")[0].lower() == "pytorch/vision":
        models = importlib.import_module("pangrad.dialects.torchvision.models")
        builders = {name: models.get_model_builder(name) for name in models.list_models()}
        yield builders | {"get_model_weights": models.get_model_weights, "get_weight": models.get_weight}
        return
    folder = os.fspath(repository) if source.lower() == "local" else _fetched_earlier(str(repository), force_reload)
    sys.path.insert(0, folder)
    try:
        hubconf = ModuleType("hubconf")
        hubconf.__file__, defined = os.path.join(folder, "hubconf.py"), vars(hubconf)
        SourceFileLoader("hubconf", hubconf.__file__).exec_module(hubconf)
        if absent := [name for name in defined.get("dependencies", ()) if importlib.util.find_spec(name) is None]:
            raise RuntimeError(f"Missing dependencies: {', '.join(absent)}")
        yield {name: value for name, value in defined.items() if callable(value)}
    finally:
        sys.path.remove(folder)


def _fetched_earlier(repository: str, force_reload: bool) -> str:
    """The folder into which PyTorch has put "owner/name:branch"."""
    name, _, branch = repository.partition(":")
    for each in () if force_reload else [branch] if branch else ["main", "master"]:
        if (folder := Path(get_dir(), f"{name}/{each}".replace("/", "_"))).is_dir():
            return str(folder)
    raise UnsupportedError(
        f"pangrad downloads no code. Clone https://github.com/{name}, and pass its folder with source='local'."
    )


def _chosen(entry_points: EntryPoints, name: str) -> Callable[..., object]:
    if name not in entry_points:
        raise RuntimeError(f"Cannot find callable {name} in hubconf")
    return entry_points[name]


@public(hints=("trust_repo", "verbose", "skip_validation"))  # which concern downloads of code
def load(
    repo_or_dir: str | os.PathLike[str], model: str, *args: object, source: str = "github",
    trust_repo: bool | str | None = "check", force_reload: bool = False, verbose: bool = True,
    skip_validation: bool = False, **kwargs: object,
) -> Any:  # fmt: skip
    """Call the function `model` of a folder's hubconf.py, which is run. "pytorch/vision" means pangrad's own models."""
    with _entry_points(repo_or_dir, source, force_reload) as entry_points:
        return _chosen(entry_points, model)(*args, **kwargs)


@public(hints=("trust_repo", "verbose", "skip_validation"))
def list(
    github: str, force_reload: bool = False, skip_validation: bool = False, trust_repo: bool | str | None = "check",
    verbose: bool = True,
) -> builtins.list[str]:  # fmt: skip
    """The names that `load` takes for a repository."""
    with _entry_points(github, "github", force_reload) as entry_points:
        return sorted(name for name in entry_points if not name.startswith("_"))


@public(hints=("trust_repo", "skip_validation"))
def help(
    github: str, model: str, force_reload: bool = False, skip_validation: bool = False,
    trust_repo: bool | str | None = "check",
) -> str | None:  # fmt: skip
    """The docstring of one of a repository's functions."""
    with _entry_points(github, "github", force_reload) as entry_points:
        return _chosen(entry_points, model).__doc__
