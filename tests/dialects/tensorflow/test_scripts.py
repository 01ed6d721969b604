"""A graph that is run often is repeated by scripts, which must do whatever its nodes would."""

import numpy as np
import pytest

from pangrad.core import capturing
from pangrad.dialects import tensorflow as tf
from pangrad.dialects.tensorflow.keras import Sequential, layers
from pangrad.graph.deferred import steps

RUNS = 8


@pytest.fixture
def interpreted(monkeypatch):
    """The labels of the nodes that Python has run."""
    labels, interpret = [], steps.interpret

    def noting(some, values):
        labels.extend(step.node.label for step in some)
        interpret(some, values)

    monkeypatch.setattr(steps, "interpret", noting)
    monkeypatch.setattr(capturing, "is_interrupting", lambda _: False)  # or `noting` is taken for a signal's handler
    return labels


def test_a_loop_and_its_gradient_leave_python(interpreted):
    weight = tf.Variable(np.eye(3, dtype="float32"))

    def slope(rows):
        with tf.GradientTape() as tape:
            state = rows[0]
            for turn in tf.range(1, 5):
                state = tf.tanh(state @ weight + rows[turn])
        return tape.gradient(state, weight)

    compiled, rng = tf.function(slope), np.random.default_rng(0)
    for _ in range(RUNS):
        weight.assign(rng.normal(size=(3, 3)))
        rows = tf.constant(rng.normal(size=(9, 2, 3)), tf.float32)[int(rng.integers(4)) :][:5]
        interpreted.clear()
        np.testing.assert_allclose(compiled(rows), slope(rows), rtol=1e-4, atol=1e-6)
    assert not interpreted


def test_an_input_that_was_also_a_constant_stays_an_input():
    held = tf.constant([1.0, 2.0] * 20)
    compiled = tf.function(lambda x, y: (x + held) * 2 - y)
    for _ in range(RUNS):
        compiled(held, held)
    np.testing.assert_array_equal(compiled(held * 3, held * 5), held * 3)


def test_values_that_steer_are_checked():
    limit = tf.Variable(2)

    @tf.function
    def power(x, negated):
        result = tf.ones_like(x)
        for _ in tf.range(limit):
            result *= x
        return -result if negated else result

    for count in [2] * RUNS + [3, 3, 3, 2, *range(12), *range(12)]:
        limit.assign(count)
        for negated in (False, True):
            assert float(power(tf.constant(2.0), tf.constant(negated))) == (-1) ** negated * 2**count


def test_a_branch_on_large_data_is_taken_anew():
    compiled = tf.function(lambda x: 2 * x + 1 if tf.reduce_sum(x) > 0 else x - 3)
    for sign in [1] * RUNS + [-1, 1, -1]:
        assert compiled(sign * tf.ones(100))[0] == (3 if sign > 0 else -4)


def test_draws_are_those_of_the_nodes(monkeypatch):
    def drawn():
        tf.random.set_seed(3)
        noisy = tf.function(lambda x: tf.nn.dropout(x + tf.random.normal([50]), 0.5) * tf.random.uniform([50]))
        return np.stack([noisy(tf.ones(50)) for _ in range(RUNS)])

    scripted = drawn()
    monkeypatch.setattr(steps, "_RUNS_BEFORE_CAPTURE", 1000)
    np.testing.assert_array_equal(scripted, drawn())
    assert len(np.unique(scripted, axis=0)) == RUNS


def test_writes_checks_and_effects_are_repeated():
    total, table, seen = tf.Variable([0.0, 0.0]), tf.constant([[1.0, 2.0], [3.0, 4.0]]), []

    @tf.function
    def add(rows):
        before = total.read_value()
        total.assign_add(tf.reduce_sum(tf.gather(table, rows), 0))
        tf.numpy_function(seen.append, [before], [])
        return before, total * 1

    results = [add(tf.zeros(20, tf.int32)) for _ in range(RUNS)]
    assert [[x[0] for x in pair] for pair in results] == [[20 * n, 20 * n + 20] for n in range(RUNS)]
    assert [x[0] for x in seen] == [20 * n for n in range(RUNS)]
    with pytest.raises(tf.errors.InvalidArgumentError):
        add(tf.fill([20], 2))
    assert total[0] == 20 * RUNS


def test_a_tape_outside_keeps_the_weights_that_it_saw():
    weight = tf.Variable(2.0)
    grow = tf.function(lambda: weight.assign_add(weight * 0 + 1))
    for _ in range(RUNS):
        grow()
    with tf.GradientTape() as tape:
        square = weight * weight
    grow()
    assert tape.gradient(square, weight) == 2 * (2 + RUNS)


