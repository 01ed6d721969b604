"""Layers that compare vectors."""

from __future__ import annotations

from pangrad.core.tensor import BaseTensor, TensorT
from pangrad.nn.functional import normalization
from pangrad.nn.module import Module


class CosineSimilarity(Module):
    """The cosine of the angle between vectors that lie along `dim`."""

    def __init__(self, dim: int = 1, eps: float = 1e-8) -> None:
        super().__init__()
        self.dim, self.eps = dim, eps

    def forward(self, x1: TensorT, x2: TensorT) -> TensorT:
        return normalization.cosine_similarity(x1, x2, self.dim, self.eps)


class PairwiseDistance(Module):
    """The p-norm of the difference along the last axis."""

    def __init__(self, p: float = 2.0, eps: float = 1e-6, keepdim: bool = False) -> None:
        super().__init__()
        self.norm, self.eps, self.keepdim = p, eps, keepdim

    def forward(self, x1: TensorT, x2: BaseTensor) -> TensorT:
        return normalization.pairwise_distance(x1, x2, self.norm, self.eps, self.keepdim)
