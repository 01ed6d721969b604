"""The types of results under the CPU's autocast, and the gradients of a checkpoint that is not reentrant."""

import torch
import torch.nn.functional as F
from torch import nn
from torch.utils.checkpoint import checkpoint

torch.manual_seed(0)
x, layer, labels = torch.rand(4, 4), nn.Linear(4, 4), torch.arange(4)
with torch.autocast("cpu"):
    low = layer(x)
    for text in (
        "low", "x @ x", "torch.addmm(x, x, x)", "torch.dot(x[0], x[0])", "low.exp()", "low.softmax(1)", "low.sum()",
        "low.prod()", "low + x", "nn.PReLU()(x)", "nn.LayerNorm(4)(low)", "nn.Conv1d(4, 2, 1)(x)", "nn.LSTM(4, 2)(x)[0]",
        "nn.GRU(4, 2)(x)[0]", "nn.LSTMCell(4, 2)(x)[0]", "F.mse_loss(low, low)", "nn.CrossEntropyLoss()(low, labels)",
        "nn.MultiheadAttention(4, 2)(x, x, x)[0]", "x.double() @ x.double()",
    ):  # fmt: skip
        print(text, eval(text).dtype)
    with torch.autocast("cpu", enabled=False):
        print(layer(x).dtype, torch.is_autocast_enabled("cpu"))
    print(torch.is_autocast_enabled("cpu"), torch.is_autocast_enabled("cuda"))

scaler, optimizer = torch.amp.GradScaler("cpu", init_scale=4.0), torch.optim.SGD(layer.parameters(), 0.1)
scaler.scale(low.float().sum() * torch.inf).backward()
scaler.step(optimizer)
scaler.update()
print(scaler.get_scale(), layer.weight.grad.dtype, layer.weight.isfinite().all())

layer.zero_grad()
leaf, extras, calls = x.clone().requires_grad_(), [], []
shared = leaf * 2
shared.register_hook(lambda grad: calls.append(1))


def block(value):
    hidden = F.dropout(layer(value).tanh())
    extras.append(hidden.square().sum())
    return hidden * shared


y = checkpoint(block, leaf + 1, use_reentrant=False)
loss = y.sum() + extras[0]
to_leaf, to_bias = torch.autograd.grad(loss, [leaf, layer.bias], create_graph=True)
print(to_leaf[0].detach(), to_bias.detach(), layer.weight.grad, len(calls))
(loss + to_leaf.square().sum()).backward()
print(layer.bias.grad)


class Square(torch.autograd.Function):
    @staticmethod
    def forward(context, value):
        context.save_for_backward(value)
        return value * value

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(context, grad):
        return 2 * grad * context.saved_tensors[0]


(slope,) = torch.autograd.grad(Square.apply(leaf).square().sum(), leaf, create_graph=True)
try:
    (slope + leaf).sum().backward()
except RuntimeError:
    print("no second gradient")
