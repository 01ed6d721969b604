"""Values and gradients at zeros, ties, masks and bounds, and shapes with unknown sizes."""
import numpy as np
import tensorflow as tf

nan, inf = float("nan"), float("inf")
EDGES = [0.0, -1.0, 1.0, 100.0, -100.0, inf, nan]
LEFT, RIGHT = [0.0, 0, 1, -2, 2, nan, 1, inf, 0, -3], [0.0, 2, 0, 2, 2, 1, nan, 0, -1, 0.5]


def noise(*shape):
    return tf.constant(np.random.RandomState(0).rand(*shape), tf.float32)


def with_gradients(function, *xs, weight=1.0):
    xs = [x if tf.is_tensor(x) else tf.constant(x) for x in xs]
    with tf.GradientTape() as tape:
        tape.watch(xs)
        y = function(*xs)
    return y, tape.gradient(y, xs, weight * tf.ones_like(y))


def static_shapes(function, *shapes, dtype="float32"):
    traced = tf.function(function, autograph=False).get_concrete_function(*(tf.TensorSpec(x, dtype) for x in shapes))
    return [None if x.shape.rank is None else x.shape.as_list() for x in tf.nest.flatten(traced.structured_outputs)]


def slices():
    return tf.IndexedSlices(tf.constant([[3.0, 4], [3, 4], [1, 0]]), tf.constant([0, 0, 2]), tf.constant([3, 2]))


