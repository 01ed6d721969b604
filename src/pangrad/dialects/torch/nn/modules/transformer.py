"""The Transformer and its parts. Shapes and masks are as in `MultiheadAttention`."""

from __future__ import annotations

import copy
from collections.abc import Callable, Mapping
from types import SimpleNamespace

from pangrad import nn, ops
from pangrad.core.tensor import BaseTensor, TensorT
from pangrad.dialects.kit import publish
from pangrad.dialects.torch._placement import DeviceLike, device_for
from pangrad.dialects.torch._tensor import Tensor
from pangrad.dialects.torch.nn import functional as F
from pangrad.dialects.torch.nn import init
from pangrad.dialects.torch.nn.modules.activation import GELU, MultiheadAttention, ReLU
from pangrad.dialects.torch.nn.modules.container import ModuleList
from pangrad.dialects.torch.nn.modules.dropout import Dropout
from pangrad.dialects.torch.nn.modules.linear import Linear
from pangrad.dialects.torch.nn.modules.module import Module
from pangrad.dialects.torch.nn.modules.normalization import LayerNorm
from pangrad.ops.signatures import DTypeLike

# What the engine's constructors build these layers from.
_PARTS = SimpleNamespace(
    Dropout=Dropout, LayerNorm=LayerNorm, Linear=Linear, ModuleList=ModuleList, MultiheadAttention=MultiheadAttention,
    functional=F,
)  # fmt: skip


def _get_activation_fn(activation: str) -> Callable[[Tensor], Tensor]:
    """For the many layers that began as copies of the original's."""
    if activation not in ("relu", "gelu"):
        raise RuntimeError(f"activation is 'relu' or 'gelu', not {activation!r}.")
    return F.relu if activation == "relu" else F.gelu


def _get_clones(module: Module, N: int) -> ModuleList:
    return ModuleList([copy.deepcopy(module) for _ in range(N)])


class _Layer(Module):
    def __setstate__(self, state: Mapping[str, object]) -> None:
        """Plain pickles of earlier releases name the engine's activations."""
        super().__setstate__(state)
        if not hasattr(self, "activation"):  # before PyTorch 1.3
            vars(self)["activation"] = F.relu
        for stored, own in ((nn.functional.relu, F.relu), (nn.functional.gelu, F.gelu)):
            if state.get("activation") is stored:
                vars(self)["activation"] = own


class TransformerEncoderLayer(nn.TransformerEncoderLayer, _Layer):
    """Self-attention and then a feed-forward network, each a residual branch.

    Args:
        d_model: the width of the input and of the output.
        nhead: the number of attention heads.
        dim_feedforward: the width inside the feed-forward network.
        activation: "relu", "gelu" or a function.
        batch_first: whether tensors are (batch, length, width), and not (length, batch, width).
        norm_first: whether each branch normalizes its input, and not the sum after it.

    Example:
        >>> nn.TransformerEncoderLayer(32, 4, 64, batch_first=True)(torch.zeros(8, 10, 32)).shape
        torch.Size([8, 10, 32])
    """

    _nn = _PARTS

    @property
    def activation_relu_or_gelu(self) -> int:
        """The original's code for the activation: 1 for ReLU, 2 for GELU, else 0."""
        if self.activation is F.relu or isinstance(self.activation, ReLU):
            return 1
        return 2 if self.activation is F.gelu or isinstance(self.activation, GELU) else 0

    def __getstate__(self) -> dict[str, object]:
        return super().__getstate__() | {"activation_relu_or_gelu": self.activation_relu_or_gelu}


class TransformerDecoderLayer(nn.TransformerDecoderLayer, _Layer):
    """A `TransformerEncoderLayer` that also attends to the encoder's output, its `memory`."""

    _nn = _PARTS

    def __setstate__(self, state: Mapping[str, object]) -> None:
        """A copy of the original's layer runs ReLU if its activation is a module. Weights trained so rely on that."""
        super().__setstate__(state)
        if "activation" in self._modules:
            vars(self)["activation"] = F.relu


class TransformerEncoder(nn.TransformerEncoder, Module):
    """`num_layers` copies of a layer, which start with equal weights, and then `norm`."""

    _nn = _PARTS

    def __init__(
        self, encoder_layer: Module, num_layers: int, norm: Module | None = None, enable_nested_tensor: bool = True,
        mask_check: bool = True,
    ) -> None:  # fmt: skip
        super().__init__(encoder_layer, num_layers, norm)
        self.enable_nested_tensor, self.mask_check = enable_nested_tensor, mask_check
        self.use_nested_tensor = enable_nested_tensor and _is_standard(encoder_layer)

    def _encode(self, src: TensorT, mask: BaseTensor | None, padding: BaseTensor | None, causal: bool) -> TensorT:
        """In plain inference the original skips padding that comes at the end of every row, and leaves zeros there."""
        output = super()._encode(src, mask, padding, causal)
        if padding is None or mask is not None or not self.use_nested_tensor or ops.ndim(src) != 3:
            return output
        if self.layers[0].training or ops.requires_grad(output):
            return output
        hidden = ops.not_equal(padding, 0)
        if self.mask_check:
            at_ends = ops.all(ops.equal(hidden, ops.greater(ops.cumulative_sum(hidden, axis=1), 0)))
            hidden = ops.logical_and(hidden, at_ends)
        return ops.where(ops.expand_dims(hidden, -1), 0, output)


def _is_standard(layer: Module) -> bool:
    if not isinstance(layer, TransformerEncoderLayer) or layer.norm_first or not layer.activation_relu_or_gelu:
        return False
    attention = layer.self_attn
    return attention.batch_first and attention.in_proj_bias is not None and attention.num_heads % 2 == 0


class TransformerDecoder(nn.TransformerDecoder, Module):
    """`num_layers` copies of a layer, which start with equal weights, and then `norm`."""

    _nn = _PARTS


class Transformer(nn.Transformer, Module):
    """An encoder of `src`, and a decoder of `tgt` that attends to it. Most arguments go to each of their layers."""

    _nn = SimpleNamespace(
        LayerNorm=LayerNorm, TransformerEncoder=TransformerEncoder, TransformerEncoderLayer=TransformerEncoderLayer,
        TransformerDecoder=TransformerDecoder, TransformerDecoderLayer=TransformerDecoderLayer,
    )  # fmt: skip

    def _reset_parameters(self) -> None:
        for parameter in self.parameters():
            if ops.ndim(parameter) > 1:
                init.xavier_uniform_(parameter)

    @classmethod
    def generate_square_subsequent_mask(cls, sz: int, device: DeviceLike = None, dtype: DTypeLike = None) -> Tensor:
        """An `attn_mask` that hides later places."""
        return super().generate_square_subsequent_mask(sz, device_for(device), dtype)


__all__ = publish(
    "torch.nn.modules.transformer", TransformerEncoderLayer, TransformerDecoderLayer, TransformerEncoder,
    TransformerDecoder, Transformer,
)  # fmt: skip
