"""Functions that work along an axis take a scalar as a row of one element."""

import torch

FUNCTIONS = {
    "cumsum": lambda x, dim: x.cumsum(axis=dim),
    "cumprod": torch.cumprod,
    "logcumsumexp": torch.logcumsumexp,
    "cummax": torch.cummax,
    "cummin": torch.cummin,
    "mode": torch.mode,
    "argsort": torch.argsort,
    "sort": lambda x, dim: x.sort(axis=dim),
    "topk": lambda x, dim: x.topk(1, dim),
    "kthvalue": lambda x, dim: x.kthvalue(1, dim, keepdim=True),
    "median": torch.median,
    "nanmedian": lambda x, dim: x.nanmedian(dim, keepdim=True),
    "quantile": lambda x, dim: x.quantile(0.5, dim),
    "quantiles": lambda x, dim: x.quantile(torch.tensor([0.1, 0.5]), dim, keepdim=True),
}

for name, function in FUNCTIONS.items():
    for dim in (0, -1, 1):
        x = torch.tensor(3.0, requires_grad=True)
        try:
            result = function(x, dim)
        except IndexError:
            print(name, dim, "has no such axis")
            continue
        parts = result if isinstance(result, tuple) else (result,)
        if parts[0].requires_grad:
            parts[0].sum().backward()
        print(name, dim, [part.detach() for part in parts], x.grad)