CASES = r'''
with_gradients(tf.math.sqrt, EDGES, weight=0.0)[1]
with_gradients(tf.math.rsqrt, EDGES, weight=0.0)[1]
with_gradients(tf.math.reciprocal, EDGES, weight=0.0)[1]
with_gradients(tf.nn.selu, [0., -1.])
with_gradients(tf.math.floordiv, LEFT, RIGHT, weight=1.0)[1]
with_gradients(tf.math.floordiv, LEFT, RIGHT, weight=0.0)[1]
with_gradients(tf.math.pow, LEFT, RIGHT, weight=1.0)[1]
with_gradients(tf.math.pow, LEFT, RIGHT, weight=0.0)[1]
with_gradients(tf.math.multiply_no_nan, LEFT, RIGHT, weight=1.0)[1]
with_gradients(tf.math.multiply_no_nan, LEFT, RIGHT, weight=0.0)[1]
with_gradients(lambda x: tf.math.reduce_std(x, 1), [[0., 0, 0], [2, 2, 1], [0, 2, 3], [-inf, -inf, -inf], [1, -inf, 1], [inf, 1, 2], [nan, 1, 2]])[1]
tf.math.reduce_mean(tf.zeros([0, 2], 'int32'), 0)
with_gradients(lambda x: tf.norm(x, 'euclidean', axis=1), [[0., 0], [3, -3], [0, 2]], weight=1.0)
with_gradients(lambda x: tf.norm(x, 2, axis=1), [[0., 0], [3, -3], [0, 2]], weight=1.0)
with_gradients(lambda x: tf.norm(x), [0., 0.])
with_gradients(lambda x: tf.norm(x, axis=(0, 1)), [[0., 0.]])
with_gradients(lambda x: tf.nn.l2_normalize(x, 1), [[0., 0.], [1e-6, 0], [3, 4]])
with_gradients(lambda x: tf.clip_by_norm(x, 5.), [3., 4.])
tf.clip_by_norm(slices(), 1.)
tf.clip_by_value(slices(), -1., 3.5)
tf.math.scalar_mul(2., slices())
tf.cast(slices(), tf.float64)
tf.math.segment_sum([1, 2, 3], [1, 0, 1])
tf.math.segment_sum([1, 2, 3], [-1, 0, 1])
tf.math.unsorted_segment_mean([1, 2, -4, 1], [0, 0, 1, 1], 2)
(tf.argmax([1., nan, 3.]), tf.argmin([1., nan, 0.]))
tf.math.in_top_k([0, 1, 5, 0], [[1., 1, 1], [nan, 0, 2], [1, 2, 3], [inf, 1, 1]], 1)
tf.math.in_top_k([0, 1, 0], [[nan, 1, 1], [nan, 3, 2], [inf, 1, 1]], 1)
with_gradients(lambda l, x: tf.nn.softmax_cross_entropy_with_logits(l, x), [[0., 1], [.2, .3], [0, 0]], [[-inf, 1.], [1, 2], [1, 2]])
tf.nn.dropout(tf.constant([inf, nan] * 4), .9999999)
tf.tensor_scatter_nd_update(tf.zeros([3, 2]), [[0], [1]], [1., 2.])
tf.scatter_nd([[0], [1]], [1.], [3])
with_gradients(lambda x: tf.constant(x * 2), [1., 2.])
with_gradients(lambda x: tf.random.uniform([2], x, x), 2.)
with_gradients(lambda x: x // 2., [2.5])
tf.linalg.logdet([[0., 1], [1, 0]])
tf.linalg.pinv([[1., 0], [0, 1e-6]])
tf.linalg.solve(noise(2, 2), noise(2))
tf.norm(tf.complex(noise(3), noise(3)))
tf.nn.l2_normalize(tf.complex(noise(3), noise(3)))
tf.math.reduce_euclidean_norm(tf.complex(noise(3), noise(3)))
tf.math.reduce_euclidean_norm([3, 5])
tf.math.reduce_variance(tf.complex(noise(3), noise(3)))
tf.math.squared_difference(tf.complex(noise(3), noise(3)), tf.complex(0., 1.))
tf.add_n([tf.ones([1], 'bfloat16')] * 600)
tf.reduce_mean(tf.constant([2**62 + 1, 1], "int64"))
tf.reduce_mean(tf.constant([2**53 + 1, 2**53 + 1], "int64"))
tf.constant([-7], 'int32') ** -2
tf.constant([1.]) // .1, tf.constant([1.]) % .1, tf.constant([6.]) // .2
tf.saturate_cast(tf.constant([1e30, -1e30, 2.7, inf, -inf]), 'int32')
tf.bitwise.left_shift([1, 1, 1], [31, 32, -1]), tf.bitwise.right_shift([-8, 8, 8], [1, 40, -1])
tf.range(0., 1., .1), tf.range(1., 1.3, .1), tf.range(0, .3, .1), tf.range(0., 2.1, .3), tf.range(0, 0.6, 0.2)
tf.range(0, 5, 1.5, dtype="int32")
tf.sequence_mask([1.5, 2], 3), tf.sequence_mask([-1, 2])
tf.gather(noise(3, 3), [[0], [1]], batch_dims=1)
tf.gather_nd(noise(2, 3), tf.zeros([2, 0], "int32"))
tf.dynamic_partition([1, 2, 3], [0, 5, 1], 2)
tf.math.invert_permutation([0, 0, 1])
tf.math.confusion_matrix([0, 1], [1])
tf.math.polyval([], 2.), tf.math.polyval([1., 2.], inf)
tf.add_n([noise(2), noise(1)])
tf.nn.conv2d_transpose(noise(1, 3, 3, 1), noise(3, 3, 2, 1), [4, 6, 6, 7], 2, "SAME")
with_gradients(lambda x: tf.while_loop(lambda v: v < 9, lambda v: [v * v], [x], back_prop=False)[0] + x, 2.)
tf.map_fn(lambda x: x[0] + x[1], (tf.constant([1, 2]), tf.constant([1, 2, 3])), fn_output_signature=tf.int32)
tf.vectorized_map(lambda x: x[0] + x[1], (tf.constant([1]), tf.constant([1, 2, 3])))
tf.cond(tf.constant(True), lambda: [tf.constant(1)], lambda: [tf.constant(2)])
static_shapes(lambda x: tf.linalg.svd(x), [None, 3])
static_shapes(lambda x: tf.linalg.svd(x, True), [3, None])
static_shapes(tf.linalg.qr, [None, 3])
static_shapes(lambda x: tf.math.confusion_matrix(x, x, 3), [None])
static_shapes(lambda x: tf.range(0, tf.shape(x)[0], 100000), [None])
static_shapes(lambda x: tf.strided_slice(x, [0], tf.cast(x[:1], 'int32')), [3])
'''


def shown(x):
    if isinstance(x, (list, tuple)):
        return [shown(each) for each in x]
    if isinstance(x, tf.IndexedSlices):
        return shown([x.indices, x.values])
    if not tf.is_tensor(x):
        return x
    values = np.asarray(x.numpy(), object).ravel().tolist()
    return x.dtype.name, list(x.shape), [round(float(v), 4) + 0 if x.dtype.is_floating else v for v in values]


for case in CASES.strip().splitlines():
    try:
        print(case, "->", shown(eval(case)))
    except (tf.errors.OpError, TypeError, ValueError):
        print(case, "-> refused")
