"""Penalties on weights, which an optimizer adds to their gradients."""

from __future__ import annotations

from typing import ClassVar

__all__ = ["L1Decay", "L2Decay", "WeightDecayRegularizer"]


class WeightDecayRegularizer:
    """The base of penalties."""

    _option: ClassVar[str]  # of the engine's update rules

    def __init__(self, coeff: float = 0.0) -> None:
        self._coeff = coeff

    def __str__(self) -> str:
        return f"{type(self).__name__}, coeff={self._coeff:f}"


class L1Decay(WeightDecayRegularizer):
    """Adds `coeff * sign(weight)` to a weight's gradient."""

    _option = "l1_decay"


class L2Decay(WeightDecayRegularizer):
    """Adds `coeff * weight` to a weight's gradient."""

    _option = "weight_decay"
