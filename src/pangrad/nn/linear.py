"""Layers that are one table of weights."""

from __future__ import annotations

from typing import Any, Self, TypeVar

from pangrad import ops
from pangrad.core.errors import ShapeError
from pangrad.core.tensor import BaseTensor, TensorT
from pangrad.nn import init
from pangrad.nn.functional import tables
from pangrad.nn.module import Module
from pangrad.ops.signatures import DeviceLike, DTypeLike

T = TypeVar("T")


class Identity(Module):
    """Returns its input. It takes any settings, so that it can stand in for another layer."""

    def __init__(self, *args: object, **kwargs: object) -> None:
        super().__init__()

    def forward(self, input: T) -> T:
        return input


class Linear(Module):
    """A fully connected layer, `input @ weight.T + bias`: (..., in_features) -> (..., out_features).

    Args:
        in_features: the size of the input's last axis.
        out_features: the size of the output's last axis.
        bias: whether to learn an offset for each output.

    Example:
        >>> nn.Linear(20, 30)(pangrad.zeros((8, 20))).shape
        (8, 30)
    """

    def __init__(
        self, in_features: int, out_features: int, bias: bool = True, device: DeviceLike = None, dtype: DTypeLike = None
    ) -> None:
        super().__init__()
        self.in_features, self.out_features = in_features, out_features
        self.weight = self._new_parameter(out_features, in_features, device=device, dtype=dtype)
        self.register_parameter("bias", self._new_parameter(out_features, device=device, dtype=dtype) if bias else None)
        self.reset_parameters()

    def reset_parameters(self) -> None:
        init.within_fan_in_(self.weight, self.bias)

    def forward(self, input: TensorT) -> TensorT:
        return ops.linear(input, self.weight, self.bias)

    def extra_repr(self) -> str:
        return f"in_features={self.in_features}, out_features={self.out_features}, bias={self.bias is not None}"


class Bilinear(Module):
    """(..., in1_features) and (..., in2_features) -> (..., out_features)."""

    _shown = ("in1_features", "in2_features", "out_features")

    def __init__(
        self,
        in1_features: int,
        in2_features: int,
        out_features: int,
        bias: bool = True,
        device: DeviceLike = None,
        dtype: DTypeLike = None,
    ) -> None:
        super().__init__()
        self.in1_features, self.in2_features, self.out_features = in1_features, in2_features, out_features
        self.weight = self._new_parameter(out_features, in1_features, in2_features, device=device, dtype=dtype)
        self.register_parameter("bias", self._new_parameter(out_features, device=device, dtype=dtype) if bias else None)
        self.reset_parameters()

    def reset_parameters(self) -> None:
        bound = self.in1_features**-0.5
        for parameter in self.parameters(recurse=False):
            init.uniform_(parameter, -bound, bound)

    def forward(self, input1: TensorT, input2: BaseTensor) -> TensorT:
        return tables.bilinear(input1, input2, self.weight, self.bias)

    def extra_repr(self) -> str:
        return f"{super().extra_repr()}, bias={self.bias is not None}"


