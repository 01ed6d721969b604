"""`tf.compat.v1`, which is also `tensorflow` itself under `--tf1`. Names that aren't here are those of 2.x.

See docs/tensorflow1.md.
"""

from pangrad.dialects.kit import ON_FIRST_USE, paths
from pangrad.dialects.tensorflow import __version__
from pangrad.dialects.tensorflow._framework.graph import (
    executing_eagerly_outside_functions,
    get_default_graph,
    reset_default_graph,
)
from pangrad.dialects.tensorflow._framework.shapes import Dimension
from pangrad.dialects.tensorflow._sessions.collections import (
    GraphKeys,
    add_to_collection,
    add_to_collections,
    get_collection,
    get_collection_ref,
    global_variables,
    global_variables_initializer,
    is_variable_initialized,
    local_variables,
    local_variables_initializer,
    model_variables,
    moving_average_variables,
    report_uninitialized_variables,
    tables_initializer,
    trainable_variables,
    variables_initializer,
)
from pangrad.dialects.tensorflow._sessions.scopes import (
    AUTO_REUSE,
    VariableScope,
    get_variable_scope,
    name_scope,
    variable_scope,
)
from pangrad.dialects.tensorflow._sessions.session import (
    InteractiveSession,
    Session,
    SparseTensorValue,
    get_default_session,
)
from pangrad.dialects.tensorflow.compat.v1 import initializers
from pangrad.dialects.tensorflow.compat.v1._config import (
    ConfigProto,
    GPUOptions,
    GraphOptions,
    OptimizerOptions,
    RunMetadata,
    RunOptions,
)
from pangrad.dialects.tensorflow.compat.v1._modes import (
    disable_control_flow_v2,
    disable_eager_execution,
    disable_resource_variables,
    disable_tensor_equality,
    disable_v2_behavior,
    disable_v2_tensorshape,
    enable_control_flow_v2,
    enable_eager_execution,
    enable_resource_variables,
    enable_tensor_equality,
    enable_v2_behavior,
    enable_v2_tensorshape,
)
from pangrad.dialects.tensorflow.compat.v1._variables import (
    get_local_variable,
    get_variable,
    make_template,
    no_regularizer,
)

