"""LeNet-5 under `Model` in graph mode, on resized digits, with a callback and a metric."""

import mindspore as ms
import numpy as np
from mindspore import nn, train
from mindspore.dataset import NumpySlicesDataset, vision

ms.set_context(mode=ms.GRAPH_MODE)
rng = np.random.default_rng(0)


def digits(count):
    columns = rng.integers(0, 256, (count, 28, 28, 1), dtype="uint8"), rng.integers(0, 10, count, dtype="int32")
    rows = NumpySlicesDataset(columns, ["image", "label"], shuffle=False)
    return rows.map([vision.Resize((32, 32)), vision.Rescale(1 / 255, 0), vision.HWC2CHW()], "image").batch(32)


class Report(train.Callback):
    def on_train_step_end(self, run_context):
        state = run_context.original_args()
        if state.cur_step_num % 50 == 1:
            print(float(state.net_outputs))


net = nn.SequentialCell(
    *(nn.Conv2d(1, 6, 5, pad_mode="valid"), nn.ReLU(), nn.MaxPool2d(2, 2)),
    *(nn.Conv2d(6, 16, 5, pad_mode="valid"), nn.ReLU(), nn.MaxPool2d(2, 2)),
    *(nn.Flatten(), nn.Dense(400, 120), nn.ReLU(), nn.Dense(120, 84), nn.ReLU(), nn.Dense(84, 10)),
)
for weight in net.trainable_params():
    if weight.ndim > 1:
        weight.set_data(ms.Tensor(rng.standard_normal(weight.shape) / (weight.size / len(weight)) ** 0.5, ms.float32))
    elif "bias" in weight.name:
        weight.set_data(ms.Tensor(np.zeros(weight.shape), ms.float32))
loss_fn = nn.SoftmaxCrossEntropyWithLogits(sparse=True, reduction="mean")
model = train.Model(net, loss_fn, nn.Momentum(net.trainable_params(), 0.01, 0.9), metrics={"acc"})
model.train(2, digits(6400), callbacks=Report())
print(model.eval(digits(1280))["acc"])
