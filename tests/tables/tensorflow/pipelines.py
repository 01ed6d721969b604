"""The rarer steps of tf.data, its files, and `tf.data.experimental`."""

import sqlite3
from pathlib import Path

import tensorflow as tf


def listed(dataset):
    return list(dataset.as_numpy_iterator())


def numbers(count=6):
    return tf.data.Dataset.range(count)


def uneven():
    return tf.data.Dataset.from_tensor_slices([1, 4, 2, 5, 3, 1, 6]).map(lambda n: tf.range(n) + 1)


def sparse_parts(dataset):
    return [(x.indices, x.values, x.dense_shape) for x in dataset]


def written(name, text):
    Path(name).write_bytes(text)
    return name


def table():
    return written("a.csv", b'n,x,word,big\r\n1,0.5,"a, ""b""",1\r\n2,,"two\nlines",5000000000\r\n3,2,,7\r\n')


def examples():
    with tf.io.TFRecordWriter("e.tfrecord") as writer:
        for n in range(5):
            feature = tf.train.Feature(int64_list=tf.train.Int64List(value=[n]))
            writer.write(tf.train.Example(features={"feature": {"x": feature, "y": feature}}).SerializeToString())
    return "e.tfrecord", {name: tf.io.FixedLenFeature([], tf.int64) for name in "xy"}


def database():
    with sqlite3.connect("d.db") as connection:
        connection.executescript(
            "create table if not exists t (a, b); delete from t; insert into t values ('x', 2), ('y', 3);"
        )
    return "d.db"


def options(**settings):
    made = tf.data.Options()
    for name, value in settings.items():
        setattr(made, name, value)
    return made


def reducer():
    return tf.data.experimental.Reducer(
        lambda key: tf.zeros([0], tf.int64), lambda s, x: tf.concat([s, [x]], 0), lambda s: s * 2
    )


def faulty():
    return tf.data.Dataset.from_tensor_slices(["1", "x", "3", "", "5"]).map(tf.strings.to_number)


def shares(dataset):
    return [round(sum(x == n for x in listed(dataset.take(2000))) / 2000 * 4) for n in range(2)]


def constants():
    return [tf.data.Dataset.from_tensors(n).repeat() for n in range(2)]


