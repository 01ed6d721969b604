"""Samples of mixed types, mappings with attributes, batched fetching through a subset, and streams that rewind."""

from collections import defaultdict
from itertools import islice

import numpy as np
import torch
from torch.utils.data import DataLoader, IterableDataset, Subset, default_collate

for samples in (
    [np.array([1]), np.array([0.5], "f")], [torch.tensor(True), torch.tensor(2, dtype=torch.int8)],
    [np.int64(1), np.float32(0.5)], [torch.ones(1).half(), torch.ones(1).long()], [1, 0.5], [0.5, 1], [True, 2],
    [torch.ones(1).bfloat16(), torch.ones(1).half()],
):  # fmt: skip
    print(default_collate(samples).dtype)
print(default_collate([defaultdict(list, a=1), defaultdict(list, a=2)]))


class Batched:
    def __getitem__(self, index):
        return index

    def __getitems__(self, indices):
        return [10 * index for index in indices]


print(list(DataLoader(Subset(Batched(), [3, 1]), batch_size=2)))


class Rewinding(IterableDataset):
    place = 0

    def __iter__(self):
        return self

    def __next__(self):
        self.place = (self.place + 1) % 5
        if not self.place:
            raise StopIteration
        return self.place


for options in ({"batch_size": None}, {"batch_size": 2}, {"batch_size": 3, "drop_last": True}):
    loader = DataLoader(Rewinding(), num_workers=1, persistent_workers=True, **options)
    print([[np.asarray(batch).tolist() for batch in islice(loader, 9)] for _ in range(2)])
