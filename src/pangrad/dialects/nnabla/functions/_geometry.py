"""Warping images, and batches of square matrices."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from pangrad import ops
from pangrad.dialects.nnabla._definitions import function
from pangrad.ops import decompositions, linalg, warping

_BORDERS = {"zero": "zeros", "repeat": "border", "reflect": "reflection"}

batch_inv = function("BatchInv")(lambda x: decompositions.inv(x))
batch_det = function("BatchDet")(lambda x: decompositions.det(x))
batch_logdet = function("BatchLogdet")(lambda x: linalg.slogdet(x)[1])


@function("AffineGrid")
def affine_grid(theta: Any, size: Sequence[int], align_corners: bool = False) -> Any:
    return warping.affine_grid(theta, tuple(size), align_corners=align_corners)


@function("WarpByGrid", 2)
def warp_by_grid(
    x: Any, grid: Any, mode: str = "linear", padding_mode: str = "zero", align_corners: bool = False,
    channel_last: bool = False,
) -> Any:  # fmt: skip
    if mode not in ("linear", "nearest") or padding_mode not in _BORDERS:
        raise ValueError(
            f"mode is linear or nearest, and padding_mode in {list(_BORDERS)}; not {mode}, {padding_mode}."
        )
    x = ops.moveaxis(x, -1, 1) if channel_last else x
    method = "nearest_away" if mode == "nearest" else mode
    y = warping.grid_sample(x, grid, method=method, padding=_BORDERS[padding_mode], align_corners=align_corners)
    return ops.moveaxis(y, 1, -1) if channel_last else y
