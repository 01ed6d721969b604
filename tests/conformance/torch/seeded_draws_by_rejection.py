"""Gamma and Poisson draws take the original's words from the stream."""

import torch
from torch import distributions as D


def show(draw):
    torch.manual_seed(0)
    values = draw().double().flatten()
    print(values[:6].tolist(), values.sum().item(), torch.rand(1).item())


sizes = torch.tensor([0.2, 1.0, 3.5, 10.0, 40.0, 900.0])
chances = torch.tensor([0.0, 0.02, 0.3, 0.5, 0.9, 1.0])
show(lambda: D.Gamma(sizes, 2.0).sample((50,)))
show(lambda: D.Beta(0.4, sizes).sample((5,)))
show(lambda: D.Beta(0.4, 0.4).sample())
show(lambda: D.Dirichlet(sizes).sample())
show(lambda: D.Chi2(sizes).sample())
show(lambda: torch.poisson(torch.cat([sizes, chances]).repeat(100)))
