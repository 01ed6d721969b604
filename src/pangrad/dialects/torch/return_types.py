"""The tuples that functions with several results give. Their parts have names too."""

from __future__ import annotations

import inspect
import operator
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pangrad.dialects.torch._tensor import Tensor


class _Results(tuple["Tensor", ...]):
    """A subclass's annotations name its parts, in order."""

    _parts: tuple[str, ...] = ()

    def __init_subclass__(cls) -> None:
        cls.__module__ = "torch.return_types"
        cls._parts = cls.__match_args__ = tuple(inspect.get_annotations(cls)) or cls._parts  # type: ignore[attr-defined,misc]
        for place, part in enumerate(cls._parts):
            setattr(cls, part, property(operator.itemgetter(place)))

    def __repr__(self) -> str:
        lines = ",\n".join(f"{part}={value!r}" for part, value in zip(self._parts, self, strict=True))
        return f"torch.return_types.{type(self).__name__}(\n{lines})"


class _Chosen(_Results):
    values: Tensor
    indices: Tensor


class max(_Chosen):
    """The largest values along an axis, and their places."""


class min(_Chosen):
    """The least values along an axis, and their places."""


class sort(_Chosen):
    """The sorted values, and their places."""


class topk(_Chosen):
    """The `k` largest or least values, and their places."""


class kthvalue(_Chosen):
    """The `k`-th least values, and their places."""


class median(_Chosen):
    """The medians along an axis, and their places."""


class nanmedian(_Chosen):
    """The medians of what is not NaN, and their places."""


class mode(_Chosen):
    """The commonest values, and their places."""


class cummax(_Chosen):
    """The running maxima, and their places."""


class cummin(_Chosen):
    """The running minima, and their places."""


class aminmax(_Results):
    """The least and the largest values."""

    min: Tensor
    max: Tensor


class histogram(_Results):
    """The counts of the bins, and their edges."""

    hist: Tensor
    bin_edges: Tensor


class svd(_Results):
    """The factors of `U @ diag(S) @ V.mH`."""

    U: Tensor
    S: Tensor
    V: Tensor


class linalg_svd(_Results):
    """The factors of `U @ diag(S) @ Vh`."""

    U: Tensor
    S: Tensor
    Vh: Tensor


class linalg_qr(_Results):
    """An orthogonal and a triangular factor."""

    Q: Tensor
    R: Tensor


class linalg_slogdet(_Results):
    """A determinant's sign, and the logarithm of its magnitude."""

    sign: Tensor
    logabsdet: Tensor


class linalg_eig(_Results):
    """Eigenvalues, and eigenvectors as columns."""

    eigenvalues: Tensor
    eigenvectors: Tensor


class linalg_eigh(_Results):
    """Rising eigenvalues, and eigenvectors as columns."""

    eigenvalues: Tensor
    eigenvectors: Tensor


class linalg_cholesky_ex(_Results):
    """A Cholesky factor, and where the search for it failed, or 0."""

    L: Tensor
    info: Tensor


class linalg_lstsq(_Results):
    """A least-squares solution, and what its driver found on the way."""

    solution: Tensor
    residuals: Tensor
    rank: Tensor
    singular_values: Tensor


class frexp(_Results):
    """The parts of floats."""

    mantissa: Tensor
    exponent: Tensor


class geqrf(_Results):
    """A QR factorization as Householder vectors, and their scales."""

    a: Tensor
    tau: Tensor


class triangular_solve(_Results):
    """A solution, and a copy of the matrix."""

    solution: Tensor
    cloned_coefficient: Tensor


class linalg_lu(_Results):
    """A permutation and two triangles."""

    P: Tensor
    L: Tensor
    U: Tensor


class linalg_lu_factor(_Results):
    """Two triangles in one matrix, and the exchanges of rows."""

    LU: Tensor
    pivots: Tensor


class linalg_lu_factor_ex(_Results):
    """An LU factorization, and the place of its first zero pivot."""

    LU: Tensor
    pivots: Tensor
    info: Tensor


class linalg_inv_ex(_Results):
    """An inverse, and the place of the first zero pivot."""

    inverse: Tensor
    info: Tensor


class linalg_solve_ex(_Results):
    """A solution, and the place of the first zero pivot."""

    result: Tensor
    info: Tensor


class lu_unpack(linalg_lu):
    """A permutation and two triangles."""
