"""The transforms of pictures that most programs use, and the base of all."""

from __future__ import annotations

import enum
import io
import random
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, TypeGuard

import numpy as np
from PIL import Image, ImageOps

from pangrad import ops
from pangrad.core.errors import ShapeError
from pangrad.dialects.kit import public
from pangrad.dialects.mindspore._arguments import refuse
from pangrad.dialects.mindspore._types import DTypeLike, native
from pangrad.dialects.mindspore.dataset.transforms import Drawing, TypeCast
from pangrad.formats.files import File
from pangrad.ops.random import Generator
from pangrad.vision import images
from pangrad.vision import transforms as engine
from pangrad.vision.transforms import fixed_point, geometry
from pangrad.vision.transforms import functional as F
from pangrad.vision.transforms.base import draw_uniform
from pangrad.vision.transforms.planes import on_planes
from pangrad.vision.transforms.spatial import draw_affine, draw_region

if TYPE_CHECKING:
    pass

Picture = np.ndarray | Image.Image
Size = int | Sequence[int]
Span = float | Sequence[float]  # the least and the most, or how far to go either way
Fill = int | tuple[int, int, int]


class Inter(enum.IntEnum):
    """The ways to interpolate between pixels."""

    NEAREST, ANTIALIAS, LINEAR, CUBIC, AREA, PILCUBIC = 0, 1, 2, 3, 4, 5
    BILINEAR, BICUBIC = 2, 3


class ImageReadMode(enum.IntEnum):
    """Whether `read_image` gives the file's own channels, one, or three."""

    UNCHANGED, GRAYSCALE, COLOR = 0, 1, 2


@public
def read_file(filename: str) -> np.ndarray:
    """A file's bytes, as an array."""
    return np.fromfile(filename, np.uint8)


@public
def read_image(filename: str, mode: ImageReadMode = ImageReadMode.UNCHANGED) -> np.ndarray:
    """A picture without its alpha. Unless the mode is UNCHANGED, it is turned upright and has 8 bits."""
    with images.opened(filename) as image:
        if mode != ImageReadMode.UNCHANGED:
            image = _eight_bit(ImageOps.exif_transpose(image)).convert(
                "L" if mode == ImageReadMode.GRAYSCALE else "RGB"
            )
        elif not image.mode.startswith(("I", "F")):
            image = image.convert("L" if image.mode in ("1", "L") else "RGB")
        return np.atleast_3d(np.array(image))


def _eight_bit(image: Image.Image) -> Image.Image:
    if image.mode.startswith("I;16"):  # OpenCV keeps the high byte
        return Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    return images.as_shown(image, "L") if image.mode in ("I", "F") else image


class Border(enum.StrEnum):
    """What padding is filled with."""

    CONSTANT, EDGE, REFLECT, SYMMETRIC = "constant", "edge", "reflect", "symmetric"


def resampling(interpolation: Inter) -> dict[str, Any]:
    method = {Inter.NEAREST: "nearest", Inter.CUBIC: "bicubic", Inter.PILCUBIC: "bicubic", Inter.AREA: "area"}
    return {
        "interpolation": method.get(interpolation, "bilinear"),
        "antialias": interpolation in (Inter.ANTIALIAS, Inter.PILCUBIC),
    }


def is_bytes(image: object) -> TypeGuard[np.ndarray]:
    """Whether this is one picture as an array of bytes, which MindSpore gives to OpenCV."""
    return isinstance(image, np.ndarray) and image.dtype == np.uint8 and image.ndim in (2, 3)


def resized(image: Picture, size: Size, interpolation: Inter) -> Picture:
    if interpolation == Inter.ANTIALIAS and isinstance(image, Image.Image):
        return F.resize(image, size, "lanczos")
    if interpolation == Inter.AREA and isinstance(image, Image.Image):
        return F.resize(image, size, "box")
    if interpolation == Inter.LINEAR and is_bytes(image):
        return fixed_point.resize_linearly(image, *F.resized_size(image.shape[:2], size))
    return F.resize(image, size, **resampling(interpolation))


