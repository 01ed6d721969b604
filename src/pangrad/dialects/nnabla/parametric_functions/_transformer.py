"""Attention and the transformer, over sequences of (length, batch, features)."""

from __future__ import annotations

from collections.abc import Mapping

from pangrad.core.errors import ShapeError
from pangrad.dialects.nnabla import functions as F
from pangrad.dialects.nnabla._definitions import Array
from pangrad.dialects.nnabla.parameter import parameter_scope
from pangrad.dialects.nnabla.parametric_functions._layers import Init, Rng, Transform, affine, glorot, layer, trainable
from pangrad.dialects.nnabla.parametric_functions._normalization import layer_normalization


@layer("multi_head_attention")
def multi_head_attention(
    query: Array, key: Array, value: Array, num_heads: int = 12, dropout: float = 0.0, k_embed_dim: int | None = None,
    v_embed_dim: int | None = None, out_dim: int | None = None, rng: Rng = None, with_bias: bool = True,
    add_attn_bias: bool = False, additive_mask: Array | None = None, key_padding_mask: Array | None = None,
    fix_parameters: bool = False, param_init: Mapping[str, Init] | None = None,
) -> tuple[Array, Array]:  # fmt: skip
    """`F.multi_head_attention` with learned projections. `param_init` has initializers by name, such as "q_weight"."""
    keys, values, given = k_embed_dim or query.shape[2], v_embed_dim or value.shape[2], param_init or {}
    shapes = {"q": (query.shape[2], keys), "k": (key.shape[2], keys), "v": (value.shape[2], values)}
    shapes["out"] = values, out_dim or values
    params = {}

    def learn(name: str, shape: tuple[int, ...], fans: tuple[int, int] | None) -> None:
        initializer = glorot(given.get(name), *fans, (), rng) if fans else given.get(name)
        params[name] = trainable(name, shape, initializer, fix_parameters)

    for name, shape in shapes.items():
        learn(f"{name}_weight", shape, shape)
    for name, shape in shapes.items() if with_bias else ():
        learn(f"{name}_bias", shape[1:], None)
    for name, size in {"k": keys, "v": values}.items() if add_attn_bias else ():
        learn(f"attn_bias_{name}", (1, 1, size), (size, 1))
    masks = {"additive_mask": additive_mask, "key_padding_mask": key_padding_mask}
    return F.multi_head_attention(query, key, value, num_heads, dropout=dropout, **params, **masks)


class _Sublayers:
    """What an encoder's layer and a decoder's are made of. Each is added to its input, and then normalized."""

    def __init__(self, prefix: str, heads: int, dropout: float, extra_key: bool, rng: Rng, fixed: bool) -> None:
        self._prefix, self._heads, self._dropout, self._extra_key = prefix, heads, dropout, extra_key
        self._rng, self._fixed, self._count = rng, fixed, 0

    def attend(self, name: str, x: Array, memory: Array, additive_mask: Array, padding_mask: Array) -> Array:
        with parameter_scope(name):
            attended, _ = multi_head_attention(
                x, memory, memory, self._heads, rng=self._rng, add_attn_bias=self._extra_key,
                additive_mask=additive_mask, key_padding_mask=padding_mask, fix_parameters=self._fixed,
            )  # fmt: skip
        return self._added(x, attended)

    def feed_forward(self, x: Array, hidden: int, width: int, activation: Transform | None) -> Array:
        inner = self._dropped((activation or F.relu)(self._affine(x, hidden, 1)))
        return self._added(x, self._affine(inner, width, 2))

    def _affine(self, x: Array, width: int, number: int) -> Array:
        with parameter_scope(f"{self._prefix}_affine{number}"):
            return affine(x, width, 2, fix_parameters=self._fixed, rng=self._rng)

    def _dropped(self, x: Array) -> Array:
        return F.dropout(x, self._dropout) if self._dropout > 0 else x

    def _added(self, x: Array, change: Array) -> Array:
        self._count += 1
        with parameter_scope(f"{self._prefix}_layer_norm{self._count}"):
            return layer_normalization(x + self._dropped(change), (0, 1), fix_parameters=self._fixed)


@layer("transformer_encode")
def transformer_encode(
    src: Array, embed_dim: int, num_heads: int, dim_feedforward: int = 2048, dropout: float = 0.1,
    activation: Transform | None = None, src_additive_mask: Array | None = None,
    src_key_padding_mask: Array | None = None, rng: Rng = None, add_attn_bias: bool = False,
    fix_parameters: bool = False,
) -> Array:  # fmt: skip
    """One layer of an encoder: attention to itself, then two affine layers. The activation is ReLU by default."""
    sublayers = _Sublayers("enc", num_heads, dropout, add_attn_bias, rng, fix_parameters)
    src = sublayers.attend("src_self_attn", src, src, src_additive_mask, src_key_padding_mask)
    return sublayers.feed_forward(src, dim_feedforward, embed_dim, activation)


@layer("transformer_decode")
def transformer_decode(
    tgt: Array, memory: Array, embed_dim: int, num_heads: int, dim_feedforward: int = 2048, dropout: float = 0.1,
    activation: Transform | None = None, tgt_additive_mask: Array | None = None,
    memory_additive_mask: Array | None = None, tgt_key_padding_mask: Array | None = None,
    memory_key_padding_mask: Array | None = None, rng: Rng = None, add_attn_bias: bool = False,
    fix_parameters: bool = False,
) -> Array:  # fmt: skip
    """One layer of a decoder: attention to itself and to the encoder's `memory`, then two affine layers."""
    sublayers = _Sublayers("dec", num_heads, dropout, add_attn_bias, rng, fix_parameters)
    tgt = sublayers.attend("tgt_self_attn", tgt, tgt, tgt_additive_mask, tgt_key_padding_mask)
    tgt = sublayers.attend("tgt_memory_attn", tgt, memory, memory_additive_mask, memory_key_padding_mask)
    return sublayers.feed_forward(tgt, dim_feedforward, embed_dim, activation)


@layer("transformer")
def transformer(
    src: Array, tgt: Array, embed_dim: int = 512, num_heads: int = 8, num_encoder_layers: int = 6,
    num_decoder_layers: int = 6, dim_feedforward: int = 2048, dropout: float = 0.1,
    activation: Transform | None = None, src_additive_mask: Array | None = None,
    tgt_additive_mask: Array | None = None, memory_additive_mask: Array | None = None,
    src_key_padding_mask: Array | None = None, tgt_key_padding_mask: Array | None = None,
    memory_key_padding_mask: Array | None = None, rng: Rng = None, add_attn_bias: bool = False,
    fix_parameters: bool = False,
) -> Array:  # fmt: skip
    """An encoder of `src`, and a decoder of `tgt` that attends to it."""
    if not src.shape[1:] == tgt.shape[1:] == (src.shape[1], embed_dim):
        raise ShapeError(f"{src.shape} and {tgt.shape} must both be (length, batch, {embed_dim}), with one batch size.")
    sizes, last = (embed_dim, num_heads, dim_feedforward, dropout, activation), (rng, add_attn_bias, fix_parameters)
    masks = tgt_additive_mask, memory_additive_mask, tgt_key_padding_mask, memory_key_padding_mask
    for number in range(num_encoder_layers):
        with parameter_scope(f"encoder{number:02d}"):
            src = transformer_encode(src, *sizes, src_additive_mask, src_key_padding_mask, *last)
    for number in range(num_decoder_layers):
        with parameter_scope(f"decoder{number:02d}"):
            tgt = transformer_decode(tgt, src, *sizes, *masks, *last)
    return tgt
