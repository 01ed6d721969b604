"""Keras' DenseFeatures."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

import pangrad.dialects.tensorflow as tf
from pangrad.dialects.tensorflow._framework.annotations import ShapeLike
from pangrad.dialects.tensorflow._framework.tensor import Tensor
from pangrad.dialects.tensorflow.feature_column._dense import Column, EmbeddingColumn, dense_by_name
from pangrad.dialects.tensorflow.keras._kinds import AnyTensor, Identifier, Options, Shape
from pangrad.dialects.tensorflow.keras._layer import Layer

if TYPE_CHECKING:
    from pangrad.dialects.tensorflow._runtime.variables import Variable
    from pangrad.dialects.tensorflow.feature_column._dense import Column


class DenseFeatures(Layer):
    """Turns a dictionary of features into one matrix, with the feature columns in the order of their names."""

    def __init__(
        self, feature_columns: Iterable[Column], trainable: bool = True, name: str | None = None, **kwargs: Any
    ) -> None:
        super().__init__(trainable, name, **kwargs)
        self._keep(_feature_columns=dense_by_name(feature_columns))

    _feature_columns: list[Any]

    def _variable_for(
        self, owner: str, name: str, shape: ShapeLike, initializer: Identifier, trainable: bool
    ) -> Variable:
        name = f"{owner}/{name}"
        if name not in self._added_weights:
            self.add_weight(name, shape, tf.float32, initializer, trainable=trainable)
        return self._added_weights[name]

    def get_config(self) -> Options:
        """It holds the columns themselves, so it serves to copy the layer, but not for a file."""
        return {"feature_columns": self._feature_columns, "trainable": self.trainable, "name": self.name}

    def build(self, input_shape: Shape) -> None:
        for column in self._feature_columns:
            if isinstance(column, EmbeddingColumn):
                column.table(self._variable_for)

    def call(self, features: Mapping[str, AnyTensor]) -> Tensor:
        if not isinstance(features, Mapping):
            raise ValueError(f"DenseFeatures expects a dictionary of features, not {type(features).__name__}.")
        return tf.concat([column.dense(features, self._variable_for) for column in self._feature_columns], 1)
