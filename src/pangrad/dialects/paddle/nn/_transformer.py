"""Attention and Transformers. Inputs are batch-major; a boolean or integer mask keeps the places where it is true."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import ClassVar, NamedTuple

from pangrad import ops
from pangrad.core import dtypes
from pangrad.core.trees import Tree
from pangrad.dialects.paddle._tensor import Tensor, own
from pangrad.dialects.paddle.nn import functional as F
from pangrad.dialects.paddle.nn._base import Layer
from pangrad.dialects.paddle.nn._containers import LayerList
from pangrad.dialects.paddle.nn._dropout import Dropout
from pangrad.dialects.paddle.nn._linear import Linear
from pangrad.dialects.paddle.nn._normalization import LayerNorm
from pangrad.dialects.paddle.nn._parameters import Attr
from pangrad.nn.functional.sequences import causal_mask, merge_heads, split_heads
from pangrad.ops.signatures import DTypeLike

_HIDDEN = -1e9  # finite, so a row that is hidden whole attends evenly


def _convert_attention_mask(attn_mask: Tensor | None, dtype: DTypeLike) -> Tensor | None:
    """A mask as numbers to add to the scores. Programs import this, despite its name."""
    if attn_mask is None:
        return None
    numbers = ops.astype(attn_mask, dtypes.as_dtype(dtype), copy=False)
    return numbers if dtypes.is_floating(ops.dtype(attn_mask)) else (1 - numbers) * _HIDDEN


class MultiHeadAttention(Layer):
    """Attention in `num_heads` heads over (batch, length, embed_dim). Keys and values default to the queries.

    MultiHeadAttention(64, 4)(x, attn_mask=mask)  # the mask broadcasts to (batch, heads, length, length)
    """

    class Cache(NamedTuple):
        """The keys and values so far, to which each call adds."""

        k: Tensor
        v: Tensor

    class StaticCache(NamedTuple):
        """Keys and values that stay the same for every call."""

        k: Tensor
        v: Tensor

    def __init__(
        self,
        embed_dim: int,
        num_heads: int,
        dropout: float = 0.0,
        kdim: int | None = None,
        vdim: int | None = None,
        need_weights: bool = False,
        weight_attr: Attr = None,
        bias_attr: Attr = None,
    ) -> None:
        super().__init__()
        if embed_dim % num_heads:
            raise ValueError(f"num_heads must divide embed_dim, {embed_dim}, but is {num_heads}.")
        self.embed_dim, self.num_heads, self.head_dim = embed_dim, num_heads, embed_dim // num_heads
        self.dropout, self.need_weights = dropout, need_weights
        self.q_proj = Linear(embed_dim, embed_dim, weight_attr, bias_attr)
        self.k_proj = Linear(kdim or embed_dim, embed_dim, weight_attr, bias_attr)
        self.v_proj = Linear(vdim or embed_dim, embed_dim, weight_attr, bias_attr)
        self.out_proj = Linear(embed_dim, embed_dim, weight_attr, bias_attr)

    def compute_kv(self, key: Tensor, value: Tensor) -> tuple[Tensor, Tree]:
        return split_heads(self.k_proj(key), self.num_heads), split_heads(self.v_proj(value), self.num_heads)

    def gen_cache(self, key: Tensor, value: Tensor | None = None, type: type = Cache) -> Tree:
        if type is self.StaticCache:
            return self.StaticCache(*self.compute_kv(key, key if value is None else value))
        if value is None:
            key = value = own(
                ops.zeros((len(key), self.num_heads, 0, self.head_dim), dtype=ops.dtype(key), device=ops.device(key))
            )
        return self.Cache(key, value)

    def forward(
        self,
        query: Tensor,
        key: Tensor | None = None,
        value: Tensor | None = None,
        attn_mask: Tensor | None = None,
        cache: Tree | None = None,
    ) -> Tree:
        q = split_heads(self.q_proj(query), self.num_heads)
        if isinstance(cache, self.StaticCache):
            k, v = cache
        else:
            k, v = self.compute_kv(query if key is None else key, query if value is None else value)
        if isinstance(cache, self.Cache):
            k, v = cache = self.Cache(ops.concat([cache.k, k], axis=2), ops.concat([cache.v, v], axis=2))
        attn_mask = _convert_attention_mask(attn_mask, ops.dtype(q))
        rate, extras = self.dropout * self.training, [] if cache is None else [cache]
        if self.need_weights:
            weights = ops.dropout(ops.attention_weights(q, k, mask=attn_mask), rate)
            attended, extras = weights @ v, [weights, *extras]
        else:
            attended = ops.attend(q, k, v, mask=attn_mask, dropout=rate)
        output = self.out_proj(merge_heads(attended))
        return (output, *extras) if extras else output


def _for_each(attr: Attr | Sequence[Attr], parts: int) -> Sequence[Attr]:
    return [attr] * parts if isinstance(attr, str) or not isinstance(attr, Sequence) else attr


class _Block(Layer):
    """Attentions, then a feed-forward network, each with a residual path and a normalization."""

    _attends_to_memory: ClassVar[bool] = False

    def __init__(
        self,
        d_model: int,
        nhead: int,
        dim_feedforward: int,
        dropout: float = 0.1,
        activation: str = "relu",
        attn_dropout: float | None = None,
        act_dropout: float | None = None,
        normalize_before: bool = False,
        weight_attr: Attr | Sequence[Attr] = None,
        bias_attr: Attr | Sequence[Attr] = None,
        layer_norm_eps: float = 1e-5,
    ) -> None:
        super().__init__()
        self._config = (
            d_model,
            nhead,
            dim_feedforward,
            dropout,
            activation,
            attn_dropout,
            act_dropout,
            normalize_before,
            weight_attr,
            bias_attr,
            layer_norm_eps,
        )
        self.normalize_before, self._activation = normalize_before, activation
        parts = 3 if self._attends_to_memory else 2
        weights, biases = _for_each(weight_attr, parts), _for_each(bias_attr, parts)
        rate = dropout if attn_dropout is None else attn_dropout
        self.self_attn = MultiHeadAttention(d_model, nhead, rate, weight_attr=weights[0], bias_attr=biases[0])
        if self._attends_to_memory:
            self.cross_attn = MultiHeadAttention(d_model, nhead, rate, weight_attr=weights[1], bias_attr=biases[1])
        self.linear1 = Linear(d_model, dim_feedforward, weights[-1], biases[-1])
        self.dropout = Dropout(dropout if act_dropout is None else act_dropout)
        self.linear2 = Linear(dim_feedforward, d_model, weights[-1], biases[-1])
        self.norm1, self.norm2 = LayerNorm(d_model, layer_norm_eps), LayerNorm(d_model, layer_norm_eps)
        if self._attends_to_memory:
            self.norm3 = LayerNorm(d_model, layer_norm_eps)
        self.dropout1, self.dropout2 = Dropout(dropout), Dropout(dropout)
        if self._attends_to_memory:
            self.dropout3 = Dropout(dropout)

    def _residual(
        self, norm: Layer, dropout: Layer, x: Tensor, branch: Callable[..., Tree], *args: object
    ) -> tuple[Tensor, Tree]:
        """The sum, and the branch's cache if it has one."""
        change = branch(norm(x) if self.normalize_before else x, *args)
        change, cache = change if isinstance(change, tuple) else (change, None)
        x = x + dropout(change)
        return x if self.normalize_before else norm(x), cache

    def _feed_forward(self, x: Tensor) -> Tensor:
        return self.linear2(self.dropout(getattr(F, self._activation)(self.linear1(x))))


