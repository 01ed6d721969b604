"""The decorator of fluid's operations. Each is written for tensors, and in a program becomes one node."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

from pangrad import ops
from pangrad.core import trees
from pangrad.dialects.kit import Declaration, Public
from pangrad.dialects.paddle._declaring import become
from pangrad.dialects.paddle.static._building import apply

_TARGETS = ("out", "cond")  # keywords that name a variable to assign the result to


def _door(declared: Declaration[None]) -> Callable[..., Any]:
    @functools.wraps(declared.body)
    def with_axes(*args: Any, **kwargs: Any) -> Any:
        """Release 1 has no tensor without axes."""
        return trees.map_tensors(lambda x: x if x.ndim else ops.reshape(x, (1,)), declared.body(*args, **kwargs))

    with_axes.__name__ = declared.name

    def function(*args: Any, name: str | None = None, out: Any = None, cond: Any = None, **kwargs: Any) -> Any:
        result, target = apply(with_axes, *args, **kwargs), cond if out is None else out
        return result if target is None else become(target, result)

    return function


operation = Public(_door, keywords=("name", *_TARGETS))
