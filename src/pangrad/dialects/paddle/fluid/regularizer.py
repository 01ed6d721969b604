"""Penalties on weights, with release 1's arguments."""

from pangrad.dialects.paddle import regularizer

__all__ = ["L1Decay", "L1DecayRegularizer", "L2Decay", "L2DecayRegularizer"]


class L1Decay(regularizer.L1Decay):
    """Adds `regularization_coeff * sign(weight)` to a weight's gradient."""

    def __init__(self, regularization_coeff: float = 0.0) -> None:
        super().__init__(regularization_coeff)


class L2Decay(regularizer.L2Decay):
    """Adds `regularization_coeff * weight` to a weight's gradient."""

    def __init__(self, regularization_coeff: float = 0.0) -> None:
        super().__init__(regularization_coeff)


L1DecayRegularizer, L2DecayRegularizer = L1Decay, L2Decay
