"""What draws alike under one seed, and what doesn't."""

import random

import mindspore as ms
import mindspore.dataset as ds
import numpy as np
from mindspore import ops
from mindspore.dataset import vision
from PIL import Image

pictures = np.random.RandomState(0).randint(0, 256, (12, 16, 16, 3)).astype(np.uint8)
ms.set_seed(3)


def epochs(dataset, count=1):
    rows = dataset.create_tuple_iterator(num_epochs=count, output_numpy=True)
    return [[[column.tolist() for column in row] for row in rows] for _ in range(count)]


def aligned(dataset):
    return all(image == mask for epoch in epochs(dataset, 2) for image, mask in epoch)


def numbers(name="a", shuffle=True):
    return ds.NumpySlicesDataset(np.arange(20), [name], shuffle=shuffle)


def pairs():
    return ds.NumpySlicesDataset((pictures, pictures), ["image", "mask"], shuffle=False)


for transform in (vision.RandomHorizontalFlip(), vision.RandomCrop(8), vision.RandomResizedCrop(8)):
    apart = pairs().map(transform, "image", num_parallel_workers=1).map(transform, "mask", num_parallel_workers=1)
    first, second = epochs(apart, 2)
    print(type(transform).__name__, aligned(apart), aligned(pairs().map(transform, ["image", "mask"])), first != second)
    print("called directly", np.array_equal(transform(pictures[0]), transform(pictures[0])))

crops = []
for _ in range(2):
    random.seed(5)
    crops.append([vision.RandomCrop(8)(Image.fromarray(pictures[0])).tobytes() for _ in range(5)])
print("PIL images follow Python's seed", crops[0] == crops[1], len(set(crops[0])) > 1)

print("zipped sources", aligned(ds.zip((numbers("a"), numbers("b")))))
for dataset in (numbers(), numbers(shuffle=False).shuffle(9)):
    first, second = epochs(dataset, 2)
    print("a new iterator starts over", epochs(dataset) == [first], "a new epoch doesn't", first != second)
print("splits", epochs(numbers().split([10, 10])[0]) == epochs(numbers().split([10, 10])[0]))


class Seen(ms.train.Callback):
    batches = ()

    def on_train_step_end(self, run_context):
        self.batches += (run_context.original_args().train_dataset_element[0].asnumpy().tolist(),)


seen = Seen()
ms.train.Model(ms.nn.Identity()).train(2, numbers().batch(20), seen)
print("Model.train shuffles each epoch", seen.batches[0] != seen.batches[1])

for name, draw in [
    ("rand", lambda: ops.rand(5, seed=2)),
    ("dropout", lambda: ops.dropout(ops.ones(40), seed=2)),
    ("randperm", lambda: ops.randperm(30, seed=2)),
    ("StandardNormal", lambda: ops.StandardNormal(seed=2)((5,))),
    ("Dropout", lambda: ops.Dropout(0.5, 1, 2)(ops.ones(40))[0]),
]:
    ms.set_seed(1)
    first, second = draw().tolist(), draw().tolist()
    ms.set_seed(1)
    print(name, "twice alike", first == second, "again after set_seed", first == draw().tolist())
