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
    if rate < _LARGE_MEAN:
        count, product = 0, 1.0
        while rate and (product := product * uniform()) > math.exp(-rate):
            count += 1
        return count
    b = 0.931 + 2.53 * math.sqrt(rate)

    def log_chance(k: int) -> float:
        return k * math.log(rate) - rate - math.lgamma(k + 1) - math.log(1.1239 + 1.1328 / (b - 3.4))

    return _transformed_rejection(0.02483 * b - 0.059, b, rate + 0.43, math.inf, log_chance, uniform)


def binomial(trials: int, chance: float, uniform: Draw) -> int:
    if chance > 0.5:
        return trials - binomial(trials, 1 - chance, uniform)
    if trials * chance < _LARGE_MEAN:
        count = used = 0
        while trials and chance and (used := used + _trials_to_success(chance, uniform)) <= trials:
            count += 1
        return count
    spread, mode = math.sqrt(trials * chance * (1 - chance)), math.floor((trials + 1) * chance)
    b = 1.15 + 2.53 * spread

    def log_weight(k: int) -> float:
        return k * math.log(chance / (1 - chance)) - math.lgamma(k + 1) - math.lgamma(trials - k + 1)

    def log_chance(k: int) -> float:
        return log_weight(k) - log_weight(mode) - math.log((2.83 + 5.1 / b) * spread)

    a = 0.0248 * b + 0.01 * chance - 0.0873
    return _transformed_rejection(a, b, trials * chance + 0.5, trials, log_chance, uniform)


def _trials_to_success(chance: float, uniform: Draw) -> int:
    return math.ceil(math.log(uniform() or 2**-53) / math.log1p(-chance))


def _transformed_rejection(
    a: float, b: float, center: float, highest: float, log_chance: Callable[[int], float], uniform: Draw
) -> int:
    """Hörmann's method (1993). `a` and `b` shape the hat, under which `log_chance` has been scaled to fit."""
    while True:
        place, height = uniform() - 0.5, uniform()
        if margin := 0.5 - abs(place):
            k = math.floor((2 * a / margin + b) * place + center)
            if 0 <= k <= highest and height / (a / margin**2 + b) <= math.exp(log_chance(k)):
                return k
