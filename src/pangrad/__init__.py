"""pangrad: tensors, gradients and neural networks on generated kernels.

The array functions follow the Python array API standard. `nn`, `optim`, `data`, `vision`, `train`,
`export`, `pretrained` and `dialects` are imported on first use.
"""

import importlib
from math import e, inf, nan, pi
from typing import TYPE_CHECKING, Any

from pangrad.api import autograd, random
from pangrad.api.autograd import grad, value_and_grad
from pangrad.api.filling import full, full_like, where
from pangrad.api.inspection import __array_namespace_info__, can_cast, finfo, iinfo, isdtype, result_type
from pangrad.api.products import matmul, tensordot
from pangrad.api.profiler import profile
from pangrad.api.random import manual_seed
from pangrad.api.tensor import Tensor, tensor
from pangrad.core.device import Device, get_default_device, gpu_count, on_device, set_default_device
from pangrad.core.dispatch import set_default_dtype
from pangrad.core.dtypes import (
    bfloat16,
    bool,
    complex64,
    complex128,
    float16,
    float32,
    float64,
    int8,
    int16,
    int32,
    int64,
    uint8,
    uint16,
    uint32,
    uint64,
)
from pangrad.core.dtypes import default_float as get_default_dtype
from pangrad.core.errors import (
    AutogradError,
    AxisError,
    DataError,
    DeviceError,
    DTypeError,
    NonFiniteError,
    OutOfMemoryError,
    PangradError,
    ShapeError,
    UnsupportedError,
)
from pangrad.core.shapes import broadcast_shapes
from pangrad.core.threads import get_num_threads, set_num_threads
from pangrad.graph.batching.jacobians import GradcheckError, gradcheck
from pangrad.graph.batching.mapping import vmap
from pangrad.graph.jit import jit
from pangrad.graph.numerics import check_numerics
from pangrad.ops import (
    abs,
    acos,
    acosh,
    add,
    all,
    any,
    arange,
    argmax,
    argmin,
    argsort,
    asarray,
    asin,
    asinh,
    astype,
    atan,
    atan2,
    atanh,
    autocast,
    bitwise_and,
    bitwise_invert,
    bitwise_left_shift,
    bitwise_or,
    bitwise_right_shift,
    bitwise_xor,
    broadcast_arrays,
    broadcast_to,
    ceil,
    clip,
    concat,
    conj,
    copysign,
    cos,
    cosh,
    count_nonzero,
    cumulative_prod,
    cumulative_sum,
    diagonal,
    diff,
    divide,
    empty,
    empty_like,
    enable_grad,
    equal,
    erf,
    exp,
    expand_dims,
    expm1,
    eye,
    flatten,
    flip,
    floor,
    floor_divide,
    fmod,
    from_dlpack,
    from_numpy,
    greater,
    greater_equal,
    hypot,
    imag,
    is_grad_enabled,
    isfinite,
    isin,
    isinf,
    isnan,
    less,
    less_equal,
    linspace,
    log,
    log1p,
    log2,
    log10,
    log_softmax,
    logaddexp,
    logical_and,
    logical_not,
    logical_or,
    logical_xor,
    logsumexp,
    matrix_transpose,
    max,
    maximum,
    mean,
    meshgrid,
    min,
    minimum,
    moveaxis,
    multiply,
    negative,
    nextafter,
    no_grad,
    nonzero,
    not_equal,
    one_hot,
    ones,
    ones_like,
    pad,
    permute_dims,
    pin_memory,
    positive,
    pow,
    prod,
    put_along_axis,
    real,
    reciprocal,
    relu,
    remainder,
    repeat,
    reshape,
    roll,
    round,
    rsqrt,
    searchsorted,
    sigmoid,
    sign,
    signbit,
    sin,
    sinh,
    sliding_windows,
    softmax,
    sort,
    split,
    sqrt,
    square,
    squeeze,
    stack,
    std,
    subtract,
    sum,
    swapaxes,
    take,
    take_along_axis,
    tan,
    tanh,
    tile,
    top_k,
    tril,
    triu,
    trunc,
    unique_all,
    unique_counts,
    unique_inverse,
    unique_values,
    unstack,
    var,
    vecdot,
    zeros,
    zeros_like,
)
from pangrad.serialization import load, save

