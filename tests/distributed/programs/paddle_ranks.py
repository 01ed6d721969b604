import paddle
import paddle.distributed as dist
from regression import RATE, START, X, Y, check


def build():
    layer = paddle.nn.Linear(3, 1, bias_attr=False)
    layer.weight.set_value(START + dist.get_rank())
    return layer, paddle.optimizer.SGD(RATE, parameters=layer.parameters())


dist.init_parallel_env()
data = paddle.io.TensorDataset([paddle.to_tensor(X), paddle.to_tensor(Y)])
layer, optimizer = build()
parallel = paddle.DataParallel(layer)
for x, y in paddle.io.DataLoader(data, batch_sampler=paddle.io.DistributedBatchSampler(data, 4)):
    paddle.nn.functional.mse_loss(parallel(x), y).backward()
    optimizer.step()
    optimizer.clear_grad()
check(layer.weight.numpy())

layer, optimizer = build()
model = paddle.Model(layer)
model.prepare(optimizer, paddle.nn.MSELoss())
model.fit(data, batch_size=4, shuffle=False, verbose=0)
check(layer.weight.numpy())

own, parts = paddle.to_tensor([dist.get_rank() + 1.0]), []
dist.all_gather(parts, own)
dist.all_reduce(own)
assert [part.item() for part in parts] == [1, 2] and own.item() == 3
normalize = paddle.nn.SyncBatchNorm.convert_sync_batchnorm(paddle.nn.BatchNorm1D(1))
assert round(normalize(paddle.full([2, 1], dist.get_rank(), "float32"))[0].item()) == 2 * dist.get_rank() - 1

rank = dist.get_rank()


def mine():
    return [paddle.to_tensor([10.0 * rank + place]) for place in range(2)]


def after(collective, *args):
    x = mine()[1]
    collective(x, *args)
    return x.item()


assert after(dist.reduce, 1) == [1, 12][rank] and after(dist.broadcast, 1) == 11
assert after(dist.scatter, mine(), 1) == 10 + rank and after(dist.reduce_scatter, mine()) == 10 + 2 * rank
assert after(dist.recv if rank else dist.send, 1 - rank) == 1
assert after(dist.all_reduce, dist.ReduceOp.MAX, dist.new_group([0])) == 10 * rank + 1
arrived, ranks, word = [], [], [f"from {rank}"]
dist.alltoall(arrived, mine())
dist.all_gather_object(ranks, rank)
dist.broadcast_object_list(word, 1)
dist.spawn(ranks.append, (2,))
assert ([x.item() for x in arrived], ranks, word) == ([rank, 10 + rank], [0, 1, 2], ["from 1"])
dist.barrier()
dist.destroy_process_group()
assert dist.is_available() and not dist.is_initialized()
dist.fleet.init(is_collective=True)
assert dist.is_initialized() and dist.fleet.is_first_worker() == (rank == 0)
assert dist.fleet.distributed_optimizer(optimizer) is optimizer
print("checked")
