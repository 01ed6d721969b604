"""Spectrograms go through a convolution and a GRU, and are scored by CTC."""

import random

import torch
import torch.nn.functional as F
from torch import nn

torch.manual_seed(0)
random.seed(0)
front, gru, head = (
    nn.Conv1d(129, 128, 5, stride=2, padding=2),
    nn.GRU(128, 128, 2, bidirectional=True),
    nn.Linear(256, 29),
)
optimizer = torch.optim.AdamW(nn.ModuleList([front, gru, head]).parameters(), 1e-3)
for _ in range(20):
    sound = torch.randn(8, random.randint(16000, 24000))
    spectrum = torch.stft(sound, 256, 128, window=torch.hann_window(256), return_complex=True).abs().log1p()
    scores = head(gru(F.gelu(front(spectrum)).permute(2, 0, 1))[0]).log_softmax(2)
    loss = F.ctc_loss(scores, torch.randint(1, 29, (8, 20)), torch.full((8,), len(scores)), torch.randint(10, 21, (8,)))
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    print(loss.item())
