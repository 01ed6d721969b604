"""A picture of a model."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from typing import Any

from pangrad.dialects.tensorflow._framework.op import public
from pangrad.dialects.tensorflow.keras._kinds import PathLike


@public(hints=(
    "model", "show_shapes", "show_dtype", "show_layer_names", "rankdir", "expand_nested", "dpi", "layer_range",
    "show_layer_activations", "show_trainable",
))  # fmt: skip
def plot_model(
    model: Any, to_file: PathLike = "model.png", show_shapes: bool = False, show_dtype: bool = False,
    show_layer_names: bool = True, rankdir: str = "TB", expand_nested: bool = False, dpi: int = 96,
    layer_range: Sequence[str] | None = None, show_layer_activations: bool = False, show_trainable: bool = False,
) -> None:  # fmt: skip
    """Says that it draws nothing and goes on, as Keras does where Graphviz is missing."""
    warnings.warn(f"pangrad doesn't draw models, so {to_file} is not written. Use `model.summary()`.", stacklevel=2)
