"""A first lesson: a line is fitted by functional gradients, in a few hundred steps."""

import mindspore as ms
import numpy as np
from mindspore import nn

rng = np.random.default_rng(0)
x = rng.standard_normal((256, 13), dtype="float32")
y = x @ rng.standard_normal((13, 1), dtype="float32") + 1

net, loss_fn = nn.Dense(13, 1, "zeros", "zeros"), nn.MSELoss()
optimizer = nn.SGD(net.trainable_params(), 0.01)
gradients = ms.value_and_grad(lambda x, y: loss_fn(net(x), y), None, optimizer.parameters)
for step in range(400):
    rows = slice(step % 8 * 32, step % 8 * 32 + 32)
    loss, grads = gradients(ms.Tensor(x[rows]), ms.Tensor(y[rows]))
    optimizer(grads)
    if step % 40 == 0:
        print(float(loss))
