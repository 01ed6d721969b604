"""IndexedSlices: the gradient of a table from which rows were looked up."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from pangrad.dialects.tensorflow import nest
from pangrad.dialects.tensorflow._framework.annotations import TensorLike
from pangrad.dialects.tensorflow._framework.basics import convert_to_tensor
from pangrad.dialects.tensorflow._framework.dtypes import DType
from pangrad.dialects.tensorflow._framework.shapes import TensorShape
from pangrad.dialects.tensorflow._framework.symbolic import get_static_value
from pangrad.dialects.tensorflow._framework.tensor import Operators, Tensor
from pangrad.dialects.tensorflow._ops.arrays import expand_dims
from pangrad.dialects.tensorflow._ops.scattering import scatter_nd


class IndexedSlices(Operators, nest.Composite):
    """Some rows of a larger tensor, as in the gradient of a table.

    Ops take it as the dense tensor in which `values[i]` is added to row `indices[i]`.
    """

    def __init__(self, values: Any, indices: Any, dense_shape: Any = None) -> None:
        self.values, self.indices, self.dense_shape = values, indices, dense_shape

    __hash__ = object.__hash__
    __eq__ = object.__eq__

    @property
    def dtype(self) -> DType:
        return convert_to_tensor(self.values).dtype

    @property
    def shape(self) -> TensorShape:
        return TensorShape(get_static_value(self.dense_shape))

    def with_values(self, values: TensorLike) -> IndexedSlices:
        return IndexedSlices(values, self.indices, self.dense_shape)

    def _dense(self) -> Tensor:
        if self.dense_shape is None:
            raise ValueError("IndexedSlices with no `dense_shape` can't become a tensor.")
        return scatter_nd(expand_dims(self.indices, -1), self.values, self.dense_shape)

    _operand = _dense

    def _components(self) -> list[Tensor]:
        return [self.values, self.indices, self.dense_shape]

    def _rebuilt(self, components: Sequence[Tensor]) -> IndexedSlices:
        return IndexedSlices(*components)

    def __array__(self, dtype: np.dtype[np.generic] | None = None, copy: bool | None = None) -> np.ndarray:
        return np.asarray(self._dense(), dtype)

    def __neg__(self) -> Any:
        return self.with_values(-self.values)

    def __repr__(self) -> str:
        return f"IndexedSlices(indices={self.indices}, values={self.values}, dense_shape={self.dense_shape})"
