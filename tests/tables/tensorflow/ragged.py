"""Ragged and sparse tensors, and sets."""

import tensorflow as tf
import numpy as np


def R(rows=((3, 1, 4), (), (5, 9), (2,)), dtype="int32", **options):
    return tf.ragged.constant(rows, dtype, **options)


def deep():
    return R([[[1, 2], [3]], [], [[4], [], [5, 6, 7]]])


def rows(values):
    return tf.RaggedTensor.from_row_splits(values, [0, 3, 3, 5, 6])


def S(values=(1.0, -2.0, 3.0, 4.0)):
    return tf.SparseTensor([[0, 1], [0, 3], [2, 0], [2, 1]], values, [4, 5])


def other():
    return tf.SparseTensor([[0, 0], [0, 3], [3, 4]], [7.0, 2.0, -1.0], [4, 5])


def parts(x):
    """The tensors inside, and the static shapes of ragged ones."""
    shapes = [str(each.shape) for each in tf.nest.flatten(x) if isinstance(each, tf.RaggedTensor)]
    return [*tf.nest.flatten(x, expand_composites=True), *shapes]


def loose(x):
    shape = [None] * x.shape.rank
    if isinstance(x, tf.RaggedTensor):
        return tf.RaggedTensorSpec(shape[: x.ragged_rank + 1] + x.shape[x.ragged_rank + 1 :], x.dtype, x.ragged_rank)
    return tf.SparseTensorSpec(shape, x.dtype) if isinstance(x, tf.SparseTensor) else tf.TensorSpec(shape, x.dtype)


def both(function, *args):
    """At once, and in a graph that knows no sizes."""
    traced = tf.function(function, input_signature=[loose(x) for x in args], autograph=False)
    return parts(function(*args)), tf.nest.flatten(traced(*args), expand_composites=True)


def elements(dataset):
    return [str(dataset.element_spec), *map(parts, dataset)]


def refused(function):
    try:
        function()
    except (tf.errors.InvalidArgumentError, ValueError, TypeError, IndexError):
        return True
    return False


