"""Published models, by their name on the Hugging Face Hub or from a folder that holds the same files."""

from __future__ import annotations

import os
from typing import Any

from pangrad.api.tensor import Tensor
from pangrad.formats.hub import locate, locate_weights
from pangrad.serialization import load

__all__ = ["locate", "weights"]


def weights(source: str | os.PathLike[str], **options: Any) -> dict[str, Tensor]:
    """The tensors in a model's `model.safetensors`, or in a file. The options are those of `pangrad.load`."""
    return load(locate_weights(source), **options)
