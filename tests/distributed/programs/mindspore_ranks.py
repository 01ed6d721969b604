import mindspore as ms
from mindspore import nn, ops
from mindspore.communication import get_group_size, get_rank, init
from regression import RATE, START, X, Y, check

init()
ms.set_auto_parallel_context(parallel_mode=ms.ParallelMode.DATA_PARALLEL, gradients_mean=True)
rank = get_rank()
net = nn.Dense(3, 1, weight_init=ms.Tensor(START.T + rank), has_bias=False)
data = ms.dataset.NumpySlicesDataset((X, Y), ["x", "y"], shuffle=False, num_shards=get_group_size(), shard_id=rank)
ms.Model(net, nn.MSELoss(), nn.SGD(net.trainable_params(), RATE)).train(1, data.batch(4))
check(net.weight.asnumpy())
own = ms.Tensor([rank + 1.0])
assert ops.AllReduce()(own).item() == 3 and ops.AllGather()(own).tolist() == [1, 2]
print("checked")
