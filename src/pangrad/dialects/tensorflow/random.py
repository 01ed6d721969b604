"""`tf.random`: seeds and draws."""

from pangrad.dialects.kit import paths
from pangrad.dialects.tensorflow._ops.random import (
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
from pangrad.dialects.tensorflow._ops.sampled import log_uniform_candidate_sampler, uniform_candidate_sampler
from pangrad.dialects.tensorflow._ops.stateless import (
    fold_in,
    index_shuffle,
    split,
    stateless_binomial,
    stateless_categorical,
    stateless_gamma,
    stateless_parameterized_truncated_normal,
    stateless_poisson,
    stateless_shuffle,
)
from pangrad.dialects.tensorflow._runtime.generators import (
    Algorithm,
    Generator,
    create_rng_state,
    get_global_generator,
    set_global_generator,
)

__all__ = [
    "Algorithm", "Generator", "categorical", "create_rng_state", "fold_in", "gamma", "get_global_generator",
    "log_uniform_candidate_sampler", "normal", "poisson", "set_global_generator", "set_seed", "shuffle", "split",
    "stateless_binomial", "stateless_categorical", "stateless_gamma", "stateless_normal",
    "stateless_parameterized_truncated_normal", "stateless_poisson", "stateless_truncated_normal", "stateless_uniform",
    "truncated_normal", "uniform", "uniform_candidate_sampler",
]  # fmt: skip

paths(
    __name__,
    {
        "experimental": {
            "Algorithm": Algorithm,
            "Generator": Generator,
            "create_rng_state": create_rng_state,
            "get_global_generator": get_global_generator,
            "index_shuffle": index_shuffle,
            "set_global_generator": set_global_generator,
            "stateless_fold_in": fold_in,
            "stateless_shuffle": stateless_shuffle,
            "stateless_split": split,
        }
    },
)
