"""Whether pictures are read as PIL images ("pil") or as arrays ("cv2"). Pillow decodes both."""

from __future__ import annotations

from typing import Any

import numpy as np

from pangrad.vision import images

__all__ = ["get_image_backend", "image_load", "set_image_backend"]

_backend = "pil"


def backend_or_default(backend: str | None) -> str:
    if backend not in (None, "pil", "cv2"):
        raise ValueError(f"The image backend is 'pil' or 'cv2', not {backend!r}.")
    return backend or _backend


def set_image_backend(backend: str) -> None:
    global _backend
    _backend = backend_or_default(backend)


def get_image_backend() -> str:
    return _backend


def image_load(path: Any, backend: str | None = None) -> Any:
    """The picture as it is stored; as an array, its channels are blue, green and red."""
    with images.opened(path) as stored:
        picture = stored.copy()
    return picture if backend_or_default(backend) == "pil" else np.array(picture.convert("RGB"))[..., ::-1].copy()
