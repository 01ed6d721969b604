"""A bidirectional LSTM over padded reviews, with clipped gradients."""

import numpy as np
import paddle
from paddle import nn

rng = np.random.default_rng(0)


class Classifier(nn.Layer):
    def __init__(self):
        super().__init__()
        self.words = nn.Embedding(5000, 128, padding_idx=0)
        self.lstm = nn.LSTM(128, 128, direction="bidirect")
        self.out = nn.Linear(256, 2)

    def forward(self, ids, lengths):
        _, (hidden, _) = self.lstm(self.words(ids), sequence_length=lengths)
        return self.out(paddle.concat([hidden[0], hidden[1]], axis=1))


model = Classifier()
for weight in model.parameters():
    weight.set_value(rng.standard_normal(weight.shape, dtype="float32") * 0.1)
optimizer = paddle.optimizer.Adam(0.001, parameters=model.parameters(), grad_clip=nn.ClipGradByGlobalNorm(5.0))
for _ in range(100):
    lengths = rng.integers(10, 80, 32)
    ids = rng.integers(1, 5000, (32, lengths.max())) * (np.arange(lengths.max()) < lengths[:, None])
    logits = model(paddle.to_tensor(ids), paddle.to_tensor(lengths))
    loss = nn.functional.cross_entropy(logits, paddle.to_tensor(ids[:, 0] % 2))
    loss.backward()
    optimizer.step()
    optimizer.clear_grad()
    print(loss.item())
