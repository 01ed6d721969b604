"""TensorFlow's tensors and ops under Keras' names."""

from __future__ import annotations

import builtins
import math
import sys
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from pangrad.dialects import tensorflow as tf
from pangrad.dialects.tensorflow._framework.graph import get_default_graph
from pangrad.dialects.tensorflow._framework.op import public
from pangrad.dialects.tensorflow._framework.tensor import Operators
from pangrad.dialects.tensorflow.keras import _sessions, _state
from pangrad.dialects.tensorflow.keras._in_graphs import finished_step, in_graph
from pangrad.dialects.tensorflow.keras._kinds import AnyDType, AnyTensor, Axes, PerAxis, Shape, Tensors
from pangrad.dialects.tensorflow.keras._models import Model
from pangrad.dialects.tensorflow.keras._symbolic import KerasTensor
from pangrad.dialects.tensorflow.keras.backend._settings import floatx
from pangrad.dialects.tensorflow.keras.layers._inputs import Input
from pangrad.dialects.tensorflow.keras.layers._shaping import reshape_samples

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from pangrad.dialects.tensorflow._runtime.variables import Updated


@public
def eye(size: int, dtype: AnyDType = None, name: str | None = None) -> tf.Variable:
    """A variable with the identity matrix."""
    return variable(np.eye(size), dtype, name)


@public
def variable(
    value: ArrayLike | Operators,
    dtype: AnyDType = None,
    name: str | None = None,
    constraint: Callable[..., AnyTensor] | None = None,
) -> tf.Variable:
    """A variable with these values, of floats by default."""
    value = tf.cast(value, dtype or floatx()) if tf.is_tensor(value) else constant(value, dtype)
    return _sessions.track(tf.Variable(value, name=name, constraint=constraint))


@public
def constant(
    value: ArrayLike | Operators, dtype: AnyDType = None, shape: Shape = None, name: str | None = None
) -> tf.Tensor:
    """A tensor with these values, of floats by default."""
    return tf.constant(np.asarray(value), dtype or floatx(), shape, name=name or "Const")


@public
def zeros(shape: Shape, dtype: AnyDType = None, name: str | None = None) -> tf.Tensor | tf.Variable:
    """Zeros: a variable, or a tensor within a layer or a function."""
    return _filled(tf.zeros(shape, dtype or floatx()), name)


@public
def ones(shape: Shape, dtype: AnyDType = None, name: str | None = None) -> tf.Tensor | tf.Variable:
    """Ones: a variable, or a tensor within a layer or a function."""
    return _filled(tf.ones(shape, dtype or floatx()), name)


def _filled(value: tf.Tensor, name: str | None) -> tf.Tensor | tf.Variable:
    return value if _state.calls.depth or tf.inside_function() else variable(value, value.dtype, name)


@public
def arange(
    start: float | tf.Tensor,
    stop: float | tf.Tensor | None = None,
    step: float | tf.Tensor = 1,
    dtype: AnyDType = "int32",
) -> tf.Tensor:
    """The numbers from `start` up to `stop`, or from 0 up to `start`. By default they have the arguments' type."""
    values = tf.range(tf.maximum(start, 0) if stop is None else start, stop, step)
    return values if dtype == "int32" else tf.cast(values, dtype)


@public
def placeholder(
    shape: Shape = None, ndim: int | None = None, dtype: AnyDType = None, sparse: bool = False, name: str | None = None,
    ragged: bool = False,
) -> KerasTensor:  # fmt: skip
    """A Keras input with this shape, the batch axis included."""
    shape = (None,) * (ndim or 0) if shape is None else shape
    return Input(batch_shape=shape, dtype=dtype, sparse=sparse, name=name, ragged=ragged)


@public
def get_value(x: AnyTensor) -> Any:
    """A variable's values, as an array."""
    return _sessions.batch_get_value([x])[0]


@public
def eval(x: AnyTensor) -> Any:
    """A tensor's values, as an array."""
    return get_value(x)


