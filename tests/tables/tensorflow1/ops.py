"""The ops that only 1.x has or that it spells otherwise, with its losses and metrics."""

import tensorflow as tf


def run(*fetches):
    """The result of the last of several runs in one session."""
    with tf.Session() as session:
        session.run([tf.global_variables_initializer(), tf.local_variables_initializer(), tf.tables_initializer()])
        return [session.run(each) for each in fetches][-1]


def streamed(metric):
    value, update = metric
    return run(update, update), run(update, update, value), [x.name for x in tf.local_variables()]


def refusal(function):
    try:
        return run(function())
    except (ValueError, TypeError, tf.errors.OpError) as error:
        return type(error).__name__


def unknown(x):
    return tf.placeholder_with_default(x, None)


def rows(count=4):
    return tf.Variable(np.arange(2.0 * count, dtype="float32").reshape(count, 2))


tf.reduce_sum(T(2, 3), reduction_indices=1, keep_dims=True)
tf.reduce_mean(T(2, 3), 0, True, "mean")
tf.reduce_max(T(2, 3), reduction_indices=[1]), tf.reduce_min(T(2, 3), keep_dims=True), tf.reduce_prod(T(2, 3), 1)
tf.reduce_any(B(2, 3), reduction_indices=0), tf.reduce_all(B(2, 3), 1, keep_dims=True)
tf.reduce_logsumexp(T(2, 3), None, None, None, 1, True)
refusal(lambda: tf.reduce_sum([1.0], 0, reduction_indices=0))
tf.count_nonzero(J(2, 3, 4), reduction_indices=1, keep_dims=True, dtype=tf.int32), tf.count_nonzero(input=J(2, 3, 4))
tf.argmax(T(3, 4), dimension=1), tf.argmin(T(3, 4), 1, "least", output_type=tf.int32), tf.argmax(T(3, 4))
tf.arg_max(T(3, 4), 1, tf.int32), tf.arg_min(T(3, 4), dimension=0)
tf.expand_dims(T(2, 3), dim=1), tf.squeeze(T(1, 3, 1), squeeze_dims=[0])
tf.shape(T(2, 3), "sizes", tf.int64), tf.size(T(2, 3), None, tf.int64)
tf.zeros_like(tensor=T(2, 3), dtype=tf.int32, optimize=False), tf.ones_like(T(2), tf.float64, "ones")
tf.norm(T(2, 3), 1, 1, keep_dims=True), tf.norm(T(2, 3))
tf.pad(T(2, 3), [[1, 0], [0, 2]], "CONSTANT", "padded", 3.0)
tf.transpose(T(2, 3, 2), [1, 0, 2], "swapped")
tf.gather(T(3, 4), J(4, 2), None, "taken", 1), tf.gather(T(3, 4), J(3, 2)), tf.batch_gather(T(2, 4), J(4, 2, 3))
tf.boolean_mask(T(2, 3), C([1, 0, 1], "bool"), "kept", 1)  # by value
tf.reverse_sequence(T(2, 4), C([2, 4], "int32"), seq_dim=1, batch_dim=0)
tf.confusion_matrix(J(3, 8), J(3, 8), 3, tf.float32, "matrix", U(8))  # no gradient, by value
x = T(3); tf.gradients(x * x, x, colocate_gradients_with_ops=True, gate_gradients=True)
tf.constant([1, 2], tf.float32, [2, 3]), refusal(lambda: tf.constant([1, 2], shape=[3], verify_shape=True))
tf.convert_to_tensor([1, 2], None, "x", tf.float64)
tf.to_float(J(5, 3)), tf.to_double(T(3)), tf.to_int32(T(3)), tf.to_int64(T(3))
tf.clip_by_value(T(5), -0.5, 0.5), tf.clip_by_value(tf.IndexedSlices(T(2, 2), [0, 1]), 0.0, 1.0).values
tf.div(J(9, 4) - 4, 3), tf.div(T(3), P(3))
tf.where(B(3), T(3, 2), T(3, 2)), tf.where(B(2, 2), T(2, 2), T(2, 2)), tf.where(True, T(2), T(2))
tf.where(B(2, 3))  # by value
refusal(lambda: tf.where([True, False], [1.0, 2.0], 0.0)), refusal(lambda: tf.where([[True], [False]], tf.ones([2, 3]), tf.zeros([2, 3])))
refusal(lambda: tf.where([True], tf.ones([2, 3]), tf.zeros([2, 3]))), refusal(lambda: tf.where([True, False], tf.ones([2, 3]), tf.zeros([1, 3])))
refusal(lambda: tf.where(unknown([True, False]), unknown([1.0, 2.0]), unknown([0.0])))
tf.where([True, False], unknown(T(2, 3)), T(2, 3)).shape.as_list()
tf.cond(T() > 0, fn1=lambda: [T(2)], fn2=lambda: [T(2)]), tf.cond(T() > 0, lambda: [T(2)], lambda: [T(2)], strict=True)
tf.while_loop(lambda i, x: i < 3, lambda i, x: (i + 1, x * x), (0, U(2))), tf.while_loop(lambda i: i < 9, lambda i: i + 2, [0], maximum_iterations=2)
tf.tuple([T(2), T(3)], control_inputs=[tf.no_op()])
tf.py_func(np.sort, [T(4)], tf.float32)  # by value, no gradient
tf.Print(T(2), [1], first_n=0)
tf.set_random_seed(1); tf.multinomial(T(2, 3), 4, 1, None, tf.int32), tf.random_poisson(P(2), [3])  # random
tf.sparse_to_dense([[0, 1], [1, 0]], [2, 2], T(2), 5.0), tf.sparse_to_dense([1, 3], [4], 1)
words = tf.string_split(["a,b c", ",d"], ", ", False); words.indices, words.values, words.dense_shape
tf.string_to_number(string_tensor=["1", "20"], out_type=tf.int32)
tf.verify_tensor_all_finite(T(2), "bad"), refusal(lambda: tf.verify_tensor_all_finite(x=[np.inf], message="bad"))
x = unknown([1.0, 2.0]); [refusal(lambda: check(x, 2.0, [x], 1)) for check in (tf.assert_equal, tf.assert_none_equal, tf.assert_less, tf.assert_less_equal, tf.assert_greater, tf.assert_greater_equal)]
x = unknown([0.0, 2.0]); refusal(lambda: tf.assert_positive(x, message="no")), refusal(lambda: tf.assert_non_negative(x, [x])), refusal(lambda: tf.assert_near(x, x + 0.01, 0.0, 0.1, [x])), refusal(lambda: tf.assert_rank([1], 2, [x]))
tf.diag(T(3)), tf.diag(T(2, 2)), tf.diag_part(T(3, 3)), tf.diag_part(T(2, 3, 2, 3))
tf.matrix_diag(T(2, 2)), tf.matrix_diag_part(T(2, 2, 2))
tf.reduce_join([["a", "b"], ["c", "d"]], reduction_indices=0, keep_dims=True, separator="-"), tf.reduce_join(["a", "b"])
tf.substr(["hello"], 1, 3, "part")
tf.depth_to_space(T(1, 1, 2, 4), 2, "wider"), tf.space_to_depth(T(1, 2, 2, 1), 2, "deeper")
tf.decode_raw(bytes=b"ab", out_type=tf.uint8), tf.decode_csv(["1;NA"], [[0], [7]], ";", True, "fields", "NA")
example = tf.train.Example(); example.features.feature["a"].int64_list.value.append(3); record = example.SerializeToString(); spec = {"a": tf.FixedLenFeature([], tf.int64)}; tf.parse_single_example(record, spec, "one"), tf.parse_example([record], spec, "many")
x = tf.placeholder(tf.float32, [None, 2], "x"); x.name, x.shape.as_list(), tf.placeholder_with_default(T(2), [None]).shape.as_list()
x = tf.sparse_placeholder(tf.float32, [2, 3]); tf.Session().run(tf.sparse_tensor_to_dense(x), {x: ([[0, 1]], [4.0], [2, 3])})
x = rows(); run(tf.assign(x, x * 2), tf.assign_add(x, tf.ones_like(x)), tf.assign_sub(x, x / 4), x)
x = rows(); run(tf.scatter_update(x, [1], [[9.0, 8.0]]), tf.scatter_add(x, [0, 0], tf.ones([2, 2])), tf.scatter_sub(x, [3], [[1.0, 2.0]]), x)
x = rows(); run(tf.scatter_mul(x, [1], [[2.0, 3.0]]), tf.scatter_max(x, [0], [[5.0, 0.0]]), tf.scatter_min(x, [3], [[1.0, 9.0]]), x)
x = rows(); run(tf.scatter_nd_update(x, [[0, 1]], [9.0]), tf.scatter_nd_add(x, [[1]], [[1.0, 2.0]]), tf.scatter_nd_sub(x, [[3, 0]], [2.0]), x)

