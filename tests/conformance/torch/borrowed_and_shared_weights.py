"""Tied weights in functional_call, transforms that close over weights, new data, and memory shared through a queue."""

import copy
import io

import torch
import torch.multiprocessing as mp
from torch import nn
from torch.func import functional_call, jvp, vjp


def work(inbox):
    inbox.get().add_(1)


if __name__ == "__main__":
    model = nn.Sequential(nn.Linear(1, 1, bias=False), nn.Linear(1, 1, bias=False))
    weight = model[1].weight = model[0].weight
    nn.init.constant_(weight, 2)
    x, other = torch.ones(1), {"0.weight": torch.full((1, 1), 3.0)}
    print(functional_call(model, other, x).item(), functional_call(model, other, x, tie_weights=False).item())

    value, slope = jvp(model, (x,), (x,))
    pulled, backward = vjp(model, x)
    (value + slope + pulled + backward(x)[0] + weight).sum().backward()
    print(weight.grad, jvp(torch.sin, (x,), (x,))[1].requires_grad)

    for product in (nn.functional.linear, torch.mm):
        rows, matrix = torch.ones(1, 1, requires_grad=True), torch.ones(1, 1, requires_grad=True)
        result = product(rows, matrix)
        matrix.data = torch.full((1, 1), 5.0)
        result.backward()
        print(rows.grad)

    context = mp.get_context("fork")
    inbox = context.SimpleQueue()
    worker = context.Process(target=work, args=(inbox,))
    worker.start()
    whole = torch.zeros(2, 3)
    column = whole[:, 1]
    whole.data.share_memory_()
    inbox.put(column)
    worker.join()
    print(whole.is_shared(), whole.tolist())

    normed = nn.utils.parametrizations.spectral_norm(nn.Linear(2, 2)).eval()
    print(torch.equal(copy.deepcopy(normed).weight, normed.weight))
    try:
        torch.save(normed, io.BytesIO())
    except RuntimeError:
        print("only its state can be saved")
