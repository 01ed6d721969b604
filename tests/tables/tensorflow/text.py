"""Strings, tables, queues, records, and traces."""

import tensorflow as tf
import gzip
import threading


def parts(x):
    return tf.nest.flatten(x, expand_composites=True)


def both(function, *args):
    """At once, and in a graph that knows no sizes."""
    specs = [tf.TensorSpec([None] * tf.constant(x).shape.rank, tf.constant(x).dtype) for x in args]
    return parts(function(*map(tf.constant, args))), parts(tf.function(function, specs, autograph=False)(*args))


def raised(function, *args):
    try:
        function(*args)
    except Exception as error:
        return type(error).__name__


def words():
    return tf.ragged.constant([["to", "be"], [], ["or", "not", "né"]])


def written(path, text):
    with open(path, "w") as file:
        file.write(text)
    return path


def vocabulary(path):
    index = tf.lookup.TextFileIndex
    return tf.lookup.TextFileInitializer(path, tf.string, index.WHOLE_LINE, tf.int64, index.LINE_NUMBER)


def ints(*values):
    return tf.train.Feature(int64_list=tf.train.Int64List(value=values))


def example(**features):
    return tf.train.Example(features=tf.train.Features(feature=features)).SerializeToString()


def sequence(count):
    steps = {"a": [ints(n, n + 1) for n in range(count)], "b": [ints(*range(n)) for n in range(count)]}
    lists = tf.train.FeatureLists(feature_list={key: tf.train.FeatureList(feature=x) for key, x in steps.items()})
    context = tf.train.Features(feature={"n": ints(count)})
    return tf.train.SequenceExample(context=context, feature_lists=lists).SerializeToString()


def from_a_thread(queue):
    thread = threading.Thread(target=lambda: (queue.enqueue_many([tf.range(7)]), queue.close()))
    thread.start()
    taken = queue.dequeue_many(5), queue.dequeue_up_to(5)
    thread.join()
    return taken


def through_a_runner():
    v1 = tf.compat.v1
    with tf.Graph().as_default(), v1.Session() as session:
        queue, source = v1.FIFOQueue(2, tf.int64, []), v1.data.make_one_shot_iterator(tf.data.Dataset.range(5))
        v1.train.add_queue_runner(v1.train.QueueRunner(queue, [queue.enqueue(source.get_next())]))
        rest, coordinator = queue.dequeue_up_to(9), tf.train.Coordinator()
        threads = v1.train.start_queue_runners(session, coordinator)
        values = session.run(rest)
        coordinator.request_stop()
        coordinator.join(threads)
        return values


def counting(x):
    total = tf.compat.v1.get_variable("total", initializer=1.0)
    with tf.control_dependencies([total.assign_add(x)]):
        return tf.identity(total.read_value() * tf.add(x, 1, name="more"))


def traces(calls, **options):
    shapes = []
    function = tf.function(lambda x: shapes.append(str(x.shape)), autograph=False, **options)
    return [function(x) for x in calls] and shapes


def pushed(x, tangent):
    with tf.autodiff.ForwardAccumulator(x, tangent) as accumulator:
        y = tf.sin(x) * x
    return accumulator.jvp(y)


def fails(name, *args):
    return raised(getattr(tf.test.TestCase(), name), *args)


def skips():
    case = tf.test.TestCase()
    return raised(tf.test.disable_with_predicate(lambda: True, "no")(lambda self: None), case)


