"""Models exported for inference, and a module whose Generator goes on after loading."""
import contextlib
import io

import numpy as np
import tensorflow as tf

np.set_printoptions(precision=4, suppress=True)
inputs = tf.keras.Input([2], name="x")
model = tf.keras.Model(inputs, tf.keras.layers.Dense(1, kernel_initializer="ones")(tf.keras.layers.Dropout(0.5)(inputs)))
archive = tf.keras.export.ExportArchive()
archive.track(model)
archive.add_endpoint("double", lambda x: 2 * model(x), [tf.TensorSpec([None, 2])])
archive.add_variable_collection("kernels", model.weights[:1])
with contextlib.redirect_stdout(io.StringIO()):
    model.export("plain")
    archive.write_out("chosen")
x = tf.constant([[1.0, 2.0]])
plain, chosen = tf.saved_model.load("plain"), tf.saved_model.load("chosen")
print(plain.serve(x).numpy(), sorted(plain.signatures), plain.signatures["serve"](x=x)["output_0"].numpy())
print(chosen.double(x).numpy(), sorted(chosen.signatures), len(chosen.kernels), len(chosen.trainable_variables))

module = tf.Module()
module.generator = tf.random.Generator.from_seed(3)
module.draw = tf.function(lambda: module.generator.normal([2]), [])
tf.saved_model.save(module, "draws")
loaded = tf.saved_model.load("draws")
print(loaded.draw().numpy(), loaded.draw().numpy())
