"""Python's and NumPy's seeds decide transforms and orders, so a picture and its mask can be changed alike."""

import random
import zlib

import numpy as np
import paddle
from paddle import io
from paddle.vision import transforms
from PIL import Image

PIXELS = np.random.RandomState(0).randint(0, 256, (5, 6, 4)).astype("uint8")
RGBA, RGB = Image.fromarray(PIXELS), Image.fromarray(PIXELS[..., :3])


def show(picture):
    print(np.shape(picture), hex(zlib.crc32(np.array(picture).tobytes())))


for transform in (
    transforms.RandomHorizontalFlip(),
    transforms.RandomVerticalFlip(),
    transforms.RandomCrop(8, 1, pad_if_needed=True, fill=9),
    transforms.RandomResizedCrop(3, interpolation="nearest"),
    transforms.RandomRotation(40),
    transforms.RandomAffine(30, (0.3, 0.3), (0.8, 1.2), 10),
    transforms.RandomErasing(1.0),
    transforms.ColorJitter(0.4, 0.4, 0.4),
    transforms.BrightnessTransform(0.4),
):
    random.seed(1)
    np.random.seed(1)
    show([np.array(transform(RGB)) for _ in range(3)])

show(transforms.pad(RGBA, 1, 9))
show(transforms.rotate(RGBA, 30))
show(transforms.center_crop(RGB, 8))
show(transforms.crop(PIXELS, 3, 3, 4, 4))
show(transforms.erase(PIXELS, 1, 1, 4, 4, PIXELS[:4, :4]))


class Numbers(io.Dataset):
    def __len__(self):
        return 7

    def __getitem__(self, place):
        return np.float32([place]), np.float32([place])


np.random.seed(0)
print([batch.flatten().tolist() for batch, _ in io.DataLoader(Numbers(), batch_size=4, shuffle=True)])
print(np.ravel(list(io.WeightedRandomSampler(np.array([1.0, 2.0, 3.0]), 4))).tolist())
print(list(io.RandomSampler(Numbers(), generator=iter([2, 1]))))
print(list(io.DistributedBatchSampler(Numbers(), 2, 2, 1, shuffle=True)))


def noting_loss(output, label):
    print(label.flatten().tolist())
    return output.mean()


model = paddle.Model(paddle.nn.Linear(1, 1))
model.prepare(paddle.optimizer.SGD(parameters=model.parameters()), noting_loss)
model.fit(Numbers(), batch_size=7, epochs=2, verbose=0)
