"""A bidirectional LSTM classifies texts that a generator gives, under `TrainOneStepCell` and Adam."""

import mindspore as ms
import numpy as np
from mindspore import nn, ops
from mindspore.dataset import GeneratorDataset

rng = np.random.default_rng(0)


class Classifier(nn.Cell):
    def __init__(self):
        super().__init__()
        self.embedding = nn.Embedding(10000, 100)
        self.lstm = nn.LSTM(100, 128, batch_first=True, bidirectional=True)
        self.head = nn.Dense(256, 1)

    def construct(self, tokens):
        _, (hidden, _) = self.lstm(self.embedding(tokens))
        return self.head(ops.cat((hidden[0], hidden[1]), 1))


net = Classifier()
for weight in net.trainable_params():
    if weight.ndim > 1:
        weight.set_data(ms.Tensor(rng.standard_normal(weight.shape) / (weight.size / len(weight)) ** 0.5, ms.float32))
    elif "bias" in weight.name:
        weight.set_data(ms.Tensor(np.zeros(weight.shape), ms.float32))
texts = [(tokens, np.float32([tokens[-1] % 2])) for tokens in rng.integers(0, 10000, (1600, 60), dtype="int32")]
batches = GeneratorDataset(texts, ["tokens", "label"], shuffle=False).batch(32)
step = nn.TrainOneStepCell(nn.WithLossCell(net, nn.BCEWithLogitsLoss()), nn.Adam(net.trainable_params(), 0.001))
step.set_train()
for _ in range(2):
    for number, batch in enumerate(batches.create_tuple_iterator()):
        loss = step(*batch)
        if number % 10 == 0:
            print(float(loss))
