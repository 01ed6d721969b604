"""What the conformance cases can't see: files that the dialect writes, and that batches take the quick way."""

import io
import subprocess
import sys
from pathlib import Path

import numpy as np
from PIL import Image

from pangrad.formats.events import read_events
from pangrad.formats.idx import write_idx

PROGRAM = """
import pathlib, torch
from torch.utils import data, model_zoo, tensorboard
from torchvision import datasets, transforms as T
from torchvision.transforms import v2

def refuse(self, index):
    raise AssertionError("a sample was fetched by itself")

from pangrad.vision.datasets import ImageArrays
ImageArrays.__getitem__ = refuse
first = [T.RandomHorizontalFlip(), T.ToTensor(), T.Normalize(0, 1)]
for steps in (first, [v2.ToImage(), v2.ToDtype(torch.float, True)]):
    images, labels = next(iter(data.DataLoader(datasets.MNIST(".", transform=v2.Compose(steps)), 2, shuffle=True)))
    assert type(images) is torch.Tensor and images.tolist() == [[[[1.0]]]] * 2

model = torch.nn.Sequential(T.Normalize(0, 1), v2.Resize(2))
assert model.apply(lambda module: None) is model

torch.save({"weight": torch.ones(1)}, "net.pth")
assert model_zoo.load_url(pathlib.Path("net.pth").resolve().as_uri(), "cache")["weight"].tolist() == [1]

import shutil
from torchvision.datasets import utils as files
packed = pathlib.Path(shutil.make_archive("packed", "zip", "cache"))
files.download_url(packed.resolve().as_uri(), "got", "a.zip", files.calculate_md5(packed))
files.download_and_extract_archive(packed.resolve().as_uri(), "got", remove_finished=True)
assert sorted(path.name for path in pathlib.Path("got").iterdir()) == ["a.zip", "net.pth"]

with tensorboard.SummaryWriter("runs") as writer:
    writer.add_scalar("loss", torch.tensor([0.5], requires_grad=True), torch.tensor(3))
    writer.add_histogram("weights", torch.tensor([-1.0, 0, 0, 2]), max_bins=7)
    writer.add_images("digits", images / 2)
    writer.add_scalars("a/b", {"train": 1})
"""


def test_batches_downloads_and_event_files(tmp_path):
    write_idx(tmp_path / "train-images-idx3-ubyte", np.full((2, 1, 1), 255, np.uint8))
    write_idx(tmp_path / "train-labels-idx1-ubyte", np.zeros(2, np.uint8))
    (tmp_path / "program.py").write_text(PROGRAM)
    subprocess.run([sys.executable, "-m", "pangrad", "run", "program.py"], cwd=tmp_path, check=True)
    _, loss, weights, digits = read_events(next(tmp_path.glob("runs/events*")))
    assert (loss.step, loss.summary.value[0].simple_value) == (3, 0.5)
    buckets = weights.summary.value[0].histo.bucket
    assert (sum(buckets), len(buckets)) == (4, 8)
    picture = Image.open(io.BytesIO(digits.summary.value[0].image.encoded_image_string))
    assert np.asarray(picture).tolist() == [[[127] * 3] * 2]
    assert (tmp_path / "runs/a_b_train").is_dir()


STORED = """
import pickle, sys, torch
from torchvision import models, ops, tv_tensors

with open(sys.argv[1], "rb") as file:
    stored = pickle.load(file)
for first, second, mix, prepare, weights, mlp, depth, block, mask, fake in (stored, pickle.loads(pickle.dumps(stored))):
    image = torch.arange(3 * 6 * 6, dtype=torch.uint8).view(3, 6, 6)
    assert first(image).shape == second(image).shape == (3, 3, 3) and "bicubic" in repr(first) and repr(second)
    assert mix(torch.ones(2, 1, 2, 2), torch.arange(2))[1].sum().round() == 2
    assert weights is models.ResNet18_Weights.DEFAULT and prepare(image).equal(weights.transforms()(image))
    assert type(mlp) is ops.MLP and depth(mlp(torch.ones(1, 2))).shape == (1, 2)
    assert block(torch.ones(1, 1, 2, 2)).shape == (1, 1, 2, 2)
    assert type(mask) is tv_tensors.Mask and mask.sum() == 4 and fake[1][0].size == (2, 2)
"""


def test_pickles_of_the_first_release_open(tmp_path):
    (tmp_path / "program.py").write_text(STORED)
    stored = Path(__file__).parents[1] / "formats/files/pickles_v1/torchvision_transforms.pkl"
    subprocess.run([sys.executable, "-m", "pangrad", "run", "program.py", stored], cwd=tmp_path, check=True)
