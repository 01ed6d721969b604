"""TensorFlow programs place themselves on the GPU, and give the CPU's results."""

import numpy as np
import pytest

import pangrad.dialects.tensorflow as tf
from pangrad.dialects.tensorflow._framework.placement import Machine

v1, keras = tf.compat.v1, tf.keras
RANDOM = np.random.default_rng(0)
X, W = RANDOM.normal(size=(8, 3)).astype("float32"), RANDOM.normal(size=(3, 2)).astype("float32")
Y = X @ W[::-1]


@pytest.fixture(autouse=True)
def settings(monkeypatch):
    monkeypatch.setattr(Machine, "visible", None)
    monkeypatch.setattr(Machine, "soft_placement", True)
    yield
    keras.mixed_precision.set_global_policy(None)


def place(x):
    return x.device.rpartition("device:")[2]


def descended(steps, rate=0.1):
    """The losses of gradient descent from W, and the last weights."""
    w, losses = W, []
    for _ in range(steps):
        error = X @ w - Y
        losses.append(np.mean(error**2))
        w = w - rate * 2 * X.T @ error / error.size
    return losses, w


def dense_model(optimizer):
    model = keras.Sequential([keras.layers.Dense(2, use_bias=False, input_shape=(3,))])
    model.set_weights([W])
    model.compile(optimizer, "mse")
    return model


def test_floats_go_to_the_gpu_and_sizes_stay_on_the_host():
    x = tf.constant(X)
    assert [place(each) for each in (x, tf.zeros(2), tf.Variable(1.0), x + 1)] == ["GPU:0"] * 4
    assert [place(each) for each in (tf.shape(x), tf.range(3) + 1, tf.Variable(0), tf.constant("a"))] == ["CPU:0"] * 4
    with tf.device("/cpu:0"):
        moved = tf.identity(x)
        with tf.device("/job:localhost/device:GPU:0"):
            assert place(tf.constant(1.0)) == place(moved + 1) == "GPU:0"
    assert place(moved) == "CPU:0"
    assert moved.backing_device == moved.device
    np.testing.assert_array_equal(x.numpy(), moved)
    (batch,) = tf.data.Dataset.from_tensor_slices(x).map(lambda row: row + 1).batch(8).prefetch(1)
    assert place(batch) == "CPU:0"


