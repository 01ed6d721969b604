"""Layers that prepare or augment images, (height, width, channels) with or without a batch axis."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, Unpack

from pangrad import ops
from pangrad.dialects import tensorflow as tf
from pangrad.dialects.tensorflow._framework.op import Input, op
from pangrad.dialects.tensorflow._framework.tensor import Tensor
from pangrad.dialects.tensorflow.keras._arguments import one_of
from pangrad.dialects.tensorflow.keras._kinds import AnyTensor, LayerOptions, Training
from pangrad.dialects.tensorflow.keras._layer import Layer
from pangrad.dialects.tensorflow.keras._state import choose
from pangrad.dialects.tensorflow.keras.layers._core import as_floats
from pangrad.dialects.tensorflow.keras.layers._options import Seeded
from pangrad.ops.warping import affine_grid, grid_sample

Span = float | Sequence[float] | Any  # as far to either side, or the lowest and the highest


def _cropped_spec(images: Tensor, *_: int) -> tf.TensorSpec:
    return tf.TensorSpec([*images.shape.sizes[:-3], None, None, images.shape.sizes[-1]], images.dtype)


@op("CropToProportions", result=_cropped_spec)
def cropped_to_proportions(images: Input, height: int, width: int) -> Tensor:
    """The largest middle part that has the proportions of `height` and `width`."""
    rows, columns = ops.shape(images)[-3:-1]
    kept = min(rows, columns * height // width), min(columns, rows * width // height)
    top, left = (rows - kept[0]) // 2, (columns - kept[1]) // 2
    return ops.getitem(images, (..., slice(top, top + kept[0]), slice(left, left + kept[1]), slice(None)))


class Rescaling(Layer):
    """`inputs * scale + offset`, as floats.

    layers.Rescaling(1 / 255)
    """

    def __init__(
        self, scale: float | AnyTensor, offset: float | AnyTensor = 0.0, **kwargs: Unpack[LayerOptions]
    ) -> None:
        super().__init__(**kwargs)
        self.scale, self.offset = scale, offset

    def call(self, inputs: AnyTensor) -> tf.Tensor:
        return as_floats(self, inputs) * self.scale + self.offset


class Resizing(Layer):
    """Resizes images, if asked after cutting them to the new proportions."""

    def __init__(
        self, height: int, width: int, interpolation: str = "bilinear", crop_to_aspect_ratio: bool = False,
        **kwargs: Unpack[LayerOptions],
    ) -> None:  # fmt: skip
        super().__init__(**kwargs)
        self.height, self.width, self.interpolation = height, width, interpolation
        self.crop_to_aspect_ratio = crop_to_aspect_ratio

    def call(self, inputs: AnyTensor) -> tf.Tensor:
        if self.crop_to_aspect_ratio:
            inputs = cropped_to_proportions(inputs, self.height, self.width)
        return as_floats(self, tf.image.resize(inputs, (self.height, self.width), self.interpolation))


class CenterCrop(Layer):
    """The middle of images. Smaller ones are resized instead."""

    def __init__(self, height: int, width: int, **kwargs: Unpack[LayerOptions]) -> None:
        super().__init__(**kwargs)
        self.height, self.width = height, width

    def call(self, inputs: AnyTensor) -> tf.Tensor:
        height, width = inputs.shape.sizes[-3:-1]
        if (height or self.height) < self.height or (width or self.width) < self.width:
            return Resizing(self.height, self.width, crop_to_aspect_ratio=True, name=self.name).call(inputs)
        return tf.image.resize_with_crop_or_pad(as_floats(self, inputs), self.height, self.width)


def _span(factor: Span) -> tuple[float, float]:
    return (factor[0], factor[1]) if isinstance(factor, Sequence) else (-factor, factor)


class _Random(Seeded):
    _streams_in_functions = True

    def __init__(self, seed: int | None = None, **kwargs: Unpack[LayerOptions]) -> None:
        super().__init__(**kwargs)
        self.seed = seed

    def _changed(self, images: Tensor) -> Tensor:
        raise NotImplementedError

    def _draw(self, images: Tensor, low: float, high: float) -> Tensor:
        """A number for each image, shaped to broadcast against the batch."""
        return tf.random.uniform([tf.shape(images)[0], 1, 1, 1], low, high, images.dtype, self._stream())

    def call(self, inputs: AnyTensor, training: Training = True) -> tf.Tensor:
        images = as_floats(self, inputs)
        changed = (
            (lambda: self._changed(images[None])[0]) if images.shape.rank == 3 else (lambda: self._changed(images))
        )
        return choose(training, changed, lambda: self._unchanged(images))

    def _unchanged(self, images: Tensor) -> Tensor:
        return images


class RandomCrop(_Random):
    """In training, a random part of images; otherwise the whole, resized."""

    def __init__(self, height: int, width: int, seed: int | None = None, **kwargs: Unpack[LayerOptions]) -> None:
        super().__init__(seed, **kwargs)
        self.height, self.width = height, width

    def _changed(self, images: Tensor) -> Tensor:
        height, width = images.shape.sizes[1:3]
        if (height or self.height) < self.height or (width or self.width) < self.width:
            return self._unchanged(images)
        sizes = [tf.shape(images)[0], self.height, self.width, images.shape.sizes[-1]]
        return tf.ensure_shape(tf.image.random_crop(images, sizes, self._stream()), [None, *sizes[1:]])

    def _unchanged(self, images: Tensor) -> Tensor:
        return Resizing(self.height, self.width, crop_to_aspect_ratio=True, name=self.name).call(images)


class RandomFlip(_Random):
    """In training, mirrors half of the images along each axis that `mode` names."""

    def __init__(
        self, mode: str = "horizontal_and_vertical", seed: int | None = None, **kwargs: Unpack[LayerOptions]
    ) -> None:
        super().__init__(seed, **kwargs)
        self.mode = one_of(mode, "mode", "horizontal", "vertical", "horizontal_and_vertical")

    def _changed(self, images: Tensor) -> Tensor:
        for word, axis in (("horizontal", 2), ("vertical", 1)):
            if word in self.mode:
                images = tf.where(self._draw(images, 0, 1) < 0.5, tf.reverse(images, [axis]), images)
        return images


class RandomBrightness(_Random):
    """In training, adds to each image a random share of the `value_range`, up to `factor`."""

    def __init__(
        self, factor: Span, value_range: Sequence[float] = (0, 255), seed: int | None = None,
        **kwargs: Unpack[LayerOptions],
    ) -> None:  # fmt: skip
        super().__init__(seed, **kwargs)
        self.factor, self.value_range = factor, value_range

    def _changed(self, images: Tensor) -> Tensor:
        low, high = self.value_range
        return tf.clip_by_value(images + self._draw(images, *_span(self.factor)) * (high - low), low, high)


class RandomContrast(_Random):
    """In training, changes each image's contrast by a random share, up to `factor`."""

    def __init__(self, factor: Span, seed: int | None = None, **kwargs: Unpack[LayerOptions]) -> None:
        super().__init__(seed, **kwargs)
        self.factor = factor

    def _changed(self, images: Tensor) -> Tensor:
        lower, upper = map(abs, _span(self.factor))
        mean = tf.reduce_mean(images, [1, 2], keepdims=True)
        return tf.clip_by_value((images - mean) * self._draw(images, 1 - lower, 1 + upper) + mean, 0, 255)


