"""Layers that only move values."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from typing import Any, Unpack

from pangrad import ops
from pangrad.dialects import tensorflow as tf
from pangrad.dialects.tensorflow._framework.op import Input, op
from pangrad.dialects.tensorflow._framework.tensor import Tensor
from pangrad.dialects.tensorflow.keras._arguments import data_format_of, one_of, per_axis
from pangrad.dialects.tensorflow.keras._kinds import AnyTensor, LayerOptions, Options, PerAxis, T
from pangrad.dialects.tensorflow.keras._layer import Layer
from pangrad.dialects.tensorflow.keras._specs import InputSpec

_INTERPOLATIONS = ("nearest", "bilinear", "bicubic", "area", "gaussian", "lanczos3", "lanczos5", "mitchellcubic")
Margins = int | Sequence[int] | Sequence[Sequence[int]]  # for all ends, for each axis, or for each end of each


def _reshaped_sizes(x: Tensor, sizes: Sequence[int]) -> tuple[Any, ...]:
    known_sizes: Any = x.shape.sizes or (None, None)
    batch, *given = known_sizes
    if None in given:
        return batch, *(None if size == -1 else size for size in sizes)
    count, known = math.prod(given), abs(math.prod(sizes))
    found = [count // max(known, 1) if size == -1 else size for size in sizes]
    if math.prod(found) != count:
        raise ValueError(
            f"total size of new array must be unchanged, input_shape = {given}, output_shape = {list(sizes)}"
        )
    return batch, *found


@op("Reshape", key="ReshapeSamples", result=lambda x, sizes: tf.TensorSpec(_reshaped_sizes(x, sizes), x.dtype))
def reshape_samples(x: Input, sizes: Sequence[int], name: str | None = None) -> Tensor:
    return ops.reshape(x, _reshaped_sizes(x, sizes))


class Reshape(Layer):
    """Gives each sample another shape, in which one size may be -1."""

    def __init__(self, target_shape: Sequence[int], **kwargs: Unpack[LayerOptions]) -> None:
        super().__init__(**kwargs)
        self.target_shape = tuple(map(int, target_shape))

    def call(self, inputs: AnyTensor) -> tf.Tensor:
        return reshape_samples(inputs, self.target_shape)


class Flatten(Layer):
    """Puts each sample's values along one axis.

    layers.Flatten()  # (batch, 7, 7, 64) to (batch, 3136)
    """

    def __init__(self, data_format: str | None = None, **kwargs: Unpack[LayerOptions]) -> None:
        super().__init__(**kwargs)
        self.data_format = data_format_of(data_format)

    def call(self, inputs: AnyTensor) -> tf.Tensor:
        if self.data_format == "channels_first" and inputs.shape.rank > 2:
            inputs = tf.transpose(inputs, [0, *range(2, inputs.shape.rank), 1])
        return reshape_samples(inputs, (-1,))


class Permute(Layer):
    """Orders each sample's axes as `dims` does, which counts them from 1."""

    def __init__(self, dims: Sequence[int], **kwargs: Unpack[LayerOptions]) -> None:
        super().__init__(**kwargs)
        self.dims = tuple(dims)
        if sorted(dims) != list(range(1, len(dims) + 1)):
            raise ValueError(f"Permute needs each of the axes from 1 on once, not {dims}.")

    def call(self, inputs: AnyTensor) -> tf.Tensor:
        return tf.transpose(inputs, (0, *self.dims))


class RepeatVector(Layer):
    """(batch, features) as (batch, n, features)."""

    def __init__(self, n: int, **kwargs: Unpack[LayerOptions]) -> None:
        super().__init__(**kwargs)
        self.n, self.input_spec = n, InputSpec(ndim=2)

    def call(self, inputs: AnyTensor) -> tf.Tensor:
        return tf.tile(tf.expand_dims(inputs, 1), [1, self.n, 1])


class _Spatial(Layer):
    rank: int

    def __init__(self, data_format: str | None = None, **kwargs: Unpack[LayerOptions]) -> None:
        super().__init__(**kwargs)
        self.data_format = data_format_of(data_format) if self.rank > 1 else "channels_last"
        self.input_spec = InputSpec(ndim=self.rank + 2)

    def _over_all_axes(self, spatial: Iterable[T], other: T) -> list[T]:
        return [other, *spatial, other] if self.data_format == "channels_last" else [other, other, *spatial]

    def _margins(self, value: Any, name: str) -> Any:
        """The sizes before and after, for each axis. With one axis, they are that pair itself."""
        if self.rank == 1:
            return per_axis(value, 2, name, 0)
        if hasattr(value, "__len__") and len(value) != self.rank:
            raise ValueError(f"`{name}` must have an entry for each of {self.rank} axes, not {value}.")
        return tuple(
            per_axis(each, 2, name, 0) for each in (value if hasattr(value, "__len__") else [value] * self.rank)
        )

    def get_config(self) -> Options:
        return {name: value for name, value in super().get_config().items() if name != "data_format" or self.rank > 1}


