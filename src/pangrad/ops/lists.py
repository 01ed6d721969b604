"""One element-wise formula over many tensors at once."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from pangrad import ops
from pangrad.core import dtypes
from pangrad.core.state import state
from pangrad.core.tensor import BaseTensor
from pangrad.ops.expr import Expr

Rows = Sequence[Sequence[Any]]  # each is a tensor, and then the formula's other operands: tensors or numbers


def fit_one_launch(rows: Rows) -> bool:
    """Whether each row's result has its first tensor's floating type and shape, and needs no history."""
    tracking = state.grad_enabled
    for row in rows:
        first = row[0]._spec
        if not dtypes.is_floating(first.dtype):
            return False
        for x in row:
            if not isinstance(x, BaseTensor):
                if type(x) not in (int, float):
                    return False
                continue
            spec = x._spec
            if spec.dtype != first.dtype or spec.device is not first.device or (tracking and ops.requires_grad(x)):
                return False
            if spec.rank and spec.shape != first.shape:
                return False
    return True


def are_independent(rows: Rows) -> bool:
    """Whether writing the first tensor of each row changes no other operand, so that the order doesn't matter."""
    written = {row[0]._storage for row in rows}
    read = {x._storage for row in rows for x in row[1:] if isinstance(x, BaseTensor) and x is not row[0]}
    lent = sum(storage.lease is not None for storage in written)  # NumPy's arrays may overlap
    overlap = lent > 1 or (lent and any(storage.lease is not None for storage in read))
    return len(written) == len(rows) and written.isdisjoint(read) and not overlap


def _in_place(*operands: Expr, formula: Callable[..., Expr]) -> tuple[Expr]:
    return (formula(*operands),)


def _into_first(_target: Expr, *operands: Expr, formula: Callable[..., Expr]) -> tuple[Expr]:
    return (formula(*operands),)


def update_each(formula: Callable[..., Expr], rows: Rows) -> None:
    """Write `formula(*row)` into the first tensor of each row. The rows must fit one launch and be independent."""
    ops.update(_in_place, rows, formula=formula)


def map_each(formula: Callable[..., Expr], rows: Rows) -> list[Any]:
    """`formula(*row)` for each row. The rows must fit one launch."""
    results = [ops.empty_like(row[0]) for row in rows]
    ops.update(_into_first, [(result, *row) for result, row in zip(results, rows, strict=True)], formula=formula)
    return results
