"""Control flow, checks, text, files and settings."""

import tensorflow as tf
import contextlib
import io
import os
from tensorflow.python.client import device_lib
from tensorflow.python.tools import inspect_checkpoint


def parts(x):
    return [x.values, x.row_splits] if isinstance(x, tf.RaggedTensor) else [x.indices, x.values, x.dense_shape]


def refused(function, *args):
    try:
        function(*args)
    except (tf.errors.InvalidArgumentError, ValueError, TypeError):
        return True
    return False


def written(path, text="ab"):
    with tf.io.gfile.GFile(path, "w") as file:
        file.write(text)
    return path


def example():
    feature = tf.train.Feature(float_list=tf.train.FloatList(value=[1, 2]))
    return tf.train.Example(features=tf.train.Features(feature={"a": feature})).SerializeToString()


@tf.custom_gradient
def steep(x):
    return x * 2, lambda grad: grad * 5


def within(block, function):
    with block:
        return function()


def traced(function, *args):
    return tf.function(function)(*args)


def table_gradient(table, indices):
    variable = tf.Variable(table)

    def gradient():
        with tf.GradientTape() as tape:
            rows = tf.gather(tf.identity(variable), indices)
        found = tape.gradient(rows, variable)
        return found.values, found.indices

    return gradient(), traced(gradient)


def imported():
    with tf.Graph().as_default() as graph:
        tf.multiply(tf.constant(2.0), 3.0, name="out")
    return traced(lambda: tf.graph_util.import_graph_def(graph.as_graph_def(), return_elements=["out:0"]))


def inspected():
    path = tf.train.Checkpoint(weight=tf.Variable([1.0, 2.0])).write("saved")
    with contextlib.redirect_stdout(io.StringIO()) as text:
        inspect_checkpoint.print_tensors_in_checkpoint_file(path, "weight/.ATTRIBUTES/VARIABLE_VALUE", False)
    return text.getvalue()


def summaries():
    with tf.summary.create_file_writer("log").as_default():
        tf.summary.experimental.set_step(3)
        done = [tf.summary.scalar("a", 1.0), tf.summary.histogram("b", [1.0]), tf.summary.text("c", "x")]
        done += [tf.summary.image("d", tf.zeros([1, 2, 2, 3])), tf.summary.experimental.get_step()]
        with tf.summary.record_if(False):
            done.append(tf.summary.scalar("a", 2.0))
        tf.summary.flush()
    return done


tf.cond(T() > 0, lambda: T(2) * 2, lambda: T(2))
tf.case([(T() < 0, lambda: T(2)), (P() > 0, lambda: T(2) * 3)], lambda: T(2))
tf.switch_case(C(1, "int32"), [lambda: T(2), lambda: T(2) * 3])
tf.while_loop(lambda i, x: i < 5, lambda i, x: (i + 1, x * x), (0, U(2)), maximum_iterations=2)
tf.map_fn(lambda row: row * row[0], T(3, 2)), tf.vectorized_map(lambda pair: pair[0] + pair[1], (T(3, 2), T(3)))
tf.scan(lambda total, row: total * row, T(3, 2), reverse=True)
tf.foldl(lambda total, row: total * 2 + row, T(3, 2)), tf.foldr(lambda total, row: total * 2 + row, T(3, 2), T(2))
steep(T(2)), tf.recompute_grad(tf.sin)(T(2))
tf.py_function(lambda x: x * x, [T(2)], tf.float32)  # by value
tf.numpy_function(np.cumsum, [C([1, 2])], tf.float32)  # by value
traced(lambda x: tf.gradients(x * x * x, [x]), T(2))
tf.autograph.set_verbosity(0); tf.autograph.experimental.do_not_convert(tf.abs)(T(2))
# tf.autograph.to_graph, tf.autograph.experimental.set_loop_options: tests/dialects/tensorflow/test_core.py
table_gradient(C([[1, 2], [3, 4], [5, 6]]), C([2, 0], "int32"))  # eager
tf.executing_eagerly(), tf.inside_function(), traced(lambda: [tf.inside_function(), within(tf.init_scope(), tf.executing_eagerly)])
within(tf.name_scope("a"), lambda: within(tf.name_scope("b"), tf.get_current_name_scope))
x = T(2); within(tf.control_dependencies([tf.group(x, tf.no_op())]), lambda: x + 1), within(tf.device("/CPU:0"), lambda: x * 2)
tf.get_static_value(tf.constant([1, 2])).tolist(), tf.type_spec_from_value(T(2, 3)).shape.as_list()
imported()
items = tf.TensorArray(tf.float32, 2, clear_after_read=False).write(0, T(2)).write(1, T(2)); items.read(1), items.size(), items.concat()
v = tf.Variable(C([1, 2, 3])); v.scatter_mul(tf.IndexedSlices([2.0], [1])); v.scatter_nd_max([[0]], [5.0]); v.assign_sub([1, 1, 1]); v.read_value()  # eager
tf.constant_initializer([1, 2])([2], tf.float32), tf.zeros_initializer()([1]), tf.ones_initializer()([1], tf.int32)
tf.nest.flatten({"b": 1, "a": (2, [3])}), tf.nest.pack_sequence_as({"b": 0, "a": (0, 0)}, [1, 2, 3]), tf.nest.is_nested("ab")
tf.nest.map_structure(lambda a, b: a + b, {"a": [1, 2]}, {"a": [3, 4]}), refused(tf.nest.assert_same_structure, [1], (1,))
tf.nest.flatten([tf.sparse.from_dense([0, 1])], expand_composites=True)

