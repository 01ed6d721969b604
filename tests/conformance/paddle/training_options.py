"""Optimizer groups, more schedulers and metrics, and what Model prints and saves."""
# recorded with: paddlepaddle 3.3.1
import sys
from pathlib import Path

import numpy as np
import paddle
import paddle.nn.functional as F
from paddle import nn

sys.path.insert(0, str(Path(__file__).parent / "files"))
from tables import fill, random, show_all

import contextlib
import io
import re

from paddle import optimizer as opt
from paddle.optimizer import lr

rows, ids = random(6, 4), paddle.to_tensor([[1], [0], [1], [1], [0], [0]])


def rates(scheduler):
    return [(float(scheduler()), scheduler.step())[0] for _ in range(9)]


def trained(make, **attr):
    net = fill(nn.Linear(4, 2, paddle.ParamAttr(**attr)))
    optimizer = make(net)
    for _ in range(3):
        F.cross_entropy(net(rows), ids).backward()
        optimizer.step()
        optimizer.clear_grad()
    return net.weight, net.bias, sorted(key.split(".")[1] for key in optimizer.state_dict())


def measured(metric, scores):
    metric.update(scores.numpy(), ids.numpy())
    return float(metric.accumulate()), metric.name()


show_all("""
rates(lr.OneCycleLR(0.5, 10)), rates(lr.OneCycleLR(0.5, 10, three_phase=True, anneal_strategy="linear"))
rates(lr.CyclicLR(0.1, 0.5, 2, 3, "triangular2")), rates(lr.CyclicLR(0.1, 0.5, 2, mode="exp_range", exp_gamma=0.9))
rates(lr.CosineAnnealingWarmRestarts(0.5, 2, 2)), rates(lr.LinearLR(0.5, 4)), rates(lr.MultiplicativeDecay(0.5, lambda epoch: 0.9))
trained(lambda net: opt.Momentum(0.1, parameters=[{"params": [net.weight], "learning_rate": 0.5, "weight_decay": 0.1}, {"params": [net.bias], "momentum": 0.5}]))
trained(lambda net: opt.SGD(0.1, net.parameters(), 0.5, nn.ClipGradByNorm(0.1)), regularizer=paddle.regularizer.L1Decay(0.1), need_clip=False)
trained(lambda net: opt.AdamW(0.1, parameters=net.parameters(), weight_decay=0.5, apply_decay_param_fun=lambda name: "w_" in name), learning_rate=0.5)
trained(lambda net: opt.Adam(0.1, parameters=net.parameters(), amsgrad=True))
trained(lambda net: opt.Lamb(0.1, parameters=net.parameters(), exclude_from_weight_decay_fn=lambda p: p.ndim == 1))
measured(paddle.metric.Precision(), F.sigmoid(rows[:, :1])), measured(paddle.metric.Recall(), F.sigmoid(rows[:, :1]))
measured(paddle.metric.Auc(), F.softmax(rows[:, :2]))
""", globals())

layer, leaf = fill(nn.Linear(4, 2)), paddle.to_tensor(rows, stop_gradient=False)
total = layer(leaf).sum()
total.backward(retain_graph=True)
opt.SGD(0.1, layer.parameters()).step()
total.backward()
print("backward after a step", leaf.grad[0].tolist())

data = paddle.io.TensorDataset([rows, ids])
print(paddle.vision.datasets.cifar.Cifar10 is paddle.vision.datasets.Cifar10)
model = paddle.Model(fill(nn.Sequential(nn.Linear(4, 3), nn.BatchNorm1D(3), nn.Linear(3, 2))))
model.prepare(opt.SGD(0.5, model.parameters()), nn.CrossEntropyLoss(), paddle.metric.Accuracy())
model.summary((2, 4))
with contextlib.redirect_stdout(io.StringIO()) as printed:
    stopping = paddle.callbacks.EarlyStopping("acc", patience=1, min_delta=0.9)
    model.fit(data, data, batch_size=2, epochs=5, log_freq=2, shuffle=False, save_dir="run", callbacks=stopping)
    model.fit(data, batch_size=2, shuffle=False, accumulate_grad_batches=2)
print(re.sub(r" - \w+/step|at /.*/run", "", printed.getvalue()))
print(sorted(path.name for path in Path("run").iterdir()))
(loss,), (accuracy,) = model.train_batch([rows], [ids])
print(f"{loss:.4f} {accuracy:.4f}", model.predict(data, 4, verbose=0)[0][1].shape)
