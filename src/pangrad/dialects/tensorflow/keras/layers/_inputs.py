"""Where a functional model starts."""

from __future__ import annotations

from typing import Any

from pangrad.dialects import tensorflow as tf
from pangrad.dialects.tensorflow._framework.op import public
from pangrad.dialects.tensorflow._framework.shapes import TensorSpec
from pangrad.dialects.tensorflow.keras._composites import is_composite
from pangrad.dialects.tensorflow.keras._kinds import AnyDType, AnyTensor, Lengths, Options, Shape
from pangrad.dialects.tensorflow.keras._layer import Layer
from pangrad.dialects.tensorflow.keras._state import Settings, get_uid
from pangrad.dialects.tensorflow.keras._symbolic import Node, like_composite, like_spec


class InputLayer(Layer):
    """The layer whose output an `Input` is."""

    built = True
    sparse = ragged = False

    def __init__(
        self, input_shape: Shape = None, batch_size: int | None = None, dtype: AnyDType = None,
        input_tensor: AnyTensor = None, sparse: bool | None = None, name: str | None = None, ragged: bool | None = None,
        type_spec: Any = None, *, batch_input_shape: Shape = None,
    ) -> None:  # fmt: skip
        if sparse and ragged:
            raise ValueError("An input can't be both `sparse` and `ragged`.")
        if is_composite(input_tensor):
            input_tensor, type_spec = None, tf.type_spec_from_value(input_tensor)
        if (like := type_spec if input_tensor is None else input_tensor) is not None:
            batch_input_shape, dtype = like.shape, like.dtype
        super().__init__(
            name=name or f"input_{get_uid('input')}",
            dtype=dtype or Settings.floatx,
            input_shape=(input_shape,) if isinstance(input_shape, int) else input_shape,
            batch_input_shape=batch_input_shape,
            batch_size=batch_size,
        )
        if input_tensor is not None and not tf.executing_eagerly():
            self._keep(_given_tensor=input_tensor)
        shape, spec = self._batch_input_shape, type_spec
        if spec is None and sparse:
            spec = tf.SparseTensorSpec(shape, self.dtype)
        elif spec is None and ragged:  # every axis up to the last one of unknown size is partitioned
            spec = tf.RaggedTensorSpec(
                shape, self.dtype, max([1, *(axis for axis, n in enumerate(shape or ()) if n is None)])
            )
        is_dense = isinstance(spec, TensorSpec | None)
        if not is_dense:
            self.sparse, self.ragged = isinstance(spec, tf.SparseTensorSpec), isinstance(spec, tf.RaggedTensorSpec)
        Node(self, (), {}, like_spec(shape, self.dtype, self.name) if is_dense else like_composite(spec, self.name))

    @property
    def input_shape(self) -> list[Lengths | None]:
        return [self._batch_input_shape]

    output_shape = input_shape

    def get_config(self) -> Options:
        return {
            "batch_input_shape": self._batch_input_shape,
            "dtype": self.dtype,
            "sparse": self.sparse,
            "ragged": self.ragged,
            "name": self.name,
        }


@public
def Input(
    shape: Shape = None, batch_size: int | None = None, name: str | None = None, dtype: AnyDType = None,
    sparse: bool | None = None, tensor: AnyTensor = None, ragged: bool | None = None,
    type_spec: TensorSpec | None = None, *, batch_shape: Shape = None, batch_input_shape: Shape = None,
) -> Any:  # fmt: skip
    """The start of a functional model: a stand-in for batches whose samples have this `shape`.

    inputs = keras.Input((784,))
    model = keras.Model(inputs, layers.Dense(10)(inputs))
    """
    whole = batch_input_shape if batch_shape is None else batch_shape
    if (shape is None) == (whole is None) and tensor is None and type_spec is None:
        raise ValueError("`Input` needs one of `shape`, which leaves out the batch axis, and `batch_shape`.")
    return InputLayer(shape, batch_size, dtype, tensor, sparse, name, ragged, type_spec, batch_input_shape=whole).output
