"""Top-level ops that only 1.x has, or that it spells otherwise."""

from __future__ import annotations

import re
import sys
from collections.abc import Callable
from typing import Any

import numpy as np

import pangrad.dialects.tensorflow as tf
from pangrad import ops
from pangrad.dialects.tensorflow import autograph
from pangrad.dialects.tensorflow._framework.building import is_variable
from pangrad.dialects.tensorflow._framework.graph import get_default_graph
from pangrad.dialects.tensorflow._framework.op import Alike, Input, InputList, Opaque, op
from pangrad.dialects.tensorflow._framework.tensor import from_array
from pangrad.dialects.tensorflow._ops import control_flow
from pangrad.dialects.tensorflow._runtime import gradients as _gradients
from pangrad.dialects.tensorflow._runtime.variables import Variable
from pangrad.dialects.tensorflow.compat.v1._renaming import renamed
from pangrad.dialects.tensorflow.compat.v1.initializers import _filled


def placeholder(dtype: Any, shape: Any = None, name: str | None = None) -> Any:
    if tf.executing_eagerly():
        raise RuntimeError(
            "tf.placeholder() is not compatible with eager execution. "
            "Call tf.compat.v1.disable_eager_execution() first, or use `pangrad run --tf1`."
        )
    if isinstance(shape, list | tuple):
        shape = [None if size == -1 else size for size in shape]
    return get_default_graph().placeholder(tf.TensorSpec(shape, dtype), name)


@op("PlaceholderWithDefault", result=lambda input, shape: tf.TensorSpec(shape, input.dtype))
def placeholder_with_default(input: Input, shape: Opaque, name: str | None = None) -> Any:
    return input


def sparse_placeholder(dtype: Any, shape: Any = None, name: str | None = None) -> Any:
    rank = None if shape is None else len(shape)
    with tf.name_scope(name or "sparse_placeholder"):
        indices, values = placeholder(tf.int64, [None, rank], "indices"), placeholder(dtype, [None], "values")
        if shape is not None and None not in shape:
            return tf.SparseTensor(indices, values, placeholder_with_default(np.array(shape, np.int64), [rank]))
        return tf.SparseTensor(indices, values, placeholder(tf.int64, [rank], "shape"))


def constant(value: Any, dtype: Any = None, shape: Any = None, name: str = "Const", verify_shape: bool = False) -> Any:
    if shape is not None and verify_shape and tf.TensorShape(shape) != np.shape(value):
        raise TypeError(f"Expected Tensor's shape: {tuple(shape)}, got {np.shape(value)}.")
    if shape is not None and np.size(value) > 1:
        array = _filled(value, tf.TensorShape(shape).as_list())
        value = array if isinstance(value, np.ndarray) else array.tolist()
    return tf.constant(value, dtype, shape, name or "Const")


def convert_to_tensor(
    value: Any, dtype: Any = None, name: str | None = None, preferred_dtype: Any = None, dtype_hint: Any = None
) -> Any:
    return tf.convert_to_tensor(value, dtype, dtype_hint or preferred_dtype, name)


def _variable(ref: Any) -> Any:
    """A variable, given it or the result of an op that reads or assigns it."""
    if not is_variable(ref):
        call = getattr(getattr(ref, "op", None), "call", None)
        if call is None or not is_variable(call[1][0]) or not ref.op.type.startswith(("Variable", "Assign")):
            raise TypeError(f"Only a variable can be assigned to, not {ref!r}.")
        return call[1][0]
    return ref


def assign(ref: Any, value: Any, validate_shape: Any = None, use_locking: Any = None, name: str | None = None) -> Any:
    if "assign" in getattr(ref, "__dict__", ()):  # a slice of a variable
        return ref.assign(value, name=name)
    if validate_shape is False:
        _variable(ref)._shape = tf.TensorShape(None)
    return _variable(ref).assign(value, name=name)


def assign_add(ref: Any, value: Any, use_locking: Any = None, name: str | None = None) -> Any:
    return _variable(ref).assign_add(value, name=name)


def assign_sub(ref: Any, value: Any, use_locking: Any = None, name: str | None = None) -> Any:
    return _variable(ref).assign_sub(value, name=name)


def _scatter(mode: str, nested: bool) -> Callable[..., Any]:
    def scatter(ref: Variable, indices: Any, updates: Any, use_locking: Any = None, name: str | None = None) -> Any:
        return _variable(ref)._scatter(indices, updates, mode, nested, name)

    return scatter


scatter_update, scatter_nd_update = _scatter("update", False), _scatter("update", True)
scatter_add, scatter_nd_add = _scatter("add", False), _scatter("add", True)
scatter_sub, scatter_nd_sub = _scatter("sub", False), _scatter("sub", True)
scatter_mul, scatter_max, scatter_min = _scatter("mul", False), _scatter("max", False), _scatter("min", False)


