"""Matrix factorization beside a small network, with sampled negatives and a ranking at the end of each epoch."""

import torch
import torch.nn.functional as F
from torch import nn
from torch.utils.data import DataLoader, TensorDataset

torch.manual_seed(0)


class Recommender(nn.Module):
    def __init__(self):
        super().__init__()
        self.users, self.items = nn.Embedding(6000, 32), nn.Embedding(4000, 32)
        self.mlp = nn.Sequential(nn.Linear(64, 64), nn.ReLU(), nn.Linear(64, 32), nn.ReLU(), nn.Linear(32, 1))

    def forward(self, user, item):
        u, v = self.users(user), self.items(item)
        return (u * v).sum(1) + self.mlp(torch.cat([u, v], 1)).squeeze(1)


model = Recommender()
optimizer = torch.optim.Adam(model.parameters(), 1e-3)
loader = DataLoader(TensorDataset(torch.randint(6000, (16000,)), torch.randint(4000, (16000,))), 256, shuffle=True)
for _ in range(6):
    for user, item in loader:
        loss = -F.logsigmoid(model(user, item) - model(user, torch.randint_like(item, 4000))).mean()
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        print(loss.item())
    with torch.no_grad():
        print((model.users.weight[:1000] @ model.items.weight.T).topk(10).values.mean().item())
