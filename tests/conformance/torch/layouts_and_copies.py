"""The strides of results, what copies share, and the order in which seeded draws fill strided tensors."""

import copy
import pickle
import warnings

import numpy as np
import torch
import torch.nn.functional as F
from torch import nn

warnings.simplefilter("ignore")
torch.manual_seed(0)
last = torch.rand(2, 4, 4, 6).permute(0, 3, 1, 2)
inputs = [last, last[:, :, 1:, 1:], last.contiguous().transpose(1, 2).contiguous().transpose(1, 2)]
inputs.append(torch.rand(4, 4, 6).permute(2, 0, 1).unsqueeze(0))


def order(x):
    return "".join(str(axis) for axis in sorted(range(x.dim()), key=lambda a: -x.stride(a)) if x.shape[axis] > 1)


for text in (
    "x.relu()", "x.clone()", "torch.ones(x.shape[1:]) + x", "torch.zeros_like(x)", "torch.full_like(x, 2)",
    "torch.randn_like(x)", "x.flip(2)", "x.sort(1)[1]", "x.triu()", "torch.cat([x, x], 1)", "F.pad(x, (1, 1))",
    "F.interpolate(x, scale_factor=2)", "nn.Conv2d(6, 4, 1)(x)", "nn.Conv2d(6, 4, 1)(x[0])", "F.max_pool2d(x, 1)",
    "nn.Conv2d(6, 4, 2).to(memory_format=torch.channels_last)(x)", "nn.BatchNorm2d(6)(x)", "nn.GroupNorm(2, 6)(x)",
    "F.scaled_dot_product_attention(x, x, x)", "torch.tensor(x.numpy())", "pickle.loads(pickle.dumps(x))",
):  # fmt: skip
    print(text, [order(eval(text)) for x in inputs])
print(nn.Conv1d(1, 4, 3)(torch.ones(2, 5, 1).permute(0, 2, 1)).is_contiguous())
print(torch.einsum("bi,ji->jb", torch.ones(2, 3), torch.ones(4, 3)).is_contiguous())

base = torch.arange(6.0)
head, tail, weight = copy.deepcopy([base[:3], base[2:], nn.Parameter(base)])
head[2] = 9
print(tail, tail.storage_offset(), weight[2].item(), base[2].item())
layer = nn.Linear(1, 1)
layer(torch.ones(1)).backward()
print(copy.deepcopy(layer).weight.grad, pickle.loads(pickle.dumps(layer)).weight.grad)

leaf = torch.arange(6.0).requires_grad_()
whole = leaf.view(2, 3).t() * 1
whole.as_strided((2,), (3,), 1).mul_(2)
(whole.as_strided((2, 3), (1, 2)) ** 2).sum().backward()
print(whole.tolist(), leaf.grad)

for text in (
    "x.normal_()", "x.bernoulli_(0.5)", "x.random_(9)", "x.exponential_()", "x.log_normal_()", "torch.rand_like(x)",
    "nn.init.kaiming_normal_(x)", "F.dropout(x)", "F.alpha_dropout(x, training=True)", "torch.multinomial(x, 2)",
):  # fmt: skip
    for x in (torch.ones(6, 4).t(), torch.ones(4, 9)[:, 2:8]):
        torch.manual_seed(1)
        print(text, np.round(eval(text)[1, :3].double().numpy(), 3), f"{torch.rand(1).item():.4f}")
torch.manual_seed(1)
print(torch.randn(24, dtype=torch.bfloat16)[-2:], nn.init.uniform_(torch.ones(3).half()))

x = torch.randn(2, 3, 4, requires_grad=True) * 1
x += nn.MultiheadAttention(4, 2, batch_first=True)(x, x, x)[0]
x.sum().backward()
print("a residual in place")

row, grid, target = torch.arange(6.0), torch.arange(6.0).view(2, 3).t(), torch.zeros(4)
row[:2].resize_(4).add_(1)
print(row, grid.resize_(6), torch.zeros(5, 2).fill_diagonal_(1, wrap=True).sum(1))
torch.add(torch.ones(2, 1), 1, out=target[:2])
print(target)

heads = torch.ones(2, 3, 2, 4, requires_grad=True).clone().transpose(1, 2)
mixed = F.scaled_dot_product_attention(heads, heads, heads, dropout_p=0.5)
heads.mul_(2)
mixed.sum().backward()
print("attention's operands were written")
