"""`tf.image` of 1.x, whose resizing samples from the corner of a picture and not from the centres of pixels."""

from __future__ import annotations

from collections.abc import Sequence

from pangrad.dialects.tensorflow._framework.annotations import Int, Sizes, TensorLike
from pangrad.dialects.tensorflow._framework.basics import convert_to_tensor
from pangrad.dialects.tensorflow._framework.op import public
from pangrad.dialects.tensorflow._framework.tensor import Tensor
from pangrad.dialects.tensorflow._ops.resizing import resized
from pangrad.dialects.tensorflow.compat.v1._spellings import either
from pangrad.dialects.tensorflow.image import _boxes
from pangrad.dialects.tensorflow.image import resize_with_crop_or_pad as resize_image_with_crop_or_pad
from pangrad.dialects.tensorflow.image import transpose as transpose_image
from pangrad.dialects.tensorflow.image._geometry import extract_patches, fitted_into

__all__ = [
    "ResizeMethod", "crop_and_resize", "draw_bounding_boxes", "extract_image_patches", "resize", "resize_area",
    "resize_bicubic", "resize_bilinear", "resize_image_with_crop_or_pad", "resize_image_with_pad", "resize_images",
    "resize_nearest_neighbor", "sample_distorted_bounding_box", "transpose_image",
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


@public
def resize_area(images: TensorLike, size: Sizes, align_corners: bool = False, name: str | None = None) -> Tensor:
    """Resize a batch of pictures, averaging over the area that each new pixel covers."""
    return _resized(images, size, "area", align_corners, not align_corners, name)


@public
def resize_image_with_pad(
    image: TensorLike, target_height: Int, target_width: Int, method: int = ResizeMethod.BILINEAR,
    align_corners: bool = False,
) -> Tensor:  # fmt: skip
    """As large as fits the target size with its proportions kept, in the middle of a black picture."""
    coordinates = "corners" if align_corners else "asymmetric"
    return fitted_into(image, target_height, target_width, _METHODS[method], False, coordinates)


@public
def crop_and_resize(
    image: TensorLike, boxes: TensorLike, box_ind: TensorLike | None = None, crop_size: Sizes = None,
    method: str = "bilinear", extrapolation_value: float = 0, name: str | None = None,
    box_indices: TensorLike | None = None,
) -> Tensor:  # fmt: skip
    """The part of a picture within each box, at one size."""
    indices = either(box_ind=box_ind, box_indices=box_indices)
    return _boxes.crop_and_resize(image, boxes, indices, crop_size, method, extrapolation_value, name)


@public
def draw_bounding_boxes(
    images: TensorLike, boxes: TensorLike, name: str | None = None, colors: TensorLike | None = None
) -> Tensor:
    """Each picture with the outlines of its boxes."""
    return _boxes.draw_bounding_boxes(images, boxes, colors, name)


@public
def sample_distorted_bounding_box(
    image_size: TensorLike, bounding_boxes: TensorLike, seed: int | None = None, seed2: int | None = None,
    min_object_covered: float = 0.1, aspect_ratio_range: Sequence[float] | None = None,
    area_range: Sequence[float] | None = None, max_attempts: int | None = None,
    use_image_if_no_bounding_boxes: bool | None = None, name: str | None = None,
) -> tuple[Tensor, Tensor, Tensor]:  # fmt: skip
    """The start and the size of a random crop, and its box."""
    settings = min_object_covered, aspect_ratio_range, area_range, max_attempts, use_image_if_no_bounding_boxes
    return _boxes.sample_distorted_bounding_box(image_size, bounding_boxes, (seed or 0) + (seed2 or 0), *settings, name)


@public
def extract_image_patches(
    images: TensorLike, ksizes: Sizes = None, strides: Sizes = None, rates: Sizes = None, padding: str = "VALID",
    name: str | None = None, sizes: Sizes = None,
) -> Tensor:  # fmt: skip
    """For each place of a window its pixels, row by row, along the last axis."""
    return extract_patches(images, either(ksizes=ksizes, sizes=sizes), strides, rates, padding, name)
