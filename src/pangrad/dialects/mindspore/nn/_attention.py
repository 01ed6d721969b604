"""Multi-head attention and the Transformer's layers."""

from __future__ import annotations

import copy
from collections.abc import Callable

from pangrad import ops
from pangrad.core import dtypes
from pangrad.dialects.mindspore._arguments import choice, refuse
from pangrad.dialects.mindspore._initializers import initializer
from pangrad.dialects.mindspore._tensor import Tensor
from pangrad.dialects.mindspore._types import DTypeLike, float32
from pangrad.dialects.mindspore.nn._activations import GELU, ReLU
from pangrad.dialects.mindspore.nn._cell import Cell
from pangrad.dialects.mindspore.nn._containers import CellList
from pangrad.dialects.mindspore.nn._layers import Dense, Dropout, new_parameter
from pangrad.dialects.mindspore.nn._normalization import LayerNorm
from pangrad.nn.functional.sequences import hiding_bias, merge_heads, split_heads


class MultiheadAttention(Cell):
    """Attention by several heads over (time, batch, embed_dim), or with `batch_first` (batch, time, ...).

    It returns the output and the attention weights. A true in a mask hides that place, and a float is added.
    """

    def __init__(
        self,
        embed_dim: int,
        num_heads: int,
        dropout: float = 0.0,
        has_bias: bool = True,
        add_bias_kv: bool = False,
        add_zero_attn: bool = False,
        kdim: int | None = None,
        vdim: int | None = None,
        batch_first: bool = False,
        dtype: DTypeLike = float32,
    ) -> None:
        super().__init__()
        refuse("MultiheadAttention", add_bias_kv=add_bias_kv, add_zero_attn=add_zero_attn)
        if embed_dim % num_heads:
            raise ValueError(f"embed_dim, {embed_dim}, must be a multiple of num_heads, {num_heads}.")
        self.embed_dim, self.num_heads, self.dropout, self.batch_first = embed_dim, num_heads, dropout, batch_first
        widths = embed_dim, kdim or embed_dim, vdim or embed_dim
        self._joined = len(set(widths)) == 1
        if self._joined:
            self.in_proj_weight = new_parameter("xavier_uniform", (3 * embed_dim, embed_dim), dtype)
        else:
            self.q_proj_weight, self.k_proj_weight, self.v_proj_weight = (
                new_parameter("xavier_uniform", (embed_dim, width), dtype) for width in widths
            )
        self.in_proj_bias = new_parameter(0, 3 * embed_dim, dtype) if has_bias else None
        self.out_proj = Dense(embed_dim, embed_dim, has_bias=has_bias, dtype=dtype)

    def construct(
        self,
        query: Tensor,
        key: Tensor,
        value: Tensor,
        key_padding_mask: Tensor | None = None,
        need_weights: bool = True,
        attn_mask: Tensor | None = None,
        average_attn_weights: bool = True,
    ) -> tuple[Tensor, ...]:
        matrices = (
            self.in_proj_weight.chunk(3)
            if self._joined
            else (self.q_proj_weight, self.k_proj_weight, self.v_proj_weight)
        )
        biases = [None] * 3 if self.in_proj_bias is None else self.in_proj_bias.chunk(3)
        projected = map(ops.linear, (query, key, value), matrices, biases)
        query, key, value = (split_heads(x, self.num_heads, self.batch_first) for x in projected)
        weights = ops.attention_weights(query, key, mask=self._mask(key_padding_mask, attn_mask, ops.dtype(query)))
        weights = ops.dropout(weights, self.dropout if self.training else 0.0)
        output = self.out_proj(merge_heads(weights @ value, self.batch_first))
        return (output, weights.mean(1) if average_attn_weights else weights) if need_weights else (output,)

    def _mask(self, padding: Tensor | None, pairs: Tensor | None, dtype: dtypes.DType) -> Tensor | None:
        parts = [] if padding is None else [hiding_bias(padding, dtype)[:, None, None]]
        if pairs is not None:
            pairs = hiding_bias(pairs, dtype)
            parts.append(pairs.reshape(-1, self.num_heads, *pairs.shape[1:]) if pairs.ndim == 3 else pairs)
        return sum(parts[1:], parts[0]) if parts else None


class _TransformerLayer(Cell):
    _decodes = False

    def __init__(
        self,
        d_model: int,
        nhead: int,
        dim_feedforward: int = 2048,
        dropout: float = 0.1,
        activation: Cell | Callable[[Tensor], Tensor] | str = "relu",
        layer_norm_eps: float = 1e-5,
        batch_first: bool = False,
        norm_first: bool = False,
        dtype: DTypeLike = float32,
    ) -> None:
        super().__init__()
        self.self_attn = MultiheadAttention(d_model, nhead, dropout, batch_first=batch_first, dtype=dtype)
        if self._decodes:
            self.multihead_attn = MultiheadAttention(d_model, nhead, dropout, batch_first=batch_first, dtype=dtype)
        self.dense1 = Dense(d_model, dim_feedforward, dtype=dtype)
        self.dense2 = Dense(dim_feedforward, d_model, dtype=dtype)
        self.norm1 = LayerNorm((d_model,), epsilon=layer_norm_eps, dtype=dtype)
        self.norm2 = LayerNorm((d_model,), epsilon=layer_norm_eps, dtype=dtype)
        if self._decodes:
            self.norm3 = LayerNorm((d_model,), epsilon=layer_norm_eps, dtype=dtype)
        if isinstance(activation, str):
            activation = (
                ReLU() if choice(self.cls_name, "activation", activation, ("relu", "gelu")) == "relu" else GELU(False)
            )
        self.dropout, self.norm_first, self.activation = Dropout(p=dropout), norm_first, activation

    def _residual(self, x: Tensor, norm: Cell, block: Callable[[Tensor], Tensor]) -> Tensor:
        return x + self.dropout(block(norm(x))) if self.norm_first else norm(x + self.dropout(block(x)))

    def _self_attend(self, x: Tensor, mask: Tensor | None, padding: Tensor | None) -> Tensor:
        return self._residual(x, self.norm1, lambda y: self.self_attn(y, y, y, padding, False, mask)[0])

    def _feed_forward(self, x: Tensor) -> Tensor:
        return self.dense2(self.dropout(self.activation(self.dense1(x))))


