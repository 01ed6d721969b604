"""`torch.nn.Module`: the native module, with PyTorch's hooks, conversions and protocol for state dicts."""

from __future__ import annotations

import functools
import warnings
from collections import OrderedDict
from collections.abc import Callable, Iterable, Iterator, Mapping
from types import FunctionType
from typing import Any, Self

from pangrad import nn, ops
from pangrad.core.errors import PangradError
from pangrad.core.state import state as thread_state
from pangrad.core.tensor import BaseTensor
from pangrad.dialects.kit import hints, public, publish
from pangrad.dialects.torch import _dtypes, _types
from pangrad.dialects.torch._assembled import Assembled
from pangrad.dialects.torch._errors import give_built_in_name
from pangrad.dialects.torch._placement import DeviceLike, device_for, gpu_for
from pangrad.dialects.torch._tensor import Tensor, parse_to
from pangrad.dialects.torch._types import Size
from pangrad.dialects.torch.nn.modules._old_states import completed
from pangrad.dialects.torch.nn.parameter import Buffer, Parameter
from pangrad.dialects.torch.utils.hooks import RemovableHandle, Table, add_hook
from pangrad.graph.jit import jit
from pangrad.nn import hooks, tree
from pangrad.nn.hooks import Hook
from pangrad.nn.pacing import paced
from pangrad.nn.parameter import BaseParameter
from pangrad.ops import signatures

__all__ = [
    "Module", "register_module_forward_pre_hook", "register_module_forward_hook",
    "register_module_full_backward_pre_hook", "register_module_full_backward_hook",
]  # fmt: skip

# Libraries read and write these by name. A hook's flags are its key in the tables "with_kwargs" and "always_called".
_HOOK_TABLES = (
    *hooks.TABLES, "_forward_pre_hooks_with_kwargs", "_forward_hooks_with_kwargs", "_forward_hooks_always_called",
    "_state_dict_hooks", "_state_dict_pre_hooks", "_load_state_dict_pre_hooks", "_load_state_dict_post_hooks",
)  # fmt: skip
_global_forward_pre_hooks: Table = OrderedDict()
_global_forward_hooks: Table = OrderedDict()
_global_forward_hooks_with_kwargs: Table = OrderedDict()
_global_forward_hooks_always_called: Table = OrderedDict()
_global_backward_pre_hooks: Table = OrderedDict()
_global_backward_hooks: Table = OrderedDict()
_EXTRA_STATE_KEY_SUFFIX = "_extra_state"


class _IncompatibleKeys(tree.Unmatched):
    def __repr__(self) -> str:
        return super().__repr__() if any(self) else "<All keys matched successfully>"


class _WrappedHook:
    """How the original's pickles hold a hook that runs before loading."""

    hook: Hook
    with_module: bool

    def __call__(self, module: Module, *args: object) -> object:
        return self.hook(module, *args) if self.with_module else self.hook(*args)


class _Unregistering(nn.Module):
    """Stands where the original has `object`: libraries set a plain attribute by `super(Module, self).__setattr__`."""

    def __setattr__(self, name: str, value: object) -> None:
        super(tree.BaseModule, self).__setattr__(name, value)


