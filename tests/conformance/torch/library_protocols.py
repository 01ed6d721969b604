"""What libraries ask of PyTorch besides arithmetic: storages, trees, custom operators, and ways around Module."""
import collections
import copy
import io
from typing import Dict, List, Optional

import torch
from torch import nn
from torch.utils import _pytree as pytree
from torch.utils.checkpoint import get_device_states, set_device_states

with open("bytes", "wb") as file:
    file.write(b"\0" + torch.arange(4.0).numpy().tobytes() + b"\0\0\0" + torch.ones(2).numpy().tobytes())
whole = torch.UntypedStorage.from_file("bytes", shared=False, nbytes=28)
first, second = (torch.asarray(whole[a:b], dtype=torch.uint8).view(torch.float32) for a, b in ((1, 17), (20, 28)))
square = first.requires_grad_().square().sum()
second.add_(1)  # which is no write to `first`
square.backward()
print(first.grad, second, second.untyped_storage().nbytes(), open("bytes", "rb").read()[-1])
torch.UntypedStorage.from_file("shared", shared=True, nbytes=3).fill_(7)
print(open("shared", "rb").read(), torch.UntypedStorage([1, 2, 3])[1:].tolist(), len(torch.UntypedStorage(5)))
print(torch.finfo(torch.float8_e4m3fn).max, torch.float8_e5m2, torch.float8_e5m2.itemsize)

Pair = collections.namedtuple("Pair", "left right")
tree = {"b": [1, Pair(2, None)], "a": collections.OrderedDict(c=(3,))}
leaves, spec = pytree.tree_flatten(tree)
print(leaves, spec.num_leaves, pytree.tree_unflatten(leaves, spec) == tree, spec == pytree.tree_structure([1]))
print([pytree.keystr(path) for path, _ in pytree.tree_flatten_with_path(tree)[0]])
print(pytree.tree_map(lambda x, y: (x, y), {"a": 1, "b": 2}, {"b": [3], "a": 4}), pytree.tree_map_only(int, str, [1, 2.0]))
pytree.register_pytree_node(set, lambda items: (sorted(items), None), lambda items, _: set(items))
print(pytree.tree_map(abs, [{-1}]))


@torch.library.custom_op("mine::weighted", mutates_args=())
def weighted(xs: List[torch.Tensor], by: float = 2.0, *, shift: float = 0.0) -> torch.Tensor:
    return torch.from_numpy(sum(x.detach().numpy() for x in xs) * by + shift)


def remember(ctx, inputs, keyword_only_inputs, output):
    ctx.count, ctx.by = len(inputs[0]), inputs[1]


torch.library.register_fake("mine::weighted", lambda xs, by=2.0, *, shift=0.0: torch.empty_like(xs[0]))
x = torch.ones(2, requires_grad=True)
try:
    weighted([x]).sum().backward()
except RuntimeError:
    print("no gradient")
torch.library.register_autograd(weighted, lambda ctx, grad: ([grad * ctx.by] * ctx.count, None), setup_context=remember)
y = torch.ops.mine.weighted([x, 3 * x], by=5.0, shift=1.0)
print(y.tolist(), torch.autograd.grad(y.sum(), x), weighted([x.detach().to("meta")]).shape)
torch.library.register_kernel("mine::weighted", "cpu", lambda xs, by=2.0, *, shift=0.0: -xs[0])
print(torch.ops.mine.weighted.default([torch.ones(1)]), hasattr(torch.ops.mine, "other"))

torch.library.define("mine::raised", "(Tensor x, int[] axes=[0, 1], *, float power=2.0) -> Tensor")
torch.library.impl("mine::raised", "default", lambda x, axes=(0, 1), *, power=2.0: (x**power).sum(axes))
library = torch.library.Library("other", "DEF")
library.define("doubled(Tensor x) -> Tensor")
library.impl("doubled", lambda x: 2 * x, "CompositeImplicitAutograd")
print(torch.ops.mine.raised(torch.full((2, 2), 3.0)), torch.autograd.grad(torch.ops.other.doubled(x).sum(), x))
print({torch.ops.aten.add.Tensor: "a key"}[torch.ops.aten.add.Tensor], callable(torch.library.impl_abstract))


class Adapter(nn.Linear):
    def __init__(self):
        super(nn.Linear, self).__init__()
        super(nn.Module, self).__setattr__("plain", nn.ReLU())


print(list(Adapter().parameters()), list(Adapter().children()), Adapter().plain)
layer = nn.Linear(1, 1)
twin = type(layer).__new__(type(layer))
twin.__dict__.update(layer.__dict__)
twin.bias = nn.Parameter(torch.zeros(1))
print(twin.bias.item(), layer.bias.item(), copy.copy(layer).bias is layer.bias)


def build():
    return nn.Tanh()


class Rebuilt(nn.Tanh):
    def __reduce__(self):
        return build, (), {"note": "kept"}


torch.save(Rebuilt(), buffer := io.BytesIO())
print(torch.load(io.BytesIO(buffer.getvalue()), weights_only=False).note)

with torch.autocast("cpu"):
    heads = torch.ones(1, 1, 2, 4)
    print(nn.functional.scaled_dot_product_attention(heads, heads, heads.bfloat16()).dtype)
nothing = torch.ones(0, requires_grad=True)
print(torch.autograd.grad(x.masked_scatter(x < 0, nothing).sum(), nothing))
print(torch.distributions.constraints.positive_definite.check(torch.stack([torch.eye(2), -torch.eye(2)])))

for value, kind in (([x], List[torch.Tensor]), ([1], List[str]), (None, Optional[int]), ({"a": 1}, Dict[str, int])):
    print(torch.jit.isinstance(value, kind))
for decorator in (torch.compiler.allow_in_graph, torch.compiler.assume_constant_result, torch.fx.wrap):
    print(decorator(build) is build)
print(torch.get_device_module("cpu") is torch.cpu, torch.get_deterministic_debug_mode(), get_device_states(x))
set_device_states([], [], device_type="cpu")
