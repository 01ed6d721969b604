import numpy as np
import pytest
from PIL import Image

import pangrad as pg
from pangrad.data import DataLoader, default_collate
from pangrad.data.datasets import whole_batch
from pangrad.vision import transforms as T
from pangrad.vision.datasets import ImageArrays
from pangrad.vision.transforms import functional as F

PIXELS = np.random.default_rng(0).integers(30, 220, (6, 9, 12, 3), np.uint8)

# With the grey levels by which arrays and tensors may differ from Pillow, which rounds between its steps.
FUNCTIONS = {
    "shrink": (lambda x: F.resize(x, 4), 1),
    "bicubic": (lambda x: F.resize(x, (14, 7), "bicubic"), 1),
    "nearest": (lambda x: F.resize(x, (5, 7), "nearest-exact"), 0),
    "pad": (lambda x: F.pad(x, (1, -2, 0, 3), (1, 2, 3)), 0),
    "crop outside": (lambda x: F.crop(x, -2, 8, 5, 7), 0),
    "crop beyond": (lambda x: F.crop(x, 20, 0, 2, 2), 0),
    "centre": (lambda x: F.center_crop(x, (12, 5)), 0),
    "flips": (lambda x: F.vflip(F.hflip(x)), 0),
    "rotate": (lambda x: F.rotate(x, 90, expand=False, center=(4, 4)), 0),
    "shift": (lambda x: F.affine(x, 0, (2, -1), fill=9), 0),
    "grey": (lambda x: F.to_grayscale(x, 3), 1),
    "brightness": (lambda x: F.adjust_brightness(x, 1.3), 1),
    "contrast": (lambda x: F.adjust_contrast(x, 0.4), 1),
    "saturation": (lambda x: F.adjust_saturation(x, 1.5), 1),
    "sharpness": (lambda x: F.adjust_sharpness(x, 2), 1),
    "hue": (lambda x: F.adjust_hue(x, 0.2), 6),
    "autocontrast": (F.autocontrast, 1),
    "equalize": (lambda x: F.equalize(F.pad(x, 9, mode="symmetric")), 0),
}


@pytest.mark.parametrize("name", FUNCTIONS)
def test_arrays_and_tensors_agree_with_pillow(name):
    function, tolerance = FUNCTIONS[name]
    array = function(PIXELS[0])
    np.testing.assert_allclose(array.astype(int), np.asarray(function(Image.fromarray(PIXELS[0]))), atol=tolerance)
    batch = function(pg.asarray(PIXELS.transpose(0, 3, 1, 2)))
    np.testing.assert_array_equal(np.asarray(batch)[0].transpose(1, 2, 0), array, strict=True)


@pytest.mark.parametrize("name", ["shrink", "pad", "shift", "contrast", "hue"])
def test_gradients_match_differences(name):
    function, point = FUNCTIONS[name][0], np.random.default_rng(1).uniform(0.2, 0.8, (3, 9, 12))
    step = np.random.default_rng(2).normal(size=point.shape) * 1e-7

    def loss(x):
        return pg.sum(function(x) ** 2)

    slope = (np.asarray(pg.grad(loss)(pg.asarray(point))) * step).sum()
    assert slope == pytest.approx(float(loss(pg.asarray(point + step)) - loss(pg.asarray(point - step))) / 2, rel=1e-4)


def test_to_tensor_keeps_16_bit_pixels_in_order():
    deep = np.array([[0, 40000, 65535]], np.uint16)
    for source in (deep, deep.astype(">u2"), Image.fromarray(deep)):
        np.testing.assert_allclose(np.asarray(T.ToTensor()(source)), deep[None] / 65535, rtol=1e-6)


def test_every_grey_level_survives_a_round_trip():
    levels = np.arange(256, dtype=np.uint8).reshape(16, 16)
    np.testing.assert_array_equal(T.ToPILImage()(T.ToTensor()(levels)), levels)


CHAINS = [
    [],
    [T.RandomCrop(8, padding=2, fill=7), T.RandomHorizontalFlip(), T.RandomVerticalFlip()],
    [T.Pad(1, padding_mode="reflect"), T.CenterCrop((14, 5)), T.RandomCrop(7, pad_if_needed=True)],
    [T.RandomResizedCrop(5), T.RandomRotation(30), lambda image: image.convert("L"), T.ColorJitter(0.5)],
]


@pytest.mark.parametrize("pixels", [PIXELS, PIXELS[..., 0]], ids=["colour", "grey"])
@pytest.mark.parametrize("chain", CHAINS)
def test_a_whole_batch_has_the_same_values_and_draws(chain, pixels):
    transform = T.Compose([T.Compose(chain), T.ToTensor(), T.Normalize(0.4, 0.3)])
    dataset = ImageArrays(pixels, range(6), transform, lambda label: label + float(pg.random.uniform(())))
    outcomes = []
    for fetch in (
        lambda: whole_batch(dataset, np.array([4, 0, 3]), default_collate),
        lambda: default_collate([dataset[index] for index in (4, 0, 3)]),
    ):
        pg.manual_seed(0)
        outcomes.append([field.tolist() for field in (*fetch(), pg.random.uniform(1))])
    assert outcomes[0] == outcomes[1]


def test_subclasses_are_called_as_written():
    class Halved(T.ToTensor):
        def __call__(self, image):
            return super().__call__(image) / 2

    class Relabelled(ImageArrays):
        def __getitem__(self, index):
            return super().__getitem__(index)[0], -1

    white = np.full((1, 1, 1), 255, np.uint8)
    assert next(iter(DataLoader(ImageArrays(white, [0], Halved()))))[0].item() == 0.5
    assert next(iter(DataLoader(Relabelled(white, [0], T.ToTensor()))))[1].item() == -1


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: T.Normalize(0, 1)(Image.fromarray(PIXELS[0])), "ToTensor"),
        (lambda: T.Normalize([0] * 3, 1)(pg.ones((1, 2, 2))), "3 values.*has 1"),
        (lambda: T.RandomCrop(10)(PIXELS[0]), "pad_if_needed"),
        (lambda: T.Resize(3)("cat.png"), "Expected a PIL image"),
        (lambda: T.ColorJitter(hue=0.6), "0.5"),
        (lambda: T.ToPILImage()(pg.ones((8, 8, 3))), "at most 4 channels"),
    ],
)
def test_misuse_is_explained(call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call()
