"""Element-wise functions, statistics, shapes, indexing, products and constructors."""

from math import inf, nan

import numpy as np
import torch

x = torch.tensor([[0.25, -0.5, 0.75], [0.9, 0.1, -0.3]])
y = torch.tensor([[1.5, 0.2, -0.7], [-1.1, 0.6, 2.0]])
s = torch.tensor([[4.0, 1.0, 0.5], [1.0, 3.0, 0.2], [0.5, 0.2, 2.0]])
n = torch.arange(6).view(2, 3)
w = x.clone().requires_grad_()

print(torch.round(x * 10, decimals=1))
print(x.logit(0.1))
print(torch.polygamma(1, x.abs()))
print(x.xlogy(y.abs()))
print(torch.special.ndtri(x.abs() / 3))
print(torch.special.entr(x))
print(torch.div(n - 3, 2, rounding_mode="trunc"))
print(n.div(-2, rounding_mode="floor"))
print(torch.add(x, y, alpha=2))
print(x.addcmul(y, y, value=0.5))
print(x.lerp(y, 0.25))
print(torch.pow(2, n))
print(torch.tensor([nan, inf, -inf, 1]).nan_to_num())
print(torch.fmax(torch.tensor([nan, 1]), torch.tensor([2, nan])))
print(torch.gcd(n, n + 2))
print(n.clamp(1.5, 3))
print(n.clamp(max=2))
print(torch.where(x > 0, 1, 0))
print(torch.where(x > 0, x, 0.0))
print(torch.where(x > 0))
print(x.masked_fill(x > 0, -inf))
print(n.masked_fill(n > 2, 7.5))
print(x.where(x > 0, y))
print(torch.isclose(x, x + 1e-07))
print(torch.allclose(x, y))
print(torch.equal(n, n))
print(torch.result_type(n, 1.0))
print(torch.promote_types(torch.uint8, torch.int8))
print(torch.finfo(torch.half))
print(torch.iinfo(torch.int8))
print(x.sum(axis=0, keepdims=True))
print(x.sum(()))
print(n.byte().sum())
print(x.var(1, False))
print(x.std(False))
print(torch.var_mean(x, dim=0, correction=0))
print(x.prod(1))
print(x.amax((0, 1)))
print(x.aminmax(dim=1))
print(x.median())
print(x.median(1))
print(x.quantile(torch.tensor([0.1, 0.6]), 1, True))
print(x.quantile(0.3, interpolation="nearest"))
print(x.kthvalue(2))
print(torch.tensor([[1, 2, 2, 1, 3]]).mode())
print(torch.tensor([1, nan, 3, 2]).nanmedian())
print(torch.tensor([1, nan, 3]).median())
print(torch.tensor([1, nan, 4]).nanquantile(0.5))
print(torch.tensor([1, nan, 4]).nanmean())
print(x.cummax(1))
print(x.cummin(0))
print(x.logcumsumexp(1))
print(x.cumprod(1))
print(x.sort(descending=True))
print(x.topk(2, largest=False))
print(x.argsort(0))
print(x.diff())
print(torch.trapezoid(x, dx=2))
print(n.flatten().bincount(minlength=8))
print(torch.bincount(n[0], x[0]))
print(x.histc(4))
print(torch.histogram(x, 3))
print(torch.cov(x))
print(torch.corrcoef(x))
print(torch.cdist(x, y))
print(torch.cdist(x, y, 1))
print(n.unflatten(1, (1, 3)).shape)
print(n.rot90())
print(n.rot90(3))
print(n.roll(1))
print(n.flip(0, 1))
print(n.repeat(2, 1, 1))
print(n.repeat_interleave(torch.tensor([1, 2]), 0))
print(n.tile(2))
print(n.unfold(1, 2, 1))
print(torch.atleast_3d(n[0]).shape)
print(torch.atleast_3d(n).shape)
print(torch.atleast_2d(n[0, 0]).shape)
print(torch.atleast_1d(n[0, 0]).shape)
print(torch.dstack([n, n]).shape)
print(torch.column_stack([n[0], n[1]]))
print(torch.hstack([n, n]))
print(n.split([1, 2], 1))
print(n.chunk(2, -1))
print(n.tensor_split(2, 1))
print(torch.cat([torch.empty(0), n]))
print(torch.meshgrid(n[0], n[:, 0], indexing="xy"))
print(torch.cartesian_prod(n[0], n[:, 0]))
print(torch.combinations(n[0]))
print(n[0].diag(1))
print(n.diag())
print(n.diag_embed().shape)
print(torch.block_diag(n, n[0]))
print(n.clone().fill_diagonal_(9))
print(n.tril())
print(n.as_strided((2, 2), (1, 2), 1))
print(n.kron(n[0]))
print(torch.triu_indices(2, 3, 1))
print(n.clone().unsqueeze_(0).shape)
print(n.clone().t_())
print(n.clone().resize_(2, 2))
print(x.view(torch.int32)[0, 0])
print(n.narrow(1, -2, 2))
print(n.movedim(0, 1))
print(n.expand(2, -1, -1).shape)
print(n.squeeze(0).shape)
print(x.gather(1, n % 3))
print(x.scatter(1, n[:1, :2], 9))
print(x.scatter_add(0, n % 2, y))
print(x.index_select(1, torch.tensor([2, 0])))
print(x.index_add(1, n[0] // 2, y, alpha=2))
print(x.index_fill(1, n[0, :1], 0))
print(
    [
        x.scatter_reduce(1, n // 3, y, r, include_self=s)
        for r in ("sum", "prod", "mean", "amax", "amin")
        for s in (True, False)
    ]
)
print(x.masked_select(x > 0))
print(x.masked_scatter(x > 0, y))
print((n % 2).nonzero())
print(x.take(n[0]))
print(x.index_put((n[0] % 2, n[0] % 2), y[0], True))
print(x[[0, 1], [1, 2]])
print(x[[True, False]])
print(torch.searchsorted(n, n + 1))
print(torch.bucketize(x, torch.tensor([-0.5, 0.5])))
print(torch.isin(n, n[0] * 2))
print((n // 2).unique(return_inverse=True, return_counts=True))
print((n // 2).unique_consecutive(return_counts=True))
print([torch.einsum(e, x, y) for e in ("ij,kj->ik", "ij,ij", "...j,...j->...", "ij,kl->", "ij,ij->ji", "ab,cb")])
print(torch.einsum("ii->i", s))
print(torch.einsum("ii", s))
print(torch.einsum("ij,jk,lk->il", [x, s, y]))
print(torch.einsum(x, [0, 1], s, [1, 2], [2, 0]))
print(torch.logspace(0, 2, 3))
print(torch.arange(0, 1, 0.25))
print(torch.arange(end=3))
print(torch.full((2,), 3))
print(torch.hann_window(4))
print(torch.eye(2, 3, dtype=torch.long))
print(x.new_ones(2, dtype=torch.bool))
print(x.new([1]))
print(torch.Tensor())
print(torch.zeros(size=(1,), dtype=int))
print(x.type(torch.LongTensor))
print(x.type("torch.DoubleTensor").type())
print(isinstance(x, torch.FloatTensor))
print(isinstance(n, torch.FloatTensor))
print(x.to(n).dtype)
print(torch.tensor([torch.tensor(1.5), 2]))
print(torch.tensor([1, torch.tensor(2.5), 3]))
print(torch.tensor(range(2)))
print(torch.as_tensor(np.float64(2)))
print(torch.tensor([]))
print(x.relu().to_sparse())
print(torch.spmm(x.relu().to_sparse(), s))
print(torch.sparse_coo_tensor([[0, 0, 1], [1, 1, 0]], [1.0, 2, 3]).coalesce().values())
print(torch.eye(2) + torch.sparse_coo_tensor([[0], [1]], [2.0], (2, 2)))
print(torch.sparse.sum(x.to_sparse(), 1).to_dense())
print(
    [
        type(t.grad_fn).__name__
        for t in (
            w - 1,
            1 - w,
            w / 2,
            2 / w,
            -w,
            w**2,
            w**w,
            w.exp(),
            w.tanh(),
            w.sigmoid(),
            w.relu(),
            w.abs(),
            w.sqrt(),
            w.log(),
            w.sum(0),
            w.mean(),
            w.max(),
            w.max(0)[0],
            w.var(),
            w.std(),
            w.norm(),
            w.softmax(0),
            w.log_softmax(0),
            w.clamp(0),
            w.cumsum(0),
            w.logsumexp(0),
            w.prod(),
        )
    ]
)
print(
    [
        type(t.grad_fn).__name__
        for t in (
            w.t(),
            w.T,
            w[0],
            w[:1],
            w[:, 0],
            w[None],
            w[[0]],
            w[w > 0],
            w.reshape(-1),
            w.flatten(),
            w.unsqueeze(0),
            w.squeeze(),
            w.expand(1, 2, 3),
            w.clone(),
            w.double(),
            torch.cat([w, w]),
            torch.stack([w]),
            w.split(1)[0],
            w.unbind()[0],
            w @ s,
            w[None] @ s,
            w.where(w > 0, w),
            torch.maximum(w, y),
            (w * 2).add_(1),
            (w * 2).relu_(),
            w.sin(),
        )
    ]
)
print((w * 2 + 1).grad_fn.next_functions[1])
print(type((w * 2).grad_fn.next_functions[0][0]).__name__)
print((w * 2).grad_fn.next_functions[0][0].variable is w)
print(torch.tensor([1e-05, 100.0]))
print(torch.tensor([10000000000.0, 1.0]))
print(torch.tensor([0.0, -0.0]))
print(torch.tensor([nan]))
print(torch.tensor([[True], [False]]))
print(torch.arange(30.0) / 7)
print(torch.tensor([0.1]).bfloat16())
print(torch.zeros(0, 2, dtype=torch.bool))
print(torch.zeros(11, 10, 10)[..., 0].shape)
print(torch.ones(20, dtype=torch.double, requires_grad=True))
