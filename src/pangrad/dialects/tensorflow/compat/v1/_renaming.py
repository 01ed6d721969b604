"""Giving a 2.x function the keywords that it had in 1.x."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any


def renamed(function: Callable[..., Any], order: Sequence[str] = (), /, **new_names: str | None) -> Any:
    """`order` names the positional arguments of 1.x, if they differ. A new name of None drops a hint for GPUs."""

    @functools.wraps(function)
    def call(*args: Any, **kwargs: Any) -> Any:
        if order:
            if len(args) > len(order):
                raise TypeError(f"{function.__name__}() takes at most {len(order)} arguments, but got {len(args)}.")
            args, kwargs = (), dict(zip(order, args, strict=False), **kwargs)
        for old, new in new_names.items():
            value = kwargs.pop(old, None)
            if value is not None and new is not None:
                if kwargs.get(new) is not None:
                    raise ValueError(f"Cannot specify both {old!r} and {new!r}.")
                kwargs[new] = value
        return function(*args, **kwargs)

    return call