class TransformerEncoderLayer(_Block):
    """Self-attention, then a feed-forward network, each with a residual path and a normalization."""

    def forward(self, src: Tensor, src_mask: Tensor | None = None, cache: Tree | None = None) -> Tree:
        x, cache = self._residual(self.norm1, self.dropout1, src, self.self_attn, None, None, src_mask, cache)
        x, _ = self._residual(self.norm2, self.dropout2, x, self._feed_forward)
        return x if cache is None else (x, cache)

    def gen_cache(self, src: Tensor) -> Tree:
        return self.self_attn.gen_cache(src)


class TransformerDecoderLayer(_Block):
    """A `TransformerEncoderLayer` that also attends to the encoder's output, `memory`."""

    _attends_to_memory = True

    def forward(
        self,
        tgt: Tensor,
        memory: Tensor,
        tgt_mask: Tensor | None = None,
        memory_mask: Tensor | None = None,
        cache: Tree | None = None,
    ) -> Tree:
        growing, static = cache or (None, None)
        x, growing = self._residual(self.norm1, self.dropout1, tgt, self.self_attn, None, None, tgt_mask, growing)
        x, static = self._residual(self.norm2, self.dropout2, x, self.cross_attn, memory, memory, memory_mask, static)
        x, _ = self._residual(self.norm3, self.dropout3, x, self._feed_forward)
        return x if cache is None else (x, (growing, static))

    def gen_cache(self, memory: Tensor) -> Tree:
        return self.self_attn.gen_cache(memory), self.cross_attn.gen_cache(
            memory, memory, MultiHeadAttention.StaticCache
        )


