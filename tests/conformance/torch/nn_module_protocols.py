"""Containers, conversions, copies, hooks, state-dict overrides and parametrizations."""
import copy
import pickle
from collections import OrderedDict

import torch
from torch import nn
from torch.nn.modules.batchnorm import _BatchNorm
from torch.nn.modules.utils import _pair
from torch.nn.utils import parametrize, prune

torch.manual_seed(2)
x = torch.randn(3, 2)


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.body = nn.Sequential(OrderedDict(first=nn.Linear(2, 2), norm=nn.BatchNorm1d(2), act=nn.ReLU(True)))
        self.blocks = nn.ModuleList([nn.Tanh(), nn.Tanh(), nn.Linear(2, 2, bias=False)])
        self.heads = nn.ModuleDict({"b": nn.Identity(), "a": nn.Flatten()})
        self.extras = nn.ParameterList([torch.ones(2), nn.Parameter(torch.zeros(1, 2))])
        self.named = nn.ParameterDict({"z": nn.Parameter(torch.ones(2)), "a": nn.Parameter(torch.ones(1))})
        self.scratch = nn.Buffer(torch.zeros(2), persistent=False)
        self.count = 0

    def forward(self, x, gain=1):
        return self.blocks[-1](self.body(x)) * gain + self.extras[0]

    def get_extra_state(self):
        return self.count

    def set_extra_state(self, state):
        self.count = state


net = Net()
print(net, list(net.state_dict()), [name for name, _ in net.named_buffers()], type(net.body[0]), _pair(3))
print(net.body[1:], isinstance(net.body.norm, _BatchNorm), net.get_parameter("blocks.2.weight"), net.scratch)
chain = nn.Sequential(nn.Tanh(), nn.ELU()) + nn.Sequential(nn.SELU())
chain.insert(1, nn.Mish())
del chain[0]
chain._modules["1"] = nn.SiLU()
print(chain.pop(-1), chain.append(nn.GELU()), getattr(chain, "1"))

net.count = 5
for twin in (copy.deepcopy(net), pickle.loads(pickle.dumps(net))):
    twin.body.first = nn.Linear(2, 2)
    print(twin.count, twin.body[0] is twin.body.first, twin.blocks[2].weight is net.blocks[2].weight, twin(x).shape)
other, state = Net(), net.state_dict()
print(other.load_state_dict(state), other.count)
old = {key: value for key, value in state.items() if "num_batches" not in key and "named" not in key}
print(other.load_state_dict({**old, "body.act.gain": x}, strict=False))
try:
    nn.Linear(2, 2).load_state_dict({"weight": x, "gain": x})
except RuntimeError as error:
    print(error)
lazy = nn.LazyLinear(2)
print(lazy, lazy.weight, lazy.load_state_dict(net.body.first.state_dict()), lazy(x))

handles = [
    net.register_forward_pre_hook(lambda m, args, kwargs: (args, {"gain": 0}), with_kwargs=True),
    net.register_forward_hook(lambda m, args, out: out + 1),
    net.register_forward_hook(lambda m, args, out: out * 3, prepend=True),
    net.blocks[2].register_full_backward_hook(lambda m, grad_in, grad_out: print("backward", grad_in, grad_out)),
    nn.modules.module.register_module_forward_hook(lambda m, args, out: print(type(m).__name__, end=" ")),
]
out = net(x)
out.sum().backward()
for handle in handles:
    handle.remove()
print(out[0].tolist(), nn.utils.clip_grad_norm_(net.parameters(), 1.0), net.extras[0].grad)
weight = net.body.first.weight
net.double()
print(weight.dtype, weight.grad.dtype, net.body.norm.num_batches_tracked.dtype, net.to(torch.float32).scratch.dtype)

for change in (
    lambda: setattr(net.body.first, "weight", x), lambda: setattr(net, "body", 3), lambda: net.register_buffer("count", x),
    lambda: net.add_module("a.b", nn.Tanh()), lambda: net.absent, lambda: nn.Module()(x), lambda: net.blocks[3],
    lambda: nn.Sequential([nn.Tanh()]), lambda: net.to(torch.int64),
):
    try:
        change()
    except Exception as error:
        print(type(error).__name__, end=" ")


class Symmetric(nn.Module):
    def forward(self, weight):
        return weight.triu() + weight.triu(1).T


layer = parametrize.register_parametrization(nn.Linear(2, 2), "weight", Symmetric())
print(layer, list(layer.state_dict()), layer.weight.tolist())
print(parametrize.remove_parametrizations(layer, "weight"), layer.weight)
print(list(nn.utils.remove_weight_norm(nn.utils.weight_norm(layer)).state_dict()))
nn.utils.vector_to_parameters(nn.utils.parameters_to_vector(layer.parameters()) * 2, layer.parameters())
print(layer.weight, nn.Embedding.from_pretrained(x).weight)

first, second = nn.Linear(3, 4), nn.Linear(4, 2)
prune.random_unstructured(first, "weight", 0.3)
prune.ln_structured(first, "weight", 0.5, n=2, dim=0)
prune.random_structured(second, "weight", 1, dim=1)
prune.global_unstructured([(first, "weight"), (second, "weight")], prune.L1Unstructured, amount=0.3)
print(list(first.state_dict()), first.weight_mask, prune.is_pruned(second), prune.remove(second, "weight").weight)
net.eval()
print(nn.utils.fuse_linear_bn_eval(net.body.first, net.body.norm)(x).tolist(), nn.AvgPool1d(2))


class OwnConv(nn.modules.conv._ConvNd):
    def __init__(self):
        super().__init__(2, 3, _pair(1), _pair(2), _pair(0), _pair(1), False, _pair(0), 1, False, padding_mode="zeros")


print(OwnConv(), OwnConv().weight.flatten())
