"""CIFAR files, image folders, and the order in which each sampler reads."""

import tempfile
from pathlib import Path

import mindspore.dataset as ds
import numpy as np
from PIL import Image


def show(rows):
    print(rows.get_col_names())
    for image, *labels in rows.create_tuple_iterator(num_epochs=1, output_numpy=True):
        print(image.shape, image.dtype, image[1, 2], *labels, labels[0].dtype, labels[0].shape)


def order(sampler=None, **options):
    rows = ds.NumpySlicesDataset({"n": np.arange(10)}, sampler=sampler, **options)
    found = [int(n) for (n,) in rows.create_tuple_iterator(num_epochs=1, output_numpy=True)]
    assert len(found) == rows.get_dataset_size()
    return found


with tempfile.TemporaryDirectory() as folder:
    root = Path(folder)
    for name, labels, count in (("10/data_batch_1", 1, 10000), ("10/test_batch", 1, 10000), ("100/test", 2, 10000)):
        (root / name).parent.mkdir(exist_ok=True)
        records = np.resize(np.arange(251, dtype=np.uint8) + len(name) % 4, (count, labels + 3072))
        records[:, :labels] %= 10
        records.tofile(root / f"{name}.bin")
    for usage in ("train", "test", "all"):
        show(ds.Cifar10Dataset(f"{root}/10", usage, num_samples=2, shuffle=False))
    show(ds.Cifar100Dataset(f"{root}/100", "test", num_samples=2, shuffle=False))
    for shade, name in enumerate(("dog/2.png", "dog/10.png", "cat/a.PNG", "cat/b.bmp", "ant/z.png")):
        (root / "pets" / name).parent.mkdir(exist_ok=True, parents=True)
        Image.new("L" if shade == 1 else "RGB", (4, 3), 10 * shade).save(root / "pets" / name)
    pets = f"{root}/pets"
    for mode in ds.vision.ImageReadMode:
        print([ds.vision.read_image(f"{pets}/dog/{name}.png", mode).shape for name in (2, 10)])
    show(ds.ImageFolderDataset(pets, shuffle=False, decode=True))
    show(ds.ImageFolderDataset(pets, shuffle=False, decode=True, class_indexing={"dog": 0, "ant": 7}))
    show(ds.ImageFolderDataset(pets, shuffle=False, extensions=[".png"]).map(ds.vision.Decode(), "image"))
    print(ds.ImageFolderDataset(pets).num_classes(), ds.ImageFolderDataset(pets).get_class_indexing())
    print([int(label) for _, label in ds.ImageFolderDataset(pets, sampler=ds.PKSampler(2))])


class Evens(ds.Sampler):
    def __iter__(self):
        yield from range(0, 10, 2)


print(order(ds.SequentialSampler(3, 4)), order(ds.SubsetSampler([7, 1, 4], 2)), order(Evens()), order([3, 1]))
print(sorted(order(ds.RandomSampler())), len(order(ds.RandomSampler(True, 6))), len(order(ds.RandomSampler(True, 25))))
print(sorted(order(ds.SubsetRandomSampler([7, 1, 4]))), order(ds.WeightedRandomSampler([0, 0, 1], 4)))
print([order(ds.DistributedSampler(3, shard, False)) for shard in range(3)])
print(order(num_shards=4, shard_id=3, shuffle=False, num_samples=2))
print(sorted(n for shard in range(2) for n in order(ds.DistributedSampler(2, shard))))
chained = ds.SequentialSampler(1, 2)
chained.add_child(ds.SubsetSampler([9, 7, 5, 3]))
print(order(chained))