class _Blocks(Layer):
    """The first block, and others that are built like it but start from weights of their own."""

    def __init__(self, first: _Block, num_layers: int, norm: Layer | None) -> None:
        super().__init__()
        self.layers = LayerList([first, *(type(first)(*first._config) for _ in range(num_layers - 1))])
        self.num_layers, self.norm = num_layers, norm

    def _run(self, x: Tensor, cache: Tree, *args: object) -> Tree:
        caches = []
        for place, layer in enumerate(self.layers):
            if cache is None:
                x = layer(x, *args)
            else:
                x, grown = layer(x, *args, cache[place])
                caches.append(grown)
        x = x if self.norm is None else self.norm(x)
        return x if cache is None else (x, caches)

    def gen_cache(self, source: Tensor) -> list[Tree]:
        return [layer.gen_cache(source) for layer in self.layers]


class TransformerEncoder(_Blocks):
    """`num_layers` layers built like `encoder_layer`, and then `norm`."""

    def __init__(self, encoder_layer: _Block, num_layers: int, norm: Layer | None = None) -> None:
        super().__init__(encoder_layer, num_layers, norm)

    def forward(self, src: Tensor, src_mask: Tensor | None = None, cache: Tree | None = None) -> Tree:
        return self._run(src, cache, src_mask)


class TransformerDecoder(_Blocks):
    """`num_layers` layers built like `decoder_layer`, and then `norm`."""

    def __init__(self, decoder_layer: _Block, num_layers: int, norm: Layer | None = None) -> None:
        super().__init__(decoder_layer, num_layers, norm)

    def forward(
        self,
        tgt: Tensor,
        memory: Tensor,
        tgt_mask: Tensor | None = None,
        memory_mask: Tensor | None = None,
        cache: Tree | None = None,
    ) -> Tree:
        return self._run(tgt, cache, memory, tgt_mask, memory_mask)


class Transformer(Layer):
    """An encoder and a decoder, for sequences of (batch, length, d_model)."""

    def __init__(
        self,
        d_model: int = 512,
        nhead: int = 8,
        num_encoder_layers: int = 6,
        num_decoder_layers: int = 6,
        dim_feedforward: int = 2048,
        dropout: float = 0.1,
        activation: str = "relu",
        attn_dropout: float | None = None,
        act_dropout: float | None = None,
        normalize_before: bool = False,
        weight_attr: Attr | Sequence[Attr] = None,
        bias_attr: Attr | Sequence[Attr] = None,
        custom_encoder: Layer | None = None,
        custom_decoder: Layer | None = None,
    ) -> None:
        super().__init__()
        self.d_model, self.nhead = d_model, nhead
        config = (
            d_model,
            nhead,
            dim_feedforward,
            dropout,
            activation,
            attn_dropout,
            act_dropout,
            normalize_before,
            weight_attr,
            bias_attr,
        )
        self.encoder = custom_encoder or TransformerEncoder(
            TransformerEncoderLayer(*config), num_encoder_layers, LayerNorm(d_model)
        )
        self.decoder = custom_decoder or TransformerDecoder(
            TransformerDecoderLayer(*config), num_decoder_layers, LayerNorm(d_model)
        )

    def forward(
        self,
        src: Tensor,
        tgt: Tensor,
        src_mask: Tensor | None = None,
        tgt_mask: Tensor | None = None,
        memory_mask: Tensor | None = None,
    ) -> Tree:
        return self.decoder(tgt, self.encoder(src, src_mask=src_mask), tgt_mask=tgt_mask, memory_mask=memory_mask)

    def generate_square_subsequent_mask(self, length: int) -> Tensor:
        return own(causal_mask(int(length)))
