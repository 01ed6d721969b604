"""What containers share, whatever their dialect. A container derives from one of these, then from its layer class."""

from __future__ import annotations

from collections.abc import ItemsView, Iterable, Iterator, KeysView, Mapping, ValuesView
from typing import Any, ClassVar, Self

from pangrad.nn.tree import BaseModule


class Holder(BaseModule):
    """The members of one registry. Each enters through `_put`, where a dialect may check or rename it."""

    _registry: ClassVar[str] = "_modules"

    @property
    def _members(self) -> dict[str, Any]:
        return vars(self)[self._registry]

    def _put(self, name: str, member: Any) -> None:
        self._members[name] = member

    def __len__(self) -> int:
        return len(self._members)


class Listed(Holder):
    """Members in order, named by their places unless they were given names. Inserting or deleting renames them all."""

    def _slice(self, members: list[tuple[str, Any]]) -> Any:
        """What a slice with these names and members gives."""
        return [member for _, member in members]

    def _name_of(self, index: int | str) -> str:
        return index if isinstance(index, str) else list(self._members)[index]

    def _refill(self, members: list[object]) -> None:
        self._members.clear()
        self.extend(members)

    def __iter__(self) -> Iterator[Any]:
        return iter(self._members.values())

    def __getitem__(self, index: int | str | slice) -> Any:
        if isinstance(index, slice):
            return self._slice(list(self._members.items())[index])
        return self._members[self._name_of(index)]

    def __setitem__(self, index: int | str, member: object) -> None:
        self._put(self._name_of(index), member)

    def __delitem__(self, index: int | slice) -> None:
        members = list(self)
        del members[index]
        self._refill(members)

    def append(self, member: object) -> Self:
        place = len(self)
        while str(place) in self._members:  # a slice or a deletion may have left gaps
            place += 1
        self._put(str(place), member)
        return self

    def extend(self, members: Iterable[object]) -> Self:
        for member in list(members):
            self.append(member)
        return self

    def insert(self, index: int, member: object) -> None:
        members = list(self)
        members.insert(index, member)
        self._refill(members)


class Keyed(Holder):
    """Members by name, as in a dictionary."""

    def __iter__(self) -> Iterator[str]:
        return iter(self._members)

    def __contains__(self, key: str) -> bool:
        return key in self._members

    def __getitem__(self, key: str) -> Any:
        return self._members[key]

    def __setitem__(self, key: str, member: object) -> None:
        self._put(key, member)

    def __delitem__(self, key: str) -> None:
        del self._members[key]

    def keys(self) -> KeysView[str]:
        return self._members.keys()

    def values(self) -> ValuesView[Any]:
        return self._members.values()

    def items(self) -> ItemsView[str, Any]:
        return self._members.items()

    def pop(self, key: str) -> Any:
        return self._members.pop(key)

    def clear(self) -> None:
        self._members.clear()

    def update(self, members: Mapping[str, Any] | Iterable[tuple[str, Any]]) -> None:
        """Add a mapping's members, or pairs of a name and a member."""
        for key, member in dict(members).items():
            self[key] = member