class _ZeroPadding(_Spatial):
    def __init__(self, padding: Margins = 1, data_format: str | None = None, **kwargs: Unpack[LayerOptions]) -> None:
        super().__init__(data_format, **kwargs)
        self.padding = self._margins(padding, "padding")

    def call(self, inputs: AnyTensor) -> tf.Tensor:
        return tf.pad(inputs, self._over_all_axes([self.padding] if self.rank == 1 else self.padding, (0, 0)))


class _Cropping(_Spatial):
    def __init__(self, cropping: Margins = 1, data_format: str | None = None, **kwargs: Unpack[LayerOptions]) -> None:
        super().__init__(data_format, **kwargs)
        self.cropping = self._margins(cropping, "cropping")

    def call(self, inputs: AnyTensor) -> tf.Tensor:
        kept = [slice(start, -end or None) for start, end in ([self.cropping] if self.rank == 1 else self.cropping)]
        return inputs[tuple(self._over_all_axes(kept, slice(None)))]


def _scaled_sizes(x: Tensor, factors: Sequence[int]) -> list[int]:
    return [size and size * factor for size, factor in zip(x.shape.sizes, factors, strict=True)]


@op("UpSample", result=lambda x, factors: tf.TensorSpec(_scaled_sizes(x, factors), x.dtype))
def _repeated(x: Input, factors: Sequence[int]) -> Tensor:
    sizes = ops.shape(x)
    spaced = ops.reshape(x, [each for size in sizes for each in (size, 1)])
    grown = ops.broadcast_to(spaced, [each for pair in zip(sizes, factors, strict=True) for each in pair])
    return ops.reshape(grown, _scaled_sizes(x, factors))


class _UpSampling(_Spatial):
    def __init__(self, size: PerAxis = 2, data_format: str | None = None, **kwargs: Unpack[LayerOptions]) -> None:
        super().__init__(data_format, **kwargs)
        sizes = per_axis(size, self.rank, "size")
        self.size: Any = sizes[0] if self.rank == 1 else sizes

    def call(self, inputs: AnyTensor) -> tf.Tensor:
        return _repeated(inputs, self._over_all_axes(tf.nest.flatten(self.size), 1))


class UpSampling2D(_UpSampling):
    """Makes images `size` times as large, by repeating or interpolating their pixels."""

    rank = 2

    def __init__(
        self, size: PerAxis = 2, data_format: str | None = None, interpolation: str = "nearest",
        **kwargs: Unpack[LayerOptions],
    ) -> None:  # fmt: skip
        super().__init__(size, data_format, **kwargs)
        self.interpolation = one_of(interpolation, "interpolation", *_INTERPOLATIONS)

    def call(self, inputs: AnyTensor) -> tf.Tensor:
        if self.interpolation == "nearest":
            return super().call(inputs)
        last = self.data_format == "channels_last"
        x = inputs if last else tf.transpose(inputs, [0, 2, 3, 1])
        y = tf.image.resize(x, tf.shape(x)[1:3] * list(self.size), self.interpolation)
        y.set_shape(_scaled_sizes(x, [1, *self.size, 1]))
        return y if last else tf.transpose(y, [0, 3, 1, 2])


class UpSampling1D(_UpSampling):
    """Repeats each step of sequences `size` times."""

    rank = 1

    def __init__(self, size: int = 2, **kwargs: Unpack[LayerOptions]) -> None:
        super().__init__(size, **kwargs)


class UpSampling3D(_UpSampling):
    """Repeats each value of volumes `size` times along each axis."""

    rank = 3


class ZeroPadding1D(_ZeroPadding):
    """Adds zeros at both ends of sequences."""

    rank = 1

    def __init__(self, padding: Margins = 1, **kwargs: Unpack[LayerOptions]) -> None:
        super().__init__(padding, **kwargs)


class ZeroPadding2D(_ZeroPadding):
    """Adds zeros around images."""

    rank = 2


class ZeroPadding3D(_ZeroPadding):
    """Adds zeros around volumes."""

    rank = 3


class Cropping1D(_Cropping):
    """Cuts steps off both ends of sequences."""

    rank = 1

    def __init__(self, cropping: Margins = (1, 1), **kwargs: Unpack[LayerOptions]) -> None:
        super().__init__(cropping, **kwargs)


class Cropping2D(_Cropping):
    """Cuts the margins off images."""

    rank = 2

    def __init__(
        self, cropping: Margins = ((0, 0), (0, 0)), data_format: str | None = None, **kwargs: Unpack[LayerOptions]
    ) -> None:
        super().__init__(cropping, data_format, **kwargs)


class Cropping3D(_Cropping):
    """Cuts the margins off volumes."""

    rank = 3
