"""Modules that only hold other modules or parameters."""

from __future__ import annotations

import itertools
import operator
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, Self

from pangrad import ops
from pangrad.core.tensor import BaseTensor
from pangrad.nn import hooks, tree
from pangrad.nn.holders import Keyed
from pangrad.nn.module import Module
from pangrad.nn.parameter import BaseParameter


class _Ordered(Module):
    """A list of children, named by their places."""

    def _holding(self, children: list[tuple[str, Module]]) -> Self:
        """Another container of this kind."""
        raise NotImplementedError

    def _name_at(self, index: int) -> str:
        if not -len(self) <= operator.index(index) < len(self):
            raise IndexError(f"index {index} is out of range for {len(self)} modules")
        return list(self._modules)[index]

    def _renumber(self, children: Iterable[Module]) -> None:
        self._modules = {str(place): child for place, child in enumerate(children)}

    def __len__(self) -> int:
        return len(self._modules)

    def __iter__(self) -> Iterator[Any]:
        return iter(self._modules.values())

    def __getitem__(self, index: int | slice) -> Any:
        if isinstance(index, slice):
            return self._holding(list(self._modules.items())[index])
        return self._modules[self._name_at(index)]

    def __setitem__(self, index: int, module: Module) -> None:
        self.add_module(self._name_at(index), module)

    def __delitem__(self, index: int | slice) -> None:
        children = list(self)
        del children[index]
        self._renumber(children)

    def __add__(self, other: Iterable[Module]) -> Self:
        return self._holding([]).extend([*self, *other])

    def __iadd__(self, other: Iterable[Module]) -> Self:
        return self.extend(other)

    def append(self, module: Module) -> Self:
        # A slice keeps its children's names, so the length may be taken.
        self.add_module(next(str(n) for n in itertools.count(len(self)) if str(n) not in self._modules), module)
        return self

    def extend(self, modules: Iterable[Module]) -> Self:
        for module in list(modules):
            self.append(module)
        return self

    def insert(self, index: int, module: Module) -> Self:
        children = list(self.append(module))
        children.insert(index, children.pop())
        self._renumber(children)
        return self

    def pop(self, key: int | slice) -> Any:
        removed = self[key]
        del self[key]
        return removed


class Sequential(_Ordered):
    """Calls its modules in turn, each on the output of the last.

    Args:
        modules: the modules, or one mapping of names to them.

    Example:
        >>> model = nn.Sequential(nn.Linear(4, 8), nn.ReLU(), nn.Linear(8, 2))
        >>> model(pangrad.zeros((5, 4))).shape
        (5, 2)
    """

    def __init__(self, *modules: Any) -> None:
        super().__init__()
        named = len(modules) == 1 and isinstance(modules[0], Mapping)
        for name, module in modules[0].items() if named else enumerate(modules):
            self.add_module(str(name), module)

    def _holding(self, children: list[tuple[str, Module]]) -> Self:
        sliced = type(self).__new__(type(self))  # a subclass's constructor may take anything
        sliced.__setstate__(self.__getstate__() | {table: {} for table in hooks.TABLES})
        sliced._modules = dict(children)
        return sliced

    def __mul__(self, count: int) -> Self:
        return self._holding([]).extend(list(self) * count)

    __rmul__ = __mul__

    def forward(self, input: Any) -> Any:
        for module in self._modules.values():
            input = module(input)
        return input


class ModuleList(_Ordered):
    """A list whose modules are registered."""

    def __init__(self, modules: Iterable[Module] | None = None) -> None:
        super().__init__()
        self.extend(() if modules is None else modules)

    def _holding(self, children: list[tuple[str, Module]]) -> Self:
        return type(self)([child for _, child in children])

    def __repr__(self) -> str:
        runs, start = [], 0
        for text, equal in itertools.groupby(map(repr, self)):
            count = len(list(equal))
            runs.append((str(start), text) if count == 1 else (f"{start}-{start + count - 1}", f"{count} x {text}"))
            start += count
        return tree.outline(self._get_name(), "", runs)


class ModuleDict(Keyed, Module):
    """A dictionary whose modules are registered."""

    def __init__(self, modules: Mapping[str, Module] | Iterable[tuple[str, Module]] | None = None) -> None:
        super().__init__()
        if modules is not None:
            self.update(modules)

    def _put(self, name: str, member: Module) -> None:
        self.add_module(name, member)


def _register_tensor(container: Module, name: str, value: BaseTensor | None) -> None:
    if isinstance(value, BaseTensor) and not isinstance(value, BaseParameter):
        value = container._parameter_class._sharing(value)
    container.register_parameter(name, value)


class _ShowsParameters(Module):
    def _describe(self, parameter: BaseTensor) -> str:
        return f"Parameter containing: [{ops.dtype(parameter)} of size {'x'.join(map(str, ops.shape(parameter)))}]"

    def extra_repr(self) -> str:
        held = self._parameters.items()
        return "\n".join(f"  ({name}): {None if x is None else self._describe(x)}" for name, x in held)


class ParameterDict(Keyed, _ShowsParameters):
    """A dictionary whose tensors are registered as parameters."""

    _registry = "_parameters"

    def __init__(self, parameters: Mapping[str, BaseTensor] | Iterable[tuple[str, BaseTensor]] | None = None) -> None:
        super().__init__()
        if parameters is not None:
            self.update(parameters)

    def _put(self, name: str, member: BaseTensor) -> None:
        _register_tensor(self, name, member)

    def get(self, key: str, default: object = None) -> Any:
        return self._parameters.get(key, default)


class ParameterList(_ShowsParameters):
    """A list whose tensors are registered as parameters."""

    def __init__(self, values: Iterable[BaseTensor] | None = None) -> None:
        super().__init__()
        self.extend(() if values is None else values)

    def __len__(self) -> int:
        return len(self._parameters)

    def __iter__(self) -> Iterator[Any]:
        return iter(self._parameters.values())

    def __getitem__(self, index: int | slice) -> Any:
        return type(self)(list(self)[index]) if isinstance(index, slice) else list(self)[index]

    def __setitem__(self, index: int, value: BaseTensor) -> None:
        _register_tensor(self, list(self._parameters)[index], value)

    def __iadd__(self, values: Iterable[BaseTensor]) -> Self:
        return self.extend(values)

    def append(self, value: BaseTensor) -> Self:
        _register_tensor(self, str(len(self)), value)
        return self

    def extend(self, values: Iterable[BaseTensor]) -> Self:
        for value in list(values):
            self.append(value)
        return self