@public
def set_value(x: tf.Variable, value: ArrayLike | Operators) -> None:
    """Give a variable these values."""
    _sessions.batch_set_value([(x, value)])


@public
def update(x: tf.Variable, new_x: AnyTensor) -> Updated:
    """Assign `new_x` to the variable."""
    return x.assign(new_x)


@public
def update_add(x: tf.Variable, increment: AnyTensor) -> Updated:
    """Add `increment` to the variable."""
    return x.assign_add(increment)


@public
def update_sub(x: tf.Variable, decrement: AnyTensor) -> Updated:
    """Subtract `decrement` from the variable."""
    return x.assign_sub(decrement)


@public
def moving_average_update(x: tf.Variable, value: AnyTensor, momentum: float) -> Updated:
    """Move the variable towards `value`, keeping the share `momentum`."""
    return x.assign_sub((x - tf.cast(value, x.dtype)) * (1 - momentum))


@public
def is_sparse(tensor: AnyTensor) -> bool:
    """Whether it is a sparse tensor, or a Keras input for one."""
    return isinstance(tensor, tf.SparseTensor) or isinstance(getattr(tensor, "type_spec", None), tf.SparseTensorSpec)


@public
def to_dense(tensor: AnyTensor) -> tf.Tensor:
    """A sparse tensor as a dense one. Any other stays as it is."""
    return tf.sparse.to_dense(tensor) if is_sparse(tensor) else tensor  # type: ignore[arg-type]


@public
def print_tensor(x: AnyTensor, message: str = "", summarize: int = 3) -> tf.Tensor:
    """`x`, which is printed after the message whenever it is computed."""
    with tf.control_dependencies([tf.print(message, x, output_stream=sys.stdout, summarize=summarize)]):
        return tf.identity(x)


@public
def gradients(loss: AnyTensor, variables: Tensors) -> list[AnyTensor]:
    """`tf.gradients`, which works only in a graph."""
    if (step := finished_step()) is not None and is_keras_tensor(tf.nest.flatten(variables)[0]):
        return step.gradients(loss, tf.nest.flatten(variables))
    return list(tf.gradients(loss, variables))


@public
def in_top_k(predictions: AnyTensor, targets: AnyTensor, k: int) -> tf.Tensor:
    """Whether each target is among the `k` classes with the highest predictions."""
    return tf.math.in_top_k(targets, predictions, k)


@public
def foldl(
    fn: Callable[[Tensors, Tensors], Tensors], elems: Tensors, initializer: Tensors = None, name: str | None = None
) -> Tensors:
    """What `fn(total, element)` comes to, from the first element to the last."""
    return tf.foldl(fn, elems, initializer, name=name)


@public
def foldr(
    fn: Callable[[Tensors, Tensors], Tensors], elems: Tensors, initializer: Tensors = None, name: str | None = None
) -> Tensors:
    """What `fn(total, element)` comes to, from the last element to the first."""
    return tf.foldr(fn, elems, initializer, name=name)


@public
def cast_to_floatx(x: AnyTensor) -> tf.Tensor | np.ndarray:
    """A tensor or an array in the default type of floats."""
    return tf.cast(x, floatx()) if tf.is_tensor(x) else np.asarray(x, floatx())


@public
def is_keras_tensor(x: AnyTensor) -> bool:
    """Whether `x` comes from an `Input`, and so can wire a model."""
    return isinstance(x, KerasTensor)


@public
def int_shape(x: AnyTensor) -> tuple[int | None, ...] | None:
    """The sizes as a tuple, with None for those that aren't known."""
    return tf.TensorShape(x.shape).sizes


@public
def ndim(x: AnyTensor) -> int | None:
    """The number of axes."""
    return x.shape.rank


@public
def dtype(x: AnyTensor) -> str:
    """The name of the type."""
    return str(x.dtype.name)


