"""The decorator of fluid's operations. Each is written for tensors, and in a program becomes one node."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import TYPE_CHECKING

from pangrad import ops
from pangrad.core import trees
from pangrad.dialects.kit import Declaration, Public
from pangrad.dialects.paddle._declaring import become
from pangrad.dialects.paddle.static._building import apply

if TYPE_CHECKING:
    from pangrad.dialects.paddle._tensor import Tensor

_TARGETS = ("out", "cond")  # keywords that name a variable to assign the result to


def _door(declared: Declaration[None]) -> Callable[..., object]:
    @functools.wraps(declared.body)
    def with_axes(*args: object, **kwargs: object) -> object:
        """Release 1 has no tensor without axes."""
        return trees.map_tensors(lambda x: x if x.ndim else ops.reshape(x, (1,)), declared.body(*args, **kwargs))

    with_axes.__name__ = declared.name

    def function(
        *args: object, name: str | None = None, out: Tensor | None = None, cond: Tensor | None = None, **kwargs: object
    ) -> object:
        result, target = apply(with_axes, *args, **kwargs), cond if out is None else out
        return result if target is None else become(target, result)

    return function


operation = Public(_door, keywords=("name", *_TARGETS))
