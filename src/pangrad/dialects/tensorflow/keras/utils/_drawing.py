"""A picture of a model."""

from __future__ import annotations

import warnings
from typing import Any


def plot_model(model: Any, to_file: Any = "model.png", *args: Any, **kwargs: Any) -> None:
    """Says that it draws nothing and goes on, as Keras does where Graphviz is missing."""
    warnings.warn(f"pangrad doesn't draw models, so {to_file} is not written. Use `model.summary()`.", stacklevel=2)