@public
def count_params(x: AnyTensor) -> int:
    """The number of values."""
    return math.prod(x.shape.as_list())


def _numbers(x: AnyTensor) -> tf.Tensor:
    x = tf.convert_to_tensor(x)
    return tf.cast(x, floatx()) if x.dtype.is_bool else x


@public
def abs(x: AnyTensor) -> tf.Tensor:
    """The size of each value."""
    return tf.abs(x)


@public
def sign(x: AnyTensor) -> tf.Tensor:
    """-1, 0 or 1 for each value."""
    return tf.sign(x)


@public
def round(x: AnyTensor) -> tf.Tensor:
    """The nearest whole numbers. A half goes to the even one."""
    return tf.round(x)


@public
def square(x: AnyTensor) -> tf.Tensor:
    """Each value times itself."""
    return tf.square(x)


@public
def exp(x: AnyTensor) -> tf.Tensor:
    """e to the power of each value."""
    return tf.exp(x)


@public
def log(x: AnyTensor) -> tf.Tensor:
    """The natural logarithm."""
    return tf.math.log(x)


@public
def sin(x: AnyTensor) -> tf.Tensor:
    """The sine of angles in radians."""
    return tf.sin(x)


@public
def cos(x: AnyTensor) -> tf.Tensor:
    """The cosine of angles in radians."""
    return tf.cos(x)


@public
def pow(x: AnyTensor, a: AnyTensor) -> tf.Tensor:
    """`x` to the power of `a`."""
    return tf.pow(x, a)


@public
def maximum(x: AnyTensor, y: AnyTensor) -> tf.Tensor:
    """The larger of each pair of values."""
    return tf.maximum(x, y)


@public
def minimum(x: AnyTensor, y: AnyTensor) -> tf.Tensor:
    """The smaller of each pair of values."""
    return tf.minimum(x, y)


@public
def equal(x: AnyTensor, y: AnyTensor) -> tf.Tensor:
    """Where x == y."""
    return tf.equal(x, y)


@public
def not_equal(x: AnyTensor, y: AnyTensor) -> tf.Tensor:
    """Where x != y."""
    return tf.not_equal(x, y)


@public
def greater(x: AnyTensor, y: AnyTensor) -> tf.Tensor:
    """Where x > y."""
    return tf.greater(x, y)


@public
def greater_equal(x: AnyTensor, y: AnyTensor) -> tf.Tensor:
    """Where x >= y."""
    return tf.greater_equal(x, y)


@public
def less(x: AnyTensor, y: AnyTensor) -> tf.Tensor:
    """Where x < y."""
    return tf.less(x, y)


@public
def less_equal(x: AnyTensor, y: AnyTensor) -> tf.Tensor:
    """Where x <= y."""
    return tf.less_equal(x, y)


@public
def cumsum(x: AnyTensor, axis: int = 0) -> tf.Tensor:
    """The running sums along an axis."""
    return tf.cumsum(x, axis)


@public
def cumprod(x: AnyTensor, axis: int = 0) -> tf.Tensor:
    """The running products along an axis."""
    return tf.math.cumprod(x, axis)


@public
def l2_normalize(x: AnyTensor, axis: Axes | None = None) -> tf.Tensor:
    """`x` scaled to a norm of 1 along `axis`."""
    return tf.nn.l2_normalize(x, axis)


@public
def sum(x: AnyTensor, axis: Axes | None = None, keepdims: bool = False) -> tf.Tensor:
    """The sum over some axes, or over all."""
    return tf.reduce_sum(x, axis, keepdims)


@public
def prod(x: AnyTensor, axis: Axes | None = None, keepdims: bool = False) -> tf.Tensor:
    """The product over some axes, or over all."""
    return tf.reduce_prod(x, axis, keepdims)


@public
def max(x: AnyTensor, axis: Axes | None = None, keepdims: bool = False) -> tf.Tensor:
    """The largest value over some axes, or over all."""
    return tf.reduce_max(x, axis, keepdims)


