"""The gradient of a large table of which few rows were looked up.

It is a dense tensor to all who look at it, but until someone does, only a list of rows. An optimizer that leaves the
other rows alone takes the list, so that a step's time and memory don't grow with the table.
"""

from __future__ import annotations

import weakref

from pangrad import ops
from pangrad.core import locks
from pangrad.core.device import CPU
from pangrad.core.dispatch import apply
from pangrad.core.recording import is_fusing, unrecorded
from pangrad.core.spec import Spec
from pangrad.core.state import state
from pangrad.core.storage import PendingStorage, pending_storage
from pangrad.core.tape import Leaf, Node
from pangrad.core.tensor import BaseTensor, TensorT, new_tensor
from pangrad.ops.gathering import EmbeddingGrad

_WORTH_LISTING = 1 << 20  # elements of a table


class ListedRows:
    """The `recorder` of such a gradient's storage: `values[i]` is to be added to the row `ids[i]`."""

    def __init__(self, ids: BaseTensor, values: BaseTensor, whole: Spec) -> None:
        self.ids, self.values, self.whole = ids, values, whole
        self._storage: weakref.ref[PendingStorage]

    def as_tensor(self) -> BaseTensor:
        storage = pending_storage(self)
        self._storage = weakref.ref(storage)
        return new_tensor(BaseTensor._result, storage, self.whole)

    def summed(self) -> tuple[BaseTensor, BaseTensor]:
        """The distinct ids, and the gradient of each one's row."""
        distinct, places = ops.unique_inverse(self.ids)
        return distinct, apply(EmbeddingGrad, (self.values, places), (ops.size(distinct),))

    def flush(self) -> None:
        with locks.engine, unrecorded():
            if (storage := self._storage()) is not None and storage.recorder is self:
                dense = apply(EmbeddingGrad, (self.values, self.ids), (self.whole.shape[0],))._storage
                PendingStorage.fill(storage, self, dense.given_up())


def listed_rows(grad: BaseTensor) -> ListedRows | None:
    """The list, if the gradient is still only that."""
    listed = grad._storage.recorder
    return listed if type(listed) is ListedRows and grad._spec is listed.whole and not grad._offset else None


def add_gradients(first: BaseTensor, second: BaseTensor) -> BaseTensor:
    if (a := listed_rows(first)) is None or (b := listed_rows(second)) is None or not _may_list():
        return ops.add(first, second)
    return ListedRows(ops.concat([a.ids, b.ids]), ops.concat([a.values, b.values]), a.whole).as_tensor()


def _may_list() -> bool:
    """Not if the gradient needs a history, or ops are being noted."""
    return not state.grad_enabled and state.recorder is None and state.capture is None


class _LookUp(Node):
    name = "Embedding"

    def __init__(self, table: BaseTensor, ids: BaseTensor) -> None:
        super().__init__((table._node,))
        self._ids, self._whole = ops.astype(ops.reshape(ids, -1), "int64"), table._spec.like(table._spec.shape)

    def backward(self, grad: BaseTensor, needs: tuple[bool, ...] | None) -> tuple[BaseTensor]:
        rows, *row = self._whole.shape
        # A copy, since the same gradient may be stored elsewhere, and changed there.
        values = ops.reshape(grad, (-1, *row), copy=True)
        if _may_list():
            return (ListedRows(self._ids, values, self._whole).as_tensor(),)
        return (apply(EmbeddingGrad, (values, self._ids), (rows,)),)


def sparse_embedding(table: TensorT, ids: BaseTensor) -> TensorT:
    """`embedding`, with a gradient that lists its rows where that pays."""
    rows, spec = ops.embedding(table, ids), table._spec
    is_eager = rows._node is not None and state.tracer is None and state.capture is None and not is_fusing()
    pays = is_eager and spec.device is CPU and spec.size >= _WORTH_LISTING and 0 < 4 * ids._spec.size < spec.shape[0]
    if pays and type(table._node) is Leaf:
        rows._node = _LookUp(table, ids)
    return rows