def _caster(dtype: Any, default_name: str) -> Callable[..., Any]:
    return lambda x, name=default_name: tf.cast(x, dtype, name=name)


to_float, to_double = _caster(tf.float32, "ToFloat"), _caster(tf.float64, "ToDouble")
to_int32, to_int64 = _caster(tf.int32, "ToInt32"), _caster(tf.int64, "ToInt64")


def clip_by_value(t: Any, clip_value_min: Any, clip_value_max: Any, name: str | None = None) -> Any:
    """A sparse gradient stays sparse."""
    if isinstance(t, tf.IndexedSlices):
        return t.with_values(clip_by_value(t.values, clip_value_min, clip_value_max, name))
    return tf.clip_by_value(t, clip_value_min, clip_value_max, name=name)


def div(x: Any, y: Any, name: str | None = None) -> Any:
    """Python 2's division: that of integers rounds down."""
    dtype = next((value.dtype for value in (x, y) if tf.is_tensor(value)), None) or tf.convert_to_tensor(x).dtype
    return (tf.math.floordiv if dtype.is_integer else tf.truediv)(x, y, name=name or "div")


def where(condition: Any, x: Any = None, y: Any = None, name: str | None = None) -> Any:
    """A vector of conditions chooses whole rows."""
    if x is None and y is None:
        return tf.where(condition, name=name)
    return _select(condition, x, y, name=name)


@op("Select", moves=True)
def _select(condition: Input, x: Alike, y: Alike, name: str | None = None) -> Any:
    if condition.shape.rank == 1 and x.shape.rank > 1:
        condition = ops.reshape(condition, (*ops.shape(condition), *[1] * (x.shape.rank - 1)))
    return ops.where(condition, x, y)


def cond(
    pred: Any, true_fn: Any = None, false_fn: Any = None, strict: bool = False, name: str | None = None,
    fn1: Any = None, fn2: Any = None,
) -> Any:  # fmt: skip
    if strict:
        return control_flow.cond(pred, true_fn or fn1, false_fn or fn2, name)
    yes, no = (autograph.inner(function) for function in (true_fn or fn1, false_fn or fn2))
    return control_flow.cond(pred, lambda: control_flow.unpacked(yes()), lambda: control_flow.unpacked(no()), name)


def while_loop(
    cond: Any, body: Any, loop_vars: Any, shape_invariants: Any = None, parallel_iterations: int = 10,
    back_prop: bool = True, swap_memory: bool = False, name: str | None = None, maximum_iterations: Any = None,
    return_same_structure: bool = False,
) -> Any:  # fmt: skip
    options = {"back_prop": back_prop, "maximum_iterations": maximum_iterations, "name": name}
    result = control_flow.while_loop(cond, body, loop_vars, shape_invariants, **options)
    return result[0] if len(result) == 1 and not return_same_structure else result


def tuple_of(tensors: Any, name: str | None = None, control_inputs: Any = None) -> list[Any]:
    """The same tensors, each of which waits for all of them."""
    with tf.control_dependencies([*tensors, *(control_inputs or ())]):
        return [x if x is None else tf.group(x) if isinstance(x, tf.Operation) else tf.identity(x) for x in tensors]


def py_func(func: Any, inp: Any, Tout: Any, stateful: bool = True, name: str | None = None) -> Any:
    return tf.numpy_function(func, inp, Tout, name=name or "PyFunc")


@op("Print", result=lambda input_, *_: input_, stateful=True)
def _print(input_: Input, data: InputList, message: str, remaining: Opaque, shown: int, name: str | None = None) -> Any:
    if remaining[0]:
        remaining[0] -= 1
        flats = [x._peek().ravel() for x in data]
        parts = [" ".join(map(tf.compat.as_str_any, flat[:shown])) + "..." * (flat.size > shown) for flat in flats]
        print(message + "".join(f"[{part}]" for part in parts), file=sys.stderr)
    return input_


def Print(
    input_: Any, data: Any, message: Any = None, first_n: Any = None, summarize: Any = None, name: Any = None
) -> Any:
    remaining = np.array([-1 if first_n is None else first_n])
    return _print(input_, data, message or "", remaining, sys.maxsize if summarize == -1 else summarize or 3, name=name)


def set_random_seed(seed: int | None) -> None:
    tf.random.set_seed(seed)


def multinomial(logits: Any, num_samples: Any, seed: Any = None, name: Any = None, output_dtype: Any = None) -> Any:
    return tf.random.categorical(logits, num_samples, output_dtype or tf.int64, seed, name=name)


