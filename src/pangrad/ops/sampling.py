"""Draws from distributions whose parameters are tensors."""

from __future__ import annotations

from typing import Any

import numpy as np

from pangrad import ops
from pangrad.core import dtypes
from pangrad.core.host import from_host, peek
from pangrad.core.tensor import BaseTensor
from pangrad.ops.random import Generator, default_generator
from pangrad.ops.special import gamma_draw


def _stream(generator: Generator | None) -> np.random.Generator:
    return (generator or default_generator())._stream


def _like(x: BaseTensor, values: Any) -> Any:
    return from_host(np.asarray(values), x._spec.dtype, cls=x._result)


def poisson(rate: BaseTensor, *, generator: Generator | None = None) -> Any:
    return _like(rate, _stream(generator).poisson(peek(rate).astype(np.float64)))


def binomial(count: BaseTensor, probability: BaseTensor, *, generator: Generator | None = None) -> Any:
    trials, chances = peek(count).astype(np.int64), peek(probability).astype(np.float64)
    return _like(probability, _stream(generator).binomial(trials, chances))


def gamma(shape: BaseTensor, *, generator: Generator | None = None) -> Any:
    """Draws with scale 1. Gradients reach `shape`."""
    smallest = np.finfo(dtypes.working(shape._spec.dtype)).tiny  # so that a draw's logarithm is finite
    draws = _like(shape, np.maximum(_stream(generator).standard_gamma(peek(shape).astype(np.float64)), smallest))
    return gamma_draw(shape, draws) if ops.is_grad_enabled() and ops.requires_grad(shape) else draws
