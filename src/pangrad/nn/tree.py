"""The tree of modules, with no public names, and the walks over it. Internal.

`nn.Module` and each dialect's layer class derive from `BaseModule` and add a surface of their own, so engine code that
must work for all of them uses the functions here.
"""

from __future__ import annotations

import textwrap
import weakref
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

from pangrad import ops
from pangrad.core import dtypes
from pangrad.core.device import CPU, Device, as_device
from pangrad.core.errors import PangradError
from pangrad.core.state import state as thread_state
from pangrad.core.tensor import BaseTensor, Operand
from pangrad.nn import hooks
from pangrad.nn.pacing import paced
from pangrad.nn.parameter import BaseParameter, Parameter
from pangrad.ops.signatures import DeviceLike, DTypeLike

REGISTRIES = ("_parameters", "_buffers", "_modules")


class Registry(dict[str, Any]):
    """One kind of a module's members, mirrored in its `__dict__` so that reading one is a plain attribute look-up."""

    __slots__ = ("_owners",)

    def __init__(self, owner: BaseModule, members: Mapping[str, object] | Iterable[tuple[str, object]] = ()) -> None:
        self._owners = [weakref.ref(owner)]  # a cycle would keep a dropped model's weights until the next collection
        self.update(members)

    def share_with(self, twin: BaseModule) -> Registry:
        """Mirror the members in a shallow copy of the module too."""
        self._owners = [*(owner for owner in self._owners if owner() is not None), weakref.ref(twin)]
        return self

    def _living_owners(self) -> list[BaseModule]:
        return [module for owner in self._owners if (module := owner()) is not None]

    def _unmirror(self, name: str) -> None:
        for module in self._living_owners():
            vars(module).pop(name, None)

    def __setitem__(self, name: str, value: object) -> None:
        super().__setitem__(name, value)
        for module in self._living_owners():
            _mirror(module, name, value)

    def __delitem__(self, name: str) -> None:
        super().__delitem__(name)
        self._unmirror(name)

    def __reduce__(self) -> tuple[object, ...]:
        return dict, (), None, None, iter(self.items())

    def update(self, *members: Any, **named: object) -> None:
        for name, value in dict(*members, **named).items():
            self[name] = value

    def setdefault(self, name: str, default: object = None) -> Any:
        if name not in self:
            self[name] = default
        return self[name]

    def pop(self, name: str, *default: object) -> Any:
        if name in self:
            self._unmirror(name)
        return super().pop(name, *default)

    def popitem(self) -> tuple[str, Any]:
        name, value = super().popitem()
        self._unmirror(name)
        return name, value

    def clear(self) -> None:
        for name in list(self):
            del self[name]


