"""Dropping whole samples or blocks while training."""

from __future__ import annotations

import math

from pangrad.dialects.kit import public
from pangrad.dialects.torch import nn
from pangrad.dialects.torch._tensor import Tensor
from pangrad.dialects.torch.nn import functional as F
from pangrad.dialects.torchvision._ported import Ported
from pangrad.vision.models import layers

__all__ = ["stochastic_depth", "StochasticDepth", "drop_block2d", "drop_block3d", "DropBlock2d", "DropBlock3d"]


@public
def stochastic_depth(input: Tensor, p: float, mode: str, training: bool = True) -> Tensor:
    """Zero each "row", or the whole "batch", with probability `p`, and scale up what is kept."""
    return layers.stochastic_depth(input, p, mode, training)


class StochasticDepth(layers.StochasticDepth, Ported):
    """While training, zeroes each "row", or the whole "batch", with probability `p`, and scales up what is kept."""


def _drop_blocks(input: Tensor, axes: int, p: float, block_size: int, inplace: bool, eps: float) -> Tensor:
    if not 0 <= p <= 1 or input.ndim != axes + 2:
        raise ValueError(f"Blocks are dropped from {axes + 2} axes with a p from 0 to 1, not {input.ndim} with {p}.")
    if p == 0:
        return input
    side = min(block_size, *input.shape[2:])
    if side % 2 == 0:
        raise ValueError(f"The size of a block must be odd, not {side}.")
    centres = [length - side + 1 for length in input.shape[2:]]
    chance = p * math.prod(input.shape[2:]) / (side**axes * math.prod(centres))
    chosen = F.pad(input.new_empty((*input.shape[:2], *centres)).bernoulli_(chance), [side // 2] * 2 * axes)
    kept = 1 - (F.max_pool2d if axes == 2 else F.max_pool3d)(chosen, side, 1, side // 2)
    factor = kept * (kept.numel() / (eps + kept.sum()))
    return input.mul_(factor) if inplace else input * factor


@public
def drop_block2d(
    input: Tensor, p: float, block_size: int, inplace: bool = False, eps: float = 1e-6, training: bool = True
) -> Tensor:
    """Zero about a share `p` of each plane, in squares of `block_size`, and scale up the rest."""
    return _drop_blocks(input, 2, p, block_size, inplace, eps) if training else input


@public
def drop_block3d(
    input: Tensor, p: float, block_size: int, inplace: bool = False, eps: float = 1e-6, training: bool = True
) -> Tensor:
    """Zero about a share `p` of each volume, in cubes of `block_size`, and scale up the rest."""
    return _drop_blocks(input, 3, p, block_size, inplace, eps) if training else input


class DropBlock2d(nn.Module):
    """`drop_block2d` as a layer."""

    def __init__(self, p: float, block_size: int, inplace: bool = False, eps: float = 1e-6) -> None:
        super().__init__()
        self.p, self.block_size, self.inplace, self.eps = p, block_size, inplace, eps

    def forward(self, input: Tensor) -> Tensor:
        return drop_block2d(input, self.p, self.block_size, self.inplace, self.eps, self.training)

    def extra_repr(self) -> str:
        return f"p={self.p}, block_size={self.block_size}, inplace={self.inplace}"


class DropBlock3d(DropBlock2d):
    """`drop_block3d` as a layer."""

    def forward(self, input: Tensor) -> Tensor:
        return drop_block3d(input, self.p, self.block_size, self.inplace, self.eps, self.training)
