# A pruned clone copies one network's weights to another, and a padded model goes through an inference file.
# Recorded with Paddle 1.8.5.
import numpy as np
from paddle import fluid
from paddle.fluid import layers

x = layers.data("x", [2])
policy, target = (
    layers.fc(x, 1, param_attr=fluid.ParamAttr(name, fluid.initializer.Constant(value)), bias_attr=False)
    for name, value in (("policy", 1.0), ("target", 3.0))
)
padded = layers.pad(policy, [0, 0, 1, 2], 0.5)
counter = layers.create_global_var([1], 0.0, "float32", True, name="counter")
layers.increment(counter)
main = fluid.default_main_program()
copying = main.clone()
with fluid.program_guard(copying):
    copied = layers.assign(main.global_block().var("policy"), main.global_block().var("target"))
copying = copying._prune([copied])

executor, feed = fluid.Executor(fluid.CPUPlace()), {"x": np.ones((1, 2), "float32")}
executor.run(fluid.default_startup_program())
print(*executor.run(main, feed, [policy, target, counter]))
executor.run(copying)
print(*executor.run(main, feed, [policy, target, counter]))

fluid.io.save_inference_model("padded", ["x"], [padded], executor)
program, _, outputs = fluid.io.load_inference_model("padded", executor)
print(*executor.run(program, feed, outputs))
