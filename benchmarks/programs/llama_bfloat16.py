"""Blocks with rotary positions, RMS norms and gated units, trained under autocast."""

import torch
import torch.nn.functional as F
from torch import nn

torch.manual_seed(0)


class Norm(nn.Module):
    def __init__(self):
        super().__init__()
        self.weight = nn.Parameter(torch.ones(256))

    def forward(self, x):
        y = x.float()
        return self.weight * (y * torch.rsqrt(y.pow(2).mean(-1, keepdim=True) + 1e-6)).type_as(x)


def rotated(x):
    angles = torch.outer(torch.arange(x.size(2)).float(), 10000 ** (-torch.arange(0, 32, 2).float() / 32)).repeat(1, 2)
    return (x * angles.cos() + torch.cat([-x[..., 16:], x[..., :16]], dim=-1) * angles.sin()).type_as(x)


class Block(nn.Module):
    def __init__(self):
        super().__init__()
        self.norm1, self.norm2 = Norm(), Norm()
        self.q, self.k, self.v, self.o = (nn.Linear(256, 256, bias=False) for _ in range(4))
        self.gate, self.up, self.down = (
            nn.Linear(256, 688, False),
            nn.Linear(256, 688, False),
            nn.Linear(688, 256, False),
        )

    def forward(self, x):
        y = self.norm1(x)
        q, k, v = (layer(y).view(*x.shape[:2], 8, 32).transpose(1, 2) for layer in (self.q, self.k, self.v))
        y = F.scaled_dot_product_attention(rotated(q), rotated(k), v, is_causal=True)
        x = x + self.o(y.transpose(1, 2).reshape(x.shape))
        y = self.norm2(x)
        return x + self.down(F.silu(self.gate(y)) * self.up(y))


model = nn.Sequential(nn.Embedding(2000, 256), Block(), Block(), Block(), Norm(), nn.Linear(256, 2000, bias=False))
optimizer = torch.optim.AdamW(model.parameters(), 3e-4, weight_decay=0.1)
for _ in range(20):
    tokens = torch.randint(2000, (4, 129))
    with torch.autocast("cpu", dtype=torch.bfloat16):
        loss = F.cross_entropy(model(tokens[:, :-1]).view(-1, 2000), tokens[:, 1:].flatten())
    loss.backward()
    optimizer.step()
    optimizer.zero_grad(set_to_none=True)
    print(loss.item())