both(lambda x: [tf.strings.split(x), tf.strings.split(x, " ", 1), tf.strings.bytes_split(x), tf.strings.split(x[0])], ["a b  c", "", "d"])  # eager
both(lambda x: [tf.strings.split(x, ","), tf.strings.split(tf.strings.split(x, ",")), tf.strings.unicode_split(x, "UTF-8")], [["a,b c", "é"], ["", "d"]])  # eager
w = words(); parts([tf.strings.length(w), tf.strings.upper(w), tf.strings.substr(w, 0, 1), tf.strings.join([w, "-", w]), tf.strings.regex_replace(w, "o", "0"), w == "be", [tf.strings.reduce_join(w, axis, separator="+") for axis in (0, 1, None)], tf.strings.as_string(tf.strings.length(w))])  # eager
x = ["", "Hello", "a text of more than sixteen bytes"]; tf.strings.to_hash_bucket(x, 1000), tf.strings.to_hash_bucket_fast(x, 1000), tf.strings.to_hash_bucket_strong(x, 1000, [3, 7])
parts([tf.strings.ngrams(words(), [1, 2]), tf.strings.ngrams(words(), 3, "_", ("<", ">")), tf.strings.ngrams(words(), 4, pad_values="#", padding_width=1, preserve_short_sequences=True), tf.strings.ngrams(words(), 3, preserve_short_sequences=True), tf.strings.ngrams(["a", "b", "c"], 2), tf.strings.ngrams([["a", "b"], ["c", "d"]], 2)])  # eager
tf.strings.format("{} and {}", (tf.range(10), tf.constant([["a"]]))), tf.strings.format("%", tf.constant(1.5), "%"), tf.strings.format("{}", tf.constant("a")), tf.strings.unsorted_segment_join([["a", "b"], ["c", "d"], ["e", "f"]], [1, 0, 1], 3, ":")
both(lambda x: [tf.strings.unicode_decode_with_offsets(x, "UTF-8"), tf.strings.unicode_split_with_offsets(x, "UTF-8", "ignore"), tf.strings.unicode_encode(tf.strings.unicode_decode(x, "UTF-8", replace_control_characters=True), "UTF-16-BE"), tf.strings.unicode_transcode(x, "UTF-8", "UTF-32-BE", replacement_char=63)], ["né😊\n".encode(), b"a\xffb", b""])  # eager
tf.strings.unicode_script([1, 65, 1041, 33464, 0x3042, 0x378, -5]), tf.strings.unicode_encode([[104, 105], [0xD800, 33]], "UTF-8"), raised(tf.strings.unicode_decode, b"\xff", "UTF-8", "strict")
tf.io.encode_base64(["ab?>", ""]), tf.io.decode_base64(tf.io.encode_base64("ab?>", True)), tf.io.decode_compressed(gzip.compress(b"abc"), "GZIP"), raised(tf.io.decode_base64, "a+"), tf.io.parse_example(tf.io.decode_json_example(['{"features": {"feature": {"a": {"int64List": {"value": [3]}}}}}']), {"a": tf.io.FixedLenFeature([], tf.int64)})
tf.make_ndarray(tf.make_tensor_proto([1, 2], shape=[2, 2])), tf.make_ndarray(tf.make_tensor_proto("a"))
t = tf.lookup.StaticHashTable(vocabulary(written("v", "to\r\nbe\nor\n")), -1); parts([t[words()], t.size(), t.lookup(words().to_sparse()), tf.sort(t.export()[1]), raised(t.lookup, tf.constant([1]))])  # eager
t = tf.lookup.StaticVocabularyTable(vocabulary(written("u", "to\nbe")), 3); both(lambda x: [t.lookup(x), t.size()], ["be", "x", "yy"])  # eager
raised(lambda: tf.lookup.StaticHashTable(vocabulary(written("x", "a\n\nb")), 0)), raised(lambda: tf.lookup.StaticHashTable(vocabulary("absent"), 0)), tf.lookup.StaticHashTable(tf.lookup.TextFileInitializer(written("w", "4,0.5\n7,2"), tf.int64, 0, tf.float32, 1, delimiter=","), 0.0)[tf.constant([7, 4, 1], tf.int64)]  # eager
t, u = (tf.lookup.experimental.MutableHashTable(tf.string, tf.float32, [0.0, -1.0]) for _ in "tu"); t.insert(["a", "b", "c"], [[1.0, 2.0], [3.0, 4.0], [5.0, 6.0]]); t.remove(tf.constant(["b"])); tf.train.Checkpoint(t=u).restore(tf.train.Checkpoint(t=t).save("c")).assert_consumed(); u.lookup(tf.constant(["c", "b"])), u.size()  # eager
t = tf.lookup.experimental.DenseHashTable(tf.int64, tf.int64, -1, -1, -2); t.insert_or_assign([1, 2], [5, 6]); t.erase(tf.constant([1], tf.int64)); t.lookup(tf.constant([1, 2], tf.int64))  # eager
q = tf.queue.FIFOQueue(2, tf.int32, []); from_a_thread(q), q.is_closed(), raised(q.dequeue), raised(q.enqueue, 1)  # eager
q = tf.queue.PaddingFIFOQueue(3, [tf.int32, tf.string], [[None], []], ["x", "y"]); q.enqueue({"x": [1], "y": "a"}); q.enqueue({"x": [2, 3], "y": "b"}); q.size(), q.dequeue_many(2)  # eager
q = tf.queue.PriorityQueue(3, [tf.string], [[]]); q.enqueue_many([tf.constant([5, 1, 3], tf.int64), ["a", "b", "c"]]); r = tf.queue.RandomShuffleQueue(9, 2, tf.int32, []); q.dequeue_many(3), tf.sort(tf.concat(from_a_thread(r), 0))  # eager
through_a_runner()  # eager
F = tf.io.RaggedFeature; batch = [example(v=ints(3, 1, 4, 1), n=ints(1, 3), i=ints(5, 2, 0, 1)), example(v=ints(5, 9), n=ints(2, 0, 0), i=ints(0, 4))]; features = {"v": F(tf.int64), "r": F(tf.int64, "v", [F.RowLengths("n")]), "u": F(tf.int64, "v", [F.UniformRowLength(2)]), "s": tf.io.SparseFeature("i", "i", tf.int64, 6)}; parts([tf.io.parse_example(batch, features), tf.io.parse_single_example(batch[0], features)])  # eager
context, steps = {"n": tf.io.FixedLenFeature([], tf.int64)}, {"a": tf.io.FixedLenSequenceFeature([2], tf.int64), "b": tf.io.VarLenFeature(tf.int64)}; both(lambda x: [tf.io.parse_sequence_example(x, context, steps), tf.io.parse_single_sequence_example(x[0], context, steps)], [sequence(3), sequence(1)])  # eager
traces([tf.ones([2, n]) for n in (1, 2, 3)] + [tf.ones([3, 1]), tf.ones(4)], reduce_retracing=True), traces([words(), words()[:, :1], words()[:2]])  # eager
f = tf.function(lambda a, b, c=None: {"x": a * b}, autograph=False).get_concrete_function(tf.TensorSpec([None]), 2, [words(), "a"]); str(f), str(f.function_type), [x.name for x in f.inputs[:1]], raised(f, tf.ones(2), 3)  # eager
f = tf.compat.v1.wrap_function(counting, [tf.TensorSpec([], tf.float32, "x")]); f(tf.constant(2.0)), f(tf.constant(3.0)), f.prune("x:0", ["more:0"])(tf.constant(7.0))  # eager
raised(tf.autograph.to_code, 3) is not None  # eager
x = tf.experimental.Optional.from_value((1, words())); parts([x.has_value(), x.get_value(), tf.experimental.Optional.empty(tf.TensorSpec([])).has_value(), tf.function(lambda y: y.get_value()[0], [tf.OptionalSpec(x.element_spec)], autograph=False)(x)])  # eager
pushed(T(3), T(3))  # eager, no gradient
tf.test.compute_gradient(lambda x, y: x * tf.reduce_sum(y), [C([1, 2], "float64"), C([3], "float64")])  # eager
[fails("assertAllClose", *pair) for pair in [([1.0], tf.ones(1)), ([1.0], 1.0), ({"a": [1, [2, 3]]}, {"a": [1, [2, 4]]}), (tf.ragged.constant([[1.0], []]), [[1.0], []]), (nan, nan)]], [fails("assertAllEqual", *pair) for pair in [(words(), words()), (tf.constant("a"), b"a"), (tf.zeros([2]).shape, [2]), ([1], [2])]], fails("assertAllInRange", [1, 2], 1, 2, True), fails("assertAllGreater", [1], 0), fails("assertAllInSet", [1, 3], {1, 2}), fails("assertNotAllClose", 1.0, 1.0), fails("assertShapeEqual", np.zeros(2), tf.zeros(3)), fails("assertDTypeEqual", tf.ones(1), np.float32), skips()  # eager
tf.test.is_built_with_rocm(), tf.test.is_built_with_xla(), tf.test.experimental.sync_devices(), len(tf.compat.v1.test.get_temp_dir()) > 0, tf.test.assert_equal_graph_def(tf.compat.v1.GraphDef(), tf.compat.v1.GraphDef())  # eager
x = tf.ones([2, 3]); [raised(*call) for call in [(tf.debugging.assert_negative, x), (tf.debugging.assert_non_positive, -x), (tf.debugging.assert_rank_at_least, x, 3), (tf.debugging.assert_rank_in, x, [1, 2]), (tf.debugging.assert_scalar, x), (tf.debugging.assert_type, x, tf.int32), (tf.debugging.assert_integer, x), (tf.debugging.assert_shapes, [(x, "NM"), (x[0], "M"), (x, (..., 3))]), (tf.debugging.assert_shapes, [(x, "NN")])]], tf.debugging.assert_same_float_dtype([x]).name, tf.debugging.is_numeric_tensor(x), tf.debugging.disable_traceback_filtering(), tf.debugging.enable_traceback_filtering()  # eager
parts(list(tf.data.Dataset.range(3).map(tf.range).apply(tf.data.experimental.dense_to_ragged_batch(2))))  # eager
# tf.test.main: tests/dialects/tensorflow/test_core.py
