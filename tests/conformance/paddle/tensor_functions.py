"""Tensor functions and methods, beyond the commonest."""
# recorded with: paddlepaddle 3.3.1
import copy
import sys
from pathlib import Path

import numpy as np
import paddle
import paddle.nn.functional as F
from paddle import nn

sys.path.insert(0, str(Path(__file__).parent / "files"))
from tables import fill, random, show_all

x, y, ids = random(3, 4), random(4, 3).T, paddle.to_tensor([2, 0, 2])
square = x @ x.T
show_all("""
paddle.full([2], True), paddle.full([2], 3), paddle.full_like(ids, 2.5), paddle.eye(2, 3), paddle.arange(0, 1, 0.25)
paddle.diag(ids, 1), paddle.diag(x, -1), paddle.diag(x[0], -1, 7), paddle.meshgrid(x[0], y[:, 0]), paddle.logspace(0, 2, 3)
paddle.round(paddle.to_tensor([0.5, 1.5, 2.5, -0.5])), paddle.scale(ids, 2.0, 1.0), paddle.pow(ids, 2), ids ** 0.5
paddle.divide(ids, ids + 1), paddle.mod(x, y), paddle.sum(ids.astype("int32")), paddle.sum(x > 0), x.prod(1)
ids + x[:, 0]
ids * x[:, 0]
ids / x[:, 0]
paddle.median(x), paddle.median(x, 1), paddle.quantile(x, 0.3, 0), paddle.var(x, 0, False), paddle.logsumexp(x, 1)
paddle.cumsum(x), paddle.cumprod(x, 1), paddle.kthvalue(x, 2), paddle.argmax(x, keepdim=True), x.argsort(descending=True)
paddle.nonzero(x > 0), paddle.where(x > 0, 1.0, 0.0), paddle.where(x > 0, x, 0.0)
paddle.nonzero(x > 0, True), paddle.where(x > 0)
paddle.unique(ids, True, True, True), paddle.bincount(ids), paddle.histogram(x, 3), paddle.allclose(x, y), paddle.numel(x)
paddle.norm(x, 1), paddle.norm(x, 1, [0, 1]), paddle.norm(x, np.inf, 1), paddle.norm(x, "fro", [0, 1]), paddle.dist(x, y)
paddle.inverse(square), paddle.linalg.det(square), paddle.linalg.slogdet(square), paddle.linalg.svd(x)[1], paddle.trace(x)
paddle.dot(x, y), paddle.outer(x[0], y[0]), paddle.einsum("ij,kj->ik", x, y), paddle.cross(x, y), paddle.inner(x, y)
paddle.gather_nd(x, paddle.to_tensor([[0, 1], [2, 3]])), paddle.index_select(x, ids, 1), paddle.index_sample(x, ids[:, None])
paddle.scatter(x, ids, y), paddle.scatter(x, ids, y, False), paddle.scatter_nd_add(x, ids[:, None], y)
paddle.take_along_axis(x, ids[:, None], 1), paddle.put_along_axis(x, ids[:, None], 9.0, 1), paddle.masked_select(x, x > 0)
paddle.slice(x, [0, 1], [1, -3], [9, -1]), paddle.roll(x, 1), paddle.flip(x, [0]), paddle.expand(x[:1], [2, 5, -1])
paddle.squeeze(x[None], [0, 1]), paddle.unsqueeze(x, [-1, 0]), paddle.chunk(x, 2, 1), paddle.unbind(x), x.repeat_interleave(2, 0)
x[ids[1] : ids[0]], x[[0, 1], [1, 2]], x[ids], x[None, ..., 1], x[np.array([True, False, True])], x.sum().flatten()
x.clone().unsqueeze_(0).add_(y).clip_(0, 1), x.to("float64"), x.astype(np.int32), x.astype(int), x.item(1, 2), paddle.shape(x)
x * np.ones(4), x + np.float64(2), np.ones(4, "float32") * x, paddle.to_tensor([x.sum(), y.sum()]), paddle.to_tensor(np.float64(1))
paddle.Tensor(np.ones(2, "float32")), paddle.to_tensor([np.ones(2), np.zeros(2)])
x.dtype == "float32", x.dtype == paddle.float32, paddle.normal(0.0, 0.0, [2]), paddle.randint(3, 4, [2]), copy.deepcopy(x)
paddle.split(x, 3, 1)
paddle.ones(2, 3), x.sum(dim=1), paddle.concat([x, x], dim=1), x.transpose(0, 1), paddle.full([1], "0.5")
paddle.cummax(x, 1), paddle.bucketize(x, x[0].sort()), paddle.rot90(x), paddle.kron(x, y[0]), paddle.tensor_split(x, 3, 1)
x.unflatten(1, [2, 2]), x.unfold(1, 2, 2), paddle.scatter_nd(ids[:, None], y, [4, 4]), paddle.index_put(x, (ids, ids), y[:, 0], True)
paddle.linalg.corrcoef(x), paddle.column_stack([x, y[:, 0]]), ids.float(), x.long(), paddle.iinfo(paddle.int8).max
paddle.distribution.Normal(x, y.abs() + 1).log_prob(y), paddle.distribution.Normal(0.0, 2.0).entropy()
list(paddle.distribution.Normal(0.0, 2.0).sample([3]).shape), list(paddle.distribution.Categorical(x).sample([2]).shape)
paddle.distribution.Categorical(x.abs()).log_prob(ids), paddle.distribution.Categorical(x.abs()).entropy()
paddle.distribution.Categorical(x[0].abs()).probs(ids), paddle.distribution.Categorical(x).kl_divergence(paddle.distribution.Categorical(y))
""", globals())
print(paddle.to_tensor([1e-9, float("nan"), -3.5]), paddle.arange(2000), paddle.zeros([0]), paddle.zeros([40, 40]))


class Cube(paddle.autograd.PyLayer):
    @staticmethod
    def forward(ctx, factor, value, shift=0.0):
        ctx.save_for_backward(value)
        ctx.factor = factor
        return factor * value**3 + shift

    @staticmethod
    def backward(ctx, grad):
        (value,) = ctx.saved_tensor()
        return grad * 3 * ctx.factor * value**2


leaf = paddle.to_tensor([1.0, 2.0], stop_gradient=False)
with paddle.amp.auto_cast():
    cubed = paddle.jit.to_static(lambda value: value * 2)(Cube.apply(2.0, leaf, shift=1.0))
paddle.amp.GradScaler(init_loss_scaling=1024).scale(cubed).backward()
print(cubed.tolist(), leaf.grad.tolist())
alias = total = paddle.zeros([2])
total += leaf
print(alias.tolist(), total.stop_gradient)