def test_devices_are_listed_hidden_and_refused():
    first = tf.config.list_physical_devices("GPU")[0]
    assert tf.config.list_logical_devices("GPU")[0].name == tf.test.gpu_device_name() == "/device:GPU:0"
    name = tf.config.experimental.get_device_details(first)["device_name"]
    described = tf.python.client.device_lib.list_local_devices()[1]
    assert name in described.physical_device_desc
    with pytest.raises(NotImplementedError, match="split"):
        tf.config.set_logical_device_configuration(first, [tf.config.LogicalDeviceConfiguration(1024)] * 2)
    held = tf.constant(X)
    assert tf.config.experimental.get_memory_info("GPU:0")["current"] >= X.nbytes
    with tf.device("/GPU:99"):
        assert place(held + 1) == "GPU:0"
        tf.config.set_soft_device_placement(False)
        with pytest.raises(tf.errors.InvalidArgumentError, match="GPU:99"):
            held + 1
    with pytest.raises(tf.errors.ResourceExhaustedError):
        tf.zeros(described.memory_limit // 4 + 1)
    tf.config.set_visible_devices([], "GPU")
    assert not tf.test.is_gpu_available()
    assert place(tf.Variable(X)) == place(tf.ones(2) + X[0, :2]) == "CPU:0"


def test_a_function_takes_the_scope_of_its_call_unless_it_has_its_own():
    @tf.function
    def both(x):
        with tf.device("/CPU:0"):
            pinned = x + 1
        return pinned, x + 1

    assert list(map(place, both(X))) == ["CPU:0", "GPU:0"]
    with tf.distribute.OneDeviceStrategy("/cpu:0").scope():
        assert list(map(place, both(X))) == ["CPU:0", "CPU:0"]


@pytest.mark.parametrize("home", ["GPU:0", "CPU:0"])
def test_a_tape_trains_under_tf_function_and_its_checkpoint_moves(home, tmp_path):
    with tf.device(home):
        w = tf.Variable(W)
    optimizer = keras.optimizers.SGD(0.1)

    @tf.function
    def step(x, y):
        with tf.GradientTape() as tape:
            loss = tf.reduce_mean(tf.square(x @ w - y))
        optimizer.apply_gradients([(tape.gradient(loss, w), w)])
        return loss

    losses, trained = [step(X, Y) for _ in range(3)], descended(3)
    assert (place(w), place(losses[0])) == (home, "GPU:0")
    np.testing.assert_allclose(losses, trained[0], rtol=1e-3)
    other = "CPU:0" if home == "GPU:0" else "GPU:0"
    with tf.device(other):
        restored = tf.Variable(W)
    tf.train.Checkpoint(w=restored).restore(tf.train.Checkpoint(w=w).save(str(tmp_path / "model")))
    assert place(restored) == other
    np.testing.assert_allclose(restored, trained[1], rtol=1e-3)


def test_keras_fits_as_on_the_cpu_and_its_file_opens_there(tmp_path):
    def fitted():
        model = dense_model("adam")
        return model, model.fit(X, Y, epochs=3, shuffle=False, verbose=0).history["loss"]

    model, losses = fitted()
    model.save(tmp_path / "model.keras")
    with tf.device("/CPU:0"):
        on_cpu, wanted = fitted()
        loaded = keras.models.load_model(tmp_path / "model.keras")
        predicted = loaded.predict(X, verbose=0)
    assert [place(each.weights[0]) for each in (model, on_cpu, loaded)] == ["GPU:0", "CPU:0", "CPU:0"]
    assert [place(x) for x in model.optimizer.variables] == ["CPU:0", "GPU:0", "GPU:0"]
    np.testing.assert_allclose(losses, wanted, rtol=1e-3)
    np.testing.assert_allclose(model.predict(X, verbose=0), predicted, atol=1e-2)


@pytest.mark.parametrize(("gpus", "home"), [(1, "GPU:0"), (0, "CPU:0")])
def test_a_session_trains_where_its_config_and_the_graph_say(gpus, home):
    with tf.Graph().as_default(), v1.Session(config=v1.ConfigProto(device_count={"GPU": gpus})) as session:
        x, w = v1.placeholder(tf.float32, [None, 3]), tf.Variable(W)
        with tf.device(lambda op: "/cpu:0" if op.type == "VariableV2" else "/gpu:99"):
            pinned = tf.Variable(lambda: v1.placeholder_with_default(1.0, ()), trainable=False)
            stray = x + 1
        loss = tf.reduce_mean(tf.square(x @ w - Y))
        step = v1.train.GradientDescentOptimizer(0.1).minimize(loss)
        session.run(w.initializer)
        losses = [session.run([loss, step], {x: X})[0] for _ in range(3)]
        assert place(session.state[id(w)]) == home
        assert (w.device, pinned.device) == ("", "/device:CPU:0")
        with pytest.raises(tf.errors.InvalidArgumentError, match="soft placement is off"):
            session.run(stray, {x: X})
    np.testing.assert_allclose(losses, descended(3)[0], rtol=1e-3)


def test_a_mixed_policy_rounds_products_and_skips_steps_that_overflow():
    keras.mixed_precision.set_global_policy("mixed_float16")
    model = dense_model(keras.optimizers.SGD(0.1))
    outputs = model(X).numpy()
    np.testing.assert_array_equal(outputs, outputs.astype("float16").astype("float32"))
    model.train_on_batch(X, Y + 100)
    assert float(model.optimizer.loss_scale) == 2**14
    np.testing.assert_array_equal(model.get_weights()[0], W)
    model.compile(keras.mixed_precision.LossScaleOptimizer(keras.optimizers.SGD(0.1), True, 64, 1), "mse")
    model.train_on_batch(X, Y)
    assert float(model.optimizer.loss_scale) == 128
    np.testing.assert_allclose(model.get_weights()[0], descended(1)[1], atol=1e-2)


def test_dlpack_shares_the_gpus_memory():
    dlpack = tf.experimental.dlpack
    array = dlpack.to_dlpack(tf.constant(X))
    shared = dlpack.from_dlpack(array.__dlpack__())
    assert place(shared) == "GPU:0"
    assert dlpack.to_dlpack(shared).data.ptr == array.data.ptr
