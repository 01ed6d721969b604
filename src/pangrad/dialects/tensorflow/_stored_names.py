"""The modules that older pickles name, and where their classes and functions are now."""

from pangrad.dialects.kit import paths

paths(
    __name__.rpartition(".")[0],
    {
        "_context": "._framework.context",
        "_function": "._runtime.function",
        "_initializers": "._ops.initializers",
        "_module": "._runtime.module",
        "_placement": "._framework.placement",
        "_shapes": "._framework.shapes",
        "_slices": "._ops.slices",
        "_tensor": "._framework.tensor",
        "_tensor_array": "._ops.tensor_array",
        "_variables": "._runtime.variables",
    },
)
