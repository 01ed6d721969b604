"""Names that Paddle has not settled yet."""

from __future__ import annotations

from pangrad import ops
from pangrad.dialects.paddle import geometric
from pangrad.dialects.paddle._declaring import NAMELESS, public
from pangrad.dialects.paddle._tensor import Tensor
from pangrad.dialects.paddle.geometric import segment_max, segment_mean, segment_min, segment_sum
from pangrad.dialects.paddle.incubate import autograd, optimizer
from pangrad.dialects.paddle.incubate.optimizer import LookAhead, ModelAverage
from pangrad.ops import losses

__all__ = [
    "LookAhead", "ModelAverage", "autograd", "graph_reindex", "graph_send_recv", "identity_loss", "optimizer",
    "segment_max", "segment_mean", "segment_min", "segment_sum", "softmax_mask_fuse",
]  # fmt: skip

graph_reindex = public.alias("graph_reindex", geometric.reindex_graph)


@public
def graph_send_recv(
    x: Tensor, src_index: Tensor, dst_index: Tensor, pool_type: str = "sum", out_size: int | Tensor | None = None
) -> Tensor:
    """`geometric.send_u_recv`, under its older name."""
    return geometric.send_u_recv(x, src_index, dst_index, pool_type, out_size)


@public
def softmax_mask_fuse(x: Tensor, mask: Tensor) -> Tensor:
    """The softmax of `x + mask` along the last axis."""
    return ops.softmax(x + mask)


@public(NAMELESS)
def identity_loss(x: Tensor, reduction: str | int = "none") -> Tensor:
    """`x`, reduced by "sum", "mean" or "none", or by their numbers from 0."""
    return losses.reduce(x, reduction if isinstance(reduction, str) else ("sum", "mean", "none")[reduction])
