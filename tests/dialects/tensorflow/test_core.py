import copy
import gc
import threading
import types
import weakref

import numpy as np
import pytest

from pangrad.dialects import tensorflow as tf
from pangrad.dialects.tensorflow._framework.graph import symbols_to_run
from pangrad.dialects.tensorflow._ops.operators import bind_operators
from pangrad.formats.events import read_events
from pangrad.graph import deferred


def run(graph, session, fetch, feeds=()):
    with graph.running(session):
        return deferred.run(symbols_to_run(fetch), feeds)


def test_a_graph_names_its_nodes_and_keeps_values_in_each_session():
    with tf.Graph().as_default() as graph:
        x = graph.placeholder(tf.TensorSpec([None, 2]), "x")
        with tf.name_scope("head"):
            w = tf.Variable([[1.0], [2.0]])
            first, second = tf.matmul(x, w), tf.matmul(x, w)
        (slope,) = tf.gradients(first * second, w)
        step = w.assign_sub(slope)
    assert (w.name, first.name, second.name) == ("head/Variable:0", "head/MatMul:0", "head/MatMul_1:0")
    assert graph.get_tensor_by_name("head/MatMul_1:0").shape == [None, 1]
    assert graph.get_collection("trainable_variables") == [w]
    one, other = types.SimpleNamespace(state={}), types.SimpleNamespace(state={})
    run(graph, one, w.initializer)
    assert run(graph, one, step, [(x, [[1, 1]])])[0].numpy().tolist() == [[-5], [-4]]
    with pytest.raises(tf.errors.FailedPreconditionError, match="head/Variable"):
        run(graph, other, first, [(x, [[1, 1]])])
    with pytest.raises(tf.errors.InvalidArgumentError, match="must be fed"):
        run(graph, one, first)


def test_another_symbolic_class_takes_over_a_call():
    class Foreign:
        def __tf_op__(self, function, args, kwargs):
            return function.__name__

    bind_operators(Foreign)
    x = tf.ones(2)
    assert [x + Foreign(), Foreign() * 2, tf.stack([x, Foreign()]), tf.reshape(x, [Foreign()])] == [
        "add", "multiply", "_stack", "reshape",
    ]  # fmt: skip


@pytest.mark.parametrize("read", [tf.identity, tf.convert_to_tensor, tf.transpose, tf.stop_gradient, lambda v: v[:]])
@pytest.mark.parametrize("wrap", [lambda f: f, tf.function], ids=["eager", "traced"])
def test_no_result_shares_a_variables_memory(read, wrap):
    v = tf.Variable([1.0, 2.0])

    def read_then_write():
        value = read(v)
        v.assign_add([1.0, 1.0])
        return value

    assert wrap(read_then_write)().numpy().tolist() == [1, 2]
    assert copy.deepcopy(v).numpy().tolist() == [2, 3]


class Base:
    def shift(self, x):
        return x + 1


class Child(Base):
    __limit = 3

    def shift(self, x):
        if x > self.__limit:
            x = super().shift(x)
        return x


def nested_jumps(n):
    total = 0
    for i in range(n):
        j = 0
        while True:
            j += 1
            if j > i:
                break
            if (i + j) % 3 == 0:
                continue
            total += j
            if total > 12:
                return -total
    return total


def loop_else(n):
    for candidate in (2, 3):
        if n % candidate == 0:
            break
    else:
        n = n * 10
    return n


def cleans_up(n):
    try:
        if n > 2 or not n > 0:
            return n
    finally:
        n = n + 100
    return max(n, 101) if n != 102 else -n


@pytest.mark.parametrize("function", [nested_jumps, loop_else, cleans_up, Child().shift])
def test_rewritten_control_flow_agrees_with_python(function):
    traced = tf.function(function)
    for n in (0, 1, 2, 5, 9):
        assert int(traced(tf.constant(n))) == int(traced(n)) == function(n)


def one_sided(x):
    if x > 0:
        y = x
    return y + 1


def leaks(x):
    kept = []
    for _ in tf.range(x):
        kept.append(x + 1)
    return kept[0] * 2


@pytest.mark.parametrize(("function", "message"), [(one_sided, "'y' must have a value"), (leaks, "out of scope")])
def test_a_value_that_a_run_may_lack_is_refused(function, message):
    with pytest.raises(ValueError, match=message):
        tf.function(function)(tf.constant(1))


def test_a_traced_method_lets_its_object_go():
    class Holder:
        @tf.function
        def twice(self, x):
            return x * 2

    holder = Holder()
    assert int(holder.twice(tf.constant(2))) == 4
    reference = weakref.ref(holder)
    del holder
    gc.collect()
    assert reference() is None


def test_rows_in_memory_are_shuffled_as_any_stream_is():
    rows = tf.data.Dataset.from_tensor_slices((np.arange(23), np.arange(23).astype(str)))
    quick, general = (
        [
            [column.tolist() for column in batch]
            for batch in source.shuffle(7, seed=1).repeat(2).batch(5).as_numpy_iterator()
        ]
        for source in (rows, rows.map(lambda *row: row))
    )
    assert quick == general
    assert sorted(number for numbers, _ in quick for number in numbers) == sorted(2 * list(range(23)))


