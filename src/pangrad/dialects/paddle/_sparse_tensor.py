"""Sparse tensors, and the methods that dense ones have for them."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from pangrad import ops
from pangrad.core.errors import ShapeError
from pangrad.dialects.kit import unsupported_attribute
from pangrad.dialects.paddle._declaring import NAMELESS, public
from pangrad.dialects.paddle._tensor import Tensor, own
from pangrad.ops.composites import coordinates, selecting


class SparseTensor:
    """Coordinates on the first axes, and a value or a dense block for each. `paddle.sparse` has its functions.

    One that is `compressed` reports its coordinates as compressed rows. Gradients reach its values.
    """

    def __init__(
        self, places: Tensor, values: Tensor, shape: Sequence[int], compressed: bool = False, merged: bool = False
    ) -> None:
        self._places, self._values, self.shape = places, values, list(shape)
        self._compressed, self._merged = compressed, merged

    def _with(self, values: Tensor) -> SparseTensor:
        shape = self.shape[: self.sparse_dim()] + values.shape[1:]
        return SparseTensor(self._places, values, shape, self._compressed, self._merged)

    def _picked_from(self, dense: Tensor) -> SparseTensor:
        return self._with(ops.gather(dense, ops.unstack(self._places)))

    dtype = property(lambda self: self._values.dtype)
    place = property(lambda self: self._values.place)
    ndim = property(lambda self: len(self.shape))
    grad = property(lambda self: None if self._values.grad is None else self._with(self._values.grad))

    @property
    def stop_gradient(self) -> bool:
        return self._values.stop_gradient

    @stop_gradient.setter
    def stop_gradient(self, stop: bool) -> None:
        self._values.stop_gradient = stop

    def backward(self, grad_tensor: SparseTensor | None = None, retain_graph: bool = False) -> None:
        self._values.backward(
            None if grad_tensor is None else self._picked_from(grad_tensor.to_dense())._values, retain_graph
        )

    def detach(self) -> SparseTensor:
        return self._with(self._values.detach())

    def values(self) -> Tensor:
        return self._values

    def indices(self) -> Tensor:
        return self._places

    def cols(self) -> Tensor:
        return self._places[-1]

    def crows(self) -> Tensor:
        """For each matrix, where each row's entries start among its own, and where the last one ends."""
        blank = own(ops.zeros(self.shape[:-1], dtype=ops.dtype(self._places), device=ops.device(self._places)))
        counts = ops.scatter(blank, ops.unstack(self._places)[:-1], 1, mode="add")
        return ops.flatten(ops.cumulative_sum(counts, axis=-1, dtype=ops.dtype(counts), include_initial=True))

    def nnz(self) -> int:
        return len(self._values)

    def sparse_dim(self) -> int:
        return len(self._places)

    def dense_dim(self) -> int:
        return self._values.ndim - 1

    def is_dense(self) -> bool:
        return False

    def is_sparse(self) -> bool:
        return True

    def is_sparse_coo(self) -> bool:
        return not self._compressed

    def is_sparse_csr(self) -> bool:
        return self._compressed

    def is_coalesced(self) -> bool:
        return self._merged

    def is_same_shape(self, y: Tensor | SparseTensor) -> bool:
        return self.shape == y.shape

    def coalesce(self) -> SparseTensor:
        """With the coordinates in order, and each once."""
        if self._merged:
            return self
        places, values = coordinates.merged_entries(self._places, self._values, self.shape)
        return SparseTensor(places, values, self.shape, self._compressed, merged=True)

    def to_dense(self) -> Tensor:
        blank = own(ops.zeros(self.shape, dtype=ops.dtype(self._values), device=ops.device(self._values)))
        return ops.scatter(blank, ops.unstack(self._places), self._values, mode="add")

    def to_sparse_coo(self, sparse_dim: int) -> SparseTensor:
        if sparse_dim != self.sparse_dim():
            raise ShapeError(f"This tensor has {self.sparse_dim()} sparse axes, which can't become {sparse_dim}.")
        return SparseTensor(self._places, self._values, self.shape)

    def to_sparse_csr(self) -> SparseTensor:
        if self.dense_dim() or self.ndim not in (2, 3):
            raise ShapeError(f"Only a matrix or a batch of them has compressed rows, not shape {self.shape}.")
        ordered = self.coalesce()
        return SparseTensor(ordered._places, ordered._values, self.shape, compressed=True, merged=True)

    def numpy(self) -> np.ndarray:
        return self.to_dense().numpy()

    def __getattr__(self, name: str) -> object:
        raise unsupported_attribute(self, name)

    def __repr__(self) -> str:
        parts = {"crows": self.crows(), "cols": self.cols()} if self._compressed else {"indices": self._places}
        body = ", \n".join(f"       {key}={ops.tolist(x)}" for key, x in {**parts, "values": self._values}.items())
        head = f"shape={self.shape}, dtype={self.dtype}, place={self.place}, stop_gradient={self.stop_gradient}"
        return f"Tensor({head}, \n{body})"


@public.method(NAMELESS)
def to_sparse_coo(x: Tensor, sparse_dim: int) -> SparseTensor:
    """The slices on the first `sparse_dim` axes that aren't all zeros, with their coordinates."""
    if not 0 < sparse_dim <= x.ndim:
        raise ShapeError(f"A tensor of shape {x.shape} can't have {sparse_dim} sparse axes.")
    blocks = ops.reshape(ops.not_equal(x, 0), (*x.shape[:sparse_dim], math.prod(x.shape[sparse_dim:])))
    places = ops.copy(selecting.argwhere(ops.any(blocks, axis=-1)).T)
    return SparseTensor(places, ops.gather(x, ops.unstack(places)), x.shape, merged=True)


@public.method(NAMELESS)
def to_sparse_csr(x: Tensor) -> SparseTensor:
    """The elements of a matrix, or a batch of them, that aren't zero, row by row."""
    return to_sparse_coo(x, x.ndim).to_sparse_csr()


@public.method(NAMELESS)
def is_same_shape(x: Tensor, y: Tensor | SparseTensor) -> bool:
    """Whether the shapes are equal."""
    return x.shape == y.shape
