"""The beginner's loop: a dataset of digits with transforms, three dense layers, and a test after each epoch."""

import mindspore as ms
import numpy as np
from mindspore import nn
from mindspore.dataset import NumpySlicesDataset, transforms, vision

rng = np.random.default_rng(0)


def digits(count):
    columns = rng.integers(0, 256, (count, 28, 28, 1), dtype="uint8"), rng.integers(0, 10, count, dtype="uint32")
    rows = NumpySlicesDataset(columns, ["image", "label"], shuffle=False)
    rows = rows.map([vision.Rescale(1 / 255, 0), vision.Normalize((0.5,), (0.3,)), vision.HWC2CHW()], "image")
    return rows.map(transforms.TypeCast(ms.int32), "label").batch(64)


layers = nn.Dense(784, 512), nn.ReLU(), nn.Dense(512, 512), nn.ReLU(), nn.Dense(512, 10)
net, loss_fn = nn.SequentialCell(nn.Flatten(), *layers), nn.CrossEntropyLoss()
for weight in net.trainable_params():
    if weight.ndim > 1:
        weight.set_data(ms.Tensor(rng.standard_normal(weight.shape) / (weight.size / len(weight)) ** 0.5, ms.float32))
    elif "bias" in weight.name:
        weight.set_data(ms.Tensor(np.zeros(weight.shape), ms.float32))
optimizer = nn.SGD(net.trainable_params(), 0.01)
gradients = ms.value_and_grad(lambda x, y: loss_fn(net(x), y), None, optimizer.parameters)
training, test = digits(6400), digits(1280)
for _ in range(2):
    net.set_train()
    for step, (images, labels) in enumerate(training.create_tuple_iterator()):
        loss, grads = gradients(images, labels)
        optimizer(grads)
        if step % 50 == 0:
            print(float(loss))
    net.set_train(False)
    print(sum(int((net(images).argmax(1) == labels).asnumpy().sum()) for images, labels in test) / 1280)
