"""Multi-head attention."""

from __future__ import annotations

from types import ModuleType

from pangrad.core.tensor import BaseTensor, TensorT
from pangrad.nn import init
from pangrad.nn.functional.attention import Projections, multi_head_attention
from pangrad.nn.functional.dropouts import check_rate
from pangrad.nn.linear import Linear
from pangrad.nn.module import Module
from pangrad.ops.signatures import DeviceLike, DTypeLike


class MultiheadAttention(Module):
    """Lets each query gather the values whose keys match it, in `num_heads` separate ways.

    Args:
        embed_dim: the width of the queries and of the output.
        num_heads: among how many heads that width is split.
        dropout: the probability that a weight is zeroed in training.
        add_bias_kv: whether to append a learned key and value; `add_zero_attn` appends zeros.
        kdim, vdim: the widths of the keys and the values, if they aren't `embed_dim`.
        batch_first: whether tensors are (batch, length, width), and not (length, batch, width).

    Example:
        >>> x = pangrad.zeros((8, 10, 32))
        >>> output, weights = nn.MultiheadAttention(32, 4, batch_first=True)(x, x, x)
        >>> output.shape, weights.shape
        ((8, 10, 32), (8, 10, 10))
    """

    _output_layer: type[Linear] = Linear

    def __init__(
        self, embed_dim: int, num_heads: int, dropout: float = 0.0, bias: bool = True, add_bias_kv: bool = False,
        add_zero_attn: bool = False, kdim: int | None = None, vdim: int | None = None, batch_first: bool = False,
        device: DeviceLike = None, dtype: DTypeLike = None,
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
        self._fill_with(init)

    def _fill_with(self, init: ModuleType) -> None:
        for name, parameter in self.named_parameters(recurse=False):
            if name == "in_proj_bias":
                init.zeros_(parameter)
                init.zeros_(self.out_proj.bias)
            else:
                (init.xavier_uniform_ if name.endswith("weight") else init.xavier_normal_)(parameter)

    def forward(
        self,
        query: TensorT,
        key: BaseTensor,
        value: BaseTensor,
        key_padding_mask: BaseTensor | None = None,
        need_weights: bool = True,
        attn_mask: BaseTensor | None = None,
        average_attn_weights: bool = True,
        is_causal: bool = False,
    ) -> tuple[TensorT, TensorT | None]:
        """The output, and the weights (batch, L, S), for each head unless averaged. It is faster without them.

        Boolean masks HIDE the places where they are True; others are added to the scores. `key_padding_mask` is
        (batch, S), and `attn_mask` (L, S) or (batch * heads, L, S). `is_causal` hides later keys; an `attn_mask` that
        comes with it must be that same mask.
        """
        separate = (self.q_proj_weight, self.k_proj_weight, self.v_proj_weight)
        projections = Projections(
            self.in_proj_weight if self._qkv_same_embed_dim else separate, self.in_proj_bias, self.out_proj.weight,
            self.out_proj.bias, self.bias_k, self.bias_v,
        )  # fmt: skip
        return multi_head_attention(
            query, key, value, projections, self.num_heads, batch_first=self.batch_first, padding_mask=key_padding_mask,
            mask=attn_mask, causal=is_causal, dropout=self.dropout if self.training else 0.0,
            add_zeros=self.add_zero_attn, need_weights=need_weights, average_weights=average_attn_weights,
        )  # fmt: skip
