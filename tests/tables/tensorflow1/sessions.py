"""Collections, scopes, checkpoints, stored graphs, inputs and the other services of a 1.x program."""

import logging
import os

import tensorflow as tf
from tensorflow.contrib import eager as tfe
from tensorflow.contrib.learn.python.learn.datasets import mnist
from tensorflow.python.training import moving_averages


def started():
    session = tf.Session()
    session.run([tf.global_variables_initializer(), tf.local_variables_initializer(), tf.tables_initializer()])
    return session


def names(things):
    return [x.name for x in things]


def within(scope, function):
    with scope:
        return function()


def elsewhere(function):
    with tf.Graph().as_default():
        return function()


def saved(step=None):
    """A checkpoint of one variable, `w`."""
    return elsewhere(lambda: tf.train.Saver([tf.Variable([1.0, 2.0], name="w")]).save(started(), "./model", step))


def doubling():
    x = tf.placeholder(tf.float32, [None], "x")
    return x, tf.multiply(x, tf.Variable(2.0, name="w"), "y")


def dequeued(fetches, count):
    session, coordinator = started(), tf.train.Coordinator()
    threads = tf.train.start_queue_runners(session, coordinator)
    results = [session.run(fetches) for _ in range(count)]
    coordinator.request_stop()
    coordinator.join(threads)
    return results


def elements(dataset, count):
    iterator, session = tf.data.make_initializable_iterator(dataset), tf.Session()
    element = iterator.get_next()
    session.run(iterator.initializer)
    return [session.run(element) for _ in range(count)]


def tags(summary):
    return [(x.tag, x.simple_value, x.histo.num, x.image.width) for x in tf.Summary.FromString(started().run(summary)).value]


def write(path, text):
    with tf.gfile.Open(path, "w") as file:
        file.write(text)


def logged(function):
    lines, handler, logger = [], logging.Handler(), logging.getLogger("tensorflow")
    handler.emit, logger.handlers, before = lambda record: lines.append(record.getMessage()), [handler], logger.handlers
    handler.setLevel(logging.ERROR)
    function()
    logger.handlers = before
    return lines


def trained(optimizer):
    x = tf.Variable([1.0, -2.0], name="x")
    step, session = optimizer.minimize(tf.reduce_sum(x**4)), started()
    return [session.run(step) or session.run(x) for _ in range(3)], names(optimizer.variables())


def eagerly(function):
    """The result of a function that runs in eager code."""
    return tf.py_function(function, [], tf.float32)


tf.add_to_collection("a", 1); tf.add_to_collections(["a", "b"], 2); tf.get_collection_ref("b").append(3); tf.get_collection("a"), tf.get_collection("b")
tf.get_variable("a/w", [2]); tf.get_variable("b", [], trainable=False, collections=["variables", "model_variables"]); tf.get_local_variable("c", [1]); names(tf.global_variables("a")), names(tf.local_variables()), names(tf.trainable_variables()), names(tf.model_variables()), names(tf.all_variables())
x, y, session = tf.Variable(1.0, name="x"), tf.Variable(1.0, name="y"), tf.Session(); session.run(tf.variables_initializer([x])); session.run([tf.is_variable_initialized(x), tf.report_uninitialized_variables()])
x = tf.Variable(1.0, name="x"); average = tf.train.ExponentialMovingAverage(0.5); step = average.apply([x]); session = started(); session.run(tf.assign(x, 3.0)); session.run(step); session.run(average.average(x)), names(tf.moving_average_variables())
x = tf.Variable([0.0, 0.0], name="x"); step = moving_averages.assign_moving_average(x, [1.0, 2.0], 0.5); started().run(step), names(tf.global_variables())
within(tf.variable_scope("a", regularizer=tf.nn.l2_loss), lambda: (tf.get_variable_scope().name, tf.get_variable("w", [1], regularizer=tf.no_regularizer).name)), tf.losses.get_regularization_losses()
within(tf.name_scope(None, "default"), lambda: tf.constant(1).name), within(tf.colocate_with(tf.constant(1)), lambda: tf.constant(2))
f = tf.make_template("f", lambda x, k: x * tf.get_variable("w", initializer=k), k=2.0); f(T(2)), f(T(2)), names(tf.global_variables())
session = tf.Session(); tf.get_default_session(), within(session.as_default(), tf.get_default_session) is session, session.graph is tf.get_default_graph()
tf.enable_v2_tensorshape(); new = type(tf.TensorShape([2])[0]).__name__; tf.disable_v2_tensorshape(); new, type(tf.TensorShape([2])[0]).__name__
tf.enable_resource_variables(), tf.disable_resource_variables(), tf.enable_control_flow_v2(), tf.disable_control_flow_v2(), tf.enable_tensor_equality(), tf.disable_tensor_equality()
# tf.enable_eager_execution, tf.disable_eager_execution, tf.enable_v2_behavior, tf.disable_v2_behavior, tf.reset_default_graph, tf.executing_eagerly_outside_functions, tf.app.run, tf.logging.flush: tests/dialects/tensorflow/test_version_1.py

