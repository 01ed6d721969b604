"""A child process trains the parent's model, once its memory is shared."""
import torch
import torch.multiprocessing as mp
from torch import nn


def train(model):
    optimizer = torch.optim.SGD(model.parameters(), lr=0.5)
    model(torch.arange(4.0).view(2, 2)).square().sum().backward()
    optimizer.step()


if __name__ == "__main__":
    torch.manual_seed(0)
    model = nn.Sequential(nn.BatchNorm1d(2), nn.Linear(2, 1)).share_memory()
    for method in ("fork", "spawn"):
        child = mp.get_context(method).Process(target=train, args=(model,))
        child.start()
        child.join()
        print(method, child.exitcode, model[1].weight.tolist(), model[0].num_batches_tracked)
