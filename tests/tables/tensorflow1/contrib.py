"""Contrib's tables, loops, losses, optimizers and metrics, and the lesser names of 1.x."""

import glob
import os
import zlib

import tensorflow as tf
from tensorflow.contrib import framework, layers, learn, lookup, metrics, opt, slim, training
from tensorflow.contrib.slim.nets import resnet_utils, resnet_v1, resnet_v2, vgg
from tensorflow.python.tools import freeze_graph
from tensorflow.python.util import deprecation


def waves(shape, dtype=tf.float32, partition_info=None):
    return tf.constant(np.sin(np.arange(1, 1 + np.prod(shape, dtype=int))).reshape(shape) / 2, dtype)


def built(function):
    with tf.variable_scope("", initializer=waves):
        return function(), [(x.name, x.shape.as_list()) for x in tf.global_variables()]


def started():
    session = tf.Session()
    session.run([tf.global_variables_initializer(), tf.local_variables_initializer(), tf.tables_initializer()])
    return session


def apart(function):
    with tf.Graph().as_default():
        return function()


def run(function):
    return apart(lambda: (lambda fetches: started().run(fetches))(function()))


def within(scope, function):
    with scope:
        return function()


def names(variables):
    return [x.name for x in variables]


def words():
    with open("words", "w") as file:
        file.write("a\nb\nc\n")
    return "words"


def bowl():
    w = tf.Variable([[1.0, 2.0], [3.0, 4.0], [5.0, 6.0]], name="w")
    return w, tf.reduce_sum(tf.gather(w, [0, 2]) ** 2, name="loss")


def descent(**options):
    return slim.learning.create_train_op(bowl()[1], tf.train.GradientDescentOptimizer(0.1), **options)


def stepped(optimizer, dense=False):
    with tf.Graph().as_default():
        w = bowl()[0]
        loss = tf.reduce_sum(tf.gather(w, [0, 2]) * [1, -2])  # linear, as TensorFlow may decay before it differentiates
        step = optimizer.minimize(loss + tf.reduce_sum(w) if dense else loss)
        session = started()
        for _ in range(3):
            session.run(step)
        return session.run(w), sorted(names(tf.global_variables()))


def trained():
    apart(lambda: slim.learning.train(descent(), "run", slim.learning.train_step, number_of_steps=2))
    return tf.train.latest_checkpoint("run")


def evaluated(evaluate):
    with tf.Graph().as_default():
        total = framework.local_variable(0.0)
        step = total.assign_add(bowl()[1])
        tf.summary.scalar("total", total), tf.train.get_or_create_global_step()
        return evaluate(step, tf.identity(total))


def assigned(assign):
    with tf.Graph().as_default():
        w, session = bowl()[0], started()
        assign(w, session)
        return session.run(w)


def streamed(metric):
    with tf.Graph().as_default():
        value, update = metric()
        session = started()
        return session.run(update), session.run(value)


def dequeued(function, count):
    with tf.Graph().as_default():
        fetches, session, coordinator, found = function(), started(), tf.train.Coordinator(), []
        tf.train.start_queue_runners(session, coordinator)
        try:
            while len(found) < count:
                found.append(session.run(fetches))
        except tf.errors.OutOfRangeError:
            pass
        coordinator.request_stop()
        return found


def overridden(x, y):
    with tf.get_default_graph().gradient_override_map({"Round": "Identity", "Mul": "Add"}):
        return tf.gradients(tf.multiply(tf.round(x), y), [x, y])


def frozen(**source):
    graph = freeze_graph.freeze_graph(source.pop("graph", ""), "", True, trained(), "loss", "", "", "frozen.pb", True, "", **source)
    return run(lambda: tf.import_graph_def(graph, return_elements=["loss:0"]))


def outlined(network, defaults, size, **options):
    """The shapes of a network's outputs and variables, with checksums of their names."""
    with tf.Graph().as_default(), slim.arg_scope(defaults):
        last, ends = network(tf.placeholder(tf.float32, [1, size, size, 3]), 5, **options)
        named = [sorted((name, x.shape.as_list()) for name, x in each) for each in (ends.items(), [(x.name, x) for x in tf.global_variables()])]
        return last.shape.as_list(), [(len(x), zlib.crc32(str(x).encode())) for x in named], len(tf.losses.get_regularization_losses())


