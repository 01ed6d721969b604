"""Dense layers, embeddings and dropout."""

from __future__ import annotations

from collections.abc import Callable

from pangrad import ops
from pangrad.dialects.kit import hints
from pangrad.dialects.mindspore._arguments import Sizes
from pangrad.dialects.mindspore._initializers import Init, initializer, within_fan_in
from pangrad.dialects.mindspore._parameter import Parameter
from pangrad.dialects.mindspore._tensor import Tensor
from pangrad.dialects.mindspore._types import DTypeLike, float32
from pangrad.dialects.mindspore.nn._activations import get_activation
from pangrad.dialects.mindspore.nn._cell import Cell
from pangrad.nn import functional as F


def new_parameter(
    init: Init | None, shape: Sizes, dtype: DTypeLike = float32, *, default: Init = "zeros", trained: bool = True
) -> Parameter:
    return Parameter(initializer(default if init is None else init, shape, dtype), requires_grad=trained)


class Dense(Cell):
    """A fully connected layer: `activation(x @ weight.T + bias)` over the last axis.

    Args:
        in_channels, out_channels: the sizes of that axis before and after.
        weight_init: by default, uniform within `1 / sqrt(in_channels)`.
        bias_init: zeros by default, as in MindSpore 1, on which the published LeNet-5 losses rest.
        activation: a cell, a function, or a name such as "relu".

    Example:
        nn.Dense(784, 10)(ops.ones((32, 784)))  # shape (32, 10)
    """

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        weight_init: Init | None = None,
        bias_init: Init | None = None,
        has_bias: bool = True,
        activation: Cell | Callable[[Tensor], Tensor] | str | None = None,
        dtype: DTypeLike = float32,
    ) -> None:
        super().__init__()
        self.in_channels, self.out_channels, self.has_bias = in_channels, out_channels, has_bias
        self.weight = new_parameter(weight_init, (out_channels, in_channels), dtype, default=within_fan_in(in_channels))
        self.bias = new_parameter(bias_init, out_channels, dtype, default=0) if has_bias else None
        self.activation = get_activation(activation) if isinstance(activation, str) else activation

    def construct(self, x: Tensor) -> Tensor:
        x = ops.linear(x, self.weight, self.bias)
        return x if self.activation is None else self.activation(x)

    def extend_repr(self) -> str:
        sizes = f"input_channels={self.in_channels}, output_channels={self.out_channels}"
        return f"{sizes}, has_bias=True" if self.has_bias else sizes


class Embedding(Cell):
    """A table with a learned vector for each id.

    Args:
        vocab_size, embedding_size: the table's rows and columns.
        embedding_table: its initializer, or its first values.
        padding_idx: a row that starts as zeros.

    Example:
        nn.Embedding(1000, 16)(Tensor([[4, 7, 0]]))  # shape (1, 3, 16)
    """

    _shown = ("vocab_size", "embedding_size", "use_one_hot", "embedding_table", "dtype", "padding_idx")

    def __init__(
        self,
        vocab_size: int,
        embedding_size: int,
        use_one_hot: bool = False,
        embedding_table: Init = "normal",
        dtype: DTypeLike = float32,
        padding_idx: int | None = None,
    ) -> None:
        super().__init__()
        self.vocab_size, self.embedding_size, self.use_one_hot = vocab_size, embedding_size, use_one_hot
        self.dtype, self.padding_idx = dtype, padding_idx
        self.embedding_table = new_parameter(embedding_table, (vocab_size, embedding_size), dtype)
        if padding_idx is not None:
            self.embedding_table[padding_idx] = 0  # unlike PyTorch's, this row goes on learning

    def construct(self, ids: Tensor) -> Tensor:
        return ops.embedding(self.embedding_table, ids)


class PReLU(Cell):
    """Negative elements are multiplied by a learned weight: one for all, or one for each channel."""

    def __init__(self, channel: int = 1, w: float | list[float] | Tensor = 0.25) -> None:
        super().__init__()
        self.w = new_parameter(Tensor(w, float32) if isinstance(w, list) else w, channel)

    def construct(self, x: Tensor) -> Tensor:
        return F.prelu(x, self.w)


class Dropout(Cell):
    """In training, zeroes each element with probability `p`, and scales the rest to keep the mean.

    The first positional argument is the share that is kept, so name the other: `nn.Dropout(p=0.2)`.
    """

    @hints("dtype")
    def __init__(self, keep_prob: float = 0.5, p: float | None = None, dtype: DTypeLike = float32) -> None:
        super().__init__()
        self.keep_prob, self.p = keep_prob, p
        self._shown = ("keep_prob",) if p is None else ("p",)
        if not 0 <= self._rate < 1:
            raise ValueError(f"For 'Dropout', keep_prob is in (0, 1] and p in [0, 1), but got {self.extend_repr()}.")

    @property
    def _rate(self) -> float:
        return 1 - self.keep_prob if self.p is None else self.p

    def construct(self, x: Tensor) -> Tensor:
        return ops.dropout(x, self._rate) if self.training else x


class Dropout2d(Cell):
    """In training, zeroes whole channels of (batch, channels, height, width) with probability `p`."""

    _shown = ("p",)

    def __init__(self, p: float = 0.5) -> None:
        super().__init__()
        self.p = p

    def construct(self, x: Tensor) -> Tensor:
        return ops.dropout(x, self.p, shape=x.shape[:2] + (1,) * (x.ndim - 2)) if self.training else x


class Dropout1d(Dropout2d):
    """In training, zeroes whole channels of (batch, channels, length) with probability `p`."""


class Dropout3d(Dropout2d):
    """In training, zeroes whole channels of (batch, channels, depth, height, width) with probability `p`."""
