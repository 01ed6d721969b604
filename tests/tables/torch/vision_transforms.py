"""torchvision's transforms, of both versions."""

import torch
from torchvision import transforms, tv_tensors
from torchvision.transforms import InterpolationMode, v2
from torchvision.transforms import functional as F
from torchvision.transforms.v2 import functional as F2


def b(x):
    return x.to(torch.uint8)


def pil(x):
    return F.to_pil_image(b(x))


def exactly(x):
    """Text, which is compared with no tolerance."""
    return x.numpy().tobytes().hex()


def sample(image, mask):
    return {"image": tv_tensors.Image(image), "mask": tv_tensors.Mask(mask), "label": 3}


def kinds(result):
    parts = result.values() if isinstance(result, dict) else result
    return result, [type(part).__name__ for part in parts]


def twice(transform, x):
    return transform(x), transform(x), repr(transform), torch.rand(1)


def with_marked_results(x):
    image = tv_tensors.Image(x)
    with tv_tensors.set_return_type("TVTensor"):
        inside = [image + 1, image.flip(-1), *image.chunk(2)]
    return kinds([*inside, image + 1])


F.normalize(U(3, 7, 9), [0.1, 0.2, 0.3], [0.5, 1, 2])
F.resize(U(3, 7, 9), 5, max_size=6)
F.resize(U(3, 7, 9), [4, 12], InterpolationMode.BICUBIC, antialias=False)
F.pad(U(3, 7, 9), [1, 2], padding_mode="reflect")
F.pad(U(3, 7, 9), 1, 1)
F.crop(U(3, 7, 9), -1, 2, 4, 5)
F.center_crop(U(3, 7, 9), [4, 11])
F.resized_crop(U(3, 7, 9), 1, 2, 5, 6, [3, 4])
F.hflip(U(3, 7, 9))
F.vflip(U(3, 7, 9))
F.five_crop(U(3, 7, 9), [2, 3])
F.ten_crop(U(3, 7, 9), [2, 2], True)
F.rotate(U(3, 7, 9), 25, InterpolationMode.BILINEAR, True, fill=[0.5, 0.5, 0.5])
F.affine(U(3, 7, 9), 10, [1, -1], 1.2, [5, 0], InterpolationMode.BILINEAR)
F.perspective(U(3, 7, 9), [[0, 0], [8, 0], [8, 6], [0, 6]], [[1, 1], [7, 0], [8, 5], [0, 6]])
F.erase(U(3, 7, 9), 1, 2, 3, 4, C(1))
F.gaussian_blur(U(3, 7, 9), [3, 5], [0.8, 1.5])
F.rgb_to_grayscale(U(3, 7, 9), 3)
F.adjust_brightness(U(3, 7, 9), 1.3)
F.adjust_contrast(U(3, 7, 9), 0.6)
F.adjust_saturation(U(3, 7, 9), 1.4)
F.adjust_sharpness(U(3, 7, 9), 2)
F.adjust_hue(U(3, 7, 9), 0.2)  # no gradient
F.adjust_gamma(U(3, 7, 9), 0.7, 0.9)
F.invert(U(3, 7, 9))
F.solarize(U(3, 7, 9), 0.5)
F.autocontrast(U(3, 7, 9))  # no gradient
F.posterize(b(I(256, 3, 7, 9)), 3)
F.equalize(b(I(200, 3, 24, 30)))  # by value
F.get_dimensions(U(3, 7, 9)), F.get_image_size(U(3, 7, 9)), F.get_image_num_channels(U(3, 7, 9))
F.convert_image_dtype(b(I(256, 3, 7, 9))), F.convert_image_dtype(U(3, 7, 9), torch.uint8)
F.to_tensor(pil(I(256, 3, 2, 4))), F.pil_to_tensor(F.to_pil_image(U(3, 7, 9)))  # by value
F.pil_to_tensor(F.to_grayscale(pil(I(256, 3, 2, 4))))  # by value
F2.normalize(U(3, 7, 9), [0.1, 0.2, 0.3], [0.5, 1, 2])
F2.resize(U(3, 7, 9), 5, max_size=6)
F2.resize(U(3, 7, 9), [4, 12], InterpolationMode.BICUBIC, antialias=False)
F2.pad(U(3, 7, 9), [1, 2], padding_mode="reflect")
F2.pad(U(3, 7, 9), 1, 1)
F2.crop(U(3, 7, 9), -1, 2, 4, 5)
F2.center_crop(U(3, 7, 9), [4, 11])
F2.resized_crop(U(3, 7, 9), 1, 2, 5, 6, [3, 4])
F2.hflip(U(3, 7, 9))
F2.vflip(U(3, 7, 9))
F2.five_crop(U(3, 7, 9), [2, 3])
F2.ten_crop(U(3, 7, 9), [2, 2], True)
F2.rotate(U(3, 7, 9), 25, InterpolationMode.BILINEAR, True, fill=[0.5, 0.5, 0.5])  # no gradient
F2.affine(U(3, 7, 9), 10, [1, -1], 1.2, [5, 0], InterpolationMode.BILINEAR)
F2.perspective(U(3, 7, 9), [[0, 0], [8, 0], [8, 6], [0, 6]], [[1, 1], [7, 0], [8, 5], [0, 6]])
F2.erase(U(3, 7, 9), 1, 2, 3, 4, C(1))
F2.gaussian_blur(U(3, 7, 9), [3, 5], [0.8, 1.5])
F2.rgb_to_grayscale(U(3, 7, 9), 3)
F2.grayscale_to_rgb(U(1, 2, 3)), F2.grayscale_to_rgb(U(3, 2, 3))
F2.adjust_brightness(U(3, 7, 9), 1.3)
F2.adjust_contrast(U(3, 7, 9), 0.6)
F2.adjust_saturation(U(3, 7, 9), 1.4)
F2.adjust_sharpness(U(3, 7, 9), 2)  # no gradient
F2.adjust_hue(U(3, 7, 9), 0.2)  # no gradient
F2.adjust_gamma(U(3, 7, 9), 0.7, 0.9)
F2.invert(U(3, 7, 9))
F2.solarize(U(3, 7, 9), 0.5)
F2.autocontrast(U(3, 7, 9))  # no gradient
F2.posterize(b(I(256, 3, 7, 9)), 3)
F2.equalize(b(I(200, 3, 24, 30)))  # by value
F2.get_dimensions(U(3, 7, 9)), F2.get_image_size(U(3, 7, 9)), F2.get_image_num_channels(U(3, 7, 9))
F2.convert_image_dtype(b(I(256, 3, 7, 9))), F2.convert_image_dtype(U(3, 7, 9), torch.uint8)
F2.to_tensor(pil(I(256, 3, 2, 4))), F2.pil_to_tensor(F2.to_pil_image(U(3, 7, 9)))  # by value
F.pil_to_tensor(F2.to_grayscale(pil(I(256, 3, 2, 4))))  # by value
exactly(F.adjust_brightness(b(I(256, 3, 7, 9)), 1.3))  # by value
exactly(F2.adjust_brightness(b(I(256, 3, 7, 9)), 1.3))  # by value
exactly(F.adjust_contrast(b(I(256, 3, 7, 9)), 0.6))  # by value
exactly(F2.adjust_contrast(b(I(256, 3, 7, 9)), 0.6))  # by value
exactly(F.adjust_saturation(b(I(256, 3, 7, 9)), 1.4))  # by value
exactly(F2.adjust_saturation(b(I(256, 3, 7, 9)), 1.4))  # by value
exactly(F.adjust_sharpness(b(I(256, 3, 7, 9)), 2))  # by value
exactly(F2.adjust_sharpness(b(I(256, 3, 7, 9)), 2))  # by value
exactly(F.adjust_gamma(b(I(256, 3, 7, 9)), 0.7))  # by value
exactly(F2.adjust_gamma(b(I(256, 3, 7, 9)), 0.7))  # by value
exactly(F.autocontrast(b(I(256, 3, 7, 9))))  # by value
exactly(F2.autocontrast(b(I(256, 3, 7, 9))))  # by value
exactly(F.rgb_to_grayscale(b(I(256, 3, 7, 9))))  # by value
exactly(F2.rgb_to_grayscale(b(I(256, 3, 7, 9))))  # by value
exactly(F.gaussian_blur(b(I(256, 3, 7, 9)), [3, 3]))  # by value
exactly(F2.gaussian_blur(b(I(256, 3, 7, 9)), [3, 3]))  # by value
exactly(F.resize(b(I(256, 3, 7, 9)), [4, 5]))  # by value
exactly(F2.resize(b(I(256, 3, 7, 9)), [4, 5]))  # by value
exactly(F2.resize(b(I(256, 3, 7, 9)), [11, 5], antialias=False))  # by value
exactly(F2.resize(b(I(256, 3, 7, 9)), [12, 15], InterpolationMode.BICUBIC, antialias=False))  # by value
exactly(F2.resize(b(I(256, 3, 7, 9)), [3, 13], InterpolationMode.BICUBIC))  # by value
exactly(F2.resize(b(I(256, 3, 7, 9)), [3, 4], InterpolationMode.LANCZOS))  # by value
exactly(F2.resize(b(I(256, 3, 7, 9)), None, max_size=6))  # by value
exactly(F2.resize(b(I(256, 2, 1, 60, 90)), [5, 7]))  # by value
F2.posterize(U(3, 7, 9), 2), F2.get_size(U(3, 7, 9)), F2.get_num_channels(U(3, 7, 9))  # no gradient
F2.equalize(U(1, 24, 30))  # by value, no gradient
kinds([F2.to_image(U(3, 7, 9)), F2.to_dtype(tv_tensors.Image(b(I(256, 3, 7, 9))), scale=True), F2.to_dtype(tv_tensors.Mask(b(I(256, 3, 7, 9))), scale=True)])
kinds([F2.resize(tv_tensors.Mask(b(I(256, 3, 7, 9))), [4, 5]), F2.horizontal_flip(tv_tensors.Video(U(2, 1, 2, 3))), F2.vertical_flip(inpt=U(3, 7, 9))])
m = tv_tensors.Mask(I(3, 2, 3)); kinds([m + 1, m.clone(), m.to(torch.uint8), m.detach(), tv_tensors.wrap(m * 2, like=m)])
with_marked_results(U(2, 2, 2))
twice(transforms.Normalize([0.5], [2.0]), U(3, 7, 9))
twice(transforms.Resize(5), U(3, 7, 9))
twice(transforms.Pad([1, 2], 1), U(3, 7, 9))
twice(transforms.CenterCrop(4), U(3, 7, 9))
twice(transforms.RandomCrop(6, 1), U(3, 7, 9))
twice(transforms.RandomResizedCrop(4), U(3, 7, 9))
twice(transforms.FiveCrop(2), U(3, 7, 9))
twice(transforms.TenCrop(2), U(3, 7, 9))
twice(transforms.RandomHorizontalFlip(), U(3, 7, 9))
twice(transforms.RandomVerticalFlip(0.8), U(3, 7, 9))
twice(transforms.RandomRotation(30, InterpolationMode.BILINEAR), U(3, 7, 9))
twice(transforms.RandomAffine(10, (0.2, 0.2), (0.9, 1.1), 5, InterpolationMode.BILINEAR), U(3, 7, 9))
twice(transforms.RandomPerspective(p=1), U(3, 7, 9))
twice(transforms.RandomErasing(1), U(3, 7, 9))
twice(transforms.ColorJitter(0.2, 0.2, 0.2), U(3, 7, 9))
twice(transforms.Grayscale(3), U(3, 7, 9))
twice(transforms.RandomGrayscale(0.6), U(3, 7, 9))
twice(transforms.GaussianBlur(3), U(3, 7, 9))
twice(transforms.RandomInvert(), U(3, 7, 9))
twice(transforms.RandomSolarize(0.5), U(3, 7, 9))
twice(transforms.RandomAdjustSharpness(2), U(3, 7, 9))
twice(transforms.RandomAutocontrast(), U(3, 7, 9))  # no gradient
twice(transforms.ConvertImageDtype(torch.float64), U(3, 7, 9))
twice(transforms.Compose([transforms.CenterCrop(5), transforms.RandomHorizontalFlip()]), U(3, 7, 9))
twice(transforms.RandomApply([transforms.CenterCrop(5)], 0.6), U(3, 7, 9))  # by value
twice(transforms.RandomPosterize(3), b(I(256, 3, 7, 9)))  # by value
twice(transforms.RandomEqualize(), b(I(256, 3, 7, 9)))  # by value
twice(transforms.AutoAugment(), b(I(256, 3, 7, 9)))  # by value
twice(transforms.RandAugment(3), b(I(256, 3, 7, 9)))  # by value
twice(transforms.TrivialAugmentWide(), b(I(256, 3, 7, 9)))  # by value
transforms.LinearTransformation(T(4, 4), T(4))(T(3, 1, 2, 2))
twice(v2.Normalize([0.5], [2.0]), U(3, 7, 9))
twice(v2.Resize(5), U(3, 7, 9))
twice(v2.Pad([1, 2], 1), U(3, 7, 9))
twice(v2.CenterCrop(4), U(3, 7, 9))
twice(v2.RandomCrop(6, 1), U(3, 7, 9))
twice(v2.RandomResizedCrop(4), U(3, 7, 9))
twice(v2.FiveCrop(2), U(3, 7, 9))
twice(v2.TenCrop(2), U(3, 7, 9))
twice(v2.RandomHorizontalFlip(), U(3, 7, 9))
twice(v2.RandomVerticalFlip(0.8), U(3, 7, 9))
twice(v2.RandomRotation(30, InterpolationMode.BILINEAR), U(3, 7, 9))  # no gradient
twice(v2.RandomAffine(10, (0.2, 0.2), (0.9, 1.1), 5, InterpolationMode.BILINEAR), U(3, 7, 9))  # no gradient
twice(v2.RandomPerspective(p=1), U(3, 7, 9))  # no gradient
twice(v2.RandomErasing(1), U(3, 7, 9))
twice(v2.ColorJitter(0.2, 0.2, 0.2), U(3, 7, 9))
twice(v2.Grayscale(3), U(3, 7, 9))
twice(v2.RandomGrayscale(0.6), U(3, 7, 9))
twice(v2.GaussianBlur(3), U(3, 7, 9))
twice(v2.RandomInvert(), U(3, 7, 9))
twice(v2.RandomSolarize(0.5), U(3, 7, 9))
twice(v2.RandomAdjustSharpness(2), U(3, 7, 9))  # no gradient
twice(v2.RandomAutocontrast(), U(3, 7, 9))  # no gradient
twice(v2.ConvertImageDtype(torch.float64), U(3, 7, 9))
twice(v2.Compose([v2.CenterCrop(5), v2.RandomHorizontalFlip()]), U(3, 7, 9))
twice(v2.RandomApply([v2.CenterCrop(5)], 0.6), U(3, 7, 9))  # by value
twice(v2.RandomPosterize(3), b(I(256, 3, 7, 9)))  # by value
twice(v2.RandomEqualize(), b(I(256, 3, 7, 9)))  # by value
twice(v2.AutoAugment(), b(I(256, 3, 7, 9)))  # by value
twice(v2.RandAugment(3), b(I(256, 3, 7, 9)))  # by value
twice(v2.TrivialAugmentWide(), b(I(256, 3, 7, 9)))  # by value
v2.LinearTransformation(T(4, 4), T(4))(T(3, 1, 2, 2))
twice(v2.RandomCrop(6, [1, 2, 3, 4]), U(1, 7, 9)), twice(v2.RandomErasing(1, value="random"), U(1, 7, 9))
twice(v2.Resize(None, InterpolationMode.BICUBIC, 6), U(3, 7, 9))
exactly(v2.RandomResizedCrop(4)(b(I(256, 3, 7, 9))))  # by value
kinds(v2.Compose([v2.RandomResizedCrop(4), v2.ColorJitter(0.3), v2.RandomRotation(20)])(sample(U(3, 7, 9), I(4, 7, 9))))
kinds(v2.Compose([v2.ToDtype({tv_tensors.Mask: torch.int32, "others": None}), v2.ToPureTensor()])(sample(U(3, 7, 9), I(4, 7, 9))))
v2.RandomChoice([v2.Identity(), v2.Lambda(lambda x: -x)], [1, 9])(U(3, 7, 9)), v2.RandomOrder([v2.Pad(1), v2.CenterCrop(3)])(U(3, 7, 9))  # by value
v2.MixUp(num_classes=3)(U(4, 1, 4, 4), I(3, 4)), v2.CutMix(num_classes=3)(U(4, 1, 4, 4), I(3, 4))
x = b(I(256, 2, 3, 9, 9)); [transforms.AugMix(9)(x).float() / 255 + 1 for _ in range(4)], repr(transforms.AugMix()), transforms.AugMix(all_ops=False)(F.to_pil_image(x[0])).size  # by value, loose
transforms.ElasticTransform(6.0, 1.0)(U(3, 7, 9)), F.elastic_transform(U(1, 4, 5), T(1, 4, 5, 2) / 4, fill=[0.5])  # by value, no gradient
isinstance(transforms.RandomOrder([]), transforms.transforms.RandomTransforms)