@public
def min(x: AnyTensor, axis: Axes | None = None, keepdims: bool = False) -> tf.Tensor:
    """The smallest value over some axes, or over all."""
    return tf.reduce_min(x, axis, keepdims)


@public
def any(x: AnyTensor, axis: Axes | None = None, keepdims: bool = False) -> tf.Tensor:
    """Whether any value is not zero."""
    return tf.reduce_any(tf.cast(x, "bool"), axis, keepdims)


@public
def all(x: AnyTensor, axis: Axes | None = None, keepdims: bool = False) -> tf.Tensor:
    """Whether no value is zero."""
    return tf.reduce_all(tf.cast(x, "bool"), axis, keepdims)


@public
def logsumexp(x: AnyTensor, axis: Axes | None = None, keepdims: bool = False) -> tf.Tensor:
    """log(sum(exp(x))), without overflow."""
    return tf.reduce_logsumexp(x, axis, keepdims)


@public
def mean(x: AnyTensor, axis: Axes | None = None, keepdims: bool = False) -> tf.Tensor:
    """The mean over some axes, or over all. Booleans count as 0 and 1."""
    return tf.reduce_mean(_numbers(x), axis, keepdims)


@public
def std(x: AnyTensor, axis: Axes | None = None, keepdims: bool = False) -> tf.Tensor:
    """The standard deviation over some axes, or over all."""
    return tf.math.reduce_std(_numbers(x), axis, keepdims)


@public
def var(x: AnyTensor, axis: Axes | None = None, keepdims: bool = False) -> tf.Tensor:
    """The variance over some axes, or over all."""
    return tf.math.reduce_variance(_numbers(x), axis, keepdims)


@public
def argmax(x: AnyTensor, axis: int = -1) -> tf.Tensor:
    """The index of the largest value along an axis."""
    return tf.argmax(x, axis)


@public
def argmin(x: AnyTensor, axis: int = -1) -> tf.Tensor:
    """The index of the smallest value along an axis."""
    return tf.argmin(x, axis)


@public
def sqrt(x: AnyTensor) -> tf.Tensor:
    """The square root, or 0 for a negative value."""
    return tf.sqrt(tf.maximum(x, 0.0))


@public
def clip(x: AnyTensor, min_value: float | tf.Tensor | None, max_value: float | tf.Tensor | None) -> tf.Tensor:
    """`x` kept between two bounds, either of which may be None."""
    x = x if max_value is None else tf.minimum(x, max_value)
    return x if min_value is None else tf.maximum(x, min_value)


@public
def dot(x: AnyTensor, y: AnyTensor) -> tf.Tensor:
    """The sum of products over the last axis of `x` and the last but one of `y`."""
    if is_sparse(x):
        return tf.sparse.sparse_dense_matmul(x, y)
    if y.shape.rank == 2 and x.shape.rank >= 2:
        return tf.matmul(x, y)
    return tf.tensordot(x, y, [[x.shape.rank - 1], [builtins.max(y.shape.rank - 2, 0)]])


@public
def cast(x: AnyTensor, dtype: AnyDType) -> tf.Tensor:
    """The values in another type."""
    return tf.cast(x, dtype)


@public
def identity(x: AnyTensor, name: str | None = None) -> tf.Tensor:
    """A new tensor with the same values."""
    return tf.identity(x, name=name)


@public
def shape(x: AnyTensor) -> tf.Tensor:
    """The sizes, as a tensor."""
    return tf.shape(x)


@public
def reshape(x: AnyTensor, shape: Shape) -> tf.Tensor:
    """The same values in another shape. One size may be -1."""
    return tf.reshape(x, shape)


@public
def squeeze(x: AnyTensor, axis: int) -> tf.Tensor:
    """Without an axis of size 1."""
    return tf.squeeze(x, [axis])


@public
def transpose(x: AnyTensor) -> tf.Tensor:
    """With the axes in reverse order."""
    return tf.transpose(x)


