"""The modules that older pickles name, and where their classes and functions are now."""

from pangrad.dialects.kit import paths
from pangrad.dialects.tensorflow._ops.sorting import Unique, UniqueWithCounts

paths(
    __name__.rpartition(".")[0],
    {
        "_arrays": ".",
        "_control_flow": ".",
        "_custom": ".",
        "_gradients": "._runtime.gradients",
        "_indexing": ".",
        "_mapping": ".",
        "_reductions": ".math",
        "nn._sampled": ".nn",
        "nn._windows": ".nn",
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
        "compat.v1._scopes": "._sessions.scopes",
        "compat.v1._session": "._sessions.session",
        "compat.v1.train._averages": "._sessions.averages",
        "compat.v1.train._saver": "._sessions.saver",
        "feature_column._layer": ".keras.layers._features",
    },
)
paths(__name__.rpartition(".")[0], {"_indexing": {"Unique": Unique, "UniqueWithCounts": UniqueWithCounts}})
