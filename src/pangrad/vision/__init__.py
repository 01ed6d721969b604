"""Images: files, `datasets`, `transforms` and `models`. The three subpackages load on first use."""

import importlib
from types import ModuleType

from pangrad.vision.grids import make_grid, save_image
from pangrad.vision.images import load_image

__all__ = ["datasets", "transforms", "models", "load_image", "make_grid", "save_image"]


def __getattr__(name: str) -> ModuleType:
    if name in ("datasets", "transforms", "models"):
        return importlib.import_module(f"{__name__}.{name}")
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