class Module(_Unregistering):
    """The base class of layers and models. Assign parameters and other modules in `__init__`, and write `forward`.

    Example:
        >>> class Doubled(nn.Module):
        ...     def __init__(self):
        ...         super().__init__()
        ...         self.layer = nn.Linear(4, 2)
        ...
        ...     def forward(self, x):
        ...         return 2 * self.layer(x)
        >>> [name for name, _ in Doubled().named_parameters()]
        ['layer.weight', 'layer.bias']
    """

    _parameter_class = Parameter
    _version = 1
    _is_full_backward_hook: bool | None = None

    def __init__(self) -> None:
        super().__init__()
        vars(self).update({table: OrderedDict() for table in _HOOK_TABLES})

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        if self._modules and not thread_state.in_model and thread_state.recorder is None:
            return paced(Module.__call__, self, args, kwargs)
        try:
            if (
                self._forward_hooks or self._forward_pre_hooks or self._backward_hooks or self._backward_pre_hooks
                or _global_forward_hooks or _global_forward_pre_hooks
                or _global_backward_hooks or _global_backward_pre_hooks
            ):  # fmt: skip
                return hooks.call_between(self, self.forward, args, kwargs, *self._hooks_of_a_call())
            return self.forward(*args, **kwargs)
        except PangradError as error:
            give_built_in_name(error)
            raise
        except AttributeError as error:  # ops don't check for tensors, which keeps them quick
            if error.name != "_spec":
                raise
            raise tree.not_a_tensor(self, error.obj) from error

    def _hooks_of_a_call(self) -> tuple[list[Any], ...]:
        """Those for every module come first."""
        before = _flagged(self._forward_pre_hooks, self._forward_pre_hooks_with_kwargs, {})
        after = _flagged(self._forward_hooks, self._forward_hooks_with_kwargs, self._forward_hooks_always_called)
        shared = _flagged(_global_forward_hooks, _global_forward_hooks_with_kwargs, _global_forward_hooks_always_called)
        return (
            [*_global_forward_pre_hooks.values(), *before],
            [*shared, *after],
            [*_global_backward_pre_hooks.values(), *self._backward_pre_hooks.values()],
            [*_global_backward_hooks.values(), *self._backward_hooks.values()],
        )

    def __getstate__(self) -> dict[str, object]:
        state = super().__getstate__()
        if state.pop("_compiled_forward", None):  # it is bound to this module, so a copy must not call it
            del state["forward"]
        return state

    def __setstate__(self, state: Mapping[str, Any]) -> None:
        """Older pickles lack some tables of hooks. Handles refer to a table weakly, which a plain dict forbids."""
        tables = {name: state.get(name, {}) for name in _HOOK_TABLES}
        ordered = {name: OrderedDict(table) for name, table in tables.items() if not isinstance(table, OrderedDict)}
        super().__setstate__({**completed(type(self), state), **ordered})

    def __copy__(self) -> Self:
        """The copy shares the very tables of members, so that one which is set in either shows in both."""
        twin = type(self).__new__(type(self))
        twin.__setstate__(self.__getstate__())
        vars(twin).update({registry: vars(self)[registry].share_with(twin) for registry in tree.REGISTRIES})
        return twin

    def __setattr__(self, name: str, value: object) -> None:
        if isinstance(value, BaseParameter):
            if name in vars(self) and name not in self._parameters:
                delattr(self, name)
            self.register_parameter(name, value)  # which libraries replace, to place or to shard weights
        elif isinstance(value, Buffer):
            self.register_buffer(name, value, value.persistent)
        else:
            tree.BaseModule.__setattr__(self, name, value)

    def _mirrors(self, name: str) -> bool:
        cls = type(self)
        return cls.__getattr__ is Module.__getattr__ and not isinstance(getattr(cls, name, None), FunctionType)

    def _new_parameter(self, *shape: int, device: DeviceLike = None, dtype: signatures.DTypeLike = None) -> Any:
        return super()._new_parameter(*shape, device=device_for(device), dtype=dtype)

    def named_modules(
        self, memo: set[Module] | None = None, prefix: str = "", remove_duplicate: bool = True
    ) -> Iterator[tuple[str, Any]]:
        found = tree.named_modules(self, prefix, unique=remove_duplicate)
        return ((name, module) for name, module in found if memo is None or module not in memo)

    def _named_members(
        self, get_members_fn: Callable[[Module], Iterable[tuple[str, Tensor | None]]], prefix: str = "",
        recurse: bool = True, remove_duplicate: bool = True,
    ) -> Iterator[tuple[str, Tensor]]:  # fmt: skip
        """Meta-learning code lists its own kinds of member with this."""
        seen = set()
        for path, module in self.named_modules(None, prefix, remove_duplicate) if recurse else [(prefix, self)]:
            for name, member in get_members_fn(module):
                if member is not None and not (remove_duplicate and id(member) in seen):
                    seen.add(id(member))
                    yield tree.joined(path, name), member

    def _member_at(self, target: str, registry: str) -> Any:
        path, _, name = target.rpartition(".")
        members = getattr(self.get_submodule(path), registry)
        if name not in members:
            raise AttributeError(f"{target!r} is not one of the {registry[1:]} of {self._get_name()}.")
        return members[name]

    def get_parameter(self, target: str) -> Parameter:
        return self._member_at(target, "_parameters")

    def get_buffer(self, target: str) -> Tensor:
        return self._member_at(target, "_buffers")

    def set_submodule(self, target: str, module: Module, strict: bool = False) -> None:
        if strict:
            self.get_submodule(target)
        path, _, name = target.rpartition(".")
        self.get_submodule(path).add_module(name, module)

    register_module = nn.Module.add_module

    def _apply(self, fn: Callable[[Tensor], Tensor], recurse: bool = True) -> Self:
        for child in self.children() if recurse else ():
            child._apply(fn)
        tree.convert(self, fn, recurse=False)
        return self

    def to(self, *args: Any, **kwargs: Any) -> Self:
        """Move the parameters and buffers, or convert the floating-point ones. The arguments are `Tensor.to`'s."""
        target, dtype, non_blocking, _, memory_format = parse_to(*args, **kwargs)
        if dtype is not None and not (dtype.is_floating_point or dtype.is_complex):
            raise TypeError(f"Module.to takes only floating-point and complex dtypes, not {dtype}.")

        def converted(x: Tensor) -> Tensor:
            layout = memory_format if x.ndim in (4, 5) else None
            inexact = x.dtype.is_floating_point or x.dtype.is_complex
            return x.to(target, dtype if inexact else None, non_blocking, memory_format=layout)

        return self._apply(converted)

    def _in_floats(self, dtype: _types.dtype) -> Self:
        return self._apply(lambda x: x.to(dtype) if x.dtype.is_floating_point else x)

    def float(self) -> Self:
        return self._in_floats(_dtypes.float32)

    def double(self) -> Self:
        return self._in_floats(_dtypes.float64)

    def half(self) -> Self:
        return self._in_floats(_dtypes.float16)

    def bfloat16(self) -> Self:
        return self._in_floats(_dtypes.bfloat16)

    def type(self, dst_type: _types.dtype | type | str) -> Self:
        return self._apply(lambda x: x.type(dst_type))

    def cpu(self) -> Self:
        return self._apply(lambda x: x.cpu())

    def cuda(self, device: DeviceLike = None) -> Self:
        return self.to(gpu_for(device))

    def to_empty(self, *, device: DeviceLike, recurse: bool = True) -> Self:
        """Move to `device`, also from "meta". The values are unspecified."""

        def moved(x: Tensor) -> Tensor:
            target = device_for(device, ops.device(x))
            return ops.empty_like(x, device=target) if ops.is_meta(x) else ops.to_device(x, target)

        return self._apply(moved, recurse)

    def share_memory(self) -> Self:
        return self._apply(lambda x: x.share_memory_())

    @hints("args", "kwargs")
    def compile(self, *args: object, disable: bool = False, **kwargs: object) -> None:
        """Record this module's calls from now on. It takes the options of `torch.compile`."""
        if not disable:
            self.forward = self._compiled_forward = jit(self.forward)

    def register_forward_pre_hook(
        self, hook: Hook, *, prepend: bool = False, with_kwargs: bool = False
    ) -> RemovableHandle:
        """Call `hook(module, args)` before each call. What it returns takes the place of the arguments."""
        flag = (self._forward_pre_hooks_with_kwargs, with_kwargs)
        return add_hook(self._forward_pre_hooks, hook, flag, prepend=prepend)

    def register_forward_hook(
        self, hook: Hook, *, prepend: bool = False, with_kwargs: bool = False, always_call: bool = False
    ) -> RemovableHandle:
        """Call `hook(module, args, output)` after each call. What it returns takes the place of the output."""
        flags = (self._forward_hooks_with_kwargs, with_kwargs), (self._forward_hooks_always_called, always_call)
        return add_hook(self._forward_hooks, hook, *flags, prepend=prepend)

    def register_full_backward_pre_hook(self, hook: Hook, prepend: bool = False) -> RemovableHandle:
        """Call `hook(module, output_grads)` when those are known. It may return others."""
        return add_hook(self._backward_pre_hooks, hook, prepend=prepend)

    def register_full_backward_hook(self, hook: Hook, prepend: bool = False) -> RemovableHandle:
        """Call `hook(module, input_grads, output_grads)` when those are known. It may return other input gradients."""
        self._is_full_backward_hook = True
        return add_hook(self._backward_hooks, hook, prepend=prepend)

    register_backward_hook = register_full_backward_hook

    def register_state_dict_pre_hook(self, hook: Hook) -> RemovableHandle:
        """Call `hook(module, prefix, keep_vars)` before the state is listed."""
        return add_hook(self._state_dict_pre_hooks, hook)

    def register_state_dict_post_hook(self, hook: Hook) -> RemovableHandle:
        """Call `hook(module, state_dict, prefix, metadata)` after the state is listed."""
        return add_hook(self._state_dict_hooks, hook)

    def register_load_state_dict_pre_hook(self, hook: Hook) -> RemovableHandle:
        """Call `hook` with the module and the arguments of `_load_from_state_dict`, before that."""
        return add_hook(self._load_state_dict_pre_hooks, hook)

    def register_load_state_dict_post_hook(self, hook: Hook) -> RemovableHandle:
        """Call `hook(module, incompatible_keys)` after loading."""
        return add_hook(self._load_state_dict_post_hooks, hook)

    _register_state_dict_hook = register_state_dict_post_hook

    def _register_load_state_dict_pre_hook(self, hook: Hook, with_module: bool = False) -> RemovableHandle:
        return self.register_load_state_dict_pre_hook(hook if with_module else functools.partial(_without_first, hook))

    def get_extra_state(self) -> object:
        raise NotImplementedError("Override get_extra_state to add a value to the state dict.")

    def set_extra_state(self, state: Any) -> None:
        raise NotImplementedError("Override set_extra_state to take a value from the state dict.")

    def _save_to_state_dict(self, destination: dict[str, Any], prefix: str, keep_vars: bool) -> None:
        for name, x in tree.own_state(self).items():
            destination[prefix + name] = x if keep_vars else x.detach() if isinstance(x, Assembled) else ops.detach(x)
        if type(self).get_extra_state is not Module.get_extra_state:
            destination[prefix + _EXTRA_STATE_KEY_SUFFIX] = self.get_extra_state()

    def state_dict(
        self, destination: dict[str, Any] | None = None, prefix: str = "", keep_vars: bool = False
    ) -> dict[str, Any]:
        """The parameters and persistent buffers by path. The tensors share memory with the live ones."""
        if destination is None:
            destination = OrderedDict()
            vars(destination)["_metadata"] = OrderedDict()
        metadata = getattr(destination, "_metadata", {})[prefix[:-1]] = {"version": self._version}
        for hook in self._state_dict_pre_hooks.values():
            hook(self, prefix, keep_vars)
        self._save_to_state_dict(destination, prefix, keep_vars)
        for name, child in self._modules.items():
            if child is not None:
                child.state_dict(destination=destination, prefix=f"{prefix}{name}.", keep_vars=keep_vars)
        for hook in self._state_dict_hooks.values():
            if (changed := hook(self, destination, prefix, metadata)) is not None:
                destination = changed
        return destination

    @hints("strict")  # which only `load_state_dict` acts on
    def _load_from_state_dict(
        self,
        state_dict: dict[str, Any],
        prefix: str,
        local_metadata: dict[str, Any],
        strict: bool,
        missing_keys: list[str],
        unexpected_keys: list[str],
        error_msgs: list[str],
    ) -> None:
        """Load this module's own members, and note what doesn't fit. Subclasses override it to read older files."""
        for hook in self._load_state_dict_pre_hooks.values():
            hook(self, state_dict, prefix, local_metadata, strict, missing_keys, unexpected_keys, error_msgs)
        own = tree.own_state(self)
        if type(self).set_extra_state is not Module.set_extra_state:
            own[_EXTRA_STATE_KEY_SUFFIX] = None
        for name, target in own.items():
            if (key := prefix + name) not in state_dict:
                missing_keys.append(key)
            elif target is None:
                self.set_extra_state(state_dict[key])
            elif isinstance(target, Assembled) and type(state_dict[key]) is type(target):
                setattr(self, name, state_dict[key].detach().to(target.device, target.dtype, copy=True))
            elif problem := _misfit(key, target, value := _without_old_axis(target, state_dict[key])):
                error_msgs.append(problem)
            elif not local_metadata.get("assign_to_params_buffers"):
                _copy_in(key, target, value)
            elif name in self._parameters:
                given = value if isinstance(value, Parameter) else Parameter(value, requires_grad=False)
                setattr(self, name, given.requires_grad_(ops.requires_grad(target)))
            else:
                setattr(self, name, value)
        for key in state_dict:
            first, dot, _ = key.removeprefix(prefix).partition(".")
            if key.startswith(prefix) and first not in (self._modules if dot else own):
                unexpected_keys.append(key)

    def load_state_dict(
        self, state_dict: Mapping[str, Any], strict: bool = True, assign: bool = False
    ) -> _IncompatibleKeys:
        """Copy in saved values, or with `assign` take those very tensors. If `strict`, the names must all match."""
        if not isinstance(state_dict, Mapping):
            raise TypeError(f"Expected state_dict to be dict-like, got {type(state_dict)}.")
        unmatched, metadata = _IncompatibleKeys([], []), getattr(state_dict, "_metadata", None) or {}
        errors: list[str] = []

        def load(module: Module, values: dict[str, Any], prefix: str) -> None:
            notes = {**metadata.get(prefix[:-1], {}), "assign_to_params_buffers": assign}
            module._load_from_state_dict(values, prefix, notes, True, *unmatched, errors)
            for name, child in module._modules.items():
                if child is not None:
                    path = f"{prefix}{name}."
                    load(child, {key: value for key, value in values.items() if key.startswith(path)}, path)
            for hook in module._load_state_dict_post_hooks.values():
                hook(module, unmatched)

        load(self, dict(state_dict), "")
        for kind, keys in (("Unexpected", unmatched.unexpected_keys), ("Missing", unmatched.missing_keys)):
            if strict and keys:
                listed = ", ".join(f'"{key}"' for key in keys)
                errors.insert(0, f"{kind} key(s) in state_dict: {listed}. ")
        if errors:
            raise RuntimeError("\n\t".join([f"Error(s) in loading state_dict for {self._get_name()}:", *errors]))
        return unmatched


