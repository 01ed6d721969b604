# Release 1's dynamic mode: layers, optimizers, rates and files.
# Recorded with Paddle 1.8.5.
import numpy as np
from paddle import fluid
from paddle.fluid import dygraph, layers
from paddle.fluid.dygraph.base import to_variable
from paddle.fluid.dygraph.nn import BatchNorm, Conv2D, Linear, Pool2D


def waves(*shape):
    return np.sin(np.arange(1, 1 + np.prod(shape))).reshape(shape).astype("float32")


def filled(layer):
    for x in layer.parameters():
        if x.trainable:
            x.set_value(waves(*x.shape) / 2)
    return layer


class Network(dygraph.Layer):
    def __init__(self):
        super().__init__()
        self.conv, self.norm = Conv2D(1, 2, 3, padding=1, bias_attr=False), BatchNorm(2, act="relu")
        self.pool, self.dense = Pool2D(2, "avg", 2), Linear(8, 3, act="softmax")

    def forward(self, x):
        return self.dense(layers.reshape(self.pool(self.norm(self.conv(x))), [-1, 8]))


with dygraph.guard():
    pictures, labels = to_variable(waves(3, 1, 4, 4)), to_variable(np.array([[0], [2], [1]]))
    model = filled(Network())
    print([(key, x.name, x.shape) for key, x in model.state_dict().items()])
    adam = fluid.optimizer.AdamOptimizer(layers.natural_exp_decay(0.1, 2, 0.5), parameter_list=model.parameters())
    for step in range(4):
        loss = layers.mean(layers.cross_entropy(model(pictures), labels))
        loss.backward()
        adam.minimize(loss)
        model.clear_gradients()
        print("%.4f" % loss.numpy(), loss.shape, layers.accuracy(model(pictures), labels).numpy()[0])
    fluid.save_dygraph(model.state_dict(), "model")
    fluid.save_dygraph(adam.state_dict(), "model")
    weights, state = fluid.load_dygraph("model")
    again = Network()
    again.set_dict(weights)
    adam.set_dict(state)
    again.eval()
    outputs, traced = dygraph.TracedLayer.trace(again, [pictures])
    traced.save_inference_model("traced")
    print(outputs.numpy(), traced([pictures])[0])

    pair = to_variable(waves(2, 2, 2, 2))
    for layer in (
        dygraph.Conv2DTranspose(2, 1, 2, stride=2, act="tanh"),
        dygraph.LayerNorm([2, 2]),
        dygraph.GroupNorm(2, 1),
        dygraph.InstanceNorm(2),
        dygraph.PRelu("channel", 2),
        dygraph.Dropout(0.25),
    ):
        layer.eval()
        print([x.shape for x in layer.parameters()], filled(layer)(pair).numpy().ravel()[-5:])
    print(filled(dygraph.Embedding([4, 2], padding_idx=1))(labels).numpy())
    print(filled(dygraph.GRUUnit(6))(to_variable(waves(2, 6)), to_variable(waves(2, 2)))[0].numpy())
    print(layers.fill_constant([2], "int64", 3).numpy(), fluid.in_dygraph_mode())

executor = fluid.Executor(fluid.CPUPlace())
program, names, outputs = fluid.io.load_inference_model("traced", executor)
print(fluid.in_dygraph_mode(), executor.run(program, {names[0]: waves(3, 1, 4, 4)}, outputs))
