# Optimizers whose settings a program changes, parameters that are listed twice or copied, and a few other edges.
import copy
import os
import tempfile

import numpy as np
import paddle
from paddle import nn, optimizer, static
from PIL import Image

x = paddle.to_tensor([[1.0, -2.0]])


def trained(make, changes=(), listings=1):
    layer = nn.Linear(2, 1, nn.initializer.Constant(0.5), False)
    stepper = make(0.1, parameters=layer.parameters() * listings)
    for change in (None, *changes, None):
        if change:
            setattr(stepper, *change)
        layer(x).square().backward()
        stepper.step()
        layer.zero_grad()
    print(layer.weight.numpy().ravel())
    return stepper


print(trained(optimizer.Momentum, [("_momentum", 0.1), ("_grad_clip", nn.ClipGradByValue(0.01))])._momentum)
print(trained(optimizer.AdamW, [("_weight_decay", 3.0)])._epsilon)
trained(optimizer.Adam, listings=2)

columns = nn.functional.unfold(paddle.arange(4.0).reshape([1, 1, 2, 2]), 2, paddings=[1, 0, 0, 2])
print(columns.numpy())
listed = nn.LayerList([nn.ReLU(), nn.Tanh()])
print(type(listed.pop(0)).__name__, len(listed))

layer = nn.Linear(2, 1)
layer(x).backward()
print("a copy's gradient", copy.deepcopy(layer).weight.grad)

folder = tempfile.mkdtemp()
for name in ("a.gif", "b.PNG"):
    Image.new("L", (2, 2)).save(os.path.join(folder, name))
print([os.path.basename(path) for path in paddle.vision.ImageFolder(folder).samples])


class Keyed(nn.Layer):
    def forward(self, given):
        return {"sum": given["b"] + given["a"], "difference": given["b"] - given["a"]}


specs = {name: static.InputSpec([None, 2], name=name) for name in "ba"}
paddle.jit.save(Keyed(), os.path.join(folder, "keyed"), [specs])
print([result.tolist() for result in paddle.jit.load(os.path.join(folder, "keyed"))(x, x * 3)])

paddle.enable_static()
doubled = static.data("x", [None, 2]) * 2
doubled[:, 0] = 7
print(*static.Executor().run(feed={"x": np.ones((2, 2), "float32")}, fetch_list=[doubled + 1]))
