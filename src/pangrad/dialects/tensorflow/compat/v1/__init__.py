"""`tf.compat.v1`, which is also `tensorflow` itself under `--tf1`. Names that aren't here are those of 2.x.

See docs/tensorflow1.md.
"""

from typing import TYPE_CHECKING, Any

import pangrad.dialects.tensorflow as _v2
from pangrad.dialects.declare import lazy, paths
from pangrad.dialects.tensorflow._framework.graph import (
    executing_eagerly_outside_functions,
    get_default_graph,
    reset_default_graph,
)
from pangrad.dialects.tensorflow._framework.shapes import Dimension
from pangrad.dialects.tensorflow.compat.v1 import initializers
from pangrad.dialects.tensorflow.compat.v1._collections import *  # noqa: F403
from pangrad.dialects.tensorflow.compat.v1._config import *  # noqa: F403
from pangrad.dialects.tensorflow.compat.v1._modes import *  # noqa: F403
from pangrad.dialects.tensorflow.compat.v1._scopes import *  # noqa: F403
from pangrad.dialects.tensorflow.compat.v1._session import (
    InteractiveSession,
    Session,
    SparseTensorValue,
    get_default_session,
)

__version__ = VERSION = _v2.__version__

constant_initializer, orthogonal_initializer = initializers.constant, initializers.orthogonal
zeros_initializer, ones_initializer = initializers.zeros, initializers.ones
random_normal_initializer, random_uniform_initializer = initializers.random_normal, initializers.random_uniform
truncated_normal_initializer = initializers.truncated_normal
glorot_normal_initializer, glorot_uniform_initializer = initializers.glorot_normal, initializers.glorot_uniform
variance_scaling_initializer = initializers.variance_scaling
uniform_unit_scaling_initializer = initializers.uniform_unit_scaling

_V2 = _v2.__name__
_OPS = """Print arg_max arg_min argmax argmin assign assign_add assign_sub batch_gather boolean_mask cond
clip_by_value confusion_matrix
constant convert_to_tensor count_nonzero div expand_dims gather gradients multinomial norm ones_like pad placeholder
placeholder_with_default py_func random_poisson reduce_all reduce_any reduce_logsumexp reduce_max reduce_mean reduce_min
reduce_prod reduce_sum reverse_sequence scatter_add scatter_max scatter_min scatter_mul scatter_nd_add scatter_nd_sub
scatter_nd_update scatter_sub scatter_update set_random_seed shape size sparse_placeholder sparse_to_dense squeeze
string_split to_double to_float to_int32 to_int64 transpose where while_loop zeros_like"""
_MATH = """accumulate_n angle bincount ceil conj cumprod erf erfc expm1 floordiv floormod imag invert_permutation
is_finite is_inf is_nan log log1p log_sigmoid logical_xor mod real reciprocal rint rsqrt segment_max segment_mean
segment_min segment_prod segment_sum squared_difference unsorted_segment_max unsorted_segment_mean unsorted_segment_min
unsorted_segment_prod unsorted_segment_sqrt_n unsorted_segment_sum"""
_IO = """FixedLenFeature FixedLenSequenceFeature VarLenFeature decode_csv decode_raw matching_files parse_example
parse_single_example parse_tensor read_file serialize_tensor write_file"""
_CHECKS = """assert_greater_equal assert_less_equal assert_near assert_non_negative assert_none_equal assert_positive
check_numerics"""
_ALIASES = """colocate_with diag div_no_nan floor_div global_norm lin_space matrix_band_part matrix_determinant
matrix_diag matrix_diag_part matrix_inverse matrix_set_diag matrix_solve matrix_triangular_solve random_crop
random_gamma random_normal random_shuffle random_uniform reverse_v2 self_adjoint_eig sparse_reorder
sparse_tensor_dense_matmul sparse_tensor_to_dense string_join string_strip string_to_number truncated_normal tuple
verify_tensor_all_finite where_v2"""

lazy(
    __name__,
    {
        "._ops": _OPS.split(),
        ".train._queues": ["FixedLengthRecordReader", "TFRecordReader", "TextLineReader", "WholeFileReader"],
        ".summary": ["Summary"],
        "._aliases": _ALIASES.split(),
        f"{_V2}.math": _MATH.split(),
        f"{_V2}.io": _IO.split(),
        f"{_V2}.debugging": _CHECKS.split(),
        f"{_V2}.linalg": ["cholesky", "cross", "diag_part", "matrix_transpose", "qr", "svd", "trace"],
        f"{_V2}.strings": ["reduce_join", "regex_replace", "substr"],
        f"{_V2}.nn": ["depth_to_space", "space_to_depth"],
        f"{_V2}.errors": ["OpError"],
        "pangrad.formats.tensorflow.protos": ["AttrValue", "GraphDef", "MetaGraphDef", "NodeDef"],
    },
)
paths(__name__, {"version": {"VERSION": VERSION}})
# These pass other names on to 2.x.
paths(__name__, {name: f"{_V2}.{name}" for name in ("data", "image", "io", "math", "nn", "random", "sparse", "train")})
paths(__name__, {name: f"{_V2}.{name}" for name in ("estimator", "feature_column", "keras")})

if TYPE_CHECKING:  # the names that load on first use

    def __getattr__(name: str) -> Any: ...


paths(__name__, {"saved_model": f"{_V2}.saved_model"})
