"""Linear maps and tables."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pangrad import ops
from pangrad.dialects.kit import hints
from pangrad.dialects.paddle._places import PlaceLike
from pangrad.dialects.paddle._tensor import Tensor
from pangrad.dialects.paddle.nn import functional as F
from pangrad.dialects.paddle.nn._base import Layer
from pangrad.dialects.paddle.nn._parameters import Attr
from pangrad.ops.signatures import DTypeLike

if TYPE_CHECKING:
    from pangrad.dialects.paddle._arguments import T


class Identity(Layer):
    """Returns its input, and so holds the place of a layer that is left out."""

    @hints("args", "kwargs")
    def __init__(self, *args: object, **kwargs: object) -> None:
        super().__init__()

    def forward(self, input: T) -> T:
        return input


class Linear(Layer):
    """`input @ weight + bias` over the last axis. The weight is (in_features, out_features).

    `weight_attr` and `bias_attr` are each a `ParamAttr` or an initializer; `bias_attr=False` leaves the bias out.

        Linear(784, 10)(x)  # (batch, 784) -> (batch, 10)
    """

    def __init__(
        self,
        in_features: int,
        out_features: int,
        weight_attr: Attr = None,
        bias_attr: Attr = None,
        name: str | None = None,
    ) -> None:
        super().__init__()
        self.weight = self.create_parameter([in_features, out_features], weight_attr)
        self.bias = self.create_parameter([out_features], bias_attr, is_bias=True)

    def forward(self, input: Tensor) -> Tensor:
        return F.linear(input, self.weight, self.bias)

    def extra_repr(self) -> str:
        return "in_features={}, out_features={}, dtype={}".format(*self.weight.shape, self._dtype)


class Bilinear(Layer):
    """A learned bilinear form of two inputs for each output."""

    def __init__(
        self,
        in1_features: int,
        in2_features: int,
        out_features: int,
        weight_attr: Attr = None,
        bias_attr: Attr = None,
        name: str | None = None,
    ) -> None:
        super().__init__()
        self.weight = self.create_parameter([out_features, in1_features, in2_features], weight_attr)
        self.bias = self.create_parameter([1, out_features], bias_attr, is_bias=True)

    def forward(self, x1: Tensor, x2: Tensor) -> Tensor:
        return F.bilinear(x1, x2, self.weight, self.bias)


class Embedding(Layer):
    """A table with a learned vector of `embedding_dim` numbers for each of `num_embeddings` ids.

    The id `padding_idx` reads as zeros. Rows that are read and are longer than `max_norm` are shortened in place.

        Embedding(5000, 64)(ids)  # (batch, length) -> (batch, length, 64)
    """

    _max_norm: float | None = None  # older pickles lack these
    _norm_type, _scale_grad_by_freq = 2.0, False

    def __init__(
        self,
        num_embeddings: int,
        embedding_dim: int,
        padding_idx: int | None = None,
        max_norm: float | None = None,
        norm_type: float = 2.0,
        *,
        scale_grad_by_freq: bool = False,
        sparse: bool = False,
        _weight: Tensor | None = None,
        _freeze: bool = False,
        device: PlaceLike = None,
        dtype: DTypeLike = None,
        weight_attr: Attr = None,
        name: str | None = None,
    ) -> None:
        super().__init__(dtype=dtype)
        self._num_embeddings, self._embedding_dim = num_embeddings, embedding_dim
        self._padding_idx, self._sparse = padding_idx, sparse
        self._max_norm, self._norm_type, self._scale_grad_by_freq = max_norm, norm_type, scale_grad_by_freq
        self.weight = self.create_parameter([num_embeddings, embedding_dim], weight_attr, device=device)
        if _weight is not None:
            self.weight.set_value(_weight)
        elif padding_idx is not None:
            with ops.no_grad():
                self.weight[padding_idx] = 0
        if _freeze:
            self.weight.trainable = False

    def forward(self, x: Tensor) -> Tensor:
        return F.embedding(
            x, self.weight, self._padding_idx, self._max_norm, self._norm_type, self._sparse, self._scale_grad_by_freq
        )

    def extra_repr(self) -> str:
        padding = "" if self._padding_idx is None else f", padding_idx={self._padding_idx}"
        options = f"sparse={self._sparse}, scale_grad_by_freq={self._scale_grad_by_freq}"
        return f"{self._num_embeddings}, {self._embedding_dim}{padding}, {options}"
