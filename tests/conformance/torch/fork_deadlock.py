"""Two threads each train their own model under torch.compile, and one of them forks (as a DataLoader does each epoch).

Right: prints "done". pangrad: hangs for ever. The watchdog shows one thread in background._before_fork, holding
compiler.lock, and the other in pool.get, holding background._lock.
"""
import faulthandler, os, sys, threading
import torch
from torch import nn
from torch.utils.data import DataLoader, TensorDataset


def trainer():
    model = nn.Sequential(nn.Linear(256, 512), nn.ReLU(), nn.Linear(512, 256))
    optimizer = torch.optim.Adam(model.parameters())

    def step(x):
        optimizer.zero_grad()
        model(x).square().mean().backward()
        optimizer.step()

    return torch.compile(step) if "pangrad" in sys.modules else step


def beside(step):
    while True:
        step(x)


x, step = torch.randn(128, 256), trainer()
threading.Thread(target=beside, args=(trainer(),), daemon=True).start()
loader = DataLoader(TensorDataset(x), batch_size=128, num_workers=1)
for epoch in range(60):
    faulthandler.dump_traceback_later(120, exit=True)
    print(epoch, end=" ", flush=True)
    for (batch,) in loader:
        step(batch)
    step(x)
print("done", flush=True)
os._exit(0)  # the other thread never ends
