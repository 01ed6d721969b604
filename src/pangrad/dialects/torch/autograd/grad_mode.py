"""Contexts and decorators that turn the tape on and off."""

from __future__ import annotations

from typing import Any

from pangrad import ops
from pangrad.core.state import state

__all__ = ["enable_grad", "inference_mode", "no_grad", "set_grad_enabled"]


class _Mode(ops.grad_mode):
    def __new__(cls, mode: object = None) -> Any:
        return cls()(mode) if callable(mode) else super().__new__(cls)  # a decorator without parentheses


class no_grad(_Mode):
    """Within this context, or a function decorated with it, ops leave no history: for evaluating a model.

    >>> with torch.no_grad():
    ...     predictions = model(images)
    """

    def __init__(self) -> None:
        super().__init__(False)


class enable_grad(_Mode):
    """Undoes `no_grad` for a while."""

    def __new__(cls, orig_func: object = None) -> Any:
        return super().__new__(cls, orig_func)

    def __init__(self) -> None:
        super().__init__(True)


class inference_mode(_Mode):
    """The same as `no_grad`, unless `mode` is false."""

    def __init__(self, mode: bool = True) -> None:
        super().__init__(not mode)


class set_grad_enabled(ops.grad_mode):
    """Takes effect at once, so it also serves as a plain function."""

    def __init__(self, mode: bool) -> None:
        super().__init__(bool(mode))
        super().__enter__()

    def __enter__(self) -> None:
        if not self._previous:
            super().__enter__()

    def __call__(self, function: Any) -> Any:
        if self._previous:
            state.grad_enabled = self._previous.pop()
        return super().__call__(function)
