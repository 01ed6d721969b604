"""Gated, dilated causal convolutions over sound."""

import torch
import torch.nn.functional as F
from torch import nn

torch.manual_seed(0)


class Layer(nn.Module):
    def __init__(self, dilation):
        super().__init__()
        self.dilation = dilation
        self.conv, self.residual, self.skip = (
            nn.Conv1d(32, 64, 2, dilation=dilation),
            nn.Conv1d(32, 32, 1),
            nn.Conv1d(32, 64, 1),
        )

    def forward(self, x):
        signal, gate = self.conv(F.pad(x, (self.dilation, 0))).chunk(2, dim=1)
        y = torch.tanh(signal) * torch.sigmoid(gate)
        return x + self.residual(y), self.skip(y)


embed, layers = nn.Embedding(256, 32), nn.ModuleList(Layer(2**i) for i in range(8))
head = nn.Sequential(nn.ReLU(), nn.Conv1d(64, 64, 1), nn.ReLU(), nn.Conv1d(64, 256, 1))
optimizer = torch.optim.Adam(nn.ModuleList([embed, layers, head]).parameters(), 1e-3)
for _ in range(30):
    sound = torch.randint(256, (4, 2001))
    x, skips = embed(sound[:, :-1]).transpose(1, 2), 0
    for layer in layers:
        x, skip = layer(x)
        skips = skips + skip
    loss = F.cross_entropy(head(skips), sound[:, 1:])
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    print(loss.item())
