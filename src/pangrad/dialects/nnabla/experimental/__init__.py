"""Changing and viewing graphs, layers as classes, and training by hooks."""

from pangrad.dialects.kit import paths

__all__ = ["framework", "graph_converters", "mixed_precision_training", "parametric_function_classes", "viewers"]

_LAYER_FILES = ("module", "affine", "convolution", "deconvolution", "batch_normalization", "embed")
paths(__name__, {f"parametric_function_class.{name}": ".parametric_function_classes" for name in _LAYER_FILES})
