import datetime
import os

import torch
import torch.distributed as dist


def tensors(rank):
    x = torch.tensor([1.0 + rank])
    dist.reduce(x, 1)
    assert not rank or x.item() == 3
    dist.broadcast(x, 1)
    assert x.item() == 3
    mine, both = torch.tensor([1.0, 2.0]) + 10 * rank, torch.zeros(4)
    dist.all_gather_into_tensor(both, mine)
    assert both.tolist() == [1, 2, 11, 12]
    dist.reduce_scatter(x, list(mine.split(1)))
    assert x.item() == 12 + 2 * rank
    dist.reduce_scatter_tensor(x, mine, dist.ReduceOp.MAX)
    assert x.item() == 11 + rank
    parts = [torch.zeros(1), torch.zeros(1)]
    dist.all_to_all(parts, list(mine.split(1)))
    assert torch.cat(parts).tolist() == [1 + rank, 11 + rank]
    theirs = torch.zeros(2)
    exchange = [dist.P2POp(dist.isend, mine, 1 - rank), dist.P2POp(dist.irecv, theirs, 1 - rank)]
    for work in dist.batch_isend_irecv(exchange):
        work.wait()
    assert theirs.tolist() == ([1, 2] if rank else [11, 12])
    if rank == 0:
        late = dist.irecv(theirs, 1)
        try:
            late.wait(datetime.timedelta(milliseconds=10))
        except RuntimeError as error:
            assert "Timed out" in str(error)
        else:
            raise AssertionError("nothing was sent yet")
    dist.barrier()
    dist.send(mine, 0) if rank else late.wait()


def objects(rank):
    found = [None, None]
    dist.all_gather_object(found, rank)
    assert found == [0, 1]
    dist.gather_object("ab"[rank], found)
    assert rank or found == ["a", "b"]
    dist.scatter_object_list(found, ["x", "y"])
    assert found[0] == "xy"[rank]


def groups(rank):
    assert dist.get_backend() == "gloo" and not dist.is_nccl_available()
    last = dist.new_group([1])
    work = dist.barrier(last, async_op=True)
    assert (work is not None, dist.get_rank(last)) == ((True, 0) if rank else (False, -1))
    if rank:
        assert dist.get_process_group_ranks(last) == [dist.get_global_rank(last, 0)] == [1]
        assert dist.get_group_rank(last, 1) == 0
    dist.monitored_barrier()


def gradients(rank):
    x = torch.tensor(1.0 + rank, requires_grad=True)
    total = dist.nn.all_reduce(x) + sum(dist.nn.all_gather(x)) + dist.nn.broadcast(x, 1)
    total.backward()
    assert (total.item(), x.grad.item()) == (8, 4 + 2 * rank)


dist.init_process_group("gloo")
for check in (tensors, objects, groups, gradients):
    check(dist.get_rank())
total = torch.tensor(int(os.environ["LOCAL_RANK"]) + 1)
dist.all_reduce(total)
print("checked" if total == 3 else total)
