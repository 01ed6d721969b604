"""A U-Net segments pictures, with cross-entropy and Dice's loss."""

import torch
import torch.nn.functional as F
from torch import nn

torch.manual_seed(0)


def block(inputs, outputs):
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, 3, padding=1),
        nn.BatchNorm2d(outputs),
        nn.ReLU(inplace=True),
        nn.Conv2d(outputs, outputs, 3, padding=1),
        nn.BatchNorm2d(outputs),
        nn.ReLU(inplace=True),
    )


class UNet(nn.Module):
    def __init__(self):
        super().__init__()
        self.down1, self.down2, self.middle = block(3, 16), block(16, 32), block(32, 64)
        self.grow, self.up2, self.up1 = nn.ConvTranspose2d(64, 32, 2, stride=2), block(64, 32), block(48, 16)
        self.head = nn.Conv2d(16, 5, 1)

    def forward(self, x):
        a = self.down1(x)
        b = self.down2(F.max_pool2d(a, 2))
        x = self.up2(torch.cat([self.grow(self.middle(F.max_pool2d(b, 2))), b], 1))
        x = F.interpolate(x, scale_factor=2, mode="bilinear", align_corners=True)
        return self.head(self.up1(torch.cat([x, a], 1)))


model = UNet()
optimizer = torch.optim.Adam(model.parameters(), 1e-3)
for _ in range(20):
    pictures, masks = torch.randn(4, 3, 96, 96), torch.randint(5, (4, 96, 96))
    logits = model(pictures)
    shares, truth = logits.softmax(1), F.one_hot(masks, 5).permute(0, 3, 1, 2).float()
    dice = 2 * (shares * truth).sum((2, 3)) / (shares + truth).sum((2, 3))
    loss = F.cross_entropy(logits, masks) + 1 - dice.mean()
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    print(loss.item())
