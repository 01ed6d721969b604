"""Instance normalization."""

from __future__ import annotations

from pangrad.dialects.kit import publish
from pangrad.dialects.torch._tensor import Tensor
from pangrad.dialects.torch.nn import functional as F
from pangrad.dialects.torch.nn.modules.batchnorm import _LazyNorm, _NormBase
from pangrad.nn import normalization


class _InstanceNorm(normalization._InstanceNorm, _NormBase):
    def forward(self, input: Tensor) -> Tensor:  # type: ignore[override]
        return self._normalized_by(F.instance_norm, input)


class InstanceNorm1d(_InstanceNorm):
    """`InstanceNorm2d`, for (batch, channels, length)."""

    _rank = 1


class InstanceNorm2d(_InstanceNorm):
    """Standardizes each channel of each image by itself. It takes `BatchNorm2d`'s arguments, with other defaults."""

    _rank = 2


class InstanceNorm3d(_InstanceNorm):
    """`InstanceNorm2d`, for (batch, channels, depth, height, width)."""

    _rank = 3


class LazyInstanceNorm1d(_LazyNorm, InstanceNorm1d):
    """An `InstanceNorm1d` that learns `num_features` from its first input."""

    cls_to_become = InstanceNorm1d


class LazyInstanceNorm2d(_LazyNorm, InstanceNorm2d):
    """An `InstanceNorm2d` that learns `num_features` from its first input."""

    cls_to_become = InstanceNorm2d


class LazyInstanceNorm3d(_LazyNorm, InstanceNorm3d):
    """An `InstanceNorm3d` that learns `num_features` from its first input."""

    cls_to_become = InstanceNorm3d


__all__ = publish(
    "torch.nn.modules.instancenorm", _InstanceNorm, InstanceNorm1d, InstanceNorm2d, InstanceNorm3d, LazyInstanceNorm1d,
    LazyInstanceNorm2d, LazyInstanceNorm3d,
)  # fmt: skip
