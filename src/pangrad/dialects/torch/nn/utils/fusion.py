"""Folding a batch normalization into the layer before it, for inference."""

from __future__ import annotations

import copy

from pangrad import ops
from pangrad.dialects.kit import public
from pangrad.dialects.torch._tensor import Tensor
from pangrad.dialects.torch.nn.modules.module import Module
from pangrad.dialects.torch.nn.parameter import Parameter
from pangrad.dialects.torch.nn.utils._weights import M

__all__ = [
    "fuse_conv_bn_eval", "fuse_conv_bn_weights", "fuse_linear_bn_eval", "fuse_linear_bn_weights",
]  # fmt: skip


@public
def fuse_conv_bn_eval(conv: M, bn: Module, transpose: bool = False) -> M:
    """A copy of a convolution that also does what the batch normalization after it does."""
    if conv.training or bn.training:
        raise AssertionError("Only layers in eval mode can be fused.")
    fused = copy.deepcopy(conv)
    fused.weight, fused.bias = fuse_conv_bn_weights(
        conv.weight, conv.bias, bn.running_mean, bn.running_var, bn.eps, bn.weight, bn.bias, transpose
    )
    return fused


@public
def fuse_conv_bn_weights(
    conv_w: Tensor, conv_b: Tensor | None, bn_rm: Tensor, bn_rv: Tensor, bn_eps: float, bn_w: Tensor | None,
    bn_b: Tensor | None, transpose: bool = False,
) -> tuple[Parameter, Parameter]:  # fmt: skip
    """The weight and the bias of `fuse_conv_bn_eval`, from the running mean and variance and the other parts."""
    zeros = ops.zeros_like(bn_rm)
    weight = ops.rescale(conv_w, zeros, bn_rv, axis=int(transpose), eps=bn_eps, scale=bn_w)
    bias = ops.rescale(zeros if conv_b is None else conv_b, bn_rm, bn_rv, axis=0, eps=bn_eps, scale=bn_w, shift=bn_b)
    return Parameter(weight, conv_w.requires_grad), Parameter(bias, conv_w.requires_grad)


fuse_linear_bn_weights = public.alias("fuse_linear_bn_weights", fuse_conv_bn_weights)


@public
def fuse_linear_bn_eval(linear: M, bn: Module) -> M:
    """A copy of a linear layer that also does what the batch normalization after it does."""
    return fuse_conv_bn_eval(linear, bn)
