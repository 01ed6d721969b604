"""`keras.optimizers.legacy`: the optimizers as they were before 2.11, with `lr` and `decay`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Unpack

from pangrad.dialects.tensorflow.keras._kinds import Rate
from pangrad.dialects.tensorflow.keras.optimizers import _rules
from pangrad.dialects.tensorflow.keras.optimizers._older import Optimizer

if TYPE_CHECKING:
    from pangrad.dialects.tensorflow.keras.optimizers._base import LegacyOptions

__all__ = ["SGD", "Adadelta", "Adagrad", "Adam", "Adamax", "Ftrl", "Nadam", "Optimizer", "RMSprop"]


class SGD(_rules.SGD, Optimizer):
    """SGD as it was before 2.11."""

    def __init__(
        self, learning_rate: Rate = 0.01, momentum: float = 0.0, nesterov: bool = False, name: str | None = "SGD",
        **kwargs: Unpack[LegacyOptions],
    ) -> None:  # fmt: skip
        super().__init__(learning_rate, momentum, nesterov, name=name, **kwargs)


class RMSprop(_rules.RMSprop, Optimizer):
    """RMSprop as it was before 2.11."""

    def __init__(
        self, learning_rate: Rate = 0.001, rho: float = 0.9, momentum: float = 0.0, epsilon: float | None = 1e-7,
        centered: bool = False, name: str | None = "RMSprop", **kwargs: Unpack[LegacyOptions],
    ) -> None:  # fmt: skip
        super().__init__(learning_rate, rho, momentum, epsilon, centered, name=name, **kwargs)


class Adam(_rules.Adam, Optimizer):
    """Adam as it was before 2.11."""

    def __init__(
        self, learning_rate: Rate = 0.001, beta_1: float = 0.9, beta_2: float = 0.999, epsilon: float | None = 1e-7,
        amsgrad: bool = False, name: str | None = "Adam", **kwargs: Unpack[LegacyOptions],
    ) -> None:  # fmt: skip
        super().__init__(learning_rate, beta_1, beta_2, epsilon, amsgrad, name=name, **kwargs)


class Adamax(_rules.Adamax, Optimizer):
    """Adamax as it was before 2.11."""

    def __init__(
        self, learning_rate: Rate = 0.001, beta_1: float = 0.9, beta_2: float = 0.999, epsilon: float | None = 1e-7,
        name: str | None = "Adamax", **kwargs: Unpack[LegacyOptions],
    ) -> None:  # fmt: skip
        super().__init__(learning_rate, beta_1, beta_2, epsilon, name=name, **kwargs)


class Nadam(_rules.Nadam, Optimizer):
    """Nadam as it was before 2.11."""

    def __init__(
        self, learning_rate: Rate = 0.001, beta_1: float = 0.9, beta_2: float = 0.999, epsilon: float | None = 1e-7,
        name: str | None = "Nadam", **kwargs: Unpack[LegacyOptions],
    ) -> None:  # fmt: skip
        super().__init__(learning_rate, beta_1, beta_2, epsilon, name=name, **kwargs)


class Adagrad(_rules.Adagrad, Optimizer):
    """Adagrad as it was before 2.11."""

    def __init__(
        self, learning_rate: Rate = 0.001, initial_accumulator_value: float = 0.1, epsilon: float | None = 1e-7,
        name: str | None = "Adagrad", **kwargs: Unpack[LegacyOptions],
    ) -> None:  # fmt: skip
        super().__init__(learning_rate, initial_accumulator_value, epsilon, name=name, **kwargs)


class Adadelta(_rules.Adadelta, Optimizer):
    """Adadelta as it was before 2.11."""

    def __init__(
        self, learning_rate: Rate = 0.001, rho: float = 0.95, epsilon: float | None = 1e-7,
        name: str | None = "Adadelta", **kwargs: Unpack[LegacyOptions],
    ) -> None:  # fmt: skip
        super().__init__(learning_rate, rho, epsilon, name=name, **kwargs)


class Ftrl(_rules.Ftrl, Optimizer):
    """Ftrl as it was before 2.11."""

    def __init__(
        self, learning_rate: Rate = 0.001, learning_rate_power: float = -0.5, initial_accumulator_value: float = 0.1,
        l1_regularization_strength: float = 0.0, l2_regularization_strength: float = 0.0, name: str | None = "Ftrl",
        l2_shrinkage_regularization_strength: float = 0.0, beta: float = 0.0, **kwargs: Unpack[LegacyOptions],
    ) -> None:  # fmt: skip
        super().__init__(
            learning_rate, learning_rate_power, initial_accumulator_value, l1_regularization_strength,
            l2_regularization_strength, l2_shrinkage_regularization_strength, beta, name=name, **kwargs,
        )  # fmt: skip
