"""The base of all layers, and the containers."""

from __future__ import annotations

import itertools
import re
import warnings
from collections import OrderedDict
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, ClassVar, Self

import numpy as np

from pangrad import ops
from pangrad.core.tensor import BaseTensor
from pangrad.dialects.paddle._files import origin_of
from pangrad.dialects.paddle._parameters import new_parameter
from pangrad.dialects.paddle._places import destination, moved
from pangrad.dialects.paddle._tensor import Parameter
from pangrad.dialects.paddle._types import counted_name, get_default_dtype
from pangrad.nn import hooks, tree


def _snake_case(name: str) -> str:
    """A word starts at a capital after a small letter, or before one: `PReLU` is `p_re_lu`, `Conv2D` is `conv2d`."""
    return re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=.)(?=[A-Z][a-z])", "_", name).lower()


class Layer(tree.BaseModule):
    _parameter_class = Parameter

    def __init__(self, name_scope: str | None = None, dtype: Any = None) -> None:
        super().__init__()
        self._full_name = counted_name(name_scope or _snake_case(type(self).__name__))
        self._dtype = dtype or get_default_dtype()

    def forward(self, *inputs: Any, **kwargs: Any) -> Any:
        raise NotImplementedError(f"{type(self).__name__} needs a forward method.")

    def __setattr__(self, name: str, value: Any) -> None:
        known = any(name in vars(self).get(registry, ()) for registry in tree.REGISTRIES)
        if (
            isinstance(value, BaseTensor)
            and not isinstance(value, Parameter)
            and not known
            and "_buffers" in vars(self)
        ):
            self.register_buffer(name, value, persistable=False)
        else:
            super().__setattr__(name, value)

    def __repr__(self) -> str:
        children = [(name, repr(child)) for name, child in self._modules.items()]
        return tree.outline(type(self).__name__, self.extra_repr(), children)

    def extra_repr(self) -> str:
        return ""

    def full_name(self) -> str:
        return self._full_name

    @property
    def _sub_layers(self) -> dict[str, Any]:
        return self._modules

    def create_parameter(
        self, shape: Any, attr: Any = None, dtype: Any = None, is_bias: bool = False, default_initializer: Any = None
    ) -> Any:
        return new_parameter(self._full_name, shape, dtype or self._dtype, attr, is_bias, default_initializer)

    def add_parameter(self, name: str, parameter: Any) -> Any:
        self._parameters[name] = parameter
        return parameter

    def add_sublayer(self, name: str, sublayer: Any) -> Any:
        self._modules[name] = sublayer  # unlike an attribute's, this name may hold dots
        return sublayer

    def register_buffer(self, name: str, tensor: Any, persistable: bool = True) -> None:
        tree.register(self, "_buffers", name, tensor)
        (self._non_persistent_buffers_set.discard if persistable else self._non_persistent_buffers_set.add)(name)

    def named_parameters(
        self, prefix: str = "", include_sublayers: bool = True, remove_duplicate: bool = True
    ) -> Iterator[tuple[str, Any]]:
        return tree.named_members(self, "_parameters", prefix, recurse=include_sublayers, unique=remove_duplicate)

    def named_buffers(
        self, prefix: str = "", include_sublayers: bool = True, remove_duplicate: bool = True
    ) -> Iterator[tuple[str, Any]]:
        return tree.named_members(self, "_buffers", prefix, recurse=include_sublayers, unique=remove_duplicate)

    def named_sublayers(self, prefix: str = "", include_self: bool = False) -> Iterator[tuple[str, Any]]:
        return itertools.islice(tree.named_modules(self, prefix), 0 if include_self else 1, None)

    def named_children(self) -> Iterator[tuple[str, Any]]:
        return tree.named_children(self)

    def parameters(self, include_sublayers: bool = True) -> list[Any]:
        return [x for _, x in self.named_parameters(include_sublayers=include_sublayers)]

    def buffers(self, include_sublayers: bool = True) -> list[Any]:
        return [x for _, x in self.named_buffers(include_sublayers=include_sublayers)]

    def sublayers(self, include_self: bool = False) -> list[Any]:
        return [layer for _, layer in self.named_sublayers(include_self=include_self)]

    def children(self) -> Iterator[Any]:
        return (layer for _, layer in self.named_children())

    def apply(self, fn: Callable[[Any], Any]) -> Self:
        for child in self.children():
            child.apply(fn)
        fn(self)
        return self

    def train(self) -> Self:
        tree.set_training(self, True)
        return self

    def eval(self) -> Self:
        tree.set_training(self, False)
        return self

    def clear_gradients(self, set_to_zero: bool = True) -> None:
        for parameter in self.parameters():
            parameter.clear_grad(set_to_zero)

    def register_forward_pre_hook(self, hook: Callable[..., Any]) -> ops.HookHandle:
        return hooks.add_hook(self, "_forward_pre_hooks", hook)

    def register_forward_post_hook(self, hook: Callable[..., Any]) -> ops.HookHandle:
        return hooks.add_hook(self, "_forward_hooks", hook)

    def to(self, device: Any = None, dtype: Any = None, blocking: bool | None = None) -> Self:
        place, wanted = destination(device, dtype)
        if wanted is not None:
            tree.convert_floats(self, wanted)
            for layer in self.sublayers(include_self=True):
                layer._dtype = wanted.name
        if place is not None:
            tree.convert(self, lambda x: moved(x, place, blocking))
        return self

    def astype(self, dtype: Any) -> Self:
        return self.to(dtype=dtype)

    def state_dict(
        self, destination: Any = None, include_sublayers: bool = True, structured_name_prefix: str = ""
    ) -> Any:
        """The parameters and persistable buffers themselves, not copies."""
        members = tree.state(self) if include_sublayers else tree.own_state(self)
        state = OrderedDict() if destination is None else destination
        state.update((structured_name_prefix + key, value) for key, value in members.items())
        return state

    def set_state_dict(
        self, state_dict: Mapping[str, Any], use_structured_name: bool = True
    ) -> tuple[list[str], list[str]]:
        """Load what fits, and warn of the rest. Returns the keys that were not loaded, and those that have no place."""
        targets = {key if use_structured_name else x.name: x for key, x in self.state_dict().items()}
        problems = misfits(targets, state_dict)
        for key, target in targets.items():
            if key in problems:
                warnings.warn(f"Skip loading for {key}. {problems[key]}", stacklevel=2)
            elif key in state_dict:
                value = state_dict[key]
                target.set_value(ops.reshape(ops.asarray(value), target.shape) if target.size == 1 else value)
        return list(problems), [key for key in state_dict if key not in targets or key in problems]

    set_dict = load_dict = set_state_dict


