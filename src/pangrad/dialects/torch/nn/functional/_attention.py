"""Attention."""

from __future__ import annotations

from pangrad import ops
from pangrad.core.errors import ShapeError, UnsupportedError
from pangrad.core.tensor import BaseTensor
from pangrad.dialects.torch._autocast import NARROW
from pangrad.dialects.torch._layouts import in_order, order_of
from pangrad.dialects.torch._tensor import Tensor
from pangrad.dialects.torch.nn.functional._declaring import public
from pangrad.nn.functional.attention import Projections, multi_head_attention


@public((NARROW,))
def scaled_dot_product_attention(
    query: Tensor, key: Tensor, value: Tensor, attn_mask: Tensor | None = None, dropout_p: float = 0.0,
    is_causal: bool = False, scale: float | None = None, enable_gqa: bool = False,
) -> Tensor:  # fmt: skip
    """(..., L, E), (..., S, E), (..., S, V) -> (..., L, V). A boolean mask keeps the places where it is True.

    With `enable_gqa`, keys and values may have fewer heads (axis -3), each shared by a group of the query's.
    """
    learned_mask = isinstance(attn_mask, BaseTensor) and ops.requires_grad(attn_mask)
    fused = not (dropout_p or learned_mask) and ops.ndim(query) == 4  # in the original
    if not fused and ops.is_grad_enabled():  # its plain formula saves copies, so the operands may be written later
        query, key, value = ops.copy(query), ops.copy(key), ops.contiguous(value)
    # Its fused kernel lays the result out like the query, so that heads can be merged by a view.
    follows = fused and ops.shape(value)[-1:] == ops.shape(query)[-1:] and ops.strides(query)[-1] == 1
    result = ops.attend(
        query, key, value, mask=attn_mask, causal=is_causal, scale=scale, dropout=dropout_p, grouped=enable_gqa,
        like_query=follows,
    )  # fmt: skip
    return in_order(result, order_of(query)) if follows and ops.shape(result) == ops.shape(query) else result


@public
def multi_head_attention_forward(
    query: Tensor, key: Tensor, value: Tensor, embed_dim_to_check: int, num_heads: int, in_proj_weight: Tensor | None,
    in_proj_bias: Tensor | None, bias_k: Tensor | None, bias_v: Tensor | None, add_zero_attn: bool, dropout_p: float,
    out_proj_weight: Tensor, out_proj_bias: Tensor | None, training: bool = True,
    key_padding_mask: Tensor | None = None, need_weights: bool = True, attn_mask: Tensor | None = None,
    use_separate_proj_weight: bool = False, q_proj_weight: Tensor | None = None, k_proj_weight: Tensor | None = None,
    v_proj_weight: Tensor | None = None, static_k: Tensor | None = None, static_v: Tensor | None = None,
    average_attn_weights: bool = True, is_causal: bool = False,
) -> tuple[Tensor, Tensor | None]:  # fmt: skip
    """What `nn.MultiheadAttention` computes for (length, batch, width), as a function of its weights."""
    if static_k is not None or static_v is not None:
        raise UnsupportedError("static_k and static_v are not supported by pangrad; use scaled_dot_product_attention.")
    if ops.shape(query)[-1:] != (embed_dim_to_check,):
        raise ShapeError(f"MultiheadAttention has width {embed_dim_to_check}, but got a query {ops.shape(query)}.")
    separate = tuple(x for x in (q_proj_weight, k_proj_weight, v_proj_weight) if x is not None)
    inputs = separate if use_separate_proj_weight else in_proj_weight
    if inputs is None or (use_separate_proj_weight and len(separate) < 3):
        raise ValueError("Give in_proj_weight or, with use_separate_proj_weight, a weight for each of q, k and v.")
    return multi_head_attention(
        query, key, value, Projections(inputs, in_proj_bias, out_proj_weight, out_proj_bias, bias_k, bias_v), num_heads,
        padding_mask=key_padding_mask, mask=attn_mask, causal=is_causal, dropout=dropout_p if training else 0.0,
        add_zeros=add_zero_attn, need_weights=need_weights, average_weights=average_attn_weights,
    )  # fmt: skip