tf.nn.conv1d(value=T(1, 5, 2), filters=T(2, 2, 3), stride=2, padding="SAME", use_cudnn_on_gpu=False)
tf.nn.conv2d(T(1, 4, 4, 2), filter=T(2, 2, 2, 1), strides=[1, 2, 2, 1], padding="VALID"), tf.nn.conv2d(T(1, 4, 4, 1), T(2, 2, 1, 1), [1, 1, 1, 1], "SAME", True, "NHWC")
tf.nn.conv3d(T(1, 3, 3, 3, 1), filter=T(2, 2, 2, 1, 2), strides=[1] * 5, padding="VALID")
tf.nn.convolution(T(1, 6, 2), T(2, 2, 1), "VALID", None, [2])
tf.nn.conv2d_transpose(value=T(1, 2, 2, 2), filter=T(2, 2, 1, 2), output_shape=[1, 4, 4, 1], strides=[1, 2, 2, 1])
tf.nn.conv3d_transpose(T(1, 2, 2, 2, 1), T(2, 2, 2, 1, 1), [1, 4, 4, 4, 1], [1, 2, 2, 2, 1])
tf.nn.depthwise_conv2d(T(1, 5, 5, 2), T(2, 2, 2, 2), [1] * 4, "VALID", [2, 2])
tf.nn.separable_conv2d(T(1, 4, 4, 2), T(2, 2, 2, 1), T(1, 1, 2, 3), [1] * 4, "SAME", rate=[1, 1])
tf.nn.max_pool(value=T(1, 4, 4, 1), ksize=[1, 2, 2, 1], strides=[1, 2, 2, 1], padding="VALID"), tf.nn.avg_pool(T(1, 3, 3, 1), 2, 2, "SAME")
tf.nn.pool(T(1, 6, 2), [2], "MAX", "VALID", None, [2])
tf.nn.softmax(T(2, 3), dim=0), tf.nn.log_softmax(T(2, 3), dim=0), tf.nn.softmax(T(2, 3))
tf.nn.l2_normalize(T(2, 3), dim=1)
tf.nn.moments(T(2, 3), [0], keep_dims=True), tf.nn.moments(T(2, 3), [1], None, "moments")
tf.nn.in_top_k(T(3, 4), J(4, 3), 2)  # no gradient
tf.nn.embedding_lookup(T(4, 2), J(4, 3), "mod", "rows", True, 0.5)
sampled = [0, 2], [[0.5], [0.4]], [0.3, 0.2]; tf.nn.nce_loss(T(5, 2), T(5), C([[1], [3]], "int64"), T(2, 2), 2, 5, 1, sampled, partition_strategy="div")
sampled = [0, 1], [[0.5], [0.4]], [0.3, 0.2]; tf.nn.sampled_softmax_loss(T(5, 2), T(5), C([[1], [3]], "int64"), T(2, 2), 2, 5, 1, sampled)
tf.nn.softmax_cross_entropy_with_logits(labels=tf.nn.softmax(T(2, 3)), logits=T(2, 3))
tf.nn.softmax_cross_entropy_with_logits_v2(tf.nn.softmax(T(2, 3), 0), T(2, 3), dim=0)
tf.nn.weighted_cross_entropy_with_logits(targets=U(3), logits=T(3), pos_weight=2.0)
tf.nn.dropout(T(2, 3), 1.0), tf.nn.dropout(T(2, 3), rate=0.0)
tf.nn.xw_plus_b(T(2, 3), T(3, 2), T(2)), tf.nn.relu_layer(T(2, 3), T(3, 2), T(2)), tf.nn.crelu(T(2, 2), axis=0)
tf.nn.batch_norm_with_global_normalization(T(1, 2, 2, 2), T(2), P(2), T(2), T(2), 0.1, True)
tf.nn.fused_batch_norm(T(2, 2, 2, 2), P(2), T(2))  # no gradient
tf.nn.fused_batch_norm(T(2, 2, 2, 2), P(2), T(2), [0.0, 1.0], [1.0, 2.0], is_training=False)[0]

