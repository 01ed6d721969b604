"""Lower forms of `torch.nn.functional`'s functions, which the original offers under the names of its kernels."""

from __future__ import annotations

from collections.abc import Sequence

from pangrad.dialects.torch._arguments import Number, Operand
from pangrad.dialects.torch._dtypes import int64
from pangrad.dialects.torch._from_data import tensor
from pangrad.dialects.torch._public import public
from pangrad.dialects.torch._tensor import Tensor
from pangrad.dialects.torch.nn import functional as F
from pangrad.dialects.torch.nn.functional import _normalization, _tables
from pangrad.ops import norms
from pangrad.ops.composites.quantizing import on_affine_grid


@public
def constant_pad_nd(input: Tensor, pad: Sequence[int], value: Number = 0) -> Tensor:
    """`nn.functional.pad` with a constant."""
    return F.pad(input, pad, "constant", value)


@public
def embedding(
    weight: Tensor, indices: Tensor, padding_idx: int = -1, scale_grad_by_freq: bool = False, sparse: bool = False
) -> Tensor:
    """`nn.functional.embedding`, with the table first, and -1 for no padding."""
    padding = None if padding_idx < 0 else padding_idx
    return _tables.embedding(indices, weight, padding, scale_grad_by_freq=scale_grad_by_freq, sparse=sparse)


@public(hints=("cudnn_enabled",))
def batch_norm(
    input: Tensor, weight: Tensor | None, bias: Tensor | None, running_mean: Tensor | None,
    running_var: Tensor | None, training: bool, momentum: float, eps: float, cudnn_enabled: bool,
) -> Tensor:  # fmt: skip
    """`nn.functional.batch_norm`, with the weights before the statistics."""
    return _normalization.batch_norm(input, running_mean, running_var, weight, bias, training, momentum, eps)


@public(hints=("cudnn_enabled",))
def instance_norm(
    input: Tensor, weight: Tensor | None, bias: Tensor | None, running_mean: Tensor | None,
    running_var: Tensor | None, use_input_stats: bool, momentum: float, eps: float, cudnn_enabled: bool,
) -> Tensor:  # fmt: skip
    """`nn.functional.instance_norm`, with the weights before the statistics."""
    return _normalization.instance_norm(input, running_mean, running_var, weight, bias, use_input_stats, momentum, eps)


@public
def grid_sampler(
    input: Tensor, grid: Tensor, interpolation_mode: int, padding_mode: int, align_corners: bool
) -> Tensor:
    """`nn.functional.grid_sample`, with its modes by number."""
    modes = ("bilinear", "nearest", "bicubic")[interpolation_mode], ("zeros", "border", "reflection")[padding_mode]
    return F.grid_sample(input, grid, *modes, align_corners)


grid_sampler_2d = public.alias("grid_sampler_2d", grid_sampler)
grid_sampler_3d = public.alias("grid_sampler_3d", grid_sampler)


@public
def fake_quantize_per_tensor_affine(
    input: Tensor, scale: Operand, zero_point: Operand, quant_min: int, quant_max: int
) -> Tensor:
    """The values that quantizing and restoring would give. The gradient passes wherever nothing is clipped."""
    return on_affine_grid(input, scale, zero_point, quant_min, quant_max)


@public
def fake_quantize_per_channel_affine(
    input: Tensor, scale: Tensor, zero_point: Tensor, axis: int, quant_min: int, quant_max: int
) -> Tensor:
    """`fake_quantize_per_tensor_affine`, with a scale and a zero point for each slice along `axis`."""
    shape = (-1, *[1] * (input.ndim - 1 - axis % input.ndim))
    return on_affine_grid(input, scale.reshape(shape), zero_point.reshape(shape), quant_min, quant_max).to(input.dtype)


@public
def norm_except_dim(v: Tensor, pow: int = 2, dim: int = 0) -> Tensor:
    """The norm of each slice along `dim`, in a shape that broadcasts. With -1, the norm of the whole."""
    others = [axis for axis in range(v.ndim) if axis != dim % v.ndim]
    return v.norm(pow) if dim == -1 else v.norm(pow, others, True) if others else v.abs()


@public
def _weight_norm(v: Tensor, g: Tensor, dim: int = 0) -> Tensor:
    """`v`, with each slice along `dim` scaled to the length in `g`."""
    return norms.weight_norm(v, g, None if dim == -1 else dim)


@public
def _shape_as_tensor(input: Tensor) -> Tensor:
    """The sizes, as a vector."""
    return tensor(input.shape, dtype=int64, device="cpu")
