"""Assertions in the form that the original's compiler understands."""

from __future__ import annotations

from collections.abc import Callable

from pangrad.dialects.torch._tensor import Tensor

Message = Callable[[], str] | None


def _check_with(error_type: type[Exception], cond: bool, message: Message = None) -> None:
    if not cond:
        raise error_type(message() if message else "Expected cond to be True, but got False.")


def _check(cond: bool, message: Message = None) -> None:
    _check_with(RuntimeError, cond, message)


def _assert(condition: object, message: str) -> None:
    if not condition:
        raise AssertionError(message)


def _check_tensor_all_with(error_type: type[Exception], cond: Tensor, message: Message = None) -> None:
    _check_with(error_type, bool(cond.all()), message)


def _check_tensor_all(cond: Tensor, message: Message = None) -> None:
    _check_tensor_all_with(RuntimeError, cond, message)
