"""What the original's results carry besides values: the names of their histories, and of their several parts."""

from __future__ import annotations

from collections.abc import Callable

from pangrad.core.tensor import BaseTensor, TensorT


def named(result: TensorT, name: str) -> TensorT:
    """Give the history of a fresh result the name that the original's `grad_fn` has."""
    if result._node is not None:
        result._node.label = name  # type: ignore[attr-defined]
    return result


def history_named(name: str) -> Callable[[Callable[..., BaseTensor]], Callable[..., BaseTensor]]:
    """A rule for `public`: results are `named`."""
    return lambda body: lambda *args, **kwargs: named(body(*args, **kwargs), name)
