"""A variational autoencoder of dense layers."""

import torch
import torch.nn.functional as F
from torch import nn

torch.manual_seed(0)
encoder = nn.Sequential(nn.Linear(784, 400), nn.ReLU(), nn.Linear(400, 40))
decoder = nn.Sequential(nn.Linear(20, 400), nn.ReLU(), nn.Linear(400, 784), nn.Sigmoid())
optimizer = torch.optim.Adam([*encoder.parameters(), *decoder.parameters()], 1e-3)
data = torch.rand(6400, 784)
for _ in range(6):
    for batch in torch.randperm(len(data)).split(128):
        x = data[batch]
        mean, log_variance = encoder(x).chunk(2, dim=1)
        z = mean + torch.exp(0.5 * log_variance) * torch.randn_like(mean)
        loss = F.binary_cross_entropy(decoder(z), x, reduction="sum") - 0.5 * torch.sum(
            1 + log_variance - mean.pow(2) - log_variance.exp()
        )
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        print(loss.item() / len(x))
