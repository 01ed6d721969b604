"""Also passes on PyTorch. Each rank checks its result against the same training in one process."""

import copy
import os
import sys

import torch
import torch.distributed as dist
import torch.multiprocessing as mp
from torch import nn
from torch.nn.parallel import DistributedDataParallel
from torch.utils.data import DataLoader, DistributedSampler, TensorDataset


def collectives(rank):
    x = torch.tensor([1.0, 2.0]) + rank
    dist.all_reduce(x, dist.ReduceOp.MAX, async_op=True).wait()
    assert x.tolist() == [2, 3]
    parts = [torch.zeros(1, dtype=torch.long) for _ in range(2)]
    dist.all_gather(parts, torch.tensor([rank]))
    assert torch.cat(parts).tolist() == [0, 1]
    dist.scatter(x, [torch.zeros(2), torch.ones(2)] if rank else None, src=1)
    assert x.tolist() == [rank, rank]
    dist.gather(torch.tensor([5 + rank]), None if rank else parts)
    assert rank or torch.cat(parts).tolist() == [5, 6]
    dist.all_to_all_single(x, torch.tensor([0.0, 1.0]) + 2 * rank)
    assert x.tolist() == [rank, 2 + rank]
    assert dist.recv(x) == 0 if rank else dist.send(torch.tensor([8.0, 9.0]), 1) is None
    assert not rank or x.tolist() == [8, 9]
    names = [f"from {rank}"]
    dist.broadcast_object_list(names, src=1)
    assert names == ["from 1"]
    assert dist.get_world_size(dist.new_group([1])) == (1 if rank else -1)


def train(model, batches):
    optimizer = torch.optim.SGD(model.parameters(), 0.1)
    for x, y in batches:
        optimizer.zero_grad()
        with model.no_sync() if hasattr(model, "no_sync") else torch.enable_grad():
            model(x).mean().backward()
        nn.functional.mse_loss(model(x), y).backward()
        optimizer.step()


def main(rank, normalize):
    os.environ.update(MASTER_ADDR="127.0.0.1", MASTER_PORT="29517")
    dist.init_process_group("gloo", rank=rank, world_size=2)
    collectives(rank)
    torch.manual_seed(0)
    data = TensorDataset(torch.randn(16, 3), torch.randn(16, 1))
    torch.manual_seed(rank)
    model = nn.Sequential(nn.Linear(3, 4), nn.BatchNorm1d(4) if normalize else nn.Tanh(), nn.Linear(4, 1))
    plain = copy.deepcopy(model)
    parallel = DistributedDataParallel(nn.SyncBatchNorm.convert_sync_batchnorm(model))
    plain.load_state_dict(model.state_dict())
    train(parallel, DataLoader(data, 4, sampler=DistributedSampler(data, shuffle=False)))
    train(plain, DataLoader(data, 8))
    torch.testing.assert_close(dict(model.state_dict()), dict(plain.state_dict()), atol=1e-5, rtol=0)
    dist.destroy_process_group()
    print("checked")


if __name__ == "__main__":
    mp.spawn(main, ("--normalize" in sys.argv,), nprocs=2)  # PyTorch's SyncBatchNorm needs a GPU
    print("joined")
