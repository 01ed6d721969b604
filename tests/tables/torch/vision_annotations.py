"""The v2 transforms on boxes and key points, and those that the first version lacks."""

import copy
import pickle

import torch
import torchvision
from torchvision import ops, tv_tensors
from torchvision.transforms import v2
from torchvision.transforms.v2 import functional as F


def b(x):
    return x.to(torch.uint8)


def boxes(shares, format="XYXY"):
    corners = torch.cat([shares[:, :2] * 6, shares[:, :2] * 6 + shares[:, 2:] * 6], 1)
    return tv_tensors.BoundingBoxes(ops.box_convert(corners, "xyxy", format.lower()), format=format, canvas_size=(12, 14))


def described(sample):
    return [(x, type(x).__name__, str(getattr(x, "format", "")), list(getattr(x, "canvas_size", ()))) for x in sample]


def thrice(transform, shares, format="XYXY"):
    image, mask = tv_tensors.Image(torch.rand(3, 12, 14)), tv_tensors.Mask(b(torch.rand(4, 12, 14) > 0.5))
    points = tv_tensors.KeyPoints(shares.reshape(4, 2, 2) * 12, canvas_size=(12, 14))
    sample = {"image": image, "boxes": boxes(shares, format), "points": points, "masks": mask, "labels": torch.arange(4)}
    return [described(transform(sample).values()) for _ in range(3)], repr(transform)


def placed(transform, shares):
    sample = boxes(shares), tv_tensors.KeyPoints(shares.reshape(-1, 2) * 12, canvas_size=(12, 14))
    return described(transform(sample))


thrice(v2.Compose([v2.RandomHorizontalFlip(), v2.RandomVerticalFlip(), v2.Resize((7, 20))]), U(4, 4), "CXCYWH")  # by value, no gradient
thrice(v2.Compose([v2.Pad((1, 2, 3, 4)), v2.RandomCrop(11, 2), v2.CenterCrop((9, 13))]), U(4, 4), "XYWH")  # by value, no gradient
thrice(v2.Compose([v2.RandomResizedCrop(8), v2.SanitizeBoundingBoxes(), v2.ToPureTensor()]), U(4, 4))  # by value, no gradient
thrice(v2.Compose([v2.RandomZoomOut({tv_tensors.Image: 0.5, "others": 0}), v2.RandomIoUCrop()]), U(4, 4))  # by value, no gradient
thrice(v2.Compose([v2.ScaleJitter((9, 12), (1, 2)), v2.RandomShortestSize([6, 9], 10), v2.RandomResize(5, 9)]), U(4, 4))  # by value, no gradient
thrice(v2.Compose([v2.RandomPhotometricDistort(), v2.RandomChannelPermutation(), v2.GaussianNoise()]), U(4, 4))  # by value, no gradient
thrice(v2.Compose([v2.ElasticTransform(6.0, 1.0), v2.ConvertBoundingBoxFormat("XYWH"), v2.ToDtype(torch.float64)]), U(4, 4))  # by value, no gradient
thrice(v2.Compose([v2.SetClampingMode(None), v2.CenterCrop(9), v2.SanitizeKeyPoints(), v2.ClampKeyPoints(), v2.ClampBoundingBoxes()]), U(4, 4))  # by value, no gradient
placed(v2.RandomRotation(60), U(3, 4)), placed(v2.RandomAffine(20, (0.1, 0.2), (0.8, 1.2), (1, 9, 2, 8)), U(3, 4)), placed(v2.RandomPerspective(p=1), U(3, 4))  # by value, no gradient
x = boxes(U(2, 4), "XYWH").to(torch.int64); repr(x), repr(pickle.loads(pickle.dumps(x))), repr(copy.deepcopy(x)), F.get_size(x)  # by value, no gradient
F.convert_bounding_box_format(I(9, 3, 4), "XYWH", "CXCYWH"), F.clamp_bounding_boxes(T(3, 4) * 4, tv_tensors.BoundingBoxFormat.XYXY, (2, 3), "hard"), F.clamp_keypoints(T(3, 2) * 4, (2, 3))  # by value, no gradient
F.sanitize_bounding_boxes(I(9, 9, 4), "XYWH", (12, 12), 2), F.sanitize_keypoints(I(9, 6, 2, 2), (7, 8))  # by value, no gradient
F.elastic(T(2, 4, 5), T(1, 4, 5, 2) / 4, fill=[1.0]), F.gaussian_noise(b(I(256, 1, 3, 3))), F.grayscale_to_rgb(T(2, 1, 2, 2)), v2.RGB()(T(3, 1, 1))  # by value, no gradient
F.jpeg(b(I(256, 3, 8, 8)), 40), v2.JPEG((10, 90))(b(I(256, 2, 1, 8, 8))), F.permute_channels(T(3, 1, 2), [2, 0, 1])  # by value, no gradient
F.uniform_temporal_subsample(T(7, 1, 1, 2), 3), v2.UniformTemporalSubsample(2)(T(3, 1, 1, 1)), F.get_num_frames(T(7, 1, 1, 2)), F.is_pure_tensor(boxes(U(1, 4)))  # by value, no gradient
[torch.nn.functional.interpolate(b(I(256, 1, 2, 7, 9)), (5, 11), mode=mode, antialias=smooth).numpy().tobytes().hex() for mode in ("bilinear", "bicubic") for smooth in (False, True)]  # by value, no gradient
x = U(2, 3, 9, 9); [v2.AugMix(9)(x) for _ in range(4)], repr(v2.AugMix()), v2.AugMix(all_ops=False)(F.to_pil_image(x[0])).size  # by value, no gradient, loose
# torchvision.datasets.wrap_dataset_for_transforms_v2: tests/conformance/torch/datasets_collections.py
