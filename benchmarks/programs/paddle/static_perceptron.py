"""A perceptron as a static program, with an executor and a clone that only tests."""

import numpy as np
import paddle
from paddle import static

paddle.enable_static()
rng = np.random.default_rng(0)
images, labels = rng.random((6400, 784), dtype="float32"), rng.integers(0, 10, (6400, 1))
image, label = static.data("image", [None, 784]), static.data("label", [None, 1], "int64")
hidden = image
for width, activation in (200, "relu"), (200, "relu"), (10, None):
    first = paddle.nn.initializer.Assign(rng.standard_normal((hidden.shape[1], width), dtype="float32") * 0.05)
    hidden = static.nn.fc(hidden, width, weight_attr=paddle.ParamAttr(initializer=first), activation=activation)
loss, accuracy = paddle.nn.functional.cross_entropy(hidden, label), paddle.metric.accuracy(hidden, label)
test = static.default_main_program().clone()
paddle.optimizer.Adam(0.001).minimize(loss)
executor = static.Executor(paddle.CPUPlace())
executor.run(static.default_startup_program())
for _ in range(10):
    for start in range(0, 6400, 64):
        feed = {"image": images[start : start + 64], "label": labels[start : start + 64]}
        value, _ = executor.run(feed=feed, fetch_list=[loss, accuracy])
        if start % 1280 == 0:
            print(float(value))
    executor.run(test, {"image": images[:1000], "label": labels[:1000]}, [accuracy])