def misfits(targets: Mapping[str, Any], state: Mapping[str, Any]) -> dict[str, str]:
    """For each target that `state` can't fill, the reason. A number fits with or without an axis."""
    problems, origin = {}, origin_of(state)
    for key, target in targets.items():
        if key not in state:
            if not target._switched_off:
                problems[key] = f"{key} is not found in {origin}."
        elif (shape := list(np.shape(state[key]))) != target.shape and sorted([shape, target.shape]) != [[], [1]]:
            problems[key] = f"{key} has shape {shape} in {origin}, but {target.shape} in the model."
    return problems


class _Row(Layer):
    """Members in order, named by their places unless they were given names."""

    _registry: ClassVar[str] = "_modules"

    @property
    def _members(self) -> Any:
        return vars(self)[self._registry]

    def __len__(self) -> int:
        return len(self._members)

    def __iter__(self) -> Iterator[Any]:
        return iter(self._members.values())

    def __getitem__(self, index: Any) -> Any:
        return self._members[index] if isinstance(index, str) else list(self)[index]

    def __setitem__(self, index: Any, member: Any) -> None:
        self._members[index if isinstance(index, str) else list(self._members)[index]] = member

    def __delitem__(self, index: Any) -> None:
        members = list(self)
        del members[index]
        self._renumber(members)

    def _renumber(self, members: list[Any]) -> None:
        self._members.clear()
        self.extend(members)

    def append(self, member: Any) -> Self:
        self._members[str(len(self))] = member
        return self

    def extend(self, members: Iterable[Any]) -> Self:
        for member in members:
            self.append(member)
        return self

    def insert(self, index: int, member: Any) -> None:
        members = list(self)
        members.insert(index, member)
        self._renumber(members)


class LayerList(_Row):
    def __init__(self, sublayers: Iterable[Any] | None = None) -> None:
        super().__init__()
        self.extend(sublayers or ())

    def __getitem__(self, index: Any) -> Any:
        found = super().__getitem__(index)
        return LayerList(found) if isinstance(index, slice) else found


class ParameterList(_Row):
    _registry = "_parameters"

    def __init__(self, parameters: Iterable[Any] | None = None) -> None:
        super().__init__()
        self.extend(parameters or ())


class Sequential(_Row):
    def __init__(self, *layers: Any) -> None:
        super().__init__()
        for place, layer in enumerate(layers):
            if isinstance(layer, Mapping):
                self._modules.update(layer)
            else:
                self.add_sublayer(*(layer if isinstance(layer, tuple | list) else (str(place), layer)))

    def __getitem__(self, index: Any) -> Any:
        found = super().__getitem__(index)
        return Sequential(*found) if isinstance(index, slice) else found

    def __delitem__(self, index: Any) -> None:
        """The other layers keep their names, and so their keys in a file."""
        names = index if isinstance(index, str) else list(self._modules)[index]
        for name in names if isinstance(index, slice) else [names]:
            del self._modules[name]

    def forward(self, input: Any) -> Any:
        for layer in self._modules.values():
            input = layer(input)
        return input


class LayerDict(Layer):
    def __init__(self, sublayers: Any = None) -> None:
        super().__init__()
        self.update(sublayers or ())

    def __len__(self) -> int:
        return len(self._modules)

    def __iter__(self) -> Iterator[str]:
        return iter(self._modules)

    def __getitem__(self, key: str) -> Any:
        return self._modules[key]

    def __setitem__(self, key: str, sublayer: Any) -> None:
        self._modules[key] = sublayer

    def __delitem__(self, key: str) -> None:
        del self._modules[key]

    def update(self, sublayers: Any) -> None:
        self._modules.update(sublayers)

    def pop(self, key: str) -> Any:
        return self._modules.pop(key)

    def clear(self) -> None:
        self._modules.clear()

    def keys(self) -> Any:
        return self._modules.keys()

    def values(self) -> Any:
        return self._modules.values()

    def items(self) -> Any:
        return self._modules.items()
