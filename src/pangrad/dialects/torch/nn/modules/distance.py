"""Layers that compare vectors."""

from __future__ import annotations

from pangrad import nn
from pangrad.dialects.kit import publish
from pangrad.dialects.torch._tensor import Tensor
from pangrad.dialects.torch.nn import functional as F
from pangrad.dialects.torch.nn.modules.module import Module


class CosineSimilarity(nn.CosineSimilarity, Module):
    """The cosine of the angle between vectors that lie along `dim`."""

    def forward(self, x1: Tensor, x2: Tensor) -> Tensor:  # type: ignore[override]
        return F.cosine_similarity(x1, x2, self.dim, self.eps)


class PairwiseDistance(nn.PairwiseDistance, Module):
    """The p-norm of the difference along the last axis."""

    def forward(self, x1: Tensor, x2: Tensor) -> Tensor:  # type: ignore[override]
        return F.pairwise_distance(x1, x2, self.norm, self.eps, self.keepdim)


__all__ = publish("torch.nn.modules.distance", CosineSimilarity, PairwiseDistance)
