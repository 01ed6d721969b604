"""A small residual network on pictures of 32 by 32, whose step is compiled with `jit`."""

import mindspore as ms
import numpy as np
from mindspore import nn, ops

rng = np.random.default_rng(0)


def normalized(before, after, size, stride):
    return nn.SequentialCell(nn.Conv2d(before, after, size, stride), nn.BatchNorm2d(after))


class Block(nn.Cell):
    def __init__(self, before, after, stride):
        super().__init__()
        self.first, self.second = normalized(before, after, 3, stride), normalized(after, after, 3, 1)
        self.shortcut = normalized(before, after, 1, stride) if stride > 1 else nn.Identity()

    def construct(self, x):
        return ops.relu(self.second(ops.relu(self.first(x))) + self.shortcut(x))


blocks = [Block(*sizes) for sizes in [(16, 16, 1), (16, 16, 1), (16, 32, 2), (32, 32, 1), (32, 64, 2), (64, 64, 1)]]
net = nn.SequentialCell(normalized(3, 16, 3, 1), nn.ReLU(), *blocks, nn.AvgPool2d(8), nn.Flatten(), nn.Dense(64, 10))
for weight in net.trainable_params():
    if weight.ndim > 1:
        weight.set_data(ms.Tensor(rng.standard_normal(weight.shape) / (weight.size / len(weight)) ** 0.5, ms.float32))
    elif "bias" in weight.name:
        weight.set_data(ms.Tensor(np.zeros(weight.shape), ms.float32))
loss_fn, optimizer = nn.CrossEntropyLoss(), nn.Momentum(net.trainable_params(), 0.02, 0.9, weight_decay=1e-4)


def forward(images, labels):
    return loss_fn(net(images), labels)


gradients = ms.value_and_grad(forward, None, optimizer.parameters)


@ms.jit
def train_step(images, labels):
    loss, grads = gradients(images, labels)
    optimizer(grads)
    return loss


net.set_train()
for step in range(20):
    batch = rng.standard_normal((64, 3, 32, 32), dtype="float32"), rng.integers(0, 10, 64, dtype="int32")
    loss = train_step(*map(ms.Tensor, batch))
    if step < 3 or step % 10 == 0:
        print(float(loss))
