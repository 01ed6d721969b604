"""A vision transformer learns from two views of each picture, by a contrastive loss."""

import torch
import torch.nn.functional as F
from torch import nn

torch.manual_seed(0)


class Encoder(nn.Module):
    def __init__(self):
        super().__init__()
        self.patches = nn.Conv2d(3, 192, 8, stride=8)
        self.token, self.places = nn.Parameter(torch.zeros(1, 1, 192)), nn.Parameter(torch.randn(1, 65, 192) * 0.02)
        self.layers = nn.Sequential(
            *(nn.TransformerEncoderLayer(192, 3, 768, 0.1, "gelu", batch_first=True, norm_first=True) for _ in range(4))
        )
        self.head = nn.Sequential(nn.LayerNorm(192), nn.Linear(192, 64))

    def forward(self, x):
        x = torch.cat([self.token.expand(len(x), -1, -1), self.patches(x).flatten(2).transpose(1, 2)], dim=1)
        return F.normalize(self.head(self.layers(x + self.places)[:, 0]), dim=1)


model = Encoder()
optimizer = torch.optim.AdamW(model.parameters(), 1e-4)
for _ in range(10):
    pictures = torch.randn(12, 3, 64, 64)
    z = model(torch.cat([pictures, pictures.roll(2, -1)]))
    likeness = (z @ z.T / 0.5).masked_fill(torch.eye(24, dtype=torch.bool), -1e9)
    loss = F.cross_entropy(likeness, (torch.arange(24) + 12) % 24)
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    print(loss.item())
