"""Distributions over covariance matrices, and with covariances of low rank."""

from __future__ import annotations

import math
from dataclasses import dataclass

from pangrad import ops
from pangrad.core.shapes import Shape
from pangrad.core.tensor import TensorT
from pangrad.ops import linalg, sampling
from pangrad.ops.composites import matrices
from pangrad.ops.random import Generator
from pangrad.ops.special import digamma, lgamma, multigammaln
from pangrad.probability.base import Distribution, normal_noise


def _log_determinant(factor: TensorT) -> TensorT:
    """Of the matrix that has this Cholesky factor."""
    return 2 * ops.sum(ops.log(ops.diagonal(factor)), axis=-1)


def _times(matrix: TensorT, vector: TensorT) -> TensorT:
    return ops.squeeze(matrix @ ops.expand_dims(vector, -1), -1)


@dataclass(eq=False)
class LowRankNormal(Distribution[TensorT]):
    """Its covariance is `factor @ factor.T + diag(diagonal)`. Only matrices of the rank's size are solved."""

    loc: TensorT
    factor: TensorT
    diagonal: TensorT

    def covariance(self) -> TensorT:
        return self.factor @ ops.matrix_transpose(self.factor) + matrices.diag_embed(self.diagonal)

    def _weighted(self) -> TensorT:
        return ops.matrix_transpose(self.factor) / ops.expand_dims(self.diagonal, -2)

    def _capacitance(self) -> TensorT:
        return linalg.cholesky(self._weighted() @ self.factor + matrices.identity_for(self.factor))

    def _log_normalizer(self, capacitance: TensorT) -> TensorT:
        return (_log_determinant(capacitance) + ops.sum(ops.log(self.diagonal * math.tau), axis=-1)) / 2

    def sample(self, shape: Shape, generator: Generator | None = None) -> TensorT:
        shared = normal_noise(self.loc, (*shape[:-1], ops.shape(self.factor)[-1]), generator)
        own = normal_noise(self.loc, shape, generator)
        return self.loc + _times(self.factor, shared) + ops.sqrt(self.diagonal) * own

    def log_density(self, x: TensorT) -> TensorT:
        gap, capacitance = x - self.loc, self._capacitance()
        explained = _times(linalg.inv(capacitance) @ self._weighted(), gap)
        distance = ops.sum(ops.square(gap) / self.diagonal, axis=-1) - ops.sum(ops.square(explained), axis=-1)
        return -distance / 2 - self._log_normalizer(capacitance)

    def entropy(self) -> TensorT:
        return ops.shape(self.loc)[-1] / 2 + self._log_normalizer(self._capacitance())

    def mean(self) -> TensorT:
        return self.loc

    mode = mean

    def variance(self) -> TensorT:
        return ops.sum(ops.square(self.factor), axis=-1) + self.diagonal


@dataclass(eq=False)
class Wishart(Distribution[TensorT]):
    """The sum of the outer products of so many normal vectors, whose covariance has the Cholesky `factor`."""

    degrees: TensorT
    factor: TensorT

    @property
    def _side(self) -> int:
        return ops.shape(self.factor)[-1]

    def _degrees_by_row(self) -> TensorT:
        return ops.expand_dims(self.degrees, -1) - ops.arange(self._side, device=ops.device(self.factor))

    def _covariance_times(self, count: TensorT) -> TensorT:
        return ops.expand_dims(count, (-2, -1)) * (self.factor @ ops.matrix_transpose(self.factor))

    def _log_normalizer(self) -> TensorT:
        scale = _log_determinant(self.factor) + self._side * math.log(2)
        return self.degrees / 2 * scale + multigammaln(self.degrees / 2, self._side)

    def sample(self, shape: Shape, generator: Generator | None = None) -> TensorT:
        """By Bartlett's decomposition."""
        squares = 2 * sampling.gamma(ops.broadcast_to(self._degrees_by_row() / 2, shape[:-1]), generator=generator)
        below = ops.tril(normal_noise(self.factor, shape, generator), k=-1)
        root = self.factor @ (below + matrices.diag_embed(ops.sqrt(squares)))
        return root @ ops.matrix_transpose(root)

    def log_density(self, x: TensorT) -> TensorT:
        size = (self.degrees - self._side - 1) * linalg.slogdet(x).logabsdet
        return (size - linalg.trace(matrices.cholesky_solve(self.factor, x))) / 2 - self._log_normalizer()

    def entropy(self) -> TensorT:
        mean_size = ops.sum(digamma(self._degrees_by_row() / 2) + math.log(2), axis=-1) + _log_determinant(self.factor)
        return self._log_normalizer() + (self.degrees * self._side - (self.degrees - self._side - 1) * mean_size) / 2

    def mean(self) -> TensorT:
        return self._covariance_times(self.degrees)

    def variance(self) -> TensorT:
        mean = self.mean()
        outer = ops.expand_dims(ops.diagonal(mean), -1) * ops.expand_dims(ops.diagonal(mean), -2)
        return (ops.square(mean) + outer) / ops.expand_dims(self.degrees, (-2, -1))

    def mode(self) -> TensorT:
        spare = self.degrees - self._side - 1
        return self._covariance_times(ops.where(spare > 0, spare, math.nan))


@dataclass(eq=False)
class CorrelationFactor(Distribution[TensorT]):
    """Cholesky factors of correlation matrices (Lewandowski, Kurowicka and Joe, 2009)."""

    size: int
    concentration: TensorT

    def _row_shapes(self) -> tuple[TensorT, TensorT]:
        """For each row after the first, the shapes of the beta distribution of its squared length off the diagonal."""
        like = self.concentration
        rows = ops.as_class(ops.arange(1, self.size, dtype=ops.dtype(like), device=ops.device(like)), like._result)
        return rows / 2, ops.expand_dims(like, -1) + (self.size - 1 - rows) / 2

    def sample(self, shape: Shape, generator: Generator | None = None) -> TensorT:
        """Each row is a normal vector and a chi-distributed last element, scaled to length 1."""
        shapes = ops.broadcast_to(self._row_shapes()[1], (*shape[:-2], self.size - 1))
        last = ops.sqrt(2 * sampling.gamma(shapes, generator=generator))
        last = ops.pad(last, [(0, 0)] * (len(shape) - 2) + [(1, 0)], value=1)
        rows = ops.tril(normal_noise(last, shape, generator), k=-1) + matrices.diag_embed(last)
        return rows / ops.sqrt(ops.sum(rows * rows, axis=-1, keepdims=True))

    def log_density(self, x: TensorT) -> TensorT:
        a, b = self._row_shapes()
        diagonal = ops.slice_axis(ops.diagonal(x, axes=(-2, -1)), -1, 1, None)
        normalizer = a * math.log(math.pi) + lgamma(b) - lgamma(a + b)
        return ops.sum(2 * (b - 1) * ops.log(diagonal) - normalizer, axis=-1)
