"""`tf.image` of 1.x, whose resizing samples from the corner of a picture and not from the centres of pixels."""

from __future__ import annotations

from pangrad.dialects.tensorflow._framework.annotations import Sizes, TensorLike
from pangrad.dialects.tensorflow._framework.basics import convert_to_tensor
from pangrad.dialects.tensorflow._framework.op import public
from pangrad.dialects.tensorflow._framework.tensor import Tensor
from pangrad.dialects.tensorflow._ops.resizing import resized
from pangrad.dialects.tensorflow.image import resize_with_crop_or_pad as resize_image_with_crop_or_pad
from pangrad.dialects.tensorflow.image import transpose as transpose_image

__all__ = [
    "ResizeMethod", "resize", "resize_bicubic", "resize_bilinear", "resize_image_with_crop_or_pad", "resize_images",
    "resize_nearest_neighbor", "transpose_image",
]  # fmt: skip


_METHODS = ("bilinear", "nearest", "bicubic", "area")  # by their numbers


class ResizeMethod:
    """The ways to resize a picture."""

    BILINEAR, NEAREST_NEIGHBOR, BICUBIC, AREA = range(4)


def _resized(
    images: TensorLike, size: Sizes, method: int | str, align_corners: bool, half_pixel_centers: bool, name: str | None,
    preserve_aspect_ratio: bool = False,
) -> Tensor:  # fmt: skip
    """Unless told otherwise, it samples from the corner of a picture and not from the centres of pixels."""
    coordinates = "corners" if align_corners else "half_pixel" if half_pixel_centers else "asymmetric"
    method = method if isinstance(method, str) else _METHODS[method]
    return resized(images, size, method, preserve_aspect_ratio, coordinates=coordinates, name=name)


@public
def resize_images(
    images: TensorLike, size: Sizes, method: int | str = ResizeMethod.BILINEAR, align_corners: bool = False,
    preserve_aspect_ratio: bool = False, name: str | None = None, *, half_pixel_centers: bool = False,
) -> Tensor:  # fmt: skip
    """Resize a picture or a batch of them. One that is known to have the size already keeps its dtype."""
    images = convert_to_tensor(images)
    plain = isinstance(size, list | tuple) and all(isinstance(side, int) for side in size)
    if plain and images.shape.rank and images.shape.sizes[-3:-1] == tuple(size):
        return images
    return _resized(images, size, method, align_corners, half_pixel_centers, name, preserve_aspect_ratio)


resize = resize_images


@public
def resize_bilinear(
    images: TensorLike, size: Sizes, align_corners: bool = False, name: str | None = None,
    half_pixel_centers: bool = False,
) -> Tensor:  # fmt: skip
    """Resize a batch of pictures, interpolating linearly."""
    return _resized(images, size, "bilinear", align_corners, half_pixel_centers, name)


@public
def resize_nearest_neighbor(
    images: TensorLike, size: Sizes, align_corners: bool = False, name: str | None = None,
    half_pixel_centers: bool = False,
) -> Tensor:  # fmt: skip
    """Resize a batch of pictures, taking the nearest pixel."""
    return _resized(images, size, "nearest", align_corners, half_pixel_centers, name)


@public
def resize_bicubic(
    images: TensorLike, size: Sizes, align_corners: bool = False, name: str | None = None,
    half_pixel_centers: bool = False,
) -> Tensor:  # fmt: skip
    """Resize a batch of pictures, interpolating with cubics."""
    return _resized(images, size, "bicubic", align_corners, half_pixel_centers, name)
