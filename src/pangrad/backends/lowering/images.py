"""The order in memory of tensors of images."""

from __future__ import annotations

from pangrad.core.spec import Spec
from pangrad.ops.layouts import channels_last

__all__ = ["channels_last", "chose_channels_last"]


def chose_channels_last(spec: Spec) -> bool:
    """Whether the user's own tensor has its channels last, so that results should too."""
    return not spec.private and spec.strides[1] == 1 and spec.size > spec.shape[0] * spec.shape[1]
