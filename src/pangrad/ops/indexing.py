"""NumPy-style subscripts, for reading and for writing."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from typing import Any

from pangrad import ops
from pangrad.core import dtypes, locks
from pangrad.core.dispatch import apply, as_operand, node_of
from pangrad.core.host import from_host
from pangrad.core.state import state, varies_by_sample
from pangrad.core.tensor import BaseTensor, Operand, TensorT
from pangrad.core.transfer import to_device
from pangrad.ops.gathering import Put, values_for
from pangrad.ops.mutation import apart_from, before_write
from pangrad.ops.views import EVERYTHING, Slice, subscript, view

_BASIC = frozenset({int, tuple, type(None), type(...)})


# A view, the index tensors that choose along consecutive axes of it, if any, and the first of those axes.
Selection = tuple[BaseTensor, Sequence[BaseTensor], int]


def _bound(value: Any) -> int | None:
    return value if value is None else operator.index(value)


def _entry(item: Any) -> Any:
    """An entry for `Slice`, or an index tensor."""
    if item is None or item is ... or type(item) is int:
        return item
    if type(item) is slice:
        start, stop, step = item.start, item.stop, item.step
        if step is None and (start is None or type(start) is int) and (stop is None or type(stop) is int):
            return start, stop, None
        return _bound(start), _bound(stop), _bound(step)
    if isinstance(item, (float, str)):
        raise IndexError(f"Indices must be integers or booleans, not {item!r}.")
    if not isinstance(item, BaseTensor):
        if not isinstance(item, bool | list | tuple | range) and not hasattr(item, "__array__"):
            return operator.index(item)
        empty = isinstance(item, list | tuple | range) and not item
        item = from_host(item, dtypes.int64 if empty else None)
    if dtypes.KINDS[item._spec.dtype] > dtypes.INTEGER:
        raise IndexError(f"Indices must be integers or booleans, not {item._spec.dtype}.")
    return ops.item(item) if _is_integer(item) and not varies_by_sample(item) else item


def _is_integer(x: BaseTensor) -> bool:
    return not x._spec.rank and x._spec.dtype != dtypes.bool


def _axes_used(entry: object) -> int:
    if isinstance(entry, BaseTensor):
        return entry._spec.rank if entry._spec.dtype == dtypes.bool else 1
    return int(entry is not None and entry is not ...)


def _parted_by_ellipsis(entries: Sequence[Any]) -> bool:
    """To NumPy, an ellipsis parts the index arrays on its two sides even if it stands for no axis."""
    choosing = [place for place, entry in enumerate(entries) if isinstance(entry, BaseTensor | int)]
    return any(entry is ... for entry in entries[choosing[0] : choosing[-1]])


def _select(x: BaseTensor, index: object, integers_first: bool) -> Selection:
    entries = tuple(map(_entry, index)) if type(index) is tuple else (_entry(index),)
    if _BASIC.issuperset(map(type, entries)):
        return subscript(x, entries), (), 0
    if len(entries) == 1 and x._spec.rank and entries[0]._spec.dtype != dtypes.bool:
        return x, entries, 0

    if state.tracer is not None and not all(_is_integer(entry) for entry in entries if isinstance(entry, BaseTensor)):
        # Beside index arrays, an integer may choose another order of axes than an array would.
        entries = tuple(
            ops.item(entry) if isinstance(entry, BaseTensor) and _is_integer(entry) else entry for entry in entries
        )
    spare = x._spec.rank - sum(map(_axes_used, entries))
    if spare < 0 or sum(entry is ... for entry in entries) > 1:
        raise IndexError(f"Too many indices for a tensor of shape {x._spec.shape}.")
    basic: list[Any] = []
    chosen: dict[int, BaseTensor] = {}  # by axis of the view that `basic` makes
    for entry in entries:
        if type(entry) is int and not integers_first:
            entry = from_host(entry)
        if not isinstance(entry, BaseTensor):
            basic += [EVERYTHING] * spare if entry is ... else [entry]
            continue
        axis = sum(type(earlier) is not int for earlier in basic)
        if entry._spec.dtype != dtypes.bool:
            basic.append(EVERYTHING)
            chosen[axis] = entry
            continue
        start = sum(earlier is not None for earlier in basic)
        if entry._spec.shape != x._spec.shape[start : start + entry._spec.rank]:
            raise IndexError(f"A mask of shape {entry._spec.shape} doesn't fit {x._spec.shape} from axis {start}.")
        basic += [EVERYTHING] * entry._spec.rank or [None]
        chosen.update(enumerate(ops.nonzero(entry if entry._spec.rank else ops.reshape(entry, 1)), axis))

    source = x if all(entry == EVERYTHING for entry in basic) else view(Slice, x, tuple(basic))
    axes = list(chosen)
    if axes[-1] - axes[0] == len(axes) - 1 and (integers_first or not _parted_by_ellipsis(entries)):
        return source, list(chosen.values()), axes[0]
    return ops.moveaxis(source, axes, range(len(axes))), list(chosen.values()), 0


def getitem(x: TensorT, index: object, *, integers_first: bool = False) -> TensorT:
    """`x[index]`: a view, unless there are index arrays.

    NumPy counts an integer beside index arrays as one of them; with `integers_first` it is applied beforehand.
    """
    if type(index) is int:
        return subscript(x, (index,))
    if type(index) is slice:
        return subscript(x, (_entry(index),))
    if isinstance(index, BaseTensor) and index._spec.dtype == dtypes.bool and index._spec.shape == x._spec.shape:
        return ops.gather(ops.reshape(x, -1), ops.nonzero(ops.reshape(index, -1)))
    source, indices, axis = _select(x, index, integers_first)
    return ops.gather(source, indices, axis=axis) if indices else source  # type: ignore[return-value]


def setitem(x: BaseTensor, index: Any, value: Any, *, integers_first: bool = False, mode: str = "set") -> None:
    """`x[index] = value`. With index arrays, `mode` may also be one of `scatter`'s, such as "add"."""
    value = as_operand(value)
    if type(index) is int and mode == "set":
        ops.write(subscript(x, (index,)), _without_leading_ones(value, x._spec.rank - 1))
        return
    masked = isinstance(index, BaseTensor) and index._spec.dtype == dtypes.bool and index._spec.shape == x._spec.shape
    if masked and mode == "set" and not isinstance(value, BaseTensor):
        ops.write(x, ops.where(to_device(index, x._spec.device), values_for(x, value), x))
        return
    source, indices, axis = _select(x, index, integers_first)
    if not indices:
        if mode != "set":
            raise ValueError(f"mode={mode!r} needs index arrays.")
        ops.write(source, _without_leading_ones(value, source._spec.rank))
        return
    rank = source._spec.rank - len(indices) + max(index._spec.rank for index in indices)
    value = to_device(values_for(x, _without_leading_ones(value, rank)), x._spec.device)
    if state.grad_enabled and (node_of(x) is not None or node_of(value) is not None):
        ops.inplace(ops.scatter, source, indices, value, axis=axis, mode=mode)
    else:
        ops.settle(source)
        value, *indices = [apart_from(source, operand) for operand in (value, *indices)]
        with locks.engine:
            before_write(source)
            apply(Put, (source, value, *indices), (axis, True, mode))


def _without_leading_ones(value: Operand, rank: int) -> Any:
    if isinstance(value, BaseTensor):
        extra = value._spec.rank - rank
        if extra > 0 and set(value._spec.shape[:extra]) == {1}:
            return ops.reshape(value, value._spec.shape[extra:])
    return value