def random_poisson(lam: Any, shape: Any, dtype: Any = tf.float32, seed: Any = None, name: Any = None) -> Any:
    return tf.random.poisson(shape, lam, dtype, seed, name=name)


def sparse_to_dense(
    sparse_indices: Any, output_shape: Any, sparse_values: Any, default_value: Any = 0, validate_indices: bool = True,
    name: str | None = None,
) -> Any:  # fmt: skip
    indices = tf.convert_to_tensor(sparse_indices)
    indices = indices if indices.shape.rank == 2 else tf.reshape(indices, [-1, 1])
    values = tf.broadcast_to(sparse_values, tf.shape(indices)[:1])
    background = tf.fill(output_shape, tf.convert_to_tensor(default_value, values.dtype))
    return tf.tensor_scatter_nd_update(background, indices, values, name=name)


def batch_gather(params: Any, indices: Any, name: str | None = None) -> Any:
    last = tf.convert_to_tensor(indices).shape.rank - 1
    return tf.gather(params, indices, axis=last, batch_dims=last, name=name)


def string_split(source: Any, sep: Any = None, skip_empty: bool = True, delimiter: Any = None, name: Any = None) -> Any:
    """Each character of the delimiter splits; an empty one splits into bytes."""
    separators = next(given for given in (sep, delimiter, " ") if given is not None)
    return tf.SparseTensor(*_split(source, tf.compat.as_bytes(separators), skip_empty, name=name))


_SPLIT = [tf.TensorSpec([None, 2], tf.int64), tf.TensorSpec([None], tf.string), tf.TensorSpec([2], tf.int64)]


@op("StringSplit", key="StringSplitV1", result=lambda *_: _SPLIT, gradient=False)
def _split(source: Input, separators: bytes, skip_empty: bool, name: str | None = None) -> list[Any]:
    def words(text: bytes) -> list[bytes]:
        parts = re.split(b"[%s]" % re.escape(separators) if separators else b"", text)
        return [part for part in parts if part or (separators and text and not skip_empty)]

    rows = [words(text) for text in source.array]
    places = np.array([(row, column) for row, found in enumerate(rows) for column in range(len(found))], np.int64)
    values = from_array(np.array([word for found in rows for word in found], object), tf.string)
    return [from_array(places.reshape(-1, 2)), values, from_array([len(rows), max(map(len, rows), default=0)])]


def _reduction(function: Callable[..., Any]) -> Any:
    order = ("input_tensor", "axis", "keepdims", "name", "reduction_indices", "keep_dims")
    return renamed(function, order, reduction_indices="axis", keep_dims="keepdims")


reduce_sum, reduce_mean = _reduction(tf.reduce_sum), _reduction(tf.reduce_mean)
reduce_max, reduce_min = _reduction(tf.reduce_max), _reduction(tf.reduce_min)
reduce_any, reduce_all = _reduction(tf.reduce_any), _reduction(tf.reduce_all)
reduce_prod, reduce_logsumexp = _reduction(tf.reduce_prod), _reduction(tf.reduce_logsumexp)
count_nonzero = renamed(tf.math.count_nonzero, input_tensor="input", reduction_indices="axis", keep_dims="keepdims")
arg_max = argmax = renamed(tf.argmax, ("input", "axis", "name", "dimension", "output_type"), dimension="axis")
arg_min = argmin = renamed(tf.argmin, ("input", "axis", "name", "dimension", "output_type"), dimension="axis")
expand_dims, squeeze = renamed(tf.expand_dims, dim="axis"), renamed(tf.squeeze, squeeze_dims="axis")
shape, size = renamed(tf.shape, ("input", "name", "out_type")), renamed(tf.size, ("input", "name", "out_type"))
zeros_like = renamed(tf.zeros_like, tensor="input", optimize=None)
ones_like = renamed(tf.ones_like, tensor="input", optimize=None)
norm = renamed(tf.norm, keep_dims="keepdims")
pad = renamed(tf.pad, ("tensor", "paddings", "mode", "name", "constant_values"))
transpose = renamed(tf.transpose, ("a", "perm", "name", "conjugate"))
gather = renamed(tf.gather, ("params", "indices", "validate_indices", "name", "axis", "batch_dims"))
boolean_mask = renamed(tf.boolean_mask, ("tensor", "mask", "name", "axis"))
reverse_sequence = renamed(tf.reverse_sequence, seq_dim="seq_axis", batch_dim="batch_axis")
confusion_matrix = renamed(
    tf.math.confusion_matrix, ("labels", "predictions", "num_classes", "dtype", "name", "weights")
)
gradients = renamed(_gradients.gradients, colocate_gradients_with_ops=None)
