"""Descriptions of inputs. Static graphs themselves are not supported."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Self

import numpy as np

from pangrad.core.errors import UnsupportedError
from pangrad.dialects.kit import public
from pangrad.dialects.paddle._places import PlaceLike
from pangrad.dialects.paddle._tensor import Tensor
from pangrad.dialects.paddle._types import dtype_of
from pangrad.dialects.paddle.device import set_device
from pangrad.ops.signatures import DTypeLike

__all__ = ["InputSpec"]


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


@public
def in_dynamic_mode() -> bool:
    """True: operations always run when they are called."""
    return True


@public
def disable_static(place: PlaceLike = None) -> None:
    """Choose the current `place`. The mode is always dynamic."""
    if place is not None:
        set_device(place)


@public
def enable_static() -> None:
    """Raises an error, since static graphs are not supported."""
    raise UnsupportedError("pangrad runs Paddle's dynamic graphs only. For speed, use paddle.jit.to_static.")