@public
def stack(x: Sequence[AnyTensor], axis: int = 0) -> tf.Tensor:
    """Tensors of one shape, side by side along a new axis."""
    return tf.stack(x, axis)


@public
def tile(x: AnyTensor, n: PerAxis | AnyTensor) -> tf.Tensor:
    """`x` repeated so many times along each axis."""
    return tf.tile(x, [n] if isinstance(n, int) else n)


@public
def gather(reference: AnyTensor, indices: AnyTensor) -> tf.Tensor:
    """The rows at the indices."""
    return tf.gather(reference, indices)


@public
def one_hot(indices: AnyTensor, num_classes: int) -> tf.Tensor:
    """A last axis with a 1 at each index, and zeros elsewhere."""
    return tf.one_hot(indices, num_classes)


@public
def ones_like(x: AnyTensor, dtype: AnyDType = None, name: str | None = None) -> tf.Tensor:
    """Ones in the shape of `x`."""
    return tf.ones_like(x, dtype, name=name)


@public
def zeros_like(x: AnyTensor, dtype: AnyDType = None, name: str | None = None) -> tf.Tensor:
    """Zeros in the shape of `x`."""
    return tf.zeros_like(x, dtype, name=name)


@public
def stop_gradient(variables: Tensors) -> Tensors:
    """A tensor, or each of a list, as a constant for gradients."""
    return [*map(tf.stop_gradient, variables)] if isinstance(variables, list | tuple) else tf.stop_gradient(variables)


@public
def map_fn(fn: Callable[..., Tensors], elems: Tensors, name: str | None = None, dtype: AnyDType = None) -> Tensors:
    """`fn` of each row, stacked."""
    return tf.map_fn(fn, elems, dtype, name=name)


@public
def name_scope(name: str) -> tf.name_scope:
    """A `with` block whose ops and variables have this prefix in their names."""
    return tf.name_scope(name)


@public
def expand_dims(x: AnyTensor, axis: int = -1) -> tf.Tensor:
    """With a new axis of size 1."""
    return tf.expand_dims(x, axis)


@public
def concatenate(tensors: Iterable[AnyTensor], axis: int = -1) -> tf.Tensor:
    """The tensors joined along an axis."""
    return tf.concat(list(tensors), axis)


@public
def permute_dimensions(x: AnyTensor, pattern: Sequence[int]) -> tf.Tensor:
    """With the axes in the order of `pattern`."""
    return tf.transpose(x, pattern)


@public
def flatten(x: AnyTensor) -> tf.Tensor:
    """All values along one axis."""
    return tf.reshape(x, [-1])


@public
def batch_flatten(x: AnyTensor) -> tf.Tensor:
    """Each sample's values along one axis."""
    return reshape_samples(x, (-1,))


@public
def repeat(x: AnyTensor, n: int) -> tf.Tensor:
    """(batch, features) as (batch, n, features)."""
    return tf.tile(tf.expand_dims(x, 1), [1, n, 1])


@public
def repeat_elements(x: AnyTensor, rep: int, axis: int) -> tf.Tensor:
    """Each value `rep` times in a row, along an axis."""
    return tf.repeat(x, rep, axis)


@public
def reverse(x: AnyTensor, axes: Axes) -> tf.Tensor:
    """In reverse order along these axes."""
    return tf.reverse(x, tf.nest.flatten(axes))


@public
def dropout(x: AnyTensor, level: float, noise_shape: Shape = None, seed: int | None = None) -> tf.Tensor:
    """Zeros for the share `level` of the values; the others grow to make up for them."""
    return tf.nn.dropout(x, level, noise_shape, seed)


@public
def random_normal(
    shape: Shape,
    mean: float | tf.Tensor = 0.0,
    stddev: float | tf.Tensor = 1.0,
    dtype: AnyDType = None,
    seed: int | None = None,
) -> tf.Tensor:
    """Normal random values."""
    return tf.random.normal(shape, mean, stddev, dtype or floatx(), seed)