listed(tf.data.Dataset.counter(3, -2, tf.int32).take(3)), listed(tf.data.experimental.Counter(1).take(2)), tf.data.Dataset.counter().cardinality()  # eager
listed(tf.data.Dataset.random(4).take(2)), listed(tf.data.experimental.RandomDataset(4).take(2))  # eager, random
d = tf.data.Dataset.random(4).take(3); e = tf.data.Dataset.random(4, True).take(3); listed(d) == listed(d), listed(e) == listed(e)  # eager
listed(numbers().scan(tf.constant(1, tf.int64), lambda s, x: (s + x, (s, x)))), listed(numbers(3).apply(tf.data.experimental.scan(tf.zeros([0], tf.int64), lambda s, x: (tf.concat([s, [x]], 0), s))))  # eager
listed(numbers(9).map(lambda x: x % 4).unique()), listed(tf.data.Dataset.from_tensor_slices(["a", "b", "a"]).apply(tf.data.experimental.unique()))  # eager
listed(faulty().ignore_errors()), listed(faulty().apply(tf.data.experimental.ignore_errors()).batch(2))  # eager
listed(numbers(11).group_by_window(lambda x: 2 - x % 3, lambda key, window: window.batch(9), 2)), listed(numbers(9).apply(tf.data.experimental.group_by_window(lambda x: x % 2, lambda key, window: window.batch(key + 2), window_size_func=lambda key: key + 2)))  # eager
listed(numbers(7).apply(tf.data.experimental.group_by_reducer(lambda x: 1 - x % 2, reducer())))  # eager
listed(uneven().bucket_by_sequence_length(lambda x: tf.shape(x)[0], [3, 5], [2, 3, 1], padding_values=-1)), listed(uneven().apply(tf.data.experimental.bucket_by_sequence_length(tf.size, [4, 8], [3, 2, 1], pad_to_bucket_boundary=True, drop_remainder=True)))  # eager
listed(numbers(9).batch(4).rebatch(3)), listed(numbers(9).batch(4).rebatch([1, 5], True)), str(numbers(8).batch(4, True).rebatch(2).element_spec)  # eager
sparse_parts(uneven().sparse_batch(4, [7])), sparse_parts(uneven().apply(tf.data.experimental.dense_to_sparse_batch(3, [6])))  # eager
c = tf.data.Dataset.from_tensor_slices(tf.constant([1, 0, 0, 0, 1, 1], tf.int64)); listed(tf.data.Dataset.choose_from_datasets([numbers(2), numbers()], c)), listed(tf.data.experimental.choose_from_datasets([numbers(2), numbers()], c))  # eager
shares(tf.data.Dataset.sample_from_datasets(constants(), [0.25, 0.75], 1)), sorted(listed(tf.data.experimental.sample_from_datasets([numbers(2), numbers(4)]))), listed(tf.data.Dataset.sample_from_datasets([numbers(2), numbers(4)], [0.0, 1.0]))  # eager
d = numbers(4).repeat().map(lambda x: tf.cast(x > 0, tf.int32)); shares(d.rejection_resample(lambda x: x, [0.75, 0.25], seed=1).map(lambda c, x: x)), shares(d.apply(tf.data.experimental.rejection_resample(lambda x: x, [0.5, 0.5], [0.25, 0.75], 1)).map(lambda c, x: c))  # eager
numbers().with_options(options(deterministic=False)).map(abs).with_options(options(experimental_slack=True)).options().deterministic, numbers().options().deterministic is None  # eager
str(numbers().window(2).element_spec), str(numbers().filter(lambda x: x > 1).skip(1)), str(tf.data.DatasetSpec(tf.TensorSpec([2])))  # eager
i = iter(numbers(1)); i.get_next_as_optional().get_value(), tf.data.experimental.get_next_as_optional(i).has_value()  # eager
d = tf.data.Dataset.zip((numbers(), numbers().map(tf.strings.as_string))); d.save("s", "GZIP"); listed(tf.data.Dataset.load("s", compression="GZIP")), tf.data.Dataset.load("s", compression="GZIP").cardinality()  # eager
tf.data.experimental.save(numbers(), "s", shard_func=lambda x: x % 2); listed(tf.data.experimental.load("s", reader_func=lambda shards: shards.flat_map(lambda x: x)))  # eager
listed(numbers(3).snapshot("s")), listed(numbers(2).apply(tf.data.experimental.snapshot("t")))  # eager
listed(numbers(3).cache("c")), listed(numbers(5).cache("c"))  # eager
listed(tf.data.experimental.CsvDataset(table(), [tf.int32, 9.5, "none"], header=True, exclude_cols=[3])), listed(tf.data.experimental.CsvDataset(written("b.csv", b"1;?\n;4"), [[7], [8]], field_delim=";", na_value="?"))  # eager
listed(tf.data.experimental.make_csv_dataset(table(), 2, label_name="n", num_epochs=1, shuffle=False)), listed(tf.data.experimental.make_csv_dataset(table(), 4, select_columns=["big", "x"], shuffle=False).take(1))  # eager
path, features = examples(); listed(tf.data.experimental.make_batched_features_dataset(path, 2, features, label_key="y", num_epochs=1, shuffle=False)), listed(tf.data.TFRecordDataset(path).batch(3).apply(tf.data.experimental.parse_example_dataset(features)))  # eager
listed(tf.data.experimental.SqlDataset("sqlite", database(), "select a, b from t", (tf.string, tf.int32)))  # eager
tf.data.experimental.TFRecordWriter("w").write(numbers(3).map(tf.strings.as_string)); listed(tf.data.TFRecordDataset("w"))  # eager
numbers().filter(lambda x: x < 2).apply(tf.data.experimental.assert_cardinality(2)).cardinality(), listed(tf.data.Dataset.from_tensor_slices({"a": [1, 2]}).apply(tf.data.experimental.pad_to_cardinality(3))), tf.data.experimental.at(numbers(), 4)  # eager
d = tf.data.experimental.from_list([([1], "a"), ([2, 3], "b")]); listed(d), str(tf.data.experimental.get_structure(d)), listed(tf.data.experimental.from_variant(tf.data.experimental.to_variant(d), d.element_spec))  # eager
tf.data.experimental.get_single_element(numbers(1)), listed(numbers().apply(tf.data.experimental.take_while(lambda x: x < 2)).apply(tf.data.experimental.enumerate_dataset(5)))  # eager
listed(numbers(3).apply(tf.data.experimental.map_and_batch(lambda x: -x, 2)).apply(tf.data.experimental.unbatch())), listed(numbers(1).apply(tf.data.experimental.shuffle_and_repeat(2, 2))), listed(numbers(3).apply(tf.data.experimental.parallel_interleave(tf.data.Dataset.range, 2)))  # eager
listed(numbers(2).apply(tf.data.experimental.copy_to_device("/cpu:0"))), listed(numbers(2).apply(tf.data.experimental.prefetch_to_device("/cpu:0")))  # eager
w = numbers(3).map(tf.strings.as_string); k = tf.constant(["2", "x"]); tf.data.experimental.index_table_from_dataset(w).lookup(k), tf.data.experimental.table_from_dataset(tf.data.Dataset.zip((w, numbers())), 1).lookup(k), tf.lookup.StaticHashTable(tf.data.experimental.DatasetInitializer(tf.data.Dataset.zip((w, w))), "?").lookup(k)  # eager
[[x.to_list() for x in window.batch(2)] for window in tf.data.Dataset.from_tensor_slices(tf.ragged.constant([[1], [2, 3], []])).window(2)]  # eager
