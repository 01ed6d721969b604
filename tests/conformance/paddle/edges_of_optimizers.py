"""Sparse tables, groups, clipping, and rates and arrays that were stored."""

import tempfile

import numpy as np
import paddle
from paddle import nn, optimizer
from paddle.optimizer import lr


def show(values):
    print(np.array(values, float).round(4).tolist())


def trained(make, sparse=False, **attributes):
    first = nn.initializer.Assign(np.arange(1, 9, dtype="float32").reshape(4, 2) / 4)
    table = nn.Embedding(4, 2, sparse=sparse, weight_attr=paddle.ParamAttr(initializer=first, **attributes))
    rule = make(table.parameters())
    for step in range(3):
        rule.clear_grad()
        table(paddle.to_tensor([step, step, 3])).square().sum().backward()
        rule.step()
    show(table.weight)
    return table.weight


penalty = paddle.regularizer.L1Decay(0.5)
trained(lambda params: optimizer.Adam(0.1, parameters=params), sparse=True)
trained(lambda params: optimizer.Adam(0.1, parameters=params, lazy_mode=True), sparse=True)
trained(lambda params: optimizer.Adam(0.1, parameters=params, lazy_mode=True))
trained(lambda params: optimizer.Lamb(0.1, parameters=params), regularizer=penalty)
trained(lambda params: optimizer.SGD(0.1, [{"params": params}]), learning_rate=0.3, regularizer=penalty)
show(trained(lambda params: optimizer.SGD(0.1, params, grad_clip=nn.ClipGradByGlobalNorm(1.0))).grad)

for schedule in (lr.CosineAnnealingDecay(0.1, 4), lr.LinearLR(0.1, 6), lr.PiecewiseDecay([4], [1.0, 2.0, 3.0])):
    schedule.set_state_dict({"last_epoch": 2, "last_lr": 0.5})
    show([schedule.step() or schedule() for _ in range(5)])

with tempfile.TemporaryDirectory() as folder:
    for value in ([np.ones(1)], [np.ones(1), paddle.ones([1])]):
        paddle.save(value, f"{folder}/saved")
        print([paddle.is_tensor(item) for item in paddle.load(f"{folder}/saved")])