def test_prepared_weights_follow_their_variables():
    model = Sequential([layers.Conv2D(32, 3), layers.BatchNormalization()])
    x, rng = tf.ones((1, 6, 6, 16)), np.random.default_rng(0)
    model(x)
    for turn in range(2 * RUNS):
        if turn > RUNS:
            model.set_weights([rng.random(each.shape) for each in model.get_weights()])
        np.testing.assert_allclose(model.predict(x, verbose=0), model(x), rtol=1e-4, atol=1e-5)


def test_fit_traces_once_and_learns_as_it_does_eagerly():
    rng, histories, shapes = np.random.default_rng(0), [], []
    x, y = rng.normal(size=(70, 4)), rng.integers(3, size=70)

    def noted(x):
        shapes.append(tuple(x.shape))
        return x

    for run_eagerly in (True, False):
        tf.keras.utils.set_random_seed(0)
        model = Sequential([layers.Dense(8), layers.Lambda(noted), layers.BatchNormalization(), layers.Dense(3)])
        model.build((None, 4))
        model.compile("adam", tf.keras.losses.SparseCategoricalCrossentropy(True), "accuracy", run_eagerly=run_eagerly)
        shapes.clear()
        histories.append(model.fit(x, y, batch_size=16, epochs=4, shuffle=False, verbose=0).history)
    assert shapes == [(None, 8)]
    for name in ("loss", "accuracy"):
        np.testing.assert_allclose(histories[1][name], histories[0][name], rtol=1e-3)


def test_host_steps_make_way_but_see_the_same_state(interpreted):
    weight, table = tf.Variable([1.0, 2.0]), tf.lookup.experimental.MutableHashTable(tf.string, tf.float32, 0.0)

    @tf.function
    def step(word):
        with tf.GradientTape() as tape:
            doubled, before = 2 * weight, tf.strings.as_string(weight[0], precision=0)
            shown = tf.strings.as_string(doubled[0], precision=0)
            loss = doubled * table.lookup(word) + 1
        weight.assign_add(tape.gradient(loss, weight) / 2)
        return before, shown, tf.strings.as_string(weight[0], precision=0)

    table.insert("one", 1.0)
    for turn in range(1, 2 * RUNS):
        interpreted.clear()
        assert [int(x.numpy()) for x in step(tf.constant("one"))] == [turn, 2 * turn, turn + 1]
    assert "gradient_tape" not in interpreted


@pytest.mark.parametrize("compiled", [False, True])
def test_a_gradient_sees_what_a_statistic_was_before_its_update(compiled):
    weight, scale = tf.Variable(2.0), tf.Variable(0.0, trainable=False)

    def step():
        with tf.GradientTape() as tape:
            loss = weight * scale
            scale.assign_add(1.0)
        return tape.gradient(loss, weight)

    step = tf.function(step) if compiled else step
    assert [float(step()) for _ in range(RUNS)] == list(range(RUNS))


def test_a_script_spares_a_statistic_that_a_tape_outside_needs():
    weight, scale = tf.Variable(2.0), tf.Variable(0.0, trainable=False)
    count = tf.function(lambda: scale.assign((scale + 1) * 1).read_value())
    for _ in range(RUNS):
        count()
    with tf.GradientTape() as tape:
        loss = weight * scale
    count()
    assert float(tape.gradient(loss, weight)) == RUNS


def test_a_label_out_of_range_is_an_invalid_argument_in_every_run():
    loss = tf.function(lambda x: tf.nn.sparse_softmax_cross_entropy_with_logits(x + 1, tf.ones((1, 2))) * 2)
    for _ in range(RUNS):
        loss(tf.constant([0]))
        with pytest.raises(tf.errors.InvalidArgumentError, match="Label 3"):
            loss(tf.constant([2]))


def test_what_a_handler_does_during_a_capture_is_not_repeated(monkeypatch):
    total, alarms, note = tf.Variable(0.0), tf.Variable(0.0), capturing.Capture._add
    step, one, pending = tf.function(lambda x: total.assign_add(x * 2 + 1).read_value()), tf.ones(()), [True]

    def interrupted(capture, x, kind, follows):
        if kind == "computed" and pending and pending.pop():
            alarms.assign_add(one)
        return note(capture, x, kind, follows)

    monkeypatch.setattr(capturing.Capture, "_add", interrupted)
    for _ in range(RUNS):
        step(one)
    assert (float(alarms), float(total)) == (1, 3 * RUNS)
