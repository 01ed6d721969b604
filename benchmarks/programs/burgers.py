"""A network solves Burgers' equation, by second derivatives with respect to its inputs."""

import math

import torch
import torch.nn.functional as F
from torch import nn

torch.manual_seed(0)
model = nn.Sequential(
    nn.Linear(2, 40), nn.Tanh(), *(m for _ in range(3) for m in (nn.Linear(40, 40), nn.Tanh())), nn.Linear(40, 1)
)
optimizer = torch.optim.Adam(model.parameters(), 1e-3)
edge = torch.linspace(-1, 1, 100).unsqueeze(1)


def derivative(y, x):
    return torch.autograd.grad(y, x, torch.ones_like(y), create_graph=True)[0]


for _ in range(300):
    x, t = (torch.rand(2000, 1) * 2 - 1).requires_grad_(), torch.rand(2000, 1, requires_grad=True)
    u = model(torch.cat([x, t], dim=1))
    u_x = derivative(u, x)
    residual = derivative(u, t) + u * u_x - 0.01 / math.pi * derivative(u_x, x)
    start = model(torch.cat([edge, torch.zeros_like(edge)], dim=1))
    loss = residual.pow(2).mean() + F.mse_loss(start, -torch.sin(math.pi * edge))
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    print(loss.item())
