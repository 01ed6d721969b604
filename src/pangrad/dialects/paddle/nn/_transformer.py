"""Attention and Transformers. Inputs are batch-major; a boolean or integer mask keeps the places where it is true."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, ClassVar, NamedTuple

from pangrad import ops
from pangrad.core import dtypes
from pangrad.dialects.paddle._tensor import Tensor, own
from pangrad.dialects.paddle.nn import functional as F
from pangrad.dialects.paddle.nn._layer import Layer, LayerList
from pangrad.dialects.paddle.nn._stateless import LAYERS
from pangrad.dialects.paddle.nn._weighted import LayerNorm, Linear
from pangrad.nn.functional.sequences import causal_mask, merge_heads, split_heads

_HIDDEN = -1e9  # finite, so a row that is hidden whole attends evenly


class MultiHeadAttention(Layer):
    class Cache(NamedTuple):
        """The keys and values so far, to which each call adds."""

        k: Any
        v: Any

    class StaticCache(NamedTuple):
        """Keys and values that stay the same for every call."""

        k: Any
        v: Any

    def __init__(
        self,
        embed_dim: int,
        num_heads: int,
        dropout: float = 0.0,
        kdim: int | None = None,
        vdim: int | None = None,
        need_weights: bool = False,
        weight_attr: Any = None,
        bias_attr: Any = None,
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

    def compute_kv(self, key: Tensor, value: Tensor) -> tuple[Any, Any]:
        return split_heads(self.k_proj(key), self.num_heads), split_heads(self.v_proj(value), self.num_heads)

    def gen_cache(self, key: Tensor, value: Any = None, type: Any = Cache) -> Any:
        if type is self.StaticCache:
            return self.StaticCache(*self.compute_kv(key, value))
        if value is None:
            key = value = own(
                ops.zeros((len(key), self.num_heads, 0, self.head_dim), dtype=ops.dtype(key), device=ops.device(key))
            )
        return self.Cache(key, value)

    def forward(
        self, query: Tensor, key: Any = None, value: Any = None, attn_mask: Any = None, cache: Any = None
    ) -> Any:
        q = split_heads(self.q_proj(query), self.num_heads)
        if isinstance(cache, self.StaticCache):
            k, v = cache
        else:
            k, v = self.compute_kv(query if key is None else key, query if value is None else value)
        if isinstance(cache, self.Cache):
            k, v = cache = self.Cache(ops.concat([cache.k, k], axis=2), ops.concat([cache.v, v], axis=2))
        if attn_mask is not None:
            additive = dtypes.is_floating(ops.dtype(attn_mask))
            attn_mask = ops.astype(attn_mask, ops.dtype(q), copy=False)
            attn_mask = attn_mask if additive else (1 - attn_mask) * _HIDDEN
        rate, extras = self.dropout * self.training, [] if cache is None else [cache]
        if self.need_weights:
            weights = ops.dropout(ops.attention_weights(q, k, mask=attn_mask), rate)
            attended, extras = weights @ v, [weights, *extras]
        else:
            attended = ops.attend(q, k, v, mask=attn_mask, dropout=rate)
        output = self.out_proj(merge_heads(attended))
        return (output, *extras) if extras else output


class _Block(Layer):
    """Attentions, then a feed-forward network, each with a residual path and a normalization."""

    _attentions: ClassVar[tuple[str, ...]]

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
        weight_attr: Any = None,
        bias_attr: Any = None,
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
        parts = len(self._attentions) + 1
        weights, biases = (
            attr if isinstance(attr, list | tuple) else [attr] * parts for attr in (weight_attr, bias_attr)
        )
        for place, name in enumerate(self._attentions):
            rate = dropout if attn_dropout is None else attn_dropout
            setattr(
                self,
                name,
                MultiHeadAttention(d_model, nhead, rate, weight_attr=weights[place], bias_attr=biases[place]),
            )
        self.linear1 = Linear(d_model, dim_feedforward, weights[-1], biases[-1])
        self.dropout = LAYERS["Dropout"](dropout if act_dropout is None else act_dropout)
        self.linear2 = Linear(dim_feedforward, d_model, weights[-1], biases[-1])
        for part in range(1, parts + 1):
            setattr(self, f"norm{part}", LayerNorm(d_model, layer_norm_eps))
        for part in range(1, parts + 1):
            setattr(self, f"dropout{part}", LAYERS["Dropout"](dropout))

    def _residual(self, part: int, x: Tensor, branch: Callable[..., Any], *args: Any) -> tuple[Any, Any]:
        """The sum, and the branch's cache if it has one."""
        norm, dropout = getattr(self, f"norm{part}"), getattr(self, f"dropout{part}")
        change = branch(norm(x) if self.normalize_before else x, *args)
        change, cache = change if isinstance(change, tuple) else (change, None)
        x = x + dropout(change)
        return x if self.normalize_before else norm(x), cache

    def _feed_forward(self, x: Tensor) -> Any:
        return self.linear2(self.dropout(getattr(F, self._activation)(self.linear1(x))))


