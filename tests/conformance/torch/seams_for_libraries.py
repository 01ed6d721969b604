"""What training libraries lean on: counting FLOPs, lazy layers of their own, collating into a storage, saved state."""

import torch
from torch import nn
from torch.nn.modules.lazy import LazyModuleMixin
from torch.utils.flop_counter import FlopCounterMode


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.stem = nn.Sequential(nn.Conv2d(4, 6, 3), nn.ReLU(), nn.ConvTranspose2d(6, 2, 2, 2))
        self.wide, self.narrow = nn.Linear(12, 50), nn.Linear(50, 5, bias=False)

    def forward(self, x):
        y = self.narrow(self.wide(self.stem(x)))
        return y @ y.mT


net, x = Net(), torch.ones(3, 4, 8, 8)
with FlopCounterMode(depth=3):
    net(x)
for device in ("cpu", "meta"):
    with FlopCounterMode(display=False) as counter:
        for _ in range(5):  # often enough for a backward pass to become familiar
            net.to(device)(x.to(device)).sum().backward()
    print(sorted((name, sum(counts.values())) for name, counts in counter.get_flop_counts().items()))
net(x.to("meta"))
print(counter.get_total_flops())
with FlopCounterMode():
    torch.ones(3, 4) @ torch.ones(4, 5)


class Scale(LazyModuleMixin, nn.Module):
    def __init__(self):
        super().__init__()
        self.factor = nn.UninitializedParameter()

    def initialize_parameters(self, x):
        if self.has_uninitialized_params():
            self.factor.materialize(x.shape[1:])
            nn.init.constant_(self.factor, 2)

    def forward(self, x):
        return x * self.factor


scale, loaded = Scale(), Scale()
print(scale.has_uninitialized_params(), scale(torch.ones(1, 3)).tolist(), scale.has_uninitialized_params())
loaded.load_state_dict({"factor": torch.tensor([3.0, 4.0])})
print(loaded(torch.ones(1, 2)).tolist(), len(loaded._forward_pre_hooks))

piece = torch.arange(3.0)
for storage in (piece.untyped_storage()._new_shared(24, device=piece.device), piece.storage()._new_shared(6)):
    print(torch.stack([piece, piece], out=piece.new(storage).resize_(2, 3)))


class Mending(torch.optim.SGD):
    def __setstate__(self, state):
        super().__setstate__(state)
        print("mending", sorted(state))


optimizer = Mending(scale.parameters(), 0.1)
optimizer.load_state_dict(optimizer.state_dict())
print(torch._C._nn._parse_to("cpu", torch.half))

torch.manual_seed(0)
square = torch.randn(4, 4).bfloat16()
print(torch.addmm(square, square, square, beta=-4.775, alpha=2.0315).tolist())
