"""Whether pictures are read as PIL images ("pil") or as arrays ("cv2"). Pillow decodes both."""

from __future__ import annotations

import os
from typing import Any

import numpy as np
from PIL import Image

from pangrad.dialects.kit import public
from pangrad.vision import images

__all__ = ["get_image_backend", "image_load", "set_image_backend"]

_backend = "pil"


def backend_or_default(backend: str | None) -> str:
    if backend not in (None, "pil", "cv2"):
        raise ValueError(f"The image backend is 'pil' or 'cv2', not {backend!r}.")
    return backend or _backend


@public
def set_image_backend(backend: str) -> None:
    """Choose whether datasets give PIL images ("pil") or arrays ("cv2")."""
    global _backend
    _backend = backend_or_default(backend)


@public
def get_image_backend() -> str:
    """ "pil" or "cv2", as `set_image_backend` chose."""
    return _backend


def as_opencv_reads(path: str | os.PathLike[str]) -> np.ndarray:
    """Red, green and blue bytes, turned upright. Alpha is dropped, and so is the low byte of 16 bits."""
    picture = images.load_image(path, None)
    if picture.mode.startswith("I;16"):
        picture = Image.fromarray((np.asarray(picture) >> 8).astype(np.uint8))
    return np.array(picture.convert("RGB"))


@public
def image_load(path: str | os.PathLike[str], backend: str | None = None) -> Any:
    """The picture as it is stored, or an upright array whose channels are blue, green and red."""
    if backend_or_default(backend) == "cv2":
        return as_opencv_reads(path)[..., ::-1].copy()
    with images.opened(path) as stored:
        return Image.open(path) if getattr(stored, "is_animated", False) else stored  # other frames need an open file