def residual(network, block, x):
    with slim.arg_scope(resnet_utils.resnet_arg_scope()), slim.arg_scope([slim.conv2d], weights_initializer=waves):
        return network(x, [block("a", 1, 2, 2), block("b", 1, 1, 2), block("c", 1, 1, 1)], 2, False, False, 8)[0]


def labels():
    return tf.constant([[0, 2], [1, 1], [3, 0]], tf.int64)


def scores():
    return tf.constant(np.sin(np.arange(12, dtype="float32")).reshape(3, 4))


run(lambda: [lookup.index_table_from_file(words(), 2).lookup(tf.constant(["c", "z"])), lookup.index_to_string_table_from_file(words()).lookup(tf.constant([1, 7], tf.int64))])
run(lambda: [lookup.index_table_from_tensor(["x", "y"], default_value=9).lookup(tf.constant(["y", "q"])), lookup.index_to_string_table_from_tensor(["x"], "?").lookup(tf.constant([0, 1], tf.int64))])
run(lambda: [lookup.string_to_index(tf.constant(["y"]), ["x", "y"]), lookup.index_to_string(tf.constant([1], tf.int64), ["x", "y"])])
list(learn.preprocessing.tokenizer(["It's a NASA camelCase-test, OK?"])), list(learn.preprocessing.ByteProcessor(3).transform(["é", "abcd"]))
p = learn.preprocessing.VocabularyProcessor(4, 1).fit(["b a c b", "a b d e e"]); p.save("v"); p = p.restore("v"); list(p.transform(["e a x b b"])), list(p.reverse([[1, 0]])), len(p.vocabulary_)
h = training.HParams(a=1, b=[0.5], c="x"); h.parse("a=3,b=[1,2]"); h.to_json(sort_keys=True), "a" in h, h.get("z", 2)

trained(), apart(lambda: slim.learning.train(descent(clip_gradient_norm=1.0, gradient_multipliers={"w": 2.0}), None, number_of_steps=2))
path = trained(); evaluated(lambda step, total: slim.evaluation.evaluate_once("", path, os.path.abspath("eval"), 3, eval_op=step, final_op=total)), len(glob.glob("eval/*"))
trained(); evaluated(lambda step, total: slim.evaluation.evaluation_loop("", "run", os.path.abspath("eval"), 2, eval_op=step, final_op=total, max_number_of_evaluations=1))
path = trained(); evaluated(lambda step, total: training.evaluate_once(path, eval_ops=step, final_ops=total, hooks=[training.StopAfterNEvalsHook(2)]))
trained(); evaluated(lambda step, total: training.evaluate_repeatedly("run", eval_ops=step, final_ops=total, hooks=[training.StopAfterNEvalsHook(1)], eval_interval_secs=0, timeout=0))
path = trained(); training.wait_for_new_checkpoint("run", path, timeout=0), list(tf.contrib.training.checkpoints_iterator("run", timeout=0))
apart(lambda: training.train(training.create_train_op(bowl()[1], tf.train.AdamOptimizer(0.1), transform_grads_fn=training.clip_gradient_norms_fn(1.0)), "run", hooks=[tf.train.StopAtStepHook(1)]))
w = tf.Variable([1.0, 2.0], name="w"); training.multiply_gradients([(T(2), w)], {w: 3.0})[0][0], training.clip_gradient_norms([(T(2), w)], 0.1)[0][0], len(training.add_gradients_summaries([(T(2), w)]))
frozen(input_meta_graph="run/model.ckpt-2.meta")
apart(lambda: (slim.model_analyzer.analyze_vars([bowl()[0]]), slim.model_analyzer.tensor_description(bowl()[0] * 2)))

stepped(opt.AdamWOptimizer(0.1, 0.1)), stepped(opt.MomentumWOptimizer(0.1, 0.1, 0.5), True), stepped(opt.LazyAdamOptimizer(0.1))
stepped(opt.NadamOptimizer(0.1), True), stepped(opt.extend_with_decoupled_weight_decay(tf.train.AdagradOptimizer)(0.1, learning_rate=0.1), True)
stepped(opt.MovingAverageOptimizer(tf.train.GradientDescentOptimizer(0.1), 0.5)), stepped(tf.contrib.estimator.clip_gradients_by_norm(tf.train.GradientDescentOptimizer(0.1), 1.0))
assigned(lambda w, session: opt.ScipyOptimizerInterface(tf.reduce_sum((w - 2) ** 2), var_to_bounds={w: (2.5, 9)}).minimize(session))

