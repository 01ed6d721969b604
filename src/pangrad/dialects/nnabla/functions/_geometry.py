"""Warping images, and batches of square matrices."""

from __future__ import annotations

from collections.abc import Sequence

from pangrad import ops
from pangrad.dialects.nnabla._definitions import Array, Op, function
from pangrad.ops import decompositions, linalg, warping

_BORDERS = {"zero": "zeros", "repeat": "border", "reflect": "reflection"}


@function(Op("BatchInv"))
def batch_inv(x: Array) -> Array:
    """The inverse of each matrix of a batch."""
    return decompositions.inv(x)


@function(Op("BatchDet"))
def batch_det(x: Array) -> Array:
    """The determinant of each matrix of a batch."""
    return decompositions.det(x)


@function(Op("BatchLogdet"))
def batch_logdet(x: Array) -> Array:
    """The logarithm of the magnitude of each matrix's determinant."""
    return linalg.slogdet(x)[1]


@function(Op("AffineGrid"))
def affine_grid(theta: Array, size: Sequence[int], align_corners: bool = False) -> Array:
    """The places at which `warp_by_grid` reads to apply the affine maps `theta`."""
    return warping.affine_grid(theta, tuple(size), align_corners=align_corners)


@function(Op("WarpByGrid", 2))
def warp_by_grid(
    x: Array, grid: Array, mode: str = "linear", padding_mode: str = "zero", align_corners: bool = False,
    channel_last: bool = False,
) -> Array:  # fmt: skip
    """Images read at the places in `grid`, whose coordinates run from -1 to 1."""
    if mode not in ("linear", "nearest") or padding_mode not in _BORDERS:
        raise ValueError(
            f"mode is linear or nearest, and padding_mode in {list(_BORDERS)}; not {mode}, {padding_mode}."
        )
    x = ops.moveaxis(x, -1, 1) if channel_last else x
    method = "nearest_away" if mode == "nearest" else mode
    y = warping.grid_sample(x, grid, method=method, padding=_BORDERS[padding_mode], align_corners=align_corners)
    return ops.moveaxis(y, 1, -1) if channel_last else y
