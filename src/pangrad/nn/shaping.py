"""Layers that rearrange, pad or resize their input."""

from __future__ import annotations

from typing import Any

from pangrad import ops
from pangrad.core.tensor import BaseTensor
from pangrad.nn.module import Module


class Flatten(Module):
    """Merge the axes from `start_dim` to `end_dim`: by default, all but the batch."""

    _shown = ("start_dim", "end_dim")

    def __init__(self, start_dim: int = 1, end_dim: int = -1) -> None:
        super().__init__()
        self.start_dim, self.end_dim = start_dim, end_dim

    def forward(self, input: BaseTensor) -> Any:
        return ops.flatten(input, self.start_dim, self.end_dim)