tf.image.resize_images(T(1, 2, 3, 1), [3, 5]), tf.image.resize_images(T(2, 3, 1), [4, 4], tf.image.ResizeMethod.NEAREST_NEIGHBOR)
tf.image.resize_bilinear(T(1, 2, 3, 1), [3, 5], True), tf.image.resize_bilinear(T(1, 2, 3, 1), [3, 5], half_pixel_centers=True)
tf.image.resize_nearest_neighbor(T(1, 2, 3, 1), [3, 5], True)
tf.image.resize_bicubic(T(1, 3, 3, 1), [6, 6])  # loose

tf.losses.mean_squared_error(T(2, 3), T(2, 3), U(2, 1)), tf.losses.absolute_difference(T(2, 3), T(2, 3), 2.0, reduction="weighted_sum")
tf.losses.huber_loss(T(2, 3), T(2, 3), 1.0, 0.5), tf.losses.hinge_loss(C([[0, 1]]), T(1, 2), reduction="none")
tf.losses.log_loss(U(2, 3), U(2, 3), C([[1], [0]]), 1e-3)
tf.losses.cosine_distance(T(2, 3), T(2, 3), 1, U(2, 1)), tf.losses.cosine_distance(T(2, 3), T(2, 3), dim=0)
tf.losses.sigmoid_cross_entropy(U(2, 3), T(2, 3), 1.0, 0.2), tf.losses.softmax_cross_entropy(C([[0, 1, 0]]), T(1, 3), label_smoothing=0.3)
tf.losses.sparse_softmax_cross_entropy(J(3, 2, 1), T(2, 3), U(2, 1), reduction=tf.losses.Reduction.MEAN)
tf.losses.compute_weighted_loss(T(2, 3), C([[0, 1, 2]]), reduction=tf.losses.Reduction.SUM_OVER_BATCH_SIZE)
tf.losses.add_loss(T()); tf.add_to_collection("regularization_losses", P()); tf.losses.get_losses(), tf.losses.get_regularization_losses(), tf.losses.get_regularization_loss(), tf.losses.get_total_loss()

