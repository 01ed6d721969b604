"""Activation layers, and multi-head attention."""

from __future__ import annotations

from pangrad import nn, ops
from pangrad.dialects.kit import publish
from pangrad.dialects.torch import _types
from pangrad.dialects.torch._dispatching import Overrides
from pangrad.dialects.torch._tensor import Tensor
from pangrad.dialects.torch.nn import functional as F
from pangrad.dialects.torch.nn import init
from pangrad.dialects.torch.nn.modules.linear import NonDynamicallyQuantizableLinear
from pangrad.dialects.torch.nn.modules.module import Module


class _InPlace(Module):
    def __init__(self, inplace: bool = False) -> None:
        super().__init__()
        self.inplace = inplace

    def extra_repr(self) -> str:
        return ", ".join(filter(None, (super().extra_repr(), "inplace=True" if self.inplace else "")))


class ReLU(_InPlace):
    """Replaces negative values by zero.

    Args:
        inplace: whether to write the result into the input.

    Example:
        >>> nn.ReLU()(torch.tensor([-1.0, 2.0]))
        tensor([0., 2.])
    """

    def forward(self, input: Tensor) -> Tensor:
        return F.relu(input, self.inplace)


class LeakyReLU(_InPlace):
    """Multiplies negative values by `negative_slope`."""

    _shown = ("negative_slope",)

    def __init__(self, negative_slope: float = 0.01, inplace: bool = False) -> None:
        super().__init__(inplace)
        self.negative_slope = negative_slope

    def forward(self, input: Tensor) -> Tensor:
        return F.leaky_relu(input, self.negative_slope, self.inplace)


class PReLU(nn.PReLU, Module):
    """A leaky ReLU that learns its slope, from `init`: one in all, or one for each channel on axis 1."""

    def forward(self, input: Tensor) -> Tensor:  # type: ignore[override]
        return F.prelu(input, self.weight)

    def reset_parameters(self) -> None:
        init.constant_(self.weight, self.init)


class RReLU(_InPlace):
    """A leaky ReLU whose slopes are drawn between `lower` and `upper` in training, and are otherwise their mean."""

    _shown = ("lower", "upper")

    def __init__(self, lower: float = 1 / 8, upper: float = 1 / 3, inplace: bool = False) -> None:
        super().__init__(inplace)
        self.lower, self.upper = lower, upper

    def forward(self, input: Tensor) -> Tensor:
        return F.rrelu(input, self.lower, self.upper, self.training, self.inplace)


class Threshold(_InPlace):
    """Puts `value` wherever the input is not above `threshold`."""

    _shown = ("threshold", "value")

    def __init__(self, threshold: float, value: float, inplace: bool = False) -> None:
        super().__init__(inplace)
        self.threshold, self.value = threshold, value

    def forward(self, input: Tensor) -> Tensor:
        return F.threshold(input, self.threshold, self.value, self.inplace)


class Hardtanh(_InPlace):
    """Limits values to lie from `min_val` to `max_val`, for which `min_value` and `max_value` are older names."""

    _shown: tuple[str, ...] = ("min_val", "max_val")

    def __init__(
        self, min_val: float = -1.0, max_val: float = 1.0, inplace: bool = False, min_value: float | None = None,
        max_value: float | None = None,
    ) -> None:  # fmt: skip
        super().__init__(inplace)
        self.min_val = min_val if min_value is None else min_value
        self.max_val = max_val if max_value is None else max_value

    def forward(self, input: Tensor) -> Tensor:
        return F.hardtanh(input, self.min_val, self.max_val, self.inplace)


class ReLU6(Hardtanh):
    """Limits values to lie from 0 to 6."""

    _shown = ()

    def __init__(self, inplace: bool = False) -> None:
        super().__init__(0.0, 6.0, inplace)


class ELU(_InPlace):
    """Replaces negative values by `alpha * (exp(x) - 1)`."""

    _shown = ("alpha",)

    def __init__(self, alpha: float = 1.0, inplace: bool = False) -> None:
        super().__init__(inplace)
        self.alpha = alpha

    def forward(self, input: Tensor) -> Tensor:
        return F.elu(input, self.alpha, self.inplace)


