"""Each random transform, seeded: on PIL images and on tensors, first version and v2, and where it leaves the stream."""
import random
import warnings

import numpy as np
import torch
import torchvision.transforms.functional as F
from PIL import Image
from torchvision import transforms as T
from torchvision import tv_tensors
from torchvision.transforms import v2

warnings.simplefilter("ignore")
pixels = np.random.RandomState(1).randint(20, 236, size=(14, 19, 3)).astype(np.uint8)
image = Image.fromarray(pixels)
floats, whole = F.to_tensor(image), F.pil_to_tensor(image)
BILINEAR = T.InterpolationMode.BILINEAR


def summary(*results):
    arrays = [np.asarray(result, np.float64) for result in results]
    total = sum((array.ravel() * np.cos(np.arange(array.size))).sum() + array.mean() for array in arrays)
    return f"{arrays[-1].shape} {total:.3f}"


def seeded(transform, source, count=4):
    torch.manual_seed(3)
    random.seed(3)
    return summary(*(transform(source) for _ in range(count))), torch.randint(1000, ()).item()


def shared(M):
    return [
        M.RandomCrop(16, padding=(1, 2), fill=1), M.RandomCrop((14, 22), pad_if_needed=True, padding_mode="reflect"),
        M.RandomCrop((14, 9)), M.RandomResizedCrop(6, interpolation=Image.BICUBIC),
        M.RandomResizedCrop(5, (2.0, 3.0), (0.5, 0.6)), M.RandomVerticalFlip(0.4), M.RandomRotation(40, expand=True),
        M.RandomRotation((5, 50), BILINEAR, center=[3, 4], fill=1),
        M.RandomAffine(20, (0.2, 0.1), (0.8, 1.2), (-5, 5, 0, 9), fill=1), M.RandomPerspective(p=0.8),
        M.ColorJitter(0.4, (0.5, 1.5), 0.4, 0.2), M.RandomGrayscale(0.6), M.RandomInvert(), M.RandomAutocontrast(),
        M.RandomAdjustSharpness(2.5), M.RandomApply([M.Pad((2, -1), padding_mode="edge")], 0.6),
        M.RandomChoice([M.CenterCrop(5), M.Pad(1)]), M.RandomOrder([M.CenterCrop(5), M.Pad(1)]),
    ]


for transform in shared(T):
    print(transform, *seeded(transform, image), *seeded(transform, floats))
for transform in shared(v2):
    print("v2", type(transform).__name__, *seeded(transform, floats))
for M in (T, v2):
    for transform in (M.RandomErasing(0.9), M.RandomErasing(1, value="random"), M.GaussianBlur((3, 5))):
        print(type(transform).__name__, *seeded(transform, floats))
for transform in (T.RandAugment(), T.TrivialAugmentWide(), *map(T.AutoAugment, T.AutoAugmentPolicy)):
    print(transform, *seeded(transform, image, 40))

for name, function in {
    "gamma": lambda x: F.adjust_gamma(x, 0.7, 1.1), "equalize": lambda x: F.equalize(F.pad(x, 8, padding_mode="edge")),
    "posterize": lambda x: F.posterize(x, 3), "solarize": lambda x: F.solarize(x, 100),
    "outside": lambda x: F.crop(x, -2, 12, 6, 10), "ten": lambda x: F.ten_crop(x, 5)[6],
    "blur": lambda x: F.gaussian_blur(x, 3), "grey": lambda x: F.rgb_to_grayscale(x, 3),
    "exact": lambda x: F.resize(x, [5, 30], T.InterpolationMode.NEAREST_EXACT),
    "bicubic": lambda x: F.resize(x, 9, T.InterpolationMode.BICUBIC, antialias=False),
}.items():
    print(name, summary(function(image)), summary(function(whole)))
for source, dtype in ((whole, torch.float64), (floats, torch.uint8), (whole, torch.int16)):
    print(dtype, summary(F.convert_image_dtype(source, dtype)))

leaf = floats.double().requires_grad_()
chain = torch.nn.Sequential(T.Resize(6), T.Pad(1), T.RandomHorizontalFlip(1), T.Normalize([0.5] * 3, [0.2, 0.3, 0.4]))
F.rotate(F.adjust_contrast(chain(leaf), 0.5), 30, BILINEAR).square().sum().backward()
print("gradient", summary(leaf.grad))

torch.manual_seed(5)
pipeline = v2.Compose([v2.ToImage(), v2.RandomResizedCrop(4, interpolation=Image.NEAREST), v2.RandomHorizontalFlip(1),
                       v2.ToDtype(torch.float32, scale=True), v2.Normalize([0.5], [0.25])])
picture, rest = pipeline(image, {"label": torch.tensor(3), "name": "a"})
print(type(picture).__name__, picture.dtype, summary(picture), rest)
both = v2.Compose([v2.RandomCrop(3), v2.RandomInvert(1), v2.RandomVerticalFlip(1)])
picture, mask = both(tv_tensors.Image(whole), tv_tensors.Mask(whole[0]))
print(type(mask).__name__, mask.tolist(), (picture[0] + mask).unique().tolist())
for mix in (v2.MixUp(num_classes=3), v2.CutMix(num_classes=3)):
    mixed, shares = mix(torch.arange(3.0).view(3, 1, 1, 1).expand(3, 1, 8, 8), torch.arange(3))
    print(shares.shape, torch.allclose(mixed.mean((1, 2, 3)), shares @ torch.arange(3.0), atol=1e-5))
