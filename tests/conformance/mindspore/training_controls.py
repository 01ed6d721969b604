"""Loss scaling, a cell's own gradient, and the callbacks that watch a metric."""

import mindspore as ms
import numpy as np
from mindspore import Tensor, amp, dataset, nn, train

X = np.array([[1, 2], [3, -1]], np.float32)
Y = np.array([[1], [0]], np.float32)


def dense():
    return nn.Dense(2, 1, weight_init="ones", bias_init="zeros")


class Clipped(nn.Cell):
    def construct(self, x, y):
        return x * y

    def bprop(self, x, y, out, dout):
        return dout * 7, out + x


class OwnWeights(nn.Cell):
    def __init__(self):
        super().__init__()
        self.w = ms.Parameter(Tensor(X), name="w")
        self.internal_params = self.trainable_params()

    def construct(self, x):
        return x * self.w

    def bprop(self, x, out, dout):
        return (dout * 2,), {self.w: dout * 5}


print(*ms.grad(lambda x, y: Clipped()(x, y) * 2, (0, 1))(Tensor(X), Tensor(X + 1)))
own = OwnWeights()
print(*ms.grad(own, 0, own.w)(Tensor(X)))
labelled = ms.grad(lambda x: own.w * x * x, 0, (own.w,), return_ids=True)(Tensor(X))
print(ms.get_grad(labelled, 0), ms.get_grad(labelled, own.w), labelled[1][0][0])
x, ones = Tensor(X), ms.ops.ones(2)
print(ms.ops.inner(x, x + 1).value(), ms.ops.batch_norm(x, ones, ones * 4, ones * 3, ones))

scaler = amp.DynamicLossScaler(8.0, 2, 2)
for finite in (True, True, True, False, True, True, False, False, False, False, False):
    scaler.adjust(Tensor(finite))
    print(float(scaler.scale_value), end=" ")
print(scaler.unscale((Tensor(X),))[0], amp.StaticLossScaler(4.0).scale(Tensor(X)))
print(amp.all_finite((Tensor(X), Tensor(X * np.inf))))

manager = amp.DynamicLossScaleManager(8, 2, 2)
for overflow in (False, False, False, True, False, False):
    manager.update_loss_scale(overflow)
    print(float(manager.get_loss_scale()), end=" ")


def rows():
    return dataset.NumpySlicesDataset((X, Y), ["x", "y"], shuffle=False).batch(2)


net = dense()
optimizer = nn.SGD(net.trainable_params(), 0.01, loss_scale=64.0)
train.Model(net, nn.MSELoss(), optimizer, loss_scale_manager=amp.FixedLossScaleManager(64.0, False)).train(2, rows())
print(net.weight.asnumpy())


class Scripted(train.Metric):
    def __init__(self):
        super().__init__()
        self.values = iter([5.0, 4.0, 4.5, 3.95, 4.2, 3.0, 3.1, 3.2, 3.3, 3.4])

    def clear(self):
        pass

    def update(self, *inputs):
        pass

    def eval(self):
        return next(self.values)


for watcher in (
    train.EarlyStopping("m", patience=2, verbose=True, restore_best_weights=True),
    train.EarlyStopping("m", min_delta=0.1, patience=2),
    train.EarlyStopping("m"),
    train.EarlyStopping("m", patience=3, baseline=3.5, restore_best_weights=True),
    train.ReduceLROnPlateau("m", factor=0.5, patience=1, cooldown=2, min_lr=0.002, verbose=True),
    train.ReduceLROnPlateau("m", factor=0.5, patience=2, mode="max"),
):
    net, history = dense(), train.History()
    optimizer = nn.SGD(net.trainable_params(), 0.01)
    train.Model(net, nn.MSELoss(), optimizer, {"m": Scripted()}).fit(10, rows(), rows(), callbacks=[watcher, history])
    print(history.epoch, float(optimizer.learning_rate), net.weight.asnumpy())
