"""A small GPT samples text a token at a time, with a growing cache of keys and values."""

import math

import torch
import torch.nn.functional as F
from torch import nn

torch.manual_seed(0)


class Block(nn.Module):
    def __init__(self, width, heads):
        super().__init__()
        self.heads = heads
        self.norm1, self.norm2 = nn.LayerNorm(width), nn.LayerNorm(width)
        self.qkv, self.out = nn.Linear(width, 3 * width), nn.Linear(width, width)
        self.mlp = nn.Sequential(nn.Linear(width, 4 * width), nn.GELU(), nn.Linear(4 * width, width))

    def forward(self, x, past):
        b, t, c = x.shape
        q, k, v = (y.view(b, t, self.heads, -1).transpose(1, 2) for y in self.qkv(self.norm1(x)).split(c, dim=2))
        if past is not None:
            k, v = torch.cat([past[0], k], dim=2), torch.cat([past[1], v], dim=2)
        weights = F.softmax(q @ k.transpose(-2, -1) / math.sqrt(k.size(-1)), dim=-1)
        x = x + self.out((weights @ v).transpose(1, 2).contiguous().view(b, t, c))
        return x + self.mlp(self.norm2(x)), (k, v)


words, places, head = nn.Embedding(4000, 192), nn.Embedding(512, 192), nn.Linear(192, 4000)
blocks = nn.ModuleList(Block(192, 6) for _ in range(4)).eval()
with torch.no_grad():
    for _ in range(4):
        tokens, cache = torch.zeros(1, 1, dtype=torch.long), [None] * len(blocks)
        for position in range(250):
            x = words(tokens[:, -1:]) + places(torch.tensor([position]))
            for i, block in enumerate(blocks):
                x, cache[i] = block(x, cache[i])
            logits = head(x)[:, -1, :] / 0.8
            best, _ = torch.topk(logits, 40)
            logits[logits < best[:, [-1]]] = -float("inf")
            tokens = torch.cat([tokens, torch.multinomial(F.softmax(logits, dim=-1), 1)], dim=1)
            if position % 10 == 0:
                print(best.mean().item())
