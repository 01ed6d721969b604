"""`tf.random`: seeds and draws."""

from pangrad.dialects.tensorflow._ops.random import (
    Generator,
    categorical,
    gamma,
    normal,
    poisson,
    set_seed,
    shuffle,
    stateless_normal,
    stateless_truncated_normal,
    stateless_uniform,
    truncated_normal,
    uniform,
)

__all__ = [
    "Generator", "categorical", "gamma", "normal", "poisson", "set_seed", "shuffle", "stateless_normal",
    "stateless_truncated_normal", "stateless_uniform", "truncated_normal", "uniform",
]  # fmt: skip
