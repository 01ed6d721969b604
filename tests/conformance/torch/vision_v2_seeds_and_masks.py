"""v2 transforms draw what the original draws, and keep a mask with its image."""
import torch
from torchvision import tv_tensors
from torchvision.transforms import InterpolationMode, v2

pixels = (torch.arange(3 * 8 * 9).reshape(3, 8, 9) * 37 % 251).to(torch.uint8)
image, mask = tv_tensors.Image(pixels), tv_tensors.Mask(pixels[0] % 5)
weights = torch.arange(pixels.numel()).reshape(pixels.shape) / pixels.numel()

for policy in (v2.AutoAugment(), v2.RandAugment(), v2.TrivialAugmentWide()):
    torch.manual_seed(1)
    print([round((policy(pixels / 255) * weights).mean().item(), 2) for _ in range(4)], torch.rand(1))
    try:
        policy(image, mask)
    except TypeError:
        print("no masks")

for mixing in (v2.MixUp, v2.CutMix):
    for alpha in (0.3, 2.0):
        torch.manual_seed(3)
        batch, labels = mixing(alpha=alpha, num_classes=3)(pixels[:, None] / 255, torch.tensor([0, 2, 1]))
        print((batch[:, 0] * weights).sum(), labels, torch.rand(1))

for copy in (mask.clone(), mask.detach(), mask.to(torch.int64)):
    moved = v2.RandomHorizontalFlip(1)(image, copy)[1]
    print(type(moved).__name__, moved[0].tolist())
print(v2.Resize((3, 4), InterpolationMode.NEAREST_EXACT)(image, mask)[1].tolist())
print([part[..., 0, 0].tolist() for part in v2.Pad(1, {tv_tensors.Mask: 255, "others": 9})(image, mask)])
print([part.max().item() for part in v2.ConvertImageDtype()(image, mask)])
print(v2.RandomPosterize(2, 1)(pixels / 255)[0, 0].tolist())
try:
    v2.RandomCrop(4)(image, tv_tensors.Mask(pixels[0, :5]))
except ValueError:
    print("sizes differ")
