"""TensorFlow 2.15's API on pangrad's engine. See docs/tensorflow.md."""

from typing import TYPE_CHECKING, Any

from pangrad.dialects.declare import lazy, paths
from pangrad.dialects.tensorflow import _stored_names, dtypes, errors, linalg, math, nest
from pangrad.dialects.tensorflow._framework.context import executing_eagerly
from pangrad.dialects.tensorflow._framework.dtypes import *  # noqa: F403
from pangrad.dialects.tensorflow._framework.graph import (
    Graph,
    control_dependencies,
    get_current_name_scope,
    group,
    init_scope,
    inside_function,
    name_scope,
    no_op,
)
from pangrad.dialects.tensorflow._framework.shapes import TensorShape, TensorSpec, TypeSpec
from pangrad.dialects.tensorflow._framework.symbolic import Operation, get_static_value
from pangrad.dialects.tensorflow._framework.tensor import Tensor
from pangrad.dialects.tensorflow._ops import operators as _operators
from pangrad.dialects.tensorflow._ops.arrays import *  # noqa: F403
from pangrad.dialects.tensorflow._ops.indexing import *  # noqa: F403
from pangrad.dialects.tensorflow._ops.slices import IndexedSlices
from pangrad.dialects.tensorflow._runtime.gradients import UnconnectedGradients, gradients
from pangrad.dialects.tensorflow._runtime.module import Module
from pangrad.dialects.tensorflow._runtime.tape import GradientTape
from pangrad.dialects.tensorflow._runtime.variables import Variable, VariableAggregation, VariableSynchronization
from pangrad.dialects.tensorflow.debugging import print_values as print

__version__ = "2.15.1"
newaxis = None

_MATH = """abs acos acosh add add_n argmax argmin asin asinh atan atan2 atanh complex cos cosh cumsum divide equal exp
floor greater greater_equal less less_equal logical_and logical_not logical_or maximum minimum multiply negative
not_equal pow realdiv reduce_all reduce_any reduce_logsumexp reduce_max reduce_mean reduce_min reduce_prod reduce_sum
round scalar_mul sigmoid sign sin sinh sqrt square subtract tan tanh truediv truncatediv truncatemod"""

lazy(
    __name__,
    {
        ".math": _MATH.split(),
        ".linalg": ["einsum", "matmul", "norm", "tensordot"],
        ".debugging": ["Assert", "assert_equal", "assert_greater", "assert_less", "assert_rank"],
        "._ops.control_flow": ["case", "cond", "switch_case", "while_loop"],
        "._ops.mapping": ["foldl", "foldr", "map_fn", "scan", "vectorized_map"],
        "._runtime.custom": ["custom_gradient", "numpy_function", "py_function", "recompute_grad"],
        "._runtime.function": ["function"],
        "._graphdef.importing": ["import_graph_def"],
        "._ops.initializers": [
            f"{kind}_initializer" for kind in ("constant", "ones", "random_normal", "random_uniform", "zeros")
        ],
        "._framework.shapes": ["type_spec_from_value"],
        "._framework.placement": ["device"],
        ".config": ["get_logger"],
        ".ragged": ["RaggedTensor"],
        ".sparse": ["SparseTensor"],
        ".strings": ["as_string"],
        "._ops.tensor_array": ["TensorArray"],
    },
)
paths(__name__, {"graph_util": "._graphdef.importing", "version": {"VERSION": __version__}})
paths(__name__, {name: f".keras.{name}" for name in ("initializers", "losses", "metrics", "optimizers")})

if TYPE_CHECKING:  # the names that load on first use

    def __getattr__(name: str) -> Any: ...
