"""`tf.image` of 1.x, whose resizing samples from the corner of a picture and not from the centres of pixels."""

from __future__ import annotations

from typing import Any

from pangrad.dialects.tensorflow import image as _image
from pangrad.dialects.tensorflow._framework.basics import convert_to_tensor as _convert_to_tensor
from pangrad.dialects.tensorflow._ops import resizing as _resizing

resize_image_with_crop_or_pad, transpose_image = _image.resize_with_crop_or_pad, _image.transpose
_METHODS = ("bilinear", "nearest", "bicubic", "area")


class ResizeMethod:
    BILINEAR, NEAREST_NEIGHBOR, BICUBIC, AREA = range(4)


def _resized(
    images: Any, size: Any, method: Any, align_corners: bool, keep_ratio: bool, name: str | None, centred: bool = False
) -> Any:
    coordinates = "corners" if align_corners else "half_pixel" if centred else "asymmetric"
    method = method if isinstance(method, str) else _METHODS[method]
    return _resizing.resized(images, size, method, keep_ratio, coordinates=coordinates, name=name)


def resize_images(
    images: Any, size: Any, method: Any = ResizeMethod.BILINEAR, align_corners: bool = False,
    preserve_aspect_ratio: bool = False, name: str | None = None, *, half_pixel_centers: bool = False,
) -> Any:  # fmt: skip
    """A picture that is known to have the size already keeps its dtype."""
    images = _convert_to_tensor(images)
    plain = isinstance(size, list | tuple) and all(isinstance(side, int) for side in size)
    if plain and images.shape.rank and images.shape.sizes[-3:-1] == tuple(size):
        return images
    return _resized(images, size, method, align_corners, preserve_aspect_ratio, name, half_pixel_centers)


def _by(method: str) -> Any:
    def resize(
        images: Any, size: Any, align_corners: bool = False, name: str | None = None, half_pixel_centers: bool = False
    ) -> Any:
        return _resized(images, size, method, align_corners, False, name, half_pixel_centers)

    return resize


resize = resize_images
resize_bilinear, resize_nearest_neighbor, resize_bicubic = map(_by, _METHODS[:3])
