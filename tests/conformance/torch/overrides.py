"""Subclasses, classes that are no tensors, and modes take over functions, methods, operators and properties."""
import copy
import pickle

import torch
import torch.nn.functional as F
from torch import nn
from torch.overrides import TorchFunctionMode


class Scaled:
    """A multiple of the identity. It is no tensor, so nothing announces its handler."""

    def __init__(self, factor):
        self.factor = factor

    @classmethod
    def __torch_function__(cls, func, types, args=(), kwargs=None):
        if func is torch.mean:
            return args[0].factor / 2
        if func in (torch.add, torch.Tensor.add, torch.matmul):
            return func(*(x.factor * torch.eye(2) if isinstance(x, Scaled) else x for x in args))
        return NotImplemented


x = torch.ones(2, 2)
print(torch.mean(Scaled(3)), torch.add(Scaled(1), Scaled(2)), x + Scaled(2), torch.matmul(x, Scaled(4)))
try:
    torch.mul(Scaled(1), 2)
except TypeError as error:
    print(type(error).__name__)


class Marked(torch.Tensor):
    pass


class Narrower(Marked):
    pass


class Unrelated(torch.Tensor):
    pass


m = x.as_subclass(Marked)
results = [m + x, x + m, 1 - m, -m, m[0], m.T, m.data, m.view(4), m.max(0).values, *m.split(1), *m, m > 0, m.float()]
results += [torch.cat([x, m]), torch.add(x, other=m), nn.Linear(2, 1)(m), pickle.loads(pickle.dumps(m))]
print({type(each).__name__ for each in results}, type(m.shape).__name__, type(m.max(0)).__name__, m.sum().item())
print(type(m + x.as_subclass(Narrower)).__name__, type(nn.Parameter(x) + 1).__name__, Marked([1.0, 2.0]) * 2, m == None)
try:
    m + x.as_subclass(Unrelated)
except TypeError as error:
    print(type(error).__name__)
with torch._C.DisableTorchFunctionSubclass():
    print(type(m + 1).__name__)

leaf = torch.Tensor._make_subclass(Marked, torch.ones(2), True)
loss = (leaf * leaf).sum()
loss.backward()
print(loss, type(leaf.grad).__name__, leaf.grad, leaf.is_leaf, vars(leaf))
alias = m
alias += 1
print(alias is m, x)


class Logging(TorchFunctionMode):
    def __init__(self):
        self.calls = []

    def __torch_function__(self, func, types, args=(), kwargs=None):
        self.calls.append(func.__name__)
        return func(*args, **(kwargs or {}))


with Logging() as outer:
    y = torch.zeros(2, 2)
    with Logging() as inner:
        y[0] = 2 * y[1] + 1
        y -= F.linear(y, y).relu() @ y / 2
    y.shape, y.size(0), len(y), 1 - y, y == y, y < y, float(y.sum())
    with torch._C.DisableTorchFunction():
        y.exp()
y.sin()
print(inner.calls, outer.calls)


class Doubling(TorchFunctionMode):
    def __torch_function__(self, func, types, args=(), kwargs=None):
        result = func(*args, **(kwargs or {}))
        return result * 2 if func is torch.ones else result


with Doubling():
    print(torch.ones(2))

with torch.device("meta"):
    ghost = torch.randn(2, 3, requires_grad=True)
print(ghost, ghost.long(), torch.ones(2).to("meta") * 2, pickle.loads(pickle.dumps(ghost)).shape, copy.deepcopy(ghost).is_meta)
for wrong in (lambda: x + torch.ones(3), lambda: x.sum(5), lambda: bool(x), ghost.cpu, lambda: torch.device("tape")):
    try:
        wrong()
    except Exception as error:
        print(type(error).__name__)
