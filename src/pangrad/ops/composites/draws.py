"""Filling a tensor with draws that are one function of a uniform or normal number, taken in float64."""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np

from pangrad import ops
from pangrad.core import dtypes
from pangrad.core.host import from_host
from pangrad.core.shapes import Shape
from pangrad.core.tensor import TensorT
from pangrad.ops import random
from pangrad.ops.random import Generator


def _fill(x: TensorT, draw: Callable[[Shape], np.ndarray]) -> TensorT:
    return x if ops.is_meta(x) else random.fill(x, lambda shape: from_host(np.asarray(draw(shape)), ops.dtype(x)))


def fill_exponential(x: TensorT, rate: float, generator: Generator) -> TensorT:
    """Waiting times, whose mean is `1 / rate`."""
    return _fill(x, lambda shape: -np.log1p(-generator.uniform(shape, dtypes.float64)) / rate)


def fill_cauchy(x: TensorT, median: float, scale: float, generator: Generator) -> TensorT:
    """Draws of which half lie within `scale` of `median`."""
    return _fill(x, lambda shape: median + scale * np.tan(math.pi * (generator.uniform(shape, dtypes.float64) - 0.5)))


def fill_geometric(x: TensorT, p: float, generator: Generator) -> TensorT:
    """The numbers of trials up to the first success, which has the chance `p`."""
    return _fill(x, lambda shape: np.ceil(np.log(generator.uniform(shape, dtypes.float64)) / math.log1p(-p)))


def fill_log_normal(x: TensorT, mean: float, std: float, generator: Generator) -> TensorT:
    """Draws whose logarithms are normal, with this `mean` and `std`."""
    return _fill(x, lambda shape: np.exp(generator.normal_for(shape, dtypes.float64, row_major=False) * std + mean))