def _addindent(s_: str, numSpaces: int) -> str:
    """All lines but the first, indented. People's own `__repr__` methods use it."""
    return s_.replace("\n", "\n" + " " * numSpaces)


def _without_first(hook: Hook, _: Module, *args: object) -> object:
    return hook(*args)


def _without_old_axis(target: BaseTensor, value: Any) -> BaseTensor:
    """Early releases had no tensors without axes."""
    old = isinstance(value, BaseTensor) and ops.shape(value) == (1,) and not ops.ndim(target)
    return ops.reshape(value, ()) if old else value


def _copy_in(key: str, target: BaseTensor, value: BaseTensor) -> None:
    if not ops.is_meta(target):
        nn.init.constant_(target, value)
    elif not ops.is_meta(value):
        warnings.warn(f"{key} is on the meta device, so loading does nothing. Pass assign=True.", stacklevel=2)


def _misfit(key: str, target: BaseTensor, value: object) -> str | None:
    if not isinstance(value, BaseTensor):
        return f"the value of {key} must be a tensor, not {type(value).__name__}."
    if ops.shape(value) != ops.shape(target):
        return (
            f"size mismatch for {key}: copying a param with shape {Size(ops.shape(value))} from checkpoint, "
            f"the shape in current model is {Size(ops.shape(target))}."
        )
    return None


