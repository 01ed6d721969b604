"""Multi-head attention and the Transformer's layers."""

from __future__ import annotations

import copy
from collections.abc import Callable
from typing import Any

from pangrad import ops
from pangrad.dialects.mindspore._arguments import choice, refuse
from pangrad.dialects.mindspore.nn._cell import Cell
from pangrad.dialects.mindspore.nn._containers import CellList
from pangrad.dialects.mindspore.nn._layers import Dense, Dropout, new_parameter
from pangrad.dialects.mindspore.nn._normalization import LayerNorm
from pangrad.dialects.mindspore.nn._stateless import get_activation
from pangrad.nn.functional.sequences import hiding_bias, merge_heads, split_heads


class MultiheadAttention(Cell):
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
    ) -> None:
        super().__init__()
        refuse("MultiheadAttention", add_bias_kv=add_bias_kv, add_zero_attn=add_zero_attn)
        if embed_dim % num_heads:
            raise ValueError(f"embed_dim, {embed_dim}, must be a multiple of num_heads, {num_heads}.")
        self.embed_dim, self.num_heads, self.dropout, self.batch_first = embed_dim, num_heads, dropout, batch_first
        widths = {"q": embed_dim, "k": kdim or embed_dim, "v": vdim or embed_dim}
        self._joined = len(set(widths.values())) == 1
        if self._joined:
            self.in_proj_weight = new_parameter("xavier_uniform", (3 * embed_dim, embed_dim))
        else:
            for part, width in widths.items():
                setattr(self, f"{part}_proj_weight", new_parameter("xavier_uniform", (embed_dim, width)))
        self.in_proj_bias = new_parameter(0, 3 * embed_dim) if has_bias else None
        self.out_proj = Dense(embed_dim, embed_dim, has_bias=has_bias)

    def construct(
        self,
        query: Any,
        key: Any,
        value: Any,
        key_padding_mask: Any = None,
        need_weights: bool = True,
        attn_mask: Any = None,
        average_attn_weights: bool = True,
    ) -> tuple[Any, ...]:
        matrices = self.in_proj_weight.chunk(3) if self._joined else [getattr(self, f"{x}_proj_weight") for x in "qkv"]
        biases = [None] * 3 if self.in_proj_bias is None else self.in_proj_bias.chunk(3)
        projected = map(ops.linear, (query, key, value), matrices, biases)
        query, key, value = (split_heads(x, self.num_heads, self.batch_first) for x in projected)
        weights = ops.attention_weights(query, key, mask=self._mask(key_padding_mask, attn_mask, ops.dtype(query)))
        weights = ops.dropout(weights, self.dropout if self.training else 0.0)
        output = self.out_proj(merge_heads(weights @ value, self.batch_first))
        return (output, weights.mean(1) if average_attn_weights else weights) if need_weights else (output,)

    def _mask(self, padding: Any, pairs: Any, dtype: Any) -> Any:
        parts = [] if padding is None else [hiding_bias(padding, dtype)[:, None, None]]
        if pairs is not None:
            pairs = hiding_bias(pairs, dtype)
            parts.append(pairs.reshape(-1, self.num_heads, *pairs.shape[1:]) if pairs.ndim == 3 else pairs)
        return sum(parts) if parts else None


class _TransformerLayer(Cell):
    _attentions: tuple[str, ...]

    def __init__(
        self,
        d_model: int,
        nhead: int,
        dim_feedforward: int = 2048,
        dropout: float = 0.1,
        activation: Any = "relu",
        layer_norm_eps: float = 1e-5,
        batch_first: bool = False,
        norm_first: bool = False,
    ) -> None:
        super().__init__()
        for name in self._attentions:
            setattr(self, name, MultiheadAttention(d_model, nhead, dropout, batch_first=batch_first))
        self.dense1, self.dense2 = Dense(d_model, dim_feedforward), Dense(dim_feedforward, d_model)
        for number in range(1, len(self._attentions) + 2):
            setattr(self, f"norm{number}", LayerNorm((d_model,), epsilon=layer_norm_eps))
        if isinstance(activation, str):
            activation = get_activation(choice(self.cls_name, "activation", activation, ("relu", "gelu")))
        self.dropout, self.norm_first, self.activation = Dropout(p=dropout), norm_first, activation

    def _residual(self, x: Any, norm: Cell, block: Callable[[Any], Any]) -> Any:
        return x + self.dropout(block(norm(x))) if self.norm_first else norm(x + self.dropout(block(x)))

    def _self_attend(self, x: Any, mask: Any, padding: Any) -> Any:
        return self._residual(x, self.norm1, lambda y: self.self_attn(y, y, y, padding, False, mask)[0])

    def _feed_forward(self, x: Any) -> Any:
        return self.dense2(self.dropout(self.activation(self.dense1(x))))


class TransformerEncoderLayer(_TransformerLayer):
    _attentions = ("self_attn",)

    def construct(self, src: Any, src_mask: Any = None, src_key_padding_mask: Any = None) -> Any:
        return self._residual(self._self_attend(src, src_mask, src_key_padding_mask), self.norm2, self._feed_forward)


class TransformerDecoderLayer(_TransformerLayer):
    _attentions = ("self_attn", "multihead_attn")

    def construct(
        self,
        tgt: Any,
        memory: Any,
        tgt_mask: Any = None,
        memory_mask: Any = None,
        tgt_key_padding_mask: Any = None,
        memory_key_padding_mask: Any = None,
    ) -> Any:
        def recall(x: Any) -> Any:
            return self.multihead_attn(x, memory, memory, memory_key_padding_mask, False, memory_mask)[0]

        x = self._residual(self._self_attend(tgt, tgt_mask, tgt_key_padding_mask), self.norm2, recall)
        return self._residual(x, self.norm3, self._feed_forward)


class _Stack(Cell):
    def __init__(self, layer: Cell, num_layers: int, norm: Cell | None) -> None:
        super().__init__()
        self.layers = CellList([copy.deepcopy(layer) for _ in range(num_layers)])
        self.num_layers, self.norm = num_layers, norm

    def construct(self, x: Any, *context: Any, **masks: Any) -> Any:
        for layer in self.layers:
            x = layer(x, *context, **masks)
        return x if self.norm is None else self.norm(x)


class TransformerEncoder(_Stack):
    def __init__(self, encoder_layer: Cell, num_layers: int, norm: Cell | None = None) -> None:
        super().__init__(encoder_layer, num_layers, norm)


class TransformerDecoder(_Stack):
    def __init__(self, decoder_layer: Cell, num_layers: int, norm: Cell | None = None) -> None:
        super().__init__(decoder_layer, num_layers, norm)
