"""Dense layers, embeddings and dropout."""

from __future__ import annotations

from typing import Any

from pangrad import ops
from pangrad.dialects.mindspore._parameter import Parameter
from pangrad.dialects.mindspore._tensor import Tensor
from pangrad.dialects.mindspore._types import float32
from pangrad.dialects.mindspore.common.initializer import initializer, within_fan_in
from pangrad.dialects.mindspore.nn._cell import Cell
from pangrad.dialects.mindspore.nn._stateless import get_activation
from pangrad.nn import functional as F

INTERNAL = ("new_parameter",)


def new_parameter(
    init: Any, shape: Any, dtype: Any = float32, *, default: Any = None, trained: bool = True
) -> Parameter:
    return Parameter(initializer(default if init is None else init, shape, dtype), requires_grad=trained)


class Dense(Cell):
    """The bias starts at zero, as in MindSpore 1, on which the published LeNet-5 losses rest."""

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        weight_init: Any = None,
        bias_init: Any = None,
        has_bias: bool = True,
        activation: Any = None,
        dtype: Any = float32,
    ) -> None:
        super().__init__()
        self.in_channels, self.out_channels, self.has_bias = in_channels, out_channels, has_bias
        self.weight = new_parameter(weight_init, (out_channels, in_channels), dtype, default=within_fan_in(in_channels))
        self.bias = new_parameter(bias_init, out_channels, dtype, default=0) if has_bias else None
        self.activation = get_activation(activation) if isinstance(activation, str) else activation

    def construct(self, x: Any) -> Any:
        x = ops.linear(x, self.weight, self.bias)
        return x if self.activation is None else self.activation(x)

    def extend_repr(self) -> str:
        sizes = f"input_channels={self.in_channels}, output_channels={self.out_channels}"
        return f"{sizes}, has_bias=True" if self.has_bias else sizes


class Embedding(Cell):
    _shown = ("vocab_size", "embedding_size", "use_one_hot", "embedding_table", "dtype", "padding_idx")

    def __init__(
        self,
        vocab_size: int,
        embedding_size: int,
        use_one_hot: bool = False,
        embedding_table: Any = "normal",
        dtype: Any = float32,
        padding_idx: int | None = None,
    ) -> None:
        super().__init__()
        self.vocab_size, self.embedding_size, self.use_one_hot = vocab_size, embedding_size, use_one_hot
        self.dtype, self.padding_idx = dtype, padding_idx
        self.embedding_table = new_parameter(embedding_table, (vocab_size, embedding_size), dtype)
        if padding_idx is not None:
            self.embedding_table[padding_idx] = 0  # unlike PyTorch's, this row goes on learning

    def construct(self, ids: Any) -> Any:
        return ops.embedding(self.embedding_table, ids)


class PReLU(Cell):
    def __init__(self, channel: int = 1, w: Any = 0.25) -> None:
        super().__init__()
        self.w = new_parameter(Tensor(w, float32) if isinstance(w, list) else w, channel)

    def construct(self, x: Any) -> Any:
        return F.prelu(x, self.w)


class Dropout(Cell):
    def __init__(self, keep_prob: float = 0.5, p: float | None = None, dtype: Any = float32) -> None:
        super().__init__()
        self.keep_prob, self.p = keep_prob, p
        self._shown = ("keep_prob",) if p is None else ("p",)
        if not 0 <= self._rate < 1:
            raise ValueError(f"For 'Dropout', keep_prob is in (0, 1] and p in [0, 1), but got {self.extend_repr()}.")

    @property
    def _rate(self) -> float:
        return 1 - self.keep_prob if self.p is None else self.p

    def construct(self, x: Any) -> Any:
        return ops.dropout(x, self._rate) if self.training else x


class Dropout2d(Cell):
    """Drops whole channels."""

    _shown = ("p",)

    def __init__(self, p: float = 0.5) -> None:
        super().__init__()
        self.p = p

    def construct(self, x: Any) -> Any:
        return ops.dropout(x, self.p, shape=x.shape[:2] + (1,) * (x.ndim - 2)) if self.training else x


Dropout1d = Dropout3d = Dropout2d