class CELU(_InPlace):
    """Replaces negative values by `alpha * (exp(x / alpha) - 1)`."""

    _shown = ("alpha",)

    def __init__(self, alpha: float = 1.0, inplace: bool = False) -> None:
        super().__init__(inplace)
        self.alpha = alpha

    def forward(self, input: Tensor) -> Tensor:
        return F.celu(input, self.alpha, self.inplace)


class SELU(_InPlace):
    """An `ELU` that is scaled to keep a zero mean and unit variance."""

    def forward(self, input: Tensor) -> Tensor:
        return F.selu(input, self.inplace)


class GELU(Module):
    """Multiplies each value by the normal distribution's share below it. `approximate` is "none" or "tanh"."""

    approximate = "none"  # older pickles don't say

    def __init__(self, approximate: str = "none") -> None:
        super().__init__()
        self.approximate = approximate

    def forward(self, input: Tensor) -> Tensor:
        return F.gelu(input, approximate=self.approximate)

    def extra_repr(self) -> str:
        return f"approximate={self.approximate!r}"


class SiLU(_InPlace):
    """`x * sigmoid(x)`, also called swish."""

    def forward(self, input: Tensor) -> Tensor:
        return F.silu(input, self.inplace)


class Mish(_InPlace):
    """`x * tanh(softplus(x))`."""

    def forward(self, input: Tensor) -> Tensor:
        return F.mish(input, self.inplace)


class Sigmoid(Module):
    """`1 / (1 + exp(-x))`, which lies between 0 and 1."""

    def forward(self, input: Tensor) -> Tensor:
        return F.sigmoid(input)


class LogSigmoid(Module):
    """The logarithm of the sigmoid, without overflow."""

    def forward(self, input: Tensor) -> Tensor:
        return F.logsigmoid(input)


class Hardsigmoid(_InPlace):
    """A line from 0 at -3 to 1 at 3, and flat beyond."""

    def forward(self, input: Tensor) -> Tensor:
        return F.hardsigmoid(input, self.inplace)

    def extra_repr(self) -> str:
        return ""


class Hardswish(_InPlace):
    """`x * hardsigmoid(x)`."""

    def forward(self, input: Tensor) -> Tensor:
        return F.hardswish(input, self.inplace)

    def extra_repr(self) -> str:
        return ""


class Tanh(Module):
    """The hyperbolic tangent, which lies between -1 and 1."""

    def forward(self, input: Tensor) -> Tensor:
        return F.tanh(input)


class Tanhshrink(Module):
    """`x - tanh(x)`."""

    def forward(self, input: Tensor) -> Tensor:
        return F.tanhshrink(input)


class Softsign(Module):
    """`x / (1 + |x|)`."""

    def forward(self, input: Tensor) -> Tensor:
        return F.softsign(input)


class Softplus(Module):
    """`log(1 + exp(beta * x)) / beta`, or `x` itself where `beta * x` exceeds `threshold`."""

    _shown = ("beta", "threshold")

    def __init__(self, beta: float = 1.0, threshold: float = 20.0) -> None:
        super().__init__()
        self.beta, self.threshold = beta, threshold

    def forward(self, input: Tensor) -> Tensor:
        return F.softplus(input, self.beta, self.threshold)


class _Shrink(Module):
    def __init__(self, lambd: float = 0.5) -> None:
        super().__init__()
        self.lambd = lambd

    def extra_repr(self) -> str:
        return str(self.lambd)


class Hardshrink(_Shrink):
    """Zeroes the values within `lambd` of zero."""

    def forward(self, input: Tensor) -> Tensor:
        return F.hardshrink(input, self.lambd)


class Softshrink(_Shrink):
    """Moves values towards zero by at most `lambd`."""

    def forward(self, input: Tensor) -> Tensor:
        return F.softshrink(input, self.lambd)


class GLU(Module):
    """The first half of the axis `dim`, times the sigmoid of the second."""

    _shown = ("dim",)

    def __init__(self, dim: int = -1) -> None:
        super().__init__()
        self.dim = dim

    def forward(self, input: Tensor) -> Tensor:
        return F.glu(input, self.dim)


class _AlongAxis(Module):
    _shown = ("dim",)

    def __init__(self, dim: int | None = None) -> None:
        super().__init__()
        self.dim = dim


