"""Cells and functions with PyTorch's signatures and defaults."""

from __future__ import annotations

from typing import Any

from pangrad.dialects.declare import paths
from pangrad.dialects.mindspore import nn
from pangrad.dialects.mindspore._arguments import sizes
from pangrad.dialects.mindspore._types import float32
from pangrad.dialects.mindspore.common.initializer import within_fan_in
from pangrad.dialects.mindspore.nn import _layers, _stateless, _windows
from pangrad.dialects.mindspore.nn._cell import Cell
from pangrad.dialects.mindspore.ops import _neural
from pangrad.nn import functional as F

_SAME_AS_NN = """ReLU ReLU6 SiLU Mish Sigmoid Tanh ELU Identity Flatten MSELoss L1Loss NLLLoss BCELoss CrossEntropyLoss
AdaptiveAvgPool2d"""
_FUNCTIONS = """relu silu mish gelu elu leaky_relu sigmoid tanh softplus log_softmax hardsigmoid
linear conv2d max_pool2d avg_pool2d adaptive_avg_pool2d dropout embedding layer_norm group_norm one_hot pad interpolate
normalize mse_loss l1_loss nll_loss cross_entropy binary_cross_entropy_with_logits"""


class Linear(_layers.Dense):
    def __init__(
        self,
        in_features: int,
        out_features: int,
        bias: bool = True,
        weight_init: Any = None,
        bias_init: Any = None,
        dtype: Any = None,
    ) -> None:
        bias_init = within_fan_in(in_features) if bias_init is None else bias_init
        super().__init__(in_features, out_features, weight_init, bias_init, bias, dtype=dtype or float32)
        self.in_features, self.out_features = in_features, out_features


class Conv2d(_windows._Convolution):
    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Any,
        stride: Any = 1,
        padding: Any = 0,
        dilation: Any = 1,
        groups: int = 1,
        bias: bool = True,
    ) -> None:
        pad_mode, widths = (padding, 0) if isinstance(padding, str) else ("pad", padding)
        super().__init__(in_channels, out_channels, kernel_size, stride, pad_mode, widths, dilation, groups, bias)


class Dropout(_layers.Dropout):
    def __init__(self, p: float = 0.5) -> None:
        super().__init__(p=p)


class LayerNorm(Cell):
    def __init__(self, normalized_shape: Any, eps: float = 1e-5) -> None:
        super().__init__()
        self.normalized_shape, self.eps = sizes(normalized_shape), eps
        self.weight, self.bias = (_layers.new_parameter(value, normalized_shape) for value in (1, 0))

    def construct(self, input: Any) -> Any:
        return F.layer_norm(input, self.normalized_shape, self.weight, self.bias, self.eps)


def _softmax(input: Any, dim: int | None = None) -> Any:
    """Without a `dim`, that of the classes: the first axis of 1 or 3, and else the second."""
    return F.softmax(input, int(input.ndim not in (0, 1, 3)) if dim is None else dim)


_names = {name: getattr(nn, name) for name in _SAME_AS_NN.split()}
_names["GELU"] = _stateless.cell_class("GELU", F.gelu, approximate="none")
_names["Softmax"] = _stateless.cell_class("Softmax", _softmax, dim=None)
_names["LogSoftmax"] = _stateless.cell_class("LogSoftmax", F.log_softmax, dim=-1)
__all__ = ["Linear", "Conv2d", "Dropout", "LayerNorm", *_names]
globals().update(_names)
_functions = {name: getattr(F, name) for name in _FUNCTIONS.split()}
_functions |= {name: getattr(_neural, name) for name in ("relu6", "hardswish", "binary_cross_entropy")}
paths(__name__, {"functional": _functions | {"softmax": _softmax}})