assigned(lambda w, session: session.run(*framework.assign_from_checkpoint(trained(), [w]))), assigned(lambda w, session: session.run(*framework.assign_from_values({"w": np.ones(6)})))
assigned(lambda w, session: framework.assign_from_values_fn({"w": np.zeros((3, 2))})(session))
a, b = tf.Variable(1.0, name="net/a"), framework.local_variable(2, name="b"); framework.add_model_variable(a); names(framework.get_model_variables() + framework.get_local_variables() + framework.get_variables_by_suffix("a") + framework.filter_variables([a, b], ["a|b"], ["net"]) + [framework.get_unique_variable("net/a")])
framework.has_arg_scope(slim.conv2d), len(framework.current_arg_scope()), framework.smart_cond(True, lambda: T(2), lambda: None)
x = slim.utils.collect_named_outputs("ends", "net/x/", tf.identity(T(2, 3))); list(slim.utils.convert_collection_to_dict("ends")), slim.utils.last_dimension(x.shape), slim.utils.two_element_tuple(3)
built(lambda: [layers.conv3d(T(1, 2, 3, 3, 1), 2, 2, weights_initializer=waves), layers.convolution(T(1, 4, 2), 1, 3, weights_initializer=waves)]), layers.max_pool3d(T(1, 2, 2, 2, 1), 2), layers.avg_pool3d(T(1, 2, 2, 2, 1), 2)
built(lambda: [layers.group_norm(T(2, 2, 3, 4), 2), layers.bias_add(T(2, 3), tf.tanh, waves)]), layers.unit_norm(T(2, 3), 1), layers.sum_regularizer([layers.l1_regularizer(0.1), layers.l2_regularizer(0.2)])(T(3))
slim.losses.absolute_difference(T(2, 3), T(2, 3), C([1, 0])), slim.losses.mean_squared_error(T(2, 3), T(2, 3), 2.0), slim.losses.log_loss(U(2, 3), U(2, 3)), slim.losses.hinge_loss(T(3), C([0, 1, 1])), slim.losses.get_total_loss()
slim.losses.softmax_cross_entropy(T(2, 3), C([[0, 1, 0], [1, 0, 0]]), C([1, 2]), 0.1), slim.losses.sparse_softmax_cross_entropy(T(2, 3), J(3, 2)), slim.losses.sigmoid_cross_entropy(T(2, 2), C([[0, 1], [1, 1]]))
slim.losses.cosine_distance(T(2, 3), T(2, 3), 1), slim.losses.compute_weighted_loss(T(2, 3), C([[1], [0]]))

streamed(lambda: tf.metrics.precision_at_k(labels(), scores(), 2)), streamed(lambda: tf.metrics.recall_at_k(labels()[:, 0], scores(), 2, weights=[1.0, 2.0, 3.0]))
streamed(lambda: tf.metrics.precision_at_top_k(labels(), labels()[::-1], 2, 0)), streamed(lambda: tf.metrics.recall_at_top_k(tf.SparseTensor([[0, 0], [2, 0], [2, 1]], labels()[:, 0], [3, 2]), labels()))
streamed(lambda: tf.metrics.mean_per_class_accuracy(labels()[:, 0], labels()[:, 1], 4)), streamed(lambda: tf.metrics.mean_relative_error(scores(), scores() * 2, scores() ** 2)), streamed(lambda: tf.metrics.mean_cosine_distance(scores(), scores() / 3, 1))
[streamed(lambda: metric(scores() > 0, scores()[::-1] > 0.5)) for metric in (metrics.streaming_true_positives, metrics.streaming_true_negatives, metrics.streaming_false_positives, metrics.streaming_false_negatives)]
streamed(lambda: metrics.streaming_root_mean_squared_error(scores(), -scores())), streamed(lambda: metrics.streaming_recall_at_k(scores(), labels()[:, 0], 2)), streamed(lambda: metrics.streaming_mean_iou(labels()[:, 0], labels()[:, 1], 4))
streamed(lambda: metrics.streaming_pearson_correlation(scores(), scores()[::-1])), metrics.aggregate_metrics((1, 2), (3, 4))