str(R()), str(deep()), str(R([[1.5], []], "float32")), str(R([["a"], []], "string")), repr(tf.type_spec_from_value(deep()))  # eager
parts([R([[[1, 2]], [[3, 4], [5, 6]]], ragged_rank=1), R([[], []], "float32"), R([1, 2]), R(row_splits_dtype=tf.int32), R([np.ones((2, 3)), np.ones((1, 3))], "float32", inner_shape=(3,))])  # eager
v = T(6); K = tf.RaggedTensor; parts([K.from_row_starts(v, [0, 2]), K.from_row_limits(v, [1, 6]), K.from_value_rowids(v, [0, 0, 2, 2, 2, 3], 5), K.from_uniform_row_length(rows(v), 2), K.from_nested_row_lengths(v, [[2, 0], [4, 2]]), K.from_nested_value_rowids(v, [[0, 2], [0, 0, 0, 1, 1, 1]])])  # eager
both(lambda x: [x.row_lengths(2), x.nested_row_lengths(), x.nested_value_rowids(), x.bounding_shape(), x.bounding_shape(1), x.row_starts(), x.row_limits(), x.nrows()], deep())  # eager
both(lambda x: [x.merge_dims(0, 1), x.merge_dims(1, 2), x.merge_dims(0, -1), x.to_tensor(-1), x.to_tensor(shape=[4, None, 2]), x.to_sparse()], deep())  # eager
both(lambda x: [x.to_tensor([7.0, 8.0]), x.to_tensor(shape=[2, 2, 2]), x.merge_dims(1, 2), x.to_sparse()], rows(T(6, 2)))  # eager
both(lambda x: [tf.RaggedTensor.from_tensor(x, padding=0), tf.RaggedTensor.from_tensor(x, [1, 5, -1]), tf.RaggedTensor.from_tensor(x), tf.RaggedTensor.from_sparse(tf.sparse.from_dense(x[1:]))], C([[1, 0, 2], [3, 0, 0], [0, 0, 0]]))  # eager
x = T(2, 2, 3); parts([tf.RaggedTensor.from_tensor(x, ([2, 1], [1, 3, 2])), tf.RaggedTensor.from_tensor(x, ragged_rank=2), tf.RaggedTensor.from_tensor(x, [1, 2])])  # eager
both(lambda x: [x[0], x[-1], x[2, 1], x[1:], x[::-2], x[:, :2], x[:, -1:], x[:, ::-1], x[:, 1::2], x[..., None], x[None], x[:, None]], rows(T(6)))  # eager
both(lambda x: [x[2], x[2, 2], x[:, :1], x[:, :, 1:], x[2:, 1:, :-1], tf.reverse(x, [0, 2])], deep())  # eager
both(lambda x: [x[:, :, 0], x[0, :, 1], x[..., ::-1]], rows(T(6, 2)))  # eager
refused(lambda: R()[:, 0]), refused(lambda: R()[4]), refused(lambda: R() + R([[1], [], [2, 3], [4]])), refused(lambda: tf.RaggedTensor.from_row_splits([1], [0, 2])), refused(lambda: R() + [1, 2])  # eager
both(lambda x, y: [x + y, y * x, x - x, x > 0, tf.where(x > 0, x, y), tf.nn.relu(x), tf.clip_by_value(x, -0.5, 0.5), tf.cast(x, tf.int32), tf.zeros_like(x), tf.add_n([x, x])], rows(T(6)), T(4, 1))  # eager
both(lambda x, y: [x * y, x + x[:, :, :1]], rows(T(6, 2)), T(2))  # eager
parts([deep() + tf.constant([[[1]], [[2]], [[3]]]), R()[..., None] + [1, 2], R([[1, 2]]) + [[1], [2]], R([[1, 2], [3, 4]]) + [[1, 2], [3, 4]], tf.one_hot(R(), 3), np.int32(2) * R()])  # eager
both(lambda x: [f(x, axis) for f in (tf.reduce_sum, tf.reduce_prod, tf.reduce_max, tf.reduce_min, tf.reduce_mean) for axis in (None, 0, 1, [0, 1])], rows(T(6)))  # eager, no gradient
both(lambda x: [tf.reduce_sum(x, 0), tf.reduce_sum(x, 1), tf.reduce_sum(x, -1, keepdims=True), tf.reduce_mean(x, 2), tf.reduce_any(x > 3, 2), tf.reduce_all(x > 1, [1, 2]), tf.math.reduce_std(x, 2)], deep())  # eager
both(lambda x: [tf.reduce_sum(x, 1), tf.nn.softmax(x), tf.cumsum(x, 1), tf.math.unsorted_segment_sum(x, [1, 0, 1, 0], 3)], rows(T(6)))  # eager
both(lambda x, y: [tf.concat([x, y], 0), tf.concat([x, y, x], 1), tf.stack([x, x]), tf.ragged.stack([x, y], 1), tf.tile(x, [2, 3]), tf.expand_dims(x, 1), tf.size(x), tf.rank(x)], rows(T(6)), T(4, 2))  # eager
parts([tf.ragged.stack([[1, 2], [3]]), tf.ragged.stack([[[1, 2]], [[3], [4]]]), tf.concat([deep(), deep()], 2), tf.squeeze(R()[:, None], [1]), tf.split(R(), 2), tf.split(R(), [1, 3])])  # eager
both(lambda x, i: [tf.gather(x, [2, 0]), tf.gather(x, 2), tf.gather(x, i), tf.gather(x.values, i), tf.gather(x, i, batch_dims=1), tf.gather_nd(x, [[0, 2], [2, 0]]), tf.gather_nd(x, [[2], [0]])], rows(T(6)), R([[2, 0], [], [1], [0, 0]]))  # eager
both(lambda x: [tf.ragged.boolean_mask(x, x > 2), tf.ragged.boolean_mask(x, [True, False, True, False]), tf.where(x > 2), tf.ragged.map_flat_values(tf.square, x), tf.math.bincount(x, axis=-1)], R())  # eager
parts([tf.ragged.boolean_mask([[1, 2], [3, 4]], [[True, False], [True, True]]), tf.ragged.boolean_mask(deep(), deep() > 2), tf.dynamic_partition(R(), [1, 0, 1, 1], 2)])  # eager
both(lambda n: [tf.ragged.range(n), tf.ragged.range(1, n, 2), tf.ragged.range(0.5, tf.cast(n, tf.float32)), tf.ragged.stack_dynamic_partitions(n, n % 3, 4)], C([3, 0, 5], "int32"))  # eager
tf.ragged.row_splits_to_segment_ids([0, 2, 2, 3]), tf.ragged.segment_ids_to_row_splits([0, 0, 2], 4)  # by value
x = rows(T(6, 2)); parts([tf.matmul(x, T(4, 2, 3)), tf.matmul(x, x, transpose_b=True)])  # eager
parts([tf.ragged.cross([R([["a"], ["b", "c"]], "string"), [[1], [2]]]), tf.ragged.cross_hashed([R([["a"], ["b", "c"]], "string"), [["d"], ["e"]]], 100)])  # eager
s = tf.shape(deep()); str(s), s[0], str(s[:2]), parts([tf.zeros(s), tf.fill(s, 2), tf.reshape(tf.range(7), s), tf.broadcast_to([[1], [2], [3], [4]], tf.shape(R()))]), str(tf.experimental.DynamicRaggedShape.from_lengths([2, (1, 2), 3]))  # eager
both(lambda x: [tf.map_fn(tf.square, x), tf.map_fn(tf.reduce_sum, x, fn_output_signature=tf.int32), tf.map_fn(tf.range, x.values, fn_output_signature=tf.RaggedTensorSpec([None], tf.int32))], R())  # eager
d = tf.data.Dataset.from_tensor_slices((R(), [1, 2, 3, 4])); elements(d), elements(d.batch(3)), elements(d.batch(3).unbatch()), elements(d.batch(2).map(lambda x, y: x * 2))  # eager
elements(tf.data.Dataset.from_tensor_slices(deep()).batch(2)), elements(tf.data.Dataset.range(4).map(tf.range).ragged_batch(3)), elements(tf.data.Dataset.from_generator(lambda: [R()], output_signature=tf.RaggedTensorSpec([4, None], tf.int32)))  # eager
d = tf.data.Dataset.from_tensor_slices(S()); elements(d), elements(d.batch(3)), elements(d.batch(3).unbatch().map(tf.sparse.to_dense))  # eager
both(lambda x, y: [tf.sparse.add(x, y), tf.sparse.add(x, y, 0.5), tf.sparse.maximum(x, y), tf.sparse.minimum(x, y), tf.sparse.concat(1, [x, y]), tf.sparse.concat(0, [x, y])], S(), other())  # eager
both(lambda x, y: [x * y, x / y, tf.sparse.add(x, y), tf.sparse.sparse_dense_matmul(y, x, adjoint_b=True), tf.abs(x), tf.shape(x), tf.size(x), tf.rank(x), tf.sparse.softmax(x)], S(T(4)), P(4, 5))  # eager
both(lambda x: [tf.sparse.reduce_sum(x), tf.sparse.reduce_sum(x, 0), tf.sparse.reduce_max(x, 1, True), tf.sparse.reduce_sum(x, -1, output_is_sparse=True)], S())  # eager
both(lambda x: [tf.sparse.transpose(x), tf.sparse.reshape(x, [2, -1, 2]), tf.sparse.expand_dims(x, 1), tf.sparse.slice(x, [0, 1], [3, 9]), tf.sparse.split(x, 2, 1), tf.sparse.retain(x, x.values > 0), tf.sparse.reset_shape(x), tf.sparse.reset_shape(x, [5, 5]), tf.sparse.fill_empty_rows(x, 9.0), tf.sparse.map_values(tf.add, x, x)], S())  # eager
parts([tf.sparse.eye(2, 3), tf.sparse.to_indicator(S([1, 3, 0, 2]), 4), tf.sparse.bincount([[1, 1, 5], [2, 0, 2]], axis=-1), tf.sparse.bincount([1, 1, 5], [0.5, 1.0, 2.0], maxlength=4), tf.sparse.mask(tf.IndexedSlices(tf.ones([3, 2]), tf.constant([4, 1, 7])), [1]).indices])  # eager
x = S(["a", "b", "c", "d"]); parts([tf.sparse.cross([tf.constant([["e"]] * 4), x]), tf.sparse.cross_hashed([x, x], 50), tf.sparse.cross_hashed([x, S(np.arange(4))], 1000, 7)])  # eager
x = T(4, 2); [f(x, [0, 1, 3], [0, 0, 2]) for f in (tf.sparse.segment_sum, tf.sparse.segment_mean, tf.sparse.segment_sqrt_n)]  # by value
a = C([[1, 2, 2], [4, 5, 6]], "int32"); b = C([[2, 3], [7, 8]], "int32"); both(lambda a, b: [tf.sets.union(a, b), tf.sets.intersection(a, b), tf.sets.difference(a, b), tf.sets.difference(a, tf.sparse.from_dense(b), False), tf.sets.size(tf.sparse.from_dense(a))], a, b)  # eager
x = tf.experimental.StructuredTensor.from_pyval([{"a": 1, "b": [{"c": [1, 2]}, {"c": [3]}]}, {"a": 2, "b": [{"c": []}]}]); x.with_updates({"a": tf.negative}).to_pyval(), x[1].to_pyval(), x[0, "b", 1, "c"], parts(x.promote(("b", "c"), "d").field_value("d")), x.field_value("b").merge_dims(0, 1).to_pyval(), str(x.shape)  # eager
