"""TensorFlow 2.15's API on pangrad's engine. See docs/tensorflow.md."""

from pangrad.dialects.kit import ON_FIRST_USE, paths
from pangrad.dialects.tensorflow import _stored_names, errors, nest
from pangrad.dialects.tensorflow._framework.basics import (
    constant,
    convert_to_tensor,
    identity,
    is_tensor,
    stack,
    unstack,
)
from pangrad.dialects.tensorflow._framework.context import executing_eagerly
from pangrad.dialects.tensorflow._framework.dtypes import (
    DType,
    as_dtype,
    bfloat16,
    bool,
    complex64,
    complex128,
    double,
    float16,
    float32,
    float64,
    half,
    int8,
    int16,
    int32,
    int64,
    resource,
    string,
    uint8,
    uint16,
    uint32,
    uint64,
    variant,
)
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
from pangrad.dialects.tensorflow._framework.placement import device
from pangrad.dialects.tensorflow._framework.shapes import TensorShape, TensorSpec, TypeSpec, type_spec_from_value
from pangrad.dialects.tensorflow._framework.symbolic import Operation, get_static_value
from pangrad.dialects.tensorflow._framework.tensor import Tensor
from pangrad.dialects.tensorflow._ops import operators as _operators
from pangrad.dialects.tensorflow._ops.arithmetic import (
    add,
    add_n,
    atan2,
    complex,
    divide,
    maximum,
    minimum,
    multiply,
    pow,
    realdiv,
    scalar_mul,
    subtract,
    truediv,
    truncatediv,
    truncatemod,
)
from pangrad.dialects.tensorflow._ops.arrays import (
    batch_to_space,
    bitcast,
    broadcast_dynamic_shape,
    broadcast_static_shape,
    broadcast_to,
    cast,
    concat,
    ensure_shape,
    expand_dims,
    eye,
    fill,
    identity_n,
    linspace,
    meshgrid,
    ones,
    ones_like,
    pad,
    range,
    rank,
    repeat,
    reshape,
    reverse,
    roll,
    saturate_cast,
    shape,
    shape_n,
    size,
    space_to_batch,
    split,
    squeeze,
    stop_gradient,
    tile,
    transpose,
    unravel_index,
    zeros,
    zeros_like,
)
from pangrad.dialects.tensorflow._ops.arrays import space_to_batch as space_to_batch_nd
from pangrad.dialects.tensorflow._ops.clipping import clip_by_global_norm, clip_by_norm, clip_by_value
from pangrad.dialects.tensorflow._ops.indexing import (
    boolean_mask,
    dynamic_partition,
    dynamic_stitch,
    gather,
    gather_nd,
    one_hot,
    reverse_sequence,
    sequence_mask,
    slice,
    strided_slice,
    where,
)
from pangrad.dialects.tensorflow._ops.linalg import eig, eigvals, einsum, matmul, norm, tensordot
from pangrad.dialects.tensorflow._ops.logic import (
    equal,
    greater,
    greater_equal,
    less,
    less_equal,
    logical_and,
    logical_not,
    logical_or,
    not_equal,
)
from pangrad.dialects.tensorflow._ops.reductions import (
    argmax,
    argmin,
    cumsum,
    reduce_all,
    reduce_any,
    reduce_logsumexp,
    reduce_max,
    reduce_mean,
    reduce_min,
    reduce_prod,
    reduce_sum,
)
from pangrad.dialects.tensorflow._ops.scattering import (
    scatter_nd,
    tensor_scatter_nd_add,
    tensor_scatter_nd_max,
    tensor_scatter_nd_min,
    tensor_scatter_nd_sub,
    tensor_scatter_nd_update,
)
from pangrad.dialects.tensorflow._ops.slices import IndexedSlices
from pangrad.dialects.tensorflow._ops.sorting import argsort, searchsorted, sort, unique, unique_with_counts
from pangrad.dialects.tensorflow._ops.unary import (
    abs,
    acos,
    acosh,
    asin,
    asinh,
    atan,
    atanh,
    cos,
    cosh,
    exp,
    floor,
    negative,
    round,
    sigmoid,
    sign,
    sin,
    sinh,
    sqrt,
    square,
    tan,
    tanh,
)
from pangrad.dialects.tensorflow._runtime.gradients import AggregationMethod, UnconnectedGradients, gradients
from pangrad.dialects.tensorflow._runtime.module import Module
from pangrad.dialects.tensorflow._runtime.overrides import RegisterGradient
from pangrad.dialects.tensorflow._runtime.tape import GradientTape
from pangrad.dialects.tensorflow._runtime.variables import Variable, VariableAggregation, VariableSynchronization

