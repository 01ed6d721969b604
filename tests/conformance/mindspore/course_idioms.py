"""What course programs do: inputs by name, their own training cell, two runs under one prefix, and fit."""
# recorded with: mindspore 2.10.0
import os

import numpy as np
import mindspore as ms
import mindspore.numpy as mnp
from mindspore import Tensor, nn, ops, train

rng = np.random.RandomState(0)
x, y = rng.randn(12, 4).astype(np.float32), (np.arange(12) % 3).astype(np.int32)
print(ops.ReduceMean(keep_dims=True)(Tensor(x[:2]), axis=1), *ops.unique(Tensor([3, 1, 3, 2], ms.int32)))
print(mnp.arange(3).dtype, mnp.concatenate([mnp.ones((1, 2)), mnp.eye(2)]).sum(0), repr(Tensor(list(range(10)))))
data = ms.dataset.GeneratorDataset(list(zip(x, y)), ["x", "y"], shuffle=False).batch(6)
net = nn.Dense(4, 3, Tensor(x[:3]), "zeros")
loss = nn.loss.SoftmaxCrossEntropyWithLogits(sparse=True, reduction="mean")


class Step(nn.TrainOneStepCell):
    def construct(self, *inputs):
        value = self.network(*inputs)
        grads = ops.GradOperation(get_by_list=True)(self.network, self.weights)(*inputs)
        return ops.depend(value, self.optimizer(ops.HyperMap()(lambda g: g * 0.5, grads)))


step = Step(nn.WithLossCell(net, loss), nn.Adam(net.trainable_params(), 0.1))
print(*[step(*batch) for batch in data])
model = train.Model(net, loss, nn.optim.SGD(net.trainable_params(), 0.1), metrics={"f1": train.F1()})
for _ in range(2):
    model.train(1, data, [train.ModelCheckpoint("net", "kept", train.CheckpointConfig(2))])
print(sorted(name for name in os.listdir("kept") if name.endswith(".ckpt")), model.eval(data)["f1"])
fresh = ms.dataset.NumpySlicesDataset((x, y), shuffle=False).batch(6)
train.Model(net, loss).train(1, fresh, [train.LossMonitor()])  # no optimizer: the loss is only measured
model.fit(1, data, data, callbacks=[train.LossMonitor(2)])
