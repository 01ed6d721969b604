"""The Transformer (Vaswani et al., 2017) and its parts. Shapes and masks are as in `MultiheadAttention`."""

from __future__ import annotations

from collections.abc import Callable
from copy import deepcopy
from types import ModuleType, SimpleNamespace
from typing import Any

from pangrad import nn, ops
from pangrad.core.tensor import BaseTensor, TensorT
from pangrad.nn import init
from pangrad.nn.functional.sequences import causal_mask
from pangrad.nn.module import Module
from pangrad.ops.signatures import DeviceLike, DTypeLike

Activation = str | Callable[[Any], BaseTensor]
Mask = BaseTensor | None


class _Composite(Module):
    _nn: ModuleType | SimpleNamespace = nn  # where the parts come from; a dialect's subclass names its own layers


class _Layer(_Composite):
    _attentions: tuple[str, ...]

    def __init__(
        self, d_model: int, nhead: int, dim_feedforward: int = 2048, dropout: float = 0.1,
        activation: Activation = "relu", layer_norm_eps: float = 1e-5, batch_first: bool = False,
        norm_first: bool = False, bias: bool = True, device: DeviceLike = None, dtype: DTypeLike = None,
    ) -> None:  # fmt: skip
        super().__init__()
        if isinstance(activation, str) and activation not in ("relu", "gelu"):
            raise ValueError(f"activation is 'relu', 'gelu' or a function, not {activation!r}.")
        layers, shared = self._nn, {"bias": bias, "device": device, "dtype": dtype}
        for name in self._attentions:
            self.add_module(name, layers.MultiheadAttention(d_model, nhead, dropout, batch_first=batch_first, **shared))
        self.linear1 = layers.Linear(d_model, dim_feedforward, **shared)
        self.dropout = layers.Dropout(dropout)
        self.linear2 = layers.Linear(dim_feedforward, d_model, **shared)
        self.norm_first = norm_first
        branches = range(1, len(self._attentions) + 2)
        for number in branches:
            self.add_module(f"norm{number}", layers.LayerNorm(d_model, layer_norm_eps, **shared))
        for number in branches:
            self.add_module(f"dropout{number}", layers.Dropout(dropout))
        self.activation = getattr(layers.functional, activation) if isinstance(activation, str) else activation

    def _residual(self, x: TensorT, norm: Module, branch: Callable[..., TensorT], *args: object) -> TensorT:
        return x + branch(norm(x), *args) if self.norm_first else norm(x + branch(x, *args))

    def _sa_block(self, x: TensorT, attn_mask: Mask, key_padding_mask: Mask, is_causal: bool = False) -> TensorT:
        return self.dropout1(_attended(self.self_attn, x, x, attn_mask, key_padding_mask, is_causal))

    def _feed_forward(self, x: TensorT) -> TensorT:
        return self.linear2(self.dropout(self.activation(self.linear1(x))))


def _attended(attention: Module, x: TensorT, source: BaseTensor, mask: Mask, padding: Mask, causal: bool) -> TensorT:
    return attention(x, source, source, attn_mask=mask, key_padding_mask=padding, need_weights=False, is_causal=causal)[
        0
    ]


class TransformerEncoderLayer(_Layer):
    """Self-attention and then a feed-forward network, each a residual branch.

    Args:
        d_model: the width of the input and of the output.
        nhead: the number of attention heads.
        dim_feedforward: the width inside the feed-forward network.
        activation: "relu", "gelu" or a function.
        batch_first: whether tensors are (batch, length, width), and not (length, batch, width).
        norm_first: whether each branch normalizes its input, and not the sum after it.

    Example:
        >>> nn.TransformerEncoderLayer(32, 4, 64, batch_first=True)(pangrad.zeros((8, 10, 32))).shape
        (8, 10, 32)
    """

    _attentions = ("self_attn",)

    def forward(
        self, src: TensorT, src_mask: Mask = None, src_key_padding_mask: Mask = None, is_causal: bool = False
    ) -> TensorT:
        x = self._residual(src, self.norm1, self._sa_block, src_mask, src_key_padding_mask, is_causal)
        return self._residual(x, self.norm2, self._ff_block)

    def _ff_block(self, x: TensorT) -> TensorT:
        return self.dropout2(self._feed_forward(x))


class TransformerDecoderLayer(_Layer):
    """Self-attention, attention to the encoder's `memory`, then a feed-forward network."""

    _attentions = ("self_attn", "multihead_attn")

    def forward(
        self, tgt: TensorT, memory: BaseTensor, tgt_mask: Mask = None, memory_mask: Mask = None,
        tgt_key_padding_mask: Mask = None, memory_key_padding_mask: Mask = None, tgt_is_causal: bool = False,
        memory_is_causal: bool = False,
    ) -> TensorT:  # fmt: skip
        x = self._residual(tgt, self.norm1, self._sa_block, tgt_mask, tgt_key_padding_mask, tgt_is_causal)
        x = self._residual(
            x, self.norm2, self._mha_block, memory, memory_mask, memory_key_padding_mask, memory_is_causal
        )
        return self._residual(x, self.norm3, self._ff_block)

    def _mha_block(
        self, x: TensorT, mem: BaseTensor, attn_mask: Mask, key_padding_mask: Mask, is_causal: bool = False
    ) -> TensorT:
        return self.dropout2(_attended(self.multihead_attn, x, mem, attn_mask, key_padding_mask, is_causal))

    def _ff_block(self, x: TensorT) -> TensorT:
        return self.dropout3(self._feed_forward(x))