if ON_FIRST_USE:
    from pangrad.dialects.tensorflow import (
        audio,
        autodiff,
        autograph,
        bitwise,
        compat,
        config,
        data,
        debugging,
        distribute,
        dtypes,
        estimator,
        experimental,
        feature_column,
        graph_util,
        image,
        io,
        keras,
        linalg,
        lookup,
        math,
        nn,
        queue,
        ragged,
        random,
        saved_model,
        sets,
        signal,
        sparse,
        strings,
        summary,
        sysconfig,
        test,
        train,
    )
    from pangrad.dialects.tensorflow._graphdef.importing import import_graph_def
    from pangrad.dialects.tensorflow._ops.control_flow import case, cond, switch_case, while_loop
    from pangrad.dialects.tensorflow._ops.control_flow import tuple_of as tuple
    from pangrad.dialects.tensorflow._ops.debugging import (
        Assert,
        assert_equal,
        assert_greater,
        assert_less,
        assert_rank,
    )
    from pangrad.dialects.tensorflow._ops.debugging import print_values as print
    from pangrad.dialects.tensorflow._ops.initializers import (
        constant_initializer,
        ones_initializer,
        random_normal_initializer,
        random_uniform_initializer,
        zeros_initializer,
    )
    from pangrad.dialects.tensorflow._ops.linalg import sqrtm as matrix_square_root
    from pangrad.dialects.tensorflow._ops.mapping import foldl, foldr, map_fn, scan, vectorized_map
    from pangrad.dialects.tensorflow._ops.segments import histogram_fixed_width, histogram_fixed_width_bins
    from pangrad.dialects.tensorflow._ops.tensor_array import TensorArray
    from pangrad.dialects.tensorflow._runtime.custom import (
        custom_gradient,
        grad_pass_through,
        numpy_function,
        py_function,
        recompute_grad,
    )
    from pangrad.dialects.tensorflow._runtime.function import function
    from pangrad.dialects.tensorflow._runtime.hessians import hessians
    from pangrad.dialects.tensorflow._runtime.optional import OptionalSpec
    from pangrad.dialects.tensorflow.config import get_logger
    from pangrad.dialects.tensorflow.io._parsing import make_ndarray, make_tensor_proto
    from pangrad.dialects.tensorflow.keras import initializers, losses, metrics, optimizers
    from pangrad.dialects.tensorflow.ragged import RaggedTensor, RaggedTensorSpec
    from pangrad.dialects.tensorflow.sparse import SparseTensor
    from pangrad.dialects.tensorflow.sparse._sequences import edit_distance
    from pangrad.dialects.tensorflow.sparse._tensor import SparseTensorSpec
    from pangrad.dialects.tensorflow.strings import as_string

__version__ = "2.15.1"
newaxis = None

paths(__name__, {"types.experimental": "._types"})
_MESSAGE_FILES = ("graph", "node_def", "attr_value", "summary")
paths(__name__, {f"core.framework.{name}_pb2": ".compat.v1" for name in _MESSAGE_FILES})
paths(__name__, {f"core.protobuf.{name}_pb2": ".compat.v1" for name in ("config", "meta_graph")})
paths(
    __name__,
    dict.fromkeys(
        ("core.example.example_pb2", "core.example.feature_pb2", "core.protobuf.saver_pb2"), ".compat.v1.train"
    ),
)
paths(__name__, {"version": {"VERSION": __version__}})
paths(__name__, {name: f".keras.{name}" for name in ("initializers", "losses", "metrics", "optimizers")})
