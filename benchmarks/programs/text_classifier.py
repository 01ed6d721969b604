"""A transformer classifies padded batches of text, whose length changes at every step."""

import random

import torch
import torch.nn.functional as F
from torch import nn
from torch.nn.utils.rnn import pad_sequence

torch.manual_seed(0)
random.seed(0)


class Classifier(nn.Module):
    def __init__(self):
        super().__init__()
        self.words, self.places = nn.Embedding(5000, 128, padding_idx=0), nn.Embedding(256, 128)
        layer = nn.TransformerEncoderLayer(128, 4, 256, dropout=0.0, batch_first=True)
        self.encoder = nn.TransformerEncoder(layer, 3, enable_nested_tensor=False)
        self.head = nn.Linear(128, 4)

    def forward(self, tokens):
        padding = tokens == 0
        x = self.words(tokens) + self.places(torch.arange(tokens.size(1)))
        x = self.encoder(x, src_key_padding_mask=padding).masked_fill(padding.unsqueeze(-1), 0)
        return self.head(x.sum(1) / (~padding).sum(1, keepdim=True))


model = Classifier()
optimizer = torch.optim.AdamW(model.parameters(), 3e-4)
for _ in range(70):
    longest = random.randint(12, 100)
    texts = [torch.randint(1, 5000, (random.randint(5, longest),)) for _ in range(16)]
    loss = F.cross_entropy(model(pad_sequence(texts, batch_first=True)), torch.randint(4, (16,)))
    optimizer.zero_grad()
    loss.backward()
    nn.utils.clip_grad_norm_(model.parameters(), 1.0)
    optimizer.step()
    print(loss.item())