dequeued(lambda: tf.train.batch_join([[tf.train.limit_epochs(tf.constant([1, 2]), 3)], [tf.train.limit_epochs(tf.constant([1, 2]), 2)]], 2, allow_smaller_final_batch=True), 9)
dequeued(lambda: tf.train.shuffle_batch_join([[tf.constant(1)], [tf.constant(1)]], 2, 10, 2), 1), dequeued(lambda: tf.train.input_producer([[1, 2], [3, 4], [5, 6]], shuffle=False).dequeue_many(2), 2)
dequeued(lambda: tf.TextLineReader().read_up_to(tf.train.string_input_producer([words()], 1), 2)[1], 3)
overridden(T(3), T(3))  # no gradient
tf.clip_by_average_norm(T(2, 3), 0.1), tf.to_complex64(C([1])), tf.convert_to_tensor_or_indexed_slices([1]), tf.convert_to_tensor_or_sparse_tensor(tf.SparseTensorValue([[0]], [2], [3])).values
tf.setdiff1d([1, 2, 3, 2], [3]), tf.dimension_value(tf.dimension_at_index(tf.TensorShape([2, 3]), 1)), tf.fixed_size_partitioner(2)(shape=tf.TensorShape([5, 3]), dtype=tf.float32)
within(tf.op_scope([], None, "a"), lambda: tf.constant(1).name), within(tf.variable_op_scope([], "b"), lambda: tf.get_variable("v", []).name), within(tf.container("c"), lambda: 1)
m = tf.linalg.LinearOperatorLowerTriangular(P(3, 3)); m.to_dense(), m.matmul(T(3, 2), True), m.solve(T(3, 1)), m.log_abs_determinant(), tf.linalg.LinearOperatorDiag(T(2)).matvec(T(2))
deprecation.deprecated(None, "Don't.")(lambda: 1)(), deprecation.deprecated_argument_lookup("a", None, "b", 2), within(deprecation.silence(), lambda: 3)

# tf.contrib.predictor.from_saved_model, tf.contrib.estimator.forward_features, tf.estimator.classifier_parse_example_spec, tf.estimator.regressor_parse_example_spec: tests/conformance/tensorflow1/estimator_heads_and_tpu.py
# tf.contrib.summary.create_file_writer, tf.contrib.summary.always_record_summaries, tf.contrib.summary.never_record_summaries, tf.contrib.summary.record_summaries_every_n_global_steps, tf.contrib.summary.should_record_summaries: tests/conformance/tensorflow1/eager_metrics_and_summaries.py
# tf.contrib.summary.scalar, tf.contrib.summary.histogram, tf.contrib.summary.image, tf.contrib.eager.list_devices, tf.contrib.eager.get_optimizer_variables, tf.compat.v2.summary.create_noop_writer: tests/conformance/tensorflow1/eager_metrics_and_summaries.py
tf.sparse_placeholder(tf.float32, tf.constant([2, 3], tf.int64)).shape.as_list()

outlined(vgg.vgg_16, vgg.vgg_arg_scope(), 224), outlined(resnet_v1.resnet_v1_50, resnet_utils.resnet_arg_scope(), 33, output_stride=16)  # eager
residual(resnet_v1.resnet_v1, resnet_v1.resnet_v1_block, T(1, 17, 16, 1)), residual(resnet_v2.resnet_v2, resnet_v2.resnet_v2_block, T(1, 17, 16, 1))
outlined(vgg.vgg_a, {}, 224), outlined(vgg.vgg_19, {}, 224), outlined(resnet_v2.resnet_v2_50, resnet_v2.resnet_arg_scope(), 33)  # eager
[outlined(x, {}, 8) for x in (resnet_v1.resnet_v1_101, resnet_v1.resnet_v1_152, resnet_v1.resnet_v1_200, resnet_v2.resnet_v2_101, resnet_v2.resnet_v2_152, resnet_v2.resnet_v2_200)]  # eager
built(lambda: [resnet_v1.bottleneck(resnet_utils.subsample(T(1, 4, 4, 2), 2), 2, 1, 1).shape.as_list(), resnet_v2.bottleneck(resnet_utils.conv2d_same(T(1, 4, 4, 1), 2, 3, 2), 2, 1, 1).shape.as_list(), resnet_utils.stack_blocks_dense(T(1, 2, 2, 1), []).shape.as_list()])  # eager
