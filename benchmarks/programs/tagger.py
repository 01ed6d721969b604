"""A bidirectional LSTM tags packed sentences."""

import random

import torch
import torch.nn.functional as F
from torch import nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence, pad_sequence

torch.manual_seed(0)
random.seed(0)
embed, lstm, head = (
    nn.Embedding(8000, 100),
    nn.LSTM(100, 128, 2, batch_first=True, bidirectional=True),
    nn.Linear(256, 17),
)
optimizer = torch.optim.RMSprop(nn.ModuleList([embed, lstm, head]).parameters(), 1e-3)
for _ in range(40):
    lengths = [random.randint(4, 40) for _ in range(32)]
    words = pad_sequence([torch.randint(8000, (n,)) for n in lengths], batch_first=True)
    tags = pad_sequence([torch.randint(17, (n,)) for n in lengths], batch_first=True, padding_value=-100)
    packed, _ = lstm(pack_padded_sequence(embed(words), lengths, batch_first=True, enforce_sorted=False))
    loss = F.cross_entropy(head(pad_packed_sequence(packed, batch_first=True)[0]).transpose(1, 2), tags)
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    print(loss.item())
