"""Seeded samplers, splits, workers and augmented batches; checkpointing; grids, image files and boxes."""
import random
import struct
from pathlib import Path

import numpy as np
import torch
import torchvision
from torch.utils import data
from torch.utils.checkpoint import checkpoint, checkpoint_sequential
from torch.utils.data.distributed import DistributedSampler
from torchvision import datasets, ops, transforms
from torchvision.transforms import v2


def show(name, make):
    torch.manual_seed(7)
    print(name, make(), torch.randint(1000, ()).item())


def epochs(loader):
    return [[batch.tolist() for batch in loader] for _ in range(2)]


def own():
    return torch.Generator().manual_seed(2)


class Draws(data.Dataset):
    def __len__(self):
        return 2

    def __getitem__(self, index):
        return torch.tensor([torch.randint(99, ()), random.randrange(99), np.random.randint(99)])


show("shuffle", lambda: epochs(data.DataLoader(range(7), 3, shuffle=True)))
show("generator", lambda: epochs(data.DataLoader(range(7), 3, shuffle=True, generator=own())))
show("workers", lambda: epochs(data.DataLoader(Draws(), shuffle=True, num_workers=2)))
show("persistent", lambda: epochs(data.DataLoader(Draws(), shuffle=True, num_workers=1, persistent_workers=True)))
show("replacement", lambda: list(data.RandomSampler(range(5), True, 35)))
show("subset", lambda: epochs(data.DataLoader(range(9), 4, sampler=data.SubsetRandomSampler([8, 1, 5, 3]))))
show("weighted", lambda: [list(data.WeightedRandomSampler([1, 2, 3, 4], 3, again)) for again in (True, False)])
show("split", lambda: [part.indices for part in data.random_split(range(7), [0.5, 0.3, 0.2])])
show("distributed", lambda: list(DistributedSampler(range(7), 3, 2, seed=4)))

raw = Path("MNIST/raw")
raw.mkdir(parents=True)
digits = np.random.RandomState(0).randint(256, size=(6, 8, 8)).astype(np.uint8)
for prefix in ("train", "t10k"):
    (raw / f"{prefix}-images-idx3-ubyte").write_bytes(struct.pack(">4i", 2051, 6, 8, 8) + digits.tobytes())
    (raw / f"{prefix}-labels-idx1-ubyte").write_bytes(struct.pack(">2i", 2049, 6) + bytes(range(6)))
T, ending = transforms, [transforms.ToTensor(), transforms.Normalize((0.1,), (0.3,))]
for chain in (
    T.Compose([T.RandomCrop(8, padding=2), T.RandomHorizontalFlip(), *ending]),
    T.Compose([T.Resize(5), T.RandomRotation(20), *ending]),
    v2.Compose([v2.RandomCrop((8, 6)), v2.ToImage(), v2.ToDtype(torch.float32, scale=True), v2.Normalize([0.5], [2])]),
):
    loader = data.DataLoader(datasets.MNIST(".", transform=chain), 4, shuffle=True)
    show("batches", lambda: [(f"{x[..., 1:3, :2].sum():.4f}", x.shape, y) for x, y in loader])
show("fake", lambda: [(image.size, int(label)) for image, label in datasets.FakeData(3, (3, 4, 5))])


def checkpointed(run):
    net = torch.nn.Sequential(torch.nn.Linear(3, 4), torch.nn.Dropout(), torch.nn.Tanh(), torch.nn.Linear(4, 1))
    run(net, torch.ones(2, 3)).sum().backward()
    return net[0].weight.grad[:, 0]


show("checkpoint", lambda: checkpointed(lambda net, x: checkpoint(net, input=x, use_reentrant=False)))
show("sequential", lambda: checkpointed(lambda net, x: checkpoint_sequential(net, 2, x, use_reentrant=False)))

images = torch.from_numpy(digits[:3, None, :2, :2]) / 100
print(torchvision.utils.make_grid(images, 2, 1, normalize=True, scale_each=True, pad_value=0.5)[0])
torchvision.utils.save_image(images, "grid.png", padding=0, normalize=True, value_range=(0, 2))
print(torchvision.io.read_image("grid.png")[1], torchvision.io.decode_image("grid.png", "RGB").shape)

boxes, scores = torch.tensor([[0.0, 0, 4, 4], [1, 1, 5, 5], [6, 5, 9, 7]]), torch.tensor([0.5, 0.9, 0.7])
print(ops.nms(boxes, scores, 0.3), ops.batched_nms(boxes, scores, torch.tensor([0, 1, 1]), 0.3), ops.box_area(boxes))
print(ops.box_iou(boxes, boxes[:2]), ops.generalized_box_iou(boxes, boxes[:1]), ops.box_convert(boxes, "xywh", "cxcywh"))
print(ops.clip_boxes_to_image(boxes, (4, 8))[2], ops.remove_small_boxes(boxes, 3), ops.masks_to_boxes(images[:, 0] > 1))
print(ops.sigmoid_focal_loss(scores, torch.tensor([1.0, 0, 1])), ops.MLP(2, [3, 1]))
show("depth", lambda: ops.stochastic_depth(torch.ones(6, 1), 0.5, "row").flatten())

# A huge number of samples stands for an endless stream.
torch.manual_seed(5)
endless = torch.utils.data.RandomSampler(range(7), replacement=True, num_samples=10**10)
batches = torch.utils.data.DataLoader(range(7), 20, sampler=endless)
print(len(batches), [batch.tolist() for _, batch in zip(range(2), batches)])