tf.print(); refused(tf.Assert, False, [1]), refused(tf.Assert, True, [1]), tf.debugging.set_log_device_placement(False)
[refused(check, [1, 2], [1, 3]) for check in (tf.assert_equal, tf.debugging.assert_none_equal, tf.assert_less, tf.debugging.assert_less_equal, tf.assert_greater, tf.debugging.assert_greater_equal)]
[refused(check, [0, 1]) for check in (tf.debugging.assert_positive, tf.debugging.assert_non_negative)], refused(tf.assert_rank, [1], 2)
refused(tf.debugging.assert_near, 1.0, 1.1), refused(tf.debugging.assert_near, 1.0, 1.1, 0.2), refused(tf.debugging.assert_all_finite, [inf], "bad")
tf.debugging.check_numerics(T(2), "bad")

tf.strings.lower(["AÄ"]), tf.strings.upper(["aä"], "utf-8"), tf.strings.strip([" a "]), tf.strings.length(["aä"], "UTF8_CHAR")
tf.strings.substr(["hello"], 1, 3), tf.strings.regex_replace(["aXbX"], "X", "-", False), tf.strings.regex_full_match(["ab", "b"], "a.")
tf.strings.to_number(["12", "-3"], tf.int32), tf.strings.join([["a", "b"], "c"], "-")
tf.strings.reduce_join([["a", "b"], ["c", "d"]], -1, True, "+"), tf.strings.reduce_join([["a", "b"]], keepdims=True)
tf.as_string([1.5, 1e-7]), tf.as_string([1.5], 2, scientific=True), tf.as_string([1.5, 1e-7], shortest=True), tf.as_string([True])
tf.as_string([7, -12], width=4, fill="0"), tf.as_string([1.25], 1, width=6)
parts(tf.strings.split(["a b c", ""], " ", 1)), parts(tf.strings.bytes_split(["ab"]))
parts(tf.strings.unicode_split([b"\xc3\xa4\xffb"], "UTF-8")), parts(tf.strings.unicode_split([b"a\xff"], "UTF-8", replacement_char=63))
tf.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer(["a", "b"], [1, 2]), -1).lookup(tf.constant(["b", "z"]))  # eager
parts(tf.ragged.constant([[1, 2], [], [3]], tf.float32)), parts(tf.ragged.constant([[[1, 2]], [[3, 4], [5, 6]]], ragged_rank=1))
parts(tf.ragged.constant([[[1, 2]], [[3, 4], [5, 6]]], inner_shape=(2,)))
parts(tf.ragged.map_flat_values(tf.square, tf.RaggedTensor.from_row_lengths(T(3), [1, 2])))
x = tf.RaggedTensor.from_row_lengths(T(3), [1, 2]); tf.reduce_mean(x, 1), tf.reduce_max(x), parts(tf.exp(x) * 2)  # by value
parts(tf.sparse.from_dense(C([[0, 1], [2, 0]])))  # by value
x = tf.sparse.reorder(tf.SparseTensor([[1, 0], [0, 2]], T(2), [2, 3])); parts(x), tf.sparse.to_dense(x, 7)  # by value
x = tf.SparseTensor([[0, 2], [1, 0]], T(2), [2, 3]); tf.sparse.sparse_dense_matmul(x, T(3, 2)), tf.sparse.sparse_dense_matmul(x, T(4, 2), True, True)  # by value