class Softmax(_AlongAxis):
    """Turns scores into probabilities.

    Args:
        dim: the axis along which they add up to 1.

    Example:
        >>> nn.Softmax(dim=-1)(torch.zeros(2))
        tensor([0.5000, 0.5000])
    """

    def forward(self, input: Tensor) -> Tensor:
        return F.softmax(input, self.dim)


class Softmin(_AlongAxis):
    """The `Softmax` of the negated input."""

    def forward(self, input: Tensor) -> Tensor:
        return F.softmin(input, self.dim)


class LogSoftmax(_AlongAxis):
    """The logarithm of `Softmax`, without overflow."""

    def forward(self, input: Tensor) -> Tensor:
        return F.log_softmax(input, self.dim)


class Softmax2d(Module):
    """`Softmax` over the channels of each pixel."""

    def forward(self, input: Tensor) -> Tensor:
        if ops.ndim(input) not in (3, 4):
            raise ValueError(f"Softmax2d expected a 3D or 4D input, but got shape {ops.shape(input)}.")
        return F.softmax(input, -3)


class MultiheadAttention(nn.MultiheadAttention, Module):
    """Lets each query gather the values whose keys match it, in `num_heads` separate ways.

    Args:
        embed_dim: the width of the queries and of the output.
        num_heads: among how many heads that width is split.
        dropout: the probability that a weight is zeroed in training.
        add_bias_kv: whether to append a learned key and value; `add_zero_attn` appends zeros.
        kdim, vdim: the widths of the keys and the values, if they aren't `embed_dim`.
        batch_first: whether tensors are (batch, length, width), and not (length, batch, width).

    Example:
        >>> x = torch.randn(8, 10, 32)
        >>> output, weights = nn.MultiheadAttention(32, 4, batch_first=True)(x, x, x)
        >>> output.shape, weights.shape
        (torch.Size([8, 10, 32]), torch.Size([8, 10, 10]))
    """

    _output_layer = NonDynamicallyQuantizableLinear

    def _reset_parameters(self) -> None:
        self._fill_with(init)

    def forward(  # type: ignore[override]
        self, query: Tensor, key: Tensor, value: Tensor, key_padding_mask: Tensor | None = None,
        need_weights: bool = True, attn_mask: Tensor | None = None, average_attn_weights: bool = True,
        is_causal: bool = False,
    ) -> tuple[Tensor, Tensor | None]:  # fmt: skip
        """The output, and the weights if they are needed. Boolean masks hide the places where they are True."""
        swapped = self.batch_first and ops.ndim(query) == ops.ndim(key) == ops.ndim(value) == 3
        tracked = ops.is_grad_enabled() and ops.requires_grad(self.out_proj.weight)
        if swapped and not (self.training or tracked or Overrides.in_use):
            # The original, too, has a way of its own for plain inference, which transposes nothing.
            return super().forward(
                query, key, value, key_padding_mask, need_weights, attn_mask, average_attn_weights, is_causal
            )
        if swapped:  # copies, as the original saves, so that `x += attention(x, x, x)[0]` works
            inputs = {id(x): x for x in (query, key, value)}
            copies = {
                name: x.transpose(0, 1).clone(memory_format=_types.contiguous_format) for name, x in inputs.items()
            }
            query, key, value = (copies[id(x)] for x in (query, key, value))
        output, weights = F.multi_head_attention_forward(
            query, key, value, self.embed_dim, self.num_heads, self.in_proj_weight, self.in_proj_bias, self.bias_k,
            self.bias_v, self.add_zero_attn, self.dropout, self.out_proj.weight, self.out_proj.bias, self.training,
            key_padding_mask, need_weights, attn_mask, not self._qkv_same_embed_dim, self.q_proj_weight,
            self.k_proj_weight, self.v_proj_weight, None, None, average_attn_weights, is_causal,
        )  # fmt: skip
        return output.transpose(0, 1) if swapped else output, weights


__all__ = publish(
    "torch.nn.modules.activation", ReLU, LeakyReLU, PReLU, RReLU, Threshold, Hardtanh, ReLU6, ELU, CELU, SELU, GELU,
    SiLU, Mish, Sigmoid, LogSigmoid, Hardsigmoid, Hardswish, Tanh, Tanhshrink, Softsign, Softplus, Hardshrink,
    Softshrink, GLU, Softmax, Softmin, LogSoftmax, Softmax2d, MultiheadAttention,
)  # fmt: skip
