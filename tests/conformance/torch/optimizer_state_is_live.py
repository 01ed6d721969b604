"""Optimizers' state is shared with its state dicts, and parameters may be listed twice or looked up sparsely."""

import copy
import io
import warnings

import torch
from torch import nn, optim

warnings.simplefilter("ignore")


def train(optimizer, params, steps=3):
    for _ in range(steps):
        optimizer.zero_grad()
        sum((p**2).sum() for p in params).backward()
        optimizer.step()


def rounded(x):
    return [round(value, 4) for value in x.flatten().tolist()]


for kind, options in [("SGD", {"momentum": 0.9, "weight_decay": 0.1}), ("SGD", {}), ("Adam", {}), ("RMSprop", {})]:
    p = nn.Parameter(torch.ones(1))
    train(getattr(optim, kind)([p, p], 0.1, **options), [p])
    q = nn.Parameter(torch.ones(1))
    tied = nn.Parameter(q.data)
    train(getattr(optim, kind)([q, tied], 0.1, **options), [q, tied])
    print(kind, "listed twice", rounded(p), "tied", rounded(q))

for kind in ("Adam", "NAdam", "ASGD", "Adagrad"):
    p = nn.Parameter(torch.ones(1))
    optimizer = getattr(optim, kind)([p], 0.1)
    print(kind, "at first", sorted(optimizer.state_dict()["state"].get(0, ())))
    train(optimizer, [p], 1)
    kept, count = optimizer.state_dict()["state"][0], optimizer.state[p]["step"]
    train(optimizer, [p], 1)
    print({name: rounded(value) for name, value in sorted(kept.items())}, count, type(kept).__name__)
    optimizer.state[p]["step"].zero_()
    train(optimizer, [p], 1)
    print("restarted", rounded(p), count)

p, q = nn.Parameter(torch.ones(1)), nn.Parameter(torch.ones(1))
first, second = optim.Adam([p], 0.1, weight_decay=0.5), optim.AdamW([q], 0.1)
train(first, [p])
saved = copy.deepcopy(first.state_dict())
second.load_state_dict(saved)
train(second, [q])
print("AdamW from Adam", rounded(q), saved["state"][0]["step"], rounded(saved["state"][0]["exp_avg"]))

for table in (nn.Embedding(4, 1, padding_idx=3, sparse=True), nn.EmbeddingBag(4, 1, padding_idx=3, sparse=True)):
    nn.init.ones_(table.weight)
    optimizer = optim.SparseAdam(table.parameters(), 0.1)
    for ids, scale in (([0, 1, 3], 1.0), ([0, 3], 0.0), ([2], 1.0)):
        optimizer.zero_grad()
        (table(torch.tensor([ids])).sum() * scale).backward()
        optimizer.step()
    print("a row with a gradient of zero moves on", rounded(table.weight))


class Height:
    def __init__(self, height):
        self.height = height

    def __call__(self, cycle):
        return self.height


S = optim.lr_scheduler
for make in (
    lambda o, n: S.OneCycleLR(o, 1.0, 10 * n, three_phase=n == 1),
    lambda o, n: S.CyclicLR(o, 0.1, 1.0, 3 * n, scale_fn=Height(0.5 / n)),
    lambda o, n: S.MultiStepLR(o, [4 * n, 4 * n, 5]),
    lambda o, n: S.SequentialLR(o, [S.ConstantLR(o, total_iters=1), S.ExponentialLR(o, 0.5 / n)], [0]),
    lambda o, n: S.SequentialLR(o, [S.ConstantLR(o), optim.swa_utils.SWALR(o, 0.01, 4 * n)], [2]),
):
    optimizers = [optim.SGD([nn.Parameter(torch.ones(1))], 0.1, 0.9) for _ in range(2)]
    old, new = make(optimizers[0], 1), make(optimizers[1], 2)
    for _ in range(3):
        old.step()
    torch.save([optimizers[0].state_dict(), old.state_dict()], file := io.BytesIO())
    for target, state in zip((optimizers[1], new), torch.load(io.BytesIO(file.getvalue()), weights_only=True)):
        target.load_state_dict(state)
    rates = [(new.step(), round(new.get_last_lr()[0], 5))[1] for _ in range(4)]
    print(type(new).__name__, rates, round(optimizers[1].param_groups[0]["momentum"], 4))
print(S.OneCycleLR(optimizers[0], 1.0, 10, three_phase=True).state_dict()["_schedule_phases"])

p, rate = nn.Parameter(torch.ones(1)), torch.tensor(0.1)
optimizer = optim.SGD([p], rate)
schedule = S.StepLR(optimizer, 1, 0.5)
schedule.step()
print(rate, schedule.base_lrs)
optimizer.load_state_dict(optim.SGD([p], 0.5).state_dict())
print(S.LambdaLR(optimizer, lambda epoch: 1).get_last_lr())
