"""Random tensors. Each function draws from the default generator, unless it is given another."""

from pangrad.ops.random import (
    Generator,
    bernoulli,
    categorical,
    default_generator,
    integers,
    manual_seed,
    normal,
    permutation,
    uniform,
)

__all__ = [
    "Generator",
    "bernoulli",
    "categorical",
    "default_generator",
    "integers",
    "manual_seed",
    "normal",
    "permutation",
    "uniform",
]