if ON_FIRST_USE:
    from pangrad.dialects.tensorflow import batch_to_space as batch_to_space_nd
    from pangrad.dialects.tensorflow import linspace as lin_space
    from pangrad.dialects.tensorflow import reverse as reverse_v2
    from pangrad.dialects.tensorflow import stack as parallel_stack
    from pangrad.dialects.tensorflow import tensor_scatter_nd_add as tensor_scatter_add
    from pangrad.dialects.tensorflow import tensor_scatter_nd_sub as tensor_scatter_sub
    from pangrad.dialects.tensorflow import tensor_scatter_nd_update as tensor_scatter_update
    from pangrad.dialects.tensorflow import where as where_v2
    from pangrad.dialects.tensorflow._graphdef.meanings_of_1x import div, placeholder_with_default, where
    from pangrad.dialects.tensorflow._sessions import logging
    from pangrad.dialects.tensorflow.compat.v1 import (
        data,
        feature_column,
        layers,
        losses,
        metrics,
        nn,
        saved_model,
        summary,
        train,
    )
    from pangrad.dialects.tensorflow.compat.v1._arrays import (
        batch_gather,
        boolean_mask,
        clip_by_value,
        depth_to_space,
        diag,
        diag_part,
        expand_dims,
        gather,
        pad,
        reverse_sequence,
        shape,
        size,
        space_to_depth,
        sparse_to_dense,
        squeeze,
        to_double,
        to_float,
        to_int32,
        to_int64,
        transpose,
    )
    from pangrad.dialects.tensorflow.compat.v1._assigning import (
        assign,
        assign_add,
        assign_sub,
        scatter_add,
        scatter_max,
        scatter_min,
        scatter_mul,
        scatter_nd_add,
        scatter_nd_sub,
        scatter_nd_update,
        scatter_sub,
        scatter_update,
    )
    from pangrad.dialects.tensorflow.compat.v1._checks import (
        assert_equal,
        assert_greater,
        assert_greater_equal,
        assert_less,
        assert_less_equal,
        assert_near,
        assert_non_negative,
        assert_none_equal,
        assert_positive,
        assert_rank,
    )
    from pangrad.dialects.tensorflow.compat.v1._control import (
        Print,
        colocate_with,
        cond,
        gradients,
        hessians,
        py_func,
        verify_tensor_all_finite,
        while_loop,
        with_dependencies,
    )
    from pangrad.dialects.tensorflow.compat.v1._control import tuple_of as tuple
    from pangrad.dialects.tensorflow.compat.v1._dropped import (
        clip_by_average_norm,
        container,
        convert_to_tensor_or_indexed_slices,
        convert_to_tensor_or_sparse_tensor,
        dimension_at_index,
        dimension_value,
        fixed_size_partitioner,
        op_scope,
        setdiff1d,
        to_complex64,
        variable_op_scope,
    )
    from pangrad.dialects.tensorflow.compat.v1._reductions import (
        arg_max,
        arg_min,
        argmax,
        argmin,
        confusion_matrix,
        count_nonzero,
        norm,
        reduce_all,
        reduce_any,
        reduce_logsumexp,
        reduce_max,
        reduce_mean,
        reduce_min,
        reduce_prod,
        reduce_sum,
    )
    from pangrad.dialects.tensorflow.compat.v1._sources import (
        constant,
        convert_to_tensor,
        multinomial,
        ones_like,
        placeholder,
        random_poisson,
        set_random_seed,
        sparse_placeholder,
        zeros_like,
    )
    from pangrad.dialects.tensorflow.compat.v1._strings import (
        decode_csv,
        decode_raw,
        parse_example,
        parse_single_example,
        reduce_join,
        string_split,
        string_to_number,
        substr,
    )
    from pangrad.dialects.tensorflow.compat.v1._wrapping import wrap_function
    from pangrad.dialects.tensorflow.compat.v1.image import extract_image_patches
    from pangrad.dialects.tensorflow.compat.v1.summary import Event, HistogramProto, SessionLog, Summary
    from pangrad.dialects.tensorflow.compat.v1.train._queues import (
        FixedLengthRecordReader,
        TextLineReader,
        TFRecordReader,
        WholeFileReader,
    )
    from pangrad.dialects.tensorflow.debugging import (
        assert_integer,
        assert_negative,
        assert_non_positive,
        assert_rank_at_least,
        assert_rank_in,
        assert_same_float_dtype,
        assert_scalar,
        assert_type,
        check_numerics,
        is_numeric_tensor,
    )
    from pangrad.dialects.tensorflow.errors import OpError
    from pangrad.dialects.tensorflow.image import random_crop
    from pangrad.dialects.tensorflow.io import (
        FixedLenFeature,
        FixedLenSequenceFeature,
        SparseFeature,
        VarLenFeature,
        decode_base64,
        decode_compressed,
        decode_json_example,
        encode_base64,
        matching_files,
        parse_single_sequence_example,
        parse_tensor,
        read_file,
        serialize_tensor,
        write_file,
    )
    from pangrad.dialects.tensorflow.linalg import band_part as matrix_band_part
    from pangrad.dialects.tensorflow.linalg import (
        cholesky,
        cholesky_solve,
        cross,
        global_norm,
        matrix_transpose,
        qr,
        svd,
        trace,
    )
    from pangrad.dialects.tensorflow.linalg import det as matrix_determinant
    from pangrad.dialects.tensorflow.linalg import diag as matrix_diag
    from pangrad.dialects.tensorflow.linalg import diag_part as matrix_diag_part
    from pangrad.dialects.tensorflow.linalg import eigh as self_adjoint_eig
    from pangrad.dialects.tensorflow.linalg import eigvalsh as self_adjoint_eigvals
    from pangrad.dialects.tensorflow.linalg import inv as matrix_inverse
    from pangrad.dialects.tensorflow.linalg import lstsq as matrix_solve_ls
    from pangrad.dialects.tensorflow.linalg import set_diag as matrix_set_diag
    from pangrad.dialects.tensorflow.linalg import solve as matrix_solve
    from pangrad.dialects.tensorflow.linalg import triangular_solve as matrix_triangular_solve
    from pangrad.dialects.tensorflow.math import (
        accumulate_n,
        angle,
        betainc,
        bincount,
        ceil,
        conj,
        cumprod,
        digamma,
        erf,
        erfc,
        expm1,
        floordiv,
        floormod,
        igamma,
        igammac,
        imag,
        invert_permutation,
        is_finite,
        is_inf,
        is_nan,
        is_non_decreasing,
        is_strictly_increasing,
        lbeta,
        lgamma,
        log,
        log1p,
        log_sigmoid,
        logical_xor,
        mod,
        polygamma,
        real,
        reciprocal,
        rint,
        rsqrt,
        segment_max,
        segment_mean,
        segment_min,
        segment_prod,
        segment_sum,
        squared_difference,
        unsorted_segment_max,
        unsorted_segment_mean,
        unsorted_segment_min,
        unsorted_segment_prod,
        unsorted_segment_sqrt_n,
        unsorted_segment_sum,
        zeta,
    )
    from pangrad.dialects.tensorflow.math import divide_no_nan as div_no_nan
    from pangrad.dialects.tensorflow.math import floordiv as floor_div
    from pangrad.dialects.tensorflow.queue import (
        FIFOQueue,
        PaddingFIFOQueue,
        PriorityQueue,
        QueueBase,
        RandomShuffleQueue,
    )
    from pangrad.dialects.tensorflow.random import gamma as random_gamma
    from pangrad.dialects.tensorflow.random import normal as random_normal
    from pangrad.dialects.tensorflow.random import shuffle as random_shuffle
    from pangrad.dialects.tensorflow.random import truncated_normal
    from pangrad.dialects.tensorflow.random import uniform as random_uniform
    from pangrad.dialects.tensorflow.signal import fft, fft2d, fft3d, ifft, ifft2d, ifft3d
    from pangrad.dialects.tensorflow.sparse import add as sparse_add
    from pangrad.dialects.tensorflow.sparse import concat as sparse_concat
    from pangrad.dialects.tensorflow.sparse import fill_empty_rows as sparse_fill_empty_rows
    from pangrad.dialects.tensorflow.sparse import maximum as sparse_maximum
    from pangrad.dialects.tensorflow.sparse import minimum as sparse_minimum
    from pangrad.dialects.tensorflow.sparse import reduce_max as sparse_reduce_max
    from pangrad.dialects.tensorflow.sparse import reduce_sum as sparse_reduce_sum
    from pangrad.dialects.tensorflow.sparse import reorder as sparse_reorder
    from pangrad.dialects.tensorflow.sparse import reset_shape as sparse_reset_shape
    from pangrad.dialects.tensorflow.sparse import reshape as sparse_reshape
    from pangrad.dialects.tensorflow.sparse import retain as sparse_retain
    from pangrad.dialects.tensorflow.sparse import segment_mean as sparse_segment_mean
    from pangrad.dialects.tensorflow.sparse import segment_sqrt_n as sparse_segment_sqrt_n
    from pangrad.dialects.tensorflow.sparse import segment_sum as sparse_segment_sum
    from pangrad.dialects.tensorflow.sparse import slice as sparse_slice
    from pangrad.dialects.tensorflow.sparse import softmax as sparse_softmax
    from pangrad.dialects.tensorflow.sparse import sparse_dense_matmul as sparse_tensor_dense_matmul
    from pangrad.dialects.tensorflow.sparse import split as sparse_split
    from pangrad.dialects.tensorflow.sparse import to_dense as sparse_tensor_to_dense
    from pangrad.dialects.tensorflow.sparse import to_indicator as sparse_to_indicator
    from pangrad.dialects.tensorflow.sparse import transpose as sparse_transpose
    from pangrad.dialects.tensorflow.strings import join as string_join
    from pangrad.dialects.tensorflow.strings import regex_replace
    from pangrad.dialects.tensorflow.strings import strip as string_strip
    from pangrad.dialects.tensorflow.strings import to_hash_bucket as string_to_hash_bucket
    from pangrad.dialects.tensorflow.strings import to_hash_bucket_fast as string_to_hash_bucket_fast
    from pangrad.dialects.tensorflow.strings import to_hash_bucket_strong as string_to_hash_bucket_strong
    from pangrad.formats.tensorflow.protos import AttrValue, GraphDef, MetaGraphDef, NodeDef, TensorInfo

