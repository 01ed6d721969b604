"""A Wasserstein critic with a penalty on its gradient, which takes second derivatives of convolutions."""

import torch
from torch import nn

torch.manual_seed(0)
critic = nn.Sequential(
    nn.Conv2d(1, 32, 3, 2, 1),
    nn.LeakyReLU(0.2),
    nn.Conv2d(32, 64, 3, 2, 1),
    nn.InstanceNorm2d(64, affine=True),
    nn.LeakyReLU(0.2),
    nn.Flatten(),
    nn.Linear(64 * 7 * 7, 1),
)
generator = nn.Sequential(nn.Linear(64, 256), nn.ReLU(), nn.Linear(256, 784), nn.Tanh(), nn.Unflatten(1, (1, 28, 28)))
optimizer = torch.optim.Adam(critic.parameters(), 1e-4, (0.0, 0.9))
for _ in range(70):
    real, fake, share = torch.rand(64, 1, 28, 28), generator(torch.randn(64, 64)).detach(), torch.rand(64, 1, 1, 1)
    mixed = (share * real + (1 - share) * fake).requires_grad_(True)
    scores = critic(mixed)
    (slopes,) = torch.autograd.grad(scores, mixed, torch.ones_like(scores), create_graph=True)
    loss = critic(fake).mean() - critic(real).mean() + 10 * ((slopes.reshape(64, -1).norm(2, dim=1) - 1) ** 2).mean()
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    print(loss.item())