def warped(image: np.ndarray, matrix: np.ndarray, size: tuple[int, int], resample: Inter, fill: Fill) -> np.ndarray:
    """As in OpenCV, the fill is blended with the picture like any other pixel."""
    colour = np.asarray(fill, np.float32).ravel()[: None if image.ndim == 3 else 1]
    shifted = image - colour
    moved = on_planes(geometry.warp, shifted, matrix, size, resampling(resample)["interpolation"], None)
    moved += colour
    return (moved if image.dtype.kind == "f" else np.rint(moved)).astype(image.dtype)


class PictureTransform(Drawing):
    """A function of one picture. Several columns get the same draws."""

    _draws_from_python = False  # as those do that MindSpore has written in Python, and all on PIL images

    def __init__(self, function: Callable[[Any], Any]) -> None:
        self._function = function

    def __call__(self, *columns: Any) -> Any:
        from_python = self._draws_from_python or isinstance(columns[0], Image.Image)
        stream = Generator(random.getrandbits(62)) if from_python else self._current_stream()
        start, results = stream.get_state() if len(columns) > 1 else None, list[Any]()
        with ops.random.drawing_from(stream):
            for image in columns:
                if results:
                    stream.set_state(start)
                results.append(self._function(image if isinstance(image, Image.Image) else np.asarray(image)))
        return results[0] if len(results) == 1 else tuple(results)


class Decode:
    """The colours as they are stored: alpha is dropped, and a rotation in the metadata is not applied."""

    def __init__(self, to_pil: bool = False, *, rgb: bool = True) -> None:
        refuse("Decode", rgb=not rgb)
        self.to_pil = self._only_in_python = to_pil

    def __call__(self, content: bytes | np.ndarray) -> Any:
        image = decoded(io.BytesIO(bytes(content)))
        return image if self.to_pil else np.array(image)


def decoded(source: File) -> Image.Image:
    with images.opened(source) as image:
        image.info.pop("transparency", None)
        return _eight_bit(image).convert("RGB")


class ToPIL:
    """Turns an array into a PIL image."""

    _only_in_python = True

    def __call__(self, image: Picture) -> Image.Image:
        if isinstance(image, Image.Image):
            return image
        return Image.fromarray(image[..., 0] if image.shape[2:] == (1,) else image)


class ToNumpy:
    """Turns a PIL image into an array."""

    def __call__(self, image: Picture) -> np.ndarray:
        return np.array(image)


class ToType(TypeCast):
    """Converts a picture to another element type."""


class HWC2CHW:
    """Moves the channels in front, as networks want them."""

    def __call__(self, image: Picture) -> np.ndarray:
        image = np.asarray(image)
        if image.ndim not in (2, 3):
            raise ShapeError(f"HWC2CHW takes one decoded image, (height, width, channels), not shape {image.shape}.")
        return image if image.ndim == 2 else image.transpose(2, 0, 1)


class ToTensor:
    """Divides by 255, and moves the channels in front."""

    def __init__(self, output_type: DTypeLike = np.float32) -> None:
        self._dtype = native(output_type)

    def __call__(self, image: Picture) -> np.ndarray:
        return (HWC2CHW()(np.atleast_3d(np.asarray(image))) / np.float32(255)).astype(self._dtype)


class Rescale:
    """`image * rescale + shift`, as float32."""

    def __init__(self, rescale: float, shift: float) -> None:
        self.rescale, self.shift = np.float32(rescale), np.float32(shift)

    def __call__(self, image: Picture) -> np.ndarray:
        return np.asarray(image, np.float32) * self.rescale + self.shift


