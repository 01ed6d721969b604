"""Folding a batch normalization into the layer before it, for inference."""

from __future__ import annotations

import copy

from pangrad import ops
from pangrad.dialects.kit import public
from pangrad.dialects.torch.nn.modules.module import Module
from pangrad.dialects.torch.nn.parameter import Parameter
from pangrad.dialects.torch.nn.utils._weights import M

__all__ = ["fuse_conv_bn_eval", "fuse_linear_bn_eval"]


@public
def fuse_conv_bn_eval(conv: M, bn: Module, transpose: bool = False) -> M:
    """A copy of a convolution that also does what the batch normalization after it does."""
    if conv.training or bn.training:
        raise AssertionError("Only layers in eval mode can be fused.")
    fused, zeros, trains = copy.deepcopy(conv), ops.zeros_like(bn.running_mean), conv.weight.requires_grad
    weight = ops.rescale(conv.weight, zeros, bn.running_var, axis=int(transpose), eps=bn.eps, scale=bn.weight)
    offsets = zeros if conv.bias is None else conv.bias
    bias = ops.rescale(offsets, bn.running_mean, bn.running_var, axis=0, eps=bn.eps, scale=bn.weight, shift=bn.bias)
    fused.weight, fused.bias = Parameter(weight, trains), Parameter(bias, trains)
    return fused


@public
def fuse_linear_bn_eval(linear: M, bn: Module) -> M:
    """A copy of a linear layer that also does what the batch normalization after it does."""
    return fuse_conv_bn_eval(linear, bn)
