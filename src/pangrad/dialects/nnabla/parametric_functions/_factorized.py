"""Layers whose weights are a product of low rank. They start from the best such fit to whole weights."""

from __future__ import annotations

import math

import numpy as np

from pangrad.dialects.nnabla import functions as F
from pangrad.dialects.nnabla._definitions import Array, Sizes
from pangrad.dialects.nnabla.parametric_functions._layers import Init, Rng, glorot, layer, trainable


def _whole_weights(initializer: Init, shape: Sizes) -> np.ndarray:
    return (initializer(shape) if callable(initializer) else initializer).reshape(shape)


def _truncated(matrices: np.ndarray, rank: int) -> tuple[np.ndarray, np.ndarray]:
    if not 0 < rank <= min(matrices.shape[-2:]):
        raise ValueError(f"The rank must be from 1 to {min(matrices.shape[-2:])}, not {rank}.")
    left, values, right = np.linalg.svd(matrices, full_matrices=False)
    return (left * values[..., None, :])[..., :rank], right[..., :rank, :]


@layer("svd_affine")
def svd_affine(
    inp: Array, n_outmaps: int | Sizes, r: int, base_axis: int = 1, uv_init: Init | None = None,
    b_init: Init | None = None, fix_parameters: bool = False, rng: Rng = None, with_bias: bool = True,
) -> Array:  # fmt: skip
    """`inp @ U @ V + b`, of rank `r`. `uv_init` gives the whole weights."""
    inputs, outputs = math.prod(inp.shape[base_axis:]), np.atleast_1d(n_outmaps).tolist()
    size = math.prod(outputs)
    left, right = _truncated(_whole_weights(glorot(uv_init, inputs, size, (), rng), (inputs, size)), r)
    u = trainable("U", left.shape, left, fix_parameters)
    v = trainable("V", (r, *outputs), right.reshape(r, *outputs), fix_parameters)
    b = trainable("b", outputs, b_init, fix_parameters) if with_bias else None
    return F.affine(F.affine(inp, u, None, base_axis), v, b, base_axis)


@layer("svd_conv")
def svd_convolution(
    inp: Array, outmaps: int, kernel: Sizes, r: int, pad: Sizes | None = None, stride: Sizes | None = None,
    dilation: Sizes | None = None, uv_init: Init | None = None, b_init: Init | None = None, base_axis: int = 1,
    fix_parameters: bool = False, rng: Rng = None, with_bias: bool = True,
) -> Array:  # fmt: skip
    """`r` filters for each channel, and then a mix of all their results. `uv_init` gives the whole weights."""
    inmaps = inp.shape[base_axis]
    whole = _whole_weights(glorot(uv_init, inmaps, outmaps, kernel, rng), (outmaps, inmaps, *kernel))
    left, right = _truncated(np.moveaxis(whole.reshape(outmaps, inmaps, -1), 0, -1), r)
    filters, mix = left.mT.reshape(-1, *kernel), np.moveaxis(right, -1, 0).reshape(outmaps, -1, *[1] * len(kernel))
    u, v = trainable("U", filters.shape, filters, fix_parameters), trainable("V", mix.shape, mix, fix_parameters)
    b = trainable("b", (outmaps,), b_init, fix_parameters) if with_bias else None
    return F.convolution(F.depthwise_convolution(inp, u, None, base_axis, pad, stride, dilation, r), v, b, base_axis)