class TransformerEncoderLayer(_Block):
    _attentions = ("self_attn",)

    def forward(self, src: Tensor, src_mask: Any = None, cache: Any = None) -> Any:
        x, cache = self._residual(1, src, self.self_attn, None, None, src_mask, cache)
        x, _ = self._residual(2, x, self._feed_forward)
        return x if cache is None else (x, cache)

    def gen_cache(self, src: Tensor) -> Any:
        return self.self_attn.gen_cache(src)


class TransformerDecoderLayer(_Block):
    _attentions = ("self_attn", "cross_attn")

    def forward(
        self, tgt: Tensor, memory: Tensor, tgt_mask: Any = None, memory_mask: Any = None, cache: Any = None
    ) -> Any:
        growing, static = cache or (None, None)
        x, growing = self._residual(1, tgt, self.self_attn, None, None, tgt_mask, growing)
        x, static = self._residual(2, x, self.cross_attn, memory, memory, memory_mask, static)
        x, _ = self._residual(3, x, self._feed_forward)
        return x if cache is None else (x, (growing, static))

    def gen_cache(self, memory: Tensor) -> Any:
        return self.self_attn.gen_cache(memory), self.cross_attn.gen_cache(
            memory, memory, MultiHeadAttention.StaticCache
        )


class _Blocks(Layer):
    """The first block, and others that are built like it but start from weights of their own."""

    def __init__(self, first: _Block, num_layers: int, norm: Any) -> None:
        super().__init__()
        self.layers = LayerList([first, *(type(first)(*first._config) for _ in range(num_layers - 1))])
        self.num_layers, self.norm = num_layers, norm

    def _run(self, x: Tensor, cache: Any, *args: Any) -> Any:
        caches = []
        for place, layer in enumerate(self.layers):
            if cache is None:
                x = layer(x, *args)
            else:
                x, grown = layer(x, *args, cache[place])
                caches.append(grown)
        x = x if self.norm is None else self.norm(x)
        return x if cache is None else (x, caches)

    def gen_cache(self, source: Tensor) -> list[Any]:
        return [layer.gen_cache(source) for layer in self.layers]


class TransformerEncoder(_Blocks):
    def __init__(self, encoder_layer: _Block, num_layers: int, norm: Any = None) -> None:
        super().__init__(encoder_layer, num_layers, norm)

    def forward(self, src: Tensor, src_mask: Any = None, cache: Any = None) -> Any:
        return self._run(src, cache, src_mask)


class TransformerDecoder(_Blocks):
    def __init__(self, decoder_layer: _Block, num_layers: int, norm: Any = None) -> None:
        super().__init__(decoder_layer, num_layers, norm)

    def forward(
        self, tgt: Tensor, memory: Tensor, tgt_mask: Any = None, memory_mask: Any = None, cache: Any = None
    ) -> Any:
        return self._run(tgt, cache, memory, tgt_mask, memory_mask)


class Transformer(Layer):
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
        weight_attr: Any = None,
        bias_attr: Any = None,
        custom_encoder: Any = None,
        custom_decoder: Any = None,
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
        self, src: Tensor, tgt: Tensor, src_mask: Any = None, tgt_mask: Any = None, memory_mask: Any = None
    ) -> Any:
        return self.decoder(tgt, self.encoder(src, src_mask=src_mask), tgt_mask=tgt_mask, memory_mask=memory_mask)

    def generate_square_subsequent_mask(self, length: int) -> Any:
        return own(causal_mask(int(length)))