trained(tf.train.GradientDescentOptimizer(0.01)), elsewhere(lambda: trained(tf.train.MomentumOptimizer(0.01, 0.9, use_nesterov=True)))
trained(tf.train.AdamOptimizer(0.1, 0.8)), elsewhere(lambda: trained(tf.train.RMSPropOptimizer(0.1, momentum=0.5, centered=True)))
trained(tf.train.AdagradOptimizer(0.1)), elsewhere(lambda: trained(tf.train.AdadeltaOptimizer(1.0))), elsewhere(lambda: trained(tf.train.FtrlOptimizer(0.1)))
tf.train.get_global_step(), tf.train.create_global_step().name, tf.train.global_step(started(), tf.train.get_or_create_global_step())
step = tf.assign_add(tf.train.get_or_create_global_step(), 1); session = tf.train.MonitoredTrainingSession(checkpoint_dir="run", save_summaries_steps=None, log_step_count_steps=None); within(session, lambda: [session.run(step), session.run(step)]), tf.train.latest_checkpoint("run")
path = saved(3); path, tf.train.checkpoint_exists(path), tf.train.remove_checkpoint(path), tf.train.checkpoint_exists(path)
tf.train.update_checkpoint_state(".", "b", ["a"], "state", [1.0, 2.0], 0.5); state = tf.train.get_checkpoint_state(".", "state"); list(state.all_model_checkpoint_paths), list(state.all_model_checkpoint_timestamps), state.last_preserved_timestamp
x = tf.get_variable("v", [2]); tf.train.init_from_checkpoint(saved(), {"w": "v"}); started().run(x)
x = tf.get_variable("v", [2]); tf.train.warm_start(saved(), var_name_to_prev_var_name={"v": "w"}); started().run(x)
x, session = tf.get_variable("w", [2]), tf.Session(); tf.contrib.framework.assign_from_checkpoint_fn(saved(), [x])(session); session.run(x)
path, session = saved(), tf.Session(); tf.train.import_meta_graph(path + ".meta", import_scope="old").restore(session, path); session.run("old/w:0")
doubling(); meta = tf.train.export_meta_graph("graph.meta", collection_list=["variables"]); list(meta.collection_def), elsewhere(lambda: tf.train.import_meta_graph("graph.meta") and names(tf.global_variables()))
doubling(); tf.train.write_graph(tf.get_default_graph(), "out", "graph.pb", False), os.listdir("out")
doubling(); frozen = tf.graph_util.convert_variables_to_constants(started(), tf.get_default_graph().as_graph_def(), ["y"]); tf.import_graph_def(frozen, {"x:0": T(2)}, ["y:0"])
doubling(); [node.name for node in tf.graph_util.extract_sub_graph(tf.get_default_graph().as_graph_def(), ["x"]).node]
x, y = doubling(); tf.saved_model.simple_save(started(), "out", {"x": x}, {"y": y}); session = tf.Session(graph=tf.Graph()); within(session, lambda: (list(tf.saved_model.load(session, ["serve"], "out").signature_def), session.run("y:0", {"x:0": [3]})))
x, y = doubling(); str(tf.saved_model.predict_signature_def({"x": x}, {"y": y})), str(tf.saved_model.build_signature_def({"x": tf.saved_model.build_tensor_info(x)}, method_name="m"))
x, y = doubling(); texts = tf.placeholder(tf.string, [None], "texts"); str(tf.saved_model.regression_signature_def(texts, y)), sorted(tf.saved_model.classification_signature_def(texts, texts, y).outputs)
tf.negative(tf.identity(tf.constant(1.0, name="one")), name="out"); [(node.name, list(node.input)) for node in tf.graph_util.remove_training_nodes(tf.get_default_graph().as_graph_def()).node]
# tensorflow_hub.load, tensorflow_hub.resolve: tests/dialects/tensorflow/test_exports.py