class TransformerEncoderLayer(_TransformerLayer):
    """Self-attention and a feed-forward network, each with a residual and layer normalization."""

    def construct(
        self, src: Tensor, src_mask: Tensor | None = None, src_key_padding_mask: Tensor | None = None
    ) -> Tensor:
        return self._residual(self._self_attend(src, src_mask, src_key_padding_mask), self.norm2, self._feed_forward)


class TransformerDecoderLayer(_TransformerLayer):
    """An encoder layer that also attends to `memory`, the encoder's output."""

    _decodes = True

    def construct(
        self,
        tgt: Tensor,
        memory: Tensor,
        tgt_mask: Tensor | None = None,
        memory_mask: Tensor | None = None,
        tgt_key_padding_mask: Tensor | None = None,
        memory_key_padding_mask: Tensor | None = None,
    ) -> Tensor:
        def recall(x: Tensor) -> Tensor:
            return self.multihead_attn(x, memory, memory, memory_key_padding_mask, False, memory_mask)[0]

        x = self._residual(self._self_attend(tgt, tgt_mask, tgt_key_padding_mask), self.norm2, recall)
        return self._residual(x, self.norm3, self._feed_forward)


class _Stack(Cell):
    def __init__(self, layer: Cell, num_layers: int, norm: Cell | None) -> None:
        super().__init__()
        self.layers = CellList([copy.deepcopy(layer) for _ in range(num_layers)])
        self.num_layers, self.norm = num_layers, norm

    def construct(self, x: Tensor, *context: Tensor | None, **masks: Tensor | None) -> Tensor:
        for layer in self.layers:
            x = layer(x, *context, **masks)
        return x if self.norm is None else self.norm(x)


class TransformerEncoder(_Stack):
    """So many copies of an encoder layer, one after the other, and perhaps a last `norm`."""

    def __init__(self, encoder_layer: Cell, num_layers: int, norm: Cell | None = None) -> None:
        super().__init__(encoder_layer, num_layers, norm)


class TransformerDecoder(_Stack):
    """So many copies of a decoder layer, one after the other, and perhaps a last `norm`."""

    def __init__(self, decoder_layer: Cell, num_layers: int, norm: Cell | None = None) -> None:
        super().__init__(decoder_layer, num_layers, norm)


class Transformer(Cell):
    """An encoder and a decoder, each ending in a layer normalization."""

    def __init__(
        self, d_model: int = 512, nhead: int = 8, num_encoder_layers: int = 6, num_decoder_layers: int = 6,
        dim_feedforward: int = 2048, dropout: float = 0.1, activation: str | Callable[[Tensor], Tensor] = "relu",
        custom_encoder: Cell | None = None, custom_decoder: Cell | None = None, layer_norm_eps: float = 1e-5,
        batch_first: bool = False, norm_first: bool = False, dtype: DTypeLike = float32,
    ) -> None:  # fmt: skip
        super().__init__()
        layer = d_model, nhead, dim_feedforward, dropout, activation, layer_norm_eps, batch_first, norm_first, dtype
        first, second = (LayerNorm((d_model,), epsilon=layer_norm_eps, dtype=dtype) for _ in range(2))
        self.encoder = custom_encoder or TransformerEncoder(TransformerEncoderLayer(*layer), num_encoder_layers, first)
        self.decoder = custom_decoder or TransformerDecoder(TransformerDecoderLayer(*layer), num_decoder_layers, second)
        self.d_model, self.nhead, self.batch_first = d_model, nhead, batch_first
        for weight in self.get_parameters():
            if weight.ndim > 1:
                weight.set_data(initializer("xavier_uniform", weight.shape, weight.dtype))

    def construct(
        self, src: Tensor, tgt: Tensor, src_mask: Tensor | None = None, tgt_mask: Tensor | None = None,
        memory_mask: Tensor | None = None, src_key_padding_mask: Tensor | None = None,
        tgt_key_padding_mask: Tensor | None = None, memory_key_padding_mask: Tensor | None = None,
    ) -> Tensor:  # fmt: skip
        memory = self.encoder(src, src_mask, src_key_padding_mask)
        return self.decoder(tgt, memory, tgt_mask, memory_mask, tgt_key_padding_mask, memory_key_padding_mask)
