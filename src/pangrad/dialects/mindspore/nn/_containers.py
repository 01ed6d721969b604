"""Cells that hold other cells."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, Self

from pangrad.dialects.mindspore.nn._cell import Cell


class _Container(Cell):
    _prefix = ""  # the path under which it is attached, for the parameters of cells that are added later

    def __len__(self) -> int:
        return len(self._modules)

    def update_parameters_name(self, prefix: str = "", recurse: bool = True) -> None:
        self._prefix = prefix
        super().update_parameters_name(prefix, recurse)

    def _put(self, name: str, cell: Cell) -> None:
        self.insert_child_to_cell(name, cell)
        if self.auto_prefix:
            cell.update_parameters_name(f"{self._prefix}{name}.")


class _Sequence(_Container):
    def __iter__(self) -> Iterator[Any]:
        return iter(self._modules.values())

    def __getitem__(self, index: int | slice) -> Any:
        if isinstance(index, int):
            return list(self)[index]
        part = type(self)()
        part._modules.update(list(self._modules.items())[index])  # the parameters keep their names
        return part

    def __setitem__(self, index: int, cell: Cell) -> None:
        self._put(list(self._modules)[index], cell)

    def __delitem__(self, index: int | slice) -> None:
        cells = list(self)
        del cells[index]
        self._refill(cells)

    def __iadd__(self, cells: Iterable[Cell]) -> Self:
        return self.extend(cells)

    def _refill(self, cells: list[Cell]) -> None:
        self._modules.clear()
        self.extend(cells)

    def append(self, cell: Cell) -> None:
        self._put(str(len(self)), cell)

    def extend(self, cells: Iterable[Cell]) -> Self:
        for cell in cells:
            self.append(cell)
        return self

    def insert(self, index: int, cell: Cell) -> None:
        cells = list(self)
        self._refill([*cells[:index], cell, *cells[index:]])


class CellList(_Sequence):
    def __init__(self, cells: Iterable[Cell] = (), auto_prefix: bool = True) -> None:
        super().__init__(auto_prefix)
        self.extend(cells)


class SequentialCell(_Sequence):
    def __init__(self, *args: Any) -> None:
        super().__init__()
        cells = args[0] if len(args) == 1 and not isinstance(args[0], Cell) else args
        for name, cell in cells.items() if isinstance(cells, Mapping) else enumerate(cells):
            self._put(str(name), cell)

    @property
    def cell_list(self) -> list[Cell]:
        return list(self)

    def construct(self, input_data: Any) -> Any:
        for cell in self._modules.values():
            input_data = cell(input_data)
        return input_data


class CellDict(_Container):
    def __init__(self, cells: Any = ()) -> None:
        super().__init__()
        self.update(cells)

    def __iter__(self) -> Iterator[str]:
        return iter(self._modules)

    def __getitem__(self, key: str) -> Any:
        return self._modules[key]

    def __setitem__(self, key: str, cell: Cell) -> None:
        self._put(key, cell)

    def update(self, cells: Any) -> None:
        for key, cell in dict(cells).items():
            self._put(key, cell)

    def keys(self) -> Any:
        return self._modules.keys()

    def values(self) -> Any:
        return self._modules.values()

    def items(self) -> Any:
        return self._modules.items()