tags(tf.summary.merge([tf.summary.scalar("a b", 1.0, family="f"), tf.summary.histogram("h", [1.0, 2.0])]))
tf.summary.image("i", tf.ones([2, 2, 2, 1]), 2); tf.summary.text("t", tf.constant("hi")); tags(tf.summary.merge_all())
writer = tf.summary.FileWriter("log"); writer.add_summary(started().run(tf.summary.scalar("a", 2.0)), 7); writer.close(); [(event.step, x.simple_value) for event in tf.train.summary_iterator(tf.gfile.Glob("log/*")[0]) for x in event.summary.value]
writer = tf.python_io.TFRecordWriter("r"); writer.write(b"one"); writer.close(); list(tf.python_io.tf_record_iterator("r"))
tf.gfile.MakeDirs(dirname="a/b"); tf.gfile.MkDir(dirname="c"); write("a/f", "hi"); tf.gfile.Copy(oldpath="a/f", newpath="c/g"); tf.gfile.Rename(oldname="c/g", newname="c/h"); tf.gfile.ListDirectory(dirname="c"), tf.gfile.Stat(filename="c/h").length, tf.gfile.IsDirectory(dirname="a"), [x[0] for x in tf.gfile.Walk("a", in_order=False)]
write("f", "hi"); tf.gfile.MkDir("a"); tf.gfile.Remove(filename="f"); tf.gfile.DeleteRecursively(dirname="a"); tf.gfile.Exists(filename="f"), tf.gfile.Glob(filename="./*")
logged(lambda: [tf.logging.log_every_n(40, "n%d", 2, n) for n in range(4)]), logged(lambda: tf.logging.log_first_n(40, "never", 0)), logged(lambda: tf.logging.log_if(40, "%s", True, "yes"))
name = "flag_%d" % len(list(tf.flags.FLAGS)); tf.flags.DEFINE_string(flag_name=name + "s", default_value="a", docstring=""); tf.flags.DEFINE_integer(name + "i", 1, "", lower_bound=0); tf.flags.DEFINE_float(name + "f", 0.5, ""); tf.flags.DEFINE_boolean(name + "b", True, ""); [tf.flags.FLAGS[name + kind].value for kind in "sifb"]
tf.compat.as_text(b"a"), tf.compat.as_bytes("a"), tf.compat.as_str_any(1), tf.compat.path_to_str("a")

dequeued(tf.train.batch(tf.train.slice_input_producer([[1, 2, 3], [4.0, 5.0, 6.0]], shuffle=False), 2), 2)
dequeued(tf.train.range_input_producer(3, shuffle=False).dequeue(), 4), dequeued(tf.train.shuffle_batch([[1, 1]], 2, 8, 2, enqueue_many=True), 1)
write("a.txt", "head\none\n"); dequeued(tf.TextLineReader(1).read(tf.train.string_input_producer(tf.train.match_filenames_once("./*.txt"))), 1)
data = tf.data.Dataset.range(3).batch(2); str(tf.data.get_output_types(data)), tf.data.get_output_shapes(data).as_list(), tf.data.get_output_classes(data).__name__, tf.data.make_one_shot_iterator(data).get_next()
elements(tf.data.Dataset.range(5).apply(tf.contrib.data.batch_and_drop_remainder(2)).apply(tf.contrib.data.unbatch()), 4)
elements(tf.data.Dataset.range(5).apply(tf.contrib.data.map_and_batch(lambda x: x * 2, 3)), 2), elements(tf.data.Dataset.range(1).apply(tf.contrib.data.shuffle_and_repeat(2, 2)), 2)
elements(tf.data.Dataset.range(2).apply(tf.contrib.data.parallel_interleave(lambda x: tf.data.Dataset.from_tensors(x).repeat(2), 2)), 4)
dequeued(tf.estimator.inputs.numpy_input_fn({"x": np.arange(3)}, np.ones(3), 2, 2, False)(), 3)
mnist.dense_to_one_hot(np.array([1, 0]), 3)
# tf.estimator.inputs.pandas_input_fn: tests/dialects/tensorflow/test_checkpoints_and_estimators.py
# mnist.read_data_sets: tests/conformance/tensorflow1/queues_flags_summaries.py

eagerly(lambda: tfe.gradients_function(lambda x, y: x * x * y, [0])(3.0, 2.0)[0]), eagerly(lambda: tfe.value_and_gradients_function(lambda x: x * x)(3.0)[0])
eagerly(lambda: (lambda w: tfe.implicit_gradients(lambda: w * w)()[0][0] + tfe.implicit_value_and_gradients(lambda: w * w)()[0])(tfe.Variable(3.0)))
eagerly(lambda: next(tfe.Iterator(tf.data.Dataset.from_tensors(2.0)))), tfe.num_gpus() >= 0
# tf.with_dependencies, tf.hessians, tf.train.replica_device_setter, tf.contrib.tensorboard.plugins.projector.visualize_embeddings: tests/conformance/tensorflow1/old_projects_save_and_resume.py
