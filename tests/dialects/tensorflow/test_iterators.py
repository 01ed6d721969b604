"""Iterators where TensorFlow itself can't be asked: older checkpoints, refusals and threads."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import pangrad.dialects.tensorflow as tf
from pangrad.core.errors import UnsupportedError
from pangrad.data import Pipeline

Dataset = tf.data.Dataset


def numbers(rows):
    return [int(x) for x in rows]


def test_an_iterator_that_was_saved_as_a_count_alone_goes_on():
    tf.random.set_seed(None)
    rows = iter(Dataset.range(8).shuffle(8, seed=1).repeat(2))
    tf.train.Checkpoint(rows=rows).read(Path(__file__).parent / "files" / "iterator_version_1").assert_consumed()
    assert numbers(rows) == [4, 6, 0, 5, 4, 0, 1, 6, 7, 2, 3]


def test_inner_shuffles_random_ops_and_later_epochs_are_restored(tmp_path):
    def make():
        captured = Dataset.range(9).shuffle(9)
        inner = Dataset.range(3).shuffle(3).flat_map(lambda n: Dataset.range(n, 9).shuffle(9).concatenate(captured))
        return inner.map(lambda x: 100 * x + tf.random.uniform([], 0, 99, tf.int64))

    data, again = make(), make()
    numbers(data)
    rows, restored = iter(data), iter(again)
    next(rows)
    tf.train.Checkpoint(rows=restored).read(tf.train.Checkpoint(rows=rows).write(tmp_path / "c"))
    assert numbers(restored) == numbers(rows)
    outer = Dataset.range(20).shuffle(20), Dataset.range(20).shuffle(20)
    tf.train.Checkpoint(x=iter(outer[1])).read(tf.train.Checkpoint(x=iter(outer[0])).write(tmp_path / "c"))
    assert numbers(outer[0]) == numbers(outer[1])


def test_an_iterator_of_other_shuffles_is_refused(tmp_path):
    path = tf.train.Checkpoint(rows=iter(Dataset.range(3).shuffle(3))).write(tmp_path / "c")
    with pytest.raises(ValueError, match="other shuffles"):
        tf.train.Checkpoint(rows=iter(Dataset.range(3))).read(path)


def test_an_interrupted_iterator_does_not_pass_for_an_ended_one():
    def interrupted():
        raise KeyboardInterrupt

    rows = iter(Dataset.from_generator(interrupted, tf.int32))
    with pytest.raises(KeyboardInterrupt):
        next(rows)
    with pytest.raises(UnsupportedError, match="interrupted"):
        next(rows)


def test_threads_share_an_iterator():
    rows = iter(Dataset.range(400).map(lambda x: x + 0).prefetch(1))
    with ThreadPoolExecutor(4) as pool:
        assert sorted(x for part in pool.map(numbers, [rows] * 4) for x in part) == list(range(400))


def test_a_native_pipeline_may_be_thousands_of_steps_deep():
    pipeline = Pipeline(range(2))
    for _ in range(2000):
        pipeline = pipeline.map(lambda x: x + 1).take(5)
    assert list(pipeline) == [2000, 2001]


def test_a_dataset_that_tensorflow_saved_loads():
    rows = list(Dataset.load(Path(__file__).parent / "files" / "dataset_of_2_15").as_numpy_iterator())
    assert [(x["a"], x["b"], y.tolist()) for x, y in rows] == [(n, b"x", [1, 1]) for n in range(7)]


def test_a_cache_file_appears_only_after_a_whole_pass(tmp_path):
    rows = iter(Dataset.range(4).cache(str(tmp_path / "cache")))
    next(rows)
    assert not (tmp_path / "cache.records").exists()
    assert numbers(rows) == [1, 2, 3]
    assert [path.name for path in tmp_path.iterdir()] == ["cache.records"]


def test_a_graph_may_compute_what_a_window_is_padded_with():
    v1 = tf.compat.v1
    with tf.Graph().as_default(), v1.Session() as session:
        fill, size = v1.placeholder(tf.int64, []), v1.placeholder(tf.int64, [])
        rows = Dataset.range(1, 3).map(tf.range)
        batches = rows.group_by_window(lambda x: 0, lambda _, window: window.padded_batch(size, [None], fill), size)
        iterator = v1.data.make_initializable_iterator(batches)
        session.run(iterator.initializer, {fill: 9, size: 2})
        assert session.run(iterator.get_next()).tolist() == [[0, 9], [0, 1]]