class BaseModule:
    """Registers the parameters and modules that are assigned to it. Calling it runs `forward`, with any hooks."""

    training: bool
    _parameters: dict[str, Any]
    _buffers: dict[str, Any]
    _modules: dict[str, Any]
    _non_persistent_buffers_set: set[str]
    _hooked: bool = False  # whether a hook was ever added: one test on the path of every call
    _parameter_class: ClassVar[type[BaseParameter]] = Parameter  # what the shared layers make their weights of

    if TYPE_CHECKING:
        forward: Callable[..., Any]

    def __init__(self) -> None:
        attributes = vars(self)
        attributes["training"] = True
        for registry in REGISTRIES:
            attributes[registry] = Registry(self)
        attributes["_non_persistent_buffers_set"] = set()
        attributes.update({table: {} for table in hooks.TABLES})

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        if self._modules and not thread_state.in_model and thread_state.recorder is None:
            return paced(BaseModule.__call__, self, args, kwargs)
        try:
            if self._hooked:
                return hooks.call_with_hooks(self, self.forward, args, kwargs)
            return self.forward(*args, **kwargs)
        except AttributeError as error:  # ops don't check for tensors, which keeps them quick
            if error.name != "_spec":
                raise
            raise not_a_tensor(self, error.obj) from error

    def _label_within(self, outermost: object) -> str:
        """For a message, such as "encoder.0 (Linear)"."""
        members = named_modules(outermost) if isinstance(outermost, BaseModule) else ()
        path = next((path for path, member in members if member is self), "")
        return f"{path} ({type(self).__name__})" if path else type(self).__name__

    def __getattr__(self, name: str) -> Any:
        for registry in REGISTRIES:
            if name in (members := vars(self).get(registry, ())):
                return members[name]
        raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}", name=name, obj=self)

    def __setattr__(self, name: str, value: Any) -> None:
        attributes = vars(self)
        if isinstance(value, BaseParameter):
            register(self, "_parameters", name, value)
        elif name in attributes.get("_parameters", ()):
            self._replace_member("_parameters", name, value, BaseParameter, "a Parameter")
        elif isinstance(value, BaseModule):
            register(self, "_modules", name, value)
        elif name in attributes.get("_modules", ()):
            self._replace_member("_modules", name, value, BaseModule, "a module")
        elif name in attributes.get("_buffers", ()):
            self._replace_member("_buffers", name, value, BaseTensor, "a tensor")
        elif name in REGISTRIES:
            members = dict(value)
            for old in attributes.get(name, ()):
                attributes.pop(old, None)
            attributes[name] = Registry(self, members)
        else:
            object.__setattr__(self, name, value)

    def __delattr__(self, name: str) -> None:
        if not _unregister(self, name):
            object.__delattr__(self, name)

    def __getstate__(self) -> dict[str, object]:
        attributes = vars(self)
        registries = {registry: dict(attributes[registry]) for registry in REGISTRIES}
        derived = {"_hooked"}.union(*registries.values())
        return {name: value for name, value in attributes.items() if name not in derived} | registries

    def __setstate__(self, state: Mapping[str, Any]) -> None:
        BaseModule.__init__(self)
        attributes = vars(self)
        for name, value in state.items():
            attributes[name] = Registry(self, value) if name in REGISTRIES else value
        if any(attributes[table] for table in hooks.TABLES):
            self._hooked = True

    def _mirrors(self, name: str) -> bool:
        """Whether this member may stand in `__dict__`, where it hides `__getattr__` and any method of its name."""
        return True

    def _replace_member(self, registry: str, name: str, value: object, kind: type, wanted: str) -> None:
        if value is not None and not isinstance(value, kind):
            raise TypeError(f"{type(self).__name__}.{name} must be {wanted} or None, not {type(value).__name__}.")
        _set_member(self, registry, name, value)

    def _take_buffers(self, converted: Mapping[str, BaseTensor]) -> None:
        """They are replaced, not rebound: a buffer may be the caller's own tensor."""
        for name, buffer in converted.items():
            _set_member(self, "_buffers", name, buffer)

    def _new_parameter(self, *shape: int, device: DeviceLike = None, dtype: DTypeLike = None) -> Any:
        """A parameter of this module's dialect, whose values are still to be set."""
        return self._parameter_class._sharing(ops.empty(shape, device=device, dtype=dtype))

    def _as_own(self, fresh: BaseTensor) -> BaseTensor:
        """A new tensor, such as a buffer, as one of this module's dialect."""
        return ops.as_class(fresh, self._parameter_class._result)


def not_a_tensor(module: BaseModule, given: object) -> TypeError:
    return TypeError(f"{type(module).__name__} needs a tensor, but got {type(given).__name__}. Convert it first.")


def register(module: BaseModule, registry: str, name: str, value: object) -> None:
    """Make `value` the member `name`, of the kind that one of `REGISTRIES` holds, in place of any other."""
    attributes = vars(module)
    if registry not in attributes:
        raise AttributeError(f"{type(module).__name__}.__init__ must call super().__init__() before it sets {name!r}.")
    if not name or "." in name:
        raise KeyError(f"A member's name can't be empty or hold a dot, as {name!r} does.")
    if name not in attributes[registry]:
        _unregister(module, name)
    _set_member(module, registry, name, value)


def _set_member(module: BaseModule, registry: str, name: str, value: object) -> None:
    vars(module)[registry][name] = value
    _mirror(module, name, value)  # a twin that was given this `__dict__` isn't a known owner


def _mirror(module: BaseModule, name: str, value: object) -> None:
    if module._mirrors(name):
        vars(module)[name] = value
    else:
        vars(module).pop(name, None)


def _unregister(module: BaseModule, name: str) -> bool:
    for registry in REGISTRIES:
        if name in (members := vars(module).get(registry, ())):
            del members[name]
            vars(module).pop(name, None)
            module._non_persistent_buffers_set.discard(name)
            return True
    return False


def joined(prefix: str, name: str) -> str:
    return f"{prefix}.{name}" if prefix else name


def named_children(module: BaseModule) -> Iterator[tuple[str, Any]]:
    """Each direct child once."""
    seen = set()
    for name, child in module._modules.items():
        if child is not None and id(child) not in seen:
            seen.add(id(child))
            yield name, child


def named_modules(module: BaseModule, prefix: str = "", *, unique: bool = True) -> Iterator[tuple[str, Any]]:
    """The module and all below it, parents first, with their dotted paths."""
    seen, stack = set(), [(prefix, module)]
    while stack:
        path, current = stack.pop()
        if current is None or (unique and id(current) in seen):
            continue
        seen.add(id(current))
        yield path, current
        stack += [(joined(path, name), child) for name, child in reversed(current._modules.items())]


