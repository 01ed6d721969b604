"""Tensors, parameters, types and initializers, under the paths where MindSpore defines them."""

from pangrad.dialects.kit import ON_FIRST_USE, paths
from pangrad.dialects.mindspore._types import (
    Type,
    bfloat16,
    bool,
    bool_,
    byte,
    complex64,
    complex128,
    double,
    dtype_to_nptype,
    float16,
    float32,
    float64,
    float_,
    float_type,
    half,
    int8,
    int16,
    int32,
    int64,
    int_,
    int_type,
    intc,
    intp,
    long,
    number_type,
    pytype_to_dtype,
    short,
    single,
    string,
    ubyte,
    uint8,
    uint16,
    uint32,
    uint64,
)

if ON_FIRST_USE:
    from pangrad.dialects.mindspore._compiling import jit, ms_function, mutable
    from pangrad.dialects.mindspore._parameter import Parameter, ParameterTuple
    from pangrad.dialects.mindspore._seeding import get_seed, set_seed
    from pangrad.dialects.mindspore._tensor import Tensor
    from pangrad.dialects.mindspore.ops._sparse_tensors import COOTensor, CSRTensor, RowTensor, SparseTensor

paths(__name__, {"dtype": ".._types", "api": ".._compiling", "seed": ".._seeding", "initializer": ".._initializers"})
