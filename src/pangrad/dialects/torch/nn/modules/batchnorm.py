"""Batch normalization."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from pangrad import ops
from pangrad.dialects.kit import publish
from pangrad.dialects.torch import _types
from pangrad.dialects.torch._placement import DeviceLike, device_for
from pangrad.dialects.torch._tensor import Tensor
from pangrad.dialects.torch.nn import functional as F
from pangrad.dialects.torch.nn.modules.lazy import _Lazy
from pangrad.dialects.torch.nn.modules.module import Module
from pangrad.dialects.torch.nn.modules.normalization import _Affine
from pangrad.nn import normalization
from pangrad.ops import norms

if TYPE_CHECKING:
    from pangrad.dialects.torch.distributed._groups import Subgroup


class _NormBase(normalization._Tracking, _Affine):
    _version = 2

    def __init__(
        self, num_features: int, eps: float = 1e-5, momentum: float | None = 0.1, affine: bool = True,
        track_running_stats: bool = True, device: DeviceLike = None, dtype: _types.dtype | None = None, *,
        bias: bool = True,
    ) -> None:  # fmt: skip
        super().__init__(num_features, eps, momentum, affine, track_running_stats, device_for(device), dtype, bias=bias)

    def _load_from_state_dict(self, state_dict: dict[str, Any], prefix: str, metadata: Any, *rest: Any) -> None:
        if metadata.get("version", 1) < 2 and self.track_running_stats:  # older files don't count batches
            count = self.num_batches_tracked
            start = ops.zeros_like(count, device="cpu") if ops.is_meta(count) else count
            state_dict.setdefault(f"{prefix}num_batches_tracked", start)
        super()._load_from_state_dict(state_dict, prefix, metadata, *rest)


class _BatchNorm(normalization._BatchNorm, _NormBase):
    def forward(self, input: Tensor) -> Tensor:  # type: ignore[override]
        self._check_input_dim(input)
        training, momentum, count = self.training, self.momentum, self.num_batches_tracked
        untracked = training and not self.track_running_stats
        mean, variance = (None, None) if untracked else (self.running_mean, self.running_var)
        if training and not untracked and count is not None:
            norms.count_batch(count)
            if momentum is None and not ops.is_meta(count):
                momentum = 1 / ops.item(count)
        return F.batch_norm(
            input, mean, variance, self.weight, self.bias, training or mean is None, momentum or 0.0, self.eps
        )


class BatchNorm1d(_BatchNorm):
    """`BatchNorm2d`, for (batch, channels) or (batch, channels, length)."""

    _ranks = (2, 3)


class BatchNorm2d(_BatchNorm):
    """Standardizes each channel of (batch, channels, height, width), then scales and shifts it.

    In training it uses the batch's own statistics, and after `eval()` running ones.

    Args:
        num_features: the number of channels.
        eps: what is added to the variance.
        momentum: the weight of each new batch in the running statistics. With None, all batches weigh the same.
        affine: whether to learn a scale for each channel, and with `bias` a shift.
        track_running_stats: if False, the batch's statistics are always used.

    Example:
        >>> nn.BatchNorm2d(16)(torch.randn(8, 16, 5, 5)).shape
        torch.Size([8, 16, 5, 5])
    """

    _ranks = (4,)


class BatchNorm3d(_BatchNorm):
    """`BatchNorm2d`, for (batch, channels, depth, height, width)."""

    _ranks = (5,)


class SyncBatchNorm(_BatchNorm):
    """In training, normalizes by the statistics of all ranks' batches together."""

    def __init__(
        self, num_features: int, eps: float = 1e-5, momentum: float | None = 0.1, affine: bool = True,
        track_running_stats: bool = True, process_group: Subgroup = None, device: DeviceLike = None,
        dtype: _types.dtype | None = None, *, bias: bool = True,
    ) -> None:  # fmt: skip
        super().__init__(num_features, eps, momentum, affine, track_running_stats, device, dtype, bias=bias)
        self.process_group = process_group

    def forward(self, input: Tensor) -> Tensor:  # type: ignore[override]
        from pangrad.dialects.torch.distributed._groups import is_initialized, ranks_of
        from pangrad.distributed import synchronized_batch_norm

        if not (self.training and is_initialized()):
            return super().forward(input)
        with synchronized_batch_norm(ranks_of(self.process_group)):
            return super().forward(input)

    @classmethod
    def convert_sync_batchnorm(cls, module: Module, process_group: Subgroup = None) -> Module:
        """Make every batch normalization in `module` one of this class."""
        for member in module.modules():
            if isinstance(member, _BatchNorm):
                member.__class__, member.process_group = SyncBatchNorm, process_group
        return module


class _LazyNorm(_Lazy):
    _width = "num_features"

    def __init__(
        self, eps: float = 1e-5, momentum: float | None = 0.1, affine: bool = True, track_running_stats: bool = True,
        device: DeviceLike = None, dtype: _types.dtype | None = None, *, bias: bool = True,
    ) -> None:  # fmt: skip
        super().__init__(eps, momentum, affine, track_running_stats, device, dtype, bias=bias)


class LazyBatchNorm1d(_LazyNorm, BatchNorm1d):
    """A `BatchNorm1d` that learns `num_features` from its first input."""

    cls_to_become = BatchNorm1d


class LazyBatchNorm2d(_LazyNorm, BatchNorm2d):
    """A `BatchNorm2d` that learns `num_features` from its first input."""

    cls_to_become = BatchNorm2d


class LazyBatchNorm3d(_LazyNorm, BatchNorm3d):
    """A `BatchNorm3d` that learns `num_features` from its first input."""

    cls_to_become = BatchNorm3d


__all__ = publish(
    "torch.nn.modules.batchnorm", _NormBase, _BatchNorm, BatchNorm1d, BatchNorm2d, BatchNorm3d, SyncBatchNorm,
    LazyBatchNorm1d, LazyBatchNorm2d, LazyBatchNorm3d,
)  # fmt: skip
