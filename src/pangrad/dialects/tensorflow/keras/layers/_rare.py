"""Spectral normalization, random features, and random changes of an image's proportions."""

from __future__ import annotations

import math
from typing import Any, Unpack

import numpy as np

from pangrad import ops
from pangrad.dialects import tensorflow as tf
from pangrad.dialects.tensorflow._framework.op import Opaque, op
from pangrad.dialects.tensorflow._framework.tensor import Tensor
from pangrad.dialects.tensorflow._runtime.variables import before_write
from pangrad.dialects.tensorflow.keras import initializers
from pangrad.dialects.tensorflow.keras._arguments import one_of
from pangrad.dialects.tensorflow.keras._kinds import (
    AnyTensor,
    Effect,
    Identifier,
    LayerOptions,
    Shape,
    Tensors,
    Training,
)
from pangrad.dialects.tensorflow.keras._layer import Layer
from pangrad.dialects.tensorflow.keras._specs import InputSpec
from pangrad.dialects.tensorflow.keras._state import choose
from pangrad.dialects.tensorflow.keras.layers._core import affine, as_floats
from pangrad.dialects.tensorflow.keras.layers._images import Span, _Random, _span
from pangrad.dialects.tensorflow.keras.layers._options import known_size
from pangrad.dialects.tensorflow.keras.layers._recurrent import Wrapper
from pangrad.ops import norms


@op("SpectralNormalization", result=lambda *_: None, stateful=True, gradient=False)
def _normalize_spectrum(variables: Opaque, iterations: int) -> None:
    """The variables are a kernel, and the estimate of its first singular vector."""
    if iterations:
        before_write(variables)
        kernel, vector = (variable._tensor for variable in variables)
        left = ops.copy(ops.reshape(vector, (-1,)))
        right = ops.zeros((ops.size(kernel) // ops.size(left),), dtype=ops.dtype(left), device=ops.device(left))
        scaled = norms.spectral_norm(kernel, left, right, axis=-1, iterations=iterations, eps=1e-6)
        has_norm = ops.any(ops.not_equal(kernel, 0))
        ops.write(vector, ops.where(has_norm, left, vector))
        ops.write(kernel, ops.where(has_norm, scaled, kernel))


class SpectralNormalization(Wrapper):
    """At each step of training, divides the kernel of the `layer` by an estimate of its largest singular value."""

    def __init__(self, layer: Layer, power_iterations: int = 1, **kwargs: Unpack[LayerOptions]) -> None:
        super().__init__(layer, **kwargs)
        if power_iterations <= 0:
            raise ValueError(f"`power_iterations` must be positive, not {power_iterations}.")
        self.power_iterations = power_iterations

    def build(self, input_shape: Shape = None) -> None:
        super().build(input_shape)
        kernel = getattr(self.layer, "kernel", getattr(self.layer, "embeddings", None))
        if kernel is None:
            raise ValueError(f"SpectralNormalization needs a `kernel` or `embeddings`, which {self.layer.name} lacks.")
        self.kernel, start = kernel, initializers.TruncatedNormal(stddev=0.02)
        self.vector_u = self.add_weight("vector_u", (1, kernel.shape[-1]), kernel.dtype, start, trainable=False)

    def normalize_weights(self) -> Effect:
        return _normalize_spectrum((self.kernel, self.vector_u), self.power_iterations)

    def call(self, inputs: Tensors, training: Training = False) -> Tensors:
        if not (training is None or training is False):
            iterations = choose(training, lambda: self.power_iterations, lambda: 0)
            self.add_update(_normalize_spectrum((self.kernel, self.vector_u), iterations))
        return self.layer(inputs)


class RandomFourierFeatures(Layer):
    """`output_dim` random features, whose dot products approach a "gaussian" or a "laplacian" kernel of the inputs."""

    def __init__(
        self, output_dim: int, kernel_initializer: Identifier = "gaussian", scale: float | None = None,
        trainable: bool = False, name: str | None = None, **kwargs: Any,
    ) -> None:  # fmt: skip
        super().__init__(trainable, name, **kwargs)
        if output_dim <= 0 or (scale is not None and scale <= 0):
            raise ValueError(f"`output_dim` and `scale` must be positive, not {output_dim} and {scale}.")
        if isinstance(kernel_initializer, str):
            kernel_initializer = one_of(kernel_initializer, "kernel_initializer", "gaussian", "laplacian")
        self.output_dim, self.kernel_initializer, self.scale = output_dim, kernel_initializer, scale
        self.input_spec = InputSpec(ndim=2)

    def build(self, input_shape: Shape) -> None:
        shape, start = (known_size(self, input_shape), self.output_dim), self.kernel_initializer
        self.scale = self.scale or (math.sqrt(shape[0] / 2) if start == "gaussian" else 1.0)
        if start == "gaussian":
            start = initializers.RandomNormal(stddev=1.0)
        elif start == "laplacian":
            start = initializers.Constant(np.random.standard_cauchy(shape))
        self.unscaled_kernel = self.add_weight("unscaled_kernel", shape, None, start, trainable=False)
        self.bias = self.add_weight("bias", shape[1:], None, initializers.RandomUniform(0, math.tau), trainable=False)
        start = initializers.Constant(self.scale)
        self.kernel_scale = self.add_weight("kernel_scale", (1,), None, start, constraint="NonNeg")

    def call(self, inputs: AnyTensor) -> tf.Tensor:
        return tf.cos(affine(as_floats(self, inputs), self.unscaled_kernel / self.kernel_scale, self.bias))


class _Stretching(_Random):
    _axis: int

    def __init__(
        self, factor: Span, interpolation: str = "bilinear", seed: int | None = None, **kwargs: Unpack[LayerOptions]
    ) -> None:
        super().__init__(seed, **kwargs)
        low, high = _span(factor)
        if not -1 <= low <= high:
            raise ValueError(f"`factor` must span from at least -1 upwards, unlike {factor}.")
        self.factor, self.interpolation = factor, interpolation

    def _changed(self, images: Tensor) -> Tensor:
        sides, factor = (
            tf.unstack(tf.shape(images)[1:3]),
            1 + tf.random.uniform((), *_span(self.factor), seed=self._stream()),
        )
        sides[self._axis - 1] = tf.cast(factor * tf.cast(sides[self._axis - 1], "float32"), "int32")
        sizes = [None if axis == self._axis else size for axis, size in enumerate(images.shape.sizes)]
        return tf.ensure_shape(as_floats(self, tf.image.resize(images, sides, self.interpolation)), sizes)


class RandomHeight(_Stretching):
    """In training, makes each batch of images taller or shorter by a random share, up to `factor`."""

    _axis = 1


class RandomWidth(_Stretching):
    """In training, makes each batch of images wider or narrower by a random share, up to `factor`."""

    _axis = 2