def test_prefetch_works_ahead_of_the_consumer():
    second_is_made = threading.Event()

    def numbers():
        yield 0
        second_is_made.set()
        yield 1

    elements = iter(tf.data.Dataset.from_generator(numbers, tf.int32).prefetch(tf.data.AUTOTUNE))
    assert int(next(elements)) == 0
    assert second_is_made.wait(10)


def test_a_table_is_looked_up_inside_a_dataset():
    table = tf.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer(["a", "b"], [1, 2]), default_value=-1)
    ids = tf.data.Dataset.from_tensor_slices(["b ? a", "a"]).map(lambda line: table[tf.strings.split(line)])
    assert [row.tolist() for row in ids.as_numpy_iterator()] == [[2, -1, 1], [1]]


@pytest.mark.parametrize(
    ("initializer", "mean", "spread"),
    [
        (tf.zeros_initializer(), 0, 0),
        (tf.ones_initializer(), 1, 0),
        (tf.constant_initializer(2), 2, 0),
        (tf.random_normal_initializer(1, seed=0), 1, 0.05),
        (tf.random_uniform_initializer(seed=0), 0, 0.1 / 12**0.5),
    ],
)
def test_initializers(initializer, mean, spread):
    values = initializer([50, 40], tf.float32).numpy()
    assert (values.mean(), values.std()) == pytest.approx((mean, spread), abs=0.004)


def test_bad_files_are_named(tmp_path):
    path = tmp_path / "cut.tfrecord"
    with pytest.raises(tf.errors.NotFoundError, match="cut"):
        list(tf.data.TFRecordDataset(path))
    with tf.io.TFRecordWriter(path) as writer:
        writer.write(b"whole")
    path.write_bytes(path.read_bytes()[:-1])
    with pytest.raises(tf.errors.DataLossError, match="cut"):
        list(tf.data.TFRecordDataset(path))
    with pytest.raises(tf.errors.InvalidArgumentError):
        tf.io.decode_png(b"not a picture")


def test_summaries_are_written_on_each_call_of_a_function(tmp_path):
    writer, step = tf.summary.create_file_writer(tmp_path), tf.Variable(0, dtype=tf.int64)

    @tf.function
    def log(value):
        with writer.as_default():
            tf.summary.scalar("loss", value * 2, step=step.assign_add(1))

    log(tf.constant(1.0)), log(tf.constant(2.0))
    writer.close()
    events = list(read_events(next(tmp_path.iterdir())))[1:]
    assert [(event.step, *event.summary.value[0].tensor.float_val) for event in events] == [(1, 2), (2, 4)]


def test_to_graph_rewrites_what_a_function_calls_only_if_recursive():
    def counted(limit):
        total = tf.constant(0)
        for step in tf.range(limit):
            tf.autograph.experimental.set_loop_options(maximum_iterations=3)
            total += step
        return total

    def outer(limit):
        return counted(limit)

    assert tf.function(tf.autograph.to_graph(outer), autograph=False)(tf.constant(9)) == 3
    with pytest.raises(tf.errors.OperatorNotAllowedInGraphError):
        tf.function(tf.autograph.to_graph(outer, recursive=False), autograph=False)(tf.constant(9))


def test_settings_of_threads_and_memory_are_accepted_at_any_time():
    tf.constant(1.0) + 1
    tf.config.threading.set_inter_op_parallelism_threads(1)
    tf.config.threading.set_intra_op_parallelism_threads(2)
    assert tf.config.threading.get_inter_op_parallelism_threads() == 1
    assert tf.config.threading.get_intra_op_parallelism_threads() == 2
    gpu = tf.config.PhysicalDevice("/physical_device:GPU:7", "GPU")
    tf.config.experimental.set_memory_growth(gpu, True)
    assert tf.config.experimental.get_memory_growth(gpu) is True


def test_a_name_may_stand_before_other_arguments():
    with tf.Graph().as_default():
        steps = tf.linspace([0.0], [1.0], 3, "steps", 1)
    assert (steps.name, steps.shape) == ("steps:0", [1, 3])


def test_an_identity_that_the_tape_missed_leads_to_no_variable():
    table = tf.Variable([[1.0], [2.0]])
    with tf.GradientTape(persistent=True) as tape:
        with tape.stop_recording():
            unseen = tf.identity(table)
        seen = tf.identity(table)
        missed, mixed = tf.gather(unseen, [0]), tf.gather(seen, [0]) + tf.reduce_sum(seen)
    assert tape.gradient(missed, table) is None
    assert tape.gradient(mixed, table).numpy().tolist() == [[2], [1]]


def test_a_projects_tests_run_by_their_own_main(pangrad_command, tmp_path):
    (tmp_path / "its_test.py").write_text(
        "import tensorflow as tf\n"
        "class Sums(tf.test.TestCase):\n"
        "    def test_right(self): self.assertAllClose(tf.reduce_sum([1.0, 2.0]), 3)\n"
        "    def test_wrong(self): self.assertAllEqual(tf.range(2), [0, 2])\n"
        "tf.test.main()\n"
    )
    result = pangrad_command("run", "its_test.py")
    assert result.returncode == 1
    assert "FAILED (failures=1, skipped=1)" in result.stderr and "at [1]: 1 and 2" in result.stderr
