"""Messages along the edges of graphs, and samples of their neighbourhoods."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence

import numpy as np

from pangrad import ops
from pangrad.dialects.paddle._arguments import chosen
from pangrad.dialects.paddle._declaring import public
from pangrad.dialects.paddle._tensor import Tensor, own, to_tensor
from pangrad.ops.composites import coordinates, segments, selecting

__all__ = [
    "reindex_graph", "reindex_heter_graph", "sample_neighbors", "segment_max", "segment_mean", "segment_min",
    "segment_sum", "send_u_recv", "send_ue_recv", "send_uv", "weighted_sample_neighbors",
]  # fmt: skip

_MESSAGES: dict[str, Callable[[Tensor, Tensor], Tensor]] = {
    "add": ops.add,
    "sub": ops.subtract,
    "mul": ops.multiply,
    "div": ops.divide,
}


def _pooled(rows: Tensor, ids: Tensor, count: int, how: str) -> Tensor:
    """A row that nothing is sent to is zero."""
    mode = chosen("reduce_op", how, {"sum": "add", "mean": "add", "max": "max", "min": "min"})
    totals = segments.segment_reduce(rows, ids, count, mode, selecting.neutral_value(mode, ops.dtype(rows)))
    if how == "sum":
        return totals
    sizes = ops.reshape(segments.segment_sizes(ids, ids, count), (count, *[1] * (rows.ndim - 1)))
    if how == "mean":
        return ops.astype(ops.divide(totals, ops.clip(sizes, 1)), ops.dtype(rows), copy=False)
    return ops.where(sizes > 0, totals, 0)


def _by_segment(name: str, how: str, what: str) -> Callable[[Tensor, Tensor], Tensor]:
    @public(name=name, doc=f"For each id up to the largest, the {what} of the rows that have it.")
    def reduce(data: Tensor, segment_ids: Tensor) -> Tensor:
        return _pooled(data, segment_ids, int(ops.max(segment_ids)) + 1, how)

    return reduce


segment_sum, segment_mean = _by_segment("segment_sum", "sum", "sum"), _by_segment("segment_mean", "mean", "mean")
segment_max, segment_min = _by_segment("segment_max", "max", "maximum"), _by_segment("segment_min", "min", "minimum")


def _node_count(x: Tensor, out_size: int | Tensor | None) -> int:
    return len(x) if out_size is None or int(out_size) <= 0 else int(out_size)


@public
def send_u_recv(
    x: Tensor, src_index: Tensor, dst_index: Tensor, reduce_op: str = "sum", out_size: int | Tensor | None = None
) -> Tensor:
    """For each node, the "sum", "mean", "max" or "min" of the rows at the sources of the edges that lead to it."""
    return _pooled(ops.embedding(x, src_index), dst_index, _node_count(x, out_size), reduce_op)


def _combined(x: Tensor, y: Tensor, message_op: str) -> Tensor:
    """The edges' axes line up, and the others broadcast."""
    rank = max(x.ndim, y.ndim)
    x, y = (ops.reshape(each, (len(each), *[1] * (rank - each.ndim), *each.shape[1:])) for each in (x, y))
    return chosen("message_op", message_op, _MESSAGES)(x, y)


@public
def send_ue_recv(
    x: Tensor,
    y: Tensor,
    src_index: Tensor,
    dst_index: Tensor,
    message_op: str = "add",
    reduce_op: str = "sum",
    out_size: int | Tensor | None = None,
) -> Tensor:
    """`send_u_recv`, with each message first combined with its edge's row of `y` by "add", "sub", "mul" or "div"."""
    messages = _combined(ops.embedding(x, src_index), y, message_op)
    return _pooled(messages, dst_index, _node_count(x, out_size), reduce_op)


@public
def send_uv(x: Tensor, y: Tensor, src_index: Tensor, dst_index: Tensor, message_op: str = "add") -> Tensor:
    """For each edge, its source's row of `x` combined with its target's row of `y`."""
    return _combined(ops.embedding(x, src_index), ops.embedding(y, dst_index), message_op)


@public(hints=("value_buffer", "index_buffer"))
def reindex_heter_graph(
    x: Tensor,
    neighbors: Sequence[Tensor],
    count: Sequence[Tensor],
    value_buffer: Tensor | None = None,
    index_buffer: Tensor | None = None,
) -> tuple[Tensor, Tensor, Tensor]:
    """`reindex_graph` of several kinds of edge at once."""
    nodes, places, _ = coordinates.unique_by_appearance(ops.concat([x, *neighbors]))
    counts = ops.concat(count)
    targets = ops.repeat(own(ops.arange(len(counts), device=ops.device(x))) % len(x), counts)
    return ops.astype(places[len(x) :], ops.dtype(x)), ops.astype(targets, ops.dtype(x)), nodes


@public
def reindex_graph(
    x: Tensor, neighbors: Tensor, count: Tensor, value_buffer: Tensor | None = None, index_buffer: Tensor | None = None
) -> tuple[Tensor, Tensor, Tensor]:
    """Number `x` and then its `neighbors` from 0: the sources and the targets of the edges, and the old ids."""
    return reindex_heter_graph(x, [neighbors], [count], value_buffer, index_buffer)


@public
def weighted_sample_neighbors(
    row: Tensor,
    colptr: Tensor,
    edge_weight: Tensor | None,
    input_nodes: Tensor,
    sample_size: int = -1,
    eids: Tensor | None = None,
    return_eids: bool = False,
) -> tuple[Tensor, ...]:
    """`sample_neighbors`, drawn in proportion to the weights of the edges."""
    if return_eids and eids is None:
        raise ValueError("return_eids needs the eids of the edges.")
    pointers, nodes = np.ravel(colptr), np.ravel(input_nodes)
    counts = pointers[nodes + 1] - pointers[nodes]
    ranks = np.arange(counts.sum()) - np.repeat(np.cumsum(counts) - counts, counts)
    edges = np.repeat(pointers[nodes], counts) + ranks
    waits = -np.log1p(-ops.to_numpy(ops.random.uniform(edges.shape, device="cpu")))  # the first to arrive are drawn
    waits = waits if edge_weight is None else waits / np.ravel(edge_weight)[edges]
    most = math.inf if sample_size < 0 else sample_size
    order = np.lexsort((waits, np.repeat(np.arange(len(nodes)), counts)))
    drawn = to_tensor(edges[np.sort(order[ranks < most])])
    found = ops.take(row, drawn), to_tensor(np.minimum(counts, most), "int32")
    return (*found, ops.take(eids, drawn)) if return_eids and eids is not None else found


@public(hints=("perm_buffer",))
def sample_neighbors(
    row: Tensor,
    colptr: Tensor,
    input_nodes: Tensor,
    sample_size: int = -1,
    eids: Tensor | None = None,
    return_eids: bool = False,
    perm_buffer: Tensor | None = None,
) -> tuple[Tensor, ...]:
    """Up to `sample_size` neighbours of each node in a graph of compressed columns, and how many each got."""
    return weighted_sample_neighbors(row, colptr, None, input_nodes, sample_size, eids, return_eids)
