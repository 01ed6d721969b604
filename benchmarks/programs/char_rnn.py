"""A recurrent cell written by hand reads names a letter at a time, and is updated by hand."""

import random

import torch
import torch.nn.functional as F
from torch import nn

torch.manual_seed(0)
random.seed(0)


class Cell(nn.Module):
    def __init__(self):
        super().__init__()
        self.i2h, self.h2h, self.h2o = nn.Linear(57, 128), nn.Linear(128, 128), nn.Linear(128, 18)

    def forward(self, letter, hidden):
        hidden = torch.tanh(self.i2h(letter) + self.h2h(hidden))
        return F.log_softmax(self.h2o(hidden), dim=1), hidden


cell, criterion = Cell(), nn.NLLLoss()
for step in range(2000):
    name = torch.zeros(random.randint(3, 12), 1, 57)
    for i in range(len(name)):
        name[i][0][random.randrange(57)] = 1
    hidden = torch.zeros(1, 128)
    cell.zero_grad()
    for i in range(name.size(0)):
        output, hidden = cell(name[i], hidden)
    loss = criterion(output, torch.tensor([random.randrange(18)]))
    loss.backward()
    for p in cell.parameters():
        p.data.add_(p.grad.data, alpha=-0.005)
    if step % 20 == 0:
        print(loss.item())
