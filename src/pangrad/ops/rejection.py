"""Single draws that take as many uniform values as they need, for a stream whose order must be kept."""

from __future__ import annotations

import math
from collections.abc import Callable

Draw = Callable[[], float]
_LARGE_MEAN = 10  # from which counting events one by one costs more than rejection


def gamma(shape: float, uniform: Draw, normal: Draw) -> float:
    """By the method of Marsaglia and Tsang (2000)."""
    if shape < 1:
        return shape and (1 - uniform()) ** (1 / shape) * gamma(shape + 1, uniform, normal)
    mode = shape - 1 / 3
    while True:
        x = normal()
        cube = (1 + x / math.sqrt(9 * mode)) ** 3
        if cube > 0 and math.log(1 - uniform()) < x * x / 2 + mode * (1 - cube + math.log(cube)):
            return mode * cube


def poisson(rate: float, uniform: Draw) -> int:
    """For a large rate, by Hörmann's transformed rejection (1993), whose constants these are."""
    if rate < _LARGE_MEAN:
        count, product = 0, 1.0
        while rate and (product := product * uniform()) > math.exp(-rate):
            count += 1
        return count
    b = 0.931 + 2.53 * math.sqrt(rate)
    a, hat = 0.02483 * b - 0.059, 1.1239 + 1.1328 / (b - 3.4)
    while True:
        place, height = uniform() - 0.5, uniform()
        margin = 0.5 - abs(place)
        if margin and (count := math.floor((2 * a / margin + b) * place + rate + 0.43)) >= 0:
            chance = math.exp(count * math.log(rate) - rate - math.lgamma(count + 1))
            if height * hat / (a / margin**2 + b) <= chance:
                return count
