"""Integer types, ties, indexing, and which results share memory with their operand."""

import copy

import numpy as np
import paddle
import paddle.nn.functional as F

T = paddle.to_tensor


def show(x):
    print(x.dtype, list(x.shape), x.astype("float64").numpy().round(4).tolist())


def gradient(function, values):
    x = T(values, stop_gradient=False)
    function(x).sum().backward()
    show(x.grad)


show(T([200, 200], "uint8").sum())
show(T([2**30] * 4, "int32").sum())
show(T([3, 3], "int32").prod())
show(T([3, 3], "int32").cumprod(0))
show(T([1, 2]).mean())
show(paddle.scale(T([2, 3]), 1.5))
show(paddle.round(T([15, 25]), -1))
show(paddle.masked_fill(T([1, 2]), T([True, False]), 2.5))
show(paddle.diag(T([1, 2]), padding_value=2.5))
show(paddle.bincount(T([1, 1, 3]), T([1, 2, 3])))
show(paddle.histogram(T([2.0, 2.0, 3.0]), 4, 2, 2))
show(T([1.0, 2.0]) + T(1.0, "float64"))
show(paddle.arange(1, 1.3, 0.1))
show(paddle.linspace(-10, 0.5, 7, "int64"))
print(T(np.array([0x3F80], "uint16")).astype("float32").tolist())

cube, square = paddle.arange(24.0).reshape([2, 3, 4]), T([[1.0, 2.0], [3.0, 4.0]])
show(cube[0, :, [1, 2]])
show(paddle.tensordot(square, square, [0, 1]))
show(paddle.quantile(square, [0.5], axis=1))
show(paddle.put_along_axis(square, T([[0], [1]]), T([[5.0], [6.0]]), 1, "add", False))
show(paddle.addmm(T([[np.nan]]), T([[2.0]]), T([[3.0]]), beta=0.0))
print(paddle.dot(T([1j, 2]), T([1j, 2])).item())

gradient(paddle.median, [1.0, 2.0, 2.0, 2.0, 4.0])
gradient(lambda x: paddle.norm(x, np.inf), [2.0, -2.0, 1.0])
gradient(F.leaky_relu, [0.0, -1.0])
gradient(F.hardshrink, [-0.5, 0.25, 0.5])
gradient(lambda x: F.maxout(x, 2), [[[[1.0]], [[1.0]]]])
gradient(lambda x: paddle.assign(x * 2, paddle.zeros([3])), [1.0, 2.0])

for name, function in {
    "broadcast_tensors": lambda x: paddle.broadcast_tensors([x, x])[0],
    "tensor_split": lambda x: paddle.tensor_split(x, 2)[0],
    "unbind": lambda x: x.unbind()[0],
    "cast": lambda x: x.cast("float32"),
    "astype": lambda x: x.astype("float32"),
    "add_n": lambda x: paddle.add_n([x]),
    "einsum": lambda x: paddle.einsum("ij->ji", x),
    "dropout": lambda x: F.dropout(x, training=False),
    "silu": lambda x: paddle.nn.SiLU(inplace=True)(x),
}.items():
    x = paddle.zeros([2, 2])
    function(x)[0] = 1.0
    print(name, "shares" if x.sum() else "copies")
print(square.T.clone().is_contiguous())

w = T([1.0], stop_gradient=False)
(w * 2).backward()
kept = w.grad
w.clear_grad()
show(kept)

loss = (w * 3).sum()
w.stop_gradient = True
twin = copy.deepcopy(w)
w.stop_gradient = twin.stop_gradient = False
(loss + twin.sum()).backward()
print(w.grad.tolist(), twin.grad.tolist())
gradient(lambda x: (x * 2).fill_(3.0) * x, [1.0, 2.0])
gradient(lambda x: paddle.distribution.Normal(x, paddle.ones([1])).sample([2]), [1.0])