streamed(tf.metrics.mean(T(2, 3), U(2, 1))), streamed(tf.metrics.mean_tensor(T(2, 3), U(1, 3)))  # by value
streamed(tf.metrics.accuracy(J(2, 6), J(2, 6), U(6), ["values"], ["updates"], "hits")), len(tf.get_collection("updates"))  # by value
streamed(tf.metrics.mean_absolute_error(T(4), T(4, 1))), streamed(tf.metrics.mean_squared_error(T(4), T(4), U(4)))  # by value
streamed(tf.metrics.root_mean_squared_error(T(4), T(4))), streamed(tf.metrics.percentage_below(T(8), 0.5))  # by value
streamed(tf.metrics.precision(B(9), B(9), U(9))), streamed(tf.metrics.recall(J(2, 9), J(2, 9)))  # by value
streamed(tf.metrics.true_positives(B(9), B(9), U(9))), streamed(tf.metrics.true_negatives(B(9), B(9)))  # by value
streamed(tf.metrics.false_positives(B(9), B(9), 2.0)), streamed(tf.metrics.false_negatives(B(9), B(9)))  # by value
streamed(tf.metrics.precision_at_thresholds(B(9), U(9), [0.3, 0.6])), streamed(tf.metrics.recall_at_thresholds(B(9), U(9), [0.3, 0.6], U(9)))  # by value
streamed(tf.metrics.true_positives_at_thresholds(B(9), U(9), [0.3, 0.6])), streamed(tf.metrics.true_negatives_at_thresholds(B(9), U(9), [0.5]))  # by value
streamed(tf.metrics.false_positives_at_thresholds(B(9), U(9), [0.3, 0.6])), streamed(tf.metrics.false_negatives_at_thresholds(B(9), U(9), [0.5]))  # by value
streamed(tf.metrics.auc(B(20), U(20), U(20), 10)), streamed(tf.metrics.auc(B(20), U(20), curve="PR", summation_method="minoring"))  # by value
streamed(tf.metrics.auc(B(20), U(20), curve="PR")), streamed(tf.metrics.auc(B(20), U(20), summation_method="majoring", thresholds=[0.6, 0.3]))  # by value
streamed(tf.metrics.auc(C([0, 0], "bool"), U(2))), streamed(tf.metrics.auc(C([1, 1], "bool"), U(2), curve="PR"))  # by value
streamed(tf.metrics.mean_iou(J(3, 12), J(3, 12), 4, U(12)))  # by value
streamed(tf.contrib.metrics.streaming_accuracy(J(2, 6), J(2, 6), U(6))), streamed(tf.contrib.metrics.streaming_auc(U(9), B(9)))  # by value
streamed(tf.contrib.metrics.streaming_precision(B(9), B(9))), streamed(tf.contrib.metrics.streaming_recall(B(9), B(9)))  # by value
streamed(tf.contrib.metrics.streaming_mean_absolute_error(T(4), T(4))), streamed(tf.contrib.metrics.streaming_mean_squared_error(T(4), T(4)))  # by value
tf.contrib.metrics.accuracy(J(2, 6), J(2, 6)), tf.contrib.metrics.accuracy(J(2, 6), J(2, 6), U(6)), tf.contrib.metrics.aggregate_metric_map({"a": (1, 2)})

tf.train.exponential_decay(P(), 25, 10, 0.5, True), tf.train.natural_exp_decay(P(), 25, 10, 0.5), tf.train.inverse_time_decay(0.1, 25, 10, 0.5, True, "rate")
tf.train.polynomial_decay(P(), 25, 10, 0.01, 2.0, True), tf.train.polynomial_decay(P(), 5, 10), tf.train.cosine_decay(P(), 3, 10, 0.1)
tf.train.cosine_decay_restarts(P(), 35, 10, 2.0, 0.5, 0.1), tf.train.cosine_decay_restarts(P(), 35, 10, 1.0), tf.train.linear_cosine_decay(P(), 3, 10, 1.5, 0.1)
tf.train.piecewise_constant(tf.constant(5), [2, 5], [1.0, 0.5, 0.1]), tf.train.piecewise_constant(tf.constant(6), [2, 5], [np.float64(1), np.float64(2), np.float64(3)])
rate = C(0.1, "float64"); tf.train.exponential_decay(rate, 25, 10, 0.5), tf.train.natural_exp_decay(rate, 25, 10, 0.5), tf.train.inverse_time_decay(rate, 25, 10, 0.5)
rate = np.float64(0.1); tf.train.polynomial_decay(rate, 5, 10)
