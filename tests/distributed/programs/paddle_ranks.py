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
print("checked")
