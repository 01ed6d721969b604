"""The v2 transforms that move pixels, and so move masks, boxes and key points too."""

from __future__ import annotations

from collections.abc import Sequence

import pangrad.dialects.torchvision.transforms.transforms as v1
import pangrad.dialects.torchvision.transforms.v2.functional as F
from pangrad.dialects.torchvision._pictures import Lengths, Picture
from pangrad.dialects.torchvision.transforms.functional import Interpolation
from pangrad.dialects.torchvision.transforms.v2._transform import Adapted, Params
from pangrad.dialects.torchvision.tv_tensors import Positions
from pangrad.vision.transforms import spatial
from pangrad.vision.transforms.base import draw_integer
from pangrad.vision.transforms.functional import sides_of
from pangrad.vision.transforms.geometry import Sides


class Resize(Adapted, v1.Resize):
    """To (height, width), to one number for the shorter side, or with None to `max_size` for the longer."""

    _moves_masks = True

    def __init__(
        self, size: Lengths | None, interpolation: Interpolation = "bilinear",
        max_size: int | None = None, antialias: bool = True,
    ) -> None:  # fmt: skip
        if size is None and max_size is None:
            raise ValueError("Without a size, max_size must give the longer side.")
        sizes = None if size is None else list(size) if isinstance(size, Sequence) else [size]
        super().__init__(sizes, max_size=max_size, antialias=antialias)
        self.interpolation = interpolation

    def perform(self, image: Picture, choice: None) -> Picture:  # type: ignore[override]  # it takes no arrays
        return F.resize(image, self.size, self.interpolation, self.max_size, self.antialias)

    def _move(self, inpt: Positions, params: None) -> Positions:
        return self.perform(inpt, params)


class RandomResizedCrop(Adapted, v1.RandomResizedCrop):
    """A region with a random share of the area (`scale`) and shape (`ratio`), resized to `size`."""

    _moves_masks = _needs_one_size = True

    def perform(self, image: Picture, choice: spatial.Box) -> Picture:  # type: ignore[override]  # it takes no arrays
        return F.resized_crop(image, *choice, self.size, self.interpolation, self.antialias)

    def _move(self, inpt: Positions, params: spatial.Box) -> Positions:
        return self.perform(inpt, params)


class RandomCrop(Adapted, v1.RandomCrop):
    """A window of `size` at a random place, after any `padding`."""

    _moves_masks = _needs_one_size = True

    def _draw_box(self, size: tuple[int, int], wanted: tuple[int, int]) -> tuple[int, int, int, int]:
        if wanted[0] > size[0] or wanted[1] > size[1]:
            return super()._draw_box(size, wanted)
        top, left = (draw_integer(0, spare + 1) if spare else 0 for spare in (size[0] - wanted[0], size[1] - wanted[1]))
        return top, left, *wanted

    def _printed(self) -> dict[str, object]:
        left, top, right, bottom = sides_of(self.padding or 0)
        return super()._printed() | {"padding": [left, right, top, bottom] if self.padding else None}

    def _move(self, inpt: Positions, params: tuple[list[Sides], spatial.Box]) -> Positions:
        for sides in params[0]:
            inpt = F.pad(inpt, sides, padding_mode=self.padding_mode)
        return F.crop(inpt, *params[1])


class Pad(Adapted, v1.Pad):
    """`padding` is one number, (left and right, top and bottom) or (left, top, right, bottom)."""

    _moves_masks = True

    def _printed(self) -> dict[str, object]:
        return super()._printed() | {"padding": list(self.padding) if isinstance(self.padding, tuple) else self.padding}

    def _move(self, inpt: Positions, params: None) -> Positions:
        return F.pad(inpt, self.padding, padding_mode=self.padding_mode)


class CenterCrop(Adapted, v1.CenterCrop):
    """The middle of the image, which is padded with black if it is too small."""

    _moves_masks = True

    def _move(self, inpt: Positions, params: None) -> Positions:
        return F.center_crop(inpt, self.size)


class FiveCrop(Adapted, v1.FiveCrop):
    """A tuple of the four corners, row by row, and the middle."""

    _moves_masks = True


class TenCrop(Adapted, v1.TenCrop):
    """A tuple of the five crops of the image, and those of its mirror image."""

    _moves_masks = True


class RandomHorizontalFlip(Adapted, v1.RandomHorizontalFlip):
    """Swaps left and right with probability `p`."""

    _moves_masks = True

    def _move(self, inpt: Positions, params: bool) -> Positions:
        return F.horizontal_flip(inpt) if params else inpt


class RandomVerticalFlip(Adapted, v1.RandomVerticalFlip):
    """Swaps top and bottom with probability `p`."""

    _moves_masks = True

    def _move(self, inpt: Positions, params: bool) -> Positions:
        return F.vertical_flip(inpt) if params else inpt


class RandomRotation(Adapted, v1.RandomRotation):
    """Turns by an angle within `degrees`: one number for each way, or (low, high)."""

    _moves_masks = True

    def _move(self, inpt: Positions, params: float) -> Positions:
        return F.rotate(inpt, params, expand=self.expand, center=self.center)


class RandomAffine(Adapted, v1.RandomAffine):
    """Turns, shifts, scales and shears at random. `translate` is in shares of (width, height)."""

    _moves_masks = _needs_one_size = True

    def _move(self, inpt: Positions, params: Params) -> Positions:
        angle, shift, scale, shear = params
        return F.affine(inpt, angle, shift, scale, shear, center=self.center)


class RandomPerspective(Adapted, v1.RandomPerspective):
    """With probability `p`, moves each corner inwards by up to `distortion_scale` of the way to the middle."""

    _moves_masks = _needs_one_size = True

    def _move(self, inpt: Positions, params: Params) -> Positions:
        return F.perspective(inpt, *params) if params else inpt
