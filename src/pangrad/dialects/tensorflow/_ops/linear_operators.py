"""`tf.linalg`'s linear operators. Each is its dense matrix."""

from __future__ import annotations

from typing import Any

from pangrad.dialects.kit import hints
from pangrad.dialects.tensorflow._framework.annotations import DTypeLike, TensorLike
from pangrad.dialects.tensorflow._framework.basics import convert_to_tensor
from pangrad.dialects.tensorflow._framework.shapes import TensorShape
from pangrad.dialects.tensorflow._framework.tensor import Tensor
from pangrad.dialects.tensorflow._ops import diagonals, linalg


class LinearOperatorFullMatrix:
    """A batch of matrices, with methods for what can be done with them."""

    @hints("is_non_singular", "is_self_adjoint", "is_positive_definite", "is_square")
    def __init__(
        self, matrix: TensorLike, is_non_singular: bool | None = None, is_self_adjoint: bool | None = None,
        is_positive_definite: bool | None = None, is_square: bool | None = None, name: str | None = None,
    ) -> None:  # fmt: skip
        self._given, self.name = matrix, name or type(self).__name__

    def to_dense(self, name: str | None = None) -> Tensor:
        return convert_to_tensor(self._given)

    @property
    def shape(self) -> TensorShape:
        return self.to_dense().shape

    @property
    def dtype(self) -> DTypeLike:
        return self.to_dense().dtype

    def matmul(
        self, x: TensorLike, adjoint: bool = False, adjoint_arg: bool = False, name: str | None = None
    ) -> Tensor:
        return linalg.matmul(self.to_dense(), x, adjoint_a=adjoint, adjoint_b=adjoint_arg, name=name)

    def matvec(self, x: TensorLike, adjoint: bool = False, name: str | None = None) -> Tensor:
        return linalg.matvec(self.to_dense(), x, adjoint_a=adjoint, name=name)

    def solve(
        self, rhs: TensorLike, adjoint: bool = False, adjoint_arg: bool = False, name: str | None = None
    ) -> Tensor:
        return linalg.solve(self.to_dense(), linalg.adjoint(rhs) if adjoint_arg else rhs, adjoint, name=name)

    def determinant(self, name: str | None = None) -> Tensor:
        return linalg.det(self.to_dense(), name=name)

    def log_abs_determinant(self, name: str | None = None) -> Tensor:
        return linalg.slogdet(self.to_dense(), name=name)[1]

    def diag_part(self, name: str | None = None) -> Tensor:
        return diagonals.diag_part(self.to_dense(), name=name)


class LinearOperatorLowerTriangular(LinearOperatorFullMatrix):
    """The lower triangles of a batch of matrices."""

    def __init__(self, tril: TensorLike, *args: bool | None, **kwargs: Any) -> None:
        super().__init__(tril, *args, **kwargs)  # type: ignore[arg-type]

    def to_dense(self, name: str | None = None) -> Tensor:
        return linalg.band_part(self._given, -1, 0, name=name)


class LinearOperatorDiag(LinearOperatorFullMatrix):
    """A batch of diagonal matrices."""

    def __init__(self, diag: TensorLike, *args: bool | None, **kwargs: Any) -> None:
        super().__init__(diag, *args, **kwargs)  # type: ignore[arg-type]

    def to_dense(self, name: str | None = None) -> Tensor:
        return diagonals.diag(self._given, name=name)
