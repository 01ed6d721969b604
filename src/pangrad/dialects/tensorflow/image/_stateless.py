"""Random changes that a seed, a pair of integers, decides alone."""

from __future__ import annotations

from pangrad.dialects.tensorflow._framework.annotations import Float, Ints, TensorLike
from pangrad.dialects.tensorflow._framework.op import public
from pangrad.dialects.tensorflow._framework.tensor import Tensor
from pangrad.dialects.tensorflow.image import _codecs, _colour, _geometry


@public
def stateless_random_brightness(image: TensorLike, max_delta: Float, seed: Ints) -> Tensor:
    """`random_brightness`, with the same result each time for one seed."""
    return _colour.random_brightness(image, max_delta, [seed[0], seed[1]])


@public
def stateless_random_hue(image: TensorLike, max_delta: Float, seed: Ints) -> Tensor:
    """`random_hue`, with the same result each time for one seed."""
    return _colour.random_hue(image, max_delta, [seed[0], seed[1]])


@public
def stateless_random_contrast(image: TensorLike, lower: Float, upper: Float, seed: Ints) -> Tensor:
    """`random_contrast`, with the same result each time for one seed."""
    return _colour.random_contrast(image, lower, upper, [seed[0], seed[1]])


@public
def stateless_random_saturation(image: TensorLike, lower: Float, upper: Float, seed: Ints) -> Tensor:
    """`random_saturation`, with the same result each time for one seed."""
    return _colour.random_saturation(image, lower, upper, [seed[0], seed[1]])


@public
def stateless_random_flip_left_right(image: TensorLike, seed: Ints) -> Tensor:
    """`random_flip_left_right`, with the same result each time for one seed."""
    return _geometry.random_flip_left_right(image, [seed[0], seed[1]])


@public
def stateless_random_flip_up_down(image: TensorLike, seed: Ints) -> Tensor:
    """`random_flip_up_down`, with the same result each time for one seed."""
    return _geometry.random_flip_up_down(image, [seed[0], seed[1]])


@public
def stateless_random_jpeg_quality(
    image: TensorLike, min_jpeg_quality: int, max_jpeg_quality: int, seed: Ints
) -> Tensor:
    """`random_jpeg_quality`, with the same result each time for one seed."""
    return _codecs.random_jpeg_quality(image, min_jpeg_quality, max_jpeg_quality, [seed[0], seed[1]])


@public
def stateless_random_crop(value: TensorLike, size: Ints, seed: Ints, name: str | None = None) -> Tensor:
    """`random_crop`, with the same result each time for one seed."""
    return _geometry.random_crop(value, size, [seed[0], seed[1]], name)
