"""Tensors, parameters, types and initializers, under the paths where MindSpore defines them."""

from pangrad.dialects.declare import lazy, paths
from pangrad.dialects.mindspore import _types

lazy(
    __name__,
    {
        "..": [
            "Tensor",
            "Parameter",
            "ParameterTuple",
            "set_seed",
            "get_seed",
            "jit",
            "ms_function",
            "mutable",
            *_types.__all__,
        ]
    },
)
paths(__name__, {"dtype": ".._types", "api": ".._compiling", "seed": ".._seeding"})