VERSION = __version__

all_variables, initialize_variables = global_variables, variables_initializer
initialize_all_variables, initialize_local_variables = global_variables_initializer, local_variables_initializer
initialize_all_tables = tables_initializer

constant_initializer, orthogonal_initializer = initializers.constant, initializers.orthogonal
zeros_initializer, ones_initializer = initializers.zeros, initializers.ones
random_normal_initializer, random_uniform_initializer = initializers.random_normal, initializers.random_uniform
truncated_normal_initializer = initializers.truncated_normal
glorot_normal_initializer, glorot_uniform_initializer = initializers.glorot_normal, initializers.glorot_uniform
variance_scaling_initializer = initializers.variance_scaling
uniform_unit_scaling_initializer = initializers.uniform_unit_scaling

_V2 = "pangrad.dialects.tensorflow"
_EXTENDED = (
    "data",
    "feature_column",
    "image",
    "io",
    "keras",
    "math",
    "nn",
    "random",
    "saved_model",
    "sparse",
    "strings",
    "test",
    "train",
)
paths(__name__, {name: f"{_V2}.{name}" for name in _EXTENDED})  # which pass the names that they lack on to 2.x
paths(
    __name__,
    {
        "estimator": f"{_V2}.estimator._version_1",
        "manip": ".",
        "flags": "absl.flags",
        "spectral": f"{_V2}.signal",
        "logging": f"{_V2}._sessions.logging",
        "version": {"VERSION": VERSION},
    },
)
