import torch
from torch import nn
from torch.func import functional_call, grad, hessian, jacrev, stack_module_state, vmap

torch.manual_seed(0)
model = nn.Sequential(nn.Linear(3, 4), nn.LayerNorm(4), nn.Tanh(), nn.Linear(4, 2))
x, labels = torch.randn(5, 3), torch.tensor([0, 1, 1, 0, 1])
weights = {name: p.detach() for name, p in model.named_parameters()}


def loss(weights, sample, label):
    return nn.functional.cross_entropy(functional_call(model, weights, (sample[None],)), label[None])


for name, g in vmap(grad(loss), in_dims=(None, 0, 0))(weights, x, labels).items():
    print(name, tuple(g.shape), g.flatten(1).norm(dim=1).tolist())

model[1] = nn.Identity()  # the original's third derivatives of LayerNorm differ from finite differences
laplacian = vmap(hessian(lambda point: model(point)[0]))(x).diagonal(dim1=1, dim2=2).sum(1)
(laplacian.square().mean() + vmap(jacrev(model))(x).square().mean()).backward()
print(model[0].weight.grad.tolist())

members = [nn.Linear(3, 2) for _ in range(3)]
stacked, _ = stack_module_state(members)
vmap(lambda own: functional_call(members[0], own, (x,)))(stacked).sin().sum().backward()
print(stacked["bias"].grad.tolist())

places = torch.arange(3)
print(vmap(vmap(lambda q, k: (k <= q) & (labels[k] > 0), (None, 0)), (0, None))(places, places).tolist())
print(vmap(torch.mul, (0, None))(torch.ones(2, dtype=torch.float64), torch.ones(3)).dtype)
try:
    vmap(nn.Dropout())(x)
except RuntimeError:
    print("random draws need a choice")
print(vmap(nn.Dropout(), randomness="same")(torch.ones(4, 50)).unique(dim=0).shape)
