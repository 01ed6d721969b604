"""`tf.image` of 1.x, whose resizing samples from the corner of a picture and not from the centres of pixels."""

from __future__ import annotations

from typing import Any

from pangrad.core.errors import UnsupportedError as _UnsupportedError
from pangrad.dialects.tensorflow import image as _image

resize_image_with_crop_or_pad, transpose_image = _image.resize_with_crop_or_pad, _image.transpose
_METHODS = ("bilinear", "nearest", "bicubic", "area")


class ResizeMethod:
    BILINEAR, NEAREST_NEIGHBOR, BICUBIC, AREA = range(4)


def resize_images(
    images: Any, size: Any, method: Any = ResizeMethod.BILINEAR, align_corners: bool = False,
    preserve_aspect_ratio: bool = False, name: str | None = None, *, half_pixel_centers: bool = False,
) -> Any:  # fmt: skip
    method = method if isinstance(method, str) else _METHODS[method]
    if method == "bicubic" and not half_pixel_centers:
        raise _UnsupportedError(
            "pangrad resizes by bicubic only with half_pixel_centers. Use tf.compat.v2.image.resize."
        )
    coordinates = "corners" if align_corners else "half_pixel" if half_pixel_centers else "asymmetric"
    return _image.resize(images, size, method, preserve_aspect_ratio, coordinates=coordinates, name=name)


def _by(method: str) -> Any:
    def resize(
        images: Any, size: Any, align_corners: bool = False, name: str | None = None, half_pixel_centers: bool = False
    ) -> Any:
        return resize_images(images, size, method, align_corners, name=name, half_pixel_centers=half_pixel_centers)

    return resize


resize = resize_images
resize_bilinear, resize_nearest_neighbor, resize_bicubic = map(_by, _METHODS[:3])
