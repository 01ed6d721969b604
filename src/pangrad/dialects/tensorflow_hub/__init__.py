"""`tensorflow_hub`, for models that lie in a folder. See docs/tensorflow.md."""

from pangrad.dialects.kit import ON_FIRST_USE

if ON_FIRST_USE:
    from pangrad.dialects.tensorflow_hub._layer import KerasLayer
    from pangrad.dialects.tensorflow_hub._loading import load, resolve
    from pangrad.dialects.tensorflow_hub._module import Module

__version__ = "0.16.1"
__all__ = ["KerasLayer", "Module", "load", "resolve"]
