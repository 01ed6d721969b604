"""Multi-head attention as a function of its weights."""

from __future__ import annotations

from types import SimpleNamespace
from typing import Any

from pangrad import nn, ops
from pangrad.core.errors import UnsupportedError


class _GivenWeights(nn.MultiheadAttention):
    """The layer, around weights that belong to the caller."""

    def __init__(self, **attributes: Any) -> None:
        nn.Module.__init__(self)
        vars(self).update(attributes)


def multi_head_attention_forward(
    query: Any, key: Any, value: Any, embed_dim_to_check: int, num_heads: int, in_proj_weight: Any, in_proj_bias: Any,
    bias_k: Any, bias_v: Any, add_zero_attn: bool, dropout_p: float, out_proj_weight: Any, out_proj_bias: Any,
    training: bool = True, key_padding_mask: Any = None, need_weights: bool = True, attn_mask: Any = None,
    use_separate_proj_weight: bool = False, q_proj_weight: Any = None, k_proj_weight: Any = None,
    v_proj_weight: Any = None, static_k: Any = None, static_v: Any = None, average_attn_weights: bool = True,
    is_causal: bool = False,
) -> tuple[Any, Any]:  # fmt: skip
    if static_k is not None or static_v is not None:
        raise UnsupportedError("static_k and static_v are not supported by pangrad; use scaled_dot_product_attention.")
    layer = _GivenWeights(
        embed_dim=embed_dim_to_check, kdim=ops.shape(key)[-1], vdim=ops.shape(value)[-1], num_heads=num_heads,
        head_dim=embed_dim_to_check // num_heads, batch_first=False, training=training, dropout=dropout_p,
        _qkv_same_embed_dim=not use_separate_proj_weight, in_proj_weight=in_proj_weight, in_proj_bias=in_proj_bias,
        q_proj_weight=q_proj_weight, k_proj_weight=k_proj_weight, v_proj_weight=v_proj_weight,
        bias_k=bias_k, bias_v=bias_v, add_zero_attn=add_zero_attn,
        out_proj=SimpleNamespace(weight=out_proj_weight, bias=out_proj_bias),
    )  # fmt: skip
    return layer.forward(query, key, value, key_padding_mask, need_weights, attn_mask, average_attn_weights, is_causal)