@public
def random_uniform(
    shape: Shape,
    minval: float | tf.Tensor = 0.0,
    maxval: float | tf.Tensor = 1.0,
    dtype: AnyDType = None,
    seed: int | None = None,
) -> tf.Tensor:
    """Uniform random values from `minval` up to `maxval`."""
    return tf.random.uniform(shape, minval, maxval, dtype or floatx(), seed)


@public
def truncated_normal(
    shape: Shape,
    mean: float | tf.Tensor = 0.0,
    stddev: float | tf.Tensor = 1.0,
    dtype: AnyDType = None,
    seed: int | None = None,
) -> tf.Tensor:
    """Normal random values within two standard deviations of the mean."""
    return tf.random.truncated_normal(shape, mean, stddev, dtype or floatx(), seed)


@public
def random_bernoulli(
    shape: Shape, p: float | tf.Tensor = 0.0, dtype: AnyDType = None, seed: int | None = None
) -> tf.Tensor:
    """Ones with the probability `p`, and otherwise zeros."""
    return tf.cast(tf.random.uniform(shape, seed=seed) < p, dtype or floatx())


random_binomial = public.alias("random_binomial", random_bernoulli)


@public
def random_uniform_variable(
    shape: Shape,
    low: float | tf.Tensor,
    high: float | tf.Tensor,
    dtype: AnyDType = None,
    name: str | None = None,
    seed: int | None = None,
) -> tf.Variable:
    """A variable with uniform random values."""
    return variable(random_uniform(shape, low, high, dtype, seed), dtype, name)


@public
def random_normal_variable(
    shape: Shape,
    mean: float | tf.Tensor,
    scale: float | tf.Tensor,
    dtype: AnyDType = None,
    name: str | None = None,
    seed: int | None = None,
) -> tf.Variable:
    """A variable with normal random values."""
    return variable(random_normal(shape, mean, scale, dtype, seed), dtype, name)


@public
def function(
    inputs: Tensors, outputs: Tensors, updates: Sequence[AnyTensor] | None = None, name: str | None = None
) -> Callable[[Tensors], Tensors]:
    """A function from arrays for the Keras inputs to arrays for the outputs. A last input may be the learning phase."""
    if not tf.executing_eagerly():
        return _in_session(inputs, outputs, updates or ())
    if updates:
        raise ValueError("With eager execution, `function` runs no `updates`. Use a GradientTape, or `train_on_batch`.")
    tensors = [x for x in tf.nest.flatten(inputs) if is_keras_tensor(x)]
    model = Model(tensors, tf.nest.flatten(outputs), name=name or "function")

    def run(values: Tensors) -> Tensors:
        values = tf.nest.flatten(values)
        with _sessions.eagerly():
            results = model(values[: len(tensors)], training=builtins.any(values[len(tensors) :]))
            return tf.nest.pack_sequence_as(outputs, [y.numpy() for y in tf.nest.flatten(results)])

    return run


def _in_session(inputs: Tensors, outputs: Tensors, updates: Sequence[object]) -> Callable[[Tensors], Tensors]:
    graph = get_default_graph()
    fed, fetched = (
        [in_graph(x, graph) if is_keras_tensor(x) else x for x in tf.nest.flatten(each)] for each in (inputs, outputs)
    )
    with tf.control_dependencies(fetched[:1]):  # a pair is a variable and its next value
        effects = [update(*x) if isinstance(x, tuple) else x for x in updates]

    def run(values: Tensors) -> Tensors:
        given = values if isinstance(values, list | tuple) and len(values) == len(fed) else tf.nest.flatten(values)
        feeds = {x: value for x, value in zip(fed, given, strict=False) if tf.is_tensor(x)}
        with graph.as_default():
            return tf.nest.pack_sequence_as(outputs, _sessions.get_session().run([fetched, effects], feeds)[0])

    return run
