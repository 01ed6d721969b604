"""Finding a model's folder, and loading it."""

from __future__ import annotations

import hashlib
import os
import tempfile
from collections.abc import Collection
from typing import Any

import pangrad.dialects.tensorflow as tf
from pangrad.core.errors import UnsupportedError
from pangrad.dialects.tensorflow._framework.annotations import PathLike
from pangrad.dialects.tensorflow._framework.op import public


@public
def resolve(handle: PathLike) -> str:
    """The folder of a model. An address stands for the copy that TensorFlow Hub keeps in `$TFHUB_CACHE_DIR`."""
    name = os.fsdecode(handle)
    if not name.startswith(("http://", "https://")):
        if not os.path.isdir(name):
            raise OSError(f"{name} does not exist, or is no folder.")
        return name
    cache = os.environ.get("TFHUB_CACHE_DIR") or os.path.join(tempfile.gettempdir(), "tfhub_modules")
    folder = os.path.join(cache, hashlib.sha1(name.encode(), usedforsecurity=False).hexdigest())
    if not os.path.isdir(folder):
        raise UnsupportedError(
            f"pangrad downloads no models from a hub. Unpack {name} into {folder}, or name its folder."
        )
    return folder


def is_module(folder: str) -> bool:
    """Whether it is in the format of 1.x, which has a graph for each set of tags."""
    return os.path.isfile(os.path.join(folder, "tfhub_module.pb"))


@public(hints=("options",))
def load(
    handle: PathLike, tags: str | Collection[str] | None = None, options: tf.saved_model.LoadOptions | None = None
) -> Any:
    """The object that a model's folder holds, as `tf.saved_model.load` gives it."""
    folder = resolve(handle)
    return tf.saved_model.load(folder, [] if tags is None and is_module(folder) else tags)
