"""Layers as functions."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from pangrad.dialects.declare import paths
from pangrad.dialects.paddle._registry import nameable as _nameable
from pangrad.dialects.paddle.nn.functional import _activations, _common, _losses, _windows

_FUNCTIONS = {
    name: _nameable(getattr(part, name)) for part in (_activations, _common, _losses, _windows) for name in part.__all__
}
globals().update(_FUNCTIONS)
__all__ = sorted(_FUNCTIONS)
paths(__name__, dict.fromkeys(["activation", "common", "conv", "input", "loss", "norm", "pooling", "vision"], "."))

if TYPE_CHECKING:

    def __getattr__(name: str) -> Any: ...
