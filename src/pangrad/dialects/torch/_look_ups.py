"""The rows that a sparse gradient would list. Once ours is dense, it can't tell an unused row from one of zeros."""

from __future__ import annotations

import weakref
from collections import deque

from pangrad import ops
from pangrad.core.tensor import BaseTensor, TensorT

# By a table's id, the ids and the padding row of each look-up that a backward pass has reached since the last step.
_logs: weakref.WeakValueDictionary[int, deque[tuple[BaseTensor, int | None]]] = weakref.WeakValueDictionary()


def watch(table: BaseTensor) -> object:
    """Keep a log for `table` for as long as the caller holds both it and the result."""
    return _logs.setdefault(id(table), deque())


def noting(rows: TensorT, table: BaseTensor, ids: BaseTensor, padding_idx: int | None) -> TensorT:
    """`rows`, which were looked up in `table`."""
    log = _logs.get(id(table))
    if log is not None and ops.requires_grad(rows):
        look_up = ops.copy(ids), padding_idx
        ops.register_hook(rows, lambda _: log.append(look_up))
    return rows


def forget(table: BaseTensor) -> None:
    _logs.get(id(table), deque()).clear()


def with_rows_looked_up(table: BaseTensor, used: BaseTensor) -> BaseTensor:
    """The mask `used`, with the logged rows set too."""
    for ids, padding_idx in list(_logs.get(id(table), ())):
        if padding_idx is not None:
            ids = ops.getitem(ids, ops.not_equal(ids, padding_idx % ops.size(used)))
        ops.setitem(used, ids, True)
    return used