class _Table(Module):
    def __init__(
        self,
        num_embeddings: int,
        embedding_dim: int,
        padding_idx: int | None = None,
        max_norm: float | None = None,
        norm_type: float = 2.0,
        scale_grad_by_freq: bool = False,
        *,
        weight: BaseTensor | None = None,
        device: DeviceLike = None,
        dtype: DTypeLike = None,
    ) -> None:
        super().__init__()
        self.num_embeddings, self.embedding_dim = num_embeddings, embedding_dim
        self.padding_idx = tables.row_of(padding_idx, num_embeddings)
        self.max_norm, self.norm_type, self.scale_grad_by_freq = max_norm, norm_type, scale_grad_by_freq
        if weight is None:
            self.weight = self._new_parameter(num_embeddings, embedding_dim, device=device, dtype=dtype)
            self.reset_parameters()
        elif ops.shape(weight) == (num_embeddings, embedding_dim):
            self.weight = self._parameter_class._sharing(ops.asarray(weight, dtype=dtype, device=device))
        else:
            raise ShapeError(f"A table of shape {(num_embeddings, embedding_dim)} can't be {ops.shape(weight)}.")

    @classmethod
    def from_pretrained(cls, embeddings: BaseTensor, freeze: bool = True, **options: Any) -> Self:
        """A layer over the memory of `embeddings`, which it doesn't train unless `freeze` is False."""
        rows, width = ops.shape(embeddings)
        return cls(rows, width, weight=embeddings, **options).requires_grad_(not freeze)

    def reset_parameters(self) -> None:
        init.normal_(self.weight)
        self._fill_padding_idx_with_zero()

    def _fill_padding_idx_with_zero(self) -> None:
        if self.padding_idx is not None:
            init.zeros_(ops.select(ops.detach(self.weight), 0, self.padding_idx))

    def _changed(self, **defaults: object) -> str:
        changed = [f"{name}={getattr(self, name)}" for name, usual in defaults.items() if getattr(self, name) != usual]
        return "".join(f", {setting}" for setting in changed)

    def _bag_settings(self, mode: str) -> str:
        changed = self._changed(max_norm=None, norm_type=2, scale_grad_by_freq=False)
        return f"{self.num_embeddings}, {self.embedding_dim}{changed}, mode={mode!r}{self._changed(padding_idx=None)}"


class Embedding(_Table):
    """A table with a learned vector for each id: integers (...) -> (..., embedding_dim).

    Args:
        num_embeddings: how many ids there are.
        embedding_dim: the length of each vector.
        padding_idx: an id whose vector starts as zeros and gets no gradient.
        max_norm: vectors that are read and are longer than this, by the norm `norm_type`, are shortened in place.
        scale_grad_by_freq: whether to divide a vector's gradient by the count of its id in the batch.

    Example:
        >>> nn.Embedding(100, 16)(pangrad.asarray([[4, 9, 4]])).shape
        (1, 3, 16)
    """

    def forward(self, input: TensorT) -> TensorT:
        return tables.embedding(
            input, self.weight, self.padding_idx, self.max_norm, self.norm_type, self.scale_grad_by_freq
        )

    def extra_repr(self) -> str:
        changed = self._changed(padding_idx=None, max_norm=None, norm_type=2, scale_grad_by_freq=False)
        return f"{self.num_embeddings}, {self.embedding_dim}{changed}"


class EmbeddingBag(_Table):
    """The sum, mean or max of the embeddings in each bag of ids. It takes `Embedding`'s options too."""

    def __init__(
        self, num_embeddings: int, embedding_dim: int, *, mode: str = "mean", include_last_offset: bool = False,
        padding_idx: int | None = None, max_norm: float | None = None, norm_type: float = 2.0,
        scale_grad_by_freq: bool = False, weight: BaseTensor | None = None, device: DeviceLike = None,
        dtype: DTypeLike = None,
    ) -> None:  # fmt: skip
        super().__init__(
            num_embeddings, embedding_dim, padding_idx, max_norm, norm_type, scale_grad_by_freq, weight=weight,
            device=device, dtype=dtype,
        )  # fmt: skip
        self.mode, self.include_last_offset = mode, include_last_offset

    def forward(
        self, input: TensorT, offsets: BaseTensor | None = None, per_sample_weights: BaseTensor | None = None
    ) -> TensorT:
        return tables.embedding_bag(
            input, self.weight, offsets, self.max_norm, self.norm_type, self.scale_grad_by_freq, self.mode,
            per_sample_weights=per_sample_weights, include_last_offset=self.include_last_offset,
            padding_idx=self.padding_idx,
        )  # fmt: skip

    def extra_repr(self) -> str:
        return self._bag_settings(self.mode)
