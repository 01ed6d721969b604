"""Message passing over batches of small graphs, so that no two steps have the same sizes."""

import random

import torch
import torch.nn.functional as F
from torch import nn

torch.manual_seed(0)
random.seed(0)


class Layer(nn.Module):
    def __init__(self):
        super().__init__()
        self.message = nn.Sequential(nn.Linear(129, 64), nn.SiLU())
        self.update = nn.Sequential(nn.Linear(64, 64), nn.BatchNorm1d(64), nn.ReLU(), nn.Linear(64, 64))

    def forward(self, h, edges, distances):
        messages = self.message(torch.cat([h[edges[0]], h[edges[1]], distances], dim=1))
        return h + self.update(torch.zeros_like(h).index_add(0, edges[1], messages))


embed, layers, head = nn.Embedding(20, 64), nn.ModuleList(Layer() for _ in range(3)), nn.Linear(64, 1)
optimizer = torch.optim.Adam(nn.ModuleList([embed, layers, head]).parameters(), 1e-3)
graphs = [
    (torch.randint(20, (n,)), torch.randn(n, 3), torch.randint(n, (2, 2 * n)))
    for n in random.choices(range(8, 30), k=500)
]
for _ in range(250):
    atoms, places, bonds = zip(*random.sample(graphs, 32), strict=True)
    sizes = torch.tensor([len(a) for a in atoms])
    edges = torch.cat([b + start for b, start in zip(bonds, (sizes.cumsum(0) - sizes).tolist(), strict=True)], dim=1)
    h, places = embed(torch.cat(atoms)), torch.cat(places)
    distances = (places[edges[0]] - places[edges[1]]).norm(dim=1, keepdim=True)
    for layer in layers:
        h = layer(h, edges, distances)
    pooled = torch.zeros(32, 64).index_add_(0, torch.arange(32).repeat_interleave(sizes), h) / sizes[:, None]
    loss = F.l1_loss(head(pooled).squeeze(1), sizes.float().log())
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    print(loss.item())