def named_members(
    module: BaseModule, registry: str = "_parameters", prefix: str = "", *, recurse: bool = True, unique: bool = True
) -> Iterator[tuple[str, Any]]:
    """The parameters, or with "_buffers" the buffers. With `unique`, a tied one comes once."""
    seen = set()
    for path, owner in named_modules(module, prefix, unique=unique) if recurse else [(prefix, module)]:
        for name, value in getattr(owner, registry).items():
            if value is not None and not (unique and id(value) in seen):
                seen.add(id(value))
                yield joined(path, name), value


def parameters(module: BaseModule) -> list[Any]:
    return [parameter for _, parameter in named_members(module)]


def set_training(module: BaseModule, training: bool) -> None:
    for _, member in named_modules(module):
        member.training = training


def own_state(module: BaseModule) -> dict[str, Any]:
    """The module's own parameters and persistent buffers."""
    kept = {name: x for name, x in module._buffers.items() if name not in module._non_persistent_buffers_set}
    return {name: x for name, x in (module._parameters | kept).items() if x is not None}


def state(module: BaseModule) -> dict[str, Any]:
    """Every parameter and persistent buffer itself, by path. A tied one is listed under each of its paths."""
    owners = named_modules(module, unique=False)
    return {joined(path, name): x for path, owner in owners for name, x in own_state(owner).items()}


class StateError(PangradError, RuntimeError, ValueError):
    """Saved values don't fit a module."""


class Unmatched(NamedTuple):
    missing_keys: list[str]
    unexpected_keys: list[str]


def load_state(module: BaseModule, values: Mapping[str, Operand], *, strict: bool = True) -> Unmatched:
    """Copy tensors or arrays into the module's state. If anything doesn't fit, nothing is written.

    A member on the meta device has nowhere to put them, so it becomes a copy on their device.
    """
    targets = state(module)
    sources = {name: _as_tensor(values[name]) for name in targets if name in values}
    unmatched = Unmatched([k for k in targets if k not in values], [k for k in values if k not in targets])
    problems = [
        f"{name} has shape {ops.shape(targets[name])} in the model, but {ops.shape(source)} is given"
        for name, source in sources.items()
        if ops.shape(source) != ops.shape(targets[name])
    ]
    if strict:
        labels = ("no value is given for", "the model has no place for")
        problems += [f"{label} {', '.join(names)}" for label, names in zip(labels, unmatched, strict=True) if names]
    if problems:
        raise StateError(f"Can't load this state into {type(module).__name__}: {'; '.join(problems)}.")
    with ops.no_grad():
        for name, source in sources.items():
            target = targets[name]
            if ops.is_meta(target):
                ops.rebind(target, ops.empty_like(target, device=ops.device(source)))
            ops.write(target, source)
    return unmatched


def _as_tensor(value: Operand) -> BaseTensor:
    return value if isinstance(value, BaseTensor) else ops.asarray(value, device=CPU)


def convert(module: BaseModule, function: Callable[[Any], BaseTensor], *, recurse: bool = True) -> None:
    """Give each parameter, gradient and buffer the value `function(itself)`. Optimizers keep their parameters."""
    with ops.no_grad():
        for _, parameter in named_members(module, recurse=recurse):
            for x in (parameter, parameter._grad):
                if x is not None and (changed := function(x)) is not x:
                    ops.rebind(x, changed)
        buffers = [x for _, x in named_members(module, "_buffers", recurse=recurse)]
        converted = {id(x): function(x) for x in buffers}  # once each, so that tied ones stay tied
        for _, owner in named_modules(module) if recurse else [("", module)]:
            owner._take_buffers({name: converted[id(x)] for name, x in owner._buffers.items() if x is not None})


def move(module: BaseModule, device: Device | str) -> None:
    """Put the parameters, their gradients and the buffers on `device`."""
    target = as_device(device)
    convert(module, lambda x: ops.to_device(x, target))


def device_of(module: BaseModule) -> Device | None:
    """Where the first parameter or buffer lies, if there is one."""
    members = (x for registry in ("_parameters", "_buffers") for _, x in named_members(module, registry))
    return next(map(ops.device, members), None)


def convert_floats(module: BaseModule, dtype: DTypeLike) -> None:
    """Change the dtype of the floating-point members."""
    dtype = dtypes.as_dtype(dtype)
    if not dtypes.is_floating(dtype):
        raise TypeError(f"A module's weights can be converted to a floating-point type only, not {dtype}.")
    convert(module, lambda x: ops.astype(x, dtype, copy=False) if dtypes.is_floating(ops.dtype(x)) else x)


def outline(name: str, settings: str, children: list[tuple[str, str]]) -> str:
    """The text of a module's repr, given each child's name and text."""
    if not children and "\n" not in settings:
        return f"{name}({settings})"
    lines = [*settings.splitlines(), *(f"({label}): {text}" for label, text in children)]
    body = textwrap.indent("\n".join(lines), "  ")
    return f"{name}(\n{body}\n)"
