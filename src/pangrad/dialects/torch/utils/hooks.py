"""The handles that registering a hook returns."""

from __future__ import annotations

import itertools
import weakref
from collections import OrderedDict
from collections.abc import Callable
from typing import Any

from pangrad import ops
from pangrad.dialects.kit import publish

Table = OrderedDict[int, Any]
_ids = itertools.count()


class RemovableHandle(ops.HookHandle):
    """Stands for the key `id` in a table of hooks, and in the tables of their flags. `remove()` takes it out."""

    def __init__(self, hooks_dict: Table, *, extra_dict: Table | list[Table] | None = None) -> None:
        extras = [extra_dict] if isinstance(extra_dict, dict) else extra_dict or []
        self.__setstate__((hooks_dict, next(key for key in _ids if key not in hooks_dict), extras))

    def remove(self) -> None:
        hooks, key, extras = self.__getstate__()
        for table in (hooks, *extras):
            table.pop(key, None)

    def __getstate__(self) -> tuple[Table, int, tuple[Table, ...]]:
        held = (reference() for reference in (self.hooks_dict_ref, *self.extra_dict_ref))
        tables: list[Table] = [OrderedDict() if table is None else table for table in held]
        return tables[0], self.id, tuple(tables[1:])

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self.hooks_dict_ref, self.id = weakref.ref(state[0]), state[1]
        self.extra_dict_ref = tuple(map(weakref.ref, state[2] if len(state) > 2 else ()))


def add_hook(
    table: Table, hook: Callable[..., object], *flags: tuple[Table, bool], prepend: bool = False
) -> RemovableHandle:
    """Put `hook` in `table`, and its key in the table of each flag that is set."""
    handle = RemovableHandle(table, extra_dict=[marks for marks, _ in flags])
    table[handle.id] = hook
    for marks, is_set in flags:
        if is_set:
            marks[handle.id] = True
    if prepend:
        table.move_to_end(handle.id, last=False)
    return handle


__all__ = publish("torch.utils.hooks", RemovableHandle)
