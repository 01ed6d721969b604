"""The functions that a stored model may name. None of them touches a file, changes a setting or runs other code."""

from __future__ import annotations

import functools
import inspect
import re
import types
from collections.abc import Callable
from types import ModuleType

from pangrad.dialects import tensorflow as tf
from pangrad.dialects.modules import supported_names
from pangrad.dialects.tensorflow.keras._configs import public_module
from pangrad.dialects.tensorflow.keras._kinds import Tensors

_MODULES = ("math", "linalg", "", "nn", "image", "random", "strings", "signal", "sparse", "ragged", "bitwise")
_KERAS_MODULES = ("losses", "metrics", "activations", "backend")
_TOP_LEVEL_OPS = {
    "argsort", "boolean_mask", "broadcast_dynamic_shape", "broadcast_static_shape", "broadcast_to", "cast",
    "clip_by_global_norm", "clip_by_norm", "clip_by_value", "concat", "constant", "convert_to_tensor",
    "dynamic_partition", "dynamic_stitch", "ensure_shape", "expand_dims", "eye", "fill", "gather", "gather_nd",
    "identity", "identity_n", "is_tensor", "linspace", "meshgrid", "one_hot", "ones", "ones_like", "pad", "range",
    "rank", "repeat", "reshape", "reverse", "reverse_sequence", "roll", "saturate_cast", "scatter_nd", "searchsorted",
    "sequence_mask", "shape", "shape_n", "size", "slice", "sort", "split", "squeeze", "stack", "stop_gradient",
    "strided_slice", "tensor_scatter_nd_add", "tensor_scatter_nd_max", "tensor_scatter_nd_min", "tensor_scatter_nd_sub",
    "tensor_scatter_nd_update", "tile", "transpose", "unique", "unique_with_counts", "unstack", "where", "zeros",
    "zeros_like",
}  # fmt: skip
_OPERATORS = {"__operators__.add": "math.add", "__operators__.eq": "math.equal", "__operators__.ne": "math.not_equal"}
_NO_OPS = re.compile(
    r"(batch_)?(set|get|clear|reset|update|is)_(?!finite|inf|nan).*|function|get|(de)?serialize|with_space_to_batch"
)
_VERSION_1 = "compat.v1."


def _functions(prefix: str, module: ModuleType) -> dict[str, Callable[..., Tensors]]:
    names = (name for name in supported_names(module) if not _NO_OPS.fullmatch(name) or name == "set_diag")
    found = {prefix + name: getattr(module, name) for name in names}
    return {name: value for name, value in found.items() if isinstance(value, types.FunctionType)}


@functools.cache
def _in_module(path: str) -> dict[str, Callable[..., Tensors]]:
    """By their whole names. Each module is loaded only when it is asked for."""
    if path.startswith("keras."):
        return _functions(f"{path}.", public_module(path[6:])) if path[6:] in _KERAS_MODULES else {}
    is_old = f"{path}.".startswith(_VERSION_1)
    root, inner = (tf.compat.v1, path[len(_VERSION_1) :]) if is_old else (tf, path)
    if inner:
        return _functions(f"{path}.", getattr(root, inner)) if inner in _MODULES else {}
    names = _TOP_LEVEL_OPS | {name.rpartition(".")[2] for each in ("math", "linalg") for name in _in_module(each)}
    names |= {"div", "sparse_to_dense", "to_float", "to_int32"} if is_old else set()
    return {_VERSION_1 * is_old + name: getattr(root, name) for name in names if hasattr(root, name)}


def function_named(name: str) -> Callable[..., Tensors] | None:
    """A name without a module may be that of a function in any."""
    name = _OPERATORS.get(name, name)
    if name == "compat.v1.floor_div":
        return tf.math.floordiv
    if "." in name:
        return _in_module(name.rpartition(".")[0]).get(name)
    return next(
        (found for path in ("", *_MODULES) if (found := _in_module(path).get(f"{path}.{name}".lstrip(".")))), None
    )


@functools.cache
def name_of(function: Callable[..., object]) -> str | None:
    """The name under which it is stored, if it is public."""
    if function is tf.add:  # far more often it comes from `+`
        return "__operators__.add"
    home = getattr(function, "__module__", "")
    if ".keras." in home:
        paths = [f"keras.{each}" for each in _KERAS_MODULES]
    else:
        paths = [(_VERSION_1 + each).rstrip(".") for each in _MODULES] if ".v1." in home else list(_MODULES)
    body = inspect.unwrap(function)
    for path in paths:
        if names := [name for name, known in _in_module(path).items() if inspect.unwrap(known) is body]:
            return min(names, key=lambda name: (name.rpartition(".")[2] != function.__name__, name))
    return None