def _flagged(table: Table, with_kwargs: Mapping[int, bool], always_called: Mapping[int, bool]) -> list[Any]:
    return [
        hooks.Flagged(hook, key in with_kwargs, key in always_called)
        if key in with_kwargs or key in always_called
        else hook
        for key, hook in table.items()
    ]


@public
def register_module_forward_pre_hook(hook: Hook) -> RemovableHandle:
    """`Module.register_forward_pre_hook`, for every module."""
    return add_hook(_global_forward_pre_hooks, hook)


@public
def register_module_forward_hook(
    hook: Hook, *, with_kwargs: bool = False, always_call: bool = False
) -> RemovableHandle:
    """`Module.register_forward_hook`, for every module."""
    flags = (_global_forward_hooks_with_kwargs, with_kwargs), (_global_forward_hooks_always_called, always_call)
    return add_hook(_global_forward_hooks, hook, *flags)


@public
def register_module_full_backward_pre_hook(hook: Hook) -> RemovableHandle:
    """`Module.register_full_backward_pre_hook`, for every module."""
    return add_hook(_global_backward_pre_hooks, hook)


@public
def register_module_full_backward_hook(hook: Hook) -> RemovableHandle:
    """`Module.register_full_backward_hook`, for every module."""
    return add_hook(_global_backward_hooks, hook)


publish("torch.nn.modules.module", Module, _IncompatibleKeys, _WrappedHook)