@op("ImageProjectiveTransform", result=lambda images, *_: images)
def _warped(images: Input, matrices: Input, method: str, padding: str) -> Tensor:
    grid = affine_grid(matrices, ops.shape(images)[1:3], align_corners=False)
    planes = ops.moveaxis(images, -1, 1)
    sampled = grid_sample(planes, grid, method=method, padding=padding, align_corners=False, channels_last=True)
    return ops.moveaxis(sampled, 1, -1)


class _Warping(_Random):
    def __init__(
        self, fill_mode: str = "reflect", interpolation: str = "bilinear", seed: int | None = None,
        fill_value: float = 0.0, **kwargs: Unpack[LayerOptions],
    ) -> None:  # fmt: skip
        super().__init__(seed, **kwargs)
        self.fill_mode, self.fill_value = one_of(fill_mode, "fill_mode", "reflect", "constant", "nearest"), fill_value
        self.interpolation = one_of(interpolation, "interpolation", "bilinear", "nearest")

    def _entries(self, images: Tensor) -> list[Tensor | int]:
        """The two rows of the map from a place in the result to one in the source, both running from -1 to 1."""
        raise NotImplementedError

    def _changed(self, images: Tensor) -> Tensor:
        zeros = tf.zeros_like(images[:, :1, :1, :1])
        matrices = tf.reshape(tf.concat([zeros + entry for entry in self._entries(images)], -1), [-1, 2, 3])
        padding = {"reflect": "reflection", "constant": "zeros", "nearest": "border"}[self.fill_mode]
        return (
            _warped(images - self.fill_value, matrices, self.interpolation.removeprefix("bi"), padding)
            + self.fill_value
        )


class RandomRotation(_Warping):
    """In training, turns each image by a random share of a full turn, up to `factor`."""

    def __init__(
        self, factor: Span, fill_mode: str = "reflect", interpolation: str = "bilinear", seed: int | None = None,
        fill_value: float = 0.0, **kwargs: Unpack[LayerOptions],
    ) -> None:  # fmt: skip
        super().__init__(fill_mode, interpolation, seed, fill_value, **kwargs)
        self.factor = factor

    def _entries(self, images: Tensor) -> list[Tensor | int]:
        angle, sizes = 2 * math.pi * self._draw(images, *_span(self.factor)), tf.cast(tf.shape(images), images.dtype)
        cos, sin, tallness = tf.cos(angle), tf.sin(angle), sizes[1] / sizes[2]
        return [cos, -sin * tallness, 0, sin / tallness, cos, 0]


class RandomTranslation(_Warping):
    """In training, shifts each image by random shares of its height and width."""

    def __init__(
        self, height_factor: Span, width_factor: Span, fill_mode: str = "reflect", interpolation: str = "bilinear",
        seed: int | None = None, fill_value: float = 0.0, **kwargs: Unpack[LayerOptions],
    ) -> None:  # fmt: skip
        super().__init__(fill_mode, interpolation, seed, fill_value, **kwargs)
        self.height_factor, self.width_factor = height_factor, width_factor

    def _entries(self, images: Tensor) -> list[Tensor | int]:
        across, down = (self._draw(images, *_span(factor)) for factor in (self.width_factor, self.height_factor))
        return [1, 0, -2 * across, 0, 1, -2 * down]


class RandomZoom(RandomTranslation):
    """In training, zooms each image in or out by a random share. Without `width_factor` it keeps its proportions."""

    def __init__(
        self, height_factor: Span, width_factor: Span | None = None, fill_mode: str = "reflect",
        interpolation: str = "bilinear", seed: int | None = None, fill_value: float = 0.0,
        **kwargs: Unpack[LayerOptions],
    ) -> None:  # fmt: skip
        super().__init__(height_factor, width_factor, fill_mode, interpolation, seed, fill_value, **kwargs)

    def _entries(self, images: Tensor) -> list[Tensor | int]:
        down = self._draw(images, *_span(self.height_factor))
        across = down if self.width_factor is None else self._draw(images, *_span(self.width_factor))
        return [1 + across, 0, 0, 0, 1 + down, 0]
