"""Cells and functions with PyTorch's signatures and defaults."""

from __future__ import annotations

from pangrad.dialects.mindspore._arguments import Sizes, refuse, sizes
from pangrad.dialects.mindspore._initializers import Init, within_fan_in
from pangrad.dialects.mindspore._tensor import Tensor
from pangrad.dialects.mindspore._types import DTypeLike, float32
from pangrad.dialects.mindspore.mint.nn import functional
from pangrad.dialects.mindspore.nn import _layers, _windows
from pangrad.dialects.mindspore.nn._cell import Cell


class Linear(_layers.Dense):
    """A fully connected layer: `input @ weight.T + bias` over the last axis."""

    def __init__(
        self,
        in_features: int,
        out_features: int,
        bias: bool = True,
        weight_init: Init | None = None,
        bias_init: Init | None = None,
        dtype: DTypeLike | None = None,
    ) -> None:
        bias_init = within_fan_in(in_features) if bias_init is None else bias_init
        super().__init__(in_features, out_features, weight_init, bias_init, bias, dtype=dtype or float32)
        self.in_features, self.out_features = in_features, out_features


class Conv2d(_windows._Convolution):
    """Slides learned filters over (batch, channels, height, width). It has a bias, and pads nothing, by default."""

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Sizes,
        stride: Sizes = 1,
        padding: Sizes | str = 0,
        dilation: Sizes = 1,
        groups: int = 1,
        bias: bool = True,
        padding_mode: str = "zeros",
        dtype: DTypeLike | None = None,
    ) -> None:
        refuse("mint.nn.Conv2d", padding_mode=padding_mode != "zeros")
        pad_mode, widths = (padding, 0) if isinstance(padding, str) else ("pad", padding)
        window = kernel_size, stride, pad_mode, widths, dilation
        super().__init__(in_channels, out_channels, *window, groups, bias, dtype=dtype or float32)


class Dropout(_layers.Dropout):
    """In training, zeroes each element with probability `p`, and scales the rest to keep the mean."""

    def __init__(self, p: float = 0.5, inplace: bool = False) -> None:
        refuse("mint.nn.Dropout", inplace=inplace)
        super().__init__(p=p)


class LayerNorm(Cell):
    """Standardizes over the last axes, which have `normalized_shape`, then scales and shifts."""

    def __init__(
        self,
        normalized_shape: Sizes,
        eps: float = 1e-5,
        elementwise_affine: bool = True,
        bias: bool = True,
        dtype: DTypeLike | None = None,
    ) -> None:
        super().__init__()
        self.normalized_shape, self.eps, dtype = sizes(normalized_shape), eps, dtype or float32
        self.weight = _layers.new_parameter(1, normalized_shape, dtype) if elementwise_affine else None
        self.bias = _layers.new_parameter(0, normalized_shape, dtype) if elementwise_affine and bias else None

    def construct(self, input: Tensor) -> Tensor:
        return functional.layer_norm(input, self.normalized_shape, self.weight, self.bias, self.eps)


class ReLU6(Cell):
    """Each element, kept between 0 and 6."""

    def __init__(self, inplace: bool = False) -> None:
        super().__init__()
        self.inplace = inplace

    def construct(self, input: Tensor) -> Tensor:
        return functional.relu6(input, self.inplace)


class SiLU(Cell):
    """`input * sigmoid(input)`."""

    def __init__(self, inplace: bool = False) -> None:
        super().__init__()
        self.inplace = inplace

    def construct(self, input: Tensor) -> Tensor:
        return functional.silu(input, self.inplace)


class ELU(Cell):
    """Negative elements become `alpha * (exp(x) - 1)`."""

    def __init__(self, alpha: float = 1.0, inplace: bool = False) -> None:
        super().__init__()
        self.alpha, self.inplace = alpha, inplace

    def construct(self, input: Tensor) -> Tensor:
        return functional.elu(input, self.alpha, self.inplace)


class GELU(Cell):
    """Each element times the normal distribution's share below it: exactly, by default."""

    def __init__(self, approximate: str = "none") -> None:
        super().__init__()
        self.approximate = approximate

    def construct(self, input: Tensor) -> Tensor:
        return functional.gelu(input, self.approximate)


class Softmax(Cell):
    """Scores as probabilities that add up to 1 along an axis."""

    def __init__(self, dim: int | None = None) -> None:
        super().__init__()
        self.dim = dim

    def construct(self, input: Tensor) -> Tensor:
        return functional.softmax(input, self.dim)


class LogSoftmax(Cell):
    """The logarithm of the softmax, without overflow."""

    def __init__(self, dim: int | None = None) -> None:
        super().__init__()
        self.dim = dim

    def construct(self, input: Tensor) -> Tensor:
        return functional.log_softmax(input, self.dim)
