"""The dense layer inside contrib's cells and decoders."""

from __future__ import annotations

import pangrad.dialects.tensorflow as tf
from pangrad.dialects.tensorflow import nest
from pangrad.dialects.tensorflow._framework.annotations import InitializerLike, Nested
from pangrad.dialects.tensorflow._framework.tensor import Tensor
from pangrad.dialects.tensorflow.compat import v1


def linear(
    args: Nested, output_size: int, bias: bool, bias_initializer: InitializerLike | None = None,
    kernel_initializer: InitializerLike | None = None,
) -> Tensor:  # fmt: skip
    """Matrices side by side, times the current scope's `kernel`, plus its `bias`."""
    x = tf.concat(nest.flatten(args), 1)
    if x.shape.sizes[1] is None:
        raise ValueError(f"A linear layer must know the width of its inputs, but they have the shape {x.shape}.")
    y = tf.matmul(x, v1.get_variable("kernel", [x.shape[1], output_size], x.dtype, kernel_initializer))
    return (
        y + v1.get_variable("bias", [output_size], x.dtype, bias_initializer or v1.zeros_initializer()) if bias else y
    )
