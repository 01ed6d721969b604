"""`keras.regularizers`."""

from __future__ import annotations

import math
from typing import Any

from pangrad.dialects.tensorflow.keras._configs import Configurable, lookups
from pangrad.dialects.tensorflow.math import abs as _abs
from pangrad.dialects.tensorflow.math import reduce_sum as _sum
from pangrad.dialects.tensorflow.math import square as _square

_get, serialize, deserialize = lookups(__name__, "regularizer")


def get(identifier: Any) -> Any:
    return l1_l2() if identifier == "l1_l2" else _get(identifier)


class Regularizer(Configurable):
    def __call__(self, x: Any) -> Any:
        return 0.0


def _factor(value: Any) -> float:
    factor = float(value or 0)
    if not math.isfinite(factor):
        raise ValueError(f"A regularization factor must be a finite number, not {value}.")
    return factor


class L1(Regularizer):
    def __init__(self, l1: float = 0.01, *, l: float | None = None) -> None:  # noqa: E741
        self.l1 = _factor(l if l is not None else 0.01 if l1 is None else l1)

    def __call__(self, x: Any) -> Any:
        return self.l1 * _sum(_abs(x))


class L2(Regularizer):
    def __init__(self, l2: float = 0.01, *, l: float | None = None) -> None:  # noqa: E741
        self.l2 = _factor(l if l is not None else 0.01 if l2 is None else l2)

    def __call__(self, x: Any) -> Any:
        return self.l2 * _sum(_square(x))


class L1L2(Regularizer):
    def __init__(self, l1: float = 0.0, l2: float = 0.0) -> None:
        self.l1, self.l2 = _factor(l1), _factor(l2)

    def __call__(self, x: Any) -> Any:
        penalty = self.l2 * _sum(_square(x))
        return penalty + self.l1 * _sum(_abs(x)) if self.l1 else penalty


def l1_l2(l1: float = 0.01, l2: float = 0.01) -> L1L2:
    return L1L2(l1, l2)


l1, l2 = L1, L2
