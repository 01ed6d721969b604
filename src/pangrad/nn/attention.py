"""Multi-head attention."""

from __future__ import annotations

from functools import reduce
from typing import Any

from pangrad import ops
from pangrad.core.errors import ShapeError
from pangrad.core.tensor import BaseTensor
from pangrad.nn import init
from pangrad.nn.functional.dropouts import check_rate
from pangrad.nn.functional.sequences import hiding_bias, merge_heads, split_heads
from pangrad.nn.linear import Linear
from pangrad.nn.module import Module


class MultiheadAttention(Module):
    """Queries (L, batch, embed_dim), keys (S, batch, kdim) and values (S, batch, vdim) -> (L, batch, embed_dim).

    The batch may come first or be absent. `add_bias_kv` appends a learned key and value, and `add_zero_attn` zeros.
    """

    _output_layer: Any = Linear

    def __init__(
        self, embed_dim: int, num_heads: int, dropout: float = 0.0, bias: bool = True, add_bias_kv: bool = False,
        add_zero_attn: bool = False, kdim: int | None = None, vdim: int | None = None, batch_first: bool = False,
        device: Any = None, dtype: Any = None,
    ) -> None:  # fmt: skip
        super().__init__()
        if embed_dim <= 0 or num_heads <= 0 or embed_dim % num_heads:
            raise ValueError(f"embed_dim must be a positive multiple of num_heads; got {embed_dim} and {num_heads}.")
        self.embed_dim, self.num_heads, self.head_dim = embed_dim, num_heads, embed_dim // num_heads
        self.kdim, self.vdim = kdim or embed_dim, vdim or embed_dim
        self.dropout, self.batch_first, self.add_zero_attn = check_rate(dropout), batch_first, add_zero_attn
        joined = self._qkv_same_embed_dim = self.kdim == self.vdim == embed_dim
        for name, shape, wanted in (
            ("in_proj_weight", (3 * embed_dim, embed_dim), joined),
            ("q_proj_weight", (embed_dim, embed_dim), not joined),
            ("k_proj_weight", (embed_dim, self.kdim), not joined),
            ("v_proj_weight", (embed_dim, self.vdim), not joined),
            ("in_proj_bias", (3 * embed_dim,), bias),
            ("bias_k", (1, 1, embed_dim), add_bias_kv),
            ("bias_v", (1, 1, embed_dim), add_bias_kv),
        ):
            self.register_parameter(name, self._new_parameter(*shape, device=device, dtype=dtype) if wanted else None)
        self.out_proj = self._output_layer(embed_dim, embed_dim, bias, device=device, dtype=dtype)
        self._reset_parameters()

    def _reset_parameters(self) -> None:
        for name, parameter in self.named_parameters(recurse=False):
            if name == "in_proj_bias":
                init.zeros_(parameter)
                init.zeros_(self.out_proj.bias)
            else:
                (init.xavier_uniform_ if name.endswith("weight") else init.xavier_normal_)(parameter)

    def forward(
        self,
        query: BaseTensor,
        key: BaseTensor,
        value: BaseTensor,
        key_padding_mask: BaseTensor | None = None,
        need_weights: bool = True,
        attn_mask: BaseTensor | None = None,
        average_attn_weights: bool = True,
        is_causal: bool = False,
    ) -> tuple[Any, Any]:
        """The output, and the weights (batch, L, S), for each head unless averaged. It is faster without them.

        Boolean masks HIDE the places where they are True; others are added to the scores. `key_padding_mask` is
        (batch, S), and `attn_mask` (L, S) or (batch * heads, L, S). `is_causal` hides later keys; an `attn_mask` that
        comes with it must be that same mask.
        """
        self._check(query, key, value)
        batched = ops.ndim(query) == 3
        batch_first = self.batch_first or not batched
        projected = self._project(query, key, value)
        q, k, v = (split_heads(x if batched else ops.expand_dims(x, 0), self.num_heads, batch_first) for x in projected)
        extended = self.bias_k is not None or self.add_zero_attn
        causal = is_causal and (attn_mask is None or not (extended or need_weights or key_padding_mask is not None))
        mask = self._mask(q, k, None if causal else attn_mask, key_padding_mask)
        if extended:
            k, v, mask = self._extend(k, v, mask)
        dropout, weights = self.dropout if self.training else 0.0, None
        if need_weights:
            weights = ops.dropout(ops.attention_weights(q, k, mask=mask, causal=causal, blind_rows_zero=False), dropout)
            mixed = ops.matmul(weights, v)
            weights = ops.mean(weights, axis=1) if average_attn_weights else weights
        else:
            mixed = ops.attend(q, k, v, mask=mask, causal=causal, dropout=dropout)
        output = ops.linear(merge_heads(mixed, batch_first), self.out_proj.weight, self.out_proj.bias)
        if batched:
            return output, weights
        return ops.squeeze(output, 0), None if weights is None else ops.squeeze(weights, 0)

    def _check(self, query: BaseTensor, key: BaseTensor, value: BaseTensor) -> None:
        q, k, v = map(ops.shape, (query, key, value))
        axis = 0 if self.batch_first else 1
        fits = len(q) == len(k) == len(v) in (2, 3) and k[:-1] == v[:-1] and (len(q) == 2 or q[axis] == k[axis])
        if not fits or (q[-1], k[-1], v[-1]) != (self.embed_dim, self.kdim, self.vdim):
            queries, keys = (f"batch, {length}" if self.batch_first else f"{length}, batch" for length in "LS")
            raise ShapeError(
                f"MultiheadAttention (batch_first={self.batch_first}) expects a query ({queries}, {self.embed_dim}), "
                f"a key ({keys}, {self.kdim}) and a value ({keys}, {self.vdim}), but got {q}, {k} and {v}."
            )

    def _project(self, query: BaseTensor, key: BaseTensor, value: BaseTensor) -> tuple[Any, ...]:
        thirds = [self.embed_dim] * 3
        if not self._qkv_same_embed_dim:
            weights = (self.q_proj_weight, self.k_proj_weight, self.v_proj_weight)
        elif query is key is value:
            return ops.split(ops.linear(query, self.in_proj_weight, self.in_proj_bias), thirds, axis=-1)
        else:
            weights = ops.split(self.in_proj_weight, thirds)
        biases = (None,) * 3 if self.in_proj_bias is None else ops.split(self.in_proj_bias, thirds)
        return tuple(map(ops.linear, (query, key, value), weights, biases))

    def _mask(self, q: BaseTensor, k: BaseTensor, attn_mask: BaseTensor | None, padding: BaseTensor | None) -> Any:
        """Both masks as one bias for the scores (batch, heads, L, S), or None."""
        (batch, heads, queries, _), keys, masks = ops.shape(q), ops.shape(k)[2], []
        if attn_mask is not None:
            shapes = ((queries, keys), (batch * heads, queries, keys))
            if ops.shape(attn_mask) not in shapes:
                raise ShapeError(f"attn_mask must have shape {shapes[0]} or {shapes[1]}, not {ops.shape(attn_mask)}.")
            masks.append(
                attn_mask if ops.ndim(attn_mask) == 2 else ops.reshape(attn_mask, (batch, heads, queries, keys))
            )
        if padding is not None:
            if ops.shape(padding) not in ((batch, keys), (keys,) if batch == 1 else None):
                raise ShapeError(f"key_padding_mask must have shape {(batch, keys)}, not {ops.shape(padding)}.")
            masks.append(ops.reshape(padding, (batch, 1, 1, keys)))
        return reduce(ops.add, [hiding_bias(mask, ops.dtype(q)) for mask in masks]) if masks else None

    def _extend(self, k: BaseTensor, v: BaseTensor, mask: Any) -> tuple[Any, Any, Any]:
        shape = (*ops.shape(k)[:2], 1, self.head_dim)

        def longer(x: BaseTensor, bias: BaseTensor | None) -> Any:
            learned = [] if bias is None else [ops.broadcast_to(split_heads(bias, self.num_heads), shape)]
            zeros = [ops.zeros(shape, dtype=ops.dtype(x), device=ops.device(x))] if self.add_zero_attn else []
            return ops.concat([x, *learned, *zeros], axis=2)

        if mask is not None:
            added = (self.bias_k is not None) + self.add_zero_attn
            visible = ops.zeros((*ops.shape(mask)[:-1], added), dtype=ops.dtype(mask), device=ops.device(mask))
            mask = ops.concat([mask, visible], axis=-1)
        return longer(k, self.bias_k), longer(v, self.bias_v), mask
