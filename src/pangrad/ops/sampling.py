"""Draws from distributions whose parameters are tensors.

On a GPU, uniform values from the host go through the inverse of the distribution function.
"""

from __future__ import annotations

from collections.abc import Callable
from types import ModuleType

import numpy as np

from pangrad import ops
from pangrad.core import dtypes
from pangrad.core.shapes import Shape
from pangrad.core.tensor import BaseTensor, TensorT
from pangrad.ops.arrays import arrays_of, special_function, tensor_like
from pangrad.ops.random import Generator, default_generator
from pangrad.ops.special import gamma_draw


def _source(generator: Generator | None) -> Generator:
    return generator or default_generator()


def _units(xp: ModuleType, shape: Shape, generator: Generator | None) -> np.ndarray:
    return xp.asarray(_source(generator)._stream.random(shape))


def _require(valid: np.ndarray, rule: str) -> None:
    if not valid.all():
        raise ValueError(rule)


def _drawn_counts(
    xp: ModuleType, at_most: Callable[[np.ndarray], np.ndarray], highest: np.ndarray, generator: Generator | None
) -> np.ndarray:
    """By bisection, the least count up to `highest` whose cumulative probability `at_most` exceeds a uniform value."""
    units, low, high = _units(xp, highest.shape, generator), xp.zeros_like(highest), highest
    for _ in range(int(highest.max()).bit_length() if highest.size else 0):
        middle = xp.floor((low + high) / 2)
        enough = at_most(middle) > units
        low, high = xp.where(enough, low, middle + 1), xp.where(enough, middle, high)
    return high


def poisson(rate: TensorT, *, generator: Generator | None = None) -> TensorT:
    """Counts of events with these mean rates."""
    if ops.lacks_values(rate):
        return ops.empty_like(rate)
    with arrays_of(rate) as (xp, rates):
        rates = rates.astype(np.float64)
        if xp is np:
            return tensor_like(rate, _source(generator).poisson(rates), rate._spec.dtype)
        _require((rates >= 0) & xp.isfinite(rates), "A Poisson rate must be finite and not negative.")
        gammaincc, highest = special_function("gammaincc", xp), xp.ceil(rates + 10 * xp.sqrt(rates) + 40)
        counts = _drawn_counts(xp, lambda k: gammaincc(k + 1, rates), highest, generator)
        return tensor_like(rate, counts, rate._spec.dtype)


def binomial(count: BaseTensor, probability: TensorT, *, generator: Generator | None = None) -> TensorT:
    """The successes among `count` trials."""
    if ops.lacks_values(probability):
        return ops.empty_like(ops.add(probability, count), dtype=probability._spec.dtype)
    with arrays_of(count, probability) as (xp, trials, chances):
        trials, chances = trials.astype(np.int64), chances.astype(np.float64)
        if xp is np:
            counts = _source(generator)._stream.binomial(trials, chances)
            return tensor_like(probability, counts, probability._spec.dtype)
        valid = (trials >= 0) & (chances >= 0) & (chances <= 1)
        _require(valid, "A binomial count can't be negative, and its probability must be from 0 to 1.")
        betainc, highest = special_function("betainc", xp), xp.broadcast_to(trials.astype(np.float64), valid.shape)
        counts = _drawn_counts(xp, lambda k: betainc(highest - k, k + 1, 1 - chances), highest, generator)
        return tensor_like(probability, counts, probability._spec.dtype)


def gamma(shape: TensorT, *, generator: Generator | None = None) -> TensorT:
    """Draws with scale 1. Gradients reach `shape`."""
    if ops.lacks_values(shape):
        return ops.copy(shape)
    smallest = np.finfo(dtypes.working(shape._spec.dtype)).tiny  # so that a draw's logarithm is finite
    with arrays_of(shape) as (xp, shapes):
        shapes = shapes.astype(np.float64)
        if xp is np:
            values = _source(generator).gamma(shapes)
        else:
            _require(~(shapes < 0), "The shape of a gamma distribution can't be negative.")
            values = special_function("gammaincinv", xp)(shapes, _units(xp, shapes.shape, generator))
            values = xp.where(shapes == 0, 0, values)
        draws = tensor_like(shape, xp.maximum(values, smallest), shape._spec.dtype)
    return gamma_draw(shape, draws) if ops.is_grad_enabled() and ops.requires_grad(shape) else draws