class Normalize:
    """`(image - mean) / std`, with a value of each for every channel, as float32."""

    def __init__(self, mean: Sequence[float], std: Sequence[float], is_hwc: bool = True) -> None:
        if len(mean) != len(std) or not all(std):
            raise ValueError(f"Normalize needs one mean for each std, and no std of zero, but got {mean} and {std}.")
        shape = (-1,) if is_hwc else (-1, 1, 1)
        self.mean, self.std, self.is_hwc = (
            np.reshape(np.asarray(mean, np.float32), shape),
            np.reshape(np.asarray(std, np.float32), shape),
            is_hwc,
        )

    def __call__(self, image: Picture) -> np.ndarray:
        image = np.asarray(image, np.float32)
        channels = 1 if image.ndim < 3 else image.shape[-1 if self.is_hwc else -3]
        if len(self.mean) not in (1, channels):
            raise ShapeError(
                f"Normalize has {len(self.mean)} means, but got shape {image.shape} with is_hwc={self.is_hwc}."
            )
        return ((image - self.mean) / self.std).reshape(image.shape)


class Resize(PictureTransform):
    """Resizes to (height, width), or so that the shorter side has this size."""

    def __init__(self, size: Size, interpolation: Inter = Inter.LINEAR) -> None:
        super().__init__(lambda image: resized(image, size, interpolation))


