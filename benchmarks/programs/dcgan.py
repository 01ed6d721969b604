"""A convolutional GAN on small pictures."""

import torch
from torch import nn

torch.manual_seed(0)


def up(inputs, outputs, stride=2, padding=1):
    return nn.ConvTranspose2d(inputs, outputs, 4, stride, padding, bias=False), nn.BatchNorm2d(outputs), nn.ReLU(True)


def down(inputs, outputs):
    return nn.Conv2d(inputs, outputs, 4, 2, 1, bias=False), nn.BatchNorm2d(outputs), nn.LeakyReLU(0.2, True)


generator = nn.Sequential(*up(100, 128, 1, 0), *up(128, 64), *up(64, 32), nn.ConvTranspose2d(32, 3, 4, 2, 1), nn.Tanh())
critic = nn.Sequential(
    nn.Conv2d(3, 32, 4, 2, 1),
    nn.LeakyReLU(0.2, True),
    *down(32, 64),
    *down(64, 128),
    nn.Conv2d(128, 1, 4),
    nn.Sigmoid(),
)
for_generator, for_critic = (torch.optim.Adam(net.parameters(), 2e-4, (0.5, 0.999)) for net in (generator, critic))
criterion, real, false = nn.BCELoss(), torch.ones(64), torch.zeros(64)
for _ in range(20):
    fakes = generator(torch.randn(64, 100, 1, 1))
    critic.zero_grad()
    criterion(critic(torch.rand(64, 3, 32, 32) * 2 - 1).view(-1), real).backward()
    criterion(critic(fakes.detach()).view(-1), false).backward()
    for_critic.step()
    generator.zero_grad()
    loss = criterion(critic(fakes).view(-1), real)
    loss.backward()
    for_generator.step()
    print(loss.item())