__version__ = "0.1.0"
__array_api_version__ = "2024.12"
newaxis = None

__all__ = [
    "Tensor", "tensor", "Device", "grad", "value_and_grad", "autograd", "random", "manual_seed", "set_default_dtype",
    "get_default_dtype", "broadcast_shapes", "jit", "e", "inf", "nan", "newaxis", "pi", "bool", "int8", "int16",
    "int32", "int64", "uint8", "uint16", "uint32", "uint64", "float16", "bfloat16", "float32", "float64", "complex64",
    "complex128", "can_cast", "finfo", "iinfo", "isdtype", "result_type", "AutogradError", "AxisError", "DataError",
    "DeviceError", "DTypeError", "PangradError", "ShapeError", "UnsupportedError", "abs", "acos", "acosh", "add",
    "all", "any", "arange", "argmax", "argmin", "argsort", "asarray", "asin", "asinh", "astype", "atan", "atan2",
    "atanh", "bitwise_and", "bitwise_invert", "bitwise_left_shift", "bitwise_or", "bitwise_right_shift", "bitwise_xor",
    "broadcast_arrays", "broadcast_to", "ceil", "clip", "concat", "conj", "copysign", "cos", "cosh", "count_nonzero",
    "cumulative_prod", "cumulative_sum", "diagonal", "diff", "divide", "empty", "empty_like", "enable_grad", "equal",
    "erf", "exp", "expand_dims", "expm1", "eye", "flatten", "flip", "floor", "floor_divide", "fmod", "from_dlpack",
    "from_numpy", "full", "full_like", "greater", "greater_equal", "hypot", "imag", "is_grad_enabled", "isfinite",
    "isin", "isinf", "isnan", "less", "less_equal", "linspace", "log", "log10", "log1p", "log2", "log_softmax",
    "logaddexp", "logical_and", "logical_not", "logical_or", "logical_xor", "logsumexp", "matmul", "matrix_transpose",
    "max", "maximum", "mean", "meshgrid", "min", "minimum", "moveaxis", "multiply", "negative", "nextafter", "no_grad",
    "nonzero", "not_equal", "one_hot", "ones", "ones_like", "pad", "permute_dims", "positive", "pow", "prod",
    "put_along_axis", "real", "reciprocal", "relu", "remainder", "repeat", "reshape", "roll", "round", "rsqrt",
    "searchsorted", "sigmoid", "sign", "signbit", "sin", "sinh", "sliding_windows", "softmax", "sort", "split", "sqrt",
    "square", "squeeze", "stack", "std", "subtract", "sum", "swapaxes", "take", "take_along_axis", "tan", "tanh",
    "tensordot", "tile", "top_k", "tril", "triu", "trunc", "unique_all", "unique_counts", "unique_inverse",
    "unique_values", "unstack", "var", "vecdot", "where", "zeros", "zeros_like",
    "profile", "get_num_threads", "set_num_threads", "load", "save", "transfer", "quantize", "vmap", "gradcheck",
    "GradcheckError", "check_numerics", "NonFiniteError",
    "OutOfMemoryError", "autocast", "pin_memory", "get_default_device", "gpu_count", "on_device", "set_default_device",
]  # fmt: skip

_SUBMODULES = (
    "nn",
    "optim",
    "data",
    "vision",
    "train",
    "distributed",
    "export",
    "pretrained",
    "dialects",
    "linalg",
    "fft",
)

if TYPE_CHECKING:
    from pangrad import data, dialects, distributed, export, fft, linalg, nn, optim, pretrained, train, vision
    from pangrad.export import transfer
    from pangrad.graph import deferred
    from pangrad.nn.quantization import quantize
else:  # hidden from checkers, so that they reject a name that doesn't exist

    def __getattr__(name: str) -> Any:
        if name in _SUBMODULES:
            return importlib.import_module(f"pangrad.{name}")
        if name == "transfer":
            return importlib.import_module("pangrad.export").transfer
        if name == "quantize":
            return importlib.import_module("pangrad.nn.quantization").quantize
        if name == "load_ipython_extension":
            return importlib.import_module("pangrad.dialects.notebooks").load_extension
        if name == "deferred":
            return importlib.import_module("pangrad.graph.deferred")
        raise AttributeError(f"module 'pangrad' has no attribute {name!r}")
