"""Cells that hold other cells."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Self

from pangrad.core.trees import Tree
from pangrad.dialects.mindspore.nn._cell import Cell
from pangrad.nn.holders import Holder, Keyed, Listed


class _Container(Holder, Cell):
    _prefix = ""  # the path under which it is attached, for the parameters of cells that are added later

    def update_parameters_name(self, prefix: str = "", recurse: bool = True) -> None:
        self._prefix = prefix
        super().update_parameters_name(prefix, recurse)

    def _put(self, name: str, member: Cell) -> None:
        self.insert_child_to_cell(name, member)
        if self.auto_prefix:
            member.update_parameters_name(f"{self._prefix}{name}.")


class _Sequence(Listed, _Container):
    def _slice(self, members: list[tuple[str, Cell]]) -> Self:
        part = type(self)()
        part._modules.update(members)  # the parameters keep their names
        return part

    def __iadd__(self, cells: Iterable[Cell]) -> Self:
        return self.extend(cells)


class CellList(_Sequence):
    """A list of cells, whose parameters count as the parent's. It has no `construct`."""

    def __init__(self, cells: Iterable[Cell] = (), auto_prefix: bool = True) -> None:
        super().__init__(auto_prefix)
        self.extend(cells)


class SequentialCell(_Sequence):
    """Cells that run one after the other, given one by one, as a list, or as a dictionary with their names.

    net = nn.SequentialCell(nn.Dense(4, 8), nn.ReLU(), nn.Dense(8, 2))
    """

    def __init__(self, *args: Tree) -> None:
        super().__init__()
        cells = args[0] if len(args) == 1 and not isinstance(args[0], Cell) else args
        for name, cell in cells.items() if isinstance(cells, Mapping) else enumerate(cells):
            self._put(str(name), cell)

    @property
    def cell_list(self) -> list[Cell]:
        return list(self)

    def construct(self, input_data: Tree) -> Tree:
        for cell in self._modules.values():
            input_data = cell(input_data)
        return input_data


class CellDict(Keyed, _Container):
    """Cells by name, whose parameters count as the parent's."""

    def __init__(self, cells: Mapping[str, Cell] | Iterable[tuple[str, Cell]] = ()) -> None:
        super().__init__()
        self.update(cells)
