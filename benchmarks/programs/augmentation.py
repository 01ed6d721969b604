"""A small classifier, fed by a dataset that crops, flips and dims each picture."""

import random

import numpy as np
import torch
import torch.nn.functional as F
from torch import nn
from torch.utils.data import DataLoader, Dataset

torch.manual_seed(0)
random.seed(0)


class Pictures(Dataset):
    def __init__(self):
        rng = np.random.RandomState(0)
        self.pictures, self.labels = (
            rng.randint(256, size=(2048, 32, 32, 3), dtype=np.uint8),
            rng.randint(10, size=2048),
        )
        self.mean, self.std = torch.tensor([0.49, 0.48, 0.45]), torch.tensor([0.25, 0.24, 0.26])

    def __len__(self):
        return len(self.labels)

    def __getitem__(self, i):
        x = torch.from_numpy(self.pictures[i]).permute(2, 0, 1).float().div(255)
        top, left = torch.randint(9, (2,)).tolist()
        x = F.pad(x, (4, 4, 4, 4), mode="reflect")[:, top : top + 32, left : left + 32]
        if torch.rand(1) < 0.5:
            x = x.flip(-1)
        x = (x * random.uniform(0.8, 1.2)).clamp(0, 1)
        return (x - self.mean[:, None, None]) / self.std[:, None, None], int(self.labels[i])


model = nn.Sequential(
    nn.Conv2d(3, 16, 5),
    nn.ReLU(),
    nn.MaxPool2d(2),
    nn.Conv2d(16, 32, 5),
    nn.ReLU(),
    nn.MaxPool2d(2),
    nn.Flatten(),
    nn.Dropout(0.2),
    nn.Linear(800, 10),
)
optimizer = torch.optim.SGD(model.parameters(), 0.01, momentum=0.9)
loader, correct = DataLoader(Pictures(), batch_size=64, shuffle=True), 0
for _ in range(4):
    for pictures, labels in loader:
        logits = model(pictures)
        loss = F.cross_entropy(logits, labels)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        correct += (logits.argmax(1) == labels).sum().item()
        print(loss.item())
