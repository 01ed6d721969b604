"""Limits that an optimizer puts on gradients."""

from __future__ import annotations

import itertools
from collections.abc import Sequence

from pangrad import ops
from pangrad.dialects.kit import hints
from pangrad.dialects.paddle._tensor import Tensor
from pangrad.optim import clipping

__all__ = ["ClipGradByGlobalNorm", "ClipGradByNorm", "ClipGradByValue"]


class _Clip:
    def _clipped(self, grads: list[Tensor]) -> list[Tensor]:
        raise NotImplementedError

    def __call__(self, params_grads: Sequence[tuple[Tensor, Tensor]]) -> list[tuple[Tensor, Tensor]]:
        wanted = [grad is not None and getattr(param, "need_clip", True) for param, grad in params_grads]
        clipped = iter(self._clipped([grad for _, grad in itertools.compress(params_grads, wanted)]))
        return [
            (param, next(clipped) if clip else grad) for (param, grad), clip in zip(params_grads, wanted, strict=True)
        ]


class ClipGradByValue(_Clip):
    """Keeps each element of the gradients between `min`, by default `-max`, and `max`."""

    def __init__(self, max: float, min: float | None = None) -> None:
        self.max, self.min = max, -max if min is None else min

    def _clipped(self, grads: list[Tensor]) -> list[Tensor]:
        return [ops.clip(grad, self.min, self.max) for grad in grads]


class ClipGradByNorm(_Clip):
    """Scales each gradient down to a norm of at most `clip_norm`."""

    def __init__(self, clip_norm: float) -> None:
        self.clip_norm = clip_norm

    def _clipped(self, grads: list[Tensor]) -> list[Tensor]:
        return [clipping.clipped_by_global_norm([grad], self.clip_norm)[0][0] for grad in grads]


class ClipGradByGlobalNorm(_Clip):
    """Scales all gradients down together, to a joint norm of at most `clip_norm`.

    Unlike the others, it changes the stored gradients.
    """

    @hints("group_name", "auto_skip_clip")
    def __init__(self, clip_norm: float, group_name: str = "default_group", auto_skip_clip: bool = False) -> None:
        self.clip_norm = clip_norm

    def _clipped(self, grads: list[Tensor]) -> list[Tensor]:
        clipping.clip_norm_(grads, self.clip_norm)
        return grads