class _Stack(_Composite):
    def __init__(self, layer: Module, num_layers: int, norm: Module | None) -> None:
        super().__init__()
        self.layers = self._nn.ModuleList(deepcopy(layer) for _ in range(num_layers))
        self.num_layers, self.norm = num_layers, norm

    def _finish(self, x: TensorT) -> TensorT:
        return x if self.norm is None else self.norm(x)


class TransformerEncoder(_Stack):
    """`num_layers` copies of a layer, which start with equal weights, and then `norm`."""

    def __init__(self, encoder_layer: Module, num_layers: int, norm: Module | None = None) -> None:
        super().__init__(encoder_layer, num_layers, norm)

    def forward(
        self, src: TensorT, mask: Mask = None, src_key_padding_mask: Mask = None, is_causal: bool | None = None
    ) -> TensorT:
        return self._finish(self._encode(src, mask, src_key_padding_mask, bool(is_causal)))

    def _encode(self, src: TensorT, mask: Mask, padding: Mask, causal: bool) -> TensorT:
        for layer in self.layers:
            src = layer(src, src_mask=mask, src_key_padding_mask=padding, is_causal=causal)
        return src


class TransformerDecoder(_Stack):
    """`num_layers` copies of a layer, which start with equal weights, and then `norm`."""

    def __init__(self, decoder_layer: Module, num_layers: int, norm: Module | None = None) -> None:
        super().__init__(decoder_layer, num_layers, norm)

    def forward(
        self, tgt: TensorT, memory: BaseTensor, tgt_mask: Mask = None, memory_mask: Mask = None,
        tgt_key_padding_mask: Mask = None, memory_key_padding_mask: Mask = None, tgt_is_causal: bool | None = None,
        memory_is_causal: bool = False,
    ) -> TensorT:  # fmt: skip
        for layer in self.layers:
            tgt = layer(
                tgt, memory, tgt_mask=tgt_mask, memory_mask=memory_mask, tgt_key_padding_mask=tgt_key_padding_mask,
                memory_key_padding_mask=memory_key_padding_mask, tgt_is_causal=bool(tgt_is_causal),
                memory_is_causal=memory_is_causal,
            )  # fmt: skip
        return self._finish(tgt)


class Transformer(_Composite):
    """An encoder of `src`, and a decoder of `tgt` that attends to it. The output has the shape of `tgt`."""

    def __init__(
        self, d_model: int = 512, nhead: int = 8, num_encoder_layers: int = 6, num_decoder_layers: int = 6,
        dim_feedforward: int = 2048, dropout: float = 0.1, activation: Activation = "relu",
        custom_encoder: Module | None = None, custom_decoder: Module | None = None, layer_norm_eps: float = 1e-5,
        batch_first: bool = False, norm_first: bool = False, bias: bool = True, device: DeviceLike = None,
        dtype: DTypeLike = None,
    ) -> None:  # fmt: skip
        super().__init__()
        layers, shared = self._nn, {"bias": bias, "device": device, "dtype": dtype}

        def stack(kind: Callable[..., Module], layer_kind: Callable[..., Module], count: int) -> Module:
            settings = (d_model, nhead, dim_feedforward, dropout, activation, layer_norm_eps, batch_first, norm_first)
            return kind(layer_kind(*settings, **shared), count, layers.LayerNorm(d_model, layer_norm_eps, **shared))

        if custom_encoder is None:
            custom_encoder = stack(layers.TransformerEncoder, layers.TransformerEncoderLayer, num_encoder_layers)
        if custom_decoder is None:
            custom_decoder = stack(layers.TransformerDecoder, layers.TransformerDecoderLayer, num_decoder_layers)
        self.encoder, self.decoder = custom_encoder, custom_decoder
        self.d_model, self.nhead, self.batch_first = d_model, nhead, batch_first
        self._reset_parameters()

    def _reset_parameters(self) -> None:
        for parameter in self.parameters():
            if ops.ndim(parameter) > 1:
                init.xavier_uniform_(parameter)

    def forward(
        self, src: TensorT, tgt: BaseTensor, src_mask: Mask = None, tgt_mask: Mask = None, memory_mask: Mask = None,
        src_key_padding_mask: Mask = None, tgt_key_padding_mask: Mask = None, memory_key_padding_mask: Mask = None,
        src_is_causal: bool | None = None, tgt_is_causal: bool | None = None, memory_is_causal: bool = False,
    ) -> TensorT:  # fmt: skip
        memory = self.encoder(src, mask=src_mask, src_key_padding_mask=src_key_padding_mask, is_causal=src_is_causal)
        return self.decoder(
            tgt, memory, tgt_mask=tgt_mask, memory_mask=memory_mask, tgt_key_padding_mask=tgt_key_padding_mask,
            memory_key_padding_mask=memory_key_padding_mask, tgt_is_causal=tgt_is_causal,
            memory_is_causal=memory_is_causal,
        )  # fmt: skip

    @classmethod
    def generate_square_subsequent_mask(cls, sz: int, device: DeviceLike = None, dtype: DTypeLike = None) -> Any:
        """An `attn_mask` that hides later places."""
        return ops.as_class(causal_mask(sz, dtype, device), cls._parameter_class._result)
