"""A GRU encoder and a decoder with additive attention, trained a word at a time."""

import random

import torch
import torch.nn.functional as F
from torch import nn

torch.manual_seed(0)
random.seed(0)


class Translator(nn.Module):
    def __init__(self, words=2000, width=128):
        super().__init__()
        self.source, self.target = nn.Embedding(words, width), nn.Embedding(words, width)
        self.encoder, self.cell = nn.GRU(width, width, batch_first=True), nn.GRUCell(2 * width, width)
        self.query, self.key, self.score = nn.Linear(width, width), nn.Linear(width, width), nn.Linear(width, 1)
        self.out = nn.Linear(width, words)

    def forward(self, source, target):
        memory, hidden = self.encoder(self.source(source))
        hidden, keys, outputs = hidden[0], self.key(memory), []
        for t in range(target.size(1)):
            scores = self.score(torch.tanh(self.query(hidden).unsqueeze(1) + keys)).squeeze(2)
            context = torch.bmm(F.softmax(scores, dim=1).unsqueeze(1), memory).squeeze(1)
            hidden = self.cell(torch.cat([self.target(target[:, t]), context], dim=1), hidden)
            outputs.append(self.out(hidden))
        return F.log_softmax(torch.stack(outputs, dim=1), dim=-1)


model = Translator()
optimizer = torch.optim.Adam(model.parameters(), 1e-3)
for _ in range(60):
    source, target = (torch.randint(2000, (32, random.randint(8, 20))) for _ in range(2))
    loss = F.nll_loss(model(source, target[:, :-1]).flatten(0, 1), target[:, 1:].reshape(-1))
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    print(loss.item())
