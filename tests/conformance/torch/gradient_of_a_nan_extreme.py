import torch

for reduce in (lambda x: x.amax(1), lambda x: x.amin(1), torch.max, lambda x: x.max(1).values):
    x = torch.tensor([[1.0, float("nan"), 3.0], [2.0, 2.0, 0.0]], requires_grad=True)
    reduce(x).sum().backward()
    print(x.grad.tolist())
