"""Linear maps, tables, attention and encodings of labels."""

from __future__ import annotations

from pangrad import ops
from pangrad.core import dtypes
from pangrad.dialects.paddle._declaring import NAMELESS, public
from pangrad.dialects.paddle._tensor import Tensor, own
from pangrad.nn import functional as engine
from pangrad.ops.composites import chains, losses, selecting
from pangrad.ops.signatures import DTypeLike


@public
def linear(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """`x @ weight + bias`, where `weight` is (in, out)."""
    return ops.linear(x, weight, bias, inputs_first=True)


@public
def bilinear(x1: Tensor, x2: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """`x1 @ weight[k] @ x2 + bias[k]` for each output k of each sample."""
    return engine.bilinear(x1, x2, weight, None if bias is None else ops.flatten(bias))


@public
def embedding(
    x: Tensor,
    weight: Tensor,
    padding_idx: int | None = None,
    max_norm: float | None = None,
    norm_type: float = 2.0,
    sparse: bool = False,
    scale_grad_by_freq: bool = False,
) -> Tensor:
    """The rows of `weight` at the ids `x`, shortened in place first if they are longer than `max_norm`.

    The row `padding_idx` reads as zeros, whatever it holds. `sparse` changes how Adam updates the table.
    """
    if sparse:
        weight._sparse = True
    rows = engine.embedding(x, weight, None, max_norm, norm_type, scale_grad_by_freq)
    if padding_idx is None:
        return rows
    return ops.where(ops.expand_dims(ops.equal(x, padding_idx % len(weight)), -1), 0, rows)


@public
def one_hot(x: Tensor, num_classes: int | Tensor = -1) -> Tensor:
    """A new last axis with 1 at each id. By default, the largest id is the last class."""
    count = int(ops.max(x)) + 1 if int(num_classes) == -1 else int(num_classes)
    return own(ops.one_hot(x, count, dtype=dtypes.float32))


@public
def label_smooth(label: Tensor, prior_dist: Tensor | None = None, epsilon: float = 0.1) -> Tensor:
    """Shares of classes, with `epsilon` of the whole spread evenly or by `prior_dist`."""
    return losses.smoothed_labels(label, epsilon, prior_dist)


@public
def sequence_mask(x: Tensor, maxlen: int | Tensor | None = None, dtype: DTypeLike = "int64") -> Tensor:
    """A new last axis of `maxlen` places, with 1 at those before each length in `x`."""
    return ops.astype(selecting.before_lengths(x, int(ops.max(x) if maxlen is None else maxlen)), dtype)


@public(hints=("backend",))
def scaled_dot_product_attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attn_mask: Tensor | None = None,
    dropout_p: float = 0.0,
    is_causal: bool = False,
    training: bool = True,
    backend: str | None = None,
    scale: float | None = None,
    enable_gqa: bool = True,
) -> Tensor:
    """Attention over operands of (batch, length, heads, width). With `enable_gqa`, query heads may share keys."""
    query, key, value = (ops.swapaxes(x, 1, 2) for x in (query, key, value))
    if enable_gqa and (sharing := query.shape[1] // key.shape[1]) > 1:
        key, value = (ops.repeat(x, sharing, axis=1) for x in (key, value))
    attended = ops.attend(
        query, key, value, mask=attn_mask, causal=is_causal, scale=scale, dropout=dropout_p * training
    )
    return ops.swapaxes(attended, 1, 2)


@public(NAMELESS)
def gather_tree(ids: Tensor, parents: Tensor) -> Tensor:
    """The whole sequences of the last step's beams, from each step's tokens and parents: (steps, batch, beams)."""
    return chains.traced_back(ids, parents)
