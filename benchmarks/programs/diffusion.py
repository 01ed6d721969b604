"""A denoising network with group norms and time embeddings, and an average of its weights."""

import copy
import math

import torch
import torch.nn.functional as F
from torch import nn

torch.manual_seed(0)


class Block(nn.Module):
    def __init__(self, width):
        super().__init__()
        self.first, self.second = (
            nn.Sequential(nn.GroupNorm(8, width), nn.SiLU(), nn.Conv2d(width, width, 3, padding=1)) for _ in range(2)
        )
        self.time = nn.Linear(64, width)

    def forward(self, x, time):
        return x + self.second(self.first(x) + self.time(time)[:, :, None, None])


class Denoiser(nn.Module):
    def __init__(self):
        super().__init__()
        self.enter, self.shrink = nn.Conv2d(1, 32, 3, padding=1), nn.Conv2d(32, 64, 3, 2, 1)
        self.top, self.bottom, self.leave = Block(32), Block(64), nn.Conv2d(96, 1, 3, padding=1)

    def forward(self, x, t):
        angles = t[:, None] * torch.exp(-math.log(10000) * torch.arange(32) / 32)
        time = torch.cat([angles.sin(), angles.cos()], dim=1)
        x = self.top(self.enter(x), time)
        y = self.bottom(self.shrink(x), time)
        scores = torch.einsum("bci,bcj->bij", y.flatten(2), y.flatten(2)) / 8
        y = y + torch.einsum("bij,bcj->bci", scores.softmax(-1), y.flatten(2)).reshape(y.shape)
        return self.leave(torch.cat([x, F.interpolate(y, scale_factor=2)], dim=1))


model = Denoiser()
average, optimizer = copy.deepcopy(model), torch.optim.Adam(model.parameters(), 2e-4)
kept = torch.cumprod(1 - torch.linspace(1e-4, 0.02, 1000), 0)
for _ in range(24):
    clean, noise, t = torch.rand(32, 1, 28, 28), torch.randn(32, 1, 28, 28), torch.randint(1000, (32,))
    share = kept[t].view(-1, 1, 1, 1)
    loss = F.mse_loss(model(share.sqrt() * clean + (1 - share).sqrt() * noise, t), noise)
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    with torch.no_grad():
        for old, new in zip(average.parameters(), model.parameters(), strict=True):
            old.mul_(0.999).add_(new, alpha=0.001)
    print(loss.item())
