"""The v2 transforms that change pixels' values, and leave masks alone."""

from __future__ import annotations

import pangrad.dialects.torchvision.transforms.transforms as v1
import pangrad.dialects.torchvision.transforms.v2.functional as F
from pangrad.data.datasets import as_array
from pangrad.dialects.torchvision._pictures import Numbers, Picture
from pangrad.dialects.torchvision.transforms.v2._transform import Adapted


class ColorJitter(Adapted, v1.ColorJitter):
    """Random adjustments, in a random order. Each is a (low, high) range, or how far it may go from no change."""

    def __init__(
        self, brightness: Numbers | None = None, contrast: Numbers | None = None, saturation: Numbers | None = None,
        hue: Numbers | None = None,
    ) -> None:  # fmt: skip
        super().__init__(brightness, contrast, saturation, hue)


class Normalize(Adapted, v1.Normalize):
    """`(image - mean) / std`, with a mean and a deviation for each channel. It takes floating tensors."""


class RandomErasing(Adapted, v1.RandomErasing):
    """With probability `p`, covers a rectangle with `value`: a number, one for each channel, or "random" noise."""

    def _printed(self) -> dict[str, object]:
        levels = None if isinstance(self.value, str) else as_array(self.value).ravel().astype(float).tolist()
        return super()._printed() | {"value": levels}


class LinearTransformation(Adapted, v1.LinearTransformation):
    """Subtracts `mean_vector` from the flattened image, and multiplies by a matrix, as whitening does."""


class Grayscale(Adapted, v1.Grayscale):
    """Keeps only the brightness, in 1 channel or in 3 equal ones."""


class RandomGrayscale(Adapted, v1.RandomGrayscale):
    """Removes the colours with probability `p`. The number of channels stays the same."""


class RandomInvert(Adapted, v1.RandomInvert):
    """Gives the negative with probability `p`."""


class RandomSolarize(Adapted, v1.RandomSolarize):
    """With probability `p`, inverts the pixels at or above `threshold`."""


class RandomAdjustSharpness(Adapted, v1.RandomAdjustSharpness):
    """With probability `p`, blurs (a factor below 1) or sharpens."""


class RandomAutocontrast(Adapted, v1.RandomAutocontrast):
    """With probability `p`, stretches each channel from black to white."""

    def _change(self, image: Picture) -> Picture:
        return F.autocontrast(image)


class GaussianBlur(Adapted, v1.GaussianBlur):
    """Blurs with an odd `kernel_size`, and a `sigma` that is a number or a range to draw from."""

    def _printed(self) -> dict[str, object]:
        return super()._printed() | {"sigma": [float(bound) for bound in self.sigma]}


class RandomPosterize(Adapted, v1.RandomPosterize):
    """With probability `p`, keeps only the highest `bits` of each pixel."""

    def _change(self, image: Picture) -> Picture:
        return F.posterize(image, self.bits)


class RandomEqualize(Adapted, v1.RandomEqualize):
    """With probability `p`, makes each channel's levels about equally common."""

    def _change(self, image: Picture) -> Picture:
        return F.equalize(image)