class CenterCrop(PictureTransform):
    """Cuts out the middle."""

    def __init__(self, size: Size) -> None:
        def crop(image: Picture) -> Picture:
            # Of an odd margin, an array keeps the smaller half before the crop; the engine rounds to even.
            wanted, have = F.pair(size), F.dimensions(image)[1:]
            if isinstance(image, Image.Image):
                return F.center_crop(image, size)
            return F.crop(image, (have[0] - wanted[0]) // 2, (have[1] - wanted[1]) // 2, *wanted)

        super().__init__(crop)


class Crop(PictureTransform):
    """Cuts out a part whose upper left corner is at `coordinates`."""

    def __init__(self, coordinates: tuple[int, int], size: Size) -> None:
        def crop(image: Picture) -> Picture:
            have = F.dimensions(image)[1:]
            if (np.add(coordinates, F.pair(size)) > have).any():
                raise ShapeError(f"A crop of {size} at {coordinates} doesn't fit in a picture of {have}.")
            return F.crop(image, *coordinates, *F.pair(size))

        super().__init__(crop)


class Pad(PictureTransform):
    """Widens a picture: by one width, by two, or by (left, top, right, bottom)."""

    def __init__(self, padding: Size, fill_value: Fill = 0, padding_mode: Border = Border.CONSTANT) -> None:
        super().__init__(engine.Pad(padding, fill_value, padding_mode.value))


class RandomCrop(PictureTransform):
    """Cuts out a part at a random place, after any padding."""

    def __init__(
        self,
        size: Size,
        padding: Size | None = None,
        pad_if_needed: bool = False,
        fill_value: Fill = 0,
        padding_mode: Border = Border.CONSTANT,
    ) -> None:
        super().__init__(engine.RandomCrop(size, padding, pad_if_needed, fill_value, padding_mode.value))


class RandomResizedCrop(PictureTransform):
    """Cuts out a random part, with `scale` of the area and sides in `ratio`, and resizes it."""

    def __init__(
        self,
        size: Size,
        scale: Sequence[float] = (0.08, 1.0),
        ratio: Sequence[float] = (3 / 4, 4 / 3),
        interpolation: Inter = Inter.LINEAR,
        max_attempts: int = 10,
    ) -> None:
        def transform(image: Picture) -> Picture:
            region = draw_region(F.dimensions(image)[1:], scale, ratio, max_attempts)
            return resized(F.crop(image, *region), F.pair(size), interpolation)

        super().__init__(transform)


class RandomCropDecodeResize(RandomResizedCrop):
    """`Decode`, and then `RandomResizedCrop`."""

    def __call__(self, *columns: bytes | np.ndarray) -> Any:
        return super().__call__(*map(Decode(), columns))


class RandomHorizontalFlip(PictureTransform):
    """Swaps left and right with probability `prob`."""

    def __init__(self, prob: float = 0.5) -> None:
        super().__init__(engine.RandomHorizontalFlip(prob))


class RandomVerticalFlip(PictureTransform):
    """Swaps top and bottom with probability `prob`."""

    def __init__(self, prob: float = 0.5) -> None:
        super().__init__(engine.RandomVerticalFlip(prob))


class HorizontalFlip(PictureTransform):
    """Swaps left and right."""

    def __init__(self) -> None:
        super().__init__(F.hflip)


class VerticalFlip(PictureTransform):
    """Swaps top and bottom."""

    def __init__(self) -> None:
        super().__init__(F.vflip)


class RandomRotation(PictureTransform):
    """Turns a picture by a random angle. With `expand`, it grows to keep its corners."""

    def __init__(
        self,
        degrees: Span,
        resample: Inter = Inter.NEAREST,
        expand: bool = False,
        center: Sequence[float] | None = None,
        fill_value: Fill = 0,
    ) -> None:
        def rotate(image: Picture) -> Picture:
            angle = draw_uniform(*((-degrees, degrees) if isinstance(degrees, int | float) else degrees))
            if isinstance(image, Image.Image):
                return F.rotate(image, angle, resampling(resample)["interpolation"], expand, center, fill_value)
            size = old = np.array(image.shape[1::-1])
            matrix = geometry.affine_matrix(
                (old / 2 if center is None else np.add(center, 0.5)).tolist(), -angle, (0, 0), 1, (0, 0)
            )
            if expand:
                size = np.abs(matrix[:2, :2]) @ old
                matrix[:2, 2] += matrix[:2, :2] @ ((old - size) / 2)
            return warped(image, matrix, (round(size[1]), round(size[0])), resample, fill_value)

        super().__init__(rotate)


class Rotate(RandomRotation):
    """Turns a picture anticlockwise. With `expand`, it grows to keep its corners."""

    def __init__(
        self,
        degrees: float,
        resample: Inter = Inter.NEAREST,
        expand: bool = False,
        center: Sequence[float] | None = None,
        fill_value: Fill = 0,
    ) -> None:
        super().__init__((degrees, degrees), resample, expand, center, fill_value)


class RandomAffine(PictureTransform):
    """Turns, shifts, scales and shears a picture at random."""

    def __init__(
        self,
        degrees: Span,
        translate: Sequence[float] | None = None,
        scale: Sequence[float] | None = None,
        shear: Span | None = None,
        resample: Inter = Inter.NEAREST,
        fill_value: Fill = 0,
    ) -> None:
        def transform(image: Picture) -> Picture:
            _, height, width = F.dimensions(image)
            angle, _, factor, slant = draw_affine(turns, None, scale, slants, (height, width))
            shift = (round(draw_uniform(*shifts[:2]) * width), round(draw_uniform(*shifts[2:]) * height))
            center = (width / 2 + 0.5, height / 2 + 0.5)
            if isinstance(image, Image.Image):
                method = resampling(resample)["interpolation"]
                return F.affine(image, angle, shift, factor, slant, method, fill_value, center)
            matrix = geometry.affine_matrix((width / 2, height / 2), angle, shift, factor, slant)
            return warped(image, matrix, (height, width), resample, fill_value)

        turns = (-degrees, degrees) if isinstance(degrees, int | float) else degrees
        slants = (-shear, shear) if isinstance(shear, int | float) else shear
        shifts = (*(translate or ()), 0, 0, 0, 0)[:4]  # the least and the most, across and then down
        super().__init__(transform)


class RandomColorAdjust(PictureTransform):
    """Changes brightness, contrast, saturation and hue at random."""

    def __init__(
        self, brightness: Span = (1, 1), contrast: Span = (1, 1), saturation: Span = (1, 1), hue: Span = (0, 0)
    ) -> None:
        super().__init__(engine.ColorJitter(brightness, contrast, saturation, hue))


class Grayscale(PictureTransform):
    """Turns a picture grey, in one channel or three."""

    _only_in_python = True

    def __init__(self, num_output_channels: int = 1) -> None:
        super().__init__(engine.Grayscale(num_output_channels))


class RandomGrayscale(PictureTransform):
    """Turns a picture grey with probability `prob`."""

    _only_in_python = True

    def __init__(self, prob: float = 0.1) -> None:
        super().__init__(engine.RandomGrayscale(prob))


class GaussianBlur(PictureTransform):
    """Blurs a picture."""

    def __init__(self, kernel_size: Size, sigma: Span | None = None) -> None:
        def blur(image: Picture) -> Picture:
            spread = sigma or F.pair(kernel_size)[0] * 0.15 + 0.35  # the width's serves both axes
            return F.gaussian_blur(image, kernel_size, spread, fixed_point=np.asarray(image).dtype == np.uint8)

        super().__init__(blur)


class Invert(PictureTransform):
    """Gives a picture's negative."""

    def __init__(self) -> None:
        super().__init__(F.invert)


class Equalize(PictureTransform):
    """Flattens each channel's histogram."""

    def __init__(self) -> None:
        super().__init__(lambda image: F.equalize(image) if isinstance(image, Image.Image) else _equalized(image))


def _equalized(image: np.ndarray) -> np.ndarray:
    """OpenCV's rule: the darkest shade becomes 0, and the others follow from their rank."""
    if image.ndim == 3:
        return np.dstack([_equalized(image[..., channel]) for channel in range(image.shape[2])])
    ranks = np.bincount(image.ravel()).cumsum()
    ranks -= ranks[image.min()]
    return np.rint(ranks * (255 / ranks[-1]))[image].astype(image.dtype) if ranks[-1] else image


class AutoContrast(PictureTransform):
    """Stretches each channel to the whole range, but for `cutoff` percent at each end and the shades to `ignore`."""

    def __init__(self, cutoff: float = 0.0, ignore: Size | None = None) -> None:
        def stretch(image: Picture) -> Picture:
            if isinstance(image, Image.Image):
                return ImageOps.autocontrast(image, cutoff, ignore)
            if not is_bytes(image):
                refuse("AutoContrast, for pictures that are not bytes,", cutoff=cutoff != 0, ignore=ignore)
                return F.autocontrast(image)
            return fixed_point.stretch_contrast(image, cutoff, [] if ignore is None else np.ravel(ignore).tolist())

        super().__init__(stretch)


class RandomErasing(PictureTransform):
    """With probability `prob`, fills a random rectangle of a (channels, height, width) array."""

    _only_in_python = True
    _draws_from_python = True

    def __init__(
        self,
        prob: float = 0.5,
        scale: Sequence[float] = (0.02, 0.33),
        ratio: Sequence[float] = (0.3, 3.3),
        value: Fill | str = 0,
        inplace: bool = False,
        max_attempts: int = 10,
    ) -> None:
        refuse("RandomErasing", inplace=inplace)
        erase = engine.RandomErasing(prob, scale, [1 / bound for bound in reversed(ratio)], value)  # width to height
        erase.attempts = max_attempts
        super().__init__(lambda planes: ops.to_numpy(erase(ops.asarray(planes, device="cpu"))))


class CutOut(PictureTransform):
    """Zeroes so many squares at random places."""

    def __init__(self, length: int, num_patches: int = 1, is_hwc: bool = True) -> None:
        self.length, self.num_patches, self.is_hwc = length, num_patches, is_hwc
        super().__init__(self._cut)

    def _cut(self, image: Picture) -> np.ndarray:
        image = np.array(image)
        pixels = image if self.is_hwc else image.transpose(1, 2, 0)
        for _ in range(self.num_patches):
            top, left = (int(draw_uniform(0, size)) - self.length // 2 for size in pixels.shape[:2])
            pixels[max(top, 0) : top + self.length, max(left, 0) : left + self.length] = 0
        return image
