"""Tables of embeddings. With `sparse` a gradient has the same values, and looks dense."""

from __future__ import annotations

from typing import Self

from pangrad import ops
from pangrad.dialects.kit import publish
from pangrad.dialects.torch import _types
from pangrad.dialects.torch._placement import DeviceLike, device_for
from pangrad.dialects.torch._tensor import Tensor
from pangrad.dialects.torch.nn import functional as F
from pangrad.dialects.torch.nn import init
from pangrad.dialects.torch.nn.modules.module import Module
from pangrad.nn import linear


class _Table(linear._Table, Module):
    def reset_parameters(self) -> None:
        init.normal_(self.weight)
        self._fill_padding_idx_with_zero()


class Embedding(_Table):
    """A table with a learned vector for each id: integers (...) -> (..., embedding_dim).

    Args:
        num_embeddings: how many ids there are.
        embedding_dim: the length of each vector.
        padding_idx: an id whose vector starts as zeros and gets no gradient.
        max_norm: vectors that are read and are longer than this, by the norm `norm_type`, are shortened in place.
        scale_grad_by_freq: whether to divide a vector's gradient by the count of its id in the batch.

    Example:
        >>> nn.Embedding(100, 16)(torch.tensor([[4, 9, 4]])).shape
        torch.Size([1, 3, 16])
    """

    def __init__(
        self, num_embeddings: int, embedding_dim: int, padding_idx: int | None = None, max_norm: float | None = None,
        norm_type: float = 2.0, scale_grad_by_freq: bool = False, sparse: bool = False, _weight: Tensor | None = None,
        _freeze: bool = False, device: DeviceLike = None, dtype: _types.dtype | None = None,
    ) -> None:  # fmt: skip
        super().__init__(
            num_embeddings, embedding_dim, padding_idx, max_norm, norm_type, scale_grad_by_freq, weight=_weight,
            device=device_for(device), dtype=dtype,
        )  # fmt: skip
        self.sparse = sparse
        self.requires_grad_(not _freeze)

    @classmethod
    def from_pretrained(  # type: ignore[override]
        cls, embeddings: Tensor, freeze: bool = True, padding_idx: int | None = None, max_norm: float | None = None,
        norm_type: float = 2.0, scale_grad_by_freq: bool = False, sparse: bool = False,
    ) -> Self:  # fmt: skip
        """A layer over the memory of `embeddings`, which it doesn't train unless `freeze` is False."""
        rows, width = ops.shape(embeddings)
        return cls(
            num_embeddings=rows, embedding_dim=width, padding_idx=padding_idx, max_norm=max_norm, norm_type=norm_type,
            scale_grad_by_freq=scale_grad_by_freq, sparse=sparse, _weight=embeddings, _freeze=freeze,
        )  # fmt: skip

    def forward(self, input: Tensor) -> Tensor:
        return F.embedding(
            input, self.weight, self.padding_idx, self.max_norm, self.norm_type, self.scale_grad_by_freq, self.sparse
        )

    def extra_repr(self) -> str:
        changed = self._changed(padding_idx=None, max_norm=None, norm_type=2, scale_grad_by_freq=False, sparse=False)
        return f"{self.num_embeddings}, {self.embedding_dim}{changed}"


class EmbeddingBag(_Table):
    """The "sum", "mean" or "max" of the embeddings in each bag of ids: a row, or a run that starts at an offset."""

    def __init__(
        self, num_embeddings: int, embedding_dim: int, max_norm: float | None = None, norm_type: float = 2.0,
        scale_grad_by_freq: bool = False, mode: str = "mean", sparse: bool = False, _weight: Tensor | None = None,
        include_last_offset: bool = False, padding_idx: int | None = None, device: DeviceLike = None,
        dtype: _types.dtype | None = None,
    ) -> None:  # fmt: skip
        super().__init__(
            num_embeddings, embedding_dim, padding_idx, max_norm, norm_type, scale_grad_by_freq, weight=_weight,
            device=device_for(device), dtype=dtype,
        )  # fmt: skip
        self.mode, self.sparse, self.include_last_offset = mode, sparse, include_last_offset

    @classmethod
    def from_pretrained(  # type: ignore[override]
        cls, embeddings: Tensor, freeze: bool = True, max_norm: float | None = None, norm_type: float = 2.0,
        scale_grad_by_freq: bool = False, mode: str = "mean", sparse: bool = False, include_last_offset: bool = False,
        padding_idx: int | None = None,
    ) -> Self:  # fmt: skip
        """A layer over the memory of `embeddings`, which it doesn't train unless `freeze` is False."""
        rows, width = ops.shape(embeddings)
        return cls(
            num_embeddings=rows, embedding_dim=width, max_norm=max_norm, norm_type=norm_type,
            scale_grad_by_freq=scale_grad_by_freq, mode=mode, sparse=sparse, _weight=embeddings,
            include_last_offset=include_last_offset, padding_idx=padding_idx,
        ).requires_grad_(not freeze)  # fmt: skip

    def forward(self, input: Tensor, offsets: Tensor | None = None, per_sample_weights: Tensor | None = None) -> Tensor:
        return F.embedding_bag(
            input, self.weight, offsets, self.max_norm, self.norm_type, self.scale_grad_by_freq, self.mode, self.sparse,
            per_sample_weights, self.include_last_offset, self.padding_idx,
        )  # fmt: skip

    def extra_repr(self) -> str:
        return self._bag_settings(self.mode)


__all__ = publish("torch.nn.modules.sparse", Embedding, EmbeddingBag)
