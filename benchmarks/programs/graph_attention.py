"""Graph attention and convolution over a list of edges, on one large graph."""

import torch
import torch.nn.functional as F
from torch import nn

torch.manual_seed(0)
nodes = 4000
features, labels = torch.randn(nodes, 200), torch.randint(7, (nodes,))
source, target = torch.cat([torch.randint(nodes, (2, 24000)), torch.arange(nodes).repeat(2, 1)], dim=1)
training = torch.rand(nodes) < 0.3


class Network(nn.Module):
    def __init__(self):
        super().__init__()
        self.first, self.second = nn.Linear(200, 64), nn.Linear(64, 7)
        self.left, self.right = nn.Parameter(torch.randn(4, 16) * 0.1), nn.Parameter(torch.randn(4, 16) * 0.1)

    def forward(self, x):
        h = self.first(x).view(nodes, 4, 16)
        scores = F.leaky_relu((h * self.left).sum(-1)[source] + (h * self.right).sum(-1)[target], 0.2)
        peaks = torch.zeros(nodes, 4).scatter_reduce(
            0, target[:, None].expand(-1, 4), scores.detach(), "amax", include_self=False
        )
        weights = (scores - peaks[target]).exp()
        weights = weights / torch.zeros(nodes, 4).index_add_(0, target, weights)[target]
        h = F.elu(torch.zeros_like(h).index_add_(0, target, h[source] * weights.unsqueeze(-1))).flatten(1)
        h, scale = self.second(h), torch.bincount(target).float().pow(-0.5)
        messages = h[source] * (scale[source] * scale[target]).unsqueeze(1)
        return torch.zeros_like(h).scatter_add_(0, target.unsqueeze(1).expand_as(messages), messages)


model = Network()
optimizer = torch.optim.Adam(model.parameters(), 5e-3, weight_decay=5e-4)
for _ in range(100):
    optimizer.zero_grad()
    loss = F.cross_entropy(model(features)[training], labels[training])
    loss.backward()
    optimizer.step()
    print(loss.item())
