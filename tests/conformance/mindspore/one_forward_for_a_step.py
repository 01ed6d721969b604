# A step that calls its network and then a gradient function of it runs the network once. So does vjp.
# And in a graph, a few methods have their older meanings.
import mindspore as ms
import numpy as np
from mindspore import Tensor, nn, ops


def waves(*shape, start=1):
    return Tensor(np.sin(np.arange(start, start + np.prod(shape)) ** 2).reshape(shape), ms.float32)


def network():
    norm = nn.BatchNorm1d(2)
    norm.momentum, norm.eps = 0.5, 1.0  # too late
    return nn.SequentialCell(nn.Dense(3, 2, waves(2, 3), has_bias=False), norm)


class Step(nn.TrainOneStepCell):
    def construct(self, x, y):
        loss = self.network(x, y)
        grads = self.grad(self.network, self.weights)(x, y, ops.ones_like(loss))
        return ops.depend(loss, self.optimizer(grads))


class Older(nn.Cell):
    def construct(self, x):
        return x.max(1), x.min(-1, True), x.max(dim=1), x.transpose(0, 1)


for mode in (ms.GRAPH_MODE, ms.PYNATIVE_MODE):
    ms.set_context(mode=mode)
    print([len(result) for result in Older()(waves(3, 4))], len(waves(3, 4).max(1)))
    net = network()
    step = Step(nn.WithLossCell(net, nn.MSELoss()), nn.SGD(net.trainable_params(), 0.1)).set_train()
    print([float(step(waves(4, 3, start=count), waves(4, 2))) for count in range(3)], net[1].moving_mean.asnumpy())

by_weights, ones = ops.GradOperation(get_by_list=True), ops.ones((1, 32))
net = nn.SequentialCell(nn.Dense(32, 32, "zeros", "ones"), nn.Dropout(p=0.5)).set_train()
net.set_grad()
weights = ms.ParameterTuple(net.trainable_params())
kept = net(ones)
print("one mask", (by_weights(net, weights)(ones)[1] == kept[0]).all())
net(ones)
print("other inputs", by_weights(net, weights)(ones * 3)[0].max())

shared = network().set_train()
losses = [nn.WithLossCell(shared, loss_fn) for loss_fn in (nn.MSELoss(), nn.L1Loss())]
batch, weights = (waves(4, 3), waves(4, 2)), ms.ParameterTuple(shared.trainable_params())
for loss in losses:
    loss.set_grad()
    loss(*batch)
print(
    "two losses", [float(by_weights(loss, weights)(*batch)[1][0]) for loss in losses], shared[1].moving_mean.asnumpy()
)

kept, pull_back = ms.vjp(nn.Dropout(p=0.5).set_train(), ones)
print("vjp", (pull_back(ones)[0] == kept).all())
