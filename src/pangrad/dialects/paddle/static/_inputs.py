"""Descriptions of inputs."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Self

import numpy as np

from pangrad.dialects.paddle._tensor import Tensor
from pangrad.dialects.paddle._types import dtype_of
from pangrad.ops.signatures import DTypeLike


class InputSpec:
    """The shape and type of an input. A size of None may be any."""

    def __init__(
        self,
        shape: Sequence[int | None],
        dtype: DTypeLike = "float32",
        name: str | None = None,
        stop_gradient: bool = False,
    ) -> None:
        self.shape = tuple(-1 if size is None else size for size in shape)
        self.dtype, self.name, self.stop_gradient = dtype_of(dtype), name, stop_gradient

    @classmethod
    def from_tensor(cls, tensor: Tensor, name: str | None = None) -> Self:
        return cls(tensor.shape, tensor.dtype, name or tensor.name)

    @classmethod
    def from_numpy(cls, ndarray: np.ndarray, name: str | None = None) -> Self:
        return cls(ndarray.shape, ndarray.dtype, name)

    def batch(self, batch_size: int) -> Self:
        self.shape = (batch_size, *self.shape)
        return self

    def unbatch(self) -> Self:
        self.shape = self.shape[1:]
        return self

    def __repr__(self) -> str:
        return (
            f"InputSpec(shape={self.shape}, dtype={self.dtype}, name={self.name}, stop_gradient={self.stop_gradient})"
        )
