"""Losses at ignored labels, zeros and floors; and layers at borders and on a single sample."""

import numpy as np
import paddle
import paddle.nn.functional as F
from paddle import nn

T = paddle.to_tensor
SCORES = [[0.5, -1.0, 2.0], [1.0, 0.0, -0.5]]


def show(*tensors):
    print(*(None if x is None else (list(x.shape), x.astype("float64").numpy().round(4).tolist()) for x in tensors))


def loss_and_gradient(function, values, *args, **kwargs):
    x = T(values, stop_gradient=False)
    loss = function(x, *args, **kwargs)
    loss.sum().backward()
    show(loss, x.grad)


weights = T([1.0, 2.0, 3.0])
loss_and_gradient(F.cross_entropy, SCORES, T([-100, -100]))
loss_and_gradient(F.cross_entropy, SCORES, T([5, 5]), ignore_index=5)
loss_and_gradient(F.cross_entropy, SCORES, T([-100, 1]), weights)
loss_and_gradient(F.cross_entropy, SCORES, T([0, 1]), weights, label_smoothing=0.2)
loss_and_gradient(F.cross_entropy, SCORES, T([0, 1]), reduction="none", label_smoothing=0.2)
loss_and_gradient(F.cross_entropy, SCORES, T([[1.0, 1.0, 0.0], [0.0, 0.0, 0.5]]), soft_label=True)
loss_and_gradient(F.cross_entropy, [[0.0, -np.inf, 1.0]], T([[0.5, 0.0, 0.5]]), soft_label=True)
loss_and_gradient(F.cross_entropy, [[0.0, 1.0], [0.5, 0.5]], T([1, 0]), use_softmax=False)
loss_and_gradient(F.nll_loss, SCORES, T([-100, -100]))
loss_and_gradient(F.binary_cross_entropy, [0.25], T([2.0]))
loss_and_gradient(F.binary_cross_entropy_with_logits, [1.0, 1.0], T([0.0, -100.0]))
loss_and_gradient(F.kl_div, [-1.0, -np.inf, -1.0], T([-0.5, 0.0, 0.5]), "none")
loss_and_gradient(F.hinge_embedding_loss, [1.0, 2.0, 0.5], T([-1.0, 0.0, -1.0]))
loss_and_gradient(F.cosine_embedding_loss, [[1.0, 0.0]], T([[0.0, 1.0]]), T([-1]))
show(F.cosine_similarity(T([[1e-5, 0.0]]), T([[1e-5, 0.0]])))
show(F.ctc_loss(T(SCORES).unsqueeze(1), T([[1, 1]], "int32"), T([2]), T([2])))

for loss in (F.kl_div, F.binary_cross_entropy, F.binary_cross_entropy_with_logits):
    x, label = T([0.25], stop_gradient=False), T([0.5], stop_gradient=False)
    loss(x, label).backward()
    show(label.grad)

picture = paddle.arange(15.0).reshape([1, 1, 3, 5]) ** 2
show(F.interpolate(picture, [1, 3], mode="bilinear"))
show(F.interpolate(picture, scale_factor=1.1))
show(F.conv2d(picture, paddle.ones([1, 1, 3, 3]), padding="SAME", dilation=2))
show(F.avg_pool2d(picture, 3, 2, 1, divisor_override=2))
show(F.avg_pool2d(picture, 2, 2, "SAME", exclusive=False))

norm = nn.BatchNorm1D(3)
show(norm(T(SCORES[:1])), norm._mean, norm._variance)
print(list(nn.LSTM(2, 2, bias_ih_attr=False).state_dict()))
print(list(nn.utils.weight_norm(nn.Linear(2, 2), dim=None).weight_g.shape))
layers = nn.Sequential(nn.ReLU(), nn.Linear(1, 1))
del layers[0]
print(list(layers.state_dict()))

for metric in (paddle.metric.Precision(), paddle.metric.Recall()):
    metric.update(np.array([0.5, 0.6, 1.6, 0.9]), np.array([1, 1, 1, 0]))
    print(round(metric.accumulate(), 4))
