"""Limits on gradients, under release 1's names."""

from __future__ import annotations

from collections.abc import Iterable

from pangrad.dialects.kit import public
from pangrad.dialects.paddle.nn.clip import ClipGradByGlobalNorm as GradientClipByGlobalNorm
from pangrad.dialects.paddle.nn.clip import ClipGradByNorm as GradientClipByNorm
from pangrad.dialects.paddle.nn.clip import ClipGradByValue as GradientClipByValue
from pangrad.dialects.paddle.optimizer._base import Clip
from pangrad.dialects.paddle.static._executor import name_of, plain_program
from pangrad.dialects.paddle.static._programs import Parameter, Program

__all__ = ["GradientClipByGlobalNorm", "GradientClipByNorm", "GradientClipByValue", "set_gradient_clip"]


@public
def set_gradient_clip(
    clip: Clip, param_list: Iterable[Parameter | str] | None = None, program: Program | None = None
) -> None:
    """Limit the gradients of these parameters, or of all that exist so far. Call it before `minimize`."""
    names = None if param_list is None else set(map(name_of, param_list))
    for parameter in plain_program(program).all_parameters():
        if names is None or parameter.name in names:
            parameter.gradient_clip_attr = clip
