"""LeNet under the high-level API, with a dataset, a transform and a metric."""

import numpy as np
import paddle
from paddle.vision import models, transforms

rng = np.random.default_rng(0)


class Digits(paddle.io.Dataset):
    def __init__(self, count):
        self.images = rng.integers(0, 256, (count, 28, 28), dtype="uint8")
        self.labels = rng.integers(0, 10, (count, 1))
        self.transform = transforms.Normalize([127.5], [127.5], data_format="CHW")

    def __len__(self):
        return len(self.images)

    def __getitem__(self, index):
        return self.transform(self.images[index][None].astype("float32")), self.labels[index]


class Report(paddle.callbacks.Callback):
    def on_train_batch_end(self, step, logs=None):
        if step % 20 == 0:
            print(float(logs["loss"][0]))


network = models.LeNet()
for weight in network.parameters():
    weight.set_value(rng.standard_normal(weight.shape, dtype="float32") * 0.05)
model = paddle.Model(network)
optimizer = paddle.optimizer.Adam(0.001, parameters=model.parameters())
model.prepare(optimizer, paddle.nn.CrossEntropyLoss(), paddle.metric.Accuracy())
model.fit(Digits(12800), Digits(2000), batch_size=64, epochs=2, shuffle=False, verbose=0, callbacks=[Report()])
