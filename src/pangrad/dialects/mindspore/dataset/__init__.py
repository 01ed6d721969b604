"""Datasets of named columns, and the transforms to map over them."""

from pangrad.dialects.declare import paths
from pangrad.dialects.mindspore._arguments import defined_in
from pangrad.dialects.mindspore.dataset import _dataset, _files, _samplers, _sources

_names = defined_in(_dataset, _sources, _files, _samplers)
__all__ = [*_names, "config", "text", "transforms", "vision"]
paths(__name__, dict.fromkeys(("engine", "engine.datasets", "engine.samplers", "samplers"), "."))
paths(
    __name__,
    dict.fromkeys(("transforms.c_transforms", "transforms.py_transforms", "transforms.transforms"), ".transforms"),
)
_VISION = (
    "vision.transforms",
    "vision.c_transforms",
    "vision.utils",
    "transforms.vision",
    "transforms.vision.c_transforms",
)
paths(__name__, dict.fromkeys(_VISION, ".vision"))
paths(__name__, dict.fromkeys(("vision.py_transforms", "transforms.vision.py_transforms"), "._pillow_transforms"))
paths(__name__, {"text.transforms": ".text"})
globals().update(_names)
