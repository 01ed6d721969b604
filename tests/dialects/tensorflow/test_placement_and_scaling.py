"""Device names, policies, loss scaling and DLPack, none of which needs a GPU."""

import numpy as np
import pytest

from pangrad.dialects import tensorflow as tf
from pangrad.dialects.tensorflow import keras
from pangrad.dialects.tensorflow._framework.placement import parsed

LossScaleOptimizer = keras.mixed_precision.LossScaleOptimizer


@pytest.mark.parametrize(
    ("outer", "inner", "wanted"),
    [
        ("", "/gpu:1", "/device:GPU:1"),
        ("/cpu:0", "/job:localhost/replica:0/task:0/device:GPU:0", "/device:GPU:0"),
        ("/gpu:1", "/job:worker", "/device:GPU:1"),
        ("/gpu:1", "GPU", "/device:GPU:1"),
        ("/gpu:1", tf.config.PhysicalDevice("/physical_device:CPU:0", "CPU"), "/device:CPU:0"),
        ("/gpu:1", None, "None"),
    ],
)
def test_device_scopes_merge(outer, inner, wanted):
    assert str(parsed(inner, parsed(outer))) == wanted


@pytest.mark.parametrize("mode", ["eager", "function", "session"])
def test_a_dynamic_scale_skips_overflows_and_grows(mode):
    def parts():
        w, optimizer = tf.Variable(1.0), LossScaleOptimizer(keras.optimizers.legacy.SGD(0.5), True, 8, 2)
        return w, optimizer, lambda slope: optimizer.minimize(lambda: w * slope, [w])

    slopes = [np.float32(x) for x in (np.inf, 1, 2, 4)]
    if mode == "session":
        with tf.Graph().as_default(), tf.compat.v1.Session() as session:
            w, optimizer, step = parts()
            update = step(fed := tf.compat.v1.placeholder(tf.float32, ()))
            session.run(tf.compat.v1.global_variables_initializer())
            for slope in slopes:
                session.run(update, {fed: slope})
            found = session.run([w, optimizer.loss_scale, optimizer.dynamic_counter, optimizer.iterations])
    else:
        w, optimizer, step = parts()
        list(map(tf.function(step) if mode == "function" else step, slopes))
        found = [w, optimizer.loss_scale, optimizer.dynamic_counter, optimizer.iterations]
    assert list(map(float, found)) == [-2.5, 8, 1, 4]


def test_a_checkpoint_keeps_the_scale(tmp_path):
    saved, restored = (LossScaleOptimizer(keras.optimizers.SGD(), initial_scale=scale) for scale in (4, 8))
    tf.train.Checkpoint(optimizer=restored).restore(tf.train.Checkpoint(optimizer=saved).save(str(tmp_path / "c")))
    assert float(restored.loss_scale) == 4


@pytest.mark.parametrize("name", ["m.keras", "m.h5"])
def test_a_model_file_keeps_the_policy_and_the_inner_optimizer(tmp_path, name):
    model = keras.Sequential([keras.layers.Dense(1, input_shape=(2,), dtype="mixed_bfloat16")])
    model.compile(LossScaleOptimizer(keras.optimizers.Adam(), initial_scale=2), "mse")
    model.optimizer.learning_rate = 0.25
    model.train_on_batch(np.ones((2, 2)), np.ones(2))
    model.save(tmp_path / name)
    loaded = keras.models.load_model(tmp_path / name)
    assert loaded.layers[0].dtype_policy.name == "mixed_bfloat16"
    assert (float(loaded.optimizer.learning_rate), int(loaded.optimizer.iterations)) == (0.25, 1)


def test_a_capsule_shares_memory_and_is_used_once():
    array = np.arange(3.0)
    capsule = array.__dlpack__()
    shared = tf.experimental.dlpack.from_dlpack(capsule)
    assert np.shares_memory(np.from_dlpack(tf.experimental.dlpack.to_dlpack(shared)), array)
    with pytest.raises(tf.errors.InvalidArgumentError, match="only once"):
        tf.experimental.dlpack.from_dlpack(capsule)
