"""`Dataset.map` on blocks of elements must give what it gives for each element alone."""

import numpy as np
import pytest

import pangrad.dialects.tensorflow as tf
from pangrad.dialects.tensorflow.data import _vectorizing
from pangrad.dialects.tensorflow.data._elements import Blocks

Dataset = tf.data.Dataset
rng = np.random.default_rng(0)
IMAGES, LABELS = rng.random((11, 6, 4, 3), "float32"), rng.integers(4, size=11)

FUNCTIONS = {
    "broadcasting": lambda x, y: (
        x * tf.cast(y, tf.float32) + [1.0, 2.0, 3.0],
        tf.where(y > 1, x, x[0]),
        y * [[1], [2]],
    ),
    "constants": lambda x, y: (7, "word", tf.shape(x), tf.size(y), tf.zeros_like(x)),
    "axes": lambda x, y: (x[..., None], x[1:, -1], tf.transpose(x), tf.reshape(x, [-1, 2]), tf.squeeze(x[:1, :1])),
    "reductions": lambda x, y: (tf.reduce_max(x), tf.reduce_mean(x, [0, -1], True), tf.argmax(x), tf.reduce_sum(y)),
    "joining": lambda x, y: (
        tf.concat([x, IMAGES[0]], 1),
        tf.stack([y, y], -1),
        *tf.split(x, 2),
        *tf.unstack(x, axis=2),
    ),
    "padding": lambda x, y: (tf.pad(x, [[1, 0], [0, 2], [0, 0]], "REFLECT"), tf.tile(x, [1, 2, 1]), tf.reverse(x, [0])),
    "indices": lambda x, y: (
        tf.one_hot(y, 4),
        tf.one_hot([y, y], 4, axis=0),
        tf.gather(IMAGES, y),
        x[y],
        tf.gather(x, y),
    ),
    "pictures": lambda x, y: (tf.image.resize(x, (3, 5)), tf.image.per_image_standardization(x), tf.image.rot90(x)),
    "frames": lambda x, y: (tf.image.central_crop(x, 0.5), tf.image.resize_with_crop_or_pad(x, 4, 7)),
    "colours": lambda x, y: (tf.image.adjust_contrast(x, x[0, 0, 0]), tf.image.adjust_hue(x, 0.2), tf.nn.softmax(x)),
    "text": lambda x, y: tf.strings.length(tf.strings.join([tf.strings.as_string(y), tf.strings.as_string(x[0, 0])])),
    "branches": lambda x, y: x + 1 if y > 1 else -x,
    "seeded": lambda x, y: (tf.image.random_flip_left_right(x, 1), tf.random.uniform([2], seed=2)),
    "seeded crops": lambda x, y: (tf.image.random_crop(x, [3, 2, 3], 1), tf.random.normal([2], seed=2)),
    "seeded integers": lambda x, y: tf.random.uniform([3], 2, 9, tf.int32, seed=1),
    "stateless": lambda x, y: (tf.random.stateless_uniform([2], [1, 2]), tf.random.stateless_normal([2], [y, y])),
}


@pytest.mark.parametrize("name", FUNCTIONS)
def test_blocks_give_the_same(name, monkeypatch):
    def mapped():
        return Dataset.from_tensor_slices((IMAGES, LABELS)).map(FUNCTIONS[name])

    monkeypatch.setattr(_vectorizing, "_MOST_ROWS", 4)
    together = mapped()
    assert isinstance(together._variant.value, Blocks)
    with monkeypatch.context() as patch:
        patch.setattr(_vectorizing, "_MOST_ROWS", 0)
        wanted = list(mapped().batch(3).as_numpy_iterator())
    monkeypatch.setattr("pangrad.dialects.tensorflow.data._functions.BoundFunction.__call__", None)  # no going back
    for dataset in (together.batch(3), together.take(11).batch(3)):
        for found, expected in zip(*map(tf.nest.flatten, (list(dataset), wanted)), strict=True):
            assert found.dtype == expected.dtype or found.dtype is tf.string
            assert found.shape == expected.shape
            assert np.array_equal(found, expected) or np.allclose(found, expected, atol=1e-6)


def test_each_element_has_draws_of_its_own():
    tf.random.set_seed(None)
    draws = Dataset.range(50).map(lambda x: (tf.random.uniform([]), tf.image.random_crop(tf.range(999), [1])[0]))
    assert all(len(set(column.numpy())) > 30 for column in next(iter(draws.batch(50))))


def test_a_failure_keeps_its_place():
    rows = iter(Dataset.from_tensor_slices(["1", "2", "x", "4"]).map(tf.strings.to_number).map(tf.negative))
    assert [next(rows), next(rows)] == [-1, -2]
    with pytest.raises(tf.errors.InvalidArgumentError):
        next(rows)
    assert list(rows) == [-4]


def test_nothing_is_made_early_that_could_be_noticed():
    asked, shift = [], tf.Variable(0, dtype=tf.int64)
    source = Dataset.from_generator(lambda: (asked.append(n) or n for n in range(9)), tf.int64, ())
    next(iter(source.map(abs)))
    assert asked == [0]
    assert [int(shift.assign_add(x)) for x in Dataset.range(1, 4).map(lambda x: x + shift).map(abs)] == [1, 4, 11]
    assert list(Dataset.counter().filter(lambda x: x < 2).map(abs).take(2).as_numpy_iterator()) == [0, 1]


def test_errors_are_ignored_inside_a_function_too():
    rows = Dataset.from_tensor_slices([0, 7, 1]).map(lambda index: tf.gather([10, 20], index)).ignore_errors()
    assert tf.function(lambda: rows.reduce(0, tf.add))() == 30


def test_each_element_sees_tables_and_sizes_as_they_are_by_then():
    table, depth = tf.lookup.experimental.MutableHashTable(tf.int64, tf.int64, -1), tf.Variable(0)
    for turn, found in enumerate(Dataset.range(6).map(lambda x: table.lookup(x * 0))):
        assert found == turn - 1
        table.insert([0], [turn])
    for turn, found in enumerate(Dataset.range(6).map(lambda x: tf.one_hot(x, depth))):
        assert found.shape == [turn]
        depth.assign_add(1)