tf.io.write_file("a/b.txt", "text"); tf.io.read_file("a/b.txt"), tf.io.matching_files("a/*.txt")
tf.io.decode_raw([b"\1\0\2\0"], tf.int16, False), tf.io.decode_raw([b"\1", b"\1\2\3"], tf.uint8, fixed_length=2)
tf.io.parse_tensor(tf.io.serialize_tensor(C([[1, 2]])), tf.float32)  # by value
tf.io.decode_csv(["1;;x", '2;3.5;"y;z"'], [0, [9.0], ""], ";")
tf.io.parse_single_example(example(), {"a": tf.io.FixedLenFeature([2], tf.float32), "b": tf.io.FixedLenFeature([], tf.int64, 4)})
parts(tf.io.parse_example([example()] * 2, {"a": tf.io.VarLenFeature(tf.float32)})["a"])
tf.io.gfile.makedirs("a/b"); tf.io.gfile.mkdir("a/c"); written(tf.io.gfile.join("a", "f")); sorted(tf.io.gfile.listdir("a")), tf.io.gfile.isdir("a/b")
tf.io.gfile.copy(written("a"), "b"); tf.io.gfile.rename("b", "c"); tf.io.gfile.remove("a"); os.listdir(), tf.io.gfile.stat("c").length
tf.io.gfile.makedirs("a"); written("a/f"); found = tf.io.gfile.glob("a/*"), list(tf.io.gfile.walk("a")); tf.io.gfile.rmtree("a"); found, tf.io.gfile.exists("a")
summaries()
inspected()
device_lib.list_local_devices()[0].name
tf.experimental.dlpack.from_dlpack(tf.experimental.dlpack.to_dlpack(C([1, 2])))  # eager

tf.config.list_physical_devices("CPU"), tf.config.get_visible_devices("CPU"), tf.config.list_logical_devices("CPU")
cpu = tf.config.list_physical_devices("CPU")[0]; tf.config.experimental.get_device_details(cpu), refused(tf.config.experimental.get_memory_info, "GPU:9")
tf.config.set_soft_device_placement(True); tf.config.get_soft_device_placement(), tf.get_logger().name
tf.config.run_functions_eagerly(True); found = tf.config.functions_run_eagerly(); tf.config.experimental_run_functions_eagerly(False); found
tf.config.optimizer.set_jit(False)
sorted(key for key in tf.sysconfig.get_build_info() if key.startswith("is_")), refused(tf.distribute.cluster_resolver.TPUClusterResolver.connect, "")
traced(lambda x: tf.hessians(tf.reduce_sum(x**3) * x[0, 0], x), T(2, 2))
# tf.config.threading.get_inter_op_parallelism_threads, tf.config.threading.get_intra_op_parallelism_threads: tests/dialects/tensorflow/test_core.py
# tf.config.threading.set_inter_op_parallelism_threads, tf.config.threading.set_intra_op_parallelism_threads: tests/dialects/tensorflow/test_core.py
[refused(function, tf.config.PhysicalDevice("none", "GPU"), setting) for function, setting in [(tf.config.set_logical_device_configuration, []), (tf.config.set_visible_devices, None)]]
tf.test.is_gpu_available(min_cuda_compute_capability=(99, 0)), type(tf.test.gpu_device_name()).__name__, type(tf.test.is_built_with_cuda()).__name__
tf.distribute.has_strategy(), tf.distribute.in_cross_replica_context(), tf.distribute.get_strategy().num_replicas_in_sync, tf.distribute.get_replica_context().num_replicas_in_sync
tf.config.experimental.enable_op_determinism()
# tf.config.experimental.get_memory_growth, tf.config.experimental.set_memory_growth: tests/dialects/tensorflow/test_core.py
# tf.config.experimental.enable_tensor_float_32_execution, tf.config.experimental.tensor_float_32_execution_enabled: tests/cuda/on_gpu/test_tensor_float32.py
